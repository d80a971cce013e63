"""What a claim is tried on: a method or a loss, and seeded games with sizes near the claims' thresholds."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from sim.game.errors.function import Loss, resolve_loss
from sim.learning.methods.catalogue import built_in, resolve_method
from sim.model.method import Method
from sim.model.sizes import Sizes
from sim.support.checks import InputError

# One of the papers' methods by its name, or a user's method or loss.
Subject: TypeAlias = str | Method | Loss
_USUAL = "uniform"
# A game of more than a few players is crowded. It can be solved only if they have few different sizes.
FEW_PLAYERS = 12
MOST_PLAYERS = 200
_LARGEST_SIZE = 10**9


def subject_of(method: object = _USUAL, loss: object = None) -> Subject:
    if loss is not None and method != _USUAL:
        raise InputError("a loss takes the place of a method; give one or the other")
    if loss is not None:
        return resolve_loss(loss)
    return method if isinstance(method, str) and method in built_in() else resolve_method(method)


def name_of(subject: Subject) -> str:
    return subject if isinstance(subject, str) else subject.full_name


class Instance(NamedTuple):
    """The sizes and r of a game of the mean task."""

    sizes: Sizes
    r: Fraction

    @property
    def is_crowded(self) -> bool:
        return len(self.sizes) > FEW_PLAYERS

    def __str__(self) -> str:
        if not self.is_crowded:
            return f"sizes {list(self.sizes)} at r = {self.r}"
        return f"sizes {tally(self.sizes)} at r = {self.r}"


def tally(sizes: Iterable[int]) -> str:
    """How many there are of each size."""
    return " and ".join(f"{count:,} × {n:,}" for n, count in sorted(Counter(sizes).items()))


# Draws a game of so many players. Its name goes into the seed of its games.
Draw = Callable[[random.Random, int], Instance]


def instance(sizes: list[int], r: int) -> Instance:
    return Instance(tuple(sizes), Fraction(r))


def _log_uniform(rng: random.Random, low: float, high: float) -> float:
    return low * math.pow(high / low, rng.random())


def _ratio(rng: random.Random, least: int) -> Fraction:
    """Half are small, where whole sizes often tie, and some are not whole."""
    r = _log_uniform(rng, least, 40 if rng.random() < 0.5 else 10_000)
    parts = rng.choice((1, 1, 1, 1, 2, 3, 10))
    return Fraction(round(r * parts), parts)


def _sizes(rng: random.Random, players: int, r: Fraction, low: int, high: int) -> Instance:
    """Sizes from `low` to `high`: near a threshold, near another size, up to 2r, or of any magnitude."""
    ratio = float(r)
    thresholds = (1, ratio / 9, ratio / 3, ratio / 2, (ratio + 1) / 2, ratio, 2 * ratio)
    sizes: list[int] = []
    while len(sizes) < players:
        kind = rng.random()
        if kind < 0.35:
            n = round(rng.choice(thresholds)) + rng.choice((-1, 0, 0, 1))
        elif kind < 0.45 and sizes:
            n = rng.choice(sizes) + rng.choice((-1, 0, 0, 1))
        elif kind < 0.7:
            n = rng.randint(low, min(high, math.ceil(2 * ratio)))
        else:
            reach = 4 if kind < 0.93 else 10_000
            n = round(_log_uniform(rng, low, min(high, ratio * reach)))
        if low <= n <= high:
            sizes.append(n)
    return Instance(tuple(sizes), r)


def anywhere(rng: random.Random, players: int) -> Instance:
    return _sizes(rng, players, _ratio(rng, 1), 1, _LARGEST_SIZE)


def at_least_r(rng: random.Random, players: int) -> Instance:
    r = _ratio(rng, 1)
    return _sizes(rng, players, r, math.ceil(r), _LARGEST_SIZE)


def above_r(rng: random.Random, players: int) -> Instance:
    r = _ratio(rng, 1)
    return _sizes(rng, players, r, math.floor(r) + 1, _LARGEST_SIZE)


def at_most_r(rng: random.Random, players: int) -> Instance:
    r = _ratio(rng, 5)
    return _sizes(rng, players, r, 1, math.floor(r))


def at_most_half_r(rng: random.Random, players: int) -> Instance:
    r = _ratio(rng, 10)
    return _sizes(rng, players, r, 1, math.floor(r / 2))


def at_most_third_r(rng: random.Random, players: int) -> Instance:
    r = _ratio(rng, 15)
    return _sizes(rng, players, r, 1, math.floor(r / 3))


def two_sizes(rng: random.Random, players: int) -> Instance:
    (first, second), r = anywhere(rng, 2)
    count = rng.randint(1, max(players - 1, 1))
    return Instance((first,) * count + (second,) * (players - count), r)


def crowded(draw: Draw, rng: random.Random, most: int = MOST_PLAYERS, kinds: int = 4) -> Instance:
    """A few of the sizes that `draw` gives, with many players of each. Now and then one size has very many."""
    sizes, r = draw(rng, min(rng.choice((2, 2, 2, 3, 3, 4)), kinds, most))
    caps = (2, 5, 9) if len(sizes) < 4 else (2, 5, 4)
    counts = [rng.randint(1, rng.choice(caps)) for _ in sizes]
    if rng.random() < 0.5:
        very_many = 40 if rng.random() < 0.95 else MOST_PLAYERS
        counts[sizes.index(min(sizes))] = round(_log_uniform(rng, 5, very_many))
    while sum(counts) > most:
        counts[counts.index(max(counts))] -= 1
    return Instance(tuple(n for n, count in zip(sizes, counts, strict=True) for _ in range(count)), r)


def equal(rng: random.Random, players: int) -> Instance:
    """A third each have n below r, at it and above it, some by less than a float can show."""
    n = round(_log_uniform(rng, 1, 100_000))
    gap = rng.choice((Fraction(1, 2), Fraction(n, 10**18), Fraction(n * rng.randint(1, 99), 100)))
    return Instance((n,) * players, n + rng.choice((-1, 0, 1)) * gap)
