"""Expected errors. The type of number (`float`, or an exact fraction) is an argument."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sim.federation.weights import pool_error, pool_terms, split, sum_of_others
from sim.model.checks import exact
from sim.model.methods import Weighted
from sim.model.partition import Partition
from sim.model.scale import Scale
from sim.model.tasks import Regression, Task, WithIntercept

Number = Callable[[Any], Any]


def as_array(values: Sequence[Any], number: Number) -> Any:
    if number is float:
        return np.array(values, dtype=float)
    return np.array([number(value) for value in values], dtype=object)


def local_error(task: Task, n: Any, mu_e: Any) -> Any:
    """e = μ_e/n for the mean; μ_e·D/(n − D − 1) for least squares, with D − 2/n above if one is an intercept."""
    if isinstance(task, WithIntercept):
        return mu_e * (n * task.dim - 2) / (n * (n - task.dim - 1))
    return mu_e * task.dim / (n - task.dim - 1) if isinstance(task, Regression) else mu_e / n


def bias_unit(task: Task, scale: Scale, number: Number = float) -> Any:
    """b = σ² for the mean, and Σ_d Σ_dd·σ_d² for regression."""
    if not isinstance(task, Regression) or (task.variances is None and task.covariance is None):
        return number(scale.sigma2) * task.dim
    total = sum(
        (1 if task.covariance is None else exact("task.covariance", task.covariance[d][d]))
        * (scale.sigma2 if task.variances is None else exact("task.variances", task.variances[d]))
        for d in range(task.dim)
    )
    return number(total)


def member_error(method: str, n: Any, e: Any, b: Any, mass: Any, scatter: Any, w: Any = None) -> Any:
    """err = s²·e + (1 − s)²·T, beside others whose `pool_terms` sum to `mass` and `scatter`."""
    pool = pool_error(b, mass, scatter)
    own, rest = split(method, n, e, mass, pool, w)
    return own * own * e + rest * rest * pool


def coalition_errors(method: str, n: Any, e: Any, b: Any, w: Any = None) -> Any:
    """The errors in one coalition, whose members run along the first axis."""
    if len(n) == 1 or method == "local":
        return e
    weight, square = pool_terms(method, n, e, b)
    return member_error(method, n, e, b, sum_of_others(weight), sum_of_others(square), w)


def matrix_errors(v: Any, e: Any, b: Any) -> Any:
    """err_j = Σ_i v_ji²·e_i + b·(Σ_{i≠j} v_ji² + (1 − v_jj)²), for any weights whose rows sum to 1."""
    return (v * v) @ e + b * ((v - np.eye(len(e), dtype=int)) ** 2).sum(axis=1)


def partition_errors(method: Weighted, partition: Partition, n: Any, e: Any, b: Any) -> Any:
    """Every player's error, in the type of number that `e` holds."""
    if method.v is not None:
        return matrix_errors(np.array(method.v, dtype=e.dtype), e, b)
    w = None if method.w is None else np.array(method.w, dtype=e.dtype)
    errors = e.copy()
    for coalition in partition:
        if len(coalition) > 1:
            at = np.array(coalition)
            errors[at] = coalition_errors(method.name, n[at], e[at], b, None if w is None else w[at])
    return errors
