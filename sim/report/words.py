"""Numbers and lists as they read in a sentence or a table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 4) -> str:
    """To so many significant digits; but a large number in full, with its thousands marked."""
    if math.isinf(value):
        return "∞"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def names(items: Sequence[object], most: int = 8) -> str:
    """A list such as "a, b and c", or "a, b and 5 more"."""
    shown = [str(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.1f} {unit}"
    return f"about {seconds:.0f} s" if seconds >= 1 else "under 1 s"


def cell_text(value: Any, digits: int) -> str:
    """Any cell of a DataFrame."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int | np.integer) else number(value, digits)
