"""Federated averaging, and FedProx."""

from dataclasses import dataclass

import numpy as np

from sim.learning.methods.weighted import Uniform
from sim.model.cell import Cell
from sim.model.fits import Consumes, Fit, LocalFits
from sim.model.learner import Learner
from sim.model.method import Method
from sim.model.partition import Partition
from sim.model.task import Task
from sim.support.checks import InputError, real, whole
from sim.support.identity import stored_as
from sim.support.labels import settings_label


@stored_as("FedAvg")
@dataclass(frozen=True)
class FedAvg(Method):
    """Federated averaging.

    Parameters
    ----------
    rounds : int
        How often the members' models are averaged, in proportion to their sizes.
    local_steps : int
        Full-batch gradient steps that each member takes on its own mean loss in a round.
    learning_rate : float
        The length of a step.
    start : float
        Every coefficient of the first model. Except in the logistic task, 0 is the true mean of θ, which
        flatters a run of few rounds.
    proximal : float
        μ in FedProx, whose members add μ·‖t − the round's first model‖²/2 to their loss. It acts from the second
        local step on.
    """

    rounds: int = 20
    local_steps: int = 1
    learning_rate: float = 0.3
    start: float = 0.0
    proximal: float = 0.0
    name = "fedavg"
    consumes = Consumes.STATISTICS
    nearest = Uniform()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rounds", whole("fedavg.rounds", self.rounds, 1, 10_000))
        object.__setattr__(self, "local_steps", whole("fedavg.local_steps", self.local_steps, 1, 1000))
        object.__setattr__(self, "learning_rate", real("fedavg.learning_rate", self.learning_rate, 1e-9, 1e6))
        object.__setattr__(self, "start", real("fedavg.start", self.start))
        object.__setattr__(self, "proximal", real("fedavg.proximal", self.proximal, 0, 1e6))

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        """A run whose last round moves further than its first is diverging, and counts as unconverged."""
        n = cell.sizes_of(members)
        gradient = cell.task.gradient(fits, members, n)
        model = np.full(fits.estimates.shape[1:], self.start)
        first_move = None
        for _ in range(self.rounds):
            local = np.repeat(model[None], len(n), axis=0)
            for _ in range(self.local_steps):
                slope = gradient(local)
                if self.proximal:
                    slope = slope + self.proximal * (local - model)
                local -= self.learning_rate * slope
            average = (n[:, None, None] * local).sum(axis=0) / n.sum()
            move = ((average - model) ** 2).sum(axis=0)
            model = average
            if first_move is None:
                first_move = move
        return Fit(model, np.where(move <= first_move, 0.0, 1.0)).shared_by(members)

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return task.steps_on

    def check(self, cell: Cell, learner: Learner, coalitions: Partition) -> None:
        if learner.is_users or learner != cell.task.learner:
            raise InputError(
                "method fedavg takes gradient steps on a built-in task's own loss, so it takes no other learner or task"
            )

    @property
    def label(self) -> str:
        settings = self.settings
        if not self.proximal:
            del settings["proximal"]
        return settings_label(settings)


BUILT_IN = [FedAvg()]
