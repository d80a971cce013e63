"""The notions of stability, and the values that a game's questions return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import Any, NamedTuple

from sim.model.partition import Coalition, Partition, canonical
from sim.support.checks import InputError, choice

NOTIONS = ("rational", "nash", "individual", "core", "strict_core")
GROUP_NOTIONS = ("core", "strict_core")
# How a new value compares with an old one.
BETTER, SAME, WORSE, UNKNOWN = -1, 0, 1, 2


def check_notion(notion: Any) -> str:
    return choice("stability", notion, NOTIONS)


class LimitError(InputError):
    """A question past a stated limit, or a search that has used up its budget."""


class Undecided(Enum):
    """The answer of a measured game that rests on a comparison too close to call."""

    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        raise TypeError("an undecided answer is neither true nor false; test it with `is sim.UNDECIDED`")

    def __repr__(self) -> str:
        return "undecided"

    __str__ = __repr__


UNDECIDED = Undecided.UNDECIDED


@dataclass(frozen=True)
class Deviation:
    """`players` would move, and end up in `coalition`; `before` and `after` are what they minimise.

    That is their errors, unless the game has a preference or a fee. Then
    `errors_before` and `errors_after` differ from them.
    """

    players: Coalition
    coalition: Coalition
    before: tuple[float, ...]
    after: tuple[float, ...]
    errors_before: tuple[float, ...] = field(default=(), repr=False)
    errors_after: tuple[float, ...] = field(default=(), repr=False)
    names: Sequence[str] | None = field(default=None, repr=False, compare=False)
    can_form: Callable[[Coalition], bool] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "errors_before", self.errors_before or self.before)
        object.__setattr__(self, "errors_after", self.errors_after or self.after)

    def apply(self, partition: Partition) -> Partition:
        """The partition after the move. Those left behind are each alone if they cannot form a coalition."""
        rest = canonical(set(old).difference(self.coalition) for old in partition)
        kept = ([c] if self.can_form is None or self.can_form(c) else zip(c) for c in rest)
        return canonical([self.coalition, *(c for parts in kept for c in parts)])

    def __str__(self) -> str:
        def changes(before: tuple[float, ...], after: tuple[float, ...]) -> str:
            pairs = [f"{old:.6g} to {new:.6g}" for old, new in zip(before[:6], after, strict=False)]
            return ", ".join(pairs) + (", …" if len(before) > 6 else "")

        def called(players: Sequence[int]) -> str:
            return ", ".join(str(i) if self.names is None else self.names[i] for i in players)

        several = len(self.players) > 1
        why = f"error{'s' * several} {changes(self.errors_before, self.errors_after)}"
        if (self.before, self.after) != (self.errors_before, self.errors_after):
            why = f"what {'they minimise' if several else 'it minimises'} {changes(self.before, self.after)}; {why}"
        if several:
            return f"players [{called(self.players)}] would form their own coalition ({why})"
        hosts = [i for i in self.coalition if i not in self.players]
        return f"player {called(self.players)} would {f'join [{called(hosts)}]' if hosts else 'go alone'} ({why})"


@dataclass(frozen=True)
class Prices:
    """The prices of anarchy and of stability, with the partitions that attain them.

    All but `optimal` and `count` are None if no partition is stable. `count` is the number of stable
    partitions; it is None for `rational` with over 10 players, where they are not listed. A price is a
    fraction, unless a table's optimum costs 0 and it is infinite.
    """

    optimal: Partition
    count: int | None
    worst: Partition | None = None
    best: Partition | None = None
    anarchy: Fraction | float | None = None
    stability: Fraction | float | None = None


class Stability(NamedTuple):
    """The partitions shown to be stable, and those that may or may not be."""

    stable: list[Partition]
    undecided: list[Partition]


class Price(NamedTuple):
    """A price, its standard error (0 in an exact game), and the stable partition that attains it."""

    value: float
    se: float
    partition: Partition


class MeasuredPrices(NamedTuple):
    """`Prices` for a measured game, in which each may be `UNDECIDED`."""

    optimal: Partition | Undecided
    count: int | Undecided  # type: ignore[assignment]
    worst: Partition | Undecided | None
    best: Partition | Undecided | None
    anarchy: float | Undecided | None
    stability: float | Undecided | None
