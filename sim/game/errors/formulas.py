"""Errors from formulas: the papers' own, which depend on sizes alone, and any method's with any local errors.

The greedy optimum and its charges are proved only for the mean task under uniform federation and the weighted cost.
"""

import bisect
import itertools
from collections.abc import Callable, Sequence

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.costs import Cost
from sim.game.errors.by_size import ErrorsBySize
from sim.game.errors.interface import Errors
from sim.model.cell import Cell, Task
from sim.model.method import Method
from sim.model.partition import Coalition, Partition, all_together
from sim.model.scale import Scale
from sim.model.sizes import Sizes
from sim.model.traits import Traits
from sim.support.checks import InputError, exact
from sim.support.exactness import Rounding
from sim.support.numeric import Floats, Vector
from sim.theory.errors import as_array, egalitarian_bound, uniform_total

# With more players than this, a float is computed in floats, and not rounded from its fraction.
MOST_ROUNDED_EXACTLY = 200


def errors_from_formulas(
    sizes: Sizes, scale: Scale, task: Task, method: Method, noise_factors: Sequence[float] | None, traits: Traits
) -> Errors:
    if noise_factors is None and method.weighting is not None and not traits.change_the_model:
        return PapersErrors(sizes, scale, task, method, ErrorsBySize(method.weighting, task, scale))
    return FormulaErrors(sizes, scale, task, method, noise_factors, traits)


class PapersErrors(Errors):
    """Local, uniform, coarse or fine federation with equal noise. Players of one size are interchangeable."""

    def __init__(self, sizes: Sizes, scale: Scale, task: Task, method: Method, by_size: ErrorsBySize) -> None:
        self.sizes = sizes
        self._scale = scale
        self._task = task
        self._method = method
        self._by_size = by_size
        self._known: dict[Coalition, list[mpq]] = {}

    @property
    def by_size(self) -> ErrorsBySize:
        return self._by_size

    def of(self, coalition: Coalition) -> Sequence[mpq]:
        if coalition not in self._known:
            sizes = [self.sizes[i] for i in coalition]
            errors = self._by_size.coalition(sizes)
            self._known[coalition] = [errors[n] for n in sizes]
        return self._known[coalition]

    def floats(self, partition: Partition) -> Floats:
        if len(self.sizes) <= MOST_ROUNDED_EXACTLY:
            return super().floats(partition)
        n = np.array(self.sizes, dtype=float)
        local_errors = self._task.local_error(n, float(self._scale.mu_e))
        return self._method.errors(partition, n, local_errors, self._task.bias_unit(self._scale, float))

    def known_optimum(self, cost: Cost) -> Callable[[], Partition] | None:
        weighting = self._by_size.weighting
        if not weighting.federates and cost.adds_up:
            # Every partition costs the same, and this one is first in tie order.
            return lambda: all_together(len(self.sizes))
        if self._task.averages and weighting.is_average and cost.is_weighted:
            return lambda: greedy(self._by_size, self.sizes)
        return None

    def known_charges(self) -> list[mpq] | None:
        if self._task.averages and self._by_size.weighting.is_average:
            return greedy_charges(self._by_size, self.sizes)
        return None

    def fairness_bound(self, coalition: Coalition) -> float | None:
        if not (self._task.averages and self._by_size.weighting.is_modular):
            return None
        largest = mpq(max(self.sizes[i] for i in coalition))
        return float(egalitarian_bound(largest, self._by_size.mu_e, self._by_size.bias))


class FormulaErrors(Errors):
    """Any method that has a formula. Each player's local error is multiplied by its noise factor."""

    def __init__(
        self, sizes: Sizes, scale: Scale, task: Task, method: Method, factors: Sequence[float] | None, traits: Traits
    ) -> None:
        self.sizes = sizes
        self._method = method.at(scale, task)
        self._n = as_array(sizes, mpq)
        self._local_errors = task.local_error(self._n, mpq(scale.mu_e))
        if factors is not None:
            self._local_errors = self._local_errors * as_array([exact("noise_spread", x) for x in factors], mpq)
        self._bias = task.bias_unit(scale, mpq)
        self._given = task.particulars(traits, mpq)
        self._rounding = Rounding()
        self._known: dict[Coalition, list[mpq]] = {}

    def of(self, coalition: Coalition) -> Sequence[mpq]:
        if coalition not in self._known:
            self._known[coalition] = list(map(self._rounding.read, self._worked_out(coalition)))
        return self._known[coalition]

    def _worked_out(self, coalition: Coalition) -> Vector:
        at = list(coalition)
        given = self._given.of(at)
        if len(coalition) > 1 or self._method.acts_alone:
            return self._method.coalition_errors(coalition, self._n[at], self._local_errors[at], self._bias, given)
        return self._local_errors[at] if given.actual is None else given.actual


class CellErrors(FormulaErrors):
    """The errors in a simulation's model, with its correlation and the scale of each site's features."""

    def __init__(self, cell: Cell, method: Method) -> None:
        super().__init__(cell.sizes, cell.scale, cell.task, method, cell.noise_factors, cell.traits)
        self._given = cell.particulars(self._local_errors, mpq)
        self._loss_factors = cell.loss_factors(mpq)
        self._method = method.theorems(cell, ())[0]
        if self._method.form.holds_everywhere and cell.feature_factors:
            raise InputError(f"no exact game of method {method.name} covers features that differ by site")
        if uncovered := method.uncovered(self._given):
            raise InputError(f"no closed form of method {method.name} covers {uncovered}")

    def _worked_out(self, coalition: Coalition) -> Vector:
        return np.asarray(self._loss_factors[list(coalition)] * super()._worked_out(coalition))


def greedy(errors: ErrorsBySize, sizes: Sizes) -> Partition:
    """Group players in ascending size, and stop at the first whose error would rise by joining."""
    queue = _Queue(errors, sizes)
    stop = queue.stop(0)
    group = tuple(sorted(queue.players[:stop]))
    alone = sorted(queue.players[stop:])
    at = bisect.bisect(alone, group[0])
    singles = [(i,) for i in alone]
    return (*singles[:at], group, *singles[at:])


def greedy_charges(errors: ErrorsBySize, sizes: Sizes) -> list[mpq]:
    """What each player adds to the least Σ n·error, when the players arrive largest first."""
    queue = _Queue(errors, sizes)
    totals = [queue.least_total(start) for start in range(len(sizes))]
    added = [with_it - without for with_it, without in itertools.pairwise([*totals, mpq(0)])]
    by_player = dict(zip(queue.players, added, strict=True))
    return [by_player[i] for i in range(len(sizes))]


class _Queue:
    """The players in ascending size. The greedy algorithm may be run on those from any place `start` on."""

    def __init__(self, errors: ErrorsBySize, sizes: Sizes) -> None:
        self.players: list[int] = np.argsort(sizes, kind="stable").tolist()
        self._errors = errors
        self._sizes = sorted(sizes)
        self._masses = list(itertools.accumulate(self._sizes, initial=0))
        self._squares = list(itertools.accumulate((n * n for n in self._sizes), initial=0))

    def stop(self, start: int) -> int:
        """The place of the first player who would lose by joining those before it.

        With N = Σ n_i and Q = Σ n_i² so far, that is the first with n·(N + Q/N)/(N + n) > r. The left side never
        falls along the ascending order, so bisection finds the place.
        """
        errors = self._errors

        def refuses(place: int) -> bool:
            mass, squares = self._sums(start, place)
            pool = mass, errors.bias * squares + errors.mu_e * mass
            n = self._sizes[place]
            return bool(errors.beside(n, pool) > errors.alone(n))

        return bisect.bisect_left(range(len(self._sizes)), True, lo=start + 1, key=refuses)

    def least_total(self, start: int) -> mpq:
        """The least Σ n·error. A player alone adds μ_e."""
        stop = self.stop(start)
        of_the_group = uniform_total(*self._sums(start, stop), self._errors.mu_e, self._errors.bias)
        return of_the_group + (len(self._sizes) - stop) * self._errors.mu_e

    def _sums(self, start: int, stop: int) -> tuple[mpq, mpq]:
        """Σn and Σn² of the players between two places."""
        return mpq(self._masses[stop] - self._masses[start]), mpq(self._squares[stop] - self._squares[start])
