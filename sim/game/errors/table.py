"""Errors from a user's table, and a game's errors as such a table."""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from gmpy2 import mpq

from sim.game.concepts.limits import check_players
from sim.game.errors.interface import Errors
from sim.game.errors.measured import MeasuredErrors
from sim.model.partition import Coalition
from sim.model.sizes import MAX_SIZE, Sizes
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Floats, Ints, simplest
from sim.support.tables.columns import Columns, Wanted, from_frame, text_of, texts_of
from sim.support.tables.files import FileFormat, find_files, read_file
from sim.support.tables.numbers import read_numbers

_DOUBTS = ("failure_margin", "heavy_tail")
_WANTED = Wanted(
    ("coalition", "player", "error"),
    ("n", "repeat", *_DOUBTS),
    note="Less is better there: give a score such as AUC as 1 − AUC",
)
_MOST_PLAYERS = 60


class TableErrors(Errors):
    """Each number is taken as the simple fraction that rounds to it, so that thirds add up to a tie."""

    def __init__(self, sizes: Sizes, names: tuple[str, ...], values: dict[Coalition, list[float]]) -> None:
        self.sizes = sizes
        self.names = names
        self._values = values
        self._fractions: dict[float, mpq] = {}

    def of(self, coalition: Coalition) -> Sequence[mpq]:
        values = self._values[coalition]
        for value in values:
            if value not in self._fractions:
                self._fractions[value] = mpq(simplest(value))
        return [self._fractions[value] for value in values]

    def can_form(self, coalition: Coalition) -> bool:
        return coalition in self._values

    def numbers(self, coalition: Coalition) -> list[float]:
        return self._values[coalition]

    def minimised(self, coalition: Coalition) -> Sequence[mpq]:
        """The floats are in the order of their fractions, and quicker to compare."""
        return self._values[coalition]


@dataclass(frozen=True)
class ErrorTable:
    """A table of errors once it is checked: [member, repeat] for each coalition that can form."""

    sizes: Sizes
    names: tuple[str, ...]
    values: dict[Coalition, Floats]
    # As in `MeasuredErrors`.
    margin: float = 0.0
    doubtful: tuple[int, ...] = ()

    @property
    def has_repeats(self) -> bool:
        return bool(next(iter(self.values.values())).shape[1] > 1)

    @cached_property
    def means(self) -> TableErrors:
        """The mean over any repeats, taken as exact."""
        means = {coalition: repeats.mean(axis=1).tolist() for coalition, repeats in self.values.items()}
        return TableErrors(self.sizes, self.names, means)

    def measured(self, alpha: float, overlap: float = 0.0) -> MeasuredErrors:
        return MeasuredErrors(
            self.sizes,
            self.values,
            alpha,
            doubtful=self.doubtful,
            overlap=overlap,
            margin=self.margin,
            names=self.names,
        )


def read_errors(source: "pd.DataFrame | str | os.PathLike[str]", form: FileFormat) -> ErrorTable:
    table = _read(source, form)
    numbers = read_numbers(table, {name: [] for name in ("error", "n", *_DOUBTS) if name in table.cells}, form.decimal)
    player, names = _labels(table, "player")
    _check(table, ~(numbers["error"] >= 0), "has an error that is missing, NaN or negative")
    _check(table, np.array(["+" in name for name in names])[player], "has a + in a player's name, and + joins names")
    if len(names) > _MOST_PLAYERS:
        raise InputError(f"{table.source} has {len(names):,} players, and the limit for a table is {_MOST_PLAYERS}")
    group, coalitions = _coalitions(table, names)
    masks = np.array([sum(1 << i for i in coalition) for coalition in coalitions])
    _check(table, (masks[group] >> player) & 1 == 0, "has a player who is not in its coalition")
    has_repeats = "repeat" in table.cells
    repeat, repeats = _labels(table, "repeat") if has_repeats else (np.zeros_like(player), [""])
    values = _arranged(table, numbers["error"], (group, player, repeat), coalitions, names, repeats)
    sizes = _sizes(table, numbers.get("n", np.ones(len(player))), player)
    if has_repeats and len(repeats) < 2:
        raise InputError(f"{table.source} has a single repeat, which shows no spread. Give more, or drop that column")
    margins, is_heavy = (numbers.get(name, np.zeros(len(player))) for name in _DOUBTS)
    _check(
        table, ~((margins >= 0) & (is_heavy >= 0)), "has a failure_margin or a heavy_tail that is missing or negative"
    )
    if not has_repeats:
        _check(table, margins + is_heavy > 0, "has a failure_margin or a heavy_tail, which needs the column repeat")
    doubtful = tuple(np.unique(player[is_heavy > 0]).tolist())
    return ErrorTable(sizes, tuple(names), values, float(margins.max()), doubtful)


def _read(source: "pd.DataFrame | str | os.PathLike[str]", form: FileFormat) -> Columns:
    if isinstance(source, pd.DataFrame):
        table = from_frame("the table", source, _WANTED)
    elif not isinstance(source, str | os.PathLike) or Path(source).is_dir():
        raise InputError(f"table must be a DataFrame or one file, not {shown(source)}")
    else:
        table = read_file(find_files(source, "table")[0], _WANTED, form)
    if table.left_out or not table.lines:
        raise InputError(f"{table.source} has {'a row with too few fields' if table.lines else 'no rows'}")
    return table


def content_hash(source: "pd.DataFrame | str") -> str:
    content = source.to_csv().encode() if isinstance(source, pd.DataFrame) else Path(source).expanduser().read_bytes()
    return hashlib.sha256(content).hexdigest()


def _check(table: Columns, faulty: Flags, what: str) -> None:
    """Refuse the first faulty row."""
    if faulty.any():
        k = int(faulty.argmax())
        whose = ", ".join(f"{name} {shown(table.cells[name][k])}" for name in ("coalition", "player"))
        raise InputError(f"{table.place(k)} ({whose}) {what}")


def _labels(table: Columns, column: str) -> tuple[Ints, list[str]]:
    """The column's different texts as they first appear, and each row's place among them."""
    texts = np.array(texts_of(table.cells[column]), dtype=object)
    _check(table, texts == "", f"has no {column}")
    codes, labels = pd.factorize(texts)
    return codes, list(labels)


def _coalitions(table: Columns, names: list[str]) -> tuple[Ints, list[Coalition]]:
    """The different coalitions, however their members are ordered, and each row's place among them."""
    codes, labels = _labels(table, "coalition")
    numbers = {name: i for i, name in enumerate(names)}
    numbered: dict[Coalition, int] = {}
    merged = np.empty(len(labels), dtype=np.int64)
    for k, label in enumerate(labels):
        members = [part if part in numbers else text_of(part) for part in label.split("+")]
        if strangers := [name for name in members if name not in numbers]:
            _check(table, codes == k, f"names {shown(strangers[0])} in its coalition, who has no row as a player")
        if len(set(members)) < len(members):
            _check(table, codes == k, "names a member of its coalition twice")
        coalition = tuple(sorted(numbers[member] for member in members))
        merged[k] = numbered.setdefault(coalition, len(numbered))
    if absent := [name for i, name in enumerate(names) if (i,) not in numbered]:
        raise InputError(f"{table.source} has no row for the player {shown(absent[0])} alone, which every player needs")
    return merged[codes], list(numbered)


def _arranged(
    table: Columns,
    errors: Floats,
    keys: tuple[Ints, Ints, Ints],
    coalitions: list[Coalition],
    names: list[str],
    repeats: list[str],
) -> dict[Coalition, Floats]:
    """Each coalition's errors [member, repeat], once it is known that every one is there just once."""
    group, player, repeat = keys
    _check(
        table,
        pd.Series((group * len(names) + player) * len(repeats) + repeat).duplicated().to_numpy(),
        "repeats an earlier row",
    )
    wanted = np.array(list(map(len, coalitions))) * len(repeats)
    is_incomplete = np.bincount(group) != wanted
    if is_incomplete.any():
        k = is_incomplete.argmax()
        held = set(zip(player[group == k], repeat[group == k], strict=True))
        i, at = next((i, at) for i in coalitions[k] for at in range(len(repeats)) if (i, at) not in held)
        which = f" and repeat {shown(repeats[at])}; all rows need the same repeats" if repeats[at] else ""
        label = "+".join(names[j] for j in coalitions[k])
        raise InputError(
            f"{table.source} has no row for the coalition {shown(label)}, its member {shown(names[i])}{which}"
        )
    ordered = errors[np.lexsort((repeat, player, group))].reshape(-1, len(repeats))
    return dict(zip(coalitions, np.split(ordered, np.cumsum(wanted // len(repeats))[:-1]), strict=True))


def _sizes(table: Columns, n: Floats, player: Ints) -> Sizes:
    _check(table, ~((n >= 1) & (n <= MAX_SIZE) & (n % 1 == 0)), "has an n that is not a whole number from 1 to 10¹²")
    first = n[np.unique(player, return_index=True)[1]]
    _check(table, n != first[player], "has another n than this player's first row")
    return tuple(map(int, first))


def errors_table(errors: Errors) -> pd.DataFrame:
    """What `read_errors` reads."""
    check_players(errors.sizes, "a table of every coalition")
    names = errors.names or [str(i) for i in range(len(errors.sizes))]
    rows = []
    for coalition in errors.coalitions():
        label = "+".join(names[i] for i in coalition)
        for i, value in zip(coalition, errors.of(coalition), strict=True):
            for repeat, error in enumerate(np.ravel(value)):
                rows.append((label, names[i], errors.sizes[i], repeat, float(error)))
    table = pd.DataFrame(rows, columns=["coalition", "player", "n", "repeat", "error"])
    # An infinite margin decides nothing, as if every player were doubted.
    is_boundless = math.isinf(errors.margin)
    if errors.margin and not is_boundless:
        table["failure_margin"] = errors.margin
    if doubted := [name for i, name in enumerate(names) if is_boundless or errors.doubts((i,))]:
        table["heavy_tail"] = table["player"].isin(doubted).astype(int)
    return table if table["repeat"].any() else table.drop(columns="repeat")
