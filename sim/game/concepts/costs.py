"""What a partition costs, given every player's error."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from sim.support import plugins
from sim.support.checks import InputError
from sim.support.identity import stored_as


@stored_as("sim.game.costs", "weighted")
def weighted(errors: Any, sizes: Any) -> Any:
    """Σ n_i·err_i / Σ n_i."""
    return (errors * sizes).sum() / sizes.sum()


@stored_as("sim.game.costs", "unweighted")
def unweighted(errors: Any, sizes: Any) -> Any:
    return errors.sum() / len(errors)


@stored_as("sim.game.costs", "worst_off")
def worst_off(errors: Any, sizes: Any) -> Any:
    return errors.max()


COSTS = {cost.__name__: cost for cost in (weighted, unweighted, worst_off)}


@stored_as("Cost")
@dataclass(frozen=True)
class Cost:
    """A function (errors, sizes) -> number. An `exact` one is handed fractions, and any other floats."""

    name: str
    code: Callable[[Any, Any], Any]
    exact: bool

    @property
    def adds_up(self) -> bool:
        """Whether it is a sum over coalitions, which the fast searches need."""
        return self.code in (weighted, unweighted)

    def __call__(self, errors: Any, sizes: Any) -> Any:
        if self.code is COSTS.get(self.name):
            return self.code(errors, sizes)
        if not self.exact:
            errors, sizes = errors.astype(float), sizes.astype(float)
        value = plugins.invoke(f"cost {self.name}", self.code, errors.copy(), sizes.copy())
        number = float(plugins.checked(f"cost {self.name}", (), value))
        if number <= 0:
            raise InputError(f"cost {self.name} returned {number:g}; a cost must be above 0, as prices are ratios")
        return value if isinstance(value, Fraction) else np.float64(number)


def resolve_cost(cost: Any) -> Cost:
    if isinstance(cost, Cost):
        return cost
    code = plugins.resolve("cost", cost, COSTS)
    return Cost(plugins.name_of(code), code, code in COSTS.values() or bool(getattr(code, "exact", False)))
