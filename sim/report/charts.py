"""Draw a chart's panels, axes and legend, and save it as PNG and PDF."""

import math
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.model.files import atomic
from sim.report.findings import Chart
from sim.report.marks import Legend, draw_layer

_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    # A site called $x$ is not a formula.
    "text.parse_math": False,
    "text.usetex": False,
}
# Matplotlib's own font has no Chinese, Japanese or Korean, so whichever of these is installed stands behind it.
_WIDER_FONTS = {"Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "WenQuanYi Zen Hei"}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def save_chart(title: str, chart: Chart, data: pd.DataFrame, stem: Path) -> bytes:
    """Returns the PNG."""
    fonts = ["DejaVu Sans", *sorted(_WIDER_FONTS.intersection(font_manager.get_font_names()))]
    with matplotlib.rc_context(_STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw_chart(title, chart, data)
        with atomic(png := stem.with_name(f"{stem.name}.png")) as draft:
            figure.savefig(draft, format="png", dpi=150)
        figure.set_layout_engine("none")
        with atomic(stem.with_name(f"{stem.name}.pdf")) as draft:
            figure.savefig(draft, format="pdf", dpi=300, metadata={"CreationDate": None})
    return png.read_bytes()


def draw_chart(title: str, chart: Chart, data: pd.DataFrame) -> Figure:
    panels = list(data.groupby(chart.panel, sort=False)) if chart.panel else [("", data)]
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    y = chart.layers[0].y
    named = 0 if pd.api.types.is_numeric_dtype(data[y]) else max(part[y].nunique() for _, part in panels)
    height = 0.22 * named + 1.1 if named else 3.6 if len(panels) == 1 else 2.8
    figure = Figure((max(6.8, 3.2 * columns + 0.8), rows * height + 0.9), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharey=chart.shared).ravel()
    legend = Legend(chart, data)
    for index, (axes, (name, part)) in enumerate(zip(grid, panels, strict=False)):
        _scale(axes, chart.log)
        for layer in chart.layers:
            draw_layer(axes, layer, part.dropna(subset=[layer.x, layer.y]), legend)
        if named and not axes.yaxis_inverted():
            axes.invert_yaxis()
        axes.set_title("\n".join(textwrap.fill(line, 90 // columns + 5) for line in str(name).splitlines()))
        axes.set_xlabel(textwrap.fill(chart.x, 110 // columns + 5) if index + columns >= len(panels) else "")
        axes.set_ylabel("" if index % columns else textwrap.fill(chart.y, int(12 * height)))
    for axes in grid[len(panels) :]:
        axes.remove()
    figure.suptitle(textwrap.fill(title, int(10 * figure.get_figwidth())), fontsize=11)
    if legend.handles:
        across = max(1, int(11.5 * figure.get_figwidth() // (max(map(len, legend.handles)) + 7)))
        across = math.ceil(len(legend.handles) / math.ceil(len(legend.handles) / across))
        figure.legend(list(legend.handles.values()), list(legend.handles), loc="outside lower center", ncols=across)
    return figure


def _scale(axes: Axes, log: str) -> None:
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in log:
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter(ticker.FuncFormatter(_tick))
            axis.set_minor_locator(_FewMinorTicks())
            axis.set_minor_formatter(ticker.FuncFormatter(_tick))


class _FewMinorTicks(ticker.LogLocator):
    """Labelled ticks between the powers of ten, only where those are too few to read the axis by."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        if low <= 0 or high / low > 3000:
            return []
        if high / low < 5:
            return ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        return ticker.LogLocator(subs=(2, 5) if high / low < 150 else (3,)).tick_values(low, high)


def _tick(value: float, _: Any) -> str:
    if value > 0 and not 1e-3 <= value < 1e4 and (power := math.log10(value)) == round(power):
        return "10" + str(round(power)).translate(_SUPERSCRIPT)
    return f"{value:g}"
