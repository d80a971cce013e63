"""Turn a table's cells into numbers, with NaN for what is missing."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from types import NoneType
from typing import NamedTuple

import numpy as np

from sim.support.checks import InputError, shown
from sim.support.numeric import Floats, Ints
from sim.support.tables.columns import Columns, folded

MAX_MAGNITUDE = 1e20
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "none", "missing", "?", ".", "-", "--", "–", "—"]
)
_READABLE = (str, NoneType, numbers.Real, Decimal, np.bool_)
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"(?:e[-+]?[0-9]+)?|[-+−]?(?:inf|infinity|∞)"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-", "∞": "inf", **dict.fromkeys(group + " '’")})
    for mark, group in (".,", ",.")
}


_SIGNS = "$€£¥₹₩₽₺₪¢"
# A currency before or after a number, a per cent sign, or a unit after a space. Accountants bracket a negative.
_WITH_UNIT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−]?)(?P<before>[a-z]{{0,2}}[{_SIGNS}]|(?:usd|eur|gbp|chf|cad|aud)(?= ))?"
    r" ?(?P<again>\()?"
    rf"(?P<number>[-+−]?[0-9.,](?:[0-9.,'’ ]*[0-9])?)"
    rf"(?P<after> ?[%‰{_SIGNS}]| [a-z°μ][a-z/°μ0-9]{{0,11}})?(?P<close>\))?"
)
_CENSORED = re.compile(
    r"(?:[<>≤≥]=?|(?:over|under|above|below|less than|more than) ) ?\D?[-+]?[0-9.,]+.*|[0-9.,]+ ?(?:\+|(?:or|and) \w+)"
)


def _apart(text: str) -> tuple[str, str]:
    """A folded text as its number and its unit. One without a unit stays whole."""
    if text[0].isdigit() and text[-1].isdigit():
        return text, ""
    match = _WITH_UNIT.fullmatch(text)
    if match is None:
        return text, ""
    unit = (match["before"] or "") + (match["after"] or "").strip()
    is_bracketed = bool(match["open"] or match["again"])
    if not unit or is_bracketed != bool(match["close"]):
        return text, ""
    sign = "-" if is_bracketed else match["sign"]
    return sign + match["number"], unit


def is_words(cells: Iterable[object], missing: Sequence[str]) -> bool:
    """Whether a column has something in it, and none of that is a number."""
    gaps = MISSING.union(map(folded, missing))
    seen = set()
    for cell in cells:
        if cell is not None and not isinstance(cell, str):
            return False
        if cell is None or cell in seen:
            continue
        seen.add(cell)
        if (text := folded(cell)) not in gaps and any(_NUMBER[mark].fullmatch(_apart(text)[0]) for mark in ".,"):
            return False
    return any(folded(cell) not in gaps for cell in seen)


def reading(text: str, mark: str) -> float | None:
    """The number that a folded text stands for under this decimal mark, if any."""
    return float(text.translate(_PLAIN[mark])) if _NUMBER[mark].fullmatch(text) else None


class _Cells(NamedTuple):
    """Row k of a column holds `distinct[places[k]]`, so that a text is read once, however often it stands."""

    distinct: list[object]
    places: Ints
    texts: list[str]


def _distinct_cells(table: Columns, name: str) -> _Cells:
    cells = table.cells[name]
    kinds = set(map(type, cells))
    if strange := {kind for kind in kinds if not issubclass(kind, _READABLE)}:
        first = next(cell for cell in cells if type(cell) in strange)
        raise InputError(f"{_where(table, name, first)}, which is not a number")
    if not any(issubclass(kind, str) for kind in kinds):
        return _Cells(cells, np.arange(len(cells)), [])
    seen: dict[object, int] = {}
    places = [seen.setdefault(cell, len(seen)) for cell in cells]
    return _Cells(list(seen), np.array(places), [cell for cell in seen if isinstance(cell, str)])


def read_numbers(table: Columns, missing: Mapping[str, Sequence[str]], decimal: str | None) -> dict[str, Floats]:
    """The columns that `missing` names, each with its extra values that mean missing."""
    columns = {name: _distinct_cells(table, name) for name in missing}
    texts: dict[str, dict[str, str]] = {}
    for name, extra in missing.items():
        gaps = MISSING.union(map(folded, extra))
        parts = {cell: _apart(text) for cell in columns[name].texts if (text := folded(cell)) not in gaps}
        texts[name] = {cell: number for cell, (number, _) in parts.items()}
        units = {unit: cell for cell, (number, unit) in reversed(parts.items()) if unit or _is_amount(number)}
        if len(units) > 1:
            raise InputError(
                f"the units are mixed: {'; '.join(_where(table, name, cell) for cell in list(units.values())[:2])}"
            )
        if units:
            table.units[name] = next(iter(units))
    mark = _decimal_mark(table, texts, decimal)
    values = {name: _values(columns[name], texts[name], mark) for name in missing}
    for name, extra in missing.items():
        values[name][np.isin(values[name], _codes(extra))] = math.nan
        _check_magnitudes(table, name, values[name])
    return values


def _is_amount(text: str) -> bool:
    """A number that needs a unit, which 0 does not."""
    return text[-1].isdigit() and bool(text.strip("0.,")) and not _CENSORED.fullmatch(text)


def _where(table: Columns, name: str, cell: object) -> str:
    return f"{table.place(table.cells[name].index(cell))}, has {shown(cell)} in column {shown(name)}"


def _decimal_mark(table: Columns, texts: dict[str, dict[str, str]], given: str | None) -> str:
    """A value such as 1,5 or 0.25 fits one mark only. 1,234 fits both, and needs more evidence."""
    # For each mark, the first column and cell that fits it alone; and the first that holds it but fits either.
    needs: dict[str, tuple[str, str]] = {}
    either: dict[str, tuple[str, str]] = {}
    has_plain_integers = False
    for name, cells in texts.items():
        for cell, text in cells.items():
            marks = [mark for mark in given or ".," if _NUMBER[mark].fullmatch(text)]
            if not marks and _CENSORED.fullmatch(folded(cell)):
                raise InputError(
                    f"{_where(table, name, cell)}, a censored value: it is known only to lie beyond a limit. Leaving "
                    "such rows out would drop the extremes. Put a number in their place, such as the limit"
                )
            if not marks:
                under = f" with decimal={given}" if given else ""
                hint = ". If it means missing, list it in missing=[…]" if table.of_records else ""
                raise InputError(f"{_where(table, name, cell)}, which is not a number{under}{hint}")
            if len(marks) == 1:
                needs.setdefault(marks[0], (name, cell))
            elif "." in text or "," in text:
                either.setdefault("." if "." in text else ",", (name, cell))
            else:
                has_plain_integers = True
    if len(needs) == 2:
        raise InputError(
            f"decimal points and commas are mixed: {'; '.join(_where(table, *at) for at in needs.values())}"
        )
    if needs or not either:
        return next(iter(needs), given or ".")
    usual = "," if table.delimiter == ";" else "."
    if list(either) == [usual] and (table.delimiter in (",", None) or not has_plain_integers):
        return usual
    raise InputError(
        f"{_where(table, *next(iter(either.values())))}, where the mark could be a decimal mark or could "
        "group thousands. Say which is the decimal mark, with decimal=. or decimal=,"
    )


def _values(cells: _Cells, texts: dict[str, str], mark: str) -> Floats:
    """None becomes NaN, and so does a text that is not among `texts`."""
    distinct = cells.distinct
    if cells.texts:
        known = {cell: reading(text, mark) for cell, text in texts.items()}
        distinct = [known.get(cell) if isinstance(cell, str) else cell for cell in distinct]
    return np.array(distinct, dtype=float)[cells.places]


def _codes(missing: Sequence[str]) -> list[float]:
    """Those of the values that mean missing which are numbers."""
    readings = [reading(folded(text), ".") for text in missing]
    return [code for code in readings if code is not None]


def _check_magnitudes(table: Columns, name: str, values: Floats) -> None:
    if (past := np.flatnonzero(abs(values) > MAX_MAGNITUDE)).size:
        what = "infinite" if math.isinf(values[past[0]]) else f"past the limit of {MAX_MAGNITUDE:g}"
        raise InputError(f"{_where(table, name, table.cells[name][past[0]])}, which is {what}")
