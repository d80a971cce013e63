"""Linear regression."""

from fractions import Fraction

import numpy as np

from sim.learning.tasks.linear import Linear
from sim.learning.tasks.quadratic import Quadratic, draw_least_squares
from sim.model.cell import Cell
from sim.model.checked_cell import check_rounding, refuse_exact_sampler
from sim.model.scale import Scale
from sim.support.checks import exact
from sim.support.identity import stored_as
from sim.support.numeric import Arithmetic, Floats, Number, NumberType
from sim.theory.errors import intercept_error, least_squares_error


@stored_as("Regression")
class Regression(Linear, Quadratic):
    """Least squares on y = xᵀθ + noise with x ~ N(0, Σ), with loss (t − θ)ᵀΣ(t − θ).

    Parameters
    ----------
    dim : int, optional
        The number of features D. By default the length of `variances` or `covariance`, or else 2.
    covariance : D × D matrix, optional
        Σ, symmetric and positive definite. The identity by default.
    variances : list of D numbers, optional
        The variance of each coefficient between players. Each is σ² by default.
    """

    name = "regression"

    def check(self, cell: Cell) -> None:
        spreads = (self.factor**2).sum(axis=1)
        shift = max(map(abs, cell.feature_shifts or [0])) ** 2
        factors = cell.feature_factors or [1]
        signal = (spreads * (self.variances or float(cell.scale.sigma2))).max() * (max(factors) + shift)
        condition = 1.0 if self.covariance is None else np.linalg.cond(self.factor / np.sqrt(spreads)[:, None]) ** 2
        check_rounding(cell, signal, condition * (1 + self.dim * shift / min(factors)))
        if cell.features_differ or not cell.noise.is_normal:
            refuse_exact_sampler(cell)

    @property
    def is_white(self) -> bool:
        return self.covariance is None

    @property
    def least_size(self) -> int:
        return self.dim + 2

    @property
    def light_size(self) -> int:
        return self.dim + 5

    def local_error(self, n: Number, mu_e: Arithmetic) -> Number:
        return least_squares_error(n, mu_e, self.dim)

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
        return draw_least_squares(rng, cell, theta, sd)


@stored_as("WithIntercept")
class WithIntercept(Regression):
    """Least squares on real sites, where the first of the `dim` coefficients is an intercept."""

    def local_error(self, n: Number, mu_e: Arithmetic) -> Number:
        return intercept_error(n, mu_e, self.dim)
