"""Draw a chart's panels, axes and legend: on a figure of its own, or on a user's axes."""

import io
import logging
import math
import re
import textwrap
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.report.findings import MOST_PANELS, Chart, Item
from sim.report.marks import Legend, draw_layer
from sim.report.style import Style
from sim.report.words import names
from sim.support.checks import InputError, choice, listed, printable, shown
from sim.support.files import atomic

# It logs every glyph of a PDF, which would flood a Hydra application's log.
logging.getLogger("fontTools.subset").setLevel(logging.WARNING)

_STYLE: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "axes.labelsize": "medium",
    "xtick.labelsize": "medium",
    "ytick.labelsize": "medium",
    "legend.fontsize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "pdf.fonttype": 42,
    "svg.hashsalt": "sharesim",
    "savefig.bbox": "standard",
    "text.usetex": False,
}
# Matplotlib's own font has no Chinese, Japanese or Korean, so whichever of these is installed stands behind it.
_WIDER_FONTS = {"Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "WenQuanYi Zen Hei"}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNDATED: dict[str, Any] = {"png": None, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
# The characters that fit in an inch, times the size of the type.
_CHARACTERS = 125


def _styled(style: Style) -> AbstractContextManager[None]:
    fonts = ["DejaVu Sans", *sorted(_WIDER_FONTS.intersection(font_manager.get_font_names()))]
    return matplotlib.rc_context(_STYLE | {"font.family": fonts, "font.size": style.points})


def save_chart(item: Item, style: Style, stem: Path | None, notes: list[str]) -> bytes:
    """Write the figure in each of the style's formats, and return it as PNG. A missing glyph adds to `notes`."""
    with _styled(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure, files = _figure(item, *_chosen(item, {}), style), {}
        for kind in dict.fromkeys(["png", *(style.formats if stem else ())]):
            dpi = 150 if kind == "png" and not style.width else 300
            figure.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, metadata=_UNDATED[kind])
            files[kind] = buffer.getvalue()
            figure.set_layout_engine("none")
    for kind in _UNDATED if stem else ():
        assert stem is not None
        path = stem.with_name(f"{stem.name}.{kind}")
        if kind in style.formats:
            with atomic(path) as draft:
                draft.write_bytes(files[kind])
        else:
            path.unlink(missing_ok=True)
    if lacking := sorted({chr(int(found[1])) for w in caught if (found := re.match(r"Glyph (\d+)", str(w.message)))}):
        notes.append(
            f"the figures' font lacks {printable(' '.join(lacking[:12]))}, so some names show as boxes there. Install "
            "a font that has them, such as Noto Sans CJK, and redraw. The tables have the names in full."
        )
    return files["png"]


def plot(item: Item, style: Style, ax: Axes | Sequence[Axes] | None, rows: dict[str, Any]) -> Figure:
    data, label = _chosen(item, rows)
    if ax is None:
        with _styled(style):
            return _figure(item, data, label, style)
    assert item.chart is not None
    grid, panels = list(np.ravel(np.array(ax, dtype=object))), _panels(item.chart, data)
    if len(grid) < len(panels):
        raise InputError(
            f"{item.name} has {len(panels)} panels here. Give as many axes, or choose one, as with "
            f"{item.chart.panel}={shown(panels[0][0])}"
        )
    legend = Legend(item.chart, data, matplotlib.rcParams["font.size"])
    for axes, (name, part) in zip(grid, panels, strict=False):
        _draw_panel(axes, item.chart, name if len(panels) > 1 else "", part, legend, 200)
        axes.set(xlabel=item.chart.x, ylabel=label)
    if legend.handles:
        _plain(grid[0].legend(list(legend.handles.values()), list(legend.handles), frameon=False))
    figure: Figure = grid[0].figure.figure
    return figure


def _chosen(item: Item, rows: dict[str, Any]) -> tuple[pd.DataFrame, str]:
    """The rows to draw, and the label of the y axis."""
    assert item.chart is not None
    data, chart = item.data, item.chart
    for column, wanted in rows.items():
        have = data[choice("a keyword of plot", column, list(map(str, data)))]
        if (data := data[have.isin(listed(column, wanted))]).empty:
            raise InputError(
                f"{item.name} has no row with {column}={shown(wanted)}; it has {names(list(have.unique()))}"
            )
    if not chart.focus:
        return data, chart.y
    if "player" not in rows and "n" not in rows:
        return data[data[chart.focus].astype(bool)], f"{chart.y} of the {chart.focus} player"
    if data["player"].nunique() == 1:
        return data, f"{chart.y} of player {data['player'].iloc[0]}"
    return data.assign(**{str(chart.panel): data[chart.panel] + ", player " + data["player"].astype(str)}), chart.y


def _panels(chart: Chart, data: pd.DataFrame) -> list[tuple[Any, pd.DataFrame]]:
    return list(data.groupby(chart.panel, sort=False))[:MOST_PANELS] if chart.panel and len(data) else [("", data)]


def _figure(item: Item, data: pd.DataFrame, label: str, style: Style) -> Figure:
    assert item.chart is not None
    chart, panels, points = item.chart, _panels(item.chart, data), style.points
    columns = min(2 if len(panels) == 4 else 3, len(panels), max(int((style.width or 99) / (0.24 * points)), 1))
    width, rows = style.width or max(6.8, 3.2 * columns + 0.8), math.ceil(len(panels) / columns)
    y, fit = chart.layers[0].y, int(_CHARACTERS * width / points)
    named = 0 if pd.api.types.is_numeric_dtype(data[y]) else max(part[y].nunique() for _, part in panels)
    height = (
        (0.023 * named + 0.115) * points if named else min(max(0.66 * width / columns, 0.24 * points), 0.38 * points)
    )
    figure = Figure((width, rows * height), layout="constrained")
    grid = figure.subplots(
        rows,
        columns,
        squeeze=False,
        sharey=chart.shared and not (named and len(panels) > 1 and chart.layers[0].mark != "tiles"),
    ).ravel()
    legend = Legend(chart, data, points, fit // (2 if columns == 1 else 3))
    for index, (axes, (name, part)) in enumerate(zip(grid, panels, strict=False)):
        _draw_panel(axes, chart, name, part, legend, fit // columns - 6)
        axes.set_xlabel(
            textwrap.fill(chart.x, fit // columns - 4) if index + columns >= len(panels) else "", parse_math=False
        )
        axes.set_ylabel(
            "" if index % columns else textwrap.fill(label, int(0.85 * _CHARACTERS * height / points)), parse_math=False
        )
    for axes in grid[len(panels) :]:
        axes.remove()
    title, lines = textwrap.wrap(item.title if style.title is True else printable(style.title or ""), int(0.8 * fit)), 0
    if title:
        figure.suptitle("\n".join(title), fontsize=1.15 * points, parse_math=False)
    if legend.handles:
        labels = [textwrap.fill(text, fit - 8) for text in legend.handles]
        lines = math.ceil(len(labels) / max(1, fit // (min(max(map(len, labels)), fit) + 6)))
        across = math.ceil(len(labels) / lines)
        options: dict[str, Any] = {"ncols": across, "frameon": False, "handlelength": 1.6, "columnspacing": 1.2}
        _plain(figure.legend(list(legend.handles.values()), labels, loc="outside lower center", **options))
    figure.set_figheight(rows * height + (len(title) + lines + 1) * points / 48)
    return figure


def _plain(legend: Any) -> None:
    """A site called $x$ is not a formula."""
    for text in legend.get_texts():
        text.set_parse_math(False)


def _draw_panel(axes: Axes, chart: Chart, name: Any, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    _scale(axes, chart.log)
    y = chart.layers[0].y
    if not pd.api.types.is_numeric_dtype(data[y]) and chart.layers[0].mark != "tiles":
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
