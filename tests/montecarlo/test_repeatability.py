import contextlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

import sim
from sim.montecarlo.measuring import Measurer
from sim.runtime.store import FILE, open_store
from tests.helpers import same_bits

SMALL = "sizes=[10,20] r=10"


@pytest.fixture
def computed(monkeypatch):
    """The (replicates, methods) of every step that is computed."""
    steps, right = [], Measurer.summaries

    def counting(self, start, stop, wanted):
        steps.append((stop - start, len(wanted)))
        return right(self, start, stop, wanted)

    monkeypatch.setattr(Measurer, "summaries", counting)
    return steps


def test_bits_do_not_depend_on_workers_methods_or_the_grid():
    keys = {"task": "regression", "replicates": 40_001}
    whole = sim.simulate([10, 20], [1, 10], jobs=1, **keys)
    assert same_bits(whole, sim.simulate([10, 20], [1, 10], jobs=3, **keys))
    part = sim.simulate([10.0, 20], 10.0, methods=["pooled", "fine"], **keys).query("method == 'fine'")
    assert same_bits(part, whole.query("method == 'fine' and r == 10"))
    assert not same_bits(whole, sim.simulate([10, 20], [1, 10], seed=1, **keys))


def test_a_multirun_equals_a_grid(run):
    grid = run("r=[1,10] profiles=[equal,linear] replicates=3000", "grid").table
    assert same_bits(grid, run("-m profile=equal,linear r=1,10 replicates=3000", "multi").table)


def test_a_top_up_computes_only_what_is_missing(run, computed):
    fresh = run("sizes=[10,20] r=[10,20] replicates=70000", "fresh").table
    run(f"{SMALL} replicates=40000 methods=[local,uniform,coarse]")
    for words, work in [
        (f"{SMALL} replicates=40000 methods=[local,uniform,coarse]", 0),
        (f"{SMALL} replicates=40000", 40_000),
        (f"{SMALL} replicates=70000", 4 * (70_000 - 2 * 16_384)),
        ("sizes=[10,20] r=[10,20] replicates=70000", 4 * 70_000),
    ]:
        computed.clear()
        table = run(words).table
        assert sum(count * methods for count, methods in computed) == work
    assert same_bits(table, fresh)


@pytest.mark.parametrize(
    "change", ["seed=1", "sigma2=2", "noise=laplace", "w=0.5", "partition=local", "sampler=exact", "noise_spread=2"]
)
def test_a_changed_setting_never_takes_anothers_chunks(run, change):
    before = run(f"{SMALL} replicates=2000").table
    after = run(f"{SMALL} replicates=2000 {change}").table
    assert not same_bits(before, after) and same_bits(after, run(f"{SMALL} replicates=2000 {change}", "b").table)


def test_the_stored_config_repeats_the_run(run):
    first = run("-m r=1,10 task=regression task.dim=3 profile=linear noise=laplace replicates=2000 seed=5")
    assert same_bits(first.table, run("experiment=run/config.yaml", "again").table)


def test_precision_is_reached_with_little_overshoot(run):
    table = run(f"{SMALL} precision=0.004").table
    assert 0.95 * 0.004 < (table["se"] / table["measured"]).max() <= 0.004 and table["precise"].all()
    assert same_bits(table, run(f"{SMALL} replicates={table['replicates'][0]}", "fixed").table)
    capped = run(f"{SMALL} precision=0.0001 replicates=5000", "capped")
    assert "did not reach the precision" in capped.out and not capped.table["precise"].any()


def test_a_dry_run_counts_what_is_stored_and_writes_nothing(run):
    assert "0 are already stored" in run(f"{SMALL} --dry-run").out and not Path("run").exists()
    run(f"{SMALL} replicates=32768")
    out = run(f"{SMALL} replicates=42768 --dry-run").out
    assert "32,768 are already stored" in out and "320,000 draws" in out and "Expected time" in out


@pytest.mark.parametrize("keep", [0, 100, 8192, -1])
def test_a_truncated_store_is_refused_and_left_alone(run, keep):
    store = run(f"{SMALL} replicates=2000").folder / "chunks.sqlite"
    store.write_bytes(cut := store.read_bytes()[:keep])
    result = run(f"{SMALL} replicates=2000")
    assert result.status == 2 and "truncated" in result.err and store.read_bytes() == cut


def test_a_newer_or_busy_folder_is_refused(run):
    folder = run(f"{SMALL} replicates=2000").folder
    with FileLock(folder / ".lock"):
        assert "in use by another run" in run(SMALL).err
    with closing(sqlite3.connect(folder / "chunks.sqlite")) as store:
        store.execute("PRAGMA user_version = 99")
    assert "format 99, newer" in run(SMALL).err


def test_a_stored_run_of_format_1_opens_and_tops_up(run, computed):
    """The folder must never be made again: it stands for what users have stored."""
    shutil.copytree(Path(__file__).parent / "format_1", "run")
    stored = sim.load("run")
    assert len(stored) == 16 and same_bits(stored, run().table) and not computed
    assert run("redraw=run", None).status == 0
    topped, fresh = (run("experiment=run/config.yaml replicates=50000", out).table for out in ("run", "fresh"))
    np.testing.assert_allclose(topped["measured"], fresh["measured"], rtol=1e-12)


def test_a_failing_cell_does_not_cost_the_others(run):
    Path("bad.py").write_text(
        "def fit(x, y):\n    if len(y) == 7:\n        raise KeyError('seven')\n    return [y.mean()]\n"
    )
    result = run("sizes=[[5,6],[7,8]] learner=bad.py:fit methods=[local] replicates=100")
    (failure,) = result.summary["failures"]
    assert result.status == 4 and "seven" in failure["error"]
    assert list(result.table["replicates"]) == [100, 100, 0, 0]
    replayed = run(failure["replay"].removeprefix("sharesim "), "replay")
    assert "seven" in replayed.err and set(replayed.table["sizes"]) == {"[7, 8]"}


def test_the_store_drops_what_a_longer_run_supersedes(tmp_path):
    keys = [f"key {k}" for k in range(700)]
    with open_store(tmp_path) as store:
        for replicates, keep in ((64, True), (128, False), (192, False)):
            for key in keys:
                store.put(key, replicates, np.full((1, 4), replicates).copy, keep)
            store.commit()
    with contextlib.closing(sqlite3.connect(tmp_path / FILE)) as database:
        rows = database.execute("SELECT key, replicates FROM moments").fetchall()
    assert sorted(rows) == sorted((key, replicates) for key in keys for replicates in (64, 192))
