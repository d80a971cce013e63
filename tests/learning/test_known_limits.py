"""Each piece with no closed form, where it must reduce to one that has."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso, Ridge

import sim
from tests.helpers import measured

SIZES = [12, 20, 30]


def test_ridge_with_no_penalty_is_least_squares_on_the_same_draws():
    keys = {"task": "regression", "methods": ["local", "uniform", "pooled"], "replicates": 100}
    plain, free, shrunk = (sim.simulate(SIZES, 10, learner=x, **keys) for x in (None, Ridge(0), "ridge"))
    np.testing.assert_allclose(free["measured"], plain["measured"], rtol=1e-9)
    assert not np.allclose(shrunk["measured"], plain["measured"], rtol=1e-3)
    assert set(free["verdict"]) == {"no_theory"}


def test_pooled_is_uniform_for_the_mean():
    table = sim.simulate(SIZES, 10, methods=["uniform", "pooled"], replicates=20_000)
    np.testing.assert_allclose(measured(table, "pooled"), measured(table, "uniform"), rtol=1e-12)
    assert set(table["verdict"]) == {"agree"}


@pytest.mark.parametrize("task", ["mean", "regression", "logistic"])
def test_fedavg_with_one_step_a_round_converges_to_pooled(task):
    def gap(rounds):
        fedavg = sim.FedAvg(rounds, 1, 3 if task == "logistic" else 0.4, start=2)
        table = sim.simulate(SIZES, 10, task=task, methods=["pooled", fedavg], replicates=100)
        return abs(measured(table, "fedavg") / measured(table, "pooled") - 1).max()

    assert gap(500) < 1e-6 < 1e-2 < gap(1)


@pytest.mark.parametrize("task", ["mean", "regression"])
@pytest.mark.parametrize("kind", ["coarse", "fine"])
def test_estimated_weights_approach_the_best_as_sites_grow_in_number(kind, task):
    def cost(repeats):
        methods = [kind, f"{kind}_estimated"]
        table = sim.simulate(SIZES * repeats, 20, task=task, methods=methods, replicates=6000 // repeats)
        return measured(table, methods[1]).sum() / measured(table, kind).sum() - 1

    few, some, many = cost(1), cost(5), cost(40)
    assert few > 0.05 and few > some > many and abs(many) < few / 10


@pytest.mark.slow
def test_pilot_weights_do_as_well_as_the_formulas():
    def least_squares(x, y):
        return np.linalg.solve(x.T @ x, x.T @ y)

    keys = {"task": "regression", "methods": ["fine"], "replicates": 2000}
    piloted, known = (sim.simulate(SIZES, 10, learner=x, **keys)["measured"] for x in (least_squares, None))
    assert not piloted.equals(known)
    np.testing.assert_allclose(piloted, known, rtol=0.01)


def test_fits_that_fail_or_do_not_converge_are_counted():
    def fragile(x, y):
        if len(y) == 12 and y[0] > 2:
            raise np.linalg.LinAlgError
        return [y.mean()]

    table = sim.simulate(SIZES, 10, learner=fragile, methods=["local", "uniform"], replicates=200)
    lost = table["failed"][0]
    assert lost > 0 and list(table["failed"]) == [lost, 0, 0, lost, lost, lost]
    hurried = Lasso(1e-6, max_iter=1, tol=1e-12)
    table = sim.simulate(SIZES, 10, task="regression", learner=hurried, methods=["local"], replicates=64)
    assert (table["unconverged"] > 32).all()


def test_a_diverging_fedavg_is_reported(run):
    result = run("sizes=[10,20] methods=[fedavg] fedavg.learning_rate=3 replicates=100")
    assert "did not converge" in result.out and (result.table["unconverged"] == 100).all()


@pytest.mark.parametrize("learner", ["lasso", "huber", "sklearn.linear_model.ElasticNet learner.alpha=0.01"])
def test_named_learners_come_near_least_squares_on_plenty_of_records(run, learner):
    table = run(f"sizes=[200,300] r=50 task=regression methods=[local] replicates=64 learner={learner}").table
    assert (abs(table["measured"] - table["standard"]) < 4 * table["se"]).all()
