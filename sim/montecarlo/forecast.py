"""What a sweep would do, without doing it. Its jobs are taken one at a time, and few are kept."""

import dataclasses
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from sim.montecarlo.engine import measurer
from sim.montecarlo.job import Job
from sim.montecarlo.tally import Tally
from sim.runtime.store import Store

_LONGEST_TIMED = 3 * 10**8
_ALWAYS_TIMED, _SHOWN = 8, 45
# The share of the forecast that may be spent on timing.
_EFFORT = 0.02


@dataclass
class Forecast:
    """With a precision, `replicates` is an estimate from the stored looks or a trial step.

    `stored` counts a replicate by the share of its statistics that are stored, and `partly` the cells that have
    some statistics and not others. `seconds` is the time of one worker, and `timing` what it took to find that.
    `first` has the first cells' two counts.
    """

    cells: int = 0
    rows: int = 0
    replicates: int = 0
    stored: int = 0
    partly: int = 0
    draws: int = 0
    steps: int = 0
    seconds: float = 0.0
    timing: float = 0.0
    first: list[tuple[Job, int, int]] = field(default_factory=list)


def forecast(jobs: Iterable[Job], store: Store | None) -> Forecast:
    """Time one step of the first cells and then of some others, and scale their rate by the work that is missing."""
    ahead, rate, spread, loading = Forecast(), 0.0, 0.0, 0.0
    for job in jobs:
        if ahead.cells < _ALWAYS_TIMED or (
            ahead.timing - loading < min(_EFFORT * ahead.seconds, 5) and ahead.cells % 7 == 0
        ):
            start = time.perf_counter()
            rate, spread = _trial(job)
            ahead.timing += time.perf_counter() - start
            loading = loading or ahead.timing
        tally = Tally(job)
        while count := tally.next_count():
            tally.aim(count, store)
            if tally.missing():
                break
        starts, total = tally.starts(), tally.replicates
        if job.length.precision is not None and tally.missing():
            total = min(max(total, round((spread / job.length.precision) ** 2)), job.length.replicates)
        missing, stored = total - min(starts), sum(starts) // len(starts)
        ahead.cells, ahead.rows = ahead.cells + 1, ahead.rows + len(job.methods) * len(job.cell.sizes)
        ahead.replicates, ahead.stored = ahead.replicates + total, ahead.stored + stored
        ahead.partly += min(starts) < max(starts)
        ahead.draws, ahead.steps = ahead.draws + missing * job.cell.draws, ahead.steps - (-missing // job.step)
        ahead.seconds += (missing + (job.pilot if job.pilot_job() and not max(starts) else 0)) * job.cost * rate
        if len(ahead.first) < _SHOWN:
            ahead.first.append((job, total, stored))
    return ahead


def _trial(job: Job) -> tuple[float, float]:
    """Seconds for one unit of the job's cost, and the largest sd/mean of its losses."""
    if (shrink := job.cell.draws // _LONGEST_TIMED) > 0:
        sizes = tuple(max(n // (10 * shrink), min(n, 1000)) for n in job.cell.sizes)
        job = dataclasses.replace(job, cell=dataclasses.replace(job.cell, sizes=sizes))
    tally, wanted, count = Tally(job), range(len(job.statistics)), min(job.step, job.length.replicates)
    measurer(tally).summaries(0, 1, wanted)  # The first call loads the kernels.
    start = time.perf_counter()
    tally.summaries = measurer(tally).summaries(0, count, wanted)
    seconds = time.perf_counter() - start
    # Too few replicates show no spread; a squared normal's is √2.
    shows = job.length.precision is not None and count >= 64
    return seconds / (count * job.cost), tally.spread() * count**0.5 if shows else 2**0.5
