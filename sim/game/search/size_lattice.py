"""The papers' game as a lattice: a kind is a size, floats settle what they can, and fractions the rest."""

import itertools
from functools import cache, cached_property

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from sim.game.concepts.answers import Deviation
from sim.game.errors.by_size import ErrorsBySize, Pool
from sim.game.search.lattice import UNRANKED, Counts, Lattice
from sim.model.partition import Partition
from sim.model.sizes import Sizes
from sim.support.compiled import compiled
from sim.support.numeric import Flags, Floats, Ints
from sim.support.progress import progress
from sim.theory.errors import member_error
from sim.theory.weights import pool_terms

_BLOCK = 2**19


class SizeLattice(Lattice):
    def __init__(self, errors: ErrorsBySize, sizes: Sizes) -> None:
        super().__init__(sizes, [[i for i, n in enumerate(sizes) if n == kind] for kind in sorted(set(sizes))])
        self.errors = errors
        self._n, self.local, self._bias, self.unit = errors.rounded(self.kinds)

    @cached_property
    def table(self) -> Floats:
        terms = np.array(pool_terms(self.errors.weighting, self._n, self.local, self._bias))
        mass, scatter = _sums(self.counts, terms)
        table = np.empty(self.counts.shape)
        step = max(1, _BLOCK // len(self.kinds))
        with np.errstate(invalid="ignore"):
            for start in range(0, len(table), step):
                others = np.arange(start, min(start + step, len(table)))[:, None] - self.strides
                shared = member_error(
                    self.errors.weighting, self._n, self.local, self._bias, mass[others], scatter[others]
                )
                table[start : start + step] = np.where(self.present[start : start + step], shared, np.inf)
        table[self.strides, np.arange(len(self.kinds))] = self.local
        return table

    def ranks(self, newcomers: bool) -> NDArray[np.int32]:
        if not self.errors.weighting.federates:
            return np.zeros(self.table.shape, dtype=np.int32)
        rank, runs = _rank_floats(self.table, self.present, self.strides, self.margin, newcomers)
        if len(runs):
            _settle(self, rank, runs)
        return rank

    def sizes_of(self, vector: int) -> list[int]:
        return [n for n, count in zip(self.kinds, self.counts[vector].tolist(), strict=True) for _ in range(count)]

    def _total(self, vector: int, weighted: bool) -> mpq:
        return self.errors.total(self.sizes_of(vector), weighted)


def _settle(lattice: SizeLattice, rank: NDArray[np.int32], runs: Ints) -> None:
    """Rank exactly within each run of errors that floats cannot tell apart. Its members share one rank so far."""
    errors = lattice.errors
    # A vector's pool is the sum of those of its smaller and its larger sizes, of which there are far fewer.
    split = int(lattice.strides[len(lattice.strides) // 2])

    @cache
    def pool_of(vector: int) -> Pool:
        return errors.pool(lattice.sizes_of(vector))

    def error_in(vector: int, kind: int) -> mpq:
        low = pool_of(vector % split)
        high = pool_of(vector - vector % split)
        return errors.inside(lattice.kinds[kind], (low[0] + high[0], low[1] + high[1]))

    with progress("Settling near ties", len(runs)) as advance:
        for (kind, shared_rank), run in itertools.groupby(runs.tolist(), key=lambda entry: entry[1:]):
            exact = {vector: error_in(vector, kind) for vector, _, _ in run}
            distinct = sorted(set(exact.values()))
            if len(distinct) > 1:
                places = {error: shared_rank + place for place, error in enumerate(distinct)}
                for vector, error in exact.items():
                    rank[vector, kind] = places[error]
            advance(len(exact))


@compiled
def _rank_floats(
    table: Floats, present: Flags, strides: Ints, margin: float, newcomers: bool
) -> tuple[NDArray[np.int32], Ints]:
    """Ranks as far as floats can tell, and (vector, size, rank) for each entry in a run of near ties."""
    vectors, kinds = table.shape
    bar = np.array([table[strides[kind], kind] * (1 + 2 * margin) for kind in range(kinds)])
    kept = np.ones(vectors, dtype=np.bool_)
    for vector in range(vectors):
        for kind in range(kinds):
            if present[vector, kind] and table[vector, kind] > bar[kind]:
                kept[vector] = False
    rank = np.full((vectors, kinds), UNRANKED, dtype=np.int32)
    # Pages that are never written take no memory.
    runs = np.empty((vectors * kinds, 3), dtype=np.int64)
    close = 0
    chosen = np.empty(vectors, dtype=np.int64)
    values = np.empty(vectors)
    for kind in range(kinds):
        count = 0
        for vector in range(vectors):
            if table[vector, kind] <= bar[kind] and (kept[vector] or (newcomers and kept[vector - strides[kind]])):
                chosen[count], values[count] = vector, table[vector, kind]
                count += 1
        order = np.argsort(values[:count])
        first = 0
        for place in range(count):
            value, vector = values[order[place]], chosen[order[place]]
            ends = place + 1 == count or values[order[place + 1]] > value * (1 + margin)
            rank[vector, kind] = first
            if place > first or not ends:
                runs[close, 0], runs[close, 1], runs[close, 2] = vector, kind, first
                close += 1
            if ends:
                first = place + 1
    return rank, runs[:close]


@compiled
def _sums(counts: Counts, terms: Floats) -> Floats:
    out = np.zeros((len(terms), len(counts)))
    for vector in range(len(counts)):
        for row in range(len(terms)):
            for kind in range(counts.shape[1]):
                out[row, vector] += counts[vector, kind] * terms[row, kind]
    return out


def find_block(lattice: SizeLattice, partition: Partition, strict: bool) -> Deviation | None:
    """A smallest coalition that blocks the partition.

    If any coalition of a given count vector blocks, the one made of the worst-off players of each size does.
    """
    errors, sizes = lattice.errors, lattice.sizes
    if not errors.weighting.federates:
        return None
    now = {}
    for coalition in partition:
        found = errors.coalition([sizes[i] for i in coalition])
        now.update({i: found[sizes[i]] for i in coalition})
    queues = [sorted(players, key=lambda i: -now[i]) for players in lattice.members]
    possible = np.ones(len(lattice.counts), dtype=bool)
    for kind, queue in enumerate(queues):
        bars = np.array([np.inf, *(float(now[i] / lattice.unit) * (1 + lattice.margin) for i in queue)])
        possible &= lattice.table[:, kind] <= bars[lattice.counts[:, kind]]
    vectors = np.flatnonzero(possible)[1:]
    for vector in vectors[np.argsort(lattice.counts[vectors].sum(axis=1), kind="stable")].tolist():
        players = lattice.lowest(vector, queues)
        after = errors.coalition(lattice.sizes_of(vector))
        gains = [now[i] - after[sizes[i]] for i in players]
        if min(gains) > 0 or (strict and min(gains) == 0 and max(gains) > 0):
            before = tuple(float(now[i]) for i in players)
            return Deviation(players, players, before, tuple(float(after[sizes[i]]) for i in players))
    return None
