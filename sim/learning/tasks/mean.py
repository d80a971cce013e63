"""The mean task."""

from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

import numpy as np

from sim.learning.tasks.quadratic import Quadratic, draw_means
from sim.model.cell import Cell
from sim.model.checked_cell import check_rounding, refuse_exact_sampler, refuse_features
from sim.model.scale import Scale
from sim.support.identity import stored_as
from sim.support.numeric import Arithmetic, Floats, Number, NumberType
from sim.theory.errors import mean_error


@stored_as("Mean")
@dataclass(frozen=True)
class Mean(Quadratic):
    """Estimate θ from records y = θ + noise, with loss (t − θ)²."""

    name = "mean"
    dim = 1
    averages: ClassVar[bool] = True

    def check(self, cell: Cell) -> None:
        refuse_features(cell)
        check_rounding(cell, float(cell.scale.sigma2))
        if not cell.noise.is_normal:
            refuse_exact_sampler(cell)

    @property
    def columns(self) -> int:
        return 1

    def trial_data(self) -> tuple[Floats, Floats]:
        return np.ones((50, 1)), 1 + np.random.default_rng(0).standard_normal(50)

    def local_error(self, n: Number, mu_e: Arithmetic) -> Number:
        return mean_error(n, mu_e)

    def bias_unit(self, scale: Scale, number: NumberType[Number]) -> Number:
        return number(scale.sigma2)

    def unit_losses(self) -> tuple[Fraction, Fraction]:
        return Fraction(1), Fraction(1)

    def draw_estimates(self, rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats) -> Floats:
        return draw_means(rng, cell, theta, sd)

    def effective_sizes(self, n: Floats) -> Floats:
        return n
