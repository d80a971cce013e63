"""A Dask cluster as a joblib back end: a local one, or a running scheduler."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sim.model.checks import InputError
from sim.version import __version__

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 20
_LEAVE_CTRL_C_TO_THE_PARENT = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def open_cluster(jobs: int, address: str | None) -> Iterator[tuple[Any, tuple[type[BaseException], ...]]]:
    """Yield the back end, and the errors that mean a lost worker."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "backend=dask needs Dask, which is not installed. In sharesim's checkout run "
            "pip install '.[cluster]', or use backend=processes"
        ) from None
    from joblib._dask import DaskDistributedBackend

    class Backend(DaskDistributedBackend):  # type: ignore[misc]
        def effective_n_jobs(self, n_jobs: int) -> int:
            # Told of a single core, joblib would run the work here and not on the cluster.
            return max(2, sum(self.client.nthreads().values()))

    with ExitStack() as stack:
        if address is None:
            cluster = distributed.LocalCluster(
                n_workers=jobs,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
                preload=[_LEAVE_CTRL_C_TO_THE_PARENT],
            )
            client = stack.enter_context(distributed.Client(stack.enter_context(cluster)))
        else:
            client = stack.enter_context(_join(address))
            _check_workers(client, address)
        try:
            yield Backend(client=client), (distributed.KilledWorker,)
        except distributed.client.FutureCancelledError as error:
            raise OSError(f"the Dask scheduler was lost ({error.reason})") from error


def _join(address: str) -> Any:
    import distributed

    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"no Dask scheduler answers at backend.address={address} ({str(error).splitlines()[0]}). Start one "
            "with `dask scheduler`, or leave out the address for a local cluster"
        ) from error


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"the Dask scheduler at {address} has had no worker for {_WORKER_SECONDS} s. "
            f"Start some with `dask worker {address}`"
        ) from None
    # A lambda travels by value, and so runs where sharesim is missing.
    found = client.run(lambda: __import__("sim.version").version.__version__, on_error="return")
    for worker, version in found.items():
        if version != __version__:
            raise InputError(f"the Dask worker {worker} needs sharesim {__version__} installed, but gave: {version}")
