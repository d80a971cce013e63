"""A report as data in a run's folder: its layout in `report.json`, and each item's rows in `figures/`."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from sim.report.findings import Chart, Findings, Item, Layer
from sim.report.style import make_style
from sim.report.tables import read_csv, text_columns, write_csv
from sim.support.checks import InputError
from sim.support.files import write_json

_LAYOUT = "report.json"
_HEAD = ("title", "text", "warnings", "errors", "command", "alarm", "full_lists")


def write_layout(findings: Findings, folder: Path) -> None:
    head = {name: getattr(findings, name) for name in _HEAD} | {"style": findings.style.as_keys()}
    write_json(folder / _LAYOUT, head | {"items": list(map(_layout, findings.items))})


def write_figure_data(findings: Findings, folder: Path) -> None:
    (folder / "figures").mkdir(exist_ok=True)
    for item in findings.items:
        write_csv(item.data, folder / "figures" / f"{item.name}.csv")


def read_report(folder: Path) -> Findings:
    try:
        layout = json.loads((folder / _LAYOUT).read_bytes())
        style = make_style(layout.pop("style", {}))
        items = [_read_item(entry, folder) for entry in layout.pop("items")]
        return Findings(**layout, items=items, style=style)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"the report's data in {folder} cannot be read: {error}") from None


def _read_item(entry: dict[str, Any], folder: Path) -> Item:
    # A name cannot lead out of the folder.
    name = Path(entry.pop("name")).name
    data = read_csv(folder / "figures" / f"{name}.csv", entry.pop("texts"))
    chart = entry.pop("chart")
    if chart:
        layers = [Layer(**layer) for layer in chart.pop("layers")]
        chart = Chart(**chart, layers=layers)
    return Item(**entry, name=name, data=data, chart=chart)


def _layout(item: Item) -> dict[str, object]:
    plain = {name: value for name, value in vars(item).items() if name != "data"}
    return plain | {"chart": item.chart and dataclasses.asdict(item.chart), "texts": text_columns(item.data)}
