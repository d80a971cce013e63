"""The command line's `key=value` words, in Hydra's grammar."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, QuotedString
from hydra.errors import HydraException

from sim.config.request import Request
from sim.config.source import group_names
from sim.config.values import takes_texts
from sim.model.scale import MAX_CELLS
from sim.studies.shared.catalogue import KEYS, is_text
from sim.studies.shared.keys import AXES
from sim.studies.shared.replay import LONG_DECIMAL, loses_digits
from sim.support.checks import InputError, shown
from sim.support.commands import in_quotes

# Left bare, a long decimal would be rounded to a float, and a path might not parse.
_KEPT_AS_TEXT = re.compile(
    rf"""
    (?<![^,\[:]) \s* (?P<quote>['"]) (?: \\. | (?!(?P=quote)) . )* (?P=quote)    # a text in quotes is passed over
    |
    (?: (?<![^,\[]) | (?<=name:) ) \s*    # at the start of a value
    (?: (?P<decimal> {LONG_DECIMAL} )
    | (?P<function> (?!name:) [^,\[\]'"{{}}]+ \.py:\w+ )
    )
    (?![^,\]}}])                          # up to its end
    """,
    re.VERBOSE | re.DOTALL,
)
_TEXT = r"""\s*("(?s:.*?)"|'(?s:.*?)'|[^,]*?)\s*,"""
_NAMED_TEXT = rf"\s*([^:,]*?)\s*:{_TEXT}"
_TAKE_A_LIST = ("r", "sigma2", "mu_e", "sizes", "tasks", "profiles", "methods", "questions", "claims")


class _Parsed(NamedTuple):
    """One value; or the values of `a,b,c`, which is a choice, or of `range(…)`."""

    values: list[object]
    is_choice: bool = False
    is_range: bool = False


def parse_overrides(words: list[str], multirun: bool, folder: Path | None = None) -> Request:
    """`folder` holds the user's groups, unless the words name one."""
    for word in words:
        key, _, text = word.lstrip("+").partition("=")
        multirun |= (key, text) == ("hydra.mode", "MULTIRUN")
        if key == "config_dir":
            folder = Path(_unquoted(text)).expanduser()
    request = Request(multirun=multirun)
    parser = OverridesParser.create()
    for word in words:
        key, equals, text = word.lstrip("+~").partition("=")
        if not equals and not word.startswith("~"):
            raise InputError(f"{shown(word)} is not key=value. A list has no spaces, as in sizes=[10,20,30]")
        if is_text(key) or not equals:
            parsed = _Parsed([_as_text(key, text) if equals else None])
        else:
            parsed = _parse(parser, key, text, folder)
        values, is_choice, is_range = parsed
        if word.startswith("~"):
            request.delete(key, values[0])
        elif multirun and (is_choice or (is_range and not (key in KEYS and KEYS[key].is_list))):
            request.sweep(key, values)
        elif is_choice:
            raise InputError(f"{key}={text} has several values. {_how_to_give_several(key, text)}")
        else:
            request.set(key, values if is_range else values[0])
    return request


def _as_text(key: str, text: str) -> object:
    """The value of a key that is never read as a number or a sweep."""
    ends = text[:1] + text[-1:]
    inside = text[1:-1]
    if ends == "[]" and takes_texts(key):
        items = re.findall(_TEXT, f"{inside},") if inside else []
        return [_unquoted(item) for item in items]
    if ends == "{}" and key == "summary":
        return {role: _unquoted(name) for role, name in re.findall(_NAMED_TEXT, f"{inside},")}
    return None if text == "null" else _unquoted(text)


def _how_to_give_several(key: str, text: str) -> str:
    list_key = AXES.get(key, key)
    if list_key in _TAKE_A_LIST:
        return f"Write a list as {list_key}=[{text}], or add -m"
    if key == "quantiles":
        return f"Write a list as {key}=[{text}]"
    return "To sweep them, add -m"


def _quoted(match: re.Match[str]) -> str:
    if match["decimal"] and loses_digits(match["decimal"]):
        return f"'{match['decimal']}'"
    return in_quotes(match["function"], "'") if match["function"] else match[0]


def _parse(parser: OverridesParser, key: str, text: str, folder: Path | None) -> _Parsed:
    quoted = _KEPT_AS_TEXT.sub(_quoted, text)
    try:
        (override,) = parser.parse_overrides([f"key={quoted}"])
        if not override.is_sweep_override():
            return _Parsed([_plain(override.value())])
        glob = override.value()
        options = glob.filter(group_names(key, folder)) if isinstance(glob, Glob) else override.sweep_iterator()
        values = list(itertools.islice(options, MAX_CELLS + 1))
    except (HydraException, RecursionError, ValueError, ArithmeticError) as error:
        cause = str(error).strip().splitlines()[0].removeprefix("key=")
        hint = "A list has no spaces, as in [10,20,30]"
        if "range(" in text:
            hint = "Write range(start,stop,step), with a step other than 0"
        raise InputError(f"cannot read the value of {key}, {shown(text)} ({cause[:200]}). {hint}") from None
    if isinstance(glob, Glob) and not values:
        raise InputError(f"{key}={text} matches no file of a group {key}, of ours or under --config-dir")
    if not 0 < len(values) <= MAX_CELLS:
        raise InputError(f"{key}={text} must have from 1 to {MAX_CELLS:,} values")
    is_range = override.is_range_sweep()
    return _Parsed(list(map(_plain, values)), is_choice=not is_range, is_range=is_range)


def _plain(value: object) -> object:
    """With Hydra's quoted strings as plain ones."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if is_quoted else text
