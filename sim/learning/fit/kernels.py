"""The sample mean and least squares, compiled, for a block of replicates side by side.

Records come as slabs z[record, column, replicate] with y last. Their sufficient statistics are
sums[d, e, replicate] = Σ z_d·z_e for e ≤ d: XᵀX, then Xᵀy in the last row, then yᵀy in the corner. The mean
task is the regression on a single feature that is always 1. Sums run in record order, so their bits do not
depend on how the records are cut into slabs.
"""

import math

import numpy as np

from sim.support.compiled import compiled
from sim.support.numeric import Floats


@compiled
def accumulate(z: Floats, sums: Floats) -> None:
    """Add a slab's records to the sufficient statistics."""
    rows, columns, lanes = z.shape
    if columns == 1:
        count, total, squares = sums[0, 0], sums[1, 0], sums[1, 1]
        for lane in range(lanes):
            count[lane] += rows
        for k in range(rows):
            for lane in range(lanes):
                y = z[k, 0, lane]
                total[lane] += y
                squares[lane] += y * y
        return
    # Four records to a pass spare three of every four loads and stores of the sums.
    for quad in range(rows // 4):
        k = 4 * quad
        for d in range(columns):
            for e in range(d + 1):
                for lane in range(lanes):
                    value = sums[d, e, lane] + z[k, d, lane] * z[k, e, lane]
                    value += z[k + 1, d, lane] * z[k + 1, e, lane]
                    value += z[k + 2, d, lane] * z[k + 2, e, lane]
                    sums[d, e, lane] = value + z[k + 3, d, lane] * z[k + 3, e, lane]
    for k in range(rows - rows % 4, rows):
        for d in range(columns):
            for e in range(d + 1):
                for lane in range(lanes):
                    sums[d, e, lane] += z[k, d, lane] * z[k, e, lane]


@compiled
def solve(sums: Floats, out: Floats) -> None:
    """Solve XᵀX·t = Xᵀy into out[coefficient, replicate] by Cholesky's method, overwriting `sums`."""
    dim, lanes = out.shape
    if dim == 1:
        for lane in range(lanes):
            out[0, lane] = sums[1, 0, lane] / sums[0, 0, lane]
        return
    # The diagonal ends up holding 1/L_dd, and the last row L⁻¹Xᵀy.
    for e in range(dim):
        pivot = sums[e, e]
        for d in range(e, dim + 1):
            entry = sums[d, e]
            for k in range(e):
                left, right = sums[d, k], sums[e, k]
                for lane in range(lanes):
                    entry[lane] -= left[lane] * right[lane]
            if d == e:
                for lane in range(lanes):
                    entry[lane] = 1 / math.sqrt(entry[lane])
            else:
                for lane in range(lanes):
                    entry[lane] *= pivot[lane]
    for back in range(dim):
        d = dim - 1 - back
        entry = sums[dim, d]
        for k in range(d + 1, dim):
            left, right = sums[k, d], out[k]
            for lane in range(lanes):
                entry[lane] -= left[lane] * right[lane]
        for lane in range(lanes):
            out[d, lane] = entry[lane] * sums[d, d, lane]


@compiled
def solve_one(matrix: Floats, vector: Floats) -> None:
    """Replace `vector` by the solution. Only the lower triangle of `matrix` is read, and it is overwritten."""
    dim = len(vector)
    for d in range(dim):
        for e in range(d + 1):
            value = matrix[d, e]
            for k in range(e):
                value -= matrix[d, k] * matrix[e, k]
            # Rounding can leave a pivot at 0 or below it.
            matrix[d, e] = value / matrix[e, e] if e < d else math.sqrt(max(value, 1e-16 * matrix[d, d]))
        for k in range(d):
            vector[d] -= matrix[d, k] * vector[k]
        vector[d] /= matrix[d, d]
    for d in range(dim - 1, -1, -1):
        for k in range(d + 1, dim):
            vector[d] -= matrix[k, d] * vector[k]
        vector[d] /= matrix[d, d]


@compiled
def mean_gradient(gram: Floats, moment: Floats, n: Floats, models: Floats) -> Floats:
    """(XᵀX·t − Xᵀy)/n [member, coefficient, replicate], from the whole of XᵀX[member, d, e, replicate]."""
    members, dim, lanes = models.shape
    out = np.zeros(models.shape)
    for i in range(members):
        for d in range(dim):
            total = out[i, d]
            for pair in range(dim // 2):
                g0, g1 = gram[i, d, 2 * pair], gram[i, d, 2 * pair + 1]
                t0, t1 = models[i, 2 * pair], models[i, 2 * pair + 1]
                for lane in range(lanes):
                    total[lane] = total[lane] + g0[lane] * t0[lane] + g1[lane] * t1[lane]
            if dim % 2:
                for lane in range(lanes):
                    total[lane] += gram[i, d, dim - 1, lane] * models[i, dim - 1, lane]
            size, target = n[i], moment[i, d]
            for lane in range(lanes):
                total[lane] = (total[lane] - target[lane]) / size
    return out
