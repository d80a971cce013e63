"""Signs that a user's table was not read as it was meant.

The misleading ones can reverse the answer, and stand before it. Those that quote a cell are kept apart, for no file.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.sites.data.levels import USUAL_CODE, loose_key
from sim.sites.data.rows import UsableRows
from sim.sites.data.table import Column, SiteTable
from sim.support.checks import shown
from sim.support.lists import names
from sim.support.numeric import Flags, Floats, Objects
from sim.support.tables.columns import folded
from sim.support.tables.numbers import MISSING

_MOST_QUOTED = 5
# How many standard deviations from the other values make one stand out.
_FAR_FOR_A_CODE = 3
_FAR_AMONG_FEW_VALUES = 20
_FAR_FOR_ANY_VALUE = 50
_LEAST_FOR_A_COPY = 30
_MOST_GRADES = 10
# A site's lack of the higher grades counts only if chance would explain it this seldom.
_UNLIKELY = 1e-9


class Cautions(NamedTuple):
    """Only the `confidential` ones may quote a cell."""

    misleading: list[str]
    warnings: list[str]
    confidential: list[str]


def cautions_of(table: SiteTable, rows: UsableRows, y: Floats, is_class: bool) -> Cautions:
    """`y` has the usable rows' outcomes, and is empty for a summary."""
    confidential = list(_confidential(table, rows.usable))
    misleading = list(_misleading(table, rows.usable, y, is_class))
    return Cautions(misleading, list(_of_reading(table, rows, confidential)), confidential)


def quoted(texts: Sequence[str]) -> str:
    """The first few of a user's names, each in quotes."""
    return names(list(map(shown, texts)), _MOST_QUOTED)


def _of_reading(table: SiteTable, rows: UsableRows, confidential: list[str]) -> Iterator[str]:
    """They name sites, files and columns, and nothing else of the data."""
    layout = table.layout
    if rows.small:
        yield (
            f"a site needs usable records of {layout.min_size} people (min_size), so these take no part: "
            f"{names(list(map(shown, rows.small)), len(rows.small))}."
        )
    if layout.patient and layout.patient_was_found:
        yield f"rows with the same {shown(layout.patient)} were taken as one person's. If not, add patient=none."
    if confidential:
        yield "some values in the data look odd. They were named while the study ran, as no file may quote a record."
    if table.passed_over:
        yield f"the folder also holds {quoted(table.passed_over)}, which is not a table and was not read."
    for column, files in table.lacking.items():
        yield f"there is no column {shown(column)} in {quoted(files)}, so it is taken as blank there."
    if rows.emptied:
        yield f"no row is usable at {quoted(rows.emptied)}, so the advice leaves that out."
    lost = sum(rows.left_out.values())
    if lost > (lost + len(rows.site)) / 5:
        yield "over a fifth of the rows were left out. If they differ from the rest, so will the true answer."
    if alike := _alike([*rows.names, *rows.small]):
        yield f"these names look alike, and are taken as different sites: {quoted(alike)}."
    for name in rows.names:
        if layout.site and folded(name) in MISSING:
            yield (
                f"{shown(name)} is taken as a site's name. If it means that the site is missing, "
                f"add missing=[{layout.site}:{name}]."
            )


def _alike(names: list[str]) -> list[str]:
    """Those that differ from another only in case, spacing, a last stop or comma, or how a number is written."""
    keys = list(map(loose_key, names))
    counts = Counter(keys)
    return [name for name, key in zip(names, keys, strict=True) if counts[key] > 1]


def _confidential(table: SiteTable, rows: Flags) -> Iterator[str]:
    layout = table.layout
    for name, column in table.columns.items():
        if not isinstance(column, np.ndarray):
            if alike := _alike(list(column.categories)):
                listing = quoted(alike)
                yield f"these values of {shown(name)} look alike, and are taken as different categories: {listing}."
        # Of a summary, only the means are in the outcome's unit.
        elif not layout.summary or (name == layout.main and "exposure" not in layout.summary):
            yield from _suspected_codes(name, column[rows], name == layout.main)


def _suspected_codes(name: str, column: Floats, is_outcome: bool) -> Iterator[str]:
    """Numbers that may stand for a missing value."""
    known = column[~np.isnan(column)]
    prefix = "" if is_outcome else f"{name}:"
    for value in dict.fromkeys(_standing_out(known)):
        yield (
            f"{name} is {value:.15g} in {(known == value).sum():,} of {len(known):,} rows, which stands out. If "
            f"that is a code for missing, add missing=[{prefix}{value:.15g}]; it can change the advice entirely."
        )


def _standing_out(column: Floats) -> Iterator[float]:
    """A value far more common than any other, a usual code far from the other values, or any value very far."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 3:
        return
    second, first = np.sort(counts)[-2:]
    if len(values) > 10 and first >= max(5 * second, len(column) / 20):
        yield values[counts.argmax()]
    # Several codes may be in use, such as -998 and -999, and would hide each other.
    codes = [value for value in (*values[:3], *values[-3:]) if USUAL_CODE.fullmatch(f"{value:.15g}")]
    far_for_a_code = _FAR_FOR_A_CODE if len(values) >= 5 else _FAR_AMONG_FEW_VALUES
    for value in (*codes, values[0], values[-1]):
        rest = column[~np.isin(column, [value, *codes])]
        if len(np.unique(rest)) > 1 and not rest.min() < value < rest.max():
            far = far_for_a_code if value in codes else _FAR_FOR_ANY_VALUE
            if abs(rest - value).min() > far * rest.std():
                yield value


def _misleading(table: SiteTable, rows: Flags, y: Floats, is_class: bool) -> Iterator[str]:
    layout = table.layout
    if not layout.positive and (sites := _without_grades(y, table.sites[rows])):
        yield (
            f"{shown(layout.main)} has just two values at {quoted(sites)}, and more elsewhere. If it is a yes or no "
            "there, list every value that counts as the event, with positive=[…]."
        )
    for name in (*layout.features, *layout.adjust):
        if name in table.no_features:
            yield (
                f"{shown(name)} looks like {table.no_features[name].value}, and was used all the same because you "
                "named it. It can tell the sites or the rows apart, and so decide the answer."
            )
        elif is_copy_of_outcome(table.columns[name][rows], y, is_class):
            yield (
                f"{shown(name)} looks like a copy of the outcome {shown(layout.main)}, and was used all the same "
                "because you named it. It gives the outcome away."
            )


def _without_grades(y: Floats, sites: Objects) -> list[str]:
    """The sites that use two values of a graded outcome, where the others often use more."""
    if not 2 < len(np.unique(y)) <= _MOST_GRADES:
        return []
    counts = pd.crosstab(sites, y)
    elsewhere = counts.sum() - counts
    shared = elsewhere[counts > 0].sum(axis=1) / elsewhere.sum(axis=1)
    is_odd = ((counts > 0).sum(axis=1) == 2) & (shared <= 0.75) & (shared ** counts.sum(axis=1) < _UNLIKELY)
    return list(counts.index[is_odd])


def is_copy_of_outcome(column: Column, y: Floats, is_class: bool) -> bool:
    """Whether this feature alone all but settles the outcome."""
    settles = _settles_class if is_class else _settles_number
    return len(y) >= _LEAST_FOR_A_COPY and settles(pd.Series(column), y)


def _settles_class(values: pd.Series, y: Floats) -> bool:
    """By its few values, by being missing, or by a threshold."""
    misses_of_a_guess = len(y) - pd.Series(y).value_counts().max()
    if misses_of_a_guess < 5:
        return False
    candidates = [values.isna().to_numpy()]
    if values.nunique() <= len(y) / 10:
        candidates.append(pd.factorize(values)[0])
    if pd.api.types.is_numeric_dtype(values):
        candidates += [(values >= values[y == label].min()).to_numpy() for label in np.unique(y)[[0, -1]]]
    hits = (pd.Series(y).groupby([groups, y]).size().groupby(level=0).max().sum() for groups in candidates)
    return bool(len(y) - max(hits) <= misses_of_a_guess / 50)


def _settles_number(values: pd.Series, y: Floats) -> bool:
    """By rising or falling with it, or by words that stand for its values."""
    known = values.notna().to_numpy()
    if known.sum() < _LEAST_FOR_A_COPY or values.nunique() < 2 or np.ptp(y[known]) == 0:
        return False
    if pd.api.types.is_numeric_dtype(values):
        ranks = values[known].rank(), pd.Series(y[known]).rank()
        return bool(abs(np.corrcoef(*ranks)[0, 1]) > 0.999)
    return bool(values.nunique() <= len(y) / 10 and pd.Series(y).groupby(values, observed=True).nunique().max() == 1)
