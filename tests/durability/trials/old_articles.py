"""A million articles from Miniflux, half of them of one feed, while small pushes go on.

They are imported twice. No push may wait half a second, and neither program's memory may follow the file.
"""
import json
import subprocess
import time
from contextlib import closing
from pathlib import Path

from harness import BINARY, Feed, Tidings
from harness.exports import miniflux
from harness.program import environment

from ..checks import check_store
from . import MIB, Trial

OPTIONS = {"articles": 1_000_000}
FEEDS = 200


def write_export(path: Path, sources: list[Feed], count: int) -> None:
    with path.open("w") as file:
        file.write(f'{{"total": {count}, "entries": [')
        for number in range(count):
            source = sources[number // 2 % FEEDS if number % 2 else 0]
            entry = source.add_entry(f"Article {number}", published=1_200_000_000 + 301 * number,
                                     content=f"<p>{f'Some words of article {number}. ' * 15}</p>")
            source.entries.clear()
            file.write(("," if number else "") + json.dumps(miniflux(entry)))
        file.write("]}")


def anonymous_mib(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


def run(trial: Trial) -> None:
    count, path = trial.options.articles, trial.folder / "entries.json"
    with closing(Tidings(trial.folder / "server")) as tidings:
        pushed, sources = trial.site.feed(hub=trial.hub), [trial.site.feed() for _ in range(FEEDS)]
        tidings.wait_for_push_state(tidings.subscribe(pushed))
        for source in sources:
            tidings.subscribe(source)
        write_export(path, sources, count)

        for expected in count, 0:
            start, waits, client_mib, server_mib = time.monotonic(), [], 0.0, 0.0
            with subprocess.Popen([BINARY, "import-items", path, "--json", "--server", tidings.url],
                                  env=environment({"TIDINGS_TOKEN": str(tidings.token)}),
                                  stdout=subprocess.PIPE) as client:
                while client.poll() is None:
                    client_mib = max(client_mib, anonymous_mib(client.pid))
                    server_mib = max(server_mib, anonymous_mib(tidings.pid))
                    sent = time.monotonic()
                    trial.hub.publish(pushed.add_entry("meanwhile")).expect(204)
                    waits.append(time.monotonic() - sent)
                outcome = json.loads(client.communicate()[0])
            print(f"{outcome['added']:,} added from {path.stat().st_size / MIB:.0f} MiB in "
                  f"{time.monotonic() - start:.0f} s; RssAnon at most {client_mib:.0f} MiB in the command "
                  f"and {server_mib:.0f} in the server; the slowest of {len(waits):,} pushes "
                  f"took {max(waits):.3f} s", flush=True)
            assert (outcome["added"], outcome["existing"]) == (expected, count - expected)
            assert max(waits) < 0.5 and client_mib < 100 and server_mib < 300
        assert set(tidings.titles(backfill=False, updates=True)) == {"meanwhile"}
        check_store(tidings)
