"""Find the methods that a user names."""

import dataclasses
import importlib
import pkgutil
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any

import sim.learning.methods
from sim.learning.methods.own import OwnMethod
from sim.learning.methods.weighted import Weighted, own_matrix, own_weights
from sim.model.method import Method
from sim.model.partition import Partition
from sim.support import plugins
from sim.support.checks import Code, InputError, is_list, listed, shown

# A name, a place, a function or a method's settings; or a mapping of one of those as `name`, with its settings.
MethodSpec = Code | Method | Mapping[str, Any]


@cache
def built_in() -> dict[str, Method]:
    modules = (
        importlib.import_module(f"sim.learning.methods.{m.name}")
        for m in pkgutil.iter_modules(sim.learning.methods.__path__)
    )
    found = {method.name: method for module in modules for method in getattr(module, "BUILT_IN", ())}
    return dict(sorted(found.items(), key=lambda entry: entry[1].weighting is None))


def resolve_method(method: Any, key: str = "method") -> Method:
    name, settings = plugins.split(method)
    known = built_in().get(name) if isinstance(name, str) else name
    code = known if isinstance(known, Method) else plugins.resolve(key, name, built_in(), settings)
    if not isinstance(code, Method):
        return OwnMethod(code, plugins.name_of(code))
    return _with_settings(code, settings) if code is known and settings else code


def _with_settings(method: Any, settings: dict[str, Any]) -> Method:
    if unknown := settings.keys() - method.settings.keys():
        has = ", ".join(f"{method.name}.{name}" for name in method.settings) or "no settings"
        raise InputError(f"there is no key {shown(f'{method.name}.{min(unknown)}')}; {method.name} has {has}")
    changed: Method = dataclasses.replace(method, **settings)
    return changed


def resolve_methods(methods: Any, partition: Partition, w: Any = None, v: Any = None) -> list[Method]:
    """Distinct methods, with the user's w in coarse federation and v in fine federation."""
    several = is_list(methods) and not callable(methods)
    resolved = (resolve_method(method, "methods") for method in (listed("methods", methods) if several else [methods]))
    found = {method.key: method for method in resolved}
    for key, value, name in (("w", w, "coarse"), ("v", v, "fine")):
        if value is not None and name not in found:
            raise InputError(f"{key} gives the weights of the method {name}, which was not asked for")
    players = sum(map(len, partition))
    if w is not None:
        found["coarse"] = Weighted("coarse", w=own_weights(w, players))
    if v is not None:
        found["fine"] = Weighted("fine", v=own_matrix(v, partition, players))
    return told_apart(list(found.values()))


def told_apart(methods: list[Method]) -> list[Method]:
    """Two lambdas, say, would bear one name and one label."""
    seen: Counter[tuple[str, str]] = Counter()
    for k, method in enumerate(methods):
        seen[mark := (method.name, method.label)] += 1
        if seen[mark] > 1 and isinstance(method, OwnMethod):
            methods[k] = dataclasses.replace(method, copy=seen[mark])
    return methods
