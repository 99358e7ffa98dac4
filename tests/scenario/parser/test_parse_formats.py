"""Every format becomes the same kind of item."""
import base64
import json
import subprocess
import sys

import pytest

from harness import BINARY, SHARED, run
from harness.program import environment
from parsing import URL, atom, field_of_each, parse, refusal, repairs, rss, sample


@pytest.mark.skipif(not (SHARED / "feeds" / "check").exists(), reason="needs the samples in ../shared/feeds")
@pytest.mark.parametrize("folder", ["field", "public"])
def test_outside_samples_give_their_expected_values(folder):
    done = subprocess.run([sys.executable, SHARED / "feeds" / "check", BINARY, SHARED / "feeds" / folder],
                          env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_podcast_is_whole_whatever_its_prefixes():
    feed = parse(sample("podcast.rss"))
    episode, note = feed.pop("items")
    assert feed == {
        "version": "https://jsonfeed.org/version/1.1", "title": "Grüne Bohnen", "language": "de",
        "description": "Talk from the allotment", "home_page_url": "https://example.com/",
        "feed_url": "https://example.com/podcast.rss",
        "hubs": [{"type": "WebSub", "url": "https://hub.example/"}]}
    assert episode == {
        "id": "episode-2", "url": "https://example.com/2", "title": "Süße Erbsen & “Crème”",
        "content_html":
            '<p>First line,\nsecond line: <a href="https://example.com/notes?a=1&amp;b=2">notes</a></p>',
        "summary": "In short.", "date_published": "2024-03-05T10:00:00Z", "authors": [{"name": "Zoë"}],
        "tags": ["Peas", "Soil"], "image": "https://example.com/2.jpg",
        "attachments": [
            {"url": "https://example.com/2.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 1234,
             "duration_in_seconds": 3723},
            {"url": "https://example.com/2.ogg", "mime_type": "audio/ogg", "size_in_bytes": 900,
             "duration_in_seconds": 3720}]}
    assert (note["content_html"], note["authors"]) == ("Only a description, for 3 €.", [{"name": "Ann"}])


def test_atom_follows_its_bases_languages_authors_and_media_groups():
    feed = parse(sample("videos.atom"))
    authors = [{"name": "Renée", "url": "https://example.org/renee"}]
    assert (feed["title"], feed["_tidings"]) == ("Le potager", {"deleted": ["video:0"]})
    assert feed["items"] == [
        {"id": "video:2", "url": "https://example.org/videos/2", "title": "1 < 2", "tags": ["été"],
         "content_html": "Sow &amp; reap<br>\n&lt;3", "authors": authors, "language": "fr",
         "date_published": "2024-03-05T10:00:00Z", "date_modified": "2024-03-06T10:00:00Z",
         "attachments": [{"url": "https://example.org/videos/2.mp4", "mime_type": "video/mp4"}],
         "image": "https://example.org/videos/2.jpg",
         "comments_url": "https://example.org/videos/2/comments"},
        {"id": "video:1", "authors": authors, "language": "en",
         "content_html": '<p>a &lt;b&gt;<br><img src="https://example.org/videos/1/pod.png" alt=""></p>',
         "date_published": "2024-03-04T10:00:00Z", "date_modified": "2024-03-04T10:00:00Z"}]


def test_json_feed_is_read_in_both_versions_and_any_order():
    feed = parse(sample("notes.json"), "--content-type", "text/html")
    assert [hub["url"] for hub in feed["hubs"]] == ["https://hub.example/"]
    assert feed["items"] == [
        {"id": "2", "url": "https://example.org/beans", "content_html": "Süß &lt;b&gt;<br>\nand green",
         "summary": "Beans", "tags": ["beans"], "external_url": "https://example.org/beans",
         "date_published": "2024-03-05T10:00:00Z", "date_modified": "2024-03-05T10:00:00Z",
         "authors": [{"name": "Ann", "avatar": "https://example.com/ann.png"}],
         "attachments": [{"url": "https://example.com/blog/2.mp3", "mime_type": "audio/mpeg",
                          "title": "Read aloud", "duration_in_seconds": 61}]},
        {"id": "1", "title": "Peas", "content_html": "<p>Peas</p>", "authors": [{"name": "Bo"}],
         "language": "en"}]


def test_an_h_feed_is_read_without_its_comments_or_a_hub_in_its_body():
    feed = parse(sample("journal.html"))
    post, note = feed["items"]
    assert (feed["title"], [hub["url"] for hub in feed["hubs"]]) == ("Zoë’s journal",
                                                                     ["https://hub.example/"])
    assert post == {
        "id": "https://example.com/2", "url": "https://example.com/2", "title": "Leeks & onions",
        "content_html": '<p>Deep <img src="https://example.com/blog/leek.png"> holes</p>',
        "date_published": "2024-03-05T10:00:00Z", "tags": ["leeks"],
        "authors": [{"name": "Bo", "avatar": "https://example.com/blog/bo.png"}],
        "image": "https://example.com/blog/leek.png"}
    assert (note["title"], note["url"]) == ("Just a note", "https://example.com/1")
    assert note["authors"] == [{"name": "Zoë", "url": "https://example.com/"}]


def test_an_h_entry_may_stand_inside_an_author():
    page = """<html><div class="h-feed"><div class="p-author"><div class="h-entry"><b class="p-name">One</b>
        <p class="p-author"><a class="p-name u-url" href="/ann">Ann</a></div></div></div>"""
    [item] = parse(page)["items"]
    assert (item["title"], item["authors"]) == ("One", [{"name": "Ann", "url": "https://example.com/ann"}])


def test_a_title_loses_markup_but_not_what_only_looks_like_it():
    expected = {
        "<title>&lt;b&gt;New&lt;/b&gt;\n  beans</title>": "New beans",
        "<title>The &lt;div&gt; element</title>": "The <div> element",
        "<title>Vec&lt;T&gt; and &lt;/T&gt;</title>": "Vec<T> and </T>",
        "<title>AT&amp;amp;T&amp;#8217;s R&amp;D</title>": "AT&T’s R&D",
        "<title>It&#146;s</title>": "It’s",
        "<title>&lt;![CDATA[Escaped twice]]&gt;</title>": "Escaped twice",
        "<title>One<br/>two <x>three</x></title>": "One two three",
    }
    assert field_of_each("title", list(expected)) == expected


def test_atom_content_is_what_its_type_says():
    encoded = base64.b64encode("<b>süß</b>".encode()).decode()
    expected = {
        "<content>&lt;b&gt;a&lt;/b&gt; &amp;amp;</content>": "&lt;b&gt;a&lt;/b&gt; &amp;amp;",
        "<content type='HTML'>&lt;b&gt;a&lt;/b&gt; &amp;amp;</content>": "<b>a</b> &amp;",
        "<content type='xhtml' xmlns:h='http://www.w3.org/1999/xhtml'><h:div><h:i/>a</h:div></content>":
            "<i></i>a",
        f"<content type='text/html' mode='base64'>{encoded}</content>": "<b>süß</b>",
        "<content type='image/png'>iVBORw0KGgoAAA==</content><summary>A picture</summary>": "A picture",
        "<content src='/elsewhere'/><summary>Short</summary>": "Short",
        "<x:content xmlns:x='urn:other'>Another vocabulary</x:content>": None,
    }
    assert field_of_each("content_html", list(expected), atom) == expected


def test_the_best_harmless_link_is_the_url():
    expected = {
        "<link type='application/pdf' href='a.pdf'/><link type='text/html' href='/a'/>":
            "https://example.com/a",
        "<link>\n https://example.org/b \n</link>": "https://example.org/b",
        "<link><![CDATA[/d&amp;e?f=1&amp;g=2&h]]></link>": "https://example.com/d&amp;e?f=1&g=2&h",
        "<link> JAVA&#10;SCRIPT:alert(1)</link>": None,
        "<link>data:text/html,x</link><guid isPermaLink='false'>ID</guid>": None,
        "<link rel='edit' href='/c'/>": None,
    }
    feed = parse(rss(*(f"<title>{number}</title>{link}" for number, link in enumerate(expected))))
    assert [item.get("url") for item in feed["items"]] == list(expected.values())


def test_authors_lose_their_email_addresses_if_they_have_a_name():
    expected = {
        '<author>"Lee, Ann" &lt;ann@example.com&gt;</author>': [{"name": "Lee, Ann"}],
        "<author>Ann (editor)</author>": [{"name": "Ann (editor)"}],
        "<author>ann@example.com</author>": [{"name": "ann@example.com"}],
        "<author>desk@example.com</author><dc:creator>Ann</dc:creator><dc:creator>Bo</dc:creator>":
            [{"name": "Ann"}, {"name": "Bo"}],
        "<media:credit role='photographer'>Cy</media:credit>": None,
    }
    assert field_of_each("authors", list(expected)) == expected


@pytest.mark.parametrize("body, ids", [
    ("<entry xmlns='http://www.w3.org/2005/Atom'><id>a</id></entry>", ["a"]),
    ("<deleted-entry xmlns='http://purl.org/atompub/tombstones/1.0' ref='a'/>", []),
    ("<feed xmlns='http://www.w3.org/2005/Atom'/>", []),
    ("<RSS><CHANNEL><Item><GUID>a</GUID></Item><Item/></CHANNEL></RSS>", ["a"]),
    (f"<html><body><div id='source'>{rss('<guid>a</guid>')}</div></body></html>", ["a"]),
])
def test_the_least_that_is_a_feed(body, ids):
    assert [item["id"] for item in parse(body)["items"]] == ids


def test_a_page_leads_to_its_main_feed():
    page = """<html><head><base href="/site/"><link rel="hub" href="/hub">
        <link rel="alternate" type="application/json" href="/wp-json/feed">
        <link rel="alternate" type="application/rss+xml" href="/comments/feed">
        <LINK REL=Alternate TYPE="application/atom+xml" HREF="atom?a=1&amp;b=2"></head>
        <p class="h-entry">Hi"""
    assert "https://example.com/site/atom?a=1&b=2" in refusal(page)


def test_a_page_that_names_a_hub_is_one_item_for_each_body():
    page = "<html><head><title>Prices</title><link rel='hub' href='/hub'></head><body><p>{}<script>x</script>"
    (first,), (second,) = (parse(page.format(price))["items"] for price in (3, 4))
    assert (first["title"], first["url"], first["content_html"]) == ("Prices", URL, "<p>3</p>")
    assert first["id"] != second["id"]
    assert parse("1 < 2", "--link", "</hub>; rel=hub")["items"][0]["content_html"] == "1 &lt; 2"


def test_link_headers_beat_the_body_for_hubs_and_self_each():
    header = ('<https://x.example/>; title="a, <b>; rel=hub"; rel=next, </a,b>;REL="HUB other", '
              '<//h.example>; rel=hub')
    feed = parse(sample("podcast.rss"), "--link", header)
    assert [hub["url"] for hub in feed["hubs"]] == ["https://example.com/a,b", "https://h.example"]
    assert feed["feed_url"] == "https://example.com/podcast.rss"
    assert repairs(feed) == ""


@pytest.mark.parametrize("body, reason", [
    (" \n", "empty"),
    ("<!doctype html><title>Just a moment</title><script>x = '<rss version=2>'</script>", '"Just a moment"'),
    ('{"title": "Not found", "status": 404}', "JSON"),
    ("<opml version='2.0'><body/></opml>", "OPML"),
    ("<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'><Person/></rdf:RDF>", "not RSS"),
    ("<Error><entry>Access denied</entry></Error>", "not RSS"),
    ("<rss version='2.0'><chan", "cut short"),
])
def test_what_is_no_feed_is_refused_with_the_reason(body, reason):
    assert reason in refusal(body)


def test_a_long_feed_is_printed_whole_and_cannot_steer_the_terminal():
    titles = [f"{number} \u202e{'long ' * 100}é" for number in range(2000)]
    done = run("parse", "-", input=rss(*(f"<title>{title}</title>" for title in titles)))
    assert "\u202e" not in done.stdout
    assert [item["title"] for item in json.loads(done.stdout)["items"]] == titles
