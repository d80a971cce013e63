"""The public entry to the closed forms."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from sim.learning.methods.catalogue import MethodSpec, resolve_methods
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.method import Method
from sim.model.partition import Grouping, check_partition
from sim.model.scale import resolve_scale
from sim.model.sizes import Sizes, check_sizes
from sim.model.task import Number, Task
from sim.support.checks import InputError, Matrix, Numbers, Scalar
from sim.theory.errors import as_array


def check_formulas(task: Task, method: Method, sizes: Sizes) -> None:
    if not (task.has_formula and method.has_formula(task)):
        lacking = f"method {method.name}" if task.has_formula else f"task {task.name}"
        raise InputError(
            f"{lacking} has no closed form. Measure it with sim.simulate or sim.measure_game "
            "(on the command line, errors=measured)"
        )
    task.check_sizes(sizes)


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
) -> NDArray[Any]:
    """Each player's expected error, from the closed forms.

    Parameters
    ----------
    sizes : list of int
        Each player's number of records.
    r, sigma2, mu_e : number, optional
        At most two of the ratio r = μ_e/σ², the variance of true parameters and the mean noise variance.
        σ² is 1 when nothing else fixes it.
    method : "local", "uniform", "coarse", "fine", or your own with a `theory`
    task : "mean", "regression", a Regression, or your own with `local_error` and `bias_unit`
    partition : "grand", "local" or lists of players
    w : number or list, optional
        Each player's weight on its own estimate in coarse federation. The best by default.
    v : matrix, optional
        Row j is player j's weights in fine federation. The best by default.
    exact : bool
        Return `fractions.Fraction` values in place of floats.

    Returns
    -------
    ndarray
        One error a player.
    """
    counts, scale, chosen = check_sizes(sizes), resolve_scale(r, sigma2, mu_e), resolve_task(task)
    groups = check_partition(partition, len(counts))
    (federation,) = resolve_methods([method], groups, w, v)
    check_formulas(chosen, federation, counts)
    number: Number = Fraction if exact else float
    n = as_array(counts, number)
    local, bias = chosen.local_error(n, number(scale.mu_e)), chosen.bias_unit(scale, number)
    errors: NDArray[Any] = federation.errors(groups, n, local, bias)
    return errors
