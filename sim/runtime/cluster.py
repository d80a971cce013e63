"""A Dask cluster as a back end: a local one, one on the tasks of a Slurm job, or a running scheduler."""

import itertools
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from typing import TYPE_CHECKING

from sim.runtime import transport
from sim.runtime.pools import WorkerLost, Workers
from sim.runtime.transport import Result, Work
from sim.support.checks import InputError
from sim.version import __version__

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 20
_LEAVE_SECONDS = 30
_RECOUNT_SECONDS = 0.5
_CALLS_A_THREAD = 3


@dataclass(frozen=True)
class Cluster(Workers):
    client: "Client"
    srun: subprocess.Popen[bytes] | None = None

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
                        self._check_srun()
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

    def _check_srun(self) -> None:
        if self.srun is not None and self.srun.poll() is not None:
            raise OSError(f"the Slurm job has no workers: srun ended with status {self.srun.returncode}")


@contextmanager
def open_cluster(jobs: int, address: str | None) -> Iterator[Cluster]:
    if address is None:
        with _own_cluster("127.0.0.1", jobs) as client:
            yield Cluster(client)
    else:
        with _join(address) as client:
            _check_workers(client, address)
            yield Cluster(client)


@contextmanager
def open_slurm_cluster() -> Iterator[Cluster]:
    """A worker for each task of the Slurm job that this process runs in."""
    node = os.environ.get("SLURMD_NODENAME")
    if node is None:
        raise InputError(
            "backend=slurm uses the tasks of the Slurm job that it runs in, and this is not a job's node. "
            "Put the command in a script for sbatch, or use backend=auto"
        )
    command = ["srun", sys.executable, "-P", "-c", "from sim.runtime.dask_servers import work; work()"]
    with ExitStack() as after_cluster, _own_cluster(node, 0) as client:
        # In a session of its own, srun does not get the Ctrl-C that is meant for this process.
        srun = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        after_cluster.callback(_end, srun)
        # srun copies its input to every task, so the credentials need no file, argument or variable.
        assert srun.stdin is not None and client.cluster is not None
        with suppress(BrokenPipeError), srun.stdin:
            pickle.dump((client.cluster.scheduler_address, client.security), srun.stdin)
        yield Cluster(client, srun)


@contextmanager
def _own_cluster(host: str, local_workers: int) -> Iterator["Client"]:
    _require("distributed", "cryptography")
    import distributed

    from sim.runtime.dask_servers import start_cluster

    with _main_left_out(), ExitStack() as stack:
        cluster = start_cluster(host, local_workers)
        stack.callback(_close, cluster.close)
        client = distributed.Client(cluster)
        stack.callback(_close, client.close)
        yield client


def _require(*packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(
                f"a Dask cluster needs the package {package}, which is not installed. In sharesim's checkout run "
                "pip install '.[cluster]', or use backend=processes"
            )


def _end(srun: subprocess.Popen[bytes]) -> None:
    """Workers leave when their scheduler closes, except those that had not yet joined it."""
    try:
        srun.wait(_LEAVE_SECONDS)
    except subprocess.TimeoutExpired:
        srun.terminate()
        srun.wait()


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
    _require("distributed")
    import distributed

    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except TypeError as error:
        # Dask's answer to a tls:// address without credentials.
        raise InputError(
            f"backend.address={address} needs TLS credentials. Set ca-file, client.cert and client.key "
            "under distributed.comm.tls in Dask's configuration"
        ) from error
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
