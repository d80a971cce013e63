"""Calls whose results were recorded from commit 396686b, in `pinned.json` and `folders`. Never make those again."""

from fractions import Fraction
from pathlib import Path

import sim
from tests.release.v0_1.calls import as_json
from tests.release.v0_2.inputs import mine

INPUTS = Path(__file__).parent / "inputs"
RUNS = {
    "validate": "sizes=[9,20] r=[1,10] methods=[local,coarse,fine,coarse_estimated,pooled,fedavg] w=0.25 "
    "fedavg.start=0 baseline=local quantiles=[0.5,0.9] replicates=17000",
    "learner": "sizes=[9,20] task=regression learner=huber learner.epsilon=1.5 methods=[local,fine] replicates=200 "
    "pilot=100",
    "plugin": "sizes=[9,20] methods=[local,mine.py:blend] blend.lam=[0.5,2] replicates=17000",
    "plugin_learner": "sizes=[9,20] learner=mine.py:median methods=[uniform] replicates=300",
    "game": "-m study=game sizes=[1,8,15] r=10 cost=weighted,unweighted,worst_off fairness=egalitarian "
    "questions=[optimum,prices,partition,dynamics,fairness,payments]",
    "rules": "study=game sizes=[1,8,15] r=10 fee=[0,0.1] max_size=2 preference=altruism preference.w=0.8",
    "plugin_game": "study=game sizes=[1,8,15] r=10 method=mine.py:blend cost=mine.py:total fairness=mine.py:spread",
    "table": "study=game table=errors.csv",
    "measured": "study=game errors=measured sizes=[5,8,30] r=10 cost=unweighted replicates=17000",
    "claims": "study=claims claims=[anarchy.small,anarchy.small_literal,fairness.tight] games=250",
    "search": "study=search players=3 budget=300 cost=unweighted",
    "advise": "study=advise data=example features=[age] replicates=20",
    "estimates": "study=advise data=estimates.csv site=site 'summary={estimate:estimate,se:se}'",
    "evaluate": "study=evaluate data=example metric=log_loss splits=3",
    "plugin_metric": "study=evaluate data=example outcome=age metric=mine.py:absolute methods=[uniform] splits=3",
    "exhibit": "experiment=error_vs_size sizes=[8,30] replicates=2000",
    "collection": "study=collection recipes=[cost_table,two_sizes] replicates=2000",
}
# What makes each of these runs longer.
TOP_UPS = {
    "validate": "replicates=20000",
    "learner": "replicates=300",
    "plugin": "replicates=20000",
    "measured": "replicates=20000",
    "search": "budget=400",
    "evaluate": "splits=5",
    "plugin_metric": "splits=5",
}


def simulations():
    own = [{"name": mine.blend, "lam": 0.5}, "uniform"]
    return {
        "compared": {"methods": own, "baseline": "local", "quantiles": [0.1, 0.95]},
        "estimated": {"methods": ["coarse_estimated", "fine_estimated"], "task": "regression"},
        "proximal": {"methods": [sim.FedAvg(4, 3, start=0, proximal=0.5)], "task": "regression"},
        "ridge": {"learner": {"name": "ridge", "alpha": 2}, "task": "regression", "pilot": 100},
        "lasso": {"learner": {"name": "lasso", "alpha": 0.1}, "task": "regression", "pilot": 100},
    }


def simulated(keys):
    return sim.simulate([9, 20, 31], 10, seed=3, replicates=1500, **keys)


def answers():
    ruled = sim.Game([1, 8, 15, 15], 10, fee="1/20", max_size=3, preference=sim.Altruism(0.7, [[0, 1]]))
    noisy = sim.Game([2, 8, 15], 10, method="fine", noise_spread=[1, 2, 4], cost="worst_off")
    table = sim.Game.from_table(INPUTS / "errors.csv")
    found = []
    for game in (ruled, noisy, table):
        prices, fairness = game.prices(), game.fairness([0, 1])
        found += [prices.optimal, prices.count, prices.worst, prices.best, prices.anarchy, prices.stability]
        found += [game.stability("core").stable, game.cheapest(), game.price().value, game.dynamics().path]
        found += [fairness.errors, fairness.ratio, fairness.bound, fairness.rational]
        found += [game.shapley().round(9).tolist(), round(game.least_core().epsilon, 9)]
    found += [(part.low, part.high) for part in sim.stable_range([5, 20, 80], "grand", "rational")]
    best = sim.search(6, kinds=2, goal="payments", budget=30)
    found += [best.sizes, best.r, best.optimal]
    found += [sim.prove(lambda c: c.error(0) <= c.alone(0), lambda c: 2 * c.n[0] <= c.r).status]
    (refuted,) = sim.check_claims(sim.Claim("mine", lambda game: (game.prices().anarchy, Fraction(21, 20))), games=300)
    found += [refuted.status, refuted.evidence, refuted.sizes, refuted.r, refuted.instances]
    return as_json([*found, sim.losses([5, 9], 10, replicates=3).round(9).tolist()])
