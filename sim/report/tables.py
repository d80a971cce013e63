"""Tables as files, in which a user's text stays text."""

import io
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd

from sim.support.checks import printable
from sim.support.files import atomic

# A spreadsheet runs a CSV field that starts so as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# XML would lose these characters, and a spreadsheet would take a name such as _x0041_ for an escape.
_ESCAPED_IN_XLSX = re.compile(r"[\r\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Before pandas 3.1, the usual parser could be off in a float's last digit.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


def text_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if pd.api.types.infer_dtype(frame[name], skipna=True) == "string"]


def _guarded(text: object) -> object:
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text


def _safe(frame: pd.DataFrame) -> pd.DataFrame:
    guarded = frame.rename(columns=_guarded)
    for name in text_columns(guarded):
        if changes := {text: safe for text in guarded[name].unique() if (safe := _guarded(text)) is not text}:
            guarded[name] = guarded[name].replace(changes)
    return guarded


def csv_text(frame: pd.DataFrame) -> str:
    # Python writes a float's shortest digits sooner than NumPy does.
    as_objects = {name: object for name, kind in frame.dtypes.items() if kind == np.float64}
    # A text is quoted only for the characters that end a row, so rows end in both until that is done.
    parts = _safe(frame.astype(as_objects)).to_csv(index=False, lineterminator="\r\n").split('"')
    parts[::2] = [unquoted.replace("\r\n", "\n") for unquoted in parts[::2]]
    return '"'.join(parts)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_bytes(csv_text(frame).encode())


def read_csv(source: Path | bytes, texts: list[str]) -> pd.DataFrame:
    """What `write_csv` wrote, to the last bit, given its `text_columns`."""

    def restored(text: str) -> str:
        return text[1:] if text.startswith("'") and _FORMULA.match(text) else text

    def parse(**options: object) -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(source) if isinstance(source, bytes) else source, **options)

    converters = {_guarded(name): restored for name in texts}
    # Only an empty number is missing: NA may be a site's name.
    gaps = {name: [""] for name in parse(nrows=0) if name not in converters}
    table = parse(converters=converters, keep_default_na=False, na_values=gaps, low_memory=False, **_EXACT)
    return table.rename(columns=restored)


def write_xlsx(sheets: dict[str, pd.DataFrame], path: Path) -> None:
    """A workbook can mark a cell as text, so 007 and =1+1 need no guard in it."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: str | float) -> object:
        if not isinstance(value, str) and not math.isinf(value):
            return value
        text = WriteOnlyCell(
            sheet, _ESCAPED_IN_XLSX.sub(lambda found: f"_x{ord(found[0]):04X}_", printable(str(value)))
        )
        text.data_type = "s"
        return text

    book = Workbook(write_only=True)
    for title, frame in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        sheet.append([cell(str(name)) for name in frame])
        for row in frame.itertuples(index=False):
            sheet.append([None if pd.isna(value) else cell(value) for value in row])
    with atomic(path) as draft:
        book.save(draft)
