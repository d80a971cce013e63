"""What many splits show: each method against learning alone, and the game among the sites.

Splits reuse the same records, so more of them are not more evidence. Every standard error is widened for that.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.game.concepts.answers import Deviation, Undecided
from sim.game.concepts.costs import resolve_cost
from sim.game.errors.table import ErrorTable
from sim.game.game import TableGame
from sim.game.measured import MeasuredGame
from sim.learning.methods.weighted import Uniform
from sim.model.method import Method
from sim.model.partition import Partition
from sim.montecarlo.statistics import moments
from sim.sites.heldout.evaluation import CONSTANT, Evaluation, FitRole, roles_of
from sim.sites.heldout.scores import Scores
from sim.sites.heldout.split import Mishap
from sim.support.numeric import Flags, Floats, Ints
from sim.theory.paired import ROUNDING, Difference, Sign, bonferroni_bar, widening


@dataclass(frozen=True)
class AgainstAlone:
    """One method, or for None the constant guess, with an entry for each site.

    `measured` and `difference` are losses. `reach` is half the width of the interval for the difference from learning
    alone, and `splits` counts those on which that is defined. `mishaps` is [mishap, site]. Where it or learning
    alone `rests_on_failure`, a fit that failed, there is no difference; nor at a site of one outcome.
    """

    method: Method | None
    measured: Floats
    se: Floats
    difference: Difference
    reach: Floats
    gain: Floats
    signs: Ints
    splits: Ints
    mishaps: Ints
    rests_on_failure: Flags

    @property
    def full_name(self) -> str:
        return self.method.full_name if self.method else CONSTANT

    @property
    def is_federated(self) -> bool:
        """Whether sites share their models, and not their records or nothing."""
        return FitRole.VISITING in roles_of(self.method)


class Compared(NamedTuple):
    alone: AgainstAlone
    others: list[AgainstAlone]
    constant: AgainstAlone

    @property
    def every(self) -> list[AgainstAlone]:
        return [self.alone, *self.others, self.constant]


def compare_methods(evaluation: Evaluation, scores: Scores, alpha: float) -> Compared:
    """The intervals hold together at 1 − alpha, by Bonferroni's correction."""
    # The constant takes the baseline's share of the comparisons.
    compared = partial(_against_alone, evaluation, scores, alpha, len(evaluation.methods))
    alone, *others = map(compared, evaluation.methods, scores.methods)
    return Compared(alone, others, compared(None, scores.constant))


def _against_alone(
    evaluation: Evaluation, scores: Scores, alpha: float, each_site_has: int, method: Method | None, losses: Floats
) -> AgainstAlone:
    """One of so many comparisons that each site has."""
    local = scores.methods[0]

    def mean_and_se(values: Floats) -> tuple[Floats, Floats]:
        mean, se = moments.mean_and_se(moments.summarise(values))
        return mean, se * widening(np.isfinite(values).sum(axis=1), evaluation.overlap)

    gaps, _ = moments.differences(losses, local)
    splits = np.isfinite(gaps).sum(axis=1)
    failed = _rests_on_failure(scores, method)
    # A site that has had no event yet would seem to lose by any model that expects one.
    unfounded = failed | evaluation.cohort.has_one_outcome
    diff, diff_se = np.where(unfounded, np.nan, mean_and_se(gaps))
    difference = Difference(diff, diff_se)
    # However many splits there are, a site has only so many people.
    bar = bonferroni_bar(alpha, len(local) * each_site_has, np.minimum(splits, evaluation.cohort.head_counts) - 1)
    # Differences that never vary, as a discrete loss at a tiny site may give, say nothing of their spread.
    signs = difference.signs(np.where(diff_se > ROUNDING * abs(diff), bar, np.inf))
    signs[(splits > 0) & ~unfounded & ~np.nan_to_num(gaps).any(axis=1)] = Sign.SAME
    size = abs(mean_and_se(local)[0])
    # Subtracting from 0 keeps a gain of nothing from being written as -0.
    gain = 0 - diff / np.where(size > 0, size, np.nan)
    mishaps = scores.mishaps[:, roles_of(method)].sum(axis=(1, 3)).astype(int)
    return AgainstAlone(method, *mean_and_se(losses), difference, bar * diff_se, gain, signs, splits, mishaps, failed)


def _rests_on_failure(scores: Scores, method: Method | None) -> Flags:
    """For each site, whether a fit failed behind this method or behind learning alone."""
    failed = scores.mishaps[Mishap.FAILED].any(axis=-1)
    # A model that failed at home is no model anywhere.
    failed[FitRole.VISITING] |= failed[FitRole.OWN].any()
    return np.asarray(failed[[FitRole.OWN, *roles_of(method)]].any(axis=0))


@dataclass(frozen=True)
class SiteGame:
    """The game under uniform federation. `rivals` counts the partitions not shown to cost more than the best.

    `move` is who would leave the best on the measured means, and `shown` what of that is beyond chance.
    `in_best` compares each site's coalition in the best partition with learning alone, allowing for all others that
    could have been picked.
    """

    best: Partition
    cost: float
    cost_alone: float
    move: Deviation | None
    shown: Deviation | Undecided | None
    rivals: int
    is_alone_a_rival: bool
    shapley: Floats
    errors: pd.DataFrame
    in_best: AgainstAlone


def site_game(evaluation: Evaluation, scores: Scores, alpha: float) -> SiteGame | None:
    """A score's loss is its shortfall from a perfect score. The game takes the splits on which all losses are defined.

    None where coalitions were not scored, a fit failed, a site has one outcome, under two splits are left, or a loss
    falls below 0.
    """
    if not evaluation.has_game or (_rests_on_failure(scores, Uniform()) | evaluation.cohort.has_one_outcome).any():
        return None
    every_loss = scores.coalitions - evaluation.perfect_loss
    every_loss = every_loss[:, :, ~np.isnan(every_loss).any(axis=(0, 1))]
    if every_loss.shape[-1] < 2 or every_loss.min() < -ROUNDING:
        return None
    cohort = evaluation.cohort
    members_losses: dict[tuple[int, ...], list[Floats]] = {}
    for site, coalitions in enumerate(evaluation.coalitions):
        for coalition, losses in zip(coalitions, every_loss[site].clip(0), strict=True):
            members_losses.setdefault(coalition, []).append(losses)
    values = {coalition: np.array(losses) for coalition, losses in members_losses.items()}
    table = ErrorTable(tuple(cohort.n.tolist()), tuple(cohort.names), values)
    cost = resolve_cost("weighted")
    measured = MeasuredGame(table.measured(alpha, evaluation.overlap.max()), cost)
    on_means = TableGame(table.means, cost)
    best, *rivals = measured.cheapest()
    alone = measured.checked("local")
    homes = {site: coalition for coalition in best for site in coalition}
    in_best = [scores.coalitions[site, own.index(homes[site])] for site, own in enumerate(evaluation.coalitions)]
    return SiteGame(
        best,
        measured.cost(best),
        measured.cost(alone),
        on_means.deviation(best),
        measured.deviation(best),
        len(rivals),
        alone in rivals,
        on_means.shapley(),
        on_means.to_table(),
        _against_alone(evaluation, scores, alpha, len(evaluation.coalitions[0]), Uniform(), np.array(in_best)),
    )
