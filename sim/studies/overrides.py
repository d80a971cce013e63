"""The command line's `key=value` words, in Hydra's grammar: reading them, and writing them for a replay."""

import itertools
import json
import re
import shlex
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import QuotedString
from hydra.errors import HydraException

from sim.model.checks import InputError, shown
from sim.model.scale import MAX_CELLS
from sim.studies.request import Request
from sim.studies.schema import TEXT_LISTS, TEXTS, Keys

# Left bare, a decimal of over 15 digits would be rounded to a float, and a path might not parse.
LONG_DECIMAL = r"-?(?=[\d.]{17})\d*\.\d+(?:[eE][-+]?\d+)?"
_KEPT_AS_TEXT = re.compile(rf"(?<![^,\[])\s*({LONG_DECIMAL}|[^,\[\]'\"{{}}]+\.py:\w+)(?![^,\]])")
_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]*?)\s*,""")


def parse_overrides(words: list[str], multirun: bool) -> Request:
    request, parser, here = Request(), OverridesParser.create(), Path()
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if not equals:
            raise InputError(f"{shown(word)} is not key=value. A list has no spaces, as in sizes=[10,20,30]")
        if key in TEXT_LISTS and text.startswith("[") and text.endswith("]"):
            items = _ITEM.findall(text[1:-1] + ",") if text != "[]" else []
            request.set(key, list(map(_unquoted, items)), here)
        elif key in TEXTS + TEXT_LISTS:
            request.set(key, None if text == "null" else _unquoted(text), here)
        else:
            values, swept = _parse(parser, key, text)
            if swept and not multirun:
                raise InputError(f"{key}={text} has several values. Write a list as {key}=[{text}], or add -m")
            if swept:
                request.sweep(key, values, here)
            else:
                request.set(key, values[0], here)
    return request


def _parse(parser: OverridesParser, key: str, text: str) -> tuple[list[Any], bool]:
    quoted = text if text[:1] in "'\"" else _KEPT_AS_TEXT.sub(r"'\1'", text)
    try:
        (override,) = parser.parse_overrides([f"key={quoted}"])
        if not override.is_sweep_override():
            return [_plain(override.value())], False
        values = list(itertools.islice(override.sweep_iterator(), MAX_CELLS + 1))
    except (HydraException, RecursionError) as error:
        cause = str(error).strip().splitlines()[0].removeprefix("key=")
        raise InputError(
            f"cannot read the value of {key}, {shown(text)} ({cause[:200]}). A list has no spaces, as in [10,20,30]"
        ) from None
    if not 0 < len(values) <= MAX_CELLS:
        raise InputError(f"{key}={text} must have from 1 to {MAX_CELLS:,} values")
    return list(map(_plain, values)), True


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def written(value: Any) -> str:
    """A value as it is typed after `key=`."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(written, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    text = str(value)
    bare = re.fullmatch(r"[\w./:+-]+", text, re.ASCII) and not re.fullmatch(LONG_DECIMAL, text)
    return text if bare or not isinstance(value, str) else '"' + text.replace('"', '\\"') + '"'


def command(keys: Keys) -> str:
    """The command that gives these keys, quoted for a shell."""
    words = (f"{key.removesuffix('.name')}={written(value)}" for key, value in keys.items())
    return shlex.join(["sharesim", *words])
