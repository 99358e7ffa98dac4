"""Random publishers, each with two habits, give every article exactly once if the evidence allows it.

A publisher's entries have up to five clues. A habit makes some of them change for one article (unsteady), or
recur in several (shared). The articles are known, so the items can be counted against them.
"""
import os
import random
import time
from collections import Counter
from dataclasses import dataclass, field

import pytest

from harness import run

HOUR, DAY = 3600, 86400
START = int(time.time()) // DAY * DAY - 90 * DAY
ROUNDS, PUBLISHERS = 6, 25


@dataclass
class Habit:
    name: str
    change: object = None  # (entry, round) -> the fields that it changes
    unsteady: set = field(default_factory=set)
    shared: set = field(default_factory=set)
    absent: set = field(default_factory=set)


def from_round_3(**changes):
    return lambda entry, round: {name: change(entry[name]) for name, change in changes.items()
                                 if round >= 3 and entry[name] is not None}


def each_round(name, change):
    return lambda entry, round: {} if entry[name] is None else {name: change(entry[name], round)}


def some_edited(name):
    return lambda entry, round: {name: entry[name] + "!"} if round > entry["number"] % 7 else {}


SHAPES = [
    [Habit("own ids")] * 2 + [Habit("no ids", absent={"id"}), Habit("permalink ids", absent={"id"})],
    [Habit("own links")] * 2 + [Habit("no links", absent={"link"}),
                                Habit("one link", lambda *_: {"link": "https://site.example/"},
                                      shared={"link"})],
    [Habit("exact dates")] * 2 + [Habit("no dates", absent={"published"}),
                                  Habit("days", each_round("published", lambda date, _: date // DAY * DAY),
                                        shared={"published"})],
]
HABITS = [
    Habit("random ids", each_round("id", lambda id, round: f"{id}-{round}"), unsteady={"id"}),
    Habit("new ids", from_round_3(id=lambda id: f"v2-{id}"), unsteady={"id"}),
    Habit("one id", each_round("id", lambda *_: "latest"), shared={"id"}),
    Habit("ids go round", lambda entry, _: {"id": str(entry["number"] % 8)}, shared={"id"}),
    Habit("tracking", each_round("link", lambda link, round: f"{link}?utm_term={round}")),
    Habit("www and slashes", from_round_3(link=lambda link: link.replace("//", "//www.").rstrip("/") + "/")),
    Habit("new domain", from_round_3(link=lambda link: link.replace("site.", "blog.")), unsteady={"link"}),
    Habit("fetch time", each_round("published", lambda _, round: START + 60 * DAY + round * HOUR + 1),
          unsteady={"published"}, shared={"published"}),
    Habit("time zone", from_round_3(published=lambda date: date + HOUR), unsteady={"published"}),
    Habit("titles edited", some_edited("title"), unsteady={"title"}),
    Habit("texts edited", some_edited("content"), unsteady={"content"}),
    Habit("one title", lambda *_: {"title": "Report"}, shared={"title"}),
    Habit("pushes"),
    Habit("shuffles"),
]


def is_decidable(habits, window):
    """Whether steady clues are enough to tell the articles apart, and to know each again."""
    unsteady, shared, absent = (set().union(*(getattr(habit, kind) for habit in habits))
                                for kind in ("unsteady", "shared", "absent"))
    steady = {"id", "link", "published", "title", "content"} - unsteady - absent
    own, differs = steady - shared, unsteady - absent
    alone = window == 1 or any(habit.name == "pushes" for habit in habits)
    if "id" in shared - absent and not {"link", "published"} & own:
        return False
    if not differs and "id" not in shared - absent:
        return bool({"id", "link", "published"} & own) or not alone
    return bool("id" in own and own - {"id"} and len(differs) < 2 + ("link" in own)
                or {"link", "published"} <= own and {"title", "content"} & steady
                and not ({"id", "content"} <= differs and alone)
                or "id" in absent and "link" in own and not alone
                or {"title", "content"} <= own and window > 4 and not alone
                and ("link" in own or "published" in own))


def choose_publisher(chance):
    while True:
        habits = [chance.choice(options) for options in SHAPES] + chance.sample(HABITS, 2)
        window = chance.choice([1, 5, 8])
        if is_decidable(habits, window):
            return habits, window


def served(number, round, habits):
    entry = {"number": number, "id": f"post-{number}", "link": f"https://site.example/{number}",
             "published": START + number * 7 * HOUR + 61, "title": f"Title {number}",
             "content": f"Text {number}."}
    for habit in habits:
        entry.update(habit.change(entry, round) if habit.change else {})
        entry.update(dict.fromkeys(habit.absent))
    if habits[0].name != "own ids":
        entry["id"] = entry["link"] if habits[0].name == "permalink ids" else None
    del entry["number"]
    return entry


@pytest.mark.parametrize("seed", os.environ.get("IDENTITY_SEEDS", "1 2 3 4").split())
def test_each_article_comes_exactly_once(tidings, site, hub, seed):
    chance, wrong = random.Random(seed), []
    for _ in range(PUBLISHERS):
        habits, window = choose_publisher(chance)
        names = [habit.name for habit in habits]
        source = site.feed(format=chance.choice(["rss", "atom"]), hub=hub if "pushes" in names else None)
        feed = None
        for round in range(ROUNDS):
            source.entries.clear()
            for number in range(round, round + window):
                newest = source.add_entry(**served(number, round, habits))
            if "shuffles" in names:
                chance.shuffle(source.entries)
            if feed and "pushes" in names:
                hub.publish(newest).expect(204)
            feed = tidings.refresh(feed) if feed else tidings.subscribe(source)
        found = Counter(item["content_html"].rstrip("!") for item in tidings.items(feed))
        if found != {f"Text {number}.": 1 for number in range(ROUNDS - 1 + window)}:
            wrong.append(f"{names}, {window} at a time: {dict(found)}")
    assert not wrong, "\n".join(wrong)
    assert run("check", "--data", tidings.data).returncode == 0
