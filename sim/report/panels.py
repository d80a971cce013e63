"""Draw one panel of a chart: its scales, its layers and its title."""

import math
import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes

from sim.report.findings import Chart, Mark
from sim.report.legend import Legend
from sim.report.marks import draw_layer
from sim.support.checks import printable

# The characters that fit in an inch, times the size of the type.
CHARACTERS = 125
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A squeezed axis is linear up to this far from 0.
_LINEAR_REACH = 10


def draw_panel(axes: Axes, chart: Chart, name: object, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    """`fit` is the number of characters that fit across the axes."""
    _scale(axes, chart.log)
    if chart.squeezed:
        axes.set_yscale("symlog", linthresh=_LINEAR_REACH, linscale=0.6)
        axes.yaxis.set_major_locator(_SqueezedTicks())
        axes.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axes.yaxis.set_minor_locator(ticker.NullLocator())
    y = chart.layers[0].y
    if not pd.api.types.is_numeric_dtype(data[y]) and chart.layers[0].mark is not Mark.TILES:
        places, rows = pd.factorize(data[y])
        data = data.assign(**{y: places.astype(float)})
        axes.set_yticks(range(len(rows)), legend.short(rows), parse_math=False)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        legend.across = True
    for layer in chart.layers:
        draw_layer(axes, layer, data.dropna(subset=[layer.x, layer.y]), legend, fit)
    axes.set_title("\n".join(textwrap.fill(line, fit) for line in printable(str(name)).splitlines()), parse_math=False)


def _scale(axes: Axes, log: str) -> None:
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in log:
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter(ticker.FuncFormatter(_tick))
            axis.set_minor_locator(_FewMinorTicks())
            axis.set_minor_formatter(ticker.FuncFormatter(_tick))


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
    return f"{value:g}"
