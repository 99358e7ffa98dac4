"""The console's pages Webhooks and Outputs, in a real Chromium."""
import json

import pytest

from browsing import shows, sign_in, updates_to
from harness import Response, wait_for


def unfold(page):
    page.evaluate("document.querySelectorAll('dialog details').forEach((each) => (each.open = true))")


def stored(tidings, fields, path="/v1/webhooks/1"):
    record = tidings.get(path).expect(200)
    return [record[name] for name in fields.split()]


def submit(page, words):
    page.click(words)
    shows(page, "dialog", [])


def test_a_body_is_previewed_saved_and_replaced_by_a_template(page, tidings, site):
    sign_in(page, tidings, "webhooks")
    page.click("Add webhook")
    page.choose("When", "Daily digest")
    page.choose("Send to", "Another service")
    page.fill("Address", site.url("/hook"))
    page.choose("The service reads", "Plain text")
    page.fill("Body", "{")
    page.see("is not JSON")
    page.fill("Body", '{"m": "{titel}"}')
    wait_for(lambda: "titel" in "".join(page.texts(".message-preview .error")))
    page.fill("Body", '{"m": "<b>{title:6}"}')
    shows(page, ".message-preview pre", [json.dumps({"m": "<b>Storm…"}, indent=2, ensure_ascii=False)])
    submit(page, "Add")
    assert stored(tidings, "body escape every minor") == [{"m": "<b>{title:6}"}, "none", None, False]

    page.click("Edit")
    page.choose("Send to", "Slack")
    page.choose("Written as", "Text")
    page.fill("Message", "{author}\n{tags}")
    shows(page, ".message-preview pre", ["Ann Example\nweather, travel"])
    submit(page, "Save")
    assert stored(tidings, "body escape template") == [None, None, "{author}\n{tags}"]
    assert site.requests == []


def test_the_form_says_what_a_search_and_another_host_do(page, tidings, site, make_site):
    tidings.post("/v1/webhooks", {"url": site.url("/a"), "headers": {"X-Key": "secret"}}).expect(201)
    sign_in(page, tidings, "webhooks")
    page.click("Edit")
    unfold(page)
    page.fill("Address", site.url("/b"))
    page.see("Left empty, they stay")
    page.fill("Address", make_site("127.0.0.2").url("/b"))
    page.see("any headers are dropped")
    page.see("Left empty, they are dropped")
    page.check("Send edits and deletions too")
    page.fill("Only items that match", "storm")
    page.see("but no deletions")
    page.check("Tell of feeds")
    page.see("and all deletions")
    page.evaluate("document.querySelector('dialog [name=minor]').click()")
    page.choose("Repeats", "Drop the same story")
    page.choose("Oldest", "A day")
    submit(page, "Save")
    page.see("each story once · at most 1 d old · with edits, but no minor ones")
    assert stored(tidings, "minor unique max_age feed_events") == [False, "story", 86400, True]


@pytest.mark.parametrize("kind", ["webhook", "output"])
def test_a_taken_name_is_refused_and_an_unknown_tag_is_doubted(page, tidings, site, chat, kind):
    tidings.subscribe(site.feed(), tags=["sport"])
    tidings.post(f"/v1/{kind}s", {"name": "news", **(chat.webhook if kind == "webhook" else {})}).expect(201)
    sign_in(page, tidings, f"{kind}s")
    page.click(f"Add {kind}")
    if kind == "webhook":
        page.choose("Send to", "Slack")
    page.fill("Address" if kind == "webhook" else "Title", chat.url)
    page.fill("Name", "news")
    page.fill("with a tag", "Sport")
    unfold(page)
    page.choose("Repeats", "Drop the same link")
    page.click("Add")
    page.see("“news” is taken")
    page.fill("Name", "games")
    page.click("Add")
    page.see("but there is “sport”")
    page.click("Add")
    page.see("games")
    page.see("each link once")
    assert stored(tidings, "name tag", f"/v1/{kind}s/1") == ["news", None]
    assert stored(tidings, "name tag unique", f"/v1/{kind}s/2") == ["games", ["Sport"], True]


@pytest.mark.parametrize("way_back", ["Test", "Try now"])
def test_a_gone_webhook_shows_its_next_try_and_comes_back(page, tidings, chat, publish, way_back):
    for _ in range(2):
        tidings.post("/v1/webhooks", {**chat.webhook, "paused": True}).expect(201)
    tidings.patch("/v1/webhooks/1", {"paused": False}).expect(200)
    chat.answers = [Response(404, "no such channel " * 60)]
    chat.windows = []  # a test does not keep the chat's pace
    publish("held")
    wait_for(lambda: stored(tidings, "status")[0]["state"] == "gone")
    sign_in(page, tidings, "webhooks", viewport={"width": 360, "height": 740})
    shows(page, "td .name", ["Webhook 1", "Webhook 2"])
    assert page.evaluate("""[...document.querySelectorAll('td small')]
        .filter((line) => line.textContent.includes('Next try'))
        .map((line) => line.scrollHeight <= line.clientHeight + 1)""") == [True]
    page.click(way_back)
    wait_for(lambda: any("held" in message for message in chat.messages))


def test_a_skipped_item_is_named(page, tidings, chat, publish):
    tidings.post("/v1/webhooks", chat.webhook).expect(201)
    chat.refuses = lambda request: b"blocked" in request.body
    publish("blocked")
    sign_in(page, tidings, "webhooks", ownClock=True)
    publish("fine")
    wait_for(lambda: stored(tidings, "status")[0]["skipped"])
    updates_to(page, "td .error", ["Skipped 1 item, last “blocked”"])
    shows(page, "td .badge", ["Delivering"])
    page.click("Skipped")
    shows(page, "dialog a", ["blocked"])
    assert "refused" in page.texts("dialog pre")[0]
