"""The weights of local, uniform, coarse and fine federation.

Player j keeps a share s_j of its own estimate and takes the rest from the other members, pooled in
proportion to p_i. Sizes are n, local errors e and the bias unit b. Every function here adds only positive terms,
so that no digits are lost when one player dwarfs the rest.
"""

from typing import NamedTuple

import numpy as np

from sim.model.weights import Weighting
from sim.support.numeric import Constant, Number, Vector


class LocalWeighting(Weighting):
    """s = 1."""

    name = "local"
    federates = False

    def split(self, n: Number, e: Number, mass: Number, pool_error: Number) -> tuple[Number, Number]:
        zero = 0 * mass
        return 1 + zero, zero


class UniformWeighting(Weighting):
    """p = n and s = n/N."""

    name = "uniform"
    is_average = True
    is_modular = True

    def split(self, n: Number, e: Number, mass: Number, pool_error: Number) -> tuple[Number, Number]:
        return n / (n + mass), mass / (n + mass)


class CoarseWeighting(Weighting):
    """p = n, and the best s, which is T/(e + T) for a pool of error T."""

    name = "coarse"
    needs_local_errors = True

    def split(self, n: Number, e: Number, mass: Number, pool_error: Number) -> tuple[Number, Number]:
        return pool_error / (e + pool_error), e / (e + pool_error)


class FineWeighting(CoarseWeighting):
    """The best p, which is 1/(b + e), and the best s."""

    name = "fine"
    pools_by_size = False
    is_modular = True

    def pool_weight(self, n: Number, e: Number, b: Constant) -> Number:
        return 1 / (e + b)


LOCAL = LocalWeighting()
UNIFORM = UniformWeighting()
COARSE = CoarseWeighting()
FINE = FineWeighting()
WEIGHTINGS = {weighting.name: weighting for weighting in (LOCAL, UNIFORM, COARSE, FINE)}
CLOSED_FORM = tuple(WEIGHTINGS)


class Shares(NamedTuple):
    """For each member: s, 1 − s, its p, and the others' Σ p and Σ p²·(b + e)."""

    own: Vector
    rest: Vector
    weight: Vector
    mass: Vector
    scatter: Vector

    def apply(self, estimates: Vector) -> Vector:
        """Each member's model, from estimates[member, coefficient]. Both may have an axis of replicates last."""
        weighted = self.weight[:, None] * estimates
        others = (weighted.sum(axis=0) - weighted) / self.mass[:, None]
        return np.asarray(self.own[:, None] * estimates + self.rest[:, None] * others)

    def matrix(self) -> Vector:
        """v, whose row j holds member j's weight on every member's estimate."""
        matrix = np.outer(self.rest / self.mass, self.weight)
        np.fill_diagonal(matrix, self.own)
        return matrix


def pool_terms(weighting: Weighting, n: Number, e: Number, b: Constant) -> tuple[Number, Number]:
    """A player's p and p²·(b + e)."""
    p = weighting.pool_weight(n, e, b)
    return p, p * p * (e + b)


def pool_error(b: Constant, mass: Number, scatter: Number) -> Number:
    """T = b + Σ p²·(b + e)/(Σ p)², the error of the others' pool as an outsider sees it."""
    return scatter / (mass * mass) + b


def split(
    weighting: Weighting, n: Number, e: Number, mass: Number, pool: Number, w: Number | None = None
) -> tuple[Number, Number]:
    """s and 1 − s: the weighting's own, or s = w + (1 − w)·n/N for a given w."""
    if w is None:
        return weighting.split(n, e, mass, pool)
    return (n + w * mass) / (n + mass), (1 - w) * mass / (n + mass)


def sum_of_others(values: Vector) -> Vector:
    """Σ over i ≠ j along the first axis, for each j, without subtracting."""
    others = np.zeros_like(values)
    others[1:] = values[:-1].cumsum(axis=0)
    others[:-1] += values[:0:-1].cumsum(axis=0)[::-1]
    return others


def coalition_shares(
    weighting: Weighting, n: Vector, e: Vector, b: Constant, w: Vector | None = None, sent: Vector | None = None
) -> Shares:
    """The shares in a coalition of two or more, whose members run along the first axis.

    `sent` is what noise adds to the error of each estimate as the others see it.
    """
    weight, square = pool_terms(weighting, n, e if sent is None else e + sent, b)
    mass = sum_of_others(weight)
    scatter = sum_of_others(square)
    own, rest = split(weighting, n, e, mass, pool_error(b, mass, scatter), w)
    return Shares(own, rest, weight, mass, scatter)


def shares_with_empty(weighting: Weighting, n: Vector, e: Vector, b: Constant, sent: Vector | None = None) -> Shares:
    """`coalition_shares` where a size may be 0. That member has weight 0, whatever its `e`, and uses the pool.

    A member whose partners have no records keeps its own estimate.
    """
    is_empty = n == 0
    terms = pool_terms(weighting, n, e if sent is None else e + sent, b)
    weight, square = (np.where(is_empty, 0 * n, term) for term in terms)
    is_alone = sum_of_others(weight) == 0
    # Any mass would do where the pool is not used.
    mass = np.where(is_alone, e, sum_of_others(weight))
    scatter = sum_of_others(square)
    own, rest = split(weighting, n, e, mass, pool_error(b, mass, scatter))
    if weighting.federates:
        own = np.where(is_alone, 1, np.where(is_empty, 0, own))
        rest = np.where(is_alone, 0, np.where(is_empty, 1, rest))
    return Shares(own, rest, weight, mass, scatter)


def weight_matrix(weighting: Weighting, n: Vector, e: Vector, b: Constant) -> Vector:
    """v, whose row j holds member j's weight on every member's estimate."""
    if len(n) == 1:
        return np.ones((1, 1))
    return coalition_shares(weighting, n, e, b).matrix()
