"""One chain of simulated annealing over sizes and r.

A price of anarchy peaks just before a partition loses its stability, and there it drops. So steps are taken
on a logarithmic scale and in many lengths, and some keep a pair's total, to run along such an edge.
"""

import math
import random
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from sim.claims.games import Instance, anywhere, crowded

LARGEST_R, LARGEST_SIZE = 10**6, 10**12
_HOT, _COLD = 0.03, 1e-5


class Step(NamedTuple):
    """The chain's best game so far, and after how many games it was met."""

    games: int
    score: float
    game: Instance


def anneal(
    score: Callable[[Instance], float], players: int, least: int, games: int, fresh: float, seed: str, kinds: int | None
) -> list[Step]:
    """Each new best in turn. The share `fresh` of the games are drawn anew first. An infinite score ends it.

    With `kinds`, a game has up to so many different sizes, and up to `players` in all.
    """
    rng, records = random.Random(seed), list[Step]()
    for tried in range(games):
        if tried <= fresh * games:
            sizes, r = anywhere(rng, players) if kinds is None else crowded(anywhere, rng, players, kinds)
            game = _legal([n + least - 1 for n in sizes], r, least)
            current = records[-1] if records else Step(0, -math.inf, game)
            threshold = current.score
        else:
            game = (
                _neighbour(rng, current.game, least)
                if kinds is None
                else _crowded_neighbour(rng, current.game, least, players, kinds)
            )
            threshold = current.score + _HOT * (_COLD / _HOT) ** (tried / games) * math.log(1 - rng.random())
        step = Step(tried + 1, score(game), game)
        if step.score >= threshold:
            current = step
        if not records or step.score > records[-1].score:
            records.append(step)
        if step.score == math.inf:
            break
    return records


def _legal(sizes: list[float], r: float | Fraction, least: int) -> Instance:
    whole = sorted(min(max(round(n), least), LARGEST_SIZE) for n in sizes)
    return Instance(tuple(whole), Fraction(min(max(round(r), 1), LARGEST_R)))


def _neighbour(rng: random.Random, game: Instance, least: int) -> Instance:
    while True:
        sizes, r = [float(n) for n in game.sizes], float(game.r)
        i, j, kind = rng.randrange(len(sizes)), rng.randrange(len(sizes)), rng.random()
        factor = math.exp(rng.gauss(0, 10 ** rng.uniform(-2.7, 0.5)))
        if kind < 0.45:
            sizes[i] = sizes[i] * factor + rng.choice((-1, 0, 1))
        elif kind < 0.65:
            moved = sizes[i] * (1 - min(factor, 1 / factor))
            sizes[i] -= moved
            sizes[j] += moved
        elif kind < 0.75:
            sizes[i] = rng.choice((least, sizes[j], r * math.exp(rng.gauss(-1, 2))))
        elif kind < 0.85:
            r = r * factor + rng.choice((-1, 0, 1))
        else:
            factor = math.exp(rng.gauss(0, 1))
            sizes, r = [n if n == least else n * factor for n in sizes], r * factor
        if (found := _legal(sizes, r, least)) != game:
            return found


def _crowded_neighbour(rng: random.Random, game: Instance, least: int, players: int, kinds: int) -> Instance:
    """Change how many players have a size, or bring in a new one; or move the sizes, each with all its players."""
    counts = Counter(game.sizes)
    if rng.random() < 0.4:
        n = rng.choice([*counts, *[max(round(game.r * math.exp(rng.gauss(-1, 2))), least)] * (len(counts) < kinds)])
        counts[n] = max(round(counts[n] * math.exp(rng.gauss(0, 0.3))) + rng.choice((-1, 1)), 0)
        return _legal(list(counts.elements()), game.r, least) if 2 <= counts.total() <= players else game
    sizes, r = _neighbour(rng, Instance(tuple(counts), game.r), least)
    return _legal([n for n, count in zip(sizes, counts.values(), strict=True) for _ in range(count)], r, least)
