"""Calls whose results were recorded from commit bc825b5 in `pinned.json`. Its numbers must never change."""

import json

import numpy as np

import sim

COVARIANCE = [[2, 0.8], [0.8, 1]]
RUNS = {
    "validate": "-m r=1,10 sizes=[9,20] task=regression methods=[local,fine,pooled,fine_estimated,fedavg] "
    "fedavg.rounds=[2,5] fedavg.start=0 noise=laplace replicates=17000",
    "ridge": "sizes=[9,20] task=regression learner=ridge replicates=200 pilot=100",
    "logistic": "sizes=[15,20] task=logistic sigma2=0.5 replicates=200 pilot=100",
    "game": "study=game sizes=[1,8,15] r=[5,10] method=[uniform,fine] stability=core",
    "measured": "study=game errors=measured sizes=[5,8,30] r=10 replicates=17000",
    "claims": "study=claims claims=[anarchy.small,anarchy.small_literal,fairness.tight] games=250",
    "search": "study=search players=3 budget=300",
    "advise": "study=advise data=example replicates=20",
    "exhibit": "experiment=greedy_steps",
    "collection": "study=collection recipes=[cost_table,two_sizes] replicates=2000",
}


def halves(members):
    return (members.estimates + members.estimates.mean(axis=1, keepdims=True)) / 2


class Level:
    dim = 1

    def draw(self, rng, theta, n, noise_variance):
        return np.ones((len(theta), n, 1)), theta + rng.standard_normal((len(theta), n))

    def fit(self, x, y):
        return [np.median(y)]

    def loss(self, models, theta):
        return abs(models - theta).sum(axis=1)


def simulations():
    every = ["local", "uniform", "coarse", "fine", "pooled", "coarse_estimated", sim.FedAvg(3, 2, start=0), halves]
    return {
        "mean": {"methods": every, "replicates": 17_000},
        "regression": {"methods": every, "task": sim.Regression(covariance=COVARIANCE, variances=[1, 3])},
        "departures": {"task": "regression", "feature_spread": 4, "feature_shift": 1, "noise_spread": 3},
        "feature_spread": {"task": "regression", "feature_spread": 4},
        "shapes": {"noise": "student_t", "prior": "uniform", "noise_variance": "exponential"},
        "clusters": {"clusters": [0, 2, 0], "correlation": 0.5},
        "exact": {"task": "regression", "sampler": "exact", "partition": "optimal"},
        "weights": {"w": 0.3, "v": [[0.5, 0, 0.5], [0, 1, 0], [0.2, 0, 0.8]], "partition": [[0, 2], [1]]},
        "precision": {"precision": 0.02, "replicates": None},
        "task": {"task": Level(), "replicates": 300, "pilot": 100},
        "learner": {"learner": "sklearn.linear_model.ElasticNet", "task": "regression", "methods": ["pooled"]}
        | {"replicates": 64},
        "logistic": {"task": "logistic", "methods": every, "replicates": 200, "pilot": 100},
    }


def simulated(keys):
    return sim.simulate([9, 20, 31], 10, seed=3, **{"replicates": 1500} | keys)


def answers():
    exact, drawn = sim.Game([1, 8, 15, 15], 10), sim.measure_game([4, 8, 40], 10, replicates=20_000, seed=1)
    prices, best = exact.prices("core"), sim.search(3, budget=200)
    found = [prices.optimal, prices.count, prices.worst, prices.best, prices.anarchy, prices.stability]
    found += [list(exact.stable()), exact.fairness().bound, drawn.stable("core"), drawn.optimal(), drawn.cheapest()]
    found += [drawn.price().value, drawn.errors("grand").tolist(), exact.dynamics().path, drawn.dynamics().path]
    moves = [game.deviation("local", notion) for game in (exact, drawn) for notion in ("nash", "core")]
    found += [(move.players, move.coalition, move.before, move.after) for move in moves]
    return as_json([*found, best.sizes, best.r, best.exact, best.partition])


def as_json(numbers):
    return json.loads(json.dumps(numbers, default=str))
