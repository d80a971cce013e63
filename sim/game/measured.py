"""The game on measured errors. Its solver tries every partition, and leaves open what is too close to call."""

import math
from fractions import Fraction
from functools import cached_property
from typing import NoReturn

import numpy as np

from sim.game.base import BaseGame
from sim.game.concepts.answers import (
    UNDECIDED,
    Extremes,
    Notion,
    Optimum,
    Price,
    Stability,
    Undecided,
)
from sim.game.concepts.costs import Cost
from sim.game.concepts.limits import check_listed
from sim.game.errors.measured import MeasuredErrors, jackknife, measured_price
from sim.game.errors.preferences import Rules, under
from sim.game.solver import Solver
from sim.model.cell import Task
from sim.model.partition import Coalition, Partition
from sim.model.scale import Scale
from sim.support.checks import InputError
from sim.support.numeric import Floats
from sim.theory.paired import Sign


class MeasuredGame(BaseGame[Undecided]):
    """The questions of `Game`, answered from measurements. Make one with `measure_game` or `Game.from_table`.

    An answer that rests on a comparison too close to call is `UNDECIDED`. `replicates`, `failed` and
    `unconverged` count the replicates, and the most of them that any coalition lost to such fits. Shapley shares
    and the least core are those of the measured means.
    """

    def __init__(
        self,
        errors: MeasuredErrors,
        cost: Cost,
        rules: Rules | None = None,
        method: str = "table",
        task: Task | None = None,
        scale: Scale | None = None,
    ) -> None:
        super().__init__(MeasuredSolver(errors, cost, rules), method, task, scale)
        self.replicates, self.failed, self.unconverged = errors.repeats

    def __repr__(self) -> str:
        return f"MeasuredGame({len(self.sizes)} players, method={self.method!r}, replicates={self.replicates})"

    def charges(self) -> NoReturn:
        """Refused, as they come from a theorem about the exact errors."""
        raise InputError("charges() needs exact errors, and this game's are measured. least_core() takes any game")

    def stable(self, notion: str = "individual") -> list[Partition] | Undecided:
        """Every stable partition, if none is still open."""
        stable, undecided = self.stability(notion)
        return UNDECIDED if undecided else stable


_PARTITIONS_AT_ONCE = 4096


class MeasuredSolver(Solver[Undecided]):
    def __init__(self, measured: MeasuredErrors, cost: Cost, rules: Rules | None) -> None:
        super().__init__(under(rules, measured), cost)
        self._measured = measured
        self._stability: dict[Notion, Stability] = {}
        self._pseudo_values: dict[Partition, Floats] = {}

    def exact_cost(self, partition: Partition) -> Fraction:
        return Fraction(self.float_cost(partition))

    def stability(self, notion: Notion, most: int | None = None) -> Stability:
        if notion not in self._stability:
            moves = {partition: self.deviation(partition, notion) for partition in self.partitions}
            stable = [partition for partition, move in moves.items() if move is None]
            undecided = [partition for partition, move in moves.items() if move is UNDECIDED]
            self._stability[notion] = Stability(stable, undecided)
        stable, undecided = self._stability[notion]
        return Stability(list(stable), list(undecided))

    def optimum(self) -> Optimum:
        first, *rivals = self._cheapest
        return Optimum(first, len(rivals))

    def cheapest(self) -> list[Partition]:
        return list(self._cheapest)

    def check_stable_search(self, notion: Notion) -> None:
        check_listed(self.errors.sizes, "a search in a measured game")

    def check_optimum(self) -> None:
        check_listed(self.errors.sizes, "a search in a measured game")

    def _find_extremes(self, notion: Notion) -> Extremes[Undecided]:
        stable, undecided = self.stability(notion)
        if not stable:
            nothing = UNDECIDED if undecided else None
            return Extremes(0, nothing, nothing, len(undecided))
        worst = self._if_sure(max(stable, key=self._mean_cost), undecided, harmless=Sign.BETTER)
        best = self._if_sure(min(stable, key=self._mean_cost), undecided, harmless=Sign.WORSE)
        return Extremes(len(stable), worst, best, len(undecided))

    def _if_sure(self, chosen: Partition, undecided: list[Partition], harmless: Sign) -> Partition | Undecided:
        """It stands only if every partition that may yet be stable is shown to cost on its harmless side."""
        if self._measured.doubtful or any(sign != harmless for sign in self._compare_costs(undecided, chosen)):
            return UNDECIDED
        return chosen

    def price(self, partition: Partition) -> Price:
        optimal = self._cheapest[0]
        repeats = np.array([self._costs(partition), self._costs(optimal)])
        return measured_price(self.float_cost(partition), self.float_cost(optimal), repeats, self._measured.overlap)

    @cached_property
    def _cheapest(self) -> list[Partition]:
        first = min(self.partitions, key=self._mean_cost)
        signs = zip(self.partitions, self._compare_costs(self.partitions, first), strict=True)
        return [first, *(partition for partition, sign in signs if partition != first and sign != Sign.WORSE)]

    def _compare_costs(self, new: list[Partition], old: Partition) -> list[int]:
        """The `Sign` of each new partition's cost against the old one's."""
        if self._measured.doubtful:
            return [Sign.UNKNOWN] * len(new)
        bar = self._measured.bar(math.comb(len(self.partitions), 2))
        signs = []
        for start in range(0, len(new), _PARTITIONS_AT_ONCE):
            costs = np.array([self._costs(partition) for partition in new[start : start + _PARTITIONS_AT_ONCE]])
            signs += self._measured.difference(costs, self._costs(old)).signs(bar).tolist()
        return signs

    def _mean_cost(self, partition: Partition) -> float:
        if self.cost.adds_up:
            return sum(self._mean_added[coalition] for coalition in partition)
        return float(self._costs(partition).mean())

    def _costs(self, partition: Partition) -> Floats:
        """The cost in each repeat; or, for one that is not a sum, its jackknife pseudo-values."""
        if self.cost.adds_up:
            return np.asarray(sum(self._added[coalition] for coalition in partition))
        if partition not in self._pseudo_values:
            repeats = np.array(self.errors.by_player(partition, self.errors.of))
            sizes = np.array(self.errors.sizes, dtype=float)
            self._pseudo_values[partition] = jackknife(repeats, lambda errors: self.cost(errors, sizes))
        return self._pseudo_values[partition]

    @cached_property
    def _added(self) -> dict[Coalition, Floats]:
        """What each coalition adds to the cost, in each repeat."""
        sizes = self.errors.sizes
        weights = np.array(sizes, dtype=float) if self.cost.is_weighted else np.ones(len(sizes))
        shares = weights / weights.sum()
        measured = self._measured.measured
        return {coalition: shares[list(coalition)] @ measured[coalition] for coalition in self.errors.coalitions()}

    @cached_property
    def _mean_added(self) -> dict[Coalition, float]:
        return {coalition: float(added.mean()) for coalition, added in self._added.items()}
