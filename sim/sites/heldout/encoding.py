"""The forms in which an estimator can be handed a cohort's features."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.sites.heldout.cohort import Cohort
from sim.support.labels import Word
from sim.support.numeric import Flags, Floats, Ints

Encode = Callable[[Ints], Floats | pd.DataFrame]


class FeatureForm(Word):
    """But for the first, a missing number becomes the training mean, and a category a column for each level."""

    AS_WRITTEN = "as written"
    NAMED = "named"
    ARRAY = "array"
    SCALED = "scaled"


def encoder(cohort: Cohort, train: Ints, form: FeatureForm) -> Encode:
    """It turns any rows into this form, and knows only the `train` rows."""
    if form is FeatureForm.AS_WRITTEN:
        return cohort.frame
    # scikit-learn's transformers are called on arrays, since a ColumnTransformer would take longer than most fits.
    is_category = np.isin(cohort.features, list(cohort.levels))
    parts = []
    if not is_category.all():
        parts.append(_numbers(cohort, train, ~is_category, is_scaled=form is FeatureForm.SCALED))
    if is_category.any():
        parts.append(_categories(cohort, train, is_category))
    names = [name for part in parts for name in part.names]

    def encode(rows: Ints) -> Floats | pd.DataFrame:
        x = cohort.x[rows]
        encoded = np.hstack([part.transform(x[:, part.columns]) for part in parts])
        return pd.DataFrame(encoded, columns=names) if form is FeatureForm.NAMED else encoded

    return encode


class _Part(NamedTuple):
    """Some of a cohort's features, how they are encoded, and the names of what comes out."""

    columns: Flags
    transform: Callable[[Floats], Floats]
    names: list[str]


def _numbers(cohort: Cohort, train: Ints, columns: Flags, is_scaled: bool) -> _Part:
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import StandardScaler

    imputer = SimpleImputer(keep_empty_features=True)
    scaler = StandardScaler()

    def filled(x: Floats) -> Floats:
        """The imputer is fitted when it is first needed, as it takes as long as a small model."""
        if not np.isnan(x).any():
            return x
        if not hasattr(imputer, "statistics_"):
            imputer.fit(cohort.x[train][:, columns])
        return np.asarray(imputer.transform(x))

    def scaled(x: Floats) -> Floats:
        return np.asarray(scaler.transform(filled(x)))

    if is_scaled:
        scaler.fit(filled(cohort.x[train][:, columns]))
    names = [name for name in cohort.features if name not in cohort.levels]
    return _Part(columns, scaled if is_scaled else filled, names)


def _categories(cohort: Cohort, train: Ints, columns: Flags) -> _Part:
    from sklearn.preprocessing import OneHotEncoder

    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(cohort.x[train][:, columns])
    names = []
    for (name, levels), seen in zip(cohort.levels.items(), one_hot.categories_, strict=True):
        names += [f"{name}_{'nan' if np.isnan(code) else levels[int(code)]}" for code in seen]
    return _Part(columns, one_hot.transform, names)
