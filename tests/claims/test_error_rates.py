"""Claims and exhibits keep to one false alarm in a thousand runs, and their bars are as long as their scatter."""

import inspect

import pandas as pd
import pytest

import sim
from sim.claims import checking
from sim.runtime.execution import resolve_execution
from sim.studies.exhibit import beyond, exhibit_run
from sim.studies.exhibit.study import EXHIBITS


def exhibit(seed=0):
    return exhibit_run.ExhibitRun(seed, resolve_execution("threads", 1), None)


def alphas_of_plans(monkeypatch, module):
    alphas = []
    make_plan = module.make_plan

    def recording(jobs, thresholds):
        alphas.append(thresholds.alpha)
        return make_plan(jobs, thresholds)

    monkeypatch.setattr(module, "make_plan", recording)
    return alphas


def test_the_formulas_share_one_chance_in_a_thousand(monkeypatch):
    alphas = alphas_of_plans(monkeypatch, checking)
    monkeypatch.setattr(checking, "_REPLICATES", 100)
    sim.check_claims("error", games=1, jobs=1)
    assert sum(alphas) == pytest.approx(0.001)


def test_the_simulated_exhibits_share_one_chance_in_a_thousand(monkeypatch):
    alphas = alphas_of_plans(monkeypatch, exhibit_run)
    run = exhibit()
    run.simulate([run.job([5, 9], 10, "local", 100)])
    simulated = sum("replicates" in inspect.signature(make).parameters for _, make in EXHIBITS.values())
    assert 0.0005 < simulated * alphas[0] <= 0.001


def test_an_exhibits_measured_game_has_the_usual_level():
    run = exhibit()
    (games,) = run.games([run.job([5, 9], 10, "uniform", 1000)])
    assert games["uniform"].source._alpha == 0.001


def test_the_bars_on_the_cost_of_estimated_weights_match_its_scatter():
    data = pd.concat(next(beyond.estimated_weights(exhibit(seed), 3, 30, 500)).data for seed in range(40))
    for _, rows in data.groupby("method"):
        # The standard deviation of 40 values has a standard error of 1/√78 of itself.
        assert rows["cost"].std() / rows["cost_se"].mean() == pytest.approx(1, abs=3.5 / 78**0.5)
