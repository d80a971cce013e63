from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import sim
from tests.sites.test_estimation import draw

WORDS = "study=advise data=sites.csv site=site outcome=y replicates=100"


def advise(run, frame, words="", **options):
    frame.to_csv("sites.csv", index=False)
    return run(f"{WORDS} {words}", **options)


def test_the_example_follows_the_theory_at_its_estimate(run):
    result = run("study=advise data=example")
    table, summary = result.table, result.summary
    scale = {key: summary[key] for key in ("sigma2", "mu_e")}
    for method in ("local", "uniform", "coarse", "fine"):
        assert list(table[f"{method}_error"]) == pytest.approx(sim.expected_errors(table["n"], method=method, **scale))
    optimal = sim.Game(table["n"], **scale).optimal()
    assert summary["partition"] == [list(table["site"][list(coalition)]) for coalition in optimal]
    assert "synthetic" in result.out and summary["rows_used"] == 706


def test_the_printed_weights_give_the_printed_errors(run):
    result = run("study=advise data=example")
    table, scale = result.table, {key: result.summary[key] for key in ("sigma2", "mu_e")}
    own, pool = table["fine_own_share"].to_numpy(), table["fine_pool_weight"].to_numpy()
    v = np.outer((1 - own) / (1 - pool), pool)
    np.fill_diagonal(v, own)
    for method, weights in (("fine", {"v": v}), ("coarse", {"w": table["coarse_w"]})):
        errors = sim.expected_errors(table["n"], method=method, **scale, **weights)
        assert list(table[f"{method}_error"]) == pytest.approx(errors)


def test_a_sites_estimate_and_what_it_gains_stand_in_one_row(run):
    result = run("study=advise data=example")
    table = result.table
    shown = pd.read_csv(result.folder / "figures" / "each_site.csv")
    wanted = ["estimate", "estimate_low", "estimate_high", "own_weight", "gain", "chance_closer"]
    np.testing.assert_allclose(shown.iloc[:, 2:8], table[wanted])
    assert list(table["advice"] == "federate") == list(table["gain"] >= 0.01)
    distinct = advise(run, draw(np.random.default_rng(0), [500] * 6, 25), out="distinct")
    assert set(distinct.table["advice"]) == {"little to gain"} and "there is little to gain" in distinct.out


def test_a_small_site_is_named_and_so_is_the_earlier_run_that_holds_it(run):
    frame = draw(np.random.default_rng(0), [12] * 5 + [2], 1).replace({"site": {5: "=tiny"}})
    kept = advise(run, frame, "min_size=1")
    assert "give away every record at '=tiny'" in " ".join(kept.summary["warnings"])
    result = advise(run, frame, "min_size=5")
    assert result.summary["small_sites"] == ["=tiny"] and len(result.table) == 5
    assert "replaced/1 still holds an earlier run's figures for '=tiny'" in " ".join(result.out.split())
    assert "still holds" not in advise(run, frame, out="fresh").out


@pytest.mark.parametrize("features", [0, 1])
def test_the_back_test_agrees_where_the_model_holds(run, features):
    frame = draw(np.random.default_rng(0), [200] * 60, 0.7, features)
    folder = advise(run, frame, "features=[x0]" * features).folder
    for _, rows in pd.read_csv(folder / "figures" / "backtest_sites.csv").groupby("method"):
        assert abs(rows["measured"].mean() - rows["predicted"].mean()) < 4 * rows["measured"].sem()
        assert abs(rows["measured"].mean() - 3 * rows["predicted"].mean()) > 4 * rows["measured"].sem()


def test_names_stay_text_and_no_record_is_written(run):
    names = ["=1+1", "<r><b>&</r>", "$x$", "007", "7", "NA", "[red]\x1b[2J", "$\\frac$"]
    frame = draw(np.random.default_rng(0), [12] * 7 + [1], 1).round(4)
    frame.loc[frame.index[-1], "y"] = 1.234567
    result = advise(run, frame.assign(site=[names[k] for k in frame["site"]]), figures=True)
    assert list(result.table["site"]) == names[:-1] and all(name in result.out for name in names[:6])
    assert "\x1b" not in result.out and "'=1+1" in (result.folder / "results.csv").read_text(encoding="utf-8")
    cells = [row[0] for row in load_workbook(result.folder / "results.xlsx")["sites"].iter_rows(2, 7)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in names[:6]]
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page
    assert not any(b"1.2345" in path.read_bytes() for path in result.folder.rglob("*.*") if path.suffix != ".pdf")


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (lambda f: f, None),
        (lambda f: f[f["site"] < 4], "only 4 sites"),
        (lambda f: f.assign(y=f["y"].where(f["site"] > 0, 1.5)), "give away every record at '0'"),
    ],
)
def test_warnings(run, spoil, warning):
    warnings = advise(run, spoil(draw(np.random.default_rng(0), [30] * 12, 1))).summary["warnings"]
    assert warning in " ".join(warnings) if warning else not warnings


def test_a_game_too_large_to_solve_leaves_the_rest_of_the_advice(run):
    result = advise(run, draw(np.random.default_rng(0), [5, *range(20, 40)], 1, 3), "features=[x0,x1,x2]")
    assert result.summary["partition"] is None and "Left out: the optimal arrangement" in result.out
    assert result.summary["unfitted_sites"] == ["0"] and result.table["fine_error"].notna().all()
    assert result.table["advice"][0] == "federate" and list(result.table["gain"].isna()) == [True] + [False] * 20


def test_summaries_alone_give_advice(run):
    Path("sites.csv").write_text("site,n,mean,sd\na,10,5.5,2\nb,1,7,\nc,200,6.5,2.5\n")
    result = run("study=advise data=sites.csv site=site summary=[n,mean,sd]")
    assert result.summary["rows_used"] == 210 and "no back-test" in result.out
