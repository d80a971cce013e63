"""The dearest and the cheapest stable partition."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gmpy2 import mpq

from sim.game.concepts.answers import Notion
from sim.game.search.lattice import Lattice
from sim.game.search.stable_shapes import stable_shapes
from sim.game.search.subsets import CHEAPEST, DEAREST, SubsetSearch
from sim.model.partition import Partition, tie_order

_MOST_LISTED_RATIONAL = 10


class Extremes(NamedTuple):
    """The number of stable partitions, or None if they were not listed; and the worst and the best of them."""

    stable_count: int | None
    worst: Partition | None = None
    best: Partition | None = None


class _CostedShape(NamedTuple):
    total: float
    shape: list[int]


def stable_extremes(lattice: Lattice, notion: Notion, weighted: bool, budget: int) -> Extremes:
    """For a cost that adds up over coalitions."""
    if notion is Notion.RATIONAL and len(lattice.sizes) > _MOST_LISTED_RATIONAL:
        # Any rational coalitions make a rational partition, so there are too many to list, and no need to.
        allowed = lattice.rational(lattice.ranks(newcomers=False))
        worst = SubsetSearch(lattice, weighted, budget, allowed, DEAREST).partition()
        best = SubsetSearch(lattice, weighted, budget, allowed, CHEAPEST).partition()
        return Extremes(None, worst, best)
    costs = lattice.costs(weighted)
    all_differ = len(lattice.kinds) == len(lattice.sizes)
    count = 0
    dearest: list[_CostedShape] = []
    cheapest: list[_CostedShape] = []
    for batch in stable_shapes(lattice, notion, budget):
        shapes = [[vector for vector in row if vector] for row in batch.tolist()]
        count += len(shapes) if all_differ else sum(map(lattice.multiplicity, shapes))
        costed = list(map(_CostedShape, costs[batch].sum(axis=1).tolist(), shapes))
        dearest = [_winner(lattice, dearest + costed, DEAREST, weighted)]
        cheapest = [_winner(lattice, cheapest + costed, CHEAPEST, weighted)]
    if not count:
        return Extremes(0)
    _, worst = lattice.first_of([dearest[0].shape])
    if cheapest == dearest:
        return Extremes(count, worst, worst)
    _, best = lattice.first_of([cheapest[0].shape])
    return Extremes(count, worst, best)


def _winner(lattice: Lattice, shapes: list[_CostedShape], sign: int, weighted: bool) -> _CostedShape:
    """The shape of least sign × cost. Where floats cannot tell, fractions decide, and then tie order."""
    edge = min(sign * total for total, _ in shapes)
    reach = lattice.margin * abs(edge) + lattice.slack(weighted)
    close = [each for each in shapes if sign * each.total <= edge + reach]
    if len(close) == 1:
        return close[0]
    totals = [sign * sum(lattice.total(vector, weighted) for vector in shape) for _, shape in close]
    least = min(totals)
    tied = [each for each, total in zip(close, totals, strict=True) if total == least]
    first, _ = lattice.first_of([each.shape for each in tied])
    return tied[first]


def listed_extremes(stable: Iterable[Partition], cost: Callable[[Partition], mpq]) -> Extremes:
    """For any cost, by trying each stable partition."""
    costs = {partition: cost(partition) for partition in sorted(stable, key=tie_order)}
    if not costs:
        return Extremes(0)
    return Extremes(len(costs), max(costs, key=costs.__getitem__), min(costs, key=costs.__getitem__))
