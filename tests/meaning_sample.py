#!/usr/bin/python3
"""Saves a store of entries that parser 3 reads differently from earlier ones: tests/meaning_sample.py NAME

It writes tests/stores/NAME.mdb.gz, which is never changed. TIDINGS_BINARY names the release that writes it.
"""
import gzip
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from xml.sax.saxutils import escape

from harness import ROOT, Response, Site, Tidings, wait_for
from polled_sample import DAY, HOST, open_site, rss


def html(tag: str, markup: str) -> str:
    return f"<{tag} type='html'>{escape(markup)}</{tag}>"


EMOJI = "<img class='emoji' alt='🎉' src='/{0}.png'>"
AVATAR = "<media:content medium='image' url='http://0.gravatar.com/avatar/1'/>"
# Each kind's entry, with its number as {0}.
KINDS = {
    "google": "<title>Alert {0}</title><link>https://www.google.com/url?url=http://news.example/{0}</link>",
    "bing": "<link>http://www.bing.com/news/apiclick.aspx?tid=A"
            "&amp;url=http%3a%2f%2fnews.example%2fb{0}</link>"
            "<description>Story {0}, which is long enough to be told from the others"
            " by its text.</description>",
    "schemeless": f"<link>{HOST}/posts/{{0}}</link>",
    "enclosure": f"<enclosure url='{HOST}/{{0}}.mp3'/>",
    "emoji": html("title", EMOJI) + html("description", "Pods {0} " + EMOJI),
    "hidden": html("title", "<p hidden>{0}</p>") + html("content", "<p hidden>Preview {0}</p>")
              + html("description", "<p>Summary {0}</p>"),
    "ruby": html("title", "<ruby>豆<rt>まめ</rt></ruby>{0}")
            + html("content", "<input type=checkbox value={0}>"),
    "xml": "<content type='text/xml'><alert><id>A{0}</id><event>Flood</event></alert></content>",
    "pictures": "<title>Pictures {0}</title>" + AVATAR
                + "<media:content url='http://img.example/{0}.jpg?w=140'/>"
                "<media:content url='http://img.example/{0}.jpg?w=700'>"
                "<media:description>Six pods</media:description></media:content>",
    "podcast": "<title>Episode {0}</title><podcast:season name='Spring'>1</podcast:season>"
               "<podcast:episode display='Ch. {0}'>{0}</podcast:episode>"
               "<podcast:transcript url='http://site.example/{0}.vtt' rel='captions'/>",
}
DATE = "<pubDate>0{0} Mar 2024 10:00:00 GMT</pubDate>"
HABITS = {"ids": "<guid isPermaLink='false'>post-{0}</guid>" + DATE, "one-id": "<guid>same</guid>",
          "bare": ""}
H_FEED = "".join(f"<div class='h-entry'><p class='p-name'><ruby>豆<rt>まめ</rt></ruby>{n}</p></div>"
                 for n in "321")
DOCUMENTS = {f"/{kind}/{habit}": rss(*(f"<item>{(ids + entry).format(n)}</item>" for n in "321"))
             for kind, entry in KINDS.items() for habit, ids in HABITS.items()} | {
                 "/h-feed": f"<!doctype html><html>{H_FEED}</html>"}


def serve(site: Site, path: str, body: str) -> str:
    return site.route(path, Response(200, body.encode()))


def main() -> None:
    """Each document is there twice: under /pruned, whose items are gone, and under /kept."""
    with (tempfile.TemporaryDirectory() as folder, closing(open_site()) as site,
          closing(Tidings(Path(folder), start=False)) as tidings):
        tidings.start(advance=-3 * DAY)
        for path, body in DOCUMENTS.items():
            tidings.subscribe(serve(site, "/pruned" + path, body))
        tidings.restart(advance=3 * DAY, keep_days=1)
        wait_for(lambda: not tidings.items())
        tidings.restart(keep_days=None)
        for path, body in DOCUMENTS.items():
            tidings.subscribe(serve(site, "/kept" + path, body))
        with (ROOT / "tests" / "stores" / f"{sys.argv[1]}.mdb.gz").open("xb") as sample:
            sample.write(gzip.compress(tidings.get("/v1/backup").body, mtime=0))


if __name__ == "__main__":
    main()
