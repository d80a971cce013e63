"""The command line's `key=value` words, in Hydra's grammar."""

import itertools
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, QuotedString
from hydra.errors import HydraException

from sim.config.request import Request
from sim.config.source import group_names
from sim.config.values import FUNCTION_IN_A_FILE, takes_texts
from sim.model.scale import MAX_CELLS
from sim.studies.shared.catalogue import KEYS, is_text
from sim.studies.shared.keys import AXES
from sim.studies.shared.replay import loses_digits
from sim.support.checks import InputError, as_list, shown
from sim.support.commands import in_quotes

_QUOTES = ("'", '"')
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
            _check_digits(key, text, parsed.values)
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
    """The value of a key that is never read as a number or a sweep. A column's name may hold anything but a comma."""
    ends = text[:1] + text[-1:]
    is_mapping = ends == "{}" and key == "summary"
    if not is_mapping and not (ends == "[]" and takes_texts(key)):
        return None if text == "null" else _unquoted(text)
    items = [item.strip() for item in text[1:-1].split(",")] if text[1:-1] else []
    pairs = [item.partition(":")[::2] if is_mapping else ("", item) for item in items]
    if any(name.strip().startswith(_QUOTES) for _, name in pairs):
        return _quoted_texts(key, text)
    return {role.strip(): name.strip() for role, name in pairs} if is_mapping else items


def _quoted_texts(key: str, text: str) -> object:
    """Names in quotes are Hydra's to read. It would misread a number that is left bare among them."""
    with suppress(HydraException):
        texts = _plain(OverridesParser.create().parse_override(f"key={text}").value())
        names = texts.values() if isinstance(texts, dict) else as_list(texts)
        if all(isinstance(name, str) for name in names):
            return texts
    raise InputError(f"{key}={text} has some names in quotes, and others that need them too. Put each in quotes")


def _how_to_give_several(key: str, text: str) -> str:
    list_key = AXES.get(key, key)
    if list_key in _TAKE_A_LIST:
        return f"Write a list as {list_key}=[{text}], or add -m"
    if key == "quantiles":
        return f"Write a list as {key}=[{text}]"
    return "To sweep them, add -m"


def _with_quotes(text: str) -> str:
    """Left bare, a long decimal would be rounded to a float, and the path in `file.py:name` might not parse."""
    if any(mark in text for mark in (*_QUOTES, "${")):
        return text
    pieces = re.split(r"(\{name:|[,\[\]{}])", text)
    return "".join(in_quotes(piece.strip(), "'") if _is_fragile(piece.strip()) else piece for piece in pieces)


def _is_fragile(piece: str) -> bool:
    return loses_digits(piece) or (FUNCTION_IN_A_FILE.fullmatch(piece) is not None and not piece.startswith("name:"))


def _parse(parser: OverridesParser, key: str, text: str, folder: Path | None) -> _Parsed:
    quoted = _with_quotes(text)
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


def _check_digits(key: str, text: str, values: list[object]) -> None:
    for piece in re.split(r"[,:\[\]{}() ]", text):
        if loses_digits(piece) and piece not in str(values):
            raise InputError(f"{piece} in {key} has more digits than a float holds. Put it in quotes: '{piece}'")


def _plain(value: object) -> object:
    """With Hydra's quoted strings as plain ones."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in _QUOTES
    return text[1:-1] if is_quoted else text
