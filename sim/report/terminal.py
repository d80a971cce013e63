"""The end of a run on the terminal: a short table in which no number or word is split, and the answer in words."""

import sys
import textwrap
from collections.abc import Sequence

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sim.report.findings import Findings, as_paragraph
from sim.report.table_view import LONGEST_WORD, column_texts, digits_for
from sim.report.vocabulary import Vocabulary
from sim.support.checks import printable

_WIDTH = 100


def show(findings: Findings) -> None:
    room = Console().width if sys.stdout.isatty() else None
    console = Console(width=_WIDTH if room is None else min(room, _WIDTH))
    for warning in findings.first_warnings:
        _say(console, as_paragraph(warning), "yellow")
    if findings.brief is not None and len(findings.brief):
        print_table(findings.brief, findings.vocabulary, digits_for(findings.items), console.width, room)
    for place, paragraph in enumerate(findings.answer):
        _say(console, paragraph, "" if place else "bold")
        if not place and len(findings.answer) > 1:
            console.print()
    for warning in (*findings.later_warnings, *findings.confidential):
        _say(console, as_paragraph(warning), "yellow")
    for error in findings.errors:
        _say(Console(stderr=True), error, "red")
    sys.stdout.flush()


def _say(console: Console, paragraph: str, style: str = "") -> None:
    """An indented line holds a command, and is left whole so that it can be copied."""
    for line in printable(paragraph).split("\n"):
        if console.is_terminal and not line.startswith(" "):
            line = textwrap.fill(line, console.width, break_long_words=False, break_on_hyphens=False)
        console.print(Text(line, style), soft_wrap=True)


_MOST_ROWS = 60
_GAP = 2
_SHORT_CELL = 12


def print_table(frame: pd.DataFrame, vocabulary: Vocabulary, digits: int, usual: int, room: int | None) -> None:
    """It passes the `usual` width only if it must. Past the screen's `room`, each row becomes labelled values."""
    headers = [printable(str(name).replace("_", " ")) for name in frame]
    shown = frame.head(_MOST_ROWS)
    columns = [list(map(printable, column_texts("", str(name), shown[name], vocabulary, digits))) for name in shown]
    texts = [[header, *column] for header, column in zip(headers, columns, strict=True)]
    gaps = _GAP * len(columns) + 1
    widths = _widths(texts, usual - gaps)
    needed = sum(widths) + gaps
    rows = list(zip(*columns, strict=True))
    if room is not None and needed > room:
        console = Console(width=room)
        for row in rows:
            console.print(_labelled(headers, row))
            console.print()
    else:
        console = Console(width=max(needed, usual))
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
        for name, header, width in zip(frame, headers, widths, strict=True):
            is_numeric = pd.api.types.is_numeric_dtype(frame[name])
            table.add_column(Text(header), justify="right" if is_numeric else "left", overflow="fold", width=width)
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(table)
    if len(frame) > len(shown):
        console.print(Text(f"The report and results.csv have the other {len(frame) - len(shown):,} rows."), end="\n\n")


def _widths(columns: list[list[str]], total: int) -> list[int]:
    """The widest columns are narrowed until all fit, or none can be."""
    least = list(map(_least_width, columns))
    widths = [max(min(_widest(texts), total), width) for texts, width in zip(columns, least, strict=True)]
    for _ in range(sum(widths) - max(total, sum(least))):
        yielding = [k for k, width in enumerate(widths) if width > least[k]]
        widths[max(yielding, key=widths.__getitem__)] -= 1
    return widths


def _least_width(texts: list[str]) -> int:
    """Room for the longest word of a column, and for any short cell on one line. The first text is the header."""
    words = " ".join(texts).split()
    short_cells = [text for text in texts[1:] if len(text) <= _SHORT_CELL]
    return min(_widest(words + short_cells), LONGEST_WORD)


def _widest(texts: Sequence[str]) -> int:
    return max(map(cell_len, texts), default=1)


def _labelled(headers: Sequence[str], row: Sequence[str]) -> Columns:
    values = [Text.assemble((f"{header}: ", "dim"), text) for header, text in zip(headers, row, strict=True) if text]
    return Columns(values, padding=(0, _GAP))
