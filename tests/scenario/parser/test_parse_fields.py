"""All that a feed says is kept: in a field where there is one, and else as an extension."""
import json

import pytest

from parsing import atom, field_of_each, parse, rss

SHOW = """<rss xmlns:i="http://www.itunes.com/dtds/podcast-1.0.dtd"
    xmlns:p="https://podcastindex.org/namespace/1.0"
    xmlns:c="http://podlove.org/simple-chapters"><channel>
  <title>The plot</title><description>All about beans</description><language>en</language>
  <image><title>Small</title><url>/small.png</url></image><i:image href="/large.png"/>
  <managingEditor>ed@example.com (Ed)</managingEditor><i:author>Ann</i:author>
  <category>Beans</category><i:category text="Leisure"><i:category text="Home &amp; Garden"/></i:category>
  <p:guid>917393e3</p:guid><i:type>Serial</i:type><i:explicit>no</i:explicit><i:complete>Yes</i:complete>
  <p:funding url="/give">Buy seeds</p:funding><p:funding url="javascript:a">No</p:funding>
  <p:person role="host" img="/ann.jpg" href="/ann">Ann</p:person>
  <item><guid>1</guid><i:episode>04</i:episode><p:episode>4.5</p:episode><i:season>02</i:season>
    <i:episodeType>bonus</i:episodeType><i:explicit>true</i:explicit>
    <p:chapters url="/1.json" type="application/json+chapters"/>
    <c:chapters><c:chapter start="0" title="Hello"/>
      <c:chapter start="01:02.5" title="Pods" href="/pods"/></c:chapters>
    <p:transcript url="/1.vtt" type="text/vtt" language="en"/><p:person role="guest">Bo</p:person></item>
  <item><guid>2</guid><i:episode>soon</i:episode><i:explicit>maybe</i:explicit><p:person/></item>
</channel></rss>"""


def element(namespace, name, text="", children=(), **attributes):
    return {"namespace": namespace, "name": name, "attributes": attributes, "text": text,
            "children": list(children)}


def test_a_podcast_is_kept_whole():
    show = parse(SHOW, "--extensions")
    assert (show["icon"], show["authors"], show["tags"]) == (
        "https://example.com/large.png", [{"name": "Ann"}], ["Beans", "Leisure", "Home & Garden"])
    assert show["podcast"] == {
        "guid": "917393e3", "type": "serial", "explicit": False, "complete": True,
        "funding": [{"url": "https://example.com/give", "title": "Buy seeds"}],
        "persons": [{"name": "Ann", "role": "host", "url": "https://example.com/ann",
                     "avatar": "https://example.com/ann.jpg"}]}
    assert show["items"] == [{"id": "1", "podcast": {
        "episode": 4.5, "season": 2, "type": "bonus", "explicit": True,
        "chapters_url": "https://example.com/1.json",
        "chapters": [{"start_in_seconds": 0, "title": "Hello"},
                     {"start_in_seconds": 62.5, "title": "Pods", "url": "https://example.com/pods"}],
        "transcripts": [{"url": "https://example.com/1.vtt", "mime_type": "text/vtt", "language": "en"}],
        "persons": [{"name": "Bo", "role": "guest"}]}}, {"id": "2"}]
    assert "extensions" not in show


@pytest.mark.parametrize("feed", [
    "<rss><channel><image><link>/</link><url>/large</url></image></channel></rss>",
    "<feed><icon>/small</icon><logo>/large</logo></feed>",
    "<rdf:RDF><channel><title>A</title></channel><image rdf:about='/a'><url>/large</url></image></rdf:RDF>",
    '{"version": "1", "favicon": "/small", "icon": "/large", "items": []}',
])
def test_the_icon_is_the_largest_picture(feed):
    assert parse(feed)["icon"] == "https://example.com/large"


def test_an_editor_is_an_author_of_the_feed_but_not_of_its_entries():
    feed = parse(atom("<id>1</id>").replace("<entry>", "<dc:creator>Ed</dc:creator><entry>"))
    assert (feed["authors"], feed["items"]) == ([{"name": "Ed"}], [{"id": "1"}])


def test_links_to_comments_and_to_what_a_post_is_about():
    expected = {
        "<comments>/talk</comments><slash:comments>5</slash:comments>": "https://example.com/talk",
        "<link rel='replies' type='application/atom+xml' href='/talk.xml'/>"
        "<link rel='replies' type='text/html' href='/talk'/>": "https://example.com/talk",
        "<comments>5</comments>": None,
        "<comments>javascript:a</comments>": None,
    }
    assert field_of_each("comments_url", list(expected)) == expected
    for feed in (atom("<id>1</id><link rel='related' href='/there'/>"),
                 '{"version": "1", "items": [{"id": "1", "url": "/here", "external_url": "/there"}]}'):
        assert parse(feed)["items"][0]["external_url"] == "https://example.com/there"


def test_elements_without_a_field_are_extensions_when_asked_for():
    feed = atom("<id>1</id><rights>Mine</rights><dc:title>Beans</dc:title>"
                "<g:where xmlns:g='urn:geo' g:unit='m'> near <g:point size='2'>45 -71</g:point></g:where>"
                "<author><name>Ann</name><affiliation xmlns='urn:arxiv'>Leeds</affiliation></author>"
                "<source><title>Planet</title></source>")
    feed = feed.replace("<entry>", "<sy:period>daily</sy:period><entry>")
    assert "extensions" not in json.dumps(parse(feed))
    read, own = parse(feed, "--extensions"), "http://www.w3.org/2005/Atom"
    assert read["extensions"] == [element("sy", "period", "daily")]
    assert read["items"][0]["extensions"] == [
        element("urn:geo", "where", "near", [element("urn:geo", "point", "45 -71", size="2")],
                **{"g:unit": "m"}),
        element("urn:arxiv", "affiliation", "Leeds"),
        element(own, "source", children=[element(own, "title", "Planet")])]


def test_json_feeds_extensions_keep_their_values():
    value = {"a\"": [1, 0.1, None, True, {"b": "é"}]}
    read = parse(json.dumps({"version": "1", "_show": value, "items": [{"id": "1", "_post": value, "c": 1}]}),
                 "--extensions")
    assert read["extensions"] == [{"name": "_show", "value": value}]
    assert read["items"][0]["extensions"] == [{"name": "_post", "value": value}]


def test_extensions_past_the_limit_are_left_out_whole():
    large = f"<x:large><x:a>{'a' * 70000}</x:a><x:b/></x:large>"
    deep = "<x:deep>" * 99 + "b" + "</x:deep>" * 99
    [item] = parse(rss(f"<guid>1</guid>{large}{deep}{'<x:small>c</x:small>' * 5000}"),
                   "--extensions")["items"]
    kept = json.dumps(item["extensions"], separators=(",", ":"))
    assert 65000 < len(kept) <= 65536 and '"text":"b"' in kept
    assert {extension["name"] for extension in item["extensions"]} == {"deep", "small"}
