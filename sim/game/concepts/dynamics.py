"""Let players deviate, one move at a time, until they settle or return to a partition already seen."""

from collections.abc import Callable
from dataclasses import dataclass

from sim.game.concepts.answers import UNDECIDED, Deviation, Undecided
from sim.model.partition import Partition
from sim.support.checks import whole
from sim.support.labels import Word
from sim.support.progress import progress

DEFAULT_STEPS = 1000


class Ending(Word):
    SETTLED = "settled"
    CYCLE = "cycle"
    UNDECIDED = "undecided"
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Dynamics:
    """`moves[k]` leads from `path[k]` to `path[k + 1]`. A cycle's last partition is also earlier in the path."""

    path: tuple[Partition, ...]
    moves: tuple[Deviation, ...]
    outcome: Ending


def run_dynamics(
    start: Partition, deviation: Callable[[Partition], Deviation | Undecided | None], steps: int
) -> Dynamics:
    steps = whole("steps", steps, 1, 10**6)
    path = [start]
    seen = {start}
    moves: list[Deviation] = []

    def ended(outcome: Ending) -> Dynamics:
        return Dynamics(tuple(path), tuple(moves), outcome)

    with progress("Dynamics", steps) as advance:
        while (move := deviation(path[-1])) is not None:
            if move is UNDECIDED:
                return ended(Ending.UNDECIDED)
            if len(moves) == steps:
                return ended(Ending.UNFINISHED)
            moves.append(move)
            path.append(move.apply(path[-1]))
            if path[-1] in seen:
                return ended(Ending.CYCLE)
            seen.add(path[-1])
            advance(1)
    return ended(Ending.SETTLED)
