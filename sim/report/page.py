"""The report as one HTML page that needs no other file and no network; and its short form for a notebook."""

import base64
import gzip
import re
import urllib.parse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2
import pandas as pd

from sim.report.findings import MOST_ROWS, Chart, Findings, Item
from sim.report.table_view import TableView, table_view
from sim.report.words import number
from sim.support.checks import printable
from sim.support.lists import names
from sim.version import __version__

if TYPE_CHECKING:
    from sim.report.charts import Pictures

_MOST_IN_A_NOTEBOOK = 20
_MOST_PLAIN_BYTES = 100_000
_MOST_EMBEDDED_VALUES = 1_000_000


class _Download(NamedTuple):
    """A file's name, and the file itself as an address."""

    name: str
    address: str


class _FullList(NamedTuple):
    """Where the page has a list that was cut short, and the whole lists that it stands for."""

    labels: list[str]
    wholes: list[str]


@dataclass(frozen=True)
class _View:
    """An item as the templates take it. A figure has `pictures`, and a table has `table`."""

    item: Item
    anchor: str
    download: _Download | None
    table: TableView | None = None
    pictures: "Pictures | None" = None
    alt: str = ""


def render(findings: Findings, folder: Path, results: Path, may_fork: bool = False) -> tuple[str, list[str]]:
    """Draw each figure's files, beside its data. Returns the page, and any warnings of the drawing."""
    notes: list[str] = []
    sections = list(dict.fromkeys(item.section for item in findings.items))
    shown = sorted(
        (item for item in findings.items if item.columns != []), key=lambda item: sections.index(item.section)
    )
    views = [_view(item, findings, folder / "figures", MOST_ROWS, notes, may_fork) for item in shown]
    notes = list(dict.fromkeys(notes))
    captions = tuple(item.caption for item in shown if item.caption)
    paragraphs = [*findings.answer, *findings.warnings, *findings.errors, *captions]
    prose = "\n".join([*paragraphs, *map(_words_in, views)])
    cut_short = findings.full_lists
    labels = {short: list(dict.fromkeys(_uses_of_list(short, paragraphs, views))) for short in cut_short}
    page = _filled(
        "page.html",
        findings,
        views=views,
        notes=notes,
        details=[paragraph for paragraph in findings.answer[1:] if not paragraph.endswith(captions)],
        terms={term: text for term, text in findings.vocabulary.glossary.items() if _uses(prose, term)},
        full_lists={short: _FullList(labels[short], whole) for short, whole in cut_short.items() if labels[short]},
        results=_download(results, findings.table),
    )
    return page, notes


def _words_in(view: _View) -> str:
    if view.table is None:
        return f"{view.item.title} {view.alt}"
    texts = {cell.text for row in view.table.rows for cell in row.cells if "number" not in cell.column.classes}
    return "\n".join([view.item.title, *(column.header for column in view.table.columns), *texts])


def _uses_of_list(short: str, paragraphs: list[str], views: list[_View]) -> Iterator[str]:
    """Each sentence that has this list, with a gap in its place; and each cell, by its table, column and row."""
    for paragraph in paragraphs:
        if short in paragraph:
            sentences = re.split(r"(?<=\.) (?=[A-Z…])|\n", paragraph.replace(short, "…"))
            yield from (sentence for sentence in sentences if "…" in sentence)
    for view in views:
        for cells, _ in view.table.rows if view.table else ():
            for column, text in cells:
                if short in text:
                    whose = ", ".join(cell.text for cell in cells if cell.column.is_key).replace(short, "…")
                    yield f"{view.item.title}: {column.header}, in the row of {whose}"


def _uses(prose: str, term: str) -> bool:
    return re.search(rf"(?<![\w'`.]){re.escape(term)}s?(?![\w`])", prose, re.IGNORECASE) is not None


def notebook_view(findings: Findings) -> str:
    is_short = len(findings.table) <= _MOST_IN_A_NOTEBOOK
    table = findings.table if is_short or findings.brief is None else findings.brief
    items = [Item("results", "", "", table), *(item for item in findings.items if item.chart or item.kind)]
    views = [_view(item, findings, None, _MOST_IN_A_NOTEBOOK, []) for item in items]
    return _filled("notebook.html", findings, views=views, full_lists={})


def _filled(template: str, findings: Findings, **values: object) -> str:
    return _templates().get_template(template).render(run=findings, version=__version__, **values)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sim.report", "templates"),
        autoescape=True,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["pieces"] = _pieces
    return environment


def _pieces(text: str, shortened: Iterable[str]) -> list[str]:
    """Plain text at the even places; and between them a list that was cut short, or a name in backticks."""
    lists = sorted((short for short in shortened if short in text), key=len, reverse=True)
    return re.split("(" + "|".join([*map(re.escape, lists), r"`[a-z_.]+`"]) + ")", text)


def _view(
    item: Item, findings: Findings, figures: Path | None, most_rows: int, notes: list[str], may_fork: bool = False
) -> _View:
    """With a folder of `figures`, a figure's files are written there, and the item's data is offered."""
    anchor = re.sub(r"[^\w.-]", "_", item.name)
    download = _download(figures / f"{item.name}.csv", item.data) if figures else None
    if item.chart is None:
        return _View(item, anchor, download, table_view(item, findings.vocabulary, most_rows))
    from sim.report.charts import save_chart

    pictures = save_chart(item, findings.style, findings.vocabulary, figures and figures / item.name, notes, may_fork)
    return _View(item, anchor, download, pictures=pictures, alt=_alt(item, item.chart))


def _download(file: Path, data: pd.DataFrame) -> _Download | None:
    """The file that holds this data, as a link that carries it. None if it would swamp the page."""
    if not 0 < data.size <= _MOST_EMBEDDED_VALUES:
        return None
    text = file.read_bytes()
    if len(text) <= _MOST_PLAIN_BYTES:
        return _Download(file.name, "data:text/csv;charset=utf-8," + urllib.parse.quote(text, safe=",:[]()="))
    packed = base64.b64encode(gzip.compress(text, 3, mtime=0)).decode()
    return _Download(f"{file.name}.gz", "data:application/gzip;base64," + packed)


def _alt(item: Item, chart: Chart) -> str:
    """What the figure shows, from its own data."""
    drawn = chart.wider or chart.focus
    data = item.data[item.data[drawn].astype(bool)] if drawn else item.data
    across = _extent(chart.x, data, [layer.x for layer in chart.layers])
    upward = _extent(chart.y, data, [layer.y for layer in chart.layers])
    # The last layer is the one on top.
    by = next((layer.series_column for layer in (chart.layers[-1], *chart.layers) if layer.series_column), None)
    series = f", for {names(list(data[by].dropna().unique()))}" if by else ""
    return f"{item.title}: {upward} against {across}{series}. {item.caption}".replace("`", "")


def _extent(label: str, data: pd.DataFrame, columns: list[str]) -> str:
    """An axis with the range of its numbers, or its first few names."""
    filled = [data[column].dropna() for column in columns if data[column].notna().any()]
    values = pd.concat(filled) if filled else pd.Series()
    if len(values) and pd.api.types.is_numeric_dtype(values):
        extent = f"from {number(values.min(), 3)} to {number(values.max(), 3)}"
    else:
        extent = names(list(values.unique()), 5)
    return f"{label or 'rows'} ({extent})"
