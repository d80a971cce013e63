"""The game on measured errors, in which a comparison may be undecided.

Every coalition is measured on the same draws, and the replicates are dealt into batches. Two errors, or two
costs, are compared by a t test on the paired differences of their batch means. Bonferroni's correction runs
over every comparison that the game could make, so `alpha` bounds the chance that any decided one is wrong.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from sim.game.answers import GROUP_NOTIONS, UNDECIDED, Deviation, Undecided, check_notion
from sim.game.costs import Cost
from sim.game.dynamics import DEFAULT_STEPS, Dynamics, run_dynamics
from sim.game.fairness import Fairness, egalitarian
from sim.model.checks import Floats, Ints
from sim.model.partition import Coalition, Partition, all_partitions, check_coalition, check_partition
from sim.model.sizes import Sizes

_BETTER, _SAME, _WORSE, _UNKNOWN = -1, 0, 1, 2
# Two ways of computing one model differ by rounding, steadily enough to pass a t test.
_ROUNDING = 1e-10


class Stability(NamedTuple):
    """The partitions shown to be stable, and those that may or may not be."""

    stable: list[Partition]
    undecided: list[Partition]


class Price(NamedTuple):
    """An estimated price, its standard error, and the stable partition that was measured to attain it."""

    value: float
    se: float
    partition: Partition


def _mask(coalition: Collection[int]) -> int:
    return sum(1 << i for i in coalition)


class MeasuredGame:
    """The questions of `Game`, answered from simulation. Make one with `measure_game`.

    An answer that rests on a comparison too close to call is `UNDECIDED`. `replicates`, `failed` and
    `unconverged` count the replicates, and the most of them that any coalition lost to such fits.
    """

    def __init__(
        self,
        sizes: Sizes,
        means: dict[Coalition, Floats],
        doubtful: Collection[int],
        cost: Cost,
        alpha: float,
        counts: tuple[int, int, int],
    ) -> None:
        """`means` is [member, batch] for each coalition. A `doubtful` player's coalitions decide nothing."""
        self.sizes, self._cost, self._alpha = sizes, cost, alpha
        self.replicates, self.failed, self.unconverged = counts
        self._players = np.arange(len(sizes))
        self._means = np.zeros((len(sizes), 2 ** len(sizes), next(iter(means.values())).shape[1]))
        for coalition, values in means.items():
            self._means[list(coalition), _mask(coalition)] = values
        self._doubtful, self._partitions = _mask(doubtful), all_partitions(len(sizes))
        self._masks = np.array(list(map(_mask, means)))
        self._coalitions = list(means)
        self._inside = (self._masks >> self._players[:, None]) & 1 == 1

    def errors(self, partition: Any) -> Floats:
        """Each player's measured error."""
        return np.asarray(self._batches(self._check(partition)).mean(axis=1))

    def cost(self, partition: Any) -> float:
        return float(self._cost(self.errors(partition), np.array(self.sizes, dtype=float)))

    def deviation(self, partition: Any, notion: str = "individual") -> Deviation | Undecided | None:
        """A move shown to pay; None if every move is shown not to; else `UNDECIDED`."""
        partition = self._check(partition)
        homes, unsure = self._homes(partition), False
        for movers, coalition, certain in self._moves(partition, homes, check_notion(notion)):
            if certain:
                before, after = self._means[movers, homes[movers]], self._means[movers, _mask(coalition)]
                return Deviation(tuple(movers), coalition, *(tuple(x.mean(axis=1).tolist()) for x in (before, after)))
            unsure = True
        return UNDECIDED if unsure else None

    def stability(self, notion: str = "individual") -> Stability:
        """The partitions shown to be stable, and those still open."""
        answers = [(p, self.deviation(p, notion)) for p in self._partitions]
        return Stability([p for p, a in answers if a is None], [p for p, a in answers if a is UNDECIDED])

    def stable(self, notion: str = "individual") -> list[Partition] | Undecided:
        """Every stable partition, if none is still open."""
        stable, undecided = self.stability(notion)
        return UNDECIDED if undecided else stable

    def cheapest(self) -> list[Partition]:
        """The partition of least measured cost, then all that are not shown to cost more."""
        first = min(self._partitions, key=lambda p: self._costs[p][0])
        return [first, *(p for p in self._partitions if p != first and self._compare_costs(p, first) != _WORSE)]

    def optimal(self) -> Partition | Undecided:
        first, *rivals = self.cheapest()
        return UNDECIDED if rivals else first

    def price(self, notion: str = "individual", *, worst: bool = True) -> Price | Undecided | None:
        """The price of anarchy, or of stability. It is undecided if an open partition could change it."""
        (stable, undecided), sign = self.stability(notion), 1 if worst else -1
        if not stable:
            return UNDECIDED if undecided else None
        chosen = max(stable, key=lambda p: sign * self._costs[p][0])
        if self._doubtful or any(self._compare_costs(p, chosen) != -sign for p in undecided):
            return UNDECIDED
        (top, tops), (bottom, bottoms) = self._costs[chosen], self._costs[self.cheapest()[0]]
        spread = (tops - top / bottom * bottoms).std(ddof=1) / bottom
        return Price(top / bottom, float(spread / np.sqrt(len(tops))), chosen)

    def price_of_anarchy(self, notion: str = "individual") -> float | Undecided | None:
        price = self.price(notion)
        return price.value if isinstance(price, Price) else price

    def price_of_stability(self, notion: str = "individual") -> float | Undecided | None:
        price = self.price(notion, worst=False)
        return price.value if isinstance(price, Price) else price

    def dynamics(self, start: Any = "local", notion: str = "individual", steps: int = DEFAULT_STEPS) -> Dynamics:
        """Follow only moves that are shown to pay."""
        return run_dynamics(self._check(start), lambda p: self.deviation(p, notion), steps)

    def fairness(self, coalition: Any = None) -> Fairness:
        members = check_coalition(self._players if coalition is None else coalition, len(self.sizes))
        mask = _mask(members)
        errors = self._means[list(members), mask].mean(axis=1).tolist()
        alone = {int(self._signs[i, 1 << i, mask]) for i in members}

        def lean(small: int, large: int) -> int | None:
            loads = [self.sizes[i] * self._means[i, mask] for i in (small, large)]
            sign = int(self._compare(loads[0], loads[1], self._error_bar))
            return None if sign == _UNKNOWN or mask & self._doubtful else sign

        rational = False if _BETTER in alone else UNDECIDED if _UNKNOWN in alone else True
        sizes = tuple(self.sizes[i] for i in members)
        return Fairness(members, sizes, tuple(errors), egalitarian(errors), None, rational, lean)

    def _check(self, partition: Any) -> Partition:
        return check_partition(partition, len(self.sizes))

    def _homes(self, partition: Partition) -> Ints:
        homes = np.empty(len(self.sizes), dtype=np.int64)
        for coalition in partition:
            homes[list(coalition)] = _mask(coalition)
        return homes

    def _batches(self, partition: Partition) -> Floats:
        return self._means[self._players, self._homes(partition)]

    def _moves(self, partition: Partition, homes: Ints, notion: str) -> Iterator[tuple[list[int], Coalition, bool]]:
        """Each move not shown to fail: its movers, its coalition, and whether it is shown to pay."""
        if notion in GROUP_NOTIONS:
            signs = np.where(self._inside, self._signs[self._players, :, homes][:, self._masks], _SAME)
            possible = (signs != _WORSE).all(axis=0) & ~np.isin(self._masks, homes)
            for k in np.flatnonzero(possible):
                yield list(self._coalitions[k]), self._coalitions[k], bool((signs[:, k] != _UNKNOWN).all())
            return
        for i in range(len(self.sizes)):
            for hosts in [(), *(partition if notion != "rational" else ())]:
                mask = _mask(hosts) | 1 << i
                seen = {self._signs[j, mask, homes[j]] for j in (i, *(hosts if notion == "individual" else ()))}
                if mask != homes[i] and _WORSE not in seen:
                    yield [i], tuple(sorted((i, *hosts))), _UNKNOWN not in seen

    def _bar(self, comparisons: int) -> float:
        """The t beyond which a comparison is decided. Errors and costs take half of alpha each."""
        return float(-stdtrit(self._means.shape[2] - 1, self._alpha / 4 / max(comparisons, 1)))

    @cached_property
    def _error_bar(self) -> float:
        players = len(self.sizes)
        choices = 2 ** (players - 1)
        return self._bar(players * choices * (choices - 1) // 2 + players * (players - 1) * choices // 4)

    @cached_property
    def _cost_bar(self) -> float:
        return self._bar(len(self._partitions) * (len(self._partitions) - 1) // 2)

    def _compare(self, new: Floats, old: Floats, bar: float) -> Any:
        gaps = new - old
        mean, se = gaps.mean(axis=-1), gaps.std(axis=-1, ddof=1) / np.sqrt(gaps.shape[-1])
        return np.where(abs(mean) > bar * se + _ROUNDING * abs(old.mean(axis=-1)), np.sign(mean), _UNKNOWN)

    @cached_property
    def _signs(self) -> Any:
        """[player, new coalition, old coalition]: whether the player is better or worse off in the new one."""
        signs = np.array([self._compare(x[:, None], x[None], self._error_bar) for x in self._means], dtype=np.int8)
        masks = np.arange(signs.shape[1])
        doubted = masks & self._doubtful > 0
        signs[:, doubted], signs[:, :, doubted], signs[:, masks, masks] = _UNKNOWN, _UNKNOWN, _SAME
        return signs

    @cached_property
    def _costs(self) -> dict[Partition, tuple[float, Floats]]:
        """Each cost with its jackknife pseudo-values, which for a linear cost are just its batch means."""
        sizes, costs = np.array(self.sizes, dtype=float), {}
        weights = sizes / sizes.sum() if self._cost.name == "weighted" else np.full(len(sizes), 1 / len(sizes))
        for partition in self._partitions:
            batches = self._batches(partition)
            count, whole = batches.shape[1], self.cost(partition)
            if self._cost.adds_up:
                costs[partition] = whole, weights @ batches
            else:
                rest = (batches.sum(axis=1) - batches.T) / (count - 1)
                partial = np.array([self._cost(errors, sizes) for errors in rest], dtype=float)
                costs[partition] = whole, whole + (count - 1) * (partial.mean() - partial)
        return costs

    def _compare_costs(self, new: Partition, old: Partition) -> int:
        return (
            _UNKNOWN if self._doubtful else int(self._compare(self._costs[new][1], self._costs[old][1], self._cost_bar))
        )
