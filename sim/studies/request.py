"""What a user asked for: keys from a command line or a recipe, checked against the schema's names."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sim.model.checks import InputError, shown, suggestion
from sim.sites.example import EXAMPLE
from sim.studies.schema import AXES, FIXED_SUBKEYS, GROUPS, KEYS, SCALE_KEYS, TEXT_LISTS, TEXTS, Keys, root

PLUGIN = re.compile(r"(.+\.py):(\w+)")
_WHOLE_RUN = ("study", "out", "dry_run", "jobs", "backend", "alpha", "tolerance", "exhibit")
_SIZE_KEYS = {"sizes", "profile.name", "profiles"}


@dataclass
class Request:
    """Dotted keys with their values, and the keys of a multirun with their lists of values."""

    values: Keys = field(default_factory=dict)
    sweeps: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def keys(self) -> list[str]:
        return [*self.values, *self.sweeps]

    def set(self, key: str, value: Any, home: Path) -> None:
        """`home` is the folder in which a relative path to data or code is looked for first."""
        if isinstance(value, dict) and key in (*GROUPS, *FIXED_SUBKEYS):
            for name, item in value.items():
                self.set(f"{key}.{name}", item, home)
        else:
            key = self._new_key(key)
            self.values[key] = _checked(key, value, home)

    def sweep(self, key: str, values: list[Any], home: Path) -> None:
        if root(key) in _WHOLE_RUN or key in TEXTS + TEXT_LISTS:
            raise InputError(f"{key} holds for a whole run, so it cannot be swept; start one run for each value")
        key = self._new_key(key)
        self.sweeps[key] = [_checked(key, value, home) for value in values]

    def over(self, recipe: "Request") -> "Request":
        """This request on top of a recipe. A key also displaces the recipe's other ways of saying the same."""
        mine, displaced = set(self.keys), set(self.keys)
        if len(mine.intersection(SCALE_KEYS)) > 1 or len({*mine, *recipe.keys}.intersection(SCALE_KEYS)) > 2:
            displaced.update(set(SCALE_KEYS) - ({"r"} if len(mine.intersection(SCALE_KEYS)) == 1 else set()))
        for rivals in (_SIZE_KEYS, {"task.name", "tasks"}):
            if mine & rivals:
                displaced |= rivals
        if "precision" in mine:
            displaced.add("replicates")
        for group in GROUPS:
            name = f"{group}.name"
            if name in displaced and self.values.get(name, "") != recipe.values.get(name, self.values.get(name)):
                displaced.update(key for key in recipe.keys if root(key) == group)
        values = {key: value for key, value in recipe.values.items() if key not in displaced}
        sweeps = {key: value for key, value in recipe.sweeps.items() if key not in displaced}
        return Request(values | self.values, sweeps | self.sweeps)

    def _new_key(self, key: str) -> str:
        group, dotted, name = key.partition(".")
        if group == "hydra":
            raise InputError(f"{key}: Hydra's own keys do not apply. Name the run's folder with out=")
        if group not in (known := (*KEYS, "experiment", "redraw")):
            raise InputError(f"there is no key {shown(key)}.{suggestion(group, known)} See sharesim --help")
        if group in FIXED_SUBKEYS and key not in GROUPS and name not in FIXED_SUBKEYS[group]:
            keys = [f"{group}.{name}" for name in FIXED_SUBKEYS[group] if name != "name"]
            raise InputError(f"there is no key {shown(key)}; {group} has {', '.join(keys)}")
        if dotted and (group not in (*GROUPS, *FIXED_SUBKEYS) or not name.isidentifier()):
            raise InputError(f"there is no key {shown(key)}. See sharesim --help")
        full = f"{key}.name" if key in GROUPS else key
        if full in self.values or full in self.sweeps:
            raise InputError(f"{key} is given twice")
        return full


def _checked(key: str, value: Any, home: Path) -> Any:
    if key.endswith(".name") and not isinstance(value, str):
        group = root(key)
        sweep = f"{AXES[group]}=[a,b]" if group in AXES else f"-m {group}=a,b"
        raise InputError(f"{group} takes one name, not {shown(value)}. For several, use {sweep}")
    if key == "dry_run" and not isinstance(value, bool):
        raise InputError(f"dry_run must be true or false, not {shown(value)}")
    if value is None or key not in TEXTS + TEXT_LISTS:
        return _anchored(value, home)
    items = value if key in TEXT_LISTS and isinstance(value, list) else [value]
    if not all(isinstance(item, str) and (item or key == "missing") for item in items):
        raise InputError(f"{key} needs text that is not empty, not {shown(value)}")
    if key == "data":
        return [item if item == EXAMPLE and not (home / item).exists() else _path(item, home) for item in items]
    if key == "recipes":
        return [_path(item, home) if item.endswith((".yaml", ".yml")) else item for item in items]
    return items if key in TEXT_LISTS else value


def _anchored(value: Any, home: Path) -> Any:
    """Plug-ins by absolute path, so that a stored config repeats from any folder."""
    if isinstance(value, list):
        return [_anchored(item, home) for item in value]
    if isinstance(value, dict):
        return {key: _anchored(item, home) for key, item in value.items()}
    if isinstance(value, str) and (match := PLUGIN.fullmatch(value)):
        return f"{_path(match[1], home)}:{match[2]}"
    return value


def _path(text: str, home: Path) -> str:
    path = Path(text).expanduser()
    return str((home / path if (home / path).exists() else path).absolute())
