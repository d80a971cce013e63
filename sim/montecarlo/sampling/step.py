"""Some replicates of a cell, drawn and fitted: what a statistic summarises."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.model.aggregates import Aggregate, aggregated
from sim.model.cell import Cell, Learner
from sim.model.fits import Basis, Fit, LocalFits
from sim.model.method import Method
from sim.model.partition import Coalition, Partition, all_together
from sim.model.traits import PRIVACY
from sim.model.weights import Weights
from sim.montecarlo.sampling.weighing import Weighing
from sim.support.numeric import Floats

# Those of a method, of the baseline, and of the method before.
_LOSSES_KEPT = 3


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
class _Run:
    """One method's training in each of some coalitions, and the fits of the round that it has reached."""

    identity: Hashable
    trainings: list[Iterator[Fit]]
    round: int = 0
    fits: list[Fit] = field(default_factory=list)

    def fits_in(self, round: int) -> list[Fit]:
        while self.round < round:
            self.fits = [next(training) for training in self.trainings]
            self.round += 1
        return self.fits


@dataclass
class Step:
    """`start` is the number of its first replicate. `draw_again` gives the step with the same θ and other records.

    With `keeps_losses`, the last few methods' are not worked out again. It holds one run of rounds at a time, so the
    rounds of a run are best asked for in order.
    """

    federation: Federation
    theta: Floats
    fits: LocalFits
    start: int
    keeps_losses: bool
    draw_again: Callable[[], "Step"] | None = None
    _kept: dict[int, Losses] = field(default_factory=dict)
    _last_fit: dict[int, Fit] = field(default_factory=dict)
    _run: _Run | None = None

    @cached_property
    def second_draw(self) -> "Step":
        assert self.draw_again is not None
        return self.draw_again()

    def losses(self, method: int) -> Losses:
        """The losses of the job's rows, under its method at this place. An aggregate is formed in each replicate."""
        losses = self._kept.pop(method, None)
        if losses is None:
            values, unconverged = self.losses_in(method, None)
            aggregates = self.federation.aggregates
            marks = None if unconverged is None else aggregated(aggregates, unconverged)
            losses = Losses(aggregated(aggregates, values), marks)
        if self.keeps_losses:
            self._kept = dict([*self._kept.items(), (method, losses)][-_LOSSES_KEPT:])
        return losses

    def models(self, method: int) -> Floats:
        """Every player's model [player, coefficient, replicate] in the job's partition."""
        return self._fit(method, None).estimates

    def losses_in(self, method: int, coalition: Coalition | None) -> Losses:
        """The losses of one coalition's members; or for None, of every player in the job's partition."""
        cell = self.federation.cell
        at = _places(coalition)
        theta = self.theta[at]
        weights = self.federation.weights(method, coalition)
        is_plain = cell.task.is_quadratic(cell) and not cell.task.is_wide and not cell.traits.has(PRIVACY)
        if weights is not None and is_plain:
            values = weights.quadratic_loss(self.fits.estimates[at], theta, cell.task.factor)
            if values is not None:
                return Losses(values, self._marks(weights, coalition))
        models, marks = self._fit(method, coalition)
        return Losses(cell.task.loss(cell, coalition or range(len(theta)), models, theta), marks)

    def _fit(self, method: int, coalition: Coalition | None) -> Fit:
        """The models of one coalition's members, or of every player, with marks where they did not converge."""
        if coalition is None and method in self._last_fit:
            return self._last_fit[method]
        at = _places(coalition)
        weights = self.federation.weights(method, coalition)
        if weights is None:
            partition = self.federation.partition if coalition is None else (coalition,)
            models, unconverged = self._federated(self.federation.methods[method], partition)
            fit = Fit(models[at], unconverged[at])
        else:
            models = weights.apply(self.fits.estimates[at])
            if self.federation.cell.traits.has(PRIVACY):
                # A player uses its own estimate as it is.
                noise = self._privacy_noise[at]
                models = models + (weights.apply(noise) - weights.on_own[:, None, None] * noise)
            fit = Fit(models, self._marks(weights, coalition))
        if coalition is None:
            self._last_fit = {method: fit}
        return fit

    def _marks(self, weights: Weights, coalition: Coalition | None) -> Floats | None:
        unconverged = self.fits.unconverged
        if unconverged is None or not unconverged.any():
            return None
        return weights.count_marked(unconverged[_places(coalition)])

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
        coalitions = [list(each) for each in partition if len(each) > 1 or method.acts_alone]
        for members, fit in zip(coalitions, self._coalitions_fits(method, coalitions), strict=True):
            models[members] = fit.estimates
            unconverged[members] = 0 if fit.unconverged is None else fit.unconverged
        return models, unconverged

    def _coalitions_fits(self, method: Method, coalitions: list[list[int]]) -> Iterable[Fit]:
        given = (self.federation.cell, self.federation.learner, self.fits)
        stage = method.stage
        if stage is None:
            return (method.federate(*given, members) for members in coalitions)
        identity = (stage.run, tuple(map(tuple, coalitions)))
        if self._run is None or self._run.identity != identity or self._run.round > stage.round:
            self._run = _Run(identity, [method.trained(*given, members) for members in coalitions])
        return self._run.fits_in(stage.round)


def _places(coalition: Coalition | None) -> slice | list[int]:
    return slice(None) if coalition is None else list(coalition)
