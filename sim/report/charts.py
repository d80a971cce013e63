"""Draw a chart on a figure of its own, and save it."""

import base64
import io
import math
import re
import textwrap
import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from sim.report.findings import Item, Mark
from sim.report.fonts import excerpt_family, families
from sim.report.legend import Legend, Pen
from sim.report.panels import CHARACTERS, draw_panel, finish_panels
from sim.report.selection import Selection, select
from sim.report.style import Style
from sim.report.vocabulary import Vocabulary
from sim.support.checks import printable
from sim.support.files import atomic
from sim.support.forks import meanwhile

_CSS_PIXELS_AN_INCH = 96


class Picture(NamedTuple):
    """The title takes `title_share` of its height."""

    png: bytes
    dpi: int
    title_share: float = 0

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"

    @property
    def width(self) -> int:
        """In a page's pixels, at which its type has the size that it was drawn in. A PNG's header gives its own."""
        return int.from_bytes(self.png[16:20]) * _CSS_PIXELS_AN_INCH // self.dpi

    @property
    def shape(self) -> float:
        """The width over the height of what is below the title. A page shows only that, under its own heading."""
        return int.from_bytes(self.png[16:20]) / (int.from_bytes(self.png[20:24]) * (1 - self.title_share))


class Pictures(NamedTuple):
    """`narrow` is laid out afresh for a phone, unless `wide` fits one."""

    wide: Picture
    narrow: Picture | None = None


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
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "text.usetex": False,
}
_UNDATED: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_PHONE_INCHES = 3.8
_PHONE = Style(width=_PHONE_INCHES, font_size=9, title=False)
_PHONE_DPI = 192
_NARROW_INCHES = 5
_NAME_LINES = 3
_MANY_ROWS = 35
# The width of a figure with one, two and three panels across, which still fits on A4.
_WIDTHS = (6.8, 7.2, 8.2)


def styled(style: Style, *first_fonts: str) -> AbstractContextManager[None]:
    fonts = [*first_fonts, *families()]
    return matplotlib.rc_context(_STYLE | {"font.family": fonts, "font.size": style.points})


def save_chart(
    item: Item, style: Style, vocabulary: Vocabulary, stem: Path | None, notes: list[str], may_fork: bool = False
) -> Pictures:
    """Write the figure in each of the style's formats, and return it for a page. A missing glyph adds to `notes`.

    With `may_fork`, a second core draws the phone's picture.
    """
    formats = style.pictures if stem else []
    selection = select(item, {})
    needs_narrow = stem is not None and (style.width is None or style.width > 1.1 * _PHONE_INCHES)
    for_phone = partial(_phone_picture, selection, vocabulary)
    with (
        styled(style, excerpt_family()),
        warnings.catch_warnings(record=True) as caught,
        meanwhile(for_phone) if needs_narrow and may_fork else nullcontext(for_phone) as phone_picture,
    ):
        warnings.simplefilter("always")
        figure = draw_figure(selection, style, vocabulary)
        wide = _picture(figure, style.png_dpi)
        files = {kind: wide.png if kind == "png" else _vector_file(figure, kind) for kind in formats}
        narrow = phone_picture() if needs_narrow else None
    if stem is not None:
        for kind, content in files.items():
            with atomic(stem.with_name(f"{stem.name}.{kind}")) as draft:
                draft.write_bytes(content)
    lacking = _lacking_glyphs(caught)
    if lacking:
        notes.append(
            f"the figures' font lacks {printable(' '.join(lacking[:12]))}, so some names show as boxes there. Install "
            "a font that has them, such as Noto Sans CJK, and redraw. The tables have the names in full."
        )
    return Pictures(wide, narrow)


def _phone_picture(selection: Selection, vocabulary: Vocabulary) -> Picture:
    with styled(_PHONE, excerpt_family()):
        return _picture(draw_figure(selection, _PHONE, vocabulary), _PHONE_DPI)


def _picture(figure: Figure, dpi: int) -> Picture:
    """It leaves the figure laid out, for the other formats."""
    figure.set_dpi(dpi)
    # With a canvas of its own, the figure keeps one renderer, which remembers the size of each text.
    FigureCanvasAgg(figure)
    _lay_out(figure)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return Picture(buffer.getvalue(), dpi, _title_share(figure))


def _lay_out(figure: Figure) -> None:
    """Once and for all: `savefig` draws a figure twice if it has a layout engine.

    Matplotlib works out an axis's ticks afresh for all that is placed by them, so it is told what needs no placing.
    """
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.get_label_text():
                axis.set_label_coords(0.5, 0.5)
        # A spine's ticks take no room beyond their labels, but a shared axis may have none.
        for spine in axes.spines.values():
            spine.set_in_layout(len(axes.get_shared_y_axes().get_siblings(axes)) > 1)
        # Only a linear axis may have a factor, such as 1e6, which the title has to clear.
        if axes.get_yscale() != "linear":
            axes.set_title(axes.get_title(), y=1, parse_math=False)
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    figure.set_layout_engine(None)


def _vector_file(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=300, metadata=_UNDATED[kind])
    return buffer.getvalue()


def _title_share(figure: Figure) -> float:
    if not figure.texts:
        return 0
    (title,) = figure.texts
    return float(1 - title.get_window_extent(dpi=figure.dpi).y0 / figure.bbox.height)


def _lacking_glyphs(caught: list[warnings.WarningMessage]) -> list[str]:
    """Matplotlib tells of them only in the text of its warnings."""
    matches = (re.match(r"Glyph (\d+)", str(warning.message)) for warning in caught)
    return sorted({chr(int(match[1])) for match in matches if match})


def draw_figure(selection: Selection, style: Style, vocabulary: Vocabulary, pen: Pen | None = None) -> Figure:
    chart = selection.chart
    panels = selection.panels
    points = style.points
    columns = _panel_columns(len(panels), style)
    rows = math.ceil(len(panels) / columns)
    width = style.width or _WIDTHS[columns - 1]
    # The characters that fit across the figure.
    fit = int(CHARACTERS * width / points)
    longest_name = fit // (3 if columns > 1 or width < _NARROW_INCHES else 2)
    legend = Legend(chart, selection.data, vocabulary, pen or Pen.for_type(points), longest_name, _NAME_LINES)
    if selection.named_rows:
        lines = max(label.count("\n") for label in legend.short(selection.data[chart.layers[0].y].unique())) + 1
        series = len(legend.names) if chart.layers[0].mark is Mark.POINTS else 1
        row = max(0.005 + 0.018 * lines, min(0.007 * series, 0.035))
        if selection.named_rows > _MANY_ROWS:
            # It then still fits on a sheet of A4.
            row *= 0.72
        # Tiles may have their labels on their side.
        below = 0.16 if chart.layers[0].mark is Mark.TILES else 0.115
        height = (row * selection.named_rows + below) * points
    else:
        height = min(max(0.7 * width / columns, 0.24 * points), 0.38 * points)
    has_own_names = selection.named_rows and len(panels) > 1 and chart.layers[0].mark is not Mark.TILES

    figure = Figure((width, rows * height), layout=ConstrainedLayoutEngine(hspace=0.06))
    grid = figure.subplots(rows, columns, squeeze=False, sharey=chart.shared and not has_own_names).ravel()
    x_label = textwrap.fill(chart.x, fit // columns - 4)
    y_label = textwrap.fill(selection.y_label, int(0.85 * CHARACTERS * height / points))
    for index, (axes, (name, part)) in enumerate(zip(grid, panels, strict=False)):
        draw_panel(axes, chart, name, part, legend, fit // columns - 6)
        # In one column a reader sees a panel at a time, so each needs its labels.
        is_lowest = index + columns >= len(panels) or columns == 1
        axes.set_xlabel(x_label if is_lowest else "", parse_math=False)
        axes.set_ylabel(y_label if index % columns == 0 else "", parse_math=False)
    for axes in grid[len(panels) :]:
        axes.remove()
    finish_panels(list(grid[: len(panels)]), legend, int(0.85 * CHARACTERS * rows * height / points))

    title = selection.title if style.title is True else printable(style.title or "")
    title_lines = textwrap.wrap(title, int(0.8 * fit))
    if title_lines:
        figure.suptitle("\n".join(title_lines), fontsize=1.15 * points, parse_math=False)
    legend_lines = legend.draw(figure.legend, fit, loc="outside lower center")
    figure.set_figheight(rows * height + (len(title_lines) + legend_lines + 1) * points / 48)
    return figure


def _panel_columns(panels: int, style: Style) -> int:
    columns = 2 if panels == 4 else min(panels, 3)
    if style.width is None:
        return columns
    return min(columns, max(int(style.width / (0.24 * style.points)), 1))
