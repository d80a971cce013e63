"""The papers' errors by size: exactly, in GMP's rationals, and in floats with a bound on their rounding.

Floats settle every comparison that is clear of a tie by more than `margin`. The rest are settled exactly.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gmpy2 import mpq

from sim.model.scale import Scale
from sim.model.task import Task
from sim.model.weights import Weighting
from sim.support.numeric import Floats
from sim.theory.errors import member_error
from sim.theory.weights import pool_terms

Exact = Any
Pool = tuple[Exact, Exact]


def margin(players: int) -> float:
    """A relative gap that rounding cannot make.

    Errors and costs are built from sums of at most `players` positive terms, so two of them are together
    off by less than about 10·players units in the last place.
    """
    return 32 * (players + 16) * sys.float_info.epsilon


class ExactErrors:
    def __init__(self, weighting: Weighting, task: Task, scale: Scale) -> None:
        self.weighting, self._task = weighting, task
        self.mu_e, self.bias = mpq(scale.mu_e), task.bias_unit(scale, mpq)
        self._terms: dict[int, tuple[Exact, Exact, Exact]] = {}

    def terms(self, n: int) -> tuple[Exact, Exact, Exact]:
        """A player's local error, and its two terms in a pool."""
        if n not in self._terms:
            local = self._task.local_error(mpq(n), self.mu_e)
            self._terms[n] = local, *pool_terms(self.weighting, mpq(n), local, self.bias)
        return self._terms[n]

    def alone(self, n: int) -> Exact:
        return self.terms(n)[0]

    def pool(self, sizes: Iterable[int]) -> Pool:
        mass = scatter = 0
        for n in sizes:
            _, weight, square = self.terms(n)
            mass, scatter = mass + weight, scatter + square
        return mass, scatter

    def beside(self, n: int, others: Pool) -> Exact:
        """The error of a player who joins this pool."""
        return member_error(self.weighting, mpq(n), self.alone(n), self.bias, *others) if others[0] else self.alone(n)

    def inside(self, n: int, pool: Pool) -> Exact:
        """The error of a player who is part of this pool."""
        _, weight, square = self.terms(n)
        return self.beside(n, (pool[0] - weight, pool[1] - square))

    def coalition(self, sizes: Sequence[int]) -> dict[int, Exact]:
        """The error of each size in a coalition."""
        if len(sizes) == 1:
            return {sizes[0]: self.alone(sizes[0])}
        pool = self.pool(sizes)
        return {n: self.inside(n, pool) for n in set(sizes)}

    def total(self, sizes: Sequence[int], weighted: bool) -> Exact:
        """What a coalition adds to Σ n·err, or to Σ err."""
        errors = self.coalition(sizes)
        if len(errors) == len(sizes):
            return sum(n * error for n, error in errors.items()) if weighted else sum(errors.values())
        return sum(count * (n if weighted else 1) * errors[n] for n, count in Counter(sizes).items())

    def floats(self, sizes: Sequence[int]) -> tuple[Floats, Floats, float, Exact]:
        """Sizes, local errors and the bias unit, in a unit (the last value) that keeps them from overflowing."""
        n, unit = np.array(sizes, dtype=float), self.bias + self.mu_e
        if self._task.linear_in_mu_e:
            local = self._task.local_error(n, float(self.mu_e / unit))
        else:
            local = np.array([float(self.alone(size) / unit) for size in sizes])
        return n, local, float(self.bias / unit), unit
