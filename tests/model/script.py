"""What a run does: drawn from a seed, and written so that it can be played again."""
import random
from dataclasses import dataclass
from typing import Collection, NamedTuple

from .steps import STEPS, Races
from .world import LEAP, PUBLICATIONS, TENANTS

RACE = "race"  # leaving this out leaves one move in each turn
RETENTIONS: list[dict[str, int]] = [{}, {"keep_days": LEAP + 2}, {"keep_days": LEAP + 2, "keep_latest": 2}]


class Move(NamedTuple):
    step: str
    tenant: str
    publication: str
    number: int

    @classmethod
    def parse(cls, text: str) -> "Move":
        step, tenant, publication, number = text.split(":")
        return cls(step, tenant, publication, int(number))


@dataclass
class Script:
    """As text: `keep_days=5 subscribe:ann:news:0 publish:ann:news:1 fetch:ann:news:0+kill:bob:news:0`."""
    settings: dict[str, int]
    turns: list[list[Move]]  # the moves of one turn race each other

    def __str__(self) -> str:
        turns = ("+".join(":".join(map(str, move)) for move in turn) for turn in self.turns)
        return " ".join([*(f"{name}={value}" for name, value in self.settings.items()), *turns])

    @classmethod
    def parse(cls, text: str) -> "Script":
        settings = [word.split("=") for word in text.split() if "=" in word]
        return cls({name: int(value) for name, value in settings},
                   [list(map(Move.parse, word.split("+"))) for word in text.split() if "=" not in word])

    @classmethod
    def draw(cls, seed: int, turns: int, without: Collection[str] = ()) -> "Script":
        """Each seed favours other steps and publications, so that rare ones meet too."""
        assert not (unknown := set(without) - {RACE, *STEPS}), f"there is no step {unknown}"
        chance = random.Random(seed)
        weights = {name: step.weight * chance.choice([0.5, 1, 3]) for name, step in STEPS.items()
                   if name not in without}
        favoured = chance.choice([[1, 0, 0], [5, 0, 1], [4, 2, 1]])
        races = 0 if RACE in without else chance.choice([0.1, 0.4])
        opening = [[Move("subscribe", tenant, PUBLICATIONS[0], chance.randrange(6))] for tenant in TENANTS]
        script = cls(dict(chance.choice(RETENTIONS)), opening)
        while len(script.turns) < turns:
            publication = chance.choices(PUBLICATIONS, favoured)[0]
            names = _draw_steps(chance, weights, chance.choice([2, 3]) if chance.random() < races else 1)
            tenants = chance.sample(TENANTS, len(names))
            script.turns.append([Move(name, tenant, publication, chance.randrange(6))
                                 for name, tenant in zip(names, tenants)])
        return script


def _draw_steps(chance: random.Random, weights: dict[str, float], count: int) -> list[str]:
    while True:
        names = chance.choices(list(weights), list(weights.values()), k=count)
        needed = Races.KILLS_TOO if "kill" in names else Races.OTHER_STEPS
        if count == 1 or (names.count("kill") < 2 and all(STEPS[name].races >= needed for name in names)):
            return names
