"""The web console, in a real Chromium. Every test also fails on a script error, a violation of the
Content-Security-Policy, or a request to another origin."""
import json
from html import escape

import pytest

from harness import Response, wait_for
from harness.chromium import Chromium

PHONE = {"viewport": {"width": 360, "height": 740}}
SECTIONS = ["Overview", "Feeds", "Items", "Hubs", "Domains", "Webhooks"]


@pytest.fixture(scope="module")
def chromium(node_modules):
    browser = Chromium()
    yield browser
    browser.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.close() == []


def sign_in(page, tidings, place="", token=None, url=None, **options):
    page.open(f"{url or tidings.url}/#/{place}", options)
    page.fill("Token", token or tidings.token)
    page.click("Sign in")
    page.see("Sign out")


def shows(page, selector, texts):
    wait_for(lambda: page.texts(selector) == texts)


def break_feed(tidings, site, source):
    feed = tidings.subscribe(source)
    site.route(source.path, Response(500))
    return tidings.refresh(feed)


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
                    "No rules yet", "No webhooks yet"]
    for section, empty in zip(SECTIONS, empty_states):
        page.click(section)
        page.see(empty)

    page.click("Sign out")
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
    page.click("Remove")
    page.see("No feeds yet")
    assert tidings.get("/v1/subscriptions").json["subscriptions"] == []
    page.choose("Show", "All, removed too")
    page.click("Harbour news")
    page.click("Subscribe")
    page.see("It is polled every")


def test_the_overview_leads_to_what_is_wrong(page, tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub))
    hub.publish(site.add_entry("pushed"), site.add_entry("pushed too"), site.add_entry("and this"))
    polled = tidings.subscribe(site.feed())
    site.add_entry("polled")
    tidings.refresh(polled)
    break_feed(tidings, site, site.feed(title="Broken"))

    sign_in(page, tidings)
    page.see("1 of 3 feeds is failing.")
    page.see("4 new items arrived in the last 24 hours, 75% by push.")
    assert page.texts("[aria-label='New items'] .key") == ["Push 3", "Poll 1"]
    assert page.texts("[aria-label='Failures'] .key") == ["Polls 1", "Pushes 0", "Leases 0"]
    assert page.texts("[aria-label='New items'] rect.push") and page.texts(".area .dots.poll")
    assert page.texts("[aria-label=Cluster]") == []
    page.choose("Period", "Last 7 days")
    page.see("4 new items arrived in the last 7 days")

    page.click("Broken")
    page.see("The fault is at the publisher's end")
    assert page.texts(".timeline li.bad .name") == ["Poll failed"]

    page.click("Hubs")
    shows(page, "tbody td", [hub.url.removeprefix("http://"), "1", "0", "0", "0", "0"])


def test_the_overview_keeps_itself_up_to_date(page, tidings, site, hub):
    source = site.feed(hub=hub)
    tidings.subscribe(source)
    sign_in(page, tidings, ownClock=True)
    page.see("All is well.")
    hub.deny(hub.lease(source))
    page.hurry()
    page.see("Hubs are letting 1 feed down.")
    tidings.stop()
    page.hurry()
    page.see("This page is out of date.")


def test_imported_feeds_are_paged_and_searched_with_failing_ones_first(page, tidings, site, tmp_path):
    sources = [site.feed(title=f"Feed {number:03}") for number in range(120)]
    urls = [source.url for source in sources] + ["ftp://127.0.0.1/"]
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    (tmp_path / "feeds.opml").write_text(f"<opml><body>{outlines}</body></opml>")
    sign_in(page, tidings, "feeds")
    page.click("Import OPML")
    page.upload("File", tmp_path / "feeds.opml")
    page.click("Import")
    page.see("120 feeds added")
    page.see("ftp://127.0.0.1/")
    page.click("Done")

    wait_for(lambda: all(feed["title"] for feed in tidings.get("/v1/feeds", limit=200).json["feeds"]))
    break_feed(tidings, site, sources[117])
    page.reload()
    titles = ["Feed 117"] + [source.title for source in sources if source is not sources[117]]
    shows(page, "td .name", titles[:50])
    page.click("Show more")
    shows(page, "td .name", titles[:100])
    page.click("Show more")
    shows(page, "td .name", titles)

    page.press("/")
    page.type("feed 11")
    shows(page, "td .name", [title for title in titles if title.startswith("Feed 11")])
    page.choose("Show", "Failing")
    shows(page, "td .name", ["Feed 117"])
    page.reload()
    shows(page, "td .name", ["Feed 117"])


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


def test_a_flood_of_items_keeps_the_page_small_and_leaves_no_gap(page, tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub))
    sign_in(page, tidings, "items")
    page.see("Live")
    hub.publish(*(site.add_entry(f"item {number}", published=1e9 + number) for number in range(260)))
    newest_first = [f"item {number}" for number in reversed(range(260))]
    shows(page, ".item h3", newest_first[:200])
    page.click("Show older")
    shows(page, ".item h3", newest_first[:230])


def test_hostile_text_stays_text(page, tidings, site, hub):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    source = site.feed(hub=hub, title=markup)
    source.add_entry(markup, link="javascript:alert(3)",
                     content=f'<p>{escape(markup)}</p><img src="{site.url("/pixel")}">')
    feed = tidings.subscribe(source, subscriber="<b>eve", tags=[markup])
    hub.deny(hub.lease(source), reason=markup)

    sign_in(page, tidings, "feeds")
    for place, selector in [("feeds", "td .name"), (f"feeds/{feed['id']}", "h1"), ("items", ".item p")]:
        page.evaluate(f"location.hash = '#/{place}'")
        shows(page, selector, [markup])
        assert page.texts("main img, main script, main b, a[href^=javascript]") == []
        if selector == "h1":
            assert markup in page.texts(".why p")[0]
    assert site.requests_to("/pixel") == []

    with pytest.raises(AssertionError, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<p>markup</p>'")
    assert wait_for(page.drain), "the browser's report of that must count as a fault"


def test_domain_rules_and_webhooks_are_managed(page, tidings, site, make_site):
    feed = tidings.subscribe(site.feed())
    sign_in(page, tidings, "domains")
    page.click("Add rule")
    page.fill("Domain", site.host)
    page.check("Block it")
    page.fill("Requests a second", "0.5")
    page.click("Save")
    shows(page, "td .badge", ["Blocked", "0.5 a second"])
    assert tidings.feed(feed)["poll"]["reason"] == "blocked"
    page.click("Edit")
    page.check("user agent")
    page.click("Save")
    shows(page, "td .badge", ["Blocked", "Browser agent", "0.5 a second"])
    page.click("Remove")
    page.click("Remove")
    page.see("No rules yet")

    page.click("Webhooks")
    page.click("Add webhook")
    page.fill("Address", make_site("127.0.0.2").route("/hook", Response(500)))
    page.click("Add")
    page.see("Webhook added")
    assert page.evaluate("document.querySelector('[name=secret]').value").startswith("whsec_")
    site.add_entry("undeliverable")
    tidings.refresh(feed)
    wait_for(lambda: tidings.get("/v1/webhooks").json["webhooks"][0]["status"]["last_error"])
    page.reload()
    shows(page, "td .badge", ["Failing"])
    page.click("Remove")
    page.click("Remove")
    page.see("No webhooks yet")


def test_a_lesser_token_is_offered_only_what_it_may_do(page, tidings, site):
    tidings.subscribe(site.feed(title="Hers", entries=["for Ada"]), subscriber="ada")
    tidings.subscribe(site.feed(title="His"), subscriber="ben")
    token = tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ada"}).expect(201)
    sign_in(page, tidings, token=token["token"])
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
    assert page.evaluate("document.activeElement.textContent") == "Add feed"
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

    sign_in(page, tidings, colorScheme="dark", **PHONE)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(12, 25, 31)"
    for name, content in [*zip(SECTIONS, [".plot", "td", ".item", "td", "td", "td"]), ("Feeds", "td"),
                          (long, ".timeline")]:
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
    page.click("Try again")
    page.see("No feeds yet")
