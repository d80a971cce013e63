"""One player's records for a block of replicates, a slab at a time (see `kernels` for the layout)."""

import math
from collections.abc import Iterator

import numpy as np

from sim.generate.kernels import correlate, respond
from sim.generate.parameters import standard
from sim.model import plugins
from sim.model.cell import Cell
from sim.model.checks import Floats, InputError
from sim.model.shapes import Shape
from sim.model.tasks import Linear, Logistic, Mean, OwnTask, feature_factor

_SLAB_VALUES = 2**17
_NORMAL = Shape()


def feature_moments(cell: Cell, player: int) -> tuple[float, Floats]:
    """The factor on Σ at this site, and the mean of its features."""
    factor = feature_factor(cell.task)
    shift = cell.feature_shifts[player] if cell.feature_shifts else 0.0
    return cell.feature_factors[player] if cell.feature_factors else 1.0, shift * np.linalg.norm(factor, axis=1)


def slabs(rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats) -> Iterator[Floats]:
    """Draw the records, given θ[coefficient, replicate] and ε[replicate]."""
    task, n, lanes = cell.task, cell.sizes[player], len(sd)
    if isinstance(task, OwnTask):
        yield _own_records(rng, task, n, theta, sd)
        return
    dim = 0 if isinstance(task, Mean) else task.dim
    step = max(1, _SLAB_VALUES // ((dim + 1) * lanes))
    for start in range(0, n, step):
        rows = min(step, n - start)
        if cell.noise.is_normal and not isinstance(task, Logistic):
            z = standard(rng, _NORMAL, (rows, dim + 1, lanes))
        else:
            z = np.empty((rows, dim + 1, lanes))
            z[:, :dim] = standard(rng, _NORMAL, (rows, dim, lanes))
            size = (rows, lanes)
            z[:, dim] = rng.logistic(size=size) if isinstance(task, Logistic) else cell.noise.draw(rng, size)
        if isinstance(task, Linear) and task.covariance is not None:
            correlate(z, feature_factor(task))
        if cell.features_differ:
            scale, mean = feature_moments(cell, player)
            z[:, :dim] = math.sqrt(scale) * z[:, :dim] + mean[:, None]
        if isinstance(task, Logistic):
            # xᵀθ plus standard logistic noise is positive with just the probability that the model states.
            respond(z, theta, np.ones(lanes))
            z[:, dim] = z[:, dim] > 0
        else:
            respond(z, theta, sd)
        yield z


def _own_records(rng: np.random.Generator, task: OwnTask, n: int, theta: Floats, sd: Floats) -> Floats:
    who = f"task {task.name}: draw"
    drawn = plugins.invoke(who, task.code.draw, rng, theta.T.copy(), n, sd * sd)
    if not isinstance(drawn, tuple) or len(drawn) != 2:
        raise InputError(f"{who} must return the pair (x, y)")
    x = plugins.checked(f"{who} (x)", (len(sd), n, task.dim), drawn[0])
    y = plugins.checked(f"{who} (y)", (len(sd), n), drawn[1])
    return np.ascontiguousarray(np.dstack([x, y]).transpose(1, 2, 0))
