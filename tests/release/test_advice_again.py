import numpy as np
import pytest

import sim
from tests.release.folders import STORED, restore

REML = ["mu_e", "sigma2", "r", "r_interval", "rows_used", "sites"]
GAME = ["local_error", "uniform_error", "coarse_error", "fine_error", "optimal_error", "coarse_w", "fine_own_share"]


@pytest.mark.parametrize(("release", "name"), [each for each in STORED if each[1] in ("advise", "estimates", "rates")])
def test_stored_advice_runs_again_with_the_same_estimates_and_game(run, release, name):
    restore(release, name)
    stored = sim.open_run("run")
    again = run()
    assert again.status == 0
    for key in REML:
        now, then = (np.array(each.summary[key], dtype=float) for each in (again, stored))
        np.testing.assert_allclose(now, then, rtol=1e-9, err_msg=key)
    assert again.summary["partition"] == stored.summary["partition"]
    for column in stored.table.columns.intersection(GAME):
        assert list(again.table[column]) == pytest.approx(list(stored.table[column]), rel=1e-9), column
    assert again.table[["gain", "chance_closer"]].notna().all(axis=None)
    assert sim.load("run/replaced/1").equals(stored.table)
