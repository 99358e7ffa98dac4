"""Importing and exporting lists of feeds."""
from xml.etree import ElementTree

import pytest

from harness import Response, redirect, wait_for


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


def test_empty_folders_and_episodes_do_not_stop_a_sync(tidings, site):
    show, linked = site.feed(), site.feed()
    tidings.subscribe(site.feed())
    done = tidings.command("import", "-", "--sync", input=opml(f"""
        <outline text="Empty"/><outline title="Also empty" type="" xmlUrl=""></outline>
        <outline text="playlists"><outline type="podcast-playlist" title="All"/></outline>
        <outline type="rss" text="Show" xmlUrl="{show.url}">
            <outline type="podcast-episode" title="One" url="{site.url('/1')}"/>
            <outline text="Season"><outline type="link" text="Two" url="{site.url('/2')}"/></outline>
        </outline>
        <outline type="link" text="Linked" url="{linked.url}"/>"""))
    assert done.returncode == 0 and "2 added, 0 existing, 0 rejected, 0 updated, 1 removed" in done.stdout
    assert [url for url, *_ in subscriptions(tidings, "default")] == [show.url, linked.url]


def test_a_feed_whose_address_is_misplaced_still_stops_a_sync(tidings, site):
    feed = site.feed()
    tidings.subscribe(feed)
    result = tidings.post("/v1/opml", sync=True, body=opml(f"""
        <outline feedUrl="{feed.url}"/><outline text="{feed.url}"/><outline type="rss"/>
        <outline type="link" url="{site.url('/more.opml')}"/>""")).expect(200)
    assert (len(result["rejected"]), result["removed"]) == (4, 0)


def test_the_report_names_the_settings_that_it_ignores(tidings, site):
    one, two, three = (site.feed().url for _ in range(3))
    body = opml(f"""
        <outline text="News" frss:filtersActionRead="intitle:secret">
            <outline xmlUrl="{one}" miniflux:blocklistRules="secret" miniflux:disabled="true"/>
            <outline xmlUrl="{two}" miniflux:keeplistRules="" miniflux:disabled="false"/>
        </outline>
        <outline xmlUrl="{three}" isDisabled="1"/>
        <feeder:settings><feeder:blocked pattern="a"/><feeder:blocked pattern="b"/></feeder:settings>""")
    result = tidings.post("/v1/opml", body=body).expect(200)
    assert result["added"] == 3 and "secret" not in str(result)
    assert [(each["url"] or each["title"], each["setting"]) for each in result["ignored"]] == [
        ("News", "filters"), (one, "filters"), (one, "disabled"), (three, "disabled"), ("", "filters")]
    printed = tidings.command("import", "-", input=body).stdout
    assert f"Note on {three}: it is marked as disabled" in printed and "Note on the file: another" in printed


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


def test_an_export_has_each_feeds_present_address_and_each_folder_once(tidings, site):
    linked, moved, borrowed, plain = (site.feed() for _ in range(4))
    page = Response(200, f'<link rel="alternate" type="application/atom+xml" href="{linked.url}">')
    tidings.subscribe(site.route("/page", page), tags=["News"])
    tidings.subscribe(site.route("/old", redirect(301, moved.url)), tags=["Fun"])
    tidings.subscribe(plain)
    tidings.subscribe(site.route("/today", redirect(302, borrowed.url)), tags=["News", "Fun"])

    exported = tidings.get("/v1/opml").body
    assert [each.get("xmlUrl") or (each.get("text"), [feed.get("xmlUrl") for feed in each])
            for each in ElementTree.fromstring(exported).find("body")] == [
        ("News", [linked.url, site.url("/today")]), ("Fun", [moved.url]), plain.url]
    again = tidings.post("/v1/opml", body=exported, sync="true").expect(200)
    assert (again["existing"], again["changes"]) == (4, [])


@pytest.mark.parametrize("form, line_end, encoding", [
    ("{}", "\n", "utf-8"), ("{}", "\r\n", "utf-8-sig"), ("{}", "\r\n", "utf-16"), ("{}", "\r", "cp1252"),
    ("\t{}\u00a0 # café", "\n\n", "utf-8"), ('"{}";;', "\r\n", "utf-8"),
])
def test_a_plain_list_as_people_save_it(tidings, site, form, line_end, encoding):
    urls = [site.url("/a?b=1,2"), site.url("/c")]
    lines = ["# Café", *map(form.format, urls), form.format(urls[1] + "#top")]
    result = tidings.post("/v1/opml", body=line_end.join(lines).encode(encoding)).expect(200)
    assert (result["added"], result["existing"], result["rejected"]) == (2, 1, [])
    assert subscriptions(tidings, "default") == [(url, None, [], False) for url in urls]


def test_a_bad_line_is_named(tidings, site):
    lines = ["My feeds", site.port.address + site.feed(entries=["one"]).path,
             f"{site.url('/a')} {site.url('/b')}", "ann:hunter2@127.0.0.1/feed"]
    result = tidings.post("/v1/opml", body="\n".join(lines).encode()).expect(200)
    assert [each["line"] for each in result["rejected"]] == [1, 3, 4] and "hunter2" not in str(result)
    wait_for(lambda: tidings.titles() == ["one"])


def test_a_sync_makes_the_subscriptions_equal_to_the_list(tidings, site):
    kept, moved, secret, dropped, new = (site.feed() for _ in range(5))
    tidings.subscribe(kept, tags=["mine"])
    old = tidings.subscription(site.route("/old", redirect(301, moved.url)))["url"]
    tidings.subscribe(secret, auth={"username": "ann", "password": "hunter2"})
    tidings.subscribe(dropped)
    tidings.subscribe(dropped, subscriber="ann")
    before = subscriptions(tidings, "default")

    def sync(body, **query):
        result = tidings.post("/v1/opml", body=body, sync="true", **query).expect(200)
        return [(change["action"], change["url"]) for change in result["changes"]]
    listed = "\n".join([kept.url.removeprefix("http://"), moved.url, secret.url, new.url]).encode()
    assert sync(listed, dry_run="true") == [("add", new.url), ("remove", dropped.url)]
    assert subscriptions(tidings, "default") == before
    assert sync(listed) == [("add", new.url), ("remove", dropped.url)] and sync(listed) == []
    assert subscriptions(tidings, "default") == [*before[:3], (new.url, None, [], False)]
    assert len(subscriptions(tidings, "ann")) == 1

    renamed = opml(f'<outline text="News"><outline text="Moved" xmlUrl="{old}"/></outline>')
    assert sync(renamed)[0] == ("update", old)
    assert subscriptions(tidings, "default") == [(old, "Moved", ["News"], False)]


def test_a_sync_removes_nothing_after_a_doubtful_list(tidings, site):
    had, other = site.feed(), site.feed()
    tidings.subscribe(had)
    tidings.put("/v1/domains/127.0.0.9", {"blocked": True}).expect(200)
    whole = opml(f'<outline xmlUrl="{other.url}"/><outline xmlUrl="{had.url}"/>')
    for body, reason in [(opml(""), "empty"), (f"{other.url}\nhtp:/typo".encode(), "rejected"),
                         (f"{other.url}\nhttp://127.0.0.9/".encode(), "rejected"),
                         (whole[:-30], "cut short")]:
        for dry_run in "true", "false":
            result = tidings.post("/v1/opml", body=body, sync="true", dry_run=dry_run).expect(200)
            assert result["removed"] == 0 and reason in result["not_removed"]
    assert "empty" in tidings.post("/v1/opml", body=b"# nothing\n", sync="true").expect(400)["detail"]
    assert subscriptions(tidings, "default")[0][0] == had.url


def test_a_dry_run_foresees_the_subscribers_limits(tidings, site):
    had, dropped = site.feed(), site.feed()
    tidings.subscribe(had, subscriber="ann", boost=True)
    tidings.subscribe(dropped, subscriber="ann")
    tidings.put("/v1/subscribers/ann", {"max_subscriptions": 4, "max_boosts": 1}).expect(200)
    listed = [(site.url("/1"), "true"), (had.url, "false"), (site.url("/2"), "true"),
              (site.url("/3"), "false"), (site.url("/4"), "false")]
    body = opml("".join(f'<outline xmlUrl="{url}" boost="{boost}"/>' for url, boost in listed))
    foreseen, done = [tidings.post("/v1/opml", subscriber="ann", sync=True, dry_run=dry, body=body).json
                      for dry in (True, False)]
    assert [each["url"] for each in done["rejected"]] == [site.url("/1"), site.url("/4")]
    assert {**foreseen, "changes": None} == {**done, "changes": None}
