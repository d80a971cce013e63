"""`sim.run` and `Run`."""

import functools
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import sim
from sim.learning.methods.catalogue import built_in
from sim.sites.data.example import example_records
from sim.studies.shared.catalogue import KEYS, STUDIES
from sim.studies.shared.keys import keys_of
from sim.studies.shared.replay import command
from tests.helpers import same_bits

STUDIED = [
    {"sizes": [3, 40], "task": "logistic", "sigma2": 1, "replicates": 200, "pilot": 100},
    {"study": "game", "r": [1, 10], "profile": "equal", "profile.players": 3},
    {"study": "claims", "claims": ["optimal.swap", "fairness.tight"], "games": 50},
    {"study": "search", "players": 3, "budget": 50},
    {"study": "advise", "data": "example", "replicates": 10},
    {"study": "evaluate", "data": "example", "splits": 3},
    {"experiment": "cost_table"},
    {"study": "collection", "recipes": ["cost_table", "altruism_table"]},
]


@pytest.mark.parametrize("keys", STUDIED, ids=lambda keys: keys.get("study", ""))
def test_python_gives_the_commands_answer_and_writes_nothing(run, keys):
    found = sim.run(keys)
    assert not list(Path().iterdir()) and found.status == 0
    result = run(command(keys).removeprefix("sharesim "))
    pd.testing.assert_frame_equal(found.table, result.table)
    assert found.summary == result.summary and found.text.splitlines()[0] in result.out
    opened = sim.open_run("run")
    assert (opened.text, opened.figures, opened.summary) == (found.text, found.figures, found.summary)


def test_simulate_takes_what_the_command_takes():
    keys = {"task": "logistic", "sigma2": 1, "replicates": 100, "pilot": 100}
    assert same_bits(sim.simulate([[3, 40], [5, 6]], **keys), sim.run(sizes=[[3, 40], [5, 6]], **keys).table)


def test_a_saved_run_tops_up_and_a_notebook_shows_it(run):
    before = dict(matplotlib.rcParams)
    found = sim.run(sizes=np.array([5, 20]), r=range(1, 3), methods=["local"], replicates=2**14)
    page = found._repr_html_()
    assert found.text in page and "<table" in page and page.count("<img") == len(found.figures) == 3
    assert dict(matplotlib.rcParams) == before and not list(Path().iterdir())
    found.save("run")
    assert "32,768 are already stored" in run("replicates=2e4 --dry-run").out and Path("run/report.html").exists()


def test_plot_draws_any_player_on_the_users_axes():
    found = sim.run(sizes=[8, 30], r=[1, 10], tasks=["mean", "regression"], methods=["local"], replicates=1000)
    axes = Figure().subplots()
    assert found.plot("error_vs_r", ax=axes, task="mean", player=1) is axes.figure
    assert list(axes.lines[0].get_ydata()) == pytest.approx([1 / 30, 10 / 30]) and "player 1" in axes.get_ylabel()
    with pytest.raises(sim.InputError, match="2 panels"):
        found.plot("error_vs_r", ax=axes)
    with pytest.raises(sim.InputError, match="no row with player=7"):
        found.plot("error_vs_r", player=7)


def test_objects_work_as_values_and_a_folder_says_that_it_cannot_repeat_them(run):
    found = sim.run(
        study="advise", data=example_records(), site="hospital", outcome="pressure", out="run", report=False
    )
    assert found.summary["rows_used"] == 706 and not Path("run/report.html").exists()
    assert "data was an object in Python" in run().err and run("redraw=run", None).status == 0
    with pytest.raises(sim.InputError, match="Did you mean replicates"):
        sim.run(replicats=3)


def test_frames_and_words_stand_for_matrices_and_numbers():
    matrix, keys = [[2, 1], [1, 1]], {"replicates": 100, "correlation": 0.5}
    plain = sim.simulate([9, 9, 9], task=sim.Regression(covariance=matrix), v=np.eye(3), clusters=[0, 1, 0], **keys)
    task, labels = sim.Regression(covariance=pd.DataFrame(matrix)), pd.Series(["north", "south", "north"])
    assert same_bits(
        plain, sim.simulate(pd.Series([9, 9, 9]), task=task, v=pd.DataFrame(np.eye(3)), clusters=labels, **keys)
    )


def shrink(members, a=0.5):
    return a * members.estimates + (1 - a) * np.average(members.estimates, 1, members.sizes, keepdims=True)


def shrink_theory(sizes, local_errors, bias, a=0.5):
    v = a * np.eye(len(sizes), dtype=int) + (1 - a) * sizes / sizes.sum()
    return v**2 @ local_errors + bias * ((v - np.eye(len(sizes), dtype=int)) ** 2).sum(axis=1)


shrink.theory = shrink_theory


def test_the_architecture_page_adds_a_method_in_one_file(run, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    module = {"__name__": __name__}
    exec(page.partition("# sim/learning/methods/shrink.py")[2].partition("```")[0], module)
    monkeypatch.setitem(built_in(), "shrink", *module["BUILT_IN"])
    result = run("sizes=[10,20] r=10 methods=[shrink,local] shrink.keep=[0.5,1.0] replicates=1000")
    errors = result.table.fillna({"method_settings": ""}).query("player == 0").set_index("method_settings")["measured"]
    assert errors["keep=0.5"] < errors["keep=1"] == errors[""] and "shrink keep=0.5" in result.out


def test_an_own_theorem_is_judged_for_each_setting():
    methods = [{"name": shrink, "a": 0.1}, functools.partial(shrink, a=0.9)]
    table = sim.simulate([10, 20], r=10, methods=methods)
    assert list(table["method_settings"]) == ["a=0.1"] * 2 + ["a=0.9"] * 2 and set(table["verdict"]) == {"agree"}
    wrong = functools.partial(shrink)
    wrong.theory = lambda *arguments: 1.02 * shrink_theory(*arguments)
    assert set(sim.simulate([10, 20], r=10, methods=[wrong], replicates=400_000)["verdict"]) == {"disagree"}
    game = sim.Game([10, 20], 10, method={"name": shrink, "a": 0.1})
    assert list(game.errors("grand", exact=True)) == list(
        sim.expected_errors([10, 20], 10, method="coarse", w=0.1, exact=True)
    )


def test_ditto_is_one_file_and_its_yaml(run):
    examples = Path(__file__).parents[2] / "examples"
    table = run(f"--config-dir {examples}/conf sizes=[5,20] methods=[ditto] ditto.lam=[0.5,2]").table
    assert list(table["method_settings"].unique()) == ["lam=0.5", "lam=2"] and set(table["verdict"]) == {"agree"}
    inline = run(f"sizes=[5,20] methods=[{{name:{examples}/ditto.py:ditto,lam:2}}]", "inline").table
    assert same_bits(inline, table[2:]) and same_bits(table, run().table)
    assert run(f"study=game sizes=[5,20] method={examples}/ditto.py:ditto", "game").table["grand_status"][0] == "stable"


class Mean:
    dim, off = 1, 1.0

    def draw(self, rng, theta, n, noise_variance):
        return np.ones((len(theta), n, 1)), theta + np.sqrt(noise_variance)[:, None] * rng.standard_normal(
            (len(theta), n)
        )

    def fit(self, x, y):
        return y.sum() / len(y)

    def loss(self, models, theta):
        return ((models - theta) ** 2).sum(axis=1)

    def local_error(self, n, mu_e):
        return self.off * mu_e / n

    def bias_unit(self, sigma2):
        return sigma2


def test_an_own_task_with_its_formulas_gets_verdicts():
    task, keys = Mean(), {"methods": ["fine"], "replicates": 1500, "tolerance": 0.05}
    assert set(sim.simulate([4, 9], 10, task=task, **keys)["verdict"]) == {"agree"}
    assert sim.Game([1, 8, 15], 10, task=task).prices() == sim.Game([1, 8, 15], 10).prices()
    task.off = 2.0
    assert "disagree" in set(sim.simulate([4], 10, task=task, **keys)["verdict"])


def test_no_name_falls_through_to_another():
    with pytest.raises(sim.InputError, match="medium"):
        sim.expected_errors([1, 2], 1, method="medium")
    with pytest.raises(sim.InputError, match="medium"):
        sim.Inequality(lambda c: c.n[0] > 0, method="medium")


def test_a_quick_refusal_loads_no_heavy_library():
    code = "import sys, sim.cli; sim.cli.main(['r=-1']); sys.exit(any(m in sys.modules for m in ('pandas', 'numba')))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_every_key_is_in_the_help_and_the_docs(run, capsys):
    docs = "".join(page.read_text(encoding="utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    assert [key for key in KEYS if f"`{key}" not in docs] == []
    for study, config in STUDIES.items():
        with pytest.raises(SystemExit):
            run(f"--help {study}", None)
        lines = capsys.readouterr().out.splitlines()
        assert set(keys_of(config)) <= {line[:18].strip() for line in lines} and max(map(len, lines)) <= 100
