"""The programs of docs/recipes.md, taken from that page and run."""
import contextlib
import json
import re
import sqlite3
import subprocess
import sys

import pytest

from chatting import only
from harness import ROOT, Response, fetch, wait_for
from harness.chats import SECRET, Discord, Postmark, Teams
from harness.program import environment

TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}"/>'


@pytest.fixture
def start(tidings, tmp_path):
    """start("name.py", *arguments, **variables) runs the block of that name, until the test ends at most."""
    page = (ROOT / "docs" / "recipes.md").read_text()
    for name, code in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(code)

    with contextlib.ExitStack() as stack:
        def start_recipe(name, *arguments, stdin=None, stdout=None, **variables):
            process = stack.enter_context(subprocess.Popen(
                [sys.executable if name.endswith(".py") else "sh", name, *arguments], cwd=tmp_path,
                stdin=stdin, stdout=stdout,
                env=environment({"TIDINGS_URL": tidings.url, "TIDINGS_TOKEN": tidings.token, **variables})))
            stack.callback(process.kill)
            return process
        yield start_recipe


@only(Discord)
def test_youtube_to_discord(tidings, site, hub, chat, start):
    feed = site.feed(hub=hub, title="Ann's_channel", entries=["old"])
    for _ in range(2):
        assert start("youtube.sh", FEED_URL=feed.url, CHAT_URL=chat.url, ROLE_ID="42").wait() == 0
    assert len(tidings.get("/v1/webhooks").json["webhooks"]) == 1
    media = ('<group xmlns="http://search.yahoo.com/mrss/"><thumbnail url="https://i.example/a_b.jpg"/>'
             '<description>All about it</description></group>')
    short = feed.add_entry("Short", link="https://www.youtube.com/shorts/c")
    video = feed.add_entry("Hi @everyone", link="https://www.youtube.com/watch?v=a_b", content=None,
                           extra=media)
    hub.publish(video, short).expect(204)

    assert wait_for(lambda: chat.messages) == ["Ann's_channel has a new video"] and chat.pinged == ["42"]
    assert chat.bodies[0]["embeds"] == [{
        "title": "Hi @\u200beveryone", "url": video.link, "description": "All about it",
        "image": {"url": "https://i.example/a_b.jpg"},
        "timestamp": tidings.items(q="everyone")[0]["date_published"]}]


@only(Teams)
def test_status_pages_to_teams(tidings, site, chat, start):
    feed = site.feed(entries=["old"])
    assert start("status.sh", FEED_URL=feed.url, CHAT_URL=chat.url, SERVICE="Mail").wait() == 0
    [followed] = tidings.get("/v1/feeds").json["feeds"]
    incident = feed.add_entry("Outage", content="<p>Investigating</p>")
    tidings.refresh(followed)
    assert wait_for(lambda: chat.messages) == [f"Mail: Outage\nInvestigating\n{incident.link}"]
    incident.content, incident.updated = "<p>Resolved</p>" + incident.content, incident.published + 1
    tidings.refresh(followed)
    assert wait_for(lambda: chat.messages[1:]) == [
        f"Mail: Updated: Outage\nResolved\nInvestigating\n{incident.link}"]


@only(Postmark)
def test_mail(chat, publish, start):
    assert start("mail.sh", MAIL_URL=chat.url, MAIL_TOKEN=SECRET, MAIL_TO="ann@example.com").wait() == 0
    _, comet = publish("A planet", 'A "comet"', content="<p>One &amp; all</p><p>Two</p>")
    assert wait_for(lambda: chat.messages) == [f"One & all\n\nTwo\n\n{comet.link}"]
    assert (chat.bodies[0]["To"], chat.bodies[0]["Subject"]) == ("ann@example.com", 'The Times: A "comet"')


@pytest.mark.settings(webhook_retry_first="50ms", webhook_retry_max="200ms")
def test_the_chat_alert(tidings, site, hub, make_port, start):
    tidings.subscribe(site.feed(hub=hub))
    port = make_port()
    assert start("subscribe.sh", PORT=str(port.number)).wait() == 0
    comet = site.add_entry("A comet <!channel>")
    hub.publish(site.add_entry("A planet"), comet).expect(204)

    start("alert.py", PORT=str(port.number), CHAT_URL=site.route("/chat", Response(200)))
    wait_for(lambda: tidings.get("/v1/webhooks").expect(200)["webhooks"][0]["status"]["lag"] == 0)
    assert [post.json
            for post in site.requests_to("/chat")] == [{"text": f"A comet &lt;!channel&gt; {comet.link}"}]
    assert fetch(port.url, "POST", json={"data": {"items": []}}).status == 401


def test_the_sync_loop(tidings, site, hub, tmp_path, start):
    def titles():
        with contextlib.closing(sqlite3.connect(tmp_path / "reader.db")) as db:
            with contextlib.suppress(sqlite3.OperationalError):
                return {title for title, in db.execute("select title from items")}

    bobs = site.feed(entries=["not hers"])
    tidings.subscribe(bobs, subscriber="bob")
    feed = site.feed(hub=hub, entries=["stays", "edited", "deleted"])
    tidings.subscribe(feed, subscriber="ann")
    deleted, edited, _ = feed.entries
    hub.lease(feed)
    reader = start("sync.py", "ann")
    wait_for(lambda: titles() == {"stays", "edited", "deleted"})

    joined = tidings.subscription(bobs, subscriber="ann")
    wait_for(lambda: titles() == {"stays", "edited", "deleted", "not hers"})
    tidings.delete(f"/v1/subscriptions/{joined['id']}").expect(204)

    tidings.restart()
    edited.title, edited.updated = "corrected", edited.published + 60
    hub.publish(edited).expect(204)
    wait_for(lambda: titles() == {"stays", "corrected", "deleted"})

    reader.kill()
    feed.extra = TOMBSTONE.format(deleted.id)
    hub.publish(feed.add_entry("new")).expect(204)
    start("sync.py", "ann")
    wait_for(lambda: titles() == {"stays", "corrected", "new"})


def test_the_timeline(tidings, site, start):
    def shown(*arguments):
        reader = start("timeline.py", *arguments, stdout=subprocess.PIPE, TIDINGS_TOKEN=token)
        return [line.split("\t") for line in reader.communicate()[0].decode().splitlines()]

    token = tidings.post("/v1/tokens", {"scope": "read", "subscriber": "ann"}).expect(201)["token"]
    tidings.subscribe(site.feed(entries=["not hers"]), subscriber="bob")
    for name, days in ("Even", range(0, 24, 2)), ("Thirds", range(0, 36, 3)):
        feed = site.feed(title=name)
        for day in days:
            feed.add_entry(f"day {day}", published=10**9 + day * 86400, link=f"https://news.test/{day}")
        tidings.subscribe(feed, subscriber="ann", tags=[name])
    feed.add_entry("day 1", published=10**9 + 86400)
    tidings.refresh(tidings.subscribe(feed, subscriber="ann", tags=[name]))

    *first, [more] = shown()
    days = sorted({1, *range(0, 24, 2), *range(0, 36, 3)}, reverse=True)
    assert [line[2] for line in first + shown(more)] == [f"day {day}" for day in days]
    assert first[0][:4] == ["2001-10-12", "Thirds", "day 33", "https://news.test/33"]
    assert shown(f"key={first[5][4]}", f"key={first[0][4]}") == [first[0], first[5]]
    assert len(shown("tag=Even")) == 12


def test_the_archive(tidings, site, tmp_path, start):
    archive = tmp_path / "items.jsonl"
    tidings.subscribe(site.feed(entries=[f"entry {number}" for number in range(1200)]))
    assert start("archive.sh").wait() == 0
    archive.write_bytes(archive.read_bytes()[:-20])
    tidings.subscribe(site.feed(entries=["later"]))
    for _ in range(2):
        assert start("archive.sh").wait() == 0
    assert [json.loads(line) for line in archive.read_text().splitlines()] == tidings.items()


def test_podping(tidings, site, start, tmp_path):
    sources = [site.feed(), site.feed()]
    for source in sources:
        tidings.subscribe(source)
        source.add_entry(source.path)
    pings = [{"iris": ["ipns://show", site.url("/unknown"), sources[0].url]}, {"urls": [sources[1].url]}]
    message = {"t": "podping", "p": [{"p": ping} for ping in pings]}
    (tmp_path / "relay").write_text('{"t": "init"}\n' + json.dumps(message))
    with (tmp_path / "relay").open() as relay:
        assert start("podping.sh", stdin=relay).wait() == 0
    wait_for(lambda: sorted(tidings.titles()) == [source.path for source in sources])
