"""Folders of commit 28bd863 whose FedAvg started at 0, or whose coarse and fine weights were not the best."""

import json
from pathlib import Path

import pandas as pd
import pytest

import sim
from tests.release.folders import restore, stored_keys
from tests.release.v0_3 import calls

FROM_ZERO = {
    "fedavg": f"{calls.RUNS['fedavg']} fedavg.start=0",
    "fedavg_entry": calls.RUNS["fedavg_entry"].replace("rounds:2", "rounds:2,start:0"),
}


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_exact=True)


@pytest.mark.parametrize("repeats_the_command", [False, True])
@pytest.mark.parametrize("name", FROM_ZERO)
def test_a_stored_fedavg_keeps_its_start_through_every_top_up(run, name, repeats_the_command):
    restore("v0_3", name)
    kept, keys = sim.load("run"), stored_keys("run")
    command = calls.RUNS[name].replace("replicates=17000", "") if repeats_the_command else ""
    assert_same(run("experiment=run/config.yaml", "copy").table, kept)
    assert_same(run(f"{command} replicates=17000").table, kept)
    for count in ("18000", "19000"):
        fresh = run(FROM_ZERO[name].replace("17000", count), f"fresh{count}")
        assert_same(run(f"{command} replicates={count}").table, fresh.table)
        assert stored_keys("run") == stored_keys(fresh.folder) == keys


@pytest.mark.parametrize(
    ("words", "from_zero"),
    [
        ("methods=[uniform] baseline=fedavg", "methods=[uniform] 'baseline={name:fedavg,start:0}'"),
        ("methods=[fedavg] fedavg.rounds=[2,20] baseline=fedavg", None),
        ("-m methods=[local],[fedavg]", "-m 'methods=[local],[{name:fedavg,start:0}]'"),
        ("study=game errors=measured method=fedavg", None),
    ],
)
def test_it_does_so_wherever_the_config_names_it(run, words, from_zero):
    size = "sizes=[9,20] replicates=1000"
    run(f"{words} {size}")
    record = json.loads(Path("run/run.json").read_bytes())
    record["versions"]["sharesim"] = "0.3.0"
    Path("run/run.json").write_text(json.dumps(record))
    before = stored_keys("run")
    expected = run(f"{from_zero or f'{words} fedavg.start=0'} {size}", "fresh")
    assert not stored_keys("fresh") <= before
    for _ in range(2):
        assert_same(run().table, expected.table.drop(columns="replay", errors="ignore"))


def test_a_new_run_starts_afar_under_other_keys_and_so_does_a_stored_one_that_asks(run):
    restore("v0_3", "fedavg")
    kept, keys = sim.load("run"), stored_keys("run")
    fresh = run(calls.RUNS["fedavg"], "fresh")
    is_fedavg = kept["method"] == "fedavg"
    assert list(fresh.table["measured"] > kept["measured"]) == list(is_fedavg)
    assert len(stored_keys("fresh") - keys) == 2
    for words in ("fedavg.start=null", ""):
        assert_same(run(words).table, fresh.table)


@pytest.mark.parametrize(("name", "corrected"), [("offsets", ["coarse", "fine"]), ("correlated", ["fine"])])
def test_better_weights_are_measured_afresh_and_the_other_methods_keep_their_bits(run, name, corrected):
    restore("v0_3", name)
    kept, keys = sim.load("run"), stored_keys("run")
    again, fresh = run().table, run(calls.RUNS[name], "fresh").table
    assert_same(again, fresh)
    is_corrected = kept["method"].isin(corrected)
    assert_same(again[~is_corrected], kept[~is_corrected])
    assert (again["theory"] < kept["theory"])[is_corrected].all()
    assert set(again["verdict"]) == {"agree"}
    assert len(stored_keys("fresh") - keys) == len(corrected)
    assert stored_keys("run") >= keys


def test_a_game_under_offsets_is_solved_afresh(run):
    restore("v0_3", "offset_game")
    kept = sim.load("run")
    cost = (10 * 22090 + 20 * 18945 + 30 * 17830) / 5519 / 60
    assert run().table["optimal_cost"][0] == pytest.approx(cost)
    assert kept["optimal_cost"][0] > 1.01 * cost
