"""One step of a job: draw, fit, federate, score, and reduce to moments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sim.federation.mixing import Mix, mix, touched
from sim.generate.records import feature_moments
from sim.learn.federated import consumes, federate
from sim.learn.fits import LocalFits
from sim.learn.logistic import excess_log_loss
from sim.learn.scoring import combine, mixed_quadratic_loss, quadratic_loss
from sim.model import plugins
from sim.model.cell import Cell
from sim.model.checks import Floats
from sim.model.methods import Method, Weighted
from sim.model.partition import Partition, all_coalitions
from sim.model.tasks import Logistic, Mean, OwnTask, Regression, feature_factor
from sim.montecarlo.job import Job
from sim.montecarlo.local_fits import local_fits
from sim.montecarlo.moments import UNCONVERGED, summarise, summarise_batches
from sim.montecarlo.streams import cell_key, chunk_length, stream

BATCHES = 64


@dataclass
class Measurer:
    """A job with the local errors and bias unit from which its weights are made."""

    job: Job
    local: Floats
    bias: float
    _weights: dict[tuple[int, Partition | None], Mix | Floats] = field(default_factory=dict)

    @cached_property
    def _key(self) -> int:
        return cell_key(self.job.cell)

    def moments(self, start: int, stop: int, wanted: Sequence[int]) -> list[Floats]:
        """The moments of these replicates, all in one chunk, for the methods at the places `wanted`."""
        job, cell = self.job, self.job.cell
        chunk, first = divmod(start, chunk_length(cell))
        rng = stream(job.seed, self._key, chunk, job.kind == "pilot")
        needs = max(consumes(job.methods[k], cell.task, job.learner) for k in wanted)
        # A diverging fit overflows; the moments count it as failed.
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            theta, fits = local_fits(rng, cell, job.learner, needs, first, first + stop - start)
            if job.kind == "pilot":
                return [_pilot_moments(cell, theta, fits)]
            if job.kind == "coalitions":
                return [self._coalition_moments(k, theta, fits, start) for k in wanted]
            return [self._player_moments(k, theta, fits) for k in wanted]

    def _player_moments(self, k: int, theta: Floats, fits: LocalFits) -> Floats:
        losses, unconverged = self._losses(k, None, theta, fits)
        moments = summarise(losses)
        if unconverged is not None:
            moments[:, UNCONVERGED] = np.count_nonzero(unconverged, axis=1)
        return moments

    def _coalition_moments(self, k: int, theta: Floats, fits: LocalFits, start: int) -> Floats:
        parts = []
        for coalition in all_coalitions(len(theta)):
            losses, unconverged = self._losses(k, (coalition,), theta, fits)
            parts.append(summarise_batches(losses, start, BATCHES))
            if unconverged is not None:
                parts[-1][::BATCHES, UNCONVERGED] = np.count_nonzero(unconverged, axis=1)
        return np.concatenate(parts)

    def _losses(self, k: int, lone: Partition | None, theta: Floats, fits: LocalFits) -> tuple[Floats, Floats | None]:
        """Losses and marks of non-convergence [player, replicate]: in the job's partition, or in one coalition."""
        job, cell, method = self.job, self.job.cell, self.job.methods[k]
        at = slice(None) if lone is None else list(lone[0])
        players = range(len(theta)) if lone is None else lone[0]
        if not isinstance(method, Weighted):
            models, unconverged = _federated(job, method, lone or job.partition, fits)
            return score(cell, players, models[at], theta[at]), unconverged[at]
        if (k, lone) not in self._weights:
            partition = job.partition if lone is None else (tuple(range(len(players))),)
            n = np.array(cell.sizes, dtype=float)[at]
            self._weights[k, lone] = mix(method, partition, n, self.local[at], self.bias)
        weights = self._weights[k, lone]
        marks = None if fits.unconverged is None else touched(weights, fits.unconverged[at])
        if isinstance(weights, Mix) and isinstance(cell.task, Mean | Regression) and not cell.features_differ:
            return mixed_quadratic_loss(weights, fits.estimates[at], theta[at], feature_factor(cell.task)), marks
        return score(cell, players, combine(weights, fits.estimates[at]), theta[at]), marks


def _federated(job: Job, method: Method, partition: Partition, fits: LocalFits) -> tuple[Floats, Floats]:
    models = fits.estimates.copy()
    unconverged = np.zeros(models[:, 0].shape) if fits.unconverged is None else fits.unconverged.copy()
    for members in map(list, partition):
        if len(members) > 1:
            fit = federate(method, job.cell, job.learner, fits, members)
            models[members] = fit.estimates
            unconverged[members] = 0 if fit.unconverged is None else fit.unconverged
    return models, unconverged


def _pilot_moments(cell: Cell, theta: Floats, fits: LocalFits) -> Floats:
    """Each player's local loss, then the bias unit: half the loss of taking another player's θ for one's own."""
    players = range(len(theta))
    bias = score(cell, players, np.roll(theta, len(theta) // 2, axis=0), theta).mean(axis=0) / 2
    return summarise(np.vstack([score(cell, players, fits.estimates, theta), bias]))


def score(cell: Cell, players: Sequence[int], models: Floats, theta: Floats) -> Floats:
    """The task's loss [player, replicate], each player's on its own distribution of features."""
    task, factor = cell.task, feature_factor(cell.task)
    if isinstance(task, Mean | Regression) and not cell.features_differ:
        return np.ascontiguousarray(quadratic_loss(models, theta, factor))
    losses = np.full((len(models), models.shape[2]), np.nan)
    for loss, player, model, true in zip(losses, players, models, theta, strict=True):
        if isinstance(task, OwnTask):
            if (fitted := np.isfinite(model).all(axis=0)).any():
                who, shape = f"task {task.name}: loss", (int(fitted.sum()),)
                loss[fitted] = plugins.call(who, shape, task.code.loss, model.T[fitted], true.T[fitted])
            continue
        scale, mean = feature_moments(cell, player)
        if isinstance(task, Logistic):
            loss[:] = excess_log_loss(model, true, math.sqrt(scale) * factor, mean)
        else:
            shift = np.einsum("d,dr->r", mean, model - true)
            loss[:] = scale * quadratic_loss(model[None], true[None], factor)[0] + shift * shift
    return losses
