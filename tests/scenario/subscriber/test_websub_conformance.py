"""What the WebSub Recommendation asks of a subscriber, with the behaviours that websub.rocks checks."""
import pytest
from harness import Response, fetch, redirect, wait_for


def assert_pushes_arrive(tidings, hub, source, feed):
    push = tidings.wait_for_push_state(feed)["push"]
    assert (push["hub"], push["topic"], push["last_error"]) == (hub.url, source.topic, None)
    assert hub.publish(source.add_entry("pushed")).status == 204
    [item] = tidings.items(feed, backfill=False)
    assert (item["title"], item["via"]) == ("pushed", "push")


@pytest.mark.parametrize("format, links_in", [
    ("h-feed", "headers"), ("h-feed", "body"), ("atom", "body"), ("rss", "body")])
def test_the_hub_is_discovered(tidings, site, hub, format, links_in):
    source = site.feed(hub=hub, format=format, links_in=links_in, entries=["old"])
    assert_pushes_arrive(tidings, hub, source, tidings.subscribe(source))


def test_link_headers_are_read_in_all_their_forms(tidings, site, hub):
    forms = [
        ['<{hub}>; rel="hub"', '<{topic}>; rel="self"'],
        ['<{topic}>; rel="self", <{hub}>; rel="hub"'],
        ["<{hub}>;rel=hub,<{topic}>;REL=Self"],
        ['<{hub}>; title="a, b; rel=self"; rel="related hub", <{topic}>; rel="canonical self"'],
        ['<//{hub_without_scheme}>; rel="hub", <topics/{number}>; rel="self"'],
    ]
    for number, lines in enumerate(forms):
        topic = site.url(f"/topics/{number}")
        values = {"hub": hub.url, "hub_without_scheme": hub.url[7:], "topic": topic, "number": number}
        feed = tidings.subscribe(site.feed(headers={"Link": [line.format(**values) for line in lines]}))
        push = tidings.wait_for_push_state(feed)["push"]
        assert (push["hub"], push["topic"]) == (hub.url, topic)


def test_a_header_beats_the_body(tidings, site, hub, make_hub):
    in_body = make_hub()
    topic = site.url("/by-header")
    source = site.feed(hub=in_body, format="h-feed", entries=["old"],
                       headers={"Link": f'<{hub.url}>; rel="hub", <{topic}>; rel="self"'})
    tidings.wait_for_push_state(tidings.subscribe(source))
    assert [lease.topic for lease in hub.asked] == [topic]
    assert in_body.requests == []


def test_only_one_hub_is_asked_and_https_comes_first(make_tidings, site, make_hub, certificate):
    tidings = make_tidings(ca_file=certificate.cert)
    plain, secure = make_hub(), make_hub(certificate=certificate)
    source = site.feed(hubs=[plain.url, secure.url])
    assert_pushes_arrive(tidings, secure, source, tidings.subscribe(source))
    assert (len(secure.asked), plain.requests) == (1, [])


def test_the_topic_is_the_self_link_though_another_url_was_given(tidings, site, hub):
    source = site.feed(hub=hub, self_link=site.url("/canonical?a=1&b=c+d%26e"))
    assert_pushes_arrive(tidings, hub, source, tidings.subscribe(source))


@pytest.mark.parametrize("status", [301, 302])
def test_without_a_self_link_the_topic_is_where_the_url_redirects(tidings, site, hub, status):
    source = site.feed(hub=hub, self_link=None)
    feed = tidings.subscribe(site.route("/old", redirect(status, source.url)))
    assert_pushes_arrive(tidings, hub, source, feed)


@pytest.mark.parametrize("status", [307, 308])
def test_a_hub_that_redirects_gets_the_post_again_at_its_new_address(tidings, site, hub, make_hub, status):
    moved = make_hub()
    moved.route("/hub", redirect(status, hub.url))
    source = site.feed(hub=moved)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    assert [(request.method, request.body) for request in hub.requests] == [("POST", moved.requests[0].body)]
    assert hub.publish(source.add_entry("pushed")).status == 204

    tidings.delete(f"/v1/subscriptions/{tidings.get('/v1/subscriptions').json['subscriptions'][0]['id']}")
    wait_for(lambda: not hub.leases)
    assert tidings.titles(feed) == ["pushed"]


def test_a_request_is_a_form_with_a_callback_and_a_secret_of_its_own(tidings, site, hub):
    sources = [site.feed(hub=hub), site.feed(hub=hub)]
    for source in sources:
        tidings.subscribe(source)
    first, second = map(hub.lease, sources)
    assert first.request.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert first.callback.startswith(tidings.url + "/websub/") and len(first.callback.split("/")[-1]) >= 32
    assert first.callback != second.callback and first.secret != second.secret
    assert 32 <= len(first.secret) < 200 and first.lease_seconds == 864000


def test_only_the_wanted_topic_and_mode_are_confirmed(tidings, site, hub):
    hub.verifies = "never"
    feed = tidings.subscribe(site.feed(hub=hub))
    lease = wait_for(lambda: hub.asked)[0]
    for wrong in [{"topic": lease.topic + "x"}, {"topic": lease.topic + "\0"}, {"topic": None},
                  {"mode": "unsubscribe"}, {"mode": "publish"}, {"mode": None}, {"challenge": None},
                  {"mode": "denied", "topic": "http://other.example/"}]:
        assert hub.verify(lease, **wrong).status == 404, wrong
    assert fetch(tidings.url + "/websub/unknown", **{
        "hub.mode": "subscribe", "hub.topic": lease.topic, "hub.challenge": "x"}).status == 404
    assert tidings.feed(feed)["push"]["expires_at"] is None

    challenge = "<script>a+b &é%20</script>"
    reply = hub.verify(lease, challenge=challenge)
    assert (reply.status, reply.text, reply.headers.get_content_type()) == (200, challenge, "text/plain")
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert tidings.feed(feed)["push"]["state"] == "active"


def test_a_push_signed_by_any_of_the_four_methods_is_taken(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    methods = ["sha1", "sha256", "sha384", "sha512"]
    for hub.algorithm in methods:
        assert hub.publish(source.add_entry(hub.algorithm)).status == 204
    assert tidings.titles(feed) == methods


def test_a_push_with_a_wrong_signature_or_none_is_refused(tidings, site, hub):
    source = site.feed(hub=hub)
    feed = tidings.subscribe(source)
    lease = hub.lease(source)
    forged = source.add_entry("forged")
    source.remove_entry(forged)
    body = source.render([forged])
    right = hub.sign(lease, body)
    hub.algorithm = "md5"
    for wrong in [None, "", right + "00", right + "0", right[:-2], "sha256=", "sha256", right[7:],
                  right.replace("sha256", "sha512"), "sha256=" + "z" * 64, hub.sign(lease, body)]:
        assert hub.push(lease, body, {"X-Hub-Signature": wrong}).status == 403, wrong
    assert hub.push(lease, body + b" ", {"X-Hub-Signature": right}).status == 403
    assert tidings.items(feed) == []
    assert tidings.feed(feed)["push"]["last_push_at"] is None
    assert hub.push(lease, body, {"X-Hub-Signature": right.upper()}).status == 204


def test_any_other_page_that_names_a_hub_gives_an_item_for_each_changed_body(tidings, site, hub):
    headers = {"Content-Type": "text/plain", "Link": f'<{hub.url}>; rel="hub"'}
    url = site.route("/status", Response(200, "all is well", headers))
    feed = tidings.subscribe(url)
    for body in b"all is well", b"on fire", b"on fire":
        assert hub.push(hub.lease(url), body, {"Content-Type": "text/plain"}).status == 204
    first, second = tidings.items(feed)
    assert "all is well" in first["content_html"] and "on fire" in second["content_html"]
