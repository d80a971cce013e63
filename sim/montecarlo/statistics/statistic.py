"""The interface of a statistic: what is kept of each step's losses, and which columns come of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from sim.model.cell import Cell
from sim.model.fits import Consumes
from sim.montecarlo.sampling.step import Step
from sim.montecarlo.statistics import moments
from sim.montecarlo.statistics.verdicts import LookAgain, Thresholds
from sim.support.identity import digest
from sim.support.numeric import Floats, Vector

if TYPE_CHECKING:
    import pandas as pd

Columns = Mapping[str, "Vector | pd.Series"]


class Readings(NamedTuple):
    """One statistic over a whole table, with an entry for each row.

    `values` holds what `Statistic.read` gave, and `replicates` how many it rests on. `table` has the planned columns
    and those of the statistics before this one. `look_again` measures chosen rows on fresh draws.
    """

    values: Floats
    replicates: Vector
    table: "pd.DataFrame"
    thresholds: Thresholds
    look_again: LookAgain


@dataclass(frozen=True)
class Statistic(ABC):
    """A summary of one method's losses, which is taken a step at a time and merged in order.

    An instance is a frozen dataclass, whose fields are its settings. A summary is an array of `width` columns. Unless
    `merge` and `read` say otherwise, it has a row of `moments` for each player.
    """

    # The column of a plan that holds its keys.
    name: ClassVar[str]
    width: ClassVar[int] = 4
    # Stored keys begin with a hash of this word.
    family: ClassVar[str] = "errors"
    # Whether its rows are the mean losses that a `precision` is about, and that must not all fail.
    steers: ClassVar[bool] = False

    @abstractmethod
    def summarise(self, step: Step, method: int) -> Vector:
        """The summary of one step, under the job's method at this place."""

    def merge(self, first: Vector, second: Vector) -> Vector:
        """The summary of two runs of replicates together."""
        return moments.merge(first, second)

    def stored(self, summary: Vector) -> Floats:
        """The summary as floats in `width` columns. `merge` and `read` get it back from the store in that form."""
        return summary

    @property
    def needs(self) -> Consumes:
        """What it needs of the players' data, beyond what the method does."""
        return Consumes.ESTIMATES

    @property
    def sees_fits(self) -> bool:
        """Whether it looks at the local fits, even if no method uses them."""
        return False

    def check(self, cell: Cell) -> None:  # noqa: B027
        """Refuse, before any work, a cell in which it has no meaning."""

    def applies_to(self, method: int) -> bool:
        return True

    def methods_used(self, method: int) -> tuple[int, ...]:
        """The places of the methods whose losses `summarise` asks for."""
        return (method,)

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        """The summary's name in the store. It covers the statistic's own settings and code."""
        return f"{method_keys[method]}/{digest(self)}"

    def models(self, players: int) -> int:
        """How many models it scores in a replicate, beyond those that another statistic has scored."""
        return 0

    # From summaries to the columns of a table.

    def read(self, summary: Vector | None, players: int) -> Floats:
        """The values [player, value] that `columns` needs. The summary is None where nothing is measured yet."""
        return np.zeros((players, self.width)) if summary is None else summary

    def columns(self, readings: Readings) -> Columns:
        """Its columns, by name."""
        return {}

    @property
    def saved_settings(self) -> dict[str, object]:
        """What `restored` needs, as JSON. It is saved with a run's plan."""
        return {}

    @classmethod
    def restored(cls, plan: "pd.DataFrame", settings: Mapping[str, object]) -> "Sequence[Statistic]":
        """The instances that can read a saved plan's summaries, if that run took this statistic."""
        return [cls()] if cls.name in plan else []


class Measurement(NamedTuple):
    """One statistic of the job's method at one place."""

    statistic: Statistic
    method: int


def restored_statistics(plan: "pd.DataFrame", settings: Mapping[str, object]) -> list[Statistic]:
    """The statistics of a saved plan, in the order of its columns."""
    order = {name: place for place, name in enumerate(plan)}
    restored = (kind.restored(plan, settings) for kind in _kinds(Statistic.__subclasses__()))
    by_name = {statistic.name: statistic for of_kind in restored for statistic in of_kind}
    return sorted(by_name.values(), key=lambda statistic: order.get(statistic.name, len(order)))


def _kinds(classes: list[type[Statistic]]) -> Iterator[type[Statistic]]:
    """These classes and all that derive from them."""
    for kind in classes:
        yield kind
        yield from _kinds(kind.__subclasses__())
