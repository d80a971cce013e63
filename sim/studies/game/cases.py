"""The games of a `game` run, each checked and keyed before any is solved."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sim.game.base import game_probe
from sim.game.concepts.answers import LimitError, Notion, Question, check_notion
from sim.game.concepts.costs import Cost, resolve_cost
from sim.game.concepts.fairness import resolve_measure
from sim.game.errors.function import Loss, resolve_loss
from sim.game.errors.preferences import Rules, make_rules
from sim.game.game import FunctionGame, Game, game_on_table
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.game.thresholds import Interval, stable_range
from sim.model.cell import Task
from sim.model.method import Method
from sim.model.partition import Grouping, Partition, check_partition
from sim.model.sizes import Sizes, sizes_label
from sim.model.traits import NO_TRAITS, Traits, check_unshadowed
from sim.studies.game.answering import AnyGame, GameQuestions, PartitionOrOptimal, answer, is_within_reach
from sim.studies.game.answers import GameAnswer
from sim.studies.game.keys import GameConfig
from sim.studies.game.shell import Case, Solved, methods_at, model_columns, simulation_keys
from sim.studies.game.terms import ErrorSource
from sim.studies.shared.design import Design, Setting
from sim.studies.shared.grid import Point, label_of, points, swept_labels
from sim.studies.shared.keys import GRID, Keys, root
from sim.studies.shared.replay import command, escaped_values, written
from sim.support import plugins
from sim.support.checks import InputError, choice, listed, proportion
from sim.support.labels import settings_label
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from sim.montecarlo.job import Job
    from sim.montecarlo.tally import Tally

# Thresholds in r are worked out for up to so many players.
_MOST_RANGED = 60
_MOST_RANGED_IN_GROUPS = 12
# The fast path over sizes is as quick as the general one with so many players fewer.
_PLAYERS_FOR_FREE = 6
# A search among so many coalitions.
_WORTH_WORKERS = 2000


class UniformGame(NamedTuple):
    """The papers' game under uniform federation at any r, whose thresholds in r are known exactly."""

    sizes: Sizes
    task: Task
    notion: Notion


class StableRanges(NamedTuple):
    """The values of r at which all together, and all alone, are stable."""

    game: UniformGame
    grand: list[Interval]
    local: list[Interval]

    @classmethod
    def of(cls, game: UniformGame) -> "StableRanges":
        grand = stable_range(game.sizes, "grand", game.notion, task=game.task)
        local = stable_range(game.sizes, "local", game.notion, task=game.task)
        return cls(game, grand, local)


@dataclass(frozen=True, kw_only=True)
class GameCase(Case):
    """`make_game` takes the tally of the `job`, if there is one."""

    make_game: Callable[..., AnyGame]
    asked: GameQuestions
    sizes: Sizes
    job: "Job | None" = None
    # Only a table's players have names.
    names: tuple[str, ...] | None = None
    uniform_game: UniformGame | None = None
    # The columns among `settings` that hold a trait, or a setting of a user's loss.
    extras: tuple[str, ...] = ()

    @property
    def work(self) -> Callable[..., GameAnswer]:
        return partial(_solve, self.make_game, self.asked)

    @property
    def is_simulated(self) -> bool:
        return self.job is not None

    def first_jobs(self) -> "list[Job]":
        return [self.job] if self.job else []

    def probe(self) -> Floats:
        game = self.make_game()
        if self.asked.measure is None:
            return game_probe(game)
        largest = next(count for count in range(len(game.sizes), 0, -1) if game.source.can_form(tuple(range(count))))
        return np.append(game_probe(game), game.fairness(range(largest)).measure(self.asked.measure))


SolvedGame = Solved[GameCase, GameAnswer]


def _solve(make_game: Callable[..., AnyGame], asked: GameQuestions, *measured: "Tally") -> GameAnswer:
    return answer(make_game(*measured), asked)


class _Terms(NamedTuple):
    """What any game has beside its errors. `keys` are those that were given of the keys that change the `rules`."""

    keys: Keys
    rules: Rules | None
    cost: Cost
    budget: int

    def identity(self, errors: object, asked: GameQuestions) -> list[object]:
        """Two values of `max_size` may give the same rules, and still each have a row."""
        return ["game", errors, asked, self.cost, self.rules, self.keys.get("fee"), self.keys.get("max_size")]

    def settings(self, model: Keys, swept: Keys, asked: GameQuestions, errors: str) -> Keys:
        """The columns that say which game a row is about."""
        columns = model | {"stability": asked.notion.value, "cost": self.cost.name, "errors": str(errors)}
        shown_already = ("partition", "start", *columns, *(f"traits.{name}" for name in columns))
        columns |= {name: value for name, value in swept.items() if name not in shown_already}
        columns |= self.keys
        if "preference" in self.keys:
            name, settings = plugins.split(self.keys["preference"])
            label = settings_label({key: written(value) for key, value in settings.items()})
            columns["preference"] = f"{plugins.called(name)} {label}".strip()
        return columns


def cases(design: Design[GameConfig]) -> Iterator[GameCase]:
    if design.first.config.table is not None:
        yield from _from_table(design.settings())
        return
    for point in points(design.settings()):
        config, players, traits = point.config, len(point.sizes), point.traits
        check_unshadowed(traits.by_name, point.labels)
        asked = _questions(config, partial(check_partition, players=players))
        terms = _terms(config, players, traits=traits)
        if config.loss:
            yield _of_loss(point, resolve_loss(config.loss), terms, asked, is_r_given="r" in design.keys)
        else:
            for given, method in methods_at(point):
                yield _of_method(point, given, method, terms, asked)


def _of_loss(point: Point[GameConfig], loss: Loss, terms: _Terms, asked: GameQuestions, is_r_given: bool) -> GameCase:
    sizes, traits = point.sizes, point.traits
    if is_r_given and not loss.names("r"):
        raise InputError(f"r does not apply, as {loss.who} has no argument r")
    scale = point.scale if loss.needs_r or is_r_given else None
    make_game = partial(FunctionGame, loss, sizes, scale, traits, terms.cost, terms.rules, terms.budget)
    _check_limits(make_game(), asked)
    model = {"task": "function", "r": scale.r if scale else math.nan, "sizes": sizes_label(sizes), "method": loss.name}
    extras = {f"loss.{name}": label_of(value) for name, value in loss.settings.items()} | traits.labels
    replaced = (*GRID, "out")
    given = {key: value for key, value in point.setting.given.items() if root(key) not in replaced}
    given |= {"sizes": sizes} | ({"r": scale.exact_r} if scale else {})
    return GameCase(
        identity=terms.identity([loss, sizes, scale, traits], asked),
        settings=terms.settings(model | extras, point.labels, asked, ErrorSource.EXACT),
        replay=partial(command, escaped_values(given) | {"replay": True}),
        effort=2 ** min(len(sizes), 20) / _WORTH_WORKERS,
        make_game=make_game,
        asked=asked,
        sizes=sizes,
        extras=tuple(extras),
    )


def _of_method(
    point: Point[GameConfig], entry: object, method: Method, terms: _Terms, asked: GameQuestions
) -> GameCase:
    """`entry` is the method as the user gave it."""
    config, sizes, traits = point.config, point.sizes, point.traits
    job = uniform_game = None
    make_game: Callable[..., AnyGame]
    if config.errors == ErrorSource.MEASURED:
        from sim.game.simulated import assemble_game, measured_game

        job = assemble_game(point.cell(), [method], **simulation_keys(point))
        alpha = proportion("alpha", config.alpha)
        errors: list[object] = [job.keys, job.length, alpha]
        make_game = partial(measured_game, cost=terms.cost, alpha=alpha, rules=terms.rules)
    else:
        model: Keys = {"task": point.task, "noise_spread": config.noise_spread, "traits": traits}
        errors = [sizes, point.scale, method.key, model]
        # A worker is sent the preference itself, and not the name of its file.
        rules: Keys = terms.keys | {"preference": terms.rules and terms.rules.code}
        make_game = partial(
            Game, sizes, point.scale, method=method, cost=terms.cost, budget=terms.budget, **model, **rules
        )
        _check_limits(make_game(), asked)
        if config.noise_spread is None and not traits.change_the_model and not terms.rules:
            uniform_game = _uniform_game(point, method, asked.notion)
    searched_players = min(len(sizes), 20) - (0 if terms.rules else _PLAYERS_FOR_FREE)
    return GameCase(
        identity=terms.identity(errors, asked),
        settings=terms.settings(model_columns(point, method) | traits.labels, point.labels, asked, config.errors),
        replay=partial(point.replay, method=entry),
        effort=2 ** max(searched_players, 0) / _WORTH_WORKERS,
        make_game=make_game,
        asked=asked,
        sizes=sizes,
        job=job,
        uniform_game=uniform_game,
        extras=tuple(traits.by_name),
    )


def _uniform_game(point: Point[GameConfig], method: Method, notion: Notion) -> UniformGame | None:
    if method.weighting is None or not method.weighting.is_average or not point.task.linear_in_mu_e:
        return None
    # With variances of its own, a task's errors depend on σ² as well as on r.
    if point.scale.sigma2 != 1 and getattr(point.task, "variances", None) is not None:
        return None
    most = _MOST_RANGED_IN_GROUPS if notion.by_groups else _MOST_RANGED
    return UniformGame(point.sizes, point.task, notion) if len(point.sizes) <= most else None


def _from_table(settings: Iterable[Setting[GameConfig]]) -> Iterator[GameCase]:
    from sim.game.errors.table import content_hash, read_errors
    from sim.support.tables.files import make_format

    table = None
    for setting in settings:
        config = setting.config
        # The file and alpha hold for the whole run.
        if table is None:
            form = make_format(None, config.decimal, config.sheet, config.encoding)
            alpha = proportion("alpha", config.alpha)
            table = read_errors(config.table, form)
            content = [content_hash(config.table), *form, alpha]
        source = ErrorSource.MEASURED if table.has_repeats else ErrorSource.EXACT
        given = {key: value for key, value in setting.given.items() if key != "out"}
        terms = _terms(config, len(table.sizes), table.names)
        make_game = partial(game_on_table, table, alpha, terms.cost, terms.rules, terms.budget)
        game = make_game()
        asked = _questions(config, partial(_named_partition, game))
        _check_limits(game, asked)
        model = {"task": "table", "r": game.r, "sizes": sizes_label(game.sizes), "method": "table"}
        yield GameCase(
            identity=terms.identity(content, asked),
            settings=terms.settings(model, swept_labels(setting), asked, source),
            replay=partial(command, escaped_values(given) | {"replay": True}),
            effort=1 / _WORTH_WORKERS,
            make_game=make_game,
            asked=asked,
            sizes=game.sizes,
            names=game.names,
        )


def _named_partition(game: AnyGame, partition: Grouping) -> Partition:
    """The grand coalition is let through even if it cannot form, as it is the default."""
    return check_partition(partition, len(game.sizes)) if isinstance(partition, str) else game.checked(partition)


def _terms(
    config: GameConfig, players: int, names: tuple[str, ...] | None = None, traits: Traits = NO_TRAITS
) -> _Terms:
    given = {"fee": config.fee, "max_size": config.max_size, "preference": config.preference or None}
    keys: Keys = {key: value for key, value in given.items() if value is not None}
    rules = make_rules(keys.get("fee", 0), keys.get("max_size"), keys.get("preference"), players, names, traits)
    return _Terms(keys, rules, resolve_cost(config.cost), DEFAULT_BUDGET if config.budget is None else config.budget)


def _questions(config: GameConfig, check: Callable[[Grouping], Partition]) -> GameQuestions:
    def checked(partition: Grouping) -> PartitionOrOptimal:
        return "optimal" if partition == "optimal" else check(partition)

    questions = {choice("questions", name, Question) for name in listed("questions", config.questions)}
    partition = checked(config.partition)
    start = checked(config.start)
    measure = None if config.fairness is None else resolve_measure(config.fairness)
    return GameQuestions(tuple(sorted(questions)), check_notion(config.stability), partition, start, measure)


def _check_limits(game: AnyGame, asked: GameQuestions) -> None:
    """Refuse a game that is past a limit, and say which of its questions can still be asked."""

    try:
        game.solver.check_limits(asked.needs, asked.notion)
    except LimitError as error:
        reachable = [
            question
            for question in Question
            if asked.any_of(question) and is_within_reach(game, question, asked.notion)
        ]
        raise LimitError(f"{error}. For this game, ask questions=[{','.join(reachable) or 'fairness'}]") from None
