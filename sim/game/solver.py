"""The interface of a solver, and the space that it searches: every subset of players, or only their sizes."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from fractions import Fraction
from functools import cached_property
from typing import Generic, cast

import numpy as np

from sim.game.concepts import limits
from sim.game.concepts.answers import (
    Deviation,
    Extremes,
    LimitError,
    Notion,
    Open,
    Optimum,
    Price,
    Question,
    Stability,
    Undecided,
)
from sim.game.concepts.costs import Cost
from sim.game.concepts.limits import check_listed
from sim.game.errors.by_size import ErrorsBySize
from sim.game.errors.interface import Errors
from sim.game.search.lattice import Lattice, PlayerLattice
from sim.game.search.moves import MoveFinder
from sim.game.search.payments import Savings
from sim.game.search.single_moves import find_move
from sim.game.search.size_lattice import SizeLattice, find_block
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.model.partition import Partition, all_partitions
from sim.support.numeric import Objects, fraction


class Solver(ABC, Generic[Open]):
    """Answers the questions that need a search. It takes partitions that are already checked."""

    def __init__(self, errors: Errors, cost: Cost, budget: int = DEFAULT_BUDGET) -> None:
        self.errors = errors
        self.cost = cost
        self.budget = budget
        self.space = SearchSpace(errors) if errors.by_size is None else SizeSpace(errors, errors.by_size)
        self._extremes: dict[Notion, Extremes[Open] | LimitError] = {}

    @abstractmethod
    def exact_cost(self, partition: Partition) -> Fraction: ...

    def float_cost(self, partition: Partition) -> float:
        return float(self.cost(self.errors.floats(partition), np.array(self.errors.sizes, dtype=float)))

    def deviation(self, partition: Partition, notion: Notion) -> Deviation | Open | None:
        return cast("Deviation | Open | None", self.space.deviation(partition, notion))

    @abstractmethod
    def stability(self, notion: Notion, most: int | None = None) -> Stability:
        """The stable partitions and the undecided ones. The search may stop once it has `most`."""

    @abstractmethod
    def optimum(self) -> Optimum: ...

    @abstractmethod
    def cheapest(self) -> list[Partition]:
        """The optimal partition, then all that are not shown to cost more."""

    def extremes(self, notion: Notion) -> Extremes[Open]:
        """A search is made once, even if it uses up its budget."""
        if notion not in self._extremes:
            try:
                self._extremes[notion] = self._find_extremes(notion)
            except LimitError as refusal:
                self._extremes[notion] = refusal
        extremes = self._extremes[notion]
        if isinstance(extremes, LimitError):
            raise extremes
        return extremes

    @abstractmethod
    def _find_extremes(self, notion: Notion) -> Extremes[Open]: ...

    @abstractmethod
    def price(self, partition: Partition) -> Price | None:
        """Its cost over the optimal cost. There is none if that is below 0."""

    def check_limits(self, questions: Collection[str], notion: Notion) -> None:
        """Refuse, before any work, whichever of these questions is past a limit."""
        if Question.PRICES in questions:
            self.check_stable_search(notion)
        if Question.PRICES in questions or Question.OPTIMUM in questions:
            self.check_optimum()
        if Question.PARTITION in questions or Question.DYNAMICS in questions:
            self.space.check_moves(notion)
        if Question.PAYMENTS in questions:
            self.space.check_payments()

    def check_stable_search(self, notion: Notion) -> None:
        self.space.check_search(f"the search for every partition with {notion} stability")

    def check_optimum(self) -> None:
        if not self.cost.adds_up:
            check_listed(self.errors.sizes, f"cost {self.cost.name}")
        elif self.errors.known_optimum(self.cost) is None:
            self.space.check_subsets()

    @cached_property
    def savings(self) -> Savings:
        self.space.check_payments()
        return Savings(self.space.lattice, self.budget)

    @cached_property
    def partitions(self) -> list[Partition]:
        """Every partition that can form, in tie order."""
        check_listed(self.errors.sizes, "this question")
        every = all_partitions(len(self.errors.sizes))
        return [partition for partition in every if all(map(self.errors.can_form, partition))]

    def fractions(self, partition: Partition) -> Objects:
        """Every player's error, as one of Python's fractions."""
        errors = self.errors.by_player(partition, self.errors.exactly)
        return np.array([fraction(error) for error in errors], dtype=object)


_PAYMENTS = "the question of side payments"


class SearchSpace:
    """Every subset of the players, which serves for any errors. Each `check_…` refuses a question before any work."""

    def __init__(self, errors: Errors) -> None:
        self.errors = errors
        self.sizes = errors.sizes
        # The general definition of a deviation, which takes no shortcut.
        self.moves = MoveFinder(errors)
        self._most_tabled = limits.MAX_PLAYERS_OF_A_FUNCTION if errors.keeps_few else limits.MAX_TABLED_PLAYERS

    @property
    def lattice(self) -> Lattice:
        return self._subsets

    @cached_property
    def _subsets(self) -> PlayerLattice:
        return PlayerLattice(self.errors)

    def deviation(self, partition: Partition, notion: Notion) -> Deviation | Undecided | None:
        if notion.by_groups and self.errors.keeps_few:
            suspects = self._subsets.no_worse_than(self.errors.floats(partition))
            return self.moves.first_block(partition, suspects, strict=notion is Notion.STRICT_CORE)
        return self.moves.deviation(partition, notion)

    def check_moves(self, notion: Notion) -> None:
        most = self._most_tabled if notion.by_groups else limits.MAX_MOVING_PLAYERS
        limits.check_players(self.sizes, f"{notion} stability", most)

    def check_search(self, question: str) -> None:
        limits.check_players(self.sizes, question)

    def check_subsets(self) -> None:
        limits.check_players(self.sizes, limits.SUBSET_SEARCH, self._most_tabled)

    def check_payments(self) -> None:
        limits.check_players(self.sizes, _PAYMENTS, limits.MAX_PAYING_PLAYERS)


class SizeSpace(SearchSpace):
    """Counts a coalition only by how many players of each size it has, as the papers' game allows."""

    def __init__(self, errors: Errors, by_size: ErrorsBySize) -> None:
        super().__init__(errors)
        self._by_size = by_size

    @cached_property
    def lattice(self) -> SizeLattice:
        return SizeLattice(self._by_size, self.sizes)

    def deviation(self, partition: Partition, notion: Notion) -> Deviation | None:
        if notion.by_groups:
            return find_block(self.lattice, partition, strict=notion is Notion.STRICT_CORE)
        return find_move(self._by_size, self.sizes, partition, notion)

    def check_moves(self, notion: Notion) -> None:
        if notion.by_groups:
            limits.check_coalitions(self.sizes, f"{notion} stability")

    def check_search(self, question: str) -> None:
        limits.check_search(self.sizes, question)

    def check_subsets(self) -> None:
        limits.check_subsets(self.sizes)

    def check_payments(self) -> None:
        limits.check_search(self.sizes, _PAYMENTS)
        limits.check_paying_coalitions(self.sizes, _PAYMENTS)
