"""Expand settings into the points of a sweep: a task, sizes and a scale each."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

from sim.learning.fit.catalogue import resolve_learner
from sim.learning.tasks.catalogue import resolve_task
from sim.model.cell import Cell, make_cell
from sim.model.learner import Learner
from sim.model.scale import MAX_CELLS, Scale, scale_grid
from sim.model.sizes import PROFILES, Sizes, check_sizes, size_lists
from sim.model.task import Task
from sim.studies.shared.design import Setting
from sim.studies.shared.keys import CELL, GRID, Keys, names, root
from sim.studies.shared.replay import FROM_PYTHON, command, written
from sim.support import plugins
from sim.support.checks import InputError, listed

MAX_PLAYERS_IN_ALL = 5_000_000
_CELL_KEYS = names(*CELL)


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
    def config(self) -> SimpleNamespace:
        return self.setting.config

    @property
    def labels(self) -> Keys:
        """The table's extra columns: the profile, and each swept key."""
        profile = self.keys.get("profile.name", "explicit")
        return swept_labels(self.setting) | {
            "profile": profile if isinstance(profile, str) else plugins.name_of(profile)
        }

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
            **{key: getattr(config, key) for key in _CELL_KEYS},
        )

    def replay(self, **changes: Any) -> str:
        """The command that runs this point alone."""
        kept = {key: value for key, value in self.setting.given.items() if root(key) not in (*names(*GRID), "out")}
        sigma2, mu_e = self.scale.sigma2, self.scale.mu_e
        scale: dict[str, Fraction] = {"r": mu_e} if sigma2 == 1 else {"sigma2": sigma2, "mu_e": mu_e}
        return command(kept | self.keys | scale | changes | {"replay": True})


def swept_labels(setting: Setting) -> Keys:
    def label(value: Any) -> Any:
        return value if type(value) in (int, float) else re.sub(f'"?{FROM_PYTHON}(.*?)>"?', r"\1", written(value))

    return {key.removesuffix(".name"): label(value) for key, value in setting.swept.items()}


def points(settings: Iterable[Setting]) -> Iterator[Point]:
    cells = players = 0
    # Settings often differ in one key alone, and setting up a learner can take a while.
    models: list[tuple[Keys, Keys, Task, Learner | None]] = []
    for setting in settings:
        config = setting.config
        scales = scale_grid(config.r, config.sigma2, config.mu_e)
        for entry, (sizes, size_keys) in itertools.product(config.tasks, _sizes(config)):
            if (model := next((m for m in models if _same(m[0], entry) and _same(m[1], config.learner)), None)) is None:
                task = resolve_task(entry)
                model = entry, config.learner, task, resolve_learner(config.learner, task)
                models = [*models[-7:], model]
            cells, players = cells + len(scales), players + len(sizes) * len(scales)
            if cells > MAX_CELLS or players > MAX_PLAYERS_IN_ALL:
                raise InputError(
                    f"the sweep is past the limit of {MAX_CELLS:,} cells, or of {MAX_PLAYERS_IN_ALL:,} players over "
                    "all cells. Split it into several runs"
                )
            keys = _dotted("task", entry) | size_keys
            yield from (Point(setting, model[2], sizes, scale, model[3], keys) for scale in scales)


def _same(first: Keys, second: Keys) -> bool:
    return first.keys() == second.keys() and all(first[key] is second[key] for key in first)


def with_settings(key: str, methods: Any, by_method: dict[str, Keys]) -> list[Any]:
    """The methods, each once for every combination of the `name.setting` keys, any of which may be a list."""
    entries, found = listed(key, methods) if type(methods) is list else [methods], []
    for name, settings in by_method.items():
        if name not in map(plugins.called, entries):
            raise InputError(f"{name}.{next(iter(settings))} applies only when {key} includes {name}")
    for entry in entries:
        settings = by_method.get(plugins.called(entry), {}) if by_method else {}
        code, own = plugins.split(entry)
        for values in itertools.product(*(listed(name, value) for name, value in settings.items())):
            found.append({"name": code, **own, **dict(zip(settings, values, strict=True))} if settings else entry)
    return found


def _sizes(config: SimpleNamespace) -> list[tuple[Sizes, Keys]]:
    if config.sizes is not None:
        return [(sizes, {"sizes": sizes}) for sizes in size_lists(config.sizes)]
    return [(_profile(*plugins.split(entry)), _dotted("profile", entry)) for entry in config.profiles]


def _profile(name: Any, params: Keys) -> Sizes:
    code = plugins.resolve("profile", name, PROFILES, params)
    return check_sizes(code() if name in PROFILES else plugins.invoke(f"profile {plugins.name_of(code)}", code))


def _dotted(group: str, entry: Keys) -> Keys:
    return {f"{group}.{key}": value for key, value in entry.items() if value is not None}
