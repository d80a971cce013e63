"""The rows of an item that a figure draws, and their panels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from sim.report.findings import MOST_PANELS, Chart, Item, Mark
from sim.support.checks import InputError, choice, listed, shown
from sim.support.lists import names


@dataclass(frozen=True)
class Selection:
    """The rows of an item that are to be drawn."""

    title: str
    chart: Chart
    data: pd.DataFrame
    y_label: str

    @cached_property
    def panels(self) -> list[tuple[object, pd.DataFrame]]:
        if not self.chart.panel or self.data.empty:
            return [("", self.data)]
        return list(self.data.groupby(self.chart.panel, sort=False))[:MOST_PANELS]

    @cached_property
    def named_rows(self) -> int:
        """The most names on one panel's y axis, or 0 if it holds numbers."""
        y = self.chart.layers[0].y
        if pd.api.types.is_numeric_dtype(self.data[y]) or self.chart.layers[0].mark is Mark.CELLS:
            return 0
        return int(max(part[y].nunique() for _, part in self.panels))


def rows_with(data: pd.DataFrame, rows: Mapping[str, object], whose: str) -> pd.DataFrame:
    """Those that have this value, or one of these values, in each column."""
    for column, wanted in rows.items():
        values = data[choice("a keyword of plot", column, map(str, data))]
        data = data[values.isin(listed(column, wanted))]
        if data.empty:
            raise InputError(f"{whose} has no row with {column}={shown(wanted)}; it has {names(list(values.unique()))}")
    return data


def select(item: Item, rows: dict[str, object], room: int = MOST_PANELS) -> Selection:
    """The rows that have these values, for a figure with `room` for so many panels."""
    assert item.chart is not None
    data, chart = rows_with(item.data, rows, item.name), item.chart
    if not chart.focus:
        return Selection(item.title, chart, data, chart.y)
    if "player" in rows or "n" in rows:
        return _by_player(item, chart, data)
    if chart.wider:
        wider = _by_player(item, chart, data[data[chart.wider].astype(bool)])
        if len(wider.data) and len(wider.panels) <= room:
            return wider
    focused = data[data[chart.focus].astype(bool)]
    return Selection(item.title, chart, focused, f"{chart.y} of the {chart.focus} player")


def _by_player(item: Item, chart: Chart, data: pd.DataFrame) -> Selection:
    if data["player"].nunique() == 1:
        return Selection(item.title, chart, data, f"{chart.y} of player {data['player'].iloc[0]}")
    setups = data[chart.panel]
    players = "player " + data["player"].astype(str)
    has_one_size = data.groupby([setups, players])["n"].transform("nunique") == 1
    players = players.where(~has_one_size, players + data["n"].map(" (n = {:,})".format).astype(str))
    panel = players if (setups == "").all() else setups + "\n" + players
    return Selection(item.title, chart, data.assign(**{str(chart.panel): panel}), chart.y)
