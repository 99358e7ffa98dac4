"""What the server gives the console: its files, and the figures of /v1/stats."""
import time

from harness import ROOT, Response, fetch

ASSETS = ROOT / "server" / "console" / "assets"
HOUR = 3600


def test_every_file_is_built_in_and_served_without_a_token(tidings):
    for file in filter(lambda path: path.is_file(), ASSETS.rglob("*")):
        path = "/" if file.name == "index.html" else f"/console/{file.relative_to(ASSETS)}"
        reply = fetch(tidings.url + path)
        assert (reply.status, reply.text) == (200, file.read_text()), path
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert fetch(tidings.url + path, headers={"If-None-Match": reply.headers["ETag"]}).status == 304
    assert fetch(tidings.url + "/console/missing.js").status == 404


def test_stats_count_arrivals_delays_and_failures(tidings, site, hub):
    tidings.subscribe(site.feed(hub=hub, entries=["backfill"]))
    hub.publish(*(site.add_entry(f"{age} s old", published=time.time() - age) for age in (5, 1500, 90000)))
    polled = tidings.subscribe(site.feed("/polled"))
    site.add_entry("undated", published=None)
    tidings.refresh(polled)
    site.route("/polled", Response(500))
    tidings.refresh(polled)

    stats = tidings.get("/v1/stats").expect(200)
    assert (stats["items"], stats["feeds"]["total"], stats["feeds"]["failing"]) == (5, 2, 1)
    assert stats["feeds"]["push"]["active"] == 1
    assert stats["sum"]["items"] == {"push": 3, "poll": 1, "backfill": 1}
    assert stats["sum"]["failures"] == {"poll": 1, "push": 0, "lease": 0}
    assert stats["sum"]["median_delay_s"] == {"push": 1536, "poll": None}  # the middle of 1024 to 2048


def test_each_period_shows_its_own_stretch_of_the_past(tidings, site):
    feed = tidings.subscribe(site.feed())
    site.add_entry("eight hours ago")
    tidings.refresh(feed)
    tidings.restart(advance=8 * HOUR)

    for period, hours, expected in ("6h", 6, 0), ("24h", 24, 1), ("7d", 168, 1):
        stats = tidings.get("/v1/stats", period=period).expect(200)
        counts = [step["items"]["poll"] for step in stats["series"]]
        assert len(counts) * stats["step_s"] == hours * HOUR
        assert sum(counts) == stats["sum"]["items"]["poll"] == expected
        if expected:
            assert abs(counts[::-1].index(1) * stats["step_s"] - 8 * HOUR) <= stats["step_s"]
    assert tidings.get("/v1/stats", period="year").status == 400
