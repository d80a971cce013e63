"""What is evaluated on real records: the methods, and a model and a metric that have passed a first try."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.learning.methods.catalogue import built_in, resolve_methods
from sim.learning.methods.own import OwnMethod
from sim.learning.methods.pooled import Pooled
from sim.learning.methods.weighted import Coarse, Local, Uniform
from sim.model.fits import Consumes
from sim.model.method import Method
from sim.model.partition import Coalition, all_coalitions
from sim.sites.heldout.cohort import Cohort, FeatureForm, tested_people
from sim.sites.heldout.metrics import LOSSES, Metric, Response, targets
from sim.sites.heldout.models import SiteModel, fitting, fitting_model
from sim.support import plugins
from sim.support.checks import InputError, choice
from sim.support.identity import digest, holds_users_code
from sim.support.numeric import Floats, Ints
from sim.theory.paired import ROUNDING

# The name of the reference that ignores all features. It is scored in every run.
CONSTANT = "constant"
# Change this whenever a split's fits or its stored form change.
_STORED_AS = "evaluate, split by site, sealed"
MOST_IN_A_GAME = 10
# The most predictions that are held at once, for methods that read every site's model: 800 MB.
MAX_PREDICTIONS = 10**8
_ROWS_TRIED = 500


class FitRole(IntEnum):
    """What a model is to the site for which it predicts."""

    OWN = 0
    CROSS_VALIDATION = 1
    POOLED = 2
    # It is another site's model, whose predictions are wanted for this site's rows.
    VISITING = 3


# The fits that each rests on. They come first in the table, in this order.
STANDARD_METHODS: dict[Method, list[FitRole]] = {
    Local(): [FitRole.OWN],
    Uniform(): [FitRole.OWN, FitRole.VISITING],
    Coarse(): [FitRole.OWN, FitRole.CROSS_VALIDATION, FitRole.VISITING],
    Pooled(): [FitRole.POOLED],
}


def roles_of(method: Method | None) -> list[FitRole]:
    """None stands for the constant guess. A user's method gets every site's predictions as their estimates."""
    if method is None:
        return []
    return STANDARD_METHODS[Uniform() if isinstance(method, OwnMethod) else method]


def methods_for_records(entries: Iterable[object]) -> tuple[Method, ...]:
    """The distinct methods among a user's entries. The constant guess is no method, and is passed over."""
    usable = [method.name for method in STANDARD_METHODS]
    wanted = []
    for entry in entries:
        if isinstance(entry, str) and not plugins.is_place(entry) and entry not in built_in():
            choice("methods", entry, [*usable, CONSTANT])
        else:
            wanted.append(entry)
    methods = resolve_methods(wanted) if wanted else []
    for method in methods:
        if method.name == CONSTANT:
            raise InputError(f"method {method.name} is your own but bears a built-in name; rename it")
        takes_predictions = isinstance(method, OwnMethod) and method.consumes is Consumes.ESTIMATES
        if not takes_predictions and method not in list(STANDARD_METHODS):
            needs = "each site's expected error" if method.needs_local_errors else "the sites' statistics or records"
            raise InputError(
                f"method {method.name} needs {needs}, but on real records a method sees only the sites' sizes and "
                f"their models' predictions. Take {', '.join(usable)}, or a function of those two"
            )
    return tuple(methods)


@dataclass(frozen=True)
class Evaluation:
    """`asked` has the methods as the user listed them.

    `perfect_loss` is the metric's loss for predictions that are exactly right, where it is a score.
    """

    cohort: Cohort
    model: SiteModel
    metric: Metric
    asked: tuple[Method, ...]
    test_share: float
    seed: int
    perfect_loss: float = 0.0

    @cached_property
    def own_methods(self) -> list[Method]:
        return [method for method in self.asked if isinstance(method, OwnMethod)]

    @cached_property
    def methods(self) -> list[Method]:
        """Those that are scored. Learning alone is the baseline, so it is always among them, and first."""
        baseline, *others = STANDARD_METHODS
        return [baseline, *(method for method in others if method in self.asked), *self.own_methods]

    @cached_property
    def roles(self) -> set[FitRole]:
        """Only the fits that some method rests on are made."""
        return {role for method in self.methods for role in roles_of(method)}

    @cached_property
    def key(self) -> str:
        """It covers the data's content, so a changed record never meets an old result."""
        from sklearn import __version__

        methods = [method.key for method in self.methods]
        content = self.cohort.content
        return digest([_STORED_AS, content, self.model, self.metric, methods, self.test_share, self.seed, __version__])

    @property
    def rests_on_users_code(self) -> bool:
        """Such code may read what no key can cover, such as a file."""
        is_short_name = self.model.form is FeatureForm.SCALED and not holds_users_code(self.model.code.get_params())
        return not is_short_name or self.metric.is_users or holds_users_code(self.own_methods)

    @property
    def overlap(self) -> Floats:
        """Each site's n_test/n_train in people, by which the splits fall short of being independent."""
        tested = tested_people(self.cohort, self.test_share)
        return np.asarray(tested / (self.cohort.head_counts - tested))

    @cached_property
    def has_game(self) -> bool:
        """Whether every coalition is scored too. That is done for few sites, under the average by size."""
        return Uniform() in self.methods and len(self.cohort.n) <= MOST_IN_A_GAME

    @cached_property
    def coalitions(self) -> list[list[Coalition]]:
        """For each site, the coalitions that hold it; none if there is no game."""
        sites = len(self.cohort.n)
        every = list(all_coalitions(sites)) if self.has_game else []
        return [[coalition for coalition in every if site in coalition] for site in range(sites)]

    def check_memory(self) -> None:
        predictions = len(self.cohort.n) * round(self.test_share * len(self.cohort.y)) * self.cohort.width
        if self.own_methods and predictions > MAX_PREDICTIONS:
            raise InputError(
                f"method {self.own_methods[0].name} needs every site's predictions for all test rows, which are "
                f"{predictions:,} numbers, and the limit is {MAX_PREDICTIONS:,}. Lower test_share, or take fewer rows"
            )


class TriedModel(NamedTuple):
    """The model in the form that fits, and its metric. The `concessions` that were made may quote a record."""

    model: SiteModel
    metric: Metric
    perfect_loss: float
    concessions: list[str]


def try_model(cohort: Cohort, model: SiteModel, metric: Metric | None) -> TriedModel:
    rows = _some_rows(cohort)
    y = cohort.y[rows]
    with fitting():
        model, concessions = fitting_model(model, cohort, rows)
        if cohort.classes:
            model, metric = _matched(model, metric, cohort, rows)
        metric = metric or LOSSES["squared_error"]
        metric.check(cohort, y, model.fit(cohort, rows)(rows))
        _check_direction(metric, model.response, cohort, y)
        perfect = model.response.from_chances(targets(y, cohort.width))
        perfect_loss = float(metric.losses(cohort, y, perfect[None])[0]) if metric.sign < 0 else 0.0
    return TriedModel(model, metric, perfect_loss, concessions)


def _matched(model: SiteModel, metric: Metric | None, cohort: Cohort, rows: Ints) -> tuple[SiteModel, Metric]:
    """A classifier and a metric, set to the first response that the one has and the other asks for."""
    offered = model.offers(cohort, rows)
    if metric is None and Response.CHANCES not in offered:
        metric = LOSSES["error_rate"]
    elif metric is None or metric is LOSSES["squared_error"]:
        metric = LOSSES["brier"]
    response = next((response for response in metric.responses if response in offered), None)
    if response is None:
        raise InputError(
            f"metric {metric.name} needs a classifier's {' or '.join(metric.responses)}, which {model.name} lacks. "
            "Take a metric of the predicted classes, such as error_rate, or wrap it in CalibratedClassifierCV"
        )
    if response is not model.response:
        model = replace(model, asked=response)
    if response is Response.VOTES and Response.CHANCES in offered:
        chances = replace(model, asked=Response.CHANCES).fit(cohort, rows)(rows)
        votes = model.fit(cohort, rows)(rows)
        model = replace(model, votes_softly=np.allclose((chances * votes).sum(axis=1), chances.max(axis=1)))
    return model, metric.reading(response)


def _check_direction(metric: Metric, response: Response, cohort: Cohort, y: Floats) -> None:
    """Nearly right predictions must not lose to a constant guess, nor tie with it and lose to wrong ones."""
    truth = targets(y, cohort.width)
    guess = np.tile(truth.mean(axis=0), (len(y), 1))
    right = 0.99 * truth + 0.01 * guess
    wrong = np.roll(right, 1, axis=1) if cohort.classes else right + y.std()
    losses = metric.losses(cohort, y, response.from_chances(np.array([right, guess, wrong])))
    excesses = losses[0] - losses[1:]
    clear = excesses[abs(excesses) > ROUNDING * np.nan_to_num(abs(losses)).max()]
    if len(clear) and clear[0] > 0:
        remedy = "Negate it, or give a scorer" if metric.sign > 0 else "Give make_scorer the other greater_is_better"
        raise InputError(
            f"metric {metric.name} runs backwards: {'less' if metric.sign > 0 else 'more'} is taken to be better, but "
            f"then right predictions do worse than poor ones. {remedy}"
        )


def _some_rows(cohort: Cohort) -> Ints:
    rows = np.random.default_rng(0).permutation(len(cohort.y))[:_ROWS_TRIED]
    if cohort.classes is None:
        return rows
    # A rare class needs a few rows for each fold of an estimator that cross-validates.
    of_each_class = [np.flatnonzero(cohort.y == number)[:10] for number in range(cohort.width)]
    return np.union1d(rows, np.concatenate(of_each_class))
