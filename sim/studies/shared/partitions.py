"""Partitions and moves, as several studies put them into words and figures."""

from collections.abc import Sequence

import pandas as pd

from sim.game.concepts.answers import Deviation, Notion
from sim.model.partition import Partition
from sim.report.words import names

STABLE = {
    Notion.RATIONAL: "individually rational",
    Notion.NASH: "Nash stable",
    Notion.INDIVIDUAL: "individually stable",
    Notion.CORE: "core-stable",
    Notion.STRICT_CORE: "strictly core-stable",
}
_MOST_NAMED = 6


def coalition_tiles(sizes: Sequence[int], partition: Partition, players: Sequence[str] | None = None) -> pd.DataFrame:
    """Each player with its coalition's name."""
    shared = [coalition for coalition in partition if len(coalition) > 1]
    homes = {i: f"coalition {number}" for number, coalition in enumerate(shared, 1) for i in coalition}
    return pd.DataFrame(
        {
            "player": [f"{players[i] if players else i}: n = {n:,}" for i, n in enumerate(sizes)],
            "coalition": [homes.get(i, "alone") for i in range(len(sizes))],
        }
    )


def arrangement_words(partition: Partition, sites: Sequence[str]) -> str:
    groups = [[sites[i] for i in coalition] for coalition in partition if len(coalition) > 1]
    alone = [sites[coalition[0]] for coalition in partition if len(coalition) == 1]
    if not groups:
        return "every site alone"
    if len(partition) == 1:
        return "all sites together"
    parts = [f"{names(group, _MOST_NAMED)} together" for group in groups]
    if alone:
        parts.append(f"{names(alone, _MOST_NAMED)} alone")
    return "; ".join(parts)


def move_words(move: Deviation | None, sites: Sequence[str]) -> str:
    """A single site's move, or that there is none."""
    if move is None:
        return "no site would rather move"
    mover = sites[move.players[0]]
    if not move.hosts:
        return f"{mover} would rather be alone"
    return f"{mover} would rather join {names([sites[i] for i in move.hosts], _MOST_NAMED)}"
