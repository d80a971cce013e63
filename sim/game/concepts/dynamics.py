"""Let players deviate, one move at a time, until they settle or return to a state already seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from sim.game.concepts.answers import State, Undecided
from sim.support.checks import whole
from sim.support.labels import Word
from sim.support.progress import progress

DEFAULT_STEPS = 1000


class Ending(Word):
    SETTLED = "settled"
    CYCLE = "cycle"
    UNDECIDED = "undecided"
    UNFINISHED = "unfinished"


class Applicable(Protocol):
    def apply(self, state: Any, /) -> Any: ...


# A `Deviation` or a `Switch`.
Mover = TypeVar("Mover", bound=Applicable)


@dataclass(frozen=True)
class Dynamics(Generic[State, Mover]):
    """`moves[k]` leads from `path[k]` to `path[k + 1]`. A cycle's last state is also earlier in the path."""

    path: tuple[State, ...]
    moves: tuple[Mover, ...]
    outcome: Ending


def run_dynamics(
    start: State, deviation: Callable[[State], Mover | Undecided | None], steps: int
) -> Dynamics[State, Mover]:
    steps = whole("steps", steps, 1, 10**6)
    path = [start]
    seen = {start}
    moves: list[Mover] = []

    def ended(outcome: Ending) -> Dynamics[State, Mover]:
        return Dynamics(tuple(path), tuple(moves), outcome)

    with progress("Dynamics", steps) as advance:
        while (move := deviation(path[-1])) is not None:
            if isinstance(move, Undecided):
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
