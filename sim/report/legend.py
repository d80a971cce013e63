"""The colour, marker and name of every series in a chart."""

import colorsys
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.colors import to_hex

from sim.report.findings import Chart
from sim.report.vocabulary import GREY, PALETTE, Look, Vocabulary
from sim.support.checks import printable

_MARKERS = "osD^vP<X>*h"
_SHORTEST_NAME = 14
_USUAL_POINTS = 9.5


class Legend:
    """One look for each series of a chart, and the handles of those drawn so far."""

    def __init__(
        self, chart: Chart, data: pd.DataFrame, vocabulary: Vocabulary, points: float, longest: int = 40
    ) -> None:
        """`points` is the size of the type, and `longest` the characters that a row's name may take."""
        columns = [layer.series_column for layer in chart.layers if layer.series_column]
        self.names = list(dict.fromkeys(str(name) for column in columns for name in data[column].dropna().unique()))
        self.looks = {"": Look(GREY, "o")} | _looks(self.names, vocabulary)
        # Marks and lines grow with the type.
        self.scale = min(points / _USUAL_POINTS, 1.3)
        # Whether the y axis holds names, so that errors run across it.
        self.across = False
        self.handles: dict[str, Artist] = {}
        self._longest = max(longest, _SHORTEST_NAME)

    def add(self, name: str, handle: Artist) -> None:
        if name:
            self.handles[printable(name)] = handle

    def short(self, names: Iterable[object]) -> list[str]:
        """Long names lose their middle. If two then look alike, each keeps the part where they differ."""
        most = self._longest
        texts = [" ".join(printable(str(name)).split()) for name in names]
        labels = [text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}" for text in texts]
        for repeated in [label for label, count in Counter(labels).items() if count > 1]:
            alike = [k for k, label in enumerate(labels) if label == repeated]
            shared = os.path.commonprefix([texts[k] for k in alike])  # noqa: RUF071
            start = max(len(shared) - 4, 0)
            lead = "…" if start else ""
            for number, k in enumerate(alike, 1):
                labels[k] = f"{lead}{texts[k][start : start + most - 6]}… #{number}"
        return labels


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
