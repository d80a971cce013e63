"""Which of each site's rows a split trains on, and which it tests on.

A site's split depends on the seed, the split's number, and its own name or its own patients: never on its values, or
on the other sites.
"""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.montecarlo.sampling.streams import stream
from sim.sites.heldout.cohort import Cohort
from sim.support.identity import digest
from sim.support.numeric import Floats, Ints

# The key of the stream by which patients are split. Sites' keys are digests of their names.
_PATIENTS = 2


class SiteRows(NamedTuple):
    """One site's rows in the cohort, in a random order in which a person's rows are next to each other."""

    train: Ints
    test: Ints


def tested_people(cohort: Cohort, test_share: float) -> Ints:
    """How many of each site's people a split holds out: at least one, leaving at least two."""
    people = cohort.head_counts
    return np.asarray(np.round(test_share * people).clip(1, people - 2).astype(int))


def draw_rows(cohort: Cohort, test_share: float, seed: int, number: int) -> list[SiteRows]:
    sites = [np.arange(start, stop) for start, stop in itertools.pairwise(cohort.edges)]
    if cohort.patients is not None:
        return _by_patient(cohort, sites, test_share, _lots(cohort, seed, number))
    split = []
    for name, rows, tested in zip(cohort.names, sites, tested_people(cohort, test_share), strict=True):
        shuffled = stream(seed, int(digest(name), 16), number).permutation(rows)
        split.append(SiteRows(shuffled[tested:], shuffled[:tested]))
    return split


def _lots(cohort: Cohort, seed: int, number: int) -> Floats:
    """For each row, its patient's uniform number in this split: the same at any site, and in any company."""
    assert cohort.patients is not None
    offset, factor = stream(seed, _PATIENTS, number).integers(2**64, size=2, dtype=np.uint64)
    # The arithmetic is modulo 2⁶⁴, where an odd factor shuffles all hashes.
    return np.asarray((cohort.patients * (factor | np.uint64(1)) + offset) / 2.0**64)


def _by_patient(cohort: Cohort, sites: list[Ints], test_share: float, lots: Floats) -> list[SiteRows]:
    """A patient is held out if their lot is under `test_share`, so one who was seen at two sites is so at both."""
    split = []
    for rows in sites:
        shuffled = rows[np.argsort(lots[rows], kind="stable")]
        distinct = pd.unique(lots[shuffled])
        tested = np.clip((distinct < test_share).sum(), 1, len(distinct) - 2)
        is_tested = lots[shuffled] < distinct[tested]
        split.append(SiteRows(shuffled[~is_tested], shuffled[is_tested]))
    # A small site may have had to move a patient across, whom another site has on the other side.
    is_trained_on = np.zeros(len(lots), dtype=bool)
    for train, _ in split:
        is_trained_on[cohort.people[train]] = True
    return [SiteRows(train, test[~is_trained_on[cohort.people[test]]]) for train, test in split]
