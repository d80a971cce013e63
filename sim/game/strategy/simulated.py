"""Measure the players' errors under the choices of a strategic game, with one job for each choice.

Traits do not move a cell's random stream, so choices of equal sizes are measured on the same draws.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sim.game.errors.interface import Repeats
from sim.game.simulated import BATCHES
from sim.game.strategy.measured import MeasuredChoice
from sim.game.strategy.menu import Menu
from sim.game.strategy.space import Choice
from sim.model.cell import Cell
from sim.model.checked_cell import checked_cell
from sim.model.fits import INFINITE_ABOVE, UNINFORMED
from sim.montecarlo.engine import measure, raise_failures
from sim.montecarlo.job import Job
from sim.montecarlo.prediction import heavy_tailed
from sim.montecarlo.sampling.step import Federation, Step
from sim.montecarlo.statistics import moments
from sim.montecarlo.statistics.failures import margin_of_batches
from sim.montecarlo.statistics.moments import COUNT, MARKED, MEAN
from sim.montecarlo.statistics.statistic import Statistic
from sim.montecarlo.tally import Tally
from sim.runtime.execution import Execution
from sim.runtime.store import Store
from sim.support.checks import InputError
from sim.support.numeric import Floats


@dataclass(frozen=True)
class ChoiceBatches(Statistic):
    """Each player's mean loss in the grand coalition, in each of 64 batches.

    A cell has no size of 0. So records are drawn for the `empty` players too, and are hidden from the method.
    """

    name = "choice_batches"
    family = "choices"

    empty: tuple[int, ...] = ()

    def summarise(self, step: Step, method: int) -> Floats:
        seen = self._emptied(step) if self.empty else step
        losses, unconverged = seen.losses_in(method, tuple(range(len(step.theta))))
        batches = moments.summarise_batches(losses, step.start, BATCHES)
        if unconverged is not None:
            batches[::BATCHES, MARKED] = np.count_nonzero(unconverged, axis=1)
        return batches

    def _emptied(self, step: Step) -> Step:
        old = step.federation
        sizes = tuple(0 if i in self.empty else n for i, n in enumerate(old.cell.sizes))
        federation = Federation(replace(old.cell, sizes=sizes), old.learner, old.methods, old.partition, old.basis)
        estimates = step.fits.estimates.copy()
        estimates[list(self.empty)] = UNINFORMED
        return Step(federation, step.theta, replace(step.fits, estimates=estimates), step.start, keeps_losses=False)

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return f"{method_keys[method]}/without/{list(self.empty)}"

    def models(self, players: int) -> int:
        return players


@dataclass(frozen=True)
class ChoiceJobs:
    """`cell` has all but the sizes and traits, and `assemble` takes a cell and a statistic."""

    menu: Menu
    cell: Cell
    assemble: Callable[..., Job]

    def job(self, choice: Choice) -> Job | None:
        """None if nobody has any records, as there is then nothing to fit."""
        sizes, traits = self.menu.players_at(choice)
        if not any(sizes):
            return None
        stand_in = max(self.cell.task.light_size, self.cell.task.least_size)
        cell = checked_cell(replace(self.cell, sizes=tuple(n or stand_in for n in sizes), traits=traits))
        return self.assemble(cell, statistic=ChoiceBatches(tuple(i for i, n in enumerate(sizes) if not n)))


class ChoiceMeasurer:
    """It measures the choices that it is called with, and keeps count of the fits that went wrong."""

    def __init__(self, jobs: ChoiceJobs, execution: Execution, store: Store | None) -> None:
        self._jobs = jobs
        self._execution = execution
        self._store = store
        self.repeats = Repeats(0)

    def __call__(self, choices: Sequence[Choice]) -> list[MeasuredChoice]:
        jobs = {choice: job for choice in choices if (job := self._jobs.job(choice))}
        tallies = measure(list(jobs.values()), self._execution, self._store) if jobs else []
        raise_failures(tallies)
        measured = dict(zip(jobs, map(self._read, tallies), strict=True))
        nothing = MeasuredChoice(np.full((len(self._jobs.menu.sizes), BATCHES), np.inf))
        return [measured.get(choice, nothing) for choice in choices]

    def _read(self, tally: Tally) -> MeasuredChoice:
        job = tally.job
        batches = tally.finished(0).reshape(-1, BATCHES, 4)
        if not batches[:, :, COUNT].all():
            raise InputError(
                f"{job.fitter_name} under method {job.methods[0].name} failed too often, with sizes {job.cell.sizes}"
            )
        failed = tally.replicates - int(batches[:, :, COUNT].sum(axis=1).min())
        unconverged = int(batches[:, :, MARKED].sum(axis=1).max())
        self.repeats = Repeats(*map(max, self.repeats, (tally.replicates, failed, unconverged)))
        errors = batches[:, :, MEAN].copy()
        if job.statistics[0] != ChoiceBatches():
            errors[errors.mean(axis=1) > INFINITE_ABOVE] = np.inf
        finite = batches[np.isfinite(errors[:, 0])]
        margin = margin_of_batches(finite, tally.replicates) if len(finite) else 0.0
        return MeasuredChoice(errors, math.inf if heavy_tailed(job) else margin)
