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
from sim.claims.games import Instance, crowded
from sim.claims.trial import attempt, closeness, complexity, solved
from sim.runtime.execution import Execution, each

_BLOCK, _CROWDED_BLOCK = 250, 25
# A claim that is known to be false is hunted through this many crowded games, however few were asked for.
_HUNT = 30_000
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


def examine(claims: Sequence[Claim], games: Iterable[Instance], hurried: bool = False) -> list[Evidence]:
    found = [Evidence() for _ in claims]
    for game in games:
        under = functools.cache(lambda method, game=game: solved(game, method, hurried))
        mark = hash((*sorted(game.sizes), game.r.numerator, game.r.denominator))
        for claim, evidence in zip(claims, found, strict=True):
            if mark not in evidence.seen and (trial := attempt(claim, under)) is not None:
                evidence.seen.add(mark)
                evidence.against.update([game] if trial.fault else [])
                for name, (value, bound) in trial.bounds.items():
                    evidence.approach(closeness(value, bound), Approach(name, float(value), float(bound), *game))
    return found


def wanted_games(claim: Claim, games: int) -> int:
    return max(min(games, 500), round(claim.share * games))


def sweep(claims: Sequence[Claim], games: int, seed: int, execution: Execution) -> list[Evidence]:
    """Games of few players first, and then crowded ones for the claims that ask for them."""
    found, counts = [examine([claim], claim.examples)[0] for claim in claims], [wanted_games(c, games) for c in claims]
    long = games * len(claims) > _WORTH_PROCESSES
    _gather(claims, found, counts, seed, execution, long, False)
    hunted = [
        claim.expected == "refuted" and not evidence.against for claim, evidence in zip(claims, found, strict=True)
    ]
    counts = [
        claim.many * (_HUNT if hunt else -(-count // 25))
        for claim, count, hunt in zip(claims, counts, hunted, strict=True)
    ]
    extra = [Evidence() for _ in claims]
    _gather(claims, extra, counts, seed, execution, long, True)
    for evidence, more in zip(found, extra, strict=True):
        evidence.add(more)
    return found


def _gather(
    claims: Sequence[Claim],
    found: list[Evidence],
    counts: list[int],
    seed: int,
    execution: Execution,
    long: bool,
    many: bool,
) -> None:
    size = _CROWDED_BLOCK if many else _BLOCK

    def lacking(k: int) -> int:
        """A crowded counterexample is enough, as such games are slow."""
        return 0 if many and found[k].against else max(counts[k] - len(found[k].seen), 0)

    while True:
        wanted: dict[tuple[Any, ...], list[int]] = {}
        for k, (claim, evidence) in enumerate(zip(claims, found, strict=True)):
            rate = max(len(evidence.seen) / evidence.blocks, 1) if evidence.blocks else size
            more = min(math.ceil(lacking(k) / rate), 20 if counts[k] == _HUNT and many else 10**9)
            for block in range(
                evidence.blocks, min(evidence.blocks + more, math.ceil(MOST_DRAWS_A_GAME * counts[k] / size))
            ):
                wanted.setdefault((block, claim.draw, *claim.players), []).append(k)
        if not wanted:
            return
        order = sorted(wanted, key=lambda key: key[0])
        tasks = [([claims[k] for k in wanted[key]], seed, key[0], many) for key in order]
        for key, parts in zip(order, each(_block, tasks, execution, long, "Checking claims"), strict=True):
            for k, part in zip(wanted[key], parts, strict=True):
                if lacking(k):
                    found[k].add(part)
                    found[k].blocks += 1


def _block(task: tuple[list[Claim], int, int, bool]) -> list[Evidence]:
    claims, seed, block, many = task
    draw, players = claims[0].draw, claims[0].players
    rng = random.Random(f"{seed} {draw.__name__} {block}" + " crowded" * many)
    if many:
        return examine(claims, (crowded(draw, rng) for _ in range(_CROWDED_BLOCK)), hurried=True)
    return examine(claims, (draw(rng, rng.randint(*players)) for _ in range(_BLOCK)))
