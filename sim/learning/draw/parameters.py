"""Each player's true parameter and noise level, drawn anew in every replicate."""

import math

import numpy as np

from sim.learning.draw.normal import fill_normal
from sim.model.cell import Cell
from sim.model.checked_cell import check_drawn
from sim.model.distributions import Distribution
from sim.model.traits import OFFSETS
from sim.support.numeric import Floats


def standard(rng: np.random.Generator, distribution: Distribution, size: tuple[int, ...]) -> Floats:
    """Draws of mean 0 and variance 1."""
    if not distribution.is_normal:
        return distribution.draw(rng, size)
    out = np.empty(size)
    fill_normal(rng, out.reshape(-1))
    return out


def draw_theta(rng: np.random.Generator, cell: Cell, replicates: int) -> Floats:
    """θ[player, coefficient, replicate]. Players of one cluster share the part √correlation of it."""
    if cell.population is not None:
        drawn = cell.draw_population(rng, replicates)
        check_drawn(cell, float(abs(drawn).max()))
        return np.ascontiguousarray(drawn.transpose(1, 2, 0))
    task = cell.task
    theta = standard(rng, cell.prior, (len(cell.sizes), task.dim, replicates))
    if cell.clusters is not None:
        shared = standard(rng, cell.prior, (max(cell.clusters) + 1, task.dim, replicates))
        theta *= math.sqrt(1 - cell.correlation)
        theta += math.sqrt(cell.correlation) * shared[list(cell.clusters)]
    theta = task.parameters(theta, cell.scale)
    if cell.traits.has(OFFSETS):
        theta += cell.traits.arrays()[OFFSETS][:, None, None]
    return theta


def draw_noise_sd(rng: np.random.Generator, cell: Cell, replicates: int) -> Floats:
    """ε[player, replicate], where ε² has mean μ_e times the player's noise factor."""
    size = (len(cell.sizes), replicates)
    means = float(cell.scale.mu_e) * np.array(cell.noise_factors or [1.0])[:, None]
    if cell.noise_variance == "constant":
        return np.broadcast_to(np.sqrt(means), size)
    if cell.noise_levels is not None:
        return np.asarray(np.sqrt(means * cell.noise_levels.factors(rng, size)))
    factors = rng.uniform(0, 2, size) if cell.noise_variance == "uniform" else rng.standard_exponential(size)
    return np.asarray(np.sqrt(means * factors))
