"""One player's records for a block of replicates, a slab at a time.

A slab holds some of them as z[record, column, replicate]. The last column is y and those before it are the features;
the mean task has y alone. Replicates come last so that the processor works on several at once. In a wide
cell they come first.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from sim.learning.draw.parameters import standard
from sim.model.cell import Cell
from sim.model.distributions import Distribution
from sim.support.compiled import compiled
from sim.support.numeric import Floats

_SLAB_VALUES = 2**17
_NORMAL = Distribution()


def feature_moments(cell: Cell, player: int) -> tuple[float, Floats]:
    """The factor on Σ at this site, and the mean of its features."""
    shift = cell.feature_shifts[player] if cell.feature_shifts else 0.0
    scale = cell.feature_factors[player] if cell.feature_factors else 1.0
    if not shift:
        return scale, np.zeros(cell.task.dim)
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


def wide_slabs(
    rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats, factor: Floats | None
) -> Iterator[Floats]:
    """The same model in slabs z[replicate, record, column]. No `factor` stands for the identity."""
    n = cell.sizes[player]
    dim, replicates = theta.shape
    coefficients = np.empty((replicates, dim + 1, 1))
    coefficients[:, :dim, 0] = theta.T
    coefficients[:, dim, 0] = sd
    step = max(dim, _SLAB_VALUES // (dim + 1))
    for start in range(0, n, step):
        rows = min(step, n - start)
        z = standard(rng, _NORMAL, (replicates, rows, dim + 1))
        x = z[:, :, :dim]
        if not cell.noise.is_normal:
            z[:, :, dim] = cell.noise.draw(rng, (replicates, rows))
        if factor is not None:
            x[:] = x @ factor.T
        if cell.features_differ:
            scale, mean = feature_moments(cell, player)
            x[:] = math.sqrt(scale) * x + mean
        z[:, :, dim:] = z @ coefficients
        yield z


@compiled
def correlate(z: Floats, factor: Floats) -> None:
    """Replace independent features z by L·z, in place."""
    for k in range(z.shape[0]):
        for back in range(len(factor)):
            d = len(factor) - 1 - back
            row = z[k, d]
            for lane in range(len(row)):
                row[lane] *= factor[d, d]
            for e in range(d):
                weight, other = factor[d, e], z[k, e]
                if weight != 0:
                    for lane in range(len(row)):
                        row[lane] += weight * other[lane]


@compiled
def respond(z: Floats, theta: Floats, sd: Floats) -> None:
    """Replace the standard noise in the last column by y = xᵀθ + sd·noise, or by y = θ + sd·noise."""
    rows, columns, lanes = z.shape
    dim = columns - 1
    for k in range(rows):
        y = z[k, dim]
        if dim == 0:
            for lane in range(lanes):
                y[lane] = sd[lane] * y[lane] + theta[0, lane]
        elif dim % 2:
            for lane in range(lanes):
                y[lane] = sd[lane] * y[lane] + z[k, dim - 1, lane] * theta[dim - 1, lane]
        else:
            for lane in range(lanes):
                y[lane] *= sd[lane]
        for pair in range(dim // 2):
            x0, x1, t0, t1 = z[k, 2 * pair], z[k, 2 * pair + 1], theta[2 * pair], theta[2 * pair + 1]
            for lane in range(lanes):
                y[lane] += x0[lane] * t0[lane] + x1[lane] * t1[lane]
