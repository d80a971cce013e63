"""One game's answers. Partitions are kept as their labels, so that an answer can be stored and shown by itself."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sim.game.concepts.answers import Undecided
from sim.game.concepts.dynamics import Ending
from sim.game.concepts.fairness import Proportionality
from sim.game.errors.interface import Repeats
from sim.model.partition import Partition
from sim.studies.game.terms import PriceAnswer, StabilityStatus
from sim.support.labels import Word

# Up to so many players, an answer lists pairs and moves; and up to so many, each arrangement's members.
MOST_DETAILED = 40
MOST_NAMED = 100_000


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
class PricesAnswer:
    """`shown` and `undecided` count partitions, as in `StableExtremes`.

    A price is None if nothing is stable, or for the `reason` given.
    """

    shown: int | None = None
    undecided: int | None = None
    anarchy: PriceAnswer | Undecided | None = None
    stability: PriceAnswer | Undecided | None = None
    listed: list[ListedPartition] | None = None
    reason: str = ""

    @property
    def stable_count(self) -> int | None:
        return None if self.undecided else self.shown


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
    prices: PricesAnswer = field(default_factory=PricesAnswer)
    dynamics: DynamicsAnswer | None = None
    fairness: FairnessAnswer | None = None
    payments: PaymentsAnswer | None = None
    repeats: Repeats | None = None
