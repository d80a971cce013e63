"""The game on measured errors, in which an answer may be undecided."""

import math
from collections.abc import Collection
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from sim.game.concepts.answers import (
    UNDECIDED,
    UNKNOWN,
    WORSE,
    MeasuredPrices,
    Price,
    Stability,
    Undecided,
    check_notion,
)
from sim.game.concepts.costs import Cost
from sim.game.concepts.limits import check_listed
from sim.game.errors.measured import MeasuredErrors, jackknife
from sim.game.errors.preferences import Rules, under
from sim.game.questions import Questions
from sim.game.solvers import Solver
from sim.model.partition import Coalition, Grouping, Partition, all_coalitions
from sim.support.numeric import Floats


class MeasuredGame(Questions):
    """The questions of `Game`, answered from measurements. Make one with `measure_game` or `Game.from_table`.

    An answer that rests on a comparison too close to call is `UNDECIDED`. `replicates`, `failed` and
    `unconverged` count the replicates, and the most of them that any coalition lost to such fits. Shapley shares
    and the least core are those of the measured means.
    """

    def __init__(self, errors: MeasuredErrors, cost: Cost, rules: Rules | None = None) -> None:
        super().__init__(Solver(under(rules, errors)), cost)
        self._measured, self._known = errors, dict[str, Stability]()
        self.replicates, self.failed, self.unconverged = errors.count, 0, 0

    def cost(self, partition: Grouping, *, exact: bool = False) -> Any:
        """The partition's measured cost; with `exact`, that float as a fraction."""
        cost = float(self._cost(self.errors(partition), np.array(self.sizes, dtype=float)))
        return Fraction(cost) if exact else cost

    def stability(self, notion: str = "individual") -> Stability:
        """The partitions shown to be stable, and those still open."""
        if check_notion(notion) not in self._known:
            answers = [(p, self._solver.deviation(p, notion)) for p in self._partitions]
            self._known[notion] = Stability(*([p for p, a in answers if a is kind] for kind in (None, UNDECIDED)))
        return Stability(*map(list, self._known[notion]))

    def stable(self, notion: str = "individual") -> list[Partition] | Undecided:
        """Every stable partition, if none is still open."""
        stable, undecided = self.stability(notion)
        return UNDECIDED if undecided else stable

    def cheapest(self) -> list[Partition]:
        """The partition of least measured cost, then all that are not shown to cost more."""
        first = min(self._partitions, key=self._mean_cost)
        signs = self._compare_costs(self._partitions, first)
        return [first, *(p for p, sign in zip(self._partitions, signs, strict=True) if p != first and sign != WORSE)]

    def optimal(self) -> Partition | Undecided:
        """The partition of least cost, if every other is shown to cost more."""
        first, *rivals = self.cheapest()
        return UNDECIDED if rivals else first

    def price(self, notion: str = "individual", *, worst: bool = True) -> Price | Undecided | None:
        """The price of anarchy, or of stability. It is undecided if an open partition could change it."""
        (stable, undecided), sign = self.stability(notion), 1 if worst else -1
        if not stable:
            return UNDECIDED if undecided else None
        chosen, least = max(stable, key=lambda p: sign * self._mean_cost(p)), self.cheapest()[0]
        if self._measured.doubtful or any(found != -sign for found in self._compare_costs(undecided, chosen)):
            return UNDECIDED
        top, bottom = self.cost(chosen), self.cost(least)
        if not bottom:
            return Price(math.inf if top else 1.0, 0.0, chosen)
        spread = self._measured.standard_error(self._costs(chosen) - top / bottom * self._costs(least))
        return Price(top / bottom, float(spread / bottom), chosen)

    def prices(self, notion: str = "individual") -> MeasuredPrices:
        """Both prices, with the partitions that attain them."""
        (stable, undecided), both = self.stability(notion), [self.price(notion, worst=x) for x in (True, False)]
        worst, best = (price.partition if isinstance(price, Price) else price for price in both)
        anarchy, stability = (price.value if isinstance(price, Price) else price for price in both)
        return MeasuredPrices(self.optimal(), UNDECIDED if undecided else len(stable), worst, best, anarchy, stability)

    def price_of_anarchy(self, notion: str = "individual") -> float | Undecided | None:
        """The worst stable partition's cost over the optimal cost, or None if no partition is stable."""
        price = self.price(notion)
        return price.value if isinstance(price, Price) else price

    def price_of_stability(self, notion: str = "individual") -> float | Undecided | None:
        """The best stable partition's cost over the optimal cost, or None if no partition is stable."""
        price = self.price(notion, worst=False)
        return price.value if isinstance(price, Price) else price

    def check_limits(self, questions: Collection[str], notion: str = "individual") -> None:
        if not {"prices", "stable", "optimum"}.isdisjoint(questions):
            check_listed(self.sizes, "a search in a measured game")
        super().check_limits(questions, notion)

    def _mean_cost(self, partition: Partition) -> float:
        if self._cost.adds_up:
            return sum(self._added[coalition][0] for coalition in partition)
        return float(self._costs(partition).mean())

    def _costs(self, partition: Partition) -> Floats:
        """The cost in each repeat; or, for one that is not a sum, its jackknife pseudo-values."""
        if self._cost.adds_up:
            return np.asarray(sum(self._added[coalition][1] for coalition in partition))
        if partition not in self._pseudo:
            repeats, sizes = self.source.in_partition(partition, self.source.of), np.array(self.sizes, dtype=float)
            self._pseudo[partition] = jackknife(np.array(repeats), lambda errors: self._cost(errors, sizes))
        return self._pseudo[partition]

    @cached_property
    def _pseudo(self) -> dict[Partition, Floats]:
        return {}

    @cached_property
    def _added(self) -> dict[Coalition, tuple[float, Floats]]:
        """What each coalition adds to the cost, on average and in each repeat."""
        weights = np.array(self.sizes, dtype=float) ** (self._cost.name == "weighted")
        formed = filter(self.source.can_form, all_coalitions(len(self.sizes)))
        parts = {c: weights[list(c)] / weights.sum() @ self.source.of(c) for c in formed}
        return {coalition: (float(part.mean()), part) for coalition, part in parts.items()}

    def _compare_costs(self, new: list[Partition], old: Partition) -> list[int]:
        if self._measured.doubtful:
            return [UNKNOWN] * len(new)
        bar, signs = self._measured.bar(len(self._partitions) * (len(self._partitions) - 1) // 2), []
        for at in range(0, len(new), 4096):
            signs += self._measured.compare(
                np.array(list(map(self._costs, new[at : at + 4096]))), self._costs(old), bar
            ).tolist()
        return signs
