"""The game on known errors: from formulas, or from a table."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar, Never

import numpy as np

from sim.game.base import BaseGame
from sim.game.concepts.answers import check_notion
from sim.game.concepts.costs import Cost, resolve_cost
from sim.game.errors.formulas import CellErrors, errors_from_formulas
from sim.game.errors.function import FunctionErrors, Loss, LossSpec, resolve_loss
from sim.game.errors.interface import Errors
from sim.game.errors.preferences import PreferenceSpec, Rules, make_rules, under
from sim.game.exact import ExactSolver, PlainSolver
from sim.game.measured import MeasuredGame
from sim.game.search.payments import Charges
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.learning.methods.catalogue import MethodSpec, resolve_method
from sim.learning.methods.expected import check_formulas
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.cell import Cell, Learner
from sim.model.checked_cell import spread_factors
from sim.model.partition import Partition
from sim.model.scale import Scale, resolve_scale
from sim.model.sizes import Sizes, check_sizes
from sim.model.traits import NO_TRAITS, Traits, TraitsSpec, make_traits
from sim.support.checks import Code, InputError, Numbers, Scalar, proportion, whole
from sim.support.numeric import fraction

if TYPE_CHECKING:
    import pandas as pd

    from sim.game.errors.table import ErrorTable


class Game(BaseGame[Never]):
    """A model-sharing game on known errors. Every comparison is exact.

    Parameters
    ----------
    sizes : list of int
        Each player's number of records. Players count from 0.
    r, sigma2, mu_e : number, optional
        At most two of them. A typed 0.1 is one tenth; fractions and texts such as "1/3" work too.
    method : "uniform", "coarse", "fine", "local", or your own with a `theory`
    task : "mean", "regression", a Regression, or your own with `local_error` and `bias_unit`
    cost : "weighted", "unweighted", "worst_off", or a function (errors, sizes) -> number
    noise_spread : number or list, optional
        Unequal noise: the last player's variance over the first's, or a factor for each.
    fee : number
        Added to what a player minimises, for each of its partners.
    max_size : int, optional
        The most members that a coalition may have.
    preference : Altruism, or a function (player, errors) -> number, optional
        What a player minimises, given each member's error as a fraction. Costs and fairness stay about errors,
        so the optimum does not move. For a loss of your own, use `from_function`.
    budget : int
        The steps after which a search gives up with a `LimitError`. The default is about a minute.
    traits : dict, optional
        Named numbers for your own code: one for all players, or one for each.
    privacy, offsets : number or list, optional
        The variance of the noise on each coefficient that a player sends, and the mean of its true coefficients.

    Notes
    -----
    A partition is "grand", "local" or lists of players. A notion is "rational", "nash", "individual", "core"
    or "strict_core". Among tied partitions, the one that groups the lowest indices comes first.
    """

    solver: ExactSolver
    _solver_class: ClassVar[type[ExactSolver]] = ExactSolver

    def __init__(
        self,
        sizes: Iterable[int],
        r: Scalar | Scale | None = None,
        sigma2: Scalar | None = None,
        mu_e: Scalar | None = None,
        *,
        method: MethodSpec = "uniform",
        task: TaskSpec = "mean",
        cost: Code = "weighted",
        noise_spread: Numbers | None = None,
        fee: Scalar = 0,
        max_size: int | None = None,
        preference: PreferenceSpec | None = None,
        budget: int = DEFAULT_BUDGET,
        traits: TraitsSpec | Traits | None = None,
        privacy: Numbers | None = None,
        offsets: Numbers | None = None,
    ) -> None:
        counts = check_sizes(sizes)
        chosen_method = resolve_method(method)
        scale = resolve_scale(r, sigma2, mu_e)
        chosen_task = resolve_task(task)
        chosen_traits = make_traits(len(counts), traits, privacy, offsets)
        check_formulas(chosen_task, chosen_method, counts, chosen_traits)
        noise_factors = spread_factors("noise_spread", noise_spread, len(counts))
        errors = errors_from_formulas(counts, scale, chosen_task, chosen_method, noise_factors, chosen_traits)
        # A search makes many thousands of games without rules.
        if (fee, max_size, preference) != (0, None, None):
            errors = under(make_rules(fee, max_size, preference, len(counts), traits=chosen_traits), errors)
        solver = self._solver_class(errors, resolve_cost(cost), _check_budget(budget))
        super().__init__(solver, chosen_method.name, chosen_task, scale)

    @staticmethod
    def from_table(
        table: "pd.DataFrame | str | os.PathLike[str]",
        *,
        cost: Code = "weighted",
        fee: Scalar = 0,
        max_size: int | None = None,
        preference: PreferenceSpec | None = None,
        alpha: float = 0.001,
        budget: int = DEFAULT_BUDGET,
        decimal: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> "Game | MeasuredGame":
        """The game on a table of errors, with a row for each member of each coalition that can form.

        Parameters
        ----------
        table : DataFrame or path
            The columns are `coalition` (its members' names joined by +), `player` and `error`. `n` gives the
            sizes, which are otherwise 1. With `repeat` the errors are measurements, paired by that column.
            Players are numbered as they first appear in `player`, and `.names` has their names.
        cost, fee, max_size, preference, budget
            As for `Game`.
        alpha : float
            With repeats, the chance that any comparison is decided wrongly.
        decimal, sheet, encoding : optional
            A file's decimal mark, sheet and encoding, where it leaves them open.

        Returns
        -------
        Game, or with repeats a measured game
        """
        from sim.game.errors.table import read_errors
        from sim.support.tables.files import make_format

        level = proportion("alpha", alpha)
        errors = read_errors(table, make_format(None, decimal, sheet, encoding))
        rules = make_rules(fee, max_size, preference, len(errors.sizes), errors.names)
        return game_on_table(errors, level, resolve_cost(cost), rules, budget)

    @staticmethod
    def from_function(
        loss: LossSpec,
        sizes: Iterable[int],
        r: Scalar | None = None,
        *,
        cost: Code = "weighted",
        traits: TraitsSpec | None = None,
        fee: Scalar = 0,
        max_size: int | None = None,
        preference: PreferenceSpec | None = None,
        budget: int = DEFAULT_BUDGET,
        **settings: object,
    ) -> "Game":
        """The game on a loss of your own, which may be negative.

        Parameters
        ----------
        loss : function
            It takes a coalition as a tuple of players, and returns a number for each member. If it names `sizes` or
            a trait, it gets that array for all players; and `r` likewise. If its arithmetic keeps fractions, it is
            handed fractions. Floats that it returns tie if they differ only by rounding, past their 13th digit.
        sizes, r, cost, traits, fee, max_size, preference, budget
            As for `Game`.
        **settings
            The function's other arguments.

        Returns
        -------
        Game
        """
        counts = check_sizes(sizes)
        chosen = resolve_loss(loss, settings)
        if r is not None and not chosen.names("r"):
            raise InputError(f"r does not apply, as {chosen.who} has no argument r")
        chosen_traits = make_traits(len(counts), traits)
        rules = make_rules(fee, max_size, preference, len(counts), traits=chosen_traits)
        scale = None if r is None else resolve_scale(r)
        return FunctionGame(chosen, counts, scale, chosen_traits, resolve_cost(cost), rules, budget)

    def __repr__(self) -> str:
        return f"Game({len(self.sizes)} players, r={self.r:g}, method={self.method!r}, cost={self.solver.cost.name!r})"

    def stable(self, notion: str = "individual") -> Iterator[Partition]:
        """Every stable partition, lazily; in tie order for up to 8 players."""
        chosen = check_notion(notion)
        self.solver.check_stable_search(chosen)
        return self.solver.stable(chosen)

    def charges(self) -> Charges:
        """Side payments that are proved to hold the optimum together, in fractions and for any number of players.

        They are for the mean task under uniform federation and the weighted cost, with no other setting.
        `least_core` takes any game of a few players.
        """
        known = self.source.known_charges() if self.solver.cost.is_weighted else None
        if known is None:
            raise InputError(
                "charges are proved only for the mean task under uniform federation and the weighted cost, with no "
                "noise_spread, fee, max_size or preference. least_core() takes any game of a few players"
            )
        amounts = np.array([fraction(amount) for amount in known])
        sizes = np.array(self.sizes, dtype=object)
        partition = self.optimal()
        shares = sizes * self.errors("local", exact=True) - amounts
        payments = sizes * self.errors(partition, exact=True) - amounts
        # Neighbours in size cancel each other's denominators, so any other order of adding is far slower.
        saving = sum(shares[np.argsort(self.sizes, kind="stable")], Fraction(0))
        return Charges(amounts, shares, saving, partition, payments)


class PlainGame(Game):
    """The same game, solved with no shortcut. It confirms a counterexample before that is reported."""

    _solver_class = PlainSolver


class TableGame(Game):
    """A `Game` on errors that are given, and come from no formula."""

    def __init__(self, errors: Errors, cost: Cost, budget: int = DEFAULT_BUDGET) -> None:
        BaseGame.__init__(self, ExactSolver(errors, cost, _check_budget(budget)))


class FunctionGame(Game):
    """A `Game` on a user's loss."""

    def __init__(
        self,
        loss: Loss,
        sizes: Sizes,
        scale: Scale | None,
        traits: Traits = NO_TRAITS,
        cost: Code | Cost = "weighted",
        rules: Rules | None = None,
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        errors = under(rules, FunctionErrors(loss, sizes, scale, traits))
        BaseGame.__init__(
            self, self._solver_class(errors, resolve_cost(cost), _check_budget(budget)), loss.name, None, scale
        )


class PlainFunctionGame(FunctionGame):
    _solver_class = PlainSolver


def game_of(
    subject: MethodSpec | Loss,
    sizes: Sizes,
    r: Fraction,
    *,
    plain: bool = False,
    task: TaskSpec = "mean",
    cost: Code = "weighted",
    budget: int = DEFAULT_BUDGET,
) -> Game:
    """The game of a method or of a loss, as a claim or a search tries it. A `plain` one takes no shortcut."""
    if isinstance(subject, Loss):
        return (PlainFunctionGame if plain else FunctionGame)(
            subject, sizes, resolve_scale(r), cost=cost, budget=budget
        )
    return (PlainGame if plain else Game)(sizes, r, method=subject, task=task, cost=cost, budget=budget)


def game_on_table(
    table: "ErrorTable", alpha: float, cost: Cost, rules: Rules | None, budget: int
) -> Game | MeasuredGame:
    if table.has_repeats:
        return MeasuredGame(table.measured(alpha), cost, rules)
    return TableGame(under(rules, table.means), cost, budget)


def _check_budget(budget: object) -> int:
    return whole("budget", budget, 1, 10**18)


def optimum_of(cell: Cell, learner: Learner | None, method: MethodSpec, cost: Code) -> Partition:
    """What a simulation's `partition=optimal` stands for: the optimum of the exact game in the cell's own model."""
    if learner is not None or cell.feature_shifts:
        uncovered = "feature_shift" if learner is None else f"learner {learner.name}"
        raise InputError(
            f"partition=optimal needs a closed form, and none covers {uncovered}. Find the optimum with study=game "
            "errors=measured, or sim.measure_game, and give it as the partition"
        )
    chosen = resolve_method(method)
    check_formulas(cell.task, chosen, cell.sizes, cell.traits)
    if cell.clusters is None and cell.feature_factors is None:
        errors = errors_from_formulas(cell.sizes, cell.scale, cell.task, chosen, cell.noise_factors, cell.traits)
    else:
        errors = CellErrors(cell, chosen)
    return ExactSolver(errors, resolve_cost(cost), DEFAULT_BUDGET).optimum().partition
