"""What the closed forms predict for a job's rows, and where a z test of that cannot be trusted."""

from typing import Any, NamedTuple

import numpy as np

from sim.learning.methods.mixing import mix, touched
from sim.model.cell import Cell
from sim.model.method import Method, Mix
from sim.montecarlo.job import Job
from sim.support.checks import Flags, Floats

_LEAST_DF = 5


class Prediction(NamedTuple):
    """For each player: the closed form or NaN; what the papers' formula gives regardless; and any doubt."""

    theory: Floats
    standard: Floats
    doubt: Any


def formula_basis(cell: Cell, *, standard: bool = False) -> tuple[Floats, float]:
    """Local errors and the bias unit. The `standard` ones take every site's noise to be the same."""
    local = cell.task.local_error(np.array(cell.sizes, dtype=float), float(cell.scale.mu_e))
    if cell.noise_factors is not None and not standard:
        local = local * cell.noise_factors
    return local, cell.task.bias_unit(cell.scale)


def predict(job: Job) -> list[Prediction]:
    """One prediction for each of the job's methods."""
    cell, task = job.cell, job.cell.task
    nothing = np.full(len(cell.sizes), np.nan)
    if not task.has_formula or min(cell.sizes) < task.least_size:
        return [Prediction(nothing, nothing, f"no closed form covers {job.who}")] * len(job.methods)
    n, (local, bias) = np.array(cell.sizes, dtype=float), formula_basis(cell, standard=True)
    predictions = []
    for method in job.methods:
        nearest = method if method.has_formula(task) else method.nearest
        standard = nothing if nearest is None else nearest.errors(job.partition, n, local, bias)
        if job.learner is not None or not method.has_formula(task):
            gap = job.who if job.learner else f"method {method.name}"
            predictions.append(Prediction(nothing, standard, f"no closed form covers {gap}"))
        else:
            predictions.append(_covered(job, method, n, standard, bias))
    return predictions


def heavy_tailed(job: Job) -> list[int]:
    """The players whose estimates or parameters have too heavy a tail for a z test."""
    cell = job.cell
    heavy = min(cell.prior.df, cell.noise.df) < _LEAST_DF
    least = cell.task.light_size if job.learner is None else 0
    return [i for i, n in enumerate(cell.sizes) if heavy or n < least]


def _covered(job: Job, method: Method, n: Floats, standard: Floats, bias: float) -> Prediction:
    cell = job.cell
    if not (cell.noise_factors or cell.clusters or cell.features_differ or heavy_tailed(job)):
        return Prediction(standard, standard, "")
    local, doubt = formula_basis(cell)[0], np.full(len(n), "", dtype=object)
    if (theory := _errors(job, method, n, local, bias)) is None:
        return Prediction(np.full(len(n), np.nan), standard, "no closed form covers features that differ by site")
    if (weights := method.weights(job.partition, n, local, bias)) is None:
        # Any member may have weight in any other's model.
        weights = mix("uniform", job.partition, n, local, bias)
    biased, short = _federates(weights) & (bias > 0), n < cell.task.light_size
    doubt[touched(weights, short.astype(float)) > 0] = (
        "a member with weight has n <= dim + 4, too heavy a tail for a z test"
    )
    for key, distribution, rows in (("prior", cell.prior, biased), ("noise", cell.noise, slice(None))):
        if distribution.df < _LEAST_DF:
            doubt[rows] = f"{key} {distribution.label} has too heavy a tail for a z test"
    if cell.clusters is not None:
        theory[biased], doubt[biased] = np.nan, "no closed form covers correlated parameters"
    return Prediction(theory, standard, doubt)


def _errors(job: Job, method: Method, n: Floats, local: Floats, bias: float) -> Floats | None:
    """With x ~ N(0, c_i·Σ), err_j = c_j·(Σ_i v_ji²·e_i/c_i + b·(Σ_{i≠j} v_ji² + (1 − v_jj)²)). The weights ignore c."""
    cell = job.cell
    if cell.feature_shifts is not None:
        return None
    if cell.feature_factors is None:
        return np.asarray(method.errors(job.partition, n, local, bias))
    factors = np.array(cell.feature_factors)
    errors = method.errors_given(job.partition, n, local, bias, local / factors)
    return None if errors is None else factors * errors


def _federates(weights: Mix | Floats) -> Flags:
    """Who gives weight to another player."""
    return np.asarray(
        weights.pooled != 0 if isinstance(weights, Mix) else (weights != np.eye(len(weights))).any(axis=1)
    )
