"""A request over its recipe and the defaults, once for each point of a multirun."""

import itertools
import math
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from sim.config.groups import GroupFiles
from sim.config.interpolation import interpolates, resolve
from sim.config.layering import config_dir, with_recipe
from sim.config.request import GROUPS, SWEEPER_PARAMS, Request, is_label, no_such_key, without_labels
from sim.config.values import is_table, with_absolute_paths
from sim.model.scale import MAX_CELLS, ratio_or_default
from sim.studies.shared.catalogue import KEYS, STUDIES, is_recent, is_setting_of_method
from sim.studies.shared.design import Design, Setting
from sim.studies.shared.escapes import escaped_values
from sim.studies.shared.keys import AXES, EVERY_RUN, GRID, Keys, names, root
from sim.studies.shared.replay import FROM_PYTHON, plain
from sim.support import plugins
from sim.support.checks import InputError, choice, listed, suggestion

_METHOD_KEYS = ("methods", "method", "baseline")
_NOT_STORED = ("experiment", "redraw", "out", "dry_run", "replay", "report")
_WITH_PARTS = [name for name, key in KEYS.items() if key.has_parts]
_CHECKS = {name: key.check for name, key in KEYS.items() if key.check}


class Composed(Design):
    """The design of a request, with its defaults, group files and `${…}` filled in."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.values = dict(request.values)
        self._points = request.points or [{}]
        of_points = dict.fromkeys(key for point in request.points for key in point)
        self.sweeps = {key: [point.get(key) for point in request.points] for key in of_points} | request.sweeps
        self.cautions = list(_check_hydras_keys(request))
        hydras_out = request.hydra.get("hydra.sweep.dir" if request.multirun else "hydra.run.dir")
        if hydras_out is not None and self.values.get("out") is None:
            self.values["out"] = hydras_out
        count = len(self._points) * math.prod(map(len, request.sweeps.values()))
        if count > MAX_CELLS:
            raise InputError(f"the multirun has {count:,} settings; the limit is {MAX_CELLS:,}")
        self._groups = GroupFiles(config_dir(self.values))
        self._defaults = _defaults(choice("study", self.values.get("study") or "validate", STUDIES))
        self._interpolated = [key for key, value in (self.values | self.sweeps).items() if interpolates(key, value)]
        # The groups whose files have a `${…}`.
        self._open_files: set[str] = set()
        self._check_given()
        self.first = next(self.settings())
        self._check_groups()

    def settings(self) -> Iterator[Setting]:
        sweeps = self.request.sweeps
        for point, values in itertools.product(self._points, itertools.product(*sweeps.values())):
            given = self.values | without_labels(point) | dict(zip(sweeps, values, strict=True))
            if wanted := [key for key in self._interpolated if key in given]:
                resolved = resolve(wanted, self._visible(given))
                given |= {key: with_absolute_paths(key, value, Path()) for key, value in resolved.items()}
            labels = {key: value for key, value in point.items() if is_label(key)}
            swept = {key: given.get(key) for key in self.sweeps if key in sweeps or not labels}
            yield Setting(self._config(given), given, labels | swept)

    def resolved_at(self, setting: Setting, text: str, job: Keys) -> str:
        """The folder of a launcher's job."""
        labels = {key: value for key, value in setting.swept.items() if is_label(key)}
        visible = self._visible(escaped_values(setting.given)) | labels
        return str(resolve(["subdir"], visible | {"subdir": text}, job)["subdir"])

    def resolved_recipe(self, used: Collection[str]) -> Keys:
        """`as_recipe`, with no `${…}` left in it."""
        recipe = self.as_recipe(used)
        for key in self._interpolated:
            values = [setting.given.get(key) for setting in self.settings()]
            if key in self.sweeps or any(value != values[0] for value in values):
                raise InputError(f"--resolve cannot give {key} one value, as it differs over the multirun")
            if root(key) in self._stored_as_given():
                recipe |= escaped_values({key: plain(values[0])})
        return recipe

    def as_recipe(self, used: Collection[str]) -> Keys:
        as_given = self._stored_as_given()
        in_an_axis = [group for group, axis in AXES.items() if axis in used]
        left_out = {*as_given, *in_an_axis, *_NOT_STORED}
        resolved = {
            key: plain(getattr(self.first.config, key)) for key in (*names(*EVERY_RUN), *used) if key not in left_out
        }
        recipe = escaped_values({key: value for key, value in resolved.items() if value not in (None, {})})
        recipe |= {key: plain(value) for key, value in self.values.items() if root(key) in as_given}
        if self.request.sweeps:
            recipe["sweep"] = plain(self.request.sweeps)
        if self.request.points:
            recipe["points"] = plain(self.request.points)
        return recipe

    def of_recipe(self, name: str, over: Keys) -> Design:
        folder = {"config_dir": str(self._groups.folder)} if self._groups.folder else {}
        return Composed(with_recipe(Request(folder | over), name))

    def _stored_as_given(self) -> set[str]:
        """What has no one resolved value: all that a sweep may change, and the settings of a user's methods."""
        roots: set[str] = set()
        if self.sweeps:
            roots.update(map(root, (*self.sweeps, *self._interpolated, *self._open_files)))
        if roots.intersection(names(*GRID)):
            roots.update(names(*GRID))
        roots.update(root(key) for key in self.values if root(key) not in KEYS)
        roots.update(self.methods_like_keys)
        if self._groups.folder and (roots - KEYS.keys() or "method" in roots):
            roots.update(_METHOD_KEYS)
        return roots.difference(_NOT_STORED)

    def _check_given(self) -> None:
        for key, value in self.values.items():
            if type(value) in (str, list, dict) and FROM_PYTHON in str(value):
                name = key.removesuffix(".name")
                raise InputError(f"{name} was an object in Python, which a folder cannot hold. Give it again")
        entries = [given.get(key) for given in (self.values, self.sweeps) for key in _METHOD_KEYS]
        methods = set(_method_names(entries))
        if self._groups.folder:
            methods.update(_method_names([self._groups.method(name) for name in methods]))
        # A method that bears the name of a recent key keeps its settings.
        with_parts = {root(key) for key in self.keys if "." in key and is_recent(key)}
        self.methods_like_keys = {name for name in with_parts & methods if f"{name}.name" not in self.keys}
        for name in with_parts - self.methods_like_keys:
            if not KEYS[name].has_parts:
                raise InputError(f"{name} has no settings, and no method is called {name}")
        if clash := self.methods_like_keys.intersection(self.keys):
            raise InputError(f"{min(clash)} is given as a key, and also has settings as a method. Rename the method")
        for key in self.keys:
            if root(key) not in KEYS and root(key) not in methods and not is_label(key):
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
                config[group] = (config.get(group) or {}) | {name: value}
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
                config[group] = (self._groups.as_written(group, name) or {}) | config[group]
        return {key: value for key, value in config.items() if value is not None and not is_table(value)}

    def _config(self, given: Keys) -> SimpleNamespace:
        self._groups.resolved = partial(self._resolved_file, given)
        nested = self._nested(given)
        config = SimpleNamespace(**{key: nested[key] for key in KEYS})
        config.by_method = {key: nested[key] for key in nested if is_setting_of_method(key) and nested[key]}
        for name in self.methods_like_keys:
            config.by_method[name] = nested[name]
            nested[name] = {} if KEYS[name].has_parts else self._defaults[name]
            setattr(config, name, nested[name])
        for key, check in _CHECKS.items():
            if nested[key] is not None:
                check(key, nested[key])
        for group in set(GROUPS).difference(AXES):
            setattr(config, group, self._groups.expanded(group, nested[group]))
        if self._groups.folder:
            self._expand_methods(config)
        config.tasks = self._axis("task", config, given)
        if config.sizes is None:
            config.profiles = self._axis("profile", config, given)
        elif config.profiles is None and config.profile["name"] == "explicit":
            self._groups.applied.add("profile.name")
        elif config.profiles is not None or any(root(key) == "profile" for key in given):
            raise InputError("sizes takes the place of profile and profiles; give one or the other")
        return config

    def _resolved_file(self, given: Keys, group: str, keys: Keys) -> Keys:
        """The keys of a group's file, with any `${…}` filled in from this point's keys."""
        wanted = [f"{group}.{key}" for key, value in keys.items() if interpolates(group, value)]
        if not wanted:
            return keys
        self._open_files.add(group)
        visible = self._visible(escaped_values(given))
        own = self._nested(escaped_values(given))[group] if group in GROUPS else {}
        visible[group] = keys | own
        return keys | {key.partition(".")[2]: value for key, value in resolve(wanted, visible).items()}

    def _expand_methods(self, config: SimpleNamespace) -> None:
        """Give each method the settings of its file, and any that were given under the file's name."""
        by_file = set()
        for key in _METHOD_KEYS:
            methods: list[object] = []
            for entry in listed(key, getattr(config, key)):
                method = self._groups.method(entry)
                name = plugins.called(entry)
                if name in config.by_method and name != plugins.called(method):
                    by_file.add(name)
                    methods += plugins.variants(method, config.by_method[name])
                else:
                    methods.append(method)
            is_one = len(methods) == 1 and not isinstance(getattr(config, key), list)
            setattr(config, key, methods[0] if is_one else methods)
        config.by_method = {name: settings for name, settings in config.by_method.items() if name not in by_file}

    def _axis(self, group: str, config: SimpleNamespace, given: Keys) -> list[Keys]:
        entries = getattr(config, AXES[group])
        if entries is not None and f"{group}.name" in given:
            raise InputError(f"give {group} or {AXES[group]}, not both")
        return self._groups.axis(group, entries, getattr(config, group))


def _check_hydras_keys(request: Request) -> Iterator[str]:
    """Refuse those that nothing would obey, and warn of one that Hydra would pass over too."""
    keys = request.hydra
    if keys.get("hydra/launcher", "basic") == "basic":
        for key in keys:
            if key.startswith("hydra.launcher.") or (key == "hydra.sweep.subdir" and request.multirun):
                raise InputError(f"{key} is for a launcher's jobs, and there is none. Add -m hydra/launcher=joblib")
    if keys.get(SWEEPER_PARAMS) and not request.multirun:
        yield f"{SWEEPER_PARAMS} is not swept, as this is no multirun. Add -m, or hydra.mode=MULTIRUN."


def _defaults(study: str) -> Keys:
    """Every key. Those of other studies are None, unless they are groups."""
    defaults: Keys = dict.fromkeys(KEYS)
    defaults |= {name: KEYS[name].default for name in GROUPS}
    defaults |= {key.name: key.default for key in (*EVERY_RUN, *STUDIES[study])}
    return defaults


def _mentions(text: str, key: str) -> bool:
    return re.search(rf"\$\{{{re.escape(key)}\b", text) is not None


def _method_names(entry: object) -> Iterator[str]:
    if type(entry) is list:
        for item in entry:
            yield from _method_names(item)
    elif entry is not None:
        yield plugins.called(entry)
