"""Canonical digests of settings: equal for 10 and 10.0, different after any change that matters."""

import dataclasses
import functools
import hashlib
import inspect
import json
import re
import sys
import sysconfig
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def digest(value: Any, *, with_code: bool = True) -> str:
    """Hash a setting. Without `with_code` a plug-in counts by name alone, so that its draws repeat.

    With it, the user's modules that the setting reaches are hashed, and marked to travel to workers by value.
    """
    text = json.dumps(_describe(value, with_code, set()), separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: Any, with_code: bool, seen: set[int]) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, list | tuple):
        return [x if type(x) is int else _describe(x, with_code, seen) for x in value]
    if isinstance(value, dict):
        return {str(key): _describe(value[key], with_code, seen) for key in sorted(value, key=str)}
    if type(value).__module__.startswith("sim.") and dataclasses.is_dataclass(value):
        # A field at its default is left out, so that a release may add fields and keep every stored key.
        fields = {
            f.name: item
            for f in dataclasses.fields(value)
            if (item := getattr(value, f.name)) is not None
            and not (isinstance(item, str | int | float) and item == f.default)
            and (with_code or f.name != "code")
        }
        return [type(value).__name__, _describe(fields, with_code, seen)]
    if type(value).__name__ == "Fraction":
        return str(value)
    return _describe(_foreign(value, seen), with_code, seen)


def _foreign(value: Any, seen: set[int]) -> Any:
    """The parts of an object that the project did not define."""
    if isinstance(value, np.ndarray | np.generic):
        array: NDArray[Any] = np.asarray(value)
        return array.tolist()
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_consts, value.co_names]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, staticmethod | classmethod):
        return value.__func__
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, ModuleType) or inspect.isclass(value) or inspect.isroutine(value):
        return _definition(value, seen)
    if hasattr(value, "get_params"):
        return [type(value), value.get_params(deep=False)]
    if hasattr(value, "py_func"):
        return value.py_func
    if getattr(value, "__dict__", None) and id(value) not in seen:
        seen.add(id(value))
        return [type(value), vars(value)]
    return [type(value), re.sub(r" at 0x\w+", "", repr(value))]


def _definition(value: Any, seen: set[int]) -> Any:
    name = "" if isinstance(value, ModuleType) else getattr(value, "__qualname__", "")
    home = value if isinstance(value, ModuleType) else sys.modules.get(getattr(value, "__module__", None) or "")
    if id(value) in seen:
        return name
    seen.add(id(value))
    closure = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
    if home is not None and _is_installed(home):
        package = sys.modules[home.__name__.partition(".")[0]]
        return [home.__name__, name, str(getattr(package, "__version__", "")), closure]
    if home is not None and home.__name__ != "__main__":
        cloudpickle.register_pickle_by_value(home)
    if inspect.isfunction(value):
        used = {n: value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__}
        return [name, value.__code__, value.__defaults__, value.__kwdefaults__, closure, used, vars(value)]
    members = {
        key: member.fget if isinstance(member, property) else member
        for key, member in getattr(value, "__dict__", {}).items()
        if not key.startswith(("__", "_abc_")) or inspect.isfunction(member)
    }
    return [name, members, getattr(value, "__bases__", ())]


def _is_installed(module: ModuleType) -> bool:
    if module.__name__ == "__main__":
        return False
    if module.__name__.partition(".")[0] in {"sim", *sys.stdlib_module_names}:
        return True
    path = Path(getattr(module, "__file__", None) or "")
    return str(path).startswith(_INSTALLED) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))
