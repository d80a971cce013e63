"""What a user asked for: keys from a command line, a recipe or Python, checked against the declared names."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from sim.config.ranges import with_lists
from sim.config.values import as_in_a_recipe, checked_value
from sim.studies.shared.catalogue import KEYS, is_text
from sim.studies.shared.keys import HYDRAS_FOLDERS, SCALE, Keys, Kind, root
from sim.support.checks import InputError, shown, suggestion

GROUPS = tuple(name for name, key in KEYS.items() if key.kind == Kind.GROUP)
LISTS_OF_A_MULTIRUN = ("sweep", "points")
SWEEPER_PARAMS = "hydra.sweeper.params"
_HYDRAS_KEYS = (*HYDRAS_FOLDERS, "hydra.mode", SWEEPER_PARAMS, "hydra/launcher")
# These ask for what is so anyway.
_HYDRAS_HARMLESS = {
    "hydra.job.chdir": (False,),
    "hydra.output_subdir": (None,),
    "hydra/job_logging": ("disabled", "none"),
    "hydra/hydra_logging": ("disabled", "none"),
    "hydra/sweeper": ("basic",),
}
# The keys of each set are ways of saying the same.
_RIVALS = ({"sizes", "profile.name", "profiles"}, {"task.name", "tasks"})


@dataclass
class Request:
    """Dotted keys with their values; those of a multirun with their lists; and those that are Hydra's to compose.

    A multirun may also list `points`, each with the keys that set it apart and the labels by which it goes.
    `deleted` has the keys that `~key` takes out of the recipe, each with the value that it must have there, if any.
    """

    values: Keys = field(default_factory=dict)
    sweeps: dict[str, list[object]] = field(default_factory=dict)
    hydra: Keys = field(default_factory=dict)
    multirun: bool = False
    points: list[Keys] = field(default_factory=list)
    deleted: Keys = field(default_factory=dict)

    @classmethod
    def of(cls, keys: Mapping[str, object]) -> "Request":
        """From the keys of a recipe, in which `sweep` does what -m does."""
        request = cls()
        for key, value in keys.items():
            if key not in LISTS_OF_A_MULTIRUN:
                request.set(str(key), _from_recipe(str(key), value))
        lists = keys.get("sweep") or {}
        if isinstance(lists, Mapping):
            lists = {key: _from_recipe(key, values) for key, values in lists.items()}
        if not isinstance(lists, dict) or not all(isinstance(values, list) and values for values in lists.values()):
            raise InputError("sweep must give a list of values for each of its keys")
        for key, values in lists.items():
            request.sweep(key, values)
        points = keys.get("points") or []
        if not isinstance(points, list) or not all(isinstance(point, Mapping) for point in points):
            raise InputError("points must be a list of mappings, each with the keys of one point")
        for point in map(cls.of, points):
            request.add_point(point.values | point.picks)
        return request

    @property
    def keys(self) -> list[str]:
        return [
            *self.values,
            *self.sweeps,
            *dict.fromkeys(key for point in self.points for key in without_labels(point)),
        ]

    @property
    def swept_picks(self) -> dict[str, list[object]]:
        return {key: names for key, names in self.sweeps.items() if is_label(key)}

    @property
    def picks(self) -> Keys:
        """The keys that are not declared. Each must be a group of the user's own, with the name of a file in it."""
        return {key: name for key, name in self.hydra.items() if not key.startswith("hydra")}

    def set(self, key: str, value: object) -> None:
        group, dotted, part = key.partition(".")
        if isinstance(value, dict) and _has_parts(key):
            for name, item in value.items():
                self.set(f"{key}.{name}", item)
        elif group.partition("/")[0] == "hydra":
            _check_hydras_key(key, value)
            self.hydra[key] = value
        elif group == "summary" and dotted:
            roles = self.values.get("summary", {})
            self.values["summary"] = checked_value("summary", {**roles, part: value})
        elif key not in KEYS and not dotted:
            self.hydra[key] = value
        elif value is not None or key not in GROUPS:
            if type(value) is list and key in KEYS and not (KEYS[key].is_list or is_text(key)):
                _check_sweepable(key)
            key = self._new_key(key)
            self.values[key] = checked_value(key, value)

    def sweep(self, key: str, values: list[object]) -> None:
        _check_sweepable(key)
        key = self._new_key(key)
        self.multirun = True
        self.sweeps[key] = [None if value is None else checked_value(key, value) for value in values]

    def add_point(self, point: Keys) -> None:
        for key in point:
            _check_sweepable(key)
        self.multirun = True
        self.points.append(point)

    def delete(self, key: str, value: object) -> None:
        """`~key`, or `~key=value`."""
        if is_label(key):
            self.hydra[key] = None
        else:
            self.deleted[key] = value

    def take_out(self, key: str, value: object) -> None:
        """Delete a key of this recipe, with all its parts."""
        found = [(keys, name) for keys in (self.values, self.sweeps, self.hydra) for name in keys]
        found = [(keys, name) for keys, name in found if f"{name}.".startswith(f"{key}.")]
        if not found:
            raise InputError(f"~{key} has nothing to delete: no recipe sets {key}")
        for keys, name in found:
            held = keys.pop(name)
            if value is not None and name in (key, f"{key}.name") and held != checked_value(name, value):
                raise InputError(f"~{key}={value} deletes nothing: {key} is {shown(held)}")

    def over(self, recipe: "Request") -> "Request":
        """This request on top of a recipe."""
        displaced = self._displaced(recipe)
        values = {key: value for key, value in recipe.values.items() if key not in displaced}
        sweeps = {key: value for key, value in recipe.sweeps.items() if key not in displaced}
        points = self.points or [{key: point[key] for key in point if key not in displaced} for point in recipe.points]
        multirun = self.multirun or bool(sweeps or points)
        hydras = recipe.hydra | self.hydra
        return Request(values | self.values, sweeps | self.sweeps, hydras, multirun, points)

    def _displaced(self, recipe: "Request") -> Set[str]:
        """The keys of this request, and the recipe's other ways of saying the same."""
        mine = set(self.keys)
        displaced = set(mine)
        # Any two of r, sigma2 and mu_e settle the third. With one given here, the recipe's r is the one to keep.
        scale = set(SCALE)
        if len(mine & scale) == 1 and scale <= {*mine, *recipe.keys}:
            displaced |= scale - {"r"}
        elif len(mine & scale) > 1 or scale <= {*mine, *recipe.keys}:
            displaced |= scale
        for rivals in _RIVALS:
            if mine & rivals:
                displaced |= rivals
        if "precision" in mine:
            displaced.add("replicates")
        # The settings of the recipe's task do not carry over to another task, and so for every group.
        for group in GROUPS:
            name = f"{group}.name"
            keeps_name = name in self.values and self.values[name] == recipe.values.get(name, self.values[name])
            if name in displaced and not keeps_name:
                displaced.update(key for key in recipe.keys if root(key) == group)
        return displaced

    def _new_key(self, key: str) -> str:
        """The key in full, as `task.name` for `task`."""
        _check_key(key)
        full = f"{key}.name" if key in GROUPS else key
        if full in self.values or full in self.sweeps:
            raise InputError(f"{key} is given twice")
        return full


def _from_recipe(key: str, value: object) -> object:
    value = as_in_a_recipe(key, value)
    return value if is_text(key) else with_lists(key, value, reads_texts=True)


def is_label(key: str) -> bool:
    """Whether it can only be the name of a group of the user's own, or a point's label."""
    return key not in KEYS and "." not in key and not key.startswith("hydra")


def without_labels(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if not is_label(key)}


def _check_sweepable(key: str) -> None:
    is_for_whole_run = root(key) in KEYS and KEYS[root(key)].whole_run
    if is_for_whole_run or is_text(key) or key.startswith("hydra"):
        raise InputError(f"{key} holds for a whole run, so it cannot be swept; start one run for each value")


def no_such_key(key: str) -> InputError:
    return InputError(f"there is no key {shown(key)}.{suggestion(root(key), KEYS)} See sharesim --help")


def _has_parts(key: str) -> bool:
    """A word that is not declared may be a method with its settings."""
    if key in KEYS:
        return KEYS[key].has_parts
    return "." not in key or (root(key) == "hydra" and key != SWEEPER_PARAMS)


def _check_hydras_key(key: str, value: object) -> None:
    if key == "hydra.mode" and value not in ("RUN", "MULTIRUN", None):
        raise InputError(f"hydra.mode must be RUN or MULTIRUN, not {shown(value)}")
    if key == SWEEPER_PARAMS and not isinstance(value, dict | None):
        raise InputError(f"{key} must be a mapping, as in {{r: '1,10'}}")
    if key in _HYDRAS_KEYS or key.startswith("hydra.launcher.") or value in _HYDRAS_HARMLESS.get(key, ()):
        return
    raise InputError(
        f"{key} does not apply. Of Hydra's own keys, these do: {', '.join(_HYDRAS_KEYS)}, hydra.launcher.*"
    )


def _check_key(key: str) -> None:
    """An unknown dotted key may be a method's setting, and is checked once the methods are known."""
    group, dotted, part = key.partition(".")
    declared = KEYS.get(group)
    names_the_group = group in GROUPS and (not dotted or part == "name")
    if declared and declared.parts is not None and part not in declared.parts and not names_the_group:
        parts = ", ".join(f"{group}.{name}" for name in declared.parts)
        raise InputError(f"there is no key {shown(key)}; {group} has {parts}")
    if dotted and declared and not declared.has_parts:
        raise InputError(f"there is no key {shown(key)}, as {group} has no settings. {rename('method', group)}")
    is_well_formed = part.isidentifier() if dotted else declared is None or declared.kind != Kind.NEST
    if not is_well_formed:
        raise InputError(f"there is no key {shown(key)}. See sharesim --help")


def rename(what: str, name: str) -> str:
    return f"A {what} of yours cannot be called {name}, as a key is. Rename it, say to my_{name}"
