"""Search sizes and r for the largest price of anarchy, or for a game that nothing holds together."""

import math
import random
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from sim.claims.games import Instance
from sim.claims.search.annealing import ScoredGame, anneal
from sim.claims.search.problem import DEFAULT_BUDGET, Goal, SearchProblem, make_problem
from sim.game.errors.function import LossSpec
from sim.game.probes import game_probe
from sim.learning.methods.catalogue import MethodSpec
from sim.learning.tasks.catalogue import TaskSpec
from sim.model.partition import Partition
from sim.runtime.execution import Execution, each, resolve_execution
from sim.runtime.store import Probe, Store
from sim.support.checks import Code
from sim.support.identity import holds_users_code

_GAMES_IN_A_CHAIN = 5000
_GAMES_PROBED = 8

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
