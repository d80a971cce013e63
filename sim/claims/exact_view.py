"""A game that answers in `Exact` fractions where it would round, so that a check's own arithmetic is exact too."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

from sim.game.concepts.costs import ratio_of
from sim.game.concepts.fairness import Fairness
from sim.game.game import Game
from sim.model.partition import Grouping
from sim.support.exactness import Exact, exactly
from sim.support.numeric import Vector
from sim.theory.errors import egalitarian_bound


def in_fractions(game: Game) -> Game:
    return cast(Game, _ExactView(game))


class _ExactView:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.r = self.exact_r = exactly(game.exact_r)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._game, name)

    def errors(self, partition: Grouping, *, exact: bool = True) -> Vector:
        errors: Vector = exactly(self._game.errors(partition, exact=True))
        return errors

    def cost(self, partition: Grouping, *, exact: bool = True) -> Any:
        return exactly(self._game.cost(partition, exact=True))

    def price_of_anarchy(self, notion: str = "individual") -> Any:
        return exactly(self._game.prices(notion).anarchy)

    def price_of_stability(self, notion: str = "individual") -> Any:
        return exactly(self._game.prices(notion).stability)

    def fairness(self, coalition: Iterable[int | str] | None = None) -> Fairness:
        rounded = self._game.fairness(coalition)
        errors = tuple(map(exactly, self._game.source.exactly(rounded.coalition)))
        ratio = math.nan if min(errors) < 0 else ratio_of(max(errors), min(errors))
        bound: Any = rounded.bound and egalitarian_bound(Exact(max(rounded.sizes)), self.r, 1)
        return replace(rounded, errors=errors, ratio=exactly(ratio), bound=bound)
