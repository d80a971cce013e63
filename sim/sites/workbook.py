"""Read a sheet of an xlsx workbook."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from sim.model.checks import InputError, shown
from sim.sites.columns import Columns, Row, from_rows, has_all, is_blank
from sim.sites.delimited import HEADER_WITHIN

MAX_UNPACKED_BYTES = 500 * 10**6


def read_workbook(path: Path, wanted: Sequence[str], names: Sequence[str] | None, sheet: str | None) -> Columns:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, the limit. Save it as CSV")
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
            if (row := _header(_rows(typed[title], computed[title]), wanted, names))
        }
        if not headers:
            raise InputError(f"{path} is empty")
        fitting = [title for title, (_, header) in headers.items() if has_all(header, wanted)]
        if len(fitting) > 1:
            raise InputError(f"{path} has the columns in sheets {', '.join(map(shown, fitting))}. Choose with sheet=")
        title = (fitting or list(headers))[0]
        at, header = headers[title]
        rows = itertools.islice(_rows(typed[title], computed[title]), at, None)
        return from_rows(f"{path}, sheet {shown(title)}", header, rows, wanted, None)


def _header(rows: Iterator[Row], wanted: Sequence[str], names: Sequence[str] | None) -> Row | None:
    top = [(line, row) for line, row in itertools.islice(rows, HEADER_WITHIN) if not all(map(is_blank, row))]
    if names is not None and top:
        return 0, names
    return max(top, key=lambda r: (has_all(r[1], wanted), min(sum(not is_blank(x) for x in r[1]), 2)), default=None)


def _rows(typed: Any, computed: Any) -> Iterator[Row]:
    """A formula gives its stored result, or else its own text."""
    for sheet in (typed, computed):
        # Some programs write a wrong extent, which would cut rows off.
        sheet.reset_dimensions()
    results = enumerate(computed.iter_rows(values_only=True), 1)
    for line, cells in enumerate(typed.iter_rows(), 1):
        row = list(map(_value, cells))
        if any(cell.data_type == "f" for cell in cells):
            known = next(values for at, values in results if at == line)
            row = [
                b if cell.data_type == "f" and b is not None else a
                for cell, a, b in zip(cells, row, known, strict=True)
            ]
        yield line, row


def _value(cell: Any) -> Any:
    """A number that is shown with leading zeros, such as a site's code, keeps them."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
