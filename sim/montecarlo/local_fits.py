"""Draw part of a chunk and fit every player's local estimate."""

import numpy as np

from sim.generate.exact import draw_estimates
from sim.generate.parameters import draw_noise_sd, draw_theta
from sim.generate.records import slabs
from sim.learn.fits import LocalFits, Records
from sim.learn.kernels import accumulate, solve
from sim.learn.learners import fit_records, is_least_squares
from sim.model.cell import Cell
from sim.model.checks import Floats
from sim.model.learners import Learner
from sim.model.methods import Consumes
from sim.model.tasks import Regression, feature_factor
from sim.montecarlo.fused import draw_and_fit
from sim.montecarlo.streams import LANES, chunk_length


def local_fits(
    rng: np.random.Generator, cell: Cell, learner: Learner | None, needs: Consumes, start: int, stop: int
) -> tuple[Floats, LocalFits]:
    """θ and the fits of the chunk's replicates from `start`, the first of a block, up to `stop`."""
    chunk = chunk_length(cell)
    lanes = min(LANES, chunk)
    theta, sd = draw_theta(rng, cell, chunk), draw_noise_sd(rng, cell, chunk)
    plain = is_least_squares(cell.task, learner) and cell.noise.is_normal and not cell.features_differ
    if cell.sampler == "exact":
        fits = LocalFits(_cut(draw_estimates(rng, cell, theta, sd), start, stop))
    elif plain and needs < Consumes.RECORDS and start == 0:
        fits = _fused(rng, cell, needs, theta, sd, lanes, stop)
    else:
        fits = _general(rng, cell, learner, needs, theta, sd, lanes, start, stop)
    return _cut(theta, start, stop), fits


def _cut(values: Floats, start: int, stop: int) -> Floats:
    return np.ascontiguousarray(values[..., start:stop])


def _fused(
    rng: np.random.Generator, cell: Cell, needs: Consumes, theta: Floats, sd: Floats, lanes: int, stop: int
) -> LocalFits:
    task, players, width = cell.task, len(cell.sizes), -(-stop // lanes) * lanes
    columns = task.dim + 1 if isinstance(task, Regression) else 1
    correlated = isinstance(task, Regression) and task.covariance is not None
    factor = feature_factor(task) if correlated else np.empty((0, 0))
    estimates = np.empty((players, task.dim, width))
    sums = np.empty((players if needs else 0, task.dim + 1, task.dim + 1, width))
    draw_and_fit(rng, np.array(cell.sizes), theta, sd[:, :width].copy(), factor, columns, lanes, estimates, sums)
    return LocalFits(_cut(estimates, 0, stop), None, _cut(sums, 0, stop) if needs else None)


def _general(
    rng: np.random.Generator,
    cell: Cell,
    learner: Learner | None,
    needs: Consumes,
    theta: Floats,
    sd: Floats,
    lanes: int,
    start: int,
    stop: int,
) -> LocalFits:
    task, players, count = cell.task, len(cell.sizes), stop - start
    least_squares = is_least_squares(task, learner)
    sum_up, keep = least_squares or needs > Consumes.ESTIMATES, needs == Consumes.RECORDS or not least_squares
    sums = np.zeros((-(-count // lanes), players if sum_up else 0, task.dim + 1, task.dim + 1, lanes))
    blocks: list[list[Records]] = [[] for _ in range(players)]
    for at in range(0, stop, lanes):
        for i in range(players):
            parts = []
            for z in slabs(rng, cell, i, theta[i, :, at : at + lanes].copy(), sd[i, at : at + lanes].copy()):
                # Blocks before `start` are drawn only to move the stream on.
                if at >= start and sum_up:
                    accumulate(z, sums[(at - start) // lanes, i])
                if at >= start and keep:
                    parts.append(Records.from_slab(z[:, :, : stop - at]))
            if parts:
                blocks[i].append(Records.joined(parts, axis=1))
    records = [Records.joined(parts, axis=0) for parts in blocks] if keep else None
    joined = _cut(np.concatenate(list(sums), axis=-1), 0, count)
    estimates, unconverged = np.empty((players, task.dim, count)), np.zeros((players, count))
    for i in range(players):
        if records is None or least_squares:
            solve(joined[i].copy(), estimates[i])
        else:
            estimates[i], unconverged[i] = fit_records(task, learner, records[i])
    return LocalFits(estimates, None if least_squares else unconverged, joined if sum_up else None, records)
