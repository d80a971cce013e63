"""The cheapest or dearest partition, by dynamic programming over count vectors.

Floats find the best total for every vector. The splits that come within rounding of it are then compared
exactly, so a true tie goes to the lowest indices and a near tie to the true winner.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.game.answers import LimitError
from sim.game.exact_errors import Exact
from sim.game.lattice import Lattice, first_kind, without
from sim.game.limits import check_subsets
from sim.model.checks import Floats, Ints
from sim.model.compiled import compiled
from sim.model.partition import Partition, tie_order
from sim.model.progress import progress

_WORK_AN_EXACT_SPLIT = 1000
_BLOCK = 2**12


def extreme_partition(
    lattice: Lattice, weighted: bool, budget: int, allowed: NDArray[Any] | None = None, sign: int = 1
) -> Partition:
    """The partition into `allowed` vectors that minimises sign × cost."""
    check_subsets(lattice.sizes)
    costs = sign * lattice.costs(weighted)
    if allowed is not None:
        costs[np.setdiff1d(np.arange(len(costs)), allowed)] = np.inf
    best = np.zeros(len(costs))
    with progress("Searching over subsets", len(costs)) as advance:
        for start in range(1, len(costs), _BLOCK):
            _fill(lattice.counts, lattice.strides, costs, best, start, min(start + _BLOCK, len(costs)))
            advance(_BLOCK)
    spent = 0

    def close_splits(vector: int, pivot: int) -> list[int]:
        nonlocal spent
        found = _close(lattice.counts, lattice.strides, costs, best, vector, pivot, lattice.margin)
        if (spent := spent + len(found) * _WORK_AN_EXACT_SPLIT) > budget:
            raise LimitError(
                f"the search over subsets met so many near ties that it stopped, unfinished, at its budget of "
                f"{budget:,} steps. Raise `budget`"
            )
        return list(found.tolist())

    def through(part: int, vector: int) -> Exact:
        return sign * lattice.total(part, weighted) + least(vector - part)

    @cache
    def least(vector: int) -> Exact:
        if not vector:
            return 0
        return min(through(part, vector) for part in close_splits(vector, int(lattice.counts[vector].argmax())))

    partition, vector, left = [], lattice.everyone, lattice.members
    while vector:
        parts = close_splits(vector, first_kind(left))
        if len(parts) > 1:
            parts = [min((through(p, vector), tie_order([lattice.lowest(p, left)]), p) for p in parts)[2]]
        partition.append(lattice.lowest(parts[0], left))
        vector, left = vector - parts[0], without(left, partition[-1])
    return tuple(partition)


@compiled
def _parts(counts: NDArray[Any], strides: Ints, vector: int, out: Ints) -> int:
    """List every vector that fits inside this one, in ascending order, and return how many there are."""
    out[0], size = 0, 1
    for kind in range(len(strides)):
        for k in range(size * counts[vector, kind]):
            out[size + k] = out[k] + strides[kind]
        size *= int(np.int64(counts[vector, kind])) + 1
    return size


@compiled
def _fill(counts: NDArray[Any], strides: Ints, costs: Floats, best: Floats, start: int, stop: int) -> None:
    parts = np.empty(stop, dtype=np.int64)
    for vector in range(start, stop):
        # One player of the largest size is somewhere: its partners are a part of the rest.
        rest = vector - strides[np.searchsorted(strides, vector, side="right") - 1]
        least = np.inf
        for others in parts[: _parts(counts, strides, rest, parts)]:
            least = min(least, costs[vector - others] + best[others])
        best[vector] = least


@compiled
def _close(
    counts: NDArray[Any], strides: Ints, costs: Floats, best: Floats, vector: int, pivot: int, margin: float
) -> Ints:
    """The coalitions of one `pivot` player through which the vector comes within rounding of its best total."""
    parts = np.empty(vector, dtype=np.int64)
    others = parts[: _parts(counts, strides, vector - strides[pivot], parts)]
    close: Ints = others[costs[vector - others] + best[others] <= best[vector] + margin * abs(best[vector])]
    return vector - close
