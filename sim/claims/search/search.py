"""Search sizes and r for the largest price of anarchy, or for a game that nothing holds together."""

import math
import random
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from sim.claims.games import FEW_PLAYERS, MOST_PLAYERS, Instance, Subject, subject_of
from sim.claims.search.annealing import InstanceSpace, ScoredGame, anneal
from sim.claims.trial import HURRIED_BUDGET
from sim.game.base import game_probe
from sim.game.concepts.answers import LimitError, Notion, Question, check_notion
from sim.game.concepts.costs import Cost, resolve_cost
from sim.game.concepts.dynamics import Ending
from sim.game.errors.function import LossSpec
from sim.game.game import Game, game_of
from sim.game.search import stable_shapes
from sim.learning.methods.catalogue import MethodSpec
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.learning.tasks.own import OwnTask
from sim.model.cell import Task
from sim.model.partition import Partition
from sim.runtime.execution import Execution, each, resolve_execution
from sim.runtime.store import Probe, Store
from sim.support.checks import Code, InputError, check_seed, choice, whole
from sim.support.exactness import RULE
from sim.support.identity import EDITION, digest, holds_users_code
from sim.support.labels import Word

DEFAULT_BUDGET = 80_000
MAX_BUDGET = 10**8
# The score of a crowded game that is too long to solve.
_PASSED_OVER = -100.0
_GAMES_IN_A_CHAIN = 5000
_GAMES_PROBED = 8


class Goal(Word):
    ANARCHY = "anarchy"
    NO_STABLE = "no_stable"
    PAYMENTS = "payments"


@dataclass(frozen=True)
class SearchProblem:
    """The fields' names go into stored keys. `budget` is how many games may be solved."""

    players: int
    goal: Goal
    method: Subject
    notion: Notion
    cost: Cost
    task: Task
    budget: int
    seed: int
    kinds: int | None = None

    @property
    def key(self) -> str:
        """It leaves out the budget, so that a larger one builds on the chains of a smaller."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        is_built_in = isinstance(self.method, str) and not self.cost.is_own and not isinstance(self.task, OwnTask)
        return digest([EDITION, given | {"budget": None}, *([] if is_built_in else [RULE])])

    @property
    def space(self) -> InstanceSpace:
        return InstanceSpace(self.players, self.task.least_size, self.kinds)

    @property
    def fresh_share(self) -> float:
        """The count of stable partitions is nearly flat, so there fresh games serve as well as a walk does."""
        return 0.1 if self.goal == Goal.ANARCHY else 0.5

    def game(self, instance: Instance, plain: bool = False, budget: int = stable_shapes.DEFAULT_BUDGET) -> Game:
        return game_of(self.method, *instance, plain=plain, task=self.task, cost=self.cost, budget=budget)

    def score(self, instance: Instance) -> float:
        """Higher is nearer the goal, and infinity reaches it."""
        if self.kinds is None:
            return self._score(self.game(instance))
        hurried = self.game(instance, budget=HURRIED_BUDGET)
        try:
            return self._score(hurried)
        except LimitError:
            pass
        # Too many stable partitions to count is no near miss, if moves come to rest at one.
        if self.goal == Goal.NO_STABLE and hurried.dynamics("local", self.notion).outcome != Ending.SETTLED:
            return self._score(self.game(instance))
        return _PASSED_OVER

    def _score(self, game: Game) -> float:
        if self.goal == Goal.PAYMENTS:
            core = game.least_core()
            if not core.holds:
                return math.inf
            return core.epsilon / core.saving if core.saving > 0 else -1.0
        prices = game.prices(self.notion)
        if self.goal == Goal.ANARCHY:
            return float(prices.anarchy or 0)
        if prices.worst is None:
            return math.inf
        return -0.02 * math.log(prices.count or 1)


def make_problem(
    *,
    players: object,
    goal: object,
    method: object,
    loss: object,
    stability: object,
    cost: object,
    task: object,
    budget: object,
    seed: object,
    kinds: object,
) -> SearchProblem:
    """Check a user's arguments, and that games of this size can be solved."""
    problem = SearchProblem(
        whole("players", players, 2, FEW_PLAYERS if kinds is None else MOST_PLAYERS),
        choice("goal", goal, Goal),
        subject_of(method, loss),
        check_notion(stability),
        resolve_cost(cost),
        resolve_task(task),
        whole("budget", DEFAULT_BUDGET if budget is None else budget, 1, MAX_BUDGET),
        check_seed(seed),
        None if kinds is None else whole("kinds", kinds, 2, 4),
    )
    if problem.goal == Goal.NO_STABLE and problem.notion == Notion.RATIONAL:
        raise InputError("goal=no_stable has no answer for stability=rational, which local learning always has")
    if loss is not None and not problem.task.averages:
        raise InputError("task does not apply to a loss of your own")
    least = problem.task.least_size
    sizes = (least,) * problem.players if kinds else tuple(range(least, least + problem.players))
    problem.game(Instance(sizes, Fraction(1))).check_limits([Question.PRICES], problem.notion)
    return problem


# Each new best game of one chain, in turn.
ChainRecords = Sequence[ScoredGame]
# The same as a store holds them: the games solved so far, the score, the sizes and r.
_StoredRecords = list[tuple[int, float, tuple[int, ...], int]]


@dataclass(frozen=True)
class Found:
    """The best game of a search.

    Attributes
    ----------
    sizes, r
    price_of_anarchy : float or None
        None if no partition is stable, or the optimum is below 0. `exact` is the same as a fraction.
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


def search(
    players: int = 5,
    *,
    goal: str = "anarchy",
    method: MethodSpec = "uniform",
    loss: LossSpec | None = None,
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
    loss : function, optional
        In place of a method: a loss as for `Game.from_function`, or `{"name": f, setting: value}`.
    budget : int
        How many games to solve. The result depends on this and on `seed`, and not on `jobs`.

    Returns
    -------
    Found
    """
    problem = make_problem(
        players=players,
        goal=goal,
        method=method,
        loss=loss,
        stability=stability,
        cost=cost,
        task=task,
        budget=budget,
        seed=seed,
        kinds=kinds,
    )
    return confirmed(problem, run_chains(problem, resolve_execution("auto", jobs)))


class _Chain(NamedTuple):
    problem: SearchProblem
    number: int
    games: int


def _chains(problem: SearchProblem) -> list[_Chain]:
    starts = range(0, problem.budget, _GAMES_IN_A_CHAIN)
    return [_Chain(problem, k, min(_GAMES_IN_A_CHAIN, problem.budget - start)) for k, start in enumerate(starts)]


def run_chains(problem: SearchProblem, execution: Execution, store: Store | None = None) -> list[ChainRecords]:
    """Each chain's records, up to the first chain that reaches the goal. Stored chains are not run again."""
    chains = _chains(problem)
    prefix = problem.key
    keys = [f"{prefix}/{chain.number}/{chain.games}" for chain in chains]
    if store is not None and holds_users_code(problem):
        probe = _probe(problem)
        for key in keys:
            store.verify(key, probe)
    recalled = [store.recall(key) if store else None for key in keys]
    missing = [chain for chain, stored in zip(chains, recalled, strict=True) if stored is None]
    finished: list[ChainRecords] = []
    with closing(each(_run_chain, missing, execution, len(missing) > 1, "Searching")) as computed:
        for key, stored in zip(keys, recalled, strict=True):
            rows = stored or next(computed)
            if store is not None:
                store.remember(key, rows)
            records = [ScoredGame(games, score, Instance(tuple(sizes), Fraction(r))) for games, score, sizes, r in rows]
            finished.append(records)
            if records[-1].score == math.inf:
                break
    return finished


def _probe(problem: SearchProblem) -> Probe:
    """Numbers of a few games from across the search's range."""
    rng = random.Random(0)
    games = [problem.game(problem.space.fresh(rng)) for _ in range(_GAMES_PROBED)]
    return Probe(len(games), np.concatenate(list(map(game_probe, games))))


def _run_chain(chain: _Chain) -> _StoredRecords:
    problem = chain.problem
    records = anneal(problem.score, problem.space, chain.games, problem.fresh_share, f"{problem.seed} {chain.number}")
    return [(record.games, record.score, record.game.sizes, int(record.game.r)) for record in records]


def best_of(chains: Sequence[ChainRecords]) -> ScoredGame:
    return max((records[-1] for records in chains), key=lambda record: record.score)


def confirmed(problem: SearchProblem, chains: Sequence[ChainRecords]) -> Found:
    """The best game, solved again with no floats: in full up to 8 players, and its worst partition beyond."""
    best = best_of(chains)
    games = problem.budget
    if best.score == math.inf:
        games = _GAMES_IN_A_CHAIN * (len(chains) - 1) + best.games
    game = problem.game(best.game)
    sizes, r = best.game
    if problem.goal == Goal.PAYMENTS:
        return Found(sizes, int(r), None, None, None, game.optimal(), None, games, game.least_core().epsilon)
    prices = problem.game(best.game, plain=True).prices(problem.notion)
    exact = prices.anarchy if isinstance(prices.anarchy, Fraction) else None
    rounded = None if prices.anarchy is None else float(prices.anarchy)
    found = Found(sizes, int(r), rounded, exact, prices.worst, prices.optimal, prices.count, games)
    if prices != game.prices(problem.notion):
        raise Disagreement(found)
    return found
