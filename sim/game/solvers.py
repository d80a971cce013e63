"""How a game's questions are searched: in general, and by the fast path that the papers' game allows."""

import math
from collections import Counter
from functools import cached_property

from sim.game.concepts.answers import GROUP_NOTIONS, Deviation, LimitError, Undecided
from sim.game.concepts.limits import check_coalitions, check_search, check_subsets
from sim.game.errors.formulas import ClosedForms
from sim.game.errors.interface import MAX_MOVING_PLAYERS, Errors
from sim.game.search.blocking import find_block
from sim.game.search.lattice import Lattice
from sim.game.search.moves import Moves
from sim.game.search.payments import MAX_VECTORS
from sim.game.search.player_lattice import PlayerLattice
from sim.game.search.single_moves import find_move
from sim.game.search.size_lattice import SizeLattice
from sim.model.partition import Partition


class Solver:
    """Takes no two players to be alike."""

    def __init__(self, errors: Errors) -> None:
        self.errors = errors

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.errors)

    @cached_property
    def lattice(self) -> Lattice:
        return PlayerLattice(self.errors)

    def deviation(self, partition: Partition, notion: str) -> Deviation | Undecided | None:
        return self.moves.deviation(partition, notion)

    def check_moves(self, notion: str) -> None:
        if notion in GROUP_NOTIONS:
            self.errors.check_limit(f"{notion} stability")
        else:
            self.errors.check_limit(f"{notion} stability", MAX_MOVING_PLAYERS)

    def check_search(self, question: str) -> None:
        self.errors.check_limit(question)

    def check_subsets(self) -> None:
        self.errors.check_limit("the search over subsets for the optimum")

    def check_payments(self) -> None:
        self.errors.check_limit("the question of side payments", MAX_VECTORS.bit_length() - 1)


class SizeSolver(Solver):
    """Players of equal size are interchangeable."""

    errors: ClosedForms

    @cached_property
    def lattice(self) -> SizeLattice:
        return SizeLattice(self.errors.formulas, self.errors.sizes)

    def deviation(self, partition: Partition, notion: str) -> Deviation | None:
        if notion in GROUP_NOTIONS:
            return find_block(self.lattice, partition, notion == "strict_core")
        return find_move(self.errors.formulas, self.errors.sizes, partition, notion)

    def check_moves(self, notion: str) -> None:
        if notion in GROUP_NOTIONS:
            check_coalitions(self.errors.sizes, f"{notion} stability")

    def check_search(self, question: str) -> None:
        check_search(self.errors.sizes, question)

    def check_subsets(self) -> None:
        check_subsets(self.errors.sizes)

    def check_payments(self) -> None:
        check_search(self.errors.sizes, "the question of side payments")
        if math.prod(count + 1 for count in Counter(self.errors.sizes).values()) > MAX_VECTORS:
            raise LimitError(
                f"the question of side payments is past the limit of {MAX_VECTORS:,} different coalitions (as many "
                f"as {MAX_VECTORS.bit_length() - 1} players of different sizes form)"
            )
