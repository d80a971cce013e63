"""Four moves by single players, each of which pays and is welcome, that lead back to where they began."""

from collections.abc import Iterator
from typing import NamedTuple

from sim.claims.claim import Witness
from sim.claims.games import instance
from sim.game.game import Game
from sim.model.partition import Coalition, Partition, canonical, homes_in, partition_label
from sim.support.numeric import Vector

CYCLE_GAME = instance([1, 2, 3, 14], 7)
_CYCLE_START = [[0, 1, 2], [3]]
# Each mover, and a member of the coalition that it joins.
_CYCLE_MOVERS_AND_HOSTS = ((0, 3), (2, 3), (3, 1), (1, 0))


class CycleMove(NamedTuple):
    """One player's move between two partitions, with everyone's error before and after."""

    start: Partition
    mover: int
    end: Partition
    before: Vector
    after: Vector

    @property
    def hosts(self) -> Coalition:
        return tuple(i for i in homes_in(self.end)[self.mover] if i != self.mover)

    @property
    def is_allowed(self) -> bool:
        """Whether the mover strictly gains, and none of its hosts loses."""
        pays = self.after[self.mover] < self.before[self.mover]
        return pays and all(self.after[i] <= self.before[i] for i in self.hosts)


def cycle_moves() -> Iterator[CycleMove]:
    game = Game(*CYCLE_GAME)
    start = game.checked(_CYCLE_START)
    for mover, host in _CYCLE_MOVERS_AND_HOSTS:
        joined = (*homes_in(start)[host], mover)
        end = canonical([joined, *(set(coalition).difference(joined) for coalition in start)])
        yield CycleMove(start, mover, end, game.errors(start, exact=True), game.errors(end, exact=True))
        start = end


def cycle() -> Iterator[Witness]:
    moves = list(cycle_moves())
    for move in moves:
        if not move.is_allowed:
            yield Witness(CYCLE_GAME, False, f"in {partition_label(move.start)}, player {move.mover} may not move")
            return
    visited = [moves[0].start, *(move.end for move in moves)]
    route = " to ".join(map(partition_label, visited))
    yield Witness(CYCLE_GAME, visited[0] == visited[-1], f"moves that pay, and are welcome, lead from {route}")
