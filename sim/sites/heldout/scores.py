"""Score every method and coalition on each site's test rows, over many splits, and keep the scores in the store.

Which rows a split holds out is no secret, so many splits' losses could be solved for the records. They are therefore
stored sealed, and only someone who has the records can read them.
"""

import hashlib
import time
from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from sim.runtime.execution import Execution, each
from sim.runtime.store import Probe, Store
from sim.sites.heldout.evaluation import Evaluation, FitRole
from sim.sites.heldout.models import constant_guess, fitting
from sim.sites.heldout.split import Mishap, Split
from sim.support.numeric import Floats

_WORTH_PROCESSES_SECONDS = 5
_SECONDS_A_TASK = 1
_MOST_VALUES_AT_ONCE = 2**22
_TAG_BYTES = 16


class Scores(NamedTuple):
    """Held-out losses, with NaN where the metric is undefined. Those of many splits have one more axis, at the end.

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
    return {number: _unsealed(evaluation, sealed) for number, sealed in held.items() if sealed is not None}


def measure_splits(evaluation: Evaluation, splits: int, execution: Execution, store: Store) -> Scores:
    if evaluation.rests_on_users_code:
        _verify(evaluation, splits, store)
    packed = stored_splits(evaluation, splits, store)
    missing = [number for number in range(splits) if number not in packed]
    with closing(_scored(evaluation, missing, execution)) as results:
        for number, scores in results:
            packed[number] = scores
            store.put(f"{evaluation.key}/{number}", 1, _sealed(evaluation, scores).copy, keep=True)
            store.commit_if_due()
    every = [_unpacked(evaluation, packed[number]) for number in range(splits)]
    return Scores(*(np.stack(part, axis=-1) for part in zip(*every, strict=True)))


def _verify(evaluation: Evaluation, splits: int, store: Store) -> None:
    """Score the first split, and drop those that were stored when it came out otherwise."""
    (first,) = _score_splits(evaluation, [0])
    # The last digits may depend on the processor.
    rounded = " ".join(f"{loss:.7e}" for loss in _unpacked(evaluation, first).methods.ravel())
    probe = Probe(1, np.frombuffer(_secret_hash(evaluation, b"probe" + rounded.encode()), np.uint8).astype(float))
    for number in range(splits):
        store.verify(f"{evaluation.key}/{number}", probe)
    store.put(f"{evaluation.key}/0", 1, _sealed(evaluation, first).copy, keep=True)
    store.commit()


def first_failure(evaluation: Evaluation, scores: Scores) -> str:
    """The reason for the first fit that failed. It may quote a record, so it is never stored, but found again."""
    number = int(scores.mishaps[Mishap.FAILED].any(axis=(0, 1)).argmax())
    with fitting() as caught:
        split = Split(evaluation, number, caught)
        _score(evaluation, split)
    return split.failure


def try_methods(evaluation: Evaluation) -> None:
    """Score one split, so that a fault in a user's method is refused before a folder is made."""
    if evaluation.own_methods:
        _score_splits(evaluation, [0])


def _scored(
    evaluation: Evaluation, numbers: list[int], execution: Execution
) -> Generator[tuple[int, Floats], None, None]:
    """These splits' scores, in order. The first is timed, to choose how to run the rest."""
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
    """Each split's scores, packed as they are stored."""
    with fitting() as caught:
        scored = (_score(evaluation, Split(evaluation, number, caught)) for number in numbers)
        return [np.concatenate([part.ravel() for part in scores])[:, None] for scores in scored]


def _score(evaluation: Evaluation, split: Split) -> Scores:
    cohort = evaluation.cohort
    sites = len(split.rows)
    methods = np.full((len(evaluation.methods), sites), np.nan)
    constant = np.full(sites, np.nan)
    coalitions = np.full((sites, len(evaluation.coalitions[0])), np.nan)
    for site, (train, test) in enumerate(split.rows):
        if not len(test):
            continue
        predictions = [split.predictions(method, site) for method in evaluation.methods]
        predictions.append(constant_guess(cohort, train, evaluation.model.response)(test))
        *methods[:, site], constant[site] = evaluation.metric.losses(cohort, cohort.y[test], np.array(predictions))
        if evaluation.has_game:
            coalitions[site] = _coalition_losses(evaluation, split, site, cohort.y[test])
    return Scores(methods, constant, split.mishaps, coalitions)


def _coalition_losses(evaluation: Evaluation, split: Split, site: int, outcomes: Floats) -> Floats:
    """The site's loss in each of its coalitions, whose members' predictions are averaged by size."""
    predictions = split.every_model[site]
    sites = range(len(predictions))
    is_member = np.array([[i in coalition for i in sites] for coalition in evaluation.coalitions[site]])
    weights = np.where(is_member, split.sizes, 0.0)
    weights /= weights.sum(axis=1, keepdims=True)
    step = max(_MOST_VALUES_AT_ONCE // predictions[0].size, 1)
    averages = (np.tensordot(weights[at : at + step], predictions, 1) for at in range(0, len(weights), step))
    return np.concatenate([evaluation.metric.losses(evaluation.cohort, outcomes, some) for some in averages])


def _unpacked(evaluation: Evaluation, packed: Floats) -> Scores:
    """A split is stored as one column: the parts of `Scores`, end to end."""
    sites = len(evaluation.cohort.n)
    lengths = [len(evaluation.methods) * sites, sites, len(Mishap) * len(FitRole) * sites]
    methods, constant, mishaps, coalitions = np.split(packed.ravel(), np.cumsum(lengths))
    by_role = mishaps.reshape(len(Mishap), len(FitRole), sites)
    return Scores(methods.reshape(-1, sites), constant, by_role, coalitions.reshape(sites, -1))


def _sealed(evaluation: Evaluation, packed: Floats) -> Floats:
    """A tag of the scores, and then the scores under a mask that is drawn from the tag. No two share a mask."""
    plain = packed.astype("<f8").tobytes()
    tag = _secret_hash(evaluation, b"tag" + plain)
    return np.frombuffer(tag + _masked(evaluation, tag, plain), "<f8")


def _unsealed(evaluation: Evaluation, sealed: Floats) -> Floats:
    stored = sealed.tobytes()
    return np.frombuffer(_masked(evaluation, stored[:_TAG_BYTES], stored[_TAG_BYTES:]), "<f8")[:, None]


def _masked(evaluation: Evaluation, tag: bytes, content: bytes) -> bytes:
    """Masking twice gives the content back."""
    mask = _secret_hash(evaluation, b"mask" + tag, len(content))
    return np.bitwise_xor(np.frombuffer(content, np.uint8), np.frombuffer(mask, np.uint8)).tobytes()


def _secret_hash(evaluation: Evaluation, message: bytes, length: int = _TAG_BYTES) -> bytes:
    """The secret is the records' hash, which is in no file: the store's key is a further hash of it."""
    return hashlib.shake_256(evaluation.cohort.content.encode() + message).digest(length)
