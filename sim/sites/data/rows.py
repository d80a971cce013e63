"""Which rows of a user's table can be used, and at which sites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.sites.data.kinds import check_no_repeats
from sim.sites.data.layout import Layout
from sim.sites.data.source import Source
from sim.sites.data.table import SiteTable, typed_table
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Ints, Objects
from sim.support.tables.columns import folded

_POOLING = "(sub ?)?totals?|sum|summary|overall|pooled|combined|all|average|effects?|model|prediction|meta ?analysis"
_BESIDE = (
    "grand|weighted|random|fixed|common|equal|re|fe|ee|ce|d l|m h|i v|dl|mh|iv|reml|for|of|studies|trials|sites|"
    "hospitals|centres|centers|subgroup|estimate|result|mean|size|interval|ratio|odds|risk|or|rr|hr|md|smd|9[059]|ci"
)
_TOTAL = re.compile(rf"(({_BESIDE}) )*({_POOLING})( ({_POOLING}|{_BESIDE}))*|random|fixed")


@dataclass(frozen=True)
class UsableRows:
    """Usable row k is of the site `names[site[k]]`.

    `small` names the sites that have too few people, whose rows are in no count. `emptied` names any other that has
    no usable row.
    """

    names: list[str]
    site: Ints
    usable: Flags
    left_out: dict[str, int]
    emptied: list[str]
    small: list[str]


class Needs(NamedTuple):
    """The columns that a usable row has filled, those whose categories get a slope, and whether to read all."""

    filled: Sequence[str]
    written: Sequence[str] = ()
    all_columns: bool = False


def without_small_sites(source: Source, layout: Layout, needs: Needs) -> tuple[SiteTable, list[str]]:
    """The records of the sites that have `min_size` usable people, and the names of the others.

    It takes a typed table to count usable people, and a small site must have no say in the types. So the rest is typed
    afresh whenever a site goes.
    """
    small: list[str] = []
    counts = pd.Series(source.sites).value_counts()
    table = None
    while (too_few := _too_few(counts, layout.min_size)) or table is None:
        if too_few:
            small += too_few
            source = source.without(too_few)
        table = typed_table(source, layout, needs.all_columns)
        usable, _ = _usable(table, needs, table.sites)
        counts = head_counts(table, table.sites, usable).reindex(pd.unique(table.sites), fill_value=0)
    if table.layout.patient is None and not layout.is_independent:
        check_no_repeats(table.sample.cells, table.sample.sites)
    return table, sorted(small)


def _too_few(counts: pd.Series, min_size: int) -> list[str]:
    counts = counts.drop("", errors="ignore")
    too_few = list(counts.index[counts < min_size]) if min_size > 1 else []
    check_two_remain(len(counts), len(too_few), min_size)
    return too_few


def check_two_remain(sites: int, small: int, min_size: int) -> None:
    if small and sites - small < 2:
        raise InputError(
            f"it takes two sites to see how sites differ, and {small:,} of {sites:,} are left out because they have "
            f"usable records of under {min_size} people (see min_size)"
        )


def head_counts(table: SiteTable, groups: Objects, rows: Flags) -> pd.Series:
    """The number of people in each group, among these rows."""
    if table.patients is None:
        return pd.Series(groups[rows]).value_counts(sort=False)
    return pd.Series(table.patients[rows]).groupby(groups[rows], sort=False).nunique()


def usable_rows(table: SiteTable, needs: Needs, small: list[str], sites: Objects | None = None) -> UsableRows:
    """Those that have a site, a patient if there is such a column, and what else is needed."""
    labels = table.sites if sites is None else sites
    usable, left_out = _usable(table, needs, labels)
    site, names = pd.factorize(labels[usable])
    kept = {"", *names}
    emptied = [name for name in pd.unique(labels[~usable]) if name not in kept]
    rows = UsableRows(list(names), site, usable, left_out, emptied, small)
    _check_sites(rows)
    return rows


def _usable(table: SiteTable, needs: Needs, sites: Objects) -> tuple[Flags, dict[str, int]]:
    """Which rows are usable, and how many are not for each reason."""
    left_out = table.left_out.copy()
    usable = np.ones(len(sites), dtype=bool)
    for reason, gap in _gaps(table, needs, sites):
        left_out[reason] += int((gap & usable).sum())
        usable &= ~gap
    while rare := next(_rare_categories(table, needs, usable), None):
        reason, gap = rare
        left_out[reason] += int(gap.sum())
        usable &= ~gap
    return usable, dict(+left_out)


def _gaps(table: SiteTable, needs: Needs, sites: Objects) -> Iterator[tuple[str, Flags]]:
    yield "the site is missing", sites == ""
    summary = table.layout.summary
    for name in needs.filled:
        gap = pd.isna(table.columns[name])
        if "mean" in summary and name in (summary.get("sd"), summary.get("se")):
            # A site of one record has no spread.
            gap &= table.columns[summary["n"]] != 1
        yield f"{name} is missing", gap
    if table.patients is not None:
        yield "the patient is missing", table.patients == ""


def _rare_categories(table: SiteTable, needs: Needs, usable: Flags) -> Iterator[tuple[str, Flags]]:
    """The name and the coefficient of a category that few people have would give their records away."""
    least = table.layout.min_size
    for name in needs.written:
        if isinstance(column := table.columns[name], pd.Categorical):
            counts = head_counts(table, column.codes, usable)
            if (is_rare := usable & np.isin(column.codes, counts.index[counts < least])).any():
                yield f"under {least} people have that value of {name}", is_rare


def _check_sites(rows: UsableRows) -> None:
    if len(rows.names) < 2:
        reasons = "".join(f". {count:,} rows were left out because {reason}" for reason, count in rows.left_out.items())
        count = f"a single site, {shown(rows.names[0])}" if rows.names else "no usable row"
        raise InputError(f"the data has {count}, and it takes two sites to see how sites differ{reasons}")
    for name, size in zip(rows.names, np.bincount(rows.site), strict=True):
        if size == 1 and _is_total(name):
            raise InputError(
                f"the site {shown(name)} looks like a row of totals or a pooled estimate, so the other rows would "
                "count twice. Remove that row, or rename the site"
            )


def _is_total(name: str) -> bool:
    """As in Total (95% CI) or RE Model for All Studies, but not Total Care Clinic or Overall 1998."""
    words = re.findall(r"[^\W_]+", re.split(r"[(\[,:]", folded(name))[0])
    return bool(_TOTAL.fullmatch(" ".join(words)) or re.search(r"\bsub ?totals?\b", " ".join(words)))
