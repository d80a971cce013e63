"""One small positive-definite system, for compiled learners that iterate on one replicate at a time."""

import math

from sim.support.compiled import compiled
from sim.support.numeric import Floats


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
