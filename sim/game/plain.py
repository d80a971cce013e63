"""A game that tries every move and every partition in fractions. It is slow, and confirms the fast one."""

from collections.abc import Iterator

from sim.game.answers import GROUP_NOTIONS, Prices, fraction
from sim.game.exact_errors import Exact
from sim.game.game import Game
from sim.game.prices import listed_extremes
from sim.model.partition import Partition, all_coalitions, all_partitions

MOST_PLAYERS = 8


class PlainGame(Game):
    """Past 8 players only `is_stable` is plain, and the other answers are `Game`'s."""

    def is_stable(self, partition: Partition, notion: str) -> bool:
        now = self._errors(partition)

        def gains(coalition: tuple[int, ...]) -> dict[int, Exact]:
            errors = self._coalition(coalition)
            return {i: now[i] - errors[self.sizes[i]] for i in coalition}

        if notion in GROUP_NOTIONS:
            ends = ((min(g), max(g)) for c in all_coalitions(len(now)) for g in [gains(c).values()])
            return not any(low > 0 or (notion == "strict_core" and low == 0 < high) for low, high in ends)
        for i in range(len(now)):
            for hosts in [(), *(c for c in partition if i not in c and notion != "rational")]:
                found = gains(tuple(sorted((i, *hosts))))
                if found[i] > 0 and (notion == "nash" or min(found.values()) >= 0):
                    return False
        return True

    def stable(self, notion: str = "individual") -> Iterator[Partition]:
        if len(self.sizes) > MOST_PLAYERS:
            return super().stable(notion)
        return (p for p in all_partitions(len(self.sizes)) if self.is_stable(p, notion))

    def optimal(self) -> Partition:
        if len(self.sizes) > MOST_PLAYERS:
            return super().optimal()
        return min(all_partitions(len(self.sizes)), key=self._exact_cost)

    def prices(self, notion: str = "individual") -> Prices:
        if len(self.sizes) > MOST_PLAYERS:
            return super().prices(notion)
        optimal, (count, worst, best) = self.optimal(), listed_extremes(self.stable(notion), self._exact_cost)
        ratios = [fraction(self._exact_cost(p) / self._exact_cost(optimal)) for p in (worst, best) if p]
        return Prices(optimal, count, worst, best, *ratios)
