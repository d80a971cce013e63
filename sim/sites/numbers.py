"""Turn a table's cells into numbers, with NaN for what is missing."""

import math
import numbers
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from sim.model.checks import Floats, InputError, shown
from sim.sites.columns import Columns, folded

MAX_MAGNITUDE = 1e20
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "none", "missing", "?", ".", "-", "--", "–", "—"]
)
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


def reading(text: str, mark: str) -> float | None:
    """The number that a folded text stands for under this decimal mark, if any."""
    return float(text.translate(_PLAIN[mark])) if _NUMBER[mark].fullmatch(text) else None


def read_numbers(table: Columns, missing: Mapping[str, Sequence[str]], decimal: str | None) -> dict[str, Floats]:
    """The columns that `missing` names, each with its extra values that mean missing."""
    texts: dict[str, dict[str, str]] = {}
    for name, extra in missing.items():
        gaps = MISSING.union(map(folded, extra))
        typed = dict.fromkeys(cell for cell in table.cells[name] if isinstance(cell, str))
        texts[name] = {cell: text for cell in typed if (text := folded(cell)) not in gaps}
    mark = _decimal_mark(table, texts, decimal)
    return {name: _column(table, name, texts[name], missing[name], mark) for name in missing}


def _where(table: Columns, name: str, cell: Any) -> str:
    return f"{table.place(table.cells[name].index(cell))}, has {shown(cell)} in column {shown(name)}"


def _decimal_mark(table: Columns, texts: dict[str, dict[str, str]], given: str | None) -> str:
    """A value such as 1,5 or 0.25 fits one mark only. 1,234 fits both, and needs more evidence."""
    needs: dict[str, tuple[str, str]] = {}
    either: dict[str, tuple[str, str]] = {}
    bare = False
    for name, cells in texts.items():
        for cell, text in cells.items():
            marks = [mark for mark in given or ".," if _NUMBER[mark].fullmatch(text)]
            if not marks:
                under = f" with decimal={given}" if given else ""
                raise InputError(
                    f"{_where(table, name, cell)}, which is not a number{under}. If it means missing, "
                    "list it in missing=[…]"
                )
            if len(marks) == 1:
                needs.setdefault(marks[0], (name, cell))
            elif "." in text or "," in text:
                either.setdefault("." if "." in text else ",", (name, cell))
            else:
                bare = True
    if len(needs) == 2:
        raise InputError(
            f"decimal points and commas are mixed: {'; '.join(_where(table, *at) for at in needs.values())}"
        )
    if needs or not either:
        return next(iter(needs), given or ".")
    usual = "," if table.delimiter == ";" else "."
    if list(either) == [usual] and (table.delimiter in (",", None) or not bare):
        return usual
    raise InputError(
        f"{_where(table, *next(iter(either.values())))}, where the mark could be a decimal mark or could "
        "group thousands. Say which is the decimal mark, with decimal=. or decimal=,"
    )


def _column(table: Columns, name: str, texts: dict[str, str], extra: Sequence[str], mark: str) -> Floats:
    known = {cell: reading(text, mark) for cell, text in texts.items()}
    values = np.empty(len(table.lines))
    for index, cell in enumerate(table.cells[name]):
        if isinstance(cell, str) or cell is None:
            values[index] = known.get(cell, math.nan)  # type: ignore[arg-type]
        elif isinstance(cell, numbers.Real | Decimal | np.bool_):
            values[index] = cell
        else:
            raise InputError(f"{_where(table, name, cell)}, which is not a number")
    codes = [code for text in map(folded, extra) for code in (reading(text, "."),) if code is not None]
    values[np.isin(values, codes)] = math.nan
    if (past := np.flatnonzero(abs(values) > MAX_MAGNITUDE)).size:
        what = "infinite" if math.isinf(values[past[0]]) else f"past the limit of {MAX_MAGNITUDE:g}"
        raise InputError(f"{_where(table, name, table.cells[name][past[0]])}, which is {what}")
    return values
