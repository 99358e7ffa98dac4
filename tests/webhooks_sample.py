"""Saves a store of webhooks, and what each is sent: tests/webhooks_sample.py NAME [EARLIER]

It writes tests/stores/NAME.*. TIDINGS_BINARY names the release that does so: one of format 1, or a later
one that goes on with the sample EARLIER and changes two of its webhooks.
"""
import gzip
import json
import secrets
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, Response, Site, Tidings, wait_for
from polled_sample import DAY, item, open_site, rss

STORES = ROOT / "tests" / "stores"
GAP_HOOK = "/gap-hook"
TITLES = ["apple pie", "title apple", "pie and apple", "not apple", "vac", "vaccine", "f x", "x f",
          "pie or x", "solar ecl", "solar eclipse", "site example", "c++ apple", "android"]
QUERIES = ["title:apple", "title:apple", "-TITLE:apple", 'title:"apple pie"', "pie AND apple", "NOT apple",
           "vac*", '"solar ecl"* OR "solar ecl*"', "f(x)", "(vac apple) OR pie", "(OR x", "site:example",
           "c++* OR ANDROID", "( " * 997 + "vac*"]
FILTERS = [*({"q": q} for q in QUERIES), {"feed": "2"}, {"tag": "second"}, {"feed": "2", "q": "vac*"}]


def received(tidings: Tidings, site: Site) -> list[list[str]]:
    """Rewinds the webhooks that have a filter, and gives the titles that each is then sent."""
    def titles(path: str) -> list[str]:
        batches = {request.headers["webhook-id"]: request.json["data"] for request in site.requests_to(path)}
        return [item["title"] for batch in batches.values() for item in batch["items"]]

    paths = {f"/v1/webhooks/{2 + number}": f"/{secrets.token_hex(8)}" for number in range(len(FILTERS))}
    for hook, path in paths.items():
        tidings.patch(hook, {"url": site.route(path, Response(204)), "after": "0"}).expect(200)
    wait_for(lambda: not any(tidings.get(hook).expect(200)["status"]["lag"] for hook in paths))
    return [titles(path) for path in paths.values()]


def fill(tidings: Tidings, site: Site) -> None:
    """The first webhook is overtaken by retention, so the batch that waits for it reports a gap."""
    def publish(path: str, titles: list[str], tag: str) -> None:
        body = rss(*(item(1 + number, title=title, text="text") for number, title in enumerate(titles)))
        tidings.subscribe(site.route(path, Response(200, body.encode())), tags=[tag])

    tidings.start(advance=-3 * DAY, webhook_batch=1)
    publish("/lost", ["staged", "lost"], "lost")
    hook = {"url": site.url(GAP_HOOK), "backfill": True}
    tidings.post("/v1/webhooks", hook | {"after": "0"}).expect(201)
    wait_for(lambda: site.requests_to(GAP_HOOK))
    tidings.restart(advance=3 * DAY, keep_days=1, webhook_batch=None)
    wait_for(lambda: not tidings.items())
    tidings.restart(keep_days=None)
    publish("/first", TITLES[:7], "first")
    publish("/second", TITLES[7:], "second")
    site.route(GAP_HOOK, lambda request: Response(500 if "gap" in request.json["data"] else 204))
    tidings.patch("/v1/webhooks/1", {}).expect(200)
    wait_for(lambda: "gap" in site.requests_to(GAP_HOOK)[-1].json["data"])
    for fields in FILTERS:
        tidings.post("/v1/webhooks", hook | fields).expect(201)


def go_on(tidings: Tidings, site: Site, earlier: str) -> None:
    """One webhook is stored again with its old query, and one is given the same text as a new query."""
    tidings.data.mkdir()
    (tidings.data / "data.mdb").write_bytes(gzip.decompress((STORES / f"{earlier}.mdb.gz").read_bytes()))
    tidings.start()
    tidings.patch("/v1/webhooks/1", {}).expect(200)
    tidings.patch("/v1/webhooks/2", {"updates": True}).expect(200)
    tidings.patch("/v1/webhooks/3", {"q": QUERIES[1]}).expect(200)
    wait_for(lambda: site.requests_to(GAP_HOOK))


def main() -> None:
    name, *earlier = sys.argv[1:]
    with (tempfile.TemporaryDirectory() as folder, closing(open_site()) as site,
          closing(Tidings(Path(folder), start=False, clock_settle=None)) as tidings):
        site.route(GAP_HOOK, Response(500))
        if earlier:
            go_on(tidings, site, earlier[0])
        else:
            fill(tidings, site)
        sent = site.requests_to(GAP_HOOK)[-1]
        with (STORES / f"{name}.mdb.gz").open("xb") as sample:
            sample.write(gzip.compress(tidings.get("/v1/backup").body, mtime=0))
        saved = {"batch": {"id": sent.headers["webhook-id"], "body": sent.body.decode()},
                 "received": received(tidings, site)}
        (STORES / f"{name}.json").write_text(json.dumps(saved) + "\n")


if __name__ == "__main__":
    main()
