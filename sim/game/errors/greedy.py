"""The greedy optimum, and the charges that hold it together.

Both are proved only for the mean task under uniform federation and the weighted cost.
"""

import bisect
import itertools

import numpy as np
from gmpy2 import mpq

from sim.game.errors.by_size import ErrorsBySize
from sim.model.partition import Partition
from sim.model.sizes import Sizes
from sim.theory.errors import uniform_total


def greedy(errors: ErrorsBySize, sizes: Sizes) -> Partition:
    """Group players in ascending size, and stop at the first whose error would rise by joining."""
    queue = _Queue(errors, sizes)
    stop = queue.stop(0)
    group = tuple(sorted(queue.players[:stop]))
    alone = sorted(queue.players[stop:])
    at = bisect.bisect(alone, group[0])
    singles = [(i,) for i in alone]
    return (*singles[:at], group, *singles[at:])


def greedy_charges(errors: ErrorsBySize, sizes: Sizes) -> list[mpq]:
    """What each player adds to the least Σ n·error, when the players arrive largest first."""
    queue = _Queue(errors, sizes)
    totals = [queue.least_total(start) for start in range(len(sizes))]
    added = [with_it - without for with_it, without in itertools.pairwise([*totals, mpq(0)])]
    by_player = dict(zip(queue.players, added, strict=True))
    return [by_player[i] for i in range(len(sizes))]


class _Queue:
    """The players in ascending size. The greedy algorithm may be run on those from any place `start` on."""

    def __init__(self, errors: ErrorsBySize, sizes: Sizes) -> None:
        self.players: list[int] = np.argsort(sizes, kind="stable").tolist()
        self._errors = errors
        self._sizes = sorted(sizes)
        self._masses = list(itertools.accumulate(self._sizes, initial=0))
        self._squares = list(itertools.accumulate((n * n for n in self._sizes), initial=0))

    def stop(self, start: int) -> int:
        """The place of the first player who would lose by joining those before it.

        With N = Σ n_i and Q = Σ n_i² so far, that is the first with n·(N + Q/N)/(N + n) > r. The left side never
        falls along the ascending order, so bisection finds the place.
        """
        errors = self._errors

        def refuses(place: int) -> bool:
            mass, squares = self._sums(start, place)
            pool = mass, errors.bias * squares + errors.mu_e * mass
            n = self._sizes[place]
            return bool(errors.beside(n, pool) > errors.alone(n))

        return bisect.bisect_left(range(len(self._sizes)), True, lo=start + 1, key=refuses)

    def least_total(self, start: int) -> mpq:
        """The least Σ n·error. A player alone adds μ_e."""
        stop = self.stop(start)
        of_the_group = uniform_total(*self._sums(start, stop), self._errors.mu_e, self._errors.bias)
        return of_the_group + (len(self._sizes) - stop) * self._errors.mu_e

    def _sums(self, start: int, stop: int) -> tuple[mpq, mpq]:
        """Σn and Σn² of the players between two places."""
        return mpq(self._masses[stop] - self._masses[start]), mpq(self._squares[stop] - self._squares[start])
