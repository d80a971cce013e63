"""What a sweep would do, without doing it."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sim.montecarlo.engine import measurer
from sim.montecarlo.job import Job
from sim.montecarlo.store import Store
from sim.montecarlo.tally import Tally

_TIMED_CELLS = 16
_LONGEST_TIMED = 3 * 10**8


@dataclass(frozen=True)
class Forecast:
    """One entry a job. With a precision, `replicates` is an estimate from the stored looks or a trial step."""

    replicates: list[int]
    stored: list[int]
    draws: int
    seconds: float


def forecast(jobs: Sequence[Job], store: Store | None, workers: int) -> Forecast:
    """Time one step of up to 16 cells, and scale their rate by the work that is missing."""
    every = -(-len(jobs) // _TIMED_CELLS)
    replicates, stored, draws, seconds = [], [], 0, 0.0
    rate = spread = 0.0
    for index, job in enumerate(jobs):
        if index % every == 0:
            rate, spread = _trial(job)
        tally = Tally(job)
        while count := tally.next_count():
            tally.aim(count, store)
            if tally.missing():
                break
        done, total = tally.replicates - tally.missing(), tally.replicates
        if job.length.precision is not None and tally.missing():
            total = min(max(total, round((spread / job.length.precision) ** 2)), job.length.replicates)
        replicates.append(total)
        stored.append(done)
        draws += (total - done) * job.cell.draws
        seconds += (total - done + (job.pilot if job.pilot_job() and not done else 0)) * job.cost * rate
    return Forecast(replicates, stored, draws, seconds / workers)


def _trial(job: Job) -> tuple[float, float]:
    """Seconds for one unit of the job's cost, and the largest sd/mean of its losses."""
    if (shrink := job.cell.draws // _LONGEST_TIMED) > 0:
        sizes = tuple(max(n // (10 * shrink), min(n, 1000)) for n in job.cell.sizes)
        job = dataclasses.replace(job, cell=dataclasses.replace(job.cell, sizes=sizes))
    tally, wanted = Tally(job), range(len(job.methods))
    shared = measurer(tally)
    shared.moments(0, 1, wanted)  # The first call loads the kernels.
    start = time.perf_counter()
    tally.moments = list(shared.moments(0, job.step, wanted))
    seconds = time.perf_counter() - start
    # Too few replicates show no spread; a squared normal's is √2.
    return seconds / (job.step * job.cost), tally.spread() * job.step**0.5 if job.step >= 64 else 2**0.5
