"""A user's task."""

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.learning.fit.estimators import OwnLearner
from sim.model.cell import Cell, check_rounding, refuse_exact_sampler, refuse_features, refuse_noise
from sim.model.learner import Learner
from sim.model.scale import Scale
from sim.model.task import Number, Task
from sim.support import plugins
from sim.support.checks import Floats, InputError, fraction, simplest


@dataclass(frozen=True)
class OwnTask(Task):
    """An object with `dim`, `draw`, `fit` and `loss`; and, for verdicts, `local_error` and `bias_unit`."""

    code: Any
    name: str
    dim: int

    def draw(self, rng: np.random.Generator, cell: Cell, player: int, theta: Floats, sd: Floats) -> Iterator[Floats]:
        who, n = f"task {self.name}: draw", cell.sizes[player]
        drawn = plugins.invoke(who, self.code.draw, rng, theta.T.copy(), n, sd * sd)
        if not isinstance(drawn, tuple) or len(drawn) != 2:
            raise InputError(f"{who} must return the pair (x, y)")
        x = plugins.checked(f"{who} (x)", (len(sd), n, self.dim), drawn[0])
        y = plugins.checked(f"{who} (y)", (len(sd), n), drawn[1])
        yield np.ascontiguousarray(np.dstack([x, y]).transpose(1, 2, 0))

    @property
    def learner(self) -> Learner:
        return OwnLearner(self.code.fit, f"task {self.name}: fit")

    def loss(self, cell: Cell, players: Sequence[int], models: Floats, theta: Floats) -> Floats:
        return np.array([self._loss(model.T, true.T) for model, true in zip(models, theta, strict=True)])

    def _loss(self, models: Floats, theta: Floats) -> Floats:
        """The user's code sees only the replicates that have a fit."""
        loss, who = np.full(len(models), np.nan), f"task {self.name}: loss"
        if len(fitted := np.flatnonzero(np.isfinite(models).all(axis=1))):
            loss[fitted] = plugins.call_on_replicates(who, (), lambda at: self.code.loss(models[at], theta[at]), fitted)
        return loss

    def check(self, cell: Cell) -> None:
        refuse_features(cell)
        refuse_noise(cell)
        refuse_exact_sampler(cell)
        check_rounding(cell, float(cell.scale.sigma2))

    @property
    def has_formula(self) -> bool:
        return hasattr(self.code, "local_error")

    def local_error(self, n: Any, mu_e: Any) -> Any:
        if np.ndim(n):
            found = {size: self.local_error(size, mu_e) for size in set(n)}
            return np.array([found[size] for size in n], dtype=n.dtype)
        if not (error := self._formula("local_error", type(mu_e), int(n), mu_e)):
            raise InputError(f"task {self.name}: local_error is 0 at n = {n}; it must be above 0")
        return error

    def bias_unit(self, scale: Scale, number: Number = float) -> Any:
        return self._formula("bias_unit", number, scale.sigma2)

    def _formula(self, name: str, number: Number, *given: Any) -> Any:
        who, code = f"task {self.name}: {name}", getattr(self.code, name)
        rough = (*given[:-1], float(given[-1]))
        exact = rough if number is float else (*given[:-1], fraction(given[-1]))
        value = plugins.invoke(who, plugins.call_exactly, code, exact, lambda: rough)
        if (plain := float(plugins.checked(who, (), value))) < 0:
            raise InputError(f"{who} returned {plain:g}; an error cannot be negative")
        return (
            plain
            if number is float
            else number(fraction(value) if isinstance(value, numbers.Rational) else simplest(plain))
        )
