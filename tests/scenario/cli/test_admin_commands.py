"""The command line can do what the API can: it changes webhooks, outputs, feeds, subscribers and domains."""
import json

import pytest

from harness import Response, wait_for


@pytest.fixture
def say(tidings):
    def run(*arguments):
        done = tidings.command(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout
    return run


@pytest.fixture
def ask(say):
    def run(fields, *arguments):
        record = json.loads(say(*arguments, "--json"))
        return [record[name] for name in fields.split()]
    return run


def test_a_named_webhook_is_replaced_changed_and_cleared(say, ask, chat):
    add = ["webhook", "add", chat.url, "--format", "slack", "--name", "news"]
    assert say(*add, "--tag", "a").startswith("Added webhook 1")
    assert say(*add, "--unique", "--feed-events", "--link", "http://a.test/").startswith("Changed webhook 1")
    assert ask("tag unique feed_events item_url minor paused max_age", "webhook", "change", "1", "--minor",
               "--pause", "--max-age", "2h") == [None, True, True, "http://a.test/", True, True, 7200]
    assert ask("unique max_age paused name", "webhook", "change", "1", "--clear", "max-age", "--resume",
               "--unique", "story") == ["story", None, False, "news"]
    assert say("webhook").splitlines()[1].endswith(" news") and "story" in say("webhook", "show", "1")
    assert "news" not in say("webhook", "list", "--subscriber", "ann")


def test_a_preview_sends_nothing_and_a_template_has_line_breaks(say, chat):
    say("webhook", "add", chat.url, "--format", "slack", "--template", r"{title}\n\\n {url}")
    assert say("webhook", "preview", "1") == "Storm closes the harbour\n\\n https://example.com/storm\n"
    assert say("webhook", "preview", "1", "--template", "{author:7}") == "Ann Ex…\n"
    assert say("webhook", "preview", "1", "--template", "{author:5}") == "Ann…\n"
    assert chat.requests == []
    say("webhook", "test", "1")
    assert chat.messages == ["A test from tidings\n\\n https://example.com/"]


def test_a_body_comes_from_a_flag_or_a_file(tidings, say, ask, site, tmp_path):
    body = {"m": "{title}", "picture": "{image}"}
    (tmp_path / "body.json").write_text(json.dumps(body))
    custom = ["--format", "custom", "--escape", "none", "--body"]
    assert json.loads(say("webhook", "preview", *custom, json.dumps(body))) == {
        "m": "Storm closes the harbour", "picture": "https://example.com/storm.jpg"}
    assert ask("body", "webhook", "add", site.url("/"), *custom, f"@{tmp_path}/body.json") == [body]
    for wrong, status, cause in [(["--body", "{"], 2, "--body takes JSON"), (["--clear", "x"], 2, "--clear"),
                                 (["--body", "@none.json"], 1, "none.json"),
                                 (["--body", '"{titel}"'], 1, "titel"), (["--clear", "escape"], 1, "escape")]:
        for action in "change", "preview":
            refused = tidings.command("webhook", action, "1", *wrong)
            assert refused.returncode == status and cause in refused.stderr


@pytest.mark.parametrize("format", "slack discord ntfy matrix telegram teams mattermost tidings".split())
def test_every_format_has_a_preview(tidings, format):
    preview = tidings.post("/v1/preview", {"format": format}).expect(200)
    assert "Storm closes the harbour" in preview["body"]
    assert preview["text"] == (None if format == "tidings"
                               else "Example News: Storm closes the harbour\nhttps://example.com/storm")


def test_a_gone_webhook_is_retried_and_a_skipped_item_is_named(say, chat, publish):
    say("webhook", "add", chat.url, "--format", "slack")
    chat.answers = [Response(404)]
    publish("held")
    wait_for(lambda: "tidings webhook retry 1" in say("webhook"))
    say("webhook", "retry", "1")
    wait_for(lambda: chat.messages)
    chat.refuses = lambda request: b"blocked" in request.body
    publish("blocked")
    wait_for(lambda: "failing" in say("webhook"))
    publish("fine")
    wait_for(lambda: 'skipped 1, last "blocked"' in say("webhook"))
    assert len(say("webhook").splitlines()) == 3  # the heading, the webhook and the skip, but no error


def test_an_unknown_tag_or_subscriber_gets_a_warning(tidings, site):
    tidings.subscribe(site.feed(), tags=["sport"], subscriber="ann")
    for command in ["webhook", "add", site.url("/")], ["output", "add"], ["items"], ["token", "create"]:
        cases = [(["--subscriber", "Ann"], ["Ann"]), (["--subscriber", "ann"], [])]
        if command[0] != "token":
            cases.append((["--tag", "sport", "--tag", "Sport"], ["Sport"]))
        for flags, unknown in cases:
            done = tidings.command(*command, *flags)
            warned = [line.split('"')[1] for line in done.stderr.splitlines() if "warning" in line]
            assert (done.returncode, warned) == (0, unknown)


def test_an_output_is_changed_and_secrets_are_replaced(tidings, say, ask, site):
    [urls] = ask("urls", "output", "add", "--name", "sky", "--search", "comet")
    assert ask("urls name title q", "output", "change", "1", "--title", "Sky", "--clear", "search") == [
        urls, "sky", "Sky", None]
    [id, first] = ask("id token", "token", "create")
    second = say("token", "rotate", id).strip()
    assert [tidings.client(each).get("/v1/token").status for each in (first, second)] == [401, 200]
    [secret] = ask("secret", "webhook", "add", site.url("/"))
    rotated = say("webhook", "rotate", "1")
    assert "whsec_" in rotated and secret not in rotated


def test_a_domains_rule_changes_only_as_the_flags_say(tidings, say, ask):
    say("domain", "change", "a.example.org", "--rate", "0.5", "--user-agent", "browser")
    say("domain", "change", "example.org", "--block")
    say("domain", "change", "A.example.org", "--connections", "3", "--clear", "user-agent")
    assert [line.split() for line in say("domain").splitlines()[1:]] == [
        "0 0 yes default 0.5 3 a.example.org".split(), "0 0 yes default - - example.org".split()]
    say("domain", "remove", "example.org")
    assert ask("blocked rate", "domain", "show", "a.example.org") == [False, 0.5]
    assert tidings.command("domain", "change", "example.org", "--rate", "fast").returncode == 2


def test_a_feed_is_paced_archived_and_erased(tidings, say, ask, site, hub):
    source = site.feed(entries=["one"], hub=hub)
    assert tidings.command("add", source.url, "--interval", "often").returncode == 2
    [feed] = ask("feed", "add", source.url, "--interval", "5m")
    assert feed["interval_s"] == 300 and "from 300 to 600" in say("add", source.url, "--interval", "10m")
    assert ask("interval_s keep_days", "feed", "change", source.url, "--clear", "interval",
               "--keep-days", "9") == [None, 9]
    assert ask("archive", "feed", "archive", feed["id"]) != [feed["archive"]]
    assert "changed" in say("feed", "history", source.url) and source.url in say("feed")
    wait_for(lambda: "1 active" in say("hubs"))
    assert "subscribed: default" in say("items", "--after", "0", "--feed-events")
    [[item]] = ask("items", "items", "--order", "published", "--fields", "title,content_text")
    assert "content_text" in item and "url" not in item

    tidings.subscribe(source, subscriber="ann", auth={"username": "ann", "password": "secret"})
    assert "2 feeds have that address" in tidings.command("feed", "erase", source.url).stderr
    say("feed", "erase", feed["id"])
    assert tidings.get(f"/v1/feeds/{feed['id']}").status == 404


def test_a_subscriber_is_limited_and_removed(tidings, say, ask, site):
    tidings.subscribe(site.feed(entries=["one"]), subscriber="ann", auth={"username": "a", "password": "b"})
    say("subscriber", "change", "ann", "--tier", "pro", "--max-boosts", "2", "--max-webhooks", "1")
    assert ask("tier active max_boosts max_webhooks", "subscriber", "change", "ann", "--inactive",
               "--clear", "max-boosts") == ["pro", False, None, 1]
    assert say("subscriber").splitlines()[1].split()[:2] == ["pro", "no"]
    assert ["ann" in say("subscriber", "--search", words) for words in ("AN", "bo")] == [True, False]
    say("subscriber", "remove", "ann", "--purge")
    assert tidings.items() == [] and tidings.command("subscriber", "show", "ann").returncode == 1


def test_a_private_feeds_secrets_come_from_files(tidings, say, site, tmp_path):
    sources = [site.feed(), site.feed()]
    (tmp_path / "headers").write_text("X-Key: open sesame\r\n\nX-Other: 2\n")
    (tmp_path / "password").write_text("@right\n")
    (tmp_path / "empty").write_text("\n")
    auth = ["--header", f"@{tmp_path}/headers", "--username", "ada", "--password", f"@{tmp_path}/password"]
    for flag in "--header", "--password":
        assert tidings.command("add", sources[0].url, flag, f"@{tmp_path}/empty").returncode == 2
    said = say("discover", sources[0].url, *auth) + say("add", *(each.url for each in sources), *auth)
    assert "sesame" not in said and "@right" not in said
    for source in sources:
        sent = {tuple(request.headers.get(name) for name in ("X-Key", "X-Other", "Authorization"))
                for request in site.requests_to(source.path)}
        assert sent == {("open sesame", "2", "Basic YWRhOkByaWdodA==")}
    assert "headers are now" in say("add", sources[0].url, "--username", "ada", "--header", "X-Key: 3")
    say("refresh", sources[0].url)
    assert site.requests_to(sources[0].path)[-1].headers.get("X-Key") == "3"


def test_a_refresh_need_not_wait(tidings, say, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    source.add_entry("fresh")
    assert say("refresh", "--no-wait", source.url, site.url("/none")) == "1 feed will be polled soon.\n"
    wait_for(tidings.items)
    statuses = [tidings.command("refresh", "--no-wait", each).returncode
                for each in (site.url("/none"), feed["id"])]
    assert statuses == [1, 2]
    assert [source.url in say("feed", "--domain", each) for each in (site.host, "a.test")] == [True, False]


def test_an_address_means_the_feed_that_others_merged_into(tidings, ask, site):
    old, new = site.feed(entries=["one"]), site.feed(entries=["one"])
    merged, kept = tidings.subscribe(old), tidings.subscribe(new)
    site.route(old.path, Response(301, b"", {"Location": new.url}))
    wait_for(lambda: tidings.refresh(merged)["merged_into"])
    assert ask("id interval_s", "feed", "change", new.url, "--interval", "5m") == [kept["id"], 300]
