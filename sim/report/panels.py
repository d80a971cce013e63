"""Draw one panel of a chart: its scales, its layers and its title."""

import math
import textwrap
from collections.abc import Sequence

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, SymLogNorm

from sim.report.findings import Chart, Layer, Mark
from sim.report.legend import Legend
from sim.report.marks import draw_layer, name_ticks
from sim.support.checks import printable

# The characters that fit in an inch, times the size of the type.
CHARACTERS = 125
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A squeezed axis is linear up to this far from 0.
_LINEAR_REACH = 10
_LEAST_SPAN = 1.0001
_MOST_OWN_TICKS = 8


def draw_panel(axes: Axes, chart: Chart, name: object, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    """`fit` is the number of characters that fit across the axes."""
    x, y = chart.layers[0].x, chart.layers[0].y
    _scale(axes, chart.log, data[x])
    if chart.squeezed:
        axes.set_yscale("symlog", linthresh=_LINEAR_REACH, linscale=0.6)
        axes.yaxis.set_major_locator(_SqueezedTicks())
        axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,.0f}".replace("-", "−")))
        axes.yaxis.set_minor_locator(ticker.NullLocator())
    is_grid = chart.layers[0].mark in (Mark.TILES, Mark.CELLS)
    if not pd.api.types.is_numeric_dtype(data[x]) and not is_grid:
        places, columns = pd.factorize(data[x])
        data = data.assign(**{x: places.astype(float)})
        name_ticks(axes, np.arange(len(columns), dtype=float), legend.short(columns), fit)
        axes.set_xlim(-0.5, len(columns) - 0.5)
        legend.side_by_side = True
    if not pd.api.types.is_numeric_dtype(data[y]) and not is_grid:
        places, rows = pd.factorize(data[y])
        data = data.assign(**{y: places.astype(float)})
        axes.set_yticks(range(len(rows)), legend.short(rows), parse_math=False)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        legend.across = True
    for layer in chart.layers:
        for piece in _pieces(layer, data):
            draw_layer(axes, layer, _rows_of(layer, piece), legend, fit)
    if any(layer.gaps for layer in chart.layers) or chart.layers[0].mark is Mark.POINTS:
        _span(axes, data[x])
    axes.set_title("\n".join(textwrap.fill(line, fit) for line in printable(str(name)).splitlines()), parse_math=False)


def finish_panels(grid: Sequence[Axes], legend: Legend, fit: int) -> None:
    """What can be done only once all are drawn. `fit` is the number of characters that fit up one."""
    for axes in grid:
        for axis, set_limits in ((axes.xaxis, axes.set_xlim), (axes.yaxis, axes.set_ylim)):
            if axis.get_scale() == "log":
                low, high = (axes.get_xlim if axis is axes.xaxis else axes.get_ylim)()
                # Around a single value, Matplotlib may leave a logarithmic axis with no length.
                if high < _LEAST_SPAN * low:
                    set_limits(low / 2, high * 2)
    if legend.scale:
        colours, label, low, high = legend.scale
        bar = grid[0].figure.colorbar(colours, ax=list(grid), pad=0.03, aspect=20 * math.sqrt(len(grid)))
        bar.set_label(textwrap.fill(label, fit), parse_math=False)
        if low < 0 < high:
            bar.ax.set_ylim(low, high)
        if isinstance(colours.norm, LogNorm | SymLogNorm):
            bar.ax.yaxis.set_major_formatter(ticker.FuncFormatter(_tick))


def _span(axes: Axes, x: pd.Series) -> None:
    """The axis reaches the rows that have no value too, so that a gap at its end shows."""
    places = x.to_numpy(dtype=float)
    axes.update_datalim(np.column_stack([places, np.ones(len(places))]), updatey=False)
    axes.autoscale_view(scaley=False)


def _pieces(layer: Layer, data: pd.DataFrame) -> list[pd.DataFrame]:
    """The first unbroken stretch of every line, then the second, and so on."""
    if not layer.piece or layer.mark is not Mark.LINE:
        return [data]
    ordered = data.sort_values(layer.x, kind="stable")
    breaks = ordered.groupby(layer.by)[layer.piece].diff().fillna(0) != 0
    return [piece for _, piece in ordered.groupby(breaks.groupby(ordered[layer.by]).cumsum())]


def _rows_of(layer: Layer, data: pd.DataFrame) -> pd.DataFrame:
    if layer.mark is Mark.LEVEL:
        return data.dropna(subset=layer.y)
    if not layer.gaps:
        return data.dropna(subset=[layer.x, layer.y])
    placed = data.dropna(subset=layer.x)
    return placed[placed[layer.y].notna().groupby(placed[layer.by]).transform("any")]


def _scale(axes: Axes, log: str, x: pd.Series) -> None:
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name == "x" and name in log and x.min() == 0 < x.max():
            # 0 stands a step to the left of the least positive value.
            least = 10 ** math.floor(math.log10(x[x > 0].min()))
            axes.set_xscale("symlog", linthresh=least, linscale=0.6)
            axis.set_major_formatter(ticker.FuncFormatter(_tick))
            axis.set_minor_locator(ticker.NullLocator())
        elif name in log:
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter(ticker.FuncFormatter(_tick))
            axis.set_minor_locator(_FewMinorTicks())
            axis.set_minor_formatter(ticker.FuncFormatter(_tick))
            # Their labels then stand in line with the others.
            axis.set_tick_params(which="minor", length=matplotlib.rcParams["xtick.major.size"])
    if "x" in log and (ticks := _own_ticks(x)):
        axes.set_xticks(ticks)
        axes.xaxis.set_minor_locator(ticker.NullLocator())
    elif "x" not in log and pd.api.types.is_numeric_dtype(x) and (x.dropna() % 1 == 0).all():
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def _own_ticks(x: pd.Series) -> list[float]:
    """A few round values, spread evenly over a logarithmic axis, are its best ticks: 2, 8, 32 and 128."""
    values = np.unique(x.dropna())
    if not 3 <= len(values) <= _MOST_OWN_TICKS or values[0] <= 0 or not all(map(_is_round, values)):
        return []
    steps = np.diff(np.log(values))
    return list(values) if steps.min() > 0.1 * steps.sum() else []


def _is_round(value: float) -> bool:
    return len(f"{value:g}") <= 4 and (value == float(f"{value:.1g}") or math.log2(value).is_integer())


class _FewMinorTicks(ticker.LogLocator):
    """Labelled ticks between the powers of ten, only where those are too few to read the axis by."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted((vmin, vmax))
        if low <= 0 or high / low > 3000:
            return []
        if high / low < 5:
            return ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        return ticker.LogLocator(subs=(2, 5) if high / low < 150 else (3,)).tick_values(low, high)


class _SqueezedTicks(ticker.Locator):
    """0, and on both sides 10, 30, 100, 300 and so on; or only the powers of ten, if those are enough."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = self.axis.get_view_interval()
        powers = range(1, math.ceil(math.log10(max(-low, high, _LINEAR_REACH))) + 1)
        steps = (1, 3) if len(powers) <= 3 else (1,)
        sizes = [step * 10.0**power for power in powers for step in steps]
        return [tick for tick in sorted([0, *sizes, *(-size for size in sizes)]) if low <= tick <= high]


def _tick(value: float, _: int) -> str:
    if value > 0 and not 1e-3 <= value < 1e4 and (power := math.log10(value)) == round(power):
        return "10" + str(round(power)).translate(_SUPERSCRIPT)
    return f"{value:g}".replace("-", "−", 1) if value < 0 else f"{value:g}"
