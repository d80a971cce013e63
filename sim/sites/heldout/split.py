"""One random split: each site's training and test rows, and the predictions of the models trained on them.

No test row can leak, as every fit goes through `Split._fit`, and every call of that is given `train`
rows alone. Test rows are only ever predicted.
"""

import warnings
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.learning.methods.own import Members, OwnMethod
from sim.learning.methods.pooled import Pooled
from sim.learning.methods.weighted import Coarse, Local, Uniform
from sim.model.method import Method
from sim.montecarlo.sampling.streams import Purpose, side_stream
from sim.sites.heldout.cohort import draw_rows
from sim.sites.heldout.evaluation import Evaluation, FitRole
from sim.sites.heldout.metrics import Response, targets
from sim.sites.heldout.models import Predict, constant_guess, reason
from sim.support import plugins
from sim.support.checks import InputError, raise_if_interrupted
from sim.support.identity import digest
from sim.support.numeric import Floats, Ints

FOLDS = 3
_MOST_CROSS_VALIDATED = 1000
_LARGEST_PREDICTION = 1e100
# Some estimators predict in single precision.
_PROBABILITY_ROUNDING = 1e-5


class Mishap(IntEnum):
    """What is counted of the fits. The first two give the constant guess in place of a model."""

    FAILED = 0
    ONE_CLASS = 1
    UNCONVERGED = 2

    @property
    def column(self) -> str:
        return self.name.lower()


class _Fitted(NamedTuple):
    """A model, and the constant guess from the same rows, which stands in where it fails."""

    predict: Predict
    guess: Predict

    def checked(self, rows: Ints) -> Floats:
        predicted = self.predict(rows)
        if not (abs(predicted) < _LARGEST_PREDICTION).all():
            raise ValueError("a prediction is NaN or has overflowed")
        return predicted


class Split:
    """Fits the models of one split, and keeps those of their predictions that the methods read.

    `caught` is the list to which warnings go. `mishaps` counts them and failed fits, as [mishap, role, site], and
    `failure` is the reason for the first that failed, which may quote a record.
    """

    def __init__(self, evaluation: Evaluation, number: int, caught: list[warnings.WarningMessage]) -> None:
        self.rows = draw_rows(evaluation.cohort, evaluation.test_share, evaluation.seed, number)
        self.sizes = np.array([len(rows.train) for rows in self.rows], dtype=float)
        self.shares = self.sizes / self.sizes.sum()
        self.mishaps = np.zeros((len(Mishap), len(FitRole), len(self.rows)))
        self.failure = ""
        self._evaluation = evaluation
        self._cohort = evaluation.cohort
        self._caught = caught
        self._number = number
        # Each of these has an entry for every site.
        most_validated = _MOST_CROSS_VALIDATED if FitRole.CROSS_VALIDATION in evaluation.roles else 0
        self._validated = [rows.train[:most_validated] for rows in self.rows]
        self.own: list[Floats] = []
        self.average: list[Floats] = []
        self.every_model: list[Floats] = []
        self.pooled: list[Floats] = []
        # The other sites' part of the average, on a site's validated rows.
        self._others_on_validated: list[Floats] = []
        if FitRole.VISITING in evaluation.roles:
            self._predict_at_every_site()
        else:
            self.own = [self._own_model(site)[1] for site in range(len(self.rows))]
        if FitRole.POOLED in evaluation.roles:
            self._predict_pooled()

    def predictions(self, method: Method, site: int) -> Floats:
        """A method's predictions [row, class] for one site's test rows, when all sites federate."""
        match method:
            case Local():
                return self.own[site]
            case Uniform():
                return self.average[site]
            case Coarse():
                w = self._coarse_weight(site)
                return w * self.own[site] + (1 - w) * self.average[site]
            case Pooled():
                return self.pooled[site]
        assert isinstance(method, OwnMethod)
        predicted = self._by_users_method(method, site)
        self._check(predicted, f"method {method.full_name}", f"at the site {self._cohort.names[site]}")
        return predicted

    def _by_users_method(self, method: OwnMethod, site: int) -> Floats:
        """It sees a test row as a replicate, and a class as a coefficient. It cannot change what the next one sees."""
        estimates = self.every_model[site].copy().transpose(1, 0, 2)
        sites = list(range(len(self.rows)))

        def seen_in(rows: Ints) -> Members:
            rng = side_stream(self._evaluation.seed, 0, self._number, Purpose.MAIN, [site, ["method", sites]])
            return Members(self.sizes.copy(), estimates[rows], players=tuple(sites), rng=rng)

        return method.models(estimates, seen_in)[:, site]

    def _check(self, predicted: Floats, who: str, where: str) -> None:
        """Chances and votes must stay probabilities."""
        if not np.isfinite(predicted).all():
            raise InputError(f"{who} predicts NaN or an infinite value {where}")
        if self._cohort.classes is None or self._evaluation.model.response is Response.MARGINS:
            return
        is_negative = predicted.min(axis=1) < -_PROBABILITY_ROUNDING
        if (is_negative | (abs(predicted.sum(axis=1) - 1) > _PROBABILITY_ROUNDING)).any():
            raise InputError(
                f"{who} does not give probabilities {where}. A row's must lie between 0 and 1 and add up to 1, as any "
                "average with weights of at least 0 does"
            )

    def _coarse_weight(self, site: int) -> float:
        """The w in [0, 1] of least squared error, where a row is predicted by a model of other people's rows."""
        train, validated = self.rows[site].train, self._validated[site]
        people = self._cohort.people
        folds = pd.factorize(people[validated])[0] % FOLDS
        others = self._others_on_validated[site]
        own = np.empty_like(others)
        for fold in np.unique(folds):
            held = validated[folds == fold]
            rest = train[~np.isin(people[train], people[held])]
            model = self._fit(rest, FitRole.CROSS_VALIDATION, [site])
            own[folds == fold] = self._predict(model, held, FitRole.CROSS_VALIDATION, site)
        as_chances = self._evaluation.model.response.as_chances
        average = as_chances(others + self.shares[site] * own)
        gap = as_chances(own) - average
        miss = targets(self._cohort.y[validated], own.shape[-1]) - average
        return float(np.clip((gap * miss).sum() / (gap * gap).sum(), 0, 1)) if gap.any() else 1.0

    def _own_model(self, site: int) -> tuple[_Fitted, Floats]:
        """It predicts its own test rows first and apart, so that nothing else in the run can bear on them."""
        train, test = self.rows[site]
        model = self._fit(train, FitRole.OWN, [site])
        return model, self._predict(model, test, FitRole.OWN, site)

    def _predict_at_every_site(self) -> None:
        sites = range(len(self.rows))
        width = self._cohort.width
        tested = [len(rows.test) for rows in self.rows]
        # Each site's test rows, and then its validated rows.
        wanted = [np.append(rows.test, validated) for rows, validated in zip(self.rows, self._validated, strict=True)]
        keeps_every_model = self._evaluation.own_methods or self._evaluation.has_game
        self.every_model = [np.empty((len(sites) if keeps_every_model else 0, count, width)) for count in tested]
        # The average is built up a model at a time, so that many sites need little memory.
        averages = [np.zeros((len(rows), width)) for rows in wanted]
        for home in sites:
            model, own = self._own_model(home)
            self.own.append(own)
            away = {site: wanted[site] for site in sites if site != home}
            predictions = self._predict_at_sites(model, away, FitRole.VISITING)
            # A model has seen its own validated rows, and would be flattered on them.
            predictions[home] = np.vstack([own, np.zeros((len(self._validated[home]), width))])
            for site, predicted in predictions.items():
                averages[site] += self.shares[home] * predicted
                if keeps_every_model:
                    self.every_model[site][home] = predicted[: tested[site]]
        self.average = [average[:count] for average, count in zip(averages, tested, strict=True)]
        self._others_on_validated = [average[count:] for average, count in zip(averages, tested, strict=True)]

    def _predict_pooled(self) -> None:
        tests = {site: rows.test for site, rows in enumerate(self.rows)}
        model = self._fit(np.concatenate([rows.train for rows in self.rows]), FitRole.POOLED, list(tests))
        self.pooled = list(self._predict_at_sites(model, tests, FitRole.POOLED).values())

    def _fit(self, train: Ints, role: FitRole, sites: list[int]) -> _Fitted:
        """A model of these rows. Any mishap is counted for these sites."""
        from sklearn.exceptions import ConvergenceWarning

        guess = constant_guess(self._cohort, train, self._evaluation.model.response)
        if self._cohort.classes is not None and np.ptp(self._cohort.y[train]) == 0:
            self.mishaps[Mishap.ONE_CLASS, role, sites] += 1
            return _Fitted(guess, guess)
        self._caught.clear()
        # Some estimators draw from NumPy's global generator. `fitting` gives it back as it was.
        names = [self._cohort.names[site] for site in sites]
        key = digest([self._evaluation.seed, self._number, role.name, names])
        np.random.seed(int(key, 16) % 2**32)  # noqa: NPY002
        try:
            predict = self._evaluation.model.fit(self._cohort, train)
        except plugins.FAULTS as error:
            self._count_failure(error, role, sites)
            return _Fitted(guess, guess)
        if any(issubclass(warning.category, ConvergenceWarning) for warning in self._caught):
            self.mishaps[Mishap.UNCONVERGED, role, sites] += 1
        return _Fitted(predict, guess)

    def _predict(self, model: _Fitted, rows: Ints, role: FitRole, site: int) -> Floats:
        if not len(rows):
            return model.guess(rows)
        try:
            return model.checked(rows)
        except plugins.FAULTS as error:
            self._count_failure(error, role, [site])
            return model.guess(rows)

    def _predict_at_sites(self, model: _Fitted, rows: dict[int, Ints], role: FitRole) -> dict[int, Floats]:
        """In one call, which is quicker. If that fails, site by site, so that one site's rows spoil no other's."""
        try:
            predicted = model.checked(np.concatenate(list(rows.values())))
        except plugins.FAULTS:
            return {site: self._predict(model, some, role, site) for site, some in rows.items()}
        ends = np.cumsum(list(map(len, rows.values())))
        return dict(zip(rows, np.split(predicted, ends[:-1]), strict=True))

    def _count_failure(self, error: BaseException, role: FitRole, sites: list[int]) -> None:
        raise_if_interrupted(error)
        self.mishaps[Mishap.FAILED, role, sites] += 1
        self.failure = self.failure or reason(error)
