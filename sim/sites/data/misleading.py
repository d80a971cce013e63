"""What in a table can turn the answer upside down. These warnings stand before the answer, and quote no cell."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.sites.data.cautions import quoted
from sim.sites.data.table import Column, SiteTable
from sim.support.checks import shown
from sim.support.numeric import Flags, Floats, Ints, Objects

_LEAST_FOR_A_COPY = 30
_MOST_GRADES = 10
# A site's lack of the higher grades counts only if chance would explain it this seldom.
_UNLIKELY = 1e-9


def misleading_columns(table: SiteTable, rows: Flags | Ints, y: Floats, is_class: bool) -> Iterator[str]:
    """`rows` are those of the table that take part, and `y` has their outcomes."""
    layout = table.layout
    if not layout.positive and (sites := _without_grades(y, table.sites[rows])):
        yield (
            f"{shown(layout.main)} has just two values at {quoted(sites)}, and more elsewhere. If it is a yes or no "
            "there, list every value that counts as the event, with positive=[…]."
        )
    for name in (*layout.features, *layout.adjust):
        if name in table.no_features:
            yield (
                f"{shown(name)} looks like {table.no_features[name].value}, and was used all the same because you "
                "named it. It can tell the sites or the rows apart, and so decide the answer."
            )
        elif is_copy_of_outcome(table.columns[name][rows], y, is_class):
            yield (
                f"{shown(name)} looks like a copy of the outcome {shown(layout.main)}, and was used all the same "
                "because you named it. It gives the outcome away."
            )


def _without_grades(y: Floats, sites: Objects) -> list[str]:
    """The sites that use two values of a graded outcome, where the others often use more."""
    if not 2 < len(np.unique(y)) <= _MOST_GRADES:
        return []
    counts = pd.crosstab(sites, y)
    elsewhere = counts.sum() - counts
    shared = elsewhere[counts > 0].sum(axis=1) / elsewhere.sum(axis=1)
    is_odd = ((counts > 0).sum(axis=1) == 2) & (shared <= 0.75) & (shared ** counts.sum(axis=1) < _UNLIKELY)
    return list(counts.index[is_odd])


def is_copy_of_outcome(column: Column, y: Floats, is_class: bool) -> bool:
    """Whether this feature alone all but settles the outcome."""
    settles = _settles_class if is_class else _settles_number
    return len(y) >= _LEAST_FOR_A_COPY and settles(pd.Series(column), y)


def _settles_class(values: pd.Series, y: Floats) -> bool:
    """By its few values, by being missing, or by a threshold."""
    misses_of_a_guess = len(y) - pd.Series(y).value_counts().max()
    if misses_of_a_guess < 5:
        return False
    candidates = [values.isna().to_numpy()]
    if values.nunique() <= len(y) / 10:
        candidates.append(pd.factorize(values)[0])
    if pd.api.types.is_numeric_dtype(values):
        candidates += [(values >= values[y == label].min()).to_numpy() for label in np.unique(y)[[0, -1]]]
    hits = (pd.Series(y).groupby([groups, y]).size().groupby(level=0).max().sum() for groups in candidates)
    return bool(len(y) - max(hits) <= misses_of_a_guess / 50)


def _settles_number(values: pd.Series, y: Floats) -> bool:
    """By rising or falling with it, or by words that stand for its values."""
    known = values.notna().to_numpy()
    if known.sum() < _LEAST_FOR_A_COPY or values.nunique() < 2 or np.ptp(y[known]) == 0:
        return False
    if pd.api.types.is_numeric_dtype(values):
        ranks = values[known].rank(), pd.Series(y[known]).rank()
        return bool(abs(np.corrcoef(*ranks)[0, 1]) > 0.999)
    return bool(values.nunique() <= len(y) / 10 and pd.Series(y).groupby(values, observed=True).nunique().max() == 1)
