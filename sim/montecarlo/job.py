"""A job: which statistics to measure on one cell, and for how long."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sim.learning.methods.weighted import Weighted
from sim.model.cell import Cell
from sim.model.fits import Consumes
from sim.model.learner import Learner
from sim.model.method import Method
from sim.model.partition import Partition
from sim.montecarlo.sampling.streams import FRESH, LANES, MAIN, PILOT, chunk_length
from sim.montecarlo.statistics.statistic import Basis, Statistic
from sim.support.identity import digest

DEFAULT_PILOT = 2000
FRESH_SUFFIX = "/fresh"
_FITS_A_STEP = 512
_DRAWS_A_SLOW_FIT = 200_000


@dataclass(frozen=True)
class Length:
    """A count of replicates; with a `precision`, the most that may be spent to reach it."""

    replicates: int
    precision: float | None = None


@dataclass(frozen=True)
class Job:
    """Make one with `assemble`, which checks it. No `learner` stands for the task's own."""

    cell: Cell
    methods: tuple[Method, ...]
    statistics: tuple[Statistic, ...]
    partition: Partition
    length: Length
    seed: int = 0
    learner: Learner | None = None
    pilot: int = DEFAULT_PILOT
    purpose: int = MAIN
    labels: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def fitter(self) -> Learner:
        return self.learner or self.cell.task.learner

    @property
    def has_formula(self) -> bool:
        """Whether a formula gives the local errors."""
        return self.learner is None and self.cell.task.has_formula

    @property
    def who(self) -> str:
        return f"learner {self.learner.name}" if self.learner else f"task {self.cell.task.name}"

    @property
    def holds_lock(self) -> bool:
        return self.fitter.slow or any(method.slow for method in self.methods) or self.needs() == Consumes.RECORDS

    @property
    def is_recomputed(self) -> bool:
        """Whether sharesim 0.1 stored its results under other keys."""
        own = (
            self.fitter.slow
            or any(method.slow for method in self.methods)
            or self.cell.prior.code
            or self.cell.noise.code
        )
        return bool(own or self.learner or self.cell.task.edition)

    def needs(self, places: Collection[int] | None = None) -> Consumes:
        """What the methods at these places need, by default all."""
        task, fitter = self.cell.task, self.fitter
        return max(self.methods[k].needs(task, fitter) for k in places or range(len(self.methods)))

    @cached_property
    def cost(self) -> int:
        """The work of one replicate, roughly, in units of one normal draw."""
        players, fitter = len(self.cell.sizes), self.fitter
        models = sum(statistic.models(players) for statistic in self.statistics)
        return (self.cell.draws + models) * fitter.effort + players * _DRAWS_A_SLOW_FIT * fitter.slow

    @cached_property
    def step(self) -> int:
        """The replicates reduced at a time: a chunk, or a part of one where fits are slow."""
        chunk = chunk_length(self.cell)
        if not self.fitter.slow:
            return chunk
        return min(chunk, max(LANES, 1 << max(_FITS_A_STEP // len(self.cell.sizes), 1).bit_length() - 1))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Each statistic's name in the store. It covers all that can change the summary."""
        edition = [self.cell.task.edition] if self.cell.task.edition else []
        base = digest([self.statistics[0].family, self.seed, self.cell, self.learner, self.partition, *edition])
        methods = [method.key + f"/{self.pilot}" * self._needs_pilot(method) for method in self.methods]
        fresh = FRESH_SUFFIX * (self.purpose == FRESH)
        return tuple(f"{base}/{statistic.key(methods)}{fresh}" for statistic in self.statistics)

    def pilot_job(self) -> "Job | None":
        """The run that measures local errors and the bias unit, where weights need them and no formula has them."""
        if not any(map(self._needs_pilot, self.methods)):
            return None
        length = Length(self.pilot)
        return Job(self.cell, (Weighted("local"),), (Basis(0),), (), length, self.seed, self.learner, purpose=PILOT)

    def afresh(self, keys: Collection[str], replicates: int) -> "Job":
        """The statistics with these keys once more, on draws of their own."""
        chosen = tuple(statistic for statistic, key in zip(self.statistics, self.keys, strict=True) if key in keys)
        return dataclasses.replace(self, statistics=chosen, length=Length(replicates), purpose=FRESH)

    def _needs_pilot(self, method: Method) -> bool:
        return method.needs_local_errors and not self.has_formula
