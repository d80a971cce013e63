"""What is evaluated on real records: which model, metric and methods, and how the rows are split."""

import functools
import operator
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim.learning.fit.estimators import WARNINGS
from sim.learning.methods.pooled import Pooled
from sim.learning.methods.weighted import Coarse, Local, Uniform
from sim.model.held_out import Reads
from sim.model.method import Method
from sim.model.partition import Coalition, all_coalitions
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.metrics import Metric
from sim.sites.heldout.models import SiteModel
from sim.support.checks import InputError
from sim.support.identity import digest
from sim.support.numeric import Floats, Ints

# The name of the reference that ignores all features. It is scored in every run.
CONSTANT = "constant"
# These stand in every stored split, in this order, whether they were asked for or not.
STANDARD_METHODS: tuple[Method, ...] = (Local(), Uniform(), Coarse(), Pooled())
MOST_IN_A_GAME = 10
# The most predictions that are held at once, for methods that read every site's model: 800 MB.
MAX_PREDICTIONS = 10**8
_ROWS_TRIED = 500


@dataclass(frozen=True)
class Evaluation:
    """`asked` has the methods as the user listed them. `names_constant` says whether that list had the constant."""

    cohort: Cohort
    model: SiteModel
    metric: Metric
    asked: tuple[Method, ...]
    test_share: float
    seed: int
    names_constant: bool = False

    @cached_property
    def own_methods(self) -> list[Method]:
        return [method for method in self.asked if method not in STANDARD_METHODS]

    @cached_property
    def methods(self) -> list[Method]:
        """Those that are scored. Learning alone is the baseline, so it is always among them, and first."""
        baseline, *others = STANDARD_METHODS
        return [baseline, *(method for method in others if method in self.asked), *self.own_methods]

    @cached_property
    def reads(self) -> Reads:
        """All that any of the methods reads."""
        return functools.reduce(operator.or_, (method.reads or Reads.OWN for method in self.methods))

    @cached_property
    def key(self) -> str:
        """It covers the data's content, so a changed record never meets an old result."""
        from sklearn import __version__

        standard = [method.name for method in self.asked if method in STANDARD_METHODS]
        if self.names_constant:
            standard.append(CONSTANT)
        # The user's own are stored in the order in which they were asked for.
        methods = [*sorted(standard), *(method.key for method in self.own_methods)]
        content = self.cohort.content
        return digest(["evaluate", content, self.model, self.metric, methods, self.test_share, self.seed, __version__])

    @cached_property
    def test_sizes(self) -> Ints:
        """Each site's test rows: at least one, leaving at least two."""
        return np.asarray(np.round(self.test_share * self.cohort.n).clip(1, self.cohort.n - 2).astype(int))

    @property
    def train_sizes(self) -> Ints:
        return self.cohort.n - self.test_sizes

    @property
    def overlap(self) -> Floats:
        """Each site's n_test/n_train, by which the splits fall short of being independent."""
        return np.asarray(self.test_sizes / self.train_sizes)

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

    def check(self) -> None:
        """Try the model and the metric once, so that a fault is refused before any work."""
        cohort = self.cohort
        self._check_memory()
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(cohort.y))[:_ROWS_TRIED]
        if cohort.classes:
            _, first_of_each_class = np.unique(cohort.y, return_index=True)
            rows = np.union1d(rows, first_of_each_class)
        try:
            with WARNINGS, warnings.catch_warnings(action="ignore"):
                predicted = self.model.fit(cohort, rows)(rows)
        except Exception as error:
            raise InputError(
                f"learner {self.model.name} cannot be fitted to these records: {str(error).splitlines()[0][:300]}"
            ) from error
        self.metric(cohort.y[rows], predicted[None])

    def _check_memory(self) -> None:
        predictions = len(self.cohort.n) * int(self.test_sizes.sum()) * self.cohort.width
        if Reads.EVERY_MODEL in self.reads and predictions > MAX_PREDICTIONS:
            raise InputError(
                f"method {self.own_methods[0].name} needs every site's predictions for all test rows, which are "
                f"{predictions:,} numbers, and the limit is {MAX_PREDICTIONS:,}. Lower test_share, or take fewer rows"
            )
