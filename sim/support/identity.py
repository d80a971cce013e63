"""Canonical digests of settings: equal for 10 and 10.0, different after any change that matters.

Stored keys and random streams are made from these. A class of ours goes in by its name, so one that is renamed
keeps its old name as `stored_as`.
"""

import dataclasses
import hashlib
import inspect
import json
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

from sim.support.fingerprint import fingerprint

# Change this only to make every stored answer of a game or a search void.
EDITION = "0.1.0"
Named = TypeVar("Named")
_STORED_NAMES: dict[object, tuple[str, str]] = {}


def stored_as(family: str, name: str) -> Callable[[Named], Named]:
    """Give a built-in function the name under which its results are stored, wherever it may move."""

    def register(built_in: Named) -> Named:
        _STORED_NAMES[built_in] = family, name
        return built_in

    return register


def digest(value: Any, *, with_code: bool = True) -> str:
    """Hash a setting. Without `with_code` a plug-in counts by name alone, so that its draws repeat."""
    text = json.dumps(_describe(value, with_code), separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: Any, with_code: bool) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if type(value) in (list, tuple):
        return [x if type(x) is int else _describe(x, with_code) for x in value]
    if type(value) is dict:
        return {str(key): _describe(value[key], with_code) for key in sorted(value, key=str)}
    if type(value) is Fraction:
        return str(value)
    if type(value).__module__.startswith("sim.") and dataclasses.is_dataclass(value):
        # A field at its default is left out, so that a release may add fields and keep every stored key.
        fields = {
            f.name: item
            for f in dataclasses.fields(value)
            if (item := getattr(value, f.name)) is not None
            and not (isinstance(item, str | int | float) and item == f.default)
            and (with_code or f.name != "code")
        }
        return [getattr(value, "stored_as", type(value).__name__), _describe(fields, with_code)]
    if inspect.isfunction(value) and value in _STORED_NAMES:
        return [*_STORED_NAMES[value], EDITION, []]
    return fingerprint(value)
