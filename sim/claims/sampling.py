"""Try "for all" claims on seeded blocks of games, and make a counterexample as simple as it can be made.

Claims that draw alike share the solved games. A claim takes its blocks in order until it has enough games, so its
outcome does not depend on the other claims, or on the number of workers.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from sim.claims.claim import Claim
from sim.claims.families import NEAR_BOUNDS
from sim.claims.games import Draw, Instance, crowded
from sim.claims.outcome import Approach, Expectation
from sim.claims.trial import GameByMethod, attempt, closeness, confirm, refutes
from sim.runtime.execution import Execution, each

_GAMES_IN_A_BLOCK = 250
_CROWDED_GAMES_IN_A_BLOCK = 25
_GAMES_FOR_EACH_CROWDED_ONE = 25
_MOST_DRAWS_A_GAME = 30
# A claim that is known to be false is tried on this many crowded games, however few were asked for.
_GAMES_TO_REFUTE = 30_000
# It usually fails long before that, so its blocks are handed out a few at a time.
_BLOCKS_AT_ONCE_TO_REFUTE = 20
_WORTH_PROCESSES = 25_000
_MOST_TRIES = 5000


@dataclass
class Sample:
    """The games that met a claim's premise, by their hashes; those that refute it; and the closest to each bound."""

    seen: set[int] = field(default_factory=set)
    against: set[Instance] = field(default_factory=set)
    closest: dict[str, tuple[float, Approach]] = field(default_factory=dict)

    def add(self, other: "Sample") -> None:
        self.seen |= other.seen
        self.against |= other.against
        for gap, approach in other.closest.values():
            self.keep_if_closest(gap, approach)

    def keep_if_closest(self, gap: float, approach: Approach) -> None:
        closest_gap, _ = self.closest.get(approach.name, (-math.inf, None))
        if gap > closest_gap:
            self.closest[approach.name] = gap, approach

    def approaches(self) -> tuple[Approach, ...]:
        return tuple(approach for _, (_, approach) in sorted(self.closest.items()))

    def simplest(self) -> Instance:
        """Of the games that refute the claim."""
        return min(self.against, key=lambda game: (complexity(game), game))


def examine(claims: Sequence[Claim], games: Iterable[Instance], hurried: bool = False) -> list[Sample]:
    """Try every claim on these games. A game counts once, in whatever order its players stand."""
    samples = [Sample() for _ in claims]
    for game in games:
        by_method = GameByMethod(game, hurried=hurried)
        identity = hash((*sorted(game.sizes), game.r.numerator, game.r.denominator))
        for claim, tried in zip(claims, samples, strict=True):
            trial = None if identity in tried.seen else attempt(claim, by_method)
            if trial is None:
                continue
            tried.seen.add(identity)
            if trial.fault is not None:
                tried.against.add(game)
            for name, (value, bound) in trial.bounds.items():
                tried.keep_if_closest(closeness(value, bound), Approach(name, float(value), float(bound), *game))
    return samples


def wanted_games(claim: Claim, games: int) -> int:
    """How many games must meet this claim's premise."""
    return max(min(games, 500), round(claim.share * games))


def sample(claims: Sequence[Claim], games: int, seed: int, execution: Execution) -> list[Sample]:
    """Each claim on its examples, on games of few players, on crowded games if it asks, and on games near bounds."""
    is_long = games * len(claims) > _WORTH_PROCESSES
    quotas = [_Quota(claim, wanted_games(claim, games), examine([claim], claim.examples)[0]) for claim in claims]
    _fill(quotas, seed, execution, is_long)
    crowded_quotas = [_crowded_quota(quota) for quota in quotas]
    _fill(crowded_quotas, seed, execution, is_long)
    for quota, crowded_quota in zip(quotas, crowded_quotas, strict=True):
        quota.tried.add(crowded_quota.tried)
    _try_near_bounds([quota for quota in quotas if not quota.tried.against])
    return [quota.tried for quota in quotas]


class _Block(NamedTuple):
    """All that decides the games of one block, but for the seed."""

    number: int
    draw: Draw
    fewest: int
    most: int
    is_crowded: bool


@dataclass
class _Quota:
    """How many games a claim wants, and how far it has got."""

    claim: Claim
    games: int
    tried: Sample
    is_crowded: bool = False
    blocks_at_once: float = math.inf
    blocks: int = 0

    @property
    def lacking(self) -> int:
        # One crowded counterexample is enough, as such games are slow.
        if self.is_crowded and self.tried.against:
            return 0
        return max(self.games - len(self.tried.seen), 0)

    def next_blocks(self) -> list[_Block]:
        """As many as should fill the quota, at the rate at which games have met the premise so far."""
        size = _CROWDED_GAMES_IN_A_BLOCK if self.is_crowded else _GAMES_IN_A_BLOCK
        rate = max(len(self.tried.seen) / self.blocks, 1) if self.blocks else size
        more = int(min(math.ceil(self.lacking / rate), self.blocks_at_once))
        stop = min(self.blocks + more, math.ceil(_MOST_DRAWS_A_GAME * self.games / size))
        fewest, most = self.claim.players
        return [_Block(number, self.claim.draw, fewest, most, self.is_crowded) for number in range(self.blocks, stop)]


def _crowded_quota(few: _Quota) -> _Quota:
    quota = _Quota(few.claim, 0, Sample(), is_crowded=True)
    if not few.claim.many:
        return quota
    if few.claim.expected == Expectation.REFUTED and not few.tried.against:
        quota.games = _GAMES_TO_REFUTE
        quota.blocks_at_once = _BLOCKS_AT_ONCE_TO_REFUTE
    else:
        quota.games = math.ceil(few.games / _GAMES_FOR_EACH_CROWDED_ONE)
    return quota


def _try_near_bounds(quotas: Sequence[_Quota]) -> None:
    for game in NEAR_BOUNDS:
        takers = [quota for quota in quotas if quota.claim.admits(game)]
        samples = examine([quota.claim for quota in takers], [game], hurried=True)
        for quota, tried in zip(takers, samples, strict=True):
            quota.tried.add(tried)


def _fill(quotas: Sequence[_Quota], seed: int, execution: Execution, is_long: bool) -> None:
    while True:
        takers: dict[_Block, list[_Quota]] = {}
        for quota in quotas:
            for block in quota.next_blocks():
                takers.setdefault(block, []).append(quota)
        if not takers:
            return
        blocks = sorted(takers, key=lambda block: block.number)
        tasks = [([quota.claim for quota in takers[block]], block, seed) for block in blocks]
        results = each(_examine_block, tasks, execution, is_long, "Checking claims")
        for block, samples in zip(blocks, results, strict=True):
            for quota, tried in zip(takers[block], samples, strict=True):
                if quota.lacking:
                    quota.tried.add(tried)
                    quota.blocks += 1


def _examine_block(task: tuple[list[Claim], _Block, int]) -> list[Sample]:
    claims, block, seed = task
    stream = f"{seed} {block.draw.__name__} {block.number}"
    if block.is_crowded:
        rng = random.Random(f"{stream} crowded")
        games = [crowded(block.draw, rng) for _ in range(_CROWDED_GAMES_IN_A_BLOCK)]
    else:
        rng = random.Random(stream)
        games = [block.draw(rng, rng.randint(block.fewest, block.most)) for _ in range(_GAMES_IN_A_BLOCK)]
    return examine(claims, games, hurried=block.is_crowded)


def complexity(game: Instance) -> tuple[int, int, Fraction]:
    """Fewer players come first, then a whole r, then small numbers."""
    return len(game.sizes), game.r.denominator, sum(game.sizes) + game.r


def shrink(claim: Claim, game: Instance) -> Instance:
    """A counterexample from which no simple change leads to a simpler one."""
    tries = 0
    has_shrunk = True
    while has_shrunk and tries < _MOST_TRIES:
        has_shrunk = False
        for simpler in _simpler_games(game, fewest=claim.players[0]):
            tries += 1
            if refutes(attempt(claim, GameByMethod(simpler, hurried=True))):
                game = simpler
                has_shrunk = True
                break
    in_order = Instance(tuple(sorted(game.sizes)), game.r)
    return in_order if refutes(confirm(claim, in_order)) else game


def _simpler_games(game: Instance, fewest: int) -> Iterator[Instance]:
    for changes in (_with_fewer_players(game, fewest), _with_another_r(game), _with_smaller_sizes(game)):
        for changed in changes:
            if complexity(changed) < complexity(game):
                yield changed


def _groups(game: Instance) -> list[list[int]]:
    """The players that are changed together: in a crowded game those of one size, and otherwise each by itself."""
    if not game.is_crowded:
        return [[player] for player in range(len(game.sizes))]
    return [[player for player, n in enumerate(game.sizes) if n == size] for size in dict.fromkeys(game.sizes)]


def _with_fewer_players(game: Instance, fewest: int) -> Iterator[Instance]:
    sizes, r = game
    if game.is_crowded:
        for size in dict.fromkeys(sizes):
            others = tuple(n for n in sizes if n != size)
            for kept in (0, sizes.count(size) // 2):
                if len(others) + kept >= fewest:
                    yield Instance(others + (size,) * kept, r)
    if len(sizes) > fewest:
        for player, *_ in _groups(game):
            yield Instance(sizes[:player] + sizes[player + 1 :], r)


def _with_another_r(game: Instance) -> Iterator[Instance]:
    """Each whole r with the sizes scaled to it, and with the sizes as they are."""
    sizes, r = game
    for target in (*range(1, 31), r / 10, r / 2, r - 1, r + 1):
        new_r = Fraction(max(round(target), 1))
        yield Instance(tuple(max(round(n * new_r / r), 1) for n in sizes), new_r)
        yield Instance(sizes, new_r)


def _with_smaller_sizes(game: Instance) -> Iterator[Instance]:
    for group in _groups(game):
        n = game.sizes[group[0]]
        for smaller in (1, n // 10, n // 2, n * 9 // 10, n - 2, n - 1):
            sizes = list(game.sizes)
            for player in group:
                sizes[player] = max(smaller, 1)
            yield Instance(tuple(sizes), game.r)
