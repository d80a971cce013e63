"""A whole partition's fixed weights, in the forms in which they are applied to estimates."""

from dataclasses import dataclass

import numpy as np

from sim.learning.fit.scoring import mixed_quadratic_loss
from sim.model.partition import Partition
from sim.model.traits import Particulars
from sim.model.weights import Weighting, Weights
from sim.support.numeric import Flags, Floats, Ints
from sim.theory import least_norm
from sim.theory.related import BestPool, SizePool, best_shares
from sim.theory.weights import coalition_shares


@dataclass(frozen=True)
class Mix(Weights):
    """Player j's model is own_j·θ̂_j + pooled_j·Σ weight_i·θ̂_i, summed over j's group. It costs O(players).

    A group bears the number of its first member.
    """

    own: Floats
    pooled: Floats
    weight: Floats
    group: Ints

    def apply(self, estimates: Floats) -> Floats:
        pools = np.zeros_like(estimates)
        for i, group in enumerate(self.group):
            pools[group] += self.weight[i] * estimates[i]
        return self.own[:, None, None] * estimates + self.pooled[:, None, None] * pools[self.group]

    def count_marked(self, marked: Floats) -> Floats:
        totals = np.zeros_like(marked)
        np.add.at(totals, self.group, marked)
        counts = marked.copy()
        counts[self.borrows] = totals[self.group[self.borrows]]
        return counts

    def row(self, player: int) -> Floats:
        row = np.where(self.group == self.group[player], self.pooled[player] * self.weight, 0.0)
        row[player] += self.own[player]
        return row

    @property
    def on_own(self) -> Floats:
        return self.own + self.pooled * self.weight

    @property
    def borrows(self) -> Flags:
        return np.asarray(self.pooled != 0)

    def quadratic_loss(self, estimates: Floats, theta: Floats, factor: Floats) -> Floats:
        return mixed_quadratic_loss(self.own, self.pooled, self.weight, self.group, estimates, theta, factor)


@dataclass(frozen=True)
class WeightMatrix(Weights):
    """Row j holds player j's weight on every player's estimate."""

    rows: Floats

    def apply(self, estimates: Floats) -> Floats:
        # A weight of 0 is skipped, so that a failed fit spoils only the models that use it.
        return np.stack([(row[row != 0, None, None] * estimates[row != 0]).sum(axis=0) for row in self.rows])

    def count_marked(self, marked: Floats) -> Floats:
        return np.asarray((self.rows != 0) @ marked)

    def row(self, player: int) -> Floats:
        return np.asarray(self.rows[player])

    @property
    def on_own(self) -> Floats:
        return self.rows.diagonal()

    @property
    def borrows(self) -> Flags:
        return np.asarray((self.rows != np.eye(len(self.rows))).any(axis=1))


@dataclass(frozen=True)
class RelatedMix(Weights):
    """Player j's model is own_j·θ̂_j + rest_j·(its pool of the others). `pools` has each coalition of two or more."""

    own: Floats
    rest: Floats
    pools: list[tuple[list[int], SizePool | BestPool]]

    @classmethod
    def of(
        cls, weighting: Weighting, partition: Partition, n: Floats, e: Floats, b: float, given: Particulars
    ) -> "RelatedMix":
        """The best coarse or fine weights under offsets or correlation."""
        weights = cls(np.ones(len(n)), np.zeros(len(n)), [])
        for at in map(list, partition):
            if len(at) > 1:
                weights.own[at], weights.rest[at], pool = best_shares(weighting, n[at], e[at], b, given.of(at))
                weights.pools.append((at, pool))
        return weights

    def apply(self, estimates: Floats) -> Floats:
        models = self.own[:, None, None] * estimates
        for at, pool in self.pools:
            models[at] += self.rest[at, None, None] * pool.apply(estimates[at])
        return models

    def count_marked(self, marked: Floats) -> Floats:
        counts = marked.copy()
        for at, _ in self.pools:
            counts[at] = marked[at].sum(axis=0)
        return counts

    def row(self, player: int) -> Floats:
        row = np.zeros(len(self.own))
        for at, pool in self.pools:
            if player in at:
                row[at] = self.rest[player] * pool.row(at.index(player))
        row[player] = self.own[player]
        return row

    @property
    def on_own(self) -> Floats:
        return self.own

    @property
    def borrows(self) -> Flags:
        return np.asarray(self.rest != 0)


def mix(
    weighting: Weighting,
    partition: Partition,
    n: Floats,
    e: Floats,
    b: float,
    given: Particulars,
    w: Floats | None = None,
) -> Mix:
    """A weighting's weights in a partition, or those for each player's given `w`."""
    players = len(n)
    weights = Mix(np.ones(players), np.zeros(players), np.zeros(players), np.arange(players))
    for coalition in partition:
        if len(coalition) > 1 and weighting.federates:
            at = np.array(coalition)
            own_w = None if w is None else w[at]
            if given.spanned is None:
                sent = None if given.sent is None else given.sent[at]
                shares = coalition_shares(weighting, n[at], e[at], b, own_w, sent)
            else:
                shares = least_norm.shares(weighting, n[at], e[at], b, given.spanned[at], own_w)
            pooled = shares.rest / shares.mass
            weights.own[at] = shares.own - pooled * shares.weight
            weights.pooled[at] = pooled
            weights.weight[at] = shares.weight
            weights.group[at] = coalition[0]
    return weights
