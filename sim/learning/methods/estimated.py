"""Coarse and fine federation with weights from each replicate's own estimates of σ² and μ_e."""

from dataclasses import dataclass

import numpy as np

from sim.learning.methods.weighted import Weighted
from sim.model.cell import Cell
from sim.model.fits import Consumes, Fit, LocalFits
from sim.model.learner import Learner
from sim.model.method import Method
from sim.model.partition import Partition
from sim.model.task import Task
from sim.support.checks import InputError
from sim.theory.reml import reml_each
from sim.theory.weights import coalition_shares


@dataclass(frozen=True)
class Estimated(Method):
    kind: str

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.kind}_estimated"

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        """REML on the coalition's own estimates, taken in the coordinates in which the loss is a plain square."""
        task, n, t = cell.task, cell.sizes_of(members), fits.estimates[members]
        effective, rotated = task.effective_sizes(n), np.ascontiguousarray(np.einsum("de,mdr->rme", task.factor, t))
        within, df = task.residuals(fits, members, n), float((n - task.dim).sum())
        mu_e, sigma2 = task.dim * reml_each(effective, rotated, within, df)
        local = mu_e / effective[:, None]
        shares = coalition_shares(self.kind, np.broadcast_to(n[:, None], local.shape).copy(), local, sigma2)
        return Fit(shares.apply(t), fits.any_unconverged(members))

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
    def nearest(self) -> Method:
        return Weighted(self.kind)


BUILT_IN = [Estimated("coarse"), Estimated("fine")]
