"""/metrics, the alert rules that read them, and /v1/backup."""
import re
import secrets
import subprocess

from harness import ROOT, Response, wait_for

ALERTS = ROOT / "packaging" / "alerts.yml"


def samples(tidings):
    lines = tidings.get("/metrics").text.splitlines()
    return {name.removeprefix("tidings_"): float(value)
            for name, value in (line.split() for line in lines if not line.startswith("#"))}


def promtool(*arguments, input=None):
    done = subprocess.run(["promtool", *arguments], input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_metrics_count_what_happened(tidings, site, hub):
    pushed, broken = site.feed(hub=hub), site.feed(entries=["polled"])
    tidings.wait_for_push_state(tidings.subscribe(pushed))
    feed = tidings.subscribe(broken)
    hub.publish(pushed.add_entry("pushed")).expect(204)
    tidings.refresh(feed)
    site.route(broken.path, Response(500))
    tidings.refresh(feed)

    now = samples(tidings)
    assert now.items() >= {
        'pushes_total{outcome="stored"}': 1, 'polls_total{outcome="not_modified"}': 1,
        'polls_total{outcome="failed"}': 1, 'leases{state="active"}': 1, "feeds": 2, "feeds_failing": 1,
        "items": 2, "store_writable": 1, "poll_overdue_seconds": 0,
    }.items()
    assert now["store_size_bytes"] > 0 and now["commit_duration_seconds_count"] >= 5
    promtool("check", "metrics", input=tidings.get("/metrics").text)


def test_an_overdue_schedule_shows(make_tidings, site):
    tidings = make_tidings()
    for source in site.feed(), site.feed():
        tidings.subscribe(source)
        site.route(source.path, site.hang)
    tidings.restart(advance=86400)
    wait_for(lambda: 19 * 3600 < samples(tidings)["poll_overdue_seconds"] < 86400)


def test_the_alert_rules_and_the_manual_name_real_metrics(tidings):
    promtool("check", "rules", ALERTS)
    served = {name.partition("{")[0] for name in samples(tidings)}
    served |= set(re.findall(r'{"(cluster_\w+)"', (ROOT / "server" / "api" / "metrics.c").read_text()))
    assert set(re.findall(r"tidings_(\w+)", ALERTS.read_text())) <= served
    manual = (ROOT / "docs" / "operations.md").read_text()
    families = re.findall(r"# TYPE tidings_(\w+)", tidings.get("/metrics").text)
    assert [name for name in families if not re.search(f"`{name}[`{{]", manual)] == []


def test_a_backup_is_a_data_file_and_an_abandoned_one_harms_nothing(tidings, make_tidings, site):
    source = site.feed()
    for number in range(30):
        source.add_entry(f"item {number}", content=secrets.token_urlsafe(400000))
    tidings.subscribe(source)
    with tidings.open("/v1/backup") as abandoned:
        assert abandoned.read(100)
    wait_for(lambda: "backup abandoned" in tidings.log)

    restored = make_tidings(start=False)
    restored.data.mkdir()
    (restored.data / "data.mdb").write_bytes(tidings.get("/v1/backup").body)
    restored.start()
    assert restored.titles() == [f"item {number}" for number in range(30)]
