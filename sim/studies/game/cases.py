"""The games of a `game` run, each checked and keyed before any is solved."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.game.concepts.answers import GROUP_NOTIONS, LimitError, check_notion
from sim.game.concepts.costs import resolve_cost
from sim.game.concepts.fairness import resolve_measure
from sim.game.errors.preferences import make_rules
from sim.game.game import Game, game_on
from sim.game.questions import Questions
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.game.thresholds import stable_range
from sim.learning.methods.catalogue import resolve_method, told_apart
from sim.model.partition import check_partition
from sim.model.sizes import Sizes, sizes_label
from sim.studies.game.answering import QUESTIONS, Answer, Enquiry
from sim.studies.shared.design import Setting
from sim.studies.shared.grid import Point, points, swept_labels, with_settings
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import command, written
from sim.support import plugins
from sim.support.checks import choice, listed, proportion
from sim.support.identity import EDITION, digest

if TYPE_CHECKING:
    from sim.montecarlo.job import Job

Solved = Answer | tuple[str, bool]
_MOST_RANGED, _MOST_RANGED_IN_GROUPS = 60, 12


class Problem(NamedTuple):
    """What a worker needs. `game` makes the game, from its job's tally if it is measured."""

    game: Callable[..., Any]
    enquiry: Enquiry


@dataclass(frozen=True)
class Case:
    """`columns` begin its row. `uniform_task` is its task, if it is the papers' game under uniform federation."""

    key: str
    problem: Problem
    sizes: Sizes
    columns: Keys
    replay: Callable[[], str]
    effort: int
    job: "Job | None" = None
    names: tuple[str, ...] | None = None
    uniform_task: Any = None

    def row(self, found: Answer) -> Keys:
        return self.columns | {name: value for name, value in found["row"].items() if name not in self.columns}

    @property
    def threshold_mark(self) -> Any:
        notion = self.problem.enquiry.notion
        within = len(self.sizes) <= (_MOST_RANGED_IN_GROUPS if notion in GROUP_NOTIONS else _MOST_RANGED)
        return (self.sizes, self.uniform_task, notion) if self.uniform_task and within else None

    def thresholds(self) -> Keys:
        notion, task = self.problem.enquiry.notion, self.uniform_task
        ranges = {name: stable_range(self.sizes, name, notion, task=task) for name in ("grand", "local")}
        words = {name: " or ".join(map(str, found)) or "no r" for name, found in ranges.items()}
        return {"task": task.name, "sizes": sizes_label(self.sizes), "stability": notion} | words


def cases(settings: Iterable[Setting]) -> Iterator[Case]:
    first, every = next(settings := iter(settings)), settings
    if first.config.table is not None:
        yield from _from_table(itertools.chain([first], every))
        return
    for point in points(itertools.chain([first], every)):
        entries = with_settings("method", point.config.method, point.config.by_method)
        for entry, method in zip(entries, told_apart(list(map(resolve_method, entries))), strict=True):
            yield from (_at_point(point, entry, method, rules) for rules in _rule_grid(point.config))


def _rule_grid(config: SimpleNamespace) -> list[Keys]:
    """The arguments that change the rules, for each fee and largest size. Those not given are left out."""
    axes = {key: listed(key, getattr(config, key)) for key in ("fee", "max_size") if getattr(config, key) is not None}
    preference = {"preference": config.preference} if config.preference else {}
    return [dict(zip(axes, values, strict=True)) | preference for values in itertools.product(*axes.values())]


def _rules(given: Keys, players: int, names: Any = None) -> Any:
    return make_rules(given.get("fee", 0), given.get("max_size"), given.get("preference"), players, names)


def _enquiry(config: SimpleNamespace, check: Callable[[Any], Any]) -> Enquiry:
    questions = {choice("questions", name, QUESTIONS) for name in listed("questions", config.questions)}
    partition, start = (p if p == "optimal" else check(p) for p in (config.partition, config.start))
    own_measure = None if config.fairness is None else resolve_measure(config.fairness)
    return Enquiry(tuple(sorted(questions)), check_notion(config.stability), partition, start, own_measure)


def _columns(setting: Keys, labels: Keys, rules: Keys, enquiry: Enquiry, cost: Any, errors: str) -> Keys:
    columns = setting | {"stability": enquiry.notion, "cost": cost.name, "errors": errors}
    columns |= {name: value for name, value in labels.items() if name not in ("partition", "start", *columns)}
    if "preference" in rules:
        name, settings = plugins.split(rules["preference"])
        rules = rules | {
            "preference": " ".join([plugins.called(name), *(f"{k}={written(v)}" for k, v in settings.items())])
        }
    return columns | rules


def _at_point(point: Point, entry: Any, method: Any, given: Keys) -> Case:
    config, sizes, scale, task = point.config, point.sizes, point.scale, point.task
    enquiry, cost = _enquiry(config, lambda p: check_partition(p, len(sizes))), resolve_cost(config.cost)
    rules, job, alpha, uniform_task = _rules(given, len(sizes)), None, None, None
    if config.errors == "measured":
        from sim.montecarlo.assembly import assemble_game
        from sim.montecarlo.measured_game import measured_game

        length = {key: getattr(config, key) for key in ("replicates", "seed", "pilot")}
        job, alpha = (
            assemble_game(point.cell(), [method], learner=point.learner, **length),
            proportion("alpha", config.alpha),
        )
        source: Any = [job.keys, job.length]
        make: Callable[..., Any] = partial(measured_game, cost=cost, alpha=alpha, rules=rules)
    else:
        noise = {} if config.noise_spread is None else {"noise_spread": config.noise_spread}
        source = {
            "sizes": sizes,
            "r": scale,
            "method": method.key,
            "task": task,
            "budget": None,
        } | noise
        budget = DEFAULT_BUDGET if config.budget is None else config.budget
        make = partial(Game, sizes, scale, method=method, task=task, cost=cost, budget=budget, **noise, **given)
        _check_limits(make(), enquiry)
        unscaled = scale.sigma2 == 1 or getattr(task, "variances", None) is None
        uniform_task = (
            task
            if method.weighting
            and method.weighting.is_average
            and task.linear_in_mu_e
            and unscaled
            and not (noise or rules)
            else None
        )
    setting = {
        "task": task.name,
        "dim": task.dim,
        "r": scale.r,
        "sigma2": float(scale.sigma2),
        "mu_e": float(scale.mu_e),
    }
    setting |= {"sizes": sizes_label(sizes), "method": f"{method.name} {method.label}".strip()}
    return Case(
        digest(
            [
                EDITION,
                source,
                cost,
                enquiry,
                alpha,
                *([rules, given.get("fee"), given.get("max_size")] if given else []),
            ]
        ),
        Problem(make, enquiry),
        sizes,
        _columns(setting, point.labels, given, enquiry, cost, config.errors),
        partial(point.replay, method=entry, **{key: given[key] for key in given if key != "preference"}),
        2 ** max(min(len(sizes), 20) - (0 if rules else 6), 0),
        job,
        uniform_task=uniform_task,
    )


def _from_table(settings: Iterable[Setting]) -> Iterator[Case]:
    from sim.game.errors.table import content_hash, read_errors
    from sim.support.tables.files import make_format

    errors = None
    for setting in settings:
        config = setting.config
        if errors is None:
            form, alpha = (
                make_format(None, config.decimal, config.sheet, config.encoding),
                proportion("alpha", config.alpha),
            )
            errors, content = read_errors(config.table, alpha, form), [content_hash(config.table), *form, alpha]
        cost, budget = resolve_cost(config.cost), DEFAULT_BUDGET if config.budget is None else config.budget
        for given in _rule_grid(config):
            rules = _rules(given, len(errors.sizes), errors.names)
            make = partial(game_on, errors, cost, rules, budget)
            game = make()
            enquiry = _enquiry(config, partial(_named_partition, game))
            _check_limits(game, enquiry)
            start = {"task": "table", "r": game.r, "sizes": sizes_label(game.sizes), "method": "table"}
            yield Case(
                digest([EDITION, content, cost, enquiry, rules, given.get("fee"), given.get("max_size")]),
                Problem(make, enquiry),
                game.sizes,
                _columns(
                    start,
                    swept_labels(setting),
                    given,
                    enquiry,
                    cost,
                    "exact" if isinstance(game, Game) else "measured",
                ),
                partial(
                    command, {key: value for key, value in setting.given.items() if key != "out"} | {"replay": True}
                ),
                1,
                names=game.names,
            )


def _named_partition(game: Questions, partition: Any) -> Any:
    """The grand coalition is let through even if it cannot form, as it is the default."""
    return check_partition(partition, len(game.sizes)) if isinstance(partition, str) else game.checked(partition)


def _check_limits(game: Questions, enquiry: Enquiry) -> None:
    def within(question: str) -> bool:
        try:
            game.check_limits([question], enquiry.notion)
        except LimitError:
            return False
        return True

    try:
        game.check_limits(enquiry.needs, enquiry.notion)
    except LimitError as error:
        reachable = ",".join(name for name in QUESTIONS if name in enquiry.questions and within(name)) or "fairness"
        raise LimitError(f"{error}. For this game, ask questions=[{reachable}]") from None
