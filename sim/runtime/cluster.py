"""A Dask cluster as a back end: a local one, or a running scheduler."""

import itertools
import logging
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING

from sim.runtime import transport
from sim.runtime.workers import Result, Work, WorkerLost, Workers
from sim.support.checks import InputError
from sim.version import __version__

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 20
_LEAVE_CTRL_C_TO_THE_PARENT = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
_RECOUNT_SECONDS = 0.5
_CALLS_A_THREAD = 3


@dataclass(frozen=True)
class Cluster(Workers):
    client: "Client"

    def map(self, function: Callable[[Work], Result], items: Iterable[Work]) -> Generator[Result, None, None]:
        """The workers are counted again and again, as a queueing system may start most of them late."""
        import distributed

        calls = (transport.pack(function, item) for item in items)
        waiting: deque[Future[Result]] = deque()
        # How many calls may wait at once, and when that was worked out.
        room = 0
        counted = -_RECOUNT_SECONDS
        try:
            with transport.users_code_by_value():
                while True:
                    if time.monotonic() - counted >= _RECOUNT_SECONDS:
                        room = _CALLS_A_THREAD * max(sum(self.client.nthreads().values()), 1)
                        counted = time.monotonic()
                    for call in itertools.islice(calls, max(room - len(waiting), 0)):
                        waiting.append(self.client.submit(transport.run, call, pure=False))
                    if not waiting:
                        return
                    try:
                        distributed.wait(waiting[0], timeout=_RECOUNT_SECONDS)
                    except TimeoutError:
                        continue
                    yield waiting.popleft().result()
        except distributed.KilledWorker as error:
            raise WorkerLost(str(error).splitlines()[0]) from error
        except distributed.client.FutureCancelledError as error:
            raise OSError(f"the Dask scheduler was lost ({error.reason})") from error
        except CancelledError as error:
            raise OSError("the Dask scheduler was lost") from error
        finally:
            waiting.clear()


@contextmanager
def open_cluster(jobs: int, address: str | None) -> Iterator[Cluster]:
    try:
        import distributed
    except ImportError:
        raise InputError(
            "backend=dask needs Dask, which is not installed. In sharesim's checkout run "
            "pip install '.[cluster]', or use backend=processes"
        ) from None
    with ExitStack() as stack:
        if address is None:
            stack.enter_context(_main_left_out())
            cluster = distributed.LocalCluster(
                n_workers=jobs,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
                preload=[_LEAVE_CTRL_C_TO_THE_PARENT],
            )
            stack.callback(_close, cluster.close)
            client = distributed.Client(cluster)
            stack.callback(_close, client.close)
        else:
            client = stack.enter_context(_join(address))
            _check_workers(client, address)
        yield Cluster(client)


def _close(close: Callable[[], object]) -> None:
    """On a busy machine a local cluster may be slow to close. That must not hide how the run itself ended."""
    with suppress(TimeoutError):
        close()


@contextmanager
def _main_left_out() -> Iterator[None]:
    """Keep new workers from running the user's script again, which they need nothing of.

    A spawned process imports its parent's main module, unless that module's spec is named `__main__`.
    """
    main = sys.modules["__main__"]
    spec = getattr(main, "__spec__", None)
    main.__spec__ = ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec


def _join(address: str) -> "Client":
    import distributed

    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"no Dask scheduler answers at backend.address={address} ({str(error).splitlines()[0]}). Start one "
            "with `dask scheduler`, or leave out the address for a local cluster"
        ) from error


def _check_workers(client: "Client", address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"the Dask scheduler at {address} has had no worker for {_WORKER_SECONDS} s. "
            f"Start some with `dask worker {address}`"
        ) from None
    # A lambda travels by value, and so runs where sharesim is missing.
    versions = client.run(lambda: __import__("sim.version").version.__version__, on_error="return")
    for worker, version in versions.items():
        if version != __version__:
            raise InputError(f"the Dask worker {worker} needs sharesim {__version__} installed, but gave: {version}")
