"""Run jobs to their length: hand out steps, merge them in order, and keep the store up to date."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from sim.montecarlo.job import Job
from sim.montecarlo.measuring import Measurer
from sim.montecarlo.prediction import formula_basis
from sim.montecarlo.statistics.moments import COUNT, MEAN
from sim.montecarlo.tally import Span, Tally
from sim.runtime.execution import Execution, open_workers
from sim.runtime.store import Store
from sim.runtime.workers import WorkerLost, Workers
from sim.support.checks import Floats, InputError
from sim.support.progress import Advance, progress

# In units of one normal draw, a few nanoseconds.
_STEP_OVERHEAD = 2**17
_BATCH_FOR_THREADS = 2**22
_BATCH_FOR_PROCESSES = 2**25
_WORTH_PROCESSES = 5 * 10**8
_CRASHES = 2


class Failure(NamedTuple):
    message: str
    bad_input: bool


Step = tuple[int, Measurer, Span]
Result = tuple[int, Span, list[Floats] | Failure]


def measure(
    jobs: Sequence[Job], execution: Execution, store: Store | None = None, title: str = "Simulating"
) -> list[Tally]:
    """Each job's tally. A job that fails has its error there, and does not stop the others."""
    tallies = [Tally(job, pilot=Tally(pilot) if (pilot := job.pilot_job()) else None) for job in jobs]
    in_python = sum(job.cost * job.length.replicates for job in jobs if job.holds_lock)
    with open_workers(execution, in_python > _WORTH_PROCESSES) as workers:
        _finish([tally.pilot for tally in tallies if tally.pilot], workers, store, "Pilot")
        for tally in tallies:
            if tally.pilot and tally.pilot.error:
                tally.error, tally.bad_input = tally.pilot.error, tally.pilot.bad_input
        _finish(tallies, workers, store, title)
    return tallies


def _finish(tallies: list[Tally], workers: Workers, store: Store | None, title: str) -> None:
    while looks := [(tally, count) for tally in tallies if (count := tally.next_count())]:
        for tally, count in looks:
            tally.aim(count, store)
        tallies = [tally for tally, _ in looks]
        with progress(title, sum(tally.missing() * tally.job.cost for tally in tallies)) as advance:
            _survive(tallies, workers, store, advance)
        if store is not None:
            store.commit()
        for tally in tallies:
            _check_some_fit(tally)


def _survive(tallies: list[Tally], workers: Workers, store: Store | None, advance: Advance) -> None:
    """Go on after a worker dies. If workers keep dying, halve the jobs until the one that kills them is alone."""
    crashes, cause = 0, ""
    while crashes < _CRASHES:
        if not (tallies := [tally for tally in tallies if tally.missing()]):
            return
        before = sum(tally.missing() for tally in tallies)
        try:
            _compute(tallies, workers, store, advance)
        except WorkerLost as error:
            crashes = crashes + 1 if sum(tally.missing() for tally in tallies) == before else 0
            cause = str(error)
    if len(tallies) == 1:
        tallies[0].error = f"its worker died {_CRASHES} times running: {cause}"
    else:
        _survive(tallies[: len(tallies) // 2], workers, store, advance)
        _survive(tallies[len(tallies) // 2 :], workers, store, advance)


def _compute(tallies: list[Tally], workers: Workers, store: Store | None, advance: Advance) -> None:
    size = _BATCH_FOR_PROCESSES if workers.remote else _BATCH_FOR_THREADS
    with closing(workers.map(_run_batch, _batches(tallies, size))) as batches:
        for batch in batches:
            for index, span, result in batch:
                tally = tallies[index]
                if tally.error is None and isinstance(result, Failure):
                    tally.error, tally.bad_input = result
                elif tally.error is None and isinstance(result, list):
                    tally.add(span, result, store)
                advance((span[1] - span[0]) * tally.job.cost)
            if store is not None:
                store.commit(now=False)


def _batches(tallies: list[Tally], size: int) -> Iterator[list[Step]]:
    batch: list[Step] = []
    work = 0
    for index, tally in enumerate(tallies):
        shared, cost = measurer(tally), tally.job.cost
        for span in tally.spans():
            batch.append((index, shared, span))
            work += (span[1] - span[0]) * cost + _STEP_OVERHEAD
            if work >= size:
                yield batch
                batch, work = [], 0
    if batch:
        yield batch


def measurer(tally: Tally) -> Measurer:
    """The job with what its weights rest on: the pilot's measurements, or else the formulas."""
    job = tally.job
    if tally.pilot is not None and (moments := tally.pilot.summaries[0]) is not None:
        return Measurer(job, moments[:-1, MEAN], moments[-1, MEAN])
    return Measurer(job, *(formula_basis(job.cell) if job.has_formula else (np.ones(len(job.cell.sizes)), 1.0)))


def _run_batch(batch: list[Step]) -> list[Result]:
    results: list[Result] = []
    for index, shared, span in batch:
        try:
            results.append((index, span, shared.summaries(*span)))
        except InputError as error:
            results.append((index, span, Failure(str(error), True)))
        except Exception as error:
            results.append((index, span, Failure(f"{type(error).__name__}: {error}", False)))
    return results


def _check_some_fit(tally: Tally) -> None:
    job = tally.job
    for k, moments in tally.steering():
        if tally.error is None and not moments[:, COUNT].all():
            tally.error = (
                f"{job.who} under method {job.methods[k].name} failed in all {tally.replicates:,} replicates of "
                f"player {moments[:, COUNT].argmin()}: its fits raised a numerical error or diverged"
            )
            tally.bad_input = True


def raise_failures(tallies: Sequence[Tally]) -> None:
    for tally in tallies:
        if tally.error is not None:
            raise InputError(tally.error) if tally.bad_input else RuntimeError(tally.error)
