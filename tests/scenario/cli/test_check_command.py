"""`tidings check`: the settings, the store and the public URL."""
import json

from harness import Response, run
from harness.program import flags


def check(tidings, **changes):
    """The worst verdict on each subject, and all that was said."""
    done = run("check", "--json", *flags({**tidings.settings, **changes}))
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    assert report["ok"] == all(finding["verdict"] != "failed" for finding in report["findings"])
    return {finding["subject"]: finding["verdict"] for finding in report["findings"]}, done.stdout


def test_a_sound_server_passes_while_it_runs_and_after_it_was_killed(tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub, entries=["polled"]), tags=["news"])
    hub.publish(site.add_entry("pushed"))
    all_well = {"settings": "ok", "store": "ok", "public-url": "ok"}

    assert check(tidings)[0] == all_well
    tidings.kill()
    assert check(tidings)[0] == all_well


def test_a_proxy_can_be_checked_before_the_first_start(make_tidings, make_nginx):
    tidings = make_tidings(start=False)
    proxy = make_nginx(f"location /feeds/ {{ proxy_pass {tidings.url}/; }}")

    verdicts, _ = check(tidings, public_url=proxy.url + "/feeds/")

    assert verdicts == {"settings": "ok", "store": "warning", "public-url": "ok"}
    assert not tidings.data.exists()


def test_a_public_url_that_leads_elsewhere_fails(tidings, make_tidings, site, make_port):
    site.route("/healthz", Response(200, '{"status": "ok"}'))
    for url, cause in [(make_port().url, "cannot be reached"), (site.origin, "does not lead to tidings"),
                       (make_tidings().url, "another data folder")]:
        verdicts, said = check(tidings, public_url=url)
        assert verdicts["public-url"] == "failed" and cause in said


def test_settings_that_only_a_start_would_refuse_fail(make_tidings, certificate):
    tidings = make_tidings(start=False)
    for changes, name in [({"listen": "no port"}, "listen"),
                          ({"browser_command": "/no/such/program"}, "browser-command"),
                          ({"tls_cert": certificate.cert, "tls_key": certificate.cert}, "tls-")]:
        verdicts, said = check(tidings, **changes)
        assert verdicts["settings"] == "failed" and name in said


def test_a_record_that_disagrees_with_its_index_is_found(tidings, site):
    tidings.subscribe(site.feed("/the-right-path"))
    tidings.stop()
    store = tidings.data / "data.mdb"
    store.write_bytes(store.read_bytes().replace(b"/the-right-path", b"/the-wrong-path"))

    verdicts, said = check(tidings)
    assert verdicts["store"] == "failed" and "feed 1" in said


def test_a_store_that_was_cut_short_is_reported(tidings, site):
    tidings.subscribe(site.feed(entries=map(str, range(200))))
    tidings.stop()
    store = tidings.data / "data.mdb"
    store.write_bytes(store.read_bytes()[:store.stat().st_size // 8192 * 4096])

    verdicts, said = check(tidings)
    assert verdicts["store"] == "failed" and "cut short" in said
    refused = run("serve", *flags(tidings.settings))
    assert refused.returncode == 2 and "cut short" in refused.stderr
