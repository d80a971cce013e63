"""One random split: fit on each site's training rows alone, and score every method and coalition on its test rows."""

import itertools
import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from sim.learning.fit.estimators import WARNINGS
from sim.model.partition import Coalition, all_coalitions
from sim.montecarlo.sampling.streams import stream
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.metrics import Metric, targets
from sim.sites.heldout.models import Model, constant_guess
from sim.support.checks import InputError
from sim.support.identity import digest
from sim.support.numeric import Floats, Ints

METHODS = ("local", "uniform", "coarse", "pooled", "constant")
# What is counted of the fits: those that failed, those that met one class only, and those that did not converge.
COUNTS = ("failed", "one_class", "unconverged")
MOST_IN_A_GAME = 10
FOLDS, _MOST_TUNED, _MOST_VALUES = 3, 1000, 2**22


class Scores(NamedTuple):
    """Losses [method, site]; counts [kind, own or tuning or pooled fits, site]; losses [site, coalition with it]."""

    methods: Floats
    counts: Floats
    coalitions: Floats


@dataclass(frozen=True)
class Trial:
    cohort: Cohort
    model: Model
    metric: Metric
    methods: tuple[str, ...]
    test_share: float
    seed: int

    @cached_property
    def key(self) -> str:
        """It covers the data's content, so a changed record never meets an old result."""
        from sklearn import __version__

        return digest(
            [
                "evaluate",
                self.cohort.content,
                self.model,
                self.metric,
                sorted(self.methods),
                self.test_share,
                self.seed,
                __version__,
            ]
        )

    @cached_property
    def tested(self) -> Ints:
        """Each site's test rows: at least one, leaving at least two."""
        return np.asarray(np.round(self.test_share * self.cohort.n).clip(1, self.cohort.n - 2).astype(int))

    @cached_property
    def coalitions(self) -> list[list[Coalition]]:
        """For each site, the coalitions that hold it; none if there is no game."""
        sites = len(self.cohort.n)
        every = list(all_coalitions(sites)) if sites <= MOST_IN_A_GAME and "uniform" in self.methods else []
        return [[coalition for coalition in every if j in coalition] for j in range(sites)]

    def unpacked(self, flat: Floats) -> Scores:
        sites = len(self.cohort.n)
        methods, counts, coalitions = np.split(flat.ravel(), np.cumsum([len(METHODS) * sites, 3 * len(COUNTS) * sites]))
        return Scores(methods.reshape(-1, sites), counts.reshape(len(COUNTS), 3, sites), coalitions.reshape(sites, -1))

    def check(self) -> None:
        """Fit some rows of every class once, so that a wrong parameter is refused before any work."""
        cohort = self.cohort
        rows = np.random.default_rng(0).permutation(len(cohort.y))[:500]
        rows = np.union1d(rows, np.unique(cohort.y, return_index=True)[1]) if cohort.classes else rows
        try:
            with WARNINGS, warnings.catch_warnings(action="ignore"):
                predicted = self.model.fit(cohort, rows)(rows)
        except Exception as error:
            raise InputError(
                f"learner {self.model.name} cannot be fitted to these records: {str(error).splitlines()[0][:300]}"
            ) from error
        self.metric(cohort.y[rows], predicted[None])


def run_splits(task: tuple[Trial, list[int]]) -> list[Floats]:
    """The packed scores of these splits. One thread gives the same bits however many workers there are."""
    trial, splits = task
    with _threads().limit(limits=1), WARNINGS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return [np.concatenate([part.ravel() for part in _Split(trial, k, caught).scores()])[:, None] for k in splits]


@cache
def _threads() -> Any:
    import sklearn.linear_model  # noqa: F401 (its libraries must be loaded before they are looked for)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _Split:
    def __init__(self, trial: Trial, number: int, caught: list[Any]) -> None:
        self._trial, self._cohort, self._caught = trial, trial.cohort, caught
        rng, edges = stream(trial.seed, 0, number), trial.cohort.edges
        shuffled = [rng.permutation(np.arange(start, stop)) for start, stop in itertools.pairwise(edges)]
        self._test = [rows[:count] for rows, count in zip(shuffled, trial.tested, strict=True)]
        self._train = [rows[count:] for rows, count in zip(shuffled, trial.tested, strict=True)]
        self._counts = np.zeros((len(COUNTS), 3, len(shuffled)))

    def scores(self) -> Scores:
        trial, cohort, sites = self._trial, self._cohort, range(len(self._test))
        tuned = [rows[: _MOST_TUNED * ("coarse" in trial.methods)] for rows in self._train]
        wanted, sizes = [*self._test, *tuned], np.array(list(map(len, self._train)), dtype=float)
        edges, shared = np.cumsum([0, *map(len, wanted)]), not {"uniform", "coarse"}.isdisjoint(trial.methods)
        everywhere, own, kept, total = np.concatenate(wanted), [], [], 0.0
        for i in sites:
            predicted = self._predicted(self._train[i], everywhere if shared else self._test[i], 0, i)
            own.append(predicted[edges[i] : edges[i + 1]].copy() if shared else predicted)
            kept += [predicted[: edges[len(sites)]]] if trial.coalitions[i] else []
            if shared:
                # A model's predictions for its own training rows would flatter it.
                predicted[edges[len(sites) + i] : edges[len(sites) + i + 1]] = 0
                total = total + sizes[i] / sizes.sum() * predicted
        blends = np.split(total, edges[1:-1]) if shared else own
        pooled = own
        if "pooled" in trial.methods:
            pooled = np.split(
                self._predicted(np.concatenate(self._train), np.concatenate(self._test), 2, slice(None)),
                edges[1 : len(sites)],
            )
        methods, coalitions = np.empty((len(METHODS), len(sites))), []
        for j, test in enumerate(self._test):
            w = self._weight(j, tuned[j], blends[len(sites) + j], sizes[j] / sizes.sum()) if len(tuned[j]) else 1.0
            guesses = (
                own[j],
                blends[j],
                w * own[j] + (1 - w) * blends[j],
                pooled[j],
                constant_guess(cohort, self._train[j])(test),
            )
            methods[:, j] = trial.metric(cohort.y[test], np.array(guesses))
            coalitions += (
                self._coalitions(j, np.array([each[edges[j] : edges[j + 1]] for each in kept]), sizes) if kept else []
            )
        return Scores(methods, self._counts, np.concatenate([np.empty(0), *coalitions]))

    def _predicted(self, train: Ints, rows: Ints, role: int, site: Any) -> Floats:
        """Training rows of one class, and a fit that fails, give the constant guess; both are counted."""
        from sklearn.exceptions import ConvergenceWarning

        cohort = self._cohort
        if fittable := cohort.classes is None or np.ptp(cohort.y[train]) > 0:
            self._caught.clear()
            try:
                predicted = self._trial.model.fit(cohort, train)(rows)
            except Exception:
                predicted = np.full(1, np.nan)
            if (abs(predicted) < 1e100).all():
                self._counts[COUNTS.index("unconverged"), role, site] += any(
                    issubclass(w.category, ConvergenceWarning) for w in self._caught
                )
                return predicted
        self._counts[COUNTS.index("failed" if fittable else "one_class"), role, site] += 1
        return constant_guess(cohort, train)(rows)

    def _weight(self, j: int, rows: Ints, others: Floats, share: float) -> float:
        """The w in [0, 1] of least squared error on training rows, each predicted by a model that did not see it."""
        train, own = self._train[j], np.empty_like(others)
        for fold in range(min(FOLDS, len(rows))):
            held = np.arange(fold, len(rows), FOLDS)
            own[held] = self._predicted(np.delete(train, held), rows[held], 1, j)
        uniform = others + share * own
        gap, miss = own - uniform, targets(self._cohort.y[rows], own.shape[-1]) - uniform
        return float(np.clip((gap * miss).sum() / (gap * gap).sum(), 0, 1)) if gap.any() else 1.0

    def _coalitions(self, j: int, predictions: Floats, sizes: Floats) -> list[Floats]:
        """The site's loss in each of its coalitions, from every model's predictions [model, row, class]."""
        weights = (
            np.array([[i in coalition for i in range(len(sizes))] for coalition in self._trial.coalitions[j]]) * sizes
        )
        weights /= weights.sum(axis=1, keepdims=True)
        step, y = max(_MOST_VALUES // predictions[0].size, 1), self._cohort.y[self._test[j]]
        return [
            self._trial.metric(y, np.tensordot(weights[at : at + step], predictions, 1))
            for at in range(0, len(weights), step)
        ]
