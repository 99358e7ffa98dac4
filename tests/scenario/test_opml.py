"""Importing and exporting lists of feeds."""
from xml.etree import ElementTree

import pytest

from harness import wait_for


def opml(outlines, encoding="utf-8"):
    return (f'<?xml version="1.0" encoding="{encoding}"?>'
            f'<opml version="2.0"><head/><body>{outlines}</body></opml>').encode(encoding)


def subscriptions(tidings, subscriber):
    listed = tidings.get("/v1/subscriptions", subscriber=subscriber).expect(200)["subscriptions"]
    return [(each["url"], each["title"], each["tags"], each["boost"]) for each in listed]


def test_a_list_as_readers_write_it(tidings, site):
    one, two, had = site.feed(entries=["one"]), site.feed(entries=["two"]), site.feed()
    tidings.subscribe(had, subscriber="ann", title="As it was")
    tidings.put("/v1/domains/127.0.0.9", {"blocked": True}).expect(200)
    result = tidings.post("/v1/opml", subscriber="ann", body=opml(f"""
        <outline text="Café"><outline text="R&D">
            <outline text="One" xmlUrl="{one.url}"/>
        </outline></outline>
        <outline title="Again"><outline XMLURL="{one.url}#top" text="One again"/></outline>
        <outline text="Two" xmlurl="{two.url}?a=1&b=2"/>
        <outline text="Renamed" xmlUrl="{had.url}"/>
        <outline text="No feed" type="link"/>
        <outline text="Wrong scheme" xmlUrl="ftp://ann:hunter2@127.0.0.1/feed"/>
        <outline text="Blocked" xmlUrl="http://127.0.0.9/feed"/>""", "iso-8859-1")).expect(200)

    assert (result["added"], result["existing"]) == (2, 2)
    assert [(each["title"], each["url"], each["code"]) for each in result["rejected"]] == [
        ("No feed", "", "invalid_request"), ("Wrong scheme", "ftp://127.0.0.1/feed", "invalid_request"),
        ("Blocked", "http://127.0.0.9/feed", "domain_blocked")]
    assert all(each["detail"] for each in result["rejected"]) and "hunter2" not in str(result)
    assert subscriptions(tidings, "ann") == [
        (had.url, "As it was", [], False), (one.url, "One", ["Café", "R&D", "Again"], False),
        (two.url + "?a=1&b=2", "Two", [], False)]
    wait_for(lambda: sorted(tidings.titles()) == ["one", "two"])


def test_what_is_no_list_is_refused(tidings, site):
    for body in b"", b"{}", site.feed().render():
        assert tidings.post("/v1/opml", body=body).expect(400)["detail"]
    assert tidings.post("/v1/opml", body=opml("")).expect(200)["added"] == 0


def test_export_then_import_loses_nothing(tidings, site):
    tidings.subscribe(site.feed(), title=' <b>"Tom" & Jerry</b>\n', tags=["a/b", "c, d", "日本", " e "],
                      boost=True)
    tidings.subscribe(site.feed(title="Its own").url + "?x=1&y=2")
    exported = tidings.get("/v1/opml")
    assert ElementTree.fromstring(exported.body).findall(".//outline[@xmlUrl]")[1].get("text") == "Its own"
    assert tidings.post("/v1/opml", subscriber="copy", body=exported.body).expect(200)["added"] == 2
    assert subscriptions(tidings, "copy") == subscriptions(tidings, "default")


@pytest.mark.parametrize("count, write_queue", [(10000, None), (300, 32)])
def test_a_long_list_is_taken_whole_and_fetched_politely(make_tidings, site, count, write_queue):
    tidings = make_tidings(host_rate=0.01, write_queue=write_queue)
    urls = [site.url(f"/{number}") for number in range(count)]
    result = tidings.post("/v1/opml",
                          body=opml("".join(f'<outline xmlUrl="{url}"/>' for url in urls))).expect(200)
    assert (result["added"], result["existing"], result["rejected"]) == (count, 0, [])
    exported = ElementTree.fromstring(tidings.get("/v1/opml").body)
    assert sorted(outline.get("xmlUrl") for outline in exported.iter("outline")) == sorted(urls)
    assert 1 <= len(wait_for(lambda: site.requests)) <= 3
