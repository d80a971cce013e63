"""Judge measurements against theory, and methods against a baseline, over a whole table at once.

Losses are skewed. A sample that misses the tail has a low mean and a low se, so over many rows a test of one short
run raises far more alarms than it promises. What it flags is therefore only a suspect, and is measured again on
fresh draws, which are longer and are held to a hundredth of alpha.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.support.checks import proportion
from sim.support.labels import Word
from sim.support.numeric import Flags, Floats, Ints, Objects
from sim.theory.paired import Difference, Sign, bonferroni_bar, comparison_words, holm_bars

LEAST_REPLICATES = 1000
_ROUNDING = 1e-12
# A second look is held to alpha over this.
_SAFETY = 100
# A paired difference is taken on trust only if it would stand even with this skewness.
_MOST_SKEWNESS = 100


class Verdict(Word):
    AGREE = "agree"
    DISAGREE = "disagree"
    INCONCLUSIVE = "inconclusive"
    NO_THEORY = "no_theory"


class Relation(Word):
    """How the error should stand to the theory's value: the column `judged`."""

    EQUAL = "equal"
    AT_MOST = "at most"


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
    theory: ArrayLike,
    doubts: ArrayLike,
    thresholds: Thresholds,
    look_again: LookAgain,
    is_bound: Flags | bool = False,
    margin: Floats | float = 0.0,
) -> Judged:
    """Judge each row's mean of `used` replicates. `doubts` gives any reason, known beforehand, not to test a row.

    Where the theory `is_bound`, only a mean above it counts against it. The bars stay two-sided, which is safe.
    Failed fits leave each mean uncertain by its `margin`.
    """
    expected = np.asarray(theory, dtype=float)
    reason = np.array(doubts, dtype=object)
    se = _at_least_rounding(se, expected)
    reason[(reason == "") & (used < LEAST_REPLICATES)] = f"fewer than {LEAST_REPLICATES:,} replicates"
    is_open = _hangs_on_failures(measured, se, expected, margin, is_bound, thresholds.alpha)
    reason[(reason == "") & is_open] = "so many fits failed that they could change the verdict"
    tested = reason == ""
    scores = normal_scores(measured[tested], se[tested], expected[tested])
    is_under = is_bound & (measured < expected)
    is_well_under = is_under[tested] & (scores > bonferroni_bar(thresholds.alpha, len(scores)))
    scores[is_under[tested]] = 0
    suspect = np.zeros(len(reason), dtype=bool)
    suspect[tested] = scores > holm_bars(scores, thresholds.alpha)
    loose = tested & ~suspect & (se > thresholds.tolerance * expected)
    loose[tested] &= ~is_well_under
    reason[loose] = f"se is over {thresholds.tolerance:g} times the theory's value; run more replicates"
    confirmed = np.zeros(len(reason), dtype=bool)
    if suspect.any():
        again = look_again(suspect)
        confirmed[suspect], reason[suspect] = _confirm(measured[suspect], expected[suspect], again, thresholds.alpha)
    verdict = np.full(len(reason), Verdict.AGREE.value, dtype=object)
    verdict[~tested | loose | suspect] = Verdict.INCONCLUSIVE.value
    verdict[confirmed] = Verdict.DISAGREE.value
    verdict[np.isnan(expected)] = Verdict.NO_THEORY.value
    return Judged((measured - expected) / se, verdict, reason)


def _hangs_on_failures(
    measured: Floats, se: Floats, theory: Floats, margin: Floats | float, is_bound: Flags | bool, alpha: float
) -> Flags:
    """Where the test rejects some of the means within the margin, but not all of them."""
    miss = np.where(is_bound, measured - theory, abs(measured - theory))
    bar = bonferroni_bar(alpha, len(miss)) * se
    return np.asarray((margin > 0) & (miss - margin <= bar) & (miss + margin > bar))


def _at_least_rounding(se: Floats, theory: Floats) -> Floats:
    """A loss that never varies has no se; it then has to match the theory up to rounding."""
    return np.maximum(se, _ROUNDING * theory)


def _confirm(first: Floats, theory: Floats, again: SecondLook, alpha: float) -> tuple[Flags, list[str]]:
    """Which suspects the second look finds off the theory too, and on the same side; with each one's reason."""
    scores = normal_scores(again.mean, _at_least_rounding(again.se, theory), theory)
    same_side = (again.mean > theory) == (first > theory)
    confirmed = same_side & (scores > bonferroni_bar(alpha / _SAFETY, len(scores)))
    rows = zip(first / theory, again.mean / theory, again.replicates, confirmed, strict=True)
    return confirmed, [_reason(*row, alpha) for row in rows]


def _reason(first: float, again: float, replicates: int, confirmed: bool, alpha: float) -> str:
    """`first` and `again` are the two measurements over the theory."""
    lead = f"measured is {first - 1:+.2%} off the theory"
    second = f"{replicates:,} fresh replicates were {again - 1:+.2%} off"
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
