"""The forms in which an estimator can be handed a cohort's features."""

from collections.abc import Callable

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
    """It turns any rows into this form, and knows only the `train` rows."""
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    if form is FeatureForm.AS_WRITTEN:
        return cohort.frame
    is_category = np.isin(cohort.features, list(cohort.levels))
    # They are called on arrays, since a ColumnTransformer would take longer than most fits.
    imputer = SimpleImputer(keep_empty_features=True)
    scaler = StandardScaler()
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    names = [name for name in cohort.features if name not in cohort.levels]
    if names:
        scaler.fit(imputer.fit_transform(cohort.x[train][:, ~is_category]))
    if cohort.levels:
        one_hot.fit(cohort.x[train][:, is_category])
        for (name, levels), seen in zip(cohort.levels.items(), one_hot.categories_, strict=True):
            names += [f"{name}_{'nan' if np.isnan(code) else levels[int(code)]}" for code in seen]

    def encode(rows: Ints) -> Floats | pd.DataFrame:
        x = cohort.x[rows]
        parts = []
        if not is_category.all():
            filled = imputer.transform(x[:, ~is_category])
            parts.append(scaler.transform(filled) if form is FeatureForm.SCALED else filled)
        if is_category.any():
            parts.append(one_hot.transform(x[:, is_category]))
        encoded = np.hstack(parts)
        return pd.DataFrame(encoded, columns=names) if form is FeatureForm.NAMED else encoded

    return encode
