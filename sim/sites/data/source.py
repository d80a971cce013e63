"""A user's files or DataFrame as cells, before any is read as a number or a category."""

import dataclasses
import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from sim.sites.data.kinds import names_a_person
from sim.sites.data.layout import Layout
from sim.support.checks import InputError, shown
from sim.support.numeric import Objects
from sim.support.tables.columns import Columns, Wanted, check_rows, folded, from_frame, text_of, texts_of
from sim.support.tables.files import find_files, passed_over, read_file, stem
from sim.support.tables.numbers import MISSING

DataSource: TypeAlias = pd.DataFrame | str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

MAX_SITES = 10_000
_END = r"([-+−]?\d*[.,]?\d+(?:e[-+]?\d+)?)"
# As in [0.41; 0.94], 0.41 to 0.94, or with the estimate first, 0.62 (0.41–0.94).
_INTERVAL = re.compile(rf"(?:{_END} ?(?=[\[(]))?[\[(]? ?{_END}(?: ?(?:[;,]|to) ?| [-–—] |[-–—]| ){_END} ?[\])]?")


class SourceTable(NamedTuple):
    """One file, with the site of each row and of each sampled row. A missing site is an empty text."""

    columns: Columns
    sites: Objects
    sampled_sites: Objects

    def without(self, sites: Collection[str]) -> "SourceTable":
        is_kept = ~pd.Series(self.sites).isin(sites).to_numpy()
        is_sampled = ~pd.Series(self.sampled_sites).isin(sites).to_numpy()
        assert self.columns.sample is not None
        columns = dataclasses.replace(
            self.columns,
            cells={name: list(compress(cells, is_kept)) for name, cells in self.columns.cells.items()},
            lines=list(compress(self.columns.lines, is_kept)),
            units={},
            sample=self.columns.sample[is_sampled],
        )
        return SourceTable(columns, self.sites[is_kept], self.sampled_sites[is_sampled])


class Source(NamedTuple):
    """`passed_over` names what a folder holds besides its tables."""

    tables: list[SourceTable]
    passed_over: list[str]

    @property
    def sites(self) -> Objects:
        return np.concatenate([table.sites for table in self.tables])

    def without(self, sites: Collection[str]) -> "Source":
        """As if these sites had never been in the data."""
        tables = [table.without(sites) for table in self.tables]
        return Source([table for table in tables if len(table.sites)], self.passed_over)


def read_source(data: DataSource, layout: Layout, *, all_columns: bool = False, needs_sites: bool = True) -> Source:
    """With `all_columns`, those that have no role are read too."""
    paths = [] if isinstance(data, pd.DataFrame) else find_files(data)
    if needs_sites and layout.site is None and len(paths) < 2:
        raise InputError("give site, the column that names each row's site; or give one file for each site")
    wanted = Wanted(layout.required, rest=all_columns, of_records=True)
    if layout.outcome and not layout.patient and not layout.is_independent:
        wanted = wanted._replace(is_needed=names_a_person)
    tables = list(_read_files(paths, layout, wanted)) or [from_frame("the table", data, wanted)]
    for table in tables:
        for column, parts in layout.joined.items():
            _split_intervals(table, column, parts, layout.missing)
    names = _file_names(paths) or [""]
    with_sites = [_with_sites(table, name, layout) for table, name in zip(tables, names, strict=True)]
    source = Source(with_sites, passed_over(data) if paths else [])
    if (sites := len(set(source.sites) - {""})) > MAX_SITES:
        raise InputError(f"the data has {sites:,} sites, and the limit is {MAX_SITES:,}. Does site name patients?")
    return source


def _read_files(paths: list[Path], layout: Layout, wanted: Wanted) -> Iterator[Columns]:
    """One of several files may lack a feature, as long as another has it."""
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


def _split_intervals(table: Columns, column: str, parts: list[str], missing: Sequence[str]) -> None:
    """Put a column for each of the `parts` in the place of one that holds whole intervals."""
    gaps = MISSING.union(map(folded, missing))
    table.cells |= {part: [] for part in parts}
    for row, cell in enumerate(table.cells.pop(column)):
        text = folded(text_of(cell))
        found = _INTERVAL.fullmatch(text)
        numbers = found.groups()[-len(parts) :] if found else (None,) * len(parts)
        if None in numbers and text not in gaps:
            form = "0.62 [0.41; 0.94]" if len(parts) == 3 else "[0.41; 0.94]"
            raise InputError(
                f"{table.place(row)}, has {shown(cell)} in column {shown(column)}, which is not like {form}"
            )
        for part, number in zip(parts, numbers, strict=True):
            table.cells[part].append(number)


def _with_sites(table: Columns, file_name: str, layout: Layout) -> SourceTable:
    assert table.sample is not None
    if layout.site is None:
        name = np.array([file_name], dtype=object)
        return SourceTable(table, name.repeat(len(table.lines)), name.repeat(len(table.sample)))
    gaps = layout.site_codes
    sampled = table.sample.rename(columns=folded)[folded(layout.site)].tolist()
    return SourceTable(table, labels(table.cells[layout.site], gaps), labels(sampled, gaps))


def labels(cells: list[object], gaps: Collection[str]) -> Objects:
    """A column of names, with an empty text for those that mean missing."""
    places, names = pd.factorize(np.array(texts_of(cells), dtype=object))
    missing = set(map(folded, gaps))
    return np.asarray(np.array(["" if folded(name) in missing else name for name in names], dtype=object)[places])


def _file_names(paths: list[Path]) -> list[str]:
    for names in (list(map(stem, paths)), [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(names)) == len(names):
            return names
    return list(map(str, paths))
