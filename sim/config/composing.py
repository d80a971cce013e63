"""A request over its recipe and the defaults, once for each point of a multirun."""

import itertools
import math
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from sim.config.interpolation import escaped, interpolates, is_name, resolve
from sim.config.request import GROUPS, Request, anchored, no_such_key
from sim.config.shipped import shipped
from sim.config.source import find_recipe, group_keys, group_names, recipe_keys
from sim.model.scale import MAX_CELLS, ratio_or_default
from sim.studies.shared.catalogue import KEYS, STUDIES
from sim.studies.shared.design import Design, Setting
from sim.studies.shared.keys import AXES, EVERY_RUN, GRID, Keys, Kind, names, root
from sim.studies.shared.replay import FROM_PYTHON, plain
from sim.support import plugins
from sim.support.checks import InputError, choice, listed, shown, suggestion

_METHOD_KEYS = ("methods", "method", "baseline")
_NOT_STORED = ("experiment", "redraw", "out", "dry_run", "replay", "report")


def with_recipe(request: Request, name: str | None) -> Request:
    """The request over this recipe, and over any groups of the user's own that it picks."""
    folder = config_dir(request.values)
    picks = {key: request.hydra[key] for key in request.hydra if not key.startswith("hydra")}
    for key in picks:
        if folder is None or not (folder / key).is_dir():
            raise no_such_key(key)
    if name is None and not picks:
        return request
    path = shipped("conf") / "config.yaml" if name is None else find_recipe(name, folder)
    keys = recipe_keys(path, folder, picks)
    try:
        recipe = Request.of(keys)
        for key in recipe.hydra:
            if not key.startswith("hydra"):
                raise no_such_key(key)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return request.over(recipe)


def config_dir(values: Keys) -> Path | None:
    if values.get("config_dir") is None:
        return None
    if not (folder := Path(values["config_dir"])).is_dir():
        raise InputError(f"--config-dir: there is no folder {folder}")
    return folder


class Composed(Design):
    def __init__(self, request: Request) -> None:
        self.request, self.values, self.sweeps = request, dict(request.values), request.sweeps
        folder = request.hydra.get("hydra.sweep.dir" if request.multirun else "hydra.run.dir")
        if folder is not None and self.values.get("out") is None:
            self.values["out"] = folder
        if (count := math.prod(map(len, self.sweeps.values()))) > MAX_CELLS:
            raise InputError(f"the multirun has {count:,} settings; the limit is {MAX_CELLS:,}")
        self._folder, self._files = config_dir(self.values), cache(self._file)
        study = choice("study", self.values.get("study") or "validate", STUDIES)
        self._defaults = (
            dict.fromkeys(KEYS)
            | {name: KEYS[name].default for name in GROUPS}
            | {key.name: key.default for key in (*EVERY_RUN, *STUDIES[study])}
        )
        self._linked = [key for key, value in (self.values | self.sweeps).items() if interpolates(key, value)]
        self._taken: set[str] = set()
        self._check_given()
        self.first = next(self.settings())
        self._check_groups()

    def settings(self) -> Iterator[Setting]:
        for values in itertools.product(*self.sweeps.values()):
            swept = dict(zip(self.sweeps, values, strict=True))
            given = self.values | swept
            if self._linked:
                found = resolve(self._linked, self._visible(given))
                given |= {key: anchored(key, value, Path()) for key, value in found.items()}
            yield Setting(self._config(given), given, {key: given[key] for key in swept})

    def as_recipe(self, used: Collection[str]) -> Keys:
        # A swept key's neighbours differ from point to point, so they are stored as they were given.
        swept = {root(key) for key in (*self.sweeps, *(self._linked if self.sweeps else ()))}
        as_given = swept | (set(names(*GRID)) if swept.intersection(names(*GRID)) else set())
        as_given |= {root(key) for key in self.values if root(key) not in KEYS}
        left_out = {*as_given, *(group for group, axis in AXES.items() if axis in used), *_NOT_STORED}
        wanted = (key for key in (*names(*EVERY_RUN), *used) if key not in left_out)
        found = {key: plain(getattr(self.first.config, key)) for key in wanted}
        keys = {
            key: value if is_name(key) else escaped(value) for key, value in found.items() if value not in (None, {})
        }
        keys |= {
            key: plain(value) for key, value in self.values.items() if root(key) in as_given.difference(_NOT_STORED)
        }
        return keys | ({"sweep": plain(self.sweeps)} if self.sweeps else {})

    def of_recipe(self, name: str, over: Keys) -> Design:
        folder = {"config_dir": str(self._folder)} if self._folder else {}
        return Composed(with_recipe(Request(folder | over), name))

    def _check_given(self) -> None:
        entries = [self.values.get(key) for key in _METHOD_KEYS] + [self.sweeps.get(key) for key in _METHOD_KEYS]
        methods = set(_method_names(entries))
        for key, value in self.values.items():
            if FROM_PYTHON in str(value if type(value) in (str, list, dict) else ""):
                raise InputError(
                    f"{key.removesuffix('.name')} was an object in Python, which a folder cannot hold. Give it again"
                )
        for key in self.keys:
            if root(key) not in (*KEYS, *methods):
                raise no_such_key(key)
        swept = (rf"\$\{{{re.escape(root(key))}\b" for key in self.sweeps)
        if "out" in self._linked and any(re.search(pattern, self.values["out"]) for pattern in swept):
            raise InputError("out names a key that is swept, but a sweep has one folder and one table")

    def _check_groups(self) -> None:
        """A key such as `task.dim` must apply to at least one of the tasks."""
        dotted = [key for key in self.keys if root(key) in AXES]
        for _ in self.settings() if self.sweeps and not self._taken.issuperset(dotted) else ():
            if self._taken.issuperset(dotted):
                break
        for key in dotted:
            if key not in self._taken:
                taken = sorted(name for name in self._taken if root(name) == root(key) and not name.endswith(".name"))
                raise InputError(
                    f"{key} does not apply to the chosen {root(key)}, which takes {', '.join(taken) or 'no keys'}."
                    f"{suggestion(key, taken)}"
                )

    def _nested(self, given: Keys) -> Keys:
        config: Keys = dict(self._defaults)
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
            if "${" not in str(name := config[group].get("name")):
                config[group] = (
                    (self._files(group, name) or {}) | config[group] if isinstance(name, str) else config[group]
                )
        return {key: value for key, value in config.items() if value is not None and not hasattr(value, "columns")}

    def _config(self, given: Keys) -> SimpleNamespace:
        nested = self._nested(given)
        config = SimpleNamespace(**{key: nested[key] for key in KEYS})
        config.by_method = {key: nested[key] for key in nested if _is_method(key) and nested[key]}
        for key, check in _CHECKS.items():
            if nested[key] is not None:
                check(key, nested[key])
        for group in set(GROUPS).difference(AXES):
            setattr(config, group, self._expanded(group, nested[group]))
        for key in _METHOD_KEYS if self._folder else ():
            entries = [self._method(entry) for entry in listed(key, nested[key])]
            setattr(config, key, entries if isinstance(nested[key], list) else entries[0])
        config.tasks = self._axis("task", config.tasks, config.task, given)
        if config.sizes is not None and config.profiles is None and config.profile["name"] == "explicit":
            self._taken.add("profile.name")
        elif config.sizes is None:
            config.profiles = self._axis("profile", config.profiles, config.profile, given)
        elif config.profiles is not None or any(root(key) == "profile" for key in given):
            raise InputError("sizes takes the place of profile and profiles; give one or the other")
        return config

    def _file(self, group: str, name: str) -> Keys | None:
        """A user's file that names one of ours builds on it."""
        if (keys := None if "." in name or ":" in name else group_keys(group, name, self._folder)) is None:
            return None
        ours = self._folder and re.fullmatch(r"\w+", str(keys["name"])) and group_keys(group, keys["name"], None)
        return (ours or {}) | keys

    def _expanded(self, group: str, keys: Keys) -> Keys:
        if keys and "name" not in keys:
            raise InputError(f"{group}.{min(keys)} needs a {group} to belong to")
        defaults = self._files(group, keys["name"]) if isinstance(keys.get("name"), str) else None
        return keys if defaults is None else defaults | keys | {"name": defaults["name"]}

    def _method(self, entry: Any) -> Any:
        keys = self._expanded("method", entry if isinstance(entry, dict) else {"name": entry})
        return keys if len(keys) > 1 else keys["name"]

    def _axis(self, group: str, entries: Any, keys: Keys, given: Keys) -> list[Keys]:
        """Each entry of `tasks` or `profiles`, with its defaults and the keys given for the group that it takes."""
        if entries is not None and f"{group}.name" in given:
            raise InputError(f"give {group} or {AXES[group]}, not both")
        found = []
        for entry in [keys.get("name") or KEYS[group].default] if entries is None else listed(AXES[group], entries):
            own = entry if isinstance(entry, dict) else {"name": entry}
            if type(name := own.get("name")) in (type(None), int, float, list):
                raise InputError(f"each of {AXES[group]} needs a name, and {shown(entry)} has none")
            defaults = own | keys | {"name": name}
            if isinstance(name, str) and "." not in name and ":" not in name:
                filed = self._files(group, name) or {"name": choice(group, name, group_names(group, self._folder))}
                defaults = defaults | filed if re.search("[.:]", filed["name"]) else filed
            if unknown := own.keys() - defaults.keys():
                raise InputError(f"{group}.{min(unknown)} does not apply to {group}={name}")
            found.append(
                defaults | own | {key: keys[key] for key in keys if key in defaults} | {"name": defaults["name"]}
            )
            self._taken.update(f"{group}.{key}" for key in defaults)
        return found


_WITH_PARTS = [name for name, key in KEYS.items() if key.kind in (Kind.GROUP, Kind.NEST)]
_CHECKS = {name: key.check for name, key in KEYS.items() if key.check}


def _is_method(key: str) -> bool:
    """Whether a key with parts holds a method's settings. Any that is not declared does."""
    return key not in KEYS or KEYS[key].is_method


def _method_names(entry: Any) -> Iterator[str]:
    if type(entry) is list:
        for item in entry:
            yield from _method_names(item)
    elif entry is not None:
        yield plugins.called(entry)
