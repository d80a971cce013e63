"""Expand settings into the points of a sweep: a task, sizes and a scale each."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from sim.game.errors.function import Loss, resolve_loss
from sim.learning.fit.catalogue import resolve_learner
from sim.learning.tasks.catalogue import resolve_task
from sim.model.cell import Cell, Learner, Task
from sim.model.checked_cell import make_cell
from sim.model.scale import MAX_CELLS, Scale, scale_grid
from sim.model.sizes import PROFILES, Sizes, check_sizes, size_lists
from sim.model.traits import Traits, make_traits
from sim.studies.shared.catalogue import is_setting_of_method
from sim.studies.shared.design import Setting
from sim.studies.shared.keys import GRID, Keys, ModelConfig, RunConfig, root
from sim.studies.shared.replay import FROM_PYTHON, command, escaped_values, written
from sim.support import plugins
from sim.support.checks import InputError, listed

MAX_PLAYERS_IN_ALL = 5_000_000
_FITTINGS_KEPT = 8

Model = TypeVar("Model", bound=ModelConfig, covariant=True)


@dataclass(frozen=True)
class Point(Generic[Model]):
    """`keys` gives this point's task and sizes as a user would."""

    setting: Setting[Model]
    task: Task
    sizes: Sizes
    scale: Scale
    learner: Learner | None
    keys: Keys

    @property
    def config(self) -> Model:
        return self.setting.config

    @property
    def labels(self) -> Keys:
        """The table's extra columns: the profile, and each swept key."""
        profile = self.keys.get("profile.name", "explicit")
        return swept_labels(self.setting) | {
            "profile": profile if isinstance(profile, str) else plugins.name_of(profile)
        }

    @property
    def traits(self) -> Traits:
        config = self.config
        return make_traits(len(self.sizes), config.traits, config.privacy, config.offsets)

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
            sampler=config.sampler,
            noise_variance=config.noise_variance,
            noise_spread=config.noise_spread,
            feature_spread=config.feature_spread,
            feature_shift=config.feature_shift,
            clusters=config.clusters,
            correlation=config.correlation,
            traits=config.traits,
            privacy=config.privacy,
            offsets=config.offsets,
        )

    def replay(self, **changes: object) -> str:
        """The command that runs this point alone."""
        kept = {key: value for key, value in self.setting.given.items() if root(key) not in (*GRID, "out")}
        sigma2, mu_e = self.scale.sigma2, self.scale.mu_e
        scale: dict[str, Fraction] = {"r": mu_e} if sigma2 == 1 else {"sigma2": sigma2, "mu_e": mu_e}
        if "method" in changes:
            # The method comes with its settings.
            kept = {key: value for key, value in kept.items() if not is_setting_of_method(key)}
        return command(escaped_values(kept | self.keys | scale | changes) | {"replay": True})


def swept_labels(setting: Setting[RunConfig]) -> Keys:
    """The swept keys as columns: a number as it is, and anything else as it is typed."""
    return {key.removesuffix(".name"): label_of(value) for key, value in setting.swept.items()}


def label_of(value: object) -> object:
    if type(value) in (int, float):
        return value
    # An object from Python is labelled by its bare name.
    return re.sub(f'"?{FROM_PYTHON}(.*?)>"?', r"\1", written(value))


def points(settings: Iterable[Setting[Model]], least_size: int = 1) -> Iterator[Point[Model]]:
    cells = players = 0
    recent: deque[_Fitting] = deque(maxlen=_FITTINGS_KEPT)
    for setting in settings:
        config = setting.config
        scales = scale_grid(config.r, config.sigma2, config.mu_e)
        for task_keys, (sizes, size_keys) in itertools.product(config.tasks, _sizes(config, least_size)):
            fitting = _fitting(task_keys, config.learner, recent)
            cells += len(scales)
            players += len(sizes) * len(scales)
            if cells > MAX_CELLS or players > MAX_PLAYERS_IN_ALL:
                raise InputError(
                    f"the sweep is past the limit of {MAX_CELLS:,} cells, or of {MAX_PLAYERS_IN_ALL:,} players over "
                    "all cells. Split it into several runs"
                )
            keys = _dotted("task", task_keys) | size_keys
            for scale in scales:
                yield Point(setting, fitting.task, sizes, scale, fitting.learner, keys)


class _Fitting(NamedTuple):
    """A task and a learner, with the keys that they were made from."""

    task_keys: Keys
    learner_keys: Keys
    task: Task
    learner: Learner | None


def _fitting(task_keys: Keys, learner_keys: Keys, recent: deque[_Fitting]) -> _Fitting:
    """Settings often differ in one key alone, and setting up a learner can take a while, so recent ones are reused."""
    for fitting in recent:
        if _same(fitting.task_keys, task_keys) and _same(fitting.learner_keys, learner_keys):
            return fitting
    task = resolve_task(task_keys)
    recent.append(_Fitting(task_keys, learner_keys, task, resolve_learner(learner_keys, task)))
    return recent[-1]


def _same(first: Keys, second: Keys) -> bool:
    return first.keys() == second.keys() and all(first[key] is second[key] for key in first)


def with_settings(key: str, methods: object, by_method: dict[str, Keys]) -> list[object]:
    """The methods, each once for every combination of the `name.setting` keys, any of which may be a list."""
    entries = listed(key, methods) if type(methods) is list else [methods]
    if not by_method:
        return entries
    for name, settings in by_method.items():
        if name not in map(plugins.called, entries):
            raise InputError(f"{name}.{next(iter(settings))} applies only when {key} includes {name}")
    variants: list[object] = []
    for entry in entries:
        settings = by_method.get(plugins.called(entry), {})
        variants += plugins.variants(entry, settings) if settings else [entry]
    return variants


def losses_of(keys: Keys) -> list[tuple[Keys, Loss]]:
    """A user's loss once for each combination of its settings, as it would be given and as it is called."""
    name, settings = plugins.split(keys)
    return [(entry, resolve_loss(entry)) for entry in plugins.variants(name, settings)]


def _sizes(config: ModelConfig, least: int) -> list[tuple[Sizes, Keys]]:
    if config.sizes is not None:
        return [(sizes, {"sizes": sizes}) for sizes in size_lists(config.sizes, least)]
    return [(_profile(*plugins.split(entry)), _dotted("profile", entry)) for entry in config.profiles]


def _profile(name: object, params: Keys) -> Sizes:
    code = plugins.resolve("profile", name, PROFILES, params)
    return check_sizes(code() if name in PROFILES else plugins.invoke(f"profile {plugins.name_of(code)}", code))


def _dotted(group: str, entry: Keys) -> Keys:
    return {f"{group}.{key}": value for key, value in entry.items() if value is not None}
