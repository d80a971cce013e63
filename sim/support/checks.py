"""The input-error class and the checks of single values."""

import difflib
import math
import numbers
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
# A number as a user may give it. A text is read as typed: "0.1" or "1/3".
Scalar = float | Fraction | str
Numbers = Scalar | Iterable[Scalar]
Matrix = Iterable[Iterable[Scalar]]
# A built-in name, a place such as "file.py:name", or the code itself.
Code = str | Callable[..., Any]


class InputError(ValueError):
    """Bad input, or input past a stated limit. The message names the argument and the cause."""


def shown(value: object) -> str:
    """A value as an error message quotes it, cut short if it is long."""
    if isinstance(value, str):
        return repr(value if len(value) <= 120 else value[:120] + "…")
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot steer a terminal or spoil XML. Line ends stay."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", lambda match: repr(match[0])[1:-1], text)


def is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def items_of(values: Any) -> list[Any]:
    """Iterating over a DataFrame would give its column names."""
    return list(values.to_numpy().tolist() if hasattr(values, "to_numpy") else values)


def listed(key: str, value: Any) -> list[Any]:
    """A list's items, a DataFrame's rows, or one value as a list of one."""
    items = items_of(value) if is_list(value) else [value]
    if not items:
        raise InputError(f"{key} is an empty list; give at least one value")
    return items


def exact(key: str, value: Any) -> Fraction:
    """A finite number as it was typed: 0.1 is one tenth, and the text "1/3" is one third."""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return fraction(value)
    text = str(value)
    try:
        # Going through float first keeps Fraction from expanding an exponent such as 1e999999999.
        if "/" not in text and (not math.isfinite(float(text)) or float(text) == 0):
            return Fraction(float(text))
        return Fraction(text)
    except (ValueError, OverflowError, ZeroDivisionError):
        raise InputError(f"{key} must be a finite number, not {shown(value)}") from None


def fraction(value: Any) -> Fraction:
    """Any rational, such as one of GMP's, as Python's own."""
    return Fraction(int(value.numerator), int(value.denominator))


def simplest(value: float) -> Fraction:
    """A computed float as the simple fraction that rounds to it, such as 1/3; failing that, as it is printed."""
    simple = Fraction(value).limit_denominator(10**7)
    return simple if float(simple) == value else Fraction(repr(float(value)))


def real(key: str, value: Any, low: float = -1e50, high: float = 1e50) -> float:
    number = exact(key, value)
    if not (abs(number) < 1e300 and low <= float(number) <= high):
        raise InputError(f"{key} must be between {low:g} and {high:g}, not {shown(value)}")
    return float(number)


def whole(key: str, value: Any, low: int, high: int) -> int:
    number = value if type(value) is int else exact(key, value)
    if number.denominator != 1 or not low <= number <= high:
        raise InputError(f"{key} must be a whole number from {low:,} to {high:,}, not {shown(value)}")
    return int(number)


def check_seed(seed: Any) -> int:
    return whole("seed", seed, 0, 2**63 - 1)


def flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {shown(value)}")
    return value


def proportion(key: str, value: Any) -> float:
    number = exact(key, value)
    if not 0 < number < 1:
        raise InputError(f"{key} must be above 0 and below 1, not {shown(value)}")
    return float(number)


def suggestion(name: object, names: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name).lower(), list(names), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def choice(key: str, value: Any, names: Collection[str]) -> str:
    if not isinstance(value, str) or value not in names:
        raise InputError(f"{key} must be one of {', '.join(names)}, not {shown(value)}.{suggestion(value, names)}")
    return value
