"""REML estimates of σ² and μ_e in the one-way random-effects model.

Site i reports an estimate with variance σ² + μ_e/n_i around a common mean, in each of D independent
coordinates; the sites' residuals add up to `within` on `df` degrees of freedom. With g = σ²/μ_e and
u_i = n_i/(1 + g·n_i), REML minimises over g ≥ 0

    (df + D·(M − 1))·log(within + Σ u_i·‖t_i − t_u‖²) + D·(log Σ u_i − Σ log u_i)

where t_u is the u-weighted mean. Unbalanced sizes can give this more than one minimum, so every change of
sign of its slope on a wide grid is followed to its root.
"""

import math

import numpy as np

from sim.support.checks import Floats
from sim.support.compiled import compiled


@compiled
def _profile(g: float, n: Floats, t: Floats, within: float, df: float) -> tuple[float, float]:
    """The criterion's slope at g, and the estimate of μ_e there."""
    sites, dim = t.shape
    total = squares = between = change = 0.0
    for i in range(sites):
        u = n[i] / (1 + g * n[i])
        total += u
        squares += u * u
    for d in range(dim):
        centre = 0.0
        for i in range(sites):
            centre += n[i] / (1 + g * n[i]) * t[i, d]
        centre /= total
        for i in range(sites):
            u = n[i] / (1 + g * n[i])
            between += u * (t[i, d] - centre) ** 2
            change += (u * (t[i, d] - centre)) ** 2
    mu_e = (within + between) / (df + dim * (sites - 1))
    return dim * (total - squares / total) - change / mu_e, mu_e


@compiled
def _criterion(g: float, n: Floats, t: Floats, within: float, df: float) -> float:
    sites, dim = t.shape
    total = logs = 0.0
    for i in range(sites):
        total += n[i] / (1 + g * n[i])
        logs += math.log1p(g * n[i])
    freedom: float = df + dim * (sites - 1)
    return freedom * math.log(_profile(g, n, t, within, df)[1]) + float(dim) * (math.log(total) + logs)


@compiled
def reml(n: Floats, t: Floats, within: float, df: float) -> tuple[float, float]:
    """(μ_e, σ²) from sizes n (M) and estimates t (M × D)."""
    if not within > 0:
        return math.nan, math.nan
    best, least = 0.0, _criterion(0.0, n, t, within, df)
    spread = 0.0
    for i in range(t.shape[0]):
        for d in range(t.shape[1]):
            spread += (t[i, d] - t[0, d]) ** 2
    if not math.isfinite(spread):
        return math.nan, math.nan
    # Past this g the sites would differ by far more than they do, and the slope stays positive.
    end = 100 * (spread * df / within + 1)
    low, high = 0.0, 0.01 / n.max()
    falling = _profile(low, n, t, within, df)[0] < 0
    while low < end:
        still_falling = _profile(high, n, t, within, df)[0] < 0
        if falling and not still_falling:
            left, right = low, high
            for _ in range(42):
                middle = (left + right) / 2
                if _profile(middle, n, t, within, df)[0] < 0:
                    left = middle
                else:
                    right = middle
            value = _criterion(right, n, t, within, df)
            if value < least:
                best, least = right, value
        low, high, falling = high, 2 * high, still_falling
    mu_e = _profile(best, n, t, within, df)[1]
    return mu_e, best * mu_e


@compiled
def reml_each(n: Floats, t: Floats, within: Floats, df: float) -> Floats:
    """(μ_e, σ²) for each replicate, from estimates t (R × M × D)."""
    out = np.empty((2, len(t)))
    for k in range(len(t)):
        out[0, k], out[1, k] = reml(n, t[k], within[k], df)
    return out
