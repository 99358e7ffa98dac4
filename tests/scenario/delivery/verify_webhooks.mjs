// Reads [{secret, headers, body}] and prints, for each, whether the npm verifier accepts it.
import { readFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";

function accepts({ secret, headers, body }) {
  try {
    new Webhook(secret).verify(body, headers);
    return true;
  } catch {
    return false;
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(accepts)));
