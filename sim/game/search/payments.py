"""Side payments. v(S) is the most that S can save, in Σ n_i·(error alone − error), by arranging itself as it likes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gmpy2 import mpq

from sim.game.search.lattice import Lattice
from sim.game.search.subsets import Splits
from sim.model.partition import Partition
from sim.support.numeric import Floats

MAX_VECTORS = 2**14
_TIGHT = 1e-7


@dataclass(frozen=True)
class LeastCore:
    """The split of the saving that leaves any group the least reason to break away.

    Attributes
    ----------
    epsilon : float
        The least ε for which some split gives every proper subset S at least v(S) − ε.
    shares : ndarray
        Such a split. There may be others.
    holds : bool
        Whether ε ≤ 0, so that payments can hold the best arrangement together.
    saving : float
        v(everyone).
    partition : partition
        The arrangement that saves it.
    payments : ndarray
        What each player must receive in that arrangement, or pay if it is negative, to end with its share.
    """

    epsilon: float
    shares: Floats
    holds: bool
    saving: float
    partition: Partition
    payments: Floats


class Savings:
    """Interchangeable players get equal shares, which loses nothing: the least core is convex."""

    def __init__(self, lattice: Lattice, budget: int) -> None:
        self._lattice, self._splits = lattice, Splits(lattice, True, budget)
        self._counts = lattice.counts.astype(float)
        alone = self._counts @ self._splits.best[lattice.strides]
        self._alone = alone[-1] * float(lattice.unit)
        self._values = (alone - self._splits.best).clip(0) * float(lattice.unit)

    def shapley(self) -> Floats:
        """Each player's mean contribution to those before it, over all orders of arrival."""
        lattice, players, shares = self._lattice, len(self._lattice.sizes), []
        for kind, stride in enumerate(lattice.strides):
            others = lattice.counts[-1] - (np.arange(len(lattice.kinds)) == kind)
            before = np.flatnonzero(lattice.counts[:, kind] <= others[kind])
            ways = np.prod([_binomials(total)[lattice.counts[before, k]] for k, total in enumerate(others)], axis=0)
            chance = ways / (players * _binomials(players - 1)[lattice.counts[before].sum(axis=1, dtype=int)])
            shares.append(chance @ (self._values[before + stride] - self._values[before]))
        # A player who adds nothing anywhere gets 0, not the rounding of larger numbers.
        return self._by_player([share if abs(share) > lattice.margin * self._alone else 0.0 for share in shares])

    def least_core(self, errors: Any) -> LeastCore:
        """`errors` gives every player's errors in a partition."""
        *shares, epsilon = self._solution
        sizes, partition = self._lattice.sizes, self._splits.partition()
        split, own = (
            self._by_player(shares),
            np.array(sizes) * (errors(tuple(zip(range(len(sizes))))) - errors(partition)),
        )
        return LeastCore(float(epsilon), split, bool(epsilon <= 0), float(own.sum()), partition, split - own)

    @cached_property
    def _solution(self) -> list[Any]:
        """Each kind's share, then ε: SciPy's vertex, solved again in fractions so that a true 0 is 0."""
        from scipy.optimize import linprog

        counts, scale = self._counts, self._values.max() or 1.0
        if len(counts) == 2:
            return [0, 0]
        rows, values = np.column_stack([counts, np.ones(len(counts))]), self._values / scale
        rows[-1, -1], goal = 0, np.eye(rows.shape[1])[-1]
        found = linprog(goal, -rows[1:-1], -values[1:-1], rows[-1:], values[-1:], (None, None), "highs-ds")
        if not found.success:
            raise RuntimeError(f"the least core's linear programme failed: {found.message}")
        slack = found.ineqlin.residual
        tight = [1 + k for k in np.lexsort((slack, found.ineqlin.marginals)) if slack[k] < _TIGHT]
        exact = np.array(_solve([(rows[k], self._value(k)) for k in (len(rows) - 1, *tight)], found.x * scale))
        if all(rows[k].astype(int) @ exact >= self._value(k) for k in tight):
            return list(exact)
        return list(found.x * scale)

    def _value(self, vector: int) -> Any:
        lattice = self._lattice
        pairs = zip(lattice.counts[vector].tolist(), lattice.strides.tolist(), strict=True)
        return sum(count * lattice.total(stride, True) for count, stride in pairs) - self._splits.least(int(vector))

    def _by_player(self, by_kind: list[Any]) -> Floats:
        values = np.empty(len(self._lattice.sizes))
        for players, value in zip(self._lattice.members, by_kind, strict=True):
            values[players] = float(value)
        return values


def _binomials(total: Any) -> Floats:
    return np.array([float(math.comb(int(total), k)) for k in range(int(total) + 1)])


def _solve(equations: list[tuple[Floats, Any]], guess: Floats) -> list[Any]:
    """Gauss and Jordan's method on the first independent equations. What they leave free is as in `guess`."""
    pivots: dict[int, Any] = {}
    for row, value in [*equations, *zip(np.eye(len(guess)), map(mpq, guess), strict=True)]:
        if len(pivots) == len(guess):
            break
        line = np.array([*map(mpq, row), value], dtype=object)
        for at, known in pivots.items():
            line = line - line[at] * known
        if (at := next((k for k in range(len(guess)) if line[k]), -1)) >= 0:
            line = line / line[at]
            pivots = {k: known - known[at] * line for k, known in pivots.items()} | {at: line}
    return [pivots[k][-1] for k in range(len(guess))]
