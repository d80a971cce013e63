"""A strategic game with what came of it."""

from dataclasses import dataclass
from functools import cached_property

from sim.studies.shared.keys import Keys
from sim.studies.strategy.answers import StrategyAnswer, row_of
from sim.studies.strategy.cases import StrategyCase
from sim.support.checks import Failure


@dataclass(frozen=True)
class SolvedCase:
    """A game that failed has an empty answer."""

    case: StrategyCase
    answer: StrategyAnswer
    failure: Failure | None = None

    @cached_property
    def row(self) -> Keys:
        row = self.case.settings | row_of(self.answer)
        return row if self.failure is None else row | {"error": self.failure.message}
