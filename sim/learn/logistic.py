"""Penalised logistic regression by Newton's method, and its excess log loss."""

import math

import numpy as np

from sim.learn.fits import Fit, Records
from sim.model.checks import Floats
from sim.model.compiled import compiled

_ITERATIONS = 50


def probabilities(records: Records, t: Floats) -> Floats:
    """P(y = 1)[replicate, record] under coefficients t[replicate, coefficient]."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * np.einsum("rnd,rd->rn", records.x, t)))


def gradient(records: Records, t: Floats) -> Floats:
    """The gradient of Σ log loss."""
    return np.asarray(np.einsum("rnd,rn->rd", records.x, probabilities(records, t) - records.y))


def fit_logistic(records: Records, penalty: float) -> Fit:
    """Minimise Σ log loss + penalty·‖t‖²/2. Separable records with no penalty end as unconverged."""
    replicates, _, dim = records.x.shape
    t, active = np.zeros((replicates, dim)), np.arange(replicates)
    for _ in range(_ITERATIONS):
        part, now = Records(records.x[active], records.y[active]), t[active]
        p = probabilities(part, now)
        # The floor keeps the system solvable once every probability has rounded to 0 or 1.
        weighted = part.x * np.maximum(p * (1 - p), 1e-10)[:, :, None]
        hessian = weighted.swapaxes(1, 2) @ part.x + max(penalty, 1e-12) * np.eye(dim)
        step = np.linalg.solve(hessian, (gradient(part, now) + penalty * now)[:, :, None])[:, :, 0]
        # A step that moves some record's log odds far can overshoot, so it is shortened.
        reach = np.abs(np.einsum("rnd,rd->rn", part.x, step)).max(axis=1)
        t[active] = now - step * (4 / np.maximum(reach, 4))[:, None]
        active = active[reach > 1e-7]
        if not len(active):
            break
    unconverged = np.zeros(replicates)
    unconverged[active] = 1
    if penalty == 0:
        unconverged[(np.einsum("rnd,rd->rn", records.x, t) * (2 * records.y - 1) > 0).all(axis=1)] = 1
    return Fit(np.ascontiguousarray(t.T), unconverged)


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
            a, weight = mean[k] + sd * z, step * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            small = math.exp(-abs(a))
            out[0, k] += weight * (max(a, 0.0) + math.log1p(small))
            out[1, k] += weight * (1.0 if a > 0 else small) / (1 + small)
            out[2, k] += weight * small / (1 + small) ** 2
    return out


def excess_log_loss(t: Floats, theta: Floats, factor: Floats, mean: Floats) -> Floats:
    """E[log loss of t − log loss of θ] for x ~ N(mean, factor·factorᵀ); t and θ are [coefficient, replicate].

    With a = xᵀθ and c = xᵀt it is E log(1 + eᶜ) − E log(1 + eᵃ) − E p(a)·(c − a), and by Stein's lemma the
    last term is E(c − a)·E p(a) + Cov(a, c − a)·E p'(a).
    """
    true, fitted = np.einsum("de,dr->er", factor, theta), np.einsum("de,dr->er", factor, t)
    true_mean, fitted_mean = np.einsum("d,dr->r", mean, theta), np.einsum("d,dr->r", mean, t)
    softplus, p, slope = normal_averages(true_mean, (true * true).sum(axis=0))
    cross = (fitted_mean - true_mean) * p + (true * (fitted - true)).sum(axis=0) * slope
    return np.asarray(normal_averages(fitted_mean, (fitted * fitted).sum(axis=0))[0] - softplus - cross)
