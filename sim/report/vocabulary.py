"""What a study tells the report about its columns and series, so that the report itself need know no study."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then some of Paul Tol's.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY = "#56B4E9"
RED = "#D55E00"
YELLOW = "#F0E442"
OLIVE = "#999933"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, "#332288", OLIVE, "#882255", "#44AA99", YELLOW)
GREY = "#4D4D4D"
PALE = "#DDDDDD"


class Look(NamedTuple):
    """How a series is drawn in every figure. One that lies `beneath` another is wider, with a larger, open mark."""

    colour: str
    marker: str | None = None
    beneath: bool = False


class Companions(NamedTuple):
    """The columns that hold an estimate's standard error, the ends of its interval, and what theorems say of it.

    It should equal `theory`, and lie between `lower` and `upper`. `rate` is a formula of its order, scaled to cover it.
    """

    se: str | None
    low: str | None
    high: str | None
    theory: str | None
    upper: str | None
    lower: str | None
    rate: str | None

    @property
    def theorems(self) -> list[str]:
        return [name for name in (self.theory, self.upper, self.lower, self.rate) if name]


@dataclass(frozen=True)
class Vocabulary:
    # Columns in words. Any other is shown by its name.
    headers: Mapping[str, str] = field(default_factory=dict)
    # Series that always look the same. Any other takes a free colour.
    looks: Mapping[str, Look] = field(default_factory=dict)
    # A row with one of these (column, value) pairs is marked, and is never among those that are cut.
    bad_news: tuple[tuple[str, object], ...] = ()
    # So is a row with any text in one of these columns.
    bad_if_filled: tuple[str, ...] = ()
    # Columns that say whose a row is, beside a table's first; and those that hold its answer, which come next.
    identifying: tuple[str, ...] = ()
    deciding: tuple[str, ...] = ()
    # Columns that may come very near a round bound, and must not be rounded onto it.
    near_bounds: tuple[str, ...] = ()
    # Columns that are shown as percentages, with the value that stands for 100%. `item.column` is for one item alone.
    shares: Mapping[str, float] = field(default_factory=dict)
    # Terms, with what they mean. A page explains those that it uses.
    glossary: Mapping[str, str] = field(default_factory=dict)
    # Columns as an axis names them. Any other is shown by its name, which is the key that a user typed.
    axis_labels: Mapping[str, str] = field(default_factory=dict)
    # The companions of a column `c` are `c_se`, `c_theory` and so on, but for those renamed here.
    renamed: Mapping[str, str] = field(default_factory=dict)

    def axis_label(self, column: str) -> str:
        return self.axis_labels.get(column, column if "." in column else column.replace("_", " "))

    def companions(self, column: str, columns: Container[str]) -> Companions:
        wanted = (self.renamed.get(f"{column}_{kind}", f"{column}_{kind}") for kind in Companions._fields)
        return Companions(*(name if name in columns else None for name in wanted))

    def header(self, column: str) -> str:
        return self.headers.get(column, column.replace("_", " "))

    def whole_of(self, item: str, column: str) -> float | None:
        """The value that stands for 100% in this column, if it holds shares. A collection's items have a prefix."""
        return self.shares.get(f"{item.rpartition('.')[2]}.{column}", self.shares.get(column))

    def __or__(self, other: "Vocabulary") -> "Vocabulary":
        return Vocabulary(
            {**self.headers, **other.headers},
            {**self.looks, **other.looks},
            self.bad_news + other.bad_news,
            self.bad_if_filled + other.bad_if_filled,
            self.identifying + other.identifying,
            self.deciding + other.deciding,
            self.near_bounds + other.near_bounds,
            {**self.shares, **other.shares},
            {**self.glossary, **other.glossary},
            {**self.axis_labels, **other.axis_labels},
            {**self.renamed, **other.renamed},
        )
