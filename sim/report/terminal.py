"""The end of a run on the terminal: a short table, and the answer in words."""

import sys
import textwrap

from rich.console import Console
from rich.text import Text

from sim.report.findings import Findings, as_paragraph
from sim.report.table_view import digits_for
from sim.report.terminal_table import print_table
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
