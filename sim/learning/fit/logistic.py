"""Penalised logistic regression by Newton's method, compiled."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sim.learning.fit.cholesky import solve_one
from sim.model.fits import Fit, Records
from sim.model.learner import Learner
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
