"""A user's population: a function that draws all players' true parameters together."""

import inspect
import numbers
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from sim.model.distributions import stated_df
from sim.model.traits import traits_named_by
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, shown, suggestion
from sim.support.identity import stored_as
from sim.support.numeric import Floats

OF_THE_CELL = ("sizes", "sigma2", "mu_e", "r")
_FIRST = ("rng", "replicates", "players", "dim")
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_TRIAL_REPLICATES = 2**14
_REPLICATES_FOR_A_CENTRE = 256
_VALUES_AT_A_TIME = 2**20
# E[x⁴]/E[x²]² of Student's t with 5 degrees of freedom.
_MOST_KURTOSIS = 9

# θ (R, m, D), given a generator and R.
Draw = Callable[[np.random.Generator, int], Floats]


@stored_as("Population")
@dataclass(frozen=True)
class Population:
    """`code` has its settings bound. The random streams go by `name` alone."""

    name: str
    code: UsersFunction

    @property
    def who(self) -> str:
        return f"population {self.name}"

    @property
    def df(self) -> float | None:
        """The order from which its moments are infinite, if it says."""
        return stated_df(self.code, least=0)

    @property
    def columns(self) -> dict[str, object]:
        """Its name, and the numbers and words among its settings, with the defaults that are in force."""
        settings = plugins.settings_of(self.code).items()
        plain = {f"population.{name}": value for name, value in settings if isinstance(value, numbers.Real | str)}
        return {"population": self.name, **plain}

    def asks_for(self, traits: Collection[str]) -> list[str]:
        """The traits, and the settings of the cell, that it takes by name."""
        try:
            signature = plugins.signature(self.code)
            signature.bind_partial(*_FIRST)
        except (TypeError, ValueError):
            raise InputError(f"{self.who} must take ({', '.join(_FIRST)}) first, and then its settings") from None
        asked = traits_named_by(self.who, self.code, traits, len(_FIRST))
        for name, parameter in list(signature.parameters.items())[len(_FIRST) :]:
            has_value = parameter.default is not parameter.empty
            if name in OF_THE_CELL and has_value and parameter.default is not None:
                raise InputError(
                    f"the key {name} shadows the setting {name} of {self.who}. Rename the setting, or leave that "
                    "argument without a value, so that it gets the key"
                )
            if name in OF_THE_CELL:
                asked.append(name)
            elif not (has_value or name in asked or parameter.kind in _VARIADIC):
                known = [*OF_THE_CELL, *traits]
                raise InputError(
                    f"{self.who} asks for {name}, which has no value.{suggestion(name, known)} Give "
                    f"population.{name} or traits.{name}, or name one of {', '.join(known)}"
                )
        return asked

    def draw(self, rng: np.random.Generator, shape: tuple[int, int, int], named: Mapping[str, object]) -> Floats:
        return plugins.call(self.who, shape, partial(self.code, **named), rng, *shape)


def resolve_population(given: object) -> Population | None:
    """A function, its place, or `{"name": either, setting: …}`."""
    if given is None or (isinstance(given, Mapping) and not given):
        return None
    name, settings = plugins.split(given)
    is_code = plugins.is_place(name) if isinstance(name, str) else callable(name)
    code = plugins.resolve("population", name, {}, settings) if is_code else None
    if not callable(code):
        raise InputError(f"population must be a function ({', '.join(_FIRST)}), as file.py:name; not {shown(name)}")
    stated_df(code, least=0)
    return Population(plugins.name_of(code), code)


def looks_heavy_tailed(draw: Draw, coefficients: int) -> bool:
    """Whether, in a trial, some player's θ has a greater kurtosis than Student's t with 5 degrees of freedom.

    Its distance is taken from its own mean, and also from the other players', which a part that all share would hide.
    """
    rng = np.random.default_rng(0)

    def batches(replicates: int) -> Iterator[Floats]:
        length = max(1, _VALUES_AT_A_TIME // coefficients)
        for start in range(0, replicates, length):
            yield draw(rng, min(length, replicates - start))

    centre = sum(theta.sum(axis=0) for theta in batches(_REPLICATES_FOR_A_CENTRE)) / _REPLICATES_FOR_A_CENTRE
    moments = np.zeros(1)
    for theta in batches(_TRIAL_REPLICATES):
        own = theta - centre
        squares = (np.array([own, own - own.mean(axis=1, keepdims=True)]) ** 2).sum(axis=3)
        with np.errstate(over="ignore"):
            moments = moments + np.array([squares, squares**2]).sum(axis=2) / _TRIAL_REPLICATES
    second, fourth = moments
    # Players whose θ is the same still differ by rounding.
    varies = second > 1e-24 * (second.max() + np.square(centre).sum())
    return bool((varies & ~(fourth / _MOST_KURTOSIS / np.where(varies, second, 1) <= second)).any())
