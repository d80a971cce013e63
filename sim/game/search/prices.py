"""The dearest and the cheapest stable partition."""

from collections.abc import Callable, Iterable

from sim.game.errors.by_size import Exact
from sim.game.search.lattice import Lattice
from sim.game.search.stable_shapes import stable_shapes
from sim.game.search.subsets import Splits
from sim.model.partition import Partition, tie_order

_MOST_LISTED_RATIONAL = 10

Extremes = tuple[int | None, Partition | None, Partition | None]


def stable_extremes(lattice: Lattice, notion: str, weighted: bool, budget: int) -> Extremes:
    """The number of stable partitions, the worst and the best, for a cost that adds up over coalitions."""
    if notion == "rational" and len(lattice.sizes) > _MOST_LISTED_RATIONAL:
        allowed = lattice.rational(lattice.ranks(False))
        worst, best = (Splits(lattice, weighted, budget, allowed, sign).partition() for sign in (-1, 1))
        return None, worst, best
    costs, count = lattice.costs(weighted), 0
    distinct = len(lattice.kinds) == len(lattice.sizes)
    near: dict[int, list[tuple[float, list[int]]]] = {-1: [], 1: []}
    for batch in stable_shapes(lattice, notion, budget):
        shapes = [[vector for vector in row if vector] for row in batch.tolist()]
        count += len(shapes) if distinct else sum(map(lattice.multiplicity, shapes))
        totals = list(zip(costs[batch].sum(axis=1).tolist(), shapes, strict=True))
        for sign, kept in near.items():
            edge = min(sign * total for total, _ in kept + totals)
            close = [pair for pair in kept + totals if sign * pair[0] <= edge + lattice.margin * abs(edge)]
            near[sign] = [_first(lattice, close, sign, weighted)] if len(close) > 1 else close
    if not count:
        return 0, None, None
    worst = next(lattice.partitions(near[-1][0][1]))
    return count, worst, worst if near[1] == near[-1] else next(lattice.partitions(near[1][0][1]))


def _first(
    lattice: Lattice, close: list[tuple[float, list[int]]], sign: int, weighted: bool
) -> tuple[float, list[int]]:
    """The exact winner among shapes whose costs floats cannot tell apart."""
    totals = [sign * sum(lattice.total(vector, weighted) for vector in shape) for _, shape in close]
    least = min(totals)
    tied = [pair for pair, total in zip(close, totals, strict=True) if total == least]
    return min(tied, key=lambda pair: tie_order(next(lattice.partitions(pair[1]))))


def listed_extremes(partitions: Iterable[Partition], cost: Callable[[Partition], Exact]) -> Extremes:
    """The same for any cost, by trying each partition."""
    costs = {partition: cost(partition) for partition in sorted(partitions, key=tie_order)}
    if not costs:
        return 0, None, None
    return len(costs), max(costs, key=costs.__getitem__), min(costs, key=costs.__getitem__)
