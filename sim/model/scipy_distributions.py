"""SciPy's distributions, held as the name and the parameters that can be typed and stored."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.support import plugins
from sim.support.checks import InputError, real
from sim.support.identity import stored_as
from sim.support.labels import settings_label
from sim.support.numeric import Floats

PACKAGE = "scipy.stats."
_USUAL = {"loc": 0.0, "scale": 1.0}


class _Known(NamedTuple):
    """What SciPy says of a distribution. `kurtosis` is the excess over a normal's."""

    frozen: Any
    mean: float
    variance: float
    kurtosis: float


@stored_as("SciPy")
@dataclass(frozen=True)
class SciPyDistribution:
    """`code` is the family, where that is not the one of this name in `scipy.stats`."""

    family: str
    parameters: tuple[tuple[str, float], ...]
    code: Any = None

    @property
    def label(self) -> str:
        return f"{self.family}({settings_label(dict(self.parameters))})"

    @property
    def least(self) -> float:
        return float(_known(self).frozen.support()[0])

    @property
    def df(self) -> float:
        return _df_with(_known(self).kurtosis)

    @property
    def df_as_variance(self) -> float:
        """The `df` of normal noise whose variance is drawn from it."""
        known = _known(self)
        return _df_with(3 * known.variance / known.mean**2)

    def __call__(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        """Draws of mean 0 and variance 1."""
        known = _known(self)
        return np.asarray((known.frozen.rvs(size=size, random_state=rng) - known.mean) / math.sqrt(known.variance))

    def factors(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        """Draws scaled to a mean of 1."""
        known = _known(self)
        return np.asarray(known.frozen.rvs(size=size, random_state=rng) / known.mean)


def is_scipys(code: object) -> bool:
    """Whether it is a family of distributions, or a frozen one. This does not load SciPy."""
    return hasattr(getattr(code, "dist", code), "shapes") and hasattr(code, "rvs") and not isinstance(code, type)


def as_typed(value: Any) -> object:
    """A frozen distribution of `scipy.stats` as the keys that give it. Anything else stays as it is."""
    if not (is_scipys(value) and hasattr(value, "dist") and _is_in_package(value.dist)):
        return value
    return {"name": PACKAGE + value.dist.name, **_frozen_parameters(value)}


def resolve_scipys(key: str, given: Any, settings: Mapping[str, object]) -> SciPyDistribution:
    """A frozen distribution, or a family with these parameters, if it has a finite variance."""
    family = getattr(given, "dist", given)
    is_in_package = _is_in_package(family)
    name = family.name if is_in_package else plugins.name_of(family)
    values = {**(_frozen_parameters(given) if family is not given else {}), **settings}
    names = _parameter_names(family)
    if not set(names) - set(_USUAL) <= set(values) <= set(names):
        raise InputError(
            f"{key} {name} takes {', '.join(f'{key}.{each}' for each in names)}, and needs all but loc and scale; "
            f"it was given {', '.join(values) or 'none'}"
        )
    numbers = {each: real(f"{key}.{each}", values[each]) for each in names if each in values}
    parameters = tuple((each, x) for each, x in numbers.items() if x != _USUAL.get(each))
    distribution = SciPyDistribution(name, parameters, None if is_in_package else family)
    if math.isnan(distribution.least):
        raise InputError(f"{key} {distribution.label} has parameters that SciPy does not allow")
    known = _known(distribution)
    if known.variance == 0:
        raise InputError(f"{key} {distribution.label} never varies")
    if not (math.isfinite(known.mean) and 0 < known.variance < math.inf):
        raise InputError(f"{key} {distribution.label} has no finite variance, and the model needs one")
    return distribution


@lru_cache(maxsize=256)
def _known(distribution: SciPyDistribution) -> _Known:
    family = distribution.code or plugins.load("distribution", PACKAGE + distribution.family)
    frozen = family(**dict(distribution.parameters))
    with warnings.catch_warnings(action="ignore"):
        mean, variance, kurtosis = map(float, frozen.stats("mvk"))
    return _Known(frozen, mean, variance, kurtosis)


def _df_with(kurtosis: float) -> float:
    """The degrees of freedom of Student's t with this excess kurtosis, or 4 if it has none.

    None is below −2, but some of SciPy's formulas give such a value where the fourth moment is infinite.
    """
    if not kurtosis >= -2 - 1e-9:
        return 4.0
    return round(4 + 6 / kurtosis, 3) if kurtosis > 1e-6 else math.inf


def _is_in_package(family: Any) -> bool:
    from scipy import stats

    return type(getattr(stats, str(family.name), None)) is type(family)


def _parameter_names(family: Any) -> list[str]:
    shapes = (family.shapes or "").replace(",", " ").split()
    return [*shapes, "loc"] if hasattr(family, "pmf") else [*shapes, *_USUAL]


def _frozen_parameters(frozen: Any) -> dict[str, object]:
    values = dict(zip(_parameter_names(frozen.dist), frozen.args, strict=False)) | frozen.kwds
    return {name: x.item() if isinstance(x, np.generic) else x for name, x in values.items()}
