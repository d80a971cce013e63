"""The usable rows of a user's table, by site, as numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.sites.data.layout import MAX_FEATURES, Layout
from sim.sites.data.table import Column, DataSource, SiteTable, event_of, read_table
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Floats, Ints, Objects
from sim.support.tables.columns import folded

MAX_SITES = 10_000
_TOTALS = ("total", "totals", "grand total", "sum", "overall", "all sites")


@dataclass(frozen=True)
class UsableRows:
    """Usable row k is of the site `names[site[k]]`. `emptied` names the sites with no usable row.

    `levels` has the values of each column that is a category.
    """

    names: list[str]
    site: Ints
    usable: Flags
    left_out: dict[str, int]
    emptied: list[str]
    passed_over: list[str]
    levels: dict[str, list[str]]


@dataclass(frozen=True)
class SiteRecords:
    """`numbers` has the columns that were numbers, by name. `event` is the value that a yes/no outcome counts as 1.

    With records, `y` is the outcome, and `x` and `z` the features and the case mix, with a column for each term.
    """

    layout: Layout
    rows: UsableRows
    numbers: dict[str, Floats]
    y: Floats
    x: pd.DataFrame
    z: pd.DataFrame
    event: str | None


def usable_rows(table: SiteTable, needed: list[str], sites: Objects | None = None) -> UsableRows:
    """Those that have a site and the `needed` columns."""
    labels = table.sites if sites is None else sites
    left_out = table.left_out.copy()
    usable = np.ones(len(labels), dtype=bool)
    gaps = {
        "the site is missing": labels == "",
        **{f"{name} is missing": pd.isna(table.columns[name]) for name in needed},
    }
    for reason, gap in gaps.items():
        left_out[reason] += int((gap & usable).sum())
        usable &= ~gap
    site, names = pd.factorize(labels[usable])
    kept = {"", *names}
    emptied = [name for name in pd.unique(labels) if name not in kept]
    levels = {
        name: list(cells.categories) for name, cells in table.columns.items() if isinstance(cells, pd.Categorical)
    }
    rows = UsableRows(list(names), site, usable, dict(+left_out), emptied, table.passed_over, levels)
    _check_sites(rows)
    return rows


def gather(data: DataSource, layout: Layout) -> SiteRecords:
    table = read_table(data, layout)
    # A site of one record has no standard deviation, so a summary's third column is checked later.
    rows = usable_rows(table, layout.values[:2] if layout.summary else layout.values)
    columns = {name: column[rows.usable] for name, column in table.columns.items()}
    numbers = {name: column for name, column in columns.items() if isinstance(column, np.ndarray)}
    x = _terms({name: columns[name] for name in layout.features}, len(rows.site))
    z = _terms({name: columns[name] for name in layout.adjust}, len(rows.site))
    if x.shape[1] + z.shape[1] > MAX_FEATURES:
        raise InputError(f"the categories make {x.shape[1] + z.shape[1]} terms in all, and the limit is {MAX_FEATURES}")
    if layout.outcome is None:
        if (counts := np.bincount(rows.site)).max() > 1:
            raise InputError(
                f"the site {shown(rows.names[counts.argmax()])} has {counts.max()} rows, "
                "but a summary has one for each site"
            )
        return SiteRecords(layout, rows, numbers, np.empty(0), x, z, layout.summary.get("events"))
    y, event = _outcome(layout.outcome, columns[layout.outcome], layout.positive)
    return SiteRecords(layout, rows, numbers, y, x, z, event)


def _outcome(name: str, column: Column, positive: str | None) -> tuple[Floats, str | None]:
    """The outcome as numbers; and for a yes/no outcome, the value that counts as 1."""
    if isinstance(column, np.ndarray):
        return column, "1" if np.isin(column, (0, 1)).all() else None
    levels = list(column.remove_unused_categories().categories)
    if len(levels) > 2 and positive is None:
        raise InputError(
            f"the outcome {shown(name)} is not a number, and has {len(levels)} values where a yes/no outcome has two: "
            f"{', '.join(map(shown, levels[:6]))}. Name the event with positive=, "
            "or list what means missing in missing=[…]"
        )
    event = event_of(name, levels, positive)
    return np.asarray(column == event, dtype=float), event


def _terms(columns: dict[str, Column], rows: int) -> pd.DataFrame:
    """A category has a term for each level but its first."""
    terms: dict[str, Floats] = {}
    for name, column in columns.items():
        levels = [] if isinstance(column, np.ndarray) else list(column.remove_unused_categories().categories)
        if len(levels) > MAX_FEATURES + 1:
            raise InputError(
                f"the category {shown(name)} has {len(levels):,} values, and the limit is {MAX_FEATURES + 1}"
            )
        if len(levels) == 1 or (not levels and np.ptp(column) == 0):
            raise InputError(f"the feature {shown(name)} is the same in every row; leave it out")
        if levels:
            terms |= {f"{name} = {level}": np.asarray(column == level, dtype=float) for level in levels[1:]}
        else:
            terms[name] = column
    return pd.DataFrame(terms, index=pd.RangeIndex(rows))


def _check_sites(rows: UsableRows) -> None:
    if len(rows.names) < 2:
        reasons = "".join(f". {count:,} rows were left out because {reason}" for reason, count in rows.left_out.items())
        count = f"a single site, {shown(rows.names[0])}" if rows.names else "no usable row"
        raise InputError(f"the data has {count}, and it takes two sites to see how sites differ{reasons}")
    if len(rows.names) > MAX_SITES:
        raise InputError(
            f"the data has {len(rows.names):,} sites, and the limit is {MAX_SITES:,}. Does the site column "
            "name patients?"
        )
    for name, size in zip(rows.names, np.bincount(rows.site), strict=True):
        if size == 1 and folded(name).rstrip(":") in _TOTALS:
            raise InputError(f"the site {shown(name)} looks like a row of totals. Remove that row, or rename the site")
