"""A user's files or DataFrame as typed columns, with each row's site."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from sim.sites.data.kinds import NoFeature, kind_of
from sim.sites.data.layout import MAX_FEATURES, Layout
from sim.sites.data.levels import category, check_one_coding
from sim.support.checks import InputError, shown
from sim.support.numeric import Floats, Objects
from sim.support.tables.columns import SAMPLE_HEAD, Columns, Wanted, check_rows, folded, from_frame, texts_of
from sim.support.tables.files import find_files, passed_over, read_file, stem
from sim.support.tables.numbers import MISSING, is_words, read_numbers

# An outcome with more different cells than this is no yes or no, however it is spelt.
_MOST_SPELLINGS = 12

Column: TypeAlias = Floats | pd.Categorical
DataSource: TypeAlias = pd.DataFrame | str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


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
    not. `lacking` names, for each column, the files that do not have it.
    """

    sites: Objects
    patients: Objects | None
    columns: dict[str, Column]
    sample: SampledRows
    no_features: dict[str, NoFeature]
    lacking: dict[str, list[str]]
    left_out: Counter[str]
    passed_over: list[str]


def read_table(data: DataSource, layout: Layout, *, all_columns: bool = False, needs_sites: bool = True) -> SiteTable:
    """With `all_columns`, those that have no other role are read too, but for identifiers and dates."""
    paths = [] if isinstance(data, pd.DataFrame) else find_files(data)
    if needs_sites and layout.site is None and len(paths) < 2:
        raise InputError("give site, the column that names each row's site; or give one file for each site")
    tables = list(_read_files(paths, layout, all_columns)) or [
        from_frame("the table", data, _wanted(layout, all_columns))
    ]
    lacking = _align(tables)
    every = list(tables[0].cells)
    codes = {name: layout.codes(name, every) for name in every}
    sample = _sample(tables, paths, layout)
    names = [name for name in every if name not in (layout.site, layout.patient)]
    candidates = [] if layout.summary else [name for name in names if name != layout.outcome]
    no_features = {name: kind for name in candidates if not layout.is_category(name) and (kind := sample.kind_of(name))}
    names = [name for name in names if name in layout.values or name not in no_features]
    _check_names(names, layout)
    columns = _typed(tables, names, layout, codes, no_features)

    sites = _file_sites(tables, paths) if layout.site is None else _labels(tables, layout.site, codes[layout.site])
    patients = None if layout.patient is None else _labels(tables, layout.patient, [*codes[layout.patient], *MISSING])
    left_out = sum((table.left_out for table in tables), Counter[str]())
    return SiteTable(
        sites, patients, columns, sample, no_features, lacking, left_out, passed_over(data) if paths else []
    )


def _wanted(layout: Layout, all_columns: bool) -> Wanted:
    return Wanted([*filter(None, [layout.site, layout.patient]), *layout.values], rest=all_columns, of_records=True)


def _read_files(paths: list[Path], layout: Layout, all_columns: bool) -> Iterator[Columns]:
    """One of several files may lack a feature, as long as another has it."""
    wanted = _wanted(layout, all_columns)
    optional = [*layout.features, *layout.adjust] if len(paths) > 1 else []
    lenient = wanted._replace(required=[name for name in wanted.required if name not in optional], optional=optional)
    unseen = set(optional)
    rows = 0
    for path in paths:
        table = read_file(path, lenient, layout.form)
        unseen -= set(table.cells)
        rows += len(table.lines)
        check_rows("data", rows, wanted)
        if not table.lines:
            raise InputError(f"{table.source} has a header but no rows")
        yield table
    if unseen:
        # This raises the usual error, with the file's columns and the likeliest spelling.
        read_file(paths[0], wanted._replace(required=[*lenient.required, *sorted(unseen)]), layout.form)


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


def _typed(
    tables: list[Columns],
    names: list[str],
    layout: Layout,
    codes: dict[str, list[str]],
    no_features: dict[str, NoFeature],
) -> dict[str, Column]:
    if layout.outcome and not layout.positive:
        _check_spellings(tables, layout.outcome, codes[layout.outcome])
    columns: dict[str, Column] = {}
    for name in names:
        if _is_category(name, layout, tables, codes[name]):
            columns[name] = levels = category([cell for table in tables for cell in table.cells[name]], codes[name])
            if no_features.get(name) is NoFeature.DATE and len(levels.categories) > MAX_FEATURES * 2:
                raise InputError(f"the feature {shown(name)} is a date. Leave it out, or give it as a number of days")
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


def _sample(tables: list[Columns], paths: list[Path], layout: Layout) -> SampledRows:
    """The tables' own samples, cut short where there are many."""
    most = max(10 * SAMPLE_HEAD // len(tables), 10)
    spellings: dict[str, str] = {}
    parts = []
    for table in tables:
        assert table.sample is not None
        parts.append(table.sample.head(most).rename(columns=lambda name: spellings.setdefault(folded(name), name)))
    cells = pd.concat(parts, ignore_index=True).astype(object)
    cells = cells.where(cells.notna(), None)
    if layout.site is None:
        sites = np.array(_file_names(paths) or [""], dtype=object).repeat(list(map(len, parts)))
    else:
        sites = np.array(texts_of(cells[spellings[folded(layout.site)]].tolist()), dtype=object)
    roles = {folded(name) for name in (layout.site, layout.patient, layout.outcome, *layout.summary.values()) if name}
    plain = [name for name in cells if folded(name) not in roles and cells[name].map(pd.api.types.is_scalar).all()]
    return SampledRows(cells[plain], sites)


def _labels(tables: list[Columns], column: str, gaps: list[str]) -> Objects:
    """A column of names, with an empty text for those that mean missing."""
    texts = np.concatenate([np.array(texts_of(table.cells[column]), dtype=object) for table in tables])
    places, names = pd.factorize(texts)
    missing = set(map(folded, gaps))
    return np.asarray(np.array(["" if folded(name) in missing else name for name in names], dtype=object)[places])


def _file_sites(tables: list[Columns], paths: list[Path]) -> Objects:
    return np.array(_file_names(paths) or [""], dtype=object).repeat([len(table.lines) for table in tables])


def _file_names(paths: list[Path]) -> list[str]:
    for names in (list(map(stem, paths)), [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(names)) == len(names):
            return names
    return list(map(str, paths))
