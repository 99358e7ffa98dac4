"""What a feed says beyond its articles reaches the API, and makes an event only when it is an edit."""


def test_an_item_has_the_present_title_of_its_feed(tidings, site):
    feed = site.feed(title="Beans", entries=["One"])
    subscription = tidings.subscribe(feed)
    assert [item["feed_title"] for item in tidings.items()] == ["Beans"]
    feed.title = "Peas"
    tidings.refresh(subscription)
    assert [item["feed_title"] for item in tidings.items(updates=True)] == ["Peas"]
