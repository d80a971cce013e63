"""Read a sheet of an xlsx workbook."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._read_only import ReadOnlyWorksheet

from sim.support.checks import InputError, shown
from sim.support.tables.columns import Columns, Row, Uncomputed, Wanted, from_rows, has_all, header_likeness, is_blank
from sim.support.tables.files import HEADER_WITHIN

MAX_UNPACKED_BYTES = 500 * 10**6


def read_workbook(path: Path, wanted: Wanted, names: Sequence[str] | None, sheet: str | None) -> Columns:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, the limit. Save it as CSV")
        # XlsxWriter saves 0 for a formula, and asks for this. openpyxl reports it of every book, so the XML is read.
        is_stale = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))
    with (
        # openpyxl warns of styles and extensions that it ignores.
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(path, read_only=True)) as typed,
        closing(load_workbook(path, read_only=True, data_only=True)) as computed,
    ):
        titles = [found.title for found in typed.worksheets]
        if sheet is not None and sheet not in titles:
            raise InputError(f"{path} has no sheet {shown(sheet)}; it has {', '.join(map(shown, titles))}")
        headers = {
            title: row
            for title in ([sheet] if sheet else titles)
            if (row := _header(_rows(typed[title], computed[title], is_stale), wanted.required, names))
        }
        if not headers:
            raise InputError(f"{path} is empty")
        fitting = [title for title, (_, header) in headers.items() if has_all(header, wanted.required)]
        if len(fitting) > 1:
            raise InputError(f"{path} has the columns in sheets {', '.join(map(shown, fitting))}. Choose with sheet=")
        title = (fitting or list(headers))[0]
        at, header = headers[title]
        below = itertools.islice(_rows(typed[title], computed[title], is_stale), at, None)
        rows = _filled(below, _merged(path, typed[title]))
        table = from_rows(f"{path}, sheet {shown(title)}", header, rows, wanted, None)
    for name, cells in table.cells.items():
        if (k := next((k for k, cell in enumerate(cells) if isinstance(cell, Uncomputed)), None)) is not None:
            raise InputError(
                f"{table.place(k)}, has the formula {shown(cells[k])} in column {shown(name)}, which was never "
                "computed. Open the workbook in a spreadsheet, recalculate it, and save it again"
            )
    return table


def _merged(path: Path, sheet: ReadOnlyWorksheet) -> dict[int, list[tuple[int, int]]]:
    """For each first row of merged cells: their first column, and their last row. A streamed sheet lacks these."""
    with zipfile.ZipFile(path) as archive:
        ranges = re.findall(rb'mergeCell ref="([A-Z0-9:]+)"', archive.read(sheet._worksheet_path))
    merged: dict[int, list[tuple[int, int]]] = {}
    for left, top, _, bottom in (range_boundaries(text.decode()) for text in ranges):
        merged.setdefault(top, []).append((left - 1, bottom))
    return merged


def _filled(rows: Iterator[Row], merged: dict[int, list[tuple[int, int]]]) -> Iterator[Row]:
    """A cell that is merged over several rows holds for each of them."""
    # For each column with a merged cell: its last row, and its value.
    held: dict[int, tuple[int, object]] = {}
    for line, row in rows:
        held = {k: entry for k, entry in held.items() if entry[0] >= line}
        held |= {k: (bottom, row[k]) for k, bottom in merged.get(line, ()) if k < len(row)}
        if held and not all(map(is_blank, row)):
            row = [*row, *[None] * (max(held) + 1 - len(row))]
            for column, (_, value) in held.items():
                row[column] = value
        yield line, row


def _header(rows: Iterator[Row], wanted: Sequence[str], names: Sequence[str] | None) -> Row | None:
    top = [(line, row) for line, row in itertools.islice(rows, HEADER_WITHIN) if not all(map(is_blank, row))]
    if names is not None and top:
        return 0, names
    return max(top, key=lambda row: header_likeness(row[1], wanted), default=None)


def _rows(typed: ReadOnlyWorksheet, computed: ReadOnlyWorksheet, is_stale: bool) -> Iterator[Row]:
    """A formula gives its stored result."""
    for sheet in (typed, computed):
        # Some programs write a wrong extent, which would cut rows off.
        sheet.reset_dimensions()
    results = enumerate(computed.iter_rows(), 1)
    for line, cells in enumerate(typed.iter_rows(), 1):
        row = list(map(_value, cells))
        if any(cell.data_type == "f" for cell in cells):
            known = next(values for at, values in results if at == line)
            pairs = zip(cells, known, strict=True)
            row = [_result(cell, stored, is_stale) if cell.data_type == "f" else _value(cell) for cell, stored in pairs]
        yield line, row


def _result(formula: ReadOnlyCell, stored: ReadOnlyCell, is_stale: bool) -> object:
    """An empty result has no value either, but it has the type of text."""
    is_absent = stored.value is None and stored.data_type not in ("s", "str")
    if is_absent or (is_stale and stored.value == 0):
        return Uncomputed(getattr(formula.value, "text", formula.value))
    return _value(stored)


def _value(cell: ReadOnlyCell) -> object:
    """A number that is shown with leading zeros, such as a site's code, keeps them."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
