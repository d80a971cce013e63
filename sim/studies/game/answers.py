"""One game's answers, and their row of `results.csv`. Partitions are kept as labels, to be shown without the game."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sim.game.concepts.answers import UNDECIDED, Price, Undecided
from sim.game.concepts.dynamics import Ending
from sim.game.concepts.fairness import Proportionality
from sim.game.errors.interface import Repeats
from sim.model.partition import Partition
from sim.studies.game.terms import StabilityStatus, price_columns
from sim.studies.shared.keys import Keys
from sim.support.labels import Word

# Up to so many players, an answer lists pairs and moves; and up to so many, each arrangement's members.
MOST_DETAILED = 40
MOST_NAMED = 100_000
# The columns that every table of games has, whatever was asked.
COLUMNS = ("optimal_cost", "stable_count", "price_of_anarchy", "price_of_stability")
_YES_NO: dict[bool | Undecided, str] = {True: "yes", False: "no", UNDECIDED: "undecided"}


class Role(Word):
    """Why an arrangement is shown. Its columns begin with this word."""

    LOCAL = "local"
    GRAND = "grand"
    OPTIMAL = "optimal"
    BEST_STABLE = "best_stable"
    WORST_STABLE = "worst_stable"
    GIVEN = "partition"

    @property
    def title(self) -> str:  # type: ignore[override]
        return "examined" if self is Role.GIVEN else self.replace("_", " ")

    @property
    def is_fixed(self) -> bool:
        """Whether the role itself says who is with whom."""
        return self in (Role.LOCAL, Role.GRAND)

    @property
    def is_stable(self) -> bool:
        return self in (Role.BEST_STABLE, Role.WORST_STABLE)


@dataclass(frozen=True)
class Arrangement:
    """A partition with its cost. `status` is None where it was not asked, and `deviation` is a move that pays.

    `movers` has every player who would move by itself, where that was worked out.
    """

    label: str
    cost: float
    status: StabilityStatus | None = None
    deviation: str = ""
    partition: Partition | None = None
    errors: list[float] | None = None
    movers: list[int] | None = None


class ListedPartition(NamedTuple):
    partition: str
    cost: float
    status: str


@dataclass(frozen=True)
class StableAnswer:
    """`shown` and `undecided` count partitions, as in `Extremes`. A price is None if there is none, or no ratio."""

    shown: int | None = None
    undecided: int | None = None
    anarchy: Price | Undecided | None = None
    stability: Price | Undecided | None = None
    listed: list[ListedPartition] | None = None
    reason: str = ""

    @property
    def count(self) -> int | None:
        return None if self.undecided else self.shown

    def columns(self) -> Keys:
        row: Keys = {"stable_count": self.count}
        if self.reason:
            row["price_reason"] = self.reason
        if self.undecided is not None:
            row["shown_stable"] = self.shown
            row["undecided_count"] = self.undecided
        both = [("price_of_anarchy", self.anarchy), ("price_of_stability", self.stability)]
        for name, price in both if self.undecided is None else reversed(both):
            if isinstance(price, Price):
                row |= price_columns(name, price)
        return row


class PathStep(NamedTuple):
    move: str
    partition: str
    cost: float


@dataclass(frozen=True)
class DynamicsAnswer:
    start: str
    outcome: Ending
    moves: int
    end: str
    path: list[PathStep] | None


class PairAnswer(NamedTuple):
    smaller: int | str
    larger: int | str
    proportionality: Proportionality | Undecided


@dataclass(frozen=True)
class FairnessAnswer:
    """The numbers are those of the partition's least even coalition. `rational` is about all of its coalitions."""

    ratio: float
    bound: float | None
    rational: bool | Undecided
    measure: float | None
    pairs: list[PairAnswer] | None


class Payment(NamedTuple):
    player: str
    n: int
    shapley: float
    least_core: float
    receives: float


@dataclass(frozen=True)
class PaymentsAnswer:
    saving: float
    epsilon: float
    holds: bool
    partition: str
    players: list[Payment]


@dataclass(frozen=True)
class GameAnswer:
    """A part that was not asked for is empty. Only a measured game has `repeats`, and `rivals` of its optimum."""

    arrangements: dict[Role, Arrangement] = field(default_factory=dict)
    rivals: int | None = None
    stable: StableAnswer = field(default_factory=StableAnswer)
    dynamics: DynamicsAnswer | None = None
    fairness: FairnessAnswer | None = None
    payments: PaymentsAnswer | None = None
    repeats: Repeats | None = None

    def columns(self) -> Keys:
        row: Keys = dict.fromkeys(COLUMNS)
        if self.rivals is not None:
            row["optimal_rivals"] = self.rivals
        row |= self.stable.columns()
        for role, arrangement in self.arrangements.items():
            if not role.is_fixed:
                row[role.value] = arrangement.label
            row[f"{role}_cost"] = arrangement.cost
            if arrangement.status is not None:
                row[f"{role}_status"] = arrangement.status.value
                row[f"{role}_deviation"] = arrangement.deviation
        if dynamics := self.dynamics:
            row["start"] = dynamics.start
            row["dynamics"] = dynamics.outcome.value
            row["dynamics_moves"] = dynamics.moves
            row["dynamics_end"] = dynamics.end
        if fairness := self.fairness:
            row["fairness_ratio"] = fairness.ratio
            row["fairness_bound"] = fairness.bound
            row["rational"] = _YES_NO[fairness.rational]
            if fairness.measure is not None:
                row["fairness_measure"] = fairness.measure
            if fairness.pairs is not None:
                row["pairs"] = pair_counts(fairness.pairs)
        if payments := self.payments:
            row["saving"] = payments.saving
            row["least_core_epsilon"] = payments.epsilon
            row["payments_hold"] = _YES_NO[payments.holds]
            row["payments_partition"] = payments.partition
        if self.repeats is not None:
            row |= self.repeats._asdict()
            row["undecided"] = ", ".join(self.undecided_columns())
        return row

    def undecided_columns(self) -> Iterator[str]:
        if self.rivals:
            yield "optimal"
        if self.stable.undecided:
            yield "stable_count"
        if self.stable.stability is UNDECIDED:
            yield "price_of_stability"
        if self.stable.anarchy is UNDECIDED:
            yield "price_of_anarchy"


def pair_counts(pairs: list[PairAnswer]) -> str:
    counts = Counter(str(pair.proportionality) for pair in pairs)
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))
