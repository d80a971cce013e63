"""The marks of a chart, and the colour of every series."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sim.model.checks import printable
from sim.report.findings import Chart, Layer

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then some of Paul Tol's.
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _YELLOW = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442",
)  # fmt: skip
_GREY, _PALE = "#4D4D4D", "#DDDDDD"
_SPARE = (_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, "#332288", "#999933", "#882255", "#44AA99", _YELLOW)
_COLOURS = {
    "local": _GREY, "uniform": _ORANGE, "coarse": _GREEN, "fine": _BLUE, "coarse_estimated": "#999933",
    "fine_estimated": _SKY, "pooled": _PINK, "fedavg": _RED,
    "grand": _ORANGE, "optimal": _GREEN, "worst stable": _RED,
    "alone": _PALE, "stable": _BLUE, "unstable": _PALE, "undecided": _YELLOW, "neither": _PALE,
    "both": _GREEN, "yes": _BLUE, "no": _PALE, "sub-proportional": _SKY, "super-proportional": _RED,
}  # fmt: skip
_MARKERS = "osD^vP<X>*h"
_STANDARD_ERRORS = 2


class Legend:
    """One colour and marker for each series of a chart, and the handles of those drawn so far."""

    def __init__(self, chart: Chart, data: pd.DataFrame) -> None:
        columns = [layer.by for layer in chart.layers if layer.by and layer.mark not in ("heat", "hatch")]
        names = list(dict.fromkeys(str(name) for by in columns for name in data[by].dropna().unique()))
        spare = [colour for colour in _SPARE if colour not in map(_COLOURS.get, names)] or list(_SPARE)
        others = [name for name in names if name not in _COLOURS]
        self.colours = {"": _GREY, **{name: spare[k % len(spare)] for k, name in enumerate(others)}, **_COLOURS}
        self.markers = {"": "o", **{name: _MARKERS[k % len(_MARKERS)] for k, name in enumerate(names)}}
        self.handles: dict[str, Any] = {}

    def add(self, name: str, handle: Any) -> None:
        if name:
            self.handles[name] = handle


def draw_layer(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend) -> None:
    if data.empty:
        return
    if layer.mark in ("tiles", "regions", "heat", "hatch"):
        _draw_grid(axes, layer, data, legend)
        return
    axes.grid(color="#EEEEEE", linewidth=0.6)
    for key, part in data.groupby(layer.by, sort=False) if layer.by else [("", data)]:
        handle = _draw_series(axes, layer, part, legend.colours[str(key)], legend.markers[str(key)])
        legend.add("" if layer.mark == "level" else str(key), handle)
    if layer.label:
        # A sample in grey says what this kind of mark stands for, whatever its colour.
        legend.add(layer.label, _draw_series(axes, layer, data.iloc[:0], _GREY, "o") if layer.by else handle)


def _draw_series(axes: Axes, layer: Layer, data: pd.DataFrame, colour: str, marker: str) -> Any:
    x, y = _values(data[layer.x]), _values(data[layer.y])
    style: Any = "--" if layer.dashed else "-"
    if layer.mark == "level":
        for level in np.unique(y):
            axes.axhline(level, color=colour, linestyle=style, linewidth=1)
        return Line2D([], [], color=colour, linestyle=style, linewidth=1)
    if layer.mark == "bars":
        return axes.bar(x, y, width=0.92 * np.diff(x).min(initial=1), color=_SKY)
    if layer.mark == "line":
        order = np.argsort(x, kind="stable")
        lone = "_" if len(set(x)) == 1 else ""
        return axes.plot(x[order], y[order], style, color=colour, linewidth=1.4, marker=lone, markersize=16)[0]
    many = len(data) > 150
    if layer.error is not None and len(data) and not many:
        along = "xerr" if y.dtype == object else "yerr"
        spread: dict[str, Any] = {along: _STANDARD_ERRORS * data[layer.error].fillna(0).to_numpy()}
        axes.errorbar(x, y, fmt="none", ecolor=colour, elinewidth=1, **spread)
    size, face = (3, "none") if many else (5, "none" if layer.dashed else colour)
    return axes.plot(x, y, marker, color=colour, markerfacecolor=face, markersize=size, rasterized=len(x) > 2000)[0]


def _values(column: pd.Series) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float)
    return np.array([printable(text) for text in column], dtype=object)


def _draw_grid(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend) -> None:
    column, x = pd.factorize(data[layer.x], sort=layer.mark != "tiles")
    row, y = pd.factorize(data[layer.y], sort=layer.mark != "tiles")
    codes, names = pd.factorize(data[layer.by])
    grid = np.full((len(y), len(x)), np.nan)
    grid[row, column] = data[layer.by].astype(float) if layer.mark in ("heat", "hatch") else codes
    if layer.mark == "heat":
        mesh = axes.pcolormesh(x, y, grid, cmap="viridis", shading="nearest", rasterized=True)
        axes.figure.colorbar(mesh, ax=axes, label=layer.label)
    elif layer.mark == "hatch":
        axes.contourf(x, y, grid, [0.5, 1.5], colors="none", hatches=["//"])
        axes.contour(x, y, grid, [0.5], colors="black", linewidths=1)
        legend.add(layer.label, Patch(facecolor="none", edgecolor="black", hatch="//"))
    else:
        colours = [legend.colours[str(name)] for name in names]
        shade: dict[str, Any] = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(names) - 0.5}
        if layer.mark == "regions":
            axes.pcolormesh(x, y, grid, shading="nearest", rasterized=True, **shade)
        else:
            axes.pcolormesh(grid, edgecolors="white", linewidth=1 if len(x) <= 40 else 0, **shade)
            across, width = -(-len(x) // 12), max(len(str(name)) for name in x) + 1
            turned = width * min(len(x), 12) > 76 / axes.get_gridspec().ncols + 6  # type: ignore[union-attr]
            axes.set_xticks(np.arange(len(x))[::across] + 0.5, list(map(str, x))[::across], rotation=90 * turned)
            axes.set_yticks(np.arange(len(y)) + 0.5, [printable(str(name)) for name in y])
        for name, colour in zip(names, colours, strict=True):
            legend.add(str(name), Patch(color=colour))
    if layer.mark != "tiles":
        axes.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
