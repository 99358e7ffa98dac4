"""The web console, in a real Chromium. Every test also fails on a script error, a violation of the
Content-Security-Policy, or a request to another origin."""
import json
import os
import signal
import threading
from html import escape

import pytest

from browsing import PHONE, break_feed, shows, sign_in, subscriptions, updates_to, value
from harness import Response, wait_for
from harness.chats import Slack

SECTIONS = ["Overview", "Feeds", "Items", "Hubs", "Domains", "Webhooks", "Outputs", "Subscribers", "Tokens"]


def test_signing_in_lasts_until_signing_out(page, tidings):
    page.open(tidings.url, {})
    page.fill("Token", "not the token")
    page.click("Sign in")
    page.see("The server does not know this token.")

    page.fill("Token", tidings.token)
    page.press("Enter")
    page.see("Ready for its first feed.")
    page.reload()
    empty_states = ["Nothing has come in yet", "No feeds yet", "Waiting for the first item", "No hubs yet",
                    "No rules yet", "No webhooks yet", "No outputs yet", "No subscribers yet",
                    "No tokens yet"]
    for section, empty in zip(SECTIONS, empty_states):
        page.click(section)
        page.see(empty)

    page.openTab(tidings.url)
    page.fill("Token", tidings.token)
    page.click("Sign in")
    page.click("Sign out")
    for tab in 1, 0:
        page.showTab(tab)
        page.see("Stay signed in")
        assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_feed_is_added_refreshed_boosted_and_removed(page, tidings, site):
    source = site.feed(title="Harbour news", entries=["Low water"])
    sign_in(page, tidings, "feeds")
    page.click("Add feed")
    page.fill("Address", site.url("/nothing-here"))
    page.click("Subscribe")
    page.see("404")
    page.fill("Address", source.url)
    page.fill("Tags", "sea, local")
    page.click("Subscribe")
    page.see("Low water")
    [subscription] = tidings.get("/v1/subscriptions").json["subscriptions"]
    feed = subscription["feed"]
    assert subscription["tags"] == ["sea", "local"]
    assert page.texts(".why p") == [feed["why"]]

    source.add_entry("High water")
    page.click("Refresh")
    page.see("Refreshed: 1 new item.")
    shows(page, ".item h3", ["High water", "Low water"])
    assert page.texts(".timeline .name") == ["Poll read the feed"] * 2

    page.click("Boost")
    page.see("because a subscriber boosted it")
    page.click("End boost")
    wait_for(lambda: tidings.feed(feed)["poll"]["reason"] == "active")

    page.click("Remove")
    page.see("Remove Harbour news?")
    page.click("Remove")
    page.see("No feeds yet")
    assert tidings.get("/v1/subscriptions").json["subscriptions"] == []
    page.choose("Show", "All, removed too")
    page.click("Harbour news")
    page.click("Subscribe")
    page.see("Subscribe to Harbour news")
    page.click("Subscribe")
    page.see("It is polled every")

    page.click("Settings")
    page.fill("Seconds between polls", "120")
    page.fill("Days to keep items", "30")
    page.click("Save")
    page.see("a pace that an admin has fixed")
    page.see("30 days")
    page.click("Unsubscribe")
    page.see("Unsubscribe default from Harbour news?")
    page.click("Unsubscribe")
    page.see("Nobody subscribes to it.")
    page.click("Erase")
    page.see("deletes the feed and its 2 items")
    page.click("Erase")
    page.see("No feeds yet")
    assert tidings.get(f"/v1/feeds/{feed['id']}").status == 404


def test_refresh_reports_only_what_its_own_poll_did(page, tidings, site, hub):
    source, target = site.feed(hub=hub), site.feed(title="Target")
    feed = tidings.subscribe(source)
    tidings.subscribe(target)
    sign_in(page, tidings, f"feeds/{feed['id']}")
    page.see("It has brought no items.")
    hub.publish(source.add_entry("pushed"))
    page.click("Refresh")
    page.see("Refreshed: nothing new.")
    site.route(source.path, Response(301, headers={"Location": target.url}))
    page.click("Refresh")
    page.see("was merged into this feed")
    shows(page, "h1", ["Target"])


def test_a_sites_feeds_are_previewed_and_one_is_chosen(page, tidings, site):
    news = site.feed(title="News", entries=["Low water"])
    talk = site.feed(title="Talk", entries=["Re: the tide"], extra="<subtitle>What readers say</subtitle>")
    links = "".join(f'<link rel="alternate" type="application/atom+xml" href="{feed.url}">'
                    for feed in (news, talk))
    home = site.route("/", Response(200, f"<!doctype html><html><head>{links}</head></html>".encode(),
                                    {"Content-Type": "text/html"}))
    sign_in(page, tidings, "feeds")
    page.click("Add feed")
    page.fill("Address", home)
    page.fill("Tags", "sea")
    page.click("Subscribe")
    shows(page, ".preview li", ["Low water", "Re: the tide"])
    assert subscriptions(tidings, "url") == []
    page.check("Talk")
    page.click("Subscribe")
    shows(page, ".description", ["What readers say"])
    assert subscriptions(tidings, "url", "tags") == [(talk.url, ["sea"])]


def test_adding_a_feed_again_or_cancelling_changes_nothing(page, tidings, site):
    source, slow, asked, released = site.feed(), site.feed(), threading.Event(), threading.Event()
    site.route(slow.path, lambda request: (asked.set(), released.wait(), slow(request))[-1])
    tidings.subscribe(source, tags=["kept"], boost=True)
    sign_in(page, tidings, "feeds")
    page.click("Add feed")
    page.fill("Address", slow.url)
    page.click("Subscribe")
    wait_for(asked.is_set)
    page.click("Cancel")
    released.set()

    page.click("Add feed")
    page.fill("Address", source.url)
    page.click("Subscribe")
    page.see("already. Nothing was changed.")
    assert subscriptions(tidings, "url", "tags", "boost") == [(source.url, ["kept"], True)]
    assert len(site.requests_to(slow.path)) == 1


def test_only_a_password_that_works_replaces_a_feeds_password(page, tidings, site):
    source, valid = site.feed(), ["Basic YWRhOm9sZA=="]  # ada:old
    site.route(source.path, lambda request: source(request) if request.headers.get("Authorization") in valid
               else Response(401))
    feed = tidings.subscribe(source, auth={"username": "ada", "password": "old"})

    def give_password(summary, password, submit):
        page.evaluate("document.querySelector('dialog details').open = true")
        page.see(summary)
        page.fill("User name", "ada")
        page.fill("Password", password)
        page.click(submit)

    sign_in(page, tidings, "feeds")
    page.click("Add feed")
    page.fill("Address", source.url)
    give_password("It needs a password", "mistyped", "Subscribe")
    page.see("it needs the right user name and password")
    page.click("Cancel")
    page.click("A feed")
    page.click("Edit")
    give_password("Change its password", "mistyped", "Save")
    page.see("401")
    assert tidings.refresh(feed)["poll"]["last_error"] is None

    valid[0] = "Basic YWRhOm5ldw=="  # ada:new
    give_password("Change its password", "new", "Save")
    shows(page, "dialog", [])
    assert tidings.refresh(feed)["poll"]["last_error"] is None


def test_an_action_touches_only_the_subscription_that_it_names(page, tidings, site):
    source = site.feed(title="Shared")
    feed = tidings.subscribe(source, subscriber="ada", boost=True)
    ben = tidings.subscription(source, subscriber="ben", tags=["one, two"])
    sign_in(page, tidings, f"feeds/{feed['id']}")
    page.click("Boost", "ben")
    page.click("End boost", "ada")
    wait_for(lambda: subscriptions(tidings, "boost") == [(False,), (True,)])

    page.click("Edit", "ben")
    assert value(page, "tags") == '"one, two"'
    tidings.patch(f"/v1/subscriptions/{ben['id']}", {"title": "Set meanwhile"}).expect()
    page.fill("Tags", '"one, two", three')
    page.click("Save")
    page.see("Title: Set meanwhile")
    assert subscriptions(tidings, "tags") == [([],), (["one, two", "three"],)]

    page.click("Remove")
    page.see("Remove Shared?")
    page.see("This unsubscribes ada and ben.")
    tidings.subscribe(source, subscriber="cy")
    page.click("Remove")
    shows(page, "h1", ["Feeds"])
    assert subscriptions(tidings, "subscriber") == [("cy",)]


def test_the_overview_leads_to_what_is_wrong(page, tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub))
    hub.publish(site.add_entry("pushed"), site.add_entry("pushed too"), site.add_entry("and this"))
    polled = tidings.subscribe(site.feed())
    site.add_entry("polled")
    tidings.refresh(polled)
    break_feed(tidings, site, site.feed(title="Broken"))
    tidings.delete(f"/v1/subscriptions/{tidings.subscription(site.feed())['id']}").expect()

    sign_in(page, tidings)
    page.see("1 of 3 feeds is failing.")
    page.see("4 new items arrived in the last 24 hours, 75% by push.")
    assert page.texts("[aria-label='New items'] .key") == ["Push 3", "Poll 1"]
    assert page.texts("[aria-label='Failures'] .key") == ["Polls 1", "Pushes 0", "Leases 0"]
    assert page.texts("[aria-label='New items'] rect.push") and page.texts(".area .dots.poll")
    assert page.texts("[aria-label='How feeds are followed'] li") == ["Pushed1", "Polled only2"]
    assert page.texts("[aria-label=Cluster]") == []
    page.choose("Period", "Last 7 days")
    page.see("4 new items arrived in the last 7 days")

    page.click("Broken")
    page.see("The fault is at the publisher's end")
    assert page.texts(".timeline li.bad .name") == ["Poll failed"]

    page.click("Hubs")
    shows(page, "tbody td", [hub.url.removeprefix("http://"), "1", "0", "0", "0", "0"])


def test_pages_keep_themselves_up_to_date_and_a_hub_leads_to_its_feeds(page, tidings, site, hub):
    source = site.feed(hub=hub, title="Let down")
    tidings.wait_for_push_state(tidings.subscribe(source))
    tidings.subscribe(site.feed())
    sign_in(page, tidings, "hubs", ownClock=True)
    shows(page, "td.number", ["1", "0", "0", "0", "0"])
    hub.deny(hub.lease(source), reason="not on our list")
    updates_to(page, "td.number", ["0", "0", "0", "1", "0"])
    page.click(hub.url.removeprefix("http://"))
    page.see("not on our list")
    assert page.texts("td .name") == ["Let down"]

    page.click("Overview")
    page.see("Hubs are letting 1 feed down.")
    break_feed(tidings, site, site.feed())
    updates_to(page, "h1", ["1 of 3 feeds is failing."])
    assert page.evaluate("document.title") == "1 of 3 feeds is failing. · tidings"
    tidings.stop()
    updates_to(page, ".stale",
               ["This page is out of date. The server cannot be reached. Is tidings running?"])


def test_a_page_in_use_goes_on_updating_or_says_that_it_waits(page, tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    for number in range(15):
        source.add_entry(f"item {number}")
        tidings.refresh(feed)
    sign_in(page, tidings, f"feeds/{feed['id']}", ownClock=True)
    page.see("item 14")
    timeline = "document.querySelector('.timeline')"
    page.evaluate(f"{timeline}.focus(); {timeline}.scrollTop = 40")
    source.title = "Renamed"
    tidings.refresh(feed)
    updates_to(page, "h1", ["Renamed"])
    assert page.evaluate(f"[{timeline}.scrollTop, document.activeElement === {timeline}]") == [40, True]

    page.evaluate("getSelection().selectAllChildren(document.querySelector('.why p'))")
    updates_to(page, ".stale", ["This page is out of date. It waits while you select or point."])
    page.evaluate("getSelection().empty()")
    updates_to(page, ".stale", [""])


def test_a_connection_that_dies_silently_is_noticed(page, tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub))
    sign_in(page, tidings, "items", ownClock=True)
    page.see("Live")
    os.kill(tidings.pid, signal.SIGSTOP)
    try:
        wait_for(lambda: page.hurry(30) or page.texts("main [role=status]") == ["Reconnecting…"])
        page.click("Feeds")
        wait_for(lambda: page.hurry(30) or page.texts(".empty p") == ["The server does not answer."])
    finally:
        os.kill(tidings.pid, signal.SIGCONT)
    updates_to(page, "td .name", ["A feed"])


def test_imported_feeds_are_paged_and_searched_with_failing_ones_first(page, tidings, site, tmp_path):
    sources = [site.feed(title=f"Feed {number:03}") for number in range(120)]
    urls = [source.url for source in sources] + ["ftp://127.0.0.1/"]
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    (tmp_path / "feeds.opml").write_text(f"<opml><body>{outlines}</body></opml>")
    sign_in(page, tidings, "feeds", ownClock=True)
    page.click("Import OPML")
    page.upload("File", tmp_path / "feeds.opml")
    page.click("Import")
    page.see("120 feeds added")
    page.see("ftp://127.0.0.1/")
    page.click("Done")

    wait_for(lambda: all(feed["title"] for feed in tidings.get("/v1/feeds", limit=200).json["feeds"]))
    break_feed(tidings, site, sources[117])
    titles = ["Feed 117"] + [source.title for source in sources if source is not sources[117]]
    updates_to(page, "td .name", titles[:50])
    page.click("Show more")
    shows(page, "td .name", titles[:100])
    page.click("Show more")
    shows(page, "td .name", titles)

    page.evaluate("document.querySelector('tbody tr:last-child .name').scrollIntoView()")
    scrolled = page.evaluate("scrollY")
    page.click("Feed 119")
    shows(page, "h1", ["Feed 119"])
    page.click("Edit")
    page.back()
    shows(page, "td .name", titles)
    assert page.evaluate("scrollY") == scrolled > 0
    shows(page, "dialog", [])

    page.press("/")
    page.type("feed 11")
    shows(page, "td .name", [title for title in titles if title.startswith("Feed 11")])
    page.choose("Show", "Failing")
    shows(page, "td .name", ["Feed 117"])
    page.reload()
    page.click("Feed 117")
    page.see("Timeline")
    page.evaluate("document.querySelector('.back').click()")
    shows(page, "td .name", ["Feed 117"])


def test_a_dead_feed_is_listed_and_found_by_its_subscriptions_title_and_tags(page, tidings, site):
    tidings.subscribe(site.feed())
    tidings.post("/v1/subscriptions", {"url": site.url("/dead"), "title": "Old Almanac", "tags": ["moons"],
                                       "wait": False}).expect(202)
    sign_in(page, tidings, "feeds")
    page.see("Tags: moons")
    for words, found in ("almanac", ["Old Almanac"]), ("nothing", []), ("moon", ["Old Almanac"]):
        page.fill("Search", words)
        shows(page, "td .name", found)


def test_items_arrive_live_through_a_search_a_pause_and_a_restart(page, tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub, entries=["old gale"]))
    sign_in(page, tidings, "items")
    page.see("old gale")
    hub.publish(site.add_entry("calm"))
    shows(page, ".item h3", ["calm", "old gale"])

    page.fill("Search", "gale")
    shows(page, ".item h3", ["old gale"])
    page.click("Pause")
    hub.publish(site.add_entry("drizzle"), site.add_entry("new gale"))
    page.see("Paused, 1 waiting")
    assert page.texts(".item h3") == ["old gale"]
    page.click("Resume")

    tidings.stop()
    page.see("Reconnecting")
    tidings.start()
    hub.publish(site.add_entry("last gale"))
    shows(page, ".item h3", ["last gale", "new gale", "old gale"])


@pytest.mark.parametrize("place", ["items", "items?q=tide"])
def test_edits_and_deletions_show_in_place(page, tidings, site, hub, place):
    source = site.feed(hub=hub, entries=["low tide", "high tide"])
    tidings.subscribe(source)
    sign_in(page, tidings, place)
    page.see("Live")
    high, low = source.entries
    low.title = "lowest tide"
    hub.publish(low)
    tombstone = f'<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="{high.id}"/>'
    hub.push(hub.lease(source), f'<feed xmlns="http://www.w3.org/2005/Atom">{tombstone}</feed>'.encode())
    shows(page, ".deleted h3", ["high tide"])
    assert page.texts(".item h3") == ["high tide", "lowest tide"]
    assert page.texts(".item small")[1].endswith("edited: title")


def test_items_are_listed_by_date_and_read_without_loading_anything(page, tidings, site):
    source = site.feed()
    source.add_entry("newer", published=2e8, content=f"""<h1>Tides</h1>
        <p>1 &lt; 2 <a href="{site.url('/?a&amp;b')}"><b>more</b></a></p>
        <ul><li>ebb<li>flow</ul><img src="{site.url('/pixel')}" alt="A chart">
        <video src="{site.url('/pixel')}"></video><p><math><mi>x</mi></math></p>""")
    feed = tidings.subscribe(source)
    source.add_entry("older", published=1e8)
    tidings.refresh(feed)
    sign_in(page, tidings, "items")
    shows(page, ".item h3", ["older", "newer"])
    page.choose("Order", "By date")
    shows(page, ".item h3", ["newer", "older"])

    page.click("newer")
    shows(page, "article li", ["ebb", "flow"])
    assert page.texts("article h2, article a b, article mi") == ["Tides", "more", "x"]
    assert page.texts("article p")[0].split() == ["1", "<", "2", "more"]
    assert page.evaluate("document.querySelector('article a').href") == site.url("/?a&b")
    assert page.texts("article .media") == ["Picture: A chart", "Video"]
    assert site.requests_to("/pixel") == []
    page.back()
    shows(page, ".item h3", ["newer", "older"])


def test_a_flood_of_items_keeps_the_page_small_and_leaves_no_gap(page, tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub))
    sign_in(page, tidings, "items")
    page.see("Live")
    hub.publish(*(site.add_entry(f"item {number}", published=1e9 + number) for number in range(260)))
    newest_first = [f"item {number}" for number in reversed(range(260))]
    shows(page, ".item h3", newest_first[:200])
    page.click("Show older")
    shows(page, ".item h3", newest_first[:230])

    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.click("item 30")
    page.see("Open the original")
    hub.publish(site.add_entry("meanwhile"))
    page.back()
    shows(page, ".item h3", ["meanwhile"] + newest_first[:230])
    assert page.evaluate("[...document.querySelectorAll('.item')].at(-1).getBoundingClientRect().top "
                         "< innerHeight")


def test_hostile_text_stays_text(page, tidings, site, hub):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    source = site.feed(hub=hub, title=markup)
    source.add_entry(markup, link="javascript:alert(3)",
                     content=f'<p>{escape(markup)}</p><img src="{site.url("/pixel")}">')
    feed = tidings.subscribe(source, subscriber="<b>eve", tags=[markup])
    hub.deny(hub.lease(source), reason=markup)

    sign_in(page, tidings, "feeds")
    for place, selector in [("feeds", "td .name"), (f"feeds/{feed['id']}", "h1"), ("items", ".item p"),
                            (f"items/{tidings.items()[0]['key']}", "article p")]:
        page.evaluate(f"location.hash = '#/{place}'")
        shows(page, selector, [markup])
        assert page.texts("main img, main script, main b, a[href^=javascript]") == []
        if selector == "h1":
            assert markup in page.texts(".why p")[0]
    assert site.requests_to("/pixel") == []

    with pytest.raises(AssertionError, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<p>markup</p>'")
    assert wait_for(page.drain), "the browser's report of that must count as a fault"


def test_a_domains_block_is_lifted_only_on_purpose(page, tidings, site):
    feed = tidings.subscribe(site.feed())
    tidings.put(f"/v1/domains/{site.host}", {"blocked": True}).expect()
    sign_in(page, tidings, f"feeds/{feed['id']}", ownClock=True)
    page.click("the Domains page")
    page.click("Add rule")
    page.fill("Domain", site.host)
    page.click("Save")
    page.see("already; edit that one")
    page.fill("Domain", "news.example.org")
    page.fill("Connections", "99999")
    page.click("Save")
    page.see("“Connections” must be")
    page.fill("Connections", "")
    page.fill("Requests a second", "0.5")
    page.click("Save")
    shows(page, "td .badge", ["Blocked", "0.5 a second"])
    page.click("Edit", site.host)
    page.check("user agent")
    page.click("Save")
    shows(page, "td .badge", ["Blocked", "Browser agent", "0.5 a second"])

    for rate, (action, submit) in enumerate([("Edit", "Save"), ("Remove", "Remove")], 1):
        page.click(action, "news.example.org")
        tidings.put("/v1/domains/news.example.org", {"blocked": True, "rate": rate}).expect()
        page.click(submit)
        page.see("has changed meanwhile")
        page.click("Cancel")
        updates_to(page, "tr:last-child .badge", ["Blocked", f"{rate} a second"])

    tidings.put("/v1/domains/news.example.org", {"rate": 3}).expect()
    tidings.put("/v1/domains/example.org", {"blocked": True}).expect()
    updates_to(page, "td small", ["by the rule for example.org, so this one has no effect"])
    page.click("Remove", site.host)
    page.see(f"Remove the rule for {site.host}?")
    page.click("Remove")
    wait_for(lambda: tidings.feed(feed)["poll"]["reason"] != "blocked")


def test_a_webhook_shows_its_true_state_and_its_secret_is_copied(page, tidings, site, make_site):
    feed = tidings.subscribe(site.feed())
    sign_in(page, tidings, "webhooks", ownClock=True, permissions=["clipboard-read", "clipboard-write"])
    page.click("Add webhook")
    page.fill("Address", "ftp://127.0.0.2/")
    page.click("Add")
    page.see("“Address” must be")
    page.fill("Address", make_site("127.0.0.2").route("/hook", Response(500, b"out of order")))
    page.click("Add")
    page.click("Copy")
    page.see("Copied")
    secret = value(page, "secret")
    assert page.evaluate("navigator.clipboard.readText()") == secret and secret.startswith("whsec_")
    page.click("Done")
    shows(page, "td .badge", ["Not tried yet"])
    page.click("Test")
    page.see("The sample was not delivered")
    assert page.texts("dialog pre") == ["out of order"]
    page.click("Done")

    site.add_entry("undeliverable")
    tidings.refresh(feed)
    updates_to(page, "td .badge", ["Failing"])
    page.click("New secret")
    page.click("Replace")
    page.see("Secret replaced")
    assert value(page, "secret") != secret
    page.click("Done")
    page.click("Remove")
    page.see("/hook?")
    page.click("Remove")
    page.see("No webhooks yet")


def test_a_chat_gets_a_digest_a_test_and_a_pause(page, tidings, site, closing):
    slack = closing(Slack())
    tidings.subscribe(site.feed(), tags=["sea", "local"])
    sign_in(page, tidings, "webhooks")
    page.click("Add webhook")
    page.choose("Send to", "Slack")
    page.choose("When", "Daily digest")
    page.fill("Address", slack.url)
    page.fill("with a tag", "sea, local")
    page.click("Add")
    page.see("A digest every 1 d")
    page.click("Edit")
    page.check("Pause it")
    page.evaluate("document.querySelector('dialog details').open = true")
    page.fill("Message", "News: {title}")
    page.click("Save")
    shows(page, "td .badge", ["Paused"])
    page.click("Test")
    page.see("The sample was accepted")
    assert [message[:6] for message in slack.messages] == ["News: "]
    [webhook] = tidings.get("/v1/webhooks").json["webhooks"]
    assert (webhook["every"], webhook["tag"]) == (86400, ["sea", "local"])


def test_an_output_is_made_changed_and_removed(page, tidings, site):
    tidings.subscribe(site.feed(entries=["at sea"]), tags=["sea"])
    tidings.subscribe(site.feed(entries=["on land"]))
    sign_in(page, tidings, "outputs")
    page.click("Add output")
    page.fill("Title", "Sea news")
    page.fill("with a tag", "sea")
    page.click("Add")
    page.see("The addresses of Sea news")
    path = value(page, "json").removeprefix(tidings.url)
    assert [item["title"] for item in tidings.get(path).json["items"]] == ["at sea"]
    page.click("Done")
    page.click("Edit")
    page.fill("with a tag", "")
    page.click("Save")
    page.see("Every new item")
    page.click("Remove")
    page.see("Remove the output Sea news?")
    page.click("Remove")
    page.see("No outputs yet")


def test_a_token_is_made_replaced_and_revoked(page, tidings, site):
    sign_in(page, tidings, "tokens")
    page.click("Add token")
    page.fill("Name", "bot")
    page.choose("It may", "Also subscribe, and make webhooks and outputs")
    page.click("Add")
    page.see("Token added")
    first = tidings.client(value(page, "secret"))
    first.post("/v1/outputs", {"title": "Its own"}).expect(201)
    tidings.post("/v1/outputs", {"title": "The admin's"}).expect(201)
    page.click("Done")
    page.click("Replace")
    page.click("Replace")
    page.see("Token replaced")
    second = tidings.client(value(page, "secret"))
    assert (first.get("/v1/token").status, second.get("/v1/token").status) == (401, 200)
    page.click("Done")
    page.click("Revoke")
    page.see("This also removes the output Its own.")
    page.click("Revoke")
    page.see("No tokens yet")


def test_a_subscriber_is_limited_and_erased(page, tidings, site):
    feed = tidings.subscribe(site.feed(title="Hers"), subscriber="ada")
    tidings.subscribe(site.feed(), subscriber="ben")
    sign_in(page, tidings, "subscribers")
    page.click("Add subscriber")
    page.fill("Name", "ada")
    page.click("Save")
    page.see("of that name already")
    page.click("Cancel")
    page.click("Edit", "ada")
    tidings.put("/v1/subscribers/ada", {"tier": "pro"}).expect()
    page.fill("Most subscriptions", "1")
    page.click("Save")
    page.see("At most 1 subscription")
    assert tidings.get("/v1/subscribers/ada").json["tier"] == "pro"

    page.click("ada")
    shows(page, "td .name", ["Hers"])
    page.click("Add feed")
    page.fill("Address", site.feed().url)
    page.click("Subscribe")
    page.see("limit on subscriptions is 1")
    page.click("Subscribers")
    page.click("Remove", "ada")
    page.check("Also erase")
    page.click("Remove")
    shows(page, "td .name", ["ben"])
    wait_for(lambda: tidings.get(f"/v1/feeds/{feed['id']}").status == 404)


def test_a_lesser_token_is_offered_only_what_it_may_do(page, tidings, site):
    tidings.subscribe(site.feed(title="Hers", entries=["for Ada"]), subscriber="ada")
    tidings.subscribe(site.feed(title="His"), subscriber="ben")
    token = tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ada"}).expect(201)
    sign_in(page, tidings, "domains", token=token["token"])
    shows(page, "td .name", ["Hers"])
    assert page.texts("nav a") == ["Feeds", "Items"]
    assert page.texts("main button") == []
    page.click("Hers")
    page.see("for Ada")
    assert page.texts("main button") == []
    page.evaluate("location.hash = '#/domains'")
    page.see("This page needs a token with more rights")

    tidings.delete(f"/v1/tokens/{token['id']}").expect()
    page.click("Feeds")
    page.see("Your token is no longer valid.")


def test_the_keyboard_alone_adds_a_feed(page, tidings, site):
    sign_in(page, tidings, "feeds")
    page.see("No feeds yet")
    for key in "Tab", "Tab", "Enter":
        page.press(key)
    page.see("A feed, or a page that links to one.")
    page.press("Escape")
    wait_for(lambda: page.evaluate("document.activeElement.textContent") == "Add feed")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.press("Enter")
    page.type(site.feed(title="By keyboard").url)
    page.press("Enter")
    shows(page, "h1", ["By keyboard"])


def test_every_page_fits_a_dark_phone(page, tidings, site, hub):
    long = "unbroken" * 30
    feed = tidings.subscribe(site.feed(f"/{long}", hub=hub, title=long, entries=[long]))
    tidings.wait_for_push_state(feed)
    tidings.put(f"/v1/domains/{long[:60]}.example", {"blocked": True}).expect()
    tidings.post("/v1/webhooks", {"url": site.url(f"/{long}/hook")}).expect(201)
    tidings.post("/v1/outputs", {"title": long, "q": long}).expect(201)
    tidings.post("/v1/tokens", {"scope": "read", "name": long[:200], "subscriber": long[:200]}).expect(201)

    sign_in(page, tidings, colorScheme="dark", **PHONE)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(12, 25, 31)"
    for name, content in [*zip(SECTIONS, [".plot", "td", ".item"] + ["td"] * 6), ("Feeds", "td"),
                          (long, ".timeline"), ("Items", ".item"), (long, "article")]:
        page.click(name)
        wait_for(lambda: page.texts("h1") in ([name], ["All is well."]) and page.texts(content))
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name


def test_it_works_under_a_proxys_prefix_and_shows_a_cluster(page, tidings, site, make_nginx):
    cluster = {"clustered": True, "node": "a", "quorum": False, "members": [
        {"name": "a", "alive": True, "lag": 0, "last_seen_at": "2026-03-05T10:00:00Z", "self": True},
        {"name": "b", "alive": False, "lag": 1200, "last_seen_at": None, "self": False}]}
    proxy = make_nginx(f"""
        location /feeds/ {{ proxy_pass {tidings.url}/; proxy_http_version 1.1; }}
        location = /feeds/v1/cluster {{ return 200 '{json.dumps(cluster)}'; }}""")
    feed = tidings.subscribe(site.feed())
    sign_in(page, tidings, url=f"{proxy.url}/feeds")
    page.see("The cluster has no quorum.")
    assert page.texts("[aria-label=Cluster] tr:last-child td") == ["b", "Down", "1,200", "never"]

    page.click("Items")
    page.see("Live")
    site.add_entry("through the proxy")
    tidings.refresh(feed)
    page.see("through the proxy")


def test_a_server_that_is_away_is_named_and_tried_again(page, tidings):
    sign_in(page, tidings)
    page.see("Ready for its first feed.")
    tidings.stop()
    page.click("Feeds")
    page.see("The server cannot be reached.")
    tidings.start()
    page.evaluate("document.querySelector('.empty button')?.click()")  # unless an update came first
    page.see("No feeds yet")
