"""The input-error class and the checks of single values."""

import difflib
import math
import numbers
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple, TypeGuard, TypeVar

import numpy as np

from sim.support.numeric import fraction

# A number as a user may give it. A text is read as typed: "0.1" or "1/3".
Scalar = float | Fraction | str
Numbers = Scalar | Iterable[Scalar]
Matrix = Iterable[Iterable[Scalar]]
# A user's own function, whose arguments and result are checked when it is called.
UsersFunction = Callable[..., Any]
# A built-in name, a place such as "file.py:name", or the code itself.
Code = str | UsersFunction
Name = TypeVar("Name", bound=str)

_LONGEST_QUOTE = 120
_CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class InputError(ValueError):
    """Bad input, or input past a stated limit. The message names the argument and the cause."""


class Failure(NamedTuple):
    """An error that ended one part of a run, kept so that the other parts can go on."""

    message: str
    bad_input: bool

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        raise_if_interrupted(error)
        if isinstance(error, InputError):
            return cls(str(error), bad_input=True)
        return cls(f"{type(error).__name__}: {error}", bad_input=False)

    def as_error(self) -> Exception:
        return InputError(self.message) if self.bad_input else RuntimeError(self.message)


def raise_if_interrupted(error: BaseException) -> None:
    """Ctrl-C that arrives while a compiled kernel calls back into Python comes out as the cause of a SystemError."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        cause = cause.__cause__


def shown(value: object) -> str:
    """A value as an error message quotes it, cut short if it is long."""
    if isinstance(value, str):
        return repr(value if len(value) <= _LONGEST_QUOTE else value[:_LONGEST_QUOTE] + "…")
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot steer a terminal or spoil XML. Line ends stay."""
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def is_list(value: object) -> TypeGuard[Collection[Any]]:
    """Whether a user's value holds several items, as a list, an array or a DataFrame does and a text does not."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def as_list(value: object) -> list[Any]:
    """A list's items, a DataFrame's rows, or one value as a list of one."""
    if not is_list(value):
        return [value]
    # Iterating over a DataFrame would give its column names.
    return list(value.to_numpy().tolist() if hasattr(value, "to_numpy") else value)


def listed(key: str, value: object) -> list[Any]:
    """`as_list`, for a key that needs at least one value."""
    items = as_list(value)
    if not items:
        raise InputError(f"{key} is an empty list; give at least one value")
    return items


def exact(key: str, value: object) -> Fraction:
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


def exact_setting(name: str, value: object) -> object:
    """A user's setting, with a float as the fraction that was typed."""
    return exact(name, value) if type(value) is float and math.isfinite(value) else value


def real(key: str, value: object, low: float = -1e50, high: float = 1e50) -> float:
    number = exact(key, value)
    if not (abs(number) < 1e300 and low <= float(number) <= high):
        raise InputError(f"{key} must be between {low:g} and {high:g}, not {shown(value)}")
    return float(number)


def whole(key: str, value: object, low: int, high: int) -> int:
    number = value if type(value) is int else exact(key, value)
    if number.denominator != 1 or not low <= number <= high:
        raise InputError(f"{key} must be a whole number from {low:,} to {high:,}, not {shown(value)}")
    return int(number)


def check_seed(seed: object) -> int:
    return whole("seed", seed, 0, 2**63 - 1)


def flag(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {shown(value)}")
    return value


def proportion(key: str, value: object) -> float:
    number = exact(key, value)
    if not 0 < number < 1:
        raise InputError(f"{key} must be above 0 and below 1, not {shown(value)}")
    return float(number)


def suggestion(name: object, names: Iterable[str]) -> str:
    """A sentence that names the likeliest spelling, with a space before it; or nothing."""
    close = difflib.get_close_matches(str(name).lower(), list(names), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def choice(key: str, value: object, names: Iterable[Name]) -> Name:
    """The one of `names` that the value spells. They may be the members of an enum."""
    known = list(names)
    if isinstance(value, str):
        for name in known:
            if name == value:
                return name
    raise InputError(f"{key} must be one of {', '.join(known)}, not {shown(value)}.{suggestion(value, known)}")
