"""A command refuses to spell an international host name, so a hub's is spelled before it gets there."""


def in_wide_digits(hub):
    """IDNA maps these to the hub's own address."""
    return hub.url.replace("127", "１２７", 1)


def test_a_feed_names_a_hub_by_an_international_name(tidings, site, hub):
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed(hub=in_wide_digits(hub))))
    assert feed["push"]["hub"] == hub.url


def test_a_rule_names_a_hub_by_an_international_name(make_tidings, site, hub):
    tidings = make_tidings(hub_rule=f"127.0.0.1/ruled {in_wide_digits(hub)}")
    feed = tidings.wait_for_push_state(tidings.subscribe(site.feed("/ruled")))
    assert feed["push"]["hub"] == hub.url
