"""A table with one row for each site: its forms, and the row of totals that it must not end in."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from sim.model.sizes import MAX_SIZE
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Floats, Ints

# An interval is lopsided if its two sides differ by this share of its width, beyond rounding.
_LOPSIDED = 0.1
# Exact intervals for few events stay under this share. Past it, no standard error stands for the interval.
_FAR_OFF_CENTRE = 0.5


class Summaries(NamedTuple):
    """Each site's n, mean and sum of squared deviations.

    An estimate of known variance has the inverse of that as n, and no sum. The mean of a ratio is its logarithm.
    """

    n: Floats
    means: Floats
    squares: Floats | None


@dataclass(frozen=True)
class SummaryTable:
    """`columns` has each role's numbers, and `level` is that of the intervals among them."""

    names: list[str]
    columns: dict[str, Floats]
    level: float

    def summaries(self) -> Summaries:
        if "exposure" in self.columns:
            return self._of_exposures()
        if "events" in self.columns:
            n = self._counts()
            events = self._events(n, "to its total")
            return Summaries(n, events / n, events * (n - events) / n)
        if "n" in self.columns:
            return self._of_means()
        centre = self._on_scale("ratio" if "ratio" in self.columns else "estimate")
        return Summaries(self._standard_errors() ** -2.0, centre, None)

    def _require(self, holds: Flags, what: str, values: Floats, rule: str) -> None:
        if not holds.all():
            k = holds.argmin()
            raise InputError(f"the {what} of site {shown(self.names[k])} is {values[k]:g}; {rule}")

    def _counts(self) -> Floats:
        n = self.columns["n"]
        self._require((n % 1 == 0) & (n >= 1) & (n <= MAX_SIZE), "count", n, "it must be a whole number from 1 to 10¹²")
        return n

    def _events(self, most: Floats | int, limit: str) -> Floats:
        events = self.columns["events"]
        is_count = (events % 1 == 0) & (events >= 0) & (events <= most)
        self._require(is_count, "count of events", events, f"it must be a whole number from 0 {limit}")
        return events

    def _of_means(self) -> Summaries:
        n = self._counts()
        role, what = ("sd", "standard deviation") if "sd" in self.columns else ("se", "standard error")
        spread = self.columns[role]
        self._require((n == 1) | (spread >= 0), what, spread, "it must not be negative")
        squares = (n - 1) * spread**2
        if role == "se":
            squares *= n
        return Summaries(n, self.columns["mean"], np.where(n > 1, squares, 0.0))

    def _of_exposures(self) -> Summaries:
        """A Poisson rate has the variance rate/exposure. The pooled rate stands in, as a site may have no event."""
        exposure = self.columns["exposure"]
        self._require(exposure > 1e-20, "exposure", exposure, "it must be above 0")
        events = self._events(MAX_SIZE, "to 10¹²")
        if not events.any():
            raise InputError("no site has an event, so there is nothing to show how the sites differ")
        return Summaries(exposure * exposure.sum() / events.sum(), events / exposure, None)

    def _on_scale(self, role: str) -> Floats:
        """A column on the scale on which it is blended."""
        values = self.columns[role]
        if "ratio" not in self.columns:
            return values
        what = "ratio" if role == "ratio" else f"interval's {role} end"
        self._require(values > 0, what, values, "it must be above 0. For a logarithm, use the role estimate")
        return np.log(values)

    def _standard_errors(self) -> Floats:
        columns = self.columns
        if "se" in columns:
            self._require(columns["se"] > 1e-20, "standard error", columns["se"], "it must be above 0")
            return columns["se"]
        if "variance" in columns:
            self._require(columns["variance"] > 1e-40, "variance", columns["variance"], "it must be above 0")
            return np.sqrt(columns["variance"])
        role = "ratio" if "ratio" in columns else "estimate"
        low, centre, high = columns["low"], columns[role], columns["high"]
        self._require(high - low > 1e-20, "interval's high end", high, "it must be above the low end")
        self._require((low <= centre) & (centre <= high), role, centre, "it must lie within its interval")
        return np.asarray((self._on_scale("high") - self._on_scale("low")) / (2 * ndtri((1 + self.level) / 2)))

    def check(self) -> None:
        """Refuse rows of totals, ratios that are given as plain estimates, and intervals that are far off-centre."""
        self._check_no_totals(self.summaries())
        if {"estimate", "low"} <= set(self.columns) and (self.columns["low"] > 0).all():
            columns = {"ratio" if role == "estimate" else role: values for role, values in self.columns.items()}
            if self._lopsided().mean() > 0.5 and not SummaryTable(self.names, columns, self.level)._lopsided().any():
                raise InputError(
                    "the intervals are lopsided, but even on the log scale, as those of a hazard or odds ratio are. "
                    "In summary, give the role ratio in place of estimate"
                )
        if "low" in self.columns:
            role = "ratio" if "ratio" in self.columns else "estimate"
            rule = f"that is far from the middle of its interval. Is a figure mistyped, or is the role not {role}?"
            self._require(~self._lopsided(_FAR_OFF_CENTRE), role, self.columns[role], rule)

    def _lopsided(self, share: float = _LOPSIDED) -> Flags:
        """Which sites' intervals are not centred on their values, on the scale on which they are blended."""
        is_ratio = "ratio" in self.columns
        roles = ("low", "ratio" if is_ratio else "estimate", "high")
        low, centre, high = map(self._on_scale, roles)
        rounding = _rounding(np.concatenate([self.columns[role] for role in roles]))
        blur = 2 * rounding / (self.columns["low"] if is_ratio else 1)
        return np.asarray(abs(high + low - 2 * centre) > share * (high - low) + blur)

    def _check_no_totals(self, summaries: Summaries) -> None:
        rows = np.arange(len(self.names))
        largest = int(summaries.n.argmax())
        is_total = self._is_total(largest, np.delete(rows, largest), summaries)
        totals = [largest] if is_total else self._subtotals(rows, summaries) or self._subtotals(rows[::-1], summaries)
        if totals:
            raise InputError(
                f"the site {shown(self.names[totals[0]])} looks like a row of totals: its size and mean are those of "
                "other rows together, so their records would count twice. Remove every such row"
            )

    def _subtotals(self, rows: Ints, summaries: Summaries) -> list[int]:
        """Those that sum the rows before them, back to the last such.

        Among many small sites a few may do so by chance. So they count only if they take in most of the table.
        """
        found = []
        start = 0
        for place, row in enumerate(rows):
            if self._is_total(row, rows[start:place], summaries):
                found.append(row)
                start = place + 1
        return found if len(found) > 1 and start > len(rows) / 2 else []

    def _is_total(self, k: int, others: Ints, summaries: Summaries) -> bool:
        """A total has the others' size and their mean, as far as the table's rounding shows."""
        n, means, _ = summaries
        if len(others) < 2 or not 0.5 < n[k] / n[others].sum() < 2 or not self._has_size_of(k, others, n):
            return False
        blur = 0 if "events" in self.columns else _rounding(self.columns.get("ratio", means))
        if "ratio" in self.columns:
            blur /= self.columns["ratio"].min()
        return bool(abs(means[k] - n[others] @ means[others] / n[others].sum()) <= blur + 1e-12 * abs(means[k]))

    def _has_size_of(self, k: int, others: Ints, n: Floats) -> bool:
        columns = self.columns
        if "n" in columns:
            return bool(n[k] == n[others].sum())
        if "exposure" in columns:
            return bool(np.isclose(n[k], n[others].sum(), rtol=1e-6, atol=0))
        if "variance" in columns:
            return bool(abs(1 / n[k] - 1 / n[others].sum()) <= _rounding(columns["variance"]))
        blur = _rounding(columns["se"] if "se" in columns else columns["low"])
        if "ratio" in columns:
            blur /= columns["low"][k]
        return bool(abs(n[k] ** -0.5 - n[others].sum() ** -0.5) <= blur)


def _rounding(values: Floats) -> float:
    """Half a unit in the last place shown, for a total and again for its parts. Whole numbers are taken as exact."""
    places = max(-int(Decimal(repr(value)).normalize().as_tuple().exponent) for value in values.tolist())
    return 10.0**-places if places > 0 else 0.0
