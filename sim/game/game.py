"""The exact game: a thin front over the algorithms in this package."""

import itertools
from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.game.answers import GROUP_NOTIONS, Deviation, Prices, check_notion, fraction
from sim.game.blocking import find_block
from sim.game.costs import resolve_cost, weighted
from sim.game.dynamics import DEFAULT_STEPS, Dynamics, run_dynamics
from sim.game.exact_errors import Exact, ExactErrors
from sim.game.fairness import Fairness, egalitarian
from sim.game.greedy import greedy
from sim.game.lattice import Lattice
from sim.game.limits import check_coalitions, check_listed, check_search, check_subsets
from sim.game.moves import find_move
from sim.game.prices import listed_extremes, stable_extremes
from sim.game.shapes import BATCH, DEFAULT_BUDGET, stable_shapes
from sim.game.subsets import extreme_partition
from sim.model.cell import Cell
from sim.model.checks import InputError, choice, whole
from sim.model.methods import CLOSED_FORM, METHODS
from sim.model.partition import Coalition, Partition, all_partitions, check_coalition, check_partition, tie_order
from sim.model.scale import resolve_scale
from sim.model.sizes import check_sizes
from sim.model.tasks import Mean
from sim.theory.expected import closed_form_task, expected_errors

_MOST_ROUNDED_EXACTLY = 200


class Game:
    """A model-sharing game on the closed-form errors. Every comparison is exact.

    Parameters
    ----------
    sizes : list of int
        Each player's number of records. Players count from 0.
    r, sigma2, mu_e : number, optional
        At most two of them. A typed 0.1 is one tenth; fractions and texts such as "1/3" work too.
    method : {"uniform", "coarse", "fine", "local"}
    task : "mean", "regression" or Regression
    cost : "weighted", "unweighted", "worst_off", or a function (errors, sizes) -> number
    budget : int
        The steps after which a search gives up with a `LimitError`. The default is about a minute.

    Notes
    -----
    A partition is "grand", "local" or lists of players. A notion is "rational", "nash", "individual", "core"
    or "strict_core". Among tied partitions, the one that groups the lowest indices comes first.
    """

    def __init__(
        self,
        sizes: Any,
        r: Any = None,
        sigma2: Any = None,
        mu_e: Any = None,
        *,
        method: str = "uniform",
        task: Any = "mean",
        cost: Any = "weighted",
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        if method not in CLOSED_FORM and (not isinstance(method, str) or method in METHODS or ":" in method):
            raise InputError(f"method {method} has no closed form. Measure it with sim.measure_game (errors=measured)")
        self.sizes, self.method = check_sizes(sizes), choice("method", method, CLOSED_FORM)
        self._scale, self.task = resolve_scale(r, sigma2, mu_e), closed_form_task(task, self.sizes)
        self._cost, self._budget = resolve_cost(cost), whole("budget", budget, 1, 10**18)
        self._formulas = ExactErrors(method, self.task, self._scale)
        self._known: dict[Coalition, dict[int, Exact]] = {}
        self._prices: dict[str, Prices] = {}
        self._optimum: Partition | None = None

    def __repr__(self) -> str:
        return f"Game({len(self.sizes)} players, r={self.r:g}, method={self.method!r}, cost={self._cost.name!r})"

    @property
    def r(self) -> float:
        return self._scale.r

    @property
    def exact_r(self) -> Fraction | float:
        """r as a fraction, unless it is infinite."""
        return self._scale.mu_e / self._scale.sigma2 if self._scale.sigma2 else self.r

    def errors(self, partition: Any, *, exact: bool = False) -> NDArray[Any]:
        """Each player's error; as fractions if `exact`."""
        partition = check_partition(partition, len(self.sizes))
        if exact:
            return np.array(list(map(fraction, self._errors(partition))), dtype=object)
        if len(self.sizes) <= _MOST_ROUNDED_EXACTLY:
            return np.array(self._errors(partition), dtype=float)
        return expected_errors(self.sizes, self._scale, method=self.method, task=self.task, partition=partition)

    def cost(self, partition: Any, *, exact: bool = False) -> Any:
        """The partition's cost: a float, or a fraction if `exact`."""
        if not exact and len(self.sizes) > _MOST_ROUNDED_EXACTLY:
            return float(self._cost(self.errors(partition), np.array(self.sizes, dtype=float)))
        return (fraction if exact else float)(self._exact_cost(check_partition(partition, len(self.sizes))))

    def deviation(self, partition: Any, notion: str = "individual") -> Deviation | None:
        """Who would move where, or None if the partition is stable."""
        partition = check_partition(partition, len(self.sizes))
        if check_notion(notion) in GROUP_NOTIONS:
            check_limits(self, ["partition"], notion)
            return find_block(self._lattice, partition, notion == "strict_core")
        return find_move(self._formulas, self.sizes, partition, notion)

    def stable(self, notion: str = "individual") -> Iterator[Partition]:
        """Every stable partition, lazily; in tie order for up to 8 players."""
        check_limits(self, ["stable"], check_notion(notion))
        return self._stable(notion)

    def optimal(self) -> Partition:
        """The partition of least cost."""
        if self._optimum is None:
            self._optimum = self._find_optimum()
        return self._optimum

    def prices(self, notion: str = "individual") -> Prices:
        """The exact prices of anarchy and of stability, with the partitions that attain them."""
        if check_notion(notion) not in self._prices:
            check_limits(self, ["prices"], notion)
            optimal = self.optimal()
            if self._cost.adds_up:
                count, worst, best = stable_extremes(self._lattice, notion, self._cost.name == "weighted", self._budget)
            else:
                count, worst, best = listed_extremes(self.stable(notion), self._exact_cost)
            ratios = [
                Fraction(1) if p == optimal else fraction(self._exact_cost(p) / self._exact_cost(optimal))
                for p in (worst, best)
                if p is not None
            ]
            self._prices[notion] = Prices(optimal, count, worst, best, *ratios)
        return self._prices[notion]

    def price_of_anarchy(self, notion: str = "individual") -> float | None:
        """The worst stable partition's cost over the optimal cost, or None if no partition is stable."""
        ratio = self.prices(notion).anarchy
        return None if ratio is None else float(ratio)

    def price_of_stability(self, notion: str = "individual") -> float | None:
        """The best stable partition's cost over the optimal cost, or None if no partition is stable."""
        ratio = self.prices(notion).stability
        return None if ratio is None else float(ratio)

    def dynamics(self, start: Any = "local", notion: str = "individual", steps: int = DEFAULT_STEPS) -> Dynamics:
        """Apply `deviation` again and again, for at most `steps` moves."""
        return run_dynamics(check_partition(start, len(self.sizes)), lambda p: self.deviation(p, notion), steps)

    def fairness(self, coalition: Any = None) -> Fairness:
        """The fairness of one coalition, by default the grand one."""
        members = check_coalition(range(len(self.sizes)) if coalition is None else coalition, len(self.sizes))
        sizes, errors = tuple(self.sizes[i] for i in members), self._coalition(members)
        proved = isinstance(self.task, Mean) and self.method in ("uniform", "fine")
        loads = {n: n * error for n, error in errors.items()}

        def lean(small: int, large: int) -> int:
            first, second = loads[self.sizes[small]], loads[self.sizes[large]]
            return int(first > second) - int(first < second)

        return Fairness(
            members,
            sizes,
            tuple(float(errors[n]) for n in sizes),
            float(egalitarian(list(errors.values()))),
            float(2 * max(sizes) * self._formulas.bias / self._formulas.mu_e + 1) if proved else None,
            all(error <= self._formulas.alone(n) for n, error in errors.items()),
            lean,
        )

    def _coalition(self, coalition: Coalition) -> dict[int, Exact]:
        if coalition not in self._known:
            self._known[coalition] = self._formulas.coalition([self.sizes[i] for i in coalition])
        return self._known[coalition]

    def _errors(self, partition: Partition) -> list[Exact]:
        errors: list[Exact] = [None] * len(self.sizes)
        for coalition in partition:
            found = self._coalition(coalition)
            for i in coalition:
                errors[i] = found[self.sizes[i]]
        return errors

    def _exact_cost(self, partition: Partition) -> Exact:
        errors, sizes = self._errors(partition), np.array(self.sizes, dtype=object)
        if self._cost.adds_up:
            return self._cost(np.array(errors, dtype=object), sizes)
        return Fraction(self._cost(np.array(list(map(fraction, errors)), dtype=object), sizes))

    @cached_property
    def _lattice(self) -> Lattice:
        return Lattice(self._formulas, self.sizes)

    @property
    def _greedy_is_proved(self) -> bool:
        return isinstance(self.task, Mean) and self.method == "uniform" and self._cost.code is weighted

    def _stable(self, notion: str) -> Iterator[Partition]:
        lattice = self._lattice
        for batch in stable_shapes(lattice, notion, self._budget):
            shapes = ([vector for vector in row if vector] for row in batch.tolist())
            partitions = itertools.chain.from_iterable(map(lattice.partitions, shapes))
            while some := sorted(itertools.islice(partitions, BATCH), key=tie_order):
                yield from some

    def _find_optimum(self) -> Partition:
        check_limits(self, ["optimum"])
        if not self._cost.adds_up:
            return min(all_partitions(len(self.sizes)), key=self._exact_cost)
        if self.method == "local":
            return (tuple(range(len(self.sizes))),)
        if self._greedy_is_proved:
            return greedy(self._formulas, self.sizes)
        return extreme_partition(self._lattice, self._cost.name == "weighted", self._budget)


def check_limits(game: Game, questions: Collection[str], notion: str = "individual") -> None:
    """Refuse, before any work, whichever of these questions is past a limit."""
    if "prices" in questions or "stable" in questions:
        check_search(game.sizes, f"the search for every partition with {notion} stability")
    if "prices" in questions or "optimum" in questions:
        if not game._cost.adds_up:
            check_listed(game.sizes, game._cost.name)
        elif game.method != "local" and not game._greedy_is_proved:
            check_subsets(game.sizes)
    if notion in GROUP_NOTIONS and ("partition" in questions or "dynamics" in questions):
        check_coalitions(game.sizes, f"{notion} stability")


def resolve_partition(partition: Any, cell: Cell, method: str = "uniform", cost: Any = "weighted") -> Partition:
    """A partition as given, or for "optimal" the optimum of the cell's game on the closed forms."""
    if isinstance(partition, str) and choice("partition", partition, ("grand", "local", "optimal")) == "optimal":
        return Game(cell.sizes, cell.scale, method=method, task=cell.task, cost=cost).optimal()
    return check_partition(partition, len(cell.sizes))
