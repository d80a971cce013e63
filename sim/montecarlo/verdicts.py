"""Judge measurements against theory, over a whole table at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from sim.model.checks import Flags, Floats, proportion

VERDICTS = ("agree", "disagree", "inconclusive", "no_theory")
LEAST_REPLICATES = 1000
_ROUNDING = 1e-12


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


def judge(table: pd.DataFrame, thresholds: Thresholds) -> dict[str, Any]:
    """The columns z, verdict and reason. The table's own `reason` holds the doubts known beforehand."""
    measured, theory = table["measured"].to_numpy(), table["theory"].to_numpy()
    # A loss that never varies has no se; it then has to match the theory up to rounding.
    se = np.maximum(table["se"].to_numpy(), _ROUNDING * theory)
    reason = table["reason"].to_numpy(dtype=object, copy=True)
    few = (table["replicates"] - table["failed"]).to_numpy() < LEAST_REPLICATES
    reason[(reason == "") & few] = f"fewer than {LEAST_REPLICATES:,} replicates"
    tested = reason == ""
    rejected = np.zeros(len(table), dtype=bool)
    rejected[tested] = holm(p_values(measured[tested], se[tested], theory[tested]), thresholds.alpha)
    loose = tested & ~rejected & (se > thresholds.tolerance * theory)
    reason[loose] = f"se is over {thresholds.tolerance:g} times the theory's value; run more replicates"
    reason[rejected] = [
        f"measured is {ratio - 1:+.2%} off the theory, beyond chance at alpha = {thresholds.alpha:g}"
        for ratio in measured[rejected] / theory[rejected]
    ]
    codes = np.select([np.isnan(theory), rejected, ~tested | loose], [3, 1, 2], 0)
    return {"z": (measured - theory) / se, "verdict": np.array(VERDICTS, dtype=object)[codes], "reason": reason}
