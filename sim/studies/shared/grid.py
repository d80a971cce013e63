"""The points of a sweep: a task, sizes, a scale and a learner each, and the columns that tell them apart."""

import numbers
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, TypeVar, cast

import numpy as np

from sim.learning.fit.catalogue import resolve_learner
from sim.learning.methods.catalogue import method_entries
from sim.learning.methods.own import OwnMethod
from sim.learning.sweeps import as_given, variants
from sim.learning.tasks.catalogue import resolve_task
from sim.model.cell import Cell, Learner, Task
from sim.model.checked_cell import make_cell
from sim.model.method import Method
from sim.model.population import resolve_population
from sim.model.scale import MAX_CELLS, Scale, resolve_scale, scale_of_simulation
from sim.model.sizes import PROFILES, Sizes, check_sizes
from sim.model.traits import Traits, make_traits
from sim.studies.shared.catalogue import is_setting_of_method
from sim.studies.shared.design import Setting
from sim.studies.shared.keys import GRID, Keys, ModelConfig, RunConfig, root
from sim.studies.shared.replay import FROM_PYTHON, command, escaped_values, loses_digits, written
from sim.support import plugins
from sim.support.checks import InputError, as_list, is_list

MAX_PLAYERS_IN_ALL = 5_000_000
_FITTINGS_KEPT = 8
_RATIO = re.compile(r"-?\d+/[1-9]\d*")

Model = TypeVar("Model", bound=ModelConfig, covariant=True)


@dataclass(frozen=True)
class Point(Generic[Model]):
    setting: Setting[Model]
    task: Task
    sizes: Sizes
    scale: Scale
    learner: Learner | None

    @property
    def config(self) -> Model:
        return self.setting.config

    @property
    def labels(self) -> Keys:
        """The table's extra columns: each swept key, the profile, and the learner's and the population's settings."""
        profile = "explicit" if self.config.sizes is not None else self.config.profile["name"]
        name = profile if isinstance(profile, str) else plugins.name_of(profile)
        population = resolve_population(self.config.population)
        columns = {"profile": name} | learner_columns(self.learner) | (population.columns if population else {})
        return swept_labels(self.setting) | columns

    @property
    def _model_keys(self) -> Keys:
        """Its task and sizes, as a user would give them."""
        config = self.config
        sizes = _dotted("profile", config.profile) if config.sizes is None else {"sizes": self.sizes}
        return _dotted("task", config.task) | sizes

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
            population=config.population,
            prior=config.prior,
            noise=config.noise,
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
        scale: dict[str, Fraction] = {"r": mu_e} if sigma2 == 1 and mu_e else {"sigma2": sigma2, "mu_e": mu_e}
        if "method" in changes:
            # The method comes with its settings.
            kept = {key: value for key, value in kept.items() if not is_setting_of_method(key)}
        return command(escaped_values(kept | self._model_keys | scale | changes) | {"replay": True})


def swept_labels(setting: Setting[RunConfig]) -> Keys:
    """The swept keys as columns: a number as it is, and anything else as it is typed."""
    return {key.removesuffix(".name"): label_of(value) for key, value in setting.swept.items()}


def label_of(value: object) -> object:
    if type(value) in (int, float):
        return value
    if isinstance(value, np.generic):
        return label_of(value.item())
    if isinstance(value, Fraction) or (isinstance(value, str) and (_RATIO.fullmatch(value) or loses_digits(value))):
        return float(Fraction(value))
    # An object from Python is labelled by its bare name.
    return re.sub(f'"?{FROM_PYTHON}(.*?)>"?', r"\1", written(as_list(value) if is_list(value) else value))


def method_columns(method: Method) -> Keys:
    """The numbers and words among a method's settings, with the defaults that are in force."""
    settings = plugins.settings_of(method.code) if isinstance(method, OwnMethod) else method.settings
    return _columns(method.name, settings)


def learner_columns(learner: Learner | None) -> Keys:
    """The same for a learner."""
    return _columns("learner", learner.settings) if learner else {}


def _columns(owner: str, settings: Mapping[str, object]) -> Keys:
    plain = {name: value for name, value in settings.items() if isinstance(value, numbers.Real | str)}
    return {f"{owner}.{name}": label_of(value) for name, value in plain.items()}


def points(settings: Iterable[Setting[Model]], least_size: int = 1, needs_noise: bool = True) -> Iterator[Point[Model]]:
    players = 0
    fittings = Fittings()
    last_keys: object = None
    sizes: Sizes = ()
    for cells, setting in enumerate(settings, 1):
        config = setting.config
        size_keys = config.profile if config.sizes is None else config.sizes
        if size_keys is not last_keys:
            last_keys, sizes = size_keys, _sizes(config, least_size)
        players += len(sizes)
        if cells > MAX_CELLS or players > MAX_PLAYERS_IN_ALL:
            raise InputError(
                f"the sweep is past the limit of {MAX_CELLS:,} cells, or of {MAX_PLAYERS_IN_ALL:,} players over "
                "all cells. Split it into several runs"
            )
        scale = (resolve_scale if needs_noise else scale_of_simulation)(config.r, config.sigma2, config.mu_e)
        task, learner = fittings.of(config.task, config.learner)
        yield Point(setting, task, sizes, scale, learner)


class Fittings:
    """Points often differ in one key alone, and setting up a learner can take a while, so recent ones are reused."""

    def __init__(self) -> None:
        self._recent: deque[tuple[object, object, Task, Learner | None]] = deque(maxlen=_FITTINGS_KEPT)

    def of(self, task_spec: object, learner_spec: object) -> tuple[Task, Learner | None]:
        for known_task, known_learner, task, learner in self._recent:
            if _same(known_task, task_spec) and _same(known_learner, learner_spec):
                return task, learner
        task = resolve_task(task_spec)
        learner = resolve_learner(learner_spec, task)
        self._recent.append((task_spec, learner_spec, task, learner))
        return task, learner


def _same(first: object, second: object) -> bool:
    if first is second or not (isinstance(first, dict) and isinstance(second, dict)):
        return first is second
    return first.keys() == second.keys() and all(first[key] is second[key] for key in first)


def with_settings(key: str, methods: object, by_method: dict[str, Keys]) -> list[object]:
    """The methods, each once for every combination of its swept settings. `by_method` has the `name.setting` keys."""
    entries = method_entries(methods)
    for name, settings in by_method.items():
        if name not in map(plugins.called, entries):
            raise InputError(f"{name}.{next(iter(settings))} applies only when {key} includes {name}")
    swept: list[object] = []
    for entry in entries:
        dotted = by_method.get(plugins.called(entry)) if by_method else None
        if dotted or isinstance(entry, Mapping):
            swept += [as_given(key, each) for each in variants(key, entry, dotted)]
        else:
            swept.append(entry)
    return swept


def _sizes(config: ModelConfig, least: int) -> Sizes:
    if config.sizes is not None:
        return check_sizes(config.sizes, least)
    name, params = plugins.split(config.profile)
    code = plugins.resolve("profile", name, PROFILES, params)
    return check_sizes(code() if name in PROFILES else plugins.invoke(f"profile {plugins.name_of(code)}", code))


def _dotted(group: str, entry: Keys) -> Keys:
    given = cast(Keys, as_given(group, entry))
    return {f"{group}.{key}": value for key, value in given.items() if value is not None}
