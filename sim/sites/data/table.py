"""A user's files or DataFrame as typed columns, with each row's site."""

import dataclasses
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd

from sim.sites.data.kinds import NoFeature, kind_of, patient_column
from sim.sites.data.layout import MAX_FEATURES, Layout
from sim.sites.data.levels import category, check_one_coding
from sim.sites.data.source import Source, labels
from sim.support.checks import InputError, shown
from sim.support.numeric import Floats, Objects
from sim.support.tables.columns import SAMPLE_HEAD, Columns, folded
from sim.support.tables.numbers import MISSING, is_words, read_numbers

# An outcome with more different cells than this is no yes or no, however it is spelt.
_MOST_SPELLINGS = 12

Column: TypeAlias = Floats | pd.Categorical


@dataclass(frozen=True)
class SampledRows:
    """Some rows as they were written, in every column but those of the site, the patient and the outcome."""

    cells: pd.DataFrame
    sites: Objects

    def kind_of(self, name: str) -> NoFeature | None:
        found = [column for column in self.cells if folded(column) == folded(name)]
        return kind_of(name, self.cells[found[0]], self.sites) if found else None


@dataclass(frozen=True)
class SiteTable:
    """A column is floats with NaN where one is missing, or a `Categorical`. A missing site or patient is an empty text.

    `no_features` has the identifiers and dates: those that the user chose are among `columns`, and the others are
    not. `lacking` names, for each column, the files that do not have it. `layout` has the column that was
    found to name the patients, if the user gave none.
    """

    layout: Layout
    sites: Objects
    patients: Objects | None
    columns: dict[str, Column]
    sample: SampledRows
    no_features: dict[str, NoFeature]
    lacking: dict[str, list[str]]
    left_out: Counter[str]
    passed_over: list[str]


def typed_table(source: Source, layout: Layout, all_columns: bool) -> SiteTable:
    """With `all_columns`, those that have no role are kept too, but for identifiers and dates."""
    tables = [dataclasses.replace(table.columns) for table in source.tables]
    lacking = _align(tables)
    every = list(tables[0].cells)
    codes = {name: layout.codes(name, every) for name in every}

    def as_labels(name: str) -> Objects:
        return labels([cell for table in tables for cell in table.cells[name]], [*codes[name], *MISSING])

    others = [name for name in every if name not in (*layout.required, *layout.values)]
    if layout.patient is None and not layout.is_independent:
        layout = dataclasses.replace(layout, patient=patient_column(others, as_labels), patient_was_found=True)
    sample = _sample(source, layout)
    names = [name for name in every if name in layout.values or (all_columns and name in others)]
    names = [name for name in names if name != layout.patient]
    candidates = [] if layout.summary else [name for name in names if name != layout.outcome]
    no_features = {name: kind for name in candidates if not layout.is_category(name) and (kind := sample.kind_of(name))}
    names = [name for name in names if name in layout.values or name not in no_features]
    _check_names(names, layout)
    columns = _typed(tables, names, layout, codes)
    patients = None if layout.patient is None else as_labels(layout.patient)
    left_out = sum((table.left_out for table in tables), Counter[str]())
    return SiteTable(
        layout, source.sites, patients, columns, sample, no_features, lacking, left_out, source.passed_over
    )


def _align(tables: list[Columns]) -> dict[str, list[str]]:
    """Give all tables the same columns under the same names, blank where one lacks them. Returns which did."""
    names: dict[str, str] = {}
    for table in tables:
        for name in table.cells:
            names.setdefault(folded(name), name)
    lacking: dict[str, list[str]] = {}
    if len(tables) == 1:
        return lacking
    for table in tables:
        own = {folded(name): cells for name, cells in table.cells.items()}
        for key in names.keys() - own.keys():
            lacking.setdefault(names[key], []).append(table.source)
            own[key] = [None] * len(table.lines)
        table.cells = {name: own[key] for key, name in names.items()}
    return dict(sorted(lacking.items()))


def _check_names(names: list[str], layout: Layout) -> None:
    if len(names) > MAX_FEATURES + 1:
        raise InputError(
            f"the data has {len(names) - 1} other columns, and the limit is {MAX_FEATURES}. Choose with features=[…]"
        )
    if strays := [name for name in layout.categories if folded(name) not in map(folded, names)]:
        raise InputError(f"categories names {shown(strays[0])}, which is not among the columns in use")


def _typed(tables: list[Columns], names: list[str], layout: Layout, codes: dict[str, list[str]]) -> dict[str, Column]:
    if layout.outcome and not layout.positive:
        _check_spellings(tables, layout.outcome, codes[layout.outcome])
    columns: dict[str, Column] = {}
    for name in names:
        if _is_category(name, layout, tables, codes[name]):
            columns[name] = category([cell for table in tables for cell in table.cells[name]], codes[name])
    numeric = {name: codes[name] for name in names if name not in columns}
    numbers = [read_numbers(table, numeric, layout.form.decimal) for table in tables]
    for name in numeric:
        units = {table.units[name]: table.source for table in tables if name in table.units}
        if len(units) > 1:
            raise InputError(
                f"the units of column {shown(name)} are mixed between {' and '.join(list(units.values())[:2])}"
            )
        columns[name] = np.concatenate([part[name] for part in numbers])
    return {name: columns[name] for name in names}


def _check_spellings(tables: list[Columns], outcome: str, codes: list[str]) -> None:
    """An outcome of few different cells may be a yes or no, which must then have one coding."""
    spellings: set[object] = set()
    for cell in chain.from_iterable(table.cells[outcome] for table in tables):
        spellings.add(cell)
        if len(spellings) > _MOST_SPELLINGS:
            return
    if any(isinstance(cell, str) for cell in spellings):
        levels = category(sorted(spellings, key=str), codes)
        check_one_coding(outcome, list(levels.categories))


def _is_category(name: str, layout: Layout, tables: list[Columns], codes: list[str]) -> bool:
    if layout.summary:
        return False
    named = layout.is_category(name) or (name == layout.outcome and bool(layout.positive))
    return named or is_words((cell for table in tables for cell in table.cells[name]), codes)


def _sample(source: Source, layout: Layout) -> SampledRows:
    """The tables' own samples, cut short where there are many."""
    most = max(10 * SAMPLE_HEAD // len(source.tables), 10)
    spellings: dict[str, str] = {}
    parts = []
    for table in source.tables:
        sample = table.columns.sample
        assert sample is not None
        parts.append(sample.head(most).rename(columns=lambda name: spellings.setdefault(folded(name), name)))
    cells = pd.concat(parts, ignore_index=True).astype(object)
    cells = cells.where(cells.notna(), None)
    roles = {folded(name) for name in (layout.site, layout.patient, layout.outcome, *layout.summary.values()) if name}
    plain = [name for name in cells if folded(name) not in roles and cells[name].map(pd.api.types.is_scalar).all()]
    return SampledRows(cells[plain], np.concatenate([table.sampled_sites[:most] for table in source.tables]))
