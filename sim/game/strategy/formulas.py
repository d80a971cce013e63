"""Losses from the closed forms: each player's error in the grand coalition, plus its effort."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
from gmpy2 import mpq

from sim.game.strategy.losses import ExactLosses
from sim.game.strategy.menu import SIZES, ByAction, Menu
from sim.learning.methods.expected import check_formulas
from sim.model.cell import Task
from sim.model.fits import INFINITE_ABOVE, UNINFORMED
from sim.model.method import Method
from sim.model.partition import all_together
from sim.model.scale import Scale
from sim.model.traits import OFFSETS, PRIVACY, Particulars
from sim.model.weights import Weighting
from sim.support.checks import exact
from sim.support.exactness import ROUNDING, Rounding
from sim.support.numeric import Arithmetic, Floats, Ints, NumberType, Objects, Vector, fraction
from sim.theory.errors import as_array, errors_with_empty

_NUMBERS: tuple[NumberType[Arithmetic], ...] = (float, mpq)


def losses_from_formulas(
    menu: Menu, scale: Scale, task: Task, method: Method, noise_factors: Sequence[float] | None
) -> ExactLosses:
    sizes, traits = menu.players_at(menu.farthest)
    possible = {int(n) for own in menu.actions for n in own} if menu.chosen == SIZES else set(sizes)
    check_formulas(task, method, tuple(possible - {0}) or (task.least_size,), traits)
    if method.weighting is None:
        return TheoremLosses(menu, scale, task, noise_factors, method)
    return WeightingLosses(menu, scale, task, noise_factors, method.weighting)


class _ActionTable:
    """A number for each action of each player, to be looked up for many choices at once."""

    def __init__(self, values: ByAction) -> None:
        self.values = values
        self._arrays = {number: [as_array(own, number) for own in values] for number in _NUMBERS}

    def at(self, choices: Ints, number: NumberType[Arithmetic]) -> Vector:
        """[player, choice]."""
        return np.array([own[places] for own, places in zip(self._arrays[number], choices.T, strict=True)])


class FormulaLosses(ExactLosses):
    def __init__(self, menu: Menu, scale: Scale, task: Task, noise_factors: Sequence[float] | None) -> None:
        self._menu = menu
        self._scale = scale
        self._task = task
        self._sizes = self._by_action(SIZES, tuple(map(Fraction, menu.sizes)))
        factors = [exact("noise_spread", factor) for factor in noise_factors or [1] * len(menu.sizes)]
        local_error = cache(self._local_error)
        pairs = zip(factors, self._sizes.values, strict=True)
        self._local_errors = _ActionTable(tuple(tuple(factor * local_error(n) for n in own) for factor, own in pairs))
        self._efforts = _ActionTable(menu.efforts)
        self.magnitude = float(max(abs(effort) for own in menu.efforts for effort in own))

    @abstractmethod
    def _errors(self, choices: Ints, number: NumberType[Arithmetic]) -> Vector:
        """[player, choice], in this type of number."""

    def numbers(self, choices: Ints) -> Floats:
        return np.asarray(self._errors(choices, float) + self._efforts.at(choices, float)).T

    def exactly(self, choices: Ints) -> Objects:
        return np.asarray(self._errors(choices, mpq) + self._efforts.at(choices, mpq)).T

    def tie_order(self, choices: Ints) -> Ints:
        """The most even choice comes first, as it misleads least about who must do the work."""
        order = super().tie_order(choices)
        spread = _ActionTable(self._menu.actions).at(choices[order], float).var(axis=0)
        return order[np.argsort(spread.astype(np.float32), kind="stable")]

    def _local_error(self, n: Fraction) -> Fraction:
        if not n:
            return Fraction(UNINFORMED) ** 2
        return fraction(self._task.local_error(as_array([n], Fraction), self._scale.mu_e)[0])

    def _by_action(self, trait: str, given: Sequence[Fraction]) -> _ActionTable:
        menu = self._menu
        if trait == menu.chosen:
            return _ActionTable(menu.actions)
        return _ActionTable(tuple((value,) * len(own) for value, own in zip(given, menu.actions, strict=True)))


class WeightingLosses(FormulaLosses):
    """The papers' methods, for many choices at once."""

    def __init__(
        self, menu: Menu, scale: Scale, task: Task, noise_factors: Sequence[float] | None, weighting: Weighting
    ) -> None:
        super().__init__(menu, scale, task, noise_factors)
        self._weighting = weighting
        _, self._farthest = menu.players_at(menu.farthest)
        self._traits = {name: self._by_action(name, values) for name, values in menu.traits.by_name.items()}
        # The others' mean offset less a player's own may cancel.
        self.magnitude += float(max(map(abs, self._farthest.by_name.get(OFFSETS, [Fraction(0)]))) ** 2)

    def _errors(self, choices: Ints, number: NumberType[Arithmetic]) -> Vector:
        trace, total = (number(loss or Fraction(0)) for loss in self._task.unit_losses())
        given = Particulars(offset_unit=total)
        if self._farthest.has(PRIVACY):
            given = replace(given, sent=self._traits[PRIVACY].at(choices, number) * trace)
        if self._farthest.has(OFFSETS):
            given = replace(given, offsets=self._traits[OFFSETS].at(choices, number))
        n = self._sizes.at(choices, number)
        local_errors = self._local_errors.at(choices, number)
        return errors_with_empty(self._weighting, n, local_errors, self._task.bias_unit(self._scale, number), given)


class TheoremLosses(FormulaLosses):
    """Any method's theorem, for one choice at a time."""

    most_choices = 100_000
    kind = "a method of your own"

    def __init__(
        self, menu: Menu, scale: Scale, task: Task, noise_factors: Sequence[float] | None, method: Method
    ) -> None:
        super().__init__(menu, scale, task, noise_factors)
        self._method = method.at(scale, task)
        self._rounding = Rounding()
        self._known: dict[tuple[int, ...], list[mpq | float]] = {}

    def _errors(self, choices: Ints, number: NumberType[Arithmetic]) -> Vector:
        """The floats are rounded from fractions, as a user's formula may lose any number of digits."""
        rows = [self._errors_at(tuple(choice)) for choice in choices.tolist()]
        return np.array(rows, dtype=float if number is float else object).T

    def _errors_at(self, choice: tuple[int, ...]) -> list[mpq | float]:
        if choice not in self._known:
            self._known[choice] = self._worked_out(choice)
        return self._known[choice]

    def _worked_out(self, choice: tuple[int, ...]) -> list[mpq | float]:
        sizes, traits = self._menu.players_at(choice)
        if not any(sizes):
            return [math.inf] * len(sizes)
        local_errors = self._local_errors.at(np.array([choice]), mpq)[:, 0]
        bias = self._task.bias_unit(self._scale, mpq)
        given = self._task.particulars(traits, mpq)
        errors = self._method.errors(all_together(len(sizes)), as_array(sizes, mpq), local_errors, bias, given)
        if any(isinstance(error, float) for error in errors):
            self.floats_decide = True
            self.margin = ROUNDING / 2
        read = list(map(self._rounding.read, errors))
        return read if all(sizes) else list(map(_in_the_limit, read))


def _in_the_limit(error: mpq) -> mpq | float:
    """The limit of an error, as the vast local errors of the players without records go to infinity."""
    return math.inf if error > INFINITE_ABOVE else mpq(fraction(error).limit_denominator(10**20))


def total_at_equilibrium(players: int, mu_e: float, sigma2: float, effort: float) -> float:
    """How many records N, as a real number, m equal players collect under uniform federation at an effort of c each.

    The symmetric equilibrium solves c = μ_e/N² + 2σ²·(m − 1)/(m·N). With σ² = 0 this is the setting of Chen, Zhu and
    Kandasamy, *Mechanism Design for Collaborative Normal Mean Estimation*, NeurIPS 2023.
    """
    pull = sigma2 * (players - 1) / players
    return (pull + math.sqrt(pull**2 + effort * mu_e)) / effort


def total_at_optimum(players: int, mu_e: float, effort: float) -> float:
    """N = √(m·μ_e/c), at any σ²."""
    return math.sqrt(players * mu_e / effort)
