"""Numbers and lists as they read in a sentence or a table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

SYNTHETIC = "These hospitals are synthetic: no real patient is behind any number."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 4) -> str:
    if math.isinf(value):
        return "∞"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def names(items: Sequence[Any], most: int = 8) -> str:
    shown = list(map(str, items[:most])) + ([f"{len(items) - most:,} more"] if len(items) > most else [])
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def arrangement_words(partition: Sequence[Sequence[int]], players: Sequence[str]) -> str:
    groups = [names([players[i] for i in coalition], 6) for coalition in partition if len(coalition) > 1]
    alone = [players[coalition[0]] for coalition in partition if len(coalition) == 1]
    if not groups or len(partition) == 1:
        return "all sites together" if groups else "every site alone"
    return "; ".join([*(f"{group} together" for group in groups), *([f"{names(alone, 6)} alone"] if alone else [])])


def move_words(move: Any, players: Sequence[str]) -> str:
    """A single player's `Deviation`, or None."""
    if move is None:
        return "no site would rather move"
    hosts = [players[i] for i in move.coalition if i not in move.players]
    return f"{players[move.players[0]]} would rather {f'join {names(hosts, 6)}' if hosts else 'be alone'}"


def left_out_words(left_out: dict[str, int]) -> str:
    reasons = ", ".join(f"{count:,} because {reason}" for reason, count in left_out.items())
    return f"{counted(sum(left_out.values()), 'row')} left out: {reasons}." if reasons else "No row was left out."


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.1f} {unit}"
    return f"about {seconds:.0f} s" if seconds >= 1 else "under 1 s"


def cell_text(value: Any, digits: int) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int | np.integer) else number(value, digits)
