"""The interface of an open back end; and threads and worker processes on this machine, through joblib."""

import contextlib
import os
import signal
import sys
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from sim.runtime import transport
from sim.runtime.one_core import one_core
from sim.runtime.transport import Result, Work


class WorkerLost(Exception):
    """A worker died, and the work that it held has to be handed out again."""


class Workers(ABC):
    # The work leaves this process, so it pays to send it in larger batches.
    remote: ClassVar[bool] = True

    @abstractmethod
    def map(self, function: Callable[[Work], Result], items: Iterable[Work]) -> Generator[Result, None, None]:
        """The results in the items' order, each as soon as it and those before it are done. Close it after use."""


_RESULTS_A_THREAD = 5


@dataclass(frozen=True)
class Threads(Workers):
    jobs: int
    remote: ClassVar[bool] = False

    def map(self, function: Callable[[Work], Result], items: Iterable[Work]) -> Generator[Result, None, None]:
        work = partial(_on_one_core, function)
        with one_core():
            yield from map(work, items) if self.jobs == 1 else self._in_threads(work, items)

    def _in_threads(self, function: Callable[[Work], Result], items: Iterable[Work]) -> Iterator[Result]:
        gate = _Gate(_RESULTS_A_THREAD * self.jobs)
        calls: Iterable[object] = ((gate.call, (place, function, item), {}) for place, item in enumerate(items))
        with contextlib.closing(_in_order(calls, backend="threading", n_jobs=self.jobs)) as results:
            try:
                for result in results:
                    gate.move_on()
                    yield result
            finally:
                gate.close()


def _on_one_core(function: Callable[[Work], Result], item: Work) -> Result:
    """Each thread has a limit of its own for OpenMP, and an earlier item may have loaded another library."""
    with one_core():
        return function(item)


class _Gate:
    """Holds back the calls that are too far ahead of their reader. joblib would let unread results pile up."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._is_closed = False
        self._changed = threading.Condition()

    def call(self, place: int, function: Callable[[Work], Result], item: Work) -> Result | None:
        with self._changed:
            self._changed.wait_for(lambda: place < self._room or self._is_closed)
        return None if self._is_closed else function(item)

    def move_on(self) -> None:
        with self._changed:
            self._room += 1
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()


@dataclass(frozen=True)
class Processes(Workers):
    """Results come back through files in `folder`."""

    jobs: int
    folder: str

    def map(self, function: Callable[[Work], Result], items: Iterable[Work]) -> Generator[Result, None, None]:
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        calls: Iterable[object] = (
            (transport.run_to_file, (transport.pack(function, item), self.folder), {}) for item in items
        )
        names = _in_order(calls, backend="loky", n_jobs=self.jobs, initializer=_follow, initargs=(os.getpid(),))
        try:
            with _quiet_shutdown(), contextlib.closing(names), transport.users_code_by_value():
                yield from (transport.collect(self.folder, name) for name in names)
        except TerminatedWorkerError as error:
            raise WorkerLost(str(error).splitlines()[0]) from error


@contextlib.contextmanager
def _quiet_shutdown() -> Iterator[None]:
    """Once loky has killed its workers, its thread may look up a call that it has just dropped. That harms nothing."""
    usual = threading.excepthook

    def report(failure: threading.ExceptHookArgs) -> None:
        is_lokys = failure.thread is not None and failure.thread.name == "ExecutorManagerThread"
        if not (is_lokys and failure.exc_type is KeyError):
            usual(failure)

    threading.excepthook = report
    try:
        yield
    finally:
        threading.excepthook = usual


def _in_order(calls: Iterable[object], **options: object) -> Generator[Any, None, None]:
    """The results of joblib's calls, each a function with its arguments and keywords."""
    import joblib

    results = joblib.Parallel(return_as="generator", batch_size=1, pre_dispatch="3*n_jobs", **options)(calls)
    try:
        for result in results:  # noqa: UP028
            yield result
    finally:
        # joblib warns of unused results when a run is interrupted.
        with warnings.catch_warnings(action="ignore"):
            results.close()


def _follow(parent: int) -> None:
    """Make a worker leave Ctrl-C to its parent, and end when the parent does, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        _wait_for_end_of(parent)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _wait_for_end_of(parent: int) -> None:
    if sys.platform == "win32":
        # There an orphan keeps its parent's number.
        import _winapi

        with contextlib.suppress(OSError):
            _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.2)
