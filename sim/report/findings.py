"""What a study hands over to be shown. An item's chart is plain data, so a run's folder can be drawn again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import pandas as pd

from sim.report.style import Style
from sim.report.vocabulary import Vocabulary
from sim.support.labels import Word
from sim.support.lists import FullLists

# The rows of a table that the page shows, and the panels of a figure that are drawn.
MOST_ROWS = 1000
MOST_PANELS = 9


class Mark(Word):
    # A series for each value of the layer's `by`.
    LINE = "line"
    POINTS = "points"
    BARS = "bars"
    # A short dash at each point, where a line would join what does not belong together.
    DASHES = "dashes"
    # A key inside the panel, which gives each series its text in the layer's `note`.
    NOTES = "notes"
    # A ring around each point, to single it out.
    RINGS = "rings"
    # A horizontal line at each value of `y`, and a vertical one at each value of `x`.
    LEVEL = "level"
    UPRIGHT = "upright"
    # A grid of names, or of numbers, coloured by the names in `by`.
    TILES = "tiles"
    REGIONS = "regions"
    # A grid of numbers: coloured by the number in `by`, or shaded where `by` is true.
    HEAT = "heat"
    HATCH = "hatch"
    # A cell for each value of `x` and of `y`, however they are spaced, coloured by the number in `by`.
    CELLS = "cells"


@dataclass(frozen=True)
class Layer:
    """Marks at the columns `x` and `y` of an item's data. A row that lacks either is skipped, or leaves `gaps`.

    Points and levels may have a standard `error`, or lie `between` two columns. Either axis may hold names.
    A line that is a bound has the `side` 1 if values must stay under it, or -1 if over it, and is hatched on the other.
    A line is broken wherever the column `piece` changes along it.
    A layer without `by` is grey, and is in the legend if it has a `label`.
    """

    mark: Mark
    x: str
    y: str
    by: str | None = None
    error: str | None = None
    label: str = ""
    dashed: bool = False
    between: Sequence[str] = ()
    gaps: bool = False
    note: str = ""
    side: int = 0
    dotted: bool = False
    piece: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "mark", Mark(self.mark))

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.x, self.y, self.by, self.error, self.note, self.piece, *self.between) if name]

    @property
    def series_column(self) -> str | None:
        """The column whose values each get a colour and a place in the legend."""
        return None if self.mark in (Mark.HEAT, Mark.HATCH, Mark.CELLS) else self.by


@dataclass(frozen=True)
class Chart:
    """Axis labels and layers, drawn once for each value of the column `panel`. `log` is "", "x", "y" or "xy".

    With a `focus`, only the rows in which that column is true are drawn, unless the reader chooses a player.
    Where there is room for more panels, the rows in which the column `wider` is true are drawn, a panel to a player.
    A `squeezed` y axis is linear near 0 and logarithmic beyond, so that one huge value does not flatten the rest.
    """

    x: str
    y: str
    layers: list[Layer]
    log: str = ""
    panel: str | None = None
    shared: bool = True
    focus: str = ""
    wider: str = ""
    squeezed: bool = False


@dataclass
class Item:
    """A figure, or without a chart a table. `name` names its files.

    The page shows a table's `columns`, or all by default; with an empty list, the table is only a file. An item that
    `leads` stands right under the answer. `left_out` is the part of the caption that says which rows are not drawn.
    The columns `in_percent` hold percentages, whatever the vocabulary says of others of their names.
    """

    name: str
    title: str
    caption: str
    data: pd.DataFrame
    chart: Chart | None = None
    section: str = ""
    kind: str = ""
    command: str = ""
    columns: list[str] | None = None
    leads: bool = False
    left_out: str = ""
    in_percent: Sequence[str] = ()


class ExitStatus(IntEnum):
    DONE = 0
    BAD_INPUT = 2
    DISAGREES = 3
    PART_FAILED = 4


@dataclass
class Findings:
    """`text` is the answer in plain words, `brief` the terminal's table, and `sheets` a workbook's tables.

    The first paragraph is the lead: the answer itself, in at most three sentences.
    `alerts` are the warnings that Python raises too. With `alarm`, the first paragraph is bad news.
    `confidential` warnings may quote a record. They go to the terminal or to Python's warnings, and into no file.
    """

    title: str
    text: list[str]
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    summary: dict[str, object] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    brief: pd.DataFrame | None = None
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    sheets: dict[str, pd.DataFrame] = field(default_factory=dict)
    command: str = ""
    status: ExitStatus = ExitStatus.DONE
    alerts: list[str] = field(default_factory=list)
    confidential: list[str] = field(default_factory=list)
    alarm: bool = False
    style: Style = field(default_factory=Style)
    full_lists: FullLists = field(default_factory=dict)
    # The command that drew the run again, if one did.
    redrawn: str = ""
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    def warn(self, *warnings: str, alert: bool = False) -> None:
        self.warnings += warnings
        if alert:
            self.alerts += warnings

    def warn_first(self, *warnings: str) -> None:
        """Warn of something without which the answer must not be read. It opens the text as well."""
        self.warnings[:0] = warnings
        self.text[:0] = map(as_paragraph, warnings)

    @property
    def first_warnings(self) -> list[str]:
        return [warning for warning in self.warnings if as_paragraph(warning) in self.text]

    @property
    def later_warnings(self) -> list[str]:
        return [warning for warning in self.warnings if as_paragraph(warning) not in self.text]

    @property
    def answer(self) -> list[str]:
        """The text without the warnings that open it."""
        return self.text[len(self.first_warnings) :]


def as_paragraph(warning: str) -> str:
    return f"Warning: {warning}"
