"""How evenly one coalition treats its members."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sim.game.concepts.answers import UNDECIDED, LimitError, Undecided
from sim.model.partition import Coalition
from sim.support import plugins
from sim.support.identity import stored_as

_CLASSES = {-1: "sub-proportional", 0: "proportional", 1: "super-proportional"}
MAX_PAIRED = 1000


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
    _lean: Callable[[int, int], int | None] = field(repr=False, compare=False)

    @cached_property
    def pairs(self) -> dict[tuple[int, int], str | Undecided]:
        if len(self.coalition) > MAX_PAIRED:
            raise LimitError(
                f"pairs are listed for up to {MAX_PAIRED:,} members; `ratio` and `rational` for any number"
            )
        ascending = [i for _, i in sorted(zip(self.sizes, self.coalition, strict=True))]
        leans = {pair: self._lean(*pair) for pair in itertools.combinations(ascending, 2)}
        return {pair: UNDECIDED if lean is None else _CLASSES[lean] for pair, lean in leans.items()}

    def measure(self, measure: Any) -> float:
        """Your own measure: a function (errors, sizes) -> number, or its place as "file.py:name"."""
        code = resolve_measure(measure)
        arrays = np.array(self.errors), np.array(self.sizes, dtype=float)
        return float(plugins.call(f"fairness {plugins.name_of(code)}", (), code, *arrays))


def resolve_measure(measure: Any) -> Any:
    return plugins.resolve("fairness", measure, {"egalitarian": egalitarian})


@stored_as("sim.game.fairness", "egalitarian")
def egalitarian(errors: Sequence[Any], sizes: Any = None) -> Any:
    return max(errors) / min(errors)
