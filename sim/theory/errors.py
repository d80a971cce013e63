"""Expected errors, written once for floats, exact fractions and symbols."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from sim.model.weights import Weighting
from sim.support.numeric import Constant, Number, NumberType, Vector
from sim.theory.weights import coalition_shares, pool_error, pool_terms, split, sum_of_others


def as_array(values: Sequence[int | Fraction], number: NumberType[Number]) -> Vector:
    """The values as an array of this type of number."""
    if number is float:
        return np.array(values, dtype=float)
    return np.array([number(value) for value in values], dtype=object)  # type: ignore[arg-type]


def mean_error(n: Number, mu_e: Constant) -> Number:
    """e = μ_e/n."""
    return mu_e / n


def least_squares_error(n: Number, mu_e: Constant, dim: int) -> Number:
    """e = μ_e·D/(n − D − 1)."""
    return mean_error(n - dim - 1, mu_e * dim)


def intercept_error(n: Number, mu_e: Constant, dim: int) -> Number:
    """e = μ_e·(D − 2/n)/(n − D − 1), where one of the D coefficients is an intercept."""
    return (n * dim - 2) * mu_e / (n * (n - dim - 1))


def egalitarian_bound(largest: Number, mu_e: Constant, b: Constant) -> Number:
    """2c + 1 with c = largest size / r. It bounds a coalition's error ratios in the mean task, uniform or fine."""
    return 2 * largest * b / mu_e + 1


def uniform_total(mass: Number, squares: Number, mu_e: Constant, b: Constant) -> Number:
    """Σ n·err = μ_e + b·(N − Σn²/N), for a coalition of the mean task under uniform federation."""
    return mu_e + b * (mass - squares / mass)


def member_error(
    weighting: Weighting, n: Number, e: Number, b: Constant, mass: Number, scatter: Number, w: Number | None = None
) -> Number:
    """err = s²·e + (1 − s)²·T, beside others whose `pool_terms` sum to `mass` and `scatter`."""
    pool = pool_error(b, mass, scatter)
    own, rest = split(weighting, n, e, mass, pool, w)
    return own * own * e + rest * rest * pool


def coalition_errors(weighting: Weighting, n: Vector, e: Vector, b: Constant, w: Vector | None = None) -> Vector:
    """The errors in one coalition, whose members run along the first axis."""
    if len(n) == 1 or not weighting.federates:
        return e
    weight, square = pool_terms(weighting, n, e, b)
    return member_error(weighting, n, e, b, sum_of_others(weight), sum_of_others(square), w)


def matrix_errors(v: Vector, e: Vector, b: Constant) -> Vector:
    """err_j = Σ_i v_ji²·e_i + b·(Σ_{i≠j} v_ji² + (1 − v_jj)²), for any weights whose rows sum to 1."""
    distance = ((v - np.eye(len(e), dtype=int)) ** 2).sum(axis=1)
    return np.asarray((v * v) @ e + distance * b)


def misweighted_errors(weighting: Weighting, n: Vector, e: Vector, b: float, actual: Vector) -> Vector:
    """The errors in a coalition whose weights are made from `e`, while its local errors are really `actual`."""
    shares = coalition_shares(weighting, n, e, b)
    pool = pool_error(b, shares.mass, sum_of_others(shares.weight**2 * (b + actual)))
    return np.asarray(shares.own**2 * actual + shares.rest**2 * pool)
