"""Put a set of questions to a game, be it exact or measured."""

import math
from dataclasses import dataclass
from typing import Literal

from sim.game.base import BaseGame
from sim.game.concepts.answers import (
    NO_RATIO,
    UNDECIDED,
    Extremes,
    LimitError,
    Notion,
    Price,
    Question,
    Undecided,
)
from sim.model.partition import Partition, all_alone, all_together, partition_label
from sim.studies.game.answers import (
    MOST_DETAILED,
    MOST_NAMED,
    Arrangement,
    DynamicsAnswer,
    FairnessAnswer,
    GameAnswer,
    ListedPartition,
    PairAnswer,
    PathStep,
    Payment,
    PaymentsAnswer,
    Role,
    StableAnswer,
)
from sim.studies.game.terms import StabilityStatus, shortened
from sim.support.checks import UsersFunction
from sim.support.identity import stored_as

AnyGame = BaseGame[Undecided]
PartitionOrOptimal = Partition | Literal["optimal"]

_MOST_LISTED = 200
_MOST_PLAYERS_LISTED = 10
_MOST_DIGITS = 30


@stored_as("Enquiry")
@dataclass(frozen=True)
class GameQuestions:
    """`partition` is the one to examine, `start` the one that dynamics leave, and `measure` a user's fairness."""

    questions: tuple[Question, ...]
    notion: Notion
    partition: PartitionOrOptimal
    start: PartitionOrOptimal
    measure: UsersFunction | None = None

    @property
    def needs(self) -> set[Question]:
        """The questions, and the optimum if another answer starts from it."""
        if "optimal" in (self.partition, self.start):
            return {*self.questions, Question.OPTIMUM}
        return set(self.questions)

    def any_of(self, *questions: Question) -> bool:
        return not set(questions).isdisjoint(self.questions)


def answer(game: AnyGame, asked: GameQuestions) -> GameAnswer:
    players = len(game.sizes)
    fixed = {Role.LOCAL: all_alone(players), Role.GRAND: all_together(players)}
    partitions = {role: partition for role, partition in fixed.items() if game.can_form(partition)}
    to_examine: PartitionOrOptimal | None = asked.partition
    # Where the grand coalition cannot form, the optimum is examined in its place, if it is within reach.
    if to_examine == fixed[Role.GRAND] and Role.GRAND not in partitions:
        to_examine = "optimal" if is_within_reach(game, Question.OPTIMUM, asked.notion) else None

    rivals = None
    if to_examine == "optimal" or not asked.needs.isdisjoint((Question.OPTIMUM, Question.PRICES)):
        partitions[Role.OPTIMAL], rivals = game.solver.optimum()

    stable = StableAnswer()
    if asked.any_of(Question.PRICES):
        extremes = game.solver.extremes(asked.notion)
        stable = _stable(game, extremes, asked.notion)
        ends = {Role.BEST_STABLE: extremes.best, Role.WORST_STABLE: extremes.worst}
        partitions |= {role: end for role, end in ends.items() if isinstance(end, tuple)}

    examined = partitions[Role.OPTIMAL] if to_examine == "optimal" else to_examine and game.checked(to_examine)
    start = partitions[Role.OPTIMAL] if asked.start == "optimal" else game.checked(asked.start)
    if examined and asked.any_of(Question.PARTITION, Question.FAIRNESS):
        partitions[Role.GIVEN] = examined
    return GameAnswer(
        {role: _arrangement(game, role, partition, asked) for role, partition in partitions.items()},
        rivals,
        stable,
        _dynamics(game, start, asked.notion) if asked.any_of(Question.DYNAMICS) else None,
        _fairness(game, examined, asked.measure) if examined and asked.any_of(Question.FAIRNESS) else None,
        _payments(game) if asked.any_of(Question.PAYMENTS) else None,
        game.source.repeats,
    )


def is_within_reach(game: AnyGame, question: Question, notion: Notion) -> bool:
    try:
        game.solver.check_limits([question], notion)
    except LimitError:
        return False
    return True


def _label(game: AnyGame, partition: Partition) -> str:
    return partition_label(partition, game.source.names)


def _arrangement(game: AnyGame, role: Role, partition: Partition, asked: GameQuestions) -> Arrangement:
    label = role.value if role.is_fixed else _label(game, partition)
    status = None
    deviation = ""
    movers = None
    if not role.is_stable and asked.any_of(Question.PARTITION, Question.PRICES):
        move = game.deviation(partition, asked.notion)
        if move is None:
            status = StabilityStatus.STABLE
        elif move is UNDECIDED:
            status = StabilityStatus.UNDECIDED
        else:
            status = StabilityStatus.UNSTABLE
            deviation = str(move)
            if not asked.notion.by_groups and len(game.sizes) <= MOST_DETAILED:
                movers = game.solver.space.moves.movers(partition, asked.notion)
    cost = game.cost(partition)
    if len(game.sizes) > MOST_NAMED:
        return Arrangement(label, cost, status, deviation)
    return Arrangement(label, cost, status, deviation, partition, game.errors(partition).tolist(), movers)


def _stable(game: AnyGame, extremes: Extremes[Undecided], notion: Notion) -> StableAnswer:
    listed = None
    if len(game.sizes) <= _MOST_PLAYERS_LISTED:
        stable, undecided = game.solver.stability(notion, most=_MOST_LISTED)
        statuses = dict.fromkeys(stable, StabilityStatus.STABLE) | dict.fromkeys(undecided, StabilityStatus.UNDECIDED)
        listed = [
            ListedPartition(_label(game, partition), game.cost(partition), status.value)
            for partition, status in list(statuses.items())[:_MOST_LISTED]
        ]
    anarchy, stability = _price(game, extremes.worst), _price(game, extremes.best)
    reason = NO_RATIO if extremes.worst is not None and anarchy is None else ""
    return StableAnswer(extremes.shown, extremes.undecided, anarchy, stability, listed, reason)


def _price(game: AnyGame, end: Partition | Undecided | None) -> Price | Undecided | None:
    return shortened(game.solver.price(end), _MOST_DIGITS) if isinstance(end, tuple) else end


def _dynamics(game: AnyGame, start: Partition, notion: Notion) -> DynamicsAnswer:
    dynamics = game.dynamics(start, notion)
    path = None
    if len(game.sizes) <= MOST_DETAILED:
        steps = zip(["start", *map(str, dynamics.moves)], dynamics.path[:_MOST_LISTED], strict=False)
        path = [PathStep(move, _label(game, partition), game.cost(partition)) for move, partition in steps]
    end = _label(game, dynamics.path[-1])
    return DynamicsAnswer(_label(game, start), dynamics.outcome, len(dynamics.moves), end, path)


def _fairness(game: AnyGame, partition: Partition, measure: UsersFunction | None) -> FairnessAnswer:
    coalitions = [coalition for coalition in partition if len(coalition) > 1] or [partition[0]]
    groups = [game.fairness(coalition) for coalition in coalitions]
    least_even = max(groups, key=lambda group: math.inf if math.isnan(group.ratio) else group.ratio)
    rational: bool | Undecided = all(group.rational is not False for group in groups)
    if rational and any(group.rational is UNDECIDED for group in groups):
        rational = UNDECIDED
    pairs = None
    if len(game.sizes) <= MOST_DETAILED:
        names = game.source.names or range(len(game.sizes))
        pairs = [
            PairAnswer(names[small], names[large], proportionality)
            for group in groups
            for (small, large), proportionality in group.pairs.items()
        ]
    measured = None if measure is None else least_even.measure(measure)
    return FairnessAnswer(least_even.ratio, least_even.bound, rational, measured, pairs)


def _payments(game: AnyGame) -> PaymentsAnswer:
    core = game.least_core()
    shares = map(Payment, game.names, game.sizes, game.shapley().tolist(), core.shares.tolist(), core.payments.tolist())
    return PaymentsAnswer(core.saving, core.epsilon, core.holds, _label(game, core.partition), list(shares))
