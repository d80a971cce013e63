"""Local estimates drawn from their sampling distribution, at a cost that does not depend on n."""

import numpy as np

from sim.learning.draw.parameters import standard
from sim.model.cell import Cell
from sim.support.numeric import Floats


def draw_means(rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats) -> Floats:
    """θ̂ = θ + ε·z/√n."""
    n = np.array(cell.sizes, dtype=float)[:, None]
    return np.asarray(theta + standard(rng, cell.noise, theta.shape) * (sd / np.sqrt(n))[:, None])


def draw_least_squares(rng: np.random.Generator, cell: Cell, theta: Floats, sd: Floats) -> Floats:
    """θ̂ = θ + ε·L⁻ᵀz/√χ²(n − D + 1), a multivariate t."""
    z = np.einsum("ed,mer->mdr", np.linalg.inv(cell.task.factor), standard(rng, cell.noise, theta.shape))
    n = np.array(cell.sizes, dtype=float)[:, None]
    return np.ascontiguousarray(theta + z * (sd / np.sqrt(rng.chisquare(n - cell.task.dim + 1, sd.shape)))[:, None])
