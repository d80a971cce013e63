"""The learners that need only sufficient statistics: least squares, ridge and lasso, compiled."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sim.learning.fit.kernels import accumulate, solve, solve_one
from sim.model.cell import Cell, Learner
from sim.model.fits import Fit, Records
from sim.support.compiled import compiled
from sim.support.identity import stored_as
from sim.support.numeric import Floats

_MOST_SWEEPS = 200_000
# With fewer records than features, XᵀX has zero eigenvalues, which rounding moves by about 10⁻¹⁶ of its trace.
# Past this ratio of the trace to alpha, that would show in a ridge fit.
_DELICATE = 1e8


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
        dim = len(sums) - 1
        is_delicate = np.zeros(sums.shape[2], dtype=bool)
        if n < dim:
            is_delicate = np.trace(sums[:-1, :-1]) > _DELICATE * self.alpha
        in_row_space = _ridge_of_low_rank(sums[:, :, is_delicate], n, self.alpha) if is_delicate.any() else None
        for d in range(dim):
            sums[d, d] += self.alpha
        fit = super().fit_sums(sums, n)
        if in_row_space is not None:
            fit.estimates[:, is_delicate] = in_row_space
        return fit

    def edition(self, cell: Cell) -> int:
        """Raised where a fit may be delicate. A record may have a hundred times the usual square."""
        dim = cell.task.dim
        if min(cell.sizes) >= dim:
            return 0
        return int(cell.features_differ or 100 * dim * (cell.task.factor**2).sum() > _DELICATE * self.alpha)


@stored_as("Lasso")
@dataclass(frozen=True)
class Lasso(LeastSquares):
    """Minimise ‖y − Xt‖²/(2n) + alpha·‖t‖₁."""

    name = "lasso"
    effort: ClassVar[int] = 2
    # A stored key leaves this value out. The default that users get is in the catalogue.
    alpha: float = 1.0

    def fit_sums(self, sums: Floats, n: int) -> Fit:
        return Fit(*_descend(sums, self.alpha * n))


@compiled
def _ridge_of_low_rank(sums: Floats, rank: int, alpha: float) -> Floats:
    """t = L·(LᵀL + alpha)⁻¹·c, where Cholesky's method with pivoting gives XᵀX = L·Lᵀ and Xᵀy = L·c."""
    dim = len(sums) - 1
    out = np.zeros((dim, sums.shape[2]))
    left = np.empty((dim + 1, dim + 1))
    # The last row of the factor is c.
    factor = np.empty((dim + 1, rank))
    small = np.empty((rank, rank))
    for lane in range(sums.shape[2]):
        for d in range(dim + 1):
            for e in range(d + 1):
                left[d, e] = left[e, d] = sums[d, e, lane]
        for k in range(rank):
            pivot = np.argmax(np.diag(left)[:dim])
            factor[:, k] = left[pivot] / math.sqrt(left[pivot, pivot])
            left -= np.outer(factor[:, k], factor[:, k])
            left[pivot] = 0
            left[:, pivot] = 0
        for j in range(rank):
            for k in range(j + 1):
                small[j, k] = (factor[:dim, j] * factor[:dim, k]).sum()
            small[j, j] += alpha
        weights = factor[dim].copy()
        solve_one(small, weights)
        for k in range(rank):
            out[:, lane] += weights[k] * factor[:dim, k]
    return out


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
