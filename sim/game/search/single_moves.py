"""The fast path for moves by one player in the papers' game, which reaches thousands of players."""

import itertools
from functools import cache

import numpy as np

from sim.game.concepts.answers import Deviation, LimitError
from sim.game.errors.by_size import Exact, ExactErrors, Pool, margin
from sim.model.partition import Coalition, Partition
from sim.model.sizes import Sizes
from sim.theory.errors import member_error
from sim.theory.weights import pool_terms, sum_of_others

MAX_MOVES = 10**9


def find_move(errors: ExactErrors, sizes: Sizes, partition: Partition, notion: str) -> Deviation | None:
    """The first player who would move, to its first option: being alone, then each coalition in order."""
    if not errors.weighting.federates:
        return None
    moves = _Moves(errors, sizes, partition)
    may_join = notion != "rational" and len(partition) > 1
    if may_join and len(moves.size) ** 2 > MAX_MOVES:
        raise LimitError(
            f"{notion} stability of this partition has {len(moves.size):,} different players to try against each "
            f"other, and the limit is {int(MAX_MOVES**0.5):,}. `rational` can be asked at any size"
        )
    for k in np.argsort(moves.player).tolist():
        if deviation := moves.leaving(k):
            return deviation
        if may_join and (deviation := moves.joining(k, notion == "individual")):
            return deviation
    return None


class _Moves:
    """Coalitions of the same sizes form one group, and a group's members of one size form one class."""

    def __init__(self, errors: ExactErrors, sizes: Sizes, partition: Partition) -> None:
        self.errors, self.sizes, self.slack = errors, sizes, margin(len(sizes))
        alike: dict[tuple[int, ...], list[Coalition]] = {}
        for coalition in partition:
            alike.setdefault(tuple(sorted(sizes[i] for i in coalition)), []).append(coalition)
        self.groups = list(alike.values())
        n, local, self.bias, _ = errors.floats(sizes)
        weight, square = pool_terms(errors.weighting, n, local, self.bias)
        others, firsts = np.zeros((2, len(sizes))), []
        for coalition, *_ in self.groups:
            firsts.append(list({sizes[i]: i for i in reversed(coalition)}.values()))
            if len(coalition) > 1:
                at = list(coalition)
                others[:, at] = sum_of_others(weight[at]), sum_of_others(square[at])
        self.player = at = list(itertools.chain.from_iterable(firsts))
        self.edges = np.cumsum([0, *map(len, firsts)])
        self.group = np.arange(len(firsts)).repeat(np.diff(self.edges))
        self.size, self.local, self.others = n[at], local[at], others[:, at]
        self.terms = np.array([weight[at], square[at]])
        self.totals = (self.others + self.terms)[:, self.edges[:-1]]
        with np.errstate(invalid="ignore"):
            shared = member_error(errors.weighting, self.size, self.local, self.bias, *self.others)
        self.now = np.where(self.others[0] > 0, shared, self.local)
        self.pool = cache(self._pool)

    def _pool(self, group: int) -> Pool:
        return self.errors.pool(self.sizes[i] for i in self.groups[group][0])

    def _error(self, k: int) -> Exact:
        return self.errors.inside(self.sizes[self.player[k]], self.pool(self.group[k]))

    def leaving(self, k: int) -> Deviation | None:
        if self.others[0, k] == 0 or self.local[k] > self.now[k] * (1 + self.slack):
            return None
        return self._if_better(k, (), self.errors.alone(self.sizes[self.player[k]]))

    def joining(self, k: int, needs_consent: bool) -> Deviation | None:
        method, own = self.errors.weighting, self.group[k]
        there = member_error(method, self.size[k], self.local[k], self.bias, *self.totals)
        tempting = there <= self.now[k] * (1 + self.slack)
        tempting[own] &= len(self.groups[own]) > 1
        if not tempting.any():
            return None
        unclear = np.zeros(len(self.size), dtype=bool)
        if needs_consent:
            hosts = member_error(method, self.size, self.local, self.bias, *(self.others + self.terms[:, k, None]))
            tempting[self.group[hosts > self.now * (1 + self.slack)]] = False
            unclear = hosts >= self.now * (1 - self.slack)
        n = self.sizes[self.player[k]]
        targets = sorted((self.groups[g][int(g == own)], g) for g in np.flatnonzero(tempting))
        for target, g in targets:
            if deviation := self._if_better(k, target, self.errors.beside(n, self.pool(g))):
                _, weight, square = self.errors.terms(n)
                joined = self.pool(g)[0] + weight, self.pool(g)[1] + square
                close = (h for h in range(self.edges[g], self.edges[g + 1]) if unclear[h])
                if all(self.errors.inside(self.sizes[self.player[h]], joined) <= self._error(h) for h in close):
                    return deviation
        return None

    def _if_better(self, k: int, target: Coalition, after: Exact) -> Deviation | None:
        if after >= (before := self._error(k)):
            return None
        player = self.player[k]
        return Deviation((player,), tuple(sorted((*target, player))), (float(before),), (float(after),))
