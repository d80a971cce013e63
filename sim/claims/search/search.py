"""Search sizes and r for the largest price of anarchy, or for a game that nothing holds together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from sim.claims.games import MOST_PLAYERS, Instance
from sim.claims.search.annealing import Step, anneal
from sim.game.concepts.answers import LimitError, Notion, check_notion
from sim.game.concepts.costs import Cost, resolve_cost
from sim.game.game import Game, PlainGame
from sim.game.search import stable_shapes
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.partition import Partition
from sim.model.task import Task
from sim.runtime.execution import Execution, each, resolve_execution
from sim.runtime.store import Store
from sim.support.checks import Code, InputError, check_seed, choice, whole
from sim.support.identity import EDITION, digest

GOALS = ("anarchy", "no_stable", "payments")
DEFAULT_BUDGET = 80_000
MAX_PLAYERS, MAX_BUDGET = 12, 10**8
_CHAIN = 5000
# The count of stable partitions is nearly flat, so fresh games serve that goal as well as a walk does.
_FRESH = {"anarchy": 0.1, "no_stable": 0.5, "payments": 0.5}
# A game of many players gets this many steps. One that needs more is passed over, with this score.
_CROWDED_BUDGET, _PASSED_OVER = 10**6, -100.0


@dataclass(frozen=True)
class Found:
    """The best game of a search.

    Attributes
    ----------
    sizes, r
    price_of_anarchy : float or None
        None if no partition is stable. `exact` is the same as a fraction.
    partition, optimal
        The worst stable partition, and the optimal one.
    stable_count : int or None
    games : int
        How many games were tried.
    epsilon : float or None
        With `goal="payments"`, the least core's ε, which is above 0 in a game that no payments hold together.
    """

    sizes: tuple[int, ...]
    r: int
    price_of_anarchy: float | None
    exact: Fraction | None
    partition: Partition | None
    optimal: Partition
    stable_count: int | None
    games: int
    epsilon: float | None = field(default=None, repr=False)


class Disagreement(RuntimeError):
    """The fast and the plain game gave different answers, which is a fault in sharesim."""

    def __init__(self, found: Found) -> None:
        super().__init__(
            f"the fast and the plain game disagree for sizes {list(found.sizes)} at r = {found.r}. This is a fault in "
            "sharesim, not in your input; please report it"
        )
        self.found = found


@dataclass(frozen=True)
class Hunt:
    players: int
    goal: str
    method: str
    notion: Notion
    cost: Cost
    task: Task
    budget: int
    seed: int
    kinds: int | None = None

    @property
    def least(self) -> int:
        """The smallest size that the task can fit."""
        return self.task.least_size

    def game(self, found: Instance, kind: type[Game] = Game, budget: int = stable_shapes.DEFAULT_BUDGET) -> Game:
        return kind(*found, method=self.method, task=self.task, cost=self.cost, budget=budget)

    def score(self, found: Instance) -> float:
        game = self.game(found, budget=_CROWDED_BUDGET) if self.kinds else self.game(found)
        try:
            return self._score(game)
        except LimitError:
            if not self.kinds:
                raise
        # Too many stable partitions to count is no near miss, if moves come to rest at one.
        if self.goal == "no_stable" and game.dynamics("local", self.notion).outcome != "settled":
            return self._score(self.game(found))
        return _PASSED_OVER

    def _score(self, game: Game) -> float:
        if self.goal == "payments":
            core = game.least_core()
            return math.inf if not core.holds else core.epsilon / core.saving if core.saving > 0 else -1.0
        prices = game.prices(self.notion)
        if self.goal == "anarchy":
            return float(prices.anarchy or 0)
        return math.inf if prices.worst is None else -0.02 * math.log(prices.count or 1)

    def chains(self) -> list[tuple["Hunt", int, int]]:
        starts = range(0, self.budget, _CHAIN)
        return [(self, k, min(_CHAIN, self.budget - start)) for k, start in enumerate(starts)]


def make_hunt(
    players: Any, goal: Any, method: Any, stability: Any, cost: Any, task: Any, budget: Any, seed: Any, kinds: Any
) -> Hunt:
    hunt = Hunt(
        whole("players", players, 2, MAX_PLAYERS if kinds is None else MOST_PLAYERS),
        choice("goal", goal, GOALS),
        method,
        check_notion(stability),
        resolve_cost(cost),
        resolve_task(task),
        whole("budget", DEFAULT_BUDGET if budget is None else budget, 1, MAX_BUDGET),
        check_seed(seed),
        None if kinds is None else whole("kinds", kinds, 2, 4),
    )
    if hunt.goal == "no_stable" and hunt.notion == "rational":
        raise InputError("goal=no_stable has no answer for stability=rational, which local learning always has")
    sizes = (hunt.least,) * hunt.players if kinds else tuple(range(hunt.least, hunt.least + hunt.players))
    hunt.game(Instance(sizes, Fraction(1))).check_limits(["prices"], hunt.notion)
    return hunt


def search(
    players: int = 5,
    *,
    goal: str = "anarchy",
    method: str = "uniform",
    stability: str = "individual",
    cost: Code = "weighted",
    task: TaskSpec = "mean",
    kinds: int | None = None,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    jobs: int | None = None,
) -> Found:
    """Hunt for a bad game among whole sizes up to 10¹² and whole r up to 10⁶.

    Parameters
    ----------
    players : int
        From 2 to 12; with `kinds`, the most in a game, up to 200.
    goal : "anarchy", "no_stable" or "payments"
        The largest price of anarchy, a game with no stable partition, or one that no side payments hold together.
    kinds : int, optional
        Search games of up to this many different sizes, from 2 to 4, with many players of each.
    method, stability, cost, task
        As for `Game`.
    budget : int
        How many games to solve. The result depends on this and on `seed`, and not on `jobs`.

    Returns
    -------
    Found
    """
    hunt = make_hunt(players, goal, method, stability, cost, task, budget, seed, kinds)
    return confirmed(hunt, run_chains(hunt, resolve_execution("auto", jobs)))


def run_chains(hunt: Hunt, execution: Execution, store: Store | None = None) -> list[list[Step]]:
    """Each chain's records, up to the first chain that ends the hunt. Stored chains are not run again."""
    chains = hunt.chains()
    base = digest([EDITION, {key: value for key, value in vars(hunt).items() if value is not None} | {"budget": None}])
    keys = [f"{base}/{k}/{games}" for _, k, games in chains]
    known = [store.recall(key) if store else None for key in keys]
    missing = [chain for chain, records in zip(chains, known, strict=True) if records is None]
    fresh, found = each(_run_chain, missing, execution, len(missing) > 1, "Searching"), []
    for key, stored in zip(keys, known, strict=True):
        records = stored or next(fresh)
        if store is not None:
            store.remember(key, records)
        found.append([Step(at, score, Instance(tuple(sizes), Fraction(r))) for at, score, sizes, r in records])
        if found[-1][-1].score == math.inf:
            break
    fresh.close()
    return found


def _run_chain(chain: tuple[Hunt, int, int]) -> list[tuple[int, float, tuple[int, ...], int]]:
    hunt, k, games = chain
    steps = anneal(hunt.score, hunt.players, hunt.least, games, _FRESH[hunt.goal], f"{hunt.seed} {k}", hunt.kinds)
    return [(step.games, step.score, step.game.sizes, int(step.game.r)) for step in steps]


def confirmed(hunt: Hunt, chains: Sequence[Sequence[Step]]) -> Found:
    """The best game, solved again with no floats: in full up to 8 players, and its worst partition beyond."""
    best = max((steps[-1] for steps in chains), key=lambda step: step.score)
    games = sum(size for _, _, size in hunt.chains()[: len(chains) - 1])
    games += best.games if best.score == math.inf else hunt.chains()[-1][2]
    game, (sizes, r) = hunt.game(best.game), best.game
    if hunt.goal == "payments":
        return Found(sizes, int(r), None, None, None, game.optimal(), None, games, game.least_core().epsilon)
    prices = hunt.game(best.game, PlainGame).prices(hunt.notion)
    price = None if prices.anarchy is None else Fraction(prices.anarchy)
    found = Found(
        sizes, int(r), None if price is None else float(price), price, prices.worst, prices.optimal, prices.count, games
    )
    if prices != game.prices(hunt.notion):
        raise Disagreement(found)
    return found
