"""Sites that a browser or curl can read, although they ask more than a plain GET or answer carelessly."""
import hashlib
import json
import subprocess
import time
from email.utils import formatdate
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from harness import Certificate, Response


def refusal(tidings, url, **fields):
    return tidings.post("/v1/subscriptions", {"url": url, **fields}).expect(422)["detail"]


@pytest.mark.parametrize("detour", ["/feed", "/consent"])
def test_cookies_last_through_the_redirects_of_one_poll(tidings, site, detour):
    source = site.feed("/feed", entries=["first"])
    site.route("/consent", Response(302, headers={"Location": "/feed", "Set-Cookie": "b=2; Path=/"}))

    def gate(request):
        if "a=1" in request.headers.get("Cookie", ""):
            return source(request)
        return Response(302, headers={"Location": detour, "Set-Cookie": ["a=1; HttpOnly", "c=3; Path=/shop"]})
    feed = tidings.subscribe(site.route("/feed", gate))
    assert "c=3" not in site.requests[-1].headers["Cookie"]

    site.requests.clear()
    source.add_entry("second")
    tidings.refresh(feed)
    assert "Cookie" not in site.requests[0].headers and tidings.titles() == ["first", "second"]

    tidings.subscribe(source, subscriber="ann", auth={"headers": {"Cookie": "own=4"}})
    (cookies,) = site.requests[-1].headers.get_all("Cookie")
    assert "own=4" in cookies and "a=1" in cookies


def test_cookies_stay_with_their_host_and_do_not_hide_a_loop(tidings, site, make_site):
    other = make_site("127.0.0.2")
    away = Response(302, headers={"Location": other.feed().url, "Set-Cookie": "a=1"})
    tidings.subscribe(site.route("/", away))
    assert "Cookie" not in other.requests[0].headers
    loop = Response(302, headers={"Location": "/loop", "Set-Cookie": "a=1"})
    assert "form a loop" in refusal(tidings, site.route("/loop", loop))


def test_digest_authentication(tidings, site):
    source = site.feed(entries=["first"])

    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def guarded(request):
        scheme, _, rest = request.headers.get("Authorization", "").partition(" ")
        if scheme == "Digest":
            sent = parse_keqv_list(parse_http_list(rest))
            account, target = md5("ann", "feeds", "hunter2"), md5("GET", request.target)
            if sent["response"] == md5(account, "n1", sent["nc"], sent["cnonce"], "auth", target):
                return source(request)
        return Response(401, "who?", {"WWW-Authenticate": 'Digest realm="feeds", nonce="n1", qop="auth"'})
    url = site.route(source.path, guarded)
    assert "401" in refusal(tidings, url, auth={"username": "ann", "password": "wrong"})
    feed = tidings.subscribe(url, auth={"username": "ann", "password": "hunter2"})

    site.requests.clear()
    source.add_entry("second")
    tidings.refresh(feed)
    assert tidings.titles() == ["first", "second"]
    assert not any("Basic" in request.headers.get("Authorization", "") for request in site.requests)


def without_last_chunk(body):
    yield body
    raise OSError("the connection is dropped")


@pytest.mark.parametrize("format", ["rss", "atom", "json"])
def test_a_reply_that_breaks_off_counts_only_if_the_feed_is_complete(tidings, site, format):
    items = [{"id": title, "title": title} for title in ("second", "first")]
    body = (json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items}).encode()
            if format == "json" else site.feed(format=format, entries=["first", "second"]).render())
    faults = [lambda sent: Response(200, without_last_chunk(sent)),
              lambda sent: Response(200, sent, {"Content-Length": str(len(body) + 100)})]
    for number, fault in enumerate(faults):
        feed = tidings.subscribe(site.route(f"/whole-{number}", lambda request: fault(body)))
        assert tidings.titles(feed) == ["first", "second"]
        assert "broke off" in tidings.history(feed)[0]["detail"]
        assert "failed" in refusal(tidings, site.route(f"/cut-{number}", lambda request: fault(body[:-30])))


def test_a_missing_intermediate_certificate_is_named(make_tidings, make_site, tmp_path):
    root, middle, leaf = (Certificate(tmp_path, name) for name in ("root", "middle", "leaf"))
    for subject, issuer in (middle, root), (leaf, middle):
        subprocess.run(["openssl", "req", "-x509", "-key", subject.key, "-subj", f"/CN={subject.key.stem}",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-CA", issuer.cert, "-CAkey", issuer.key,
                        "-out", subject.cert], check=True, capture_output=True)
    tidings = make_tidings(ca_file=root.cert)
    assert "intermediate certificate" in refusal(tidings, make_site(certificate=leaf).feed().url)
    assert "intermediate" not in refusal(tidings, make_site(certificate=Certificate(tmp_path)).feed().url)
    leaf.cert.write_text(leaf.cert.read_text() + middle.cert.read_text())
    tidings.subscribe(make_site(certificate=leaf).feed())


@pytest.mark.settings(poll_min="1m", poll_min_few="1m")
def test_expires_slows_the_pace_as_max_age_does(tidings, site):
    now = time.time()

    def interval(**headers):
        url = site.route(f"/{len(site.routes)}", Response(200, body, headers))
        return tidings.subscribe(url)["poll"]["interval_s"]

    def date(hours):
        return formatdate(now + hours * 3600, usegmt=True)
    entries = "".join(f"<item><guid>{n}</guid><pubDate>{date(-n / 60)}</pubDate></item>" for n in range(5))
    body = f"<rss version='2.0'><channel>{entries}</channel></rss>"
    assert interval() == interval(Expires="0") == interval(Expires=date(-1)) == 60
    assert interval(Expires=date(-3), Date=date(-5)) == 7200, "by the server's own clock"
    assert 7100 < interval(Expires=date(2), **{"Cache-Control": "public"}) <= 7200
    assert interval(Expires=date(2), **{"Cache-Control": "max-age=600"}) == 600
    assert interval(Expires=date(2), **{"Cache-Control": "no-cache"}) == 60


def test_text_html_is_named_only_to_a_site_that_demands_it(tidings, site):
    def names_html(request):
        return "text/html" in request.headers["Accept"]
    strict, eager = site.feed(entries=["strict"]), site.feed(entries=["eager"])
    page = Response(200, f'<html><link rel="alternate" type="application/atom+xml" href="{strict.url}">')
    home = site.route("/", lambda request: page if names_html(request) else Response(406))
    site.route(strict.path, lambda request: strict(request) if names_html(request) else Response(406))
    site.route(eager.path, lambda request: page if names_html(request) else eager(request))
    assert tidings.post("/v1/discover", {"url": home}).expect(200)["feeds"][0]["url"] == strict.url
    feed = tidings.subscribe(strict)
    tidings.subscribe(eager)
    assert tidings.titles() == ["strict", "eager"]

    site.requests.clear()
    tidings.refresh(feed)
    assert [request.status for request in site.requests] == [304]
    site.route(strict.path, Response(406))
    assert "406" in tidings.refresh(feed)["poll"]["last_error"]
