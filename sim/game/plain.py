"""A game that takes no shortcut: it tries every move and every partition in fractions, and confirms the fast one."""

from collections.abc import Iterator
from typing import Any

from sim.game.concepts.answers import GROUP_NOTIONS
from sim.game.errors.interface import MAX_TABLED_PLAYERS
from sim.game.game import Game
from sim.game.search.prices import Extremes, listed_extremes
from sim.model.partition import Grouping, Partition

MOST_PLAYERS = 8


class PlainGame(Game):
    """Past 8 players the searches are `Game`'s, and each partition that they find is tried move by move."""

    def deviation(self, partition: Grouping, notion: str = "individual") -> Any:
        if notion in GROUP_NOTIONS and len(self.sizes) > MAX_TABLED_PLAYERS:
            return super().deviation(partition, notion)
        return self._solver.moves.deviation(self.checked(partition), notion)

    def _stable(self, notion: str) -> Iterator[Partition]:
        listed = self._partitions if len(self.sizes) <= MOST_PLAYERS else super()._stable(notion)
        return (p for p in listed if self.deviation(p, notion) is None)

    def _extremes(self, notion: str) -> Extremes:
        if len(self.sizes) <= MOST_PLAYERS:
            return listed_extremes(self.stable(notion), self._exact_cost)
        count, *ends = super()._extremes(notion)
        worst, best = (p if p is not None and self.deviation(p, notion) is None else None for p in ends)
        return count, worst, best

    def _find_optimum(self) -> Partition:
        if len(self.sizes) > MOST_PLAYERS:
            return super()._find_optimum()
        return min(self._partitions, key=self._exact_cost)
