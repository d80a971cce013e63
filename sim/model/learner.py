"""The interface of a learner: how one player's records become an estimate."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from sim.model.fits import Fit, Records
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from sim.model.cell import Cell


class Learner(ABC):
    """An instance is a frozen dataclass, whose fields go into the store's keys."""

    name: str
    # It offers `fit_sums`, so no record need be kept.
    from_sums: ClassVar[bool] = False
    # Each fit is a call into Python, which is slow and holds the interpreter lock.
    slow: ClassVar[bool] = False
    # It is a user's own code.
    is_users: ClassVar[bool] = False
    # The work of a fit for each value drawn, roughly, in units of one normal draw.
    effort: ClassVar[int] = 1

    @abstractmethod
    def fit(self, records: Records) -> Fit:
        """The coefficients of each replicate's records."""

    def edition(self, cell: "Cell") -> int:
        """Raised for the cells whose results have changed, so that old and new ones are never merged."""
        return 0

    def fit_sums(self, sums: Floats, n: int) -> Fit:
        """The same from the sums [d, e, replicate] of n records, which may be overwritten."""
        raise NotImplementedError
