"""Each size's exact order of preference over the coalitions that matter to stability.

A stable partition, under any notion, holds only coalitions that no member would leave. So only those are
ranked, with the coalitions that one newcomer makes of them.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.game.exact_errors import Pool
from sim.game.lattice import Lattice
from sim.model.checks import Flags, Floats, Ints
from sim.model.compiled import compiled
from sim.model.progress import progress

_UNRANKED = 2**30


class Preferences(NamedTuple):
    """rank[vector, size] is lower for a lower error, and equal for a tie. `rational` is the vectors, descending."""

    rank: NDArray[np.int32]
    rational: NDArray[np.int32]


def preferences(lattice: Lattice, newcomers: bool) -> Preferences:
    """`newcomers` also ranks a player's error in a coalition that has not consented to it."""
    if lattice.errors.method == "local":
        rank = np.zeros(lattice.table.shape, dtype=np.int32)
    else:
        arguments = lattice.table, lattice.present, lattice.strides, lattice.margin, newcomers
        rank, runs = _rank_floats(*arguments)
        if len(runs):
            _settle(lattice, rank, runs)
    return Preferences(rank, _rational(rank, lattice.present, lattice.strides))


def _settle(lattice: Lattice, rank: NDArray[np.int32], runs: Ints) -> None:
    """Rank exactly within each run of errors that floats cannot tell apart. Its members share one rank so far."""
    errors = lattice.errors
    split = int(lattice.strides[len(lattice.strides) // 2])

    @cache
    def half(vector: int) -> Pool:
        return errors.pool(lattice.sizes_of(vector))

    run: list[tuple[Any, int]] = []
    entries = runs.tolist()
    with progress("Settling near ties", len(entries)) as advance:
        for k, (vector, kind, first) in enumerate(entries):
            low, high = half(vector % split), half(vector - vector % split)
            run.append((errors.inside(lattice.kinds[kind], (low[0] + high[0], low[1] + high[1])), vector))
            if k + 1 == len(entries) or entries[k + 1][1:] != [kind, first]:
                places = {error: first + place for place, error in enumerate(sorted({error for error, _ in run}))}
                for error, member in run if len(places) > 1 else ():
                    rank[member, kind] = places[error]
                advance(len(run))
                run = []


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
    rank = np.full((vectors, kinds), _UNRANKED, dtype=np.int32)
    # Pages that are never written take no memory.
    runs, close = np.empty((vectors * kinds, 3), dtype=np.int64), 0
    chosen, values = np.empty(vectors, dtype=np.int64), np.empty(vectors)
    for kind in range(kinds):
        count = 0
        for vector in range(vectors):
            if table[vector, kind] <= bar[kind] and (kept[vector] or (newcomers and kept[vector - strides[kind]])):
                chosen[count], values[count] = vector, table[vector, kind]
                count += 1
        order, first = np.argsort(values[:count]), 0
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
def _rational(rank: NDArray[np.int32], present: Flags, strides: Ints) -> NDArray[np.int32]:
    found, count = np.empty(len(rank), dtype=np.int32), 0
    for vector in range(len(rank) - 1, 0, -1):
        content = True
        for kind in range(len(strides)):
            content &= not present[vector, kind] or rank[vector, kind] <= rank[strides[kind], kind]
        found[count] = vector
        count += content
    return found[:count]
