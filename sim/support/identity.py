"""Canonical digests of settings: equal for 10 and 10.0, different after any change that matters.

Stored keys and random streams are made from these. A released built-in goes in by the name that `stored_as` gives
it, so it may be moved, renamed and rewritten as long as its results stay the same. Any other code goes in as it is
written, so editing it computes afresh.
"""

import dataclasses
import hashlib
import inspect
import json
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from numbers import Number
from typing import TypeVar

import numpy as np

from sim.support.fingerprint import fingerprint

# Change this only to make every stored answer of a game or a search void.
EDITION = "0.1.0"

BuiltIn = TypeVar("BuiltIn")
_STORED_NAMES: dict[object, tuple[str, ...]] = {}


def stored_as(*name: str) -> Callable[[BuiltIn], BuiltIn]:
    """Fix the name under which a built-in dataclass or function goes into stored keys. It must never change.

    A dataclass's fields go in by their names too. The names of functions look like modules, but need not be.
    """

    def register(built_in: BuiltIn) -> BuiltIn:
        _STORED_NAMES[built_in] = name
        return built_in

    return register


def digest(value: object, *, with_code: bool = True) -> str:
    """Hash a setting. Without `with_code` a plug-in counts by name alone, so that its draws repeat."""
    text = json.dumps(_describe(value, with_code), separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def holds_users_code(value: object) -> bool:
    """Whether there is anything in it but plain data and sharesim's own objects."""
    seen = set()
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if item is None or isinstance(item, str | Number | np.ndarray) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, list | tuple | set | frozenset) and not callable(item):
            waiting += item
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, partial):
            waiting += [item.func, item.args, item.keywords]
        elif not str(getattr(item, "__module__", "")).startswith("sim."):
            return True
        elif not inspect.isclass(item):
            waiting += getattr(item, "__dict__", {}).values()
    return False


def _describe(value: object, with_code: bool) -> object:
    """The value as JSON can hold it."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if type(value) is list or type(value) is tuple:
        # A million sizes are described sooner without a call for each.
        return [item if type(item) is int else _describe(item, with_code) for item in value]
    if type(value) is dict:
        return {str(key): _describe(value[key], with_code) for key in sorted(value, key=str)}
    if type(value) is Fraction:
        return str(value)
    if inspect.isfunction(value) and value in _STORED_NAMES:
        return [*_STORED_NAMES[value], EDITION, []]
    kind = type(value)
    if kind in _STORED_NAMES:
        return [*_STORED_NAMES[kind], _describe_fields(value, with_code)]
    if kind.__module__.startswith("sim.") and dataclasses.is_dataclass(value):
        described = [kind.__name__, _describe_fields(value, with_code)]
        return [*described, fingerprint(kind, editable=kind.__module__)] if with_code else described
    return fingerprint(value)


def _describe_fields(instance: object, with_code: bool) -> object:
    """A field at its default is left out, so that a release may add fields and keep every stored key."""
    described = {}
    for name, default in _defaults(type(instance)):  # type: ignore[arg-type]
        value = getattr(instance, name)
        is_comparable = isinstance(value, str | int | float) or type(default) in _STORED_NAMES
        at_default = value is None or (is_comparable and value == default)
        if not at_default and (with_code or name != "code"):
            described[name] = _describe(value, with_code)
    return described


@cache
def _defaults(kind: type) -> list[tuple[str, object]]:
    """A dataclass's fields in alphabetical order, each with its default."""
    return sorted((field.name, field.default) for field in dataclasses.fields(kind))
