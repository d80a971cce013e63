"""What a search looks for, and how it scores a game."""

import math
from dataclasses import dataclass
from fractions import Fraction

from sim.claims.games import FEW_PLAYERS, MOST_PLAYERS, Instance
from sim.claims.search.annealing import InstanceSpace
from sim.claims.subjects import Subject, subject_of
from sim.claims.trial import HURRIED_BUDGET
from sim.game.concepts.answers import LimitError, Notion, Question, check_notion
from sim.game.concepts.costs import Cost, resolve_cost
from sim.game.concepts.dynamics import Ending
from sim.game.game import Game, game_of
from sim.game.search import stable_shapes
from sim.learning.tasks.catalogue import resolve_task
from sim.learning.tasks.own import OwnTask
from sim.model.cell import Task
from sim.support.checks import InputError, check_seed, choice, whole
from sim.support.exactness import RULE
from sim.support.identity import EDITION, digest
from sim.support.labels import Word

DEFAULT_BUDGET = 80_000
MAX_BUDGET = 10**8
# The score of a crowded game that is too long to solve.
_PASSED_OVER = -100.0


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
