"""The learners that need only sufficient statistics: least squares, ridge and lasso, compiled."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sim.learning.fit import wide
from sim.learning.fit.kernels import accumulate, solve, solve_one
from sim.model.cell import Cell, Learner
from sim.model.fits import Fit, Records, WideSums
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
        """With fewer records than features, it is the solution of least norm."""
        return Fit(_ridge_of_low_rank(sums, n, 0.0) if n < len(sums) - 1 else _solved(sums))

    def fit_wide(self, sums: WideSums) -> Fit:
        return Fit(wide.ridge(sums, 0.0))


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
        estimates = _solved(sums)
        if in_row_space is not None:
            estimates[:, is_delicate] = in_row_space
        return Fit(estimates)

    def fit_wide(self, sums: WideSums) -> Fit:
        return Fit(wide.ridge(sums, self.alpha))

    def edition(self, cell: Cell) -> int:
        """Raised where a fit may be delicate. A record may have a hundred times the usual square."""
        dim = cell.task.dim
        if min(cell.sizes) >= dim or cell.task.is_wide:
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

    def fit_wide(self, sums: WideSums) -> Fit:
        return self.fit_sums(np.ascontiguousarray(sums.whole().transpose(1, 2, 0)), sums.n)


def _solved(sums: Floats) -> Floats:
    estimates = np.empty((len(sums) - 1, sums.shape[2]))
    solve(sums, estimates)
    return estimates


@compiled
def _ridge_of_low_rank(sums: Floats, rank: int, alpha: float) -> Floats:
    """t = L·(LᵀL + alpha)⁻¹·c, where Cholesky's method with pivoting gives XᵀX = L·Lᵀ and Xᵀy = L·c."""
    dim = len(sums) - 1
    out = np.zeros((dim, sums.shape[2]))
    left = np.empty((dim + 1, dim + 1))
    # Row k is L's column k, and then c's entry k.
    factor = np.empty((rank, dim + 1))
    small = np.empty((rank, rank))
    weights = np.empty(rank)
    for lane in range(sums.shape[2]):
        for d in range(dim + 1):
            for e in range(d + 1):
                left[d, e] = left[e, d] = sums[d, e, lane]
        for k in range(rank):
            _take_largest_pivot(left, factor[k])
        for j in range(rank):
            for k in range(j + 1):
                total = 0.0
                for d in range(dim):
                    total += factor[j, d] * factor[k, d]
                small[j, k] = total
            small[j, j] += alpha
            weights[j] = factor[j, dim]
        solve_one(small, weights)
        for k in range(rank):
            for d in range(dim):
                out[d, lane] += weights[k] * factor[k, d]
    return out


@compiled
def _take_largest_pivot(left: Floats, column: Floats) -> None:
    """Fill the factor's next column, and take its square from what is `left` of the sums."""
    size = len(left)
    pivot = 0
    for d in range(size - 1):
        if left[d, d] > left[pivot, pivot]:
            pivot = d
    root = math.sqrt(left[pivot, pivot])
    for d in range(size):
        column[d] = left[pivot, d] / root
    for d in range(size):
        entry = column[d]
        for e in range(size):
            left[d, e] -= entry * column[e]
    for d in range(size):
        left[pivot, d] = left[d, pivot] = 0.0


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
