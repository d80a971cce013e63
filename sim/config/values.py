"""One key's value, in the same form whether it came from a command line, a recipe or Python."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sim.model.scipy_distributions import as_typed
from sim.studies.shared.catalogue import KEYS, is_text
from sim.studies.shared.keys import EXAMPLE, Kind, root
from sim.support.checks import InputError, as_list, shown

FUNCTION_IN_A_FILE = re.compile(r"(?P<file>.+\.py):(?P<function>\w+)")


def takes_texts(key: str) -> bool:
    return key in KEYS and KEYS[key].kind == Kind.TEXTS


def is_table(value: object) -> bool:
    """Whether it is a DataFrame or the like. This is asked before pandas is loaded."""
    return hasattr(value, "columns")


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def as_in_a_recipe(key: object, value: object) -> object:
    """Python's arrays, ranges, paths and SciPy's distributions as a recipe has them. A table of data stays as it is."""
    value = as_typed(value)
    if isinstance(value, Mapping):
        return {name: as_in_a_recipe(name, item) for name, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if key in ("data", "table") and is_table(value):
        return value
    if type(value) in (list, tuple, range) or isinstance(value, np.ndarray) or hasattr(value, "to_numpy"):
        return [as_in_a_recipe(None, item) for item in as_list(value)]
    return value


def checked_value(key: str, value: object) -> object:
    """Refuse a value of the wrong form. Text is made text, and paths absolute."""
    if key.endswith(".name") and type(value) in (int, float, bool, type(None)):
        raise InputError(f"{root(key)} takes a name, not {shown(value)}")
    if value is None or not is_text(key) or is_table(value):
        return with_absolute_paths(key, value, Path())
    if key == "summary" and isinstance(value, dict):
        return {role: _text(key, name) for role, name in value.items()}
    if takes_texts(key):
        items = value if isinstance(value, list) else [value]
        return with_absolute_paths(key, [_text(key, item) for item in items], Path())
    return with_absolute_paths(key, _text(key, value), Path())


def _text(key: str, value: object) -> str:
    if isinstance(value, int | float) and key not in ("data", "recipes"):
        return str(value)
    # An empty cell is one way to mark a missing value.
    may_be_empty = key == "missing"
    if not isinstance(value, str) or not (value or may_be_empty):
        raise InputError(f"{key} needs text that is not empty, not {shown(value)}")
    return value


def with_absolute_paths(key: str, value: object, home: Path) -> object:
    """A stored config then repeats from any folder. Files are looked for in `home` first."""
    if type(value) is list:
        # A million sizes are passed over sooner without a call for each.
        return [item if type(item) in (int, float) else with_absolute_paths(key, item, home) for item in value]
    if type(value) is dict:
        holds_keys = key == "sweep"
        return {name: with_absolute_paths(name if holds_keys else key, item, home) for name, item in value.items()}
    if not isinstance(value, str) or "${" in value:
        return value
    if key == "recipes":
        return _absolute(value, home) if is_yaml(value) else value
    if key == "data" and value == EXAMPLE and not (home / value).exists():
        return value
    if key in ("data", "table", "config_dir"):
        return _absolute(value, home)
    place = None if is_text(key) else FUNCTION_IN_A_FILE.fullmatch(value)
    return f"{_absolute(place['file'], home)}:{place['function']}" if place else value


def _absolute(text: str, home: Path) -> str:
    path = Path(text).expanduser()
    if (home / path).exists():
        path = home / path
    return str(path.absolute())
