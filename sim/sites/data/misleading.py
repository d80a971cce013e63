"""What in a table can turn the answer upside down. These warnings stand before the answer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.sites.data.layout import Layout
from sim.sites.data.mismatches import copy_of_outcome, mismatch
from sim.sites.data.repeats import repeated_patients
from sim.sites.data.table import Column, SiteTable
from sim.support.checks import shown
from sim.support.numeric import Flags, Floats, Ints


def misleading_columns(
    table: SiteTable, layout: Layout, rows: Flags | Ints, y: Floats, is_class: bool
) -> Iterator[str]:
    """`rows` are those of the table that take part, and `y` has their outcomes."""
    assert layout.outcome is not None
    if layout.patient is None and (warning := repeated_patients(table.sample.cells, table.sample.sites)):
        yield warning
    site, names = pd.factorize(table.sites[rows])
    for name, column in table.columns.items():
        if name == layout.outcome:
            yield from mismatch(name, _outcome(column[rows], layout, y), site, list(names))
        elif name in table.no_features:
            yield (
                f"{shown(name)} looks like {table.no_features[name].value}, and was used all the same because you "
                "named it. It can tell the sites or the rows apart, and so decide the answer."
            )
        else:
            yield from copy_of_outcome(name, column[rows], layout.outcome, y, is_class)
            yield from mismatch(name, column[rows], site, list(names))


def _outcome(column: Column, layout: Layout, y: Floats) -> Column:
    """The outcome as it is compared between sites. Numbers are read as such, and all events as the first of them."""
    if isinstance(column, np.ndarray):
        return column
    numbers = pd.to_numeric(column.categories, errors="coerce").to_numpy(dtype=float)
    if np.isnan(numbers).any():
        return y if layout.positive else column
    values = numbers[column.codes]
    if layout.positive and y.any():
        return np.where(y == 1, values[y == 1].min(), values)
    return np.asarray(values)
