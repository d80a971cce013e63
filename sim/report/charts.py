"""Draw a chart's panels, axes and legend: on a figure of its own, or on a user's axes."""

import io
import logging
import math
import re
import textwrap
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.legend
import numpy as np
import pandas as pd
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sim.report.findings import MOST_PANELS, Chart, Item, Mark
from sim.report.legend import Legend
from sim.report.marks import draw_layer
from sim.report.style import FORMATS, Style
from sim.report.vocabulary import Vocabulary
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
_UNDATED: dict[str, dict[str, None] | None] = {"png": None, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
# The characters that fit in an inch, times the size of the type.
_CHARACTERS = 125


@dataclass(frozen=True)
class _Selection:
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
        if pd.api.types.is_numeric_dtype(self.data[y]):
            return 0
        return int(max(part[y].nunique() for _, part in self.panels))


def _styled(style: Style) -> AbstractContextManager[None]:
    fonts = ["DejaVu Sans", *sorted(_WIDER_FONTS.intersection(font_manager.get_font_names()))]
    return matplotlib.rc_context(_STYLE | {"font.family": fonts, "font.size": style.points})


def save_chart(item: Item, style: Style, vocabulary: Vocabulary, stem: Path | None, notes: list[str]) -> bytes:
    """Write the figure in each of the style's formats, and return it as PNG. A missing glyph adds to `notes`."""
    formats = dict.fromkeys(["png", *style.formats]) if stem else ["png"]
    files = {}
    with _styled(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = _figure(_selection(item, {}), style, vocabulary)
        for kind in formats:
            buffer = io.BytesIO()
            dpi = style.png_dpi if kind == "png" else 300
            figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED[kind])
            files[kind] = buffer.getvalue()
            # The first drawing has laid the figure out.
            figure.set_layout_engine("none")
    if stem is not None:
        _write_files(stem, {kind: files[kind] for kind in style.formats})
    lacking = _lacking_glyphs(caught)
    if lacking:
        notes.append(
            f"the figures' font lacks {printable(' '.join(lacking[:12]))}, so some names show as boxes there. Install "
            "a font that has them, such as Noto Sans CJK, and redraw. The tables have the names in full."
        )
    return files["png"]


def _write_files(stem: Path, files: dict[str, bytes]) -> None:
    """A format that is no longer asked for is removed, so that no file is stale."""
    for kind in FORMATS:
        path = stem.with_name(f"{stem.name}.{kind}")
        if kind in files:
            with atomic(path) as draft:
                draft.write_bytes(files[kind])
        else:
            path.unlink(missing_ok=True)


def _lacking_glyphs(caught: list[warnings.WarningMessage]) -> list[str]:
    """Matplotlib tells of them only in the text of its warnings."""
    matches = (re.match(r"Glyph (\d+)", str(warning.message)) for warning in caught)
    return sorted({chr(int(match[1])) for match in matches if match})


def plot(
    item: Item, style: Style, vocabulary: Vocabulary, ax: Axes | Sequence[Axes] | None, rows: dict[str, object]
) -> Figure:
    """Draw the item's rows that have these values: on a user's axes, or else on a new figure."""
    selection = _selection(item, rows)
    if ax is None:
        with _styled(style):
            return _figure(selection, style, vocabulary)
    chart, panels = selection.chart, selection.panels
    grid = list(np.ravel(np.array(ax, dtype=object)))
    if len(grid) < len(panels):
        raise InputError(
            f"{item.name} has {len(panels)} panels here. Give as many axes, or choose one, as with "
            f"{chart.panel}={shown(panels[0][0])}"
        )
    legend = Legend(chart, selection.data, vocabulary, matplotlib.rcParams["font.size"])
    for axes, (name, part) in zip(grid, panels, strict=False):
        _draw_panel(axes, chart, name if len(panels) > 1 else "", part, legend, 200)
        axes.set(xlabel=chart.x, ylabel=selection.y_label)
    if legend.handles:
        _plain(grid[0].legend(list(legend.handles.values()), list(legend.handles), frameon=False))
    figure: Figure = grid[0].figure.figure
    return figure


def _selection(item: Item, rows: dict[str, object]) -> _Selection:
    assert item.chart is not None
    data, chart = item.data, item.chart
    for column, wanted in rows.items():
        values = data[choice("a keyword of plot", column, map(str, data))]
        data = data[values.isin(listed(column, wanted))]
        if data.empty:
            raise InputError(
                f"{item.name} has no row with {column}={shown(wanted)}; it has {names(list(values.unique()))}"
            )
    if not chart.focus:
        return _Selection(item.title, chart, data, chart.y)
    if "player" not in rows and "n" not in rows:
        focused = data[data[chart.focus].astype(bool)]
        return _Selection(item.title, chart, focused, f"{chart.y} of the {chart.focus} player")
    if data["player"].nunique() == 1:
        return _Selection(item.title, chart, data, f"{chart.y} of player {data['player'].iloc[0]}")
    panel = data[chart.panel] + ", player " + data["player"].astype(str)
    return _Selection(item.title, chart, data.assign(**{str(chart.panel): panel}), chart.y)


def _figure(selection: _Selection, style: Style, vocabulary: Vocabulary) -> Figure:
    chart = selection.chart
    panels = selection.panels
    points = style.points
    columns = _panel_columns(len(panels), style)
    rows = math.ceil(len(panels) / columns)
    width = style.width or max(6.8, 3.2 * columns + 0.8)
    # The characters that fit across the figure.
    fit = int(_CHARACTERS * width / points)
    if selection.named_rows:
        height = (0.023 * selection.named_rows + 0.115) * points
    else:
        height = min(max(0.66 * width / columns, 0.24 * points), 0.38 * points)
    has_own_names = selection.named_rows and len(panels) > 1 and chart.layers[0].mark is not Mark.TILES

    figure = Figure((width, rows * height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharey=chart.shared and not has_own_names).ravel()
    legend = Legend(chart, selection.data, vocabulary, points, fit // (2 if columns == 1 else 3))
    x_label = textwrap.fill(chart.x, fit // columns - 4)
    y_label = textwrap.fill(selection.y_label, int(0.85 * _CHARACTERS * height / points))
    for index, (axes, (name, part)) in enumerate(zip(grid, panels, strict=False)):
        _draw_panel(axes, chart, name, part, legend, fit // columns - 6)
        is_lowest = index + columns >= len(panels)
        axes.set_xlabel(x_label if is_lowest else "", parse_math=False)
        axes.set_ylabel(y_label if index % columns == 0 else "", parse_math=False)
    for axes in grid[len(panels) :]:
        axes.remove()

    title = selection.title if style.title is True else printable(style.title or "")
    title_lines = textwrap.wrap(title, int(0.8 * fit))
    if title_lines:
        figure.suptitle("\n".join(title_lines), fontsize=1.15 * points, parse_math=False)
    legend_lines = _draw_legend(figure, legend, fit)
    figure.set_figheight(rows * height + (len(title_lines) + legend_lines + 1) * points / 48)
    return figure


def _panel_columns(panels: int, style: Style) -> int:
    columns = 2 if panels == 4 else min(panels, 3)
    if style.width is None:
        return columns
    return min(columns, max(int(style.width / (0.24 * style.points)), 1))


def _draw_legend(figure: Figure, legend: Legend, fit: int) -> int:
    """Beneath the panels. Returns the lines that it takes."""
    if not legend.handles:
        return 0
    labels = [textwrap.fill(text, fit - 8) for text in legend.handles]
    widest = min(max(map(len, labels)), fit) + 6
    lines = math.ceil(len(labels) / max(1, fit // widest))
    drawn = figure.legend(
        list(legend.handles.values()),
        labels,
        loc="outside lower center",
        ncols=math.ceil(len(labels) / lines),
        frameon=False,
        handlelength=1.6,
        columnspacing=1.2,
    )
    _plain(drawn)
    return lines


def _plain(legend: matplotlib.legend.Legend) -> None:
    """A site called $x$ is not a formula."""
    for text in legend.get_texts():
        text.set_parse_math(False)


def _draw_panel(axes: Axes, chart: Chart, name: object, data: pd.DataFrame, legend: Legend, fit: int) -> None:
    _scale(axes, chart.log)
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


def _tick(value: float, _: int) -> str:
    if value > 0 and not 1e-3 <= value < 1e4 and (power := math.log10(value)) == round(power):
        return "10" + str(round(power)).translate(_SUPERSCRIPT)
    return f"{value:g}"
