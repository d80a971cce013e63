"""The path for a cell with many features: each replicate's records lie together, as BLAS wants them.

The records come a block of replicates at a time, and player by player within it. Stored runs depend on that order.
"""

from collections import deque
from collections.abc import Iterable

import numpy as np

from sim.learning.fit.wide import wide_sums
from sim.model.cell import Cell, Learner
from sim.model.fits import Consumes, Fit, LocalFits, Records, WideSums
from sim.montecarlo.sampling.streams import wide_block_length
from sim.support.numeric import Floats
from sim.support.plugins import PluginError


def wide_fits(
    rng: np.random.Generator,
    cell: Cell,
    learner: Learner,
    needs: Consumes,
    theta: Floats,
    sd: Floats,
    wanted: range,
    unmade: frozenset[int],
) -> LocalFits:
    """The fits of the `wanted` replicates of a chunk whose parameters are drawn. The first of them begins a block."""
    length = wide_block_length(cell)
    players = [_Player(n, cell.task.dim, learner, needs, i not in unmade) for i, n in enumerate(cell.sizes)]
    for first in range(0, wanted.stop, length):
        block = slice(first, first + length)
        for i, player in enumerate(players):
            slabs = cell.task.draw_wide(rng, cell, i, theta[i, :, block], sd[i, block])
            if first < wanted.start:
                # It is drawn only to move the stream on.
                deque(slabs, maxlen=0)
                continue
            try:
                player.take(slab[: wanted.stop - first] for slab in slabs)
            except PluginError as error:
                if error.replicate is not None:
                    error.replicate += first - wanted.start
                raise
    estimates, unconverged = Fit.stacked([player.fit() for player in players], cell.task.dim, len(wanted))
    sums = [player.sums() for player in players] if needs >= Consumes.STATISTICS else None
    records = [player.records() for player in players] if needs == Consumes.RECORDS else None
    return LocalFits(estimates, unconverged, records=records, wide_sums=sums)


class _Player:
    """Fits one player's blocks as they come, and keeps no more of them than the methods need."""

    def __init__(self, n: int, dim: int, learner: Learner, needs: Consumes, is_fitted: bool) -> None:
        self._n = n
        self._dim = dim
        self._learner = learner
        self._needs = needs
        self._is_fitted = is_fitted
        self._fits: list[Fit] = []
        self._sums: list[Floats] = []
        self._records: list[Records] = []

    def take(self, slabs: Iterable[Floats]) -> None:
        learner, needs = self._learner, self._needs
        if needs == Consumes.RECORDS or not learner.from_sums:
            slabs = list(slabs)
            records = Records.joined([Records(z[:, :, :-1], z[:, :, -1]) for z in slabs], axis=1)
            if needs == Consumes.RECORDS:
                self._records.append(records)
            if self._is_fitted and not learner.from_sums:
                self._fits.append(learner.fit(records))
        if needs >= Consumes.STATISTICS or learner.from_sums:
            sums = wide_sums(slabs, self._n, self._dim)
            if needs >= Consumes.STATISTICS:
                self._sums.append(sums.values)
            if self._is_fitted and learner.from_sums:
                self._fits.append(learner.fit_wide(sums))

    def fit(self) -> Fit | None:
        if not self._fits:
            return None
        marks = [fit.unconverged for fit in self._fits if fit.unconverged is not None]
        estimates = np.concatenate([fit.estimates for fit in self._fits], axis=1)
        return Fit(estimates, np.concatenate(marks) if marks else None)

    def sums(self) -> WideSums:
        """It gives up its blocks, so that no player's are held twice for long."""
        blocks, self._sums = self._sums, []
        return WideSums(np.concatenate(blocks), self._n)

    def records(self) -> Records:
        blocks, self._records = self._records, []
        return Records.joined(blocks, axis=0)
