"""Helpers of the tests that drive `tidings parse`."""
import json
from xml.sax.saxutils import escape

from harness import ROOT, run

URL = "https://example.com/blog/feed"
SAMPLES = ROOT / "tests" / "samples"


def parse(body, *options):
    done = run("parse", "-", "--url", URL, *options, input=body)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(body, *options):
    done = run("parse", "-", "--url", URL, *options, input=body)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def repairs(feed):
    return feed.get("_tidings", {}).get("repairs", "")


def rss(*items):
    return ("<rss version='2.0'><channel><title>Notes</title>"
            + "".join(f"<item>{item}</item>" for item in items) + "</channel></rss>")


def atom(*entries):
    return ("<feed xmlns='http://www.w3.org/2005/Atom'><title>Notes</title>"
            + "".join(f"<entry>{entry}</entry>" for entry in entries) + "</feed>")


def field_of_each(field, sources, wrap=rss):
    """Reads many entries in one run, and maps the source of each to what its field became."""
    items = parse(wrap(*(f"<id>{number}</id>{source}" for number, source in enumerate(sources))))["items"]
    assert [item["id"] for item in items] == [str(number) for number in range(len(sources))]
    return {source: item.get(field) for source, item in zip(sources, items)}


def sanitised(fragments):
    sources = [f"<description type='html'>{escape(fragment)}</description>" for fragment in fragments]
    results = field_of_each("content_html", sources)
    return {fragment: results[source] or "" for fragment, source in zip(fragments, sources)}
