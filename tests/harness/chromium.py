"""A real Chromium, used by the words that a person sees in it. It needs the node_modules fixture."""
import json
import shutil
import subprocess
from functools import partial
from pathlib import Path
from typing import Any, Callable

from .waiting import TIMEOUT


class Chromium:
    """Shows one page at a time. Its methods are the verbs of chromium.mjs: open, click, fill, see and so on.

    `close` ends the page and returns its faults: uncaught errors, violations of the Content-Security-Policy,
    and requests to other origins.
    """

    def __init__(self) -> None:
        binary = shutil.which("chromium")
        assert binary, "the console's tests need chromium on PATH"
        self.process = subprocess.Popen(
            ["node", Path(__file__).with_suffix(".mjs"), binary, str(TIMEOUT * 1000)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, encoding="utf-8")

    def __getattr__(self, verb: str) -> Callable[..., Any]:
        return partial(self._call, verb)

    def _call(self, verb: str, *arguments: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps([verb, *arguments], default=str), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def quit(self) -> None:
        self.process.communicate()
