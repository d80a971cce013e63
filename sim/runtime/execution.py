"""Where work runs: threads, worker processes, or a Dask cluster."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from sim.runtime.cluster import open_cluster
from sim.runtime.pools import Processes, Threads
from sim.runtime.workers import WorkerLost, Workers
from sim.support.checks import InputError, choice, whole
from sim.support.progress import progress

BACKENDS = ("auto", "threads", "processes", "dask")
MAX_JOBS = 1024


@dataclass(frozen=True)
class Execution:
    """`auto` is threads, but processes for long work that holds the interpreter lock. No `jobs` is all cores."""

    backend: str = "auto"
    jobs: int | None = 1
    address: str | None = None

    @property
    def count(self) -> int:
        return self.jobs or cores()


def cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def resolve_execution(backend: Any = "auto", jobs: Any = None, address: Any = None) -> Execution:
    name = choice("backend", backend, BACKENDS)
    if address is not None and name != "dask":
        raise InputError("backend.address is a Dask scheduler's address, so it needs backend=dask")
    count = None if jobs is None or jobs == -1 else whole("jobs", jobs, 1, MAX_JOBS)
    return Execution(name, count, None if address is None else str(address))


@contextmanager
def open_workers(execution: Execution, holds_lock: bool) -> Iterator[Workers]:
    """`holds_lock` says that the work is long and runs in Python, so that threads would not help."""
    count = execution.count
    if execution.backend == "dask":
        with open_cluster(count, execution.address) as cluster:
            yield cluster
    elif count > 1 and (execution.backend == "processes" or (execution.backend == "auto" and holds_lock)):
        with tempfile.TemporaryDirectory(prefix="sharesim-", ignore_cleanup_errors=True) as folder:
            yield Processes(count, folder)
    else:
        yield Threads(count)


def each(
    function: Callable[[Any], Any], items: Sequence[Any], execution: Execution, long: bool, title: str
) -> Generator[Any, None, None]:
    """The results, in order, of work that runs in Python: here, or on processes if it is `long`."""
    remote = execution.backend in ("processes", "dask") or (execution.backend == "auto" and long)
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
