import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import sim
from sim.montecarlo.measuring import Measurer
from sim.runtime.cluster import Cluster
from sim.runtime.execution import Execution, each
from tests.helpers import same_bits

SWEEP = "sizes=[10,20] r=[1,10] task=regression replicates=40000"


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def scheduler(tmp_path_factory):
    """A real scheduler and two workers on loopback, in a folder that has none of the run's files."""
    from distributed import Client

    address, dask = free_address(), [sys.executable, "-m", "dask"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--host", address, *quiet]]
    commands += [[*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *quiet]] * 2
    home = tmp_path_factory.mktemp("cluster")
    processes = [subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL) for command in commands]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_every_back_end_gives_the_same_bits_for_built_ins_and_plug_ins(run, scheduler, plugins):
    own = f"sizes=[5,9] prior={plugins}:coin methods=[fine,{plugins}:equal_votes] replicates=600 pilot=200"
    sweeps = [SWEEP, f"{own} learner={plugins}:median", f"{own} task={plugins}:Counts task.base=2"]
    games = f"study=game sizes=[1,8,15] r=[5,10] cost={plugins}:worst_off fairness={plugins}:gini"
    expected = [run(words, f"threads{k}").table for k, words in enumerate([*sweeps, games])]
    for name, backend in (("processes", "processes jobs=2"), ("cluster", f"dask backend.address={scheduler}")):
        for k, words in enumerate(sweeps):
            assert same_bits(run(f"{words} backend={backend}", f"{name}{k}").table, expected[k])
        assert run(f"{games} backend={backend}", name).table.equals(expected[-1])


def test_an_unreachable_scheduler_says_what_to_do(run):
    result = run(f"{SWEEP} backend=dask backend.address={free_address()}")
    assert result.status == 2 and "dask scheduler" in result.err


def test_without_dask_the_message_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run(f"{SWEEP} backend=dask")
    assert result.status == 2 and ".[cluster]" in result.err


def test_a_cell_that_kills_its_worker_is_recorded(run):
    Path("fatal.py").write_text("import os\ndef fit(x, y):\n    return os._exit(1) if len(y) == 7 else [y.mean()]\n")
    result = run("sizes=[[7,8]] learner=fatal.py:fit methods=[local] replicates=64 backend=processes jobs=2")
    assert result.status == 4 and "worker died" in result.err


def test_a_worker_sends_no_message_that_a_kill_could_cut_in_half():
    """The parent would wait for the other half for ever. A pipe takes up to 512 bytes whole on any POSIX system."""

    def large_result(size):
        from multiprocessing.connection import Connection

        send = Connection.send_bytes

        def die_if_long(self, message):
            Connection.send_bytes = send
            return send(self, message) if len(message) <= 508 else os._exit(1)

        Connection.send_bytes = die_if_long
        return bytes(size)

    assert list(each(large_result, [10**6] * 4, Execution("processes", 2), True, "")) == [bytes(10**6)] * 4


def test_workers_that_join_late_get_work():
    from distributed import Client, LocalCluster

    def busy(_):
        import threading
        import time

        time.sleep(0.15)
        return threading.get_ident()

    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
        ) as local,
        Client(local) as client,
    ):
        results = Cluster(client).map(busy, range(200))
        next(results)
        local.scale(12)
        assert len(set(results)) == 12


@pytest.mark.parametrize(
    ("keys", "stays"),
    [({"replicates": 64}, True), ({"replicates": 20_000}, False), ({"replicates": 64, "backend": "threads"}, False)],
)
def test_tiny_cells_stay_on_one_thread_unless_threads_are_asked_for(monkeypatch, keys, stays):
    threads, right = set(), Measurer.summaries

    def watched(*arguments):
        threads.add(threading.current_thread())
        return right(*arguments)

    monkeypatch.setattr(Measurer, "summaries", watched)
    sim.simulate([10, 20], [1, 10], jobs=2, **keys)
    assert (threads == {threading.main_thread()}) == stays
