"""Call a user's function for a list of numbers, which stay exact if its arithmetic does."""

import math
import numbers
from collections.abc import Mapping
from fractions import Fraction
from functools import partial

import numpy as np

from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, exact_setting, is_list, raise_if_interrupted, shown
from sim.support.exactness import exactly

# A float, a whole number or a fraction, as a user's function returned it.
Returned = float | Fraction


class NumbersFunction:
    """`code(first, **named)` gives `count` numbers. `named` holds fractions, and arrays of them.

    It is handed those, and its float settings as fractions, if it gives fractions back. Otherwise it is handed
    floats, which is far quicker.
    """

    def __init__(
        self, who: str, code: UsersFunction, named: Mapping[str, object], may_be_infinite: bool = False
    ) -> None:
        self._who = who
        self._may_be_infinite = may_be_infinite
        settings = exact_settings(plugins.settings_of(code))
        self._in_fractions = partial(code, **settings | {name: _in_fractions(value) for name, value in named.items()})
        self._in_floats = partial(code, **{name: _in_floats(value) for name, value in named.items()})
        self.takes_fractions = True

    def settle_on(self, samples: list[object]) -> None:
        """Choose between fractions and floats, by trying both on these first arguments."""
        try:
            for first in samples:
                self._in_floats(first)
        except plugins.FAULTS as error:
            raise_if_interrupted(error)
            return
        try:
            returned = [value for first in samples for value in self._in_fractions(first)]
        except plugins.FAULTS as error:
            raise_if_interrupted(error)
            returned = []
        self.takes_fractions = any(isinstance(value, numbers.Rational) for value in returned)

    def __call__(self, first: object, count: int) -> list[Returned]:
        try:
            if self.takes_fractions:
                returned = plugins.call_exactly(partial(self._in_fractions, first), partial(self._in_floats, first))
            else:
                returned = self._in_floats(first)
        except plugins.FAULTS as error:
            raise_if_interrupted(error)
            raise self._fault(first, f"raised {type(error).__name__}: {error}") from error
        if type(returned) is np.ndarray and returned.dtype == float and returned.shape == (count,):
            values: list[Returned] = returned.tolist()
            if math.isfinite(sum(values)):
                return values
        return self._checked(first, count, returned)

    def _checked(self, first: object, count: int, returned: object) -> list[Returned]:
        if not is_list(returned) or isinstance(returned, set | frozenset):
            raise self._fault(first, f"returned {shown(returned)}; it must return a list of {count} numbers")
        values = list(returned)
        if len(values) != count:
            raise self._fault(
                first, f"returned {len(values)} numbers; it must return {count}, one for each player there"
            )
        for value in values:
            if isinstance(value, bool) or not isinstance(value, numbers.Real):
                raise self._fault(first, f"returned {shown(value)}, which is not a number")
            if not math.isfinite(value) and not (self._may_be_infinite and value == math.inf):
                raise self._fault(first, f"returned {'NaN' if math.isnan(value) else value}, which is no finite number")
        return values

    def _fault(self, first: object, what: str) -> InputError:
        return InputError(f"{self._who}, for {shown(first)}, {what}")


def exact_settings(settings: Mapping[str, object]) -> dict[str, object]:
    """A function's settings, with each float as the fraction that was typed."""
    return {name: exactly(exact_setting(name, value)) for name, value in settings.items()}


def _in_fractions(value: object) -> object:
    handed = exactly(value)
    if isinstance(handed, np.ndarray):
        handed.flags.writeable = False
    return handed


def _in_floats(value: object) -> object:
    if isinstance(value, np.ndarray):
        rounded = value.astype(float)
        rounded.flags.writeable = False
        return rounded
    return float(value) if isinstance(value, Fraction) else value
