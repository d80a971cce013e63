"""What commit 396686b promised: its calls, keys, columns and numbers, and the folders that it stored."""

import json
from pathlib import Path

import pandas as pd
import pytest

import sim
from tests.release.folders import restore, stored_keys, unweighted, without_tuned_rows
from tests.release.v0_2 import calls

HERE = Path(__file__).parent
PINNED = json.loads((HERE / "pinned.json").read_bytes())
# These go through BLAS, LAPACK or the C library's logarithm, whose last digits depend on the processor.
CLOSE = {"learner": 1e-7, "game": 1e-10}
CLOSE |= {"validate": 1e-10, "estimated": 1e-10, "proximal": 1e-10, "exhibit": 1e-10}
# Tests of their own follow these, whose numbers have been corrected.
CORRECTED = {"advise", "estimates", "evaluate", "plugin_metric"}
TUNED = {"ridge", "lasso", "learner"}
WORDS = ["statement", "command", "replay", "witness"]
# Claims are now also tried on the games that approach their bounds.
GROWN = ["instances"]


def assert_same(table, expected, name):
    pd.testing.assert_frame_equal(table, expected, check_exact=name not in CLOSE, rtol=CLOSE.get(name, 0), atol=0)


def witnessed_games(table):
    return [witness.partition(":")[0] for witness in table["witness"].fillna("")]


@pytest.mark.parametrize("name", PINNED["simulations"])
def test_a_seed_gives_the_released_table(name):
    table = calls.simulated(calls.simulations()[name])
    pinned = pd.DataFrame(PINNED["simulations"][name])
    kept = table[pinned.columns]
    pair = kept, pinned.astype(kept.dtypes)
    assert_same(*(without_tuned_rows(*pair) if name in TUNED else pair), name)


def test_games_and_claims_give_the_released_answers():
    assert calls.answers() == PINNED["answers"]


@pytest.mark.parametrize("name", [name for name in calls.RUNS if name not in CORRECTED])
def test_a_stored_folder_repeats_under_its_own_keys(run, name):
    keys_apply = restore("v0_2", name)
    stored = sim.load("run")
    keys = stored_keys("run")
    if name == "claims":
        # fairness.tight, the last, has been proved since.
        stored.loc[2, "evidence"] = "proved"
        stored = stored.drop(columns="proof")
    kept = stored.drop(columns=[*WORDS, *GROWN], errors="ignore")
    for again in (run(), run(calls.RUNS[name], "fresh")):
        assert again.status == 0
        pair = again.table[kept.columns], kept
        assert_same(*(without_tuned_rows(*pair) if name in TUNED else pair), name)
        if name == "claims":
            assert (again.table[GROWN] >= stored[GROWN]).all(axis=None)
            assert witnessed_games(again.table) == witnessed_games(stored)
        if name in TUNED:
            assert unweighted(stored_keys(again.folder)) == unweighted(keys)
        elif keys_apply:
            assert stored_keys(again.folder) == keys


@pytest.mark.parametrize("name", [name for name in calls.TOP_UPS if name not in CORRECTED])
def test_a_stored_folder_tops_up_to_a_fresh_runs_numbers(run, name):
    restore("v0_2", name)
    topped, fresh = (run(f"experiment=run/config.yaml {calls.TOP_UPS[name]}", out).table for out in ("run", "fresh"))
    assert_same(topped, fresh, name)
