"""Some replicates of a cell, drawn and fitted: what a statistic summarises."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim.learning.fit.scoring import combine, mixed_quadratic_loss
from sim.learning.methods.mixing import touched
from sim.model.cell import Cell
from sim.model.fits import LocalFits
from sim.model.learner import Learner
from sim.model.method import Method, Mix
from sim.model.partition import Coalition, Partition
from sim.support.checks import Floats


class Losses(NamedTuple):
    """Losses [player, replicate], NaN where a fit failed; and marks where one did not converge."""

    values: Floats
    unconverged: Floats | None


@dataclass
class Setup:
    """What all steps of a job share. Weights are made from `local` and `bias`."""

    cell: Cell
    learner: Learner
    methods: Sequence[Method]
    partition: Partition
    local: Floats
    bias: float
    _weights: dict[tuple[int, Coalition | None], Mix | Floats | None] = field(default_factory=dict)

    def weights(self, k: int, coalition: Coalition | None) -> Mix | Floats | None:
        if (k, coalition) not in self._weights:
            at = slice(None) if coalition is None else list(coalition)
            partition = self.partition if coalition is None else (tuple(range(len(coalition))),)
            n = np.array(self.cell.sizes, dtype=float)[at]
            self._weights[k, coalition] = self.methods[k].weights(partition, n, self.local[at], self.bias)
        return self._weights[k, coalition]


@dataclass
class Step:
    """`start` is the number of its first replicate. With `keep`, a method's losses are worked out only once."""

    setup: Setup
    theta: Floats
    fits: LocalFits
    start: int
    keep: bool
    _known: dict[int, Losses] = field(default_factory=dict)

    def losses(self, k: int) -> Losses:
        """Every player's losses in the job's partition, under the method at this place."""
        found = self._known.get(k) or self.losses_in(k, None)
        if self.keep:
            self._known[k] = found
        return found

    def losses_in(self, k: int, coalition: Coalition | None) -> Losses:
        cell, fits = self.setup.cell, self.fits
        at = slice(None) if coalition is None else list(coalition)
        players, theta = coalition or range(len(self.theta)), self.theta[at]
        if (weights := self.setup.weights(k, coalition)) is None:
            models, unconverged = self._federated(k, self.setup.partition if coalition is None else (coalition,))
            return Losses(cell.task.loss(cell, players, models[at], theta), unconverged[at])
        marks = None
        if fits.unconverged is not None and fits.unconverged.any():
            marks = touched(weights, fits.unconverged[at])
        if isinstance(weights, Mix) and cell.task.is_quadratic(cell):
            return Losses(mixed_quadratic_loss(weights, fits.estimates[at], theta, cell.task.factor), marks)
        return Losses(cell.task.loss(cell, players, combine(weights, fits.estimates[at]), theta), marks)

    def _federated(self, k: int, partition: Partition) -> tuple[Floats, Floats]:
        setup, fits = self.setup, self.fits
        models = fits.estimates.copy()
        unconverged = np.zeros(models[:, 0].shape) if fits.unconverged is None else fits.unconverged.copy()
        for members in map(list, partition):
            if len(members) > 1:
                fit = setup.methods[k].federate(setup.cell, setup.learner, fits, members)
                models[members] = fit.estimates
                unconverged[members] = 0 if fit.unconverged is None else fit.unconverged
        return models, unconverged
