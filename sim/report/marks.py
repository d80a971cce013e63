"""Draw one layer of a chart on some axes."""

import math
import textwrap
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sim.report.findings import Layer, Mark
from sim.report.legend import Legend
from sim.report.vocabulary import GREY, PALE, SKY

_GRIDS = (Mark.TILES, Mark.REGIONS, Mark.HEAT, Mark.HATCH)
_RULES = (Mark.LEVEL, Mark.UPRIGHT)
_STANDARD_ERRORS = 2
# Past so many, points are small, open and without bars; and past so many, they are a picture inside a PDF.
_MANY_POINTS = 150
_MOST_VECTOR_POINTS = 2000
_MOST_TILE_LABELS = 12


def draw_layer(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    """`fit` is the number of characters that fit across the axes."""
    if data.empty:
        return
    if layer.mark in _GRIDS:
        _draw_grid(axes, layer, data, legend, fit)
        return
    axes.grid(color="#EEEEEE", linewidth=0.6)
    if layer.by is None:
        legend.add(layer.label, _draw_series(axes, layer, data, legend, ""))
        return
    for name, part in data.groupby(layer.by, sort=False):
        handle = _draw_series(axes, layer, part, legend, str(name))
        if layer.mark not in _RULES:
            legend.add(str(name), handle)
    # A sample in black says what this kind of mark stands for, whatever its colour.
    if layer.mark is Mark.POINTS:
        legend.add(
            layer.label,
            Line2D([], [], color="black", linestyle="", marker="|", markersize=2.2 * legend.pen.marker_size),
        )
    else:
        legend.add(layer.label, Line2D([], [], color="black", linestyle=_line_style(layer)))


def _line_style(layer: Layer) -> Literal["-", "--"]:
    return "--" if layer.dashed else "-"


def _draw_series(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, name: str) -> Any:
    """Returns the series' handle for the legend, which for bars is a container of artists."""
    x = data[layer.x].to_numpy(dtype=float)
    y = data[layer.y].to_numpy(dtype=float)
    look = legend.looks[name]
    style = _line_style(layer)
    if layer.mark in _RULES:
        draw, places = (axes.axhline, y) if layer.mark is Mark.LEVEL else (axes.axvline, x)
        for place in np.unique(places):
            draw(place, color=look.colour, linestyle=style, linewidth=1)
        return Line2D([], [], color=look.colour, linestyle=style, linewidth=1)
    if layer.mark is Mark.BARS:
        return axes.bar(x, y, width=0.92 * np.diff(x).min(initial=1), color=SKY)
    if layer.mark is Mark.RINGS:
        (rings,) = axes.plot(x, y, "o", color="black", markerfacecolor="none", markersize=2.4 * legend.pen.marker_size)
        return rings
    if layer.mark is Mark.POINTS:
        return _draw_points(axes, layer, data, legend, name)
    order = np.argsort(x, kind="stable")
    (line,) = axes.plot(
        x[order],
        y[order],
        style,
        color=look.colour,
        # A line of one point is a dash.
        marker="_" if len(set(x)) == 1 else "",
        markersize=16,
        linewidth=legend.pen.line_width * (2.6 if look.beneath and not legend.pen.colours else 1),
        zorder=1.9 if look.beneath else 2,
    )
    return line


def _draw_points(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, name: str) -> Artist:
    x = data[layer.x].to_numpy(dtype=float)
    y = data[layer.y].to_numpy(dtype=float)
    look = legend.looks[name]
    are_many = len(data) > _MANY_POINTS
    if legend.across and name:
        # The series share each named row.
        y = y + 0.6 * ((legend.names.index(name) + 0.5) / len(legend.names) - 0.5)
    if layer.error is not None and not are_many:
        reach = _STANDARD_ERRORS * data[layer.error].fillna(0).to_numpy()
        xerr, yerr = (reach, None) if legend.across else (None, reach)
        axes.errorbar(x, y, xerr=xerr, yerr=yerr, fmt="none", ecolor=look.colour, elinewidth=1)
    if layer.between:
        low, high = (data[end] for end in layer.between)
        if legend.across:
            axes.hlines(y, low, high, look.colour, linewidth=1)
        else:
            axes.vlines(x, low, high, look.colour, linewidth=1)
    size = legend.pen.marker_size * (2 / 3 if are_many else 1)
    if look.beneath and not legend.across:
        size *= 1.6
    is_open = are_many or layer.dashed or look.beneath
    (points,) = axes.plot(
        x,
        y,
        look.marker or "o",
        color=look.colour,
        markeredgecolor=GREY if look.colour == PALE else look.colour,
        markerfacecolor="none" if is_open else look.colour,
        markersize=size,
        rasterized=len(x) > _MOST_VECTOR_POINTS,
    )
    return points


def _draw_grid(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    is_numeric = layer.mark is not Mark.TILES
    column, x = pd.factorize(data[layer.x], sort=is_numeric)
    row, y = pd.factorize(data[layer.y], sort=is_numeric)
    codes, names = pd.factorize(data[layer.by])
    grid = np.full((len(y), len(x)), np.nan)
    grid[row, column] = codes if layer.series_column else data[layer.by].astype(float)
    if layer.mark is Mark.HEAT:
        mesh = axes.pcolormesh(x, y, grid, cmap="viridis", shading="nearest", rasterized=True)
        axes.figure.colorbar(mesh, ax=axes, label=layer.label)
    elif layer.mark is Mark.HATCH:
        axes.contourf(x, y, grid, [0.5, 1.5], colors="none", hatches=["//"])
        axes.contour(x, y, grid, [0.5], colors="black", linewidths=1)
        legend.add(layer.label, Patch(facecolor="none", edgecolor="black", hatch="//"))
    else:
        colours = [legend.looks[str(name)].colour for name in names]
        cmap = ListedColormap(colours)
        top = len(names) - 0.5
        if is_numeric:
            axes.pcolormesh(x, y, grid, shading="nearest", rasterized=True, cmap=cmap, vmin=-0.5, vmax=top)
        else:
            border = 1 if len(x) <= 40 else 0
            axes.pcolormesh(grid, edgecolors="white", linewidth=border, cmap=cmap, vmin=-0.5, vmax=top)
            _label_tiles(axes, x, y, legend, fit)
        for name, colour in zip(names, colours, strict=True):
            legend.add(str(name), Patch(color=colour))
    if is_numeric:
        axes.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))


def _label_tiles(axes: Axes, x: pd.Index, y: pd.Index, legend: Legend, fit: int) -> None:
    every = math.ceil(len(x) / min(_MOST_TILE_LABELS, max(fit // 3, 6)))
    labels = legend.short(x)[::every]
    # A label goes on two lines before it is turned on its side.
    widest = max(len(word) for label in labels for word in label.split() or [""]) + 1
    is_crowded = widest * len(labels) > 0.85 * fit
    if not is_crowded:
        labels = [textwrap.fill(label, max(widest, int(0.7 * fit / len(labels)))) for label in labels]
    places = np.arange(len(x))[::every] + 0.5
    axes.set_xticks(places, labels, rotation=90 if is_crowded else 0, parse_math=False)
    axes.set_yticks(np.arange(len(y)) + 0.5, legend.short(y), parse_math=False)
    axes.set_ylim(len(y), 0)
