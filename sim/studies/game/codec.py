"""A typed answer as JSON text, and back. The types say how the text is read, so a store can name no code."""

import json
from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from sim.game.concepts.answers import UNDECIDED

Value = TypeVar("Value")
_AS_READ = (int, float, str)
_field_types = cache(get_type_hints)


def encode(value: object) -> str:
    """It may be made of dataclasses, named tuples, containers, words, numbers and `UNDECIDED`."""
    return json.dumps(value, default=_plain)


def decode(kind: type[Value], text: str) -> Value:
    return cast(Value, _typed(kind, json.loads(text, object_hook=_unmarked)))


def _plain(value: Any) -> object:
    if value is UNDECIDED:
        return {"is": "undecided"}
    if isinstance(value, Fraction):
        return {"is": str(value)}
    return [getattr(value, field.name) for field in fields(value)]


def _unmarked(entries: dict[str, Any]) -> object:
    if "is" not in entries:
        return entries
    return UNDECIDED if entries["is"] == "undecided" else Fraction(entries["is"])


def _typed(hint: Any, value: Any) -> object:
    """Of the members of a union, only the first may need more than JSON gives."""
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if value is None or value is UNDECIDED or kind in _AS_READ:
        return value
    if kind in (Union, UnionType):
        return _typed(inner[0], value)
    if kind in (list, tuple):
        return kind(value if inner[0] in _AS_READ else (_typed(inner[0], item) for item in value))
    if kind is dict:
        return {inner[0](key): _typed(inner[1], item) for key, item in value.items()}
    if is_dataclass(kind) or issubclass(kind, tuple):
        return cast(Any, kind)(*map(_typed, _field_types(kind).values(), value))
    return kind(value) if issubclass(kind, Enum) else value
