"""The public entry to the closed forms."""

from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from sim.model.checks import InputError, choice
from sim.model.methods import CLOSED_FORM, Weighted, resolve_methods
from sim.model.partition import check_partition
from sim.model.scale import resolve_scale
from sim.model.sizes import Sizes, check_sizes
from sim.model.tasks import Mean, Regression, check_fittable, resolve_task
from sim.theory.errors import Number, as_array, bias_unit, local_error, partition_errors


def closed_form_task(task: Any, sizes: Sizes) -> Mean | Regression:
    found = resolve_task(task)
    if not isinstance(found, Mean | Regression):
        raise InputError(
            f"task {found.name} has no closed form. Measure it with sim.simulate or sim.measure_game "
            "(on the command line, errors=measured)"
        )
    check_fittable(found, sizes)
    return found


def expected_errors(
    sizes: Any,
    r: Any = None,
    sigma2: Any = None,
    mu_e: Any = None,
    *,
    method: str = "uniform",
    task: Any = "mean",
    partition: Any = "grand",
    w: Any = None,
    v: Any = None,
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
    method : {"local", "uniform", "coarse", "fine"}
    task : "mean", "regression" or Regression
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
    sizes, scale = check_sizes(sizes), resolve_scale(r, sigma2, mu_e)
    task, partition = closed_form_task(task, sizes), check_partition(partition, len(sizes))
    (weighted,) = resolve_methods(choice("method", method, CLOSED_FORM), partition, w, v)
    assert isinstance(weighted, Weighted)
    number: Number = Fraction if exact else float
    n = as_array(sizes, number)
    local = local_error(task, n, number(scale.mu_e))
    errors: NDArray[Any] = partition_errors(weighted, partition, n, local, bias_unit(task, scale, number))
    return errors
