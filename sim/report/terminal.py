"""The end of a run on the terminal: a short table, the answer in words, and where the files are."""

import sys
import textwrap
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sim.model.checks import printable
from sim.report.findings import Findings
from sim.report.words import cell_text

_MOST_ROWS = 45


def show(findings: Findings, folder: Path | None = None) -> None:
    console = Console(width=None if sys.stdout.isatty() else 160)
    if findings.brief is not None and len(findings.brief):
        console.print(_table(findings.brief))
    for paragraph in findings.text:
        _say(console, paragraph)
    for warning in findings.warnings:
        _say(console, f"Warning: {warning}", "yellow")
    for error in findings.errors:
        _say(Console(stderr=True), error, "red")
    if folder is not None:
        console.print(Text(printable(f"\nResults: {folder}\nReport:  {folder / 'report.html'}")), soft_wrap=True)


def _say(console: Console, paragraph: str, style: str = "") -> None:
    """An indented line holds a command, and is left whole so that it can be copied."""
    for line in printable(paragraph).split("\n"):
        if console.is_terminal and not line.startswith(" "):
            line = textwrap.fill(line, min(console.width, 110), break_long_words=False, break_on_hyphens=False)
        console.print(Text(line, style), soft_wrap=True)


def _table(frame: pd.DataFrame) -> Table:
    more = len(frame) - _MOST_ROWS
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, caption=f"and {more:,} more rows" if more > 0 else None)
    for name in frame:
        numeric = pd.api.types.is_numeric_dtype(frame[name])
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in frame.head(_MOST_ROWS).itertuples(index=False):
        table.add_row(*(Text(printable(cell_text(value, 5))) for value in row))
    return table
