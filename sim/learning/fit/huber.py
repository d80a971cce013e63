"""Huber regression with a fitted scale, compiled. The objective is scikit-learn's:

    n·s + Σ s·H(residual/s) + alpha·‖t‖²,   H(z) = z² for |z| ≤ ε, and 2ε·|z| − ε² beyond.

It is convex in (t, s). For one s it is piecewise quadratic in t, which Newton's method solves exactly; the best s is
then the root of an increasing slope. With few records s can tend to 0, so it has a floor.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sim.learning.fit.kernels import solve_one
from sim.model.cell import Learner
from sim.model.fits import Fit, Records
from sim.support.compiled import compiled
from sim.support.identity import stored_as
from sim.support.numeric import Floats

_FLOOR = 1e-7
_MOST_STEPS = 200
_LOW_END = -1
_HIGH_END = 1


@stored_as("Huber")
@dataclass(frozen=True)
class Huber(Learner):
    name = "huber"
    effort: ClassVar[int] = 40
    epsilon: float = 1.35
    alpha: float = 0.0001

    def fit(self, records: Records) -> Fit:
        return Fit(*_fit(records.x, records.y, self.epsilon, self.alpha))


@compiled
def _fit(x: Floats, y: Floats, epsilon: float, alpha: float) -> tuple[Floats, Floats]:
    """Each replicate's coefficients, and 1 where they did not converge."""
    replicates, n, dim = x.shape
    estimates = np.zeros((dim, replicates))
    unconverged = np.ones(replicates)
    t = np.empty(dim)
    residual = np.empty(n)
    # Room for `_newton` to work in.
    change = np.empty(n)
    hessian = np.empty((dim, dim))
    step = np.empty(dim)
    for k in range(replicates):
        t[:] = 0.0
        residual[:] = y[k]
        s = math.sqrt((y[k] * y[k]).mean())
        if not s > 0:
            continue
        floor = _FLOOR * s
        # The best s lies between these two, at which the slope is below and above 0.
        low, low_slope = 0.0, 0.0
        high, high_slope = math.inf, 0.0
        last_moved = 0
        for _ in range(_MOST_STEPS):
            solved = _newton(x[k], residual, t, epsilon * s, alpha * s, change, hessian, step)
            slope = float(n)
            for i in range(n):
                slope -= min(abs(residual[i]) / s, epsilon) ** 2
            if abs(slope) < 1e-9 * n or high - low < 1e-10 * s or (s == floor and slope > 0):
                unconverged[k] = not solved
                break
            # Regula falsi, with the Illinois rule: an end that stays twice running has its slope halved.
            if slope > 0:
                if last_moved == _HIGH_END:
                    low_slope /= 2
                high, high_slope = s, slope
                last_moved = _HIGH_END
            else:
                if last_moved == _LOW_END:
                    high_slope /= 2
                low, low_slope = s, slope
                last_moved = _LOW_END
            if low > 0 and high < math.inf:
                s = (low * high_slope - high * low_slope) / (high_slope - low_slope)
            else:
                s = max(s / 3, floor) if slope > 0 else 3 * s
        estimates[:, k] = t
    return estimates, unconverged


@compiled
def _newton(
    x: Floats, residual: Floats, t: Floats, edge: float, penalty: float, change: Floats, hessian: Floats, step: Floats
) -> bool:
    """Minimise over t in place, where residuals beyond ±edge count linearly. Returns whether it got there."""
    n, dim = x.shape
    for _ in range(_MOST_STEPS):
        hessian[:] = 0.0
        size = 0.0
        for d in range(dim):
            step[d] = -penalty * t[d]
        for i in range(n):
            pull = min(max(residual[i], -edge), edge)
            inside = 1.0 if abs(residual[i]) <= edge else 0.0
            for d in range(dim):
                step[d] += pull * x[i, d]
                size += x[i, d] * x[i, d]
                for e in range(d + 1):
                    hessian[d, e] += inside * x[i, d] * x[i, e]
        for d in range(dim):
            hessian[d, d] += max(penalty, 1e-15 * size)
        solve_one(hessian, step)
        crossed = False
        for i in range(n):
            change[i] = 0.0
            for d in range(dim):
                change[i] += x[i, d] * step[d]
            after = residual[i] - change[i]
            crossed |= (after > edge) != (residual[i] > edge) or (after < -edge) != (residual[i] < -edge)
        length = _line_search(residual, change, t, step, edge, penalty) if crossed else 1.0
        longest = 0.0
        for d in range(dim):
            t[d] += length * step[d]
        for i in range(n):
            residual[i] -= length * change[i]
            longest = max(longest, abs(length * change[i]))
        if not crossed or longest < 1e-10 * edge:
            return True
    return False


@compiled
def _line_search(residual: Floats, change: Floats, t: Floats, step: Floats, edge: float, penalty: float) -> float:
    """The best length up to 1 along the step: the root of a slope that is piecewise linear and increasing."""
    low, high = 0.0, 1.0
    length = 1.0
    for _ in range(_MOST_STEPS):
        slope = curve = 0.0
        for d in range(len(t)):
            slope += penalty * (t[d] + length * step[d]) * step[d]
            curve += penalty * step[d] * step[d]
        for i in range(len(residual)):
            after = residual[i] - length * change[i]
            slope -= min(max(after, -edge), edge) * change[i]
            curve += change[i] * change[i] if abs(after) <= edge else 0.0
        if slope > 0:
            high = length
        else:
            low = length
        guess = length - slope / curve
        if high - low <= 1e-12 * high or abs(guess - length) <= 1e-9 * length:
            break
        length = guess if low < guess < high else (low + high) / 2
    return length
