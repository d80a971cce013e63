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
from sim.support.tables.columns import Columns, Row, Wanted, check_rows, from_rows, has_all, header_likeness

HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
# No text holds this, which is not a character.
_ESCAPE = "\uffff"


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
