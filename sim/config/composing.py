"""A request over its recipe and the defaults, once for each point of a multirun."""

import itertools
import math
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from types import SimpleNamespace

from sim.config.groups import GroupFiles
from sim.config.interpolation import escaped_values, interpolates, resolve
from sim.config.request import GROUPS, Request, no_such_key
from sim.config.shipped import shipped
from sim.config.source import find_recipe, recipe_keys
from sim.config.values import is_table, with_absolute_paths
from sim.model.scale import MAX_CELLS, ratio_or_default
from sim.studies.shared.catalogue import KEYS, STUDIES
from sim.studies.shared.design import Design, Setting
from sim.studies.shared.keys import AXES, EVERY_RUN, GRID, Keys, names, root
from sim.studies.shared.replay import FROM_PYTHON, plain
from sim.support import plugins
from sim.support.checks import InputError, choice, listed, suggestion

_METHOD_KEYS = ("methods", "method", "baseline")
_NOT_STORED = ("experiment", "redraw", "out", "dry_run", "replay", "report")
_WITH_PARTS = [name for name, key in KEYS.items() if key.has_parts]
_CHECKS = {name: key.check for name, key in KEYS.items() if key.check}


def with_recipe(request: Request, name: str | None) -> Request:
    """The request over this recipe, and over any groups of the user's own that it picks."""
    folder = config_dir(request.values)
    for key in request.picks:
        if folder is None or not (folder / key).is_dir():
            raise no_such_key(key)
    if name is None and not request.picks:
        return request
    path = shipped("conf") / "config.yaml" if name is None else find_recipe(name, folder)
    keys = recipe_keys(path, folder, request.picks)
    try:
        recipe = Request.of(keys)
        if recipe.picks:
            raise no_such_key(next(iter(recipe.picks)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return request.over(recipe)


def config_dir(values: Keys) -> Path | None:
    if values.get("config_dir") is None:
        return None
    folder = Path(values["config_dir"])
    if not folder.is_dir():
        raise InputError(f"--config-dir: there is no folder {folder}")
    return folder


class Composed(Design):
    """The design of a request, with its defaults, group files and `${…}` filled in."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.values = dict(request.values)
        self.sweeps = request.sweeps
        hydras_out = request.hydra.get("hydra.sweep.dir" if request.multirun else "hydra.run.dir")
        if hydras_out is not None and self.values.get("out") is None:
            self.values["out"] = hydras_out
        count = math.prod(map(len, self.sweeps.values()))
        if count > MAX_CELLS:
            raise InputError(f"the multirun has {count:,} settings; the limit is {MAX_CELLS:,}")
        self._groups = GroupFiles(config_dir(self.values))
        self._defaults = _defaults(choice("study", self.values.get("study") or "validate", STUDIES))
        self._interpolated = [key for key, value in (self.values | self.sweeps).items() if interpolates(key, value)]
        self._check_given()
        self.first = next(self.settings())
        self._check_groups()

    def settings(self) -> Iterator[Setting]:
        for values in itertools.product(*self.sweeps.values()):
            given = self.values | dict(zip(self.sweeps, values, strict=True))
            if self._interpolated:
                resolved = resolve(self._interpolated, self._visible(given))
                given |= {key: with_absolute_paths(key, value, Path()) for key, value in resolved.items()}
            yield Setting(self._config(given), given, {key: given[key] for key in self.sweeps})

    def as_recipe(self, used: Collection[str]) -> Keys:
        as_given = self._stored_as_given()
        in_an_axis = [group for group, axis in AXES.items() if axis in used]
        left_out = {*as_given, *in_an_axis, *_NOT_STORED}
        resolved = {
            key: plain(getattr(self.first.config, key)) for key in (*names(*EVERY_RUN), *used) if key not in left_out
        }
        recipe = escaped_values({key: value for key, value in resolved.items() if value not in (None, {})})
        recipe |= {key: plain(value) for key, value in self.values.items() if root(key) in as_given}
        if self.sweeps:
            recipe["sweep"] = plain(self.sweeps)
        return recipe

    def of_recipe(self, name: str, over: Keys) -> Design:
        folder = {"config_dir": str(self._groups.folder)} if self._groups.folder else {}
        return Composed(with_recipe(Request(folder | over), name))

    def _stored_as_given(self) -> set[str]:
        """What has no one resolved value: all that a sweep may change, and the settings of a user's methods."""
        roots: set[str] = set()
        if self.sweeps:
            roots.update(map(root, (*self.sweeps, *self._interpolated)))
        if roots.intersection(names(*GRID)):
            roots.update(names(*GRID))
        roots.update(root(key) for key in self.values if root(key) not in KEYS)
        return roots.difference(_NOT_STORED)

    def _check_given(self) -> None:
        for key, value in self.values.items():
            if type(value) in (str, list, dict) and FROM_PYTHON in str(value):
                name = key.removesuffix(".name")
                raise InputError(f"{name} was an object in Python, which a folder cannot hold. Give it again")
        entries = [given.get(key) for given in (self.values, self.sweeps) for key in _METHOD_KEYS]
        methods = set(_method_names(entries))
        for key in self.keys:
            if root(key) not in KEYS and root(key) not in methods:
                raise no_such_key(key)
        if "out" in self._interpolated and any(_mentions(self.values["out"], root(key)) for key in self.sweeps):
            raise InputError("out names a key that is swept, but a sweep has one folder and one table")

    def _check_groups(self) -> None:
        """A key such as `task.dim` must apply to at least one of the tasks."""
        dotted = [key for key in self.keys if root(key) in AXES]
        applied = self._groups.applied
        # Composing a setting adds to the keys that have applied.
        settings = self.settings()
        while not applied.issuperset(dotted) and next(settings, None) is not None:
            pass
        for key in dotted:
            if key not in applied:
                taken = sorted(name for name in applied if root(name) == root(key) and not name.endswith(".name"))
                raise InputError(
                    f"{key} does not apply to the chosen {root(key)}, which takes {', '.join(taken) or 'no keys'}."
                    f"{suggestion(key, taken)}"
                )

    def _nested(self, given: Keys) -> Keys:
        """The given keys over the defaults, with the parts of each dotted key in a mapping."""
        config = dict(self._defaults)
        for key in _WITH_PARTS:
            config[key] = {} if config[key] is None else {"name": config[key]}
        for key, value in given.items():
            group, dotted, name = key.partition(".")
            if dotted and not (name == "name" and value is None):
                config.setdefault(group, {})[name] = value
            elif value is not None:
                config[key] = value
        config["r"] = ratio_or_default(config["r"], config["mu_e"])
        return config

    def _visible(self, given: Keys) -> Keys:
        """What `${…}` can refer to."""
        config = self._nested(given)
        for group in GROUPS:
            name = config[group].get("name")
            if isinstance(name, str) and "${" not in name:
                config[group] = (self._groups.defaults(group, name) or {}) | config[group]
        return {key: value for key, value in config.items() if value is not None and not is_table(value)}

    def _config(self, given: Keys) -> SimpleNamespace:
        nested = self._nested(given)
        config = SimpleNamespace(**{key: nested[key] for key in KEYS})
        config.by_method = {key: nested[key] for key in nested if _is_method(key) and nested[key]}
        for key, check in _CHECKS.items():
            if nested[key] is not None:
                check(key, nested[key])
        for group in set(GROUPS).difference(AXES):
            setattr(config, group, self._groups.expanded(group, nested[group]))
        if self._groups.folder:
            for key in _METHOD_KEYS:
                methods = [self._groups.method(entry) for entry in listed(key, nested[key])]
                setattr(config, key, methods if isinstance(nested[key], list) else methods[0])
        config.tasks = self._axis("task", config, given)
        if config.sizes is None:
            config.profiles = self._axis("profile", config, given)
        elif config.profiles is None and config.profile["name"] == "explicit":
            self._groups.applied.add("profile.name")
        elif config.profiles is not None or any(root(key) == "profile" for key in given):
            raise InputError("sizes takes the place of profile and profiles; give one or the other")
        return config

    def _axis(self, group: str, config: SimpleNamespace, given: Keys) -> list[Keys]:
        entries = getattr(config, AXES[group])
        if entries is not None and f"{group}.name" in given:
            raise InputError(f"give {group} or {AXES[group]}, not both")
        return self._groups.axis(group, entries, getattr(config, group))


def _defaults(study: str) -> Keys:
    """Every key. Those of other studies are None, unless they are groups."""
    defaults: Keys = dict.fromkeys(KEYS)
    defaults |= {name: KEYS[name].default for name in GROUPS}
    defaults |= {key.name: key.default for key in (*EVERY_RUN, *STUDIES[study])}
    return defaults


def _mentions(text: str, key: str) -> bool:
    return re.search(rf"\$\{{{re.escape(key)}\b", text) is not None


def _is_method(key: str) -> bool:
    """Whether a key with parts holds a method's settings. Any that is not declared does."""
    return key not in KEYS or KEYS[key].is_method


def _method_names(entry: object) -> Iterator[str]:
    if type(entry) is list:
        for item in entry:
            yield from _method_names(item)
    elif entry is not None:
        yield plugins.called(entry)
