"""The command line's `key=value` words, in Hydra's grammar."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.override_parser.types import ChoiceSweep, Glob
from hydra.errors import HydraException

from sim.config.ranges import has_range, parser, unreadable, with_lists
from sim.config.request import Request
from sim.config.source import group_names
from sim.config.values import FUNCTION_IN_A_FILE, takes_texts
from sim.studies.shared.catalogue import KEYS, is_text
from sim.studies.shared.replay import loses_digits
from sim.support.checks import InputError, as_list, shown
from sim.support.commands import in_quotes

_QUOTES = ("'", '"')


class _Parsed(NamedTuple):
    """One value; or the values of `a,b,c`, which is a choice, or of `range(…)`."""

    value: Any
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
    for word in words:
        key, equals, text = word.lstrip("+~").partition("=")
        if not equals and not word.startswith("~"):
            raise InputError(f"{shown(word)} is not key=value. A list has no spaces, as in sizes=[10,20,30]")
        if is_text(key) or not equals:
            parsed = _Parsed(_as_text(key, text) if equals else None)
        else:
            parsed = _parse(key, text, folder)
            _check_digits(key, text, parsed.value)
        value, is_choice, is_range = parsed
        if word.startswith("~"):
            request.delete(key, value)
        elif multirun and (is_choice or (is_range and not (key in KEYS and KEYS[key].is_list))):
            request.sweep(key, value)
        elif is_choice:
            raise InputError(f"{key}={text} has several values. Write a list as {key}=[{text}], or add -m")
        else:
            request.set(key, value)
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
    """Names in quotes are Hydra's to read. It would misread a name like a number that is left bare among them."""
    with suppress(HydraException):
        texts = with_lists(key, parser().parse_override(f"key={text}").value())
        names = [name for role, name in texts.items() if role != "level"] if isinstance(texts, dict) else as_list(texts)
        if all(isinstance(name, str) for name in names):
            return texts
    raise InputError(f"{key}={text} has some names in quotes, and others that need them too. Put each in quotes")


def _with_quotes(text: str) -> str:
    """Left bare, a long decimal would be rounded to a float, and the path in `file.py:name` might not parse."""
    if any(mark in text for mark in (*_QUOTES, "${")):
        return text
    pieces = re.split(r"(\{name:|[,\[\]{}])", text)
    return "".join(in_quotes(piece.strip(), "'") if _is_fragile(piece.strip()) else piece for piece in pieces)


def _is_fragile(piece: str) -> bool:
    return loses_digits(piece) or (FUNCTION_IN_A_FILE.fullmatch(piece) is not None and not piece.startswith("name:"))


def _parse(key: str, text: str, folder: Path | None) -> _Parsed:
    try:
        (override,) = parser().parse_overrides([f"key={_with_quotes(text)}"])
    except (HydraException, RecursionError, ValueError, ArithmeticError) as error:
        raise unreadable(key, text, error) from None
    value = override.value()
    if isinstance(value, Glob):
        if names := value.filter(group_names(key, folder)):
            return _Parsed(names, is_choice=True)
        raise InputError(f"{key}={text} matches no file of a group {key}, of ours or under --config-dir")
    if not isinstance(value, ChoiceSweep):
        if override.is_sweep_override():
            raise InputError(f"{key}={text} has no list of values. Write linspace(start,stop,num)")
        return _Parsed(with_lists(key, value))
    is_range = has_range(text) and not value.simple_form
    return _Parsed(with_lists(key, value), is_choice=not is_range, is_range=is_range)


def _check_digits(key: str, text: str, value: object) -> None:
    for piece in re.split(r"[,:\[\]{}() ]", text):
        if loses_digits(piece) and piece not in str(value):
            raise InputError(f"{piece} in {key} has more digits than a float holds. Put it in quotes: '{piece}'")


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in _QUOTES
    return text[1:-1] if is_quoted else text
