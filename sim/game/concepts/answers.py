"""The notions of stability, and the values that a game's questions return."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from sim.model.partition import Coalition, Partition, canonical
from sim.support.checks import InputError, choice
from sim.support.labels import Word

_MOST_CHANGES_SHOWN = 6
NO_RATIO = "the optimal cost is below 0, so a ratio of costs means nothing"


class Notion(Word):
    """A notion of stability, by the moves that it rules out. docs/model.md defines each."""

    RATIONAL = "rational"
    NASH = "nash"
    INDIVIDUAL = "individual"
    CORE = "core"
    STRICT_CORE = "strict_core"

    @property
    def by_groups(self) -> bool:
        """Whether any group may break away together. Otherwise one player moves at a time."""
        return self in (Notion.CORE, Notion.STRICT_CORE)


NOTIONS = tuple(Notion)


def check_notion(notion: object) -> Notion:
    return choice("stability", notion, NOTIONS)


class Question(Word):
    """What may be asked of a game, where each has limits of its own."""

    OPTIMUM = "optimum"
    PRICES = "prices"
    PARTITION = "partition"
    DYNAMICS = "dynamics"
    FAIRNESS = "fairness"
    PAYMENTS = "payments"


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
# What a game answers when it cannot decide: `Undecided` if it is measured, and `Never` if it is exact.
Open = TypeVar("Open", bound=Undecided, covariant=True)
# A partition, or everyone's actions.
State = TypeVar("State", bound=Hashable)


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

    @property
    def hosts(self) -> list[int]:
        """The members of the new coalition who do not move."""
        return [i for i in self.coalition if i not in self.players]

    def apply(self, partition: Partition) -> Partition:
        """The partition after the move. Those left behind are each alone if they cannot form a coalition."""
        coalitions = [self.coalition]
        for rest in canonical(set(old).difference(self.coalition) for old in partition):
            if self.can_form is None or self.can_form(rest):
                coalitions.append(rest)
            else:
                coalitions += [(i,) for i in rest]
        return canonical(coalitions)

    def __str__(self) -> str:
        several = len(self.players) > 1
        why = f"{'errors' if several else 'error'} {_changes(self.errors_before, self.errors_after)}"
        if (self.before, self.after) != (self.errors_before, self.errors_after):
            why = f"what {'they minimise' if several else 'it minimises'} {_changes(self.before, self.after)}; {why}"
        if several:
            return f"players [{self._called(self.players)}] would form their own coalition ({why})"
        move = f"join [{self._called(self.hosts)}]" if self.hosts else "go alone"
        return f"player {self._called(self.players)} would {move} ({why})"

    def _called(self, players: Sequence[int]) -> str:
        return ", ".join(str(i) if self.names is None else self.names[i] for i in players)


def _changes(before: tuple[float, ...], after: tuple[float, ...]) -> str:
    changes = [f"{old:.6g} to {new:.6g}" for old, new in zip(before[:_MOST_CHANGES_SHOWN], after, strict=False)]
    if len(before) > _MOST_CHANGES_SHOWN:
        changes.append("…")
    return ", ".join(changes)


class Stability(NamedTuple):
    """The partitions shown to be stable, and those that may or may not be."""

    stable: list[Partition]
    undecided: list[Partition]


class Optimum(NamedTuple):
    """The partition of least cost, and how many others are not shown to cost more; None where costs are exact."""

    partition: Partition
    rivals: int | None = None


class Price(NamedTuple):
    """A cost over the optimal cost. It may come with its standard error, and with the partition that attains it."""

    value: Fraction | float
    se: float | None = None
    partition: Partition | None = None


@dataclass(frozen=True)
class Prices(Generic[State, Open]):
    """The prices of anarchy and of stability, with the partitions or the choices that attain them.

    `count` is the number of stable partitions, or of equilibria in every ordering. If it is 0, all but `optimal` are
    None. It is None itself for `rational` with over 10 players, where they are not listed. An exact price is a
    fraction, unless it is infinite. If the optimum costs less than 0, a ratio means nothing: the prices are then None,
    and `reason` says so. In a measured game each may be `UNDECIDED`.
    """

    optimal: State | Open
    count: int | Open | None
    worst: State | Open | None = None
    best: State | Open | None = None
    anarchy: Fraction | float | Open | None = None
    stability: Fraction | float | Open | None = None

    @property
    def reason(self) -> str:
        return NO_RATIO if self.worst is not None and self.anarchy is None else ""


@dataclass(frozen=True)
class Extremes(Generic[Open]):
    """What a search finds: the dearest and the cheapest stable partition, which are None if none is stable.

    `shown` counts the partitions shown to be stable, and is None where they are not listed. `undecided` counts those
    still open, and is None where every comparison is exact.
    """

    shown: int | None = None
    worst: Partition | Open | None = None
    best: Partition | Open | None = None
    undecided: int | None = None
