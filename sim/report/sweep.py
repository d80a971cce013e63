"""A table as a sweep: which of its columns are keys, which of those tell its rows apart, and what it measures."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.report.selection import rows_with
from sim.report.vocabulary import Vocabulary
from sim.report.words import cell_text, digits_to_tell_apart
from sim.support.checks import InputError, shown, suggestion
from sim.support.lists import names
from sim.support.numeric import Ints

# They pick random draws, so their order means nothing.
SEEDS = ("seed", "profile.seed")
# Their values read well without their names.
_BARE = (
    "task",
    "profile",
    "sizes",
    "method",
    "method_settings",
    "aggregate",
    "arrangement",
    "choice",
    "price",
    "part",
    "judged",
)
# They are empty in the rows of whatever does not have them, as is any key with a dot.
_OPTIONAL = ("round", "delta")
_MOST_NAMED = 60


class Level(NamedTuple):
    """A value that a figure marks with a line."""

    value: float
    label: str


class Measure(NamedTuple):
    """How a column is shown. `only` names a column that is true in the rows to which it applies.

    `instead` says what to write for the other rows.
    """

    label: str = ""
    remark: str = ""
    level: Level | None = None
    only: str = ""
    theory_label: str = "theory"
    instead: str = ""
    in_percent: bool = False


@dataclass(frozen=True)
class Sweep:
    """`keys` are the columns that say what a row is about, each before any that may merely follow from it."""

    table: pd.DataFrame
    keys: Sequence[str]
    vocabulary: Vocabulary
    # What is drawn unless another column is asked for.
    y: str
    # Keys that name a curve, and keys whose values do not belong on one scale.
    series: Sequence[str] = ()
    unlike: Sequence[str] = ()
    # Keys that vary in any run. A figure runs along the first that does, if nothing else was swept.
    inner: Sequence[str] = ()
    # Keys over which most columns only repeat, as an error does in the row of each theorem about it.
    repeated_over: Sequence[str] = ()
    # Keys that a caption gives if they are fixed.
    stated: Sequence[str] = ()
    # Rows that differ in one of these have draws of their own. Any others may share theirs.
    draws: Sequence[str] = ()
    # A column of numbers, if any, that changes wherever a curve passes a pole. No line is drawn across one.
    piece: str = ""
    # A key and its value in the rows that are measured, even in a column that has no standard error.
    measured_if: tuple[str, str] = ("", "")
    measures: Mapping[str, Measure] = field(default_factory=dict)
    # What to write in place of a column that the table lacks.
    hints: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def swept(self) -> list[str]:
        """The keys that it takes to tell the rows apart."""
        chosen = []
        groups = np.zeros(len(self.table), dtype=np.int64)
        for key in self.keys:
            if _count(groups) == len(groups):
                break
            finer = _refined(groups, self.table[key])
            if _count(finer) > _count(groups):
                chosen.append(key)
                groups = finer
        return chosen

    @cached_property
    def axes(self) -> list[str]:
        """The keys that a figure might run along, the best first: numbers before names, and many values before few."""
        outer = [key for key in self.swept if key not in self.inner]
        outer.sort(key=lambda key: (-self.table[key].nunique(), key != "r"))
        return sorted(outer, key=lambda key: (key in SEEDS, not self.is_numeric(key)))

    @property
    def plane(self) -> list[str]:
        """The two numbers that a heat map would run over, if as many were swept."""
        numbers = [key for key in self.axes if self.is_numeric(key) and key not in SEEDS]
        return numbers[:2] if len(numbers) > 1 else []

    def seeds(self, *drawn: str) -> tuple[str, ...]:
        """The seeds that were swept and are not drawn, over which a study's own figure averages."""
        return tuple(key for key in SEEDS if key in self.swept and key not in drawn)

    @property
    def x(self) -> str:
        """What a figure runs along unless another column is asked for."""
        inner = [key for key in self.inner if key in self.table]
        varied = [key for key in inner if self.table[key].nunique() > 1]
        fixed = [key for key in self.series if key in self.table]
        return [*self.axes, *varied, *fixed, *self.table][0]

    def is_numeric(self, column: str) -> bool:
        values = self.table[column]
        return bool(pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values))

    def column(self, role: str, name: object) -> str:
        """A user's name for a column, checked."""
        if isinstance(name, str) and name in self.table:
            return name
        known = [column for column in self.table if not column.startswith("_")]
        advice = f" {self.hints[str(name)]}" if str(name) in self.hints else suggestion(name, known)
        swept = f" This run varies {names(self.swept)}." if self.swept else ""
        raise InputError(
            f"{role} must be a column of the table, not {shown(name)}.{advice}{swept} Write one of "
            f"{', '.join(known[:_MOST_NAMED])}"
        )

    def measure(self, column: str) -> Measure:
        measure = self.measures.get(column, Measure())
        percentages = (name for name, each in self.measures.items() if each.in_percent)
        if any(column in self.vocabulary.companions(name, [column]) for name in percentages):
            measure = measure._replace(in_percent=True)
        return measure._replace(label=measure.label or self.vocabulary.axis_label(column))

    def is_measured(self, column: str) -> pd.Series:
        """For each row, whether its value has the noise of a simulation or of a sample."""
        own = self.vocabulary.companions(column, self.table)
        key, value = self.measured_if
        if key in self.table:
            return self.table[key] == value
        has_interval = self.table[list(filter(None, [own.se, own.low]))].notna().any(axis=None)
        return pd.Series(has_interval, self.table.index)

    def with_table(self, table: pd.DataFrame) -> "Sweep":
        return replace(self, table=table, keys=[key for key in self.keys if key in table])

    def where(self, rows: Mapping[str, object]) -> "Sweep":
        """The rows that have this value, or one of these values, in each column."""
        for name in rows:
            self.column("a keyword that keeps rows", name)
        return self.with_table(rows_with(self.table, rows, "the table")) if rows else self

    def having(self, column: str, named: Container[str] = ()) -> "Sweep":
        """The rows to which a column applies. Each of its values is there once, unless a user `named` such a key."""
        only = self.measure(column).only
        sweep = self.with_table(self.table[self.table[only]]) if only in self.table else self
        if not any(key in sweep.swept for key in self.repeated_over) or any(key in named for key in self.repeated_over):
            return sweep
        table = sweep.table
        groups = pd.Series(sweep.groups(key for key in sweep.keys if key not in self.repeated_over), table.index)
        compared = [name for name in (column, self.vocabulary.companions(column, table).upper) if name]
        if (table[compared].groupby(groups).nunique() > 1).any(axis=None):
            return sweep
        return sweep.with_table(table.loc[table[column].notna().groupby(groups).idxmax()])

    def melted(self, columns: Mapping[str, str], by: str, y: str) -> "Sweep":
        """Several columns as the one column `y`, with their companions. The new key `by` has the names given here."""
        whose = self.table[list(filter(None, [*self.keys, self.piece]))]
        parts = []
        for column, name in columns.items():
            if column in self.table:
                own = self.vocabulary.companions(column, self.table)
                values = {f"{y}_{kind}": self.table[each] for kind, each in own._asdict().items() if each}
                parts.append(whose.assign(**{by: name, y: self.table[column]}, **values))
        table = pd.concat(parts or [whose.assign(**{by: "", y: np.nan})], ignore_index=True)
        return replace(self, table=table, keys=[by, *self.keys], y=y, series=[by], inner=[*self.inner, by])

    def groups(self, columns: Iterable[str]) -> Ints:
        """A number for each row, which those that agree in these columns share."""
        groups = np.zeros(len(self.table), dtype=np.int64)
        for column in columns:
            groups = _refined(groups, self.table[column])
        return groups

    def stood_for(self, column: str, among: Sequence[str]) -> str | None:
        """The one of these swept keys that a column takes the place of, as n does of the player, or mu_e of r."""
        if column in self.swept:
            return column if column in among else None
        if column not in self.keys:
            return None
        for key in reversed(among):
            others = self.groups(each for each in self.swept if each != key)
            if _count(_refined(others, self.table[column])) > _count(others):
                return key
        return None

    def besides(self, columns: Sequence[str], among: Sequence[str], along: str | None = None) -> list[str]:
        """Those of these swept keys that still tell rows apart, given some columns and the key that x stands for."""
        rest = [key for key in among if key not in columns and key != along]
        for column in columns:
            key = self.stood_for(column, rest)
            known = [*(each for each in self.swept if each != key), column]
            if key and _count(self.groups(known)) == _count(self.groups(self.swept)):
                rest.remove(key)
        return rest

    def labels(self, columns: Sequence[str]) -> pd.Series:
        """Each row's values of these columns in words, such as "regression, r = 10"."""
        groups = self.groups(columns)
        firsts = self.table.iloc[np.unique(groups, return_index=True)[1]]
        parts = [_parts(column, firsts) for column in columns]
        texts = [", ".join(filter(None, own)) for own in zip(*parts, strict=True)]
        texts = [text or "default" for text in texts] or [""]
        return pd.Series(np.array(texts, dtype=object)[groups], self.table.index, dtype=str)

    def varies(self, column: str, within: Iterable[str] = ()) -> bool:
        groups = self.groups(within)
        return _count(_refined(groups, self.table[column])) > _count(groups)


def value_texts(values: pd.Series, digits: int = 4) -> list[str]:
    """With as many digits as it takes for different numbers to read differently."""
    if pd.api.types.is_float_dtype(values):
        digits = digits_to_tell_apart(values.dropna().unique(), digits)
    return [cell_text(value, digits) for value in values]


def _parts(column: str, rows: pd.DataFrame) -> list[str]:
    texts = value_texts(rows[column])
    if column in _BARE:
        return texts
    if column == "player":
        return [f"player {text}" for text in texts]
    is_optional = "." in column or column in _OPTIONAL
    return [f"{column} = {text or 'none'}" if text or not is_optional else "" for text in texts]


def _refined(groups: Ints, values: pd.Series) -> Ints:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return groups if len(distinct) < 2 else np.asarray(pd.factorize(groups * len(distinct) + codes)[0])


def _count(groups: Ints) -> int:
    return int(groups.max(initial=-1)) + 1
