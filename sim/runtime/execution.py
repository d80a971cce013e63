"""Where work runs: threads, worker processes, or a Dask cluster."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from sim.runtime.cluster import open_cluster, open_slurm_cluster
from sim.runtime.pools import Processes, Threads, WorkerLost, Workers
from sim.runtime.transport import Result, Work
from sim.support.checks import InputError, choice, whole
from sim.support.labels import Word
from sim.support.progress import progress

MAX_JOBS = 1024


class Backend(Word):
    AUTO = "auto"
    THREADS = "threads"
    PROCESSES = "processes"
    DASK = "dask"
    SLURM = "slurm"


@dataclass(frozen=True)
class Execution:
    """`auto` is threads, but processes for long work that holds the interpreter lock. No `jobs` is all cores."""

    backend: Backend = Backend.AUTO
    jobs: int | None = 1
    address: str | None = None

    @property
    def count(self) -> int:
        return self.jobs or cores()

    def leaves_process(self, holds_lock: bool) -> bool:
        """Whether work goes to other processes, given whether it is long and runs in Python."""
        return holds_lock if self.backend is Backend.AUTO else self.backend is not Backend.THREADS


def cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def resolve_execution(backend: object = "auto", jobs: object = None, address: object = None) -> Execution:
    name = choice("backend", backend, Backend)
    if address is not None and name is not Backend.DASK:
        raise InputError("backend.address is a Dask scheduler's address, so it needs backend=dask")
    count = None if jobs is None or jobs == -1 else whole("jobs", jobs, 1, MAX_JOBS)
    return Execution(name, count, None if address is None else str(address))


@contextmanager
def open_workers(execution: Execution, holds_lock: bool) -> Iterator[Workers]:
    """`holds_lock` says that the work is long and runs in Python, so that threads would not help."""
    count = execution.count
    if execution.backend is Backend.DASK:
        with open_cluster(count, execution.address) as cluster:
            yield cluster
    elif execution.backend is Backend.SLURM:
        with open_slurm_cluster() as cluster:
            yield cluster
    elif count > 1 and execution.leaves_process(holds_lock):
        with tempfile.TemporaryDirectory(prefix="sharesim-", ignore_cleanup_errors=True) as folder:
            yield Processes(count, folder)
    else:
        yield Threads(count)


def each(
    function: Callable[[Work], Result], items: Sequence[Work], execution: Execution, long: bool, title: str
) -> Generator[Result, None, None]:
    """The results, in order, of work that runs in Python: here, or on processes if it is `long`."""
    remote = execution.leaves_process(long)
    try:
        with (
            open_workers(execution if remote and items else Execution(), long) as workers,
            progress(title, len(items)) as advance,
            closing(workers.map(function, items)) as results,
        ):
            for result in results:
                advance(1)
                yield result
    except WorkerLost as error:
        raise OSError(f"a worker died: {error}") from error
