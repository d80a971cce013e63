"""REML estimates of σ² and μ_e in the one-way random-effects model, compiled for many replicates.

Site i reports an estimate with variance σ² + μ_e/n_i around a common mean, in each of D independent
coordinates; the sites' residuals add up to `within` on `df` degrees of freedom. With g = σ²/μ_e and
u_i = n_i/(1 + g·n_i), REML minimises over g ≥ 0

    (df + D·(M − 1))·log(within + Σ u_i·‖t_i − t_u‖²) + D·(log Σ u_i − Σ log u_i)

where t_u is the u-weighted mean.
"""

import math
from dataclasses import dataclass

import numpy as np

from sim.support.compiled import compiled
from sim.support.numeric import Floats, Ints
from sim.theory.reml import Criterion, best_ratio


@dataclass(frozen=True)
class _OneWay(Criterion):
    n: Floats
    estimates: Floats
    within: Floats
    df: float

    def value(self, g: Floats, which: Ints) -> Floats:
        return _criteria(g, self.noise(g, which), self.n, self.estimates.shape[2], self.df)

    def slope(self, g: Floats, which: Ints) -> Floats:
        return _profiles(g, which, self.n, self.estimates, self.within, self.df)[0]

    def noise(self, g: Floats, which: Ints) -> Floats:
        """The estimate of μ_e at g."""
        return _profiles(g, which, self.n, self.estimates, self.within, self.df)[1]


def estimate_variances(n: Floats, estimates: Floats, within: Floats, df: float) -> Floats:
    """[μ_e or σ², replicate], from sizes n (M) and estimates (R × M × D). NaN where a replicate shows no noise."""
    spread = ((estimates - estimates[:, :1]) ** 2).sum(axis=(1, 2))
    usable = (within > 0) & np.isfinite(spread)
    variances = np.full((2, len(estimates)), np.nan)
    if not usable.any():
        return variances
    model = _OneWay(n, estimates[usable], within[usable], df)
    # Past this g the sites would differ by far more than they do, and the slope stays positive.
    ends = np.minimum(100 * (spread[usable] * df / model.within + 1), 1e300)
    grid = [0.0, 0.01 / n.max()]
    while grid[-1] < ends.max():
        grid.append(2 * grid[-1])
    ratio = best_ratio(model, np.array(grid), ends)
    mu_e = model.noise(ratio, np.arange(len(ratio)))
    variances[:, usable] = mu_e, ratio * mu_e
    return variances


@compiled
def _profiles(g: Floats, which: Ints, n: Floats, estimates: Floats, within: Floats, df: float) -> tuple[Floats, Floats]:
    """The criterion's slope, and the estimate of μ_e, for each of the replicates `which` at its own g."""
    _, sites, dim = estimates.shape
    slopes = np.empty(len(which))
    noises = np.empty(len(which))
    u = np.empty(sites)
    for k in range(len(which)):
        replicate = which[k]
        total = squares = between = change = 0.0
        for i in range(sites):
            u[i] = n[i] / (1 + g[k] * n[i])
            total += u[i]
            squares += u[i] * u[i]
        for d in range(dim):
            centre = 0.0
            for i in range(sites):
                centre += u[i] * estimates[replicate, i, d]
            centre /= total
            for i in range(sites):
                gap = estimates[replicate, i, d] - centre
                between += u[i] * gap**2
                change += (u[i] * gap) ** 2
        noises[k] = (within[replicate] + between) / (df + dim * (sites - 1))
        slopes[k] = dim * (total - squares / total) - change / noises[k]
    return slopes, noises


@compiled
def _criteria(g: Floats, mu_e: Floats, n: Floats, dim: int, df: float) -> Floats:
    values = np.empty(len(g))
    freedom = df + dim * (len(n) - 1)
    for k in range(len(g)):
        total = logs = 0.0
        for size in n:
            total += size / (1 + g[k] * size)
            logs += math.log1p(g[k] * size)
        values[k] = freedom * math.log(mu_e[k]) + float(dim) * (math.log(total) + logs)
    return values
