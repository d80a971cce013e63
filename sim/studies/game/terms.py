"""How any study puts a game's prices, partitions and moves into words, columns and figures."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import pandas as pd

from sim.game.concepts.answers import Deviation, Notion
from sim.game.errors.interface import Repeats
from sim.model.partition import Partition
from sim.report.findings import Findings
from sim.report.words import faithful, number
from sim.support.labels import Word
from sim.support.lists import names

OVER = " over "
_LONGEST_FRACTION = 18


class ErrorSource(Word):
    EXACT = "exact"
    MEASURED = "measured"


class StabilityStatus(Word):
    STABLE = "stable"
    UNSTABLE = "unstable"
    UNDECIDED = "undecided"


class PriceAnswer(NamedTuple):
    """A measured price has an `se`. An exact one has none, and has its `fraction` unless that is very long."""

    value: float
    se: float | None = None
    fraction: Fraction | None = None

    @property
    def text(self) -> str:
        if self.se:
            return f"{number(self.value)} ± {self.se:.2g}"
        value = faithful(self.value)
        if self.fraction is not None and self.fraction.denominator != 1:
            written = f"{self.fraction.numerator}/{self.fraction.denominator}"
            if len(written) <= _LONGEST_FRACTION:
                return f"{value} ({written})"
        return value

    def columns(self, name: str) -> dict[str, object]:
        """A fraction is written with a word, as a spreadsheet takes 3/2 for a date."""
        if self.se is not None:
            return {name: self.value, f"{name}_se": self.se}
        ratio = self.fraction
        return {
            name: self.value,
            f"{name}_exact": "" if ratio is None else f"{ratio.numerator}{OVER}{ratio.denominator}",
        }


def counts_column(counts: list[int | None]) -> pd.Series:
    """Whole numbers, unless one is past 64 bits, as a count over many equal players can be."""
    if all(count is None or count < 2**63 for count in counts):
        return pd.Series(counts, dtype="Int64")
    return pd.Series(counts, dtype=object).astype(float)


def warn_of_fits(findings: Findings, repeats: list[Repeats], unit: str) -> None:
    """Warn of fits that failed or did not converge, in any `unit` of the measured games."""
    measured = [each for each in repeats if each.replicates]
    failed = max((each.failed / each.replicates for each in measured), default=0)
    if failed:
        findings.warn(f"up to {failed:.2%} of a {unit}'s fits failed and were left out (column `failed`).", alert=True)
    unconverged = max((each.unconverged / each.replicates for each in measured), default=0)
    if unconverged:
        findings.warn(f"up to {unconverged:.2%} of a {unit}'s fits did not converge (column `unconverged`).")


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
