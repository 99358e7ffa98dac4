"""The command line: help, parse, and the clients of the API."""
import json
import re
import subprocess
import time
from email.utils import formatdate

import pytest

from harness import BINARY, Response, run, wait_for
from harness.program import check_for_sanitizer_report, environment

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def succeed(tidings, *arguments, **options):
    done = tidings.command(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def titles(tidings, *arguments):
    return [item["title"] for item in json.loads(succeed(tidings, "items", "--json", *arguments))["items"]]


def subscriptions(tidings):
    return [(one["url"], one["subscriber"]) for one in tidings.get("/v1/subscriptions").json["subscriptions"]]


@pytest.fixture
def follow(tidings, tmp_path):
    """Starts `tidings follow`, and gives a function that reads what it has printed."""
    output, errors, processes = tmp_path / "follow.out", tmp_path / "follow.err", []

    def start(*arguments):
        with output.open("w") as stdout, errors.open("w") as stderr:
            processes.append(subprocess.Popen(
                [BINARY, "follow", "--server", tidings.url, "--data", tidings.data, *arguments],
                stdout=stdout, stderr=stderr, env=environment()))
        wait_for(lambda: "Following" in errors.read_text())
        return output.read_text
    yield start
    for process in processes:
        process.terminate()
        process.wait()
        check_for_sanitizer_report(errors.read_text())


def test_every_command_has_help_with_examples():
    overview = run("--help").stdout
    for command in json.loads(run("help", "--json").stdout)["commands"]:
        assert f"\n  {command['name']} " in overview
        explained = run(command["name"], "--help")
        assert explained.returncode == 0
        assert f"tidings {command['name']}" in explained.stdout.partition("Examples:")[2]


@pytest.mark.parametrize("arguments, message", [
    ([], "Usage: tidings COMMAND"),
    (["lsit"], "did you mean list?"),
    (["--json", "list"], "a command comes first"),
    (["add"], "add needs URL"),
    (["list", "--jsno"], "did you mean --json?"),
    (["why", "1", "2"], 'did not expect "2"'),
    (["items", "--limit", "many"], "--limit"),
    (["token", "revoke"], "revoke and an id"),
])
def test_a_mistake_in_the_arguments_is_explained(arguments, message, make_port):
    refused = run(*arguments, env={"TIDINGS_TOKEN": "any", "TIDINGS_SERVER": make_port().url})
    assert (refused.returncode, refused.stdout) == (2, "")
    assert message in refused.stderr


def test_parse_prints_what_the_server_would_store(tidings, site):
    source = site.feed(entries=["first"], hubs=[site.url("/hub")])
    source.add_entry("second", content='<a href="/more" onclick="x()">More</a>')
    stored = tidings.items(tidings.subscribe(source))

    parsed = json.loads(run("parse", "-", "--url", source.url, input=source.render()).stdout)

    assert parsed["version"] == "https://jsonfeed.org/version/1.1"
    assert [hub["url"] for hub in parsed["hubs"]] == source.hubs
    assert [item["title"] for item in parsed["items"]] == ["second", "first"]
    for item, kept in zip(parsed["items"], reversed(stored)):
        assert item.items() <= kept.items()


@pytest.mark.parametrize("body, reason", [
    ("<html><p>Down for maintenance</p></html>", "feed"),
    ('<html><link rel="alternate" type="application/rss+xml" href="/rss">', "https://example.org/rss"),
])
def test_parse_says_why_a_file_is_no_feed(body, reason):
    refused = run("parse", "-", "--url", "https://example.org/", input=body)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert reason in refused.stderr


def test_exit_codes_tell_a_refusal_from_a_dead_server_from_a_bad_token(tidings, make_port, tmp_path):
    dead = make_port().url
    assert tidings.command("why", "999").returncode == 1
    unreachable = run("list", "--server", dead, "--data", tidings.data)
    assert unreachable.returncode == 3 and dead in unreachable.stderr
    assert tidings.command("list", env={"TIDINGS_TOKEN": "wrong"}).returncode == 4
    without_token = run("list", "--server", tidings.url, cwd=tmp_path)
    assert without_token.returncode == 4 and "TIDINGS_TOKEN" in without_token.stderr


def test_add_list_and_remove(tidings, site):
    source = site.feed(title="News", entries=["one", "two"])

    assert re.match(r"Subscribed to News .* 2 items", succeed(tidings, "add", source.url))
    assert "Already subscribed" in succeed(tidings, "add", source.url)
    hers = json.loads(succeed(tidings, "add", source.url, "--subscriber", "ada", "--title", "Mine", "--boost",
                              "--tag", "a", "--tag", "b c", "--json"))
    assert hers.items() >= {"subscriber": "ada", "title": "Mine", "tags": ["a", "b c"], "boost": True}.items()

    heading, *rows = succeed(tidings, "list").splitlines()
    assert [row.split()[2:] for row in rows] == [
        ["default", "polled", "2", source.url, "News"], ["ada", "polled", "2", source.url, "Mine"]]
    listed = json.loads(succeed(tidings, "list", "--subscriber", "ada", "--json"))["subscriptions"]
    assert [one["id"] for one in listed] == [hers["id"]]

    succeed(tidings, "remove", source.url.replace("http", "HTTP") + "#top")
    assert "--subscriber ada" in tidings.command("remove", source.url).stderr
    assert subscriptions(tidings) == [(source.url, "ada")]
    succeed(tidings, "remove", hers["id"])
    assert subscriptions(tidings) == []


def test_add_goes_on_past_a_url_that_is_no_feed(tidings, site):
    good, bad = site.feed(), site.route("/text", Response(200, "Hello"))
    done = tidings.command("add", bad.replace("://", "://ada:the-password@"), good.url)
    assert done.returncode == 1
    assert bad in done.stderr and "not_a_feed" in done.stderr and "the-password" not in done.stderr
    assert subscriptions(tidings) == [(good.url, "default")]


def test_a_bound_token_removes_its_own_subscription_by_the_url_of_a_page(tidings, site):
    link = f'<html><head><link rel="alternate" type="application/atom+xml" href="{site.feed().path}">'
    page = site.route("/", Response(200, link, {"Content-Type": "text/html"}))
    token = tidings.post("/v1/tokens", {"scope": "write", "subscriber": "ada"}).json["token"]

    succeed(tidings, "add", page, env={"TIDINGS_TOKEN": token})
    assert site.feeds[0].url in succeed(tidings, "why", page, env={"TIDINGS_TOKEN": token})
    succeed(tidings, "remove", page, env={"TIDINGS_TOKEN": token})
    assert subscriptions(tidings) == []


def test_items_are_filtered_and_read_from_a_cursor(tidings, site):
    fruit, tools = site.feed(entries=["apple", "pear"]), site.feed(entries=["saw"])
    tidings.subscribe(fruit, tags=["food & drink"])
    tidings.subscribe(tools)

    assert titles(tidings) == ["saw", "pear", "apple"]
    assert titles(tidings, "--feed", tools.url) == ["saw"]
    assert titles(tidings, "--tag", "food & drink", "--search", "apple OR saw") == ["apple"]
    assert titles(tidings, "--no-backfill") == []
    start = json.loads(succeed(tidings, "items", "--after", "0", "--limit", "1", "--json"))
    assert titles(tidings, "--after", start["next"]) == ["pear", "saw"]
    assert re.search(rf"saw\n +{tools.entries[0].link}\n", succeed(tidings, "items"))


def test_items_reads_as_many_pages_as_its_limit_needs(tidings, site):
    published = [str(number) for number in range(1100)]
    tidings.subscribe(site.feed(entries=published))
    assert titles(tidings, "--after", "0", "--limit", "5000") == published
    assert titles(tidings, "--limit", "1050") == published[::-1][:1050]


def test_follow_prints_each_new_item_once_across_a_restart(tidings, site, hub, follow):
    tidings.subscribe(site.feed(hub=hub, entries=["old"]))
    printed = follow("--json")

    hub.publish(site.add_entry("before"))
    wait_for(printed)
    tidings.restart()
    hub.publish(site.add_entry("after"))

    wait_for(lambda: printed().count("\n") >= 2)
    assert [json.loads(line)["title"] for line in printed().splitlines()] == ["before", "after"]


def test_why_explains_a_failing_feed_by_url_or_id(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    tidings.subscribe(site.feed())
    site.route(source.path, Response(500))
    tidings.refresh(feed)

    assert "500" in succeed(tidings, "why", source.url)
    assert "500" in json.loads(succeed(tidings, "why", feed["id"], "--json"))["why"]
    heading, row = succeed(tidings, "list", "--failing").splitlines()
    assert "failing" in row and source.url in row


def test_import_shows_progress_and_export_gives_it_all_back(tidings, site):
    urls = [site.feed(entries=["one"]).url, site.feed(entries=["two"]).url, site.url("/gone")]
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in [*urls, "gopher://example.org/"])
    opml = f'<opml><body><outline text="News">{outlines}</outline></body></opml>'

    done = tidings.command("import", "-", "--subscriber", "ada", "--wait", input=opml)

    assert done.returncode == 0
    assert "Rejected gopher://example.org/: " in done.stdout
    assert "3 added, 0 existing, 1 rejected" in done.stdout
    assert "Fetched 3 of 3 feeds, 1 failing" in done.stderr
    assert sorted(tidings.titles(tag="News")) == ["one", "two"]
    exported = succeed(tidings, "export", "--subscriber", "ada")
    assert json.loads(succeed(tidings, "import", "-", "--json", input=exported))["added"] == 3


def test_a_token_is_created_listed_and_revoked(tidings):
    token = succeed(tidings, "token", "create", "--scope", "read", "--subscriber", "ada").strip()
    assert tidings.client(token).get("/v1/items").status == 200
    assert tidings.command("token", "list", env={"TIDINGS_TOKEN": token}).returncode == 4

    heading, row = succeed(tidings, "token", "list").splitlines()
    assert (row.split()[1], row.split()[3]) == ("read", "ada") and token not in row
    succeed(tidings, "token", "revoke", row.split()[0])
    assert tidings.client(token).get("/v1/items").status == 401


def test_control_characters_from_a_feed_never_reach_the_terminal(tidings, site, follow):
    title = "red\x1b[31m \x9b2J \x07 \x7f \u202e end"
    body = json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": title,
                       "items": [{"id": "1", "title": title, "content_text": title}]})
    url = site.route("/feed.json", Response(200, body))

    outputs = [succeed(tidings, *arguments) for arguments in (
        ["add", url, "--title", "red\x9b\u202e"], ["list"], ["list", "--json"], ["items"],
        ["items", "--json"], ["why", url], ["export"])]
    outputs += [run("parse", "-", input=body).stdout, wait_for(follow("--after", "0"))]

    for output in outputs:
        assert "red" in output and not CONTROL_CHARACTERS.search(output)
    assert titles(tidings) == tidings.titles()


def test_a_client_checks_the_servers_certificate(make_tidings, certificate):
    tidings = make_tidings(tls_cert=certificate.cert, tls_key=certificate.key)
    assert "certificate" in tidings.command("list").stderr
    succeed(tidings, "list", "--ca-file", certificate.cert)


def test_add_says_what_it_changed_and_changes_nothing_else(tidings, site):
    source = site.feed("/feed")
    made = tidings.subscription(source, tags=["old"], boost=True, title="Mine")

    def changes(*arguments):
        return [line for line in succeed(tidings, "add", *arguments).splitlines() if "hanged" in line]
    assert changes(source.url) == changes(source.url, "--boost") == ["Nothing changed."]
    assert changes(source.url, "--no-boost") == ["Changed its boost from true to false."]
    page = site.route("/", Response(200, '<link rel="alternate" type="application/atom+xml" href="/feed">'))
    assert changes(page, "--tag", "new") == ['Changed its tags from ["old"] to ["new"].']
    now = tidings.get(f"/v1/subscriptions/{made['id']}").json
    assert (now["title"], now["tags"], now["boost"]) == ("Mine", ["new"], False)
    assert tidings.command("add", source.url, "--boost", "--no-boost").returncode == 2

    tidings.subscribe(site.feed())
    heading, row = succeed(tidings, "list", "--tag", "new").splitlines()
    assert source.url in row


def test_remove_says_whose_subscription_it_ended(tidings, site):
    source = site.feed(title="News")
    hers = tidings.subscription(source, subscriber="ada")
    refused = tidings.command("remove", hers["id"], "--subscriber", "bob")
    assert refused.returncode == 1 and '"ada"' in refused.stderr and subscriptions(tidings)
    assert "not a feed's" in tidings.command("remove", "99").stderr
    said = succeed(tidings, "remove", hers["id"])
    assert f'subscription {hers["id"]} of "ada" to News <{source.url}>' in said


def test_items_names_the_feed_and_takes_an_age(tidings, site):
    dates = {hours: formatdate(time.time() - hours * 3600) for hours in (1, 30, 200)}
    entries = "".join(f"<item><title>{age}</title><pubDate>{date}</pubDate></item>"
                      for age, date in dates.items())
    body = f"<rss><channel><title>News</title>{entries}</channel></rss>"
    tidings.subscribe(site.route("/", Response(200, body)))
    assert titles(tidings, "--since", "24h") == titles(tidings, "--since", "90m") == ["1"]
    assert titles(tidings, "--since", "1w", "--until", "1d") == ["30"]
    assert len(titles(tidings, "--since", "99999999d")) == len(titles(tidings, "--since", "2001-01-01")) == 3
    assert "(News)  30" in succeed(tidings, "items")
    assert "since" in tidings.command("items", "--since", "soon").stderr


def test_discover_prints_a_sites_feeds(tidings, site):
    source = site.feed("/feed", title="News", entries=["first"])
    site.route("/", Response(200, "<html>Welcome"))
    heading, *_, item = succeed(tidings, "discover", site.port.address).splitlines()
    assert heading == f"News <{source.url}>" and item.endswith("  first")
    assert subscriptions(tidings) == []

    succeed(tidings, "add", site.port.address)
    assert "News" in succeed(tidings, "why", f"{site.port.address}/feed")
    succeed(tidings, "remove", site.port.address)
    site.route("/feed", Response(404))
    refused = tidings.command("discover", site.url("/"))
    assert (refused.returncode, refused.stdout) == (1, "") and "no feed was found" in refused.stderr


def test_refresh_tells_what_its_own_poll_found(tidings, site, hub):
    source, broken = site.feed(hub=hub), site.feed()
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    tidings.subscribe(broken)
    hub.publish(source.add_entry("pushed"))
    wait_for(tidings.titles)
    source.add_entry("polled")
    site.route(broken.path, Response(500))

    done = tidings.command("refresh", broken.url, feed["id"])
    assert done.returncode == 1 and "500" in done.stderr and ": 1 new, 0 updated" in done.stdout
    assert json.loads(succeed(tidings, "refresh", source.url, "--json"))["items"] == 2


def test_status_sums_the_server_up(tidings, site):
    tidings.subscribe(site.feed(entries=["one", "two"]))
    broken = tidings.subscribe(site.url("/gone"), wait=False)
    tidings.post("/v1/webhooks", {"url": site.route("/hook", Response(500)), "after": "0", "backfill": True})
    wait_for(lambda: tidings.history(broken))
    wait_for(lambda: "1 failing" in succeed(tidings, "status").partition("webhooks")[2])
    rows = dict(line.split(maxsplit=1) for line in succeed(tidings, "status").splitlines())
    assert rows["feeds"].startswith("2, 1 failing") and rows["items"] == "2"
    assert json.loads(succeed(tidings, "status", "--json"))["webhooks"] == {"failing": 1}


def test_import_keeps_the_subscriptions_equal_to_a_list(tidings, site):
    old, new = site.feed().url, site.feed().url
    tidings.subscribe(old)
    planned = succeed(tidings, "import", "-", "--sync", "--dry-run", input=new)
    assert planned.splitlines()[:2] == [f"add    {new}", f"remove {old}"] and "nothing changed" in planned

    for doubtful, reason in ("", "empty"), (f"{new}\noops", "nothing is removed"):
        refused = tidings.command("import", "-", "--sync", input=doubtful)
        assert refused.returncode == 1 and reason in refused.stderr
    assert "Rejected line 2, oops" in refused.stdout and len(subscriptions(tidings)) == 2
    assert "1 removed" in succeed(tidings, "import", "-", "--sync", input=new)
    assert subscriptions(tidings) == [(new, "default")]


def test_revoking_a_token_names_what_goes_with_it(tidings, site):
    token = tidings.post("/v1/tokens", {"scope": "write"}).expect()
    tidings.post("/v1/webhooks", {"url": site.url("/stays")}).expect()
    hook = tidings.client(token["token"]).post("/v1/webhooks", {"url": site.url("/goes")}).expect()
    output = tidings.client(token["token"]).post("/v1/outputs", {"title": "Digest"}).expect()
    assert succeed(tidings, "token", "revoke", token["id"]).splitlines()[1:] == [
        f"Removed its webhook {hook['id']}: {hook['url']}", f"Removed its output {output['id']}: Digest"]
