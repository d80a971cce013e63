"""Find a user's code by name, and call it with its results checked."""

import functools
import importlib
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sim.support.checks import InputError, UsersFunction, choice, raise_if_interrupted, shown
from sim.support.numeric import Floats, Ints
from sim.support.plugin_files import import_file

# What a user's code may raise. Its `sys.exit` must not end the run as if all were well.
FAULTS = (Exception, SystemExit)


class PluginError(InputError):
    """A user's code failed. `replicate` is the place, among those that it was handed, of the one that it failed on."""

    replicate: int | None = None


def split(spec: object) -> tuple[object, dict[str, object]]:
    """The name and the settings of `{"name": …, setting: …}`. Anything else is a name with no settings."""
    if not isinstance(spec, Mapping):
        return spec, {}
    if "name" not in spec:
        raise InputError(f"{shown(dict(spec))} needs a name, as in {{name:ridge,alpha:2}}")
    return spec["name"], {key: value for key, value in spec.items() if key != "name"}


def resolve(key: str, value: object, known: Mapping[str, object], params: dict[str, object] | None = None) -> Any:
    """A known name's entry, the object at `file.py:name` or `package.name`, or the object given.

    A class is instantiated with `params`, and a function has them bound as keywords.
    """
    params = params or {}
    if value is None or type(value) in (bool, int, float, list, tuple, dict):
        raise InputError(f"{key} must be one of {', '.join(known)}, or your own code; not {shown(value)}")
    code: Any = value
    if isinstance(value, str):
        code = load(key, value) if is_place(value) else known[choice(key, value, known)]
    if not inspect.isclass(code) and not params:
        return code
    try:
        if inspect.isclass(code):
            return code(**params)
        signature(code).bind_partial(**params)
        return functools.partial(code, **params)
    except InputError:
        raise
    except FAULTS as error:
        raise InputError(f"{key} {name_of(code)} could not be set up: {type(error).__name__}: {error}") from error


def is_place(name: str) -> bool:
    """Whether a name says where to import code from, as `file.py:name` and `package.name` do."""
    return "." in name or ":" in name


def load(key: str, reference: str) -> Any:
    """Import `file.py:name`, `package:name` or `package.name`."""
    if reference.endswith(".py"):
        raise InputError(f"{key} {reference} names a file; add what to take from it, as in {reference}:name")
    place, _, name = reference.rpartition(":" if ":" in reference else ".")
    try:
        module = import_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
        return getattr(module, name)
    except FAULTS as error:
        raise InputError(f"{key} {reference} cannot be imported: {type(error).__name__}: {error}") from error


def name_of(code: object) -> str:
    if isinstance(code, functools.partial):
        return name_of(code.func)
    return str(getattr(code, "__name__", type(code).__name__))


def attribute(code: object, name: str, default: object = None) -> Any:
    """An attribute such as `theory`, also of a function that has settings bound to it."""
    while not hasattr(code, name) and isinstance(code, functools.partial):
        code = code.func
    return getattr(code, name, default)


def flag_of(code: object, name: str) -> bool:
    """An attribute that says yes or no, such as `alone`. 1 and 0 do too, and anything else is refused."""
    value = attribute(code, name)
    if value is not None and not (isinstance(value, int | float | np.bool_ | np.number) and value in (0, 1)):
        raise InputError(f"{name_of(code)}.{name} must be True or False, not {shown(value)}")
    return bool(value)


def function_of(code: object, name: str) -> UsersFunction | None:
    """An attribute that must be a function if it is there, such as `theory`."""
    value: UsersFunction | None = attribute(code, name)
    if value is not None and not callable(value):
        raise InputError(f"{name_of(code)}.{name} must be a function, not {shown(value)}")
    return value


def keywords_of(code: object) -> dict[str, object]:
    """The settings that are bound to a function. An outer one wins."""
    return keywords_of(code.func) | code.keywords if isinstance(code, functools.partial) else {}


def signature(code: UsersFunction) -> inspect.Signature:
    """As `inspect.signature`, which looks past a wrapper, and so loses the keywords and defaults that it has."""
    return inspect.signature(_as_called(code), follow_wrapped=False)


def _as_called(code: Any) -> Any:
    """The function whose arguments count. A wrapper that takes *args or **kwargs has those of what it wraps."""
    if isinstance(code, functools.partial):
        return functools.partial(_as_called(code.func), *code.args, **code.keywords)
    if inspect.ismethod(code):
        return functools.partial(_as_called(code.__func__), code.__self__)
    if not hasattr(code, "__wrapped__"):
        return code
    has_own = inspect.isfunction(code) and not code.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code if has_own or hasattr(code, "__signature__") else _as_called(code.__wrapped__)


def settings_of(code: UsersFunction) -> dict[str, object]:
    """The arguments of a function that have a value: a default, or one that is bound to it."""
    try:
        parameters = signature(code).parameters.values()
    except (TypeError, ValueError):
        return {}
    named = (each for each in parameters if each.kind is not each.POSITIONAL_ONLY)
    return {each.name: each.default for each in named if each.default is not each.empty}


def called(spec: object) -> str:
    """The short name of what a name, a place, an object or a mapping stands for, without loading it."""
    name, _ = split(spec)
    if isinstance(name, str):
        return re.split("[.:]", name)[-1]
    return str(getattr(name, "name", name_of(name)))


def invoke(who: str, function: UsersFunction, *arguments: object) -> Any:
    """Call a user's code. Any error that it raises names `who`."""
    try:
        return function(*arguments)
    except FAULTS as error:
        raise_if_interrupted(error)
        raise PluginError(f"{who} raised {type(error).__name__}: {error}") from error


def checked(who: str, shape: tuple[int, ...], result: object) -> Floats:
    """A copy of what a plug-in returned, if it is finite numbers in the promised shape."""
    try:
        values = np.array(result, dtype=float, order="C")
    except (TypeError, ValueError):
        raise PluginError(f"{who} returned {shown(result)}, not numbers of shape {shape}") from None
    if result is None or values.shape != shape:
        got = "None" if result is None else f"shape {values.shape}"
        raise PluginError(f"{who} returned {got}; it must return shape {shape}")
    if not np.isfinite(values).all():
        raise PluginError(f"{who} returned NaN or an infinite value")
    return values


def call(who: str, shape: tuple[int, ...], function: UsersFunction, *arguments: object) -> Floats:
    return checked(who, shape, invoke(who, function, *arguments))


def call_on_replicates(who: str, shape: tuple[int, ...], function: Callable[[Ints], object], chosen: Ints) -> Floats:
    """`function(chosen)`, whose result has `shape` for each replicate. If it fails, find the first that fails alone."""
    try:
        return call(who, (len(chosen), *shape), function, chosen)
    except PluginError as error:
        for k in range(len(chosen)):
            try:
                call(who, (1, *shape), function, chosen[k : k + 1])
            except PluginError:
                error.replicate = int(chosen[k])
                break
        raise


def call_exactly(with_fractions: Callable[[], object], with_floats: Callable[[], object]) -> object:
    """Call with fractions, so that ties are exact; or with floats if the code cannot take them, as np.sqrt cannot."""
    try:
        return with_fractions()
    except (TypeError, AttributeError):
        return with_floats()
