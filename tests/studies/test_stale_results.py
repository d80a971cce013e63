"""A stored result that rests on users' code is reused only while that code still gives it."""

import functools
import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.montecarlo.measuring import Measurer
from sim.support.fingerprint import fingerprint, is_installed

PLUGINS = """
import os
from fractions import Fraction

import numpy as np

def knob():
    return Fraction(os.environ["KNOB"])

def shrink(members):
    return float(knob()) * members.estimates

shrink.theory = lambda sizes, e, b: knob() ** 2 * e + (1 - knob()) ** 2 * b

def fit(x, y):
    return [float(knob()) * y.mean()]

def skewed(rng, size):
    values = rng.standard_normal(size)
    return np.where(values > float(knob()), -values, values) * rng.choice([-1, 1], size)

def loss(coalition, sizes):
    return [100 / sizes[list(coalition)].sum() + (50 * knob() if coalition == (0, 2) else 30)] * len(coalition)

def cost(errors, sizes):
    return errors.sum() * float(knob())

def spread(errors, sizes):
    return errors.max() - float(knob()) * errors.min()

def envy(player, errors):
    return errors[player] + 9 * (1 - knob()) * len(errors)
"""
SIMULATED = "sizes=[10,20] r=1 replicates=2000"
RUNS = [
    f"{SIMULATED} methods=[uniform,plug.py:shrink] baseline=local quantiles=0.5",
    "sizes=[10,20] r=1 replicates=200 pilot=100 learner=plug.py:fit methods=[fine]",
    f"{SIMULATED} noise=plug.py:skewed methods=[local]",
    f"study=game {SIMULATED} errors=measured method=plug.py:shrink",
    "study=game sizes=[5,6,50] loss=plug.py:loss",
    "study=game sizes=[1,2,3,4,5,6,7] r=10 method=plug.py:shrink questions=[optimum]",
    "study=game sizes=[1,8,15] cost=plug.py:cost",
    "study=game sizes=[1,8,15] fairness=plug.py:spread",
    "study=game sizes=[1,8,15] preference=plug.py:envy",
    "study=strategy sizes=[5,5] actions=[2,5] effort=0.1 method=plug.py:shrink",
    f"study=strategy {SIMULATED} actions=[10,20] effort=0.01 errors=measured method=plug.py:shrink",
    "study=search players=3 budget=40 method=plug.py:shrink",
]


@pytest.fixture
def turn(run, monkeypatch):
    Path("plug.py").write_text(PLUGINS)
    monkeypatch.setenv("KNOB", "1")
    return functools.partial(monkeypatch.setenv, "KNOB")


@pytest.mark.parametrize("words", RUNS)
def test_a_result_is_computed_afresh_when_what_its_code_reads_has_changed(run, turn, words):
    before = run(f"{words} report=false").table
    assert "afresh" not in run("report=false").out
    turn("1/5")
    again = run("report=false")
    assert "afresh" in again.out
    fresh = run(f"{words} report=false", "fresh").table
    columns = fresh.columns.drop("replay", errors="ignore")
    assert again.table[columns].equals(fresh[columns])
    assert not before.equals(fresh)


def test_the_check_is_a_small_part_of_the_run_and_spares_the_built_in_methods(run, turn, monkeypatch):
    run("sizes=[10,20] r=1 replicates=20000 methods=[uniform,plug.py:shrink] report=false")
    computed = []
    summaries = Measurer.summaries

    def counted(measurer, start, stop, wanted):
        computed.append((stop - start, len(wanted)))
        return summaries(measurer, start, stop, wanted)

    monkeypatch.setattr(Measurer, "summaries", counted)
    run("report=false")
    assert computed == [(800, 1)]
    turn("1/2")
    run("report=false jobs=1")
    assert computed[1:] == [(800, 1), (16384, 1), (3616, 1)]


def test_code_that_fails_for_now_loses_nothing(run, turn):
    first = run(f"{RUNS[0]} report=false").table
    turn("no number")
    assert run("report=false").status != 0
    turn("1")
    again = run("report=false")
    assert "afresh" not in again.out
    assert again.table.equals(first)


def test_saving_over_a_folder_mixes_no_results(run, turn):
    keys = {"sizes": [10, 20], "r": 1, "methods": ["plug.py:shrink"], "report": False}
    first = sim.run(**keys, replicates=3000, out="run").table
    turn("1/5")
    sim.run(**keys, replicates=2000).save("run")
    turn("1")
    assert sim.run(**keys, replicates=2000, out="run").table["measured"][0] == pytest.approx(first["measured"][0], 0.1)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda function, c: functools.update_wrapper(functools.partial(function, c=c), function),
        lambda function, c: functools.update_wrapper(functools.partial(function, c), function),
        lambda function, c: np.vectorize(function, excluded={c}),
    ],
)
def test_a_wrapper_keeps_its_own_settings_in_its_fingerprint(wrap):
    def plain(c=1):
        return c

    assert fingerprint(wrap(plain, 2)) == fingerprint(wrap(plain, 2)) != fingerprint(wrap(plain, 3))


def test_a_library_is_one_wherever_it_was_installed(tmp_path, monkeypatch):
    for name in ("their_library", "my_module"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").touch()
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
    (tmp_path / "their_library-1.0.dist-info").mkdir()
    (tmp_path / "their_library-1.0.dist-info" / "RECORD").write_text("their_library/__init__.py,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert is_installed(importlib.import_module("their_library"))
    assert not is_installed(importlib.import_module("my_module"))
