"""The console does what it says, leaves nobody guessing, and keeps the reader's place. In a real Chromium."""
import base64
import re
import time
from urllib.parse import quote

import pytest

from browsing import PHONE, break_feed, shows, sign_in, subscriptions, updates_to, value
from harness import Response, wait_for


def links_to(*feeds):
    links = "".join(f'<link rel="alternate" type="application/atom+xml" href="{feed.url}">' for feed in feeds)
    return Response(200, f"<!doctype html><html><head>{links}</head><body>Hello</body></html>".encode(),
                    {"Content-Type": "text/html"})


def guard(site, path, inside, outside):
    valid = "Basic " + base64.b64encode(b"ada:right").decode()
    site.route(path, lambda request: inside(request) if request.headers.get("Authorization") == valid
               else outside)


def give_password(page, password, submit):
    page.evaluate("document.querySelector('dialog details').open = true")
    page.fill("User name", "ada")
    page.fill("Password", password)
    page.click(submit)


def test_a_login_page_that_links_a_public_feed_does_not_pass_for_the_private_one(page, tidings, site):
    private, public = site.feed(title="Private"), site.feed(title="For all")
    guard(site, private.path, private, links_to(public))
    feed = tidings.subscribe(private, auth={"username": "ada", "password": "right"})
    sign_in(page, tidings, "feeds")
    page.click("Add feed")
    page.fill("Address", private.url)
    give_password(page, "wrong", "Subscribe")
    page.see("The password may be wrong")
    page.click("Cancel")
    page.click("Private")
    page.click("Edit")
    give_password(page, "wrong", "Save")
    page.see("leads only to a public feed")
    assert tidings.refresh(feed)["poll"]["last_error"] is None
    assert len(subscriptions(tidings, "id")) == 1

    moved = site.feed(title="Moved")
    guard(site, moved.path, moved, Response(401))
    site.route(private.path, Response(301, b"", {"Location": moved.url}))
    give_password(page, "right", "Save")
    shows(page, "dialog", [])


def test_a_site_with_a_password_offers_its_feeds_and_keeps_the_password_to_itself(page, tidings, site,
                                                                                  make_site):
    other = make_site()
    feeds = [site.feed(title="First"), site.feed(title="Second"), other.feed(title="Elsewhere")]
    for feed in feeds[:2]:
        guard(site, feed.path, feed, Response(401))
    guard(site, "/", lambda _: links_to(*feeds), Response(401))
    sign_in(page, tidings, "feeds")
    for title in "Second", "Elsewhere":
        page.click("Feeds")
        page.click("Add feed")
        page.fill("Address", site.url("") + "?for=ada@" + other.url("").removeprefix("http://"))
        give_password(page, "right", "Subscribe")
        page.see("This site has 3 feeds")
        page.check(title)
        page.click("Subscribe")
        shows(page, "h1", [title])
    assert [feed["private"] for feed, in subscriptions(tidings, "feed")] == [True, False]
    assert not any(request.headers.get("Authorization") for request in other.requests_to(feeds[2].path))


def test_a_search_follows_edits_and_an_item_lists_them(page, tidings, site, hub):
    source = site.feed(hub=hub)
    entries = [source.add_entry(title, content="Text") for title in ("old storm", "calm", "new storm")]
    tidings.subscribe(source)
    sign_in(page, tidings, "items?q=storm")
    page.see("Live")
    entries[2].title, entries[1].title = "withdrawn", "a storm after all"
    hub.publish(entries[2], entries[1])
    shows(page, ".item h3", ["a storm after all", "old storm"])
    entries[1].content = "<strong>Text</strong>"
    hub.publish(entries[1])
    page.see("minor edit: text")
    page.click("a storm after all")
    shows(page, "[aria-label='Latest edits'] span", ["Minor edit: text", "Edited: title"])


def test_items_are_filtered_and_a_mistyped_name_is_questioned(page, tidings, site):
    for tag in "sport", "sport", "sea":
        source = site.feed()
        source.add_entry(f"About {tag}", link=site.url(f"/{tag}"))
        tidings.subscribe(source, tags=[tag], subscriber="ada")
    sign_in(page, tidings, "items")
    page.click("Filters")
    page.fill("tag", "Sport")
    page.click("Apply")
    page.see("No feed has the tag “Sport”, but there is “sport”.")
    page.fill("tag", "sport")
    page.choose("Repeats", "Once for each link")
    page.click("Apply")
    shows(page, ".item h3", ["About sport"])
    page.reload()
    page.see("tag: sport · each link once")
    page.click("Filters")
    assert [value(page, name) for name in ("unique", "max_age", "backfill")] == ["true", "", ""]
    page.choose("Repeats", "Show all")
    page.click("Apply")
    shows(page, ".item h3", ["About sport", "About sport"])
    page.click("Clear")
    shows(page, ".item h3", ["About sea", "About sport", "About sport"])

    page.click("Tokens")
    page.click("Add token")
    page.fill("Subscriber", "Ada")
    page.click("Add")
    page.see("There is no subscriber “Ada”, but there is “ada”.")
    assert tidings.get("/v1/tokens").json["tokens"] == []
    page.click("Add")
    page.see("Token added")
    for _ in range(3):
        page.press("Escape")
    assert page.evaluate("document.querySelector('dialog').open")
    assert tidings.client(value(page, "secret")).get("/v1/token").json["subscriber"] == "Ada"


def test_a_domain_lists_its_own_feeds_and_a_blocked_hub_says_so(page, tidings, site, hub, make_site):
    tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=hub)))
    for host in "127.0.0.7", "127.0.0.70":
        tidings.subscribe(make_site(host).feed(title=f"At {host}"))
    tidings.put("/v1/domains/127.0.0.7", {}).expect()
    sign_in(page, tidings, "domains")
    page.click("1")
    shows(page, "td .name", ["At 127.0.0.7"])
    tidings.put(f"/v1/domains/{hub.host}", {"blocked": True}).expect()
    page.click("Hubs")
    page.see(f"Blocked by the rule for {hub.host}")


def test_subscribers_are_sorted_searched_named_and_removed_with_their_tokens(page, tidings):
    names = ["ada", "Ben", "bent", "Cy", "Émile"]
    for name in reversed(names):
        tidings.post("/v1/tokens", {"scope": "read", "subscriber": name, "name": f"{name}’s phone"})
        tidings.put(f"/v1/subscribers/{quote(name)}", {}).expect()
    first = tidings.get("/v1/subscribers", order="name", limit=2).json
    rest = tidings.get("/v1/subscribers", order="name", after=first["next"]).json
    assert [each["name"] for each in first["subscribers"] + rest["subscribers"]] == names
    assert [each["name"] for each in tidings.get("/v1/subscribers", q="éM").json["subscribers"]] == ["Émile"]

    sign_in(page, tidings, "subscribers")
    shows(page, "td .name", names)
    page.fill("Search", "BEN")
    shows(page, "td .name", ["Ben", "bent"])
    page.click("Remove", "bent")
    page.see("revokes the tokens that are bound to them (bent’s phone)")
    page.click("Remove")
    shows(page, "td .name", ["Ben"])

    for section, add, label in ("Subscribers", "Add subscriber", "Name"), ("Domains", "Add rule", "Domain"):
        page.click(section)
        page.click(add)
        for name, problem in ("  ", f"“{label}” is empty."), (".", "“.” cannot be a name."):
            page.fill(label, name)
            page.click("Save")
            page.see(problem)
        page.click("Cancel")


def test_a_removal_returns_to_the_filter_and_subscribing_again_asks_for_whom(page, tidings, site):
    tidings.subscribe(site.feed(title="Sound"))
    source = site.feed(title="Broken")
    feed = break_feed(tidings, site, source)
    sign_in(page, tidings, "feeds?show=failing")
    page.click("Broken")
    page.see("Timeline")
    page.click("Remove")
    page.see("Remove Broken?")
    page.click("Remove")
    wait_for(lambda: page.evaluate("location.hash") == "#/feeds?show=failing")

    site.route(source.path, source)
    page.evaluate(f"location.hash = '#/feeds/{feed['id']}'")
    page.click("Subscribe")
    page.fill("Subscriber", "ada")
    page.click("Subscribe")
    shows(page, "[aria-label=Subscribers] .name", ["ada"])


def test_messages_fit_their_reader(page, tidings, site):
    source = site.feed(title="Busy")
    feed = tidings.subscribe(source, subscriber="ada")
    site.route(source.path, Response(429, b"", {"Retry-After": "3600"}))
    tidings.refresh(feed)
    assert re.search(r"T\d\d:", tidings.post(f"/v1/feeds/{feed['id']}/refresh").json["detail"])
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": "ada"}).expect(201)
    sign_in(page, tidings, f"feeds/{feed['id']}", token=token["token"])
    page.click("Refresh")
    [message] = wait_for(lambda: page.texts(".toast"))
    assert re.search(r"\d+ \w+ \d{4}, \d\d:\d\d", message) and not re.search(r"T\d\d:|`", message)
    page.click("Unsubscribe")
    page.see("You will no longer see the feed or its items.")


def test_an_imports_report_is_whole(page, tidings, site, tmp_path):
    outlines = [f'<outline text="Bad {number}" xmlUrl="ftp://127.0.0.1/{number}"/>' for number in range(201)]
    outlines.append(f'<outline text="Resting" xmlUrl="{site.feed().url}" disabled="true"/>')
    (tmp_path / "feeds.opml").write_text(f"<opml><body>{''.join(outlines)}</body></opml>")
    sign_in(page, tidings, "feeds")
    page.click("Import OPML")
    page.upload("File", tmp_path / "feeds.opml")
    page.click("Import")
    shows(page, "[aria-label=Rejected] .name", [f"Bad {number}" for number in range(201)])
    assert page.texts("[aria-label='Settings that were left out'] .name") == ["Resting"]


def test_a_feeds_past_is_read_from_its_older_pages_and_from_a_file(page, tidings, site, tmp_path):
    def atom(title, more=""):
        return (f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Show</title>{more}'
                f"<entry><id>urn:{title}</id><title>{title}</title></entry></feed>").encode()
    site.route("/show", Response(200, atom("Third", f'<link rel="next" href="{site.url("/older")}"/>')))
    site.route("/older", Response(200, atom("Second")))
    (tmp_path / "past.xml").write_bytes(atom("First"))
    feed = tidings.post("/v1/subscriptions", {"url": site.url("/show")}).expect(201)["feed"]
    sign_in(page, tidings, f"feeds/{feed['id']}")
    page.click("Read older pages")
    wait_for(lambda: tidings.feed(feed)["archive"]["state"] == "done")
    page.click("Import articles")
    page.upload("File", tmp_path / "past.xml")
    page.click("Import")
    page.see("1 article added")
    page.click("Done")
    page.see("All read, 1 page")
    shows(page, ".item h3", ["First", "Second", "Third"])
    assert page.texts(".item .badge") == ["imported", "imported", "backfill"]


def test_by_date_the_row_being_read_stays_and_the_list_can_pause(page, tidings, site):
    source = site.feed()

    def publish(numbers):
        for number in numbers:
            source.add_entry(f"Item {number}", published=time.time() - 9000 + number * 10)
    publish(range(50))
    feed = tidings.subscribe(source)
    sign_in(page, tidings, "items?order=published", ownClock=True)
    page.see("Item 0")
    row = "[...document.querySelectorAll('h3')].find((title) => title.textContent === 'Item 20')"
    page.evaluate(f"{row}.scrollIntoView({{block: 'center'}})")
    top = page.evaluate(f"{row}.getBoundingClientRect().top")
    publish(range(50, 110))
    tidings.refresh(feed)
    updates_to(page, "li:first-child h3", ["Item 109"])
    assert page.evaluate(f"{row}.getBoundingClientRect().top") == pytest.approx(top, abs=1)

    page.click("Pause")
    publish([110])
    tidings.refresh(feed)
    for _ in range(3):
        page.hurry(10)
        wait_for(page.idle)
    assert page.texts("li:first-child h3") == ["Item 109"]
    page.click("Resume")
    shows(page, "li:first-child h3", ["Item 110"])


def test_an_article_keeps_its_numbers_and_its_place_on_a_phone(page, tidings, site):
    source = site.feed()
    entry = source.add_entry("A headline that goes on " * 6, content=f"""<p>Before</p>
        <ol start="7" reversed><li>a<li value="3">b</ol><pre>{"wide " * 80}</pre>
        <table><tr><td colspan="2" rowspan="3">c</table>""")
    feed = tidings.subscribe(source)
    [item] = tidings.get("/v1/items").json["items"]
    sign_in(page, tidings, f"items/{item['key']}", ownClock=True, **PHONE)
    page.see("Before")

    def of(selector, expression):
        return page.evaluate(f"(it => {expression})(document.querySelector('{selector}'))")
    assert of("article ol", "[it.start, it.reversed, it.lastElementChild.value]") == [7, True, 3]
    assert of("article td", "[it.colSpan, it.rowSpan]") == [2, 3]
    assert of("h1", "it.scrollHeight - it.clientHeight") < 10
    assert of("nav", "[...it.children].every((tab) => tab.getBoundingClientRect().right <= innerWidth)")

    of("pre", "{ it.focus(); it.scrollLeft = 200 }")
    entry.content = entry.content.replace("Before", "After")
    tidings.refresh(feed)
    updates_to(page, "article p", ["After"])
    assert of("pre", "[it.scrollLeft, it === document.activeElement]") == [200, True]
