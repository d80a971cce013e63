"""What the mean and regression tasks share: least squares, its sampling distribution, and a quadratic loss."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from sim.learning.draw.parameters import standard
from sim.learning.draw.records import feature_moments, linear_slabs
from sim.learning.fit.kernels import mean_gradient
from sim.learning.fit.linear import LeastSquares
from sim.learning.fit.scoring import quadratic_loss, transposed_times
from sim.learning.fit.wide import mean_gradients
from sim.model.cell import Cell, Learner, Task
from sim.model.fits import LocalFits
from sim.support.numeric import Floats


class Quadratic(Task):
    linear_in_mu_e = True

    def draw(self, rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats) -> Iterator[Floats]:
        return linear_slabs(rng, cell, player, theta, sd)

    @property
    def learner(self) -> Learner:
        return LeastSquares()

    def loss(self, cell: Cell, players: Sequence[int], models: Floats, theta: Floats) -> Floats:
        """Each player's loss is taken on its own distribution of features."""
        losses = np.ascontiguousarray(quadratic_loss(models, theta, self.own_factor, self.is_wide))
        if not cell.features_differ:
            return losses
        for loss, player, miss in zip(losses, players, models - theta, strict=True):
            scale, mean = feature_moments(cell, player)
            shift = np.einsum("d,dr->r", mean, miss)
            loss[:] = scale * loss + shift * shift
        return losses

    @property
    def own_factor(self) -> Floats | None:
        """`factor`, unless Σ is the identity."""
        return None

    @property
    def has_formula(self) -> bool:
        return True

    def is_quadratic(self, cell: Cell) -> bool:
        return not cell.features_differ

    def gradient(self, fits: LocalFits, members: list[int], n: Floats) -> Callable[[Floats], Floats]:
        if fits.wide_sums is not None:
            return partial(mean_gradients, [fits.wide_sums[i] for i in members])
        gram, moment, _ = fits.statistics(members)
        if moment.shape[2] == 1:
            # With no replicates to take side by side, NumPy takes the features so.
            return lambda t: np.asarray((np.einsum("mder,mer->mdr", gram, t) - moment) / n[:, None, None])
        return partial(mean_gradient, np.ascontiguousarray(gram), np.ascontiguousarray(moment), n)

    def residuals(self, fits: LocalFits, members: list[int], n: Floats) -> Floats:
        """Σ over the members of yᵀy + tᵀ(XᵀX·t − 2·Xᵀy)."""
        t = fits.estimates[members]
        gram, moment, squares = fits.statistics(members)
        explained = (t * (np.einsum("mder,mer->mdr", gram, t) - 2 * moment)).sum(axis=1)
        return np.asarray((squares + explained).sum(axis=0))


def draw_means(rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats) -> Floats:
    """θ̂ = θ + ε·z/√n."""
    n = np.array(cell.sizes, dtype=float)[:, None]
    return np.asarray(theta + standard(rng, cell.noise, theta.shape) * (sd / np.sqrt(n))[:, None])


def draw_least_squares(
    rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats, inverse: Floats | None
) -> Floats:
    """θ̂ = θ + ε·L⁻ᵀz/√χ²(n − D + 1), a multivariate t. `inverse` is L⁻¹, unless that is the identity."""
    z = standard(rng, cell.noise, theta.shape)
    if inverse is not None:
        z = transposed_times(inverse, z, cell.task.is_wide)
    n = np.array(cell.sizes, dtype=float)[:, None]
    return np.ascontiguousarray(theta + z * (sd / np.sqrt(rng.chisquare(n - cell.task.dim + 1, sd.shape)))[:, None])
