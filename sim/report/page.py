"""The report: every item's files in `figures/`, and one HTML page that needs no other file."""

import base64
import dataclasses
import json
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from sim.model.checks import InputError
from sim.model.files import write_json, write_text
from sim.report.findings import Chart, Findings, Item, Layer
from sim.report.tables import read_csv, text_columns, write_csv
from sim.report.words import cell_text
from sim.version import __version__

_LAYOUT = "report.json"
_HEAD = ("title", "text", "warnings", "errors", "command")
_MOST_ROWS = 200


def write_report(findings: Findings, folder: Path) -> None:
    figures = folder / "figures"
    figures.mkdir(exist_ok=True)
    _remove_stale(folder, {item.name for item in findings.items})
    for item in findings.items:
        write_csv(item.data, figures / f"{item.name}.csv")
    head = {name: getattr(findings, name) for name in _HEAD}
    write_json(folder / _LAYOUT, head | {"items": list(map(_layout, findings.items))})
    environment = jinja2.Environment(loader=jinja2.PackageLoader("sim.report", ""), autoescape=True, trim_blocks=True)
    views = [_view(item, figures) for item in findings.items]
    page = environment.get_template("page.html").render(**head, items=views, version=__version__)
    write_text(folder / "report.html", page)


def read_report(folder: Path) -> Findings:
    try:
        layout = json.loads((folder / _LAYOUT).read_bytes())
        items = []
        for entry in layout.pop("items"):
            data = read_csv(folder / "figures" / f"{Path(entry['name']).name}.csv", entry.pop("texts"))
            if chart := entry.pop("chart"):
                chart = Chart(**chart | {"layers": [Layer(**layer) for layer in chart["layers"]]})
            items.append(Item(**entry | {"name": Path(entry["name"]).name}, data=data, chart=chart))
        return Findings(**layout, items=items)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"the report's data in {folder} cannot be read: {error}") from None


def _remove_stale(folder: Path, names: set[str]) -> None:
    """An earlier run's figure would pass for this one's. Only files that its layout names are removed."""
    if (folder / _LAYOUT).exists():
        for entry in json.loads((folder / _LAYOUT).read_bytes())["items"]:
            for suffix in ("csv", "png", "pdf") if entry["name"] not in names else ():
                (folder / "figures" / f"{Path(entry['name']).name}.{suffix}").unlink(missing_ok=True)


def _layout(item: Item) -> dict[str, Any]:
    plain = {name: value for name, value in vars(item).items() if name != "data"}
    return plain | {"chart": item.chart and dataclasses.asdict(item.chart), "texts": text_columns(item.data)}


def _view(item: Item, figures: Path) -> dict[str, Any]:
    if item.chart is not None:
        from sim.report.charts import save_chart

        picture = save_chart(item.title, item.chart, item.data, figures / item.name)
        return vars(item) | {"picture": base64.b64encode(picture).decode()}
    rows = [[cell_text(value, 6) for value in row] for row in item.data.head(_MOST_ROWS).itertuples(index=False)]
    numeric = [pd.api.types.is_numeric_dtype(item.data[name]) for name in item.data]
    return vars(item) | {
        "columns": list(item.data),
        "numeric": numeric,
        "rows": rows,
        "more": len(item.data) - len(rows),
    }
