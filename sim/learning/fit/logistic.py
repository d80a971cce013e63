"""Penalised logistic regression by Newton's method, and its excess log loss under normal features; compiled."""

import math
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from sim.learning.fit.kernels import solve_one
from sim.model.cell import Learner
from sim.model.fits import Fit, Records
from sim.support.compiled import compiled
from sim.support.identity import stored_as
from sim.support.numeric import Floats

_ITERATIONS = 50


def probabilities(records: Records, t: Floats) -> Floats:
    """P(y = 1)[replicate, record] under coefficients t[replicate, coefficient]."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * np.einsum("rnd,rd->rn", records.x, t)))


def gradient(records: Records, t: Floats) -> Floats:
    """The gradient of Σ log loss."""
    return np.asarray(np.einsum("rnd,rn->rd", records.x, probabilities(records, t) - records.y))


@stored_as("Newton")
@dataclass(frozen=True)
class Newton(Learner):
    """Minimise Σ log loss + penalty·‖t‖²/2. Separable records with no penalty end as unconverged."""

    name = "default"
    effort: ClassVar[int] = 10
    penalty: float

    def fit(self, records: Records) -> Fit:
        return Fit(*_fit(records.x, records.y, self.penalty))


@compiled
def _fit(x: Floats, y: Floats, penalty: float) -> tuple[Floats, Floats]:
    replicates, n, dim = x.shape
    out = np.empty((dim, replicates))
    unconverged = np.ones(replicates)
    t = np.empty(dim)
    step = np.empty(dim)
    hessian = np.empty((dim, dim))
    odds = np.empty(n)
    change = np.empty(n)
    miss = np.empty(n)
    weight = np.empty(n)
    features = np.empty((dim, n))
    for k in range(replicates):
        for i in range(n):
            odds[i] = 0.0
            miss[i] = 0.5 - y[k, i]
            weight[i] = 0.25
            for d in range(dim):
                features[d, i] = x[k, i, d]
        t[:] = 0.0
        for _ in range(_ITERATIONS):
            for d in range(dim):
                slope = penalty * t[d]
                for i in range(n):
                    slope += features[d, i] * miss[i]
                step[d] = slope
                for e in range(d + 1):
                    curve = max(penalty, 1e-12) if e == d else 0.0
                    for i in range(n):
                        curve += weight[i] * features[d, i] * features[e, i]
                    hessian[d, e] = curve
            solve_one(hessian, step)
            change[:], reach = 0.0, 0.0
            for d in range(dim):
                for i in range(n):
                    change[i] += features[d, i] * step[d]
            for i in range(n):
                reach = max(reach, abs(change[i]))
            # A step that moves some record's log odds far can overshoot, so it is shortened.
            length = 4 / max(reach, 4.0)
            for d in range(dim):
                t[d] -= length * step[d]
            for i in range(n):
                odds[i] -= length * change[i]
            # The next step would be about the square of this one.
            if reach < 1e-5:
                unconverged[k] = 0
                break
            for i in range(n):
                p = 1 / (1 + math.exp(-odds[i]))
                # The floor keeps the system solvable once every probability has rounded to 0 or 1.
                miss[i] = p - y[k, i]
                weight[i] = max(p * (1 - p), 1e-10)
        # With no penalty, records that a plane separates have no best fit.
        if penalty == 0 and (odds * (2 * y[k] - 1) > 0).all():
            unconverged[k] = 1
        for d in range(dim):
            out[d, k] = t[d]
    return out, unconverged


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
