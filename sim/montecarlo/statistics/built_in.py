"""The built-in statistics. Stored runs depend on their names and keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from sim.model.cell import Cell
from sim.model.fits import Pilot
from sim.model.method import Relation
from sim.montecarlo.sampling.step import Losses, Step
from sim.montecarlo.statistics import histogram, moments
from sim.montecarlo.statistics.failures import failure_margin
from sim.montecarlo.statistics.moments import COUNT, MARKED, MEAN, SQUARES, mean_and_se
from sim.montecarlo.statistics.statistic import Columns, Readings, Statistic
from sim.montecarlo.statistics.verdicts import Claimed, compare, judge, judge_tails
from sim.support.checks import as_list, proportion
from sim.support.identity import digest
from sim.support.numeric import Floats, Objects, Vector
from sim.theory.paired import ROUNDING, Difference

if TYPE_CHECKING:
    import pandas as pd


def _losses(step: Step, method: int) -> Losses:
    """Without noise, a loss that is only rounding is 0, so that nothing is judged or compared by it."""
    losses = step.losses(method)
    least = step.federation.cell.least_loss
    return losses._replace(values=np.where(abs(losses.values) < least, 0.0, losses.values)) if least else losses


class MeanLoss(Statistic):
    """Each player's mean loss, judged against the theory. It marks the fits that did not converge."""

    name = "key"
    steers = True

    def summarise(self, step: Step, method: int) -> Floats:
        losses, unconverged = _losses(step, method)
        summary = moments.summarise(losses)
        if unconverged is not None:
            summary[:, MARKED] = np.count_nonzero(unconverged, axis=1)
        return summary

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return method_keys[method]

    def models(self, players: int) -> int:
        return players

    def columns(self, readings: Readings) -> Columns:
        summary, plan = readings.values, readings.table
        mean, se = mean_and_se(summary)
        used = summary[:, COUNT].astype(np.int64)
        failed = readings.replicates - used
        relation = plan["judged"].to_numpy() if "judged" in plan else np.full(len(plan), Relation.EQUAL.value)
        theory = plan["theory"].to_numpy()
        is_tail = relation == Relation.TAIL
        is_untested = is_tail | (relation == Relation.RATE)
        sides = (relation == Relation.AT_MOST).astype(int) - (relation == Relation.AT_LEAST)
        doubts = plan["reason"].to_numpy(dtype=object)
        claimed = Claimed(np.where(is_untested, np.nan, theory), doubts, sides, plan["error_scale"].to_numpy())
        margin = failure_margin(se * np.sqrt(used), used, readings.replicates)
        judged = judge(mean, se, used, claimed, readings.thresholds, readings.look_again, margin)
        mean[is_tail & np.isnan(theory)] = se[is_tail & np.isnan(theory)] = np.nan
        tails = is_tail & ~np.isnan(theory)
        if tails.any():
            above = np.rint(summary[tails, MEAN] * used[tails])
            of_tails = judge_tails(above, used[tails], failed[tails], theory[tails], readings.thresholds.alpha)
            for column, values in zip(judged, of_tails, strict=True):
                column[tails] = values
        columns = {
            "replicates": readings.replicates,
            "measured": mean,
            "se": se,
            "failed": failed,
            "unconverged": summary[:, MARKED].astype(np.int64),
            **judged._asdict(),
        }
        if "judged" in plan:
            has_ratio = (relation != Relation.EQUAL) & (theory > 0)
            columns["tightness"] = np.divide(mean, theory, np.full(len(mean), np.nan), where=has_ratio)
        if (relation == Relation.RATE).any():
            of_rates = plan.assign(ratio=columns["tightness"]).loc[relation == Relation.RATE]
            columns["rate_constant"] = of_rates.groupby("method")["ratio"].transform("max").reindex(plan.index)
        if plan["precision"].notna().any():
            columns["precise"] = is_tail | (se <= plan["precision"].to_numpy() * abs(mean))
        if failed.any():
            columns["used"] = used
        return columns


@dataclass(frozen=True)
class AboveBound(Statistic):
    """The share of replicates in which each row's loss is above its limit. It is a tail bound's `measured`."""

    name = "above_bound"

    delta: float = 0.0
    limits: tuple[float, ...] = ()

    def summarise(self, step: Step, method: int) -> Floats:
        losses, unconverged = _losses(step, method)
        is_above = losses > np.array(self.limits)[:, None] * (1 + ROUNDING)
        summary = moments.summarise(np.where(np.isnan(losses), np.nan, is_above))
        if unconverged is not None:
            summary[:, MARKED] = np.count_nonzero(unconverged, axis=1)
        return summary

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return f"{method_keys[method]}/above/{digest(list(map(repr, self.limits)))}"


@dataclass(frozen=True)
class Paired(Statistic):
    """Each player's loss less its loss under the baseline, where both fits succeeded. It marks those above 0."""

    name = "paired"

    baseline: int = 0

    def summarise(self, step: Step, method: int) -> Floats:
        gaps, harmed = moments.differences(_losses(step, method).values, _losses(step, self.baseline).values)
        summary = moments.summarise(gaps)
        summary[:, MARKED] = harmed
        return summary

    def applies_to(self, method: int) -> bool:
        return method != self.baseline

    def methods_used(self, method: int) -> tuple[int, ...]:
        return method, self.baseline

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return f"{method_keys[method]}/less/{method_keys[self.baseline]}"

    def columns(self, readings: Readings) -> Columns:
        summary = readings.values.copy()
        table = readings.table
        # The baseline differs from itself by 0 in every replicate that has a fit.
        is_baseline = (table[self.name] == "").to_numpy()
        summary[is_baseline, COUNT] = (table["replicates"] - table["failed"]).to_numpy()[is_baseline]
        count = summary[:, COUNT]
        diff, se = mean_and_se(summary)
        harmed = np.divide(summary[:, MARKED], count, np.full(len(count), np.nan), where=count > 0)
        # Differences no larger than rounding, taken together, are none.
        squares = summary[:, SQUARES] + count * summary[:, MEAN] ** 2
        same = (count > 0) & (squares <= count * (ROUNDING * table["measured"].to_numpy()) ** 2)
        for values in (diff, se, harmed):
            values[same] = 0.0
        pairs = count.astype(np.int64)
        testable = table["light"].to_numpy()
        # Where one method's fit failed, its loss may be far from the other's, however close the two are elsewhere.
        sd = np.maximum(se, table["se"].to_numpy()) * np.sqrt(count)
        margin = np.where(is_baseline, 0.0, failure_margin(sd, pairs, readings.replicates))
        difference = Difference(diff, se, margin)
        comparison = compare(difference, pairs, testable, readings.thresholds.alpha, readings.look_again)
        return {
            "diff": diff,
            "diff_se": se,
            "harmed": harmed,
            "harmed_se": np.sqrt(harmed * (1 - harmed) / count.clip(1)),
            "pairs": pairs,
            "comparison": comparison,
        }


@dataclass(frozen=True)
class Quantiles(Statistic):
    """Quantiles of each player's losses, from counts on a fixed grid. One summary serves any level."""

    name = "quantiles"
    width = 2

    levels: tuple[float, ...]

    @classmethod
    def asked_for(cls, levels: object) -> list[Self]:
        """The statistic for a user's `quantiles`, or nothing."""
        given = [] if levels is None else as_list(levels)
        distinct = tuple(dict.fromkeys(proportion("quantiles", level) for level in given))
        return [cls(distinct)] if distinct else []

    def summarise(self, step: Step, method: int) -> Objects:
        return histogram.summarise(np.ascontiguousarray(_losses(step, method).values))

    def merge(self, first: Vector, second: Vector) -> Objects:
        return histogram.merge(first, second)

    def stored(self, summary: Vector) -> Floats:
        return histogram.stored(summary)

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return f"{method_keys[method]}/{self.name}"

    def read(self, summary: Vector | None, players: int) -> Floats:
        if summary is None:
            return np.full((players, 3 * len(self.levels)), np.nan)
        return histogram.quantiles(summary, players, self.levels).reshape(players, -1)

    def columns(self, readings: Readings) -> Columns:
        """Each with its 95% interval. One whose interval would pass the least or the greatest loss is left empty."""
        values = readings.values.reshape(len(readings.values), len(self.levels), 3)
        columns: dict[str, Vector] = {}
        reasons = np.full(len(values), "", dtype=object)
        for k, level in enumerate(self.levels):
            name = f"quantile_{level}"
            columns |= dict(zip([name, f"{name}_low", f"{name}_high"], values[:, k].T, strict=True))
            is_empty = np.isnan(values[:, k, 0]) & (readings.replicates > 0)
            reasons[is_empty] += f"{name} needs {histogram.fewest_values(level):,} replicates. "
        if reasons.any():
            columns["quantile_reason"] = np.array([reason.strip() for reason in reasons], dtype=object)
        return columns

    @property
    def saved_settings(self) -> dict[str, object]:
        return {self.name: self.levels}

    @classmethod
    def restored(cls, plan: "pd.DataFrame", settings: Mapping[str, object]) -> Sequence[Statistic]:
        return cls.asked_for(settings.get(cls.name))


class Replicates(Statistic):
    """The losses themselves. A summary holds each step's array, so that merging copies none. It is never stored."""

    name = "replicate_losses"

    def summarise(self, step: Step, method: int) -> Objects:
        losses = _losses(step, method).values
        steps = np.empty(1, dtype=object)
        steps[0] = np.where(abs(losses) < moments.OVERFLOW, losses, np.nan)
        return steps

    def merge(self, first: Objects, second: Objects) -> Objects:
        return np.concatenate([first, second])

    def models(self, players: int) -> int:
        return players


class PilotDraws(Statistic):
    """θ and its local estimate, in a row for each replicate, player and coefficient."""

    name = "pilot_draws"
    family = "pilot"
    width = 2

    def summarise(self, step: Step, method: int) -> Floats:
        return np.array([step.theta, step.fits.estimates]).transpose(3, 1, 2, 0).reshape(-1, self.width)

    def merge(self, first: Floats, second: Floats) -> Floats:
        return np.concatenate([first, second])

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return self.name

    @classmethod
    def of(cls, summary: Floats, cell: Cell) -> Pilot:
        by_replicate = summary.reshape(-1, len(cell.sizes), cell.task.dim, cls.width)
        return Pilot(*by_replicate.transpose(3, 1, 2, 0).copy())
