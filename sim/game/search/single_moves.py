"""The fast path for moves by one player in the papers' game, which reaches thousands of players."""

import math

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.answers import Deviation, LimitError, Notion
from sim.game.errors.by_size import ErrorsBySize, Pool, margin
from sim.model.partition import Coalition, Partition
from sim.model.sizes import Sizes
from sim.support.numeric import Flags, Floats
from sim.theory.errors import member_error
from sim.theory.weights import pool_terms, sum_of_others

MAX_MOVES = 10**9


def find_move(errors: ErrorsBySize, sizes: Sizes, partition: Partition, notion: Notion) -> Deviation | None:
    """The first player who would move, to its first option: being alone, then each coalition in order."""
    if not errors.weighting.federates:
        return None
    classes = _PlayerClasses(errors, sizes, partition)
    may_join = notion is not Notion.RATIONAL and len(partition) > 1
    if may_join and len(classes.players) ** 2 > MAX_MOVES:
        raise LimitError(
            f"{notion} stability of this partition has {len(classes.players):,} different players to try against each "
            f"other, and the limit is {math.isqrt(MAX_MOVES):,}. `rational` can be asked at any size"
        )
    for k in np.argsort(classes.players).tolist():
        if deviation := classes.leaving(k):
            return deviation
        if may_join and (deviation := classes.joining(k, needs_consent=notion is Notion.INDIVIDUAL)):
            return deviation
    return None


class _PlayerClasses:
    """The players who have different choices. Floats rule out most moves, and fractions decide the rest.

    Coalitions of the same sizes form one *group*, and a group's members of one size form one *class*, for which its
    first player stands. The arrays have an entry for each class, and a group's classes lie together.
    """

    def __init__(self, errors: ErrorsBySize, sizes: Sizes, partition: Partition) -> None:
        self._errors = errors
        self._sizes = sizes
        self._slack = margin(len(sizes))
        self._pools: dict[int, Pool] = {}
        alike: dict[tuple[int, ...], list[Coalition]] = {}
        for coalition in partition:
            alike.setdefault(tuple(sorted(sizes[i] for i in coalition)), []).append(coalition)
        self._groups = list(alike.values())

        n, local_errors, self._bias, _ = errors.rounded(sizes)
        weight, square = pool_terms(errors.weighting, n, local_errors, self._bias)
        others = np.zeros((2, len(sizes)))
        self.players: list[int] = []
        edges = [0]
        for coalition, *_ in self._groups:
            first_of_size = {sizes[i]: i for i in reversed(coalition)}
            self.players += first_of_size.values()
            edges.append(len(self.players))
            if len(coalition) > 1:
                at = list(coalition)
                others[0, at] = sum_of_others(weight[at])
                others[1, at] = sum_of_others(square[at])

        self._edges = np.array(edges)
        self._group = np.arange(len(self._groups)).repeat(np.diff(self._edges))
        self._n = n[self.players]
        self._alone = local_errors[self.players]
        # Pools in floats: each class's own terms, those of its partners, and those of each whole group.
        self._terms = np.array([weight[self.players], square[self.players]])
        self._partners = others[:, self.players]
        self._whole = (self._partners + self._terms)[:, self._edges[:-1]]
        with np.errstate(invalid="ignore"):
            self._now = np.where(self._partners[0] > 0, self._errors_beside(self._partners), self._alone)

    def leaving(self, k: int) -> Deviation | None:
        """The move of class k to learning alone, if that pays."""
        if self._partners[0, k] == 0 or self._alone[k] > self._now[k] * (1 + self._slack):
            return None
        return self._if_better(k, (), self._errors.alone(self._size(k)))

    def joining(self, k: int, needs_consent: bool) -> Deviation | None:
        """The move of class k to the first coalition that it would gain by joining, and that would have it."""
        home = self._group[k]
        mass, scatter = self._whole
        there = member_error(self._errors.weighting, self._n[k], self._alone[k], self._bias, mass, scatter)
        tempting = there <= self._now[k] * (1 + self._slack)
        # Its own group is an option only if it has a second coalition.
        tempting[home] &= len(self._groups[home]) > 1
        if not tempting.any():
            return None
        may_refuse = np.zeros(len(self.players), dtype=bool)
        if needs_consent:
            with_newcomer = self._errors_beside(self._partners + self._terms[:, k, None])
            tempting[self._group[with_newcomer > self._now * (1 + self._slack)]] = False
            may_refuse = with_newcomer >= self._now * (1 - self._slack)
        groups = np.flatnonzero(tempting).tolist()
        targets = [(self._groups[group][1 if group == home else 0], group) for group in groups]
        for target, group in sorted(targets):
            deviation = self._if_better(k, target, self._errors.beside(self._size(k), self._pool(group)))
            if deviation and self._welcomes(group, self._size(k), may_refuse):
                return deviation
        return None

    def _welcomes(self, group: int, n: int, may_refuse: Flags) -> bool:
        """Whether, exactly, none of the group's classes that may refuse a newcomer of this size would lose."""
        _, weight, square = self._errors.terms(n)
        mass, scatter = self._pool(group)
        joined = (mass + weight, scatter + square)
        hosts = (k for k in range(self._edges[group], self._edges[group + 1]) if may_refuse[k])
        return all(self._errors.inside(self._size(k), joined) <= self._exact_error(k) for k in hosts)

    def _if_better(self, k: int, target: Coalition, after: mpq) -> Deviation | None:
        before = self._exact_error(k)
        if after >= before:
            return None
        player = self.players[k]
        return Deviation((player,), tuple(sorted((*target, player))), (float(before),), (float(after),))

    def _errors_beside(self, pools: Floats) -> Floats:
        return member_error(self._errors.weighting, self._n, self._alone, self._bias, pools[0], pools[1])

    def _size(self, k: int) -> int:
        return self._sizes[self.players[k]]

    def _pool(self, group: int) -> Pool:
        if group not in self._pools:
            self._pools[group] = self._errors.pool(self._sizes[i] for i in self._groups[group][0])
        return self._pools[group]

    def _exact_error(self, k: int) -> mpq:
        return self._errors.inside(self._size(k), self._pool(self._group[k]))
