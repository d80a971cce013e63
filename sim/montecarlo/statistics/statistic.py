"""The interface of a statistic, and its instances: what is kept of each step's losses."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sim.model.partition import all_coalitions
from sim.montecarlo.sampling.step import Step
from sim.montecarlo.statistics import moments, quantiles
from sim.montecarlo.statistics.moments import COUNT, MARKED, MEAN, SQUARES, mean_and_se
from sim.support.checks import Floats, Ints

BATCHES = 64
# Two ways of computing one model differ by rounding, steadily enough to pass a test.
ROUNDING = 1e-10


@dataclass(frozen=True, slots=True)
class Statistic(ABC):
    """A summary of the losses under the job's method at the place `method`. Summaries are merged in order."""

    method: int
    # Stored keys begin with a hash of this word.
    family: ClassVar[str] = "errors"
    # The columns of a stored summary.
    width: ClassVar[int] = 4
    # Whether its rows are the mean losses that a `precision` is about, and that must not all fail.
    steers: ClassVar[bool] = False

    @abstractmethod
    def summarise(self, step: Step) -> Any: ...

    def merge(self, first: Any, second: Any) -> Any:
        return moments.merge(first, second)

    @property
    def methods(self) -> tuple[int, ...]:
        return (self.method,)

    def key(self, methods: Sequence[str]) -> str:
        """Its name in the store, given the methods'."""
        return methods[self.method]

    def models(self, players: int) -> int:
        """How many models it scores in a replicate, beyond those that another statistic has scored."""
        return 0


class Moments(Statistic):
    """Each player's mean loss. It marks the fits that did not converge."""

    __slots__ = ()
    steers = True

    def summarise(self, step: Step) -> Floats:
        losses, unconverged = step.losses(self.method)
        summary = moments.summarise(losses)
        if unconverged is not None:
            summary[:, MARKED] = np.count_nonzero(unconverged, axis=1)
        return summary

    def models(self, players: int) -> int:
        return players

    @staticmethod
    def columns(summary: Floats, replicates: Ints) -> dict[str, Any]:
        mean, se = mean_and_se(summary)
        failed, unconverged = replicates - summary[:, COUNT].astype(np.int64), summary[:, MARKED].astype(np.int64)
        return {"replicates": replicates, "measured": mean, "se": se, "failed": failed, "unconverged": unconverged}


@dataclass(frozen=True, slots=True)
class Paired(Statistic):
    """Each player's loss less its loss under the baseline, where both fits succeeded. It marks those above 0."""

    baseline: int

    def summarise(self, step: Step) -> Floats:
        gaps, harmed = moments.differences(step.losses(self.method).values, step.losses(self.baseline).values, ROUNDING)
        summary = moments.summarise(gaps)
        summary[:, MARKED] = harmed
        return summary

    @property
    def methods(self) -> tuple[int, ...]:
        return self.method, self.baseline

    def key(self, methods: Sequence[str]) -> str:
        return f"{methods[self.method]}/less/{methods[self.baseline]}"

    @staticmethod
    def columns(summary: Floats, measured: Floats) -> dict[str, Any]:
        """Differences no larger than rounding, taken together, are none."""
        count, (diff, se) = summary[:, COUNT], mean_and_se(summary)
        same = (count > 0) & (summary[:, SQUARES] + count * summary[:, MEAN] ** 2 <= count * (ROUNDING * measured) ** 2)
        harmed = np.divide(summary[:, MARKED], count, np.full(len(count), np.nan), where=count > 0)
        found = {"diff": diff, "diff_se": se, "harmed": harmed}
        return {name: np.where(same, 0.0, values) for name, values in found.items()} | {"pairs": count.astype(np.int64)}


class Quantiles(Statistic):
    """Each player's losses, counted on a fixed grid. One summary serves any level."""

    __slots__ = ()
    width = 2
    suffix: ClassVar[str] = "/quantiles"

    def summarise(self, step: Step) -> Floats:
        return quantiles.summarise(np.ascontiguousarray(step.losses(self.method).values))

    def merge(self, first: Floats, second: Floats) -> Floats:
        return quantiles.merge(first, second)

    def key(self, methods: Sequence[str]) -> str:
        return methods[self.method] + self.suffix

    @staticmethod
    def columns(values: Floats, levels: Sequence[float]) -> dict[str, Any]:
        return {f"quantile_{level}": values[:, k] for k, level in enumerate(levels)}


class Replicates(Statistic):
    """The losses themselves, as a list of each step's. They are never stored."""

    __slots__ = ()

    def summarise(self, step: Step) -> list[Floats]:
        losses = step.losses(self.method).values
        return [np.where(abs(losses) < moments.OVERFLOW, losses, np.nan)]

    def merge(self, first: list[Floats], second: list[Floats]) -> list[Floats]:
        return first + second

    def models(self, players: int) -> int:
        return players


class CoalitionBatches(Statistic):
    """The mean loss of every member of every coalition, in each of 64 batches."""

    __slots__ = ()
    family = "coalitions"

    def summarise(self, step: Step) -> Floats:
        parts = []
        for coalition in all_coalitions(len(step.theta)):
            losses, unconverged = step.losses_in(self.method, coalition)
            parts.append(moments.summarise_batches(losses, step.start, BATCHES))
            if unconverged is not None:
                parts[-1][::BATCHES, MARKED] = np.count_nonzero(unconverged, axis=1)
        return np.concatenate(parts)

    def models(self, players: int) -> int:
        return players << players - 1


class Basis(Moments):
    """Each player's local loss, then the bias unit: half the loss of taking another player's θ for one's own."""

    __slots__ = ()
    family = "pilot"

    def summarise(self, step: Step) -> Floats:
        cell, theta, players = step.setup.cell, step.theta, range(len(step.theta))
        bias = cell.task.loss(cell, players, np.roll(theta, len(theta) // 2, axis=0), theta).mean(axis=0) / 2
        return moments.summarise(np.vstack([cell.task.loss(cell, players, step.fits.estimates, theta), bias]))
