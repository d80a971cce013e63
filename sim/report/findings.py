"""What a study hands over to be shown. An item's chart is plain data, so a run's folder can be drawn again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from sim.report.style import Style

# The rows of a table that the page shows.
MOST_ROWS = 1000
# The panels of a figure that are drawn.
MOST_PANELS = 9
Mark = Literal["line", "points", "bars", "tiles", "regions", "heat", "hatch", "level", "upright"]


@dataclass(frozen=True)
class Layer:
    """Marks at the columns `x` and `y` of an item's data. Rows that lack either are skipped.

    line, points, bars: a series for each value of `by`; points may have a standard `error`, or lie `between`
    two columns.
    tiles, regions: `by` colours a grid of names or of numbers. heat: `by` is a number on such a grid.
    hatch: shades a grid where `by` is true. level: a horizontal line at each value of `y`; upright: the same
    for `x`. Where `y` holds names, points lie in rows.
    A layer without `by` is grey, and is in the legend if it has a `label`.
    """

    mark: Mark
    x: str
    y: str
    by: str | None = None
    error: str | None = None
    label: str = ""
    dashed: bool = False
    between: Sequence[str] = ()


@dataclass(frozen=True)
class Chart:
    """Axis labels and layers, drawn once for each value of the column `panel`. `log` is "", "x", "y" or "xy".

    With a `focus`, only the rows in which that column is true are drawn, unless the reader chooses a player.
    """

    x: str
    y: str
    layers: list[Layer]
    log: str = ""
    panel: str | None = None
    shared: bool = True
    focus: str = ""


@dataclass
class Item:
    """A figure, or without a chart a table. `name` names its files."""

    name: str
    title: str
    caption: str
    data: pd.DataFrame
    chart: Chart | None = None
    section: str = ""
    kind: str = ""
    command: str = ""


@dataclass
class Findings:
    """`text` is the answer in plain words, `brief` the terminal's table, and `sheets` a workbook's tables.

    `alerts` are the warnings that Python raises too. With `alarm`, the first paragraph is bad news.
    """

    title: str
    text: list[str]
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    summary: dict[str, Any] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    brief: pd.DataFrame | None = None
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    sheets: dict[str, pd.DataFrame] = field(default_factory=dict)
    command: str = ""
    status: int = 0
    alerts: list[str] = field(default_factory=list)
    alarm: bool = False
    style: Style = field(default_factory=Style)

    def warn(self, *warnings: str, alert: bool = False) -> None:
        self.warnings += warnings
        self.alerts += warnings if alert else ()
