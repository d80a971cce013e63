"""Turn standard draws into records, compiled.

A slab holds some of one player's records for a block of replicates, as z[record, column, replicate]. The
last column is y and those before it are the features; the mean task has y alone. Replicates come last so
that the processor works on several at once.
"""

from sim.support.compiled import compiled
from sim.support.numeric import Floats


@compiled
def correlate(z: Floats, factor: Floats) -> None:
    """Replace independent features z by L·z, in place."""
    for k in range(z.shape[0]):
        for back in range(len(factor)):
            d = len(factor) - 1 - back
            row = z[k, d]
            for lane in range(len(row)):
                row[lane] *= factor[d, d]
            for e in range(d):
                weight, other = factor[d, e], z[k, e]
                if weight != 0:
                    for lane in range(len(row)):
                        row[lane] += weight * other[lane]


@compiled
def respond(z: Floats, theta: Floats, sd: Floats) -> None:
    """Replace the standard noise in the last column by y = xᵀθ + sd·noise, or by y = θ + sd·noise."""
    rows, columns, lanes = z.shape
    dim = columns - 1
    for k in range(rows):
        y = z[k, dim]
        if dim == 0:
            for lane in range(lanes):
                y[lane] = sd[lane] * y[lane] + theta[0, lane]
        elif dim % 2:
            for lane in range(lanes):
                y[lane] = sd[lane] * y[lane] + z[k, dim - 1, lane] * theta[dim - 1, lane]
        else:
            for lane in range(lanes):
                y[lane] *= sd[lane]
        for pair in range(dim // 2):
            x0, x1, t0, t1 = z[k, 2 * pair], z[k, 2 * pair + 1], theta[2 * pair], theta[2 * pair + 1]
            for lane in range(lanes):
                y[lane] += x0[lane] * t0[lane] + x1[lane] * t1[lane]
