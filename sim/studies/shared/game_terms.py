"""What the studies of coalitions and of strategies both say of a game."""

from fractions import Fraction
from typing import NamedTuple

import pandas as pd

from sim.game.errors.interface import Repeats
from sim.report.findings import Findings
from sim.report.words import faithful, number
from sim.support.labels import Word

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
