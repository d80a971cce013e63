"""Search sizes and r for the largest price of anarchy, or for a game with no stable partition."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sim.claims.annealing import Step, anneal
from sim.claims.games import Instance
from sim.game.answers import check_notion
from sim.game.costs import Cost, resolve_cost
from sim.game.game import Game, check_limits
from sim.game.plain import PlainGame
from sim.model.checks import InputError, choice, whole
from sim.model.identity import digest
from sim.model.partition import Partition
from sim.model.tasks import Regression, Task, resolve_task
from sim.montecarlo.execution import Execution, each, resolve_execution
from sim.montecarlo.store import Store
from sim.version import __version__

GOALS = ("anarchy", "no_stable")
DEFAULT_BUDGET = 80_000
MAX_PLAYERS, MAX_BUDGET = 12, 10**8
_CHAIN = 5000
# The count of stable partitions is nearly flat, so fresh games serve that goal as well as a walk does.
_FRESH = {"anarchy": 0.1, "no_stable": 0.5}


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
        How many games were solved.
    """

    sizes: tuple[int, ...]
    r: int
    price_of_anarchy: float | None
    exact: Fraction | None
    partition: Partition | None
    optimal: Partition
    stable_count: int | None
    games: int


@dataclass(frozen=True)
class Hunt:
    players: int
    goal: str
    method: str
    notion: str
    cost: Cost
    task: Task
    budget: int
    seed: int

    @property
    def least(self) -> int:
        """The smallest size that the task can fit."""
        return self.task.dim + 2 if isinstance(self.task, Regression) else 1

    def game(self, found: Instance, kind: type[Game] = Game) -> Game:
        return kind(*found, method=self.method, task=self.task, cost=self.cost)

    def score(self, found: Instance) -> float:
        prices = self.game(found).prices(self.notion)
        if self.goal == "anarchy":
            return float(prices.anarchy or 0)
        return math.inf if prices.worst is None else -0.02 * math.log(prices.count or 1)

    def chains(self) -> list[tuple["Hunt", int, int]]:
        starts = range(0, self.budget, _CHAIN)
        return [(self, k, min(_CHAIN, self.budget - start)) for k, start in enumerate(starts)]


def make_hunt(
    players: Any, goal: Any, method: Any, stability: Any, cost: Any, task: Any, budget: Any, seed: Any
) -> Hunt:
    hunt = Hunt(
        whole("players", players, 2, MAX_PLAYERS),
        choice("goal", goal, GOALS),
        method,
        check_notion(stability),
        resolve_cost(cost),
        resolve_task(task),
        whole("budget", DEFAULT_BUDGET if budget is None else budget, 1, MAX_BUDGET),
        whole("seed", seed, 0, 2**63 - 1),
    )
    if hunt.goal == "no_stable" and hunt.notion == "rational":
        raise InputError("goal=no_stable has no answer for stability=rational, which local learning always has")
    trial = Instance(tuple(range(hunt.least, hunt.least + hunt.players)), Fraction(1))
    check_limits(hunt.game(trial), ["prices"], hunt.notion)
    return hunt


def search(
    players: int = 5,
    *,
    goal: str = "anarchy",
    method: str = "uniform",
    stability: str = "individual",
    cost: Any = "weighted",
    task: Any = "mean",
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    jobs: int | None = None,
) -> Found:
    """Hunt for a bad game among whole sizes up to 10¹² and whole r up to 10⁶.

    Parameters
    ----------
    players : int
        From 2 to 12.
    goal : "anarchy" or "no_stable"
    method, stability, cost, task
        As for `Game`.
    budget : int
        How many games to solve. The result depends on this and on `seed`, and not on `jobs`.

    Returns
    -------
    Found
    """
    hunt = make_hunt(players, goal, method, stability, cost, task, budget, seed)
    return confirmed(hunt, run_chains(hunt, resolve_execution("auto", jobs)))


def run_chains(hunt: Hunt, execution: Execution, store: Store | None = None) -> list[list[Step]]:
    """Each chain's records, up to the first chain that ends the hunt. Stored chains are not run again."""
    chains = hunt.chains()
    base = digest([__version__, vars(hunt) | {"budget": None}])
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
    steps = anneal(hunt.score, hunt.players, hunt.least, games, _FRESH[hunt.goal], f"{hunt.seed} {k}")
    return [(step.games, step.score, step.game.sizes, int(step.game.r)) for step in steps]


def confirmed(hunt: Hunt, chains: Sequence[Sequence[Step]]) -> Found:
    """The best game, solved again with no floats: in full up to 8 players, and its worst partition beyond."""
    best = max((steps[-1] for steps in chains), key=lambda step: step.score)
    plain = hunt.game(best.game, PlainGame)
    assert isinstance(plain, PlainGame)
    prices = plain.prices(hunt.notion)
    stable = prices.worst is None or plain.is_stable(prices.worst, hunt.notion)
    if prices != hunt.game(best.game).prices(hunt.notion) or not stable:
        raise RuntimeError(f"the fast and the plain game disagree for {best.game}")
    games = sum(size for _, _, size in hunt.chains()[: len(chains) - 1])
    games += best.games if best.score == math.inf else hunt.chains()[-1][2]
    price = None if prices.anarchy is None else float(prices.anarchy)
    return Found(
        best.game.sizes, int(best.game.r), price, prices.anarchy, prices.worst, prices.optimal, prices.count, games
    )
