"""The cheapest or dearest partition, by dynamic programming over count vectors.

Floats find the best total for every vector. The splits that come within rounding of it are then compared
exactly, so a true tie goes to the lowest indices and a near tie to the true winner.
"""

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from sim.game.concepts.answers import LimitError
from sim.game.concepts.limits import check_subsets
from sim.game.search.lattice import Counts, Lattice, first_kind, without
from sim.model.partition import Partition, tie_order
from sim.support.compiled import compiled
from sim.support.numeric import Floats, Ints
from sim.support.progress import progress

_WORK_AN_EXACT_SPLIT = 1000
_BLOCK = 2**12
# The sign by which a cost is multiplied before the least is sought.
CHEAPEST = 1
DEAREST = -1


class SubsetSearch:
    """The least sign × cost at which each vector can be split into `allowed` ones. `best` has it in floats."""

    def __init__(
        self,
        lattice: Lattice,
        weighted: bool,
        budget: int,
        allowed: NDArray[np.int32] | None = None,
        sign: int = CHEAPEST,
    ) -> None:
        check_subsets(lattice.sizes)
        self._lattice = lattice
        self._weighted = weighted
        self._sign = sign
        self._budget = budget
        self._spent = 0
        self._costs = sign * lattice.costs(weighted)
        self._slack = lattice.slack(weighted)
        self._least = {0: 0}
        count = len(self._costs)
        if allowed is not None:
            self._costs[np.setdiff1d(np.arange(count), allowed)] = np.inf
        self.best = np.zeros(count)
        with progress("Searching over subsets", count) as advance:
            for start in range(1, count, _BLOCK):
                _fill(lattice.counts, lattice.strides, self._costs, self.best, start, min(start + _BLOCK, count))
                advance(_BLOCK)

    def least(self, vector: int) -> mpq:
        """`best`, exactly."""
        if vector not in self._least:
            parts = self._close(vector, int(self._lattice.counts[vector].argmax()))
            self._least[vector] = min(self._through(part, vector) for part in parts)
        return self._least[vector]

    def partition(self) -> Partition:
        """The best split of everyone."""
        lattice = self._lattice
        partition = []
        vector, left = lattice.everyone, lattice.members
        while vector:
            parts = self._close(vector, first_kind(left))
            part = parts[0]
            if len(parts) > 1:
                _, _, part = min((self._through(p, vector), tie_order([lattice.lowest(p, left)]), p) for p in parts)
            partition.append(lattice.lowest(part, left))
            vector -= part
            left = without(left, partition[-1])
        return tuple(partition)

    def _through(self, part: int, vector: int) -> mpq:
        """The best total of a vector, given that this part of it is one coalition."""
        return self._sign * self._lattice.total(part, self._weighted) + self.least(vector - part)

    def _close(self, vector: int, pivot: int) -> list[int]:
        lattice = self._lattice
        reach = lattice.margin * abs(self.best[vector]) + self._slack
        found = _close(lattice.counts, lattice.strides, self._costs, self.best, vector, pivot, reach)
        self._spent += len(found) * _WORK_AN_EXACT_SPLIT
        if self._spent > self._budget:
            raise LimitError(
                f"the search over subsets met so many near ties that it stopped, unfinished, at its budget of "
                f"{self._budget:,} steps. Raise `budget`"
            )
        return list(found.tolist())


@compiled
def _parts(counts: Counts, strides: Ints, vector: int, out: Ints) -> int:
    """List every vector that fits inside this one, in ascending order, and return how many there are."""
    out[0], size = 0, 1
    for kind in range(len(strides)):
        for k in range(size * counts[vector, kind]):
            out[size + k] = out[k] + strides[kind]
        size *= int(np.int64(counts[vector, kind])) + 1
    return size


@compiled
def _fill(counts: Counts, strides: Ints, costs: Floats, best: Floats, start: int, stop: int) -> None:
    """Work out `best` for these vectors, from that of the smaller ones."""
    parts = np.empty(stop, dtype=np.int64)
    for vector in range(start, stop):
        # One player of the largest size is somewhere: its partners are a part of the rest.
        rest = vector - strides[np.searchsorted(strides, vector, side="right") - 1]
        least = np.inf
        for others in parts[: _parts(counts, strides, rest, parts)]:
            least = min(least, costs[vector - others] + best[others])
        best[vector] = least


@compiled
def _close(counts: Counts, strides: Ints, costs: Floats, best: Floats, vector: int, pivot: int, reach: float) -> Ints:
    """The coalitions of one `pivot` player through which the vector comes within `reach` of its best total."""
    parts = np.empty(vector, dtype=np.int64)
    others = parts[: _parts(counts, strides, vector - strides[pivot], parts)]
    close: Ints = others[costs[vector - others] + best[others] <= best[vector] + reach]
    return vector - close
