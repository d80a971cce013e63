"""Dask's scheduler and workers, admitting only those who hold one run's TLS credentials, and serving no HTTP."""

import asyncio
import logging
import os
import pickle
import sys
from typing import Any

import distributed
from distributed.system import MEMORY_LIMIT

_LEAVE_CTRL_C_TO_THE_PARENT = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
_JOIN_SECONDS = 300


class _WithoutHttp:
    """Even with no dashboard, Dask serves logs and metrics to anyone over HTTP, and has no setting against it."""

    def start_http_server(self, *arguments: Any, **keywords: Any) -> None:
        pass


class TlsScheduler(_WithoutHttp, distributed.Scheduler):
    pass


class TlsWorker(_WithoutHttp, distributed.Worker):
    pass


def start_cluster(host: str, local_workers: int) -> distributed.SpecCluster:
    """A scheduler in this process, and workers beside it. Its new credentials are in its `security`."""
    security = distributed.Security.temporary()
    scheduler = {"host": host, "port": 0, "protocol": "tls", "security": security, "dashboard": False}
    workers = {
        number: {
            "cls": distributed.Nanny,
            "options": _worker_options(host, security) | {"memory_limit": MEMORY_LIMIT // local_workers},
        }
        for number in range(local_workers)
    }
    return distributed.SpecCluster(
        workers, {"cls": TlsScheduler, "options": scheduler}, security=security, silence_logs=logging.CRITICAL
    )


def work() -> None:
    """As a Slurm task, be a worker until the scheduler closes. Standard input has its address and credentials."""
    logging.getLogger("distributed").setLevel(logging.WARNING)
    address, security = pickle.load(sys.stdin.buffer)
    options = _worker_options(os.environ["SLURMD_NODENAME"], security)

    async def serve() -> None:
        async with distributed.Nanny(address, death_timeout=_JOIN_SECONDS, **options) as nanny:
            await nanny.finished()

    asyncio.run(serve())


def _worker_options(host: str, security: distributed.Security) -> dict[str, Any]:
    return {
        "worker_class": TlsWorker,
        "host": host,
        "protocol": "tls",
        "security": security,
        "nthreads": 1,
        "silence_logs": logging.CRITICAL,
        "preload": [_LEAVE_CTRL_C_TO_THE_PARENT],
    }
