"""Gather the usable rows of a user's files or DataFrame, by site."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.model.checks import Floats, InputError, Ints, choice, listed, shown
from sim.sites.columns import Columns, check_rows, folded, from_frame
from sim.sites.files import find_files, read_file
from sim.sites.numbers import read_numbers, reading

MAX_SITES, MAX_FEATURES = 2000, 50
# Spaces that look like a plain one, and marks that cannot be seen at all.
_UNSEEN = str.maketrans("\u00a0\u2007\u2009\u202f", "    ", "\u200b\u200e\u200f\u2060\ufeff")
_TOTALS = ("total", "totals", "grand total", "sum", "overall", "all sites")


@dataclass(frozen=True)
class Layout:
    """Which columns to use. `values` is the outcome and then any features; or else count, mean and sd."""

    site: str | None
    values: tuple[str, ...]
    summarised: bool
    missing: dict[str, list[str]]
    columns: list[str] | None
    decimal: str | None
    sheet: str | None

    @property
    def wanted(self) -> list[str]:
        return [*self.values] if self.site is None else [self.site, *self.values]


@dataclass(frozen=True)
class Records:
    """Row k is `values[k]`, of the site `names[site[k]]`. `emptied` names the sites with no usable row."""

    layout: Layout
    names: list[str]
    site: Ints
    values: Floats
    left_out: dict[str, int]
    emptied: list[str]


def make_layout(
    site: Any, outcome: Any, features: Any, summary: Any, missing: Any, columns: Any, decimal: Any, sheet: Any
) -> Layout:
    def texts(key: str, value: Any) -> list[str]:
        return [] if value is None or (isinstance(value, list) and not value) else list(map(str, listed(key, value)))

    if (outcome is None) == (summary is None):
        raise InputError(
            "give either outcome, the column to learn, or summary=[n,mean,sd], the columns of each site's "
            "count, mean and standard deviation"
        )
    values = texts("summary", summary) or [str(outcome), *texts("features", features)]
    if summary is not None and (len(values) != 3 or texts("features", features)):
        raise InputError("summary takes three columns (count, mean and standard deviation), and no features")
    if len(values) > MAX_FEATURES + 1:
        raise InputError(f"features has {len(values) - 1} columns; the limit is {MAX_FEATURES}")
    if len(set(every := texts("site", site) + values)) < len(every):
        raise InputError(f"the column {shown(Counter(every).most_common(1)[0][0])} is given for two roles")
    extra: dict[str, list[str]] = {name: [] for name in values}
    for entry in texts("missing", missing):
        column, _, code = entry.rpartition(":")
        named = [name for name in values if folded(name) == folded(column)]
        # A code such as 0 may mean missing in the outcome and be a true value of a feature.
        unnamed = values if reading(folded(entry), ".") is None else [values[summary is not None]]
        for name in named or unnamed:
            extra[name].append(code if named else entry)
    mark = None if decimal is None else choice("decimal", decimal, (".", ","))
    names = texts("columns", columns) or None
    return Layout(None if site is None else str(site), tuple(values), summary is not None, extra, names, mark, sheet)


def gather(data: Any, layout: Layout) -> Records:
    sites: list[str] = []
    parts, left_out = [], Counter[str]()
    for table, own in _tables(data, layout):
        sites += [own] * len(table.lines) if layout.site is None else _site_names(table.cells[layout.site])
        check_rows("data", len(sites))
        parts.append(np.column_stack(list(read_numbers(table, layout.missing, layout.decimal).values())))
        left_out += table.left_out
    values, labels = np.concatenate(parts), np.array(sites, dtype=object)
    usable = np.ones(len(values), dtype=bool)
    # A site of one record has no standard deviation, so a summary's third column is checked later.
    needed = layout.values[:2] if layout.summarised else layout.values
    gaps = {
        "the site is missing": labels == "",
        **{f"{name} is missing": np.isnan(values[:, k]) for k, name in enumerate(needed)},
    }
    for reason, gap in gaps.items():
        left_out[reason] += int((gap & usable).sum())
        usable &= ~gap
    site, names = pd.factorize(labels[usable])
    kept = {"", *names}
    emptied = [name for name in dict.fromkeys(sites) if name not in kept]
    found = Records(layout, list(names), site, values[usable], dict(+left_out), emptied)
    _check_sites(found)
    return found


def _tables(data: Any, layout: Layout) -> Iterator[tuple[Columns, str]]:
    """Each table, with the site that it stands for if it has no site column."""
    paths = [] if isinstance(data, pd.DataFrame) else find_files(data)
    if layout.site is None and len(paths) < 2:
        raise InputError("give site, the column that names each row's site; or give one file for each site")
    if not paths:
        yield from_frame("the table", data, layout.wanted), ""
    for path, name in zip(paths, _file_names(paths), strict=True):
        table = read_file(path, layout.wanted, layout.columns, layout.sheet)
        if not table.lines:
            raise InputError(f"{table.source} has a header but no rows")
        yield table, name


def _file_names(paths: list[Path]) -> list[str]:
    for names in ([path.stem for path in paths], [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(names)) == len(names):
            return names
    return list(map(str, paths))


def _site_names(cells: list[Any]) -> list[str]:
    def name(cell: Any) -> str:
        whole = isinstance(cell, float) and cell.is_integer()
        text = "" if cell is None else str(int(cell) if whole else cell)
        return unicodedata.normalize("NFC", text).translate(_UNSEEN).strip()

    names = {cell: name(cell) for cell in set(cells)}
    return [names[cell] for cell in cells]


def _check_sites(found: Records) -> None:
    if len(found.names) < 2:
        reasons = "".join(
            f". {count:,} rows were left out because {reason}" for reason, count in found.left_out.items()
        )
        count = f"a single site, {shown(found.names[0])}" if found.names else "no usable row"
        raise InputError(f"the data has {count}, and it takes two sites to see how sites differ{reasons}")
    if len(found.names) > MAX_SITES:
        raise InputError(
            f"the data has {len(found.names):,} sites, and the limit is {MAX_SITES:,}. Does the site column "
            "name patients?"
        )
    for name, rows in zip(found.names, np.bincount(found.site), strict=True):
        if rows == 1 and folded(name).rstrip(":") in _TOTALS:
            raise InputError(f"the site {shown(name)} looks like a row of totals. Remove that row, or rename the site")
        if rows > 1 and found.layout.summarised:
            raise InputError(f"the site {shown(name)} has {rows} rows, but a summary has one for each site")
