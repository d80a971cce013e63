"""Expected errors, written once for floats, exact fractions and symbols."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.model.task import Number
from sim.theory.weights import coalition_shares, pool_error, pool_terms, split, sum_of_others


def as_array(values: Sequence[Any], number: Number) -> Any:
    if number is float:
        return np.array(values, dtype=float)
    return np.array([number(value) for value in values], dtype=object)


def mean_error(n: Any, mu_e: Any) -> Any:
    """e = μ_e/n."""
    return mu_e / n


def least_squares_error(n: Any, mu_e: Any, dim: int) -> Any:
    """e = μ_e·D/(n − D − 1)."""
    return mu_e * dim / (n - dim - 1)


def intercept_error(n: Any, mu_e: Any, dim: int) -> Any:
    """e = μ_e·(D − 2/n)/(n − D − 1), where one of the D coefficients is an intercept."""
    return mu_e * (n * dim - 2) / (n * (n - dim - 1))


def egalitarian_bound(largest: Any, mu_e: Any, b: Any) -> Any:
    """2c + 1 with c = largest size / r. It bounds a coalition's error ratios in the mean task, uniform or fine."""
    return 2 * largest * b / mu_e + 1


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


def misweighted_errors(method: str, n: Any, e: Any, b: Any, actual: Any) -> Any:
    """The errors in a coalition whose weights are made from `e`, while its local errors are really `actual`."""
    shares = coalition_shares(method, n, e, b)
    pool = pool_error(b, shares.mass, sum_of_others(shares.weight**2 * (b + actual)))
    return shares.own**2 * actual + shares.rest**2 * pool
