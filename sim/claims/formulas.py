"""Check a method's error formula against drawn records and fitted models."""

import numpy as np

from sim.claims.claim import Formula, Outcome
from sim.claims.games import Instance
from sim.model.cell import make_cell
from sim.model.methods import resolve_methods
from sim.model.partition import check_partition
from sim.model.scale import resolve_scale
from sim.model.tasks import Mean, Regression
from sim.montecarlo.engine import measure, raise_failure
from sim.montecarlo.execution import Execution
from sim.montecarlo.job import Job, Length
from sim.montecarlo.table import from_tallies, plan
from sim.montecarlo.verdicts import Thresholds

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
            jobs.append(Job(cell, tuple(methods), grand, Length(_REPLICATES), seed))
    tallies = measure(jobs, execution)
    for tally in tallies:
        raise_failure(tally)
    table = from_tallies(plan(jobs), tallies, _THRESHOLDS)
    judged = table[table["verdict"].isin(["agree", "disagree"])]
    wrong, count = judged[judged["verdict"] == "disagree"], judged["cell"].nunique()
    if wrong.empty:
        note = f"{len(judged)} measured errors agree; the largest |z| is {judged['z'].abs().max():.2f}"
        return Outcome(claim.id, claim.statement, "holds", count, note)
    row = wrong.loc[wrong["z"].abs().idxmax()]
    cell = jobs[row["cell"]].cell
    game = Instance(cell.sizes, cell.scale.mu_e)
    witness = f"{game}, task {row['task']}, player {row['player']}: {row['reason']}"
    return Outcome(claim.id, claim.statement, "refuted", count, witness, *game, "", wrong["cell"].nunique())
