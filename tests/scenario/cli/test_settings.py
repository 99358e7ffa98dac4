"""Flags, variables and the config file, and the reference that is written from their table."""
import json
import re
import subprocess

import pytest

from harness import BINARY, ROOT, run


def user_agent(tidings, site):
    tidings.subscribe(site.feed())
    return site.requests[-1].headers["User-Agent"]


def refusal(tmp_path, *arguments, **options):
    refused = run("serve", "--data", tmp_path / "data", "--listen", "127.0.0.1:0", *arguments, **options)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert not (tmp_path / "data").exists()
    return refused.stderr


def test_a_flag_beats_a_variable_which_beats_the_file(make_tidings, site, tmp_path):
    config = tmp_path / "tidings.conf"
    config.write_text("contact-url = https://file.example/\n")
    tidings = make_tidings(config=config)
    assert "+https://file.example/;" in user_agent(tidings, site)

    tidings.env["TIDINGS_CONTACT_URL"] = "https://variable.example/"
    tidings.restart()
    assert "+https://variable.example/;" in user_agent(tidings, site)

    tidings.restart(contact_url="https://flag.example/")
    assert "+https://flag.example/;" in user_agent(tidings, site)


def test_a_config_file_may_have_comments_quotes_and_windows_line_ends(make_tidings, site, tmp_path):
    config = tmp_path / "tidings.conf"
    config.write_bytes('\ufeff# Ours\r\n\r\n  contact-url="https://example.org/#us"  # quoted\r\n'
                       "poll-boosted = 90 # seconds\r\n".encode())
    tidings = make_tidings(env={"TIDINGS_CONFIG": str(config)})

    assert "+https://example.org/#us;" in user_agent(tidings, site)
    assert tidings.subscribe(site.feed(), boost=True)["poll"]["interval_s"] == 90


def test_unseen_characters_around_a_value_are_no_part_of_it(make_tidings, site, tmp_path):
    config = tmp_path / "tidings.conf"
    config.write_text("\u00a0# Pasted\n\u3000\ncontact-url\u00a0=\u00a0https://example.org/us\u200b\n"
                      "publish-ip =\u202f192.0.2.0/24,\u00a0198.51.100.0/24\u00a0# ours\n", encoding="utf-8")
    tidings = make_tidings(config=config)

    assert "+https://example.org/us;" in user_agent(tidings, site)
    assert tidings.get("/.well-known/ip_list.txt").text.split() == ["192.0.2.0/24", "198.51.100.0/24"]


def test_a_list_grows_by_repetition_and_is_replaced_by_a_stronger_source(make_tidings, tmp_path):
    config = tmp_path / "tidings.conf"
    config.write_text("publish-ip = 192.0.2.0/24, 198.51.100.0/24\npublish-ip = 2001:db8::/32\n")
    tidings = make_tidings(config=config)
    assert tidings.get("/.well-known/ip_list.txt").text.split() == [
        "192.0.2.0/24", "198.51.100.0/24", "2001:db8::/32"]

    tidings.restart(publish_ip="203.0.113.0/24")
    assert tidings.get("/.well-known/ip_list.txt").text.split() == ["203.0.113.0/24"]


@pytest.mark.parametrize("written, seconds",
                         [("120000ms", 120), ("20m", 1200), ("1.5h", 5400), ("1d", 86400)])
def test_a_time_may_have_a_unit(make_tidings, site, written, seconds):
    tidings = make_tidings(poll_boosted=written)
    assert tidings.subscribe(site.feed(), boost=True)["poll"]["interval_s"] == seconds


def test_a_size_may_have_a_unit():
    feed = b"<rss><channel><title>A feed</title></channel></rss>"
    assert run("parse", "-", "--max-feed-size", "1KiB", input=feed.ljust(1024)).returncode == 0
    assert "too large" in run("parse", "-", "--max-feed-size", "1kB", input=feed.ljust(1024)).stderr


@pytest.mark.parametrize("name, value, cause", [
    ("host-rate", "-1", "not a number"),
    ("host-rate", "nan", "not a number"),
    ("host-connections", "0", "more than 0"),
    ("host-connections", "1.5", "whole number"),
    ("fetch-timeout", "soon", "not a time"),
    ("max-push-size", "16 parsecs", "not a size"),
    ("max-push-size", "9" * 30, "too large"),
    ("keep-days", "1h", "days"),
    ("search", "maybe", "on|off"),
    ("allow-net", "10.0.0.0/33", "10.0.0.0/33"),
    ("source-address", "eth0", "not an IP address"),
    ("public-url", "feeds.example.org", "https://"),
    ("public-url", "https://example.org/?a=b", "query"),
    ("browser-user-agent", "Mozilla\r\nX-Other: 1", "control character"),
    ("ca-file", "no-such.pem", "no-such.pem"),
    ("poll-min", "5h", "poll-max"),
])
def test_a_wrong_value_stops_the_start_and_is_named(tmp_path, name, value, cause):
    message = refusal(tmp_path, f"--{name}", value)
    assert name in message and cause in message


def test_a_wrong_name_is_answered_with_the_nearest_right_one(tmp_path):
    config = tmp_path / "tidings.conf"
    config.write_text("# Slower\nhost_rate = 1\n")

    assert "--pubic-url; did you mean --public-url?" in refusal(tmp_path, "--pubic-url=https://example.org")
    assert f'{config}:2: there is no setting "host_rate"; did you mean host-rate?' in refusal(
        tmp_path, "--config", config)


def test_a_wrong_value_is_found_wherever_it_stands_even_if_it_is_overridden(tmp_path):
    message = refusal(tmp_path, "--host-rate", "1", env={"TIDINGS_HOST_RATE": "fast"})
    assert "TIDINGS_HOST_RATE" in message and "fast" in message
    assert "missing.conf" in refusal(tmp_path, "--config", tmp_path / "missing.conf")
    assert "--keep-days needs a value" in refusal(tmp_path, "--keep-days", "--search", "off")


def test_an_unknown_variable_only_warns(make_tidings):
    tidings = make_tidings(env={"TIDINGS_PORT": "tcp://192.0.2.1:8470", "TIDINGS_KEEP_DAYS": ""})
    assert "TIDINGS_PORT" in tidings.log
    assert tidings.get("/healthz").status == 200


def test_the_packaged_config_is_valid_with_every_line_switched_on(tmp_path):
    config = tmp_path / "tidings.conf"
    config.write_text(re.sub(r"#(?=\w)", "", (ROOT / "packaging" / "tidings.conf").read_text()))
    assert run("check", "--config", config, "--data", tmp_path / "data", "--public-url=").returncode == 0


def test_help_shows_a_dozen_settings_and_the_advanced_ones_on_request():
    basic, advanced = run("serve", "--help").stdout, run("help", "--advanced").stdout
    settings = json.loads(run("help", "--json").stdout)["settings"]
    assert sum(not setting["advanced"] for setting in settings) <= 12
    for setting in settings:
        line = f"\n  --{setting['name']} "
        assert (line in basic, line in advanced) == (not setting["advanced"], setting["advanced"])


def test_the_reference_is_up_to_date():
    checked = subprocess.run([ROOT / "scripts" / "reference", "--check", BINARY],
                             capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
