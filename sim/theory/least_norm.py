"""Least squares of least norm on x ~ N(0, I), where a player may have fewer records than features.

A fit is θ's projection on the span of the records, plus noise. That span is a share γ = min(n/D, 1) of all directions,
so the local error is e = (1 − γ)·b + ν, and a fit's mean square is γ·b + ν. Under fixed weights,

    err_j = (1 − γ_j)·b + (1 − v_jj)²·γ_j·b + v_jj²·ν_j + Σ_{i≠j} v_ji²·(γ_i·b + ν_i)
"""

import numpy as np

from sim.model.weights import Weighting
from sim.support.numeric import Constant, Vector
from sim.theory.weights import Shares, split, sum_of_others


def spanned_shares(n: Vector, dim: int) -> Vector:
    """γ."""
    return np.asarray(np.minimum(n / dim, n / n))


def local_errors(n: Vector, mu_e: Constant, b: Constant, dim: int) -> Vector:
    """e, with ν = μ_e·min(n, D)/(|n − D| − 1). It is infinite within 1 of D."""
    spanned = spanned_shares(n, dim)
    return np.asarray((1 - spanned) * b + spanned * dim * mu_e / (abs(n - dim) - 1))


def shares(weighting: Weighting, n: Vector, e: Vector, b: Constant, spanned: Vector, w: Vector | None) -> Shares:
    """The best p is 1/(γ·b + ν), and the best s is (γ·b + P)/(γ·b + ν + P), for a pool of mean square P."""
    noise = e - (1 - spanned) * b
    square = spanned * b + noise
    weight = n if weighting.pools_by_size else 1 / square
    mass = sum_of_others(weight)
    scatter = sum_of_others(weight * weight * square)
    own, rest = split(weighting, n, noise, mass, spanned * b + scatter / (mass * mass), w)
    return Shares(own, rest, weight, mass, scatter)


def _errors(own: Vector, of_others: Vector, e: Vector, b: Constant, spanned: Vector) -> Vector:
    """err, given v_jj and the sum over the others."""
    unseen = (1 - spanned) * b
    return np.asarray(unseen + (1 - own) ** 2 * spanned * b + own**2 * (e - unseen) + of_others)


def coalition_errors(
    weighting: Weighting, n: Vector, e: Vector, b: Constant, spanned: Vector, w: Vector | None
) -> Vector:
    own, rest, _, mass, scatter = shares(weighting, n, e, b, spanned, w)
    return _errors(own, rest * rest * scatter / (mass * mass), e, b, spanned)


def matrix_errors(v: Vector, e: Vector, b: Constant, spanned: Vector) -> Vector:
    on_others = v * v * (1 - np.eye(len(e), dtype=int))
    return _errors(v.diagonal(), on_others @ (e + (2 * spanned - 1) * b), e, b, spanned)


def variances(e: Vector, b: Constant, spanned: Vector) -> Vector:
    """Each fit's variance given θ. Its mean is γ·θ, so its squared bias is (1 − γ)²·b."""
    return np.asarray(e - (1 - spanned) ** 2 * b)
