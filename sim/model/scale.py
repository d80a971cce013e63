"""The two variances of the model and their ratio r = μ_e/σ², held exactly."""

import math
from dataclasses import dataclass
from fractions import Fraction

from sim.support.checks import InputError, exact, listed, shown
from sim.support.identity import stored_as

MAX_CELLS = 100_000
DEFAULT_R = 10
_SMALLEST = Fraction(1, 10**50)
_LARGEST = Fraction(10**50)


@stored_as("Scale")
@dataclass(frozen=True)
class Scale:
    sigma2: Fraction
    mu_e: Fraction

    @property
    def r(self) -> float:
        return float(self.mu_e / self.sigma2) if self.sigma2 else math.inf

    @property
    def exact_r(self) -> Fraction | float:
        """r as a fraction, unless it is infinite."""
        return self.mu_e / self.sigma2 if self.sigma2 else math.inf


def resolve_scale(r: object = None, sigma2: object = None, mu_e: object = None) -> Scale:
    """The scale of a game or a formula, which needs noise."""
    scale = r if isinstance(r, Scale) else scale_of_simulation(r, sigma2, mu_e)
    if not scale.mu_e:
        raise InputError("mu_e must be above 0 here. Only study=validate, sim.simulate and sim.losses take mu_e=0")
    return scale


def scale_of_simulation(r: object = None, sigma2: object = None, mu_e: object = None) -> Scale:
    """The scale fixed by at most two of r, σ² and μ_e. r is 10 and σ² is 1 when nothing else fixes them."""
    if r is not None and sigma2 is not None and mu_e is not None:
        raise InputError("give at most two of r, sigma2 and mu_e: r = mu_e/sigma2 fixes the third")
    if mu_e is not None and exact("mu_e", mu_e) == 0:
        if r is not None or (sigma2 is not None and exact("sigma2", sigma2) == 0):
            raise InputError("mu_e=0 needs a sigma2 above 0, which is 1 by default, and no r")
        return Scale(_positive("sigma2", 1 if sigma2 is None else sigma2), Fraction(0))
    r = ratio_or_default(r, mu_e)
    if r is None:
        if sigma2 is not None and exact("sigma2", sigma2) == 0:
            return Scale(Fraction(0), _positive("mu_e", mu_e))
        return Scale(_positive("sigma2", 1 if sigma2 is None else sigma2), _positive("mu_e", mu_e))
    if _is_infinite(r):
        if mu_e is None:
            raise InputError("r=inf means sigma2=0, so it needs mu_e: give mu_e and leave out sigma2")
        return Scale(Fraction(0), _positive("mu_e", mu_e))
    ratio = _positive("r", r)
    if mu_e is not None:
        noise = _positive("mu_e", mu_e)
        return Scale(noise / ratio, noise)
    variance = Fraction(1) if sigma2 is None else _positive("sigma2", sigma2)
    return Scale(variance, ratio * variance)


def ratio_or_default(r: object, mu_e: object) -> object:
    return DEFAULT_R if r is None and mu_e is None else r


def check_ratio(key: str, values: object) -> None:
    for value in listed(key, values):
        if not _is_infinite(value):
            _positive(key, value)


def _is_infinite(value: object) -> bool:
    return str(value).lower() in ("inf", "infinity")


def _positive(key: str, value: object) -> Fraction:
    number = exact(key, value)
    if number <= 0:
        hint = ". To simulate records without noise, give mu_e=0" if key == "r" and not number else ""
        raise InputError(f"{key} must be above 0, not {shown(value)}{hint}")
    if not _SMALLEST <= number <= _LARGEST:
        raise InputError(f"{key} is {shown(value)}; the limits are 1e-50 and 1e50")
    return number
