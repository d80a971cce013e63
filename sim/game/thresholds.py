"""The values of r at which a partition is stable. Under uniform federation every error is linear in r."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from sim.game.concepts.answers import GROUP_NOTIONS, LimitError, check_notion
from sim.game.errors.by_size import ExactErrors
from sim.game.errors.interface import MAX_MOVING_PLAYERS, MAX_TABLED_PLAYERS
from sim.game.search.moves import Move, homes_in, single_moves
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.partition import Grouping, Partition, all_coalitions, check_partition
from sim.model.scale import resolve_scale
from sim.model.sizes import Sizes, check_sizes
from sim.support.checks import InputError
from sim.support.numeric import fraction
from sim.theory.weights import UNIFORM

# A place on the line of r: a value, and -1 for just below it, 0 for the value itself, or 1 for just above.
_Place = tuple[Any, int]
_FIRST, _LAST = (0, 1), (math.inf, -1)


class Interval(NamedTuple):
    """The values of r from `low` to `high`. Both are fractions, but that `high` may be `math.inf`."""

    low: Fraction
    high: Fraction | float
    low_closed: bool
    high_closed: bool

    def __str__(self) -> str:
        low, high = (_written(end) for end in self[:2])
        if self.low == self.high:
            return f"r = {low}"
        if self.high == math.inf:
            return f"r {'≥' if self.low_closed else '>'} {low}" if self.low else "every r"
        below = f"r {'≤' if self.high_closed else '<'} {high}"
        return f"{low} {'≤' if self.low_closed else '<'} {below}" if self.low else below


def _written(end: Fraction | float) -> str:
    return str(end) if len(str(end)) <= 12 else f"about {float(end):.7g}"


def stable_range(
    sizes: Iterable[int], partition: Grouping = "grand", notion: str = "individual", *, task: TaskSpec = "mean"
) -> list[Interval]:
    """The exact values of r at which a partition is stable under uniform federation.

    Parameters
    ----------
    sizes : list of int
        Up to 200 players, or 16 for the two core notions.
    partition : "grand", "local" or lists of players
    notion : "rational", "nash", "individual", "core" or "strict_core"
    task : "mean", "regression" or a Regression

    Returns
    -------
    list of Interval
        In ascending order, each with `.low`, `.high`, `.low_closed` and `.high_closed`. r is above 0 and finite,
        so those two ends are open. The list is empty if the partition is never stable.
    """
    counts, chosen = check_sizes(sizes), resolve_task(task)
    most = MAX_TABLED_PLAYERS if check_notion(notion) in GROUP_NOTIONS else MAX_MOVING_PLAYERS
    if len(counts) > most:
        raise LimitError(f"the range of r for {notion} stability takes up to {most} players, not {len(counts):,}")
    if not chosen.linear_in_mu_e:
        raise InputError(f"the errors of task {chosen.name} are not known to be linear in r")
    chosen.check_sizes(counts)
    formulas = [ExactErrors(UNIFORM, chosen, resolve_scale(r)) for r in (1, 2)]
    found, start = [], _FIRST
    for low, high in sorted(_unstable(counts, check_partition(partition, len(counts)), notion, formulas)):
        if start < low:
            found.append((start, (low[0], low[1] - 1)))
        start = max(start, (high[0], high[1] + 1))
    found += [(start, _LAST)] if start <= _LAST else []
    return [Interval(fraction(a), b if b == math.inf else fraction(b), not i, not j) for (a, i), (b, j) in found]


def _unstable(
    sizes: Sizes, partition: Partition, notion: str, formulas: list[ExactErrors]
) -> Iterator[tuple[_Place, _Place]]:
    """For each move, the first and last r at which it pays."""

    @cache
    def lines(members: tuple[int, ...]) -> dict[int, tuple[Any, Any]]:
        one, two = (errors.coalition(members) for errors in formulas)
        return {n: (2 * one[n] - two[n], two[n] - one[n]) for n in one}

    def line(i: int, coalition: tuple[int, ...]) -> tuple[Any, Any]:
        return of_coalition(coalition)[sizes[i]]

    of_coalition = cache(lambda coalition: lines(tuple(sorted(sizes[i] for i in coalition))))
    homes, groups = homes_in(partition), (Move(c, c, False) for c in all_coalitions(len(sizes)))
    for movers, coalition, needs_consent in groups if notion in GROUP_NOTIONS else single_moves(partition, notion):
        gains = {}
        for i in coalition if needs_consent else movers:
            (level, slope), (new_level, new_slope) = line(i, homes[i]), line(i, coalition)
            gains[i] = level - new_level, slope - new_slope
        # In the strict core all must not lose, and any one must gain.
        for strict in [(i,) for i in movers] if notion == "strict_core" else [movers]:
            if (span := _where([(*gain, i in strict) for i, gain in gains.items()])) is not None:
                yield span


def _where(gains: list[tuple[Any, Any, bool]]) -> tuple[_Place, _Place] | None:
    """Where every level + slope·r is at least 0, and above it for those marked strict."""
    low: _Place = _FIRST
    high: _Place = _LAST
    for level, slope, strict in gains:
        if slope > 0:
            low = max(low, (-level / slope, int(strict)))
        elif slope < 0:
            high = min(high, (-level / slope, -int(strict)))
        elif level < 0 or (strict and level == 0):
            return None
        if low > high:
            return None
    return low, high
