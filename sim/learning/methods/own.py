"""A user's method: a function of a coalition's `Members`, with its settings and perhaps its theorem."""

import dataclasses
import functools
import inspect
import numbers
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sim.model.cell import Cell, Learner, Task
from sim.model.fits import Consumes, Fit, LocalFits, Records
from sim.model.method import Method
from sim.model.partition import Coalition
from sim.model.traits import OFFSETS, Particulars, Traits, traits_named_by
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction
from sim.support.exact_calls import exact_settings
from sim.support.exactness import Exact, exactly
from sim.support.identity import digest
from sim.support.labels import setting_text, settings_label
from sim.support.numeric import Floats, Ints, Vector, fraction
from sim.theory.weights import CLOSED_FORM

_LONGEST_SETTING = 60


@dataclass(frozen=True)
class Members:
    """One coalition, as a user's method sees it, over R replicates.

    In `study=evaluate` a model's predictions are its estimate: R is the test rows, and D is 1 or the classes.

    Attributes
    ----------
    sizes : ndarray (m,)
    estimates : ndarray (R, m, D)
        The local estimates.
    gram, moment : ndarray (R, m, D, D) and (R, m, D)
        XᵀX and Xᵀy, if the method consumes "statistics" or "records".
    records : list of (x, y)
        Each member's x (R, n, D) and y (R, n), if the method consumes "records".
    players : tuple of int
        The members' numbers among all players.
    traits : dict of ndarray (m,)
        Each trait's values for the members.
    rng : numpy.random.Generator
        For any draws of the method's own. It is keyed by the seed, the cell, the coalition and the replicates, so
        results repeat, the records' draws do not move, and all methods get the same numbers from it.
    """

    sizes: Floats
    estimates: Floats
    gram: Floats | None = None
    moment: Floats | None = None
    records: list[Records] | None = None
    players: tuple[int, ...] = ()
    traits: dict[str, Floats] = dataclasses.field(default_factory=dict)
    rng: np.random.Generator = dataclasses.field(default_factory=lambda: np.random.default_rng(0))


@dataclass(frozen=True)
class OwnMethod(Method):
    """`code` has its settings bound. `copy` tells apart methods that would otherwise be labelled alike."""

    code: UsersFunction
    name: str
    copy: int = dataclasses.field(default=1, compare=False)

    slow: ClassVar[bool] = True

    def __post_init__(self) -> None:
        who = f"method {self.name}"
        if not callable(self.code):
            raise InputError(f"{who} is not a function of a coalition's members")
        if self.name in CLOSED_FORM:
            raise InputError(f"{who} is your own but bears a built-in name; rename it")
        if self._consumed not in Consumes.__members__:
            raise InputError(f"{who}: `consumes` must be estimates, statistics or records")
        plugins.flag_of(self.code, "alone")
        for formula in ("theory", "bound"):
            plugins.function_of(self.code, formula)

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        estimates = fits.estimates[members].transpose(2, 0, 1)
        sums = []
        if self.consumes >= Consumes.STATISTICS:
            sums = [np.moveaxis(part, -1, 0) for part in fits.statistics(members)[:2]]

        def seen_in(replicates: Ints) -> Members:
            gram, moment = [part[replicates] for part in sums] or (None, None)
            records = None
            if self.consumes == Consumes.RECORDS:
                records = [Records(x[replicates], y[replicates]) for x, y in fits.records_of(members)]
            assert fits.stream is not None
            traits = cell.traits.of(members).arrays()
            rng = fits.stream(["method", members])
            sizes = cell.sizes_of(members)
            return Members(sizes, estimates[replicates], gram, moment, records, tuple(members), traits, rng)

        return Fit(self.models(estimates, seen_in).transpose(1, 2, 0), fits.any_unconverged(members))

    def models(self, estimates: Floats, seen_in: Callable[[Ints], Members]) -> Floats:
        """The models [replicate, member, coefficient]. The code sees only the replicates in which all have a fit."""

        def models_of(replicates: Ints) -> object:
            seen = seen_in(replicates)
            return self.code(seen, **{name: seen.traits[name] for name in self._traits_by_name(seen.traits)})

        models = np.full(estimates.shape, np.nan)
        fitted = np.flatnonzero(np.isfinite(estimates).all(axis=(1, 2)))
        if len(fitted):
            models[fitted] = plugins.call_on_replicates(f"method {self.name}", models.shape[1:], models_of, fitted)
        return models

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return self.consumes

    @property
    def consumes(self) -> Consumes:
        return Consumes[self._consumed]

    @property
    def acts_alone(self) -> bool:
        return plugins.flag_of(self.code, "alone")

    def check_traits(self, task: Task, traits: Traits) -> None:
        super().check_traits(task, traits)
        self._traits_by_name(traits.by_name)

    def _traits_by_name(self, names: Collection[str]) -> list[str]:
        return traits_named_by(f"method {self.name}", self.code, names, 1) if names else []

    @property
    def key(self) -> str:
        # Results under `alone = 1` are told from any that were stored without its being obeyed.
        is_one = self.acts_alone and self._attribute("alone") is not True
        return digest([self.code, self.name, *(["alone"] if is_one else [])])

    def settings_in(self, cell: Cell) -> dict[str, object]:
        settings = self._state | plugins.settings_of(self.code) | plugins.keywords_of(self.code)
        taken = {name: value for name, value in settings.items() if name not in cell.traits.by_name}
        return {name: _as_cell(value) for name, value in taken.items() if not name.startswith("_")}

    @property
    def label(self) -> str:
        settings = self._state | plugins.keywords_of(self.code)
        label = settings_label({name: _brief(value) for name, value in settings.items() if not name.startswith("_")})
        return f"{label} ({self.copy})".strip() if self.copy > 1 else label

    def has_formula(self, task: Task) -> bool:
        return self._theorem is not None

    @property
    def is_bounded(self) -> bool:
        return self._attribute("theory") is None and callable(self._attribute("bound"))

    def uncovered(self, given: Particulars) -> str | None:
        if given.clusters is not None:
            return "correlated parameters"
        if given.actual is not None:
            return "features that differ by site"
        if given.offsets is not None and OFFSETS not in plugins.signature(self._theorem).parameters:
            return "offsets, which its theorem does not name"
        return None

    @property
    def _theorem(self) -> Any:
        return self._attribute("bound" if self.is_bounded else "theory")

    def symbolic_errors(self, n: object, e: object, b: object) -> Any:
        """Its theorem on any kind of array, such as one of z3's symbols."""
        theory = self._theorem
        return theory(n, e, b, **exact_settings(self._theory_settings(theory)))

    def coalition_errors(self, members: Coalition, n: Vector, e: Vector, b: Any, given: Particulars) -> Vector:
        """Where the errors are fractions, the theorem gets its settings as fractions too, so that ties are exact.

        What it returns as a float stays one, for the game to read by its `Rounding`.
        """
        who = f"method {self.name}: {'bound' if self.is_bounded else 'theory'}"
        theory = self._theorem
        settings = self._theory_settings(theory)
        traits = {name: given.traits[name] for name in traits_named_by(who, theory, given.traits, 3)}

        def in_floats() -> object:
            rounded = {name: values.astype(float) for name, values in traits.items()}
            return theory(n.astype(float), e.astype(float), float(b), **settings | rounded)

        def in_fractions() -> object:
            named = exact_settings(settings) | {name: exactly(values) for name, values in traits.items()}
            return theory(exactly(n), exactly(e), Exact(fraction(b)), **named)

        if e.dtype != object:
            return _positive(who, len(n), plugins.invoke(who, in_floats))
        returned = plugins.invoke(who, plugins.call_exactly, in_fractions, in_floats)
        pairs = zip(returned, _positive(who, len(n), returned).tolist(), strict=True)
        errors = [fraction(error) if isinstance(error, numbers.Rational) else rounded for error, rounded in pairs]
        return np.array(errors, dtype=object)

    def _theory_settings(self, theory: UsersFunction) -> dict[str, object]:
        """The theorem's keywords. One that was left out has the method's default, which is what was simulated."""
        of_method = plugins.signature(self.code).parameters
        settings = {}
        for parameter in list(plugins.signature(theory).parameters.values())[3:]:
            for source in (parameter, of_method.get(parameter.name)):
                if source is not None and source.default is not source.empty:
                    settings[parameter.name] = source.default
        return settings | plugins.keywords_of(self.code)

    @property
    def _consumed(self) -> str:
        return str(self._attribute("consumes", "estimates")).upper()

    @property
    def _state(self) -> dict[str, object]:
        """The numbers and texts that a callable object holds."""
        code = self.code
        while isinstance(code, functools.partial):
            code = code.func
        if inspect.isroutine(code):
            return {}
        state = code._asdict() if hasattr(code, "_asdict") else getattr(code, "__dict__", {})
        return {name: value for name, value in state.items() if isinstance(value, numbers.Real | str)}

    def _attribute(self, name: str, default: object = None) -> Any:
        return plugins.attribute(self.code, name, default)


def _positive(who: str, members: int, returned: object) -> Floats:
    errors = plugins.checked(who, (members,), returned)
    if errors.min() <= 0:
        raise InputError(f"{who} returned {errors.min():g}; an expected error must be above 0")
    return errors


def _as_cell(value: object) -> object:
    if isinstance(value, numbers.Integral):
        return value
    return float(value) if isinstance(value, numbers.Real) else _brief(value)


def _brief(value: object) -> str:
    """A user's setting may be any object, such as a function or a large array."""
    if callable(value):
        return plugins.name_of(value)
    text = setting_text(value)
    return text if len(text) <= _LONGEST_SETTING else text[: _LONGEST_SETTING - 1] + "…"
