"""Tests wait for conditions, never for a time."""
import inspect
import time
from typing import Callable, TypeVar

T = TypeVar("T")

# Generous, because only a failing test waits this long, and a loaded machine must not fail a good one.
TIMEOUT = 30.0


def wait_for(condition: Callable[[], T | None], timeout: float = TIMEOUT) -> T:
    """Returns the first true value that `condition` gives."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {value!r} after {timeout:g} s: {_source_of(condition)}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def _source_of(condition: Callable[[], object]) -> str:
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)
