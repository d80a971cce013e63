"""Linear regression."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from sim.learning.draw.records import wide_slabs
from sim.learning.tasks.linear import Linear
from sim.learning.tasks.quadratic import Quadratic, draw_least_squares
from sim.model.cell import Cell
from sim.model.checked_cell import check_rounding, refuse_exact_sampler
from sim.model.scale import Scale
from sim.support.checks import exact
from sim.support.identity import stored_as
from sim.support.numeric import Arithmetic, Floats, Number, NumberType, Vector
from sim.theory import least_norm
from sim.theory.errors import intercept_error, least_squares_error

# From so many features on, BLAS is sooner than replicates side by side. Stored runs depend on it.
_WIDE_FROM = 32


@stored_as("Regression")
class Regression(Linear, Quadratic):
    """Least squares on y = xᵀθ + noise with x ~ N(0, Σ), with loss (t − θ)ᵀΣ(t − θ).

    With fewer records than features, it takes the solution of least norm.

    Parameters
    ----------
    dim : int, optional
        The number of features D, up to 2,000. By default the length of `variances` or `covariance`, or else 2.
    covariance : D × D matrix, optional
        Σ, symmetric and positive definite. The identity by default.
    variances : list of D numbers, optional
        The variance of each coefficient between players. Each is σ² by default.
    """

    name = "regression"

    def check(self, cell: Cell) -> None:
        spreads = np.ones(self.dim) if self.covariance is None else (self.factor**2).sum(axis=1)
        shift = max(map(abs, cell.feature_shifts or [0])) ** 2
        factors = cell.feature_factors or [1]
        signal = (spreads * (self.variances or float(cell.scale.sigma2))).max() * (max(factors) + shift)
        check_rounding(cell, signal, self._condition * (1 + self.dim * shift / min(factors)))
        if cell.features_differ or not cell.noise.is_normal:
            refuse_exact_sampler(cell)

    @property
    def is_wide(self) -> bool:
        return self.dim >= _WIDE_FROM

    @property
    def own_factor(self) -> Floats | None:
        return None if self.covariance is None else self.factor

    def draw_wide(
        self, rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats
    ) -> Iterator[Floats]:
        return wide_slabs(rng, cell, player, theta, sd, self.own_factor)

    @property
    def least_size(self) -> int:
        return self.dim + 2

    @property
    def light_size(self) -> int:
        return self.dim + 5

    def is_finite(self, n: int) -> bool:
        return abs(n - self.dim) >= self.least_size - self.dim

    def is_light(self, n: int) -> bool:
        return abs(n - self.dim) >= self.light_size - self.dim

    def local_error(self, n: Number, mu_e: Arithmetic) -> Number:
        return least_squares_error(n, mu_e, self.dim)

    def has_least_norm_formula(self, sizes: Sequence[int]) -> bool:
        return self.covariance is None and all(map(self.is_finite, sizes))

    def least_norm_errors(self, n: Vector, scale: Scale, number: NumberType[Arithmetic]) -> tuple[Vector, Vector]:
        errors = least_norm.local_errors(n, number(scale.mu_e), self.bias_unit(scale, number), self.dim)
        return errors, least_norm.spanned_shares(n, self.dim)

    def bias_unit(self, scale: Scale, number: NumberType[Number]) -> Number:
        """b = Σ_d Σ_dd·σ_d²."""
        if self.variances is None and self.covariance is None:
            return number(scale.sigma2) * self.dim
        total = Fraction(0)
        for d in range(self.dim):
            feature = 1 if self.covariance is None else exact("task.covariance", self.covariance[d][d])
            coefficient = scale.sigma2 if self.variances is None else exact("task.variances", self.variances[d])
            total += feature * coefficient
        return number(total)

    def unit_losses(self) -> tuple[Fraction, Fraction]:
        if self.covariance is None:
            return Fraction(self.dim), Fraction(self.dim)
        entries = np.array([[exact("task.covariance", entry) for entry in row] for row in self.covariance])
        return entries.trace(), entries.sum()

    def draw_estimates(self, rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats) -> Floats:
        return draw_least_squares(rng, cell, theta, sd, self._inverse_factor)

    @cached_property
    def _inverse_factor(self) -> Floats | None:
        return None if self.covariance is None else np.asarray(np.linalg.inv(self.factor), dtype=float)

    @cached_property
    def _condition(self) -> float:
        """The condition number of the features' correlations."""
        if self.covariance is None:
            return 1.0
        return float(np.linalg.cond(self.factor / np.linalg.norm(self.factor, axis=1, keepdims=True)) ** 2)


@stored_as("WithIntercept")
class WithIntercept(Regression):
    """Least squares on real sites, where the first of the `dim` coefficients is an intercept."""

    def local_error(self, n: Number, mu_e: Arithmetic) -> Number:
        return intercept_error(n, mu_e, self.dim)
