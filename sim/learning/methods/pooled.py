"""One fit on all of a coalition's records."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.learning.methods.weighted import Weighted
from sim.model.cell import Cell
from sim.model.fits import Consumes, Fit, LocalFits, Records
from sim.model.learner import Learner
from sim.model.method import Method
from sim.model.partition import Coalition
from sim.model.task import Task


@dataclass(frozen=True)
class Pooled(Method):
    name = "pooled"

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        if not learner.from_sums:
            return learner.fit(Records.joined(fits.records_of(members), axis=1)).shared_by(members)
        assert fits.sums is not None
        sums = np.ascontiguousarray(fits.sums[members].sum(axis=0))
        return learner.fit_sums(sums, sum(cell.sizes[i] for i in members)).shared_by(members)

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return Consumes.STATISTICS if learner.from_sums else Consumes.RECORDS

    def has_formula(self, task: Task) -> bool:
        return task.averages

    def coalition_errors(self, members: Coalition, n: Any, e: Any, b: Any) -> Any:
        return self.nearest.coalition_errors(members, n, e, b)

    @property
    def nearest(self) -> Method:
        return Weighted("uniform")


BUILT_IN = [Pooled()]
