"""A table as a reader sees it: whose each row is, then its answer, with numbers cut to what can be read."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.report.findings import Item
from sim.report.vocabulary import Vocabulary
from sim.report.words import cell_text, digits_to_tell_apart, faithful, number, percent
from sim.support.numeric import Floats

_DIGITS = 4
_EXHIBITED_DIGITS = 6
_MOST_DIGITS = 9
# A text of up to so many characters stays on one line. A longer one wraps between words.
_SHORT_TEXT = 24
LONGEST_WORD = 34


class ViewColumn(NamedTuple):
    """`classes` are those of its cells in the style sheet."""

    name: str
    header: str
    is_key: bool
    classes: str


class ViewCell(NamedTuple):
    column: ViewColumn
    text: str

    @property
    def classes(self) -> str:
        if len(self.text) <= _SHORT_TEXT:
            return self.column.classes
        is_unbroken = max(map(len, self.text.split()), default=0) > LONGEST_WORD
        return f"{self.column.classes} {'unbroken' if is_unbroken else 'prose'}".strip()


class ViewRow(NamedTuple):
    cells: list[ViewCell]
    is_marked: bool


@dataclass(frozen=True)
class TableView:
    """`shared` has the settings that every row has, and `more` counts the rows that are left out."""

    columns: list[ViewColumn]
    rows: list[ViewRow]
    shared: list[ViewCell]
    more: int


def table_view(item: Item, vocabulary: Vocabulary, most_rows: int) -> TableView:
    marked = _bad_news(item.data, vocabulary)
    marked_first = (~marked).to_numpy().argsort(kind="stable")
    kept = sorted(marked_first[:most_rows])
    data = item.data if item.columns is None else item.data[item.columns]
    digits = digits_for([item])
    texts = {name: column_texts(item.name, name, data[name].iloc[kept], vocabulary, digits) for name in data}
    filled = [name for name in texts if any(texts[name])] or list(texts)
    keys = [name for name in filled if name == filled[0] or name in vocabulary.identifying]
    same = [name for name in keys if len(kept) > 1 and data[name].nunique(dropna=False) == 1]
    if same == keys:
        same = keys[:-1]
    deciding = [name for name in filled if name in vocabulary.deciding and name not in keys]

    def column(name: str) -> ViewColumn:
        classes = {"number": holds_numbers(data[name]), "key": name in keys, "deciding": name in deciding}
        return ViewColumn(name, vocabulary.header(name), name in keys, " ".join(filter(classes.get, classes)))

    columns = [column(name) for name in dict.fromkeys([*keys, *deciding, *filled]) if name not in same]
    rows = [
        ViewRow([ViewCell(each, texts[each.name][k]) for each in columns], is_marked)
        for k, is_marked in enumerate(marked.iloc[kept])
    ]
    shared = [ViewCell(column(name), texts[name][0]) for name in same]
    return TableView(columns, rows, shared, len(data) - len(rows))


def digits_for(items: list[Item]) -> int:
    """A table that reproduces a paper's numbers needs as many as were printed."""
    return _EXHIBITED_DIGITS if any(item.kind for item in items) else _DIGITS


def holds_numbers(values: pd.Series) -> bool:
    return pd.api.types.infer_dtype(values, skipna=True) in ("integer", "floating", "mixed-integer-float")


def column_texts(item: str, name: str, values: pd.Series, vocabulary: Vocabulary, digits: int) -> list[str]:
    """A column of the item of this name. Its numbers have at least so many digits, unless they are shares."""
    if holds_numbers(values):
        whole = vocabulary.whole_of(item, name)
        if whole is not None:
            return ["" if pd.isna(value) else percent(value / whole) for value in values]
        numbers = np.unique(values.dropna().to_numpy(dtype=float))
        if name in vocabulary.identifying:
            digits = min(digits_to_tell_apart(numbers, digits), _MOST_DIGITS)
        elif name not in vocabulary.near_bounds:
            digits = max(digits, _digits_to_show_spread(numbers[np.isfinite(numbers)]))
    write = faithful if name in vocabulary.near_bounds else number
    return [cell_text(value, digits, write) for value in values]


def _digits_to_show_spread(ascending: Floats) -> int:
    """More than usual where the values differ only in late digits, as 1000.31 and 1000.36 do."""
    if len(ascending) < 2:
        return _DIGITS
    needed = math.ceil(math.log10(abs(ascending).max()) - math.log10(ascending[-1] - ascending[0])) + 1
    # Past the most, they differ only by rounding.
    return needed if needed <= _MOST_DIGITS else _DIGITS


def _bad_news(data: pd.DataFrame, vocabulary: Vocabulary) -> pd.Series:
    marked = pd.Series(False, index=data.index)
    for column, value in vocabulary.bad_news:
        if column in data:
            marked |= data[column].isin([value])
    for column in vocabulary.bad_if_filled:
        if column in data and not pd.api.types.is_numeric_dtype(data[column]):
            marked |= data[column].fillna("") != ""
    return marked
