"""One random split: each site's training and test rows, and the predictions of the models trained on them.

No test row can leak, as every fit goes through `Split._fit_and_predict`, and every call of that is given `train`
rows alone. Test rows are only ever predicted.
"""

import itertools
import warnings
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sim.model.held_out import CrossValidated, Reads
from sim.montecarlo.sampling.streams import stream
from sim.sites.heldout.evaluation import Evaluation
from sim.sites.heldout.metrics import targets
from sim.sites.heldout.models import constant_guess
from sim.support.numeric import Floats, Ints

FOLDS = 3
_MOST_CROSS_VALIDATED = 1000
_LARGEST_PREDICTION = 1e100
_READS_OTHER_SITES = Reads.AVERAGE | Reads.EVERY_MODEL | Reads.CROSS_VALIDATED


class Mishap(IntEnum):
    """What is counted of the fits. The first two give the constant guess in place of a model."""

    FAILED = 0
    ONE_CLASS = 1
    UNCONVERGED = 2

    @property
    def column(self) -> str:
        return self.name.lower()


class FitRole(IntEnum):
    """What a model was fitted for."""

    OWN = 0
    CROSS_VALIDATION = 1
    POOLED = 2


class SiteRows(NamedTuple):
    """One site's rows in the cohort. `validated` are the first of its training rows, if any are cross-validated."""

    train: Ints
    test: Ints
    validated: Ints


def draw_rows(evaluation: Evaluation, number: int) -> list[SiteRows]:
    """Each site's rows, shuffled and cut in two."""
    rng = stream(evaluation.seed, 0, number)
    most_validated = _MOST_CROSS_VALIDATED if Reads.CROSS_VALIDATED in evaluation.reads else 0
    sites = []
    for (start, stop), test_size in zip(
        itertools.pairwise(evaluation.cohort.edges), evaluation.test_sizes, strict=True
    ):
        shuffled = rng.permutation(np.arange(start, stop))
        test, train = shuffled[:test_size], shuffled[test_size:]
        sites.append(SiteRows(train, test, train[:most_validated]))
    return sites


class Split:
    """Fits the models of one split, and keeps those of their predictions that the methods read.

    `caught` is the list to which warnings go. `mishaps` counts them and failed fits, as [mishap, role, site].
    """

    def __init__(self, evaluation: Evaluation, number: int, caught: list[warnings.WarningMessage]) -> None:
        self.rows = draw_rows(evaluation, number)
        self.sizes = evaluation.train_sizes.astype(float)
        self.shares = self.sizes / self.sizes.sum()
        self.mishaps = np.zeros((len(Mishap), len(FitRole), len(self.rows)))
        self._evaluation = evaluation
        self._caught = caught
        # Each of these has an entry for every site.
        self.own: list[Floats] = []
        self.average: list[Floats] = []
        self.every_model: list[Floats] = []
        self.pooled: list[Floats] = []
        # The other sites' part of the average, on a site's validated rows.
        self._others_on_validated: list[Floats] = []
        if evaluation.reads & _READS_OTHER_SITES:
            self._predict_at_every_site()
        else:
            self._predict_at_home()
        if Reads.POOLED in evaluation.reads:
            self._predict_pooled()

    def cross_validate(self, site: int) -> CrossValidated:
        """Predict each of a site's validated rows by a model of its other training rows."""
        train, _, validated = self.rows[site]
        others = self._others_on_validated[site]
        own = np.empty_like(others)
        for fold in range(min(FOLDS, len(validated))):
            # The validated rows are the first of the training rows, so they have the same places in both.
            places = np.arange(fold, len(validated), FOLDS)
            rest = np.delete(train, places)
            own[places] = self._fit_and_predict(rest, validated[places], FitRole.CROSS_VALIDATION, [site])
        truth = targets(self._evaluation.cohort.y[validated], own.shape[-1])
        return CrossValidated(own, others + self.shares[site] * own, truth)

    def _predict_at_home(self) -> None:
        for site, rows in enumerate(self.rows):
            self.own.append(self._fit_and_predict(rows.train, rows.test, FitRole.OWN, [site]))

    def _predict_at_every_site(self) -> None:
        """Each site's model predicts, in one call, all sites' test rows and then all sites' validated rows."""
        evaluation = self._evaluation
        sites = len(self.rows)
        parts = [*(rows.test for rows in self.rows), *(rows.validated for rows in self.rows)]
        places = _places(parts)
        tests, validated = places[:sites], places[sites:]
        everywhere = np.concatenate(parts)
        test_rows = tests[-1].stop
        keeps_every_model = Reads.EVERY_MODEL in evaluation.reads or evaluation.has_game
        every_model = np.empty((sites if keeps_every_model else 0, test_rows, evaluation.cohort.width))
        # The average is built up a model at a time, so that many sites need little memory.
        average = np.zeros((len(everywhere), evaluation.cohort.width))
        for site, rows in enumerate(self.rows):
            predicted = self._fit_and_predict(rows.train, everywhere, FitRole.OWN, [site])
            self.own.append(predicted[tests[site]].copy())
            if keeps_every_model:
                every_model[site] = predicted[:test_rows]
            # A model has seen its own validated rows, and would be flattered on them.
            predicted[validated[site]] = 0
            average += self.shares[site] * predicted
        self.average = [average[place] for place in tests]
        self.every_model = [every_model[:, place] for place in tests]
        self._others_on_validated = [average[place] for place in validated]

    def _predict_pooled(self) -> None:
        train = np.concatenate([rows.train for rows in self.rows])
        tests = [rows.test for rows in self.rows]
        everyone = list(range(len(self.rows)))
        predicted = self._fit_and_predict(train, np.concatenate(tests), FitRole.POOLED, everyone)
        self.pooled = [predicted[place] for place in _places(tests)]

    def _fit_and_predict(self, train: Ints, rows: Ints, role: FitRole, sites: list[int]) -> Floats:
        """What a model of the `train` rows predicts for `rows`. Any mishap is counted for these sites."""
        from sklearn.exceptions import ConvergenceWarning

        cohort = self._evaluation.cohort
        if cohort.classes is not None and np.ptp(cohort.y[train]) == 0:
            self.mishaps[Mishap.ONE_CLASS, role, sites] += 1
            return constant_guess(cohort, train)(rows)
        self._caught.clear()
        try:
            predicted = self._evaluation.model.fit(cohort, train)(rows)
        except Exception:
            predicted = None
        if predicted is None or not (abs(predicted) < _LARGEST_PREDICTION).all():
            self.mishaps[Mishap.FAILED, role, sites] += 1
            return constant_guess(cohort, train)(rows)
        if any(issubclass(warning.category, ConvergenceWarning) for warning in self._caught):
            self.mishaps[Mishap.UNCONVERGED, role, sites] += 1
        return predicted


def _places(parts: list[Ints]) -> list[slice]:
    """Where each part lies, once they are joined end to end."""
    edges = np.cumsum([0, *map(len, parts)]).tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise(edges)]


@dataclass(frozen=True)
class SiteInSplit:
    """One site's view of a split, which is what a method is handed as `HeldOut`."""

    split: Split
    site: int

    @property
    def sizes(self) -> Floats:
        return self.split.sizes

    def own(self) -> Floats:
        return self.split.own[self.site]

    def average(self) -> Floats:
        return self.split.average[self.site]

    def every_model(self) -> Floats:
        """A copy, so that one method cannot change what the next one sees."""
        return self.split.every_model[self.site].copy()

    def cross_validated(self) -> CrossValidated:
        return self.split.cross_validate(self.site)

    def pooled(self) -> Floats:
        return self.split.pooled[self.site]
