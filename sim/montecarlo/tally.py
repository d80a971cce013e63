"""How far one job has got, and which steps it still needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from sim.model.fits import Basis
from sim.montecarlo.job import Job
from sim.montecarlo.measuring import Measurer
from sim.montecarlo.prediction import formula_basis
from sim.montecarlo.statistics.moments import mean_and_se
from sim.runtime.store import Store
from sim.support.checks import Failure
from sim.support.numeric import Floats, Vector

# On the way to a precision: the first count, the most by which a count may grow, and how far past the goal to aim.
_FIRST_LOOK = 2048
_GROWTH = 8
_MARGIN = 1.02


class Span(NamedTuple):
    """One step to compute: its replicates, and the places of the measurements that lack them."""

    start: int
    stop: int
    wanted: tuple[int, ...]


class _Prefix(NamedTuple):
    """A summary of the first whole steps, from which a run can go on."""

    replicates: int = 0
    summary: Vector | None = None


@dataclass(slots=True)
class Tally:
    """A job's summaries, one for each measurement, once they cover `replicates`; or the failure that ended it."""

    job: Job
    replicates: int = 0
    summaries: list[Vector | None] = field(default_factory=list)
    pilot: "Tally | None" = None
    failure: Failure | None = None
    _prefixes: list[_Prefix] = field(default_factory=list)

    def finished(self, measurement: int) -> Vector:
        """The summary of the measurement at this place, once the job is done."""
        summary = self.summaries[measurement]
        assert summary is not None
        return summary

    def measurer(self) -> Measurer:
        """The job with what its weights rest on: the pilot's measurements, or else the formulas."""
        if self.pilot is not None and self.pilot.summaries[0] is not None:
            return Measurer.after_pilot(self.job, self.pilot.finished(0))
        if self.job.has_formula:
            return Measurer(self.job, formula_basis(self.job.cell))
        # No method of this job looks at them.
        return Measurer(self.job, Basis(np.ones(len(self.job.cell.sizes)), 1.0))

    def next_count(self) -> int | None:
        """The count at which to look next, or None if the job is finished.

        The counts follow from the moments at the earlier looks alone, so a resumed run takes the same ones.
        """
        length = self.job.length
        if self.failure is not None or self.replicates == length.replicates:
            return None
        if length.precision is None:
            return length.replicates
        if not self.replicates:
            return min(_FIRST_LOOK, length.replicates)
        excess = self.spread() / length.precision
        if excess <= 1:
            return None
        return min(math.ceil(self.replicates * min(_MARGIN * excess**2, _GROWTH)), length.replicates)

    def mean_losses(self) -> Iterator[tuple[int, Floats]]:
        """The place of each method whose mean losses are wanted, with their moments."""
        for (statistic, method), summary in zip(self.job.measurements, self.summaries, strict=True):
            if statistic.steers and summary is not None:
                yield method, summary

    def spread(self) -> float:
        """The largest se/measured over the rows."""
        mean, se = mean_and_se(np.concatenate([summary for _, summary in self.mean_losses()]))
        return float(np.divide(se, abs(mean), np.zeros(len(se)), where=se > 0).max())

    def aim(self, replicates: int, store: Store | None) -> None:
        """Set the count to reach, and take up whatever the store holds of it."""
        measurements = self.job.measurements
        self.replicates = replicates
        self.summaries = [None] * len(measurements)
        self._prefixes = self._prefixes or [_Prefix()] * len(measurements)
        if store is None:
            return
        for k, key in enumerate(self.job.keys):
            done, summary = store.best(key, replicates, self.job.step, measurements[k].statistic.width)
            if done > self._prefixes[k].replicates:
                self._take(k, done, summary)

    def counts(self) -> list[int]:
        """How many replicates each measurement has."""
        pairs = zip(self._prefixes, self.summaries, strict=True)
        return [prefix.replicates if summary is None else self.replicates for prefix, summary in pairs]

    def missing(self) -> int:
        """The replicates that some measurement still lacks."""
        return 0 if self.failure else self.replicates - min(self.counts())

    def spans(self) -> Iterator[Span]:
        """Each step to compute, in order, for as long as the job has not failed."""
        counts = self.counts()
        for start in range(min(counts), self.replicates, self.job.step):
            if self.failure is not None:
                return
            wanted = tuple(k for k, done in enumerate(counts) if done <= start)
            yield Span(start, min(start + self.job.step, self.replicates), wanted)

    def add(self, span: Span, parts: list[Vector], store: Store | None) -> None:
        """Merge the next step's summaries."""
        for k, part in zip(span.wanted, parts, strict=True):
            done, before = self._prefixes[k]
            assert done == span.start
            statistic = self.job.measurements[k].statistic
            merged = part if before is None else statistic.merge(before, part)
            self._take(k, span.stop, merged)
            if store is not None:
                # The last whole step and the final count stay in the store, for a top-up and a rerun.
                keep = span.stop + self.job.step > self.replicates
                store.put(self.job.keys[k], span.stop, partial(statistic.stored, merged), keep)

    def _take(self, k: int, done: int, summary: Vector | None) -> None:
        if done % self.job.step == 0:
            self._prefixes[k] = _Prefix(done, summary)
        if done == self.replicates:
            self.summaries[k] = summary
