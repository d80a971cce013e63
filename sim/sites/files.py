"""Find a user's files, and read each by its kind."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sim.model.checks import InputError, listed, shown
from sim.sites.columns import Columns, check_rows, from_frame, locate
from sim.sites.delimited import read_delimited

MAX_BYTES = 500 * 10**6
_WORKBOOKS, _PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
_TABLES = (".csv", ".tsv", ".txt", ".data", ".dat", *_WORKBOOKS, *_PARQUET)
_UNREAD = (".xls", ".ods", ".numbers", ".zip", ".gz", ".sav", ".dta", ".sas7bdat", ".rds", ".json", ".pdf")


def find_files(data: Any) -> list[Path]:
    """The files named, and the tables in any folder named."""
    paths: list[Path] = []
    for entry in listed("data", data):
        if not isinstance(entry, str | os.PathLike):
            raise InputError(f"data must be a DataFrame, a file or a list of files, not {shown(entry)}")
        if (path := Path(entry).expanduser()).is_dir():
            inside = [p for p in sorted(path.iterdir()) if p.suffix.lower() in _TABLES and p.name[0] not in ".~"]
            if not inside:
                raise InputError(f"data: the folder {path} holds no file ending in {', '.join(_TABLES)}")
            paths += inside
        elif path.is_file():
            paths.append(path)
        else:
            raise InputError(f"data: there is no file {path}")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("data names one file twice, which would count its rows twice")
    if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
        raise InputError(
            f"data is {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB. Keep only the columns "
            "needed, or give each site's count, mean and standard deviation with summary=[n,mean,sd]"
        )
    return paths


def read_file(path: Path, wanted: Sequence[str], names: Sequence[str] | None, sheet: str | None) -> Columns:
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read. Save it as CSV, TSV, xlsx or Parquet")
    if sheet is not None and suffix not in _WORKBOOKS:
        raise InputError(f"sheet applies to an xlsx workbook, which {path} is not")
    try:
        if suffix in _WORKBOOKS:
            from sim.sites.workbook import read_workbook

            return read_workbook(path, wanted, names, sheet)
        return _read_parquet(path, wanted) if suffix in _PARQUET else read_delimited(path, wanted, names)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} cannot be read as a {suffix or 'text'} file: {error}") from error


def _read_parquet(path: Path, wanted: Sequence[str]) -> Columns:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        check_rows(str(path), file.metadata.num_rows)
        header = file.schema_arrow.names
        table = file.read([header[k] for k in locate(str(path), header, wanted)])
    return from_frame(str(path), table.to_pandas(ignore_metadata=True, integer_object_nulls=True), wanted)
