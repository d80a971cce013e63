"""The one rule for lists."""

import json
import shlex
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from sim.config.entry import design_of
from sim.config.overrides import parse_overrides
from sim.studies.shared.study import make_study
from tests.config.test_hydra import write

SIZES = [6, 9]
QUICK = {"methods": ["fine"], "replicates": 50}
MINE = """
import numpy as np
def scaled(members, p=1.0, each=(1, 1), more=None):
    return members.estimates * np.reshape(np.multiply(p, each) * (1 if more is None else np.array(more)), (-1, 1))
def bare(members, p):
    return p * members.estimates
def fails(members, p=1.0):
    raise RuntimeError(f"p is {p}")
"""


def value_of(word):
    (value,) = parse_overrides([word], False).values.values()
    return value


def listed(values):
    return json.dumps(values, separators=(",", ":")).replace('"', "")


@pytest.mark.parametrize(
    ("axes", "fixed", "in_python"),
    [
        ({"r": [1, 10], "noise": ["normal", "laplace"]}, "", {"r": [1, 10], "noise": ["normal", "laplace"]}),
        ({"learner.alpha": [0.5, 2]}, "learner=ridge", {"learner": {"name": "ridge", "alpha": np.array([0.5, 2])}}),
        ({"noise.df": [5, 9]}, "noise=student_t", {"noise": "student_t", "noise_df": (5, 9)}),
        ({"task.dim": [1, 2], "seed": [3, 4]}, "task=regression",
         {"task": {"name": "regression", "dim": [1, 2]}, "seed": [3, 4]}),
        ({"noise_spread": [[1, 2], [2, 1]]}, "", {"noise_spread": [[1, 2], [2, 1]]}),
        ({"traits.age": [[1, 2], [3, 4]]}, "", {"traits": {"age": [[1, 2], [3, 4]]}}),
        ({"partition": ["local", [[0, 1]]]}, "", {"partition": ["local", [[0, 1]]]}),
    ],
)  # fmt: skip
def test_lists_a_multirun_and_python_give_one_table(run, axes, fixed, in_python):
    words = f"sizes=[6,9] methods=[fine] replicates=50 report=false {fixed}"
    as_lists = " ".join(f"{key}={listed(values)}" for key, values in axes.items())
    as_choices = " ".join(f"{key}={listed(values)[1:-1]}" for key, values in axes.items())
    table = run(f"{words} {as_lists}").table
    assert table["cell"].nunique() == 2 ** len(axes)
    assert all(table[key].nunique() == 2 for key in axes)
    pd.testing.assert_frame_equal(run(f"-m {words} {as_choices}", "multirun").table, table)
    pd.testing.assert_frame_equal(run("report=false").table, table)
    simulated = sim.simulate(SIZES, **QUICK, **in_python)
    assert list(simulated) == list(table)
    pd.testing.assert_frame_equal(simulated[[*axes, "measured"]], table[[*axes, "measured"]], check_dtype=False)


def test_each_swept_cell_is_the_cell_run_alone():
    table = sim.run(profile={"name": "equal", "players": [2, 3]}, noise=["laplace", "uniform"], **QUICK).table
    for (players, noise), rows in table.groupby(["profile.players", "noise"]):
        assert list(rows["measured"]) == list(sim.simulate([20] * players, noise=noise, **QUICK)["measured"])


def test_equal_cells_keep_their_rows_and_a_setting_skips_what_lacks_it():
    profile = {"name": "lognormal", "spread": 0, "seed": "range(3)"}
    assert list(sim.run(profile=profile, **QUICK).table["profile.seed"].unique()) == [0, 1, 2]
    table = sim.run(task={"dim": [2, 3]}, tasks=["mean", "regression"], sizes=SIZES, **QUICK).table
    assert list(table.drop_duplicates("cell")["task.dim"].fillna(0)) == [0, 2, 3]


def test_a_settings_default_says_whether_a_list_sweeps(run):
    write({"mine.py": MINE})

    def measured(**settings):
        table = sim.simulate(SIZES, methods=[{"name": "mine.py:scaled", **settings}], replicates=50)
        return list(table["measured"])

    half, double = measured(p=0.5), measured(p=2)
    by_player = [half[0], double[1]]
    assert measured(p=[0.5, 2]) == half + double
    assert measured(each=[0.5, 2]) == measured(more=[0.5, 2]) == measured(p=[[0.5, 2]]) == by_player
    assert measured(each=[[0.5, 2], [2, 2]]) == by_player + double
    with pytest.raises(sim.InputError, match=r"could be a sweep or one list.*p=None"):
        sim.simulate(SIZES, methods=[{"name": "mine.py:bare", "p": [0.5, 2]}])
    with pytest.raises(sim.InputError, match=r"is a sweep.*\[\[0.5, 2\]\]"):
        sim.measure_game(SIZES, 10, method={"name": "mine.py:scaled", "p": [0.5, 2]})


def test_a_replay_runs_one_cell_of_a_sweep(run):
    write({"mine.py": MINE})
    result = run("sizes=[6,9] methods=[mine.py:fails] noise=[normal,laplace] seed=[1,2] replicates=50 report=false")
    replay = result.summary["failures"][-1]["replay"]
    (setting,) = design_of(parse_overrides(shlex.split(replay)[1:], False)).settings()
    assert (setting.config.noise["name"], setting.config.seed) == ("laplace", 2)


def test_a_study_names_its_swept_columns(run):
    words = "profile=equal profile.players=[2,3] r=[1,2] seed=[4] methods=[local,fedavg] fedavg.rounds=[1,2]"
    table = run(f"{words} replicates=20 report=false").table
    study = make_study(design_of(parse_overrides(words.split(), False)))
    assert study.swept_columns(table) == ["profile.players", "r", "fedavg.rounds"]


def test_a_learners_defaults_are_columns():
    table = sim.simulate(SIZES, learner=["lasso", {"name": "huber", "epsilon": 2}], pilot=100, **QUICK)
    assert list(table["learner.alpha"].unique()) == [0.1, 0.0001] and table["learner.epsilon"].max() == 2


def test_a_game_sweeps_any_key():
    table = sim.run(study="game", sizes=[1, 8, 15], stability=["nash", "core"], fee=[0, 1]).table
    assert table[["stability", "fee"]].values.tolist() == [["nash", 0], ["nash", 1], ["core", 0], ["core", 1]]


def test_equal_games_keep_their_rows_and_a_methods_settings_are_columns(run):
    profile = {"name": "lognormal", "players": 3, "spread": 0, "seed": [0, 1]}
    method = {"name": f"{Path(__file__).parents[2]}/examples/ditto.py:ditto", "lam": [0.5, 2]}
    table = sim.run(study="game", profile=profile, method=method).table
    assert table[["profile.seed", "ditto.lam"]].values.tolist() == [[0, 0.5], [0, 2], [1, 0.5], [1, 2]]


def test_a_search_sweeps_by_lists():
    table = sim.run(study="search", players=[2, 3], budget=[20, 30]).table
    assert table[["players", "budget"]].values.tolist() == [[2, 20], [2, 30], [3, 20], [3, 30]]


@given(st.integers(-30, 30), st.integers(1, 12), st.integers(-9, 9).filter(bool))
def test_a_range_is_its_decimals(start, count, step):
    first, stride = Decimal(start) / 10, Decimal(step) / 10
    expected = [float(first + k * stride) for k in range(count)]
    assert value_of(f"fee=range({first},{first + count * stride},{stride})") == expected
    assert value_of(f"fee=linspace({first},{expected[-1]},{count})") == expected
    assert value_of(f"fee=sort(range({first},{first + count * stride},{stride}))") == sorted(expected)


def test_spaced_values():
    assert value_of("learner.alpha=geomspace(0.1,100,7)") == pytest.approx(np.geomspace(0.1, 100, 7), rel=1e-14)
    assert value_of("r=geomspace(1,16,5)") == [1, 2, 4, 8, 16]
    assert value_of("profile.players=geomspace(2,5,6)") == [2, 3, 4, 5]
    assert value_of("profiles=[{name:equal,size:linspace(1,2.9,2)}]") == [{"name": "equal", "size": [1, 3]}]
    assert value_of("r=range(1/3,1,1/3)") == ["1/3", "2/3"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("r=range(1,400) seed=range(400)", "159,600 settings, and the limit is 100,000"),
        ("-m r=range(1,400) seed=[1,2] pilot=range(100,300)", "limit is 100,000"),
        ("r=linspace(1,2,1e9)", "from 1 to 100,000"),
        ("r=geomspace(0,1,3)", "neither can be 0"),
        ("r=1 alpha=[0.1,0.2]", "alpha holds for a whole run"),
        ("sizes=[5,6] privacy=[0,1,2]", "-m privacy=a,b"),
        ("r=1 noise=[]", "noise is an empty list"),
    ],
)
def test_a_bad_sweep_is_refused_at_once(run, words, message):
    result = run(words)
    assert result.status == 2 and message in result.err and not result.folder.exists()
