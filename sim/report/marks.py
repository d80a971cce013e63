"""The marks of a chart, and the colour of every series."""

import colorsys
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sim.report.findings import Chart, Layer
from sim.support.checks import printable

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
    "both": _GREEN, "yes": _BLUE, "no": _PALE, "better": _BLUE, "worse": _RED,
    "constant": _SKY, "sub-proportional": _SKY, "super-proportional": _RED,
}  # fmt: skip
_MARKERS = "osD^vP<X>*h"
# Coarse and fine federation often coincide, so coarse is drawn wider, beneath fine, and with a larger, open mark.
_BENEATH = ("coarse", "coarse_estimated")
_OWN_MARKERS = {
    "local": "v",
    "uniform": "^",
    "coarse": "s",
    "fine": "o",
    "coarse_estimated": "D",
    "fine_estimated": "P",
}
_STANDARD_ERRORS = 2


class Legend:
    """One colour and marker for each series of a chart, and the handles of those drawn so far."""

    def __init__(self, chart: Chart, data: pd.DataFrame, points: float, longest: int = 40) -> None:
        """`points` is the size of the type, and `longest` the characters that a row's name may take."""
        columns = [layer.by for layer in chart.layers if layer.by and layer.mark not in ("heat", "hatch")]
        names = list(dict.fromkeys(str(name) for by in columns for name in data[by].dropna().unique()))
        spare = [colour for colour in _SPARE if colour not in map(_COLOURS.get, names)]
        others = [name for name in names if name not in _COLOURS]
        # Past the palette, steps of the golden angle give hues that do not repeat.
        spare += [to_hex(colorsys.hls_to_rgb(0.618 * k % 1, 0.3 + 0.15 * (k % 3), 0.65)) for k in range(len(others))]
        self.colours = {"": _GREY, **dict(zip(others, spare, strict=False)), **_COLOURS}
        free = [marker for marker in _MARKERS if marker not in map(_OWN_MARKERS.get, names)]
        unmarked = [name for name in names if name not in _OWN_MARKERS]
        self.markers = {"": "o", **{name: free[k % len(free)] for k, name in enumerate(unmarked)}, **_OWN_MARKERS}
        self.names, self.scale, self._longest = names, min(points / 9.5, 1.3), max(longest, 14)
        # Whether the y axis holds names, so that errors run across it.
        self.across = False
        self.handles: dict[str, Any] = {}

    def add(self, name: str, handle: Any) -> None:
        if name:
            self.handles[printable(name)] = handle

    def short(self, names: Iterable[Any]) -> list[str]:
        """Long names lose their middle. If two then look alike, each keeps the part where they differ."""
        texts, most = [" ".join(printable(str(name)).split()) for name in names], self._longest
        cut = [text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}" for text in texts]
        for label in [label for label, count in Counter(cut).items() if count > 1]:
            alike = [k for k in range(len(cut)) if cut[k] == label]
            start = max(len(os.path.commonprefix([texts[k] for k in alike])) - 4, 0)  # noqa: RUF071
            for number, k in enumerate(alike, 1):
                cut[k] = f"{'…' * (start > 0)}{texts[k][start : start + most - 6]}… #{number}"
        return cut


def draw_layer(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    """`fit` is the number of characters that fit across the axes."""
    if data.empty:
        return
    if layer.mark in ("tiles", "regions", "heat", "hatch"):
        _draw_grid(axes, layer, data, legend, fit)
        return
    axes.grid(color="#EEEEEE", linewidth=0.6)
    for key, part in data.groupby(layer.by, sort=False) if layer.by else [("", data)]:
        handle = _draw_series(axes, layer, part, legend, str(key))
        legend.add("" if layer.mark in ("level", "upright") else str(key), handle)
    if layer.label and layer.by and layer.mark == "points":
        legend.add(layer.label, Line2D([], [], color="black", linestyle="", marker="|", markersize=10 * legend.scale))
    elif layer.label:
        # A sample in black says what this kind of mark stands for, whatever its colour.
        legend.add(
            layer.label, Line2D([], [], color="black", linestyle="--" if layer.dashed else "-") if layer.by else handle
        )


def _draw_series(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, name: str) -> Any:
    x, y, colour = data[layer.x].to_numpy(dtype=float), data[layer.y].to_numpy(dtype=float), legend.colours[name]
    style: Any = "--" if layer.dashed else "-"
    beneath = name in _BENEATH
    if layer.mark in ("level", "upright"):
        for level in np.unique(y if layer.mark == "level" else x):
            (axes.axhline if layer.mark == "level" else axes.axvline)(level, color=colour, linestyle=style, linewidth=1)
        return Line2D([], [], color=colour, linestyle=style, linewidth=1)
    if layer.mark == "bars":
        return axes.bar(x, y, width=0.92 * np.diff(x).min(initial=1), color=_SKY)
    if layer.mark == "line":
        order, lone = np.argsort(x, kind="stable"), "_" if len(set(x)) == 1 else ""
        look: dict[str, Any] = {"linewidth": (3.4 if beneath else 1.3) * legend.scale, "zorder": 2 - 0.1 * beneath}
        return axes.plot(x[order], y[order], style, color=colour, marker=lone, markersize=16, **look)[0]
    if legend.across and name:
        y = y + 0.6 * ((legend.names.index(name) + 0.5) / len(legend.names) - 0.5)
    many = len(data) > 150
    if layer.error is not None and not many:
        spread: dict[str, Any] = {
            "xerr" if legend.across else "yerr": _STANDARD_ERRORS * data[layer.error].fillna(0).to_numpy()
        }
        axes.errorbar(x, y, fmt="none", ecolor=colour, elinewidth=1, **spread)
    if layer.between:
        low, high = (data[end] for end in layer.between)
        (axes.hlines if legend.across else axes.vlines)(y if legend.across else x, low, high, colour, linewidth=1)
    size = (3 if many else 4.5) * (1.6 if beneath and not legend.across else 1) * legend.scale
    face, marker = "none" if many or layer.dashed or beneath else colour, legend.markers[name]
    return axes.plot(x, y, marker, color=colour, markerfacecolor=face, markersize=size, rasterized=len(x) > 2000)[0]


def _draw_grid(axes: Axes, layer: Layer, data: pd.DataFrame, legend: Legend, fit: int) -> None:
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
            turned = width * min(len(x), 12) > 0.8 * fit
            labels = legend.short(x)[::across]
            axes.set_xticks(np.arange(len(x))[::across] + 0.5, labels, rotation=90 * turned, parse_math=False)
            axes.set_yticks(np.arange(len(y)) + 0.5, legend.short(y), parse_math=False)
            axes.set_ylim(len(y), 0)
        for name, colour in zip(names, colours, strict=True):
            legend.add(str(name), Patch(color=colour))
    if layer.mark != "tiles":
        axes.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
