"""Logistic regression."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sim.learning.draw.records import feature_moments, linear_slabs
from sim.learning.fit import logistic
from sim.learning.fit.logistic import excess_log_loss
from sim.learning.tasks.linear import Linear, per_coefficient
from sim.model.cell import Cell, Learner
from sim.model.checked_cell import refuse_exact_sampler, refuse_noise
from sim.model.fits import Consumes, LocalFits
from sim.model.scale import Scale
from sim.support.checks import InputError, Matrix, Numbers, real
from sim.support.identity import stored_as
from sim.support.numeric import Floats


@stored_as("Logistic")
@dataclass(frozen=True, init=False)
class Logistic(Linear):
    """Labels with P(y = 1) = 1/(1 + exp(−xᵀθ)), scored by excess log loss.

    The labels carry their own noise, so μ_e plays no part. The first three parameters are `Regression`'s.

    Parameters
    ----------
    theta_mean : number or list of D numbers
        The mean of θ over players.
    penalty : float
        λ in the learner's objective Σ log loss + λ‖t‖²/2. Without it, separable records have no fit.
    """

    name = "logistic"
    most_features: ClassVar[int] = 200
    edition: ClassVar[int] = 1
    uses_mu_e: ClassVar[bool] = False
    steps_on: ClassVar[Consumes] = Consumes.RECORDS
    theta_mean: tuple[float, ...]
    penalty: float

    def __init__(
        self,
        dim: int | None = None,
        covariance: Matrix | None = None,
        variances: Numbers | None = None,
        theta_mean: Numbers = 1.0,
        penalty: float = 1.0,
    ) -> None:
        super().__init__(dim, covariance, variances)
        object.__setattr__(self, "theta_mean", per_coefficient("task.theta_mean", theta_mean, self.dim))
        object.__setattr__(self, "penalty", real("task.penalty", penalty, 0))

    def draw(self, rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats) -> Iterator[Floats]:
        """xᵀθ plus standard logistic noise is positive with just the probability that the model states."""
        for z in linear_slabs(rng, cell, player, theta, np.ones(len(sd)), lambda size: rng.logistic(size=size)):
            z[:, -1] = z[:, -1] > 0
            yield z

    @property
    def learner(self) -> Learner:
        return logistic.Newton(self.penalty)

    def loss(self, cell: Cell, players: Sequence[int], models: Floats, theta: Floats) -> Floats:
        moments = (feature_moments(cell, player) for player in players)
        return np.array(
            [
                excess_log_loss(model, true, math.sqrt(scale) * self.factor, mean)
                for model, true, (scale, mean) in zip(models, theta, moments, strict=True)
            ]
        )

    def check(self, cell: Cell) -> None:
        refuse_noise(cell)
        if cell.noise_factors or cell.noise_variance != "constant":
            raise InputError("noise_spread and noise_variance do not apply: logistic labels carry their own noise")
        refuse_exact_sampler(cell)

    def parameters(self, standard: Floats, scale: Scale) -> Floats:
        return np.asarray(super().parameters(standard, scale) + np.array(self.theta_mean)[:, None])

    def trial_data(self) -> tuple[Floats, Floats]:
        x, y = super().trial_data()
        return x, (y > 0).astype(float)

    def gradient(self, fits: LocalFits, members: list[int], n: Floats) -> Callable[[Floats], Floats]:
        records = fits.records_of(members)
        shrink = self.penalty / n.sum()

        def gradient(t: Floats) -> Floats:
            sums = np.stack([logistic.gradient(part, own.T).T for part, own in zip(records, t, strict=True)])
            return np.asarray(sums / n[:, None, None] + shrink * t)

        return gradient

    def residuals(self, fits: LocalFits, members: list[int], n: Floats) -> Floats:
        """A logistic fit is treated as least squares with μ_e = 1/mean(p·(1 − p))."""
        pairs = zip(fits.records_of(members), fits.estimates[members], strict=True)
        chances = [logistic.probabilities(part, own.T) for part, own in pairs]
        return np.asarray((n - self.dim).sum() * n.sum() / sum((p * (1 - p)).sum(axis=1) for p in chances))
