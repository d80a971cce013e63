"""A whole partition's weights, in the O(M) form in which they are applied to estimates."""

from dataclasses import dataclass

import numpy as np

from sim.federation.weights import coalition_shares
from sim.model.checks import Floats, Ints
from sim.model.methods import Weighted
from sim.model.partition import Partition


@dataclass(frozen=True)
class Mix:
    """Player j's model is own_j·θ̂_j + pooled_j·Σ weight_i·θ̂_i, summed over all of j's group."""

    own: Floats
    pooled: Floats
    weight: Floats
    group: Ints


def mix(method: Weighted, partition: Partition, n: Floats, e: Floats, b: float) -> Mix | Floats:
    """The method's weights in this partition: a `Mix`, or the user's own matrix."""
    if method.v is not None:
        return np.array(method.v, dtype=float)
    players = len(n)
    result = Mix(np.ones(players), np.zeros(players), np.zeros(players), np.arange(players))
    w = None if method.w is None else np.array(method.w, dtype=float)
    for coalition in partition:
        if len(coalition) > 1 and method.name != "local":
            at = np.array(coalition)
            shares = coalition_shares(method.name, n[at], e[at], b, None if w is None else w[at])
            pooled = shares.rest / shares.mass
            result.own[at] = shares.own - pooled * shares.weight
            result.pooled[at], result.weight[at], result.group[at] = pooled, shares.weight, coalition[0]
    return result


def touched(weights: Mix | Floats, marked: Floats) -> Floats:
    """For each player, the number of marked players (first axis) that have weight in its model."""
    if not isinstance(weights, Mix):
        return np.asarray((weights != 0) @ marked)
    totals = np.zeros_like(marked)
    np.add.at(totals, weights.group, marked)
    alone = (weights.pooled == 0).reshape(-1, *[1] * (marked.ndim - 1))
    return np.where(alone, marked, totals[weights.group])
