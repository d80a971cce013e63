"""The learners that need only sufficient statistics: least squares, ridge and lasso, compiled."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sim.learning.fit.kernels import accumulate, solve
from sim.model.fits import Fit, Records
from sim.model.learner import Learner
from sim.support.compiled import compiled
from sim.support.identity import stored_as
from sim.support.numeric import Floats

_MOST_SWEEPS = 200_000


@stored_as("LeastSquares")
@dataclass(frozen=True)
class LeastSquares(Learner):
    name = "default"
    from_sums: ClassVar[bool] = True

    def fit(self, records: Records) -> Fit:
        slab = np.ascontiguousarray(np.dstack(records).transpose(1, 2, 0))
        sums = np.zeros((slab.shape[1], *slab.shape[1:]))
        accumulate(slab, sums)
        return self.fit_sums(sums, len(slab))

    def fit_sums(self, sums: Floats, n: int) -> Fit:
        estimates = np.empty((len(sums) - 1, sums.shape[2]))
        solve(sums, estimates)
        return Fit(estimates)


@stored_as("Ridge")
@dataclass(frozen=True)
class Ridge(LeastSquares):
    """Minimise ‖y − Xt‖² + alpha·‖t‖²."""

    name = "ridge"
    alpha: float = 1.0

    def fit_sums(self, sums: Floats, n: int) -> Fit:
        for d in range(len(sums) - 1):
            sums[d, d] += self.alpha
        return super().fit_sums(sums, n)


@stored_as("Lasso")
@dataclass(frozen=True)
class Lasso(LeastSquares):
    """Minimise ‖y − Xt‖²/(2n) + alpha·‖t‖₁."""

    name = "lasso"
    effort: ClassVar[int] = 2
    alpha: float = 1.0

    def fit_sums(self, sums: Floats, n: int) -> Fit:
        return Fit(*_descend(sums, self.alpha * n))


@compiled
def _descend(sums: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Coordinate descent, until no coefficient's step moves the predictions by 1e-12 of the outcomes' size."""
    dim = len(sums) - 1
    lanes = sums.shape[2]
    out = np.zeros((dim, lanes))
    unconverged = np.ones(lanes)
    gram = np.empty((dim, dim))
    slope = np.empty(dim)
    t = np.empty(dim)
    for lane in range(lanes):
        for d in range(dim):
            slope[d], t[d] = sums[dim, d, lane], 0.0
            for e in range(d + 1):
                gram[d, e] = gram[e, d] = sums[d, e, lane]
        for _ in range(_MOST_SWEEPS):
            longest = 0.0
            for d in range(dim):
                free = slope[d] + gram[d, d] * t[d]
                step = (free - min(max(free, -penalty), penalty)) / gram[d, d] - t[d]
                if step != 0:
                    t[d] += step
                    longest = max(longest, step * step * gram[d, d])
                    for e in range(dim):
                        slope[e] -= gram[d, e] * step
            if not longest > 1e-24 * sums[dim, dim, lane]:
                unconverged[lane] = 0
                break
        for d in range(dim):
            out[d, lane] = t[d]
    return out, unconverged
