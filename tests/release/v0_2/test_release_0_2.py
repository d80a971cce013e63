"""What commit 396686b promised: its calls, keys, columns and numbers, and the folders that it stored."""

import itertools
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from sim.montecarlo.sampling.streams import stream
from sim.sites.heldout import rows, split
from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.folder import versions
from tests.release.v0_1.calls import signatures
from tests.release.v0_2 import calls

HERE = Path(__file__).parent
PINNED = json.loads((HERE / "pinned.json").read_bytes())
# These go through BLAS, LAPACK or the C library's logarithm, whose last digits depend on the processor.
CLOSE = {"learner": 1e-7, "advise": 1e-7, "estimates": 1e-7, "evaluate": 1e-7, "plugin_metric": 1e-7, "game": 1e-10}
CLOSE |= {"validate": 1e-10, "estimated": 1e-10, "proximal": 1e-10, "exhibit": 1e-10}
# Their keys cover Python's byte code or a library's version.
KEYED_BY_VERSIONS = ("plugin", "plugin_learner", "plugin_game")
# Each site now has splits of its own. These are the first values of `measured` since then.
RESPLIT = {"evaluate": [0.7055650, 0.6036936, 0.6036936], "plugin_metric": [7.835214, 8.686274, 7.773438]}
WORDS = ["advice", "statement", "command", "replay", "witness"]
# Claims are now also tried on the games that approach their bounds.
GROWN = ["instances"]


def stored_keys(folder):
    with closing(sqlite3.connect(Path(folder, "chunks.sqlite"))) as store:
        return {key for (key,) in store.execute("SELECT key FROM moments UNION SELECT key FROM answers")}


def restore(name):
    """Lay the folder and its inputs out as its user had them. Returns whether its keys apply to these libraries."""
    shutil.copytree(calls.INPUTS, ".", dirs_exist_ok=True)
    shutil.copytree(HERE / "folders" / name, "run")
    then = json.loads(Path("run/run.json").read_bytes())["versions"]
    now = versions()
    return name not in KEYED_BY_VERSIONS or all(then[part] == now[part] for part in ("python", "numpy", "scikit-learn"))


def assert_same(table, expected, name):
    pd.testing.assert_frame_equal(table, expected, check_exact=name not in CLOSE, rtol=CLOSE.get(name, 0), atol=0)


def witnessed_games(table):
    return [witness.partition(":")[0] for witness in table["witness"].fillna("")]


def rows_as_released(cohort, test_share, seed, number):
    """0.2 split all sites from one stream, so that a site's rows depended on the sites before it."""
    rng = stream(seed, 0, number)
    shuffled = [rng.permutation(np.arange(start, stop)) for start, stop in itertools.pairwise(cohort.edges)]
    tested = rows.tested_people(cohort, test_share)
    return [rows.SiteRows(own[count:], own[:count]) for own, count in zip(shuffled, tested, strict=True)]


@pytest.mark.parametrize("name", RESPLIT)
def test_only_the_splits_of_an_evaluation_have_changed(run, monkeypatch, name):
    restore(name)
    stored = sim.load("run")
    keys = stored_keys("run")
    assert run("redraw=run", None).status == 0
    assert sim.load("run").equals(stored)
    again = run()
    assert list(again.table["measured"][:3]) == pytest.approx(RESPLIT[name], rel=1e-6)
    assert stored_keys("run") > keys
    assert "computed afresh" in again.out
    monkeypatch.setattr(split, "draw_rows", rows_as_released)
    assert_same(run(calls.RUNS[name], "fresh").table[stored.columns], stored, name)


def test_every_call_key_and_attribute_is_still_there():
    ours = signatures()
    for name, parameters in PINNED["signatures"].items():
        by_position = [parameter for parameter in parameters if parameter[1]]
        assert ours[name][: len(by_position)] == by_position, name
        assert {parameter for parameter, _ in parameters} <= {parameter for parameter, _ in ours[name]}, name
    assert set(PINNED["keys"]) <= set(KEYS)
    for name, attributes in calls.attributes().items():
        assert set(PINNED["attributes"][name]) <= set(attributes), name


@pytest.mark.parametrize("name", PINNED["simulations"])
def test_a_seed_gives_the_released_table(name):
    table = calls.simulated(calls.simulations()[name])
    assert_same(table, pd.DataFrame(PINNED["simulations"][name]).astype(table.dtypes), name)


def test_games_and_claims_give_the_released_answers():
    assert calls.answers() == PINNED["answers"]


@pytest.mark.parametrize("name", [name for name in calls.RUNS if name not in RESPLIT])
def test_a_stored_folder_loads_redraws_and_repeats_under_its_own_keys(run, name):
    keys_apply = restore(name)
    stored = sim.load("run")
    keys = stored_keys("run")
    assert len(stored)
    assert run("redraw=run", None).status == 0
    assert sim.load("run").equals(stored)
    if name == "claims":
        # fairness.tight, the last, has been proved since.
        stored.loc[2, "evidence"] = "proved"
        stored = stored.drop(columns="proof")
    kept = stored.drop(columns=[*WORDS, *GROWN], errors="ignore")
    for again in (run(), run(calls.RUNS[name], "fresh")):
        assert again.status == 0
        assert_same(again.table[kept.columns], kept, name)
        if name == "claims":
            assert (again.table[GROWN] >= stored[GROWN]).all(axis=None)
            assert witnessed_games(again.table) == witnessed_games(stored)
        if keys_apply:
            assert stored_keys(again.folder) == keys


@pytest.mark.parametrize("name", calls.TOP_UPS)
def test_a_stored_folder_tops_up_to_a_fresh_runs_numbers(run, name):
    restore(name)
    topped, fresh = (run(f"experiment=run/config.yaml {calls.TOP_UPS[name]}", out).table for out in ("run", "fresh"))
    assert_same(topped, fresh, name)


@pytest.mark.parametrize("name", ["validate", "game", "measured"])
def test_an_unfinished_folder_is_read_from_its_store(run, name):
    restore(name)
    finished = sim.load("run")
    record = json.loads(Path("run/run.json").read_bytes())
    Path("run/run.json").write_text(json.dumps(record | {"finished": False}))
    unfinished = sim.load("run").astype(finished.dtypes)
    pd.testing.assert_frame_equal(unfinished, finished, rtol=1e-10)
