"""A whole partition's weights, in the O(M) form in which they are applied to estimates."""

import numpy as np

from sim.model.method import Mix
from sim.model.partition import Partition
from sim.support.checks import Floats
from sim.theory.weights import coalition_shares


def mix(method: str, partition: Partition, n: Floats, e: Floats, b: float, w: Floats | None = None) -> Mix:
    players = len(n)
    result = Mix(np.ones(players), np.zeros(players), np.zeros(players), np.arange(players))
    for coalition in partition:
        if len(coalition) > 1 and method != "local":
            at = np.array(coalition)
            shares = coalition_shares(method, n[at], e[at], b, None if w is None else w[at])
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
