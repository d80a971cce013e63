"""The excess log loss of a logistic model under normal features."""

import math
from functools import cache

import numpy as np

from sim.support.compiled import compiled
from sim.support.numeric import Floats

# Where the log odds have mean 0, the averages depend on their sd alone, and are read from a table of this many steps.
_STEPS_A_UNIT = 128
_STEPS = 2048


@compiled
def normal_averages(mean: Floats, variance: Floats) -> Floats:
    """E log(1 + eᵃ), E p(a) and E p'(a) for a ~ N(mean, variance), by the trapezoid rule.

    The rule's error is about exp(−2π²/(sd·step)), which the step holds near 1e-11.
    """
    out = np.zeros((3, len(mean)))
    for k in range(len(mean)):
        sd = math.sqrt(variance[k])
        if not math.isfinite(sd):
            out[0, k] = math.nan
            continue
        step = max(min(0.6, 0.75 / sd), 0.002)
        reach = int(7.5 / step)
        for point in range(-reach, reach + 1):
            z = point * step
            a = mean[k] + sd * z
            weight = step * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            small = math.exp(-abs(a))
            out[0, k] += weight * (max(a, 0.0) + math.log1p(small))
            out[1, k] += weight * (1.0 if a > 0 else small) / (1 + small)
            out[2, k] += weight * small / (1 + small) ** 2
    return out


@cache
def _table() -> Floats:
    sd = np.arange(-2, _STEPS + 3) / _STEPS_A_UNIT
    return normal_averages(np.zeros(len(sd)), sd * sd)


@compiled
def _averages(mean: Floats, variance: Floats, table: Floats) -> Floats:
    """`normal_averages`, by Lagrange's formula on six points where the table reaches. It adds under 1e-12."""
    out = np.empty((3, len(mean)))
    for k in range(len(mean)):
        place = math.sqrt(variance[k]) * _STEPS_A_UNIT
        if mean[k] != 0 or not place < _STEPS:
            out[:, k] = normal_averages(mean[k : k + 1], variance[k : k + 1])[:, 0]
            continue
        at = int(place)
        u = place - at
        # The distances to the six points, whose products are Lagrange's weights.
        a, b, c, d, e, f = u + 2, u + 1, u, u - 1, u - 2, u - 3
        ab, cd, ef = a * b, c * d, e * f
        for row in range(3):
            ends = (table[row, at + 5] * ab * e - table[row, at] * b * ef) * cd / 120
            near = (table[row, at + 1] * a * ef - table[row, at + 4] * ab * f) * cd / 24
            out[row, k] = ends + near + (table[row, at + 3] * c - table[row, at + 2] * d) * ab * ef / 12
    return out


def excess_log_loss(t: Floats, theta: Floats, factor: Floats, mean: Floats) -> Floats:
    """E[log loss of t − log loss of θ] for x ~ N(mean, factor·factorᵀ); t and θ are [coefficient, replicate].

    With a = xᵀθ and c = xᵀt it is E log(1 + eᶜ) − E log(1 + eᵃ) − E p(a)·(c − a), and by Stein's lemma the
    last term is E(c − a)·E p(a) + Cov(a, c − a)·E p'(a).
    """
    true = np.einsum("de,dr->er", factor, theta)
    fitted = np.einsum("de,dr->er", factor, t)
    true_mean = np.einsum("d,dr->r", mean, theta)
    fitted_mean = np.einsum("d,dr->r", mean, t)
    softplus, p, slope = _averages(true_mean, (true * true).sum(axis=0), _table())
    cross = (fitted_mean - true_mean) * p + (true * (fitted - true)).sum(axis=0) * slope
    return np.asarray(_averages(fitted_mean, (fitted * fitted).sum(axis=0), _table())[0] - softplus - cross)
