"""One chain of simulated annealing over sizes and r.

A price of anarchy peaks just before a partition loses its stability, and there it drops. So steps are taken
on a logarithmic scale and in many lengths, and some keep a pair's total, to run along such an edge.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from sim.claims.games import Instance, anywhere, crowded

LARGEST_R = 10**6
LARGEST_SIZE = 10**12
_FIRST_TEMPERATURE = 0.03
_LAST_TEMPERATURE = 1e-5


class ScoredGame(NamedTuple):
    """A game with its score, and how many games the chain had solved when it met it."""

    games: int
    score: float
    game: Instance


@dataclass(frozen=True)
class InstanceSpace:
    """Games of so many players, none smaller than `least`. With `kinds`, of up to so many sizes and players."""

    players: int
    least: int
    kinds: int | None

    def fresh(self, rng: random.Random) -> Instance:
        if self.kinds is None:
            sizes, r = anywhere(rng, self.players)
        else:
            sizes, r = crowded(anywhere, rng, self.players, self.kinds)
        return self._nearest([n + self.least - 1 for n in sizes], r)

    def neighbour(self, rng: random.Random, game: Instance) -> Instance:
        if self.kinds is None:
            return self._moved(rng, game)
        if rng.random() < 0.4:
            return self._recounted(rng, game, self.kinds)
        # Each size moves with all its players.
        counts = Counter(game.sizes)
        sizes, r = self._moved(rng, Instance(tuple(counts), game.r))
        return self._nearest([n for n, count in zip(sizes, counts.values(), strict=True) for _ in range(count)], r)

    def _nearest(self, sizes: Sequence[float], r: float | Fraction) -> Instance:
        """The nearest game of whole numbers within the limits."""
        whole = sorted(min(max(round(n), self.least), LARGEST_SIZE) for n in sizes)
        return Instance(tuple(whole), Fraction(min(max(round(r), 1), LARGEST_R)))

    def _moved(self, rng: random.Random, game: Instance) -> Instance:
        while True:
            moved = self._nearest(*self._random_move(rng, game))
            if moved != game:
                return moved

    def _random_move(self, rng: random.Random, game: Instance) -> tuple[list[float], float]:
        sizes = [float(n) for n in game.sizes]
        r = float(game.r)
        player = rng.randrange(len(sizes))
        other = rng.randrange(len(sizes))
        kind = rng.random()
        factor = math.exp(rng.gauss(0, 10 ** rng.uniform(-2.7, 0.5)))
        if kind < 0.45:
            sizes[player] = sizes[player] * factor + rng.choice((-1, 0, 1))
        elif kind < 0.65:
            handed_over = sizes[player] * (1 - min(factor, 1 / factor))
            sizes[player] -= handed_over
            sizes[other] += handed_over
        elif kind < 0.75:
            sizes[player] = rng.choice((self.least, sizes[other], r * _any_share_of_r(rng)))
        elif kind < 0.85:
            r = r * factor + rng.choice((-1, 0, 1))
        else:
            scale = math.exp(rng.gauss(0, 1))
            sizes = [n if n == self.least else n * scale for n in sizes]
            r *= scale
        return sizes, r

    def _recounted(self, rng: random.Random, game: Instance, kinds: int) -> Instance:
        """Change how many players have one size, which may be a new one."""
        counts = Counter(game.sizes)
        new_size = max(round(game.r * _any_share_of_r(rng)), self.least)
        size = rng.choice([*counts, new_size] if len(counts) < kinds else [*counts])
        scaled = round(counts[size] * math.exp(rng.gauss(0, 0.3)))
        counts[size] = max(scaled + rng.choice((-1, 1)), 0)
        if not 2 <= counts.total() <= self.players:
            return game
        return self._nearest(list(counts.elements()), game.r)


def _any_share_of_r(rng: random.Random) -> float:
    return math.exp(rng.gauss(-1, 2))


def anneal(
    score: Callable[[Instance], float], space: InstanceSpace, games: int, fresh_share: float, seed: str
) -> list[ScoredGame]:
    """Each new best game in turn. It first draws fresh games, and walks from the best. An infinite score ends it."""
    rng = random.Random(seed)
    records: list[ScoredGame] = []
    for tried in range(games):
        if tried <= fresh_share * games:
            game = space.fresh(rng)
            current = records[-1] if records else ScoredGame(0, -math.inf, game)
            threshold = current.score
        else:
            game = space.neighbour(rng, current.game)
            temperature = _FIRST_TEMPERATURE * (_LAST_TEMPERATURE / _FIRST_TEMPERATURE) ** (tried / games)
            threshold = current.score + temperature * math.log(1 - rng.random())
        candidate = ScoredGame(tried + 1, score(game), game)
        if candidate.score >= threshold:
            current = candidate
        if not records or candidate.score > records[-1].score:
            records.append(candidate)
        if candidate.score == math.inf:
            break
    return records
