"""Who is admitted to a cluster that sharesim starts. .ci/slurm.py tests it on Slurm."""

import asyncio
import os
import ssl
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from sim.runtime.cluster import open_cluster
from tests.runtime.processes import gone, wait_until

SWEEP = "sizes=[10,20] r=1 replicates=100"


@pytest.fixture(scope="module")
def client():
    with open_cluster(1, None) as cluster:
        yield cluster.client


def addresses(client):
    (nanny,) = client.cluster.workers.values()
    return [client.cluster.scheduler_address, nanny.address, nanny.worker_address]


def listening(process):
    return {tuple(each.laddr) for each in process.net_connections("tcp") if each.status == psutil.CONN_LISTEN}


def test_only_the_scheduler_the_nanny_and_the_worker_listen_and_on_loopback():
    before = listening(psutil.Process())
    with open_cluster(1, None) as cluster:
        worker = psutil.Process(cluster.client.submit(os.getpid).result())
        expected = {("127.0.0.1", urlsplit(address).port) for address in addresses(cluster.client)}
        assert (listening(psutil.Process()) | listening(worker)) - before == expected
    wait_until(lambda: gone(worker) and listening(psutil.Process()) <= before)


def test_every_port_turns_away_a_client_without_the_credentials(client):
    from distributed import Security

    async def one_attempt(address, context):
        """Dask's own client would try again until its time is up. An admitted one is greeted."""
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(address).port, ssl=context)
        try:
            if context is None:
                writer.write(b"GET /health HTTP/1.0\r\n\r\n")
            return await asyncio.wait_for(reader.read(1), 30)
        finally:
            writer.close()

    def greeted(address, context):
        try:
            return bool(asyncio.run(one_attempt(address, context)))
        except (ssl.SSLError, ConnectionError):
            return False

    ours = client.security.get_connection_args("client")
    without_certificate = ssl.create_default_context()
    another_clusters = Security.temporary().get_connection_args("client")["ssl_context"]
    for context in (without_certificate, another_clusters):
        # These trust the server, so that it is the server that refuses.
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    for address in addresses(client):
        assert greeted(address, ours["ssl_context"])
        assert not any(greeted(address, context) for context in (None, without_certificate, another_clusters))


def test_a_tls_address_takes_its_credentials_from_dasks_configuration(run, client):
    import dask

    words = f"{SWEEP} backend=dask backend.address={client.cluster.scheduler_address}"
    refused = run(words, "refused")
    assert refused.status == 2 and "needs TLS credentials" in refused.err
    security = client.security
    credentials = {
        "distributed.comm.tls.ca-file": security.tls_ca_file,
        "distributed.comm.tls.client.cert": security.tls_client_cert,
        "distributed.comm.tls.client.key": security.tls_client_key,
    }
    with dask.config.set(credentials):
        assert run(words, "admitted").table.equals(run(SWEEP, "plain").table)


def test_without_cryptography_no_cluster_starts(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography", None)
    result = run(f"{SWEEP} backend=dask")
    assert result.status == 2 and "cryptography" in result.err and ".[cluster]" in result.err


def test_slurm_is_refused_outside_a_job(run, monkeypatch):
    monkeypatch.delenv("SLURMD_NODENAME", raising=False)
    result = run(f"{SWEEP} backend=slurm")
    assert result.status == 2 and "sbatch" in result.err


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for srun is a shell script")
def test_a_run_whose_srun_fails_does_not_wait_for_workers(run, monkeypatch):
    srun = Path("srun").absolute()
    srun.write_text("#!/bin/sh\nexit 7\n")
    srun.chmod(0o700)
    monkeypatch.setenv("PATH", str(srun.parent), prepend=os.pathsep)
    monkeypatch.setenv("SLURMD_NODENAME", "127.0.0.1")
    result = run(f"{SWEEP} backend=slurm")
    assert result.status == 1 and "srun ended with status 7" in result.err
