"""One fetch for everyone, and polls that cost the publisher little."""
import gzip
import subprocess
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Response, wait_for
from harness.program import version

DAY = 86400
HTML = {"Content-Type": "text/html"}


def outcomes(tidings, feed):
    """Of its polls, oldest first."""
    return [entry["outcome"] for entry in reversed(tidings.history(feed)) if entry["kind"] == "poll"]


def refusal(tidings, url):
    problem = tidings.post("/v1/subscriptions", {"url": url}).expect(422)
    return problem["code"], problem["detail"]


def test_many_who_subscribe_at_once_in_any_spelling_share_one_fetch(tidings, site):
    source = site.feed("/feed", entries=["first"])
    address = f"localhost:{site.port.number}"
    spellings = [f"http://{address}/feed", f"HTTP://{address.upper()}/feed#top", f"feed://{address}/feed",
                 f"  http://{address}/x/../feed\n"] * 3
    with ThreadPoolExecutor(len(spellings)) as pool:
        feeds = list(pool.map(lambda n: tidings.subscribe(spellings[n], subscriber=f"reader-{n}"), range(12)))

    assert len({feed["id"] for feed in feeds}) == 1
    assert len(site.requests_to(source.path)) == 1
    assert tidings.titles() == ["first"]


@pytest.mark.settings(contact_url="https://reader.example/about")
def test_the_user_agent_counts_active_subscribers(tidings, site):
    source = site.feed()
    for name in "ann", "bob", "cy":
        feed = tidings.subscribe(source, subscriber=name)
    tidings.put("/v1/subscribers/cy", {"active": False}).expect()
    tidings.refresh(feed)

    assert [request.headers.get_all("User-Agent") for request in site.requests] == [
        [f"Tidings/{version()} (+https://reader.example/about; {count} subscribers; feed-id={feed['id']})"]
        for count in (1, 2)]


def test_validators_go_back_byte_for_byte_and_a_304_may_bring_new_ones(tidings, site):
    odd = {"ETag": 'W/"caf\xe9 \\ 1"', "Last-Modified": "Thursday, 05-Mar-26 10:00:00 GMT"}
    source = site.feed(entries=["first"], headers=odd)
    feed = tidings.subscribe(source)
    site.route(source.path, Response(304, headers={"ETag": "unquoted"}))
    assert tidings.refresh(feed)["poll"]["last_status"] == 304
    tidings.refresh(feed)

    assert [(sent.headers["If-None-Match"], sent.headers["If-Modified-Since"]) for sent in site.requests] == [
        (None, None), (odd["ETag"], odd["Last-Modified"]), ("unquoted", odd["Last-Modified"])]
    assert len({request.client for request in site.requests}) == 1, "the connection is used again"


def test_every_poll_is_in_the_history_and_an_unchanged_body_is_not_read_again(tidings, site):
    source = site.feed(entries=["first"], etag=False)
    feed = tidings.subscribe(source)
    source.etag = True
    tidings.refresh(feed)
    tidings.refresh(feed)
    site.route(source.path, Response(500))
    tidings.refresh(feed)

    assert outcomes(tidings, feed) == ["changed", "unchanged", "not_modified", "failed"]
    history = tidings.history(feed)
    assert [entry["status"] for entry in history] == [500, 304, 200, 200]
    assert all(0 <= entry["duration_ms"] < 30000 for entry in history)


def test_a_broken_reply_cannot_freeze_a_feed(tidings, site):
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source)
    source.add_entry("second")
    source.add_entry("third")
    source.headers = {"ETag": '"newest"'}
    whole = source.render()
    broken_replies = [
        Response(200, "<html><body>Back soon</body></html>", {**HTML, **source.headers}),
        Response(200, whole[:300], {"Content-Length": str(len(whole)), **source.headers}),
        Response(200, whole[:whole.index(b"second")], source.headers),
        Response(200, gzip.compress(whole)[:-4], {"Content-Encoding": "gzip", **source.headers}),
    ]
    for reply in broken_replies:
        site.route(source.path, reply)
        tidings.refresh(feed)
    site.route(source.path, source)
    tidings.refresh(feed)

    assert '"newest"' not in [request.headers["If-None-Match"] for request in site.requests]
    assert sorted(tidings.titles()) == ["first", "second", "third"]


def test_a_server_that_answers_304_for_ever_is_found_out(tidings, site):
    source = site.feed(entries=["first"], headers={"ETag": '"stuck"'})
    feed = tidings.subscribe(source)
    source.add_entry("hidden")
    assert tidings.refresh(feed)["poll"]["last_status"] == 304

    tidings.restart(advance=7 * DAY + 60)
    wait_for(lambda: tidings.titles() == ["first", "hidden"])


def test_a_hub_that_a_304_names_is_discovered(tidings, site, hub):
    source = site.feed(links_in="headers")
    feed = tidings.subscribe(source)
    source.hubs = [hub.url]
    assert tidings.refresh(feed)["poll"]["last_status"] == 304
    assert tidings.wait_for_push_state(feed)["push"]["topic"] == source.url


def test_compressed_bodies_are_read_whatever_their_label_claims(tidings, site):
    def brotli(body):
        script = "process.stdout.write(zlib.brotliCompressSync(fs.readFileSync(0)))"
        return subprocess.run(["node", "-e", script], input=body, capture_output=True, check=True).stdout

    def zstd(body):
        """One frame with one stored block."""
        return b"\x28\xb5\x2f\xfd\x00\x58" + (len(body) << 3 | 1).to_bytes(3, "little") + body

    def bare_deflate(body):
        return zlib.compress(body)[2:-4]

    def twice(body):
        return gzip.compress(gzip.compress(body))

    source = site.feed()
    source.add_entry("long", content="words " * 15000)
    cases = [("gzip", gzip.compress), ("br", brotli), ("zstd", zstd), ("deflate", zlib.compress),
             ("deflate", bare_deflate), ("identity", gzip.compress), ("gzip", twice),
             ("gzip", bytes), ("br", bytes), ("deflate", bytes), ("utf-8", bytes)]
    for number, (label, encode) in enumerate(cases):
        url = site.route(f"/{number}", Response(200, encode(source.render()), {"Content-Encoding": label}))
        assert tidings.titles(tidings.subscribe(url)) == ["long"], (label, encode)

    assert len(site.requests) == len(cases)
    assert {"gzip", "br"} <= set(site.requests[0].headers["Accept-Encoding"].split(", "))


def test_https_needs_a_trusted_certificate_and_speaks_http2(tidings, site, make_nginx, certificate):
    document = site.feed(title="$server_protocol").render().decode()
    nginx = make_nginx(f"ssl_certificate {certificate.cert}; ssl_certificate_key {certificate.key};"
                       f"location / {{ return 200 '{document}'; }}", listen="ssl http2")
    code, detail = refusal(tidings, nginx.url)
    assert code == "fetch_failed" and "certificate" in detail and "--ca-file" in detail

    tidings.restart(ca_file=certificate.cert)
    assert tidings.subscribe(nginx.url)["title"] == "HTTP/2.0"


@pytest.mark.settings(max_feed_size="1MiB", fetch_timeout="1s")
def test_a_failed_first_fetch_names_its_cause_and_leaves_nothing(tidings, site, make_port):
    def endless(request):
        return Response(200, iter(lambda: b" " * 65536, None))

    def drip(request):
        return Response(200, iter(lambda: site.closing.wait(0.05) or b" ", True))

    cases = [
        (make_port().url, "fetch_failed", "Connection refused"),
        (site.url("/missing"), "fetch_failed", "HTTP 404"),
        (site.route("/drop", lambda request: None), "fetch_failed", site.port.address),
        (site.route("/drip", drip), "fetch_failed", "timed out after 1 second"),
        (site.route("/304", Response(304)), "fetch_failed", "without validators"),
        (site.route("/headers", Response(200, "", {"X-Long": ["x" * 8000] * 20})), "fetch_failed", "headers"),
        (site.route("/big-error", Response(500, b"x" * (2 << 20))), "fetch_failed", "HTTP 500"),
        (site.route("/page", Response(200, "<html><p>Hello", HTML)), "not_a_feed", ""),
        (site.route("/declared", Response(200, "", {"Content-Length": "9" * 12})), "too_large", "1 MiB"),
        (site.route("/endless", endless), "too_large", "1 MiB"),
        (site.route("/bomb", Response(200, gzip.compress(b" " * (2 << 20)), {"Content-Encoding": "gzip"})),
         "too_large", "1 MiB"),
    ]
    for url, expected, cause in cases:
        code, detail = refusal(tidings, url)
        assert code == expected and cause in detail, (url, detail)
    assert tidings.get("/v1/feeds").expect()["feeds"] == []


@pytest.mark.settings(fetch_memory="256KiB", host_connections=8)
def test_feeds_larger_than_the_memory_for_bodies_take_turns(tidings, site):
    """One holds the memory and stalls. The other large ones wait for it, but a small one does not."""
    large = site.feed(entries=["large"]).render().replace(b"<entry>", b" " * (1 << 20) + b"<entry>")
    go_on = threading.Event()

    def stalling():
        yield large[:-100]
        go_on.wait()
        yield large[-100:]

    feeds = [tidings.subscribe(site.route(f"/{n}", lambda request: Response(200, stalling())), wait=False)
             for n in range(4)]
    wait_for(lambda: len(site.requests) == 4)
    assert tidings.titles(tidings.subscribe(site.feed(entries=["small"]))) == ["small"]
    go_on.set()
    wait_for(lambda: all(tidings.titles(feed) == ["large"] for feed in feeds))


def test_a_page_leads_to_the_feed_that_it_links_to(tidings, site):
    source = site.feed("/feed", entries=["first"])
    page = Response(200, '<html><head><link rel="alternate" type="application/atom+xml" href="feed">', HTML)
    first = tidings.subscription(site.route("/", page), subscriber="ann")
    assert (first["url"], first["feed"]["url"]) == (site.url("/"), source.url)
    assert tidings.subscribe(source, subscriber="bob")["id"] == first["feed"]["id"]
    assert tidings.subscribe(site.route("/about", page), subscriber="cy")["id"] == first["feed"]["id"]
    assert tidings.titles() == ["first"]

    elsewhere = site.feed("/other", entries=["other"])
    site.route("/feed", Response(200, page.body.replace('"feed"', '"other"'), HTML))
    assert tidings.refresh(first["feed"])["poll"]["last_error"], "a feed that turns into a page has failed"
    assert not site.requests_to(elsewhere.path)


def test_a_page_whose_link_is_dead_falls_back_to_its_h_feed(tidings, site):
    link = '<link rel="alternate" type="application/rss+xml" href="/gone">'
    tidings.subscribe(site.feed(format="h-feed", entries=["note"], extra=link))
    assert tidings.titles() == ["note"]
    code, detail = refusal(tidings, site.route("/plain", Response(200, f"<html>{link}", HTML)))
    assert code == "fetch_failed" and "links to a feed" in detail and "404" in detail


@pytest.mark.settings(allow_net=None)
def test_loopback_is_refused_in_every_spelling_unless_allowed(tidings, site):
    for host in "127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]":
        code, detail = refusal(tidings, f"http://{host}:{site.port.number}/")
        assert code == "address_refused" and "loopback" in detail and "--allow-net" in detail, host
    assert not site.requests


def test_stopping_abandons_a_poll_which_stays_due(tidings, site):
    source = site.feed(entries=["first"])
    site.route(source.path, site.hang)
    feed = tidings.subscribe(source, wait=False)
    wait_for(lambda: site.requests)
    site.route(source.path, source)
    tidings.restart()
    wait_for(lambda: outcomes(tidings, feed) == ["changed"])
