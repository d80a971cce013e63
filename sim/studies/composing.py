"""Lay a request over the defaults that Hydra composes from `conf/`, once for each point of a multirun."""

import dataclasses
import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from sim.model.checks import InputError, choice, listed, shown, suggestion
from sim.model.scale import MAX_CELLS
from sim.studies.recipes import shipped
from sim.studies.request import Request
from sim.studies.schema import AXES, GRID_KEYS, KEYS, RUN_KEYS, Config, Keys, root

DEFAULT_R = 10


@dataclass(frozen=True)
class Setting:
    """One point of a multirun: its whole config, the keys that were given, and those of them that are swept.

    In `config`, `tasks` and (without `sizes`) `profiles` are lists of complete groups.
    """

    config: Config
    given: Keys
    swept: Keys


def settings(request: Request) -> list[Setting]:
    if (count := math.prod(map(len, request.sweeps.values()))) > MAX_CELLS:
        raise InputError(f"the multirun has {count:,} settings; the limit is {MAX_CELLS:,}")
    taken: set[str] = set()
    found = []
    for values in itertools.product(*request.sweeps.values()):
        swept = dict(zip(request.sweeps, values, strict=True))
        found.append(Setting(_config(request.values | swept, taken), request.values | swept, swept))
    for key in request.keys:
        if root(key) in AXES and key not in taken:
            names = sorted(name for name in taken if root(name) == root(key) and not name.endswith(".name"))
            raise InputError(
                f"{key} does not apply to the chosen {root(key)}, which takes {', '.join(names) or 'no keys'}."
                f"{suggestion(key, names)}"
            )
    return found


def refuse_unused(request: Request, used: Collection[str], subject: str) -> None:
    """A key that would change nothing is more likely a mistake than a wish."""
    for key in request.keys:
        if root(key) not in (*used, *RUN_KEYS):
            raise InputError(
                f"{key.removesuffix('.name')} does not apply to {subject}.{suggestion(key, used)} "
                f"Its keys are {', '.join(used) or 'those of every run'}"
            )


def resolved(request: Request, first: Setting, used: Collection[str]) -> Keys:
    """Every key in use with its value, as a recipe that repeats the run."""
    swept = {root(key) for key in request.sweeps}
    # A swept key's neighbours differ from point to point, so they are stored as they were given.
    as_given = swept | (set(GRID_KEYS) if swept.intersection(GRID_KEYS) else set())
    left_out = {*as_given, *(group for group, axis in AXES.items() if axis in used), "out", "dry_run"}
    wanted = [key for key in KEYS if key in (*used, *RUN_KEYS) and key not in left_out]
    keys = {key: value for key in wanted if (value := getattr(first.config, key)) not in (None, {})}
    keys |= {key: value for key, value in request.values.items() if root(key) in as_given}
    return keys | ({"sweep": request.sweeps} if request.sweeps else {})


def _config(given: Keys, taken: set[str]) -> Config:
    defaults = _defaults(choice("study", given.get("study", "validate"), _names("study")))
    changes: Keys = {}
    for key, value in given.items():
        group, dotted, name = key.partition(".")
        if dotted:
            changes.setdefault(group, dict(getattr(defaults, group)))[name] = value
        elif value is not None:
            changes[key] = value
    config = dataclasses.replace(defaults, **changes)
    if config.r is None and config.mu_e is None:
        config.r = DEFAULT_R
    config.learner = _group("learner", config.learner["name"]) | config.learner
    config.backend = _group("backend", config.backend["name"]) | config.backend
    config.tasks = _axis("task", config.tasks, config.task, given, taken)
    if config.sizes is not None and config.profiles is None and config.profile["name"] == "explicit":
        taken.add("profile.name")
    elif config.sizes is None:
        config.profiles = _axis("profile", config.profiles, config.profile, given, taken)
    elif config.profiles is not None or any(root(key) == "profile" for key in given):
        raise InputError("sizes takes the place of profile and profiles; give one or the other")
    return config


def _axis(group: str, entries: Any, keys: Keys, given: Keys, taken: set[str]) -> list[Keys]:
    """Each entry of `tasks` or `profiles`, with its defaults and the keys given for the group that it takes."""
    if entries is not None and f"{group}.name" in given:
        raise InputError(f"give {group} or {AXES[group]}, not both")
    found = []
    for entry in [keys["name"]] if entries is None else listed(AXES[group], entries):
        own = entry if isinstance(entry, dict) else {"name": entry}
        if not isinstance(name := own.get("name"), str):
            raise InputError(f"each of {AXES[group]} needs a name, and {shown(entry)} has none")
        plugin = "." in name or ":" in name
        defaults = own | keys if plugin else _group(group, choice(group, name, _names(group)))
        if unknown := own.keys() - defaults.keys():
            raise InputError(f"{group}.{min(unknown)} does not apply to {group}={name}")
        found.append(defaults | own | {key: keys[key] for key in keys if key in defaults} | {"name": name})
        taken.update(f"{group}.{key}" for key in defaults)
    return found


@cache
def _names(group: str) -> list[str]:
    return sorted(path.stem for path in (shipped("conf") / group).glob("*.yaml"))


@cache
def _defaults(study: str) -> Config:
    ConfigStore.instance().store("schema", Config)
    config = _compose("config", [f"study={study}"])
    assert isinstance(config, Config)
    return config


@cache
def _group(group: str, name: str) -> Keys:
    """The defaults that go with a name. A plug-in has none."""
    return dict(_compose(f"{group}/{name}", [])[group]) if name in _names(group) else {}


def _compose(name: str, overrides: list[str]) -> Any:
    with initialize_config_dir(str(shipped("conf")), version_base="1.3"):
        return OmegaConf.to_object(compose(name, overrides))
