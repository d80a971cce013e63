"""The papers' errors by size: exactly, in GMP's rationals, and in floats with a bound on their rounding.

Floats settle every comparison that is clear of a tie by more than `margin`. The rest are settled exactly.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from sim.model.cell import Task
from sim.model.scale import Scale
from sim.model.weights import Weighting
from sim.support.numeric import Floats
from sim.theory.errors import member_error
from sim.theory.weights import pool_terms

# Some players' Σ p and Σ p²·(b + e), which is all that another's error depends on.
Pool = tuple[mpq, mpq]


class Rounded(NamedTuple):
    """Sizes, local errors and the bias unit in floats. Errors are in a `unit` that keeps them from overflowing."""

    sizes: Floats
    local_errors: Floats
    bias: float
    unit: mpq


def margin(players: int) -> float:
    """A relative gap that rounding cannot make.

    Errors and costs are built from sums of at most `players` positive terms, so two of them are together
    off by less than about 10·players units in the last place.
    """
    return 32 * (players + 16) * sys.float_info.epsilon


class ErrorsBySize:
    """The error of a player of any size beside any others, for one weighting, task and scale."""

    def __init__(self, weighting: Weighting, task: Task, scale: Scale) -> None:
        self.weighting = weighting
        self.mu_e = mpq(scale.mu_e)
        self.bias = task.bias_unit(scale, mpq)
        self._task = task
        self._terms: dict[int, tuple[mpq, mpq, mpq]] = {}

    def terms(self, n: mpq) -> tuple[mpq, mpq, mpq]:
        """A player's local error, and its two terms in a pool."""
        if n not in self._terms:
            local = self._task.local_error(n, self.mu_e)
            self._terms[n] = local, *pool_terms(self.weighting, mpq(n), local, self.bias)
        return self._terms[n]

    def alone(self, n: int) -> mpq:
        return self.terms(n)[0]

    def pool(self, sizes: Iterable[int]) -> Pool:
        mass = scatter = 0
        for n in sizes:
            _, weight, square = self.terms(n)
            mass += weight
            scatter += square
        return mass, scatter

    def beside(self, n: mpq, others: Pool) -> mpq:
        """The error of a player who joins this pool, which may be empty."""
        mass, scatter = others
        if not mass:
            return self.alone(n)
        return member_error(self.weighting, n, self.alone(n), self.bias, mass, scatter)

    def inside(self, n: int, pool: Pool) -> mpq:
        """The error of a player who is part of this pool."""
        _, weight, square = self.terms(n)
        return self.beside(n, (pool[0] - weight, pool[1] - square))

    def coalition(self, sizes: Sequence[int]) -> dict[int, mpq]:
        """The error of each size in a coalition."""
        if len(sizes) == 1:
            return {sizes[0]: self.alone(sizes[0])}
        pool = self.pool(sizes)
        return {n: self.inside(n, pool) for n in set(sizes)}

    def total(self, sizes: Sequence[int], weighted: bool = True) -> mpq:
        """What a coalition adds to Σ n·err, or to Σ err."""
        errors = self.coalition(sizes)
        if weighted:
            errors = {n: n * error for n, error in errors.items()}
        if len(errors) == len(sizes):
            return sum(errors.values())
        return sum(count * errors[n] for n, count in Counter(sizes).items())

    def rounded(self, sizes: Sequence[int]) -> Rounded:
        n = np.array(sizes, dtype=float)
        unit = self.bias + self.mu_e
        if self._task.linear_in_mu_e:
            local_errors = self._task.local_error(n, float(self.mu_e / unit))
        else:
            local_errors = np.array([float(self.alone(size) / unit) for size in sizes])
        return Rounded(n, local_errors, float(self.bias / unit), unit)
