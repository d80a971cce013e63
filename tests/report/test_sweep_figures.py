import math
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import QuadMesh

import sim
from sim.report.findings import Item
from sim.report.latex import latex_table
from sim.report.style import Plot
from sim.report.sweep_figure import sweep_figure
from sim.studies.shared.catalogue import VOCABULARY
from sim.studies.shared.sweeps import sweep_of_run

RELEASES = Path(__file__).parents[1] / "release"


def shrink(members, keep=0.5):
    if len(members.sizes) == 4:
        raise ValueError("planted")
    return keep * members.estimates


def flat(models, theta):
    return np.zeros(theta.shape[:2])


def generated(seed):
    pick = random.Random(seed).choice
    choices = [
        [{"profile": "equal"}, {"sizes": [5, 5, 40]}, {"profile": "equal", "profile.players": [2, 4, 32]}],
        [
            {"r": 10},
            {"r": [1, 10, math.inf], "mu_e": 10},
            {"r": [3, math.inf], "mu_e": 2},
            {"sigma2": [0, 1], "mu_e": 1},
        ],
        [{"methods": ["local"]}, {"methods": ["local", shrink], "shrink.keep": [0, 0.01, 0.1, 1], "baseline": "local"}],
        [{}, {}, {"noise": ["normal", "laplace"]}],
        [{}, {"aggregate": "weighted"}],
    ]
    # The sizes and the scale take each of their choices in turn.
    chosen = [choices[0][seed % 3], choices[1][seed % 4], *map(pick, choices[2:])]
    return {key: value for keys in chosen for key, value in keys.items()}


def points_of(axes):
    """The markers that stand for measurements, which leaves out lines and the theory's dashes."""
    lines = [line for line in axes.lines if line.get_linestyle() == "None" and line.get_marker() not in ("_", "|")]
    return np.concatenate([np.empty((0, 2)), *(line.get_xydata() for line in lines)])


def assert_inside(axes):
    (left, right), (bottom, top) = axes.get_xlim(), sorted(axes.get_ylim())
    x, y = points_of(axes).T
    assert ((left < x) & (x < right) & (bottom < y) & (y < top)).all()
    assert right - left > 1e-6 * abs(right) and top - bottom > 1e-6 * abs(top)


def among(values, column):
    return np.isclose(np.asarray(values)[:, None], column.to_numpy(), rtol=1e-9, atol=1e-9).any(axis=1).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 36))])
def test_every_figure_has_the_tables_points_inside_its_axes(seed):
    run = sim.run(**generated(seed), replicates=64, jobs=1)
    table = run.table
    gain = -100 * table["diff"] / (table["measured"] - table["diff"]) if "diff" in table else None
    truth = {"error": table["measured"], "measured": table["measured"], "gain": gain}
    truth["formula"] = 100 * (table["measured"] / table["standard"] - 1)
    assert any(name.startswith("error_vs_") for name in run.figures)
    for name in run.figures:
        panels = [axes for axes in run.plot(name).axes if axes.get_label() != "<colorbar>"]
        drawn = []
        for axes in panels:
            assert_inside(axes)
            drawn += list(points_of(axes)[:, 1])
            drawn += [
                v for mesh in axes.collections if isinstance(mesh, QuadMesh) for v in mesh.get_array().compressed()
            ]
        assert drawn and among(drawn, truth[name.partition("_")[0]]), name


@pytest.fixture(scope="module")
def grid():
    keys = {"profile.players": [2, 4, 8], "r": [1, 10, math.inf], "mu_e": 10, "noise": ["normal", "laplace"]}
    methods = ["local", shrink]
    return sim.run(profile="equal", methods=methods, aggregate="weighted", measures=[flat], replicates=64, **keys)


@pytest.mark.filterwarnings("ignore:method shrink raised", "ignore:.*failed")
def test_all_rows_are_drawn_or_accounted_for_and_no_curve_mixes_settings(grid):
    table = grid.table
    with pytest.warns(UserWarning, match="gap.*no place for r = ∞, which leaves out 12 rows"):
        figure = grid.plot(x="r")
    expected = table[np.isfinite(table["r"])].dropna(subset="measured")
    drawn = np.concatenate([points_of(axes) for axes in figure.axes])
    assert sorted(map(tuple, drawn)) == sorted(zip(expected["r"], expected["measured"], strict=True))
    for line in (line for axes in figure.axes for line in axes.lines if line.get_linestyle() == "--"):
        rows = table[table["measured"].isin(line.get_ydata())].dropna(subset="measured")
        assert len(rows[["method", "noise", "profile.players"]].drop_duplicates()) == 1
    (axes,) = grid.plot(x="noise", y="flat", r=1, **{"profile.players": 2}).axes
    assert_inside(axes)
    assert [label.get_text() for label in axes.get_xticklabels()] == ["normal", "laplace"]
    assert len(set(points_of(axes)[:, 0])) == 4


def test_an_unknown_column_says_what_to_write(grid, run):
    for keys, advice in [
        ({"x": "profile.player"}, "Did you mean profile.players"),
        ({"y": "gain"}, "baseline=local"),
        ({"x": "sizes", "average": "profile.players"}, "sizes changes with profile.players"),
        ({"x": "r", "metod": "local"}, "Did you mean method"),
    ]:
        with pytest.raises(sim.InputError, match=advice):
            grid.plot(**keys)
    assert "Did you mean sigma2" in run("sizes=[5,6] figure.x=sigma").err and not Path("run").exists()


def test_a_stored_run_of_each_release_takes_a_custom_figure(run):
    for folder in RELEASES.glob("v*/folders/validate"):
        shutil.copytree(folder, folder.parts[-3])
        stored = sim.open_run(folder.parts[-3])
        first = stored.table[stored.table["cell"] == 0]
        drawn = np.concatenate([points_of(axes) for axes in stored.plot(x="n", cell=0).axes])
        assert sorted(map(tuple, drawn)) == sorted(zip(first["n"], first["measured"], strict=True))
    assert run("redraw=v0_1 figure.x=n figure.y=z figure.formats=[tex]", None).status == 0
    assert among(sim.open_run("v0_1").data("custom")["z"].dropna(), sim.load("v0_1")["z"])
    assert r"\toprule" in Path("v0_1/figures/custom.tex").read_text(encoding="utf-8")
    assert run("redraw=v0_1 figure.x=null", None).status == 0 and not list(Path("v0_1/figures").glob("custom.*"))


SEEDS = 120
# Four standard errors of a standard deviation that is estimated from so many values.
SPREAD = 4 / math.sqrt(2 * SEEDS)


@pytest.fixture(scope="module")
def repeated():
    keys = {"profile.size": [5, 80], "profile.players": 2, "seed": list(range(SEEDS)), "shrink.keep": [0.5, 0.6]}
    methods = ["local", "uniform", shrink]
    return sim.run(profile="equal", methods=methods, baseline="local", aggregate="weighted", replicates=256, **keys)


def test_a_slopes_standard_error_is_calibrated_and_is_a_bound_on_shared_draws(repeated):
    own = repeated.slope("profile.size", method="local")
    z = (own["slope"] + 1) / own["slope_se"]
    assert len(own) == SEEDS and not own["shared_draws"].any() and np.allclose(own["slope_theory"], -1)
    assert abs(z.std() - 1) < SPREAD and abs(z.mean()) < 4 / math.sqrt(SEEDS)
    shared = repeated.slope("shrink.keep", method="shrink", **{"profile.size": 5})
    assert shared["shared_draws"].all() and shared["slope"].std() < shared["slope_se"].mean()


def test_a_gains_standard_error_includes_the_baselines_noise(repeated):
    rows = sweep_of_run("validate", repeated.table).where({"method": "uniform", "profile.size": 80}).table
    miss = rows["gain"] - rows["gain_theory"]
    assert abs((miss / rows["gain_se"]).std() - 1) < SPREAD
    without = 100 * rows["diff_se"] / (rows["measured"] - rows["diff"])
    assert (miss / without).std() - 1 > SPREAD


def test_an_average_has_an_interval_for_the_variation_over_its_key():
    keys = {"profile.seed": list(range(6)), "profile.spread": [0.5, 1], "methods": ["local"], "aggregate": "unweighted"}
    run = sim.run(profile="lognormal", replicates=2000, **keys)
    item = sweep_figure(sweep_of_run("validate", run.table), Plot(average=("profile.seed",)))
    plain = run.table.groupby("profile.spread")["measured"]
    assert np.allclose(item.data["measured"], plain.mean()) and "6 values of profile.seed" in item.caption
    assert np.allclose(item.data["measured_high"] - plain.mean().to_numpy(), 2.5706 * plain.sem(), rtol=1e-4)


def test_the_histogram_of_z_keeps_inconclusive_rows():
    run = sim.run(sizes=[5, 9], r=list(range(1, 9)), methods=["local"], replicates=5000)
    assert {"agree", "inconclusive"} <= set(run.table["verdict"]) and run.data("z_spread")["rows"].sum() == 16
    (caption,) = (item.caption for item in run.findings.items if item.name == "z_spread")
    assert f"its mean is {run.table['z'].mean():.2f}" in caption


def test_in_latex_text_stays_text_and_an_estimate_has_its_standard_error():
    sites = [r"\input{x} & 50% #1 $_^~", "[a]\nb", "*"]
    data = pd.DataFrame({"site": sites, "measured": [-0.51234, 1e-20, math.inf], "se": [0.0126, math.nan, 1]})
    lines = latex_table(Item("a", "T\n\\x", "c", data), VOCABULARY).splitlines()
    assert lines[0].startswith("%") and lines[1] == r"\begin{tabular}{lr}"
    assert lines[5].endswith(r"& $-0.512 \pm 0.013$ \\") and lines[6] == r"{[}a{]} b & $1\times10^{-20}$ \\"
    assert lines[7] == r"{*} & $\infty$ \\"
    assert not re.search(r"\\input|(?<!\\)[&%#$_^~]", lines[5].rpartition(" & ")[0])


def test_in_latex_a_percentage_keeps_its_size_and_its_theory_has_its_unit(run):
    words = "sizes=[10,20] r=[10,100] mu_e=[1,2] methods=[uniform,fine_estimated] baseline=local aggregate=weighted"
    run(f"{words} replicates=500 report=false")
    assert run("redraw=run figure.formats=[tex] figure.y=gain figure.x=r", None).status == 0
    for name in ("gain_vs_r", "gain_heat_map", "custom", "formula_gap"):
        data = sim.open_run("run").data(name)
        column = "gain" if "gain" in data else name
        text = Path(f"run/figures/{name}.tex").read_text(encoding="utf-8")
        estimates = np.array(re.findall(r"\$(\S+) \\pm (\S+)\\%\$", text), dtype=float)
        assert np.allclose(estimates, data[[column, f"{column}_se"]], atol=0.5, rtol=0)
        theory = np.array(re.findall(r"\$(\S+)\\%\$", text), dtype=float)
        assert list(theory) == pytest.approx(list(data["gain_theory"].dropna()) if "gain" in data else [], rel=1e-3)


@pytest.fixture(scope="module")
def undecided():
    keys = {"profile.players": 3, "profile.smallest": 2, "profile.median": 10, "profile.seed": list(range(6))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        return sim.run(
            study="game", errors="measured", profile="lognormal", r=[0.1, 3, 10, 30], replicates=5000, **keys
        )


def test_a_mean_is_empty_unless_every_seed_has_a_value(undecided):
    plain = undecided.table.groupby("r")["worst_stable_cost"].agg(lambda costs: costs.to_numpy().mean())
    assert plain.isna().any() and plain.notna().any()
    costs = undecided.data("cost_vs_r").pivot(index="r", columns="arrangement", values="social_cost")
    assert np.allclose(costs["worst stable"], plain, equal_nan=True) and costs["optimal"].notna().all()
    with pytest.warns(UserWarning, match=f"every value of profile.seed.*empties {plain.isna().sum()} of 4 means"):
        undecided.plot(x="r", y="worst_stable_cost", average="profile.seed")


def test_so_is_a_mean_whose_column_does_not_apply_to_a_failed_row(repeated):
    table = repeated.table.copy()
    table.loc[(table["seed"] == 3) & (table["profile.size"] == 5), "measured"] = np.nan
    plot = Plot("profile.size", "formula_gap", average=("seed",))
    data = sweep_figure(sweep_of_run("validate", table.assign(standard=1.0)), plot).data
    assert list(data["formula_gap"].isna()) == list(data["profile.size"] == 5)


@pytest.mark.filterwarnings("ignore:Where price_of_anarchy is empty")
def test_the_axis_spans_the_sweep_where_its_end_is_undecided(undecided):
    last = undecided.table[(undecided.table["r"] == 30) & undecided.table["price_of_anarchy"].isna()]
    (axes,) = undecided.plot(x="r", **{"profile.seed": last["profile.seed"].iloc[0]}).axes
    assert axes.get_xlim()[0] < 0.1 and axes.get_xlim()[1] > 30


@pytest.mark.filterwarnings("ignore:some answers")
@pytest.mark.parametrize("errors", ["exact", "measured"])
@pytest.mark.parametrize("seeds", [0, [0, 1]])
def test_only_measured_costs_are_called_and_drawn_so(errors, seeds):
    keys = {"profile.players": 2, "profile.seed": seeds} | ({"replicates": 1000} if errors == "measured" else {})
    run = sim.run(study="game", errors=errors, profile="lognormal", r=[1, 10], **keys)
    (item,) = (item for item in run.findings.items if item.name == "cost_vs_r")
    assert ("Points are measured" in item.caption) == item.chart.layers[0].dashed == (errors == "measured")


def test_a_slope_of_means_is_the_fit_to_them(repeated):
    means = repeated.table.query("method == 'local'").groupby("profile.size")["measured"].mean()
    (slope,) = repeated.slope("profile.size", average="seed", method="local")["slope"]
    assert slope == pytest.approx(math.log(means[80] / means[5]) / math.log(16))
    with pytest.raises(sim.InputError, match="a mean over that has no seed"):
        repeated.slope("seed", average="seed")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("keys", "x", "poles"),
    [
        ({"profile.size": [2, 3, 6, 7, 14, 16], "aggregate": "weighted"}, "profile.size", {"uniform": 10, "pooled": 5}),
        ({"profile.size": [2, 3, 14, 16], "seed": [0, 1]}, "profile.size", {"local": 10, "fedavg": None}),
        (
            {"profile.size": 3, "profile.players": [2, 5, 25], "aggregate": "weighted"},
            "profile.players",
            {"fine": None},
        ),
        ({"profile.players": None, "profile": None, "sizes": [2, 4, 14, 16]}, "size", {"local": 10}),
    ],
)
def test_a_line_is_broken_at_the_pole_of_least_squares_and_nowhere_else(keys, x, poles):
    keys = {key: value for key, value in ({"profile": "equal", "profile.players": 2} | keys).items() if value}
    run = sim.run(task={"name": "regression", "dim": 10}, methods=list(poles), replicates=64, jobs=1, **keys)
    for method, pole in poles.items():
        (axes,) = run.plot(f"error_vs_{x}", method=method).axes
        spans = [
            (min(line.get_xdata()), max(line.get_xdata())) for line in axes.lines if line.get_linestyle() != "None"
        ]
        assert len(spans) == (2 if pole else 1)
        assert not pole or spans[0][1] < pole < spans[1][0]
