"""What a user asked for: keys from a command line, a recipe or Python, checked against the declared names."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.keys import AXES, EXAMPLE, SCALE, Keys, Kind, names, root
from sim.support.checks import InputError, as_list, shown, suggestion

GROUPS = tuple(name for name, key in KEYS.items() if key.kind == Kind.GROUP)
PLUGIN = re.compile(r"(.+\.py):(\w+)")
_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")


def is_text(key: str) -> bool:
    return key in ("backend.address", *_FOLDERS) or (root(key) in KEYS and KEYS[root(key)].is_text)


@dataclass
class Request:
    """Dotted keys with their values; those of a multirun with their lists; and those that are Hydra's to compose."""

    values: Keys = field(default_factory=dict)
    sweeps: dict[str, list[Any]] = field(default_factory=dict)
    hydra: Keys = field(default_factory=dict)
    multirun: bool = False

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> "Request":
        """From the keys of a recipe, in which `sweep` does what -m does."""
        request, sweeps = cls(), keys.get("sweep") or {}
        for key, value in keys.items():
            if key != "sweep":
                request.set(str(key), _native(key, value))
        lists = _native("sweep", sweeps)
        if not isinstance(lists, dict) or not all(isinstance(values, list) and values for values in lists.values()):
            raise InputError("sweep must give a list of values for each of its keys")
        for key, values in lists.items():
            request.sweep(key, values)
        return request

    @property
    def keys(self) -> list[str]:
        return [*self.values, *self.sweeps]

    def set(self, key: str, value: Any) -> None:
        nests = KEYS[key].kind in (Kind.GROUP, Kind.NEST) if key in KEYS else "." not in key or root(key) == "hydra"
        if isinstance(value, dict) and nests:
            for name, item in value.items():
                self.set(f"{key}.{name}", item)
        elif key.partition("/")[0].partition(".")[0] == "hydra":
            if key not in (*_FOLDERS, "hydra/launcher") and not key.startswith("hydra.launcher."):
                raise InputError(
                    f"{key} does not apply. Of Hydra's own keys, these do: {', '.join(_FOLDERS)}, hydra/launcher, "
                    "hydra.launcher.*"
                )
            self.hydra[key] = value
        elif root(key) == "summary" and "." in key:
            self.values["summary"] = _checked(
                "summary", {**self.values.get("summary", {}), key.partition(".")[2]: value}
            )
        elif key not in KEYS and "." not in key:
            # It may be a group of the user's own, which only the folder of group files can tell.
            self.hydra[key] = value
        elif value is not None or key not in GROUPS:
            key = self._new_key(key)
            self.values[key] = _checked(key, value)

    def sweep(self, key: str, values: list[Any]) -> None:
        if key not in KEYS and "." not in key and "/" not in key:
            raise no_such_key(key)
        if is_text(key) or key.startswith("hydra") or (root(key) in KEYS and KEYS[root(key)].whole_run):
            raise InputError(f"{key} holds for a whole run, so it cannot be swept; start one run for each value")
        key, self.multirun = self._new_key(key), True
        self.sweeps[key] = [value if value is None else _checked(key, value) for value in values]

    def over(self, recipe: "Request") -> "Request":
        """This request on top of a recipe. A key also displaces the recipe's other ways of saying the same."""
        mine, displaced, scale = set(self.keys), set(self.keys), set(names(*SCALE))
        if len(mine & scale) > 1 or len({*mine, *recipe.keys} & scale) > 2:
            displaced |= scale - ({"r"} if len(mine & scale) == 1 else set())
        for rivals in ({"sizes", "profile.name", "profiles"}, {"task.name", "tasks"}):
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
        return Request(
            values | self.values, sweeps | self.sweeps, recipe.hydra | self.hydra, self.multirun or bool(sweeps)
        )

    def _new_key(self, key: str) -> str:
        """An unknown dotted key may be a method's setting, and is checked once the methods are known."""
        group, dotted, name = key.partition(".")
        declared = KEYS.get(group)
        if (
            declared
            and declared.parts is not None
            and key not in GROUPS
            and name not in (*declared.parts, *["name"] * (group in GROUPS))
        ):
            raise InputError(
                f"there is no key {shown(key)}; {group} has {', '.join(f'{group}.{x}' for x in declared.parts)}"
            )
        nests = declared is None or declared.kind in (Kind.GROUP, Kind.NEST)
        if (dotted and not (nests and name.isidentifier())) or (declared and declared.kind == Kind.NEST and not dotted):
            raise InputError(f"there is no key {shown(key)}. See sharesim --help")
        full = f"{key}.name" if key in GROUPS else key
        if full in self.values or full in self.sweeps:
            raise InputError(f"{key} is given twice")
        return full


def no_such_key(key: str) -> InputError:
    return InputError(f"there is no key {shown(key)}.{suggestion(root(key), KEYS)} See sharesim --help")


def _native(key: Any, value: Any) -> Any:
    """Python's arrays, ranges and paths as a recipe would have them. A table of data stays as it is."""
    if isinstance(value, Mapping):
        return {name: _native(name, item) for name, item in value.items()}
    if isinstance(value, os.PathLike | np.generic):
        return os.fspath(value) if isinstance(value, os.PathLike) else value.item()
    if key in ("data", "table") and hasattr(value, "columns"):
        return value
    if type(value) in (list, tuple, range) or isinstance(value, np.ndarray) or hasattr(value, "to_numpy"):
        return [_native(None, item) for item in as_list(value)]
    return value


def _checked(key: str, value: Any) -> Any:
    if key.endswith(".name") and type(value) in (list, int, float, bool, type(None)):
        group = root(key)
        sweep = f"{AXES[group]}=[a,b]" if group in AXES else f"-m {group}=a,b"
        raise InputError(f"{group} takes one name, not {shown(value)}. For several, use {sweep}")
    if value is None or not is_text(key) or hasattr(value, "columns"):
        return anchored(key, value, Path())
    several = key in KEYS and KEYS[key].kind == Kind.TEXTS
    if key == "summary" and isinstance(value, dict):
        return {role: _text(key, name) for role, name in value.items()}
    texts = [_text(key, item) for item in (value if several and isinstance(value, list) else [value])]
    return anchored(key, texts if several else texts[0], Path())


def _text(key: str, value: Any) -> str:
    if isinstance(value, int | float) and key not in ("data", "recipes"):
        return str(value)
    if not isinstance(value, str) or not (value or key == "missing"):
        raise InputError(f"{key} needs text that is not empty, not {shown(value)}")
    return value


def anchored(key: str, value: Any, home: Path) -> Any:
    """Files by absolute path, so that a stored config repeats from any folder. They are looked for in `home` first."""
    if type(value) is list:
        return [item if type(item) in (int, float) else anchored(key, item, home) for item in value]
    if type(value) is dict:
        return {name: anchored(name if key in ("", "sweep") else key, item, home) for name, item in value.items()}
    if not isinstance(value, str) or "${" in value:
        return value
    if key == "recipes":
        return _path(value, home) if is_yaml(value) else value
    if key in ("data", "table", "config_dir"):
        return value if key == "data" and value == EXAMPLE and not (home / value).exists() else _path(value, home)
    match = None if is_text(key) else PLUGIN.fullmatch(value)
    return f"{_path(match[1], home)}:{match[2]}" if match else value


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def _path(text: str, home: Path) -> str:
    path = Path(text).expanduser()
    return str((home / path if (home / path).exists() else path).absolute())
