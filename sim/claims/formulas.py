"""Check a method's error formula against drawn records and fitted models."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from sim.claims.claim import Formula
from sim.claims.games import Instance
from sim.claims.outcome import ClaimStatus, Evidence, Outcome
from sim.learning.methods.catalogue import resolve_methods
from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import Regression
from sim.model.checked_cell import make_cell
from sim.model.partition import all_together
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.job import Job
from sim.montecarlo.plan import make_plan
from sim.montecarlo.statistics.verdicts import Thresholds, Verdict
from sim.montecarlo.table import simulate_table
from sim.runtime.execution import Execution

_REPLICATES = 150_000
_RATIOS = (1, 10, 100)
_TASKS = (Mean(), Regression(covariance=[[1, 0.5], [0.5, 2]], variances=[1, 4]))
# The four formulas together have the usual one chance in a thousand of a false alarm.
_THRESHOLDS = Thresholds(alpha=Thresholds.alpha / 4)


def check_formula(claim: Formula, seed: int, execution: Execution, only: Instance | None) -> Outcome:
    """Simulate both tasks on three seeded games, or on the `only` one, and judge every measured error."""
    games = [only] if only else _seeded_games(seed)
    jobs = [job for game in games for job in _jobs(claim, game, seed)]
    table = simulate_table(jobs, make_plan(jobs, _THRESHOLDS), execution).or_raise()
    judged = table[table["verdict"].isin([Verdict.AGREE, Verdict.DISAGREE])]
    if judged.empty:
        return Outcome(claim.id, claim.statement, ClaimStatus.UNTESTED, 0, "no measured error could be judged")
    agreement = f"{len(judged)} measured errors agree; the largest |z| is {judged['z'].abs().max():.2f}"
    cells = judged["cell"].nunique()
    outcome = Outcome(claim.id, claim.statement, ClaimStatus.HOLDS, cells, agreement, evidence=Evidence.SIMULATED)
    wrong = judged[judged["verdict"] == Verdict.DISAGREE]
    if wrong.empty:
        return outcome
    worst = wrong.loc[wrong["z"].abs().idxmax()]
    cell = jobs[worst["cell"]].cell
    game = Instance(cell.sizes, cell.scale.mu_e)
    return replace(
        outcome,
        status=ClaimStatus.REFUTED,
        witness=f"{game}, task {worst['task']}, player {worst['player']}: {worst['reason']}",
        sizes=game.sizes,
        r=game.r,
        counterexamples=wrong["cell"].nunique(),
    )


def _seeded_games(seed: int) -> list[Instance]:
    rng = np.random.default_rng(seed)
    return [Instance(tuple(rng.integers(8, 25, 3).tolist()), Fraction(r)) for r in _RATIOS]


def _jobs(claim: Formula, game: Instance, seed: int) -> Iterator[Job]:
    """One for each task that the sizes allow, with the best weights and with any random ones."""
    players = len(game.sizes)
    grand = all_together(players)
    methods = resolve_methods(claim.method, grand)
    if claim.random_weights is not None:
        weights = claim.random_weights(np.random.default_rng([seed, players]), players)
        methods += resolve_methods(claim.method, grand, **weights)
    for task in _TASKS:
        if min(game.sizes) >= task.least_size:
            cell = make_cell(game.sizes, resolve_scale(game.r), task)
            yield assemble(cell, methods, replicates=_REPLICATES, seed=seed)
