"""The report as one HTML page that needs no other file and no network; and its short form for a notebook."""

import base64
import gzip
import re
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd

from sim.report.findings import MOST_ROWS, Chart, Findings, Item
from sim.report.vocabulary import Vocabulary
from sim.report.words import cell_text, names, number
from sim.support.checks import printable
from sim.version import __version__

_MOST_IN_A_NOTEBOOK = 20
_MOST_PLAIN_BYTES = 100_000
_MOST_EMBEDDED_VALUES = 1_000_000
_CSS_PIXELS_AN_INCH = 96


class _Download(NamedTuple):
    """A file's name, and the file itself as an address."""

    name: str
    address: str


class _Header(NamedTuple):
    column: str
    words: str
    is_numeric: bool


@dataclass
class _View:
    """An item as the templates take it. A figure has a `picture`, and a table has `columns`."""

    name: str
    title: str
    caption: str
    section: str
    kind: str
    command: str
    anchor: str
    download: _Download | None
    picture: str | None = None
    alt: str = ""
    width: int = 0
    columns: list[_Header] | None = None
    # Each row's cells, and whether it is marked.
    rows: list[tuple[list[str], bool]] | None = None
    more: int = 0


def render(findings: Findings, folder: Path, results: Path) -> tuple[str, list[str]]:
    """Draw each figure's files, beside its data. Returns the page, and any warnings of the drawing."""
    notes: list[str] = []
    views = [_view(item, findings, folder / "figures", MOST_ROWS, notes) for item in findings.items]
    notes = list(dict.fromkeys(notes))
    download = _download(results, findings.table)
    return _filled("page.html", findings, items=views, notes=notes, results=download), notes


def notebook_view(findings: Findings) -> str:
    is_short = len(findings.table) <= _MOST_IN_A_NOTEBOOK
    table = findings.table if is_short or findings.brief is None else findings.brief
    items = [Item("results", "", "", table), *(item for item in findings.items if item.chart or item.kind)]
    views = [_view(item, findings, None, _MOST_IN_A_NOTEBOOK, []) for item in items]
    return _filled("notebook.html", findings, items=views)


def _filled(template: str, findings: Findings, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sim.report", "templates"),
        autoescape=True,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(run=findings, version=__version__, **values)


def _view(item: Item, findings: Findings, figures: Path | None, most_rows: int, notes: list[str]) -> _View:
    """With a folder of `figures`, a figure's files are written there, and the item's data is offered."""
    anchor = re.sub(r"[^\w.-]", "_", item.name)
    download = _download(figures / f"{item.name}.csv", item.data) if figures else None
    view = _View(item.name, item.title, item.caption, item.section, item.kind, item.command, anchor, download)
    if item.chart is None:
        _fill_table(view, item.data, findings.vocabulary, most_rows)
        return view
    from sim.report.charts import save_chart

    picture = save_chart(item, findings.style, findings.vocabulary, figures and figures / item.name, notes)
    view.picture = base64.b64encode(picture).decode()
    view.alt = _alt(item, item.chart)
    # A PNG gives its width in these four bytes.
    view.width = int.from_bytes(picture[16:20]) * _CSS_PIXELS_AN_INCH // findings.style.png_dpi
    return view


def _fill_table(view: _View, data: pd.DataFrame, vocabulary: Vocabulary, most_rows: int) -> None:
    marked = _bad_news(data, vocabulary)
    marked_first = (~marked).to_numpy().argsort(kind="stable")
    kept = sorted(marked_first[:most_rows])
    cells = [[cell_text(value, 6) for value in row] for row in data.iloc[kept].itertuples(index=False)]
    view.rows = list(zip(cells, marked.iloc[kept], strict=True))
    view.more = len(data) - len(cells)
    view.columns = [
        _Header(str(name), vocabulary.header(str(name)), pd.api.types.is_numeric_dtype(data[name])) for name in data
    ]


def _bad_news(data: pd.DataFrame, vocabulary: Vocabulary) -> pd.Series:
    marked = pd.Series(False, index=data.index)
    for column, value in vocabulary.bad_news:
        if column in data:
            marked |= data[column].isin([value])
    for column in vocabulary.bad_if_filled:
        if column in data and not pd.api.types.is_numeric_dtype(data[column]):
            marked |= data[column].fillna("") != ""
    return marked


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
    data = item.data[item.data[chart.focus].astype(bool)] if chart.focus else item.data
    across = _extent(chart.x, data, [layer.x for layer in chart.layers])
    upward = _extent(chart.y, data, [layer.y for layer in chart.layers])
    # The last layer is the one on top.
    by = next((layer.series_column for layer in (chart.layers[-1], *chart.layers) if layer.series_column), None)
    series = f", for {names(list(data[by].dropna().unique()))}" if by else ""
    return f"{item.title}: {upward} against {across}{series}. {item.caption}"


def _extent(label: str, data: pd.DataFrame, columns: list[str]) -> str:
    """An axis with the range of its numbers, or its first few names."""
    filled = [data[column].dropna() for column in columns if data[column].notna().any()]
    values = pd.concat(filled) if filled else pd.Series()
    if len(values) and pd.api.types.is_numeric_dtype(values):
        extent = f"from {number(values.min(), 3)} to {number(values.max(), 3)}"
    else:
        extent = names(list(values.unique()), 5)
    return f"{label or 'rows'} ({extent})"
