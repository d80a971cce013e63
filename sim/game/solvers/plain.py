"""A solver that takes no shortcut: it tries every move and every partition in fractions, and confirms the fast one."""

from collections.abc import Iterator
from typing import cast

from sim.game.concepts.answers import Deviation, Notion
from sim.game.concepts.limits import MAX_TABLED_PLAYERS
from sim.game.search.prices import Extremes, listed_extremes
from sim.game.solvers.exact import ExactSolver
from sim.model.partition import Partition

MOST_PLAYERS = 8


class PlainSolver(ExactSolver):
    """Past 8 players the searches are the fast ones, and each partition that they find is tried move by move."""

    def deviation(self, partition: Partition, notion: Notion) -> Deviation | None:
        if notion.by_groups and len(self.errors.sizes) > MAX_TABLED_PLAYERS:
            return super().deviation(partition, notion)
        return cast(Deviation | None, self.space.moves.deviation(partition, notion))

    def stable(self, notion: Notion) -> Iterator[Partition]:
        candidates = self.partitions if self._lists_all else super().stable(notion)
        return (partition for partition in candidates if self.deviation(partition, notion) is None)

    def find_optimal(self) -> Partition:
        return min(self.partitions, key=self._cost_of) if self._lists_all else super().find_optimal()

    def find_worst_and_best(self, notion: Notion) -> Extremes:
        if self._lists_all:
            return listed_extremes(self.stable(notion), self._cost_of)
        count, worst, best = super().find_worst_and_best(notion)
        return Extremes(count, self._if_stable(worst, notion), self._if_stable(best, notion))

    def _if_stable(self, partition: Partition | None, notion: Notion) -> Partition | None:
        return partition if partition is not None and self.deviation(partition, notion) is None else None

    @property
    def _lists_all(self) -> bool:
        return len(self.errors.sizes) <= MOST_PLAYERS
