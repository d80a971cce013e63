"""The usable rows of a user's table as numbers, with one record for each person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.sites.data.cautions import Cautions, cautions_of
from sim.sites.data.layout import MAX_FEATURES, Layout
from sim.sites.data.levels import as_levels, check_no_code_for_unknown, events_of
from sim.sites.data.rows import Needs, UsableRows, check_two_remain, usable_rows, without_small_sites
from sim.sites.data.source import DataSource, Source, read_source
from sim.sites.data.summaries import SummaryTable
from sim.sites.data.table import Column, SampledRows, SiteTable, typed_table
from sim.support.checks import InputError, shown
from sim.support.numeric import Floats, Ints, Objects


@dataclass(frozen=True)
class SiteRecords:
    """`event` is what a yes/no outcome counts as 1.

    Record k is of the site `site[k]`. It is a row, or with `patient` the mean of one person's rows. `y` is the outcome,
    and `x` and `z` are the features and the case mix, with a column for each term. A `summary` stands for those three.
    """

    layout: Layout
    rows: UsableRows
    summary: SummaryTable | None
    site: Ints
    y: Floats
    x: pd.DataFrame
    z: pd.DataFrame
    event: str | None
    cautions: Cautions


def gather(data: DataSource, layout: Layout) -> SiteRecords:
    source = read_source(data, layout)
    if layout.summary:
        return _large_summaries(source, layout)
    needs = Needs(layout.values, written=(*layout.features, *layout.adjust))
    table, small = without_small_sites(source, layout, needs)
    rows = usable_rows(table, needs, small)
    columns = {name: column[rows.usable] for name, column in table.columns.items()}
    x = _terms({name: columns[name] for name in layout.features}, len(rows.site))
    z = _terms({name: columns[name] for name in layout.adjust}, len(rows.site))
    if x.shape[1] + z.shape[1] > MAX_FEATURES:
        raise InputError(f"the categories make {x.shape[1] + z.shape[1]} terms in all, and the limit is {MAX_FEATURES}")
    y, event = _outcome(layout, columns[layout.main], table.sites[rows.usable])
    cautions = cautions_of(table, rows, y, event is not None)
    site = rows.site
    if table.patients is not None:
        # One who was seen at two sites counts once at each.
        patient = pd.factorize(table.patients[rows.usable])[0]
        person = pd.factorize(patient * len(rows.names) + rows.site)[0]
        site = pd.Series(rows.site).groupby(person).first().to_numpy()
        y = np.bincount(person, y) / np.bincount(person)
        x, z = x.groupby(person).mean(), z.groupby(person).mean()
    _check_no_few_apart(x.join(z), layout.min_size)
    return SiteRecords(table.layout, rows, None, site, y, x, z, event, cautions)


def _check_no_few_apart(terms: pd.DataFrame, min_size: int) -> None:
    """The slope of a column that is the same for nearly everyone rests on the records of the few others."""
    for name, count in (terms != terms.median()).sum().items():
        if count < min_size:
            raise InputError(
                f"{shown(name)} sets under {min_size} people apart (see min_size), so the results would give their "
                "records away. Leave it out"
            )


def _large_summaries(source: Source, layout: Layout) -> SiteRecords:
    """A row of totals counts the small sites too, so the whole table is checked before they go."""
    table, rows, summary = _summaries(source, layout, [])
    summary.check()
    if "n" in layout.summary:
        small = sorted(set(table.sites[table.columns[layout.summary["n"]] < layout.min_size]) - {""})
        check_two_remain(len({*rows.names, *small}), len(small), layout.min_size)
        table, rows, summary = _summaries(source.without(small), layout, small)
    event = layout.summary["events"] if {"n", "events"} == set(layout.summary) else None
    y = np.empty(0)
    none = _terms({}, len(rows.site))
    return SiteRecords(layout, rows, summary, rows.site, y, none, none, event, cautions_of(table, rows, y, False))


def _summaries(source: Source, layout: Layout, small: list[str]) -> tuple[SiteTable, UsableRows, SummaryTable]:
    table = typed_table(source, layout, all_columns=False)
    rows = usable_rows(table, Needs(layout.values), small)
    _check_one_row_each(rows, table.sample)
    columns = {role: table.columns[name][rows.usable] for role, name in layout.summary.items()}
    return table, rows, SummaryTable(rows.names, columns, layout.level)


def _check_one_row_each(rows: UsableRows, sample: SampledRows) -> None:
    counts = np.bincount(rows.site)
    if counts.max() == 1:
        return
    fault = (
        f"the site {shown(rows.names[counts.argmax()])} has {counts.max()} rows, but a summary has one for each site"
    )
    cells = sample.cells.astype(str)
    telling = [name for name in cells if not pd.MultiIndex.from_arrays([sample.sites, cells[name]]).has_duplicates]
    if not telling:
        raise InputError(fault)
    column = min(telling, key=lambda name: cells[name].nunique())
    values = ", ".join(map(shown, cells[column].unique()[:5]))
    raise InputError(f"{fault}. The column {shown(column)} tells them apart: keep the rows of one of {values}")


def _outcome(layout: Layout, column: Column, sites: Objects) -> tuple[Floats, str | None]:
    """The outcome as numbers, and for a yes/no outcome what counts as 1."""
    name = layout.main
    if isinstance(column, np.ndarray):
        values = np.unique(column)
        check_no_code_for_unknown(name, values)
        if np.isin(values, (0, 1)).all():
            return column, "1"
        if len(values) != 2:
            return column, None
        column = as_levels(column)
    column = column.remove_unused_categories()
    levels = list(column.categories)
    if len(levels) > 2 and not layout.positive:
        raise InputError(
            f"the outcome {shown(name)} is not a number, and has {len(levels)} values where a yes/no outcome has two: "
            f"{', '.join(map(shown, levels[:6]))}. Name the event with positive=, "
            "or list what means missing in missing=[…]"
        )
    events = events_of(name, column, layout.positive, sites)
    return column.isin(events).astype(float), " or ".join(events)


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
