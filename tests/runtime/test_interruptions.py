import itertools
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from joblib.externals.loky import process_executor

import sim
from sim.runtime.pools import Processes
from sim.runtime.store import Store
from tests.helpers import same_bits
from tests.runtime.processes import gone, start, stored, wait_for_progress, wait_until

pytestmark = pytest.mark.skipif(os.name == "nt", reason="these send POSIX signals")
SWEEP = "sizes=[10,20] r=[1,10] jobs=2"
ENDLESS = f"{SWEEP} replicates=1e10"


def resumes_to_an_undisturbed_run(run, folder):
    assert not list(folder.glob("results.*")) and not list(folder.glob("summary.*"))
    count = sim.load(folder)["replicates"].max() + 50_000
    resumed = run(f"{SWEEP} replicates={count}", folder)
    return resumed.status == 0 and same_bits(resumed.table, sim.simulate([10, 20], [1, 10], replicates=count))


@pytest.mark.slow
def test_sigkill_at_several_moments(run, tmp_path):
    folder = tmp_path / "run"
    for delay in (None, 0, 0.23, 0.5):
        with start(ENDLESS, folder) as process:
            if delay is None:
                wait_until(folder.exists)
            else:
                wait_for_progress(process, folder)
                time.sleep(delay)
            process.kill()
    assert resumes_to_an_undisturbed_run(run, folder)


GOSSIP = """
import numpy as np

def gossip(members, rounds=6):
    models = members.estimates
    for _ in range(rounds):
        models = (models + np.roll(models, members.rng.integers(3), axis=1)) / 2
        yield models
"""


@pytest.mark.slow
def test_a_killed_run_of_rounds_resumes_to_the_same_bits(run, tmp_path):
    (tmp_path / "mine.py").write_text(GOSSIP)
    folder = tmp_path / "run"
    methods = f"methods=[fedavg,{tmp_path}/mine.py:gossip] fedavg.rounds=[1,4,9] fedavg.participation=[0.6,1]"
    words = f"sizes=[10,20,30] r=10 task=regression {methods} report=false"
    with start(f"{words} jobs=2 replicates=1e10", folder) as process:
        wait_for_progress(process, folder)
        process.kill()
    count = sim.load(folder)["replicates"].max() + 20_000
    resumed = run(f"{words} jobs=2 replicates={count}", folder)
    undisturbed = run(f"{words} jobs=1 replicates={count}", tmp_path / "other")
    assert len(resumed.table) == 3 * (6 + 6) and set(resumed.table["replicates"]) == {count}
    assert same_bits(resumed.table, undisturbed.table)


@pytest.mark.parametrize(
    ("backend", "sign"),
    [
        ("threads", "SIGINT"),
        pytest.param("processes", "SIGINT", marks=pytest.mark.slow),
        ("processes", "SIGTERM"),
        ("processes", "SIGKILL"),
        pytest.param("dask", "SIGINT", marks=pytest.mark.slow),
        pytest.param("dask", "SIGTERM", marks=pytest.mark.slow),
    ],
)
def test_a_signal_leaves_no_worker_and_loses_nothing_stored(run, tmp_path, backend, sign):
    folder = tmp_path / "run"
    with start(f"{ENDLESS} backend={backend}", folder) as process:
        wait_for_progress(process, folder)
        workers = process.children(recursive=True)
        # Ctrl-C goes to the whole process group, and a scheduler's signal to the parent alone.
        (os.killpg if sign == "SIGINT" else os.kill)(process.pid, getattr(signal, sign))
        err = process.communicate(timeout=60)[1]
    if sign != "SIGKILL":
        assert process.returncode == 130 and f"out={folder}" in err and "Traceback" not in err
    wait_until(lambda: all(map(gone, workers)), 15)
    assert resumes_to_an_undisturbed_run(run, folder)


@pytest.mark.slow
def test_the_run_outlives_a_killed_worker(run, tmp_path):
    folder = tmp_path / "run"
    with start(f"{ENDLESS} backend=processes", folder) as process:
        wait_for_progress(process, folder)
        victim = next(child for child in process.children() if "LokyProcess" in " ".join(child.cmdline()))
        victim.kill()
        wait_for_progress(process, folder)
        wait_for_progress(process, folder)
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == 130
    assert resumes_to_an_undisturbed_run(run, folder)


def test_a_full_disk(run, tmp_path):
    import resource

    folder, words = tmp_path / "run", f"sizes=[10,20] r=[{','.join(map(str, range(1, 601)))}] replicates=2e4"
    run(f"{SWEEP} replicates=1e5")
    limit = (folder / "chunks.sqlite").stat().st_size + 330_000
    with start(words, folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))) as process:
        err = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "disk full" in err and "Resume with" in err and "Traceback" not in err
    assert 0 < stored(folder) < 600 * 8 * 20_000
    assert same_bits(run(words).table, sim.simulate([10, 20], range(1, 601), replicates=2e4))


def test_work_is_stored_twice_a_second(run, monkeypatch):
    clock, moments = iter(range(10**9)), []
    right = Store.commit_if_due

    def commit(self):
        waiting = bool(self._waiting)
        right(self)
        moments.append(waiting and not self._waiting)

    monkeypatch.setattr("sim.runtime.store.time", type("Clock", (), {"monotonic": lambda: 0.3 * next(clock)}))
    monkeypatch.setattr(Store, "commit_if_due", commit)
    run("sizes=[100,200] replicates=300000")
    assert len(moments) > 12 and all(map(any, itertools.pairwise(moments[:-2])))


@pytest.mark.parametrize("sign", ["SIGINT", "SIGTERM"])
def test_a_signal_inside_a_compiled_fit_stops_the_run(tmp_path, sign):
    folder = tmp_path / "run"
    with start(
        "sizes=[200,400] r=[1,10] task=regression learner=huber methods=[local] replicates=1e9 jobs=1", folder
    ) as process:
        wait_for_progress(process, folder)
        # Soon after a commit, the next fit is under way.
        time.sleep(0.05)
        os.kill(process.pid, getattr(signal, sign))
        err = process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert "SystemError" not in err


@pytest.mark.slow
def test_dask_needs_no_guard_in_a_script(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import sim\nprint(len(sim.simulate([5, 9], 10, replicates=100, backend='dask', jobs=1)))\n")
    assert subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120).stdout == "8\n"


def test_stopping_just_as_a_call_is_handed_out_prints_no_traceback(tmp_path, monkeypatch):
    """A pause after each result leaves the next call queued at the moment when the workers are killed."""
    manager = process_executor._ExecutorManagerThread

    def process_and_pause(self, item, process=manager.process_result_item):
        process(self, item)
        time.sleep(0.3)

    escaped = []
    monkeypatch.setattr(manager, "process_result_item", process_and_pause)
    monkeypatch.setattr(threading, "excepthook", escaped.append)
    results = Processes(2, str(tmp_path)).map(abs, range(100))
    assert next(results) == 0
    results.close()
    assert [each.exc_value for each in escaped] == []
    assert threading.excepthook == escaped.append
