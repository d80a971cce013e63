"""The games of a `game` run, each checked and keyed before any is solved."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

from sim.game.concepts.answers import LimitError, Notion, Question, check_notion
from sim.game.concepts.costs import Cost, resolve_cost
from sim.game.concepts.fairness import resolve_measure
from sim.game.errors.function import Loss, losses_of
from sim.game.errors.preferences import Rules, make_rules
from sim.game.game import FunctionGame, Game, game_on_table
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.learning.methods.catalogue import resolve_method, told_apart
from sim.learning.methods.own import OwnMethod
from sim.learning.tasks.own import OwnTask
from sim.model.cell import Task
from sim.model.method import Method
from sim.model.partition import Grouping, Partition, check_partition
from sim.model.scale import Scale
from sim.model.sizes import Sizes, sizes_label
from sim.model.traits import NO_TRAITS, Traits, check_unshadowed
from sim.studies.game.answering import AnyGame, GameQuestions, PartitionOrOptimal, is_within_reach
from sim.studies.game.terms import ErrorSource
from sim.studies.shared.design import Design, Setting
from sim.studies.shared.escapes import escaped_values
from sim.studies.shared.grid import Point, label_of, points, swept_labels, with_settings
from sim.studies.shared.keys import GRID, Keys, names, root
from sim.studies.shared.replay import command, written
from sim.support import plugins
from sim.support.checks import InputError, choice, listed, proportion
from sim.support.exactness import RULE
from sim.support.identity import EDITION, digest
from sim.support.labels import settings_label
from sim.theory.related import offsets_differ

if TYPE_CHECKING:
    from sim.montecarlo.job import Job

# Thresholds in r are worked out for up to so many players.
_MOST_RANGED = 60
_MOST_RANGED_IN_GROUPS = 12
# The fast path over sizes is as quick as the general one with so many players fewer.
_PLAYERS_FOR_FREE = 6


class Problem(NamedTuple):
    """What a worker needs. `make_game` takes the tally of the case's job, if it has one."""

    make_game: Callable[..., AnyGame]
    asked: GameQuestions


class UniformGame(NamedTuple):
    """The papers' game under uniform federation at any r, whose thresholds in r are known exactly."""

    sizes: Sizes
    task: Task
    notion: Notion


@dataclass(frozen=True)
class Case:
    """One game of a run. `settings` begin its row, and `effort` is roughly the coalitions to search."""

    key: str
    problem: Problem
    sizes: Sizes
    settings: Keys
    replay: Callable[[], str]
    effort: int = 1
    job: "Job | None" = None
    # Only a table's players have names.
    names: tuple[str, ...] | None = None
    uniform_game: UniformGame | None = None
    # The columns among `settings` that hold a trait, or a setting of a user's loss.
    extras: tuple[str, ...] = ()


def cases(design: Design) -> Iterator[Case]:
    config = design.first.config
    if config.table is not None:
        return _from_table(design.settings())
    if config.loss:
        return _from_loss(design.settings(), is_r_given="r" in design.keys)
    return _from_model(design.settings())


def _from_loss(settings: Iterable[Setting], is_r_given: bool) -> Iterator[Case]:
    for point in points(settings):
        for entry, loss in losses_of(point.config.loss):
            if is_r_given and not loss.names("r"):
                raise InputError(f"r does not apply, as {loss.who} has no argument r")
            scale = point.scale if loss.needs_r or (is_r_given and loss.names("r")) else None
            for rule_keys in _rule_grid(point.config):
                yield _of_loss(point, entry, loss, scale, rule_keys)


def _of_loss(point: Point, entry: Keys, loss: Loss, scale: Scale | None, rule_keys: Keys) -> Case:
    """`entry` is the loss as the user gave it."""
    config, sizes, traits = point.config, point.sizes, point.traits
    check_unshadowed(point.traits.by_name, point.labels)
    asked = _questions(config, partial(check_partition, players=len(sizes)))
    cost = resolve_cost(config.cost)
    rules = _rules(rule_keys, len(sizes), traits=traits)
    make_game = partial(FunctionGame, loss, sizes, scale, traits, cost, rules, _budget(config))
    _check_limits(make_game(), asked)
    model: Keys = {
        "task": "function",
        "r": scale.r if scale else math.nan,
        "sizes": sizes_label(sizes),
        "method": loss.name,
    }
    extras = {f"loss.{name}": label_of(value) for name, value in loss.settings.items()} | traits.labels
    model |= extras
    given = {
        key: value for key, value in point.setting.given.items() if root(key) not in (*names(*GRID), "loss", "out")
    }
    given |= {"sizes": sizes, "loss": entry} | ({"r": scale.exact_r} if scale else {})
    given |= {key: value for key, value in rule_keys.items() if key != "preference"}
    return Case(
        digest([EDITION, RULE, loss, sizes, scale, traits, cost, asked, *_rules_identity(rules, rule_keys)]),
        Problem(make_game, asked),
        sizes,
        _settings(model, point.labels, rule_keys, asked, cost, ErrorSource.EXACT.value),
        partial(command, escaped_values(given) | {"replay": True}),
        2 ** min(len(sizes), 20),
        extras=tuple(extras),
    )


def _from_model(settings: Iterable[Setting]) -> Iterator[Case]:
    for point in points(settings):
        entries = with_settings("method", point.config.method, point.config.by_method)
        methods = told_apart(map(resolve_method, entries))
        for entry, method in zip(entries, methods, strict=True):
            for rule_keys in _rule_grid(point.config):
                yield _at_point(point, entry, method, rule_keys)


def _at_point(point: Point, entry: object, method: Method, rule_keys: Keys) -> Case:
    """`entry` is the method as the user gave it."""
    config = point.config
    sizes = point.sizes
    scale = point.scale
    task = point.task
    check_unshadowed(point.traits.by_name, point.labels)
    asked = _questions(config, partial(check_partition, players=len(sizes)))
    cost = resolve_cost(config.cost)
    traits = point.traits
    rules = _rules(rule_keys, len(sizes), traits=traits)
    job = alpha = uniform_game = None
    make_game: Callable[..., AnyGame]
    if config.errors == ErrorSource.MEASURED:
        from sim.game.simulated import assemble_game, measured_game

        job = assemble_game(
            point.cell(),
            [method],
            learner=point.learner,
            replicates=config.replicates,
            seed=config.seed,
            pilot=config.pilot,
        )
        alpha = proportion("alpha", config.alpha)
        errors: object = [job.keys, job.length]
        make_game = partial(measured_game, cost=cost, alpha=alpha, rules=rules)
    else:
        beyond: Keys = {} if config.noise_spread is None else {"noise_spread": config.noise_spread}
        if traits:
            beyond["traits"] = traits
        method_key = method.key_given(offsets_differ(traits))
        errors = {"sizes": sizes, "r": scale, "method": method_key, "task": task, "budget": None} | beyond
        budget = _budget(config)
        # A worker is sent the preference itself, and not the name of its file.
        loaded: Keys = rule_keys | {"preference": rules and rules.code}
        make_game = partial(Game, sizes, scale, method=method, task=task, cost=cost, budget=budget, **beyond, **loaded)
        _check_limits(make_game(), asked)
        if config.noise_spread is None and not traits.change_the_model and not rules:
            uniform_game = _uniform_game(point, method, asked.notion)
    identity = [EDITION, errors, cost, asked, alpha]
    if rule_keys:
        identity += _rules_identity(rules, rule_keys)
    if job is None:
        identity += _rule_if_used(cost, rules, isinstance(method, OwnMethod) or isinstance(task, OwnTask))
    model = {
        "task": task.name,
        "dim": task.dim,
        "r": scale.r,
        "sigma2": float(scale.sigma2),
        "mu_e": float(scale.mu_e),
        "sizes": sizes_label(sizes),
        "method": method.full_name,
        **traits.labels,
    }
    searched_players = min(len(sizes), 20) - (0 if rules else _PLAYERS_FOR_FREE)
    return Case(
        digest(identity),
        Problem(make_game, asked),
        sizes,
        _settings(model, point.labels, rule_keys, asked, cost, config.errors),
        partial(point.replay, method=entry, **{key: value for key, value in rule_keys.items() if key != "preference"}),
        2 ** max(searched_players, 0),
        job,
        uniform_game=uniform_game,
        extras=tuple(traits.by_name),
    )


def _uniform_game(point: Point, method: Method, notion: Notion) -> UniformGame | None:
    if method.weighting is None or not method.weighting.is_average or not point.task.linear_in_mu_e:
        return None
    # With variances of its own, a task's errors depend on σ² as well as on r.
    if point.scale.sigma2 != 1 and getattr(point.task, "variances", None) is not None:
        return None
    most = _MOST_RANGED_IN_GROUPS if notion.by_groups else _MOST_RANGED
    return UniformGame(point.sizes, point.task, notion) if len(point.sizes) <= most else None


def _from_table(settings: Iterable[Setting]) -> Iterator[Case]:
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
        cost = resolve_cost(config.cost)
        source = ErrorSource.MEASURED if table.has_repeats else ErrorSource.EXACT
        given = {key: value for key, value in setting.given.items() if key != "out"}
        for rule_keys in _rule_grid(config):
            rules = _rules(rule_keys, len(table.sizes), table.names)
            make_game = partial(game_on_table, table, alpha, cost, rules, _budget(config))
            game = make_game()
            asked = _questions(config, partial(_named_partition, game))
            _check_limits(game, asked)
            model = {"task": "table", "r": game.r, "sizes": sizes_label(game.sizes), "method": "table"}
            yield Case(
                digest(
                    [EDITION, content, cost, asked, *_rules_identity(rules, rule_keys), *_rule_if_used(cost, rules)]
                ),
                Problem(make_game, asked),
                game.sizes,
                _settings(model, swept_labels(setting), rule_keys, asked, cost, source.value),
                partial(command, escaped_values(given) | {"replay": True}),
                names=game.names,
            )


def _named_partition(game: AnyGame, partition: Grouping) -> Partition:
    """The grand coalition is let through even if it cannot form, as it is the default."""
    return check_partition(partition, len(game.sizes)) if isinstance(partition, str) else game.checked(partition)


def _budget(config: SimpleNamespace) -> int:
    return DEFAULT_BUDGET if config.budget is None else config.budget


def _rule_grid(config: SimpleNamespace) -> list[Keys]:
    """The keys that change the rules, for each fee and largest size. Those not given are left out."""
    axes = {key: listed(key, getattr(config, key)) for key in ("fee", "max_size") if getattr(config, key) is not None}
    preference = {"preference": config.preference} if config.preference else {}
    return [dict(zip(axes, values, strict=True)) | preference for values in itertools.product(*axes.values())]


def _rules(keys: Keys, players: int, names: tuple[str, ...] | None = None, traits: Traits = NO_TRAITS) -> Rules | None:
    return make_rules(keys.get("fee", 0), keys.get("max_size"), keys.get("preference"), players, names, traits)


def _rules_identity(rules: Rules | None, keys: Keys) -> list[object]:
    """Two values of `max_size` may give the same rules, and still each have a row."""
    return [rules, keys.get("fee"), keys.get("max_size")]


def _rule_if_used(cost: Cost, rules: Rules | None, has_own_formula: bool = False) -> list[object]:
    """The rule for users' numbers is part of a key only where it can decide something."""
    has_own_preference = rules is not None and rules.has_own_code
    return [RULE] if has_own_formula or cost.is_own or has_own_preference else []


def _questions(config: SimpleNamespace, check: Callable[[Grouping], Partition]) -> GameQuestions:
    def checked(partition: Grouping) -> PartitionOrOptimal:
        return "optimal" if partition == "optimal" else check(partition)

    questions = {choice("questions", name, Question) for name in listed("questions", config.questions)}
    partition = checked(config.partition)
    start = checked(config.start)
    measure = None if config.fairness is None else resolve_measure(config.fairness)
    return GameQuestions(tuple(sorted(questions)), check_notion(config.stability), partition, start, measure)


def _settings(model: Keys, swept: Keys, rule_keys: Keys, asked: GameQuestions, cost: Cost, errors: str) -> Keys:
    """The columns that say which game a row is about."""
    columns = model | {"stability": asked.notion.value, "cost": cost.name, "errors": errors}
    shown_already = ("partition", "start", *columns, *(f"traits.{name}" for name in columns))
    columns |= {name: value for name, value in swept.items() if name not in shown_already}
    columns |= rule_keys
    if "preference" in rule_keys:
        name, settings = plugins.split(rule_keys["preference"])
        label = settings_label({key: written(value) for key, value in settings.items()})
        columns["preference"] = f"{plugins.called(name)} {label}".strip()
    return columns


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
