"""Some replicates of a cell, drawn and fitted: what a statistic summarises."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.model.aggregates import Aggregate, aggregated
from sim.model.cell import Cell, Learner
from sim.model.fits import Basis, LocalFits
from sim.model.method import Method
from sim.model.partition import Coalition, Partition, all_together
from sim.model.traits import PRIVACY
from sim.model.weights import Weights
from sim.montecarlo.sampling.weighing import Weighing
from sim.support.numeric import Floats


class Losses(NamedTuple):
    """Losses [player, replicate], NaN where a fit failed; and marks where one did not converge."""

    values: Floats
    unconverged: Floats | None


@dataclass
class Federation:
    """Who federates with whom, and how: what all steps of a job share."""

    cell: Cell
    learner: Learner
    methods: Sequence[Method]
    partition: Partition
    basis: Basis
    aggregates: Sequence[Aggregate] = ()
    _weights: dict[tuple[int, Coalition | None], Weights | None] = field(default_factory=dict)

    def weights(self, method: int, coalition: Coalition | None) -> Weights | None:
        """A method's fixed weights, if it has them: among one coalition's members, or for None in the partition."""
        if (method, coalition) not in self._weights:
            partition = self.partition if coalition is None else all_together(len(coalition))
            self._weights[method, coalition] = self._weighing.weights(self.methods[method], partition, coalition)
        return self._weights[method, coalition]

    @cached_property
    def _weighing(self) -> Weighing:
        return Weighing(self.cell, self.basis)


@dataclass
class Step:
    """`start` is the number of its first replicate. With `keeps_losses`, each method's are worked out only once."""

    federation: Federation
    theta: Floats
    fits: LocalFits
    start: int
    keeps_losses: bool
    _kept: dict[int, Losses] = field(default_factory=dict)

    def losses(self, method: int) -> Losses:
        """The losses of the job's rows, under its method at this place. An aggregate is formed in each replicate."""
        losses = self._kept.get(method)
        if losses is None:
            values, unconverged = self.losses_in(method, None)
            aggregates = self.federation.aggregates
            marks = None if unconverged is None else aggregated(aggregates, unconverged)
            losses = Losses(aggregated(aggregates, values), marks)
        if self.keeps_losses:
            self._kept[method] = losses
        return losses

    def losses_in(self, method: int, coalition: Coalition | None) -> Losses:
        """The losses of one coalition's members; or for None, of every player in the job's partition."""
        cell, fits = self.federation.cell, self.fits
        at = slice(None) if coalition is None else list(coalition)
        players = coalition or range(len(self.theta))
        theta = self.theta[at]
        weights = self.federation.weights(method, coalition)
        if weights is None:
            partition = self.federation.partition if coalition is None else (coalition,)
            models, unconverged = self._federated(self.federation.methods[method], partition)
            return Losses(cell.task.loss(cell, players, models[at], theta), unconverged[at])
        marks = None
        if fits.unconverged is not None and fits.unconverged.any():
            marks = weights.count_marked(fits.unconverged[at])
        if cell.traits.has(PRIVACY):
            # A player uses its own estimate as it is.
            noise = self._privacy_noise[at]
            from_others = weights.apply(noise) - weights.on_own[:, None, None] * noise
            return Losses(cell.task.loss(cell, players, weights.apply(fits.estimates[at]) + from_others, theta), marks)
        values = None
        if cell.task.is_quadratic(cell):
            values = weights.quadratic_loss(fits.estimates[at], theta, cell.task.factor)
        if values is None:
            values = cell.task.loss(cell, players, weights.apply(fits.estimates[at]), theta)
        return Losses(values, marks)

    @cached_property
    def _privacy_noise(self) -> Floats:
        """What each player adds to the estimate that it sends, [player, coefficient, replicate], under any method."""
        assert self.fits.stream is not None
        players, dim, replicates = self.theta.shape
        standard = self.fits.stream(PRIVACY).standard_normal((replicates, players, dim)).transpose(1, 2, 0)
        variances = self.federation.cell.traits.arrays()[PRIVACY]
        return np.ascontiguousarray(np.sqrt(variances)[:, None, None] * standard)

    def _federated(self, method: Method, partition: Partition) -> tuple[Floats, Floats]:
        """Every player's model, and marks where it did not converge."""
        fits = self.fits
        models = fits.estimates.copy()
        unconverged = np.zeros(models[:, 0].shape) if fits.unconverged is None else fits.unconverged.copy()
        for members in map(list, partition):
            if len(members) > 1 or method.acts_alone:
                fit = method.federate(self.federation.cell, self.federation.learner, fits, members)
                models[members] = fit.estimates
                unconverged[members] = 0 if fit.unconverged is None else fit.unconverged
        return models, unconverged
