"""The solver for known errors, in which every comparison is exact, and its plain twin."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple, Never, cast

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.answers import Deviation, Extremes, Notion, Optimum, Price, Stability
from sim.game.concepts.costs import ratio_of
from sim.game.concepts.limits import MAX_TABLED_PLAYERS
from sim.game.errors.formulas import MOST_ROUNDED_EXACTLY
from sim.game.search.lattice import Lattice
from sim.game.search.stable_shapes import BATCH, stable_shapes
from sim.game.search.subsets import CHEAPEST, DEAREST, SubsetSearch
from sim.game.solver import Solver
from sim.model.partition import Partition, all_alone, tie_order
from sim.support.exactness import Rounding
from sim.support.numeric import fraction

_MOST_LISTED_RATIONAL = 10


class _CostedShape(NamedTuple):
    total: float
    shape: list[int]


def stable_extremes(lattice: Lattice, notion: Notion, weighted: bool, budget: int) -> Extremes[Never]:
    """For a cost that adds up over coalitions."""
    if notion is Notion.RATIONAL and len(lattice.sizes) > _MOST_LISTED_RATIONAL:
        # Any rational coalitions make a rational partition, so there are too many to list, and no need to.
        allowed = lattice.rational(lattice.ranks(newcomers=False))
        worst = SubsetSearch(lattice, weighted, budget, allowed, DEAREST).partition()
        best = SubsetSearch(lattice, weighted, budget, allowed, CHEAPEST).partition()
        return Extremes(None, worst, best)
    costs = lattice.costs(weighted)
    all_differ = len(lattice.kinds) == len(lattice.sizes)
    count = 0
    dearest: list[_CostedShape] = []
    cheapest: list[_CostedShape] = []
    for batch in stable_shapes(lattice, notion, budget):
        shapes = [[vector for vector in row if vector] for row in batch.tolist()]
        count += len(shapes) if all_differ else sum(map(lattice.multiplicity, shapes))
        costed = list(map(_CostedShape, costs[batch].sum(axis=1).tolist(), shapes))
        dearest = [_winner(lattice, dearest + costed, DEAREST, weighted)]
        cheapest = [_winner(lattice, cheapest + costed, CHEAPEST, weighted)]
    if not count:
        return Extremes(0)
    _, worst = lattice.first_of([dearest[0].shape])
    if cheapest == dearest:
        return Extremes(count, worst, worst)
    _, best = lattice.first_of([cheapest[0].shape])
    return Extremes(count, worst, best)


def _winner(lattice: Lattice, shapes: list[_CostedShape], sign: int, weighted: bool) -> _CostedShape:
    """The shape of least sign × cost. Where floats cannot tell, fractions decide, and then tie order."""
    edge = min(sign * total for total, _ in shapes)
    reach = lattice.margin * abs(edge) + lattice.slack(weighted)
    close = [each for each in shapes if sign * each.total <= edge + reach]
    if len(close) == 1:
        return close[0]
    totals = [sign * sum(lattice.total(vector, weighted) for vector in shape) for _, shape in close]
    least = min(totals)
    tied = [each for each, total in zip(close, totals, strict=True) if total == least]
    first, _ = lattice.first_of([each.shape for each in tied])
    return tied[first]


def listed_extremes(stable: Iterable[Partition], cost: Callable[[Partition], mpq]) -> Extremes[Never]:
    """For any cost, by trying each stable partition."""
    costs = {partition: cost(partition) for partition in sorted(stable, key=tie_order)}
    if not costs:
        return Extremes(0)
    return Extremes(len(costs), max(costs, key=costs.__getitem__), min(costs, key=costs.__getitem__))


# The five partitions of so many players are tried sooner than the compiled search is loaded.
_MOST_TRIED_ONE_BY_ONE = 3
_MOST_TRIED_PLAINLY = 8


class ExactSolver(Solver[Never]):
    def exact_cost(self, partition: Partition) -> Fraction:
        return fraction(self._cost_of(partition))

    def float_cost(self, partition: Partition) -> float:
        if len(self.errors.sizes) > MOST_ROUNDED_EXACTLY:
            return super().float_cost(partition)
        return float(self._cost_of(partition))

    def stable(self, notion: Notion) -> Iterator[Partition]:
        """Every stable partition, lazily, a batch at a time in tie order."""
        lattice = self.space.lattice
        for batch in stable_shapes(lattice, notion, self.budget):
            shapes = ([vector for vector in row if vector] for row in batch.tolist())
            partitions = itertools.chain.from_iterable(map(lattice.partitions, shapes))
            while some := sorted(itertools.islice(partitions, BATCH), key=tie_order):
                yield from some

    def stability(self, notion: Notion, most: int | None = None) -> Stability:
        self.check_stable_search(notion)
        return Stability(list(itertools.islice(self.stable(notion), most)), [])

    def optimum(self) -> Optimum:
        return Optimum(self._optimal)

    def cheapest(self) -> list[Partition]:
        others = (partition for partition in self.partitions if partition != self._optimal)
        return [self._optimal, *(partition for partition in others if self._cost_of(partition) == self._optimal_cost)]

    def find_optimal(self) -> Partition:
        if not self.cost.adds_up:
            return min(self.partitions, key=self._cost_of)
        shortcut = self.errors.known_optimum(self.cost)
        if shortcut is not None:
            return shortcut()
        return SubsetSearch(self.space.lattice, self.cost.is_weighted, self.budget).partition()

    def find_worst_and_best(self, notion: Notion) -> Extremes[Never]:
        if len(self.errors.sizes) <= _MOST_TRIED_ONE_BY_ONE:
            moves = self.space.moves
            stable = (partition for partition in self.partitions if moves.deviation(partition, notion) is None)
            return listed_extremes(stable, self._cost_of)
        if self.cost.adds_up:
            return stable_extremes(self.space.lattice, notion, self.cost.is_weighted, self.budget)
        return listed_extremes(self.stable(notion), self._cost_of)

    def _find_extremes(self, notion: Notion) -> Extremes[Never]:
        self.check_stable_search(notion)
        # Every price needs it, so a search for it that gives up is not made again.
        self.optimum()
        return self.find_worst_and_best(notion)

    def price(self, partition: Partition) -> Price | None:
        if self.errors.may_be_negative and self._optimal_cost < 0:
            return None
        if partition == self._optimal:
            return Price(Fraction(1))
        if partition not in self._prices:
            self._prices[partition] = Price(ratio_of(self._cost_of(partition), self._optimal_cost))
        return self._prices[partition]

    @cached_property
    def _prices(self) -> dict[Partition, Price]:
        """Many claims ask one game for the same price."""
        return {}

    @cached_property
    def _optimal_cost(self) -> mpq:
        return self._cost_of(self._optimal)

    @cached_property
    def _optimal(self) -> Partition:
        self.check_optimum()
        return self.find_optimal()

    def _cost_of(self, partition: Partition) -> mpq:
        """In GMP's fractions where the cost adds up, as they are quicker. Any other cost is handed Python's."""
        if self.cost.adds_up:
            sizes = np.array(self.errors.sizes, dtype=object)
            return self.cost(np.array(self.errors.by_player(partition, self.errors.of), dtype=object), sizes)
        return self._rounding.read(self._cost_as_returned(partition))

    def _cost_as_returned(self, partition: Partition) -> Fraction | float:
        return self.cost(self.fractions(partition), np.array(self.errors.sizes, dtype=object))

    @cached_property
    def _rounding(self) -> Rounding:
        alone = all_alone(len(self.errors.sizes))
        # Only a cost of negative losses can come near 0.
        return Rounding(partial(map, self._cost_as_returned, [alone] if self.errors.may_be_negative else []))


class PlainSolver(ExactSolver):
    """It takes no shortcut: it tries every move and every partition in fractions, and so confirms the fast solver.

    Past 8 players the searches are the fast ones, and each partition that they find is tried move by move.
    """

    def deviation(self, partition: Partition, notion: Notion) -> Deviation | None:
        if notion.by_groups and len(self.errors.sizes) > MAX_TABLED_PLAYERS:
            return super().deviation(partition, notion)
        return cast(Deviation | None, self.space.moves.deviation(partition, notion))

    def stable(self, notion: Notion) -> Iterator[Partition]:
        candidates = self.partitions if self._lists_all else super().stable(notion)
        return (partition for partition in candidates if self.deviation(partition, notion) is None)

    def find_optimal(self) -> Partition:
        return min(self.partitions, key=self._cost_of) if self._lists_all else super().find_optimal()

    def find_worst_and_best(self, notion: Notion) -> Extremes[Never]:
        if self._lists_all:
            return listed_extremes(self.stable(notion), self._cost_of)
        fast = super().find_worst_and_best(notion)
        return Extremes(fast.shown, self._if_stable(fast.worst, notion), self._if_stable(fast.best, notion))

    def _if_stable(self, partition: Partition | None, notion: Notion) -> Partition | None:
        return partition if partition is not None and self.deviation(partition, notion) is None else None

    @property
    def _lists_all(self) -> bool:
        return len(self.errors.sizes) <= _MOST_TRIED_PLAINLY
