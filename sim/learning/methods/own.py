"""A user's method: a function of a coalition's `Members`, with its settings and perhaps its theorem."""

import dataclasses
import functools
import inspect
import itertools
import math
import numbers
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from sim.learning.methods.theorems import ATTRIBUTES, FIRST_THREE, Theorem
from sim.model.cell import Cell, Learner, Task
from sim.model.fits import Consumes, Fit, LocalFits, Records
from sim.model.method import Form, Method, Relation, Stage
from sim.model.partition import Coalition
from sim.model.scale import Scale
from sim.model.traits import OFFSETS, Particulars, Traits, traits_named_by
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction
from sim.support.exact_calls import exact_settings
from sim.support.exactness import exactly
from sim.support.identity import digest
from sim.support.labels import setting_text, settings_label
from sim.support.numeric import Floats, Ints, Vector, fraction
from sim.theory.weights import CLOSED_FORM

MAX_ROUNDS = 10_000
_LONGEST_SETTING = 60
_DRAWS_A_VALUE = 2
_ENDED = object()


@dataclass(frozen=True)
class Members:
    """One coalition, as a user's method sees it, over R replicates.

    In `study=evaluate` a model's predictions are its estimate: R is the test rows, and D is 1 or the classes.

    Attributes
    ----------
    sizes : ndarray (m,)
    estimates : ndarray (R, m, D)
        The local estimates. One of least squares is NaN where its error is infinite, at D − 1 to D + 1 records.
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


def consumed_by(who: str, code: UsersFunction) -> Consumes:
    """What the attribute `consumes` of a user's function asks for."""
    asked = str(plugins.attribute(code, "consumes", "estimates")).upper()
    if asked not in Consumes.__members__:
        raise InputError(f"{who}: `consumes` must be estimates, statistics or records")
    return Consumes[asked]


def members_in(
    cell: Cell, fits: LocalFits, members: list[int], consumes: Consumes, use: str
) -> Callable[[Ints], Members]:
    """A coalition as a user's function sees it, in any of the replicates. `use` keys its random stream."""
    estimates = fits.estimates[members].transpose(2, 0, 1)
    sums = []
    if consumes >= Consumes.STATISTICS:
        sums = [np.moveaxis(part, -1, 0) for part in fits.statistics(members)[:2]]

    def seen_in(replicates: Ints) -> Members:
        gram, moment = [part[replicates] for part in sums] or (None, None)
        records = None
        if consumes == Consumes.RECORDS:
            records = [Records(x[replicates], y[replicates]) for x, y in fits.records_of(members)]
        assert fits.stream is not None
        traits = cell.traits.of(members).arrays()
        rng = fits.stream([use, members])
        return Members(
            cell.sizes_of(members), estimates[replicates], gram, moment, records, tuple(members), traits, rng
        )

    return seen_in


@dataclass(frozen=True)
class OwnMethod(Method):
    """`code` has its settings bound. `copy` tells apart methods that would otherwise be labelled alike.

    One that yields its models stands for its last round, or else for one `round` of so many `rounds`. Its formula is
    its first theorem, or else the `chosen` one, which may ask for what is `known` of the cell.
    """

    code: UsersFunction
    name: str
    copy: int = dataclasses.field(default=1, compare=False)
    round: int | None = None
    rounds: int | None = None
    run_key: str = dataclasses.field(default="", compare=False)
    chosen: Form | None = None
    known: Mapping[str, object] | None = dataclasses.field(default=None, compare=False)

    slow: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not callable(self.code):
            raise InputError(f"{self._who} is not a function of a coalition's members")
        if self.name in CLOSED_FORM:
            raise InputError(f"{self._who} is your own but bears a built-in name; rename it")
        consumed_by(self._who, self.code)
        plugins.flag_of(self.code, "alone")
        for attribute in ATTRIBUTES.values():
            plugins.function_of(self.code, attribute)

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        estimates = fits.estimates[members].transpose(2, 0, 1)
        seen_in = members_in(cell, fits, members, self.consumes, "method")
        with _telling_of_unmade(fits, members):
            models = self.models(estimates, seen_in, fits.complete(members))
        return Fit(models.transpose(1, 2, 0), fits.any_unconverged(members))

    def models(self, estimates: Floats, seen_in: Callable[[Ints], Members], fitted: Ints | None = None) -> Floats:
        """The models [replicate, member, coefficient]. The code sees only the replicates in which all have a fit."""

        def models_of(replicates: Ints) -> object:
            returned = self._called(seen_in(replicates))
            return deque(_counted(returned), maxlen=1).pop() if inspect.isgenerator(returned) else returned

        models = np.full(estimates.shape, np.nan)
        if fitted is None:
            fitted = np.flatnonzero(np.isfinite(estimates).all(axis=(1, 2)))
        if len(fitted):
            models[fitted] = plugins.call_on_replicates(self._who, models.shape[1:], models_of, fitted)
        return models

    def trained(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Iterator[Fit]:
        estimates = fits.estimates[members]
        fitted = fits.complete(members)
        unconverged = fits.any_unconverged(members)
        if not len(fitted):
            yield from [Fit(np.full(estimates.shape, np.nan), unconverged)] * (self.rounds or 1)
            return
        seen = members_in(cell, fits, members, self.consumes, "method")(fitted)
        shape = seen.estimates.shape
        yielded = _counted(plugins.invoke(self._who, self._called, seen))
        for number in itertools.count(1):
            who = f"{self._who}, in round {number},"
            returned = plugins.invoke(who, next, yielded, _ENDED)
            if returned is _ENDED and self.rounds is None:
                return
            if returned is _ENDED:
                raise self._uneven(f"{number - 1:,}")
            with _telling_of_unmade(fits, members):
                models = plugins.checked(who, shape, returned).transpose(1, 2, 0)
            if number == self.rounds and plugins.invoke(who, next, yielded, _ENDED) is not _ENDED:
                raise self._uneven("more")
            if len(fitted) < estimates.shape[2]:
                with_gaps = np.full(estimates.shape, np.nan)
                with_gaps[:, :, fitted] = models
                models = with_gaps
            yield Fit(models, unconverged)

    @property
    def yields_rounds(self) -> bool:
        code = inspect.unwrap(self._bare_code)
        return any(map(inspect.isgeneratorfunction, (self._bare_code, code, type(code).__call__)))

    @property
    def stage(self) -> Stage | None:
        return None if self.round is None else Stage(id(self.code), self.round)

    def in_rounds(self, rounds: int) -> list[Method]:
        """A method for each of its rounds. Its code is read once for all their keys."""
        key = self.key
        return [dataclasses.replace(self, round=k + 1, rounds=rounds, run_key=key) for k in range(rounds)]

    def effort(self, cell: Cell) -> int:
        """A guess: a round passes a few times over what the method consumes."""
        dim = cell.task.dim
        values = len(cell.sizes) * dim * (dim if self.consumes else 1)
        return (self.round or 0) * _DRAWS_A_VALUE * (cell.draws if self.consumes == Consumes.RECORDS else values)

    def _called(self, seen: Members) -> Any:
        return self.code(seen, **{name: seen.traits[name] for name in self._traits_by_name(seen.traits)})

    def _uneven(self, count: str) -> InputError:
        return plugins.PluginError(
            f"{self._who} yielded {self.rounds:,} rounds in a trial, and {count} now. Each round has a row, so it must "
            "always yield as many; once it has converged, yield its last models again"
        )

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return self.consumes

    @property
    def consumes(self) -> Consumes:
        return consumed_by(self._who, self.code)

    @property
    def may_lack_fits(self) -> bool:
        return self.consumes > Consumes.ESTIMATES

    @property
    def acts_alone(self) -> bool:
        return plugins.flag_of(self.code, "alone")

    def check_traits(self, task: Task, traits: Traits) -> None:
        super().check_traits(task, traits)
        self._traits_by_name(traits.by_name)

    def _traits_by_name(self, names: Collection[str]) -> list[str]:
        return traits_named_by(self._who, self.code, names, 1) if names else []

    @property
    def key(self) -> str:
        if self.round is not None:
            return f"{self.run_key}/round/{self.round}"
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
        return bool(self._theorems)

    @property
    def form(self) -> Form:
        return self.chosen or Form(next(iter(self._theorems), Relation.EQUAL))

    def at(self, scale: Scale, task: Task) -> "OwnMethod":
        known = {"mu_e": scale.mu_e, "sigma2": scale.sigma2, "r": scale.exact_r, "dim": task.dim, "correlation": 0}
        return dataclasses.replace(self, known=known)

    def theorems(self, cell: Cell, deltas: Sequence[float], learner: Learner | None = None) -> list[Method]:
        of_population = _numbers(plugins.settings_of(cell.population.code) if cell.population else {})
        of_learner = _numbers(learner.settings if learner else {})
        of_cell = {**(self.at(cell.scale, cell.task).known or {}), "correlation": cell.correlation}
        known = of_population | of_learner | of_cell
        ambiguous = sorted(of_population.keys() & of_learner.keys())
        forms = []
        for relation, theorem in dataclasses.replace(self, known=known)._theorems.items():
            if name := next(filter(theorem.names, ambiguous), None):
                raise InputError(f"{theorem.who} asks for {name}, which the population and the learner both have")
            if relation is Relation.TAIL and "delta" in (*theorem.settings, *cell.traits.by_name):
                raise InputError(f"{theorem.who} gets the key delta, so no setting or trait can be called that")
            is_general = theorem.holds_everywhere(cell.traits.by_name)
            forms += [Form(relation, delta, is_general) for delta in (deltas if relation is Relation.TAIL else [None])]
        return [dataclasses.replace(self, chosen=form, known=known) for form in forms] or [self]

    def uncovered(self, given: Particulars) -> str | None:
        theorem = self._theorems[self.form.relation]
        if theorem.holds_everywhere(given.traits):
            return None
        if given.spanned is not None:
            return "fewer records than features"
        if given.clusters is not None and not theorem.names("correlation"):
            return "correlated parameters"
        if given.actual is not None:
            return "features that differ by site"
        if given.offsets is not None and not theorem.names(OFFSETS):
            return "offsets, which its theorem does not name"
        return None

    def symbolic_errors(self, n: object, e: object, b: object) -> Any:
        """Its theorem on any kind of array, such as one of z3's symbols."""
        theorem = self._theorems[self.form.relation]
        first, named = theorem.arguments(dict(zip(FIRST_THREE, (n, e, b), strict=True)), ())
        return theorem.code(*first, **exact_settings(named))

    def coalition_errors(self, members: Coalition, n: Vector, e: Vector, b: Any, given: Particulars) -> Vector:
        """Where the errors are fractions, the theorem gets all else as fractions too, so that ties are exact.

        What it returns as a float stays one, for the game to read by its `Rounding`.
        """
        form = self.form
        theorem = self._theorems[form.relation]
        traits = {name: given.traits[name] for name in traits_named_by(theorem.who, theorem.code, given.traits, 0)}
        of_row = {name: value for name, value in (("round", self.round), ("delta", form.delta)) if value is not None}
        offered = {**dict(zip(FIRST_THREE, (n, e, b), strict=True)), **(self.known or {}), **of_row, **traits}
        first, named = theorem.arguments(offered, given.traits)
        ours = offered.keys() - (theorem.settings.keys() - traits.keys())

        def in_floats() -> object:
            rounded = {name: _in_floats(value) if name in ours else value for name, value in named.items()}
            return for_each(theorem.code(*map(_in_floats, first), **rounded))

        def in_fractions() -> object:
            return for_each(theorem.code(*map(exactly, first), **exact_settings(in_exact)))

        def for_each(returned: Any) -> object:
            return [returned] * len(n) if isinstance(returned, numbers.Real) and not first else returned

        # Only a lower bound says nothing, and is still true, at 0 or below. With no noise, an error may be 0.
        least = -math.inf if form.relation is Relation.AT_LEAST else 0.0
        if e.dtype != object:
            return _checked(theorem.who, len(n), plugins.invoke(theorem.who, in_floats), least, self._has_noise)
        in_exact = {name: exactly(value) if name in ours else value for name, value in named.items()}
        returned = plugins.invoke(theorem.who, plugins.call_exactly, in_fractions, in_floats)
        pairs = zip(returned, _checked(theorem.who, len(n), returned, least, True).tolist(), strict=True)
        errors = [fraction(error) if isinstance(error, numbers.Rational) else rounded for error, rounded in pairs]
        return np.array(errors, dtype=object)

    @cached_property
    def _theorems(self) -> dict[Relation, Theorem]:
        """One that does not name `round` is about the method's last models."""
        settings = plugins.settings_of(self.code) | plugins.keywords_of(self.code)
        theorems = {
            relation: Theorem(f"{self._who}: {attribute}", code, settings, tuple(self.known or ()))
            for relation, attribute in ATTRIBUTES.items()
            if (code := self._attribute(attribute)) is not None
        }
        is_last = self.round == self.rounds
        return {relation: theorem for relation, theorem in theorems.items() if is_last or theorem.names("round")}

    @property
    def _has_noise(self) -> bool:
        return self.known is None or bool(self.known["mu_e"])

    @property
    def _who(self) -> str:
        return f"method {self.name}"

    @property
    def _bare_code(self) -> Any:
        code = self.code
        while isinstance(code, functools.partial):
            code = code.func
        return code

    @property
    def _state(self) -> dict[str, object]:
        """The numbers and texts that a callable object holds."""
        code = self._bare_code
        if inspect.isroutine(code):
            return {}
        state = code._asdict() if hasattr(code, "_asdict") else getattr(code, "__dict__", {})
        return {name: value for name, value in state.items() if isinstance(value, numbers.Real | str)}

    def _attribute(self, name: str, default: object = None) -> Any:
        return plugins.attribute(self.code, name, default)


@contextmanager
def _telling_of_unmade(fits: LocalFits, members: list[int]) -> Iterator[None]:
    try:
        yield
    except plugins.PluginError as error:
        if lacking := fits.unmade.intersection(members):
            note = f"Player {min(lacking)}'s estimate is NaN, as least squares has infinite error at its size"
            error.args = (f"{error}. {note}",)
        raise


def _counted(rounds: Iterator[object]) -> Iterator[object]:
    """What a user's generator yields, if that is at least one round and not too many."""
    count = 0
    for count, models in enumerate(rounds, 1):
        if count > MAX_ROUNDS:
            raise InputError(f"it has yielded over {MAX_ROUNDS:,} rounds, which is the limit. Does it ever end?")
        yield models
    if not count:
        raise InputError("it yields nothing; it must yield its models after each round")


def _numbers(settings: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in settings.items() if isinstance(value, numbers.Real)}


def _in_floats(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.astype(float)
    return value if type(value) is int else float(value)


def _checked(who: str, members: int, returned: object, least: float, has_noise: bool) -> Floats:
    errors = plugins.checked(who, (members,), returned)
    if errors.min() < least or (errors.min() == least and has_noise):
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
