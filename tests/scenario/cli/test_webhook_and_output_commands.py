"""The commands webhook and output."""
import json
import re
import shlex

from harness import ROOT, Response, fetch, wait_for
from harness.chats import SECRET, Matrix, Slack


def succeed(tidings, *arguments):
    done = tidings.command(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readmes_chat_alert(tidings, site, hub, closing):
    slack, source = closing(Slack()), site.feed(hub=hub, entries=["backfill"])
    [block] = re.findall(r"```sh\n(\S*tidings add [^`]*webhook add [^`]*)```",
                         (ROOT / "README.md").read_text())
    for line, url in zip(block.splitlines(), [source.url, slack.url], strict=True):
        succeed(tidings, *shlex.split(re.sub(r"https://\S+", url, line))[1:])
    hub.publish(entry := site.add_entry("news")).expect(204)
    assert wait_for(lambda: slack.messages) == [f"A feed: news\n{entry.link}"]


def test_a_webhook_is_added_tested_listed_and_removed(tidings, site, closing):
    matrix, source = closing(Matrix()), site.feed()
    feed = tidings.subscribe(source)
    said = succeed(tidings, "webhook", "add", matrix.url, "--format", "matrix", "--template", "{title}!",
                   "--every", "6h",
                   "--header", f"Authorization: Bearer {SECRET}", "--tag", "a", "--tag", "b", "--feed",
                   source.url, "--backfill")
    [webhook] = json.loads(succeed(tidings, "webhook", "list", "--json"))["webhooks"]
    assert [webhook[name]
            for name in ("every", "tag", "feed", "backfill")] == [21600, ["a", "b"], feed["id"], True]
    said += succeed(tidings, "webhook", "test", webhook["id"]) + succeed(tidings, "webhook")
    assert matrix.messages == ["A test from tidings!"] and "matrix" in said and SECRET not in said

    matrix.answers = [Response(403, "not in the room\x1b[31m")]
    refused = tidings.command("webhook", "test", webhook["id"])
    assert refused.returncode == 1 and "403: not in the room" in refused.stderr
    assert "\x1b" not in refused.stderr
    succeed(tidings, "webhook", "remove", webhook["id"])
    assert "whsec_" in succeed(tidings, "webhook", "add", site.url("/hook"))
    for wrong in ["add"], ["add", matrix.url, "--every", "often"], ["add", matrix.url, "--header",
                                                                    "x"], ["pause", "1"]:
        assert tidings.command("webhook", *wrong).returncode == 2
    assert len(tidings.get("/v1/webhooks").json["webhooks"]) == 1


def test_an_output_is_added_listed_and_removed(tidings, site):
    tidings.subscribe(site.feed(entries=["a comet", "a planet"]))
    said = succeed(tidings, "output", "add", "--title", "Sky", "--search", "comet")
    [url] = re.findall(r"http\S+json", said)
    assert [item["title"] for item in fetch(url).json["items"]] == ["a comet"]
    assert said in succeed(tidings, "output", "list") and "Sky" in said
    succeed(tidings, "output", "remove", "1")
    assert fetch(url).status == 404 and tidings.command("output", "remove", "1").returncode == 1
