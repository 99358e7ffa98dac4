"""Plays a script, and shortens one that fails."""
import http.client
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Collection

from durability.checks import check_store
from harness import wait_for
from harness.waiting import TIMEOUT

from .invariants import INVARIANTS
from .script import Move, Script
from .steps import STEPS, Cast
from .world import World


class Fault(AssertionError):
    def __init__(self, source: str, detail: str) -> None:
        super().__init__(f"{source}: {detail}")
        self.source = source  # the invariant or the step
        self.turns = 0  # how many had been played


def _make(world: World, move: Move, is_killed: bool) -> None:
    publication = world.publication(move.publication, move.tenant)
    try:
        STEPS[move.step].run(Cast(world, world.tenants[move.tenant], publication, move.number))
    except (OSError, http.client.HTTPException, AssertionError) as error:
        is_cut_off = not isinstance(error, AssertionError) or str(error).startswith("unexpected 503")
        if not (is_killed and is_cut_off):
            raise Fault(move.step, repr(error)) from error


def _first_fault(world: World) -> Fault | None:
    for tenant in world.tenants.values():
        source = "reading"
        try:
            tenant.read(world.calendar.day)
            for source, check in INVARIANTS.items():
                check(world, tenant)
        except (OSError, http.client.HTTPException, AssertionError) as error:
            return Fault(source, f"for {tenant.name}, {error}")
    return None


def _play_turn(world: World, turn: list[Move], patience: float) -> None:
    for tenant in world.tenants.values():
        tenant.begin_turn()
    has_kill = any(move.step == "kill" for move in turn)
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda move: _make(world, move, has_kill and move.step != "kill"), turn))
    for tenant in world.tenants.values():
        tenant.end_turn()
    world.settle()
    with suppress(TimeoutError):
        wait_for(lambda: not _first_fault(world), patience)
        return
    if fault := _first_fault(world):
        raise fault


def play(script: Script, folder: Path, nodes: int = 1, patience: float = TIMEOUT) -> Fault | None:
    """`patience` is how many seconds the invariants may take to come true. A failure leaves its files."""
    files = Path(tempfile.mkdtemp(dir=folder))
    with closing(World(files, nodes, script.settings)) as world:
        for played, turn in enumerate(script.turns, 1):
            try:
                _play_turn(world, turn, patience)
            except Fault as fault:
                fault.turns = played
                return fault
        for node in world.nodes:
            check_store(node)
    shutil.rmtree(files)
    return None


def shorten(script: Script, fault: Fault, folder: Path, nodes: int) -> tuple[Script, Fault]:
    """Leaves out ever smaller runs of turns, while the same invariant or step still fails."""
    script = replace(script, turns=script.turns[:fault.turns])
    size = len(script.turns)
    while size := size // 2:
        for start in reversed(range(0, len(script.turns) - 1, size)):
            shorter = replace(script, turns=script.turns[:start] + script.turns[start + size:])
            found = play(shorter, folder, nodes, patience=1) if shorter != script else None
            if found and found.source == fault.source:
                script, fault = replace(shorter, turns=shorter.turns[:found.turns]), found
    return script, fault


def check_script(script: Script, folder: Path, nodes: int = 1, shortens: bool = False,
                 patience: float = TIMEOUT) -> None:
    if fault := play(script, folder, nodes, patience):
        script = replace(script, turns=script.turns[:fault.turns])
        if shortens:
            print(f"{fault}\nshortening its {fault.turns} turns", flush=True)
            script, fault = shorten(script, fault, folder, nodes)
        trial = "model" if nodes == 1 else "model-cluster"
        again = f"scripts/torture {trial} --script '{script}'"
        raise AssertionError(f"{fault}\nto play it again: {again}") from fault


def check_seed(seed: int, turns: int, folder: Path, nodes: int = 1, without: Collection[str] = (),
               shortens: bool = False) -> None:
    try:
        check_script(Script.draw(seed, turns, without), folder, nodes, shortens)
    except Exception as error:
        error.add_note(f"in the model with seed {seed}")
        raise
