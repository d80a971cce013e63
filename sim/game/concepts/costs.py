"""What a partition costs, given every player's error."""

import math
import numbers
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

import numpy as np
from gmpy2 import mpq

from sim.support import plugins
from sim.support.checks import InputError, UsersFunction
from sim.support.exactness import exactly
from sim.support.identity import stored_as
from sim.support.numeric import Ratio, Vector, fraction


@stored_as("sim.game.costs", "weighted")
def weighted(errors: Vector, sizes: Vector) -> mpq | float:
    """Σ n_i·err_i / Σ n_i."""
    return (errors * sizes).sum() / sizes.sum()


@stored_as("sim.game.costs", "unweighted")
def unweighted(errors: Vector, sizes: Vector) -> mpq | float:
    return errors.sum() / len(errors)


@stored_as("sim.game.costs", "worst_off")
def worst_off(errors: Vector, sizes: Vector) -> mpq | float:
    return errors.max()


COSTS = {cost.__name__: cost for cost in (weighted, unweighted, worst_off)}


@stored_as("Cost")
@dataclass(frozen=True)
class Cost:
    """A function (errors, sizes) -> number. An `exact` one is handed fractions, and any other floats."""

    name: str
    code: UsersFunction
    exact: bool

    @property
    def is_own(self) -> bool:
        return self.code not in COSTS.values()

    @property
    def adds_up(self) -> bool:
        """Whether it is a sum over coalitions, which the fast searches need."""
        return self.code in (weighted, unweighted)

    @property
    def is_weighted(self) -> bool:
        """Whether it is the sum in which each error counts as often as its player has records."""
        return self.code is weighted

    def __call__(self, errors: Vector, sizes: Vector) -> mpq | float:
        if not self.is_own:
            return self.code(errors, sizes)
        if not self.exact:
            errors = errors.astype(float)
            sizes = sizes.astype(float)
        value = plugins.invoke(f"cost {self.name}", self.code, exactly(errors.copy()), exactly(sizes.copy()))
        number = float(plugins.checked(f"cost {self.name}", (), value))
        if number <= 0 and errors.min() >= 0:
            raise InputError(f"cost {self.name} returned {number:g}; a cost must be above 0, as prices are ratios")
        return fraction(value) if isinstance(value, numbers.Rational) else np.float64(number)


def resolve_cost(cost: object) -> Cost:
    if isinstance(cost, Cost):
        return cost
    code = plugins.resolve("cost", cost, COSTS)
    return Cost(plugins.name_of(code), code, code in COSTS.values() or plugins.flag_of(code, "exact"))


def ratio_of(top: Ratio | float, bottom: Ratio | float) -> Fraction | float:
    """One cost or error over another, exactly unless it is a float. Equal ones give 1, even if they are 0."""
    if top == bottom:
        return Fraction(1)
    if not bottom:
        return math.inf
    if isinstance(top, float) or isinstance(bottom, float):
        return cast(float, top) / cast(float, bottom)
    return fraction(top) / fraction(bottom)
