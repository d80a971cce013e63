"""The space in which a game is searched: over every subset of players, or only over their sizes."""

from abc import ABC, abstractmethod
from functools import cached_property

from sim.game.concepts import limits
from sim.game.concepts.answers import Deviation, Notion, Undecided
from sim.game.errors.by_size import ErrorsBySize
from sim.game.errors.interface import Errors
from sim.game.search.blocking import find_block
from sim.game.search.lattice import Lattice
from sim.game.search.moves import MoveFinder
from sim.game.search.player_lattice import PlayerLattice
from sim.game.search.single_moves import find_move
from sim.game.search.size_lattice import SizeLattice
from sim.model.partition import Partition

_PAYMENTS = "the question of side payments"


class SearchSpace(ABC):
    """A way to search a game, with the limits of that way. Each `check_…` refuses a question before any work."""

    def __init__(self, errors: Errors) -> None:
        self.errors = errors
        self.sizes = errors.sizes

    @cached_property
    def moves(self) -> MoveFinder:
        """The general definition of a deviation, which takes no shortcut."""
        return MoveFinder(self.errors)

    @property
    @abstractmethod
    def lattice(self) -> Lattice: ...

    @abstractmethod
    def deviation(self, partition: Partition, notion: Notion) -> Deviation | Undecided | None: ...

    @abstractmethod
    def check_moves(self, notion: Notion) -> None: ...

    @abstractmethod
    def check_search(self, question: str) -> None: ...

    @abstractmethod
    def check_subsets(self) -> None: ...

    @abstractmethod
    def check_payments(self) -> None: ...


def search_space(errors: Errors) -> SearchSpace:
    """The smallest space that these errors allow."""
    by_size = errors.by_size
    return PlayerSpace(errors) if by_size is None else SizeSpace(errors, by_size)


class PlayerSpace(SearchSpace):
    """Searches every subset. It serves where players of equal size are not interchangeable."""

    @cached_property
    def lattice(self) -> PlayerLattice:
        return PlayerLattice(self.errors)

    def deviation(self, partition: Partition, notion: Notion) -> Deviation | Undecided | None:
        if notion.by_groups and self.errors.keeps_few:
            suspects = self.lattice.no_worse_than(self.errors.floats(partition))
            return self.moves.first_block(partition, suspects, strict=notion is Notion.STRICT_CORE)
        return self.moves.deviation(partition, notion)

    @property
    def _most_tabled(self) -> int:
        return limits.MAX_PLAYERS_OF_A_FUNCTION if self.errors.keeps_few else limits.MAX_TABLED_PLAYERS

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
