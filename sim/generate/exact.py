"""Local estimates drawn from their sampling distribution, at a cost that does not depend on n."""

import numpy as np

from sim.generate.parameters import standard
from sim.model.cell import Cell
from sim.model.checks import Floats
from sim.model.tasks import Mean, feature_factor


def draw_estimates(rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats) -> Floats:
    """θ̂ = θ + ε·z/√n for the mean; θ̂ = θ + ε·L⁻ᵀz/√χ²(n − D + 1), a multivariate t, for least squares."""
    z = standard(rng, cell.noise, theta.shape)
    n = np.array(cell.sizes, dtype=float)[:, None]
    if isinstance(cell.task, Mean):
        return np.asarray(theta + z * (sd / np.sqrt(n))[:, None])
    z = np.einsum("ed,mer->mdr", np.linalg.inv(feature_factor(cell.task)), z)
    return np.ascontiguousarray(theta + z * (sd / np.sqrt(rng.chisquare(n - cell.task.dim + 1, sd.shape)))[:, None])
