"""Find a user's files, and read each by its kind: CSV or TSV as people save it, Parquet, or a workbook."""

import csv
import io
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit
from pandas.io.common import get_handle

from sim.support.checks import InputError, choice, listed, shown
from sim.support.tables.columns import (
    SAMPLE_HEAD,
    SUMMARIES_HINT,
    Columns,
    Row,
    Wanted,
    check_rows,
    folded,
    from_frame,
    from_rows,
    has_all,
    header_likeness,
    locate,
    sample_of,
)

MAX_BYTES = 500 * 10**6
_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_TEXTS = (".csv", ".tsv", ".txt", ".data", ".dat")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_TABLES = (*_TEXTS, *_WORKBOOKS, *_PARQUET, *_COMPRESSED)
_UNREAD_TABLES = (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".sas7bdat", ".rds")
_UNREAD = (*_UNREAD_TABLES, ".json", ".pdf")
HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
# No text holds this, which is not a character.
_ESCAPE = "\uffff"


class FileFormat(NamedTuple):
    """What a file may leave open: its header, decimal mark, sheet and encoding."""

    columns: list[str] | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None


def make_format(columns: list[str] | None, decimal: object, sheet: str | None, encoding: str | None) -> FileFormat:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, TypeError):
        raise InputError(f"encoding must be the name of one, such as utf-8 or cp1250, not {shown(encoding)}") from None
    return FileFormat(columns, None if decimal is None else choice("decimal", decimal, (".", ",")), sheet, encoding)


def _in_folder(folder: Path) -> list[Path]:
    """Hidden files and Excel's lock files are not data."""
    return [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]


def passed_over(data: object) -> list[str]:
    """What the folders named hold that `find_files` does not take."""
    folders = filter(Path.is_dir, (Path(entry).expanduser() for entry in listed("data", data)))
    return [path.name for folder in folders for path in _in_folder(folder) if not _is_table(path)]


def _is_table(path: Path) -> bool:
    """A table of a kind that is not read counts too, so that it is refused and not left out."""
    return path.is_file() and path.suffix.lower() in (*_TABLES, *_UNREAD_TABLES)


def stem(path: Path) -> str:
    """A file's name without its suffix; or without both, as in .csv.gz."""
    inner = Path(path.stem)
    if path.suffix.lower() in _COMPRESSED and inner.suffix.lower() in _TEXTS:
        return inner.stem
    return path.stem


def find_files(data: object, key: str = "data") -> list[Path]:
    """The files named, and the tables in any folder named."""
    paths: list[Path] = []
    for entry in listed(key, data):
        if not isinstance(entry, str | os.PathLike):
            raise InputError(f"{key} must be a DataFrame, a file or a list of files, not {shown(entry)}")
        if (path := Path(entry).expanduser()).is_dir():
            if not (inside := list(filter(_is_table, _in_folder(path)))):
                raise InputError(f"{key}: the folder {path} holds no file ending in {', '.join(_TABLES)}")
            paths += inside
        elif path.is_file():
            paths.append(path)
        else:
            raise InputError(f"{key}: there is no file {path}")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("data names one file twice, which would count its rows twice")
    if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
        hint = f". {SUMMARIES_HINT}" if key == "data" else ""
        raise InputError(
            f"{key} is {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB. "
            f"Keep only the columns needed{hint}"
        )
    return paths


def read_file(path: Path, wanted: Wanted, form: FileFormat) -> Columns:
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read. Save it as CSV, TSV, xlsx or Parquet")
    if form.sheet is not None and suffix not in _WORKBOOKS:
        raise InputError(f"sheet applies to an xlsx workbook, which {path} is not")
    try:
        if suffix in _WORKBOOKS:
            from sim.support.tables.workbook import read_workbook

            return read_workbook(path, wanted, form.columns, form.sheet)
        if suffix in _PARQUET:
            return _read_parquet(path, wanted)
        return read_delimited(path, decoded(_unpacked(path), form.encoding), wanted, form.columns)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} cannot be read as a {suffix or 'text'} file: {error}") from error


def _unpacked(path: Path) -> bytes:
    with get_handle(path, "rb", compression="infer", is_text=False) as opened:
        raw: bytes = opened.handle.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_BYTES // 10**6} MB, which is the limit")
    return raw


def _read_parquet(path: Path, wanted: Wanted) -> Columns:
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs pyarrow. Install it with pip install '.[parquet]'") from None

    with parquet.ParquetFile(path) as file:
        check_rows(str(path), file.metadata.num_rows, wanted)
        # pandas saves an index as a column. It is read only if it is asked for.
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        asked = [folded(name) for name in wanted._replace(rest=False).among(file.schema_arrow.names)]
        header = [name for name in file.schema_arrow.names if name not in index or folded(name) in asked]
        table = file.read([header[k] for k in locate(str(path), header, wanted)])
        head = next(file.iter_batches(SAMPLE_HEAD), None)
    found = from_frame(str(path), table.to_pandas(ignore_metadata=True, integer_object_nulls=True), wanted)
    if wanted.of_records and head is not None:
        rows = head.to_pandas(ignore_metadata=True, integer_object_nulls=True)
        found.sample = sample_of(rows.loc[:, rows.columns.isin(header)], header)
    return found


class _Reading(NamedTuple):
    """One of a file's first lines, as its fields under one delimiter."""

    line: int
    delimiter: str
    fields: list[str]


def decoded(raw: bytes, encoding: str | None) -> str:
    if encoding is not None:
        return raw.decode(encoding).removeprefix("\ufeff")
    # A byte-order mark decides, and then the first encoding that fits. Guessing by likelihood misreads short tables.
    return UnicodeDammit(raw or b"\n", user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_delimited(path: Path, text: str, wanted: Wanted, names: Sequence[str] | None) -> Columns:
    """`names` stands for the header of a file that has none."""
    check_rows(str(path), max(text.count("\n"), text.count("\r")) - HEADER_WITHIN, wanted)
    lines = _lines(text)
    top = list(itertools.islice(lines, HEADER_WITHIN))
    filled = [(k, line) for k, line in enumerate(top) if line.strip()]
    readings = [_Reading(k, delimiter, _fields(line, delimiter)) for k, line in filled for delimiter in _DELIMITERS]
    if not readings:
        raise InputError(f"{path} is empty")
    if names is None:
        at, delimiter, header = _header(readings, wanted.required)
    else:
        of_first_line = readings[: len(_DELIMITERS)]
        line, delimiter, row = max(of_first_line, key=lambda each: (len(each.fields) == len(names), len(each.fields)))
        if len(row) != len(names) > 1:
            raise InputError(f"columns has {len(names)} names, but row {line + 1} of {path} has {len(row)} fields")
        at = -1
        header = list(names)
    # In a file of one column, a comma is part of a number.
    delimiter = delimiter if len(header) > 1 else "\t"
    rows = _rows(path, itertools.chain(top[at + 1 :], lines), delimiter, at + 1)
    return from_rows(str(path), header, rows, wanted, delimiter)


def _lines(text: str) -> Iterator[str]:
    """A carriage return by itself ends a row only if one ends the first line. Otherwise it is part of a cell."""
    if "\r" in text and re.match(r"[^\r\n]*\r*\n", text):
        text = re.sub(r"\r+\n", "\n", text + "\n").replace("\r", _ESCAPE + "\r")
        return io.StringIO(text, newline="\n")
    return io.StringIO(text, newline=None)


def _fields(line: str, delimiter: str) -> list[str]:
    start = line[: csv.field_size_limit()]
    return next(csv.reader([start], delimiter=delimiter, escapechar=_ESCAPE, skipinitialspace=True))


def _header(readings: list[_Reading], wanted: Sequence[str]) -> _Reading:
    """The widest line that names every wanted column; failing that, the likeliest one, for the message."""
    complete = [reading for reading in readings if has_all(reading.fields, wanted)]
    if complete:
        return max(complete, key=lambda reading: len(reading.fields))
    return max(readings, key=lambda each: (header_likeness(each.fields, wanted), -each.line, len(each.fields)))


def _rows(path: Path, lines: Iterator[str], delimiter: str, before: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, escapechar=_ESCAPE, skipinitialspace=True, strict=True)
    start = before + 1
    try:
        for row in reader:
            yield start, row
            start = before + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {start:,}, cannot be read ({error}). Is a quote left open?") from None
