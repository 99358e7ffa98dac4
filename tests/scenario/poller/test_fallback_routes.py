"""Other ways out: source addresses, a proxy and a browser."""
import shutil
from pathlib import Path

import pytest
from harness import ROOT, Response, redirect, wait_for

FIRST, SECOND = "127.0.0.5", "127.0.0.6"
CLOUDFLARE_PAGE = "<!DOCTYPE html><html><head><title>Just a moment...</title></head><body></body></html>"

two_addresses = pytest.mark.settings(source_address=f"{FIRST},{SECOND}")


def barring_the_first(source, answer):
    return lambda request: answer if request.client[0] == FIRST else source(request)


def addresses(site, source):
    return [request.client[0] for request in site.requests_to(source.path)]


@pytest.fixture
def script(tmp_path):
    """script("echo hello") is the path of a program that runs in tmp_path."""
    def write(body):
        path = tmp_path / "my browser"
        path.write_text(f'#!/bin/sh\ncd "{tmp_path}"\n{body}\n')
        path.chmod(0o755)
        return path
    return write


@two_addresses
def test_a_barred_request_is_tried_from_the_next_address(tidings, site):
    challenges = [Response(status, CLOUDFLARE_PAGE) for status in (200, 503)]
    for answer in Response(403), None, *challenges:
        source = site.feed(entries=["first"])
        site.route(source.path, barring_the_first(source, answer))
        feed = tidings.subscribe(source)
        assert (addresses(site, source)[0], addresses(site, source)[-1]) == (FIRST, SECOND)
        assert f"from {SECOND}" in tidings.history(feed)[0]["detail"]

    site.route(source.path, source)
    tidings.refresh(feed)
    assert addresses(site, source)[-1] == FIRST


@two_addresses
def test_a_plain_no_is_taken_for_an_answer(tidings, site):
    for answer in Response(404), Response(410, CLOUDFLARE_PAGE), Response(500), Response(200, "<html>Closed"):
        source = site.feed()
        site.route(source.path, barring_the_first(source, answer))
        tidings.post("/v1/subscriptions", {"url": source.url}).expect(422)
        assert addresses(site, source) == [FIRST]


@two_addresses
def test_after_a_429_the_next_address_waits_too(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    source.add_entry("news")
    site.route(source.path, barring_the_first(source, Response(429, headers={"Retry-After": "1"})))
    assert tidings.refresh(feed)["poll"]["last_status"] == 429
    wait_for(tidings.items)
    _, throttled, retried = site.requests
    assert retried.client[0] == SECOND and retried.started - throttled.finished >= 0.99


def test_a_proxy_is_for_retries_and_no_way_round_the_guard(make_tidings, site, make_site):
    proxy, outside = make_site("127.0.0.2"), make_site("127.0.0.3")
    tidings = make_tidings(proxy=proxy.origin.replace("//", "//user:hunter2@"), allow_net="127.0.0.1",
                           env={"no_proxy": "*"})
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source)
    assert not proxy.requests

    source.add_entry("second")
    site.route(source.path, Response(403))
    proxy.route(source.url, source)
    tidings.refresh(feed)
    assert tidings.titles() == ["first", "second"]

    proxy.route(source.url, redirect(302, outside.feed().url))
    assert "--allow-net" in tidings.refresh(feed)["poll"]["last_error"]
    assert [request.target for request in proxy.requests] == [source.url] * 2
    assert "hunter2" not in str([tidings.history(feed), tidings.log])


def test_a_cloudflare_challenge_is_named_even_if_proxies_fail_too(make_tidings, site, make_site, make_port):
    broken = make_site()
    broken.unrouted = lambda request: Response(502)
    tidings = make_tidings(proxy=f"{broken.origin},{make_port().url}")
    source = site.feed(entries=["first"])
    feed = tidings.subscribe(source)
    for answer in Response(403, headers={"cf-mitigated": "challenge"}), Response(200, CLOUDFLARE_PAGE):
        site.route(source.path, answer)
        error = tidings.refresh(feed)["poll"]["last_error"]
        assert "Cloudflare challenge" in error and "the publisher can" in error and "/fetcher" in error
        assert "tried again through proxy 2" in error

    site.route(source.path, source)
    source.add_entry("about _cf_chl_opt and the like")
    assert tidings.refresh(feed)["poll"]["last_error"] is None


def test_the_browser_is_the_last_resort_where_an_admin_allows_it(make_tidings, site, script, tmp_path):
    (tmp_path / "feed").write_bytes(site.feed(entries=["by browser"]).render())
    command = script('mkdir running || exit 9; printf "%s\\n" "$#" "$1" "$TIDINGS_TOKEN" >> calls\n'
                     "cat feed; rmdir running")
    tidings = make_tidings(browser_command=command, source_address=f"{FIRST},{SECOND}",
                           env={"TIDINGS_TOKEN": "a-token-that-is-long-enough"})
    url = site.route("/barred", Response(403)) + "?a=$(id);b='*'"
    tidings.post("/v1/subscriptions", {"url": url}).expect(422)
    tidings.put("/v1/domains/127.0.0.1", {"browser_retry": True}).expect()
    tidings.post("/v1/subscriptions", {"url": site.url("/missing")}).expect(422)
    tidings.post("/v1/subscriptions", {"url": url, "auth": {"username": "a", "password": "b"}}).expect(422)
    assert not (tmp_path / "calls").exists()

    site.requests.clear()
    assert tidings.titles(tidings.subscribe(url)) == ["by browser"]
    assert [request.client[0] for request in site.requests] == [FIRST, SECOND]
    assert (tmp_path / "calls").read_text() == f"1\n{url}\n\n"

    for number in range(5):
        tidings.subscribe(f"{url}&{number}", wait=False)
    wait_for(lambda: len(tidings.items()) == 6)


def test_a_browser_that_fails_is_reported_and_leaves_nothing_running(make_tidings, site, script, tmp_path):
    tidings = make_tidings(browser_command=script(""), browser_timeout="1s", max_feed_size="1MiB")
    tidings.put("/v1/domains/127.0.0.1", {"browser_retry": True}).expect()
    url = site.route("/barred", Response(403))
    for body, cause in [("exit 3", "status 3"), ("echo '<html>No'", "no feed"), ("yes", "1 MiB"),
                        ("sleep 600 & echo $! > child; wait", "timed out")]:
        script(body)
        detail = tidings.post("/v1/subscriptions", {"url": url}).expect(422)["detail"]
        assert "HTTP 403" in detail and cause in detail

    child = Path("/proc", (tmp_path / "child").read_text().strip())
    wait_for(lambda: not (child / "cwd").exists())


@pytest.mark.skipif(not shutil.which("chromium"), reason="the browser extra needs Debian's chromium")
def test_the_shipped_driver_passes_a_page_that_sets_a_cookie_by_script(make_tidings, site, make_port):
    nowhere = make_port()  # whatever Chromium wants beyond loopback ends at this closed port
    driver = ROOT / "packaging" / "browser" / "tidings-browser"
    tidings = make_tidings(browser_command=f"{driver} --proxy-server={nowhere.url}")
    tidings.put("/v1/domains/127.0.0.1", {"browser_retry": True}).expect()
    source = site.feed(entries=["Caf\xe9"])
    feed = Response(200, source.render().decode().replace("utf-8", "iso-8859-1").encode("latin-1"),
                    {"Content-Type": "application/atom+xml"})
    challenge = Response(200, "<html><script>document.cookie = 'pass=' + 6 * 7; location.reload()</script>",
                         {"Content-Type": "text/html"})
    site.route(source.path, lambda request: feed if request.headers["Cookie"] == "pass=42" else challenge)
    assert tidings.titles(tidings.subscribe(source)) == ["Caf\xe9"]
