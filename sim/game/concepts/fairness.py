"""How evenly one coalition treats its members."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sim.game.concepts.answers import UNDECIDED, LimitError, Undecided
from sim.model.partition import Coalition
from sim.support import plugins
from sim.support.checks import Code, UsersFunction
from sim.support.identity import stored_as
from sim.support.labels import Word
from sim.support.numeric import Floats
from sim.theory.paired import Sign

MAX_PAIRED = 1000


class Proportionality(Word):
    """Whether the smaller player's n·error is below, at or above the larger one's."""

    SUB = "sub-proportional"
    EXACT = "proportional"
    SUPER = "super-proportional"


_CLASSES: dict[int, Proportionality | Undecided] = {
    Sign.BETTER: Proportionality.SUB,
    Sign.SAME: Proportionality.EXACT,
    Sign.WORSE: Proportionality.SUPER,
    Sign.UNKNOWN: UNDECIDED,
}


@dataclass(frozen=True)
class Fairness:
    """The fairness of one coalition.

    Attributes
    ----------
    coalition, sizes, errors : tuple
        The members, with their sizes and errors.
    ratio : float
        The egalitarian ratio: the largest error over the smallest.
    bound : float or None
        2c + 1 with c = largest size / r, where that is proved: the mean task, uniform or fine, with equal noise.
    rational : bool
        Whether no member would be strictly better off alone.
    pairs : dict
        For each pair (smaller, larger): "sub-proportional", "proportional" or "super-proportional".
    """

    coalition: Coalition
    sizes: tuple[int, ...]
    errors: tuple[float, ...]
    ratio: float
    bound: float | None
    rational: bool | Undecided
    # The `Sign` of one member's n·error against another's.
    _compare_totals: Callable[[int, int], int] = field(repr=False, compare=False)

    @cached_property
    def pairs(self) -> dict[tuple[int, int], Proportionality | Undecided]:
        if len(self.coalition) > MAX_PAIRED:
            raise LimitError(
                f"pairs are listed for up to {MAX_PAIRED:,} members; `ratio` and `rational` for any number"
            )
        ascending = [i for _, i in sorted(zip(self.sizes, self.coalition, strict=True))]
        return {pair: _CLASSES[self._compare_totals(*pair)] for pair in itertools.combinations(ascending, 2)}

    def measure(self, measure: Code) -> float:
        """Your own measure: a function (errors, sizes) -> number, or its place as "file.py:name"."""
        code = resolve_measure(measure)
        arrays = np.array(self.errors), np.array(self.sizes, dtype=float)
        return float(plugins.call(f"fairness {plugins.name_of(code)}", (), code, *arrays))


def resolve_measure(measure: Code) -> UsersFunction:
    code: UsersFunction = plugins.resolve("fairness", measure, {"egalitarian": egalitarian})
    return code


@stored_as("sim.game.fairness", "egalitarian")
def egalitarian(errors: Floats, sizes: Floats) -> float:
    return float(errors.max() / errors.min())
