"""The notions of stability, and the values that a game's questions return."""

from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any

from sim.model.checks import InputError, choice
from sim.model.partition import Coalition, Partition, canonical

NOTIONS = ("rational", "nash", "individual", "core", "strict_core")
GROUP_NOTIONS = ("core", "strict_core")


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
    """`players` would move, and end up in `coalition`; `before` and `after` are their errors."""

    players: Coalition
    coalition: Coalition
    before: tuple[float, ...]
    after: tuple[float, ...]

    def apply(self, partition: Partition) -> Partition:
        """The partition after the move."""
        return canonical([self.coalition, *(set(old).difference(self.coalition) for old in partition)])

    def __str__(self) -> str:
        changes = [f"{old:.6g} to {new:.6g}" for old, new in zip(self.before[:6], self.after, strict=False)]
        errors = ", ".join(changes) + (", …" if len(self.players) > 6 else "")
        if len(self.players) > 1:
            return f"players {list(self.players)} would form their own coalition (errors {errors})"
        hosts = [i for i in self.coalition if i not in self.players]
        return f"player {self.players[0]} would {f'join {hosts}' if hosts else 'go alone'} (error {errors})"


@dataclass(frozen=True)
class Prices:
    """The prices of anarchy and of stability, with the partitions that attain them.

    All but `optimal` and `count` are None if no partition is stable. `count` is the number of stable
    partitions; it is None for `rational` with over 10 players, where they are not listed.
    """

    optimal: Partition
    count: int | None
    worst: Partition | None = None
    best: Partition | None = None
    anarchy: Fraction | None = None
    stability: Fraction | None = None


def fraction(value: Any) -> Fraction:
    """One of GMP's rationals as Python's own."""
    return Fraction(int(value.numerator), int(value.denominator))
