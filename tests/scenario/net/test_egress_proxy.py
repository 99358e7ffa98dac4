"""Behind a company's proxy."""
import json

import pytest

from harness import Certificate, Response, redirect, run, wait_for
from harness.callback import Callback
from harness.program import flags
from harness.proxy import Proxy, SecureProxy


@pytest.fixture
def proxy(tmp_path, closing):
    return closing(Proxy(tmp_path / "proxy"))


def refusal(tidings, url):
    reply = tidings.post("/v1/subscriptions", {"url": url})
    assert reply.status >= 400 and Proxy.PASSWORD not in reply.text + tidings.log
    return reply.json["detail"]


def sources(*servers):
    return {request.client[0] for server in servers for request in server.requests}


@pytest.mark.parametrize("secure_sites", [False, True])
@pytest.mark.parametrize("secure_proxy", [False, True])
def test_every_request_goes_through_it(make_tidings, make_site, make_hub, proxy, certificate, closing,
                                       secure_sites, secure_proxy):
    tls = certificate if secure_sites else None
    site, hub = make_site(certificate=tls), make_hub(certificate=tls)
    url = closing(SecureProxy(proxy, certificate)).url if secure_proxy else proxy.url
    tidings = make_tidings(egress_proxy=url, ca_file=certificate.cert, env={"no_proxy": "*"})
    source = site.feed(hub=hub, entries=["polled"])
    page = f'<html><head><link rel="alternate" type="application/atom+xml" href="{source.url}"></head></html>'
    tidings.subscribe(site.route("/", Response(200, page, {"Content-Type": "text/html"})))
    tidings.post("/v1/webhooks", {"url": site.route("/hook", Response(204))}).expect(201)
    output = tidings.post("/v1/outputs", {}).expect(201)
    callback = Callback(site, f"{tidings.url}/hub", output["urls"]["atom"])
    assert callback.ask().status == 202
    wait_for(lambda: tidings.get(f"/v1/outputs/{output['id']}").json["leases"])

    hub.publish(site.add_entry("pushed")).expect(204)
    wait_for(lambda: site.requests_to("/hook") and callback.pushes)
    assert tidings.titles() == ["polled", "pushed"] and sources(site, hub) == {Proxy.SOURCE}
    assert not any("Proxy-Authorization" in request.headers for request in site.requests + hub.requests)


def test_no_proxy_is_reached_directly_and_the_guard_holds_either_way(make_tidings, make_site, proxy):
    tidings = make_tidings(egress_proxy=proxy.url, no_proxy="127.0.0.2/31, .Sites.localhost,[::1],host",
                           allow_net="127.0.0.1,127.0.0.2,::1")
    exempt, named, other = make_site("127.0.0.2"), make_site(), make_site()
    tidings.subscribe(exempt.feed())
    tidings.subscribe(named.feed().url.replace("127.0.0.1", "news.sites.localhost"))
    tidings.subscribe(other.feed().url.replace("127.0.0.1", "localhost"))
    assert Proxy.SOURCE not in sources(exempt, named) and sources(other) == {Proxy.SOURCE}

    for barred in make_site("127.0.0.3"), make_site("127.0.0.4"):  # the first is exempt
        assert "--allow-net" in refusal(tidings, barred.feed().url)
        assert "--allow-net" in refusal(tidings, other.route("/away", redirect(302, barred.feed().url)))
        assert not barred.requests
    tidings.restart(allow_net=None)
    for host in "localhost", "localhost.", "news.sites.localhost":
        assert "--allow-net" in refusal(tidings, named.feed().url.replace("127.0.0.1", host))
    assert len(named.requests) == 1


def test_an_error_says_whether_the_proxy_or_the_site_failed(make_tidings, make_site, make_port, proxy,
                                                            certificate, closing, tmp_path):
    tidings, dead = make_tidings(egress_proxy=proxy.url, ca_file=certificate.cert), make_port()
    sites = make_site(), make_site(certificate=certificate)
    stranger = Certificate(tmp_path, "stranger")
    for site, tls in zip(sites, (None, certificate)):
        scheme = site.origin.partition(":")[0]
        error = refusal(tidings, f"{scheme}://{dead.address}/")
        assert f"egress-proxy could not reach {dead.address}" in error
        assert "egress-proxy does not allow" in refusal(tidings, make_site(Proxy.FORBIDDEN, tls).feed().url)
        error = refusal(tidings, site.route("/closed", Response(403)))
        assert f"{site.port.address} answered HTTP 403" in error and "proxy" not in error
    error = refusal(tidings, make_site(certificate=stranger).feed().url)
    assert "certificate" in error and "proxy" not in error

    for url, cause in [(proxy.url.replace("@", "x@"), "egress-proxy wants another user and password"),
                       (proxy.url.replace("ann:hunter2@", ""), "the proxy answered HTTP 407"),
                       (f"http://ann:hunter2@{dead.address}", "egress-proxy failed before"),
                       (f"socks5h://ann:hunter2@{dead.address}", "egress-proxy failed before"),
                       (closing(SecureProxy(proxy, stranger)).url, "egress-proxy failed before")]:
        tidings.restart(egress_proxy=url)
        for site in sites:
            assert cause in refusal(tidings, site.feed().url)


def test_a_proxys_refusal_is_not_the_chats_and_loses_nothing(make_tidings, make_site, site, proxy):
    tidings = make_tidings(egress_proxy=proxy.url, webhook_retry_first="50ms")
    chat = make_site(Proxy.FORBIDDEN)
    feed = tidings.subscribe(site.feed())
    hook = tidings.post("/v1/webhooks", {"url": chat.route("/slack", Response(200)), "format": "slack"})
    site.add_entry("kept")
    tidings.refresh(feed)
    path = f"/v1/webhooks/{hook.expect(201)['id']}"
    assert "egress-proxy does not allow" in wait_for(lambda: tidings.get(path).json["status"]["last_error"])
    tidings.restart(no_proxy=Proxy.FORBIDDEN)
    assert b"kept" in wait_for(lambda: chat.requests)[0].body


def test_other_ways_out_do_not_go_round_it(make_tidings, make_site, site, proxy):
    exempt, second = make_site("127.0.0.2"), make_site("127.0.0.3")
    tidings = make_tidings(egress_proxy=proxy.url, source_address="127.0.0.5,127.0.0.6", proxy=second.origin,
                           no_proxy="127.0.0.2,127.0.0.3")
    for each in site, exempt:
        url = each.route("/closed", Response(403))
        second.route(url, each.feed(entries=["by the second proxy"]))
        tidings.subscribe(url)
    assert [request.client[0] for request in site.requests] == [Proxy.SOURCE]
    assert [request.client[0] for request in exempt.requests] == ["127.0.0.5", "127.0.0.6"]
    assert "127.0.0.5" not in tidings.get("/.well-known/ip_list.txt").text


def check(tidings, env=None, **changes):
    done = run("check", "--json", *flags({**tidings.settings, "public_url": None, **changes}), env=env)
    assert Proxy.PASSWORD not in done.stdout + done.stderr
    return {each["subject"]: f"{each['verdict']}: {each['detail']}"
            for each in json.loads(done.stdout)["findings"]}


def test_check_tries_it(make_tidings, make_port, proxy):
    tidings = make_tidings(start=False, egress_proxy=proxy.url, no_proxy="127.0.0.1")
    assert check(tidings)["egress-proxy"].startswith("ok")
    verdict = check(tidings, egress_proxy=proxy.url.replace("@", "x@"))["egress-proxy"]
    assert verdict.startswith("failed: egress-proxy wants another user")
    assert "Connection refused" in check(tidings, egress_proxy=make_port().url)["egress-proxy"]
    assert "browser-command does not" in check(tidings, browser_command="true")["egress-proxy"]
    verdict = check(tidings, {"HTTPS_PROXY": proxy.url}, egress_proxy=None)["egress-proxy"]
    assert "HTTPS_PROXY is ignored" in verdict

    address = proxy.port.address
    for wrong in (address, f"ftp://{address}", "http://ann:hunter2@127.0.0.1:99999",
                  f"http://ann:hunter2/x@{address}", f"http://127.0.0.1:1#hunter2@{address}"):
        assert check(tidings, egress_proxy=wrong)["settings"].startswith("failed: egress-proxy: it is not")
    for wrong in "127.0.0.0/33", "localhost:80", "http://localhost":
        assert check(tidings, no_proxy=wrong)["settings"].startswith("failed: no-proxy: entry 1")
    assert "add 127.0.0.2 to no-proxy" in check(tidings, proxy="http://ann:hunter2@127.0.0.2:1")["settings"]


def test_the_log_says_that_proxy_variables_are_ignored(make_tidings, site, proxy):
    tidings = make_tidings(env={"http_proxy": proxy.url, "ALL_PROXY": proxy.url})
    tidings.subscribe(site.feed())
    assert Proxy.SOURCE not in sources(site)
    [line] = [line for line in tidings.log.splitlines() if "egress-proxy" in line]
    assert "http_proxy" in line and Proxy.PASSWORD not in tidings.log
    assert "egress-proxy" not in make_tidings().log
