"""A user's method: a function of a coalition's `Members`, with its settings and perhaps its theorem."""

import dataclasses
import functools
import inspect
import numbers
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sim.model.cell import Cell
from sim.model.fits import Consumes, Fit, LocalFits, Records
from sim.model.learner import Learner
from sim.model.method import Method
from sim.model.partition import Coalition
from sim.model.task import Task
from sim.support import plugins
from sim.support.checks import Floats, InputError, exact, fraction, simplest
from sim.support.identity import digest
from sim.theory.weights import CLOSED_FORM


@dataclass(frozen=True)
class Members:
    """One coalition, as a user's method sees it, over R replicates.

    Attributes
    ----------
    sizes : ndarray (m,)
    estimates : ndarray (R, m, D)
        The local estimates.
    gram, moment : ndarray (R, m, D, D) and (R, m, D)
        XᵀX and Xᵀy, if the method consumes "statistics" or "records".
    records : list of (x, y)
        Each member's x (R, n, D) and y (R, n), if the method consumes "records".
    """

    sizes: Floats
    estimates: Floats
    gram: Floats | None = None
    moment: Floats | None = None
    records: list[Records] | None = None


@dataclass(frozen=True)
class OwnMethod(Method):
    """`code` has its settings bound. `copy` tells apart methods that would otherwise be labelled alike."""

    code: Any
    name: str
    copy: int = dataclasses.field(default=1, compare=False)
    slow: ClassVar[bool] = True

    def __post_init__(self) -> None:
        who = f"method {self.name}"
        if not callable(self.code):
            raise InputError(f"{who} is not a function of a coalition's members")
        if self.name in CLOSED_FORM:
            raise InputError(f"{who} is your own but bears a built-in name; rename it")
        if str(self._attribute("consumes", "estimates")).upper() not in Consumes.__members__:
            raise InputError(f"{who}: `consumes` must be estimates, statistics or records")

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        """The user's function sees only the replicates in which every member has a fit."""
        estimates, needs = fits.estimates[members].transpose(2, 0, 1), self.needs(cell.task, learner)
        sums = [np.moveaxis(part, -1, 0) for part in fits.statistics(members)[:2]] if needs else []

        def models_of(at: Any) -> Any:
            seen = Members(cell.sizes_of(members), estimates[at], *(part[at] for part in sums))
            if needs == Consumes.RECORDS:
                seen = dataclasses.replace(seen, records=[Records(x[at], y[at]) for x, y in fits.records_of(members)])
            return self.code(seen)

        models = np.full(estimates.shape, np.nan)
        if len(fitted := np.flatnonzero(np.isfinite(estimates).all(axis=(1, 2)))):
            models[fitted] = plugins.call_on_replicates(f"method {self.name}", models.shape[1:], models_of, fitted)
        return Fit(models.transpose(1, 2, 0), fits.any_unconverged(members))

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return Consumes[str(self._attribute("consumes", "estimates")).upper()]

    @property
    def key(self) -> str:
        return digest([self.code, self.name])

    @property
    def label(self) -> str:
        settings = self._keywords
        if not inspect.isroutine(self._function):
            state = getattr(self._function, "_asdict", lambda: getattr(self._function, "__dict__", {}))()
            settings = {
                name: value for name, value in state.items() if isinstance(value, numbers.Real | str)
            } | settings
        words = [f"{name}={_written(value)}" for name, value in settings.items() if not name.startswith("_")]
        return " ".join(words + [f"({self.copy})"] * (self.copy > 1))

    def has_formula(self, task: Task) -> bool:
        return self._attribute("theory") is not None

    def coalition_errors(self, members: Coalition, n: Any, e: Any, b: Any) -> Any:
        """Where the errors are fractions, the theorem gets its settings as fractions too, so that ties are exact."""
        who, theory = f"method {self.name}: theory", self._attribute("theory")
        parameters = list(inspect.signature(theory).parameters.values())[3:]
        settings = {p.name: p.default for p in parameters if p.default is not p.empty}
        # A setting that was left out has the method's default, which is the one that was simulated.
        own = inspect.signature(self.code).parameters
        settings |= {
            p.name: own[p.name].default for p in parameters if p.name in own and own[p.name].default is not p.empty
        }
        settings |= self._keywords

        def rough() -> tuple[Any, ...]:
            return n.astype(float), e.astype(float), float(b), settings

        def call(sizes: Any, local: Any, bias: Any, keywords: dict[str, Any]) -> Any:
            return theory(sizes, local, bias, **keywords)

        if e.dtype != object:
            return self._positive(who, len(n), plugins.invoke(who, call, *rough()))
        typed = {name: exact(name, x) if type(x) is float and np.isfinite(x) else x for name, x in settings.items()}
        given = *(np.array(list(map(fraction, x)), dtype=object) for x in (n, e)), fraction(b), typed
        found = plugins.invoke(who, plugins.call_exactly, call, given, rough)
        checked = self._positive(who, len(n), found).tolist()
        pairs = zip(found, checked, strict=True)
        return np.array([x if isinstance(x, numbers.Rational) else simplest(plain) for x, plain in pairs], dtype=object)

    @staticmethod
    def _positive(who: str, members: int, found: Any) -> Floats:
        if (errors := plugins.checked(who, (members,), found)).min() <= 0:
            raise InputError(f"{who} returned {errors.min():g}; an expected error must be above 0")
        return errors

    @property
    def _function(self) -> Any:
        return self._wrappers[-1]

    @property
    def _keywords(self) -> dict[str, Any]:
        return {name: value for part in self._wrappers[-2::-1] for name, value in part.keywords.items()}

    @property
    def _wrappers(self) -> list[Any]:
        """The code, and what each `functools.partial` in it wraps."""
        found = [self.code]
        while isinstance(found[-1], functools.partial):
            found.append(found[-1].func)
        return found

    def _attribute(self, name: str, default: Any = None) -> Any:
        return next((getattr(part, name) for part in self._wrappers if hasattr(part, name)), default)


def _written(value: Any) -> str:
    if callable(value):
        return plugins.name_of(value)
    text = str(value).removesuffix(".0") if isinstance(value, float) else " ".join(str(value).split())
    return text if len(text) <= 60 else text[:59] + "…"
