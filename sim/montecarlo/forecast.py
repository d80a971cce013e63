"""What a sweep would do, without doing it. Its jobs are taken one at a time, and few are kept."""

import dataclasses
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sim.montecarlo.job import Job
from sim.montecarlo.probes import places_to_probe
from sim.montecarlo.tally import Tally
from sim.runtime.one_core import one_core
from sim.runtime.store import Store

_LONGEST_TIMED = 3 * 10**8
_ALWAYS_TIMED = 8
# After those, one cell in so many is timed, for as long as that takes under this share of the forecast.
_TIMED_EVERY = 7
_TIMING_SHARE = 0.02
_MOST_TIMING_SECONDS = 5
_CELLS_SHOWN = 45


class CellForecast(NamedTuple):
    job: Job
    replicates: int
    stored: int


class _Pace(NamedTuple):
    """Seconds for one unit of a job's cost, and the largest sd/mean of its losses."""

    rate: float
    spread: float


@dataclass
class Forecast:
    """With a precision, `replicates` is an estimate from the stored looks or a trial step.

    `stored` counts a replicate by the share of its measurements that are stored, and `partly` the cells that have
    some measurements and not others. `seconds` is the time of one worker, and `timing` what it took to find that.
    """

    cells: int = 0
    replicates: int = 0
    stored: int = 0
    partly: int = 0
    draws: int = 0
    steps: int = 0
    seconds: float = 0.0
    timing: float = 0.0
    first_cells: list[CellForecast] = field(default_factory=list)

    def add(self, job: Job, store: Store | None, pace: _Pace) -> None:
        tally = _as_stored(job, store)
        counts = tally.counts()
        total = tally.replicates
        if job.length.precision is not None and tally.missing():
            needed = round((pace.spread / job.length.precision) ** 2)
            total = min(max(total, needed), job.length.replicates)
        missing = total - min(counts)
        stored = sum(counts) // len(counts)
        pilot = job.pilot if job.pilot_job() and not any(counts) else 0
        self.cells += 1
        self.replicates += total
        self.stored += stored
        if min(counts) < max(counts):
            self.partly += 1
        self.draws += missing * job.cell.draws
        self.steps += math.ceil(missing / job.step)
        self.seconds += (missing + pilot) * job.cost * pace.rate
        if len(self.first_cells) < _CELLS_SHOWN:
            self.first_cells.append(CellForecast(job, total, stored))


def forecast(jobs: Iterable[Job], store: Store | None) -> Forecast:
    """Time one step of the first cells and then of some others, and scale their rate by the work that is missing."""
    ahead = Forecast()
    pace = _Pace(0.0, 0.0)
    # The first timing also loads the kernels, which is not held against the others.
    loading = 0.0
    for job in jobs:
        has_time = ahead.timing - loading < min(_TIMING_SHARE * ahead.seconds, _MOST_TIMING_SECONDS)
        if ahead.cells < _ALWAYS_TIMED or (has_time and ahead.cells % _TIMED_EVERY == 0):
            start = time.perf_counter()
            with one_core():
                pace = _time_one_step(job)
            ahead.timing += time.perf_counter() - start
            loading = loading or ahead.timing
        ahead.add(job, store, pace)
    return ahead


def _as_stored(job: Job, store: Store | None) -> Tally:
    """The job's tally, at the first count that the store does not hold."""
    tally = Tally(job)
    probed = [] if store is None else [store.probe(job.keys[place]) for place in places_to_probe(job)]
    if probed and not any(probed):
        # What was stored with no probe cannot be checked, and is computed afresh.
        store = None
    while count := tally.next_count():
        tally.aim(count, store)
        if tally.missing():
            break
    return tally


def _time_one_step(job: Job) -> _Pace:
    shrink = job.cell.draws // _LONGEST_TIMED
    if shrink:
        sizes = tuple(max(n // (10 * shrink), min(n, 1000)) for n in job.cell.sizes)
        job = dataclasses.replace(job, cell=dataclasses.replace(job.cell, sizes=sizes))
    tally = Tally(job)
    everything = range(len(job.measurements))
    count = min(job.step, job.length.replicates)
    tally.measurer().summaries(0, 1, everything)  # The first call loads the kernels.
    start = time.perf_counter()
    tally.summaries = list(tally.measurer().summaries(0, count, everything))
    rate = (time.perf_counter() - start) / (count * job.cost)
    if job.length.precision is None or count < 64:
        # Too few replicates show no spread; a squared normal's is √2.
        return _Pace(rate, math.sqrt(2))
    return _Pace(rate, tally.spread() * math.sqrt(count))
