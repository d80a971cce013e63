"""The interface of a game's errors: a value for each member of a coalition, and how two values compare."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sim.game.concepts.answers import LimitError
from sim.game.concepts.costs import Cost
from sim.model.partition import Coalition, Partition
from sim.model.sizes import Sizes
from sim.support.numeric import Floats

MAX_TABLED_PLAYERS = 16
MAX_MOVING_PLAYERS = 200


class Errors(ABC):
    """A value is an exact fraction, unless an instance says how else to compare it."""

    sizes: Sizes
    names: tuple[str, ...] | None = None

    @abstractmethod
    def of(self, coalition: Coalition) -> Sequence[Any]:
        """Each member's error, in a coalition that can form."""

    def can_form(self, coalition: Coalition) -> bool:
        return True

    def minimised(self, coalition: Coalition) -> Sequence[Any]:
        """What each member wants to be low."""
        return self.of(coalition)

    def derived(self, coalition: Coalition, function: Callable[[Sequence[Any]], Sequence[Any]]) -> Sequence[Any]:
        """A function of the members' errors, as values that `signs` can compare."""
        return function(self.of(coalition))

    def signs(self, new: Sequence[Any], old: Any) -> Sequence[int]:
        """BETTER, SAME, WORSE or UNKNOWN for each new value."""
        return [(value > old) - (value < old) for value in new]

    def doubts(self, coalition: Coalition) -> bool:
        """Whether no comparison with this coalition can be trusted."""
        return False

    def number(self, value: Any) -> float:
        return float(value)

    def numbers(self, coalition: Coalition) -> list[float]:
        return list(map(self.number, self.of(coalition)))

    def exactly(self, coalition: Coalition) -> Sequence[Any]:
        """Each member's error as a fraction."""
        return self.of(coalition)

    def in_partition(self, partition: Partition, values: Callable[[Coalition], Sequence[Any]]) -> list[Any]:
        found: list[Any] = [None] * len(self.sizes)
        for coalition in partition:
            for i, value in zip(coalition, values(coalition), strict=True):
                found[i] = value
        return found

    def floats(self, partition: Partition) -> Floats:
        return np.array(self.in_partition(partition, self.numbers))

    def check_limit(self, question: str, most: int = MAX_TABLED_PLAYERS) -> None:
        if len(self.sizes) > most:
            raise LimitError(
                f"{question} is past the limit: outside the papers' game it takes up to {most} players, not "
                f"{len(self.sizes):,}. Still within reach: the errors, cost and fairness of a given partition, and "
                f"for up to {MAX_MOVING_PLAYERS} players its rational, nash or individual stability"
            )

    # What an instance may offer, where a theorem gives it.

    def known_optimum(self, cost: Cost) -> Callable[[], Partition] | None:
        """A way to the optimum with no search."""
        return None

    def fairness_bound(self, coalition: Coalition) -> Any:
        """A proved bound on the ratio of two members' errors."""
        return None
