"""kill -9 at random moments."""
import random
import signal
import subprocess
import time

from harness import Hub, Site, Tidings, program

from .checks import check_store
from .workload import Workload


def _kill_while_starting(tidings: Tidings, delay: float) -> None:
    command = [str(tidings.binary), "serve", *program.flags(tidings.settings)]
    with subprocess.Popen(command, env=program.environment(), stdout=subprocess.DEVNULL) as process:
        time.sleep(delay)
        process.kill()
    assert process.returncode == -signal.SIGKILL, "it ended by itself before it was killed"


def kill_repeatedly(tidings: Tidings, site: Site, hub: Hub, seed: int, kills: int) -> str:
    chance = random.Random(seed)
    with Workload(tidings, site, hub, seed) as workload:
        for _ in range(kills):
            workload.wait_for_progress()
            time.sleep(chance.uniform(0, 0.1))  # picks the moment, and waits for nothing
            tidings.kill()
            if chance.random() < 0.2:
                _kill_while_starting(tidings, chance.uniform(0, 0.05))
            check_store(tidings)
            tidings.start()
        workload.wait_for_every_kind_of_work()
    return f"{kills:,} kills: {workload.verify()}"
