"""What a feed says beyond its articles reaches the API, and makes an event only when it is an edit."""
import json
from contextlib import closing

import pytest

from harness import Response, wait_for
from harness.events import Events
from parsing import rss


def test_an_item_has_the_present_title_of_its_feed(tidings, site):
    feed = site.feed(title="Beans", entries=["One"])
    subscription = tidings.subscribe(feed)
    assert [item["feed_title"] for item in tidings.items()] == ["Beans"]
    feed.title = "Peas"
    tidings.refresh(subscription)
    assert [item["feed_title"] for item in tidings.items(updates=True)] == ["Peas"]


def publish(site, *extras):
    site.route("/plot", Response(200, rss(*(f"<guid>{number}</guid><title>Beans {number}</title>{extra}"
                                            for number, extra in enumerate(extras))).encode()))
    return site.url("/plot")


def events(tidings):
    return [item["event"] for item in tidings.items(updates=True)]


def test_extensions_are_served_only_to_those_who_ask(tidings, site):
    body = rss("<guid>1</guid><geo:lat>45</geo:lat>").replace("<item>", "<geo:name>Plot</geo:name><item>")
    subscription = tidings.subscription(site.route("/plot", Response(200, body.encode())))
    feed = subscription["feed"]["id"]
    [item] = tidings.items()
    for path, pick, text in [
        ("/v1/items", lambda page: page["items"][0], "45"),
        (f"/v1/items/{item['key']}", lambda item: item, "45"),
        ("/v1/feeds", lambda page: page["feeds"][0], "Plot"),
        (f"/v1/feeds/{feed}", lambda feed: feed, "Plot"),
        ("/v1/subscriptions", lambda page: page["subscriptions"][0]["feed"], "Plot"),
        (f"/v1/subscriptions/{subscription['id']}", lambda subscription: subscription["feed"], "Plot"),
    ]:
        assert pick(tidings.get(path, extensions=True).expect(200))["extensions"][0]["text"] == text
        assert "extensions" not in pick(tidings.get(path).expect(200))
        assert tidings.get(path, extensions="some").status == 400
    assert tidings.items(fields="extensions")[0]["extensions"][0]["text"] == "45"
    with closing(Events(tidings, after="0", extensions=True)) as stream:
        assert stream.items(1)[0]["extensions"][0]["text"] == "45"


def test_a_webhook_gets_extensions_if_it_asks(tidings, site):
    site.route("/hook", Response(204))
    fields = {"url": site.url("/hook"), "extensions": True, "backfill": True}
    assert tidings.post("/v1/webhooks", fields).expect(201)["extensions"] is True
    tidings.subscribe(publish(site, "<geo:lat>45</geo:lat>"))
    delivery = wait_for(lambda: [request for request in site.requests if request.path == "/hook"])[0]
    assert json.loads(delivery.body)["data"]["items"][0]["extensions"][0]["text"] == "45"


def test_a_counter_is_no_edit(tidings, site):
    counters = ("<slash:comments>{0}</slash:comments><thr:total>{0}</thr:total><comments>/1#{0}</comments>"
                "<media:group><media:community><media:statistics views='{0}'/>"
                "</media:community></media:group>"
                "<torznab:attr name='seeders' value='{0}'/><x:post viewCount='{0}'>Beans</x:post>"
                "<source><updated>2024-01-0{0}</updated></source>")
    feed = tidings.subscribe(publish(site, counters.format(1), ""))
    publish(site, counters.format(2), "<thr:total>1</thr:total>")
    tidings.refresh(feed)
    assert events(tidings) == ["new", "new"]


def test_a_counter_in_json_is_no_edit_but_another_value_is(tidings, site):
    def serve(**extension):
        feed = {"version": "1", "items": [{"id": "1", "title": "Beans", "_social": extension}]}
        return site.route("/plot", Response(200, json.dumps(feed).encode()))

    feed = tidings.subscribe(serve(like_count=1, place="Leeds"))
    for place, expected in ("Leeds", ["new"]), ("York", ["new", "updated"]):
        serve(place=place, like_count=2)
        tidings.refresh(feed)
        assert events(tidings) == expected


@pytest.mark.parametrize("extra", [
    "<cap:severity>{}</cap:severity>", "<cap:area code='{}'/>", "<itunes:episode>{}</itunes:episode>",
    "<podcast:transcript url='/{}.vtt'/>"])
def test_a_change_in_a_podcast_tag_or_an_extension_is_an_edit(tidings, site, extra):
    feed = tidings.subscribe(publish(site, extra.format(1)))
    publish(site, extra.format(2))
    tidings.refresh(feed)
    assert events(tidings) == ["new", "updated"]


def test_a_push_leaves_the_description_of_a_feed_alone(tidings, site, hub):
    source = site.feed(hub=hub, entries=["One"])
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    pushed = rss("<guid>2</guid><title>Two</title>").replace(
        "<item>", "<description>Other</description><itunes:image href='/a.png'/><item>")
    assert hub.push(hub.lease(source), pushed.encode()).status == 204
    assert tidings.titles() == ["One", "Two"]
    described = ("title", "description", "icon")
    assert [tidings.feed(feed)[name] for name in described] == [feed[name] for name in described]
