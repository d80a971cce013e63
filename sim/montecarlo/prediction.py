"""What the closed forms predict for a job's rows, and where a z test of that cannot be trusted."""

from typing import Any, NamedTuple

import numpy as np

from sim.federation.mixing import Mix, mix, touched
from sim.model.cell import Cell
from sim.model.checks import Flags, Floats
from sim.model.methods import Estimated, Method, OwnMethod, Pooled, Weighted
from sim.model.tasks import Mean, Regression
from sim.montecarlo.job import Job
from sim.theory.errors import bias_unit, local_error, partition_errors

_LEAST_DF = 5
_LEAST_SPARE_RECORDS = 5


class Prediction(NamedTuple):
    """For each player: the closed form or NaN; what the papers' formula gives regardless; and any doubt."""

    theory: Floats
    standard: Floats
    doubt: Any


def formula_basis(cell: Cell, *, standard: bool = False) -> tuple[Floats, float]:
    """Local errors and the bias unit. The `standard` ones take every site's noise to be the same."""
    local = local_error(cell.task, np.array(cell.sizes, dtype=float), float(cell.scale.mu_e))
    if cell.noise_factors is not None and not standard:
        local = local * cell.noise_factors
    return local, bias_unit(cell.task, cell.scale)


def predict(job: Job) -> list[Prediction]:
    """One prediction for each of the job's methods."""
    cell, task = job.cell, job.cell.task
    nothing = np.full(len(cell.sizes), np.nan)
    if not (isinstance(task, Mean) or (isinstance(task, Regression) and min(cell.sizes) > task.dim + 1)):
        subject = f"learner {job.learner.name}" if job.learner else f"task {task.name}"
        return [Prediction(nothing, nothing, f"no closed form covers {subject}")] * len(job.methods)
    n, (local, bias) = np.array(cell.sizes, dtype=float), formula_basis(cell, standard=True)
    predictions = []
    for method in job.methods:
        nearest = _nearest(method)
        standard = nothing if nearest is None else partition_errors(nearest, job.partition, n, local, bias)
        if (gap := _gap(job, method)) or nearest is None:
            predictions.append(Prediction(nothing, standard, f"no closed form covers {gap}"))
        else:
            predictions.append(_covered(job, nearest, n, standard, bias))
    return predictions


def _nearest(method: Method) -> Weighted | None:
    """The method of the papers that this one stands in for."""
    if isinstance(method, Weighted | OwnMethod):
        return method if isinstance(method, Weighted) else None
    return Weighted(method.kind if isinstance(method, Estimated) else "uniform")


def _gap(job: Job, method: Method) -> str | None:
    if job.learner is not None:
        return f"learner {job.learner.name}"
    if job.cell.features_differ:
        return "features that differ by site"
    covered = isinstance(method, Weighted) or (isinstance(method, Pooled) and isinstance(job.cell.task, Mean))
    return None if covered else f"method {method.name}"


def heavy_tailed(job: Job) -> list[int]:
    """The players whose estimates or parameters have too heavy a tail for a z test."""
    cell = job.cell
    heavy = min(cell.prior.df, cell.noise.df) < _LEAST_DF
    least = cell.task.dim + _LEAST_SPARE_RECORDS if job.least_squares and isinstance(cell.task, Regression) else 0
    return [i for i, n in enumerate(cell.sizes) if heavy or n < least]


def _covered(job: Job, method: Weighted, n: Floats, standard: Floats, bias: float) -> Prediction:
    cell = job.cell
    if not (cell.noise_factors or cell.clusters or heavy_tailed(job)):
        return Prediction(standard, standard, "")
    local = formula_basis(cell)[0]
    theory, doubt = partition_errors(method, job.partition, n, local, bias), np.full(len(n), "", dtype=object)
    weights = mix(method, job.partition, n, local, bias)
    biased = _federates(weights) & (bias > 0)
    if isinstance(cell.task, Regression):
        short = n < cell.task.dim + _LEAST_SPARE_RECORDS
        doubt[touched(weights, short.astype(float)) > 0] = (
            "a member with weight has n <= dim + 4, too heavy a tail for a z test"
        )
    for key, shape, rows in (("prior", cell.prior, biased), ("noise", cell.noise, slice(None))):
        if shape.df < _LEAST_DF:
            doubt[rows] = f"{key} {shape.label} has too heavy a tail for a z test"
    if cell.clusters is not None:
        theory[biased], doubt[biased] = np.nan, "no closed form covers correlated parameters"
    return Prediction(theory, standard, doubt)


def _federates(weights: Mix | Floats) -> Flags:
    """Who gives weight to another player."""
    return np.asarray(
        weights.pooled != 0 if isinstance(weights, Mix) else (weights != np.eye(len(weights))).any(axis=1)
    )
