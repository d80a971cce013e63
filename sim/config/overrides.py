"""The command line's `key=value` words, in Hydra's grammar."""

import itertools
import re
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import QuotedString
from hydra.errors import HydraException

from sim.config.request import Request, is_text
from sim.model.scale import MAX_CELLS
from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.keys import Kind
from sim.studies.shared.replay import LONG_DECIMAL
from sim.support.checks import InputError, shown

# Left bare, a long decimal would be rounded to a float, and a path might not parse.
_KEPT_AS_TEXT = re.compile(
    rf"(?:(?<![^,\[])|(?<=name:))\s*({LONG_DECIMAL}|(?!name:)[^,\[\]'\"{{}}]+\.py:\w+)(?![^,\]}}])"
)
_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]*?)\s*,""")


def parse_overrides(words: list[str], multirun: bool) -> Request:
    request, parser = Request(multirun=multirun), OverridesParser.create()
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if not equals:
            raise InputError(f"{shown(word)} is not key=value. A list has no spaces, as in sizes=[10,20,30]")
        several = key in KEYS and KEYS[key].kind == Kind.TEXTS
        if several and text[:1] + text[-1:] == "[]":
            request.set(key, list(map(_unquoted, _items(text))))
        elif key == "summary" and text[:1] + text[-1:] == "{}":
            pairs = re.findall(r"""\s*([^:,]*?)\s*:\s*("[^"]*"|'[^']*'|[^,]*?)\s*,""", text[1:-1] + ",")
            request.set(key, {role: _unquoted(name) for role, name in pairs})
        elif is_text(key):
            request.set(key, None if text == "null" else _unquoted(text))
        else:
            values, kind = _parse(parser, key, text)
            if kind == "choice" and not multirun:
                raise InputError(f"{key}={text} has several values. {_several(key, text)}")
            if kind and multirun:
                request.sweep(key, values)
            else:
                request.set(key, values if kind else values[0])
    return request


def _several(key: str, text: str) -> str:
    axis = {"task": "tasks", "profile": "profiles"}.get(key, key)
    takes_list = axis in (
        "r",
        "sigma2",
        "mu_e",
        "sizes",
        "tasks",
        "profiles",
        "methods",
        "quantiles",
        "questions",
        "claims",
    )
    return (
        f"Write a list as {axis}=[{text}]" + ", or add -m" * (key != "quantiles")
        if takes_list
        else "To sweep them, add -m"
    )


def _items(text: str) -> list[str]:
    return _ITEM.findall(text[1:-1] + ",") if len(text) > 2 else []


def _parse(parser: OverridesParser, key: str, text: str) -> tuple[list[Any], str]:
    """The values, and whether they are a "choice", a "range" or neither."""
    quoted = text if text[:1] in "'\"" else _KEPT_AS_TEXT.sub(r"'\1'", text)
    try:
        (override,) = parser.parse_overrides([f"key={quoted}"])
        if not override.is_sweep_override():
            return [_plain(override.value())], ""
        values = list(itertools.islice(override.sweep_iterator(), MAX_CELLS + 1))
    except (HydraException, RecursionError, ValueError, ArithmeticError) as error:
        cause = str(error).strip().splitlines()[0].removeprefix("key=")
        hint = (
            "Write range(start,stop,step), with a step other than 0"
            if "range(" in text
            else "A list has no spaces, as in [10,20,30]"
        )
        raise InputError(f"cannot read the value of {key}, {shown(text)} ({cause[:200]}). {hint}") from None
    if not 0 < len(values) <= MAX_CELLS:
        raise InputError(f"{key}={text} must have from 1 to {MAX_CELLS:,} values")
    return list(map(_plain, values)), "range" if override.is_range_sweep() else "choice"


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
