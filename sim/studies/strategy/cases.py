"""The games of a `strategy` run, each checked and keyed before any is solved."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sim.game.strategy.formulas import losses_from_formulas, total_at_equilibrium, total_at_optimum
from sim.game.strategy.losses import ChoiceLosses
from sim.game.strategy.menu import SIZES, Menu, action_counts, is_code, make_menu, plain_number
from sim.game.strategy.solver import StrategySolver, check_before_tables
from sim.game.strategy.space import Choice, ChoiceSpace
from sim.learning.methods.own import OwnMethod
from sim.model.cell import Cell
from sim.model.checked_cell import spread_factors
from sim.model.fits import Consumes
from sim.model.method import Method
from sim.model.traits import PRIVACY, check_unshadowed
from sim.runtime.execution import Execution
from sim.runtime.store import Store
from sim.studies.game.shell import Case, Solved, methods_at, model_columns, simulation_keys
from sim.studies.game.terms import ErrorSource
from sim.studies.shared.design import Design
from sim.studies.shared.grid import Point, label_of, points
from sim.studies.shared.keys import Keys
from sim.studies.strategy.answers import Asked, StrategyAnswer, answer
from sim.studies.strategy.keys import StrategyConfig
from sim.support import plugins
from sim.support.checks import InputError, choice, is_list, listed, proportion, real
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from sim.game.strategy.measured import ChoiceJobs
    from sim.montecarlo.job import Job

_MOST_ACTIONS_LABELLED = 6
_PROBED_CHOICES = 64
# A search among so many choices.
_WORTH_WORKERS = 2_000_000
_WITHIN_REACH = (
    "Ask questions=[given,dynamics], which look only at the deviations from one choice, or give fewer actions. Equal "
    "players count as interchangeable, but under a method of your own only with alike=true"
)


class RealSizes(NamedTuple):
    """What each of some equal players collects if sizes are real numbers."""

    equilibrium: float
    optimum: float


@dataclass(frozen=True)
class Contest:
    """One game. It has `formulas` if it is exact, and `jobs` if it is measured."""

    menu: Menu
    space: ChoiceSpace
    asked: frozenset[Asked]
    formulas: Callable[[], ChoiceLosses] | None = None
    jobs: "ChoiceJobs | None" = None
    alpha: float = 0.0

    @property
    def given(self) -> Choice | None:
        """None if some player's given value is not among its actions."""
        pairs = list(zip(self.menu.actions, self.menu.given, strict=True))
        if all(value in own for own, value in pairs):
            return tuple(own.index(value) for own, value in pairs)
        return None

    def solver(self, execution: Execution | None = None, store: Store | None = None) -> StrategySolver:
        """A measured game simulates a choice when it is first asked about."""
        actions = [tuple(map(plain_number, own)) for own in self.menu.actions]
        if self.jobs is None:
            assert self.formulas is not None
            return StrategySolver(actions, self.space, self.formulas())
        from sim.game.strategy.measured import MeasuredLosses

        comparisons = self.space.comparisons
        if self.asked == {Asked.GIVEN}:
            comparisons = sum(count - 1 for count in self.space.counts)
        measure = partial(self.jobs.batches, execution or Execution(), store)
        return StrategySolver(actions, self.space, MeasuredLosses(measure, self.menu.efforts, self.alpha, comparisons))

    def solve(self, execution: Execution | None = None, store: Store | None = None) -> StrategyAnswer:
        return answer(self.solver(execution, store), self.asked, self.given)

    @property
    def searched(self) -> int:
        """How many choices."""
        return self.space.size if Asked.EQUILIBRIA in self.asked else 0


@dataclass(frozen=True, kw_only=True)
class StrategyCase(Case):
    contest: Contest
    real_sizes: RealSizes | None

    @property
    def work(self) -> Callable[..., StrategyAnswer]:
        return partial(Contest.solve, self.contest)

    @property
    def is_simulated(self) -> bool:
        return self.contest.jobs is not None

    def first_jobs(self) -> "list[Job]":
        """Where the dynamics lead cannot be foreseen."""
        contest = self.contest
        if contest.jobs is None:
            return []
        if contest.searched or contest.given is None:
            choices = contest.space.enumerate()
        else:
            choices = contest.solver().neighbours(contest.given)
        return [job for choice in choices.tolist() if (job := contest.jobs.job(tuple(choice)))]

    def probe(self) -> Floats:
        """The losses under a sample of choices."""
        rng = random.Random(0)
        actions = [rng.choices(range(count), k=_PROBED_CHOICES) for count in self.contest.space.counts]
        return self.contest.solver().losses.numbers(np.array(actions).T)


SolvedCase = Solved[StrategyCase, StrategyAnswer]


def cases(design: Design[StrategyConfig]) -> Iterator[StrategyCase]:
    for point in points(design.settings(), least_size=0):
        for entry, method in methods_at(point):
            yield _case(point, entry, method)


def _case(point: Point[StrategyConfig], entry: object, method: Method) -> StrategyCase:
    """`entry` is the method as the user gave it."""
    config = point.config
    check_unshadowed(point.traits.by_name, point.labels)
    asked = frozenset(choice("questions", name, Asked) for name in listed("questions", config.questions))
    if Asked.EQUILIBRIA in asked:
        check_before_tables(action_counts(config.actions, len(point.sizes)), _WITHIN_REACH)
    menu = make_menu(config.choose, config.actions, config.effort, point.sizes, point.traits)
    if menu.allows_no_records and not _takes_empty_members(method):
        raise InputError(f"actions has the size 0, and method {method.name} needs records from every member")
    make = _measured if config.errors == ErrorSource.MEASURED else _exact
    contest, errors = make(point, method, menu, asked)
    if Asked.EQUILIBRIA in asked:
        contest.solver().check_search(_WITHIN_REACH)
    elif contest.given is None:
        raise InputError(f"{not_on_offer(menu)}, so there is no choice to examine. Add it to them")
    return StrategyCase(
        identity=["strategy", menu, errors, contest.space.groups, sorted(map(str, asked))],
        settings=_settings(point, method, menu),
        replay=partial(point.replay, method=entry),
        effort=contest.searched / _WORTH_WORKERS,
        contest=contest,
        real_sizes=_real_sizes(point, method, contest),
    )


def _takes_empty_members(method: Method) -> bool:
    """Whether a member may have no records. Its estimate is then `UNINFORMED`."""
    return method.consumes is Consumes.ESTIMATES if isinstance(method, OwnMethod) else method.weighting is not None


def not_on_offer(menu: Menu) -> str:
    player = next(i for i, value in enumerate(menu.given) if value not in menu.actions[i])
    return (
        f"player {player}'s given value of {menu.chosen}, {plain_number(menu.given[player])}, is not among its actions"
    )


def _exact(point: Point[StrategyConfig], method: Method, menu: Menu, asked: frozenset[Asked]) -> tuple[Contest, object]:
    """The game, and what its errors depend on."""
    factors = spread_factors("noise_spread", point.config.noise_spread, len(menu.sizes))
    formulas = partial(losses_from_formulas, menu, point.scale, point.task, method, factors)
    contest = Contest(menu, _space(point, method, menu, [factors]), asked, formulas)
    solver = contest.solver()
    if isinstance(method, OwnMethod):
        solver.check_alike()
    return contest, [point.scale, point.task, method.key, factors]


def _measured(
    point: Point[StrategyConfig], method: Method, menu: Menu, asked: frozenset[Asked]
) -> tuple[Contest, object]:
    from sim.game.strategy.measured import ChoiceJobs
    from sim.montecarlo.assembly import assemble

    if point.config.population:
        raise InputError("population does not apply to study=strategy, in which no player's choice may move θ")
    # Each choice has its own sizes.
    cell: Cell = replace(point, sizes=tuple(n or 1 for n in point.sizes)).cell()
    jobs = ChoiceJobs(menu, cell, partial(assemble, methods=[method], partition=None, **simulation_keys(point)))
    # Whatever is wrong with some choice shows in the one with the smallest actions, or in that with the largest.
    nearest = tuple(own.index(min(own, key=lambda action: abs(action) or float("inf"))) for own in menu.actions)
    ends = [job for job in map(jobs.job, (nearest, menu.farthest)) if job]
    apart = [cell.noise_factors, cell.feature_factors, cell.feature_shifts, cell.clusters]
    alpha = proportion("alpha", point.config.alpha)
    contest = Contest(menu, _space(point, method, menu, apart), asked, jobs=jobs, alpha=alpha)
    return contest, [*([job.keys, job.length] for job in ends), alpha]


def _space(
    point: Point[StrategyConfig], method: Method, menu: Menu, apart: list[tuple[float, ...] | None]
) -> ChoiceSpace:
    """`apart` has what else may tell players apart, with a value for each."""
    kinds = list(zip(menu.kinds, *filter(None, apart), strict=True))
    # A user's method may look at the members' places.
    may_swap = not isinstance(method, OwnMethod) or point.config.alike
    return ChoiceSpace(list(map(len, menu.actions)), kinds if may_swap else range(len(kinds)))


def _settings(point: Point[StrategyConfig], method: Method, menu: Menu) -> Keys:
    config = point.config
    columns = model_columns(point, method) | {
        "choose": menu.chosen,
        "actions": _actions_label(menu),
        "effort": _effort_label(config.effort),
        "errors": str(config.errors),
        **point.traits.labels,
    }
    return columns | {
        name: value for name, value in point.labels.items() if name.removeprefix("traits.") not in columns
    }


def _effort_label(effort: object) -> object:
    if is_code(effort):
        return plugins.called(effort)
    return label_of(effort) if is_list(effort) else real("effort", effort)


def _actions_label(menu: Menu) -> str:
    def label(actions: tuple[Fraction, ...]) -> str:
        if len(actions) <= _MOST_ACTIONS_LABELLED:
            return json.dumps(list(map(plain_number, actions)))
        return f"{len(actions)} from {plain_number(min(actions))} to {plain_number(max(actions))}"

    return label(menu.actions[0]) if len(set(menu.actions)) == 1 else "; ".join(map(label, menu.actions))


def _real_sizes(point: Point[StrategyConfig], method: Method, contest: Contest) -> RealSizes | None:
    """Only for the game that the formulas are about."""
    menu, config = contest.menu, point.config
    is_plain = config.noise_spread is None and config.clusters is None and point.learner is None
    is_average = point.task.averages and method.weighting is not None and method.weighting.is_average
    if menu.chosen != SIZES or not (is_plain and is_average) or menu.traits.has(PRIVACY):
        return None
    pairs = zip(menu.actions[0], menu.efforts[0], strict=True)
    rates = {effort / action if action else -1 for action, effort in pairs if action or effort}
    if len(contest.space.groups) > 1 or len(rates) != 1 or min(rates) <= 0:
        return None
    players = len(menu.sizes)
    mu_e = float(point.scale.mu_e)
    rate = float(min(rates))
    equilibrium = total_at_equilibrium(players, mu_e, float(point.scale.sigma2), rate)
    return RealSizes(equilibrium / players, total_at_optimum(players, mu_e, rate) / players)
