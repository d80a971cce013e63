"""Expand settings into the points of a sweep: a task, sizes and a scale each."""

import itertools
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sim.model import plugins
from sim.model.cell import Cell, make_cell
from sim.model.checks import InputError, is_list, listed
from sim.model.learners import Learner, resolve_learner
from sim.model.methods import FedAvg
from sim.model.scale import MAX_CELLS, Scale, scale_grid
from sim.model.sizes import PROFILES, Sizes, check_sizes
from sim.model.tasks import Task, resolve_task
from sim.studies.composing import Setting
from sim.studies.overrides import command, written
from sim.studies.schema import CELL_KEYS, GRID_KEYS, Config, Keys, root

MAX_PLAYERS_IN_ALL = 5_000_000


@dataclass(frozen=True)
class Point:
    """`keys` gives this point's task and sizes as a user would."""

    setting: Setting
    task: Task
    sizes: Sizes
    scale: Scale
    learner: Learner | None
    keys: Keys

    @property
    def config(self) -> Config:
        return self.setting.config

    @property
    def labels(self) -> Keys:
        """The table's extra columns: the profile, and each swept key."""
        swept = {
            key.removesuffix(".name"): value if type(value) in (int, float) else written(value)
            for key, value in self.setting.swept.items()
        }
        return swept | {"profile": self.keys.get("profile.name", "explicit")}

    def cell(self) -> Cell:
        config = self.config
        return make_cell(
            self.sizes,
            self.scale,
            self.task,
            prior=config.prior["name"],
            prior_df=config.prior.get("df"),
            noise=config.noise["name"],
            noise_df=config.noise.get("df"),
            **{key: getattr(config, key) for key in CELL_KEYS},
        )

    def replay(self, **changes: Any) -> str:
        """The command that runs this point alone."""
        kept = {key: value for key, value in self.setting.given.items() if root(key) not in (*GRID_KEYS, "out")}
        sigma2, mu_e = self.scale.sigma2, self.scale.mu_e
        scale: dict[str, Fraction] = {"r": mu_e} if sigma2 == 1 else {"sigma2": sigma2, "mu_e": mu_e}
        return command(kept | self.keys | scale | changes)


def points(settings: list[Setting]) -> list[Point]:
    found: list[Point] = []
    players = 0
    for setting in settings:
        config = setting.config
        scales = scale_grid(config.r, config.sigma2, config.mu_e)
        for entry, (sizes, size_keys) in itertools.product(config.tasks, _sizes(config)):
            task = resolve_task(*split(entry))
            name, params = split(config.learner)
            learner = resolve_learner(name, task, params)
            players += len(sizes) * len(scales)
            if len(found) + len(scales) > MAX_CELLS or players > MAX_PLAYERS_IN_ALL:
                raise InputError(
                    f"the sweep is past the limit of {MAX_CELLS:,} cells, or of {MAX_PLAYERS_IN_ALL:,} players over "
                    "all cells. Split it into several runs"
                )
            keys = _dotted("task", entry) | size_keys
            found += [Point(setting, task, sizes, scale, learner, keys) for scale in scales]
    return found


def with_fedavg(key: str, methods: Any, settings: Keys) -> list[Any]:
    """The methods, with `fedavg` once for each combination of its settings, any of which may be a list."""
    names = listed(key, methods)
    if settings and "fedavg" not in names:
        raise InputError(f"fedavg.{next(iter(settings))} applies only when {key} includes fedavg")
    combinations = itertools.product(*(listed(f"fedavg.{name}", value) for name, value in settings.items()))
    variants = [FedAvg(**dict(zip(settings, values, strict=True))) for values in combinations]
    return [method for name in names for method in (variants if name == "fedavg" else [name])]


def _sizes(config: Config) -> list[tuple[Sizes, Keys]]:
    if config.sizes is not None:
        several = is_list(config.sizes) and len(config.sizes) and all(map(is_list, config.sizes))
        return [(check_sizes(sizes), {"sizes": sizes}) for sizes in (config.sizes if several else [config.sizes])]
    return [(_profile(*split(entry)), _dotted("profile", entry)) for entry in config.profiles]


def _profile(name: str, params: Keys) -> Sizes:
    code = plugins.resolve("profile", name, PROFILES, params)
    return check_sizes(code() if name in PROFILES else plugins.invoke(f"profile {plugins.name_of(code)}", code))


def split(group: Keys) -> tuple[str, Keys]:
    """A group's name, and its other keys."""
    return group["name"], {key: value for key, value in group.items() if key != "name"}


def _dotted(group: str, entry: Keys) -> Keys:
    return {f"{group}.{key}": value for key, value in entry.items() if value is not None}
