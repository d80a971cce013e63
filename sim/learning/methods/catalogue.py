"""Find the methods that a user names."""

import dataclasses
import importlib
import pkgutil
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import sim.learning.methods
from sim.learning.methods.own import OwnMethod
from sim.learning.methods.weighted import Coarse, Fine, GivenCoarse, GivenFine
from sim.learning.sweeps import single
from sim.model.method import Method
from sim.model.partition import Partition
from sim.support import plugins
from sim.support.checks import Code, InputError, is_list, listed, shown

# A name, a place, a function or a method's settings; or a mapping of one of those as `name`, with its settings.
MethodSpec = Code | Method | Mapping[str, object]


@cache
def built_in() -> dict[str, Method]:
    """The methods in every `BUILT_IN` of this package, by name. The papers' four come first."""
    package = sim.learning.methods
    methods: list[Method] = []
    for module in pkgutil.iter_modules(package.__path__):
        methods += getattr(importlib.import_module(f"{package.__name__}.{module.name}"), "BUILT_IN", ())
    methods.sort(key=lambda method: method.weighting is None)
    return {method.name: method for method in methods}


def resolve_method(method: object, key: str = "method") -> Method:
    """The method that a `MethodSpec` stands for. `key` names it in messages."""
    name, settings = single(key, method)
    known = built_in().get(name) if isinstance(name, str) else name
    if isinstance(known, Method):
        return _with_settings(known, settings) if settings else known
    code = plugins.resolve(key, name, built_in(), settings)
    return code if isinstance(code, Method) else OwnMethod(code, plugins.name_of(code))


def _with_settings(method: Method, settings: dict[str, object]) -> Method:
    unknown = settings.keys() - method.settings.keys()
    if unknown:
        has = ", ".join(f"{method.name}.{name}" for name in method.settings) or "no settings"
        raise InputError(f"there is no key {shown(f'{method.name}.{min(unknown)}')}; {method.name} has {has}")
    return dataclasses.replace(method, **settings)  # type: ignore[type-var]


def method_entries(methods: object) -> list[Any]:
    """One `MethodSpec` or several, as a list."""
    several = is_list(methods) and not callable(methods)
    return listed("methods", methods) if several else [methods]


def resolve_methods(methods: object, partition: Partition = (), w: object = None, v: object = None) -> list[Method]:
    """Distinct methods, with the user's w in coarse federation and v in fine federation."""
    resolved = (resolve_method(entry, "methods") for entry in method_entries(methods))
    by_key = {method.key: method for method in resolved}
    for key, value, name in (("w", w, Coarse.name), ("v", v, Fine.name)):
        if value is not None and name not in by_key:
            raise InputError(f"{key} gives the weights of the method {name}, which was not asked for")
    players = sum(map(len, partition))
    if w is not None:
        by_key[Coarse.name] = GivenCoarse.of(w, players)
    if v is not None:
        by_key[Fine.name] = GivenFine.of(v, partition, players)
    return told_apart(by_key.values())


def with_baseline(methods: list[Method], baseline: object) -> tuple[list[Method], int]:
    """The methods with the baseline among them, and its place. A bare name means that method with any settings."""
    wanted = resolve_method(baseline, "baseline")
    for place, method in enumerate(methods):
        if method.key == wanted.key:
            return methods, place
    namesakes = [place for place, method in enumerate(methods) if method.name == wanted.name]
    if not namesakes or not isinstance(baseline, str):
        return told_apart([*methods, wanted]), len(methods)
    if len(namesakes) == 1:
        return methods, namesakes[0]
    # Among several, it is the one that has the default wherever they differ.
    settings = [methods[place].settings for place in namesakes]
    differing = [name for name in wanted.settings if any(own.get(name) != settings[0].get(name) for own in settings)]
    for place, own in zip(namesakes, settings, strict=True):
        if differing and all(own.get(name) == wanted.settings[name] for name in differing):
            return methods, place
    raise InputError(
        f"baseline={wanted.name} could be any of {len(namesakes)} methods. Give its settings too, as in "
        "baseline={name:fedavg,rounds:5}"
    )


def told_apart(methods: Iterable[Method]) -> list[Method]:
    """Number the user's methods that would otherwise bear one name and one label, as two lambdas would."""
    seen: Counter[tuple[str, str]] = Counter()
    distinct = []
    for method in methods:
        seen[method.name, method.label] += 1
        copy = seen[method.name, method.label]
        if copy > 1 and isinstance(method, OwnMethod):
            method = dataclasses.replace(method, copy=copy)
        distinct.append(method)
    return distinct
