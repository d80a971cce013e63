"""Draw part of a chunk and fit every player's local estimate."""

import numpy as np

from sim.learning.draw.normal import words_of
from sim.learning.draw.parameters import draw_noise_sd, draw_theta
from sim.learning.fit.kernels import accumulate
from sim.learning.fit.linear import LeastSquares
from sim.model.cell import Cell
from sim.model.fits import Consumes, Fit, LocalFits, Records
from sim.model.learner import Learner
from sim.montecarlo.sampling.fused import draw_and_fit
from sim.montecarlo.sampling.streams import LANES, chunk_length
from sim.support.checks import Floats


def local_fits(
    rng: np.random.Generator, cell: Cell, learner: Learner, needs: Consumes, start: int, stop: int
) -> tuple[Floats, LocalFits]:
    """θ and the fits of the chunk's replicates from `start`, the first of a block, up to `stop`."""
    chunk = chunk_length(cell)
    lanes = min(LANES, chunk)
    theta, sd = draw_theta(rng, cell, chunk), draw_noise_sd(rng, cell, chunk)
    plain = learner.from_sums and cell.task.is_quadratic(cell) and cell.noise.is_normal
    if cell.sampler == "exact":
        fits = LocalFits(_cut(cell.task.draw_estimates(rng, cell, theta, sd), start, stop))
    elif plain and needs < Consumes.RECORDS and start == 0:
        fits = _fused(rng, cell, learner, needs, theta, sd, lanes, stop)
    else:
        fits = _general(rng, cell, learner, needs, theta, sd, lanes, start, stop)
    return _cut(theta, start, stop), fits


def _cut(values: Floats, start: int, stop: int) -> Floats:
    return np.ascontiguousarray(values[..., start:stop])


def _fused(
    rng: np.random.Generator,
    cell: Cell,
    learner: Learner,
    needs: Consumes,
    theta: Floats,
    sd: Floats,
    lanes: int,
    stop: int,
) -> LocalFits:
    """The compiled loop ends in least squares. Any other learner takes over from its sums."""
    task, players, width = cell.task, len(cell.sizes), -(-stop // lanes) * lanes
    finished = learner == LeastSquares()
    factor = np.empty((0, 0)) if np.array_equal(task.factor, np.eye(task.dim)) else task.factor
    estimates = np.empty((players, task.dim, width))
    sums = np.empty((0 if finished and not needs else players, task.dim + 1, task.dim + 1, width))
    with words_of(rng) as words:
        draw_and_fit(
            words, np.array(cell.sizes), theta, sd[:, :width].copy(), factor, task.columns, lanes, estimates, sums
        )
    sums = _cut(sums, 0, stop)
    if finished:
        return LocalFits(_cut(estimates, 0, stop), None, sums if needs else None)
    return _gathered([learner.fit_sums(own.copy(), n) for own, n in zip(sums, cell.sizes, strict=True)], sums, None)


def _gathered(fits: list[Fit], sums: Floats | None, records: list[Records] | None) -> LocalFits:
    estimates, unconverged = zip(*fits, strict=True)
    return LocalFits(np.array(estimates), None if unconverged[0] is None else np.array(unconverged), sums, records)


def _general(
    rng: np.random.Generator,
    cell: Cell,
    learner: Learner,
    needs: Consumes,
    theta: Floats,
    sd: Floats,
    lanes: int,
    start: int,
    stop: int,
) -> LocalFits:
    task, players, count = cell.task, len(cell.sizes), stop - start
    sum_up, keep = learner.from_sums or needs > Consumes.ESTIMATES, needs == Consumes.RECORDS or not learner.from_sums
    sums = np.zeros((-(-count // lanes), players if sum_up else 0, task.dim + 1, task.dim + 1, lanes))
    blocks: list[list[Records]] = [[] for _ in range(players)]
    for at in range(0, stop, lanes):
        for i in range(players):
            parts = []
            for z in task.draw(rng, cell, i, theta[i, :, at : at + lanes].copy(), sd[i, at : at + lanes].copy()):
                # Blocks before `start` are drawn only to move the stream on.
                if at >= start and sum_up:
                    accumulate(z, sums[(at - start) // lanes, i])
                if at >= start and keep:
                    parts.append(Records.from_slab(z[:, :, : stop - at]))
            if parts:
                blocks[i].append(Records.joined(parts, axis=1))
    records = [Records.joined(parts, axis=0) for parts in blocks] if keep else None
    joined = _cut(np.concatenate(list(sums), axis=-1), 0, count)
    if records is None or learner.from_sums:
        fits = [learner.fit_sums(own.copy(), n) for own, n in zip(joined, cell.sizes, strict=True)]
    else:
        fits = list(map(learner.fit, records))
    return _gathered(fits, joined if sum_up else None, records)
