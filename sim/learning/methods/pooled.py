"""One fit on all of a coalition's records."""

from dataclasses import dataclass

import numpy as np

from sim.learning.fit.wide import pooled_sums
from sim.learning.methods.weighted import Uniform
from sim.model.cell import Cell, Learner, Task
from sim.model.fits import Consumes, Fit, LocalFits, Records
from sim.model.method import Method
from sim.model.partition import Coalition
from sim.model.traits import Particulars
from sim.support.identity import stored_as
from sim.support.numeric import Arithmetic, Vector


@stored_as("Pooled")
@dataclass(frozen=True)
class Pooled(Method):
    name = "pooled"
    nearest = Uniform()

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        if not learner.from_sums:
            return learner.fit(Records.joined(fits.records_of(members), axis=1)).shared_by(members)
        if fits.wide_sums is not None:
            return learner.fit_wide(pooled_sums([fits.wide_sums[i] for i in members])).shared_by(members)
        assert fits.sums is not None
        sums = np.ascontiguousarray(fits.sums[members].sum(axis=0))
        return learner.fit_sums(sums, sum(cell.sizes[i] for i in members)).shared_by(members)

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return Consumes.STATISTICS if learner.from_sums else Consumes.RECORDS

    def fits_used(self, coalition: Coalition) -> list[Coalition]:
        return [coalition]

    def has_formula(self, task: Task) -> bool:
        return task.averages

    def coalition_errors(self, members: Coalition, n: Vector, e: Vector, b: Arithmetic, given: Particulars) -> Vector:
        return self.nearest.coalition_errors(members, n, e, b, given)


BUILT_IN = [Pooled()]
