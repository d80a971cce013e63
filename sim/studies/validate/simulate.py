"""The public entries to the simulator."""

import hashlib
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Unpack

import numpy as np
import pandas as pd

from sim.learning.fit.catalogue import LearnerSpec, resolve_learner
from sim.learning.methods.catalogue import MethodSpec
from sim.learning.sweeps import Grid
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.cell import Cell, Learner
from sim.model.checked_cell import Draws, make_cell
from sim.model.partition import Grouping
from sim.model.scale import scale_of_simulation
from sim.montecarlo.assembly import assemble
from sim.montecarlo.engine import measure, raise_failures
from sim.montecarlo.job import DEFAULT_PILOT, Job
from sim.montecarlo.plan import check_rows, make_plan
from sim.montecarlo.statistics.built_in import Quantiles, Replicates
from sim.montecarlo.statistics.measures import resolve_measures
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.montecarlo.table import simulate_table
from sim.runtime.execution import resolve_execution
from sim.studies.shared.grid import Fittings, label_of, learner_columns, with_settings
from sim.studies.shared.keys import Keys
from sim.support.checks import Code, InputError, Matrix, Numbers, Scalar, choice
from sim.support.numeric import Floats
from sim.support.plugin_files import forget_imports
from sim.theory.weights import CLOSED_FORM

MAX_LOSS_BYTES = 4 * 10**9


def simulate(
    sizes: Iterable[int] | Iterable[Iterable[int]],
    r: Numbers | None = None,
    sigma2: Numbers | None = None,
    mu_e: Numbers | None = None,
    *,
    task: TaskSpec | Iterable[TaskSpec] = "mean",
    methods: MethodSpec | Iterable[MethodSpec] = CLOSED_FORM,
    partition: Grouping | Iterable[Grouping] = "grand",
    w: Numbers | Matrix | None = None,
    v: Matrix | Iterable[Matrix] | None = None,
    learner: LearnerSpec | Iterable[LearnerSpec] | None = None,
    baseline: MethodSpec | None = None,
    quantiles: Numbers | None = None,
    aggregate: str | Iterable[str] | None = None,
    measures: Code | Iterable[Code] | None = None,
    delta: Numbers | None = None,
    replicates: Numbers | None = None,
    precision: Numbers | None = None,
    pilot: int | Iterable[int] = DEFAULT_PILOT,
    alpha: float = Thresholds.alpha,
    tolerance: float = Thresholds.tolerance,
    seed: int | Iterable[int] = 0,
    jobs: int | None = None,
    backend: str = "auto",
    address: str | None = None,
    **draws: Unpack[Draws],
) -> pd.DataFrame:
    """Draw hospitals and their records, fit and federate, and judge each player's error against the theory.

    A list is a grid axis for every argument that takes one value, as in `noise=["normal", "laplace"]`, and for a
    setting whose default is a number or a word, as in `learner={"name": "ridge", "alpha": [1, 10]}`. An argument that
    takes a value for each player is swept by a list of lists. Each swept argument and setting is a column.

    Parameters
    ----------
    sizes : list of int
        Each player's number of records.
    r, sigma2, mu_e : number, optional
        At most two of them. r is 10 and σ² is 1 when nothing else fixes them. μ_e may be 0.
    task : "mean", "regression", "logistic", Regression, Logistic or your own
    methods : list
        Names, `FedAvg` settings or your own functions. `{"name": f, "a": 0.1}` gives one its settings.
    partition : "grand", "local", "optimal" or lists of players
    w, v : optional
        Your own weights for coarse and for fine federation, as in `expected_errors`.
    learner : "ridge", "lasso", "huber", a scikit-learn estimator or a function, optional
    baseline : method, optional
        Adds each row's paired difference from this method: `diff`, `diff_se`, `harmed`, `pairs` and `comparison`.
    quantiles : list of float, optional
        Adds these quantiles of the loss, as `quantile_0.5` and so on, each with its 95% interval.
    aggregate : "weighted", "unweighted" or a trait's name, or a list of these, optional
        A row for each of these means over the players, in place of a row for each player. A trait holds the weights.
    measures : list, optional
        "squared_bias", "variance", or your own functions (models, theta). Each adds its column and its `_se`.
    delta : float or list, optional
        The chances at which a method's `tail` bound is judged; 0.05 by default.
    replicates : int
        100,000 by default. With a learner, or a task that is not batched, it is 5,000, or 20,000 if there is a theory
        to judge. With `precision` it is the cap (10⁸).
    precision : float, optional
        Run until every row's se/measured is at most this.
    pilot : int
        The replicates on which the coarse and fine weights are tuned, where no formula gives them.
    alpha, tolerance : float
        The chance of any false `disagree`, and the largest se/theory that can give `agree`.
    seed : int
    jobs, backend, address
        Workers (all cores by default); "auto", "threads", "processes", "dask" or "slurm"; a Dask scheduler.
    **draws
        sampler, population, prior, prior_df, noise, noise_df, noise_variance, noise_spread, feature_spread,
        feature_shift, clusters, correlation, traits, privacy and offsets, as on the command line. prior, noise and
        noise_variance take a frozen SciPy distribution too.

    Returns
    -------
    DataFrame
        One row for each cell, method and player, with the columns of a `validate` run.
    """
    forget_imports()
    thresholds = Thresholds(alpha, tolerance)
    entries = with_settings("methods", methods, {})
    also = [*Quantiles.asked_for(quantiles), *resolve_measures(measures)]
    execution = resolve_execution(backend, jobs, address)
    model: Keys = {"sizes": sizes, "r": r, "sigma2": sigma2, "mu_e": mu_e, "task": task, "partition": partition}
    measuring: Keys = {"w": w, "v": v, "learner": learner, "replicates": replicates, "precision": precision}
    keys = model | measuring | {"pilot": pilot, "seed": seed, **draws}
    keys = {key: list(value) if isinstance(value, Iterator) else value for key, value in keys.items()}
    fittings = Fittings()

    def job_at(values: Keys, labels: Keys) -> Job:
        own: Keys = keys | values
        columns = {key.replace("_df", ".df"): label_of(value) for key, value in labels.items()}
        chosen_task, fitter = fittings.of(own["task"], own["learner"])
        scale = scale_of_simulation(own["r"], own["sigma2"], own["mu_e"])
        cell = make_cell(own["sizes"], scale, chosen_task, **{key: own[key] for key in draws})
        return assemble(
            cell,
            entries,
            also=also,
            partition=settled(own["partition"], cell, fitter),
            w=own["w"],
            v=own["v"],
            learner=fitter,
            replicates=own["replicates"],
            precision=own["precision"],
            pilot=own["pilot"],
            seed=own["seed"],
            baseline=baseline,
            aggregate=aggregate,
            delta=delta,
            labels=columns | learner_columns(fitter),
        )

    work = list(filter(DistinctJobs().is_new, itertools.starmap(job_at, Grid(keys, list(keys)))))
    table = simulate_table(work, make_plan(work, thresholds), execution).or_raise()
    if words := failure_warning(table):
        warnings.warn(words, stacklevel=2)
    return table


def settled(
    partition: Grouping, cell: Cell, learner: Learner | None, method: MethodSpec = "uniform", cost: Code = "weighted"
) -> Grouping:
    """The partition, with "optimal" worked out. This is all that the simulator asks of the games."""
    if isinstance(partition, str) and choice("partition", partition, ("grand", "local", "optimal")) == "optimal":
        from sim.game.game import optimum_of

        if cell.population is not None:
            raise InputError(f"partition=optimal needs a closed form, and none covers {cell.population.who}")
        if not cell.scale.mu_e:
            raise InputError("partition=optimal is that of a game, which needs a mu_e above 0")
        return optimum_of(cell, learner, method, cost)
    return partition


class DistinctJobs:
    """A sweep may name one job twice, as `r=[1,1]` does. Equal jobs with different labels each keep their rows."""

    def __init__(self) -> None:
        self._seen: set[object] = set()
        self._rows = 0

    def is_new(self, job: Job) -> bool:
        labels = (value for key, value in job.labels.items() if key != "profile")
        identity = (hashlib.sha256(f"{job.keys}{job.length}".encode()).digest(), *labels)
        if identity in self._seen:
            return False
        self._seen.add(identity)
        self._rows += len(job.methods) * job.rows
        check_rows(self._rows)
        return True


def failure_warning(table: pd.DataFrame) -> str | None:
    """What a user must know if some fits failed."""
    lost = table[table["failed"] > 0]
    if lost.empty:
        return None
    used = (lost["replicates"] - lost["failed"]).groupby(lost["method"], sort=False).min()
    counts = ", ".join(f"{count:,} under {method}" for method, count in used.head(8).items())
    return (
        f"in {len(lost):,} of {len(table):,} rows a fit failed, and those replicates are left out of the row's mean. "
        f"Of up to {lost['replicates'].max():,} replicates, a mean rests on as few as {counts} (columns `failed` and "
        "`used`). That may bias a mean, so a verdict or a comparison is left open wherever they could change it."
    )


def losses(
    sizes: Iterable[int],
    r: Scalar | None = None,
    sigma2: Scalar | None = None,
    mu_e: Scalar | None = None,
    *,
    task: TaskSpec = "mean",
    methods: MethodSpec | Iterable[MethodSpec] = CLOSED_FORM,
    partition: Grouping = "grand",
    w: Numbers | None = None,
    v: Matrix | None = None,
    learner: LearnerSpec | None = None,
    replicates: float | None = None,
    pilot: int = DEFAULT_PILOT,
    seed: int = 0,
    jobs: int | None = None,
    backend: str = "auto",
    address: str | None = None,
    **draws: Unpack[Draws],
) -> Floats:
    """The loss in every replicate of one cell, for any analysis of your own.

    The parameters are those of `simulate`, whose `measured` is the mean of these at the same seed. All methods see
    the same draws, so their losses can be paired. The limit is 4 GB, at 8 bytes a loss.

    Returns
    -------
    ndarray [method, player, replicate]
        NaN where a fit failed. A method that is named twice appears once.
    """
    forget_imports()
    cell = make_cell(sizes, scale_of_simulation(r, sigma2, mu_e), resolve_task(task), **draws)
    fitter = resolve_learner(learner, cell.task)
    job = assemble(
        cell,
        with_settings("methods", methods, {}),
        statistic=Replicates(),
        partition=settled(partition, cell, fitter),
        w=w,
        v=v,
        learner=fitter,
        replicates=replicates,
        pilot=pilot,
        seed=seed,
    )
    shape = (len(job.methods), len(cell.sizes), job.length.replicates)
    size = 8 * math.prod(shape)
    if size > MAX_LOSS_BYTES:
        raise InputError(
            f"these losses would take {size / 1e9:,.1f} GB of memory, and the limit is {MAX_LOSS_BYTES / 1e9:g} GB. "
            "Ask for fewer replicates, or use sim.simulate with baseline and quantiles, which keeps none"
        )
    (tally,) = measure([job], resolve_execution(backend, jobs, address))
    raise_failures([tally])
    every = np.empty(shape)
    for method in range(len(job.methods)):
        steps = tally.finished(method)
        np.concatenate(list(steps), axis=1, out=every[method])
        # Each method's steps are freed once they are copied.
        steps[:] = None
    failed = int(np.isnan(every).sum())
    if failed:
        warnings.warn(f"{failed:,} of {every.size:,} losses are NaN, as a fit failed", stacklevel=2)
    return every
