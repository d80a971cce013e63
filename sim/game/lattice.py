"""Coalitions as count vectors. Players of equal size are interchangeable, so a coalition is just how many it
holds of each size.

A vector's index is Σ count_t·stride_t over the distinct sizes t in ascending order. A *shape* is a partition
up to that interchange: a list of indices.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.federation.weights import pool_terms
from sim.game.exact_errors import Exact, ExactErrors, margin
from sim.model.checks import Floats, Ints
from sim.model.compiled import compiled
from sim.model.partition import Coalition, Partition, tie_order
from sim.model.sizes import Sizes
from sim.theory.errors import member_error

_BLOCK = 2**19


class Geometry(NamedTuple):
    strides: Ints
    counts: NDArray[Any]
    present: NDArray[np.bool_]


@lru_cache(maxsize=256)
def _small_geometry(totals: tuple[int, ...]) -> Geometry:
    return _geometry(totals)


def _geometry(totals: tuple[int, ...]) -> Geometry:
    radices = [total + 1 for total in totals]
    grid = np.indices(radices[::-1], dtype=np.min_scalar_type(max(totals))).reshape(len(totals), -1)
    counts = np.ascontiguousarray(grid[::-1].T)
    return Geometry(np.cumprod([1, *radices[:-1]]), counts, counts > 0)


class Lattice:
    def __init__(self, errors: ExactErrors, sizes: Sizes) -> None:
        tally = Counter(sizes)
        self.errors, self.sizes, self.kinds = errors, sizes, sorted(tally)
        self.members = [[i for i, n in enumerate(sizes) if n == kind] for kind in self.kinds]
        totals = tuple(tally[kind] for kind in self.kinds)
        self.strides, self.counts, self.present = (_small_geometry if len(sizes) <= 12 else _geometry)(totals)
        self.everyone, self.margin = len(self.counts) - 1, margin(len(sizes))
        self._n, self.local, self._bias, self.unit = errors.floats(self.kinds)
        self._totals: dict[tuple[int, bool], Exact] = {}

    @cached_property
    def table(self) -> Floats:
        """error[vector, size] in floats, in units of `unit`; infinite where the vector lacks that size."""
        terms = np.array(pool_terms(self.errors.method, self._n, self.local, self._bias))
        mass, scatter = _sums(self.counts, terms)
        table = np.empty(self.counts.shape)
        step = max(1, _BLOCK // len(self.kinds))
        with np.errstate(invalid="ignore"):
            for start in range(0, len(table), step):
                others = np.arange(start, min(start + step, len(table)))[:, None] - self.strides
                shared = member_error(
                    self.errors.method, self._n, self.local, self._bias, mass[others], scatter[others]
                )
                table[start : start + step] = np.where(self.present[start : start + step], shared, np.inf)
        table[self.strides, np.arange(len(self.kinds))] = self.local
        return table

    def costs(self, weighted: bool) -> Floats:
        """What each vector adds to the total cost, in floats."""
        return _costs(self.counts, self.table, self._n if weighted else np.ones(len(self.kinds)))

    def sizes_of(self, vector: int) -> list[int]:
        return [n for n, count in zip(self.kinds, self.counts[vector].tolist(), strict=True) for _ in range(count)]

    def total(self, vector: int, weighted: bool) -> Exact:
        if (vector, weighted) not in self._totals:
            self._totals[vector, weighted] = self.errors.total(self.sizes_of(vector), weighted)
        return self._totals[vector, weighted]

    def partitions(self, shape: Sequence[int], left: list[list[int]] | None = None) -> Iterator[Partition]:
        """Every partition of this shape, lazily. The first is the first in tie order."""
        left = self.members if left is None else left
        if not shape:
            yield ()
            return
        pivot = first_kind(left)
        options = {v: self.lowest(v, left) for v in shape if self.present[v, pivot]}
        for vector in sorted(options, key=lambda v: tie_order([options[v]])):
            rest = list(shape)
            rest.remove(vector)
            counts, pools = self.counts[vector].tolist(), list(left)
            counts[pivot], pools[pivot] = counts[pivot] - 1, left[pivot][1:]
            for picked in _picks([pair for pair in zip(pools, counts, strict=True) if pair[1]]):
                coalition = (left[pivot][0], *sorted(picked))
                for others in self.partitions(rest, without(left, coalition)):
                    yield (coalition, *others)

    def lowest(self, vector: int, left: list[list[int]]) -> Coalition:
        """The coalition of this vector with the lowest indices among the players left."""
        pairs = zip(left, self.counts[vector].tolist(), strict=True)
        return tuple(sorted(i for players, count in pairs for i in players[:count]))

    def multiplicity(self, shape: Sequence[int]) -> int:
        """How many partitions have this shape."""
        repeats = [*Counter(shape).values(), *(k for v in shape for k in self.counts[v].tolist() if k > 1)]
        orders = math.prod(math.factorial(len(players)) for players in self.members)
        return orders // math.prod(map(math.factorial, repeats))


def first_kind(left: list[list[int]]) -> int:
    return min((players[0], kind) for kind, players in enumerate(left) if players)[1]


def without(left: list[list[int]], coalition: Coalition) -> list[list[int]]:
    return [[i for i in players if i not in coalition] for players in left]


def _picks(wanted: list[tuple[list[int], int]]) -> Iterator[tuple[int, ...]]:
    """As itertools.product over combinations, which would list each factor in full first."""
    if not wanted:
        yield ()
        return
    for head in itertools.combinations(*wanted[0]):
        for tail in _picks(wanted[1:]):
            yield head + tail


@compiled
def _sums(counts: NDArray[Any], terms: Floats) -> Floats:
    out = np.zeros((len(terms), len(counts)))
    for vector in range(len(counts)):
        for row in range(len(terms)):
            for kind in range(counts.shape[1]):
                out[row, vector] += counts[vector, kind] * terms[row, kind]
    return out


@compiled
def _costs(counts: NDArray[Any], table: Floats, weights: Floats) -> Floats:
    out = np.zeros(len(counts))
    for vector in range(len(counts)):
        for kind in range(counts.shape[1]):
            if counts[vector, kind]:
                out[vector] += counts[vector, kind] * weights[kind] * table[vector, kind]
    return out
