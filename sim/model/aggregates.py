"""Weighted means over the players, which take their place as the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from sim.model.cell import Cell
from sim.support.checks import InputError, as_list, shown, suggestion
from sim.support.identity import stored_as
from sim.support.numeric import Floats

WEIGHTED = "weighted"
UNWEIGHTED = "unweighted"


@stored_as("Aggregate")
@dataclass(frozen=True)
class Aggregate:
    """The players who count, and their shares, which add up to 1."""

    name: str
    players: tuple[int, ...]
    shares: tuple[float, ...]


def make_aggregates(names: object, cell: Cell) -> tuple[Aggregate, ...]:
    """Those for a user's `aggregate`: one name, a list of them, or None."""
    return () if names is None else tuple(dict.fromkeys(_aggregate(name, cell) for name in as_list(names)))


def _aggregate(name: object, cell: Cell) -> Aggregate:
    known: dict[str, Sequence[Fraction | int]] = {WEIGHTED: cell.sizes, UNWEIGHTED: [1] * len(cell.sizes)}
    known = cell.traits.by_name | known
    if not isinstance(name, str) or name not in known:
        raise InputError(
            f"aggregate must be {WEIGHTED}, {UNWEIGHTED} or the name of a trait that holds the weights, not "
            f"{shown(name)}.{suggestion(str(name), known)} To pick out some, write traits.kept=[1,1,0] aggregate=kept"
        )
    weights = {player: weight for player, weight in enumerate(known[name]) if weight}
    if not weights or min(weights.values()) < 0:
        raise InputError(f"aggregate={name} takes that trait as weights, so none may be negative and not all may be 0")
    total = sum(weights.values())
    return Aggregate(name, tuple(weights), tuple(float(weight / total) for weight in weights.values()))


def aggregated(aggregates: Sequence[Aggregate], by_player: Floats) -> Floats:
    """Values [player, …] as [aggregate, …], or as they are if there is none. A player of weight 0 spoils no mean."""
    if not aggregates:
        return by_player
    # einsum adds in a fixed order, where BLAS might not.
    return np.array([np.einsum("p,p...->...", each.shares, by_player[list(each.players)]) for each in aggregates])
