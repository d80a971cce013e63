"""The public entry to the simulator."""

from typing import Any

import pandas as pd

from sim.game.game import resolve_partition
from sim.model.cell import make_cell
from sim.model.learners import resolve_learner
from sim.model.methods import CLOSED_FORM, resolve_methods
from sim.model.scale import scale_grid
from sim.montecarlo.engine import measure, raise_failure
from sim.montecarlo.execution import resolve_execution
from sim.montecarlo.job import DEFAULT_PILOT, Job, resolve_length
from sim.montecarlo.table import from_tallies, plan
from sim.montecarlo.verdicts import Thresholds


def simulate(
    sizes: Any,
    r: Any = None,
    sigma2: Any = None,
    mu_e: Any = None,
    *,
    task: Any = "mean",
    methods: Any = CLOSED_FORM,
    partition: Any = "grand",
    w: Any = None,
    v: Any = None,
    learner: Any = None,
    replicates: Any = None,
    precision: float | None = None,
    pilot: int = DEFAULT_PILOT,
    alpha: float = Thresholds.alpha,
    tolerance: float = Thresholds.tolerance,
    seed: int = 0,
    jobs: int | None = None,
    backend: str = "auto",
    address: str | None = None,
    **data: Any,
) -> pd.DataFrame:
    """Draw hospitals and their records, fit and federate, and judge each player's error against the theory.

    Parameters
    ----------
    sizes : list of int
        Each player's number of records.
    r, sigma2, mu_e : number or list, optional
        At most two of them; a list is a grid axis. σ² is 1 when nothing else fixes it.
    task : "mean", "regression", "logistic", Regression, Logistic or your own
    methods : list
        Names, `FedAvg` settings or your own functions.
    partition : "grand", "local", "optimal" or lists of players
    w, v : optional
        Your own weights for coarse and for fine federation, as in `expected_errors`.
    learner : "ridge", "lasso", "huber", a scikit-learn estimator or a function, optional
    replicates : int
        100,000 by default, or 5,000 with a learner or your own task. With `precision` it is the cap (10⁸).
    precision : float, optional
        Run until every row's se/measured is at most this.
    pilot : int
        The replicates that measure local errors for the weights, where no formula gives them.
    alpha, tolerance : float
        The chance of any false `disagree`, and the largest se/theory that can give `agree`.
    seed : int
    jobs, backend, address
        Workers (all cores by default); "auto", "threads", "processes" or "dask"; a Dask scheduler.
    **data
        sampler, prior, prior_df, noise, noise_df, noise_variance, noise_spread, feature_spread, feature_shift,
        clusters and correlation, as on the command line.

    Returns
    -------
    DataFrame
        One row for each cell, method and player, with the columns of a `validate` run.
    """
    thresholds, execution = Thresholds(alpha, tolerance), resolve_execution(backend, jobs, address)
    work = []
    for scale in scale_grid(r, sigma2, mu_e):
        cell = make_cell(sizes, scale, task, **data)
        groups = resolve_partition(partition, cell)
        chosen = tuple(resolve_methods(methods, groups, w, v))
        fitter = resolve_learner(learner, cell.task)
        length = resolve_length(replicates, precision, cell.task, fitter)
        work.append(Job(cell, chosen, groups, length, seed, fitter, pilot))
    planned = plan(work)
    tallies = measure(work, execution)
    for tally in tallies:
        raise_failure(tally)
    return from_tallies(planned, tallies, thresholds)
