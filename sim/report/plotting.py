"""Draw a chart for a user, with the colours and lines that they have given Matplotlib."""

import textwrap
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, offset_copy

from sim.report.charts import draw_figure, styled
from sim.report.findings import Item
from sim.report.legend import Legend, Pen
from sim.report.panels import CHARACTERS, draw_panel, finish_panels
from sim.report.selection import select
from sim.report.style import Style
from sim.report.vocabulary import Vocabulary
from sim.support.checks import InputError, shown

_COLOURS_READ = 20
_MARGIN_PIXELS = 3


def plot(
    item: Item, style: Style, vocabulary: Vocabulary, ax: Axes | Sequence[Axes] | None, rows: dict[str, object]
) -> Figure:
    """Draw the item's rows that have these values: on a user's axes, or else on a new figure."""
    if ax is None:
        pen = _users_pen(Figure().subplots(), style.points)
        with styled(style):
            return draw_figure(select(item, rows), style, vocabulary, pen)
    grid: list[Axes] = list(np.ravel(np.array(ax, dtype=object)))
    selection = select(item, rows, len(grid))
    chart, panels = selection.chart, selection.panels
    if len(grid) < len(panels):
        raise InputError(
            f"{item.name} has {len(panels)} panels here. Give as many axes, or choose one, as with "
            f"{chart.panel}={shown(panels[0][0])}"
        )
    first = grid[0]
    points = matplotlib.rcParams["font.size"]
    fit = _characters(first, first.bbox.width)
    pen = _users_pen(first, points)._replace(line_width=matplotlib.rcParams["lines.linewidth"])
    legend = Legend(chart, selection.data, vocabulary, pen, fit // 2)
    for axes, (name, part) in zip(grid, panels, strict=False):
        draw_panel(axes, chart, name if len(panels) > 1 else "", part, legend, fit)
        # Names take their room from the axes.
        axes.set_xlabel(textwrap.fill(chart.x, fit * 2 // 3 if selection.named_rows else fit), parse_math=False)
        axes.set_ylabel(textwrap.fill(selection.y_label, _characters(axes, 0.85 * axes.bbox.height)), parse_math=False)
    finish_panels(grid[: len(panels)], legend, _characters(first, 0.85 * first.bbox.height))
    _legend_above(first, legend, fit, points)
    figure: Figure = first.figure.figure
    if figure.get_layout_engine() is None:
        # Axes that have shrunk may take other ticks, with wider labels.
        for axes in 2 * grid[: len(panels)]:
            _keep_inside(figure, axes)
    return figure


def _characters(axes: Axes, pixels: float) -> int:
    return max(int(CHARACTERS * pixels / axes.figure.dpi / matplotlib.rcParams["font.size"]), 12)


def _users_pen(axes: Axes, points: float) -> Pen:
    """sharesim's own, but for what the user has changed from Matplotlib's defaults."""
    now, default = matplotlib.rcParams, matplotlib.rcParamsDefault
    pen = Pen.for_type(points)
    if now["lines.linewidth"] != default["lines.linewidth"]:
        pen = pen._replace(line_width=now["lines.linewidth"])
    if now["lines.markersize"] != default["lines.markersize"]:
        pen = pen._replace(marker_size=now["lines.markersize"])
    colours = _colour_cycle(axes)
    if set(colours) != set(map(to_hex, default["axes.prop_cycle"].by_key()["color"])):
        pen = pen._replace(colours=colours)
    return pen


def _colour_cycle(axes: Axes) -> tuple[str, ...]:
    """Axes tell their colours only by drawing in them."""
    lines = [axes.plot([], [])[0] for _ in range(_COLOURS_READ)]
    for line in lines:
        line.remove()
    return tuple(dict.fromkeys(to_hex(line.get_color()) for line in lines))


def _legend_above(axes: Axes, legend: Legend, fit: int, points: float) -> None:
    """Outside the axes it covers no curve."""
    title_lines = len(axes.get_title().splitlines())
    above_title = offset_copy(axes.transAxes, axes.figure.figure, y=1.6 * points * title_lines, units="points")
    place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "bbox_transform": above_title}
    legend.draw(axes.legend, fit + 6, borderaxespad=0.2, borderpad=0, labelspacing=0.2, **place)


def _keep_inside(figure: Figure, axes: Axes) -> None:
    """Where no layout engine will, shrink the axes until their labels and legend are inside the figure."""
    drawn = axes.get_tightbbox()
    assert drawn is not None
    room = figure.bbox.padded(-_MARGIN_PIXELS)
    low = axes.bbox.min + np.subtract(room.min, drawn.min).clip(0)
    high = axes.bbox.max - np.subtract(drawn.max, room.max).clip(0)
    if (low < high).all():
        axes.set_position(Bbox([low, high]).transformed(axes.figure.transSubfigure.inverted()))
