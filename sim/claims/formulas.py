"""Check a method's error formula against drawn records and fitted models."""

import numpy as np

from sim.claims.claim import Formula, Outcome
from sim.claims.games import Instance
from sim.learning.methods.catalogue import resolve_methods
from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import Regression
from sim.model.cell import make_cell
from sim.model.partition import check_partition
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.plan import make_plan
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.montecarlo.table import simulate_table
from sim.runtime.execution import Execution

_REPLICATES = 150_000
_RATIOS = (1, 10, 100)
_TASKS = (Mean(), Regression(covariance=[[1, 0.5], [0.5, 2]], variances=[1, 4]))
# The four formulas together have the usual one chance in a thousand of a false alarm.
_THRESHOLDS = Thresholds(alpha=Thresholds.alpha / 4)


def check_formula(claim: Formula, seed: int, execution: Execution, only: Instance | None) -> Outcome:
    """Both tasks on three seeded games; coarse and fine with the best weights, and with random ones."""
    rng = np.random.default_rng(seed)
    games = [only] if only else [(tuple(rng.integers(8, 25, 3).tolist()), r) for r in _RATIOS]
    jobs = []
    for sizes, r in games:
        grand, players = check_partition("grand", len(sizes)), len(sizes)
        methods = resolve_methods(claim.method, grand)
        own = np.random.default_rng([seed, players])
        if claim.method == "coarse":
            methods += resolve_methods("coarse", grand, w=own.random(players))
        if claim.method == "fine":
            methods += resolve_methods("fine", grand, v=own.dirichlet(np.ones(players), players))
        for task in _TASKS if min(sizes) > 3 else _TASKS[:1]:
            cell = make_cell(sizes, resolve_scale(r), task)
            jobs.append(assemble(cell, methods, replicates=_REPLICATES, seed=seed))
    table = simulate_table(jobs, make_plan(jobs, _THRESHOLDS), execution).or_raise()
    judged = table[table["verdict"].isin(["agree", "disagree"])]
    wrong, count = judged[judged["verdict"] == "disagree"], judged["cell"].nunique()
    if judged.empty:
        return Outcome(claim.id, claim.statement, "untested", 0, "no measured error could be judged")
    if wrong.empty:
        note = f"{len(judged)} measured errors agree; the largest |z| is {judged['z'].abs().max():.2f}"
        return Outcome(claim.id, claim.statement, "holds", count, note, evidence="simulated")
    row = wrong.loc[wrong["z"].abs().idxmax()]
    cell = jobs[row["cell"]].cell
    game = Instance(cell.sizes, cell.scale.mu_e)
    witness = f"{game}, task {row['task']}, player {row['player']}: {row['reason']}"
    return Outcome(
        claim.id, claim.statement, "refuted", count, witness, *game, "", wrong["cell"].nunique(), evidence="simulated"
    )
