"""Side payments. v(S) is the most that S can save, in Σ n_i·(error alone − error), by arranging itself as it likes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from gmpy2 import mpq

from sim.game.search.lattice import Lattice
from sim.game.search.subsets import SubsetSearch
from sim.model.partition import Partition, all_alone
from sim.support.numeric import Floats, Objects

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


@dataclass(frozen=True)
class Charges:
    """A split of the least Σ n·error under which no group does better by itself. Every number is a `Fraction`.

    Attributes
    ----------
    amounts : ndarray
        What each player bears in the end: what it adds to the optimum, when the players arrive largest first.
        Of two equal players the later arrives first, so they may bear different amounts.
    shares : ndarray
        Each player's n·error alone, less its amount.
    saving : Fraction
        The sum of the shares.
    partition : partition
        The arrangement that saves it.
    payments : ndarray
        What each player must receive in that arrangement, or pay if it is negative, to end with its share.
    """

    amounts: Objects
    shares: Objects
    saving: Fraction
    partition: Partition
    payments: Objects


class Savings:
    """What each coalition can save, and fair ways to split it.

    Interchangeable players get equal shares, which loses nothing: the least core is convex.
    """

    def __init__(self, lattice: Lattice, budget: int) -> None:
        self._lattice = lattice
        self._splits = SubsetSearch(lattice, True, budget)
        self._counts = lattice.counts.astype(float)
        alone = self._counts @ self._splits.best[lattice.strides]
        self._rounding = lattice.margin * abs(alone[-1]) * float(lattice.unit) + lattice.slack(True)
        self._values = (alone - self._splits.best).clip(0) * float(lattice.unit)

    def shapley(self) -> Floats:
        """Each player's mean contribution to those before it, over all orders of arrival."""
        lattice = self._lattice
        players = len(self._lattice.sizes)
        shares = []
        for kind, stride in enumerate(lattice.strides):
            others = lattice.counts[-1] - (np.arange(len(lattice.kinds)) == kind)
            before = np.flatnonzero(lattice.counts[:, kind] <= others[kind])
            ways = np.prod([_binomials(total)[lattice.counts[before, k]] for k, total in enumerate(others)], axis=0)
            chance = ways / (players * _binomials(players - 1)[lattice.counts[before].sum(axis=1, dtype=int)])
            shares.append(chance @ (self._values[before + stride] - self._values[before]))
        # A player who adds nothing anywhere gets 0, not the rounding of larger numbers.
        return self._by_player([share if abs(share) > self._rounding else 0.0 for share in shares])

    def least_core(self, errors_in: Callable[[Partition], Floats]) -> LeastCore:
        """`errors_in` gives every player's error in a partition."""
        *by_kind, epsilon = self._solution
        sizes = self._lattice.sizes
        partition = self._splits.partition()
        shares = self._by_player(by_kind)
        saved = np.array(sizes) * (errors_in(all_alone(len(sizes))) - errors_in(partition))
        return LeastCore(float(epsilon), shares, bool(epsilon <= 0), float(saved.sum()), partition, shares - saved)

    @cached_property
    def _solution(self) -> list[mpq]:
        """Each kind's share, then ε: SciPy's vertex, solved again in fractions so that a true 0 is 0."""
        from scipy.optimize import linprog

        counts = self._counts
        scale = self._values.max() or 1.0
        if len(counts) == 2:
            return [0, 0]
        rows = np.column_stack([counts, np.ones(len(counts))])
        values = self._values / scale
        # Minimise ε, where each proper subset's shares and ε make at least its value, and all shares the whole.
        rows[-1, -1] = 0
        goal = np.eye(rows.shape[1])[-1]
        solved = linprog(goal, -rows[1:-1], -values[1:-1], rows[-1:], values[-1:], (None, None), "highs-ds")
        if not solved.success:
            raise RuntimeError(f"the least core's linear programme failed: {solved.message}")
        slack = solved.ineqlin.residual
        tight = [1 + k for k in np.lexsort((slack, solved.ineqlin.marginals)) if slack[k] < _TIGHT]
        exact = np.array(_solve([(rows[k], self._value(k)) for k in (len(rows) - 1, *tight)], solved.x * scale))
        if all(rows[k].astype(int) @ exact >= self._value(k) for k in tight):
            return list(exact)
        return list(solved.x * scale)

    def _value(self, vector: int) -> mpq:
        """v of a vector, exactly."""
        lattice = self._lattice
        pairs = zip(lattice.counts[vector].tolist(), lattice.strides.tolist(), strict=True)
        return sum(count * lattice.total(stride, True) for count, stride in pairs) - self._splits.least(int(vector))

    def _by_player(self, by_kind: list[mpq]) -> Floats:
        values = np.empty(len(self._lattice.sizes))
        for players, value in zip(self._lattice.members, by_kind, strict=True):
            values[players] = float(value)
        return values


def _binomials(total: int) -> Floats:
    return np.array([float(math.comb(int(total), k)) for k in range(int(total) + 1)])


def _solve(equations: list[tuple[Floats, mpq]], guess: Floats) -> list[mpq]:
    """Gauss and Jordan's method on the first independent equations. What they leave free is as in `guess`."""
    pivots: dict[int, Objects] = {}
    for row, value in [*equations, *zip(np.eye(len(guess)), map(mpq, guess), strict=True)]:
        if len(pivots) == len(guess):
            break
        line = np.array([*map(mpq, row), value], dtype=object)
        for column, known in pivots.items():
            line = line - line[column] * known
        at = next((k for k in range(len(guess)) if line[k]), None)
        if at is not None:
            line = line / line[at]
            pivots = {k: known - known[at] * line for k, known in pivots.items()} | {at: line}
    return [pivots[k][-1] for k in range(len(guess))]
