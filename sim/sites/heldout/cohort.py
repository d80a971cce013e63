"""The records to evaluate on: each site's features and outcomes."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.sites.data.levels import level_key
from sim.support.numeric import Floats, Ints


@dataclass(frozen=True)
class Cohort:
    """Site k has the rows `edges[k]` to `edges[k + 1]`. In `x`, a category is its level's number, and NaN is missing.

    `levels` names the levels of each feature that is a category. With `classes`, y is the class's number, and of two
    classes the second is the event. `patients` has a hash of each row's patient, if they are named. The `misleading`
    warnings can turn the answer upside down, and the `confidential` ones may quote a cell. `small` names the sites that
    were left out for their size.
    """

    names: list[str]
    edges: Ints
    x: Floats
    y: Floats
    features: list[str]
    levels: dict[str, list[str]]
    classes: list[str] | None
    left_out: dict[str, int]
    warnings: list[str]
    outcome: str
    patients: NDArray[np.uint64] | None
    misleading: list[str]
    small: list[str]
    confidential: list[str]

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
