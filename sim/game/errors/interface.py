"""The interface of a game's errors: a value for each member of a coalition, and how two values compare."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.costs import Cost
from sim.game.errors.by_size import ErrorsBySize
from sim.model.partition import Coalition, Partition, all_coalitions
from sim.model.sizes import Sizes
from sim.support.numeric import Floats, Ints

# One member's error: an exact fraction, or a row of repeated measurements.
Value: TypeAlias = mpq | Floats
Entry = TypeVar("Entry")
_SAMPLED_PLAYERS = 4


class Repeats(NamedTuple):
    """How often errors were measured, and the most repeats that any coalition lost to fits of these two kinds."""

    replicates: int
    failed: int = 0
    unconverged: int = 0


def some_coalitions(players: int) -> list[Coalition]:
    """A few of each size, which show how large a function's values are."""
    first = range(min(players, _SAMPLED_PLAYERS))
    return [tuple(range(start, end + 1)) for start in first for end in first[start:]]


class Errors(ABC):
    """Each member's error in each coalition. A value is a fraction, unless an instance says how to compare it."""

    sizes: Sizes
    names: tuple[str, ...] | None = None
    repeats: Repeats | None = None
    # Whether players minimise just these errors, and it keeps few of them, so that all can be tabled as floats.
    keeps_few = False
    may_be_negative = False
    # By how much failed fits leave a measured mean uncertain.
    margin = 0.0

    @abstractmethod
    def of(self, coalition: Coalition) -> Sequence[Value]:
        """Each member's error, in a coalition that can form."""

    def can_form(self, coalition: Coalition) -> bool:
        return True

    def coalitions(self) -> Iterator[Coalition]:
        """All that can form, the smallest first."""
        return filter(self.can_form, all_coalitions(len(self.sizes)))

    def minimised(self, coalition: Coalition) -> Sequence[Value]:
        """What each member wants to be low."""
        return self.of(coalition)

    def derived(self, coalition: Coalition, function: Callable[[Sequence[mpq]], Sequence[mpq]]) -> Sequence[Value]:
        """A function of the members' errors, as values that `signs` can compare."""
        return function(self.of(coalition))

    def signs(self, new: Sequence[Value], old: Value) -> Sequence[int] | Ints:
        """The `Sign` of each new value against the old one."""
        return [int(value > old) - int(value < old) for value in new]

    def doubts(self, coalition: Coalition) -> bool:
        """Whether no comparison with this coalition can be trusted."""
        return False

    def number(self, value: Value) -> float:
        return float(value)

    def numbers(self, coalition: Coalition) -> list[float]:
        """Each member's error as a float."""
        return [self.number(value) for value in self.of(coalition)]

    def exactly(self, coalition: Coalition) -> Sequence[mpq]:
        """Each member's error as a fraction."""
        return self.of(coalition)

    def by_player(self, partition: Partition, of_members: Callable[[Coalition], Sequence[Entry]]) -> list[Entry]:
        """What a function gives for each coalition's members, in the order of the players."""
        entries: dict[int, Entry] = {}
        for coalition in partition:
            entries.update(zip(coalition, of_members(coalition), strict=True))
        return [entries[i] for i in range(len(self.sizes))]

    def floats(self, partition: Partition) -> Floats:
        """Every player's error."""
        return np.array(self.by_player(partition, self.numbers))

    # What an instance may offer, as a fast path or where a theorem gives it.

    @property
    def by_size(self) -> ErrorsBySize | None:
        """The papers' formulas, if players minimise just those, so that those of equal size are interchangeable."""
        return None

    def known_optimum(self, cost: Cost) -> Callable[[], Partition] | None:
        """A way to the optimum with no search."""
        return None

    def known_charges(self) -> list[mpq] | None:
        """A split of the least Σ n·error under which no set of players pays more than it would by itself."""
        return None

    def fairness_bound(self, coalition: Coalition) -> float | None:
        """A proved bound on the ratio of two members' errors."""
        return None
