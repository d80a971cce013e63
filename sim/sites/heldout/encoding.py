"""The forms in which an estimator can be handed a cohort's features."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from sim.sites.heldout.cohort import Cohort
from sim.support.labels import Word
from sim.support.numeric import Floats, Ints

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
