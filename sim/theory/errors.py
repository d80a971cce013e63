"""Expected errors, written once for floats, exact fractions and symbols."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from sim.model.traits import NO_PARTICULARS, Particulars
from sim.model.weights import Weighting
from sim.support.numeric import Constant, Number, NumberType, Vector
from sim.theory import least_norm
from sim.theory.related import best_shares, error_of_pool, has_related_weights
from sim.theory.weights import Shares, coalition_shares, pool_error, pool_terms, shares_with_empty, split, sum_of_others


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


def matrix_errors(v: Vector, e: Vector, b: Constant, given: Particulars = NO_PARTICULARS) -> Vector:
    """err_j = v_jj²·e_j + Σ_{i≠j} v_ji²·(e_i + sent_i) + dᵀ·G·d, for any weights whose rows sum to 1.

    d is v_j less the unit vector at j. G = b·K + offset_unit·m·mᵀ, for correlations K and offsets m.
    """
    if given.spanned is not None:
        return least_norm.matrix_errors(v, e, b, given.spanned)
    eye = np.eye(len(e), dtype=int)
    d = v - eye
    errors = (v * v) @ (e if given.actual is None else given.actual) + (d**2).sum(axis=1) * b
    if given.sent is not None:
        errors = errors + (v * v * (1 - eye)) @ given.sent
    if given.offsets is not None:
        errors = errors + (d @ given.offsets) ** 2 * given.offset_unit
    if given.clusters is not None:
        together = np.equal.outer(given.clusters, given.clusters) - eye
        errors = errors + ((d @ together) * d).sum(axis=1) * b * given.correlation
    return np.asarray(errors)


def particular_errors(
    weighting: Weighting, n: Vector, e: Vector, b: Constant, given: Particulars, w: Vector | None = None
) -> Vector:
    """`matrix_errors` for a weighting's weights, in a time that is linear in the members."""
    actual = e if given.actual is None else given.actual
    if len(n) == 1 or not weighting.federates:
        return actual
    if given.spanned is not None:
        return least_norm.coalition_errors(weighting, n, e, b, given.spanned, w)
    if w is None and has_related_weights(weighting, given):
        return _least_errors(weighting, n, actual, b, given)
    return _errors_of(coalition_shares(weighting, n, actual, b, w, given.sent), actual, b, given)


def errors_with_empty(weighting: Weighting, n: Vector, e: Vector, b: Constant, given: Particulars) -> Vector:
    """`particular_errors` where a size may be 0. With no records and no shared model, the error is infinite."""
    if has_related_weights(weighting, given):
        return np.where(n.sum(axis=0) == 0, np.inf, _least_errors(weighting, n, e, b, given))
    shares = shares_with_empty(weighting, n, e, b, given.sent)
    return np.where((n == 0) & (shares.own != 0), np.inf, _errors_of(shares, e, b, given))


def _errors_of(shares: Shares, e: Vector, b: Constant, given: Particulars) -> Vector:
    pool = error_of_pool(shares.weight, shares.mass, e if given.sent is None else e + given.sent, b, given)
    return np.asarray(shares.own**2 * e + shares.rest**2 * pool)


def _least_errors(weighting: Weighting, n: Vector, e: Vector, b: Constant, given: Particulars) -> Vector:
    own, rest, pool = best_shares(weighting, n, e, b, given)
    return np.asarray(own**2 * e + rest**2 * pool.error)
