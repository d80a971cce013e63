"""What is evaluated on real records: which model, metric and methods, and how the rows are split."""

import functools
import operator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim.learning.methods.own import OwnMethod
from sim.model.method import Method
from sim.model.partition import Coalition, all_coalitions
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.encoding import FeatureForm
from sim.sites.heldout.metrics import Metric
from sim.sites.heldout.models import SiteModel
from sim.sites.heldout.predictors import STANDARD_METHODS, Reads, predictor_of
from sim.sites.heldout.rows import tested_people
from sim.support.checks import InputError
from sim.support.identity import digest, holds_users_code
from sim.support.numeric import Floats

# The name of the reference that ignores all features. It is scored in every run.
CONSTANT = "constant"
# Change this whenever a split's fits or its stored form change.
_STORED_AS = "evaluate, split by site"
MOST_IN_A_GAME = 10
# The most predictions that are held at once, for methods that read every site's model: 800 MB.
MAX_PREDICTIONS = 10**8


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
    def reads(self) -> Reads:
        """All that any of the methods reads."""
        return functools.reduce(operator.or_, (predictor_of(method).reads for method in self.methods))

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
        averages = any(method.weighting and method.weighting.is_average for method in self.methods)
        return averages and len(self.cohort.n) <= MOST_IN_A_GAME

    @cached_property
    def coalitions(self) -> list[list[Coalition]]:
        """For each site, the coalitions that hold it; none if there is no game."""
        sites = len(self.cohort.n)
        every = list(all_coalitions(sites)) if self.has_game else []
        return [[coalition for coalition in every if site in coalition] for site in range(sites)]

    def check_memory(self) -> None:
        predictions = len(self.cohort.n) * round(self.test_share * len(self.cohort.y)) * self.cohort.width
        if Reads.EVERY_MODEL in self.reads and predictions > MAX_PREDICTIONS:
            raise InputError(
                f"method {self.own_methods[0].name} needs every site's predictions for all test rows, which are "
                f"{predictions:,} numbers, and the limit is {MAX_PREDICTIONS:,}. Lower test_share, or take fewer rows"
            )
