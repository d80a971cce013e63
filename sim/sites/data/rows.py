"""Which rows of a user's table can be used, and at which sites."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.sites.data.table import SiteTable
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Ints, Objects
from sim.support.tables.columns import folded

MAX_SITES = 10_000
_TOTALS = ("total", "totals", "grand total", "sum", "overall", "all sites")


@dataclass(frozen=True)
class UsableRows:
    """Usable row k is of the site `names[site[k]]`. `emptied` names the sites with no usable row.

    `levels` has the values of each column that is a category, and `lacking` the files that lack a column.
    """

    names: list[str]
    site: Ints
    usable: Flags
    left_out: dict[str, int]
    emptied: list[str]
    passed_over: list[str]
    levels: dict[str, list[str]]
    lacking: dict[str, list[str]]


def usable_rows(table: SiteTable, needed: list[str], sites: Objects | None = None) -> UsableRows:
    """Those that have a site, a patient if there is such a column, and the `needed` columns."""
    labels = table.sites if sites is None else sites
    left_out = table.left_out.copy()
    usable = np.ones(len(labels), dtype=bool)
    gaps = {
        "the site is missing": labels == "",
        **{f"{name} is missing": pd.isna(table.columns[name]) for name in needed},
    }
    if table.patients is not None:
        gaps["the patient is missing"] = table.patients == ""
    for reason, gap in gaps.items():
        left_out[reason] += int((gap & usable).sum())
        usable &= ~gap
    site, names = pd.factorize(labels[usable])
    kept = {"", *names}
    emptied = [name for name in pd.unique(labels[~usable]) if name not in kept]
    levels = {
        name: list(cells.categories) for name, cells in table.columns.items() if isinstance(cells, pd.Categorical)
    }
    rows = UsableRows(list(names), site, usable, dict(+left_out), emptied, table.passed_over, levels, table.lacking)
    _check_sites(rows)
    return rows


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
