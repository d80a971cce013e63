"""Score every method and coalition on each site's test rows, over many splits, and keep the scores in the store."""

import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sim.learning.fit.estimators import WARNINGS
from sim.runtime.execution import Execution, each
from sim.runtime.store import Store
from sim.sites.heldout.evaluation import STANDARD_METHODS, Evaluation
from sim.sites.heldout.methods import predictions_of
from sim.sites.heldout.models import constant_guess
from sim.sites.heldout.split import FitRole, Mishap, SiteInSplit, Split
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_WORTH_PROCESSES_SECONDS = 5
_SECONDS_A_TASK = 1
_MOST_VALUES_AT_ONCE = 2**22


class Scores(NamedTuple):
    """Held-out losses. Those of many splits have one more axis, at the end.

    `methods` is [method, site], for the evaluation's methods; `constant` is [site]; `mishaps` is
    [mishap, role, site]; and `coalitions` is [site, coalition that holds it].
    """

    methods: Floats
    constant: Floats
    mishaps: Floats
    coalitions: Floats


def stored_splits(evaluation: Evaluation, splits: int, store: Store | None) -> dict[int, Floats]:
    """The packed scores of those splits that the store holds, by number."""
    if store is None:
        return {}
    held = {number: store.best(f"{evaluation.key}/{number}", 1, width=1).summary for number in range(splits)}
    return {number: packed for number, packed in held.items() if packed is not None}


def measure_splits(evaluation: Evaluation, splits: int, execution: Execution, store: Store) -> Scores:
    packed = stored_splits(evaluation, splits, store)
    missing = [number for number in range(splits) if number not in packed]
    with closing(_scored(evaluation, missing, execution)) as results:
        for number, scores in results:
            packed[number] = scores
            store.put(f"{evaluation.key}/{number}", 1, scores, keep=True)
            store.commit_if_due()
    every = [_unpacked(evaluation, packed[number]) for number in range(splits)]
    return Scores(*(np.stack(part, axis=-1) for part in zip(*every, strict=True)))


def try_methods(evaluation: Evaluation) -> None:
    """Score one split, so that a fault in a user's method is refused before a folder is made."""
    if evaluation.own_methods:
        _score_splits(evaluation, [0])


def _scored(
    evaluation: Evaluation, numbers: list[int], execution: Execution
) -> Generator[tuple[int, Floats], None, None]:
    """These splits' packed scores, in order. The first is timed, to choose how to run the rest."""
    if not numbers:
        return
    first, *rest = numbers
    start = time.perf_counter()
    (scores,) = _score_splits(evaluation, [first])
    seconds = time.perf_counter() - start
    yield first, scores
    size = max(1, min(int(_SECONDS_A_TASK / seconds), len(rest) // (4 * execution.count)))
    tasks = [rest[at : at + size] for at in range(0, len(rest), size)]
    is_long = seconds * len(rest) > _WORTH_PROCESSES_SECONDS
    with closing(each(partial(_score_splits, evaluation), tasks, execution, is_long, "Splits")) as results:
        for task, result in zip(tasks, results, strict=True):
            yield from zip(task, result, strict=True)


def _score_splits(evaluation: Evaluation, numbers: list[int]) -> list[Floats]:
    with _fitting() as caught:
        return [_packed(evaluation, _score(evaluation, Split(evaluation, number, caught))) for number in numbers]


@contextmanager
def _fitting() -> Iterator[list[warnings.WarningMessage]]:
    """Collect the fits' warnings. One thread gives the same bits however many workers there are."""
    with _thread_pools().limit(limits=1), WARNINGS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


@cache
def _thread_pools() -> "ThreadpoolController":
    import sklearn.linear_model  # noqa: F401 (its libraries must be loaded before they are looked for)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _score(evaluation: Evaluation, split: Split) -> Scores:
    cohort = evaluation.cohort
    sites = len(split.rows)
    methods = np.empty((len(evaluation.methods), sites))
    constant = np.empty(sites)
    coalitions = np.empty((sites, len(evaluation.coalitions[0])))
    for site, (train, test, _) in enumerate(split.rows):
        held_out = SiteInSplit(split, site)
        predictions = [predictions_of(method, held_out, cohort) for method in evaluation.methods]
        predictions.append(constant_guess(cohort, train)(test))
        *methods[:, site], constant[site] = evaluation.metric(cohort.y[test], np.array(predictions))
        if evaluation.has_game:
            coalitions[site] = _coalition_losses(evaluation, held_out, cohort.y[test])
    return Scores(methods, constant, split.mishaps, coalitions)


def _coalition_losses(evaluation: Evaluation, held_out: SiteInSplit, outcomes: Floats) -> Floats:
    """The site's loss in each of its coalitions, whose members' predictions are averaged by size."""
    predictions = held_out.every_model()
    sites = range(len(predictions))
    is_member = np.array([[i in coalition for i in sites] for coalition in evaluation.coalitions[held_out.site]])
    weights = np.where(is_member, held_out.sizes, 0.0)
    weights /= weights.sum(axis=1, keepdims=True)
    step = max(_MOST_VALUES_AT_ONCE // predictions[0].size, 1)
    averages = (np.tensordot(weights[at : at + step], predictions, 1) for at in range(0, len(weights), step))
    return np.concatenate([evaluation.metric(outcomes, some) for some in averages])


def _stored_rows(evaluation: Evaluation) -> tuple[list[int], int]:
    """The rows of the methods and of the constant, in a stored split's losses.

    The standard methods come first, then the constant, and then the user's own methods.
    """
    constant = len(STANDARD_METHODS)
    standard = [row for row, method in enumerate(STANDARD_METHODS) if method in evaluation.methods]
    own = range(constant + 1, constant + 1 + len(evaluation.own_methods))
    return [*standard, *own], constant


def _packed(evaluation: Evaluation, scores: Scores) -> Floats:
    """One split's scores as the single column in which they are stored. A method that was not asked for has NaN."""
    methods, constant = _stored_rows(evaluation)
    losses = np.full((max(*methods, constant) + 1, len(scores.constant)), np.nan)
    losses[methods] = scores.methods
    losses[constant] = scores.constant
    return np.concatenate([losses.ravel(), scores.mishaps.ravel(), scores.coalitions.ravel()])[:, None]


def _unpacked(evaluation: Evaluation, packed: Floats) -> Scores:
    methods, constant = _stored_rows(evaluation)
    sites = len(evaluation.cohort.n)
    lengths = [(max(*methods, constant) + 1) * sites, len(Mishap) * len(FitRole) * sites]
    losses, mishaps, coalitions = np.split(packed.ravel(), np.cumsum(lengths))
    losses = losses.reshape(-1, sites)
    by_role = mishaps.reshape(len(Mishap), len(FitRole), sites)
    return Scores(losses[methods], losses[constant], by_role, coalitions.reshape(sites, -1))
