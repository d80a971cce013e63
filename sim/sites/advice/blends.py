"""The weights of a method in a partition, and what they do to errors. Nothing here takes more than O(sites)."""

from collections.abc import Callable

import numpy as np

from sim.model.partition import Partition
from sim.model.weights import Weighting
from sim.support.numeric import Floats
from sim.theory.weights import Shares, coalition_shares, sum_of_others


class Blend:
    """One weighting's weights v in one partition, made from these sizes, local errors and bias unit."""

    def __init__(self, weighting: Weighting, partition: Partition, n: Floats, e: Floats, b: float) -> None:
        groups = [list(coalition) for coalition in partition if len(coalition) > 1 and weighting.federates]
        self._shares = [(at, coalition_shares(weighting, n[at], e[at], b)) for at in groups]

    def variance(self, values: Floats) -> Floats:
        """Σ_i v_ji²·values_i."""
        return self._sums(values, values.copy(), lambda shares: shares.own)

    def distance(self, values: Floats) -> Floats:
        """Σ_i (v_ji − δ_ji)²·values_i."""
        return self._sums(values, np.zeros(len(values)), lambda shares: shares.rest)

    def errors(self, e: Floats, b: float) -> Floats:
        """The expected errors under these weights, whatever e and b really are."""
        return np.asarray(self.variance(e) + b * self.distance(np.ones(len(e))))

    def apply(self, theta: Floats) -> Floats:
        models = theta.copy()
        for at, shares in self._shares:
            models[at] = shares.apply(theta[at])
        return models

    def _sums(self, values: Floats, out: Floats, diagonal: Callable[[Shares], Floats]) -> Floats:
        """Fill in `out` for the players who are not alone. `diagonal` gives each one's weight on its own value."""
        for at, shares in self._shares:
            others = (shares.rest / shares.mass) ** 2 * sum_of_others(shares.weight**2 * values[at])
            out[at] = diagonal(shares) ** 2 * values[at] + others
        return out
