"""What can be measured beside the loss: its two parts, and users' own functions of the models."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.learning.methods.own import consumed_by, members_in
from sim.model.aggregates import aggregated
from sim.model.cell import Cell
from sim.model.fits import Consumes
from sim.model.traits import check_column_name, traits_named_by
from sim.montecarlo.sampling.step import Step
from sim.montecarlo.statistics import moments
from sim.montecarlo.statistics.failures import failure_margin
from sim.montecarlo.statistics.moments import COUNT, mean_and_se
from sim.montecarlo.statistics.statistic import Columns, Readings, Statistic
from sim.montecarlo.statistics.verdicts import Claimed, judge
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, as_list
from sim.support.identity import stored_as
from sim.support.numeric import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

SQUARED_BIAS = "squared_bias"
VARIANCE = "variance"
_PREFIX = "measure/"


@dataclass(frozen=True)
class MeasureStatistic(Statistic):
    """A number for each player in each replicate, of any sign. Its mean is the column of its `label`."""

    label: str

    @property
    def name(self) -> str:  # type: ignore[override]
        return _PREFIX + self.label

    @abstractmethod
    def values(self, step: Step, method: int) -> Floats:
        """[player, replicate], with NaN where a fit failed."""

    def summarise(self, step: Step, method: int) -> Floats:
        values = aggregated(step.federation.aggregates, self.values(step, method))
        return moments.summarise(np.ascontiguousarray(values))

    def models(self, players: int) -> int:
        return players

    def columns(self, readings: Readings) -> Columns:
        mean, se = mean_and_se(readings.values)
        return {self.label: mean, f"{self.label}_se": se}

    @classmethod
    def restored(cls, plan: "pd.DataFrame", settings: Mapping[str, object]) -> Sequence[Statistic]:
        """Reading a measure's summaries needs none of its code."""
        labels = [name.removeprefix(_PREFIX) for name in plan if name.startswith(_PREFIX)]
        return [_PARTS.get(label) or OwnMeasure(label, None) for label in labels]


@stored_as("PartOfError")
@dataclass(frozen=True)
class PartOfError(MeasureStatistic):
    """The squared bias or the variance, given everyone's θ, from the models t and t′ of two draws of the records.

    The variance is loss(t, t′)/2. The squared bias is (t − θ)ᵀΣ(t′ − θ), which is the mean of the two losses less that.
    """

    def values(self, step: Step, method: int) -> Floats:
        cell = step.federation.cell
        players = range(len(cell.sizes))
        first, second = step.models(method), step.second_draw.models(method)
        variance = cell.task.loss(cell, players, first, second) / 2
        if self.label == VARIANCE:
            return variance
        losses = [cell.task.loss(cell, players, models, step.theta) for models in (first, second)]
        return (losses[0] + losses[1]) / 2 - variance

    def check(self, cell: Cell) -> None:
        """The two parts add up to the loss only if it is a quadratic form in t − θ."""
        players = range(len(cell.sizes))
        theta, first, second = np.random.default_rng(0).standard_normal((3, len(players), cell.task.dim, 4))

        def loss(gap: Floats, at: Floats = theta) -> Floats:
            return cell.task.loss(cell, players, at + gap, at)

        def is_quadratic(a: Floats, b: Floats) -> bool:
            return np.allclose(loss(a + b) + loss(a - b), 2 * loss(a, b) + 2 * loss(b), rtol=1e-6, atol=0)

        # A loss may be clipped, or turn linear, only far from θ.
        spread = np.sqrt(float(cell.scale.sigma2 + cell.scale.mu_e))
        if not all(is_quadratic(first * far, second * far) for far in (1, 1e3, 1e6 * max(spread, 1))):
            raise InputError(
                f"measures={self.label} needs a quadratic loss, which task {cell.task.name} does not have. Its error "
                "is not a squared bias plus a variance"
            )

    def columns(self, readings: Readings) -> Columns:
        """Rounding and the tolerance are taken on the scale of the whole error, as a part may be 0."""
        plan = readings.table
        mean, se = mean_and_se(readings.values)
        used = readings.values[:, COUNT].astype(np.int64)
        theory = plan[f"{self.label}_theory"].to_numpy()
        doubts = plan["doubt"].where(~np.isnan(theory), "no closed form")
        scale = plan["error_scale"].to_numpy()
        claimed = Claimed(theory, doubts.to_numpy(), np.zeros(len(mean)), scale, is_signed=True)
        margin = failure_margin(se * np.sqrt(used), used, readings.replicates)
        judged = judge(mean, se, used, claimed, readings.thresholds, readings.look_again, margin)
        return {**super().columns(readings), f"{self.label}_theory": theory, f"{self.label}_verdict": judged.verdict}


@stored_as("OwnMeasure")
@dataclass(frozen=True)
class OwnMeasure(MeasureStatistic):
    """A function of one coalition's models and θ, both (R, m, D), that returns (R, m)."""

    code: Any

    def values(self, step: Step, method: int) -> Floats:
        models = step.models(method)
        values = np.full(models[:, 0].shape, np.nan)
        for members in map(list, step.federation.partition):
            fitted = np.flatnonzero(np.isfinite(models[members]).all(axis=(0, 1)))
            if len(fitted):
                values[np.ix_(np.array(members), fitted)] = self._of_coalition(step, members, models, fitted).T
        return values

    def _of_coalition(self, step: Step, members: list[int], models: Floats, fitted: Ints) -> Floats:
        cell = step.federation.cell
        theirs, theta = (values[members].transpose(2, 0, 1) for values in (models, step.theta))
        traits = cell.traits.of(members).arrays()
        named: dict[str, object] = {name: traits[name] for name in traits_named_by(self._who, self.code, traits, 2)}
        seen_in = members_in(cell, step.fits, members, self.needs, "measure") if self.sees_fits else None

        def values_in(replicates: Ints) -> object:
            seen = {"members": seen_in(replicates)} if seen_in else {}
            return self.code(theirs[replicates], theta[replicates], **named, **seen)

        return plugins.call_on_replicates(self._who, (len(members),), values_in, fitted)

    @property
    def needs(self) -> Consumes:
        return consumed_by(self._who, self.code)

    @property
    def sees_fits(self) -> bool:
        return "members" in plugins.signature(self.code).parameters

    @property
    def _who(self) -> str:
        return f"measure {self.label}"


_PARTS = {label: PartOfError(label) for label in (SQUARED_BIAS, VARIANCE)}


def resolve_measures(measures: object) -> list[MeasureStatistic]:
    """The statistics for a user's `measures`."""
    resolved = [] if measures is None else list(map(_measure, as_list(measures)))
    labels = [measure.label for measure in resolved]
    for label in labels:
        if labels.count(label) > 1 or f"{label}_se" in labels:
            raise InputError(f"measures has two that would fill the column {label}. Give each function its own name")
    return resolved


def _measure(entry: object) -> MeasureStatistic:
    name, settings = plugins.split(entry)
    code: UsersFunction | MeasureStatistic = plugins.resolve("measures", name, _PARTS, settings)
    if isinstance(code, MeasureStatistic):
        return code
    label = plugins.name_of(code)
    if not callable(code):
        raise InputError(f"measure {label} is not a function (models, theta)")
    check_column_name(f"measure {label}", label)
    consumed_by(f"measure {label}", code)
    return OwnMeasure(label, code)
