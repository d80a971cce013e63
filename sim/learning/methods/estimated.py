"""Coarse and fine federation with weights from each replicate's own estimates of σ² and μ_e."""

from dataclasses import dataclass

import numpy as np

from sim.learning.methods.weighted import Coarse, Fine, Weighted
from sim.model.cell import Cell, Learner, Task
from sim.model.fits import Consumes, Fit, LocalFits
from sim.model.method import Method
from sim.model.partition import Partition
from sim.support.checks import InputError
from sim.support.identity import stored_as
from sim.theory.one_way import estimate_variances
from sim.theory.weights import coalition_shares

_KINDS = {method.name: method for method in (Coarse(), Fine())}


@stored_as("Estimated")
@dataclass(frozen=True)
class Estimated(Method):
    """`kind` names the method whose weights are estimated."""

    kind: str

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.kind}_estimated"

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        """REML on the coalition's own estimates, taken in the coordinates in which the loss is a plain square."""
        task = cell.task
        n = cell.sizes_of(members)
        estimates = fits.estimates[members]
        effective = task.effective_sizes(n)
        rotated = np.ascontiguousarray(np.einsum("de,mdr->rme", task.factor, estimates))
        df = float((n - task.dim).sum())
        mu_e, sigma2 = task.dim * estimate_variances(effective, rotated, task.residuals(fits, members, n), df)
        local_errors = mu_e / effective[:, None]
        sizes = np.broadcast_to(n[:, None], local_errors.shape).copy()
        shares = coalition_shares(self.nearest.rule, sizes, local_errors, sigma2)
        return Fit(shares.apply(estimates), fits.any_unconverged(members))

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return task.steps_on

    def check(self, cell: Cell, learner: Learner, coalitions: Partition) -> None:
        try:
            cell.task.effective_sizes(np.array(cell.sizes, dtype=float))
        except InputError as error:
            raise InputError(f"method {self.name}: {error}") from None
        if any(len(coalition) > 1 and cell.sizes_of(coalition).max() == 1 for coalition in coalitions):
            raise InputError(f"method {self.name} cannot estimate mu_e in a coalition whose sizes are all 1")

    @property
    def nearest(self) -> Weighted:
        return _KINDS[self.kind]


BUILT_IN = [Estimated(kind) for kind in _KINDS]
