"""The exact game."""

import itertools
import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.game.concepts.answers import Price, Prices, Stability, check_notion
from sim.game.concepts.costs import resolve_cost
from sim.game.errors.by_size import Exact
from sim.game.errors.formulas import MOST_ROUNDED_EXACTLY, ClosedForms, FormulaErrors
from sim.game.errors.interface import Errors
from sim.game.errors.measured import MeasuredErrors
from sim.game.errors.preferences import PreferenceSpec, Rules, make_rules, under
from sim.game.measured import MeasuredGame
from sim.game.questions import Questions, ratio_of
from sim.game.search.prices import Extremes, listed_extremes, stable_extremes
from sim.game.search.stable_shapes import BATCH, DEFAULT_BUDGET, stable_shapes
from sim.game.search.subsets import Splits
from sim.game.solvers import SizeSolver, Solver
from sim.learning.methods.catalogue import MethodSpec, resolve_method
from sim.learning.methods.expected import check_formulas
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.cell import spread_factors
from sim.model.partition import Grouping, Partition, tie_order
from sim.model.scale import Scale, resolve_scale
from sim.model.sizes import check_sizes
from sim.support.checks import Code, Numbers, Scalar, proportion, whole
from sim.support.numeric import fraction

if TYPE_CHECKING:
    import pandas as pd


class Game(Questions):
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
        What a player minimises, given each member's error as a fraction. Costs and fairness stay about errors.
    budget : int
        The steps after which a search gives up with a `LimitError`. The default is about a minute.

    Notes
    -----
    A partition is "grand", "local" or lists of players. A notion is "rational", "nash", "individual", "core"
    or "strict_core". Among tied partitions, the one that groups the lowest indices comes first.
    """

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
    ) -> None:
        counts, federation = check_sizes(sizes), resolve_method(method)
        self.method, self.scale, self.task = federation.name, resolve_scale(r, sigma2, mu_e), resolve_task(task)
        check_formulas(self.task, federation, counts)
        model, factors = (
            (counts, self.scale, self.task, federation),
            spread_factors("noise_spread", noise_spread, len(counts)),
        )
        rules = (
            None
            if (fee, max_size, preference) == (0, None, None)
            else make_rules(fee, max_size, preference, len(counts))
        )
        if factors is None and federation.weighting:
            errors: Errors = ClosedForms(*model)
            solver = Solver(under(rules, errors)) if rules else SizeSolver(errors)
        else:
            solver = Solver(under(rules, FormulaErrors(*model, factors)))
        self._set_up(solver, cost, budget)

    def _set_up(self, solver: Solver, cost: Any, budget: Any) -> None:
        super().__init__(solver, resolve_cost(cost), whole("budget", budget, 1, 10**18))
        self._prices: dict[str, Prices] = {}
        self._optimum: Partition | None = None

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

        errors = read_errors(table, proportion("alpha", alpha), make_format(None, decimal, sheet, encoding))
        return game_on(errors, cost, make_rules(fee, max_size, preference, len(errors.sizes), errors.names), budget)

    def __repr__(self) -> str:
        return f"Game({len(self.sizes)} players, r={self.r:g}, method={self.method!r}, cost={self._cost.name!r})"

    def cost(self, partition: Grouping, *, exact: bool = False) -> Any:
        """The partition's cost: a float, or a fraction if `exact`."""
        if not exact and len(self.sizes) > MOST_ROUNDED_EXACTLY:
            return float(self._cost(self.errors(partition), np.array(self.sizes, dtype=float)))
        return (fraction if exact else float)(self._exact_cost(self.checked(partition)))

    def stable(self, notion: str = "individual") -> Iterator[Partition]:
        """Every stable partition, lazily; in tie order for up to 8 players."""
        self.check_limits(["stable"], check_notion(notion))
        return self._stable(notion)

    def stability(self, notion: str = "individual") -> Stability:
        """The stable partitions as a list, beside the undecided ones, of which an exact game has none."""
        return Stability(list(self.stable(notion)), [])

    def optimal(self) -> Partition:
        """The partition of least cost."""
        if self._optimum is None:
            self.check_limits(["optimum"])
            self._optimum = self._find_optimum()
        return self._optimum

    def cheapest(self) -> list[Partition]:
        """The optimal partition, then all that tie with it. It takes up to 10 players."""
        least = self._exact_cost(self.optimal())
        return [self.optimal(), *(p for p in self._partitions if self._exact_cost(p) == least and p != self.optimal())]

    def prices(self, notion: str = "individual") -> Prices:
        """The exact prices of anarchy and of stability, with the partitions that attain them."""
        if check_notion(notion) not in self._prices:
            self.check_limits(["prices"], notion)
            optimal, (count, worst, best) = self.optimal(), self._extremes(notion)
            ratios = [
                Fraction(1) if p == optimal else ratio_of(self._exact_cost(p), self._exact_cost(optimal))
                for p in (worst, best)
                if p is not None
            ]
            self._prices[notion] = Prices(optimal, count, worst, best, *ratios)
        return self._prices[notion]

    def price(self, notion: str = "individual", *, worst: bool = True) -> Price | None:
        """The price of anarchy, or of stability, with the partition that attains it."""
        found = self.prices(notion)
        ratio, partition = (found.anarchy, found.worst) if worst else (found.stability, found.best)
        return None if ratio is None or partition is None else Price(float(ratio), 0.0, partition)

    def price_of_anarchy(self, notion: str = "individual") -> float | None:
        """The worst stable partition's cost over the optimal cost, or None if no partition is stable."""
        ratio = self.prices(notion).anarchy
        return None if ratio is None else float(ratio)

    def price_of_stability(self, notion: str = "individual") -> float | None:
        """The best stable partition's cost over the optimal cost, or None if no partition is stable."""
        ratio = self.prices(notion).stability
        return None if ratio is None else float(ratio)

    def _exact_cost(self, partition: Partition) -> Exact:
        sizes = np.array(self.sizes, dtype=object)
        if self._cost.adds_up:
            return self._cost(np.array(self.source.in_partition(partition, self.source.of), dtype=object), sizes)
        return Fraction(self._cost(self._fractions(partition), sizes))

    def _stable(self, notion: str) -> Iterator[Partition]:
        lattice = self._solver.lattice
        for batch in stable_shapes(lattice, notion, self._budget):
            shapes = ([vector for vector in row if vector] for row in batch.tolist())
            partitions = itertools.chain.from_iterable(map(lattice.partitions, shapes))
            while some := sorted(itertools.islice(partitions, BATCH), key=tie_order):
                yield from some

    def _extremes(self, notion: str) -> Extremes:
        # Five partitions are tried sooner than the compiled search is loaded.
        if len(self.sizes) <= 3:
            return listed_extremes((p for p in self._partitions if self.deviation(p, notion) is None), self._exact_cost)
        if self._cost.adds_up:
            return stable_extremes(self._solver.lattice, notion, self._cost.name == "weighted", self._budget)
        return listed_extremes(self.stable(notion), self._exact_cost)

    def _find_optimum(self) -> Partition:
        if not self._cost.adds_up:
            return min(self._partitions, key=self._exact_cost)
        if (known := self.source.known_optimum(self._cost)) is not None:
            return known()
        return Splits(self._solver.lattice, self._cost.name == "weighted", self._budget).partition()


def game_on(errors: Errors, cost: Any, rules: Rules | None, budget: int = DEFAULT_BUDGET) -> Game | MeasuredGame:
    if isinstance(errors, MeasuredErrors):
        return MeasuredGame(errors, resolve_cost(cost), rules)
    game = Game.__new__(Game)
    game._set_up(Solver(under(rules, errors)), cost, budget)
    return game
