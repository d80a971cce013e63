"""The report as one HTML page that needs no other file and no network; and its short form for a notebook."""

import base64
import gzip
import re
import urllib.parse
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from sim.report.findings import MOST_ROWS, Findings, Item
from sim.report.headers import R_MEANS, header
from sim.report.tables import csv_text
from sim.report.words import cell_text, names, number
from sim.support.checks import printable
from sim.version import __version__

_MOST_IN_A_NOTEBOOK = 20
_MOST_PLAIN_BYTES, _MOST_EMBEDDED_VALUES = 100_000, 1_000_000
# A row with one of these is marked, and is never among those that are cut.
_BAD_NEWS = {"verdict": ["disagree"], "status": ["refuted", "failed", "disagrees", "fault"], "matches": [False]}


def render(findings: Findings, folder: Path) -> tuple[str, list[str]]:
    """Draw each figure's files. Returns the page, and any warnings of the drawing."""
    notes: list[str] = []
    views = [_view(item, findings, folder / "figures", MOST_ROWS, notes) for item in findings.items]
    notes = list(dict.fromkeys(notes))
    return _filled("page.html", findings, items=views, notes=notes, results=_download("results", findings.table)), notes


def notebook_view(findings: Findings) -> str:
    table = findings.table if findings.brief is None or len(findings.table) <= _MOST_IN_A_NOTEBOOK else findings.brief
    items = [Item("results", "", "", table), *(item for item in findings.items if item.chart or item.kind)]
    return _filled(
        "notebook.html", findings, items=[_view(item, findings, None, _MOST_IN_A_NOTEBOOK, []) for item in items]
    )


def _filled(template: str, findings: Findings, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sim.report", "templates"),
        autoescape=True,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(run=findings, version=__version__, r_means=R_MEANS, **values)


def _view(item: Item, findings: Findings, figures: Path | None, most: int, notes: list[str]) -> dict[str, Any]:
    view = vars(item) | {
        "anchor": re.sub(r"[^\w.-]", "_", item.name),
        "download": figures and _download(item.name, item.data),
    }
    if item.chart is None:
        return view | _table(item.data, most)
    from sim.report.charts import save_chart

    picture = save_chart(item, findings.style, figures and figures / item.name, notes)
    # A PNG gives its width in these four bytes.
    width = int.from_bytes(picture[16:20]) * 96 // (300 if findings.style.width else 150)
    return view | {"picture": base64.b64encode(picture).decode(), "alt": _alt(item), "width": width}


def _table(data: pd.DataFrame, most: int) -> dict[str, Any]:
    marked = pd.Series(False, index=data.index)
    for column in _BAD_NEWS.keys() & set(data):
        marked |= data[column].isin(_BAD_NEWS[column])
    if "reason" in data:
        marked |= data["reason"].astype(str).str.startswith("the cell failed")
    if "error" in data and not pd.api.types.is_numeric_dtype(data["error"]):
        marked |= data["error"].fillna("") != ""
    kept = sorted((~marked).to_numpy().argsort(kind="stable")[:most])
    rows = [[cell_text(value, 6) for value in row] for row in data.iloc[kept].itertuples(index=False)]
    return {
        "columns": [(str(name), header(str(name)), pd.api.types.is_numeric_dtype(data[name])) for name in data],
        "rows": list(zip(rows, marked.iloc[kept], strict=True)),
        "more": len(data) - len(rows),
    }


def _download(name: str, data: pd.DataFrame) -> tuple[str, str] | None:
    """A file's name and the file itself as an address, unless it would swamp the page."""
    if not 0 < data.size <= _MOST_EMBEDDED_VALUES:
        return None
    if len(text := csv_text(data).encode()) <= _MOST_PLAIN_BYTES:
        return f"{name}.csv", "data:text/csv;charset=utf-8," + urllib.parse.quote(text, safe=",:[]()=")
    return f"{name}.csv.gz", "data:application/gzip;base64," + base64.b64encode(
        gzip.compress(text, 3, mtime=0)
    ).decode()


def _alt(item: Item) -> str:
    """What the figure shows, from its own data."""
    assert item.chart is not None
    chart, data, layer = item.chart, item.data, item.chart.layers[-1]
    data = data[data[chart.focus].astype(bool)] if chart.focus else data
    parts = []
    for label, columns in ((chart.x, [x.x for x in chart.layers]), (chart.y, [x.y for x in chart.layers])):
        values = pd.concat([data[column].dropna() for column in columns if data[column].notna().any()] or [pd.Series()])
        numeric = pd.api.types.is_numeric_dtype(values) and len(values)
        extent = (
            f"from {number(values.min(), 3)} to {number(values.max(), 3)}"
            if numeric
            else names(list(values.unique()), 5)
        )
        parts.append(f"{label or 'rows'} ({extent})")
    by = next((x.by for x in (layer, *chart.layers) if x.by and x.mark not in ("heat", "hatch")), None)
    series = f", for {names(list(data[by].dropna().unique()))}" if by else ""
    return f"{item.title}: {parts[1]} against {parts[0]}{series}. {item.caption}"
