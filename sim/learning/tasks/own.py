"""A user's task."""

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from sim.learning.fit.estimators import BatchedLearner, OwnLearner, is_batched
from sim.model.cell import Cell, Learner, Task
from sim.model.checked_cell import check_rounding, refuse_exact_sampler, refuse_features, refuse_noise
from sim.model.fits import Records
from sim.model.scale import Scale
from sim.support import plugins
from sim.support.checks import InputError
from sim.support.exactness import Exact, intended
from sim.support.identity import stored_as
from sim.support.numeric import Floats, Ints, Number, NumberType, fraction

_FLOAT = np.dtype(float)
# Stored runs depend on it.
_WIDE_FROM = 201


@stored_as("OwnTask")
@dataclass(frozen=True)
class OwnTask(Task):
    """An object with `dim`, `draw`, `fit` and `loss`; and, for verdicts, `local_error` and `bias_unit`."""

    code: Any
    name: str
    dim: int

    def draw(self, rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats) -> Iterator[Floats]:
        yield np.ascontiguousarray(np.dstack(self._drawn(rng, cell.sizes[player], theta, sd)).transpose(1, 2, 0))

    @property
    def is_wide(self) -> bool:
        return self.dim >= _WIDE_FROM

    def draw_wide(
        self, rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats
    ) -> Iterator[Floats]:
        yield np.dstack(self._drawn(rng, cell.sizes[player], theta, sd))

    def _drawn(self, rng: np.random.Generator, n: int, theta: Floats, sd: Floats) -> Records:
        return self._checked(plugins.invoke(self._drawer, self.code.draw, rng, theta.T.copy(), n, sd * sd), len(sd), n)

    @property
    def draws_records(self) -> bool:
        return True

    def draw_records(
        self, rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats, lanes: int
    ) -> list[Records]:
        """The same calls as `draw` would make, in the same order, with their values checked all at once."""
        count = theta.shape[2]
        thetas = theta.transpose(0, 2, 1).copy()
        variances = sd * sd
        records = [Records(np.empty((count, n, self.dim)), np.empty((count, n))) for n in cell.sizes]
        players = list(zip(cell.sizes, thetas, variances, records, strict=True))
        who = self._drawer
        for first in range(0, count, lanes):
            block = slice(first, first + lanes)
            for n, own_theta, own_variance, (x, y) in players:
                drawn = plugins.invoke(who, self.code.draw, rng, own_theta[block], n, own_variance[block])
                if not _are_arrays(drawn, (lanes, n, self.dim)):
                    drawn = self._checked(drawn, lanes, n)
                x[block], y[block] = drawn
        for x, y in records:
            # Sums of squares are the quickest way to meet a NaN.
            if not np.isfinite(np.vdot(x, x) + np.vdot(y, y)):
                self._checked((x, y), *y.shape)
        return records

    @property
    def _drawer(self) -> str:
        return f"task {self.name}: draw"

    def _checked(self, drawn: object, replicates: int, n: int) -> Records:
        if not isinstance(drawn, tuple) or len(drawn) != 2:
            raise InputError(f"{self._drawer} must return the pair (x, y)")
        x = plugins.checked(f"{self._drawer} (x)", (replicates, n, self.dim), drawn[0])
        return Records(x, plugins.checked(f"{self._drawer} (y)", (replicates, n), drawn[1]))

    @property
    def learner(self) -> Learner:
        kind = BatchedLearner if is_batched(self.code) or is_batched(self.code.fit) else OwnLearner
        return kind(self.code.fit, f"task {self.name}: fit")

    def loss(self, cell: Cell, players: Sequence[int], models: Floats, theta: Floats) -> Floats:
        return np.array([self._loss(model.T, true.T) for model, true in zip(models, theta, strict=True)])

    def _loss(self, models: Floats, theta: Floats) -> Floats:
        """The user's code sees only the replicates that have a fit. For a variance, `theta` is a fit too."""

        def loss_of(replicates: Ints) -> object:
            return self.code.loss(models[replicates], theta[replicates])

        losses = np.full(len(models), np.nan)
        fitted = np.flatnonzero((np.isfinite(models) & np.isfinite(theta)).all(axis=1))
        if len(fitted):
            losses[fitted] = plugins.call_on_replicates(f"task {self.name}: loss", (), loss_of, fitted)
        return losses

    def check(self, cell: Cell) -> None:
        refuse_features(cell)
        refuse_noise(cell)
        refuse_exact_sampler(cell)
        check_rounding(cell, float(cell.scale.sigma2))

    @property
    def has_formula(self) -> bool:
        return hasattr(self.code, "local_error")

    def local_error(self, n: Any, mu_e: Any) -> Any:
        """The user's formula takes one whole size at a time."""
        if np.ndim(n):
            by_size = {size: self.local_error(size, mu_e) for size in set(n)}
            return np.array([by_size[size] for size in n], dtype=n.dtype)
        error = self._formula("local_error", type(mu_e), mu_e, int(n))
        if mu_e and not error:
            raise InputError(f"task {self.name}: local_error is 0 at n = {n}; it must be above 0")
        return error

    def bias_unit(self, scale: Scale, number: NumberType[Number]) -> Number:
        return self._formula("bias_unit", number, scale.sigma2)

    def unit_losses(self) -> tuple[Fraction | None, Fraction | None]:
        """Its bias unit at σ² = 1 is the trace, which with one coefficient is the sum as well."""
        if not self.has_formula:
            return None, None
        trace = self._formula("bias_unit", Fraction, Fraction(1))
        return trace, trace if self.dim == 1 else None

    def _formula(self, name: str, number: NumberType[Number], variance: Fraction, *size: int) -> Number:
        """One of the user's two formulas, as this type of number. An exact result is asked for with a fraction."""
        who = f"task {self.name}: {name}"
        formula = getattr(self.code, name)
        wants_float = number is float

        def in_floats() -> object:
            return formula(*size, float(variance))

        def in_fractions() -> object:
            return formula(*size, Exact(fraction(variance)))

        value = plugins.invoke(who, plugins.call_exactly, in_floats if wants_float else in_fractions, in_floats)
        rounded = float(plugins.checked(who, (), value))
        if rounded < 0:
            raise InputError(f"{who} returned {rounded:g}; an error cannot be negative")
        if wants_float:
            return number(Fraction(rounded))
        return number(fraction(value) if isinstance(value, numbers.Rational) else intended(rounded))


def _are_arrays(drawn: object, shape: tuple[int, int, int]) -> bool:
    """Whether it is plainly x and y of the right shapes."""
    if type(drawn) is not tuple or len(drawn) != 2:
        return False
    x, y = drawn
    if type(x) is not np.ndarray or type(y) is not np.ndarray:
        return False
    return x.shape == shape and y.shape == shape[:2] and x.dtype is _FLOAT and y.dtype is _FLOAT
