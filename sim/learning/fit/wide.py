"""Least squares, ridge and their gradient in a wide cell, where BLAS and LAPACK take one replicate at a time.

Records come as slabs z[replicate, record, column], with y last.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from sim.learning.fit.blas import add_column_products, row_products, solve_positive, symmetric_times
from sim.model.fits import WideSums
from sim.support.compiled import compiled
from sim.support.numeric import Floats

# X·Xᵀ squares the condition number of X. Where the diagonal of its factor spans more than this ratio, too few digits
# would be left.
_WIDEST_PIVOTS = 1e3


def wide_sums(slabs: Iterable[Floats], n: int, dim: int) -> WideSums:
    """The sums of the n records in these slabs."""
    if n <= dim:
        parts = list(slabs)
        return WideSums(parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1), n)
    total = None
    for slab in slabs:
        if total is None:
            total = np.zeros((len(slab), dim + 1, dim + 1))
        _accumulate(slab, total)
    assert total is not None
    return WideSums(total, n)


def pooled_sums(parts: Sequence[WideSums]) -> WideSums:
    n = sum(part.n for part in parts)
    replicates, _, columns = parts[0].values.shape
    if n < columns:
        return wide_sums([part.values for part in parts], n, columns - 1)
    total = np.zeros((replicates, columns, columns))
    for part in parts:
        if part.is_summed:
            total += part.values
        else:
            _accumulate(part.values, total)
    return WideSums(total, n)


def ridge(sums: WideSums, alpha: float) -> Floats:
    """The t[coefficient, replicate] of least norm that minimises ‖y − Xt‖² + alpha·‖t‖²."""
    if sums.is_summed:
        return _from_sums(sums.values, alpha).T
    estimates = _from_records(sums.values, alpha)
    for k in np.flatnonzero(np.isnan(estimates[:, 0])):
        left, singular, right = np.linalg.svd(sums.values[k, :, :-1], full_matrices=False)
        estimates[k] = (sums.values[k, :, -1] @ left * singular / (singular**2 + alpha)) @ right
    return estimates.T


def mean_gradients(parts: Sequence[WideSums], models: Floats) -> Floats:
    """(XᵀX·t − Xᵀy)/n [member, coefficient, replicate]."""
    out = np.empty(models.shape)
    for part, model, slope in zip(parts, models, out, strict=True):
        _mean_gradient(part.values, part.is_summed, part.n, model, slope)
    return out


@compiled
def _accumulate(z: Floats, sums: Floats) -> None:
    for k in range(len(z)):
        add_column_products(z[k], sums[k])


@compiled
def _from_sums(sums: Floats, alpha: float) -> Floats:
    """t = (XᵀX + alpha)⁻¹·Xᵀy, or NaN."""
    dim = sums.shape[1] - 1
    out = sums[:, :dim, dim].copy()
    gram = np.empty((dim, dim))
    for k in range(len(sums)):
        for d in range(dim):
            row, source = gram[d, d:], sums[k, d, d:]
            for e in range(len(row)):
                row[e] = source[e]
            row[0] += alpha
        if not solve_positive(gram, out[k]):
            out[k] = np.nan
    return out


@compiled
def _from_records(z: Floats, alpha: float) -> Floats:
    """t = Xᵀ·(X·Xᵀ + alpha)⁻¹·y, or NaN where that would be inaccurate."""
    replicates, n, columns = z.shape
    dim = columns - 1
    out = np.full((replicates, dim), np.nan)
    products = np.zeros((n, n))
    for k in range(replicates):
        row_products(z[k], dim, products)
        for i in range(n):
            products[i, i] += alpha
        weights = z[k, :, dim].copy()
        if solve_positive(products, weights):
            pivots = np.diag(products)
            if pivots.max() < _WIDEST_PIVOTS * pivots.min():
                out[k] = (weights @ z[k])[:dim]
    return out


@compiled
def _mean_gradient(values: Floats, is_summed: bool, n: int, models: Floats, out: Floats) -> None:
    """With y as the last column of Z, the gradient of the sum is the start of ZᵀZ·(t, −1)."""
    dim, replicates = models.shape
    extended = np.full(dim + 1, -1.0)
    slope = np.zeros(dim + 1)
    for k in range(replicates):
        for d in range(dim):
            extended[d] = models[d, k]
        if is_summed:
            symmetric_times(values[k], extended, slope)
        else:
            slope = (values[k] @ extended) @ values[k]
        for d in range(dim):
            out[d, k] = slope[d] / n
