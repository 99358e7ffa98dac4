"""Subscriptions, feeds, subscribers and domains through the REST API."""
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Response, wait_for


def problem(reply, status):
    body = reply.expect(status)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert body["status"] == status and body["title"] and body["detail"]
    return body


def ids(reply, name):
    return [record["id"] for record in reply.expect(200)[name]]


def test_a_subscription_is_made_read_changed_and_removed(tidings, site):
    source = site.feed(entries=["one", "two"], title="News")
    wanted = {"url": source.url, "title": "Mine", "tags": ["a", "b", "a"]}
    made = tidings.post("/v1/subscriptions", wanted).expect(201)
    assert (made["subscriber"], made["title"], made["tags"], made["boost"]) == (
        "default", "Mine", ["a", "b"], False)
    assert (made["feed"]["title"], made["feed"]["items"], made["feed"]["subscribers"]) == ("News", 2, 1)

    again = tidings.post("/v1/subscriptions", {"url": f" {source.url}#top "}).expect(200)
    assert (again["id"], again["title"], len(site.requests)) == (made["id"], "Mine", 1)

    path = f"/v1/subscriptions/{made['id']}"
    changed = tidings.patch(path, {"title": None, "boost": True}).expect(200)
    assert (changed["title"], changed["tags"], changed["feed"]["poll"]["reason"]) == (
        None, ["a", "b"], "boosted")
    assert tidings.get(path).expect(200)["boost"] is True

    tidings.delete(path).expect(204)
    for method in "GET", "PATCH", "DELETE":
        assert problem(tidings.request(method, path), 404)["code"] == "not_found"
    left = tidings.feed(made["feed"])
    assert (left["poll"]["reason"], left["poll"]["interval_s"], left["items"]) == ("no_readers", None, 2)


def test_without_wait_the_answer_comes_before_the_fetch(tidings, site):
    made = tidings.post("/v1/subscriptions",
                        {"url": site.route("/slow", site.hang), "wait": False}).expect(202)
    assert made["feed"]["poll"]["last_at"] is None
    assert ids(tidings.get("/v1/feeds"), "feeds") == [made["feed"]["id"]]


@pytest.mark.settings(max_feed_size="10KiB")
def test_a_failed_subscription_names_its_cause_and_leaves_nothing(tidings, site, make_port):
    causes = {
        site.url("/missing"): ("fetch_failed", "404"),
        make_port().url: ("fetch_failed", "connect"),
        site.route("/text", Response(200, "just words")): ("not_a_feed", "feed"),
        site.feed(entries=["x" * 20000]).url: ("too_large", "larger"),
    }
    for url, (code, word) in causes.items():
        refusal = problem(tidings.post("/v1/subscriptions", {"url": url}), 422)
        assert refusal["code"] == code and word in refusal["detail"].lower()
    assert ids(tidings.get("/v1/subscriptions"), "subscriptions") == []
    assert ids(tidings.get("/v1/feeds"), "feeds") == []
    assert tidings.get("/v1/subscribers").expect(200)["subscribers"] == []


def test_bad_input_is_refused_by_name(tidings, site):
    url = site.feed().url
    bodies = [
        ({}, '"url" is missing'),
        ({"url": 7}, '"url" must be a string'),
        ({"url": "ftp://127.0.0.1/feed"}, "http"),
        ({"url": url + "\0"}, "NUL"),
        ({"url": url, "colour": "red"}, 'unknown field "colour"'),
        ({"url": url, "wait": "no"}, '"wait" must be true or false'),
        ({"url": url, "tags": "news"}, '"tags" must be an array'),
        ({"url": url, "tags": [1]}, '"tags" must be an array'),
        ({"url": url, "tags": [" "]}, "blank"),
        ({"url": url, "tags": [str(n) for n in range(257)]}, "256"),
        ({"url": url, "title": "x" * 2001}, "2000 bytes"),
        ({"url": url, "subscriber": ""}, "subscriber's name"),
        ({"url": url, "subscriber": "a\nb"}, "control characters"),
        ({"url": url, "auth": {}}, '"auth" needs'),
        ({"url": url, "auth": {"token": "hunter2"}}, 'unknown field "token"'),
        ({"url": url, "auth": {"username": "a:b", "password": "hunter2"}}, "colon"),
        ({"url": url, "auth": {"headers": {"X-Key": "hunter2\r\nHost: other"}}}, "one line"),
        ({"url": url, "auth": {"headers": {"X-Key: hunter2\r\nX": "1"}}}, "no header's name"),
        ({"url": url, "auth": {"headers": {"host": "other"}}}, "cannot set Host"),
        ([url], "must be a JSON object"),
        (b'{"url": "x", "auth": {"password": "hunter2}}', "not valid JSON"),
        (b'{"url": "a", "url": "b"}', "duplicate"),
        (b'{"url": "\xff"}', "not valid JSON"),
        (b"[" * 100000, "nested deeper"),
    ]
    for body, expected in bodies:
        reply = tidings.post("/v1/subscriptions", **{"body" if isinstance(body, bytes) else "json": body})
        assert expected in problem(reply, 400)["detail"] and "hunter2" not in reply.text

    queries = {"limit=0": "1 to 1000", "limit=1001": "1 to 1000", "limit=1&limit=2": "more than once",
               "after=x": '"after"', "push=on": "none, off, pending", "failing=1": "false or true",
               "q=%ff": "UTF-8", "q=a%00": "NUL", "host=": "empty", "lmit=5": 'unknown parameter "lmit"'}
    for query, expected in queries.items():
        assert expected in problem(tidings.get("/v1/feeds?" + query), 400)["detail"]
    for odd in "0", "01", "-1", "x", "9" * 30:
        problem(tidings.get(f"/v1/feeds/{odd}"), 404)
    assert site.requests == []


def test_credentials_are_sent_but_never_shown(tidings, site):
    source = site.feed(entries=["private"])
    made = tidings.subscription(source.url.replace("//", "//ann:hunter2@"))
    assert made["url"] == source.url and made["feed"]["private"]
    assert site.requests[-1].headers["Authorization"] == "Basic YW5uOmh1bnRlcjI="

    changed = tidings.patch(f"/v1/subscriptions/{made['id']}", {"auth": {"headers": {"X-Key": "hunter3"}}})
    assert changed.expect(200)["feed"]["id"] == made["feed"]["id"]
    tidings.refresh(made["feed"])
    assert site.requests[-1].headers["X-Key"] == "hunter3"
    assert ids(tidings.get("/v1/feeds", url=source.url), "feeds") == [made["feed"]["id"]]
    for path in "/v1/subscriptions", "/v1/feeds", "/v1/opml", f"/v1/feeds/{made['feed']['id']}/history":
        assert "hunter" not in tidings.get(path).text
    assert "hunter" not in tidings.log


def test_many_who_subscribe_at_once_share_one_fetch(tidings, site):
    source, release = site.feed(entries=["one"]), threading.Event()
    site.route(source.path, lambda request: release.wait() and source(request))
    names = ["ann", "ann", "ann", "bob", "cat", "dan"]
    with ThreadPoolExecutor(len(names)) as pool:
        replies = [pool.submit(tidings.post, "/v1/subscriptions", {"url": source.url, "subscriber": name})
                   for name in names]
        wait_for(lambda: site.requests)
        release.set()
    assert sorted(reply.result().status for reply in replies) == [200, 200, 201, 201, 201, 201]
    assert len(site.requests) == 1


@pytest.mark.settings(fetch_wait="1s")
def test_a_fetch_that_takes_too_long_gets_503_and_still_counts(tidings, site):
    source, release = site.feed(entries=["one"]), threading.Event()
    site.route(source.path, lambda request: release.wait() and source(request))
    reply = tidings.post("/v1/subscriptions", {"url": source.url})
    release.set()
    assert "not been fetched yet" in problem(reply, 503)["detail"] and reply.headers["Retry-After"]
    assert wait_for(lambda: tidings.get("/v1/subscriptions").json["subscriptions"])[0]["feed"]["items"] == 1


def test_lists_are_filtered_and_paged(tidings, site, make_site, hub):
    other = make_site("127.0.0.2")
    plain = tidings.subscription(site.feed(title="Übersicht"), subscriber="ann", tags=["de"])
    pushed = tidings.subscription(site.feed(hub=hub), subscriber="bob")
    broken = tidings.subscription(other.feed("/Broken"), subscriber="ann")
    shared = tidings.subscription(plain["url"], subscriber="bob")
    other.route("/Broken", Response(500))
    tidings.refresh(broken["feed"])
    tidings.wait_for_push_state(pushed["feed"])

    for query, expected in [
        ({}, [plain, pushed, broken]), ({"url": plain["url"].replace("http", "HTTP")}, [plain]),
        ({"push": "active"}, [pushed]), ({"failing": True}, [broken]), ({"failing": False}, [plain, pushed]),
        ({"host": "127.0.0.2"}, [broken]), ({"q": "üBER"}, [plain]), ({"q": "broken"}, [broken]),
        ({"subscriber": "bob"}, [plain, pushed]), ({"subscriber": "ann", "failing": False}, [plain]),
        ({"push": "active", "host": "127.0.0.2"}, []), ({"subscriber": "nobody"}, []),
    ]:
        found = ids(tidings.get("/v1/feeds", **query), "feeds")
        assert found == [each["feed"]["id"] for each in expected], query
    for query, expected in [
        ({"subscriber": "ann"}, [plain, broken]), ({"feed": plain["feed"]["id"]}, [plain, shared]),
        ({"tag": "de"}, [plain]), ({"url": plain["url"], "subscriber": "bob"}, [shared]),
    ]:
        found = ids(tidings.get("/v1/subscriptions", **query), "subscriptions")
        assert found == [each["id"] for each in expected]

    for host in "127.0.0.7", "127.0.0.8":
        tidings.put(f"/v1/domains/{host}", {"rate": 1}).expect(200)
    for path in "feeds", "subscriptions", "subscribers", "domains", f"feeds/{broken['feed']['id']}/history":
        name, walked, after = path.split("/")[-1], [], None
        while not walked or after:
            page = tidings.get(f"/v1/{path}", limit=1, after=after).expect(200)
            assert len(page[name]) == 1
            walked, after = walked + page[name], page["next"]
        whole = tidings.get(f"/v1/{path}").expect(200)
        assert len(walked) > 1 and whole["next"] is None
        assert [each.get("id", each) for each in walked] == [each.get("id", each) for each in whole[name]]


def test_refresh_answers_with_the_feed_unless_it_may_not_be_fetched(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    site.add_entry("new")
    assert tidings.refresh(feed)["items"] == 1
    site.route(source.path, Response(500))
    assert tidings.refresh(feed)["poll"]["last_status"] == 500
    assert [(entry["status"], entry["failure"], entry["items"]["new"])
            for entry in tidings.history(feed)] == [
        (500, True, 0), (200, False, 1), (200, False, 0)]

    refresh = f"/v1/feeds/{feed['id']}/refresh"
    tidings.put("/v1/domains/127.0.0.1", {"blocked": True}).expect(200)
    assert problem(tidings.post(refresh), 409)["code"] == "domain_blocked"
    tidings.delete("/v1/domains/127.0.0.1").expect(204)

    site.route(source.path, Response(429, headers={"Retry-After": "86400"}))
    wait_for(lambda: tidings.post(refresh).status == 409 and tidings.feed(feed)["poll"]["last_status"] == 429)
    assert problem(tidings.post(refresh), 409)["code"] == "told_to_wait"
    assert tidings.feed(feed)["poll"]["next_at"] >= tidings.get("/v1/domains/127.0.0.1").json["held_until"]


def test_an_admin_overrides_the_hub_and_goes_back(tidings, site, hub):
    feed = tidings.subscribe(site.feed())
    path, topic = f"/v1/feeds/{feed['id']}", site.url("/As%2fTyped")
    assert '"hub"' in problem(tidings.patch(path, {"hub": "gopher://127.0.0.1/"}), 400)["detail"]
    assert '"topic"' in problem(tidings.patch(path, {"topic": "words"}), 400)["detail"]

    tidings.patch(path, {"hub": hub.url, "topic": topic}).expect(200)
    push = tidings.wait_for_push_state(feed)["push"]
    assert (push["hub"], push["topic"], push["overridden"]) == (hub.url, topic, True)
    assert [(each["url"], each["leases"]["active"])
            for each in tidings.get("/v1/hubs").json["hubs"]] == [(hub.url, 1)]
    assert tidings.patch(path, {"hub": None, "topic": None}).expect(200)["push"]["state"] == "none"


def test_a_subscriber_of_any_name_is_changed_and_removed(tidings, site):
    name, path = "Zoë / a+b@example", "/v1/subscribers/Zo%C3%AB%20%2F%20a+b@example"
    problem(tidings.get(path), 404)
    feed = tidings.subscribe(site.feed(), subscriber=name)
    assert tidings.get(path).expect(200).items() >= {"name": name, "tier": "free", "active": True}.items()

    assert "free, pro or team" in problem(tidings.put(path, {"tier": "gold"}), 400)["detail"]
    tidings.put(path, {"tier": "pro"}).expect(200)
    assert tidings.feed(feed)["poll"]["reason"] == "pro"
    assert tidings.put(path, {"active": False}).expect(200)["tier"] == "pro"
    assert tidings.feed(feed)["subscribers"] == 0

    tidings.delete(path).expect(204)
    assert ids(tidings.get("/v1/subscriptions"), "subscriptions") == []
    problem(tidings.delete(path), 404)


def test_feeds_are_found_by_the_subscriptions_that_a_token_sees(tidings, site):
    source = site.feed()
    tidings.subscribe(source, subscriber="ada", title="Her Secret", tags=["hers"])
    tidings.subscribe(source, subscriber="ben", tags=["his"])
    ben = tidings.client(tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ben"}).json["token"])

    def found(client, **query):
        return [[each["tags"] for each in feed["subscriptions"]]
                for feed in client.get("/v1/feeds", **{"subscriptions": 10, **query}).expect(200)["feeds"]]

    assert found(tidings, q="secret") == found(tidings, q="HIS") == [[["hers"], ["his"]]]
    assert found(tidings, subscriptions=1) == [[["hers"]]]
    assert found(ben, q="his") == [[["his"]]]
    assert found(ben, q="secret") == found(ben, q="hers") == []


def test_a_conditional_write_leaves_a_changed_rule_alone(tidings):
    path = "/v1/domains/example.org"
    seen = tidings.put(path, {"rate": 1}, headers={"If-None-Match": "*"}).expect(200)["etag"]
    blocked = tidings.put(path, {"blocked": True}, headers={"If-Match": seen}).expect(200)
    tidings.put(path, {}, headers={"If-None-Match": "*"}).expect(412)
    tidings.put(path, {}, headers={"If-Match": seen}).expect(412)
    tidings.delete(path, headers={"If-Match": seen}).expect(412)
    for nonsense in {"If-Match": "*"}, {"If-Match": '"0"'}, {"If-None-Match": seen}:
        tidings.put(path, {}, headers=nonsense).expect(400)
    assert tidings.get(path).json == blocked
    tidings.delete(path, headers={"If-Match": blocked["etag"]}).expect(204)


def test_a_rule_for_a_domain_covers_all_below_it(tidings):
    rule = {"blocked": True, "user_agent": "browser", "browser_retry": True, "connections": 4, "rate": 0.5}
    made = tidings.put("/v1/domains/B%C3%BCcher.Example", rule).expect(200)
    assert made.items() >= {**rule, "domain": "xn--bcher-kva.example"}.items()
    below = tidings.get("/v1/domains/www.xn--bcher-kva.example").expect(200)
    assert (below["rule"], below["blocked"]) == (made["domain"], True)

    path = f"/v1/domains/{made['domain']}"
    for wrong in {"rate": -1}, {"connections": 0}, {"connections": 1.5}, {"user_agent": "curl"}:
        assert next(iter(wrong)) in problem(tidings.put(path, wrong), 400)["detail"]
    problem(tidings.put("/v1/domains/not%20a%20host", {}), 400)
    replaced = tidings.put(path, {"rate": 0}).expect(200)
    assert (replaced["blocked"], replaced["connections"], replaced["rate"]) == (False, None, 0)
    tidings.delete(path).expect(204)
    problem(tidings.get(path), 404)
