"""How far one job has got, and which steps it still needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sim.montecarlo.job import Job
from sim.montecarlo.statistics.moments import mean_and_se
from sim.runtime.store import Store
from sim.support.checks import Floats

_FIRST_LOOK = 2048
_GROWTH = 8
_MARGIN = 1.02

Span = tuple[int, int, tuple[int, ...]]


@dataclass(slots=True)
class Tally:
    """A job's summaries, one for each statistic, once they cover `replicates`; or the error that ended it."""

    job: Job
    replicates: int = 0
    summaries: list[Any] = field(default_factory=list)
    pilot: "Tally | None" = None
    error: str | None = None
    bad_input: bool = False
    _prefixes: list[tuple[int, Floats | None]] = field(default_factory=list)

    def next_count(self) -> int | None:
        """The count at which to look next, or None if the job is finished.

        The counts follow from the moments at the earlier looks alone, so a resumed run takes the same ones.
        """
        length = self.job.length
        if self.error is not None or self.replicates == length.replicates:
            return None
        if length.precision is None:
            return length.replicates
        if not self.replicates:
            return min(_FIRST_LOOK, length.replicates)
        excess = self.spread() / length.precision
        if excess <= 1:
            return None
        return min(math.ceil(self.replicates * min(_MARGIN * excess**2, _GROWTH)), length.replicates)

    def steering(self) -> Iterator[tuple[int, Floats]]:
        """The place of each method whose mean losses are wanted, with their moments."""
        for statistic, summary in zip(self.job.statistics, self.summaries, strict=True):
            if statistic.steers and summary is not None:
                yield statistic.method, summary

    def spread(self) -> float:
        """The largest se/measured over the rows."""
        mean, se = mean_and_se(np.concatenate([summary for _, summary in self.steering()]))
        return float(np.divide(se, abs(mean), np.zeros(len(se)), where=se > 0).max())

    def aim(self, replicates: int, store: Store | None) -> None:
        """Set the count to reach, and take up whatever the store holds of it."""
        self.replicates, self.summaries = replicates, [None] * len(self.job.statistics)
        self._prefixes = self._prefixes or [(0, None)] * len(self.job.statistics)
        for k, key in enumerate(self.job.keys if store else ()):
            assert store is not None
            done, summary = store.best(key, replicates, self.job.step, self.job.statistics[k].width)
            if done > self._prefixes[k][0]:
                self._take(k, done, summary)

    def missing(self) -> int:
        """The replicates that some statistic still lacks."""
        return 0 if self.error else self.replicates - min(self.starts())

    def spans(self) -> Iterator[Span]:
        """Each step to compute: its first and last replicate, and the statistics that lack it."""
        starts = self.starts()
        for start in range(min(starts), self.replicates, self.job.step):
            if self.error is None:
                wanted = tuple(k for k, done in enumerate(starts) if done <= start)
                yield start, min(start + self.job.step, self.replicates), wanted

    def add(self, span: Span, parts: list[Floats], store: Store | None) -> None:
        start, stop, wanted = span
        for k, part in zip(wanted, parts, strict=True):
            done, before = self._prefixes[k]
            assert done == start
            merged = part if before is None else self.job.statistics[k].merge(before, part)
            self._take(k, stop, merged)
            if store is not None:
                store.put(self.job.keys[k], stop, merged, keep=stop + self.job.step > self.replicates)

    def _take(self, k: int, done: int, summary: Any) -> None:
        if done % self.job.step == 0:
            self._prefixes[k] = done, summary
        if done == self.replicates:
            self.summaries[k] = summary

    def starts(self) -> list[int]:
        """How many replicates each statistic has."""
        pairs = zip(self._prefixes, self.summaries, strict=True)
        return [done if summary is None else self.replicates for (done, _), summary in pairs]
