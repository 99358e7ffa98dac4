"""What a user would write in place of tidings: Node, feedparser and SQLite, one synced transaction a push."""
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from harness import SHARED, Port, wait_for

from . import tools
from .run import Run, say
from .stores import LEASED_FEEDS

SOURCE = SHARED / "bench"
NAME = "Node and SQLite"
TARGETS = [f"/feeds/{number} secret" for number in range(LEASED_FEEDS)]


def _installed(folder: Path) -> Path:
    shutil.copytree(SOURCE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if not (folder / "node_modules" / ".package-lock.json").exists():
        say("  installing the baseline, which compiles SQLite")
        # With Node's own headers at hand, nothing is fetched from outside the registry.
        prefix = Path(shutil.which("node") or "node").resolve().parents[1]
        local = {"npm_config_nodedir": str(prefix), "npm_config_build_from_source": "true"}
        subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True, stdout=2,
                       env={**os.environ, **(local if (prefix / "include" / "node").exists() else {})})
    return folder / "baseline.js"


def push_rate(run: Run, connections: int, ms: int) -> float:
    """Pushes a second into an empty database, once the JIT is warm. 0 where the baseline is not at hand."""
    if not SOURCE.exists():
        say(f"  there is no baseline in {SOURCE}")
        return 0
    script, database = _installed(run.scratch / "baseline"), run.new_folder() / "items.db"
    with closing(Port()) as port, subprocess.Popen(["node", script, database, str(port.number)]) as node:
        try:
            wait_for(port.listening)
            warm_up = tools.load(port, TARGETS, connections=connections, ms=ms * 2 // 3).all_were(204)
            timed = tools.load(port, TARGETS, connections=connections, ms=ms, ahead=ms * 4).all_were(204)
        finally:
            node.terminate()
    with closing(sqlite3.connect(database)) as stored:
        assert stored.execute("select count(*) from items").fetchone() == (warm_up.count + timed.count,)
    return timed.rate
