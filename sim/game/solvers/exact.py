"""The solver for known errors. Every comparison is exact."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import Never

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.answers import Notion, Optimum, PricedPartition, Stability, StableExtremes
from sim.game.concepts.costs import ratio_of
from sim.game.errors.formulas import MOST_ROUNDED_EXACTLY
from sim.game.search.prices import Extremes, listed_extremes, stable_extremes
from sim.game.search.stable_shapes import BATCH, stable_shapes
from sim.game.search.subsets import SubsetSearch
from sim.game.solvers.interface import Solver
from sim.model.partition import Partition, tie_order
from sim.support.exactness import Rounding
from sim.support.numeric import fraction

# The five partitions of so many players are tried sooner than the compiled search is loaded.
_MOST_TRIED_ONE_BY_ONE = 3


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
        least = self._cost_of(self._optimal)
        others = (partition for partition in self.partitions if partition != self._optimal)
        return [self._optimal, *(partition for partition in others if self._cost_of(partition) == least)]

    def find_optimal(self) -> Partition:
        if not self.cost.adds_up:
            return min(self.partitions, key=self._cost_of)
        shortcut = self.errors.known_optimum(self.cost)
        if shortcut is not None:
            return shortcut()
        return SubsetSearch(self.space.lattice, self.cost.is_weighted, self.budget).partition()

    def find_worst_and_best(self, notion: Notion) -> Extremes:
        if len(self.errors.sizes) <= _MOST_TRIED_ONE_BY_ONE:
            moves = self.space.moves
            stable = (partition for partition in self.partitions if moves.deviation(partition, notion) is None)
            return listed_extremes(stable, self._cost_of)
        if self.cost.adds_up:
            return stable_extremes(self.space.lattice, notion, self.cost.is_weighted, self.budget)
        return listed_extremes(self.stable(notion), self._cost_of)

    def _find_extremes(self, notion: Notion) -> StableExtremes[Never]:
        self.check_stable_search(notion)
        optimal = self._optimal
        count, worst, best = self.find_worst_and_best(notion)
        return StableExtremes(count, None, self._priced(worst, optimal), self._priced(best, optimal))

    def _priced(self, partition: Partition | None, optimal: Partition) -> PricedPartition | None:
        if partition is None:
            return None
        if self.errors.may_be_negative and self._cost_of(optimal) < 0:
            return PricedPartition(partition, None)
        if partition == optimal:
            return PricedPartition(partition, Fraction(1))
        return PricedPartition(partition, ratio_of(self._cost_of(partition), self._cost_of(optimal)))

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
        alone = tuple((i,) for i in range(len(self.errors.sizes)))
        # Only a cost of negative losses can come near 0.
        return Rounding(partial(map, self._cost_as_returned, [alone] if self.errors.may_be_negative else []))
