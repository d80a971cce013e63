"""The public entry to the closed forms."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from sim.learning.methods.catalogue import MethodSpec, resolve_methods
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.cell import Task
from sim.model.method import Method, Relation
from sim.model.partition import Grouping, check_partition
from sim.model.scale import resolve_scale
from sim.model.sizes import Sizes, check_sizes
from sim.model.traits import NO_TRAITS, Particulars, Traits, TraitsSpec, make_traits
from sim.support.checks import InputError, Matrix, Numbers, Scalar
from sim.support.exactness import intended
from sim.support.numeric import Arithmetic, NumberType, Vector
from sim.theory.errors import as_array


def check_formulas(task: Task, method: Method, sizes: Sizes, traits: Traits = NO_TRAITS) -> None:
    """Refuse a task, a method, sizes or traits that no closed form covers."""
    method.check_traits(task, traits)
    lacking = None
    if not task.has_formula:
        lacking = f"task {task.name} has no closed form"
    elif not method.has_formula(task):
        lacking = f"method {method.name} has no closed form"
    elif method.form.relation is not Relation.EQUAL:
        lacking = f"method {method.name} has only a bound or a rate, which does not say what its errors are"
    elif traits.change_the_model and (
        what := task.uncovered(traits) or method.uncovered(task.particulars(traits, float))
    ):
        lacking = f"no closed form of method {method.name} in task {task.name} covers {what}"
    if lacking:
        raise InputError(
            f"{lacking}. Measure it with sim.simulate or sim.measure_game (on the command line, errors=measured)"
        )
    task.check_sizes(sizes)


def _check_least_norm(task: Task, method: Method, sizes: Sizes, given: Particulars, traits: Traits) -> None:
    for n in sizes:
        task.check_finite(n, "a player")
    if not task.has_least_norm_formula(sizes) or traits.change_the_model or method.uncovered(given):
        raise InputError(
            "with fewer records than features, the closed forms cover only the built-in fixed weights, with no "
            "task.covariance, privacy or offsets. Measure it with sim.simulate"
        )


def expected_errors(
    sizes: Iterable[int],
    r: Scalar | None = None,
    sigma2: Scalar | None = None,
    mu_e: Scalar | None = None,
    *,
    method: MethodSpec = "uniform",
    task: TaskSpec = "mean",
    partition: Grouping = "grand",
    w: Numbers | None = None,
    v: Matrix | None = None,
    exact: bool = False,
    traits: TraitsSpec | None = None,
    privacy: Numbers | None = None,
    offsets: Numbers | None = None,
) -> Vector:
    """Each player's expected error, from the closed forms.

    Parameters
    ----------
    sizes : list of int
        Each player's number of records.
    r, sigma2, mu_e : number, optional
        At most two of the ratio r = μ_e/σ², the variance of true parameters and the mean noise variance.
        r is 10 and σ² is 1 when nothing else fixes them.
    method : "local", "uniform", "coarse", "fine", or your own with a `theory`
    task : "mean", "regression", a Regression, or your own with `local_error` and `bias_unit`
    partition : "grand", "local" or lists of players
    w : number or list, optional
        Each player's weight on its own estimate in coarse federation. The best by default.
    v : matrix, optional
        Row j is player j's weights in fine federation. The best by default.
    exact : bool
        Return `fractions.Fraction` values in place of floats.
    traits : dict, optional
        Named numbers for your own code: one for all players, or one for each.
    privacy, offsets : number or list, optional
        The variance of the noise on each coefficient that a player sends, and the mean of its true coefficients.

    Returns
    -------
    ndarray
        One error a player.
    """
    counts = check_sizes(sizes)
    scale = resolve_scale(r, sigma2, mu_e)
    chosen_task = resolve_task(task)
    coalitions = check_partition(partition, len(counts))
    (chosen_method,) = resolve_methods([method], coalitions, w, v)
    chosen_traits = make_traits(len(counts), traits, privacy, offsets)
    is_short = min(counts) < chosen_task.least_size
    check_formulas(chosen_task, chosen_method, (chosen_task.least_size,) if is_short else counts, chosen_traits)
    number: NumberType[Arithmetic] = Fraction if exact else float
    n = as_array(counts, number)
    given = chosen_task.particulars(chosen_traits, number)
    chosen_method = chosen_method.at(scale, chosen_task)
    if is_short:
        _check_least_norm(chosen_task, chosen_method, counts, replace(given, spanned=n), chosen_traits)
        local_errors, spanned = chosen_task.least_norm_errors(n, scale, number)
        given = replace(given, spanned=spanned)
    else:
        local_errors = chosen_task.local_error(n, number(scale.mu_e))
    errors = chosen_method.errors(coalitions, n, local_errors, chosen_task.bias_unit(scale, number), given)
    return np.array(list(map(intended, errors)), dtype=object) if exact else errors
