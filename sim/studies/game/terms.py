"""How any study puts a game's prices, partitions and moves into words, columns and figures."""

from collections.abc import Sequence
from fractions import Fraction

import pandas as pd

from sim.game.concepts.answers import Deviation, Notion, Price
from sim.model.partition import Partition
from sim.report.words import faithful, number
from sim.support.labels import Word
from sim.support.lists import names

_LONGEST_FRACTION = 18


class ErrorSource(Word):
    EXACT = "exact"
    MEASURED = "measured"


class StabilityStatus(Word):
    STABLE = "stable"
    UNSTABLE = "unstable"
    UNDECIDED = "undecided"


def shortened(price: Price | None, digits: int) -> Price | None:
    """With a float for a fraction of more digits than these, which says no more than its decimal."""
    if price and isinstance(price.value, Fraction) and price.value.numerator >= 10**digits:
        return Price(float(price.value))
    return price


def price_text(price: Price) -> str:
    value = price.value
    if price.se:
        return f"{number(float(value))} ± {price.se:.2g}"
    if isinstance(value, Fraction) and value.denominator != 1 and len(str(value)) <= _LONGEST_FRACTION:
        return f"{faithful(float(value))} ({value})"
    return faithful(float(value))


def price_columns(name: str, price: Price) -> dict[str, object]:
    """A fraction is written with a word, as a spreadsheet takes 3/2 for a date."""
    value = price.value
    if price.se is not None:
        return {name: float(value), f"{name}_se": price.se}
    exact = f"{value.numerator} over {value.denominator}" if isinstance(value, Fraction) else ""
    return {name: float(value), f"{name}_exact": exact}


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


def group_words(players: Sequence[int], sites: Sequence[str] | None) -> str:
    """Some sites by their names, or without names some players by their numbers."""
    if sites is not None:
        return names([sites[i] for i in players], _MOST_NAMED)
    return f"{'player' if len(players) == 1 else 'players'} {names(players, _MOST_NAMED)}"


def arrangement_words(partition: Partition, sites: Sequence[str] | None) -> str:
    noun = "player" if sites is None else "site"
    groups = [coalition for coalition in partition if len(coalition) > 1]
    alone = [coalition[0] for coalition in partition if len(coalition) == 1]
    if not groups:
        return f"every {noun} alone"
    if len(partition) == 1:
        return f"all {noun}s together"
    parts = [f"{group_words(group, sites)} together" for group in groups]
    if alone:
        parts.append(f"{group_words(alone, sites)} alone")
    return "; ".join(parts)


def move_words(move: Deviation | None, sites: Sequence[str]) -> str:
    """A single site's move, or that there is none."""
    if move is None:
        return "no site would rather move"
    mover = sites[move.players[0]]
    if not move.hosts:
        return f"{mover} would rather be alone"
    return f"{mover} would rather join {names([sites[i] for i in move.hosts], _MOST_NAMED)}"


def spoken(sites: Sequence[str]) -> list[str]:
    """Sites' names for a sentence, in which a short number would read as a count."""
    return [f"site {name}" if name.isdigit() and len(name) < 5 else name for name in sites]
