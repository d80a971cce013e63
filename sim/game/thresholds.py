"""The values of r at which a partition is stable. Under uniform federation every error is linear in r."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from gmpy2 import mpq

from sim.game.concepts.answers import LimitError, Notion, check_notion
from sim.game.concepts.limits import MAX_MOVING_PLAYERS, MAX_TABLED_PLAYERS
from sim.game.errors.by_size import ErrorsBySize
from sim.game.search.moves import Move, single_moves
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.cell import Task
from sim.model.partition import Coalition, Grouping, Partition, all_coalitions, check_partition, homes_in
from sim.model.scale import resolve_scale
from sim.model.sizes import Sizes, check_sizes
from sim.support.checks import InputError
from sim.support.numeric import fraction
from sim.theory.weights import UNIFORM

_JUST_BELOW = -1
_AT = 0
_JUST_ABOVE = 1


class _Place(NamedTuple):
    """A place on the line of r: a value itself, or just to one side of it. Places sort from left to right."""

    value: mpq
    side: int

    def before(self) -> "_Place":
        return _Place(self.value, self.side - 1)

    def after(self) -> "_Place":
        return _Place(self.value, self.side + 1)


_FIRST = _Place(0, _JUST_ABOVE)
_LAST = _Place(math.inf, _JUST_BELOW)


class _Line(NamedTuple):
    """level + slope·r."""

    level: mpq
    slope: mpq


class Interval(NamedTuple):
    """The values of r from `low` to `high`. Both are fractions, but that `high` may be `math.inf`."""

    low: Fraction
    high: Fraction | float
    low_closed: bool
    high_closed: bool

    def __str__(self) -> str:
        return self.written(_written)

    def written(self, write: Callable[[Fraction | float], str]) -> str:
        """As inequalities in r, with its ends written by this function."""
        low = write(self.low)
        if self.low == self.high:
            return f"r = {low}"
        if self.high == math.inf and not self.low:
            return "every r"
        if self.high == math.inf:
            return f"r {'≥' if self.low_closed else '>'} {low}"
        below = f"r {'≤' if self.high_closed else '<'} {write(self.high)}"
        if not self.low:
            return below
        return f"{low} {'≤' if self.low_closed else '<'} {below}"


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
    counts = check_sizes(sizes)
    chosen_task = resolve_task(task)
    chosen_notion = check_notion(notion)
    most = MAX_TABLED_PLAYERS if chosen_notion.by_groups else MAX_MOVING_PLAYERS
    if len(counts) > most:
        raise LimitError(f"the range of r for {notion} stability takes up to {most} players, not {len(counts):,}")
    if not chosen_task.linear_in_mu_e:
        raise InputError(f"the errors of task {chosen_task.name} are not known to be linear in r")
    chosen_task.check_sizes(counts)
    coalitions = check_partition(partition, len(counts))
    # The partition is stable in the gaps between the spans in which some move pays.
    intervals = []
    start = _FIRST
    for low, high in sorted(_paying_spans(_ErrorLines(counts, chosen_task), coalitions, chosen_notion)):
        if start < low:
            intervals.append(_interval(start, low.before()))
        start = max(start, high.after())
    if start <= _LAST:
        intervals.append(_interval(start, _LAST))
    return intervals


def _interval(low: _Place, high: _Place) -> Interval:
    top = math.inf if high.value == math.inf else fraction(high.value)
    return Interval(fraction(low.value), top, low.side == _AT, high.side == _AT)


class _ErrorLines:
    """Each member's error in a coalition as a line in r, through its values at r = 1 and r = 2."""

    def __init__(self, sizes: Sizes, task: Task) -> None:
        self.sizes = sizes
        self._at_one = ErrorsBySize(UNIFORM, task, resolve_scale(1))
        self._at_two = ErrorsBySize(UNIFORM, task, resolve_scale(2))
        self._by_sizes: dict[Sizes, dict[int, _Line]] = {}
        self._by_members: dict[Coalition, dict[int, _Line]] = {}

    def gain(self, i: int, old: Coalition, new: Coalition) -> _Line:
        """What player i saves by being in the new coalition."""
        before = self._lines(old)[self.sizes[i]]
        after = self._lines(new)[self.sizes[i]]
        return _Line(before.level - after.level, before.slope - after.slope)

    def _lines(self, coalition: Coalition) -> dict[int, _Line]:
        if coalition not in self._by_members:
            sizes = tuple(sorted(self.sizes[i] for i in coalition))
            if sizes not in self._by_sizes:
                one = self._at_one.coalition(sizes)
                two = self._at_two.coalition(sizes)
                self._by_sizes[sizes] = {n: _Line(2 * one[n] - two[n], two[n] - one[n]) for n in one}
            self._by_members[coalition] = self._by_sizes[sizes]
        return self._by_members[coalition]


def _paying_spans(lines: _ErrorLines, partition: Partition, notion: Notion) -> Iterator[tuple[_Place, _Place]]:
    """For each move, the first and last r at which it pays."""
    homes = homes_in(partition)
    if notion.by_groups:
        moves: Iterable[Move] = (Move(group, group, False) for group in all_coalitions(len(lines.sizes)))
    else:
        moves = single_moves(partition, notion)
    for movers, coalition, needs_consent in moves:
        asked = coalition if needs_consent else movers
        gains = {i: lines.gain(i, homes[i], coalition) for i in asked}
        # In the strict core none may lose and any one must gain. Otherwise every mover must gain.
        options = [(i,) for i in movers] if notion is Notion.STRICT_CORE else [movers]
        for must_gain in options:
            if span := _where_none_loses(gains, must_gain):
                yield span


def _where_none_loses(gains: dict[int, _Line], must_gain: Coalition) -> tuple[_Place, _Place] | None:
    """Where every gain is at least 0, and above 0 for those who must gain."""
    low, high = _FIRST, _LAST
    for i, (level, slope) in gains.items():
        strict = i in must_gain
        if slope > 0:
            low = max(low, _Place(-level / slope, _JUST_ABOVE if strict else _AT))
        elif slope < 0:
            high = min(high, _Place(-level / slope, _JUST_BELOW if strict else _AT))
        elif level < 0 or (strict and level == 0):
            return None
        if low > high:
            return None
    return low, high
