"""One player's records for a block of replicates, a slab at a time (see `kernels` for the layout)."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from sim.learning.draw.kernels import correlate, respond
from sim.learning.draw.parameters import standard
from sim.model.cell import Cell
from sim.model.distributions import Distribution
from sim.support.numeric import Floats

_SLAB_VALUES = 2**17
_NORMAL = Distribution()


def feature_moments(cell: Cell, player: int) -> tuple[float, Floats]:
    """The factor on Σ at this site, and the mean of its features."""
    shift = cell.feature_shifts[player] if cell.feature_shifts else 0.0
    scale = cell.feature_factors[player] if cell.feature_factors else 1.0
    return scale, shift * np.linalg.norm(cell.task.factor, axis=1)


def linear_slabs(
    rng: np.random.Generator,
    cell: Cell,
    player: int,
    theta: Floats,
    sd: Floats,
    noise: Callable[[tuple[int, int]], Floats] | None = None,
) -> Iterator[Floats]:
    """Records with y = xᵀθ + ε·noise, given θ[coefficient, replicate]. The noise is by default the cell's."""
    n = cell.sizes[player]
    lanes = len(sd)
    dim = cell.task.columns - 1
    step = max(1, _SLAB_VALUES // ((dim + 1) * lanes))
    for start in range(0, n, step):
        rows = min(step, n - start)
        if noise is None and cell.noise.is_normal:
            z = standard(rng, _NORMAL, (rows, dim + 1, lanes))
        else:
            z = np.empty((rows, dim + 1, lanes))
            z[:, :dim] = standard(rng, _NORMAL, (rows, dim, lanes))
            z[:, dim] = cell.noise.draw(rng, (rows, lanes)) if noise is None else noise((rows, lanes))
        if dim:
            correlate(z, cell.task.factor)
        if cell.features_differ:
            scale, mean = feature_moments(cell, player)
            z[:, :dim] = math.sqrt(scale) * z[:, :dim] + mean[:, None]
        respond(z, theta, sd)
        yield z
