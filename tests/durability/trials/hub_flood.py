"""One host sends 2,000 requests to the hub, whose verifications hang."""
import time
from contextlib import closing

from harness import Site, wait_for
from harness.callback import Callback

from ..neighbour import server_with_neighbour
from . import Trial


def run(trial: Trial) -> None:
    with closing(Site("127.0.0.2")) as dark, server_with_neighbour(trial) as (tidings, neighbour):
        topic = tidings.post("/v1/outputs", {}).expect(201)["urls"]["atom"]
        honest, url = Callback(trial.site, f"{tidings.url}/hub", topic), dark.route("/hangs", dark.hang)
        taken = sum(honest.ask(callback=f"{url}?{number}").status == 202 for number in range(2000))
        start = time.monotonic()
        assert honest.ask().status == 202
        wait_for(lambda: honest.verifications)
        waited = time.monotonic() - start
        neighbour.check()
    print(f"the hub took {taken} of them, and verified another subscriber in {waited:.3f} s")
    assert waited < 1
