"""What many splits show: each method against learning alone, and the game among the sites.

Splits reuse the same records, so more of them are not more evidence. Every standard error is widened for that.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.game.concepts.answers import Deviation, Undecided
from sim.game.concepts.costs import resolve_cost
from sim.game.errors.table import ErrorTable
from sim.game.game import TableGame
from sim.game.measured import MeasuredGame
from sim.model.held_out import Reads
from sim.model.method import Method
from sim.model.partition import Partition
from sim.montecarlo.statistics import moments
from sim.sites.heldout.evaluation import CONSTANT, Evaluation
from sim.sites.heldout.scores import Scores
from sim.sites.heldout.split import FitRole, Mishap
from sim.support.numeric import Floats, Ints
from sim.theory.paired import ROUNDING, Difference, Sign, bonferroni_bar, widening


@dataclass(frozen=True)
class AgainstAlone:
    """One method, or for None the constant guess, with an entry for each site.

    `reach` is half the width of the interval for the difference from learning alone. `mishaps` is [mishap, site].
    """

    method: Method | None
    measured: Floats
    se: Floats
    difference: Difference
    reach: Floats
    gain: Floats
    signs: Ints
    mishaps: Ints

    @property
    def full_name(self) -> str:
        return self.method.full_name if self.method else CONSTANT

    @property
    def is_federated(self) -> bool:
        """Whether sites share their models, and not their records or nothing."""
        reads = self.method and self.method.reads
        return bool(reads and reads & (Reads.AVERAGE | Reads.EVERY_MODEL))


class Compared(NamedTuple):
    alone: AgainstAlone
    others: list[AgainstAlone]
    constant: AgainstAlone

    @property
    def every(self) -> list[AgainstAlone]:
        return [self.alone, *self.others, self.constant]


def compare_methods(evaluation: Evaluation, scores: Scores, alpha: float) -> Compared:
    """The intervals hold together at 1 − alpha, by Bonferroni's correction."""
    local = scores.methods[0]
    sites, splits = local.shape
    local_mean = local.mean(axis=1)
    wider = widening(splits, evaluation.overlap)
    # However many splits there are, a site has only so many records. The constant takes the baseline's comparisons.
    bar = bonferroni_bar(alpha, sites * len(evaluation.methods), np.minimum(splits, evaluation.cohort.n) - 1)

    def compared(method: Method | None, losses: Floats) -> AgainstAlone:
        measured, se = moments.mean_and_se(moments.summarise(losses))
        gaps, _ = moments.differences(losses, local)
        diff, diff_se = moments.mean_and_se(moments.summarise(gaps))
        difference = Difference(diff, wider * diff_se)
        # Differences that never vary, as a discrete loss at a tiny site may give, say nothing of their spread.
        signs = difference.signs(np.where(diff_se > ROUNDING * abs(diff), bar, np.inf))
        signs[~gaps.any(axis=1)] = Sign.SAME
        # Subtracting from 0 keeps a gain of nothing from being written as -0.
        gain = 0 - diff / np.where(local_mean > 0, local_mean, np.nan)
        mishaps = scores.mishaps[:, _fit_roles(method)].sum(axis=(1, 3)).astype(int)
        return AgainstAlone(method, measured, wider * se, difference, bar * wider * diff_se, gain, signs, mishaps)

    alone, *others = map(compared, evaluation.methods, scores.methods)
    return Compared(alone, others, compared(None, scores.constant))


def _fit_roles(method: Method | None) -> list[FitRole]:
    """The fits that a method's predictions rest on."""
    reads = method and method.reads
    if not reads:
        return []
    roles = {
        FitRole.OWN: Reads.OWN | Reads.AVERAGE | Reads.EVERY_MODEL,
        FitRole.CROSS_VALIDATION: Reads.CROSS_VALIDATED,
        FitRole.POOLED: Reads.POOLED,
    }
    return [role for role, parts in roles.items() if reads & parts]


class MishapCount(NamedTuple):
    """How many fits had one kind of mishap, and for which sites."""

    fits: int
    sites: list[str]


def count_mishaps(evaluation: Evaluation, scores: Scores, mishap: Mishap) -> MishapCount:
    by_role = scores.mishaps[mishap].sum(axis=-1)
    # Every site counts the one pooled fit.
    fits = by_role[[FitRole.OWN, FitRole.CROSS_VALIDATION]].sum() + by_role[FitRole.POOLED, 0]
    return MishapCount(int(fits), [evaluation.cohort.names[site] for site in np.flatnonzero(by_role.any(axis=0))])


@dataclass(frozen=True)
class SiteArrangement:
    """A partition, its cost, who would move on the measured means, and what is shown beyond chance."""

    partition: Partition
    cost: float
    move: Deviation | None
    shown: Deviation | Undecided | None


@dataclass(frozen=True)
class SiteGame:
    """The game under uniform federation. `rivals` counts the partitions not shown to cost more than the best."""

    best: SiteArrangement
    together: SiteArrangement
    alone: SiteArrangement
    rivals: int
    shapley: Floats
    errors: pd.DataFrame


def site_game(evaluation: Evaluation, scores: Scores, alpha: float) -> SiteGame | None:
    """None where coalitions were not scored, or where a user's metric falls below 0."""
    if not evaluation.has_game or scores.coalitions.min() < 0:
        return None
    cohort = evaluation.cohort
    members_losses: dict[tuple[int, ...], list[Floats]] = {}
    for site, coalitions in enumerate(evaluation.coalitions):
        for coalition, losses in zip(coalitions, scores.coalitions[site], strict=True):
            members_losses.setdefault(coalition, []).append(losses)
    values = {coalition: np.array(losses) for coalition, losses in members_losses.items()}
    table = ErrorTable(tuple(cohort.n.tolist()), tuple(cohort.names), values)
    cost = resolve_cost("weighted")
    measured = MeasuredGame(table.measured(alpha, evaluation.overlap.max()), cost)
    on_means = TableGame(table.means, cost)

    def arrangement(partition: Partition) -> SiteArrangement:
        move = on_means.deviation(partition)
        return SiteArrangement(partition, measured.cost(partition), move, measured.deviation(partition))

    best, *rivals = measured.cheapest()
    together = arrangement(measured.checked("grand"))
    alone = arrangement(measured.checked("local"))
    return SiteGame(arrangement(best), together, alone, len(rivals), on_means.shapley(), on_means.to_table())
