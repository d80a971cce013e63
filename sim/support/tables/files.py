"""Find a user's files, and read each by its kind."""

import os
from pathlib import Path
from typing import NamedTuple

from pandas.io.common import get_handle

from sim.support.checks import InputError, choice, listed, shown
from sim.support.tables.columns import (
    SAMPLE_HEAD,
    SUMMARIES_HINT,
    Columns,
    Wanted,
    check_rows,
    folded,
    from_frame,
    locate,
    sample_of,
)
from sim.support.tables.delimited import decoded, read_delimited

MAX_BYTES = 500 * 10**6
_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_TEXTS = (".csv", ".tsv", ".txt", ".data", ".dat")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_TABLES = (*_TEXTS, *_WORKBOOKS, *_PARQUET, *_COMPRESSED)
_UNREAD_TABLES = (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".sas7bdat", ".rds")
_UNREAD = (*_UNREAD_TABLES, ".json", ".pdf")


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
