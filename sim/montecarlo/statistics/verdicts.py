"""Judge measurements against theory, and methods against a baseline, over a whole table at once.

Losses are skewed. A sample that misses the tail has a low mean and a low se, so over many rows a test of one short
run raises far more alarms than it promises. What it flags is therefore only a suspect, and is measured again on
fresh draws, which are longer and are held to a hundredth of alpha.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.support.checks import proportion
from sim.support.labels import Word
from sim.support.numeric import Flags, Floats, Ints, Objects, Vector
from sim.theory.paired import Difference, Sign, bonferroni_bar, comparison_words, holm_bars

LEAST_REPLICATES = 1000
_ROUNDING = 1e-12
# A second look is held to alpha over this.
_SAFETY = 100
# A paired difference is taken on trust only if it would stand even with this skewness.
_MOST_SKEWNESS = 100
# With so many above a tail bound that is exact, their share has an se of a tenth of δ.
_LEAST_EXPECTED = 100
_TOO_MANY_FAILED = "so many fits failed that they could change the verdict"


class Verdict(Word):
    AGREE = "agree"
    DISAGREE = "disagree"
    INCONCLUSIVE = "inconclusive"
    NO_THEORY = "no_theory"


class Claimed(NamedTuple):
    """What is to be tested in each row. `doubts` gives any reason, known beforehand, not to test it.

    Only a mean above the theory counts against it where `sides` is 1, and only one below where it is −1. Rounding and
    the tolerance are shares of `scale`. What `is_signed` is no loss, and takes the plain z.
    """

    theory: Floats
    doubts: Objects
    sides: Vector
    scale: Floats
    is_signed: bool = False

    def scores(self, rows: Flags, measured: Floats, se: Floats) -> Floats:
        """How far these rows' means are from the theory, as |z|."""
        theory = self.theory[rows]
        se = np.maximum(se, _ROUNDING * self.scale[rows])
        scores = abs(measured - theory) / se
        are_losses = (theory > 0) & (not self.is_signed)
        scores[are_losses] = normal_scores(measured[are_losses], se[are_losses], theory[are_losses])
        return np.asarray(scores)


class SecondLook(NamedTuple):
    """Some rows measured on fresh draws. The mean and se are NaN where there is no such run."""

    mean: Floats
    se: Floats
    replicates: Ints


LookAgain = Callable[[Flags], SecondLook]


class Judged(NamedTuple):
    """Three columns of a table."""

    z: Floats
    verdict: Objects
    reason: Objects


@dataclass(frozen=True)
class Thresholds:
    """The chance of any false `disagree` in a table, and the largest se/theory that can give `agree`."""

    alpha: float = 0.001
    tolerance: float = 0.02

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", proportion("alpha", self.alpha))
        object.__setattr__(self, "tolerance", proportion("tolerance", self.tolerance))


def fresh_length(replicates: int) -> int:
    """The replicates of a second look: 32 times a short run's, 400,000 for a usual one, and a long one's own."""
    return max(replicates, min(32 * replicates, 400_000))


def normal_scores(measured: Floats, se: Floats, theory: Floats) -> Floats:
    """|z| on the cube-root scale of Wilson and Hilferty.

    Losses are skewed, so a low mean comes with a low se, and the plain z has a long left tail: at 1,000
    replicates it would raise several times the false alarms that alpha promises. With k = (measured/se)²,
    3√k·((measured/theory)^⅓ − 1 + 1/(9k)) is close to normal, and tends to z as the replicates grow.
    """
    k = (np.maximum(measured, se) / se) ** 2
    return np.asarray(abs(3 * np.sqrt(k) * (np.cbrt(measured / theory) - 1 + 1 / (9 * k))))


def judge(
    measured: Floats,
    se: Floats,
    used: Ints,
    claimed: Claimed,
    thresholds: Thresholds,
    look_again: LookAgain,
    margin: Floats | float = 0.0,
) -> Judged:
    """Judge each row's mean of `used` replicates, which failed fits leave uncertain by its `margin`.

    The bars stay two-sided for a bound, which is safe.
    """
    theory = claimed.theory
    reason = claimed.doubts.astype(object)
    # A loss that never varies has no se; it then has to match the theory up to rounding.
    se = np.maximum(se, _ROUNDING * claimed.scale)
    miss = np.where(claimed.sides == 0, abs(measured - theory), claimed.sides * (measured - theory))
    is_testable = ~np.isnan(theory)
    reason[is_testable & (reason == "") & (used < LEAST_REPLICATES)] = f"fewer than {LEAST_REPLICATES:,} replicates"
    bar = bonferroni_bar(thresholds.alpha, len(miss)) * se
    hangs_on_failures = (margin > 0) & (miss - margin <= bar) & (miss + margin > bar)
    reason[(reason == "") & hangs_on_failures] = _TOO_MANY_FAILED
    tested = is_testable & (reason == "")
    scores = claimed.scores(tested, measured[tested], se[tested])
    is_within_bound = miss[tested] < 0
    is_well_within = is_within_bound & (scores > bonferroni_bar(thresholds.alpha, len(scores)))
    scores[is_within_bound] = 0
    suspect = np.zeros(len(reason), dtype=bool)
    suspect[tested] = scores > holm_bars(scores, thresholds.alpha)
    loose = tested & ~suspect & (se > thresholds.tolerance * claimed.scale)
    loose[tested] &= ~is_well_within
    reason[loose] = f"se is over {thresholds.tolerance:g} times the theory's value; run more replicates"
    confirmed = np.zeros(len(reason), dtype=bool)
    if suspect.any():
        again = look_again(suspect)
        confirmed[suspect], reason[suspect] = _confirm(measured[suspect], claimed, suspect, again, thresholds.alpha)
    verdict = np.full(len(reason), Verdict.AGREE.value, dtype=object)
    verdict[~tested | loose | suspect] = Verdict.INCONCLUSIVE.value
    verdict[confirmed] = Verdict.DISAGREE.value
    verdict[~is_testable] = Verdict.NO_THEORY.value
    return Judged((measured - theory) / se, verdict, reason)


def judge_tails(above: Floats, used: Ints, failed: Ints, delta: Floats, alpha: float) -> Judged:
    """An exact one-sided binomial test that each row's loss is above its bound with a chance of at most δ.

    It needs no second look and no light tails. The rows share half of `alpha`. A fit that failed may have been above.
    """
    from scipy.special import betainc

    def chance_of_at_least(count: Floats, chance: Floats) -> Floats:
        return np.where(count > 0, betainc(count.clip(1), replicates - count + 1, chance), 1.0)

    replicates = used + failed
    level = alpha / 2 / len(delta)
    is_rejected = chance_of_at_least(above, delta) <= level
    is_well_within = chance_of_at_least(used - above, 1 - delta) <= level
    reason = np.full(len(delta), "", dtype=object)
    is_short = (replicates * delta < _LEAST_EXPECTED) & ~is_well_within
    reason[is_short] = f"fewer than {_LEAST_EXPECTED} replicates are expected above the bound; run more"
    reason[chance_of_at_least(above + failed, delta) <= level] = _TOO_MANY_FAILED
    share = above / used.clip(1)
    for row in np.flatnonzero(is_rejected):
        reason[row] = f"{share[row]:.3%} of the losses are above the bound, beyond chance at alpha = {alpha:g}"
    verdict = np.where(reason == "", Verdict.AGREE.value, Verdict.INCONCLUSIVE.value).astype(object)
    verdict[is_rejected] = Verdict.DISAGREE.value
    return Judged((share - delta) / np.sqrt(delta * (1 - delta) / used.clip(1)), verdict, reason)


def _confirm(first: Floats, claimed: Claimed, rows: Flags, again: SecondLook, alpha: float) -> tuple[Flags, list[str]]:
    """Which suspects the second look finds off the theory too, and on the same side; with each one's reason."""
    theory, scale = claimed.theory[rows], claimed.scale[rows]
    scores = claimed.scores(rows, again.mean, again.se)
    same_side = (again.mean > theory) == (first > theory)
    confirmed = same_side & (scores > bonferroni_bar(alpha / _SAFETY, len(scores)))
    misses = zip((first - theory) / scale, (again.mean - theory) / scale, again.replicates, confirmed, strict=True)
    return confirmed, [_reason(*row, alpha) for row in misses]


def _reason(first: float, again: float, replicates: int, confirmed: bool, alpha: float) -> str:
    """`first` and `again` are how far the two measurements are off the theory, as shares of it."""
    lead = f"measured is {first:+.2%} off the theory"
    second = f"{replicates:,} fresh replicates were {again:+.2%} off"
    if np.isnan(again):
        return f"{lead}, which no fresh run has confirmed"
    if confirmed:
        return f"{lead}, beyond chance at alpha = {alpha:g}; {second}"
    return f"{lead}, but {second}, which does not confirm it"


def compare(difference: Difference, pairs: Ints, testable: Flags, alpha: float, look_again: LookAgain) -> Objects:
    """The column `comparison`. A difference that skewness alone could explain must be confirmed on fresh draws."""
    same = (difference.mean == 0) & (difference.se == 0) & (difference.blur == 0)
    tested = testable & ~same & (pairs >= LEAST_REPLICATES)
    bars = np.full(len(pairs), np.inf)
    bars[tested] = holm_bars(difference.z[tested], alpha)
    signs = difference.signs(bars)
    # Cornish and Fisher's term γ·(2z² + 1)/(6√R) says how far a skewness γ can move a z.
    bar = bonferroni_bar(alpha, int(tested.sum()))
    safe_bars = bar + _MOST_SKEWNESS * (2 * bar**2 + 1) / (6 * np.sqrt(pairs.clip(1)))
    doubted = (signs != Sign.UNKNOWN) & (difference.z < safe_bars)
    if doubted.any():
        again = look_again(doubted)
        second = Difference(again.mean, again.se).signs(bonferroni_bar(alpha / _SAFETY, int(doubted.sum())))
        signs[doubted] = np.where(second == signs[doubted], second, Sign.UNKNOWN)
    signs[same] = Sign.SAME
    return comparison_words(signs)
