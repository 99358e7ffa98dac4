"""2,000 webhooks that match nothing."""
import re
import time
from contextlib import closing

from harness import Tidings

from ..checks import check_store
from . import Trial

WEBHOOKS = 2000


def commits(tidings: Tidings) -> int:
    return int(re.findall(r"^tidings_commit_duration_seconds_count (\d+)", tidings.get("/metrics").text,
                          re.M)[0])


def run(trial: Trial) -> None:
    with closing(Tidings(trial.folder)) as tidings:
        tidings.subscribe(trial.site.feed(hub=trial.hub))
        for number in range(WEBHOOKS):
            tidings.post("/v1/webhooks", {"url": trial.site.url("/hook"), "q": f"word{number}"}).expect(201)
            time.sleep(0.005)  # spreads their timers, and waits for nothing
        trial.hub.publish(trial.site.add_entry("of no interest")).expect(204)
        before = commits(tidings)
        time.sleep(60)
        made, head = commits(tidings) - before, tidings.items()[-1]["cursor"]
        pages = [tidings.get("/v1/webhooks", limit=1000, after=after).expect(200) for after in (0, 1000)]
        check_store(tidings)
    print(f"{WEBHOOKS:,} webhooks saved their places past an item in {made} commits")
    assert [webhook["after"] for page in pages for webhook in page["webhooks"]] == [head] * WEBHOOKS
    assert made <= 10
