"""Draw part of a chunk and fit every player's local estimate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sim.learning.draw.normal import words_of
from sim.learning.draw.parameters import draw_noise_sd, draw_theta
from sim.learning.fit.kernels import accumulate
from sim.learning.fit.linear import LeastSquares
from sim.model.cell import Cell, Learner
from sim.model.fits import Consumes, Fit, LocalFits, Records
from sim.montecarlo.sampling.fused import draw_and_fit
from sim.montecarlo.sampling.streams import LANES, chunk_length
from sim.montecarlo.sampling.wide_fits import wide_fits
from sim.support.numeric import Floats
from sim.support.plugins import PluginError

_DRAWS_IN_CACHE = 2**17


def local_fits(
    rng: np.random.Generator,
    cell: Cell,
    learner: Learner,
    needs: Consumes,
    start: int,
    stop: int,
    for_records: np.random.Generator | None = None,
    unmade: frozenset[int] = frozenset(),
) -> tuple[Floats, LocalFits]:
    """θ and the fits of the chunk's replicates from `start`, the first of a block, up to `stop`.

    The records come next in the stream, unless they are given one of their own. The players in `unmade` need
    no fit.
    """
    length = chunk_length(cell)
    theta = draw_theta(rng, cell, length)
    sd = draw_noise_sd(rng, cell, length)
    rng = for_records or rng
    chunk = _Chunk(rng, cell, learner, needs, theta, sd, min(LANES, length), unmade)
    is_plain = learner.from_sums and cell.task.is_quadratic(cell) and cell.noise.is_normal
    if cell.sampler == "exact":
        fits = LocalFits(_cut(cell.task.draw_estimates(rng, cell, theta, sd), start, stop))
    elif cell.task.is_wide:
        fits = wide_fits(rng, cell, learner, needs, theta, sd, range(start, stop), unmade)
    elif is_plain and needs < Consumes.RECORDS and start == 0:
        fits = chunk.fit_compiled(stop)
    else:
        fits = chunk.fit_any(start, stop)
    return _cut(theta, start, stop), fits


def _cut(values: Floats, start: int, stop: int) -> Floats:
    return np.ascontiguousarray(values[..., start:stop])


@dataclass
class _Chunk:
    """A chunk whose parameters are drawn. Its records come next in the stream, `lanes` replicates at a time."""

    rng: np.random.Generator
    cell: Cell
    learner: Learner
    needs: Consumes
    theta: Floats
    sd: Floats
    lanes: int
    unmade: frozenset[int]

    def fit_compiled(self, stop: int) -> LocalFits:
        """The compiled loop ends in least squares on enough records. Any other fit takes over from its sums."""
        task = self.cell.task
        players = len(self.cell.sizes)
        width = math.ceil(stop / self.lanes) * self.lanes
        is_least_squares = self.learner == LeastSquares() and min(self.cell.sizes) >= task.least_size
        keeps_sums = self.needs >= Consumes.STATISTICS or not is_least_squares
        factor = np.empty((0, 0)) if np.array_equal(task.factor, np.eye(task.dim)) else task.factor
        estimates = np.empty((players, task.dim, width))
        sums = np.empty((players if keeps_sums else 0, task.dim + 1, task.dim + 1, width))
        sizes = np.array(self.cell.sizes)
        sd = self.sd[:, :width].copy()
        with words_of(self.rng) as words:
            draw_and_fit(words, sizes, self.theta, sd, factor, task.columns, self.lanes, estimates, sums)
        sums = _cut(sums, 0, stop)
        if is_least_squares:
            return LocalFits(_cut(estimates, 0, stop), None, sums if keeps_sums else None)
        return self._gathered(self._fit_sums(sums), stop, sums, None)

    def fit_any(self, start: int, stop: int) -> LocalFits:
        """The general path, for any task and learner."""
        dim = self.cell.task.dim
        players = len(self.cell.sizes)
        keeps_sums = self.learner.from_sums or self.needs >= Consumes.STATISTICS
        keeps_records = self.needs == Consumes.RECORDS or not self.learner.from_sums
        if self.needs == Consumes.ESTIMATES and not keeps_sums and start == 0 and self.cell.task.draws_records:
            return self._fit_in_batches(stop)
        # The blocks before `start` are drawn only to move the stream on.
        for first in range(0, start, self.lanes):
            for player in range(players):
                for _ in self._slabs(player, first):
                    pass
        block_sums = []
        block_records: list[list[Records]] = [[] for _ in range(players)]
        for first in range(start, stop, self.lanes):
            sums = np.zeros((players if keeps_sums else 0, dim + 1, dim + 1, self.lanes))
            for player in range(players):
                parts = []
                for slab in self._slabs(player, first):
                    if keeps_sums:
                        accumulate(slab, sums[player])
                    if keeps_records:
                        parts.append(Records.from_slab(slab[:, :, : stop - first]))
                if keeps_records:
                    block_records[player].append(Records.joined(parts, axis=1))
            block_sums.append(sums)
        sums = _cut(np.concatenate(block_sums, axis=-1), 0, stop - start)
        records = [Records.joined(blocks, axis=0) for blocks in block_records] if keeps_records else None
        if records is None or self.learner.from_sums:
            fits = self._fit_sums(sums)
        else:
            fits = [None if i in self.unmade else self.learner.fit(own) for i, own in enumerate(records)]
        return self._gathered(fits, stop - start, sums if keeps_sums else None, records)

    def _fit_in_batches(self, stop: int) -> LocalFits:
        """A batch of records is fitted while it is still in the processor's cache, and then dropped."""
        length = self.lanes * max(1, _DRAWS_IN_CACHE // (self.lanes * self.cell.draws))
        batches = [self._fit_batch(first, min(first + length, stop)) for first in range(0, stop, length)]
        estimates = np.concatenate([batch.estimates for batch in batches], axis=-1)
        counts = [batch.unconverged for batch in batches if batch.unconverged is not None]
        return LocalFits(estimates, np.concatenate(counts, axis=-1) if counts else None)

    def _fit_batch(self, first: int, stop: int) -> LocalFits:
        count = stop - first
        blocks = slice(first, math.ceil(stop / self.lanes) * self.lanes)
        drawn = self.cell.task.draw_records(
            self.rng, self.cell, self.theta[..., blocks], self.sd[:, blocks], self.lanes
        )
        try:
            fits = [self.learner.fit(Records(x[:count], y[:count])) for x, y in drawn]
            return self._gathered(fits, count, None, None)
        except PluginError as error:
            if error.replicate is not None:
                error.replicate += first
            raise

    def _slabs(self, player: int, first: int) -> Iterator[Floats]:
        """A player's records in the block that begins with this replicate."""
        block = slice(first, first + self.lanes)
        theta = self.theta[player, :, block].copy()
        return self.cell.task.draw(self.rng, self.cell, player, theta, self.sd[player, block].copy())

    def _fit_sums(self, sums: Floats) -> list[Fit | None]:
        sizes = enumerate(self.cell.sizes)
        return [None if i in self.unmade else self.learner.fit_sums(sums[i].copy(), n) for i, n in sizes]

    def _gathered(
        self, fits: Sequence[Fit | None], replicates: int, sums: Floats | None, records: list[Records] | None
    ) -> LocalFits:
        return LocalFits(*Fit.stacked(fits, self.cell.task.dim, replicates), sums, records)
