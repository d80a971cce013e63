"""A request over its recipe and the defaults, once for each point of a multirun."""

import itertools
import math
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from sim.config.groups import GroupFiles
from sim.config.interpolation import interpolates, resolve
from sim.config.layering import config_dir, with_recipe
from sim.config.request import (
    GROUPS,
    LISTS_OF_A_MULTIRUN,
    SWEEPER_PARAMS,
    Request,
    is_label,
    no_such_key,
    rename,
    without_labels,
)
from sim.config.values import is_table, with_absolute_paths
from sim.learning.sweeps import Grid, as_given, check_count, values_of, variants
from sim.model.scale import check_ratio
from sim.studies.shared.catalogue import KEYS, STUDIES, is_setting_of_method
from sim.studies.shared.design import Design, Setting
from sim.studies.shared.keys import AXES, EVERY_RUN, GRID, GROUP_OF_AXIS, Key, Keys, RunConfig, keys_of, root
from sim.studies.shared.replay import FROM_PYTHON, escaped_values, plain
from sim.support import plugins
from sim.support.checks import InputError, choice, listed, suggestion

_METHOD_KEYS = ("methods", "method", "baseline")
_NOT_STORED = ("experiment", "redraw", "out", "dry_run", "replay", "report")


class MultirunPoint(NamedTuple):
    """The keys at one point of a multirun, whose lists are still to be swept; and those that set it apart."""

    given: Keys
    swept: Keys


class Composed(Design[RunConfig]):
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
        check_count(self.sweeps, count)
        self._groups = GroupFiles(config_dir(self.values))
        self._kind = STUDIES[choice("study", self.values.get("study") or "validate", STUDIES)]
        self._declared = keys_of(self._kind)
        self._defaults = {name: _default(key) for name, key in self._declared.items()}
        self._checks = {name: key.check for name, key in self._declared.items() if key.check}
        self._may_be_swept = {name for name, key in self._declared.items() if self._kind.sweepable and key.may_be_swept}
        self._with_settings = list(filter(is_setting_of_method, dict.fromkeys(map(root, self.keys))))
        self._interpolated = [key for key, value in (self.values | self.sweeps).items() if interpolates(key, value)]
        # The groups whose files have a `${…}`.
        self._open_files: set[str] = set()
        self._check_given()
        self._first_keys = self._in_full(next(self.multirun()).given)
        self._first_grid = self._grid(self._first_keys)
        check_count([*self.sweeps, *self._first_grid.axes], count * self._first_grid.count)
        self.columns = [key.removesuffix(".name") for key in (*self.sweeps, *self._first_grid.columns)]
        self.first = next(self.settings())
        self._check_groups()
        # The commonest mistake is refused before any library is loaded.
        if (ratio := getattr(self.first.config, "r", None)) is not None:
            check_ratio("r", ratio)

    def multirun(self) -> Iterator[MultirunPoint]:
        sweeps = self.request.sweeps
        for point, values in itertools.product(self._points, itertools.product(*sweeps.values())):
            given = self.values | without_labels(point) | dict(zip(sweeps, values, strict=True))
            if wanted := [key for key in self._interpolated if key in given]:
                resolved = resolve(wanted, self._visible(given))
                given |= {key: with_absolute_paths(key, value, Path()) for key, value in resolved.items()}
            labels = {key: value for key, value in point.items() if is_label(key)}
            swept = {key: given.get(key) for key in self.sweeps if key in sweeps or not labels}
            yield MultirunPoint(given, labels | swept)

    def settings(self) -> Iterator[Setting[RunConfig]]:
        for given, swept in self.multirun():
            keys = self._in_full(given) if self.sweeps else self._first_keys
            grid = self._grid(keys) if self.sweeps else self._first_grid
            own = {name: keys[name] for name in self._declared}
            replaced = {*grid.axes, *map(AXES.get, grid.axes)}
            kept = {key: value for key, value in given.items() if root(key) not in replaced}
            for values, labels in grid:
                cell = self._checked(own | values)
                applying = {key: value for key, value in swept.items() if _applies(key, cell)}
                yield Setting(self._kind(keys["by_method"], **cell), kept | _as_given(values), applying | labels)

    def values_of(self, key: str) -> list[object]:
        of_multirun = self.sweeps.get(key) or [self._first_keys[key]]
        return [each for value in of_multirun for each in values_of(key, value)]

    def resolved_at(self, point: MultirunPoint, text: str, job: Keys) -> str:
        """The folder of a launcher's job."""
        labels = {key: value for key, value in point.swept.items() if is_label(key)}
        visible = self._visible(escaped_values(point.given)) | labels
        return str(resolve(["subdir"], visible | {"subdir": text}, job)["subdir"])

    def resolved_recipe(self, used: Collection[str]) -> Keys:
        """`as_recipe`, with no `${…}` left in it."""
        recipe = self.as_recipe(used)
        for key in self._interpolated:
            values = [point.given.get(key) for point in self.multirun()]
            if key in self.sweeps or any(value != values[0] for value in values):
                raise InputError(f"--resolve cannot give {key} one value, as it differs over the multirun")
            if root(key) in self._stored_as_given():
                recipe |= escaped_values({key: plain(values[0])})
        return recipe

    def as_recipe(self, used: Collection[str]) -> Keys:
        unresolved = self._stored_as_given()
        in_an_axis = [group for group, axis in AXES.items() if axis in used]
        left_out = {*unresolved, *in_an_axis, *_NOT_STORED}
        resolved = {key: plain(self._first_keys.get(key)) for key in (*EVERY_RUN, *used) if key not in left_out}
        recipe = escaped_values({key: value for key, value in resolved.items() if value not in (None, {})})
        recipe |= {key: plain(value) for key, value in self.values.items() if root(key) in unresolved}
        if self.request.sweeps:
            recipe["sweep"] = plain(self.request.sweeps)
        if self.request.points:
            recipe["points"] = plain(self.request.points)
        return recipe

    def of_recipe(self, name: str, over: Keys) -> Design[RunConfig]:
        folder = {"config_dir": str(self._groups.folder)} if self._groups.folder else {}
        return Composed(with_recipe(Request(folder | over), name))

    def _stored_as_given(self) -> set[str]:
        """What has no one resolved value: all that a sweep may change, and keys that the study does not declare."""
        roots: set[str] = set()
        if self.sweeps:
            roots.update(map(root, (*self.sweeps, *self._interpolated, *self._open_files)))
        # The order in which lists were given is that of the rows.
        if self._first_grid.has_labels:
            roots.update(self._first_grid.axes)
        if roots.intersection(GRID):
            roots.update(GRID)
        roots.update(root(key) for key in self.values if root(key) not in self._declared)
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
        # `def method(members)` is too natural to refuse. It can have no settings as keys.
        for name in methods.difference(_METHOD_KEYS):
            if not is_setting_of_method(name) or name in LISTS_OF_A_MULTIRUN:
                raise InputError(rename("method", name))
        for key in self.keys:
            if root(key) not in KEYS and root(key) not in methods and not is_label(key):
                raise no_such_key(key)
        if "out" in self._interpolated and any(_mentions(self.values["out"], root(key)) for key in self.sweeps):
            raise InputError("out names a key that is swept, but a sweep has one folder and one table")

    def _check_groups(self) -> None:
        """A key such as `task.dim` must apply to at least one of the tasks."""
        dotted = [key for key in self.keys if root(key) in AXES and root(key) in self._declared]
        applied = self._groups.applied
        for point in self.multirun():
            if applied.issuperset(dotted):
                return
            # This adds to the keys that have applied.
            self._in_full(point.given)
        for key in dotted:
            if key not in applied:
                taken = sorted(name for name in applied if root(name) == root(key) and not name.endswith(".name"))
                raise InputError(
                    f"{key} does not apply to the chosen {root(key)}, which takes {', '.join(taken) or 'no keys'}."
                    f"{suggestion(key, taken)}"
                )

    def _nested(self, given: Keys) -> Keys:
        """The given keys over the defaults, with the parts of each dotted key in a mapping."""
        keys: Keys = dict(self._defaults)
        for key, value in given.items():
            group, dotted, name = key.partition(".")
            if dotted and not (name == "name" and value is None):
                keys[group] = keys.get(group, {}) | {name: value}
            elif value is not None:
                keys[key] = value
        return keys | self._kind.implied(keys)

    def _visible(self, given: Keys) -> Keys:
        """What `${…}` can refer to."""
        keys = self._nested(given)
        for group in GROUPS:
            name = keys.get(group, {}).get("name")
            if isinstance(name, str) and "${" not in name:
                keys[group] = (self._groups.as_written(group, name) or {}) | keys[group]
        return {key: value for key, value in keys.items() if value is not None and not is_table(value)}

    def _in_full(self, given: Keys) -> Keys:
        """The nested keys, with those that the files of their groups add."""
        self._groups.resolved = partial(self._resolved_file, given)
        keys = self._nested(given)
        keys["by_method"] = {name: keys[name] for name in self._with_settings if keys.get(name)}
        for group in GROUPS:
            if group in self._declared and group not in AXES:
                keys[group] = self._groups.each_expanded(group, keys[group])
        if self._groups.folder:
            self._expand_methods(keys)
        if "tasks" in self._declared:
            keys["tasks"] = self._axis("task", keys, given)
            keys["profiles"] = self._profiles(keys, given)
            keys |= {group: _one_or_all(keys[axis]) for group, axis in AXES.items() if keys[axis]}
        elif "task" in self._declared:
            tasks = self._groups.axis("task", None, keys["task"])
            keys["task"] = _one_or_all([_without_nulls(task) for task in tasks])
        return keys

    def _profiles(self, keys: Keys, given: Keys) -> list[Keys] | None:
        if keys["sizes"] is None:
            return self._axis("profile", keys, given)
        if keys["profiles"] is None and keys["profile"]["name"] == "explicit":
            self._groups.applied.add("profile.name")
        elif keys["profiles"] is not None or any(root(key) == "profile" for key in given):
            raise InputError("sizes takes the place of profile and profiles; give one or the other")
        return None

    def _grid(self, keys: Keys) -> Grid:
        """Only a key that was given, or a group whose file may have one, can hold a list."""
        typed = [GROUP_OF_AXIS.get(key, key) for key in self.keys]
        names = dict.fromkeys([*map(root, typed), *AXES])
        return Grid({name: keys[name] for name in names if name in self._may_be_swept}, typed)

    def _checked(self, keys: Keys) -> Keys:
        """A default needs no check."""
        changed = (name for name in self._checks if keys[name] is not self._defaults[name])
        return keys | {name: self._checks[name](name, keys[name]) for name in changed}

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

    def _expand_methods(self, keys: Keys) -> None:
        """Give each method the settings of its file, and any that were given under the file's name."""
        by_method = keys["by_method"]
        by_file = set()
        for key in filter(keys.get, _METHOD_KEYS):
            methods: list[object] = []
            for entry in listed(key, keys[key]):
                method = self._groups.method(entry)
                name = plugins.called(entry)
                if name in by_method and name != plugins.called(method):
                    by_file.add(name)
                    methods += [as_given(key, each) for each in variants(key, method, by_method[name])]
                else:
                    methods.append(method)
            is_one = len(methods) == 1 and not isinstance(keys[key], list)
            keys[key] = methods[0] if is_one else methods
        keys["by_method"] = {name: settings for name, settings in by_method.items() if name not in by_file}

    def _axis(self, group: str, keys: Keys, given: Keys) -> list[Keys]:
        entries = keys[AXES[group]]
        if entries is not None and f"{group}.name" in given:
            raise InputError(f"give {group} or {AXES[group]}, not both")
        return self._groups.axis(group, entries, keys[group])


def _check_hydras_keys(request: Request) -> Iterator[str]:
    """Refuse those that nothing would obey, and warn of one that Hydra would pass over too."""
    keys = request.hydra
    if keys.get("hydra/launcher", "basic") == "basic":
        for key in keys:
            if key.startswith("hydra.launcher.") or (key == "hydra.sweep.subdir" and request.multirun):
                raise InputError(f"{key} is for a launcher's jobs, and there is none. Add -m hydra/launcher=joblib")
    if keys.get(SWEEPER_PARAMS) and not request.multirun:
        yield f"{SWEEPER_PARAMS} is not swept, as this is no multirun. Add -m, or hydra.mode=MULTIRUN."


def _one_or_all(entries: list[Keys]) -> Keys | list[Keys]:
    return entries[0] if len(entries) == 1 else entries


def _without_nulls(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if value is not None}


def _applies(key: str, cell: Keys) -> bool:
    """`task.dim` does not, to the mean task."""
    group, dotted, setting = key.partition(".")
    return not dotted or group not in AXES or setting in cell.get(group, ())


def _as_given(values: Keys) -> Keys:
    """One value of each swept key, as dotted keys that are not swept again."""
    given: Keys = {}
    for key, value in values.items():
        if KEYS[key].has_parts:
            parts = cast(Keys, as_given(key, value) if key in GROUPS else value)
            given |= {f"{key}.{part}": item for part, item in parts.items()}
        else:
            given[key] = value
    return given


def _default(key: Key) -> object:
    if not key.has_parts:
        return key.default
    return {"name": key.default} if key.default else {}


def _mentions(text: str, key: str) -> bool:
    return re.search(rf"\$\{{{re.escape(key)}\b", text) is not None


def _method_names(entry: object) -> Iterator[str]:
    if type(entry) is list:
        for item in entry:
            yield from _method_names(item)
    elif entry is not None:
        yield plugins.called(entry)
