"""The questions that exact and measured games answer in the same way."""

import math
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sim.game.concepts.answers import UNDECIDED, UNKNOWN, WORSE, Undecided, check_notion
from sim.game.concepts.costs import Cost
from sim.game.concepts.dynamics import DEFAULT_STEPS, Dynamics, run_dynamics
from sim.game.concepts.fairness import Fairness
from sim.game.concepts.limits import check_listed
from sim.game.errors.interface import Errors
from sim.game.errors.preferences import player_number
from sim.game.search.payments import LeastCore, Savings
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.game.solvers import Solver
from sim.model.partition import Coalition, Grouping, Partition, all_partitions, check_coalition, check_partition
from sim.model.scale import Scale
from sim.model.task import Task
from sim.support.checks import InputError, is_list
from sim.support.numeric import Floats, fraction

if TYPE_CHECKING:
    import pandas as pd


class Questions:
    """`source` has the errors. A game from a table has no task and no scale."""

    method: str = "table"
    task: Task | None = None
    scale: Scale | None = None

    def __init__(self, solver: Solver, cost: Cost, budget: int = DEFAULT_BUDGET) -> None:
        self.source: Errors = solver.errors
        self.sizes, self._solver, self._cost, self._budget = self.source.sizes, solver, cost, budget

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
        return self.scale.mu_e / self.scale.sigma2 if self.scale and self.scale.sigma2 else self.r

    def errors(self, partition: Grouping, *, exact: bool = False) -> NDArray[Any]:
        """Each player's error; as fractions if `exact`."""
        return self._fractions(self.checked(partition)) if exact else self.source.floats(self.checked(partition))

    def can_form(self, partition: Partition) -> bool:
        """Whether `max_size`, or the table, allows every coalition of the partition."""
        return all(map(self.source.can_form, partition))

    def checked(self, partition: Grouping) -> Partition:
        """A partition as sorted tuples of players' numbers, if it can form."""
        given = list(map(self._numbered, partition)) if self.source.names and is_list(partition) else partition
        found = check_partition(given, len(self.sizes))
        for coalition in found:
            self._check_forms(coalition)
        return found

    def deviation(self, partition: Grouping, notion: str = "individual") -> Any:
        """Who would move where, as a `Deviation`, or None if the partition is stable.

        A measured game gives a move shown to pay, None if every move is shown not to, and else `UNDECIDED`.
        """
        self._solver.check_moves(check_notion(notion))
        return self._solver.deviation(self.checked(partition), notion)

    def dynamics(self, start: Grouping = "local", notion: str = "individual", steps: int = DEFAULT_STEPS) -> Dynamics:
        """Apply `deviation` again and again, for at most `steps` moves."""
        return run_dynamics(self.checked(start), lambda p: self.deviation(p, notion), steps)

    def fairness(self, coalition: Iterable[int | str] | None = None) -> Fairness:
        """The fairness of one coalition, by default the grand one. It is about errors, whatever the preference."""
        players, source = len(self.sizes), self.source
        members = check_coalition(range(players) if coalition is None else self._numbered(coalition), players)
        self._check_forms(members)
        values = dict(zip(members, source.of(members), strict=True))

        def sign(new: Any, old: Any) -> int:
            return UNKNOWN if source.doubts(members) else int(source.signs([new], old)[0])

        def lean(small: int, large: int) -> int | None:
            found = sign(self.sizes[small] * values[small], self.sizes[large] * values[large])
            return None if found == UNKNOWN else found

        alone = {sign(values[i], source.of((i,))[0]) for i in members if len(members) > 1}
        rational: bool | Undecided = False if WORSE in alone else UNDECIDED if UNKNOWN in alone else True
        errors, bound = source.exactly(members), source.fairness_bound(members)
        ratio = float(ratio_of(max(errors), min(errors)))
        sizes, numbers = tuple(self.sizes[i] for i in members), tuple(source.numbers(members))
        return Fairness(members, sizes, numbers, ratio, bound and float(bound), rational, lean)

    def shapley(self) -> Floats:
        """Each player's Shapley share of what the best arrangement saves, in Σ n_i·(error alone − error)."""
        return self._savings.shapley()

    def least_core(self) -> LeastCore:
        """Whether side payments can hold the best arrangement together: `.epsilon`, `.shares`, `.payments`."""
        return self._savings.least_core(self.source.floats)

    def to_table(self) -> "pd.DataFrame":
        """Every coalition's errors, as `Game.from_table` takes them. A measured game's batches are its repeats."""
        from sim.game.errors.table import errors_table

        return errors_table(self.source)

    def check_limits(self, questions: Collection[str], notion: str = "individual") -> None:
        """Refuse, before any work, whichever of these questions is past a limit."""
        if "prices" in questions or "stable" in questions:
            self._solver.check_search(f"the search for every partition with {notion} stability")
        if "prices" in questions or "optimum" in questions:
            if not self._cost.adds_up:
                check_listed(self.sizes, f"cost {self._cost.name}")
            elif self.source.known_optimum(self._cost) is None:
                self._solver.check_subsets()
        if "partition" in questions or "dynamics" in questions:
            self._solver.check_moves(notion)
        if "payments" in questions:
            self._solver.check_payments()

    @cached_property
    def _savings(self) -> Savings:
        self.check_limits(["payments"])
        return Savings(self._solver.lattice, self._budget)

    @cached_property
    def _partitions(self) -> list[Partition]:
        check_listed(self.sizes, "this question")
        return list(filter(self.can_form, all_partitions(len(self.sizes))))

    def _fractions(self, partition: Partition) -> NDArray[Any]:
        return np.array(list(map(fraction, self.source.in_partition(partition, self.source.exactly))), dtype=object)

    def _numbered(self, members: Any) -> Any:
        if self.source.names is None or not is_list(members):
            return members
        return [player_number("partition", i, len(self.sizes), self.source.names) for i in members]

    def _check_forms(self, coalition: Coalition) -> None:
        if not self.source.can_form(coalition):
            label = "+".join(self.names[i] for i in coalition)
            raise InputError(f"the coalition {label} cannot form: it is over max_size, or has no rows in the table")


def ratio_of(top: Any, bottom: Any) -> Fraction | float:
    return Fraction(1) if top == bottom else fraction(top) / fraction(bottom) if bottom else math.inf
