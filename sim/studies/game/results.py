"""The games of a run with what came of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sim.game.concepts.answers import Notion
from sim.game.thresholds import Interval, stable_range
from sim.studies.game.answers import GameAnswer
from sim.studies.game.cases import Case, UniformGame
from sim.studies.game.stored import Row, row_of
from sim.support.checks import Failure


@dataclass(frozen=True)
class SolvedGame:
    """A game that failed has an empty answer."""

    case: Case
    answer: GameAnswer
    failure: Failure | None = None

    @property
    def notion(self) -> Notion:
        return self.case.problem.asked.notion

    @cached_property
    def row(self) -> Row:
        settings = self.case.settings
        row = settings | {name: value for name, value in row_of(self.answer).items() if name not in settings}
        return row if self.failure is None else row | {"error": self.failure.message}


class StableRanges(NamedTuple):
    """The values of r at which all together, and all alone, are stable."""

    game: UniformGame
    grand: list[Interval]
    local: list[Interval]

    @classmethod
    def of(cls, game: UniformGame) -> "StableRanges":
        grand = stable_range(game.sizes, "grand", game.notion, task=game.task)
        local = stable_range(game.sizes, "local", game.notion, task=game.task)
        return cls(game, grand, local)
