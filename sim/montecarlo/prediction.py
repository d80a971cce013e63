"""What the closed forms predict for a job's rows, and where a z test of that cannot be trusted."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.learning.methods.weighted import Uniform
from sim.model.aggregates import Aggregate, aggregated
from sim.model.cell import Cell
from sim.model.fits import Basis
from sim.model.method import Method
from sim.model.traits import Particulars
from sim.montecarlo.job import Job
from sim.support.numeric import Floats, Objects

# A distribution needs moments up to this order for a z test on its squared errors.
_LEAST_DF = 5


class Prediction(NamedTuple):
    """For each player: the closed form or NaN; what the papers' formula gives regardless; and any doubt."""

    theory: Floats
    standard: Floats
    doubt: str | Objects


def standard_basis(cell: Cell) -> Basis:
    """The task's local errors and bias unit if every site's noise were the same."""
    local_errors = cell.task.local_error(np.array(cell.sizes, dtype=float), float(cell.scale.mu_e))
    return Basis(local_errors, cell.task.bias_unit(cell.scale, float))


def formula_basis(cell: Cell) -> Basis:
    """The task's local errors and bias unit, with each site's own noise."""
    basis = standard_basis(cell)
    if cell.noise_factors is None:
        return basis
    return Basis(basis.local_errors * cell.noise_factors, basis.bias_unit)


def predict(job: Job) -> list[Prediction]:
    """One prediction for each of the job's methods, with an entry for each of its rows."""
    return [_over(job.aggregates, prediction) for prediction in _for_players(job)]


def _over(aggregates: Sequence[Aggregate], prediction: Prediction) -> Prediction:
    """An aggregate's theory is the same mean of its players' theories, and it has any doubt that one of them has."""
    theory, standard, doubt = prediction
    if aggregates and not isinstance(doubt, str):
        doubt = np.array([max(doubt[list(each.players)]) for each in aggregates], dtype=object)
    return Prediction(aggregated(aggregates, theory), aggregated(aggregates, standard), doubt)


def _for_players(job: Job) -> list[Prediction]:
    cell, task = job.cell, job.cell.task
    nothing = np.full(len(cell.sizes), np.nan)
    if not task.has_formula or min(cell.sizes) < task.least_size:
        return [Prediction(nothing, nothing, f"no closed form covers {job.fitter_name}")] * len(job.methods)
    n = np.array(cell.sizes, dtype=float)
    basis = standard_basis(cell)
    breaks_assumptions = cell.noise_factors or cell.clusters or cell.features_differ or cell.traits.change_the_model
    is_standard = not breaks_assumptions and not heavy_tailed(job)
    traits = Particulars(cell.traits.arrays())
    predictions = []
    for method in job.methods:
        nearest = method if method.has_formula(task) else method.nearest
        standard = (
            nothing
            if nearest is None
            else nearest.errors(job.partition, n, basis.local_errors, basis.bias_unit, traits)
        )
        if job.learner is not None:
            predictions.append(Prediction(nothing, standard, f"no closed form covers {job.fitter_name}"))
        elif not method.has_formula(task):
            predictions.append(Prediction(nothing, standard, f"no closed form covers method {method.name}"))
        elif is_standard:
            predictions.append(Prediction(standard, standard, ""))
        else:
            predictions.append(_with_departures(job, method, n, standard))
        if method.is_bounded:
            predictions[-1] = predictions[-1]._replace(standard=nothing)
    return predictions


def heavy_tailed(job: Job) -> list[int]:
    """The players whose estimates or parameters have too heavy a tail for a z test."""
    cell = job.cell
    if min(cell.prior.df, cell.noise.df) < _LEAST_DF:
        return list(range(len(cell.sizes)))
    least = cell.task.light_size if job.learner is None else 0
    return [i for i, n in enumerate(cell.sizes) if n < least]


def _with_departures(job: Job, method: Method, n: Floats, standard: Floats) -> Prediction:
    """The prediction for a cell that breaks an assumption of the papers, or has a heavy tail."""
    cell = job.cell
    basis = formula_basis(cell)
    given = cell.particulars(basis.local_errors, float)
    uncovered = "features that differ by site" if cell.feature_shifts else cell.task.uncovered(cell.traits)
    uncovered = uncovered or method.uncovered(dataclasses.replace(given, clusters=None))
    if uncovered:
        return Prediction(np.full(len(n), np.nan), standard, f"no closed form covers {uncovered}")
    theory = method.errors(job.partition, n, basis.local_errors, basis.bias_unit, given)
    if cell.feature_factors is not None:
        theory = np.array(cell.feature_factors) * theory
    # Without fixed weights, any member may have weight in any other's model, as under uniform federation.
    weights = method.weights(job.partition, n, basis.local_errors, basis.bias_unit, given) or Uniform().weights(
        job.partition, n, basis.local_errors, basis.bias_unit, given
    )
    is_biased = weights.borrows & (basis.bias_unit > 0)
    uses_short = weights.count_marked((n < cell.task.light_size).astype(float)) > 0
    doubt = np.full(len(n), "", dtype=object)
    doubt[uses_short] = "a member with weight has n <= dim + 4, too heavy a tail for a z test"
    if cell.prior.df < _LEAST_DF:
        # A method that acts on a lone player may shrink it, and its loss then has θ's tail.
        has_bias = is_biased | (method.acts_alone and basis.bias_unit > 0)
        doubt[has_bias] = f"prior {cell.prior.label} has too heavy a tail for a z test"
    if cell.noise.df < _LEAST_DF:
        doubt[:] = f"noise {cell.noise.label} has too heavy a tail for a z test"
    if uncovered := method.uncovered(given):
        theory[is_biased] = np.nan
        doubt[is_biased] = f"no closed form covers {uncovered}"
    return Prediction(theory, standard, doubt)
