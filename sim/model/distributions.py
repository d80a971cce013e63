"""Distributions of mean 0 and variance 1, for true parameters and for noise."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sim.model.scipy_distributions import SciPyDistribution, is_scipys, resolve_scipys
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, choice, real, shown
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
NOISE_VARIANCES = ("constant", "uniform", "exponential")
# A z test on squared errors needs tails no heavier than those of Student's t with so many degrees of freedom.
LEAST_DF = 5


@stored_as("Shape")
@dataclass(frozen=True)
class Distribution:
    """A standardised distribution whose tails are like those of Student's t with `df` degrees of freedom."""

    name: str = "normal"
    df: float = math.inf
    code: UsersFunction | None = None

    @property
    def is_normal(self) -> bool:
        return self.code is None and self.name == "normal"

    @property
    def label(self) -> str:
        shows_df = math.isfinite(self.df) and not isinstance(self.code, SciPyDistribution)
        return f"{self.name}({self.df:g})" if shows_df else self.name

    def draw(self, rng: np.random.Generator, size: Size) -> Floats:
        if self.code is None:
            return _DRAWS[self.name](rng, size, self.df)
        return plugins.call(f"distribution {self.name}", size, self.code, rng, size)


def resolve_distribution(key: str, given: object, df: object = None) -> Distribution:
    """One by name, one of SciPy's, or a user's function (rng, size) -> draws; each perhaps with its settings."""
    if isinstance(given, Distribution):
        return given
    name, settings = _with_settings(given)
    if df is not None:
        settings["df"] = df
    code = plugins.resolve(key, name, {name: Distribution(name) for name in DISTRIBUTIONS})
    if is_scipys(code):
        return _standardised(key, resolve_scipys(key, code, settings))
    is_student = isinstance(code, Distribution) and code.name == "student_t"
    if "df" in settings and not is_student:
        raise InputError(f"{key}.df applies to {key}=student_t alone")
    if isinstance(code, Distribution):
        degrees = real(f"{key}.df", settings.pop("df", 10)) if is_student else math.inf
        _refuse_settings(key, code.name, settings)
        if degrees <= 2:
            raise InputError(f"{key}.df must be above 2, or Student's t has no variance; it is {degrees:g}")
        return Distribution(code.name, degrees)
    if not callable(code):
        raise InputError(
            f"{key} {plugins.name_of(code)} is neither a function (rng, size) nor a frozen distribution of one "
            "variable, such as scipy.stats.beta(8, 2)"
        )
    if settings:
        code = plugins.resolve(key, name, {}, settings)
    own = Distribution(plugins.name_of(code), stated_df(code, least=2) or math.inf, code)
    _check_standardised(key, own)
    return own


def resolve_noise_variance(given: object) -> tuple[str, SciPyDistribution | None]:
    """Its name; and the distribution, if it is one of SciPy's."""
    key = "noise_variance"
    name, settings = _with_settings(given)
    code = plugins.load(key, name) if isinstance(name, str) and plugins.is_place(name) else name
    if not is_scipys(code):
        built_in = choice(key, name, NOISE_VARIANCES)
        _refuse_settings(key, built_in, settings)
        return built_in, None
    levels = resolve_scipys(key, code, settings)
    if levels.least < 0:
        raise InputError(f"{key} {levels.label} can be negative, which a variance cannot")
    _standardised(key, levels)
    return levels.label, levels


def stated_df(code: object, least: float) -> float | None:
    """The attribute `df` of a user's function."""
    stated = plugins.attribute(code, "df")
    if stated is None:
        return None
    if isinstance(stated, bool) or not isinstance(stated, numbers.Real) or not float(stated) > least:
        raise InputError(f"{plugins.name_of(code)}.df must be a number above {least:g}, not {shown(stated)}")
    return float(stated)


def _with_settings(given: object) -> tuple[object, dict[str, object]]:
    name, settings = plugins.split(given)
    return name, {setting: value for setting, value in settings.items() if value is not None}


def _refuse_settings(key: str, name: str, settings: dict[str, object]) -> None:
    if settings:
        raise InputError(f"{key}.{min(settings)} does not apply to {key}={name}")


@lru_cache(maxsize=256)
def _standardised(key: str, scipys: SciPyDistribution) -> Distribution:
    distribution = Distribution(scipys.label, scipys.df, scipys)
    _check_standardised(key, distribution)
    return distribution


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
