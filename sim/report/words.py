"""Numbers as they read in a sentence or a table."""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

_FLOAT_DIGITS = 13


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 4) -> str:
    """To so many significant digits; but a large number in full, with its thousands marked."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e12 else f"{value:.{digits}g}"


def faithful(value: float, digits: int = 4) -> str:
    """As `number`, with more digits where it would pass for a round number that it is not: 1.499998 is not 1.5."""
    for shown in range(digits, _FLOAT_DIGITS):
        rounded = float(f"{value:.{shown}g}")
        is_round = rounded == float(f"{value:.{max(digits - 2, 1)}g}")
        if not is_round or not math.isfinite(value) or math.isclose(rounded, value, rel_tol=1e-12):
            return number(value, shown)
    return number(value, _FLOAT_DIGITS)


def with_error(value: float, se: float) -> str:
    """As "0.512 ± 0.013": the standard error to two digits, and the value to the same place."""
    if not 1e-9 < se < 1e9:
        return f"{number(value)} ± {number(se, 2)}" if se >= 0 else number(value)
    places = max(1 - math.floor(math.log10(se)), 0)
    return f"{value:,.{places}f} ± {se:,.{places}f}".replace("-", "−")


def digits_to_tell_apart(numbers: Collection[float], least: int) -> int:
    """`numbers` are distinct."""
    for digits in range(least, _FLOAT_DIGITS):
        if len({number(value, digits) for value in numbers}) == len(numbers):
            return digits
    return _FLOAT_DIGITS


def percent(share: float) -> str:
    """To two or three digits. A share that is not quite nothing, or not quite all, is not shown as that."""
    size = abs(share)
    if math.isinf(size):
        return f"{'-' if share < 0 else ''}∞"
    if size and size < 0.001:
        return f"{100 * share:.1g}%" if size >= 1e-6 else "0%"
    if 0.995 <= size < 1.005:
        return f"{faithful(100 * share, 3)}%"
    return f"{share:,.0%}" if size >= 0.0995 or not size else f"{share:.1%}"


def chance(level: float) -> str:
    """A level that was asked for, such as alpha, as the percentage that it is."""
    return f"{100 * level:.10g}%"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.1f} {unit}"
    return f"about {seconds:.0f} s" if seconds >= 1 else "under 1 s"


def cell_text(value: Any, digits: int, write: Callable[[float, int], str] = number) -> str:
    """Any cell of a DataFrame."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int | np.integer) else write(value, digits)
