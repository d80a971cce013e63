"""Distributions of mean 0 and variance 1, for true parameters and for noise."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, real, shown
from sim.support.identity import stored_as
from sim.support.numeric import Floats

Size = tuple[int, ...]

_DRAWS: dict[str, Callable[[np.random.Generator, Size, float], Floats]] = {
    "normal": lambda rng, size, df: rng.standard_normal(size),
    "uniform": lambda rng, size, df: rng.uniform(-math.sqrt(3), math.sqrt(3), size),
    "laplace": lambda rng, size, df: rng.laplace(0, math.sqrt(0.5), size),
    "exponential": lambda rng, size, df: rng.standard_exponential(size) - 1,
    "student_t": lambda rng, size, df: rng.standard_t(df, size) * math.sqrt(1 - 2 / df),
}
DISTRIBUTIONS = tuple(_DRAWS)


@stored_as("Shape")
@dataclass(frozen=True)
class Distribution:
    """A standardised distribution whose moments are finite below the order `df`."""

    name: str = "normal"
    df: float = math.inf
    code: UsersFunction | None = None

    @property
    def is_normal(self) -> bool:
        return self.code is None and self.name == "normal"

    @property
    def label(self) -> str:
        return self.name if math.isinf(self.df) else f"{self.name}({self.df:g})"

    def draw(self, rng: np.random.Generator, size: Size) -> Floats:
        if self.code is None:
            return _DRAWS[self.name](rng, size, self.df)
        return plugins.call(f"distribution {self.name}", size, self.code, rng, size)


def resolve_distribution(key: str, given: object, df: object = None) -> Distribution:
    """A distribution by name, or a user's function (rng, size) -> draws. `df` belongs to Student's t."""
    if isinstance(given, Distribution):
        return given
    if isinstance(given, str) and given == "student_t":
        degrees = 10.0 if df is None else real(f"{key}.df", df)
        if degrees <= 2:
            raise InputError(f"{key}.df must be above 2, or Student's t has no variance; it is {degrees:g}")
        return Distribution(given, degrees)
    if df is not None:
        raise InputError(f"{key}.df applies to {key}=student_t alone")
    code = plugins.resolve(key, given, {name: Distribution(name) for name in DISTRIBUTIONS})
    if isinstance(code, Distribution):
        return code
    stated = plugins.attribute(code, "df", math.inf)
    if isinstance(stated, bool) or not isinstance(stated, numbers.Real) or not float(stated) > 2:
        raise InputError(f"{plugins.name_of(code)}.df must be a number above 2, not {shown(stated)}")
    own = Distribution(plugins.name_of(code), float(stated), code)
    _check_standardised(key, own)
    return own


def _check_standardised(key: str, given: Distribution) -> None:
    draws = given.draw(np.random.default_rng(0), (100, 1000)).ravel()
    for power, target in ((1, 0), (2, 1)):
        values = draws**power
        testable = given.df > 2 * power
        if testable and abs(values.mean() - target) > 8 * values.std() / math.sqrt(values.size) + 1e-9:
            raise InputError(
                f"{key} {given.name} must draw with mean 0 and variance 1, but {draws.size:,} draws had "
                f"mean {draws.mean():.3g} and variance {draws.var():.3g}"
            )
