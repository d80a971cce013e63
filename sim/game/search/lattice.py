"""Coalitions as count vectors. Players of one *kind* are interchangeable, so a coalition is just how many
it holds of each kind.

A vector's index is Σ count_t·stride_t over the kinds t. A *shape* is a partition
up to that interchange: a list of indices.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from sim.game.errors.by_size import margin
from sim.game.errors.interface import Errors
from sim.model.partition import Coalition, Partition, tie_order
from sim.model.sizes import Sizes
from sim.support.compiled import compiled
from sim.support.numeric import Flags, Floats, Ints
from sim.support.progress import progress

UNRANKED = 2**30
# [vector, kind]: how many players of the kind a vector holds, in the smallest type that fits.
Counts = NDArray[np.uint32]
_MOST_PLAYERS_CACHED = 12


class Geometry(NamedTuple):
    """Each kind's stride; and for each vector and kind, its count and whether that is above 0."""

    strides: Ints
    counts: Counts
    present: NDArray[np.bool_]


@lru_cache(maxsize=256)
def _small_geometry(totals: tuple[int, ...]) -> Geometry:
    return _geometry(totals)


def _geometry(totals: tuple[int, ...]) -> Geometry:
    radices = [total + 1 for total in totals]
    grid = np.indices(radices[::-1], dtype=np.min_scalar_type(max(totals))).reshape(len(totals), -1)
    counts = np.ascontiguousarray(grid[::-1].T)
    return Geometry(np.cumprod([1, *radices[:-1]]), counts, counts > 0)


class Lattice(ABC):
    """`table[vector, kind]` is a member's error in floats, in units of `unit`; infinite where there is none."""

    unit: mpq = 1

    def __init__(self, sizes: Sizes, members: list[list[int]]) -> None:
        """`members` lists the players of each kind."""
        self.sizes = sizes
        self.members = members
        self.kinds = [sizes[players[0]] for players in members]
        totals = tuple(map(len, members))
        geometry = _small_geometry(totals) if len(sizes) <= _MOST_PLAYERS_CACHED else _geometry(totals)
        self.strides, self.counts, self.present = geometry
        self.everyone = len(self.counts) - 1
        self.margin = margin(len(sizes))
        self._totals: dict[tuple[int, bool], mpq] = {}

    @property
    @abstractmethod
    def table(self) -> Floats: ...

    @abstractmethod
    def ranks(self, newcomers: bool) -> NDArray[np.int32]:
        """rank[vector, kind] is lower where that kind is better off, and equal for a tie.

        A stable partition, under any notion, holds only coalitions that no member would leave. So only those need
        ranks, with the coalitions that one newcomer makes of them; with `newcomers`, even if it is not welcome.
        """

    @abstractmethod
    def _total(self, vector: int, weighted: bool) -> mpq: ...

    def total(self, vector: int, weighted: bool) -> mpq:
        """What a vector adds to the total cost, exactly."""
        if (vector, weighted) not in self._totals:
            self._totals[vector, weighted] = self._total(vector, weighted)
        return self._totals[vector, weighted]

    def costs(self, weighted: bool) -> Floats:
        """What each vector adds to the total cost, in floats."""
        weights = np.array(self.kinds, dtype=float) if weighted else np.ones(len(self.kinds))
        return _costs(self.counts, self.table, weights)

    def slack(self, weighted: bool) -> float:
        """What rounding can do to a total beyond its share `margin`, where errors of both signs cancel."""
        return 0.0

    def rational(self, rank: NDArray[np.int32]) -> NDArray[np.int32]:
        """The vectors that no member would leave, in descending order."""
        return _rational(rank, self.present, self.strides)

    def partitions(self, shape: Sequence[int], left: list[list[int]] | None = None) -> Iterator[Partition]:
        """Every partition of this shape, lazily. The first is the first in tie order."""
        left = self.members if left is None else left
        if not shape:
            yield ()
            return
        # The first player left is in the next coalition.
        pivot = first_kind(left)
        options = {v: self.lowest(v, left) for v in shape if self.present[v, pivot]}
        for vector in sorted(options, key=lambda v: tie_order([options[v]])):
            rest = list(shape)
            rest.remove(vector)
            counts = self.counts[vector].tolist()
            pools = list(left)
            counts[pivot] -= 1
            pools[pivot] = left[pivot][1:]
            for picked in _picks([pair for pair in zip(pools, counts, strict=True) if pair[1]]):
                coalition = (left[pivot][0], *sorted(picked))
                for others in self.partitions(rest, without(left, coalition)):
                    yield (coalition, *others)

    def first_of(self, shapes: Sequence[Sequence[int]]) -> tuple[int, Partition]:
        """The first partition in tie order that has any of these shapes, and the index of its shape."""
        left = self.members
        rivals = {index: list(shape) for index, shape in enumerate(shapes)}
        partition = []
        while any(left):
            pivot = first_kind(left)
            vectors = {vector for shape in rivals.values() for vector in shape}
            options = {vector: self.lowest(vector, left) for vector in vectors if self.present[vector, pivot]}
            chosen = min(options, key=lambda vector: tie_order([options[vector]]))
            rivals = {index: shape for index, shape in rivals.items() if chosen in shape}
            for shape in rivals.values():
                shape.remove(chosen)
            partition.append(options[chosen])
            left = without(left, options[chosen])
        return min(rivals), tuple(partition)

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
    """The kind of the lowest player who is left. `left` lists the players of each kind."""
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
def _costs(counts: Counts, table: Floats, weights: Floats) -> Floats:
    out = np.zeros(len(counts))
    for vector in range(len(counts)):
        for kind in range(counts.shape[1]):
            if counts[vector, kind]:
                out[vector] += counts[vector, kind] * weights[kind] * table[vector, kind]
    return out


@compiled
def _rational(rank: NDArray[np.int32], present: Flags, strides: Ints) -> NDArray[np.int32]:
    found = np.empty(len(rank), dtype=np.int32)
    count = 0
    for vector in range(len(rank) - 1, 0, -1):
        content = True
        for kind in range(len(strides)):
            content &= not present[vector, kind] or rank[vector, kind] <= rank[strides[kind], kind]
        found[count] = vector
        if content:
            count += 1
    return found[:count]


class PlayerLattice(Lattice):
    """Any errors as a lattice: each player is a kind of its own, so a vector is a coalition's bit mask."""

    def __init__(self, errors: Errors) -> None:
        players = len(errors.sizes)
        super().__init__(errors.sizes, [[i] for i in range(players)])
        self._errors = errors

    def _formed(self, title: str) -> Iterator[tuple[int, Coalition]]:
        """Each coalition that can form, with its mask."""
        bits = self.strides.tolist()
        with progress(title, self.everyone) as advance:
            for coalition in self._errors.coalitions():
                yield sum(map(bits.__getitem__, coalition)), coalition
                advance(1)

    def _members_of(self, mask: int) -> Coalition:
        return tuple(np.flatnonzero(self.present[mask]).tolist())

    def no_worse_than(self, own: Floats) -> Iterator[Coalition]:
        """The coalitions in which no member's error is above its own in floats, the smallest first.

        Any that blocks is among these, as the slack covers the rounding of a function's floats.
        """
        masks = np.flatnonzero(((self.table <= own + self.slack(weighted=False)) | ~self.present).all(axis=1))[1:]
        members = self.present[masks]
        for mask in masks[np.lexsort((*~members.T[::-1], members.sum(axis=1)))]:
            yield self._members_of(mask)

    @cached_property
    def table(self) -> Floats:
        table = np.full(self.counts.shape, np.inf)
        for mask, coalition in self._formed("Errors of every coalition"):
            table[mask].put(coalition, self._errors.numbers(coalition))
        return table

    def ranks(self, newcomers: bool) -> NDArray[np.int32]:
        return self._ranks

    @cached_property
    def _ranks(self) -> NDArray[np.int32]:
        values: list[dict[int, mpq]] = [{} for _ in self.members]
        for mask, coalition in self._formed("Preferences over every coalition"):
            for i, value in zip(coalition, self._errors.minimised(coalition), strict=True):
                values[i][mask] = value
        rank = np.full(self.counts.shape, UNRANKED, dtype=np.int32)
        for i, own in enumerate(values):
            places = {value: place for place, value in enumerate(sorted(set(own.values())))}
            rank[list(own), i] = [places[value] for value in own.values()]
        return rank

    def slack(self, weighted: bool) -> float:
        if not self._errors.may_be_negative:
            return 0.0
        largest = abs(self.table).max(axis=0, where=self.present & np.isfinite(self.table), initial=0)
        return self.margin * float(largest @ self.sizes if weighted else largest.sum())

    def _total(self, vector: int, weighted: bool) -> mpq:
        coalition = self._members_of(vector)
        pairs = zip(coalition, self._errors.exactly(coalition), strict=True)
        return sum(self.sizes[i] * error if weighted else error for i, error in pairs)
