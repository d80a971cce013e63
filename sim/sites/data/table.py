"""A user's files or DataFrame as typed columns, with each row's site."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from sim.sites.data.layout import MAX_FEATURES, Layout
from sim.support.checks import InputError, shown
from sim.support.numeric import Floats, Objects
from sim.support.tables.columns import Columns, Wanted, check_rows, folded, from_frame, texts_of
from sim.support.tables.files import find_files, passed_over, read_file, stem
from sim.support.tables.numbers import MISSING, is_words, read_numbers, reading

_EVENTS = ("1", "true", "yes", "y", "t", "positive", "pos", "present", "event", "dead", "died", "death")


Column: TypeAlias = Floats | pd.Categorical
DataSource: TypeAlias = pd.DataFrame | str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class SiteTable:
    """A column is floats with NaN where one is missing, or a `Categorical`. A missing site is an empty text."""

    sites: Objects
    columns: dict[str, Column]
    left_out: Counter[str]
    passed_over: list[str]


def read_table(data: DataSource, layout: Layout, *, all_columns: bool = False, needs_sites: bool = True) -> SiteTable:
    """With `all_columns`, those that have no other role are read too."""
    paths = [] if isinstance(data, pd.DataFrame) else find_files(data)
    if needs_sites and layout.site is None and len(paths) < 2:
        raise InputError("give site, the column that names each row's site; or give one file for each site")
    wanted = Wanted([*filter(None, [layout.site]), *layout.values], rest=all_columns)
    tables = [] if paths else [from_frame("the table", data, wanted)]
    for path in paths:
        tables.append(read_file(path, wanted, layout.form))
        # The first file says which columns the others must have.
        wanted = Wanted(list(tables[0].cells))
        check_rows("data", sum(len(table.lines) for table in tables))
        if not tables[-1].lines:
            raise InputError(f"{tables[-1].source} has a header but no rows")
    every = list(tables[0].cells)
    names = [name for name in every if name != layout.site]
    if len(names) > MAX_FEATURES + 1:
        raise InputError(
            f"the data has {len(names) - 1} other columns, and the limit is {MAX_FEATURES}. Choose with features=[…]"
        )
    if strays := [name for name in layout.categories if folded(name) not in map(folded, names)]:
        raise InputError(f"categories names {shown(strays[0])}, which is not among the columns in use")
    codes = {name: layout.codes(name, every) for name in every}
    words = [name for name in names if _is_category(name, layout, tables, codes[name])]
    numbers = [
        read_numbers(table, {n: codes[n] for n in names if n not in words}, layout.form.decimal) for table in tables
    ]
    for name in names:
        units = {table.units[name]: table.source for table in tables if name in table.units}
        if len(units) > 1:
            raise InputError(
                f"the units of column {shown(name)} are mixed between {' and '.join(list(units.values())[:2])}"
            )
    columns: dict[str, Column] = {}
    for name in names:
        if name in words:
            columns[name] = _category([cell for table in tables for cell in table.cells[name]], codes[name])
        else:
            columns[name] = np.concatenate([part[name] for part in numbers])
    left_out = sum((table.left_out for table in tables), Counter[str]())
    return SiteTable(_sites(tables, paths, layout.site, codes), columns, left_out, passed_over(data) if paths else [])


def _is_category(name: str, layout: Layout, tables: list[Columns], codes: list[str]) -> bool:
    if layout.summary:
        return False
    named = layout.is_category(name) or (name == layout.outcome and layout.positive is not None)
    return named or is_words((cell for table in tables for cell in table.cells[name]), codes)


def level_key(text: str) -> str | float:
    """Spellings of one level have one key: Yes and yes, or 1 and 1.0."""
    number = reading(folded(text), ".")
    return folded(text) if number is None else number


def _category(cells: list[object], codes: list[str]) -> pd.Categorical:
    """Among words, "none" is a level like "mild" or "severe"."""
    places, spellings = pd.factorize(np.array(texts_of(cells), dtype=object))
    gaps = {*(MISSING - {"none"}), *map(level_key, codes)}
    levels = dict[str | float, str]()
    for text in spellings:
        if level_key(text) not in gaps:
            levels.setdefault(level_key(text), text)
    order = {key: k for k, key in enumerate(sorted(levels, key=lambda key: (isinstance(key, str), key)))}
    numbers = np.array([order.get(level_key(text), -1) for text in spellings], dtype=np.int64)
    return pd.Categorical.from_codes(numbers[places], [levels[key] for key in order])


def _sites(tables: list[Columns], paths: list[Path], site: str | None, codes: dict[str, list[str]]) -> Objects:
    if site is None:
        return np.array(_file_names(paths) or [""], dtype=object).repeat([len(table.lines) for table in tables])
    places, names = pd.factorize(
        np.array([name for table in tables for name in texts_of(table.cells[site])], dtype=object)
    )
    gaps = set(map(folded, codes[site]))
    return np.asarray(np.array(["" if folded(name) in gaps else name for name in names], dtype=object)[places])


def _file_names(paths: list[Path]) -> list[str]:
    for names in (list(map(stem, paths)), [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(names)) == len(names):
            return names
    return list(map(str, paths))


def event_of(outcome: str, levels: list[str], positive: str | None) -> str:
    """The level that counts as the event: the one named, or one such as yes, or else the last."""
    if positive is None:
        return next((level for level in levels if folded(level) in _EVENTS), levels[-1])
    wanted = level_key(positive)
    for level in levels:
        if level_key(level) == wanted:
            return level
    raise InputError(
        f"positive={positive} is not a value of {shown(outcome)}, which has {', '.join(map(shown, levels[:10]))}"
    )
