"""The calls of a game, which are the same whether its errors are known or measured."""

import itertools
import math
import random
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Generic, Literal, cast, overload

import numpy as np

from sim.game.concepts.answers import (
    UNDECIDED,
    Deviation,
    Open,
    Price,
    Prices,
    Stability,
    Undecided,
    check_notion,
)
from sim.game.concepts.costs import ratio_of
from sim.game.concepts.dynamics import DEFAULT_STEPS, Dynamics, run_dynamics
from sim.game.concepts.fairness import Fairness
from sim.game.errors.interface import Errors, Value
from sim.game.errors.preferences import player_number
from sim.game.search.payments import LeastCore
from sim.game.solver import Solver
from sim.model.cell import Task
from sim.model.partition import (
    Coalition,
    Grouping,
    Partition,
    all_alone,
    all_coalitions,
    check_coalition,
    check_partition,
)
from sim.model.scale import Scale
from sim.support.checks import InputError, is_list
from sim.support.numeric import Floats, Vector
from sim.theory.paired import Sign

if TYPE_CHECKING:
    import pandas as pd

_SAMPLES = 256
# The members of a sampled coalition, at most.
_MOST_MEMBERS = 20


class BaseGame(Generic[Open]):
    """Checks a user's arguments and hands the question to its `solver`. A game from a table has no task or scale."""

    def __init__(
        self, solver: Solver[Open], method: str = "table", task: Task | None = None, scale: Scale | None = None
    ) -> None:
        self.solver = solver
        self.source = solver.errors
        self.sizes = solver.errors.sizes
        self.method = method
        self.task = task
        self.scale = scale

    @property
    def names(self) -> tuple[str, ...]:
        """Each player's name: as in its table, or else its number."""
        return self.source.names or tuple(map(str, range(len(self.sizes))))

    @property
    def r(self) -> float:
        """μ_e/σ², or NaN for a game from a table."""
        return math.nan if self.scale is None else self.scale.r

    @property
    def exact_r(self) -> Fraction | float:
        """r as a fraction, unless it is infinite or NaN."""
        return math.nan if self.scale is None else self.scale.exact_r

    # One partition.

    def errors(self, partition: Grouping, *, exact: bool = False) -> Vector:
        """Each player's error; as fractions if `exact`."""
        checked = self.checked(partition)
        return self.solver.fractions(checked) if exact else self.source.floats(checked)

    @overload
    def cost(self, partition: Grouping, *, exact: Literal[False] = False) -> float: ...

    @overload
    def cost(self, partition: Grouping, *, exact: Literal[True]) -> Fraction: ...

    def cost(self, partition: Grouping, *, exact: bool = False) -> float | Fraction:
        """The partition's cost: a float, or a fraction if `exact`."""
        checked = self.checked(partition)
        return self.solver.exact_cost(checked) if exact else self.solver.float_cost(checked)

    def can_form(self, partition: Grouping) -> bool:
        """Whether `max_size`, or the table, allows every coalition of the partition."""
        players = len(self.sizes)
        coalitions = partition if is_list(partition) else check_partition(partition, players)
        return all(self.source.can_form(check_coalition(self._numbered(members), players)) for members in coalitions)

    def checked(self, partition: Grouping) -> Partition:
        """A partition as sorted tuples of players' numbers, if it can form."""
        by_name = self.source.names is not None and is_list(partition)
        numbered = [self._numbered(members) for members in partition] if by_name else partition
        coalitions = check_partition(numbered, len(self.sizes))
        for coalition in coalitions:
            self._check_forms(coalition)
        return coalitions

    def deviation(self, partition: Grouping, notion: str = "individual") -> Deviation | Open | None:
        """Who would move where, as a `Deviation`, or None if the partition is stable.

        A measured game gives a move shown to pay, None if every move is shown not to, and else `UNDECIDED`.
        """
        chosen = check_notion(notion)
        self.solver.space.check_moves(chosen)
        return self.solver.deviation(self.checked(partition), chosen)

    def dynamics(
        self, start: Grouping = "local", notion: str = "individual", steps: int = DEFAULT_STEPS
    ) -> Dynamics[Partition, Deviation]:
        """Apply `deviation` again and again, for at most `steps` moves."""
        return run_dynamics(self.checked(start), lambda partition: self.deviation(partition, notion), steps)

    def fairness(self, coalition: Iterable[int | str] | None = None) -> Fairness:
        """The fairness of one coalition, by default the grand one. It is about errors, whatever the preference."""
        source = self.source
        given = range(len(self.sizes)) if coalition is None else self._numbered(coalition)
        members = check_coalition(given, len(self.sizes))
        self._check_forms(members)
        values = dict(zip(members, source.of(members), strict=True))

        sign = partial(_sign, source, members)
        against_alone = {sign(values[i], source.of((i,))[0]) for i in members if len(members) > 1}
        rational: bool | Undecided = Sign.WORSE not in against_alone
        if rational and Sign.UNKNOWN in against_alone:
            rational = UNDECIDED
        errors = source.exactly(members)
        return Fairness(
            members,
            tuple(self.sizes[i] for i in members),
            tuple(source.numbers(members)),
            math.nan if min(errors) < 0 else float(ratio_of(max(errors), min(errors))),
            source.fairness_bound(members),
            rational,
            partial(_compare_totals, source, members, values),
        )

    # Every partition.

    def stability(self, notion: str = "individual") -> Stability:
        """The stable partitions as a list, beside the undecided ones, of which an exact game has none."""
        return self.solver.stability(check_notion(notion))

    def optimal(self) -> Partition | Open:
        """The partition of least cost. A measured game names it only if every other is shown to cost more."""
        optimum = self.solver.optimum()
        return UNDECIDED if optimum.rivals else optimum.partition  # type: ignore[return-value]

    def cheapest(self) -> list[Partition]:
        """The optimal partition, then all that are not shown to cost more. It takes up to 10 players."""
        return self.solver.cheapest()

    def price(self, notion: str = "individual", *, worst: bool = True) -> Price | Open | None:
        """The price of anarchy, or of stability: its `.value`, its `.se` (0 in an exact game) and its `.partition`.

        In a measured game it is undecided if a partition whose stability is open could change it.
        """
        extremes = self.solver.extremes(check_notion(notion))
        partition = extremes.worst if worst else extremes.best
        if not isinstance(partition, tuple):
            return partition
        price = self.solver.price(partition)
        return price and Price(float(price.value), price.se or 0.0, partition)

    def prices(self, notion: str = "individual") -> Prices[Partition, Open]:
        """The prices of anarchy and of stability, with the partitions that attain them. Exact ones are fractions."""
        extremes = self.solver.extremes(check_notion(notion))
        count = cast("Open", UNDECIDED) if extremes.undecided else extremes.shown
        ends = extremes.worst, extremes.best
        anarchy, stability = (_value_of(self.solver.price(end)) if isinstance(end, tuple) else end for end in ends)
        return Prices(self.optimal(), count, *ends, anarchy, stability)

    def price_of_anarchy(self, notion: str = "individual") -> float | Open | None:
        """The worst stable partition's cost over the optimal cost, if there is one and the optimum is not below 0."""
        return cast("float | Open | None", _value_of(self.price(notion)))

    def price_of_stability(self, notion: str = "individual") -> float | Open | None:
        """The best stable partition's cost over the optimal cost, if there is one and the optimum is not below 0."""
        return cast("float | Open | None", _value_of(self.price(notion, worst=False)))

    def shapley(self) -> Floats:
        """Each player's Shapley share of what the best arrangement saves, in Σ n_i·(error alone − error)."""
        return self.solver.savings.shapley()

    def least_core(self) -> LeastCore:
        """Whether side payments can hold the best arrangement together: `.epsilon`, `.shares`, `.payments`."""
        return self.solver.savings.least_core(self.source.floats)

    def to_table(self) -> "pd.DataFrame":
        """Every coalition's errors, as `Game.from_table` takes them. A measured game's batches are its repeats."""
        from sim.game.errors.table import errors_table

        return errors_table(self.source)

    def check_limits(self, questions: Collection[str], notion: str = "individual") -> None:
        """Refuse, before any work, whichever of these questions is past a limit."""
        self.solver.check_limits(questions, check_notion(notion))

    def _numbered(self, members: object) -> object:
        """A coalition with its players' names turned into their numbers."""
        if self.source.names is None or not is_list(members):
            return members
        return [player_number("partition", i, len(self.sizes), self.source.names) for i in members]

    def _check_forms(self, coalition: Coalition) -> None:
        if not self.source.can_form(coalition):
            label = "+".join(self.names[i] for i in coalition)
            raise InputError(f"the coalition {label} cannot form: it is over max_size, or has no rows in the table")


def _sign(source: Errors, members: Coalition, new: Value, old: Value) -> int:
    return Sign.UNKNOWN if source.doubts(members) else int(source.signs([new], old)[0])


def _compare_totals(source: Errors, members: Coalition, values: dict[int, Value], small: int, large: int) -> int:
    return _sign(source, members, source.sizes[small] * values[small], source.sizes[large] * values[large])


def _value_of(price: Price | Open | None) -> Fraction | float | Open | None:
    return price.value if isinstance(price, Price) else price


def game_probe(game: BaseGame[Open]) -> Floats:
    """A few numbers by which a stored answer that rests on users' code is checked before it is reused.

    They are errors and what players minimise, in every coalition of up to eight players or else in a sample; and costs.
    """
    source = game.source
    players = len(game.sizes)
    numbers = []
    for coalition in filter(source.can_form, _some_coalitions(players)):
        numbers += source.numbers(coalition)
        numbers += map(source.number, source.minimised(coalition))
    for together in dict.fromkeys([1, min(2, players), players]):
        partition = (tuple(range(together)), *all_alone(players)[together:])
        if game.can_form(partition):
            numbers.append(game.solver.float_cost(partition))
    return np.array(numbers)


def _some_coalitions(players: int) -> Iterable[Coalition]:
    if 2**players <= _SAMPLES:
        return all_coalitions(players)
    rng = random.Random(0)
    counts = [rng.randint(2, min(players, _MOST_MEMBERS)) for _ in range(_SAMPLES)]
    alone = all_alone(min(players, _SAMPLES))
    pairs = list(itertools.combinations(range(players), 2)) if math.comb(players, 2) <= _SAMPLES else []
    return [*alone, *pairs, *(tuple(sorted(rng.sample(range(players), count))) for count in counts)]
