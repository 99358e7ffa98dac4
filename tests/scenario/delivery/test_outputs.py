"""Outputs: filters as Atom, RSS and JSON feeds, read by other people's readers."""
import json
import sqlite3
import subprocess
from contextlib import closing
from xml.etree import ElementTree

import feedparser
import pytest

from harness import Response, fetch, run, wait_for

ATOM = "{http://www.w3.org/2005/Atom}"
TITLE = 'AT&T <script>alert("東京")</script> ]]>'


def create(client, **fields):
    return client.post("/v1/outputs", fields).expect(201)


def titles(output):
    return [item.get("title") for item in fetch(output["urls"]["json"]).expect(200)["items"]]


@pytest.fixture
def output(tidings, site):
    """Of a full item, one with nothing but an id, and one with only a summary."""
    source = site.feed("/feed?key=hunter2", title="The <Times>",
                       extra='<link href="https://times.example/"/>')
    site.routes["/feed"] = source
    source.add_entry(TITLE, id="full", link="https://times.example/?a=1&b=2",
                     content="<p>Rich &amp; <b>bold</b></p>", published=1700000000,
                     extra='<author><name>Ann</name></author><category term="R&amp;D"/>'
                           '<link rel="enclosure" href="https://times.example/a.mp3" length="7"/>')
    source.add_entry(None, id="bare", link=None, content=None, published=None)
    source.add_entry("Brief", id="brief", link=None, content=None, summary="1 < 2")
    tidings.subscribe(source)
    return create(tidings, title="News & <views>")


@pytest.mark.parametrize("format, version", [("atom", "atom10"), ("rss", "rss20")])
def test_feedparser_reads_it(tidings, output, format, version):
    url = output["urls"][format]
    feed = feedparser.parse(url)
    assert not feed.bozo and feed.version == version
    assert {link.rel: link.href
            for link in feed.feed.links}.items() >= {("self", url), ("hub", f"{tidings.url}/hub")}
    assert feed.headers["link"] == f'<{tidings.url}/hub>; rel="hub", <{url}>; rel="self"'
    entries = {item["id"]: entry for entry, item in zip(feed.entries, reversed(tidings.items()), strict=True)
               if item["key"] in entry.id}
    full = entries["full"]
    assert len(entries) == 3 and (full.link, full.author,
                                  full.tags[0].term) == ("https://times.example/?a=1&b=2", "Ann", "R&D")
    assert full.summary == "<p>Rich &amp; <b>bold</b></p>" and full.published_parsed[:3] == (2023, 11, 14)
    assert (full.enclosures[0].href, full.enclosures[0].type) == ("https://times.example/a.mp3", "audio/mpeg")
    assert "https://times.example/" in (full.source.get("link"), full.source.get("href"))
    assert feedparser.parse(url, etag=feed.etag).status == 304
    assert feedparser.parse(url, modified=feed.modified).status == 304


def test_newsboat_reads_it(output, tmp_path):
    for format in "atom", "rss":
        (tmp_path / "urls").write_text(output["urls"][format])
        cache = tmp_path / f"{format}.db"
        subprocess.run(["newsboat", "-u", tmp_path / "urls", "-c", cache, "-x", "reload"], check=True,
                       env={"HOME": tmp_path, "PATH": "/usr/bin", "LANG": "C.UTF-8"})
        with closing(sqlite3.connect(cache)) as db:
            rows = db.execute("select title, content from rss_item order by pubDate").fetchall()
        assert len(rows) == 3 and "AT&T" in rows[0][0] and "<b>bold</b>" in rows[0][1]


def test_each_format_has_what_its_specification_demands_and_no_feeds_address(output):
    bodies = {format: fetch(url).body for format, url in output["urls"].items()}
    assert not any(b"hunter2" in body or b"/feed?" in body for body in bodies.values())

    atom = ElementTree.fromstring(bodies["atom"])
    for element in atom, *atom.iter(f"{ATOM}entry"):
        assert all(len(element.findall(ATOM + name)) == 1 for name in ("id", "title", "updated", "author"))
    for entry in atom.iter(f"{ATOM}entry"):
        assert entry.findall(f"{ATOM}content") or entry.findall(f"{ATOM}link[@rel='alternate']")
        assert entry.findtext(f"{ATOM}source/{ATOM}title") == "The <Times>"
    channel = ElementTree.fromstring(bodies["rss"]).find("channel")
    assert all(channel.findtext(name) for name in ("title", "link", "description"))
    assert all(item.find("title") is not None or item.find("description") is not None
               for item in channel.iter("item"))
    assert not channel.findall("item/source"), "its url would have to be the feed's address"
    assert {TITLE, "1 &lt; 2"} <= {element.text for element in channel.iter()}

    feed = fetch(output["urls"]["json"]).json
    assert (feed["version"], feed["title"]) == ("https://jsonfeed.org/version/1.1", "News & <views>")
    assert all({"content_html", "content_text"} & item.keys() and "feed" not in item
               for item in feed["items"])
    assert [item["id"] for item in feed["items"]] == [id.text for id in atom.findall(f"{ATOM}entry/{ATOM}id")]


def test_it_has_the_newest_fifty_of_its_filter_and_can_be_changed(tidings, site):
    tidings.subscribe(site.feed(entries=[f"comet {number}" for number in range(60)]), tags=["sky"])
    tidings.subscribe(site.feed(entries=["a comet cake", "a pie"]), tags=["food"])
    output = create(tidings, tag="sky", q="comet")
    assert titles(output) == [f"comet {number}" for number in range(59, 9, -1)]
    path = f"/v1/outputs/{output['id']}"
    assert tidings.patch(path, {"tag": ["food"]}).expect(200) == {**output, "tag": ["food"]}
    tidings.restart()
    assert titles(output) == ["a comet cake"]

    url = output["urls"]["atom"]
    for wrong in url[:-6] + "x.atom", url[:-4] + "xml", f"{tidings.url}/outputs/{output['id']}":
        assert fetch(wrong).status == 404
    tidings.delete(path).expect(204)
    assert fetch(url).status == 404


def test_validators_change_with_all_that_the_feed_shows(tidings, site, hub):
    subscription = tidings.subscription(site.feed(hub=hub), tags=["in"])
    output = create(tidings, tag="in")
    entry = site.add_entry("first")

    def edit():
        entry.title, entry.updated = "edited", entry.published + 60
        hub.publish(entry).expect(204)
    for change in (lambda: hub.publish(entry).expect(204), edit,
                   lambda: tidings.patch(f"/v1/outputs/{output['id']}", {"title": "Renamed"}).expect(200),
                   lambda: tidings.patch(f"/v1/subscriptions/{subscription['id']}",
                                         {"tags": []}).expect(200)):
        known = fetch(output["urls"]["rss"]).headers
        conditions = {"If-None-Match": known["ETag"]}, {"If-Modified-Since": known["Last-Modified"]}
        assert fetch(output["urls"]["rss"], headers=conditions[0]).status == 304
        change()
        assert [fetch(output["urls"]["rss"], headers=each).status for each in conditions] == [200, 200]


def test_a_bound_tokens_output_shows_only_what_the_token_sees_and_goes_with_it(tidings, site):
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": "ann"}).expect(201)
    ann = tidings.client(token["token"])
    tidings.subscribe(site.feed(entries=["ann's"]), subscriber="ann")
    bobs = tidings.subscribe(site.feed(entries=["bob's"]), subscriber="bob")
    output = create(ann)
    path = f"/v1/outputs/{output['id']}"
    ann.patch(path, {"subscriber": None}).expect(200)
    ann.patch(path, {"subscriber": "bob"}).expect(403)
    ann.post("/v1/outputs", {"feed": bobs["id"]}).expect(404)
    assert titles(output) == ["ann's"] and titles(create(tidings)) == ["bob's", "ann's"]
    assert ann.get("/v1/outputs").json == {"outputs": [output], "next": None}
    tidings.delete(f"/v1/tokens/{token['id']}").expect(204)
    assert fetch(output["urls"]["json"]).status == 404


@pytest.mark.settings(public_url=None, search="off")
def test_without_a_public_url_it_names_no_hub(tidings):
    url = create(tidings)["urls"]["atom"]
    reply = fetch(url)
    assert url.startswith(tidings.url) and reply.status == 200
    assert '"hub"' not in reply.text + reply.headers["Link"]
    assert "search" in tidings.post("/v1/outputs", {"q": "comet"}).expect(400)["detail"]


@pytest.mark.parametrize("format", ["atom", "rss", "json"])
def test_a_second_tidings_follows_a_polled_feed_by_push(tidings, make_tidings, site, format):
    source = site.feed(entries=["old"])
    feed, output, second = tidings.subscribe(source), create(tidings), make_tidings()
    second.wait_for_push_state(second.subscribe(output["urls"][format]))
    source.add_entry(TITLE if format != "rss" else "AT&T")
    tidings.refresh(feed)
    old, new = wait_for(lambda: items if len(items := second.items(updates=True)) > 1 else None)
    assert (old["title"], new["title"], new["via"]) == ("old", source.entries[0].title, "push")


def test_outputs_that_follow_themselves_and_each_other_make_no_loop(make_tidings, site, hub):
    servers = first, second = make_tidings(), make_tidings()
    outputs = [create(each) for each in servers]
    feeds = [(each, each.wait_for_push_state(each.subscribe(output["urls"]["atom"]))) for each in servers
             for output in outputs]
    first.subscribe(site.feed(hub=hub))
    for count, title in enumerate(["one", "two"], 1):
        hub.publish(site.add_entry(title)).expect(204)
        wait_for(lambda: len(first.items()) >= 3 * count and len(second.items()) >= 2 * count)
    for each, feed in feeds * 2:
        each.refresh(feed)
    assert (first.titles(), second.titles()) == (["one"] * 3 + ["two"] * 3, ["one"] * 2 + ["two"] * 2)
    assert titles(outputs[0]) == titles(outputs[1]) == ["two", "one"]


SHOW = """<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"
  xmlns:podcast="https://podcastindex.org/namespace/1.0" xmlns:psc="http://podlove.org/simple-chapters">
<channel><title>Show</title><link>https://show.example/</link><itunes:image href="https://show.example/{}"/>
<item><guid>2</guid><title>Two</title><enclosure url="https://show.example/2.mp3" type="audio/mpeg"/></item>
<item><guid>1</guid><title>One</title><comments>https://show.example/1#talk</comments>
  <enclosure url="https://show.example/1.jpg" type="image/jpeg" length="3"/>
  <enclosure url="https://show.example/1.mp3" type="mp3" length="7"/>
  <itunes:duration>1:02:03</itunes:duration><itunes:season>2</itunes:season>
  <podcast:episode>4.5</podcast:episode><itunes:episodeType>Bonus</itunes:episodeType>
  <itunes:explicit>no</itunes:explicit><podcast:chapters url="https://show.example/1.json"/>
  <psc:chapters><psc:chapter start="1:01:01.001" title="Q&amp;A" href="https://show.example/q"/>
  </psc:chapters>
  <podcast:transcript url="https://show.example/1.vtt" type="text/vtt" language="en"/>
  <podcast:person role="guest" img="https://show.example/ann.png">Ann &amp; Co</podcast:person>
</item></channel></rss>"""


@pytest.mark.parametrize("format", ["atom", "rss"])
def test_a_podcast_app_gets_audio_duration_and_artwork(tidings, site, tmp_path, format):
    source = tidings.subscribe(site.route("/show", Response(200, SHOW.format("show.png"))))
    url = create(tidings)["urls"][format]
    feed = feedparser.parse(url)
    one, two = sorted(feed.entries, key=lambda entry: entry.title)
    assert not feed.bozo and feed.feed.image.href == two.image.href == "https://show.example/show.png"
    assert one.enclosures[0] == {"href": "https://show.example/1.mp3", "type": "audio/mpeg", "length": "7"}
    assert one.itunes_duration == "3723"
    assert one.image.href == one.media_thumbnail[0]["url"] == "https://show.example/1.jpg"

    (tmp_path / "output").write_bytes(fetch(url).body)
    copy, original = (next(item for item in items if item["title"] == "One")
                      for items in (json.loads(run("parse", tmp_path / "output").stdout)["items"],
                                    tidings.items()))
    assert len(original["podcast"]) == 8 and len(copy["attachments"]) == 2
    assert all(copy[name] == original[name] for name in ("podcast", "image", "comments_url"))

    site.route("/show", Response(200, SHOW.format("new.png")))
    tidings.refresh(source)
    assert feedparser.parse(url, etag=feed.etag).feed.image.href == "https://show.example/new.png"


def test_addresses_and_media_types_are_mended_or_left_out(tidings, site):
    addresses = {"https://a.example/a b|[1]?q=100%&r=%41#x#y":
                 "https://a.example/a%20b%7C%5B1%5D?q=100%25&r=%41#x%23y",
                 "https://bücher.example/ü": "https://xn--bcher-kva.example/%C3%BC",
                 "http://[2001:db8::1]:81/@a": "http://[2001:db8::1]:81/@a",
                 "https://a b.example/": None, "https://a.example:port/": None}
    types = {"mp3": "audio/mpeg", "audio/*": "audio/mpeg", "mpeg/audio": "audio/mpeg",
             "audio/ogg;": "audio/ogg", 'audio/ogg; codecs="opus"': 'audio/ogg; codecs="opus"',
             "audio/mp4, audio/aac": "audio/mp4"}
    items = [{"id": given, "title": given, "url": given, "image": given, "attachments": [{"url": given}]}
             for given in addresses]
    items += [{"id": given, "title": given, "language": "en_GB",
               "attachments": [{"url": "https://a.example/a.mp3", "mime_type": given}]} for given in types]
    body = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items})
    tidings.subscribe(site.route("/careless", Response(200, body)))
    urls = create(tidings)["urls"]

    atom, rss = (ElementTree.fromstring(fetch(urls[format]).body) for format in ("atom", "rss"))
    entries = {entry.findtext(f"{ATOM}title"): entry for entry in atom.iter(f"{ATOM}entry")}
    items = {item.findtext("title"): item for item in rss.iter("item")}
    objects = {item["title"]: item for item in fetch(urls["json"]).json["items"]}
    for given, valid in addresses.items():
        assert items[given].findtext("link") == valid
        assert objects[given].get("url") == objects[given].get("image") == valid
        for element in entries[given], items[given]:
            shown = {child.get("href") or child.get("url") for child in element} - {None}
            assert shown == {valid} - {None}
    for given, valid in types.items():
        assert {entries[given].find(f"{ATOM}link").get("type"), items[given].find("enclosure").get("type"),
                objects[given]["attachments"][0]["mime_type"]} == {valid}
        assert objects[given]["language"] == "en-GB"


def test_an_output_does_not_show_the_folder_of_a_secret_address(tidings, site):
    token = "0123456789abcdef"
    source = site.feed(f"/{token}/feed", extra='<icon>icon.png</icon><link href="."/>')
    source.add_entry("A", id="urn:a", link="https://example.org/a")
    tidings.subscribe(source)
    for url in tidings.post("/v1/outputs", {}).expect(201)["urls"].values():
        body = tidings.get(url.removeprefix(tidings.url)).text
        assert "example.org/a" in body and token not in body
