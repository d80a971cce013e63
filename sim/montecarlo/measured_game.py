"""Measure every coalition of a small game on the same draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.game.answers import LimitError
from sim.game.costs import Cost, resolve_cost
from sim.game.measured import MeasuredGame
from sim.model.cell import Cell, make_cell
from sim.model.checks import InputError, proportion, whole
from sim.model.learners import Learner, resolve_learner
from sim.model.methods import Method, resolve_method
from sim.model.partition import all_coalitions
from sim.model.scale import resolve_scale
from sim.montecarlo.engine import measure, raise_failure
from sim.montecarlo.execution import resolve_execution
from sim.montecarlo.job import DEFAULT_PILOT, MAX_REPLICATES, Job, resolve_length
from sim.montecarlo.measuring import BATCHES
from sim.montecarlo.moments import COUNT, MEAN, UNCONVERGED
from sim.montecarlo.prediction import heavy_tailed
from sim.montecarlo.tally import Tally
from sim.montecarlo.verdicts import LEAST_REPLICATES, Thresholds

MAX_MEASURED_PLAYERS = 8


def measure_game(
    sizes: Any,
    r: Any = None,
    sigma2: Any = None,
    mu_e: Any = None,
    *,
    method: Any = "uniform",
    task: Any = "mean",
    learner: Any = None,
    cost: Any = "weighted",
    replicates: int | None = None,
    pilot: int = DEFAULT_PILOT,
    alpha: float = Thresholds.alpha,
    seed: int = 0,
    jobs: int | None = None,
    backend: str = "auto",
    address: str | None = None,
    **data: Any,
) -> MeasuredGame:
    """The game of up to 8 players on simulated errors, for any task, learner and method.

    The parameters are those of `Game` and `simulate`. `alpha` bounds the chance that any comparison is
    decided wrongly.

    Returns
    -------
    MeasuredGame
    """
    cell = make_cell(sizes, resolve_scale(r, sigma2, mu_e), task, **data)
    job = game_job(cell, [resolve_method(method)], resolve_learner(learner, cell.task), replicates, seed, pilot)
    cost, alpha = resolve_cost(cost), proportion("alpha", alpha)
    (tally,) = measure([job], resolve_execution(backend, jobs, address))
    return measured_game(tally, cost, alpha)


def game_job(
    cell: Cell, methods: Sequence[Method], learner: Learner | None, replicates: Any, seed: Any, pilot: Any
) -> Job:
    if len(cell.sizes) > MAX_MEASURED_PLAYERS:
        raise LimitError(
            f"sizes has {len(cell.sizes):,} players, and the limit for a game on measured errors is "
            f"{MAX_MEASURED_PLAYERS}. The exact game goes further, and `validate` measures any one partition"
        )
    length = resolve_length(replicates, None, cell.task, learner)
    whole("replicates", length.replicates, LEAST_REPLICATES, MAX_REPLICATES)
    return Job(cell, tuple(methods), (), length, seed, learner, pilot, "coalitions")


def measured_game(tally: Tally, cost: Cost, alpha: float, method: int = 0) -> MeasuredGame:
    """The game under the job's method at this place."""
    raise_failure(tally)
    job, moments = tally.job, tally.moments[method]
    assert moments is not None
    rows = moments.reshape(-1, BATCHES, 4)
    if not rows[:, :, COUNT].all():
        who = f"learner {job.learner.name}" if job.learner else f"task {job.cell.task.name}"
        raise InputError(f"{who} under method {job.methods[method].name} failed too often to measure every coalition")
    coalitions = list(all_coalitions(len(job.cell.sizes)))
    means = np.split(rows[:, :, MEAN], np.cumsum([len(c) for c in coalitions])[:-1])
    failed = tally.replicates - int(rows[:, :, COUNT].sum(axis=1).min())
    counts = tally.replicates, failed, int(rows[:, :, UNCONVERGED].sum(axis=1).max())
    return MeasuredGame(
        job.cell.sizes, dict(zip(coalitions, means, strict=True)), heavy_tailed(job), cost, alpha, counts
    )
