"""What the closed forms predict for a job's rows, and where a z test of that cannot be trusted."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.learning.methods.weighted import Local, Uniform
from sim.model.aggregates import Aggregate, aggregated
from sim.model.cell import Cell
from sim.model.distributions import LEAST_DF
from sim.model.fits import Basis
from sim.model.method import Method, Relation
from sim.model.traits import Particulars
from sim.montecarlo.job import Job
from sim.montecarlo.sampling.weighing import Weighing
from sim.montecarlo.statistics.verdicts import LEAST_REPLICATES
from sim.support.numeric import Floats, Objects
from sim.theory import least_norm

_LEAST_PENALTY = 1e-3
_NEVER_JUDGED = "a rate is never judged, as no finite sweep can refute it"


class Prediction(NamedTuple):
    """For each row: the theorem's value or NaN; what the papers' formula gives regardless; and any doubt."""

    theory: Floats
    standard: Floats
    doubt: str | Objects


def standard_basis(cell: Cell) -> Basis:
    """The task's local errors and bias unit if every site's noise were the same."""
    if cell.is_short:
        errors, spanned = cell.task.least_norm_errors(np.array(cell.sizes, dtype=float), cell.scale, float)
        return Basis(errors, cell.task.bias_unit(cell.scale, float), spanned=spanned)
    local_errors = cell.task.local_error(np.array(cell.sizes, dtype=float), float(cell.scale.mu_e))
    return Basis(local_errors, cell.task.bias_unit(cell.scale, float))


def formula_basis(cell: Cell) -> Basis:
    """The task's local errors and bias unit, with each site's own noise."""
    basis = standard_basis(cell)
    if cell.noise_factors is None:
        return basis
    return Basis(basis.local_errors * cell.noise_factors, basis.bias_unit)


def predict(job: Job, method: Method) -> Prediction:
    """The prediction of one of the job's `theorems`."""
    form = method.form
    by_player = _as_stated(job, method) if form.holds_everywhere else _from_formulas(job, method)
    if form.relation is Relation.EQUAL:
        return _over(job.aggregates, by_player)
    nothing = np.full(len(job.cell.sizes), np.nan)
    theory = by_player.theory.copy()
    doubt = np.full(len(theory), by_player.doubt, dtype=object)
    if form.relation in (Relation.TAIL, Relation.RATE):
        doubt[~np.isnan(theory)] = _NEVER_JUDGED if form.relation is Relation.RATE else ""
    for player in _left_alone(job, method):
        theory[player], doubt[player] = np.nan, "the theorem is not about a player who is alone"
    if form.relation is Relation.TAIL and job.aggregates:
        theory, doubt[:] = nothing, "a bound on each player's tail says nothing of their mean's"
    return _over(job.aggregates, Prediction(theory, nothing, doubt))


def predicted_variances(job: Job, method: Method) -> Floats:
    """For fixed weights, Σ_i v_ji²·e_i and the privacy noise, for each row. The rest of its theory is squared bias."""
    cell = job.cell
    fixed = method if method.has_fixed_weights else method.nearest
    if fixed is None or not (job.has_formula and method.has_formula(cell.task)) or cell.feature_shifts:
        return np.full(job.rows, np.nan)
    basis = formula_basis(cell)
    given = cell.particulars(basis.local_errors, float)
    weights = Weighing(cell, basis).weights(fixed, job.partition)
    assert weights is not None
    own = basis.local_errors if given.actual is None else given.actual
    if basis.spanned is not None:
        own = least_norm.variances(own, basis.bias_unit, basis.spanned)
    sent = np.zeros(len(own)) if given.sent is None else given.sent
    squares = (weights.row(j) ** 2 for j in range(len(own)))
    variances = np.array([row @ (own + sent) - row[j] * sent[j] for j, row in enumerate(squares)])
    return aggregated(job.aggregates, variances * cell.loss_factors(float))


def _over(aggregates: Sequence[Aggregate], prediction: Prediction) -> Prediction:
    """An aggregate's theory is the same mean of its players' theories, and it has any doubt that one of them has."""
    theory, standard, doubt = prediction
    if aggregates and not isinstance(doubt, str):
        doubt = np.array([max(doubt[list(each.players)]) for each in aggregates], dtype=object)
    return Prediction(aggregated(aggregates, theory), aggregated(aggregates, standard), doubt)


def _left_alone(job: Job, method: Method) -> list[int]:
    """The players to whom neither the method nor its theorem is applied."""
    return [] if method.acts_alone else [coalition[0] for coalition in job.partition if len(coalition) == 1]


def _as_stated(job: Job, method: Method) -> Prediction:
    """A theorem that rests on no formula of the task's is judged in any setting."""
    cell = job.cell
    nothing = np.full(len(cell.sizes), np.nan)
    traits = Particulars(cell.traits.arrays())
    theory = method.errors(job.partition, np.array(cell.sizes, dtype=float), nothing, np.nan, traits)
    doubt = np.full(len(theory), "", dtype=object)
    heavy = set(heavy_tailed(job))
    for coalition in job.partition:
        if not heavy.isdisjoint(coalition):
            doubt[list(coalition)] = "the losses have too heavy a tail for a z test"
    if alone := _left_alone(job, method):
        local = _from_formulas(job, Local())
        theory[alone] = local.theory[alone]
        doubt[alone] = np.full(len(theory), local.doubt, dtype=object)[alone]
    return Prediction(theory, nothing, doubt)


def _from_formulas(job: Job, method: Method) -> Prediction:
    cell, task = job.cell, job.cell.task
    nothing = np.full(len(cell.sizes), np.nan)
    if job.is_least_norm and not job.has_formula:
        return Prediction(nothing, nothing, "no closed form covers so few records in this setting")
    if not task.has_formula or (cell.is_short and job.learner is not None):
        return Prediction(nothing, nothing, f"no closed form covers {job.fitter_name}")
    n = np.array(cell.sizes, dtype=float)
    basis = standard_basis(cell)
    nearest = method if method.has_formula(task) else method.nearest
    standard = nothing
    if nearest is not None:
        traits = Particulars(cell.traits.arrays(), spanned=basis.spanned)
        standard = nearest.errors(job.partition, n, basis.local_errors, basis.bias_unit, traits)
    if job.learner is not None:
        return Prediction(nothing, standard, f"no closed form covers {job.fitter_name}")
    if not method.has_formula(task):
        return Prediction(nothing, standard, f"no closed form covers method {method.name}")
    breaks_assumptions = cell.noise_factors or cell.clusters or cell.features_differ or cell.traits.change_the_model
    if breaks_assumptions or cell.population or cell.is_short or heavy_tailed(job):
        return _with_departures(job, method, n, standard)
    return Prediction(standard, standard, "")


def heavy_tailed(job: Job) -> list[int]:
    """The players whose estimates or parameters have too heavy a tail for a z test."""
    cell = job.cell
    # A run that is too short for any test is spared the population's trial.
    is_tested = job.length.replicates >= LEAST_REPLICATES
    if cell.prior.df < LEAST_DF or cell.heavy_noise or (is_tested and cell.has_heavy_population):
        return list(range(len(cell.sizes)))
    if job.is_least_norm:
        made = (fit for fit in job.fits_used(job.methods) if len(fit) > 1 or fit[0] not in job.unmade)
        return sorted({i for fit in made if not cell.task.is_light(job.size_of(fit)) for i in fit})
    if job.learner is None:
        return [i for i, n in enumerate(cell.sizes) if n < cell.task.light_size]
    # With no penalty to speak of, a learner may be least squares, and have its tails.
    penalty = job.learner.settings.get("alpha")
    is_penalised = isinstance(penalty, int | float) and penalty >= _LEAST_PENALTY
    return [] if is_penalised else [i for i, n in enumerate(cell.sizes) if not cell.task.is_light(n)]


def _with_departures(job: Job, method: Method, n: Floats, standard: Floats) -> Prediction:
    """The prediction for a cell that breaks an assumption of the papers, or has a heavy tail."""
    cell = job.cell
    basis = formula_basis(cell)
    given = cell.particulars(basis.local_errors, float, basis.spanned)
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
    uses_short = weights.count_marked(np.array([not cell.task.is_light(size) for size in cell.sizes], dtype=float)) > 0
    doubt = np.full(len(n), "", dtype=object)
    near = "n within 4 of dim" if cell.is_short else "n <= dim + 4"
    doubt[uses_short] = f"a member with weight has {near}, too heavy a tail for a z test"
    if cell.prior.df < LEAST_DF:
        # A method that acts on a lone player may shrink it, and its loss then has θ's tail.
        has_bias = is_biased | (method.acts_alone and basis.bias_unit > 0)
        doubt[has_bias] = f"prior {cell.prior.label} has too heavy a tail for a z test"
    if cell.heavy_noise:
        doubt[:] = f"{cell.heavy_noise} has too heavy a tail for a z test"
    if cell.population is not None:
        rests_on_theta = weights.borrows | method.acts_alone
        theory[rests_on_theta] = np.nan
        doubt[rests_on_theta] = f"no closed form covers {cell.population.who}"
    if uncovered := method.uncovered(given):
        theory[is_biased] = np.nan
        doubt[is_biased] = f"no closed form covers {uncovered}"
    return Prediction(theory, standard, doubt)
