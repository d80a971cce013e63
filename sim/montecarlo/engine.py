"""Run jobs to their length: hand out steps, merge them in order, and keep the store up to date."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from sim.montecarlo.job import Job
from sim.montecarlo.measuring import Measurer
from sim.montecarlo.probes import probes_of, verify
from sim.montecarlo.statistics.moments import COUNT
from sim.montecarlo.tally import Span, Tally
from sim.runtime.execution import Backend, Execution, open_workers
from sim.runtime.pools import WorkerLost, Workers
from sim.runtime.store import Store
from sim.support.checks import Failure
from sim.support.numeric import Vector
from sim.support.progress import Advance, progress

# In units of one normal draw, a few nanoseconds.
_STEP_OVERHEAD = 2**17
_BATCH_FOR_THREADS = 2**22
_BATCH_FOR_PROCESSES = 2**25
_WORTH_PROCESSES = 5 * 10**8
_MOST_CRASHES = 2


class _Assignment(NamedTuple):
    """One step of the job at the place `tally`, as a worker is sent it."""

    tally: int
    measurer: Measurer
    span: Span


class _Completed(NamedTuple):
    tally: int
    span: Span
    summaries: list[Vector]
    failure: Failure | None = None


def measure(
    jobs: Sequence[Job], execution: Execution, store: Store | None = None, title: str = "Simulating"
) -> list[Tally]:
    """Each job's tally. A job that fails has its failure there, and does not stop the others."""
    tallies = [Tally(job) for job in jobs]
    for tally in tallies:
        if pilot := tally.job.pilot_job():
            tally.pilot = Tally(pilot)
    work_in_python = sum(job.cost * job.length.replicates for job in jobs if job.holds_lock)
    # What a user's own code costs is only a guess, so it keeps its threads.
    if execution.backend is Backend.AUTO and not work_in_python and _is_mostly_overhead(jobs):
        execution = Execution(jobs=1)
    with open_workers(execution, work_in_python > _WORTH_PROCESSES) as workers:
        _finish([tally.pilot for tally in tallies if tally.pilot], workers, store, "Pilot")
        for tally in tallies:
            if tally.pilot:
                tally.failure = tally.pilot.failure
        _finish(tallies, workers, store, title)
    return tallies


def _is_mostly_overhead(jobs: Sequence[Job]) -> bool:
    """Whether the steps are so short that threads would lose more in waiting for each other than they save."""
    work = sum(job.cost * job.length.replicates for job in jobs)
    steps = sum(math.ceil(job.length.replicates / job.step) for job in jobs)
    return work < steps * _STEP_OVERHEAD


def raise_failures(tallies: Iterable[Tally]) -> None:
    for tally in tallies:
        if tally.failure is not None:
            raise tally.failure.as_error()


def _finish(tallies: list[Tally], workers: Workers, store: Store | None, title: str) -> None:
    """Bring every job to its next count, again and again, until none has one."""
    if store is not None:
        _check_stored(tallies, workers, store)
    while tallies := _aimed_further(tallies, store):
        with progress(title, sum(tally.missing() * tally.job.cost for tally in tallies)) as advance:
            _compute_despite_crashes(tallies, workers, store, advance)
        if store is not None:
            store.commit()
        for tally in tallies:
            _check_some_fit(tally)


def _check_stored(tallies: list[Tally], workers: Workers, store: Store) -> None:
    """A probe that fails is its job's failure, and leaves the store as it is."""
    probes = [(tally, probe) for tally in tallies for probe in probes_of(tally, store)]
    _compute_despite_crashes([probe for _, probe in probes], workers, None, lambda _: None)
    for tally, probe in probes:
        tally.failure = tally.failure or probe.failure
        if probe.failure is None:
            verify(probe, store)


def _aimed_further(tallies: list[Tally], store: Store | None) -> list[Tally]:
    unfinished = []
    for tally in tallies:
        if count := tally.next_count():
            tally.aim(count, store)
            unfinished.append(tally)
    return unfinished


def _compute_despite_crashes(tallies: list[Tally], workers: Workers, store: Store | None, advance: Advance) -> None:
    """Go on after a worker dies. If workers keep dying, halve the jobs until the one that kills them is alone."""
    crashes = 0
    cause = ""
    while crashes < _MOST_CRASHES:
        tallies = [tally for tally in tallies if tally.missing()]
        if not tallies:
            return
        missing = sum(tally.missing() for tally in tallies)
        try:
            _compute(tallies, workers, store, advance)
        except WorkerLost as error:
            made_progress = sum(tally.missing() for tally in tallies) < missing
            crashes = 0 if made_progress else crashes + 1
            cause = str(error)
    if len(tallies) == 1:
        tallies[0].failure = Failure(f"its worker died {_MOST_CRASHES} times running: {cause}", bad_input=False)
        return
    half = len(tallies) // 2
    _compute_despite_crashes(tallies[:half], workers, store, advance)
    _compute_despite_crashes(tallies[half:], workers, store, advance)


def _compute(tallies: list[Tally], workers: Workers, store: Store | None, advance: Advance) -> None:
    size = _BATCH_FOR_PROCESSES if workers.remote else _BATCH_FOR_THREADS
    with closing(workers.map(_run_batch, _batches(tallies, size))) as batches:
        for batch in batches:
            for step in batch:
                tally = tallies[step.tally]
                tally.failure = tally.failure or step.failure
                if tally.failure is None:
                    tally.add(step.span, step.summaries, store)
                advance((step.span.stop - step.span.start) * tally.job.cost)
            if store is not None:
                store.commit_if_due()


def _batches(tallies: list[Tally], size: int) -> Iterator[list[_Assignment]]:
    """The missing steps in order, in batches of about this much work."""
    batch: list[_Assignment] = []
    work = 0
    for place, tally in enumerate(tallies):
        measurer = tally.measurer()
        for span in tally.spans():
            batch.append(_Assignment(place, measurer, span))
            work += (span.stop - span.start) * tally.job.cost + _STEP_OVERHEAD
            if work >= size:
                yield batch
                batch = []
                work = 0
    if batch:
        yield batch


def _run_batch(batch: list[_Assignment]) -> list[_Completed]:
    completed = []
    for tally, measurer, span in batch:
        try:
            completed.append(_Completed(tally, span, measurer.summaries(*span)))
        except Exception as error:
            completed.append(_Completed(tally, span, [], Failure.of(error)))
    return completed


def _check_some_fit(tally: Tally) -> None:
    """Fail a job in which some player has no fit at all."""
    job = tally.job
    for method, moments in tally.mean_losses():
        if tally.failure is None and not moments[:, COUNT].all():
            row = int(moments[:, COUNT].argmin())
            whose = f"aggregate {job.aggregates[row].name}" if job.aggregates else f"player {row}"
            message = (
                f"{job.fitter_name} under method {job.methods[method].name} failed in all {tally.replicates:,} "
                f"replicates of {whose}: its fits raised a numerical error or diverged"
            )
            tally.failure = Failure(message, bad_input=True)
