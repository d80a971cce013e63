"""The colour, marker and name of every series in a chart."""

import colorsys
import itertools
import math
import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import matplotlib.legend
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_hex

from sim.report.findings import Chart, Mark
from sim.report.vocabulary import GREY, PALETTE, Look, Vocabulary
from sim.support.checks import printable

_MARKERS = "osD^vP<X>*h"
_SHORTEST_NAME = 14
_LONGEST_WHOLE_WORD = 24
_USUAL_POINTS = 9.5
_HANDLE_CHARACTERS = 5


class Pen(NamedTuple):
    """Sizes are in points. With `colours`, the series take those in turn."""

    line_width: float
    marker_size: float
    colours: tuple[str, ...] = ()

    @classmethod
    def for_type(cls, points: float) -> "Pen":
        """Marks and lines grow with the type."""
        scale = min(points / _USUAL_POINTS, 1.3)
        return cls(1.3 * scale, 4.5 * scale)


class ColourScale(NamedTuple):
    """What a colour bar is to explain, and the range of the values."""

    colours: ScalarMappable
    label: str
    low: float
    high: float


class Legend:
    """One look for each series of a chart, and the handles of those drawn so far."""

    def __init__(
        self, chart: Chart, data: pd.DataFrame, vocabulary: Vocabulary, pen: Pen, longest: int, lines: int = 1
    ) -> None:
        """A row's name may take so many `lines` of `longest` characters."""
        columns = [layer.series_column for layer in chart.layers if layer.series_column]
        self.names = list(dict.fromkeys(str(name) for column in columns for name in data[column].dropna().unique()))
        self.names = [name for name in self.names if name]
        self.data = data
        looks = _looks(self.names, vocabulary)
        # The colours of areas mean something, such as stable or not, and so stay.
        if pen.colours and not any(layer.mark in (Mark.TILES, Mark.REGIONS) for layer in chart.layers):
            colours = zip(self.names, itertools.cycle(pen.colours))
            looks = {name: looks[name]._replace(colour=colour) for name, colour in colours}
        self.looks = {"": Look(GREY, "o")} | looks
        self.pen = pen
        # Whether the y axis holds names, so that errors run across it.
        self.across = False
        # Whether the x axis does, so that the series stand side by side.
        self.side_by_side = False
        self.scale: ColourScale | None = None
        self.handles: dict[str, Artist] = {}
        self._longest = max(longest, _SHORTEST_NAME)
        self._lines = lines

    def add(self, name: str, handle: Artist) -> None:
        if name:
            self.handles[printable(name)] = handle

    def draw(self, make: Callable[..., matplotlib.legend.Legend], fit: int, **place: object) -> int:
        """Lay it out in `fit` characters, with a figure's or some axes' `legend`. Returns the lines that it takes."""
        if not self.handles:
            return 0
        series = list(map(printable, self.names))
        # The series come first, and then what the kinds of mark stand for.
        order = sorted(self.handles, key=lambda name: series.index(name) if name in series else len(series))
        labels = [textwrap.fill(name, fit - 8) for name in order]
        across = next(count for count in range(len(labels), 0, -1) if count == 1 or _width(labels, count) <= fit)
        rows = math.ceil(len(labels) / across)
        handles = [self.handles[name] for name in order]
        spacing = {"handlelength": 1.4, "handletextpad": 0.5, "columnspacing": 1.1}
        drawn = make(handles, labels, ncols=math.ceil(len(labels) / rows), frameon=False, **spacing, **place)
        for text in drawn.get_texts():
            # A site called $x$ is not a formula.
            text.set_parse_math(False)
        return rows + sum(label.count("\n") for label in labels)

    def short(self, names: Iterable[object]) -> list[str]:
        """Long names wrap, and then lose their middle. If two look alike, each keeps the part where they differ."""
        most = self._longest * self._lines - 3 * (self._lines - 1)
        texts = [" ".join(printable(str(name)).split()) for name in names]
        labels = [text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}" for text in texts]
        for repeated in [label for label, count in Counter(labels).items() if count > 1]:
            alike = [k for k, label in enumerate(labels) if label == repeated]
            shared = os.path.commonprefix([texts[k] for k in alike])  # noqa: RUF071
            start = max(len(shared) - 4, 0)
            lead = "…" if start else ""
            for number, k in enumerate(alike, 1):
                labels[k] = f"{lead}{texts[k][start : start + most - 6]}… #{number}"
        longest_word = max((len(word) for label in labels for word in label.split()), default=0)
        width = max(self._longest, min(longest_word, _LONGEST_WHOLE_WORD))
        return [textwrap.fill(label, width, break_on_hyphens=False) for label in labels]


def _width(labels: list[str], across: int) -> int:
    """In characters, of a legend that fills so many columns in turn."""
    rows = math.ceil(len(labels) / across)
    columns = np.array_split([len(label) for label in labels], math.ceil(len(labels) / rows))
    return sum(int(column.max()) + _HANDLE_CHARACTERS for column in columns)


def _looks(names: list[str], vocabulary: Vocabulary) -> dict[str, Look]:
    """A series keeps what the vocabulary fixes, and otherwise takes a colour and a marker that no other has."""
    fixed = {name: vocabulary.looks[name] for name in names if name in vocabulary.looks}
    colours = _free_colours({look.colour for look in fixed.values()})
    taken = {look.marker for look in fixed.values()}
    markers = itertools.cycle(marker for marker in _MARKERS if marker not in taken)
    looks = {}
    for name in names:
        look = fixed.get(name) or Look(next(colours))
        looks[name] = look if look.marker else look._replace(marker=next(markers))
    return looks


def _free_colours(taken: set[str]) -> Iterator[str]:
    yield from (colour for colour in PALETTE if colour not in taken)
    # Past the palette, steps of the golden angle give hues that do not repeat.
    for k in itertools.count():
        yield to_hex(colorsys.hls_to_rgb(0.618 * k % 1, 0.3 + 0.15 * (k % 3), 0.65))
