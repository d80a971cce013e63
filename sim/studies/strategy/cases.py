"""The games of a `strategy` run, each checked and keyed before any is solved."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from sim.game.strategy.formulas import losses_from_formulas, total_at_equilibrium, total_at_optimum
from sim.game.strategy.losses import ChoiceLosses
from sim.game.strategy.measured import MeasuredLosses
from sim.game.strategy.menu import SIZES, Menu, action_counts, is_code, make_menu, plain_number
from sim.game.strategy.solver import StrategySolver, check_before_tables
from sim.game.strategy.space import Choice, ChoiceSpace
from sim.learning.methods.catalogue import resolve_method, told_apart
from sim.learning.methods.own import OwnMethod
from sim.learning.tasks.own import OwnTask
from sim.model.cell import Cell
from sim.model.checked_cell import spread_factors
from sim.model.fits import Consumes
from sim.model.method import Method
from sim.model.sizes import sizes_label
from sim.model.traits import OFFSETS, PRIVACY, check_unshadowed
from sim.studies.game.terms import ErrorSource
from sim.studies.shared.design import Design
from sim.studies.shared.grid import Point, label_of, points, with_settings
from sim.studies.shared.keys import Keys
from sim.support import plugins
from sim.support.checks import InputError, choice, is_list, listed, proportion, real
from sim.support.exactness import RULE
from sim.support.identity import EDITION, digest
from sim.support.labels import Word
from sim.theory.related import offsets_differ

if TYPE_CHECKING:
    from sim.game.strategy.simulated import ChoiceJobs, ChoiceMeasurer

_MOST_ACTIONS_LABELLED = 6
_WITHIN_REACH = (
    "Ask questions=[given,dynamics], which look only at the deviations from one choice, or give fewer actions. Equal "
    "players count as interchangeable, but under a method of your own only with alike=true"
)


class Asked(Word):
    # With the optimum and the prices.
    EQUILIBRIA = "equilibria"
    GIVEN = "given"
    DYNAMICS = "dynamics"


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

    def solver(self, measurer: "ChoiceMeasurer | None" = None) -> StrategySolver:
        """A measured game can be checked without a `measurer`, but not solved."""
        actions = [tuple(map(plain_number, own)) for own in self.menu.actions]
        if self.formulas is not None:
            return StrategySolver(actions, self.space, self.formulas())
        comparisons = self.space.comparisons
        if self.asked == {Asked.GIVEN}:
            comparisons = sum(count - 1 for count in self.space.counts)
        losses = MeasuredLosses(measurer or _unmeasured, self.menu.efforts, self.alpha, comparisons)
        return StrategySolver(actions, self.space, losses)


def _unmeasured(choices: object) -> NoReturn:
    raise AssertionError("a measured game was solved without its measurer")


@dataclass(frozen=True)
class StrategyCase:
    """`settings` begin the game's row."""

    key: str
    contest: Contest
    settings: Keys
    replay: Callable[[], str]
    real_sizes: RealSizes | None


def cases(design: Design) -> Iterator[StrategyCase]:
    for point in points(design.settings(), least_size=0):
        entries = with_settings("method", point.config.method, point.config.by_method)
        for entry, method in zip(entries, told_apart(map(resolve_method, entries)), strict=True):
            yield _case(point, entry, method)


def _case(point: Point, entry: object, method: Method) -> StrategyCase:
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
        digest([EDITION, "strategy", menu, errors, contest.space.groups, sorted(map(str, asked))]),
        contest,
        _settings(point, method, menu),
        partial(point.replay, method=entry),
        _real_sizes(point, method, contest),
    )


def _takes_empty_members(method: Method) -> bool:
    """Whether a member may have no records. Its estimate is then `UNINFORMED`."""
    return method.consumes is Consumes.ESTIMATES if isinstance(method, OwnMethod) else method.weighting is not None


def not_on_offer(menu: Menu) -> str:
    player = next(i for i, value in enumerate(menu.given) if value not in menu.actions[i])
    return (
        f"player {player}'s given value of {menu.chosen}, {plain_number(menu.given[player])}, is not among its actions"
    )


def _exact(point: Point, method: Method, menu: Menu, asked: frozenset[Asked]) -> tuple[Contest, object]:
    """The game, and what its errors depend on."""
    factors = spread_factors("noise_spread", point.config.noise_spread, len(menu.sizes))
    formulas = partial(losses_from_formulas, menu, point.scale, point.task, method, factors)
    contest = Contest(menu, _space(point, method, menu, [factors]), asked, formulas)
    solver = contest.solver()
    if isinstance(method, OwnMethod):
        solver.check_alike()
    has_own_formula = isinstance(method, OwnMethod) or isinstance(point.task, OwnTask)
    return contest, [point.scale, point.task, _method_key(method, menu), factors, *([RULE] if has_own_formula else [])]


def _measured(point: Point, method: Method, menu: Menu, asked: frozenset[Asked]) -> tuple[Contest, object]:
    from sim.game.strategy.simulated import ChoiceJobs
    from sim.montecarlo.assembly import assemble

    config = point.config
    # Each choice has its own sizes.
    cell: Cell = replace(point, sizes=tuple(n or 1 for n in point.sizes)).cell()
    keys = {"learner": point.learner, "replicates": config.replicates, "seed": config.seed, "pilot": config.pilot}
    jobs = ChoiceJobs(menu, cell, partial(assemble, methods=[method], partition=None, **keys))
    # Whatever is wrong with some choice shows in the one with the smallest actions, or in that with the largest.
    nearest = tuple(own.index(min(own, key=lambda action: abs(action) or float("inf"))) for own in menu.actions)
    ends = [job for job in map(jobs.job, (nearest, menu.farthest)) if job]
    apart = [cell.noise_factors, cell.feature_factors, cell.feature_shifts, cell.clusters]
    alpha = proportion("alpha", config.alpha)
    contest = Contest(menu, _space(point, method, menu, apart), asked, jobs=jobs, alpha=alpha)
    errors: list[object] = [*([job.keys, job.length] for job in ends), alpha]
    # The two ends may have equal offsets where other choices do not.
    if menu.chosen == OFFSETS and method.needs_local_errors:
        errors.append(_method_key(method, menu))
    return contest, errors


def _method_key(method: Method, menu: Menu) -> str:
    return method.key_given(menu.chosen == OFFSETS or offsets_differ(menu.traits))


def _space(point: Point, method: Method, menu: Menu, apart: list[tuple[float, ...] | None]) -> ChoiceSpace:
    """`apart` has what else may tell players apart, with a value for each."""
    kinds = list(zip(menu.kinds, *filter(None, apart), strict=True))
    # A user's method may look at the members' places.
    may_swap = not isinstance(method, OwnMethod) or point.config.alike
    return ChoiceSpace(list(map(len, menu.actions)), kinds if may_swap else range(len(kinds)))


def _settings(point: Point, method: Method, menu: Menu) -> Keys:
    config, scale = point.config, point.scale
    columns = {
        "task": point.task.name,
        "dim": point.task.dim,
        "r": scale.r,
        "sigma2": float(scale.sigma2),
        "mu_e": float(scale.mu_e),
        "sizes": sizes_label(point.sizes),
        "method": method.full_name,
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


def _real_sizes(point: Point, method: Method, contest: Contest) -> RealSizes | None:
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
