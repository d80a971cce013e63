"""Signs that a user's table was not read as it was meant. Those that quote a cell are kept apart, for no file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from sim.sites.data.levels import loose_key
from sim.sites.data.rows import UsableRows
from sim.sites.data.table import SiteTable
from sim.support.checks import shown
from sim.support.lists import names
from sim.support.numeric import Flags, Floats, Ints
from sim.support.tables.columns import folded
from sim.support.tables.numbers import MISSING

_MOST_QUOTED = 5
# 0, -1, -9, and runs such as 99, -999999, 9998, 777 or 999.9.
_USUAL_CODE = re.compile(r"0|-[1-9]|-?(9+[0-9]|8{2,}|7{2,}|6{3,})(\.9+)?")
# How many standard deviations from the other values make one stand out.
_FAR_FOR_A_CODE = 3
_FAR_AMONG_FEW_VALUES = 20
_FAR_FOR_ANY_VALUE = 50


def quoted(texts: Sequence[str]) -> str:
    """The first few of a user's names, each in quotes."""
    return names(list(map(shown, texts)), _MOST_QUOTED)


def reading_cautions(table: SiteTable, rows: UsableRows, confidential: list[str]) -> Iterator[str]:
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


def confidential_cautions(table: SiteTable, rows: Flags | Ints) -> Iterator[str]:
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
    codes = [value for value in (*values[:3], *values[-3:]) if _USUAL_CODE.fullmatch(f"{value:.15g}")]
    far_for_a_code = _FAR_FOR_A_CODE if len(values) >= 5 else _FAR_AMONG_FEW_VALUES
    for value in (*codes, values[0], values[-1]):
        rest = column[~np.isin(column, [value, *codes])]
        if len(np.unique(rest)) > 1 and not rest.min() < value < rest.max():
            far = far_for_a_code if value in codes else _FAR_FOR_ANY_VALUE
            if abs(rest - value).min() > far * rest.std():
                yield value
