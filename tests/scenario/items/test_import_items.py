"""Old articles come in from other readers: each once, and with no alert."""
import base64
import gzip
import json
import os
import pty
import subprocess

import pytest

from durability.checks import check_store
from harness import BINARY, Response, redirect, wait_for
from harness.exports import SECRET, freshrss, google_reader, miniflux
from harness.program import environment

DAY = 86400
LONG_AGO = 1600000123
READERS = pytest.mark.parametrize("reader", [miniflux, freshrss, google_reader])

# What each kind of publisher gives its nth entry.
HABITS = {
    "careful": lambda n: {},
    "undated": lambda n: {"published": None},
    "days for dates": lambda n: {"published": 18000 * DAY},
    "no ids": lambda n: {"id": None},
    "no links": lambda n: {"link": None},
    "only words": lambda n: {"id": None, "link": None, "published": None},
    "one link": lambda n: {"link": "https://example.org/"},
    "tracked links": lambda n: {"link": f"https://example.org/{n}?ref=example.org&utm_source=rss"},
    "ids outside ASCII": lambda n: {"id": f"urn:記事:{n}?a&b", "published": None},
}


def write(source, count, start=0, habit="careful"):
    return [source.add_entry(f"{source.path} {habit} {n}",
                             **{"published": LONG_AGO + 3600 * n, **HABITS[habit](n)})
            for n in range(start, start + count)]


def export(reader, entries):
    return json.dumps({"entries" if reader is miniflux else "items": [reader(entry) for entry in entries]})


def bring(tidings, text, *flags, status=0):
    done = tidings.command("import-items", "-", "--json", *flags, input=text)
    assert done.returncode == status, done.stderr
    assert SECRET not in done.stdout + done.stderr
    return json.loads(done.stdout)


def counts(outcome):
    return outcome["added"], outcome["existing"]


def alerts(tidings, **filters):
    events = tidings.items(updates=True, backfill=False, **filters)
    return [(event["event"], event.get("title")) for event in events]


def titles_of(entries):
    return sorted(entry.title for entry in entries)


@READERS
def test_each_article_is_there_once_whenever_its_feed_lists_it(tidings, site, reader):
    everything, feeds = [], []
    for habit in HABITS:
        source = site.feed()
        gone, later, listed = (write(source, 3, start, habit) for start in (0, 3, 6))
        source.entries = listed[::-1]
        feeds.append((source, tidings.subscribe(source), later))
        everything += gone + later + listed
    text = export(reader, everything)

    assert counts(bring(tidings, text)) == (6 * len(HABITS), 3 * len(HABITS))
    assert counts(bring(tidings, text)) == (0, len(everything))
    keys = {item["title"]: item["key"] for item in tidings.items()}
    for source, feed, later in feeds:
        source.entries += later
        for source.title in "One", "Two":
            tidings.refresh(feed)
    assert counts(bring(tidings, text)) == (0, len(everything))
    assert sorted(tidings.titles()) == titles_of(everything)
    assert {item["title"]: item["key"] for item in tidings.items()} == keys
    assert alerts(tidings) == []

    source, feed, later = feeds[0]
    later[0].title = "Corrected"
    source.add_entry("News")
    tidings.refresh(feed)
    assert alerts(tidings) == [("updated", "Corrected"), ("new", "News")]
    check_store(tidings)
    assert SECRET.encode() not in (tidings.data / "data.mdb").read_bytes() and SECRET not in tidings.log


def test_two_readers_exports_of_one_feed_do_not_double_it(tidings, site):
    source = site.feed()
    tidings.subscribe(source)
    entries = write(source, 40)
    for reader, added in (miniflux, 40), (google_reader, 0), (freshrss, 0):
        assert bring(tidings, export(reader, entries))["added"] == added


@READERS
def test_bulletins_with_one_title_and_link_stay_apart(tidings, site, reader):
    source = site.feed()
    feed = tidings.subscribe(source)
    for day in range(4):
        entry = source.add_entry("Weather", link="https://example.org/", content=f"<p>{day} degrees</p>",
                                 published=(18000 + day) * DAY)
        source.entries = [entry]
        if day < 3:
            assert counts(bring(tidings, export(reader, [entry]))) == (1, 0)
    assert tidings.refresh(feed)["items"] == 4


@pytest.mark.parametrize("content", ["<p>Short</p>", None])
def test_a_push_is_no_news_and_a_summary_does_not_replace_a_fetched_text(tidings, site, hub, content):
    source = site.feed(hub=hub)
    feed = tidings.wait_for_push_state(tidings.subscribe(source))
    entry = source.add_entry("Story", content=None, summary=content)
    whole = "<p>" + "The whole story. " * 20 + "</p>"
    bring(tidings, json.dumps({**miniflux(entry), "content": whole}))
    hub.publish(entry).expect(204)
    for source.title in "One", "Two":
        tidings.refresh(feed)
    [item] = tidings.items(updates=True)
    assert (item["content_html"], item["via"], item["backfill"]) == (whole, "import", True)


def test_neither_a_webhook_nor_an_outputs_subscriber_hears_of_it(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    tidings.post("/v1/webhooks", {"url": site.route("/hook", Response(204)), "updates": True}).expect(201)
    topic = tidings.post("/v1/outputs", {}).expect(201)["urls"]["atom"]
    callback = site.route("/callback", lambda request: Response(200, request.query.get("hub.challenge", "")))
    form = f"hub.mode=subscribe&hub.topic={topic}&hub.callback={callback}"
    tidings.post("/hub", body=form.encode(),
                 headers={"Content-Type": "application/x-www-form-urlencoded"}).expect(202)
    wait_for(lambda: tidings.get("/v1/outputs").json["outputs"][0]["leases"])

    bring(tidings, export(miniflux, [source.add_entry("Imported")]))
    source.add_entry("News")
    tidings.refresh(feed)
    for path in "/hook", "/callback":
        wait_for(lambda: any(b"News" in request.body for request in site.requests_to(path)))
        assert not any(b"Imported" in request.body for request in site.requests_to(path))


@pytest.mark.settings(keep_days=2, clock_settle="1ms")
def test_a_pruned_article_does_not_come_back(tidings, site):
    source = site.feed()
    feed = tidings.subscribe(source)
    text = export(miniflux, write(source, 3))
    bring(tidings, text)
    tidings.restart(advance=5 * DAY)
    tidings.refresh(feed)
    tidings.restart(advance=5 * DAY)
    wait_for(lambda: not tidings.items())
    assert counts(bring(tidings, text)) == (0, 3)
    source.title = "Another"
    assert tidings.refresh(feed)["items"] == 0


@pytest.mark.settings(keep_days=2, keep_latest=2, clock_settle="1ms")
def test_keep_latest_does_not_spare_an_archive_instead_of_the_newest(tidings, site):
    source = site.feed()
    entries = write(source, 10)
    source.entries = entries[7:]
    tidings.subscribe(source)
    bring(tidings, export(miniflux, entries))
    tidings.restart(advance=5 * DAY)
    wait_for(lambda: len(tidings.items()) <= 4)
    assert sorted(tidings.titles()) == titles_of(entries[5:7] + entries[8:])
    check_store(tidings)


@pytest.mark.parametrize("reader", [miniflux, freshrss])
def test_a_tombstone_deletes_an_article_that_was_only_imported(tidings, site, reader):
    source = site.feed()
    feed = tidings.subscribe(source)
    entries = write(source, 2)
    bring(tidings, export(reader, entries))
    source.entries = []
    source.extra = f'<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="{entries[0].id}"/>'
    for source.title in "One", "Two":
        tidings.refresh(feed)
    assert counts(bring(tidings, export(reader, entries))) == (0, 2)
    assert (tidings.titles(), alerts(tidings)) == ([entries[1].title], [("deleted", None)])
    check_store(tidings)


def test_the_route_takes_a_feed_and_changes_nothing(tidings, site):
    source = site.feed(entries=["kept"])
    path = f"/v1/feeds/{tidings.subscribe(source)['id']}/items"
    [before] = tidings.items()
    source.entries[0].title = "edited"
    source.extra = ('<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" '
                    f'ref="{source.entries[0].id}"/>')
    write(source, 2500)
    assert tidings.post(path, body=source.render()).expect(200) == {"added": 2500, "existing": 1}
    assert tidings.post(path, body=source.render(format="rss")).expect(200) == {"added": 0, "existing": 2501}
    first, *rest = tidings.items(updates=True)
    assert first == before and {(item["via"], item["backfill"]) for item in rest} == {("import", True)}

    for body in b"", b"<html><body>Hello</body></html>", export(miniflux, source.entries[:1]).encode():
        assert tidings.post(path, body=body).expect(422)["code"] == "not_a_feed"
    tidings.post("/v1/feeds/99/items", body=source.render()).expect(404)
    writer = tidings.client(tidings.post("/v1/tokens", {"scope": "write"}).expect(201)["token"])
    writer.post(path, body=source.render(source.entries[:1])).expect(403)


@pytest.mark.parametrize("imports_first", [True, False])
def test_a_merged_feed(tidings, site, imports_first):
    old, new = site.feed(), site.feed()
    entries = write(old, 6)
    old.entries, new.entries = entries[3:5], entries[4:]
    feed, target = tidings.subscribe(old, subscriber="ann"), tidings.subscribe(new, subscriber="bob")
    if imports_first:
        assert counts(bring(tidings, export(miniflux, entries))) == (4, 2)
    site.route(old.path, redirect(301, new.url))
    assert tidings.refresh(feed)["merged_into"] == target["id"]
    cursor = tidings.get("/v1/items").json["head"]
    bring(tidings, export(miniflux, entries))
    new.entries = entries
    tidings.refresh(target)
    for name in "ann", "bob":
        assert sorted(tidings.titles(subscriber=name)) == titles_of(entries)
        assert alerts(tidings, subscriber=name, after=cursor) == []
    entries[0].title = "Corrected"
    tidings.refresh(target)
    assert alerts(tidings, subscriber="ann", after=cursor) == [("updated", "Corrected")]


def test_a_moved_feed_is_found_by_either_address(tidings, site):
    old, new = site.feed(), site.feed()
    feed = tidings.subscribe(old)
    site.route(old.path, redirect(301, new.url))
    tidings.refresh(feed)
    assert counts(bring(tidings, export(miniflux, write(old, 2) + write(new, 2, 2)))) == (4, 0)
    assert tidings.feed(feed)["items"] == 4


def test_private_feeds_at_one_address_get_only_their_own(tidings, site):
    source = site.feed()
    for name in "ann", "bob":
        tidings.subscribe(source, subscriber=name, auth={"username": name, "password": "p"})
    article = miniflux(*write(source, 1))
    address = source.url.replace("//", f"//ann:{SECRET}@")
    article.update(feed={"feed_url": address}, url=f"{address}/1", content=f'<img src="{address}/1.png">')
    outcome = bring(tidings, json.dumps(article), status=1)
    assert outcome["left_out"] == [{"feed": source.url, "articles": 1, "reason": "ambiguous"}]
    assert counts(bring(tidings, json.dumps(article), "--subscriber", "ann")) == (1, 0)
    [item] = tidings.items(subscriber="ann")
    assert item["url"] == f"{source.url}/1" and SECRET not in json.dumps(item)
    assert tidings.items(subscriber="bob") == []


def test_it_reports_feeds_that_are_not_followed_and_a_partial_export(tidings, site):
    source = site.feed()
    source.url += f"?id=7&password={SECRET}"
    text = json.dumps({"total": 250, "entries": [miniflux(entry) for entry in write(source, 2)]})
    done = tidings.command("import-items", "-", input=text)
    assert done.returncode == 0 and "Miniflux has 250 articles" in done.stderr
    assert done.stdout == (f"Not followed: {site.url(source.path)}?id=7&password=... (2 articles)\n"
                           "0 added, 0 existing, 2 left out.\n")


def test_media_no_longer_go_through_miniflux(tidings, site):
    source = site.feed()
    tidings.subscribe(source)
    original = "http://example.org/a.mp3?b=1"
    proxied = f"http://localhost/proxy/{'A' * 43}=/{base64.urlsafe_b64encode(original.encode()).decode()}"
    bring(tidings, json.dumps({**miniflux(*write(source, 1)), "author": "Ann", "tags": ["tea"],
                               "content": f'<img src="{proxied}"><a href="http://example.org/proxy/x">x</a>',
                               "enclosures": [{"url": proxied, "mime_type": "audio/mpeg", "size": 5}]}))
    [item] = tidings.items()
    assert item["attachments"] == [{"url": original, "mime_type": "audio/mpeg", "size_in_bytes": 5}]
    assert original in item["content_html"] and "http://example.org/proxy/x" in item["content_html"]
    assert (item["authors"], item["tags"]) == ([{"name": "Ann"}], ["tea"])


def test_its_own_lines_go_to_another_server(tidings, make_tidings, site):
    sources = [site.feed(title=habit) for habit in HABITS]
    for source in sources:
        write(source, 3, habit=source.title)
        tidings.subscribe(source)
    items = tidings.items(feed_events=True)
    lines = "".join(json.dumps(item) + "\n" for item in items)
    assert counts(bring(tidings, lines)) == (0, 3 * len(sources))

    other = make_tidings()
    for source in reversed(sources):
        entries, source.entries = source.entries, source.entries[:1]
        other.subscribe(source)
        source.entries = entries
    assert counts(bring(other, lines)) == (2 * len(sources), len(sources))
    for feed in other.get("/v1/feeds").json["feeds"]:
        other.refresh(feed)
        assert sorted(other.titles(feed)) == [each for each in tidings.titles() if feed["title"] in each]
    assert alerts(other) == []


@pytest.mark.parametrize("form", ["pipe", "files", "files, newest first", "no revisions"])
def test_of_its_own_lines_the_latest_about_each_item_counts(tidings, make_tidings, site, tmp_path, form):
    source = site.feed(title="News")
    other = make_tidings()
    other.subscribe(source)
    edited, deleted, restored, *rest = write(source, 1100)  # more than a batch
    feed = tidings.subscribe(source)
    parts = [tidings.items(updates=True)]

    def archive():
        tidings.refresh(feed)
        parts.append(tidings.items(updates=True, after=parts[-1][-1]["cursor"]))

    def tombstone(entry):
        return (f'<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="{entry.id}" '
                'when="2021-01-01T00:00:00Z"/>')
    edited.title = "Corrected"
    source.entries, source.extra = [edited], tombstone(deleted) + tombstone(restored)
    archive()
    edited.title, restored.title, restored.published = "Corrected again", "Restored", 19000 * DAY
    source.entries, source.extra = [edited, restored], ""
    archive()
    assert [sorted(event["event"] for event in part) for part in parts[1:]] == [
        ["deleted", "deleted", "updated"], ["updated", "updated"]]

    files = [tmp_path / f"{number}.jsonl" for number in range(len(parts))]
    for file, part in zip(files, parts):
        lines = [{**event, "revision": None} for event in part] if form == "no revisions" else part
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    text = "".join(file.read_text() for file in files)
    operands = {"files": files, "files, newest first": files[::-1]}.get(form, ["-"])
    done = other.command("import-items", *operands, input=text)
    assert (done.returncode, done.stdout) == (0, "Not imported: 1 deleted article\n"
                                                 "1099 added, 0 existing, 1 left out.\n")
    assert sorted(other.titles()) == titles_of([edited, restored, *rest])
    assert bring(other, text) == {"added": 0, "existing": 1099, "deleted": 1, "unreadable": 0, "left_out": []}


def test_a_deletion_spares_another_servers_item_with_the_same_key(tidings, site):
    one, two = site.feed(), site.feed()
    for source in one, two:
        tidings.subscribe(source)
    line = {"id": "1", "key": "1-9f1c0a9e44b07f32", "event": "new", "revision": 1}
    lines = [{**line, "feed_url": one.url, "title": "Gone"}, {**line, "feed_url": two.url, "title": "Kept"},
             {**line, "feed_url": one.url, "event": "deleted", "revision": 2}]
    bring(tidings, "\n".join(map(json.dumps, lines)))
    assert tidings.titles() == ["Kept"]


def test_only_its_own_lines_need_a_temporary_folder(tidings, site, tmp_path):
    source = site.feed()
    tidings.subscribe(source)
    env = {"TMPDIR": str(tmp_path / "absent")}
    done = tidings.command("import-items", "-", input=export(miniflux, write(source, 1)), env=env)
    assert done.returncode == 0
    done = tidings.command("import-items", "-", input=json.dumps(tidings.items()), env=env)
    assert done.returncode == 1 and env["TMPDIR"] in done.stderr and "set TMPDIR" in done.stderr


def test_its_own_lines_keep_an_episodes_fields(tidings, site):
    source = site.feed()
    tidings.subscribe(source)
    url = "https://example.org/a"
    podcast = {"episode": 4.5, "episode_display": "IV", "season": 2, "season_name": "Tea", "type": "bonus",
               "explicit": False, "chapters_url": url,
               "chapters": [{"start_in_seconds": 61.5, "title": "One", "url": url, "image": url}],
               "transcripts": [{"url": url, "mime_type": "text/vtt", "language": "en", "rel": "captions"}],
               "persons": [{"name": "Ann", "role": "host", "group": "cast", "url": url, "avatar": url}]}
    unusable = {"chapters": [{"start_in_seconds": -1e300}, 7], "transcripts": [{"url": "javascript:x"}],
                "persons": "Ann", "chapters_url": "javascript:x"}
    lines = [{"id": "1", "title": "One", "podcast": podcast, "comments_url": url},
             {"id": "2", "title": "Two", "podcast": unusable, "comments_url": "javascript:x"}]
    bring(tidings, "\n".join(json.dumps({**line, "feed_url": source.url}) for line in lines))
    assert {item["id"]: (item.get("podcast"), item.get("comments_url")) for item in tidings.items()} == {
        "1": (podcast, url), "2": (None, None)}


def test_files_as_people_save_them(tidings, site):
    source = site.feed()
    tidings.subscribe(source)

    def page(articles, **options):
        return json.dumps({"total": 2, "entries": articles}, ensure_ascii=False, **options)
    forms = [
        lambda articles: page(articles, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda articles: page(articles).encode("utf-16"),
        lambda articles: page(articles).encode("cp1252"),
        lambda articles: "HTTP/1.1 200 OK\r\n\r\n" + page(articles),
        lambda articles: page(articles[:1]) + page(articles),
        lambda articles: f"[{page(articles[:1])},{page(articles[1:])}]",
        json.dumps,
        lambda articles: "\n\n".join(json.dumps(article, indent=1) for article in articles),
    ]
    for number, form in enumerate(forms):
        entries = write(source, 2, 2 * number)
        for entry in entries:
            entry.title += ' café {"items": [\\'
        assert bring(tidings, form([miniflux(entry) for entry in entries]))["added"] == 2, number
    assert sorted(tidings.titles()) == titles_of(source.entries)


def test_damage_is_named_and_loses_nothing_else(tidings, site):
    source = site.feed()
    tidings.subscribe(source)
    lines = [json.dumps(miniflux(entry)) for entry in write(source, 5)]
    huge = json.dumps({"hash": "0", "content": "x" * (8 << 20)})
    for text, added, message in [
        ("\n".join([lines[0], lines[1][:-8], lines[2]]), 2, "line 2: the line is cut short"),
        ('{"entries": [' + lines[3] + ",\n" + lines[1][:50], 1, "line 2: the file is cut short"),
        (huge + lines[4], 1, "larger than 8 MiB"),
        ('{"error_message": "Access Unauthorized"}', 0, "no article of Miniflux"),
        ("<opml/>", 0, "'tidings import' reads OPML"),
        ("", 0, "the file is empty"),
        (gzip.compress(b"{}"), 0, "zcat"),
        (b"PK\3\4", 0, "ZIP"),
    ]:
        before = len(tidings.items())
        done = tidings.command("import-items", "-", input=text)
        assert done.returncode == 1 and message in done.stderr and SECRET not in done.stderr
        assert len(tidings.items()) - before == added


def test_a_terminal_shows_a_progress_bar(tidings, site, tmp_path):
    source = site.feed()
    tidings.subscribe(source)
    (tmp_path / "entries.json").write_text(export(miniflux, write(source, 3)))
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown:
        subprocess.run([BINARY, "import-items", tmp_path / "entries.json", "--server", tidings.url],
                       env=environment({"TIDINGS_TOKEN": tidings.token}), check=True, stderr=terminal)
        os.close(terminal)
        text = shown.read(1000)
    assert b"#] 100%" in text
