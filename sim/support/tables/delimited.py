"""Read a CSV or TSV file as people save it."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from sim.support.checks import InputError
from sim.support.tables.columns import Columns, Row, Wanted, check_rows, folded, from_rows, has_all

HEADER_WITHIN = 50
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_DELIMITERS = ",;\t|"
# What UTF-8's byte-order mark, accented letters and punctuation look like when they are read as Windows-1252.
_UTF_8 = re.compile(rb"\xef\xbb\xbf|[\xc2-\xc5\xce-\xd1][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")


class _Reading(NamedTuple):
    """One of a file's first lines, as its fields under one delimiter."""

    line: int
    delimiter: str
    fields: list[str]


def decoded(path: Path, raw: bytes, encoding: str | None) -> str:
    if encoding is not None:
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except UnicodeError as error:
            raise InputError(f"{path} is not text in encoding={encoding}: {error}") from None
    # A byte-order mark decides, and then the first encoding that fits. Guessing by likelihood misreads short tables.
    reading = UnicodeDammit(raw or b"\n", user_encodings=["utf-8", "windows-1252"])
    text = reading.unicode_markup or ""
    if reading.original_encoding not in _ENCODINGS or reading.contains_replacement_characters or "\0" in text:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8, or name its encoding, "
            "as in encoding=cp1250"
        )
    if reading.original_encoding == "windows-1252" and _UTF_8.search(raw):
        raise InputError(
            f"{path} mixes two encodings: it is partly UTF-8 and partly, it seems, Windows-1252, so one name could be "
            "read as two. Save it again in UTF-8; or, if it is all in one other encoding, name that with encoding="
        )
    return text


def read_delimited(path: Path, text: str, wanted: Wanted, names: Sequence[str] | None) -> Columns:
    """`names` stands for the header of a file that has none."""
    check_rows(str(path), max(text.count("\n"), text.count("\r")) - HEADER_WITHIN, wanted)
    lines = io.StringIO(text, newline=None)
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


def _fields(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))


def _header(readings: list[_Reading], wanted: Sequence[str]) -> _Reading:
    """The widest line that names every wanted column; failing that, the likeliest one, for the message."""
    complete = [reading for reading in readings if has_all(reading.fields, wanted)]
    if complete:
        return max(complete, key=lambda reading: len(reading.fields))
    names = set(map(folded, wanted))

    def likeness(reading: _Reading) -> tuple[int, ...]:
        named = len(names & set(map(folded, reading.fields)))
        # A title fills one field, and a header more.
        filled = min(sum(map(bool, reading.fields)), 2)
        return named, filled, -reading.line, len(reading.fields)

    return max(readings, key=likeness)


def _rows(path: Path, lines: Iterator[str], delimiter: str, before: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = before + 1
    try:
        for row in reader:
            yield start, row
            start = before + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {start:,}, cannot be read ({error}). Is a quote left open?") from None
