"""Try "for all" claims on seeded blocks of games. Claims that draw alike share the solved games.

A claim takes its blocks in order until it has enough games, so its outcome does not depend on the other
claims, or on the number of workers.
"""

import functools
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sim.claims.claim import Approach, Claim
from sim.claims.games import Instance
from sim.claims.trial import attempt, closeness, complexity
from sim.game.game import Game
from sim.model.identity import digest
from sim.montecarlo.execution import Execution, each

_BLOCK = 250
MOST_DRAWS_A_GAME = 30
_WORTH_PROCESSES = 25_000


@dataclass
class Evidence:
    """The games that met a claim's premise, by their hashes; those that refute it; and the closest ones."""

    seen: set[int] = field(default_factory=set)
    against: set[Instance] = field(default_factory=set)
    closest: dict[str, tuple[float, Approach]] = field(default_factory=dict)
    blocks: int = 0

    def add(self, other: "Evidence") -> None:
        self.seen |= other.seen
        self.against |= other.against
        for gap, approach in other.closest.values():
            self.approach(gap, approach)

    def approach(self, gap: float, approach: Approach) -> None:
        if gap > self.closest.get(approach.name, (-math.inf,))[0]:
            self.closest[approach.name] = gap, approach

    def simplest(self) -> Instance:
        return min(self.against, key=lambda game: (complexity(game), game))


def examine(claims: Sequence[Claim], games: Iterable[Instance]) -> list[Evidence]:
    found = [Evidence() for _ in claims]
    for game in games:
        under = functools.cache(lambda method, game=game: Game(*game, method=method))
        mark = hash((*sorted(game.sizes), game.r.numerator, game.r.denominator))
        for claim, evidence in zip(claims, found, strict=True):
            if mark not in evidence.seen and (trial := attempt(claim, under)) is not None:
                evidence.seen.add(mark)
                evidence.against.update([game] if trial.fault else [])
                for name, (value, bound) in trial.bounds.items():
                    evidence.approach(closeness(value, bound), Approach(name, float(value), float(bound), *game))
    return found


def sweep(claims: Sequence[Claim], games: int, seed: int, execution: Execution) -> list[Evidence]:
    found = [examine([claim], claim.examples)[0] for claim in claims]
    most, long = math.ceil(MOST_DRAWS_A_GAME * games / _BLOCK), games * len(claims) > _WORTH_PROCESSES
    for claim in claims:
        digest([claim.check, claim.premise])  # This marks a user's file to travel to the workers.
    while True:
        wanted: dict[tuple[Any, ...], list[int]] = {}
        for k, (claim, evidence) in enumerate(zip(claims, found, strict=True)):
            rate = max(len(evidence.seen) / evidence.blocks, 1) if evidence.blocks else _BLOCK
            more = max(math.ceil((games - len(evidence.seen)) / rate), 0)
            for block in range(evidence.blocks, min(evidence.blocks + more, most)):
                wanted.setdefault((block, claim.draw, *claim.players), []).append(k)
        if not wanted:
            return found
        order = sorted(wanted, key=lambda key: key[0])
        tasks = [([claims[k] for k in wanted[key]], seed, key[0]) for key in order]
        for key, parts in zip(order, each(_block, tasks, execution, long, "Checking claims"), strict=True):
            for k, part in zip(wanted[key], parts, strict=True):
                if len(found[k].seen) < games:
                    found[k].add(part)
                    found[k].blocks += 1


def _block(task: tuple[list[Claim], int, int]) -> list[Evidence]:
    claims, seed, block = task
    draw, players = claims[0].draw, claims[0].players
    rng = random.Random(f"{seed} {draw.__name__} {block}")
    return examine(claims, (draw(rng, rng.randint(*players)) for _ in range(_BLOCK)))
