// node follow.mjs URL TOKEN: prints the title of each item on the stream, as the npm client receives it.
import { EventSource } from "eventsource";

const [url, token] = process.argv.slice(2);
const source = new EventSource(url, {
  fetch: (input, init) => fetch(input, { ...init, headers: { ...init.headers, Authorization: `Bearer ${token}` } }),
});
source.onmessage = (event) => console.log(JSON.parse(event.data).title);
source.onerror = (error) => {
  if (source.readyState === EventSource.CLOSED) throw new Error(error.message);
};
