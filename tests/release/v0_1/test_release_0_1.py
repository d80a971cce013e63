"""What commit bc825b5 promised: its calls, keys, columns and numbers, and the folders that it stored."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from tests.release.folders import without_tuned_rows
from tests.release.v0_1 import calls

HERE = Path(__file__).parent
PINNED = json.loads((HERE / "pinned.json").read_bytes())
# These go through BLAS or the C library's logarithm, whose last digits depend on the processor.
CLOSE = {"logistic": 1e-7, "learner": 1e-9, "shapes": 1e-12, "departures": 1e-12, "exact": 1e-12, "ridge": 1e-9}
CLOSE |= {"validate": 1e-12, "regression": 1e-12}
# Here the coarse and fine weights were not the best. FedAvg's numbers are those of start=0, which `calls` now says.
BETTER_WEIGHTS = {"departures", "feature_spread", "clusters", "task"}
TUNED = {"logistic", "ridge"}


@pytest.mark.parametrize("name", PINNED["simulations"])
def test_a_seed_gives_the_released_numbers(name):
    table, pinned = calls.simulated(calls.simulations()[name]), PINNED["simulations"][name]
    assert [column for column in table if column in PINNED["columns"]] == PINNED["columns"]
    is_corrected = table["method"].isin(["coarse", "fine"] if name in BETTER_WEIGHTS else []).to_numpy()
    pinned = pd.DataFrame({column: pinned[column] for column in ("measured", "se", "theory")}, dtype=float)
    table["theory"] = table["theory"].where(np.isfinite(pinned["theory"]))
    kept, expected = table[~is_corrected], pinned[~is_corrected]
    if name in TUNED:
        kept, expected = without_tuned_rows(kept, expected)
    np.testing.assert_allclose(kept[pinned.columns], expected, rtol=CLOSE.get(name, 0))
    if name in BETTER_WEIGHTS:
        assert table["measured"][is_corrected].sum() < pinned["measured"][is_corrected].sum()


def test_games_give_the_released_answers():
    assert calls.answers() == PINNED["answers"]


@pytest.mark.parametrize("name", [name for name in calls.RUNS if name != "advise"])
def test_a_stored_folder_repeats(run, name):
    shutil.copytree(HERE / "folders" / name, "run")
    stored = sim.load("run")
    for again in (run(), run(calls.RUNS[name], "fresh")):
        assert again.status == 0
        kept = stored.drop(columns=["statement", "command", "replay", "instances", "witness"], errors="ignore")
        table = again.table[kept.columns]
        if name in TUNED:
            table, kept = without_tuned_rows(table, kept)
        pd.testing.assert_frame_equal(table, kept, rtol=CLOSE.get(name, 0) * 100, atol=0)


@pytest.mark.parametrize("name", ["validate", "measured"])
def test_a_stored_folder_tops_up_from_its_store(run, name):
    shutil.copytree(HERE / "folders" / name, "run")
    cells = 2 if name == "validate" else 1
    assert f"{16_384 * cells:,} are already stored" in run("replicates=20000 --dry-run").out
    topped, fresh = (run("experiment=run/config.yaml replicates=20000", out).table for out in ("run", "fresh"))
    pd.testing.assert_frame_equal(topped, fresh, rtol=CLOSE.get(name, 0) * 100, atol=0)
