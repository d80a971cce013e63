"""Errors from formulas: the papers' own, which depend on sizes alone, and any method's with any local errors."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.costs import Cost, weighted
from sim.game.errors.by_size import ExactErrors
from sim.game.errors.greedy import greedy
from sim.game.errors.interface import Errors
from sim.model.method import Method
from sim.model.partition import Coalition, Partition
from sim.model.scale import Scale
from sim.model.sizes import Sizes
from sim.model.task import Task
from sim.support.checks import exact
from sim.support.numeric import Floats
from sim.theory.errors import as_array, egalitarian_bound

MOST_ROUNDED_EXACTLY = 200


class ClosedForms(Errors):
    """Local, uniform, coarse or fine federation with equal noise. Players of one size are interchangeable."""

    def __init__(self, sizes: Sizes, scale: Scale, task: Task, method: Method) -> None:
        self.sizes, self._scale, self._task, self._method = sizes, scale, task, method
        assert method.weighting is not None
        self.formulas = ExactErrors(method.weighting, task, scale)
        self._known: dict[Coalition, list[Any]] = {}

    def of(self, coalition: Coalition) -> Sequence[Any]:
        if coalition not in self._known:
            by_size = self.formulas.coalition(sizes := [self.sizes[i] for i in coalition])
            self._known[coalition] = [by_size[n] for n in sizes]
        return self._known[coalition]

    def floats(self, partition: Partition) -> Floats:
        if len(self.sizes) <= MOST_ROUNDED_EXACTLY:
            return super().floats(partition)
        n, task = np.array(self.sizes, dtype=float), self._task
        local = task.local_error(n, float(self._scale.mu_e))
        return np.asarray(self._method.errors(partition, n, local, task.bias_unit(self._scale, float)))

    def known_optimum(self, cost: Cost) -> Callable[[], Partition] | None:
        if not self.formulas.weighting.federates and cost.adds_up:
            return lambda: (tuple(range(len(self.sizes))),)
        if self._task.averages and self.formulas.weighting.is_average and cost.code is weighted:
            return lambda: greedy(self.formulas, self.sizes)
        return None

    def fairness_bound(self, coalition: Coalition) -> Any:
        if not self._task.averages or not self.formulas.weighting.is_modular:
            return None
        return egalitarian_bound(mpq(max(self.sizes[i] for i in coalition)), self.formulas.mu_e, self.formulas.bias)


class FormulaErrors(Errors):
    """Any method that has a formula. Each player's local error is multiplied by its noise factor."""

    def __init__(self, sizes: Sizes, scale: Scale, task: Task, method: Method, factors: Sequence[float] | None) -> None:
        self.sizes, self._method, self._n = sizes, method, as_array(sizes, mpq)
        self._local, self._bias = task.local_error(self._n, mpq(scale.mu_e)), task.bias_unit(scale, mpq)
        if factors is not None:
            self._local = self._local * as_array([exact("noise_spread", x) for x in factors], mpq)
        self._known = cache(self._errors)

    def of(self, coalition: Coalition) -> Sequence[Any]:
        return self._known(coalition)

    def _errors(self, coalition: Coalition) -> list[Any]:
        at = list(coalition)
        if len(at) == 1:
            return [self._local[at[0]]]
        return list(map(mpq, self._method.coalition_errors(coalition, self._n[at], self._local[at], self._bias)))
