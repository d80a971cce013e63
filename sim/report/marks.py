"""Draw one layer of a chart on some axes."""

import math
import textwrap
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize, SymLogNorm
from matplotlib.legend import Legend as Key
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.patheffects import AbstractPathEffect, withTickedStroke

from sim.report.findings import Layer, Mark
from sim.report.legend import ColourScale, Legend
from sim.report.sweep import value_texts
from sim.report.vocabulary import GREY, PALE, SKY
from sim.support.numeric import Floats

_GRIDS = (Mark.TILES, Mark.REGIONS, Mark.HEAT, Mark.HATCH)
_RULES = (Mark.LEVEL, Mark.UPRIGHT)
_STANDARD_ERRORS = 2
# Past so many, points are small and open, and have bars only if the legend tells of them.
_MANY_POINTS = 150
# Past so many, they are a picture inside a PDF.
_MOST_VECTOR_POINTS = 2000
# Past so many places along a curve, full markers would hide it.
_CROWDED = 24
_MOST_TILE_LABELS = 12
_MOST_NUMBERED_ROWS = 8
# Colours follow the logarithm of values that span more than this factor.
_WIDE_SPAN = 30
# So do those of values that reach this many times further on one side of 0, which would leave the other side white.
_LOPSIDED = 5
# The share of the room between two names that their series take.
_SLOT = 0.6


def draw_layer(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    """`fit` is the number of characters that fit across the axes."""
    if data.empty:
        return
    if layer.mark is Mark.CELLS:
        _draw_cells(axes, layer, data, legend, fit)
        return
    if layer.mark is Mark.NOTES:
        _draw_notes(axes, layer, data, legend)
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
        if layer.mark not in _RULES or (name not in legend.handles):
            legend.add(str(name), handle)
    # A sample in black says what this kind of mark stands for, whatever its colour.
    if layer.mark is Mark.POINTS:
        legend.add(
            layer.label,
            Line2D([], [], color="black", linestyle="", marker="|", markersize=2.2 * legend.pen.marker_size),
        )
    elif layer.mark is Mark.DASHES:
        legend.add(
            layer.label, Line2D([], [], color="black", linestyle="", marker=_dash(layer, legend), ms=8, mfc="none")
        )
    else:
        sample = Line2D([], [], color="black", linestyle=_line_style(layer), linewidth=legend.pen.line_width)
        sample.set_path_effects(_hatching(layer))
        legend.add(layer.label, sample)


def _line_style(layer: Layer) -> Literal["-", "--", ":"]:
    if layer.dotted:
        return ":"
    return "--" if layer.dashed else "-"


def _hatching(layer: Layer) -> list[AbstractPathEffect]:
    """Lines run from left to right, so a positive angle points up."""
    return [withTickedStroke(spacing=4, angle=60 * layer.side, length=0.9, linewidth=0.6)] if layer.side else []


def _dash(layer: Layer, legend: Legend) -> "str | Path":
    """A bound at one point is a bracket that opens to the side that it allows."""
    if layer.side:
        bracket = np.array([(-1, -0.5 * layer.side), (-1, 0), (1, 0), (1, -0.5 * layer.side)])
        return Path(bracket[:, ::-1] if legend.across else bracket)
    if layer.dotted:
        return "x"
    return "|" if legend.across else "_"


def _draw_series(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, name: str) -> Any:
    """Returns the series' handle for the legend, which for bars is a container of artists."""
    x, y = _places(layer, data, legend, name)
    look = legend.looks[name]
    style = _line_style(layer)
    if layer.mark in _RULES:
        draw, places = (axes.axhline, y) if layer.mark is Mark.LEVEL else (axes.axvline, x)
        for place in np.unique(places):
            draw(place, color=look.colour, linestyle=style, linewidth=1)
        if (ends := _interval(layer, data, y)) is not None:
            for low, high in ends.T[np.isfinite(ends).all(axis=0)]:
                axes.axhspan(low, high, color=look.colour, alpha=0.2, linewidth=0)
        return Line2D([], [], color=look.colour, linestyle=style, linewidth=1)
    if layer.mark is Mark.BARS:
        return axes.bar(x, y, width=0.92 * np.diff(x).min(initial=1), color=SKY)
    if layer.mark is Mark.RINGS:
        (rings,) = axes.plot(x, y, "o", color="black", markerfacecolor="none", markersize=2.4 * legend.pen.marker_size)
        return rings
    if layer.mark is Mark.POINTS:
        return _draw_points(axes, layer, data, legend, name)
    if layer.mark is Mark.DASHES:
        size = 2.4 * legend.pen.marker_size
        marker = _dash(layer, legend)
        width = legend.pen.line_width
        return axes.plot(x, y, linestyle="", marker=marker, color=look.colour, ms=size, mew=width, mfc="none")[0]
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
        path_effects=_hatching(layer),
        zorder=1.9 if look.beneath else 2,
    )
    return line


def _places(layer: Layer, data: pd.DataFrame, legend: Legend, name: str) -> tuple[Floats, Floats]:
    """Where an axis holds names, the series share the room of each."""
    x = data[layer.x].to_numpy(dtype=float)
    y = data[layer.y].to_numpy(dtype=float)
    if not name or layer.mark not in (Mark.POINTS, Mark.DASHES):
        return x, y
    shift = _SLOT * ((legend.names.index(name) + 0.5) / len(legend.names) - 0.5)
    return x + shift * legend.side_by_side, y + shift * legend.across


def _interval(layer: Layer, data: pd.DataFrame, values: Floats) -> Floats | None:
    """The lower ends, and the upper ones."""
    if layer.between:
        return np.asarray(data[list(layer.between)].to_numpy(dtype=float).T)
    if layer.error is None:
        return None
    reach = _STANDARD_ERRORS * data[layer.error].to_numpy(dtype=float)
    return np.array([values - reach, values + reach])


def _draw_points(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, name: str) -> Artist:
    x, y = _places(layer, data, legend, name)
    look = legend.looks[name]
    are_many = len(data) > _MANY_POINTS
    ends = _interval(layer, data, x if legend.across else y)
    if ends is not None and (layer.label or layer.between or not are_many):
        draw, places = (axes.hlines, y) if legend.across else (axes.vlines, x)
        draw(places, ends[0], ends[1], look.colour, linewidth=1)
    size = legend.pen.marker_size * (2 / 3 if are_many else 1)
    if len(set(x)) > _CROWDED and not are_many and layer.label:
        size /= 2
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


def _draw_notes(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend) -> None:
    notes = data.drop_duplicates(layer.by)
    looks = [legend.looks[str(name)] for name in notes[layer.by]]
    size = legend.pen.marker_size
    handles = [Line2D([], [], color=look.colour, marker=look.marker, markersize=size, linestyle="") for look in looks]
    texts = list(notes[layer.note])
    axes.add_artist(Key(axes, handles, texts, loc="best", frameon=False, handletextpad=0, labelspacing=0.2))


def _draw_cells(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    column, x = pd.factorize(data[layer.x], sort=pd.api.types.is_numeric_dtype(data[layer.x]))
    row, y = pd.factorize(data[layer.y], sort=pd.api.types.is_numeric_dtype(data[layer.y]))
    grid = np.full((len(y), len(x)), np.nan)
    grid[row, column] = data[layer.by]
    norm, colours = _colour_scale(legend.data[layer.by])
    mesh = axes.pcolormesh(grid, cmap=colours, norm=norm, rasterized=grid.size > _MOST_VECTOR_POINTS)
    legend.scale = ColourScale(mesh, layer.label, legend.data[layer.by].min(), legend.data[layer.by].max())
    # The colour bar and the labels take about a third of the room.
    room = fit * 3 // 4
    name_ticks(axes, np.arange(0.5, len(x), dtype=float), legend.short(value_texts(pd.Series(x), 3)), room)
    every = math.ceil(len(y) / _MOST_TILE_LABELS)
    axes.set_yticks(np.arange(len(y))[::every] + 0.5, legend.short(value_texts(pd.Series(y), 3))[::every])
    for label in axes.get_yticklabels():
        label.set_parse_math(False)
    # Beside large values of both signs, a small one's decimals are noise.
    is_whole = legend.scale.low < 0 < legend.scale.high and legend.scale.high - legend.scale.low >= 100
    texts = {place: _cell_text(value, is_whole) for place, value in np.ndenumerate(grid) if np.isfinite(value)}
    if len(y) <= _MOST_NUMBERED_ROWS and len(x) * (max(map(len, texts.values()), default=0) + 0.5) <= 1.2 * room:
        for (j, i), text in texts.items():
            is_dark = np.dot(mesh.cmap(norm(grid[j, i]))[:3], (0.299, 0.587, 0.114)) < 0.5
            colour = "white" if is_dark else "black"
            axes.text(i + 0.5, j + 0.5, text, color=colour, size="small", ha="center", va="center", in_layout=False)


def _cell_text(value: float, is_whole: bool) -> str:
    digits = 3 if abs(value) >= 1 else 2
    text = str(round(value)) if (is_whole or abs(value) >= 10) and abs(value) < 1e6 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def _colour_scale(values: pd.Series) -> tuple[Normalize, str]:
    """One for all panels. Values of both signs are red below 0 and blue above."""
    low, high = values.min(), values.max()
    if low < 0 < high:
        lesser, greater = sorted((-low, high))
        if greater < _LOPSIDED * lesser:
            return Normalize(-greater, greater), "RdBu"
        return SymLogNorm(10 ** math.floor(math.log10(lesser)), vmin=-greater, vmax=greater), "RdBu"
    return LogNorm(low, high) if 0 < _WIDE_SPAN * low < high else Normalize(low, high), "viridis"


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
    name_ticks(axes, np.arange(0.5, len(x), dtype=float), legend.short(x), fit)
    axes.set_yticks(np.arange(len(y)) + 0.5, legend.short(y), parse_math=False)
    axes.set_ylim(len(y), 0)


def name_ticks(axes: Axes, places: Floats, labels: list[str], fit: int) -> None:
    """Label the x axis. Numbers are thinned where they are many; names all stay."""
    are_numbers = all(any(map(str.isdigit, label[:2])) or label == "∞" for label in labels)
    every = math.ceil(len(labels) / min(_MOST_TILE_LABELS, max(fit // 3, 6))) if are_numbers else 1
    labels = labels[::every]
    # A label goes on two lines before it is turned on its side.
    widest = max(len(word) for label in labels for word in label.split() or [""]) + 1
    is_crowded = widest * len(labels) > 0.85 * fit
    if not is_crowded:
        labels = [textwrap.fill(label, max(widest, int(0.7 * fit / len(labels)))) for label in labels]
    axes.set_xticks(places[::every], labels, rotation=90 if is_crowded else 0, parse_math=False)
