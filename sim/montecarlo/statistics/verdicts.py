"""Judge measurements against theory, and methods against a baseline, over a whole table at once.

Losses are skewed. A sample that misses the tail has a low mean and a low se, so over many rows a test of one short
run raises far more alarms than it promises. What it flags is therefore only a suspect, and is measured again on
fresh draws, which are longer and are held to a hundredth of alpha.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from sim.support.checks import Flags, Floats, proportion

VERDICTS = ("agree", "disagree", "inconclusive", "no_theory")
LEAST_REPLICATES = 1000
_ROUNDING = 1e-12
_SAFETY = 100
# A paired difference is taken on trust only if it would stand even with this skewness.
_MOST_SKEWNESS = 100

# The fresh run's mean, se and replicates for the chosen rows, with NaN where there is none.
LookAgain = Callable[[Flags], tuple[Floats, Floats, Any]]


@dataclass(frozen=True)
class Thresholds:
    """The chance of any false `disagree` in a table, and the largest se/theory that can give `agree`."""

    alpha: float = 0.001
    tolerance: float = 0.02

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", proportion("alpha", self.alpha))
        object.__setattr__(self, "tolerance", proportion("tolerance", self.tolerance))


def p_values(measured: Floats, se: Floats, theory: Floats) -> Floats:
    """Two-sided, on the cube-root scale of Wilson and Hilferty.

    Losses are skewed, so a low mean comes with a low se, and the plain z has a long left tail: at 1,000
    replicates it would raise several times the false alarms that alpha promises. With k = (measured/se)²,
    3√k·((measured/theory)^⅓ − 1 + 1/(9k)) is close to normal, and tends to z as the replicates grow.
    """
    k = (np.maximum(measured, se) / se) ** 2
    return np.asarray(2 * ndtr(-abs(3 * np.sqrt(k) * (np.cbrt(measured / theory) - 1 + 1 / (9 * k)))))


def holm(p: Floats, alpha: float) -> Flags:
    """Which hypotheses Holm's step-down test rejects."""
    order = np.argsort(p, kind="stable")
    rejected = np.zeros(len(p), dtype=bool)
    rejected[order] = np.logical_and.accumulate(p[order] <= alpha / np.arange(len(p), 0, -1))
    return rejected


def fresh_length(replicates: int) -> int:
    """The replicates of a second look: 32 times a short run's, 400,000 for a usual one, and a long one's own."""
    return max(replicates, min(32 * replicates, 400_000))


def _confirmed(p: Floats, same_side: Flags, alpha: float) -> Flags:
    return np.asarray(same_side & (p <= alpha / _SAFETY / len(p)))


def judge(table: pd.DataFrame, thresholds: Thresholds, look_again: LookAgain) -> dict[str, Any]:
    """The columns z, verdict and reason. The table's own `reason` holds the doubts known beforehand."""
    measured, theory, alpha = table["measured"].to_numpy(), table["theory"].to_numpy(), thresholds.alpha
    # A loss that never varies has no se; it then has to match the theory up to rounding.
    se = np.maximum(table["se"].to_numpy(), _ROUNDING * theory)
    reason = table["reason"].to_numpy(dtype=object, copy=True)
    few = (table["replicates"] - table["failed"]).to_numpy() < LEAST_REPLICATES
    reason[(reason == "") & few] = f"fewer than {LEAST_REPLICATES:,} replicates"
    tested = reason == ""
    suspect, rejected = np.zeros((2, len(table)), dtype=bool)
    suspect[tested] = holm(p_values(measured[tested], se[tested], theory[tested]), alpha)
    loose = tested & ~suspect & (se > thresholds.tolerance * theory)
    reason[loose] = f"se is over {thresholds.tolerance:g} times the theory's value; run more replicates"
    if suspect.any():
        (again, again_se, counts), wanted = look_again(suspect), theory[suspect]
        p = p_values(again, np.maximum(again_se, _ROUNDING * wanted), wanted)
        rejected[suspect] = _confirmed(p, (again > wanted) == (measured[suspect] > wanted), alpha)
        ratios = zip(measured[suspect] / wanted, again / wanted, counts, rejected[suspect], strict=True)
        reason[suspect] = [_finding(*found, alpha) for found in ratios]
    codes = np.select([np.isnan(theory), rejected, ~tested | loose | suspect], [3, 1, 2], 0)
    return {"z": (measured - theory) / se, "verdict": np.array(VERDICTS, dtype=object)[codes], "reason": reason}


def _finding(first: float, again: float, replicates: int, confirmed: bool, alpha: float) -> str:
    lead, second = (
        f"measured is {first - 1:+.2%} off the theory",
        f"{replicates:,} fresh replicates were {again - 1:+.2%} off",
    )
    if np.isnan(again):
        return f"{lead}, which no fresh run has confirmed"
    if confirmed:
        return f"{lead}, beyond chance at alpha = {alpha:g}; {second}"
    return f"{lead}, but {second}, which does not confirm it"


def compare(diff: Floats, se: Floats, pairs: Any, testable: Flags, alpha: float, look_again: LookAgain) -> Any:
    """The column `comparison`. Cornish and Fisher's term γ·(2z² + 1)/(6√R) says how far skewness can move a z."""
    same = (diff == 0) & (se == 0)
    tested = testable & ~same & (pairs >= LEAST_REPLICATES)
    decided, doubted = np.zeros((2, len(diff)), dtype=bool)
    if tested.any():
        z = abs(diff[tested]) / np.maximum(se[tested], 1e-300)
        decided[tested] = holm(2 * ndtr(-z), alpha)
        bar = -ndtri(alpha / 2 / len(z))
        doubted[tested] = decided[tested] & (z < bar + _MOST_SKEWNESS * (2 * bar**2 + 1) / (6 * np.sqrt(pairs[tested])))
    if doubted.any():
        again, again_se, _ = look_again(doubted)
        p = 2 * ndtr(-abs(again) / np.maximum(again_se, 1e-300))
        decided[doubted] = _confirmed(p, again * diff[doubted] > 0, alpha)
    codes = np.select([same, decided & (diff < 0), decided], [0, 1, 2], 3)
    return np.array(["same", "better", "worse", "undecided"], dtype=object)[codes]
