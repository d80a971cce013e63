"""Where work runs: joblib's threads, its worker processes, or a Dask cluster."""

import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from sim.model.checks import InputError, choice, whole
from sim.model.progress import progress
from sim.montecarlo import parcels

BACKENDS = ("auto", "threads", "processes", "dask")
MAX_JOBS = 1024


class WorkerLost(Exception):
    """A worker died, and the work that it held has to be handed out again."""


@dataclass(frozen=True)
class Execution:
    """`auto` is threads, but processes for long work that holds the interpreter lock."""

    backend: str = "auto"
    jobs: int = 1
    address: str | None = None


def resolve_execution(backend: Any = "auto", jobs: Any = None, address: Any = None) -> Execution:
    name = choice("backend", backend, BACKENDS)
    if address is not None and name != "dask":
        raise InputError("backend.address is a Dask scheduler's address, so it needs backend=dask")
    count = joblib.cpu_count() if jobs is None or jobs == -1 else whole("jobs", jobs, 1, MAX_JOBS)
    return Execution(name, count, None if address is None else str(address))


@dataclass(frozen=True)
class Workers:
    """An open back end. If it has a `folder`, results come back through files there."""

    options: dict[str, Any]
    remote: bool
    lost: tuple[type[BaseException], ...] = ()
    folder: str | None = None

    @contextmanager
    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Iterator[Any]]:
        """The results in the items' order, each as soon as it and those before it are done."""
        if (folder := self.folder) is not None:
            calls = (joblib.delayed(parcels.run_to_file)(parcels.pack(function, item), folder) for item in items)
        elif self.remote:
            calls = (joblib.delayed(parcels.run)(parcels.pack(function, item)) for item in items)
        else:
            calls = (joblib.delayed(function)(item) for item in items)
        try:
            results = joblib.Parallel(return_as="generator", batch_size=1, pre_dispatch="3*n_jobs", **self.options)(
                calls
            )
            try:
                yield results if folder is None else (parcels.collect(folder, name) for name in results)
            finally:
                # joblib warns of unused results when a run is interrupted.
                with warnings.catch_warnings(action="ignore"), closing(results):
                    pass
        except self.lost as error:
            raise WorkerLost(str(error).splitlines()[0]) from error


def open_workers(execution: Execution, holds_lock: bool) -> AbstractContextManager[Workers]:
    """`holds_lock` says that the work is long and runs in Python, so that threads would not help."""
    if execution.backend == "dask":
        return _dask(execution)
    if execution.jobs > 1 and (execution.backend == "processes" or (execution.backend == "auto" and holds_lock)):
        return _processes(execution)
    return nullcontext(Workers({"backend": "threading", "n_jobs": execution.jobs}, False))


def each(
    function: Callable[[Any], Any], items: Sequence[Any], execution: Execution, long: bool, title: str
) -> Generator[Any, None, None]:
    """The results, in order, of work that runs in Python: here, or on processes if it is `long`."""
    remote = execution.backend in ("processes", "dask") or (execution.backend == "auto" and long)
    try:
        with (
            open_workers(execution if remote and items else Execution(), long) as workers,
            progress(title, len(items)) as advance,
            workers.map(function, items) as results,
        ):
            for result in results:
                advance(1)
                yield result
    except WorkerLost as error:
        raise OSError(f"a worker died: {error}") from error


@contextmanager
def _processes(execution: Execution) -> Iterator[Workers]:
    options = {"backend": "loky", "n_jobs": execution.jobs, "initializer": _follow, "initargs": (os.getpid(),)}
    with tempfile.TemporaryDirectory(prefix="sharesim-", ignore_cleanup_errors=True) as folder:
        yield Workers(options, True, (TerminatedWorkerError,), folder)


@contextmanager
def _dask(execution: Execution) -> Iterator[Workers]:
    from sim.montecarlo.cluster import open_cluster

    with open_cluster(execution.jobs, execution.address) as (backend, lost):
        yield Workers({"backend": backend, "n_jobs": -1}, True, lost)


def _follow(parent: int) -> None:
    """Make a worker leave Ctrl-C to its parent, and end when the parent does, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
