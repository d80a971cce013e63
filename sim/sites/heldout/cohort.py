"""The records to evaluate on: how they are encoded for an estimator, and which rows a split trains and tests on.

A site's split depends on the seed, the split's number, and its own name or its own patients: never on its values, or
on the other sites.
"""

import hashlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.montecarlo.sampling.streams import stream
from sim.sites.data.cautions import Cautions
from sim.sites.data.levels import level_key
from sim.support.identity import digest
from sim.support.labels import Word
from sim.support.numeric import Flags, Floats, Ints

# The key of the stream by which patients are split. Sites' keys are digests of their names.
_PATIENTS = 2


@dataclass(frozen=True)
class Cohort:
    """Site k has the rows `edges[k]` to `edges[k + 1]`. In `x`, a category is its level's number, and NaN is missing.

    `levels` names the levels of each feature that is a category. With `classes`, y is the class's number, and of two
    classes the second is the event. `patients` has a hash of each row's patient, if they are named. `small` names the
    sites that were left out for their size.
    """

    names: list[str]
    edges: Ints
    x: Floats
    y: Floats
    features: list[str]
    levels: dict[str, list[str]]
    classes: list[str] | None
    left_out: dict[str, int]
    outcome: str
    patients: NDArray[np.uint64] | None
    small: list[str]
    cautions: Cautions

    @property
    def n(self) -> Ints:
        return np.diff(self.edges)

    @cached_property
    def people(self) -> Ints:
        """Each row's person, as a number. Without `patients` every row is a person."""
        return np.arange(len(self.y)) if self.patients is None else pd.factorize(self.patients)[0]

    @cached_property
    def head_counts(self) -> Ints:
        """Each site's number of people."""
        return np.array([len(pd.unique(own)) for own in np.split(self.people, self.edges[1:-1])])

    @cached_property
    def has_one_outcome(self) -> Flags:
        """For each site, whether all its records have the same outcome."""
        return np.array([np.ptp(own) == 0 for own in np.split(self.y, self.edges[1:-1])])

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The classes as their user knows them: whole numbers, truth values or texts."""
        assert self.classes is not None
        keys = list(map(level_key, self.classes))
        if all(isinstance(key, float) and key.is_integer() for key in keys):
            return np.array(keys).astype(int)
        if set(keys) == {"true", "false"}:
            return np.array([key == "true" for key in keys])
        return np.array(self.classes, dtype=object)

    @property
    def width(self) -> int:
        """The numbers in one row's prediction."""
        return len(self.classes) if self.classes else 1

    @cached_property
    def content(self) -> str:
        """A hash of the records."""
        hasher = hashlib.sha256(
            repr((self.names, self.edges.tolist(), self.features, self.levels, self.classes)).encode()
        )
        hasher.update(np.ascontiguousarray(self.x).data)
        hasher.update(self.y.data)
        if self.patients is not None:
            hasher.update(self.patients.data)
        return hasher.hexdigest()

    def frame(self, rows: Ints) -> pd.DataFrame:
        """These rows' features under their own names, with categories as they were written."""
        columns: dict[str, Floats | pd.Series] = dict(zip(self.features, self.x[rows].T, strict=True))
        for name, levels in self.levels.items():
            codes = np.nan_to_num(columns[name], nan=-1).astype(int)
            columns[name] = pd.Series(np.array([*levels, np.nan], dtype=object)[codes], dtype=object)
        return pd.DataFrame(columns)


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


Encode = Callable[[Ints], Floats | pd.DataFrame]


class FeatureForm(Word):
    """But for the first, a missing number becomes the training mean, and a category a column for each level."""

    AS_WRITTEN = "as written"
    NAMED = "named"
    ARRAY = "array"
    SCALED = "scaled"


def encoder(cohort: Cohort, train: Ints, form: FeatureForm) -> Encode:
    """It turns any rows into this form, and knows only the `train` rows.

    scikit-learn's transformers are called on arrays, since a ColumnTransformer would take longer than most fits.
    """
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    if form is FeatureForm.AS_WRITTEN:
        return cohort.frame
    is_category = np.isin(cohort.features, list(cohort.levels))
    trained_on = cohort.x[train]
    names = [name for name in cohort.features if name not in cohort.levels]
    # It is fitted when it is first needed, as it takes as long as a small model.
    imputer = cache(lambda: SimpleImputer(keep_empty_features=True).fit(trained_on[:, ~is_category]))

    def numbers(x: Floats) -> Floats:
        given = x[:, ~is_category]
        return np.asarray(imputer().transform(given)) if np.isnan(given).any() else given

    scaler = StandardScaler().fit(numbers(trained_on)) if names and form is FeatureForm.SCALED else None
    if cohort.levels:
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(trained_on[:, is_category])
        for (name, levels), seen in zip(cohort.levels.items(), one_hot.categories_, strict=True):
            names += [f"{name}_{'nan' if np.isnan(code) else levels[int(code)]}" for code in seen]

    def encode(rows: Ints) -> Floats | pd.DataFrame:
        x = cohort.x[rows]
        encoded = scaler.transform(numbers(x)) if scaler else numbers(x)
        if cohort.levels:
            one_hots = one_hot.transform(x[:, is_category])
            encoded = one_hots if is_category.all() else np.hstack([encoded, one_hots])
        return pd.DataFrame(encoded, columns=names) if form is FeatureForm.NAMED else encoded

    return encode
