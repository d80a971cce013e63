"""The end of a run on the terminal: a short table, and the answer in words."""

import sys
import textwrap

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sim.report.findings import Findings, as_paragraph
from sim.report.table_view import column_texts, digits_for
from sim.report.vocabulary import Vocabulary
from sim.support.checks import printable

_MOST_ROWS = 60
_WIDTH = 100


def show(findings: Findings) -> None:
    console = Console(width=min(Console().width, _WIDTH) if sys.stdout.isatty() else _WIDTH)
    for warning in findings.first_warnings:
        _say(console, as_paragraph(warning), "yellow")
    if findings.brief is not None and len(findings.brief):
        console.print(_table(findings.brief, findings.vocabulary, digits_for(findings.items)))
    for place, paragraph in enumerate(findings.answer):
        _say(console, paragraph, "" if place else "bold")
        if not place and len(findings.answer) > 1:
            console.print()
    for warning in findings.later_warnings:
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


def _table(frame: pd.DataFrame, vocabulary: Vocabulary, digits: int) -> Table:
    more = len(frame) - _MOST_ROWS
    table = Table(
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        caption=f"The report and results.csv have the other {more:,} rows." if more > 0 else None,
    )
    for name in frame:
        numeric = pd.api.types.is_numeric_dtype(frame[name])
        table.add_column(
            Text(printable(str(name).replace("_", " "))), justify="right" if numeric else "left", overflow="fold"
        )
    columns = [column_texts("", str(name), frame[name].head(_MOST_ROWS), vocabulary, digits) for name in frame]
    for row in zip(*columns, strict=True):
        table.add_row(*(Text(printable(text)) for text in row))
    return table
