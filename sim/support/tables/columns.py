"""Named columns of a user's table, with the place of each row for messages."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.support.checks import InputError, shown, suggestion
from sim.support.numeric import Flags, Ints

MAX_ROWS = 5_000_000
# A sample has the first rows of a table, and then a run of neighbouring rows at every such distance.
SAMPLE_HEAD = 10_000
_SAMPLE_RUN = 100
SUMMARIES_HINT = (
    "study=advise can take each site's count, mean and standard deviation instead, with summary=[n,mean,sd]"
)

Row = tuple[int, Sequence[object]]
# Spaces that look like a plain one, and marks that cannot be seen at all.
_UNSEEN = str.maketrans("\u00a0\u2007\u2009\u202f", "    ", "\0\u200b\u200e\u200f\u2060\ufeff")
_SPREADSHEET_ERRORS = frozenset(["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!", "#SPILL!"])


class Wanted(NamedTuple):
    """The columns to read: those that must be there, those that may be, and with `rest` all the others.

    A column whose name `is_needed` is read too, if there is one.

    A table `of_records` comes with a sample, and its messages may name the keys that records have, such as `missing`.
    """

    required: Sequence[str]
    optional: Sequence[str] = ()
    rest: bool = False
    of_records: bool = False
    # It is added to the message where a required column is not there.
    note: str = ""
    is_needed: Callable[[str], bool] = lambda name: False

    def among(self, header: Sequence[object]) -> list[str]:
        found = [*self.required, *(name for name in self.optional if has_all(header, [name]))]
        taken = set(map(folded, found))
        others = [str(name).strip() for name in header if not is_blank(name) and folded(name) not in taken]
        return found + [name for name in others if self.rest or self.is_needed(name)]


class Uncomputed(str):
    """A workbook's formula that has no stored result."""


@dataclass
class Columns:
    """`cells` holds each wanted column: text as it was typed, or values that the source had already typed.

    `sample` has some rows of every column, wanted or not.
    """

    source: str
    cells: dict[str, list[object]]
    lines: list[int]
    delimiter: str | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    units: dict[str, str] = field(default_factory=dict)
    sample: pd.DataFrame | None = None

    @property
    def of_records(self) -> bool:
        return self.sample is not None

    def place(self, index: int) -> str:
        return f"{self.source}, row {self.lines[index]:,}"


def folded(name: object) -> str:
    """A name without the differences that a reader would not count: case, spacing and Unicode's forms."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).replace("\ufeff", "").casefold().split())


def text_of(cell: object) -> str:
    """A cell as a name. It is empty if the cell is, or if it shows a spreadsheet's error."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = unicodedata.normalize("NFC", str(cell)).translate(_UNSEEN).strip()
    return "" if text in _SPREADSHEET_ERRORS else text


def texts_of(cells: list[object]) -> list[str]:
    texts = {cell: text_of(cell) for cell in set(cells)}
    return [texts[cell] for cell in cells]


def has_all(header: Sequence[object], wanted: Sequence[str]) -> bool:
    return set(map(folded, wanted)) <= set(map(folded, header))


def locate(source: str, header: Sequence[object], asked: Wanted) -> list[int]:
    """The place of each wanted column."""
    places = []
    for name in asked.among(header):
        alike = [k for k, found in enumerate(header) if folded(found) == folded(name)]
        same = [k for k in alike if str(header[k]).strip() == name] or alike
        if len(same) > 1:
            raise InputError(f"{source} has {len(same)} columns called {shown(name)}; rename all but one")
        if not same:
            names = [str(found).strip() for found in header if not is_blank(found)]
            listing = ", ".join(map(shown, names[:20])) + (", …" if len(names) > 20 else "")
            if asked.of_records:
                hint = "If the file has no header, name its columns with columns=[…]"
            else:
                hint = f"Its header must have {', '.join(asked.required)}. {asked.note}".rstrip(". ")
            raise InputError(
                f"{source} has no column {shown(name)}.{suggestion(name, names)} Its columns are {listing}. {hint}"
            )
        places += same
    return places


def header_likeness(cells: Sequence[object], wanted: Sequence[str]) -> tuple[int, int]:
    """How many wanted columns a row names; and whether it fills one cell, as a title does, or more."""
    named = set(map(folded, wanted)) & set(map(folded, cells))
    return len(named), min(sum(not is_blank(cell) for cell in cells), 2)


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def from_rows(
    source: str, header: Sequence[object], rows: Iterable[Row], asked: Wanted, delimiter: str | None
) -> Columns:
    """Blank rows and repeats of the header are skipped. Without a delimiter, rows may be of any length."""
    wanted = asked.among(header)
    places = locate(source, header, asked)
    width = len(header)
    names = list(map(folded, wanted))
    found = Columns(source, {name: [] for name in wanted}, [], delimiter)
    columns = list(zip(found.cells.values(), places, strict=True))
    reach = max(places)
    first_width = None
    sampled = []
    for line, row in rows:
        if not row or (is_blank(row[0]) and all(map(is_blank, row))):
            continue
        first_width = first_width or len(row)
        if delimiter and len(row) > width and (len(row) != first_width or not all(map(is_blank, row[width:]))):
            raise InputError(
                f"{source}, row {line:,}, has {len(row)} fields where the header has {width}. Is there a "
                f"{delimiter!r} inside a name or a number that is not in quotes?"
            )
        if len(row) <= reach:
            if delimiter:
                found.left_out["the row has too few fields"] += 1
                continue
            row = [*row, *[None] * (reach + 1 - len(row))]
        last = row[places[-1]]
        # Folding is slow, so a row that ends in a digit is not looked at.
        may_be_header = isinstance(last, str) and not last[-1:].isdigit()
        if may_be_header and [folded(row[place]) for place in places] == names:
            continue
        if asked.of_records and _is_sampled(len(found.lines)):
            sampled.append(row)
        found.lines.append(line)
        for column, place in columns:
            column.append(row[place])
        if len(found.lines) > MAX_ROWS:
            break
    check_rows(source, len(found.lines), asked)
    if asked.of_records:
        found.sample = sample_of(pd.DataFrame(sampled, dtype=object).reindex(columns=range(width)), header)
    return found


def _is_sampled(index: int | Ints) -> bool | Flags:
    return (index < SAMPLE_HEAD) | (index % SAMPLE_HEAD < _SAMPLE_RUN)


def sample_of(rows: pd.DataFrame, header: Sequence[object]) -> pd.DataFrame:
    """Rows under their columns' names, with None for a gap. Of two columns of one name, the first is kept."""
    named = rows.astype(object).where(rows.notna(), None).set_axis(list(map(text_of, header)), axis="columns")
    return named.loc[:, ~named.columns.map(folded).duplicated() & (named.columns != "")]


def from_frame(source: str, frame: pd.DataFrame, asked: Wanted) -> Columns:
    header = list(frame.columns)
    check_rows(source, len(frame), asked)
    cells = [_cells(frame.iloc[:, place]) for place in locate(source, header, asked)]
    found = Columns(source, dict(zip(asked.among(header), cells, strict=True)), list(range(1, len(frame) + 1)))
    if asked.of_records:
        found.sample = sample_of(frame.iloc[_is_sampled(np.arange(len(frame)))], header)
    return found


def _cells(column: pd.Series) -> list[object]:
    """With None for a gap."""
    if column.hasnans:
        column = column.astype(object).where(column.notna(), None)
    cells: list[object] = column.tolist()
    return cells


def check_rows(source: str, rows: int, asked: Wanted) -> None:
    if rows > MAX_ROWS:
        hint = f". {SUMMARIES_HINT}" if asked.of_records else ""
        raise InputError(f"{source} has over {MAX_ROWS:,} rows, which is the limit{hint}")
