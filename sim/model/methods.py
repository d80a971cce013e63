"""Federation methods as values. Each declares what it consumes from the players."""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import Any, ClassVar

from sim.model import plugins
from sim.model.checks import InputError, exact, is_list, listed, real, whole
from sim.model.partition import Partition

CLOSED_FORM = ("local", "uniform", "coarse", "fine")


class Consumes(IntEnum):
    """How much of the players' data a method needs. Each level includes those before it."""

    ESTIMATES = 0
    STATISTICS = 1
    RECORDS = 2


@dataclass(frozen=True)
class Weighted:
    """Fixed weights on the local estimates: the best of their kind, or the user's w or v."""

    name: str
    w: tuple[Fraction, ...] | None = None
    v: tuple[tuple[Fraction, ...], ...] | None = None
    consumes: ClassVar[Consumes] = Consumes.ESTIMATES

    @property
    def needs_local_errors(self) -> bool:
        return self.name in ("coarse", "fine") and self.w is None and self.v is None


@dataclass(frozen=True)
class Estimated:
    """The best coarse or fine weights for each replicate's own estimates of σ² and μ_e."""

    kind: str
    consumes: ClassVar[Consumes] = Consumes.STATISTICS

    @property
    def name(self) -> str:
        return f"{self.kind}_estimated"


@dataclass(frozen=True)
class Pooled:
    """One fit on all of a coalition's records."""

    name: ClassVar[str] = "pooled"
    consumes: ClassVar[Consumes] = Consumes.STATISTICS


@dataclass(frozen=True)
class FedAvg:
    """Federated averaging.

    Parameters
    ----------
    rounds : int
        How often the members' models are averaged, in proportion to their sizes.
    local_steps : int
        Full-batch gradient steps that each member takes on its own mean loss in a round.
    learning_rate : float
        The length of a step.
    start : float
        Every coefficient of the first model. Except in the logistic task, 0 is the true mean of θ, which
        flatters a run of few rounds.
    """

    rounds: int = 20
    local_steps: int = 1
    learning_rate: float = 0.3
    start: float = 0.0
    name: ClassVar[str] = "fedavg"
    consumes: ClassVar[Consumes] = Consumes.STATISTICS

    def __post_init__(self) -> None:
        object.__setattr__(self, "rounds", whole("fedavg.rounds", self.rounds, 1, 10_000))
        object.__setattr__(self, "local_steps", whole("fedavg.local_steps", self.local_steps, 1, 1000))
        object.__setattr__(self, "learning_rate", real("fedavg.learning_rate", self.learning_rate, 1e-9, 1e6))
        object.__setattr__(self, "start", real("fedavg.start", self.start))


@dataclass(frozen=True)
class OwnMethod:
    """A user's function from a coalition's `Members` to each member's model."""

    code: Any
    name: str
    consumes: Consumes


Method = Weighted | Estimated | Pooled | FedAvg | OwnMethod
METHODS: dict[str, Method] = {
    **{name: Weighted(name) for name in CLOSED_FORM},
    **{method.name: method for method in (Estimated("coarse"), Estimated("fine"))},
    "pooled": Pooled(),
    "fedavg": FedAvg(),
}


def resolve_method(method: Any, key: str = "method") -> Method:
    code = plugins.resolve(key, method, METHODS)
    if isinstance(code, Method):
        return code
    name = plugins.name_of(code)
    level = str(getattr(code, "consumes", "estimates")).upper()
    if level not in Consumes.__members__:
        raise InputError(f"{key} {name}: `consumes` must be estimates, statistics or records")
    return OwnMethod(code, name, Consumes[level])


def resolve_methods(methods: Any, partition: Partition, w: Any = None, v: Any = None) -> list[Method]:
    """Distinct methods, with the user's w in coarse federation and v in fine federation."""
    found = list(dict.fromkeys(resolve_method(m, "methods") for m in listed("methods", methods)))
    for key, value, name in (("w", w, "coarse"), ("v", v, "fine")):
        if value is not None and METHODS[name] not in found:
            raise InputError(f"{key} gives the weights of the method {name}, which was not asked for")
    players = sum(map(len, partition))
    if w is not None:
        found[found.index(METHODS["coarse"])] = Weighted("coarse", w=_own_weights(w, players))
    if v is not None:
        found[found.index(METHODS["fine"])] = Weighted("fine", v=_weight_matrix(v, partition, players))
    return found


def _weight(key: str, value: Any) -> Fraction:
    real(key, value, -1000, 1000)
    return exact(key, value)


def _own_weights(w: Any, players: int) -> tuple[Fraction, ...]:
    values = listed("w", w) if is_list(w) else [w] * players
    if len(values) != players:
        raise InputError(f"w has {len(values)} weights for {players} players")
    return tuple(_weight("w", value) for value in values)


def _weight_matrix(v: Any, partition: Partition, players: int) -> tuple[tuple[Fraction, ...], ...]:
    rows = listed("v", v)
    if len(rows) != players or not all(is_list(row) and len(row) == players for row in rows):
        raise InputError(f"v must be a {players} × {players} matrix: one row of weights for each player")
    matrix = [[_weight("v", value) for value in row] for row in rows]
    for coalition in partition:
        for j in coalition:
            if abs(float(sum(matrix[j])) - 1) > 1e-9:
                raise InputError(f"the weights in row {j} of v sum to {float(sum(matrix[j])):.12g}, not 1")
            if outside := {i for i, weight in enumerate(matrix[j]) if weight} - set(coalition):
                raise InputError(f"row {j} of v weights player {min(outside)}, who is in another coalition")
    return tuple(map(tuple, matrix))
