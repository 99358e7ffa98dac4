#!/usr/bin/python3
"""Takes the picture of the console that the docs show: tests/screenshot.py docs/console.png

The data is a day of made-up feeds on loopback, made by restarting the server with its clock moved on.
It looks best with the packages fonts-inter and fonts-sil-charis installed.
"""
import math
import random
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

from harness import Handler, Hub, Response, Site, Tidings, wait_for
from harness.chromium import Chromium
from harness.feeds import Entry, Feed

STEP = 1800
PLACES = ["Harbour", "Estuary", "Headland", "Lighthouse", "Saltmarsh", "Quayside", "Breakwater", "Sandbar"]
PAPERS = ["Gazette", "Weather", "Notices", "Journal", "Radio", "Engineering"]
SUBJECTS = ["Ferry timetable", "Spring tide", "Dredging work", "Gale warning", "Fish market", "New lifeboat"]
NEWS = ["changes from Monday", "expected tonight", "draws a crowd", "is put off again", "explained in charts"]


def add_news(feed: Feed, published: float) -> Entry:
    title = f"{random.choice(SUBJECTS)} {random.choice(NEWS)}"
    del feed.entries[20:]
    return feed.add_entry(title, published=published,
                          content=f"<p>{title}, reports the {feed.title}. More follows on the hour.</p>")


def has_caught_up(tidings: Tidings) -> bool:
    due = [feed["poll"]["next_at"] for feed in tidings.get("/v1/feeds").json["feeds"]]
    return datetime.fromisoformat(min(due)).timestamp() > time.time() + tidings.clock


def live_a_day(tidings: Tidings, site: Site, hub: Hub) -> None:
    for number, title in enumerate(f"{place} {paper}" for place in PLACES for paper in PAPERS):
        path = "/" + title.lower().replace(" ", "/")
        feed = site.feed(path, title=title, hub=hub if number % 5 < 2 else None)
        add_news(feed, time.time() + tidings.clock - STEP)
        tidings.subscribe(feed, tags=[title.split()[1].lower()])
    pushed = [feed for feed in site.feeds if feed.hubs]
    polled = [feed for feed in site.feeds if not feed.hubs]
    mishaps: dict[int, tuple[Feed, Handler | Response]] = {
        9: (polled[3], Response(502)), 10: (polled[8], Response(502)), 14: (polled[3], polled[3]),
        16: (polled[8], polled[8]), 31: (polled[12], Response(404)), 41: (polled[20], Response(503))}

    for step in range(48):
        bustle = 1.25 + math.sin(step / 48 * 2 * math.pi - 2.2)
        for feed in random.choices(polled, k=round(bustle * random.uniform(6, 10))):
            add_news(feed, time.time() + tidings.clock + random.uniform(0, STEP))
        if step in mishaps:
            site.route(mishaps[step][0].path, mishaps[step][1])
        tidings.restart(advance=STEP)
        wait_for(lambda: has_caught_up(tidings))
        for feed in random.choices(pushed, k=round(bustle * random.uniform(10, 16))):
            hub.publish(add_news(feed, time.time() + tidings.clock - random.uniform(0, 4)))


def start(stack: ExitStack) -> tuple[Tidings, Site, Hub]:
    random.seed(7)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    site, hub = stack.enter_context(closing(Site())), stack.enter_context(closing(Hub()))
    tidings = stack.enter_context(closing(Tidings(folder)))
    live_a_day(tidings, site, hub)
    return tidings, site, hub


def main() -> None:
    with ExitStack() as stack:
        tidings, _, _ = start(stack)
        page = Chromium()
        stack.callback(page.quit)
        page.open(tidings.url, {"viewport": {"width": 1280, "height": 1030}, "deviceScaleFactor": 1.5})
        page.fill("Token", tidings.token)
        page.click("Sign in")
        page.see("Failing feeds")
        page.screenshot(sys.argv[1], False)


if __name__ == "__main__":
    main()
