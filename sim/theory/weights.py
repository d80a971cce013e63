"""The weights of local, uniform, coarse and fine federation.

Player j keeps a share s_j of its own estimate and takes the rest from the other members, pooled in
proportion to p_i. Sizes are n, local errors e and the bias unit b. Every function here takes floats,
arrays of floats, exact fractions and symbols alike, and adds only positive terms, so that no digits are lost when
one player dwarfs the rest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Shares(NamedTuple):
    """For each member: s, 1 − s, its p, and the others' Σ p and Σ p²·(b + e)."""

    own: Any
    rest: Any
    weight: Any
    mass: Any
    scatter: Any

    def apply(self, estimates: Any) -> Any:
        """Each member's model, from estimates[member, coefficient]. Both may have an axis of replicates last."""
        weighted = self.weight[:, None] * estimates
        others = (weighted.sum(axis=0) - weighted) / self.mass[:, None]
        return self.own[:, None] * estimates + self.rest[:, None] * others


class Weighting(NamedTuple):
    """p from (n, e, b); and s and 1 − s from (n, e, the others' Σ p, their pool's error T)."""

    pool: Callable[[Any, Any, Any], Any]
    split: Callable[[Any, Any, Any, Any], tuple[Any, Any]]


def _by_size(n: Any, e: Any, b: Any) -> Any:
    return n


def _best_split(n: Any, e: Any, mass: Any, pool: Any) -> tuple[Any, Any]:
    return pool / (e + pool), e / (e + pool)


WEIGHTINGS = {
    "local": Weighting(_by_size, lambda n, e, mass, pool: (1 + 0 * mass, 0 * mass)),
    "uniform": Weighting(_by_size, lambda n, e, mass, pool: (n / (n + mass), mass / (n + mass))),
    "coarse": Weighting(_by_size, _best_split),
    "fine": Weighting(lambda n, e, b: 1 / (b + e), _best_split),
}
CLOSED_FORM = tuple(WEIGHTINGS)


def pool_terms(method: str, n: Any, e: Any, b: Any) -> tuple[Any, Any]:
    """A player's p and p²·(b + e)."""
    p = WEIGHTINGS[method].pool(n, e, b)
    return p, p * p * (b + e)


def pool_error(b: Any, mass: Any, scatter: Any) -> Any:
    """T = b + Σ p²·(b + e)/(Σ p)², the error of the others' pool as an outsider sees it."""
    return b + scatter / (mass * mass)


def split(method: str, n: Any, e: Any, mass: Any, pool: Any, w: Any = None) -> tuple[Any, Any]:
    """s and 1 − s: s is n/N when uniform, w + (1 − w)·n/N for a given w, and T/(e + T) at its best."""
    if w is None:
        return WEIGHTINGS[method].split(n, e, mass, pool)
    return (n + w * mass) / (n + mass), (1 - w) * mass / (n + mass)


def sum_of_others(values: Any) -> Any:
    """Σ over i ≠ j along the first axis, for each j, without subtracting."""
    others = np.zeros_like(values)
    others[1:] = values[:-1].cumsum(axis=0)
    others[:-1] += values[:0:-1].cumsum(axis=0)[::-1]
    return others


def coalition_shares(method: str, n: Any, e: Any, b: Any, w: Any = None) -> Shares:
    """The shares in a coalition of two or more, whose members run along the first axis."""
    weight, square = pool_terms(method, n, e, b)
    mass, scatter = sum_of_others(weight), sum_of_others(square)
    own, rest = split(method, n, e, mass, pool_error(b, mass, scatter), w)
    return Shares(own, rest, weight, mass, scatter)


def weight_matrix(method: str, n: Any, e: Any, b: Any) -> Any:
    """v, whose row j holds member j's weight on every member's estimate."""
    if len(n) == 1:
        return np.ones((1, 1))
    shares = coalition_shares(method, n, e, b)
    matrix = np.outer(shares.rest / shares.mass, shares.weight)
    np.fill_diagonal(matrix, shares.own)
    return matrix
