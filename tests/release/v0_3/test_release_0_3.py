"""The folders that commit 28bd863 stored repeat and top up."""

import pandas as pd
import pytest

import sim
from tests.release.folders import restore, stored_keys, unweighted, without_tuned_rows
from tests.release.v0_3 import calls

# Tests of their own follow these, whose numbers have been corrected.
CORRECTED = {"fedavg", "fedavg_entry", "offsets", "correlated", "offset_game", "advise", "rates", "evaluate"}
TUNED = {"lasso"}
WORDS = ["statement", "command", "replay", "witness"]
# These go through BLAS or the C library's logarithm, whose last digits depend on the processor.
CLOSE = {"lasso": 1e-7, "validate": 1e-10}


def assert_same(table, expected, name):
    pd.testing.assert_frame_equal(table, expected, check_exact=name not in CLOSE, rtol=CLOSE.get(name, 0), atol=0)


@pytest.mark.parametrize("name", [name for name in calls.RUNS if name not in CORRECTED])
def test_a_stored_folder_repeats_under_its_own_keys(run, name):
    keys_apply = restore("v0_3", name)
    kept = sim.load("run").drop(columns=WORDS, errors="ignore")
    keys = stored_keys("run")
    for again in (run(), run(calls.RUNS[name], "fresh")):
        assert again.status == 0
        pair = again.table[kept.columns], kept
        assert_same(*(without_tuned_rows(*pair) if name in TUNED else pair), name)
        if name in TUNED:
            assert unweighted(stored_keys(again.folder)) == unweighted(keys)
        elif keys_apply:
            assert stored_keys(again.folder) == keys


@pytest.mark.parametrize("name", calls.TOP_UPS)
def test_a_stored_folder_tops_up_to_a_fresh_runs_numbers(run, name):
    restore("v0_3", name)
    topped = run(calls.TOP_UPS[name]).table
    assert_same(topped, run("experiment=run/config.yaml", "fresh").table, name)
