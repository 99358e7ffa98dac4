"""What real feeds do over the years repeats no article, and brings no old one as news."""
import time

import pytest

from harness import Response, run

MINUTE, HOUR, DAY = 60, 3600, 86400
NOW = int(time.time())
MIDNIGHT = NOW // DAY * DAY - 3 * DAY
NOON = MIDNIGHT + 12 * HOUR
LONG = "<p>The morning ferry leaves ten minutes earlier from the first of April.</p>"
SHORT = '<p class="lead"><a href="https://site.example/a/long/address/is/no/text">No warnings.</a></p>'
RELEASE = '<enclosure url="https://site.example/app-{}.zip" length="{}"/>'


@pytest.fixture(autouse=True)
def sound_store(tidings):
    yield
    assert run("check", "--data", tidings.data).returncode == 0


class Blog:
    def __init__(self, tidings, site, others=2, **fields):
        self.tidings, self.source, self.feed = tidings, site.feed(format="rss", **fields), None
        for number in range(others):
            self.add(f"post {number}", published=NOON - DAY + number)

    def add(self, title, **fields):
        return self.source.add_entry(title, **fields)

    def poll(self):
        """What the poll brings: news, backfill or updated, each with its title."""
        head = self.tidings.get("/v1/items", limit=1).expect(200)["head"]
        self.feed = self.tidings.refresh(self.feed) if self.feed else self.tidings.subscribe(self.source)
        return [("updated" if item["event"] != "new" else "backfill" if item["backfill"] else "news",
                 item["title"]) for item in self.tidings.items(after=head, updates=True)]


@pytest.mark.parametrize("others, text, date, new_date, result", [
    (2, LONG, NOON, NOON, "updated"),
    (0, LONG, NOON, NOON, "updated"),
    (2, LONG, MIDNIGHT, MIDNIGHT, "updated"),
    (0, LONG, MIDNIGHT, MIDNIGHT, "news"),
    (2, SHORT, NOON, NOON, "news"),
    (2, LONG, NOON, NOON + 1, "news"),
], ids=["slug", "alone", "day", "alone and day", "short text", "new date"])
def test_a_new_address_with_the_same_date_and_a_long_text(tidings, site, others, text, date, new_date,
                                                          result):
    blog = Blog(tidings, site, others)
    entry = blog.add("Fery", id=None, content=text, published=date)
    blog.poll()
    entry.title, entry.link, entry.published = "Ferry", "https://site.example/ferry", new_date
    assert blog.poll() == [(result, "Ferry")]


def test_a_second_address_beside_the_first_is_another_article(tidings, site):
    blog = Blog(tidings, site)
    blog.add("Leeds", content=LONG, published=NOON)
    blog.poll()
    blog.add("York", content=LONG, published=NOON)
    assert blog.poll() == [("news", "York")]


def test_an_entry_that_is_listed_twice_is_one_item(tidings, site):
    blog = Blog(tidings, site)
    blog.poll()
    notice = {"id": "notice", "link": "https://site.example/notice", "content": LONG}
    blog.add("Notice", published=NOON, extra=RELEASE.format(1, 100), **notice)
    blog.add("Notice", published=NOON, extra=RELEASE.format(1, 104), **notice)
    stamped = blog.add("Notice", published=time.time() - MINUTE, extra=RELEASE.format(1, 100), **notice)
    assert blog.poll() == [("news", "Notice")]
    stamped.published += MINUTE
    assert blog.poll() == []


def test_issues_that_differ_only_by_date_all_come_even_one_that_is_polled_at_once(tidings, site):
    blog = Blog(tidings, site)
    blog.poll()
    for published in NOON, NOON + DAY, time.time():
        blog.add("Weekly", id=None, link="https://site.example/weekly", content=LONG, published=published)
    assert blog.poll() == [("news", "Weekly")] * 2
    tidings.restart(advance=10 * MINUTE)
    blog.poll()
    assert tidings.titles().count("Weekly") == 3


@pytest.mark.parametrize("others, changes, result", [
    (2, {}, []),
    (2, {"content": "Rain."}, [("news", "Forecast")]),
    (0, {}, [("news", "Forecast")]),
], ids=["redated", "other text", "alone"])
def test_a_new_date_and_id_under_the_same_link_and_title(tidings, site, others, changes, result):
    blog = Blog(tidings, site, others)
    entry = blog.add("Forecast", id="tag:monday", published=NOON)
    blog.poll()
    vars(entry).update(id="tag:tuesday", published=NOON + DAY, **changes)
    assert blog.poll() == result


def test_a_release_that_is_built_again_is_known_by_its_enclosure(tidings, site):
    blog = Blog(tidings, site, others=0)
    for number in range(2):
        entry = blog.add(f"1.{number}", id=None, link="https://site.example/", content=None,
                         published=NOON + number, extra=RELEASE.format(number, 100))
    blog.poll()
    entry.published, entry.extra = NOON + HOUR, RELEASE.format(1, 104)
    assert blog.poll() == [("updated", "1.1")]


def rewrite(entry, later):
    entry.title, entry.content = f"Found {entry.title}", f"Now about {entry.title}."
    entry.link, entry.published = entry.link + "-found", entry.published + later


@pytest.mark.parametrize("others, id, later, result", [
    (2, "a81f03c2", 23 * HOUR, "updated"),
    (2, "a81f03c2", 25 * HOUR, "news"),
    (2, "7", HOUR, "news"),
    (2, "headline-7", HOUR, "news"),
    (2, "story-48213", HOUR, "updated"),
    (0, "latest", HOUR, "news"),
], ids=["within a day", "later", "a counter", "a named counter", "a large number", "alone"])
def test_a_developing_story_keeps_only_its_id(tidings, site, others, id, later, result):
    blog = Blog(tidings, site, others)
    entry = blog.add("walker", id=id, published=NOON)
    blog.poll()
    rewrite(entry, later)
    assert blog.poll() == [(result, "Found walker")]


def test_a_developing_story_may_be_pushed(tidings, site, hub):
    blog = Blog(tidings, site, hub=hub)
    blog.poll()
    rewrite(blog.source.entries[0], HOUR)
    hub.publish(blog.source.entries[0]).expect(204)
    assert tidings.titles() == ["post 0", "Found post 1"]


def test_ids_that_were_reused_or_all_change_their_articles_make_no_developing_story(tidings, site):
    blog = Blog(tidings, site, others=3)
    blog.poll()
    for entry in blog.source.entries:
        rewrite(entry, HOUR)
    assert [kind for kind, _ in blog.poll()] == ["news"] * 3
    for number in range(6):
        blog.add(f"other {number}")
    blog.poll()
    rewrite(blog.source.entries[-1], HOUR)
    assert blog.poll() == [("news", "Found Found post 0")]


@pytest.mark.parametrize("newest, ages, result", [
    (1, [40], "backfill"),
    (1, [20], "news"),
    (400, [50, 40], "news"),
    (400, [60, 50, 40], "backfill"),
    (400, [60, 50, 20], "news"),
], ids=["pinned", "not old", "slow publisher", "archive", "only two are old"])
@pytest.mark.parametrize("via", ["poll", "push"])
def test_old_entries_are_backfill_wherever_they_are_listed(tidings, site, hub, via, newest, ages, result):
    blog = Blog(tidings, site, others=0, hub=hub)
    blog.add("known", published=NOW - newest * DAY)
    blog.poll()
    added = [blog.add(str(age), published=NOW - age * DAY) for age in ages] + [blog.add("fresh")]
    blog.poll() if via == "poll" else hub.publish(*added).expect(204)
    assert [item["backfill"] for item in tidings.items()[1:]] == [result == "backfill"] * len(ages) + [False]


def test_an_archive_that_takes_several_steps_is_backfill_to_its_end(tidings, site):
    blog = Blog(tidings, site, others=0)
    blog.add("known", published=NOW - 400 * DAY)
    blog.poll()
    for number in range(1001):
        blog.add(str(number), published=NOW - 100 * DAY + number)
    assert {kind for kind, _ in blog.poll()} == {"backfill"}


def test_what_was_published_during_a_long_outage_is_news(tidings, site):
    blog = Blog(tidings, site)
    blog.poll()
    site.route(blog.source.path, Response(500))
    tidings.restart(advance=90 * DAY)
    blog.poll()
    for number in range(3):
        blog.add(str(number), published=NOW + (number + 1) * DAY)
    site.route(blog.source.path, blog.source)
    blog.poll()
    assert tidings.titles(backfill=False) == ["0", "1", "2"]


def test_an_empty_first_fetch_does_not_use_up_the_backfill(tidings, site):
    blog = Blog(tidings, site, others=0)
    assert blog.poll() == blog.poll() == []
    tidings.restart()
    blog.add("undated", published=None)
    blog.add("earlier", published=NOW - HOUR - 1)
    blog.add("first post")
    assert blog.poll() == [("backfill", "undated"), ("backfill", "earlier"), ("news", "first post")]
    blog.add("undated too", published=None)
    assert blog.poll() == [("news", "undated too")]
