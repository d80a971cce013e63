"""The greedy optimum, proved only for the mean task under uniform federation and the weighted cost."""

import bisect
import itertools

import numpy as np
from gmpy2 import mpq

from sim.game.errors.by_size import ErrorsBySize
from sim.model.partition import Partition
from sim.model.sizes import Sizes


def greedy(errors: ErrorsBySize, sizes: Sizes) -> Partition:
    """Group players in ascending size, and stop at the first whose error would rise by joining.

    With N = Σ n_i and Q = Σ n_i² so far, that is the first with n·(N + Q/N)/(N + n) > r. The left side never
    falls along the ascending order, so bisection finds the place.
    """
    order = np.argsort(sizes, kind="stable").tolist()
    ascending = sorted(sizes)
    mass = list(itertools.accumulate(ascending))
    squares = list(itertools.accumulate(n * n for n in ascending))

    def refuses(k: int) -> bool:
        scatter = errors.bias * squares[k - 1] + errors.mu_e * mass[k - 1]
        return bool(errors.beside(ascending[k], (mpq(mass[k - 1]), scatter)) > errors.alone(ascending[k]))

    stop = bisect.bisect_left(range(len(sizes)), True, lo=1, key=refuses)
    group = tuple(sorted(order[:stop]))
    alone = sorted(order[stop:])
    at = bisect.bisect(alone, group[0])
    singles = [(i,) for i in alone]
    return (*singles[:at], group, *singles[at:])
