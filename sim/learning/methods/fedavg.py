"""Federated averaging, and FedProx."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from sim.learning.methods.weighted import Uniform
from sim.model.cell import Cell, Learner, Task
from sim.model.fits import Consumes, Fit, LocalFits
from sim.model.method import Method, Stage
from sim.model.partition import Coalition, Partition
from sim.model.traits import OFFSETS
from sim.support.checks import InputError, real, whole
from sim.support.identity import digest, stored_as
from sim.support.labels import settings_label
from sim.support.numeric import Flags, Floats

# The average of a few members never settles. It counts as diverging once some member's squared move in a round is
# this many times the longest in the first.
_WANDERING = 100
_VALUES_READ_IN_A_DRAW = 8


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
    start : float, optional
        Every coefficient of the first model. By default each is one record's standard deviation, √(σ² + μ_e),
        above the mean of θ. A start at that mean knows the answer, and flatters a run of few rounds.
    proximal : float
        μ in FedProx, whose members add μ·‖t − the round's first model‖²/2 to their loss. It acts from the second
        local step on.
    participation : float
        The share of the members that take part in a round. So many, to the nearest whole number and at least one, are
        drawn in each round and replicate, each as likely as another. Every member gets their average.
    """

    rounds: int = 20
    local_steps: int = 1
    learning_rate: float = 0.3
    start: float | None = None
    proximal: float = 0.0
    participation: float = 1.0
    name = "fedavg"
    nearest = Uniform()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rounds", whole("fedavg.rounds", self.rounds, 1, 10_000))
        object.__setattr__(self, "local_steps", whole("fedavg.local_steps", self.local_steps, 1, 1000))
        object.__setattr__(self, "learning_rate", real("fedavg.learning_rate", self.learning_rate, 1e-9, 1e6))
        if self.start is not None:
            object.__setattr__(self, "start", real("fedavg.start", self.start))
        object.__setattr__(self, "proximal", real("fedavg.proximal", self.proximal, 0, 1e6))
        object.__setattr__(self, "participation", real("fedavg.participation", self.participation, 1e-9, 1))

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        return next(itertools.islice(self.trained(cell, learner, fits, members), self.rounds - 1, None))

    def trained(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Iterator[Fit]:
        """It goes on for as long as it is asked. A round that moves further than the first counts as unconverged."""
        n = cell.sizes_of(members)
        gradient = cell.task.gradient(fits, members, n)
        model = np.full(fits.estimates.shape[1:], _distant_start(cell) if self.start is None else self.start)
        taking_part = max(1, math.floor(self.participation * len(n) + 0.5))
        longest_move = None
        for number in itertools.count(1):
            local = self._after_local_steps(model, gradient, len(n))
            if taking_part == len(n):
                average = (n[:, None, None] * local).sum(axis=0) / n.sum()
                move = ((average - model) ** 2).sum(axis=0)
            else:
                weights = n[:, None] * _participants(fits, members, number, taking_part)
                average = (weights[:, None] * local).sum(axis=0) / weights.sum(axis=0)
                move = ((local - model) ** 2).sum(axis=1).max(axis=0)
            model = average
            if longest_move is None:
                longest_move = move if taking_part == len(n) else _WANDERING * move
            yield Fit(model, np.where(move <= longest_move, 0.0, 1.0)).shared_by(members)

    def _after_local_steps(self, model: Floats, gradient: Callable[[Floats], Floats], members: int) -> Floats:
        local = np.repeat(model[None], members, axis=0)
        for _ in range(self.local_steps):
            slope = gradient(local)
            if self.proximal:
                slope += self.proximal * (local - model)
            slope *= self.learning_rate
            local -= slope
        return local

    @cached_property
    def stage(self) -> Stage:
        return Stage(replace(self, rounds=1), self.rounds)

    def effort(self, cell: Cell) -> int:
        """A gradient reads each member's sums, or else its records."""
        dim = cell.task.dim
        values = len(cell.sizes) * dim * (dim + 4) if cell.task.steps_on < Consumes.RECORDS else 8 * cell.draws
        return self.rounds * self.local_steps * values // _VALUES_READ_IN_A_DRAW

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return task.steps_on

    def fits_used(self, coalition: Coalition) -> list[Coalition]:
        return []

    def check(self, cell: Cell, learner: Learner, coalitions: Partition) -> None:
        if learner.is_users or learner != cell.task.learner:
            raise InputError(
                "method fedavg takes gradient steps on a built-in task's own loss, so it takes no other learner or task"
            )

    @property
    def settings(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def settings_in(self, cell: Cell) -> dict[str, object]:
        return self.settings | {"start": float(_distant_start(cell).mean()) if self.start is None else self.start}

    @property
    def key(self) -> str:
        """In a stored key, a start that is left out is 0."""
        if self.start is None:
            return f"{digest(self)}+distant"
        return digest(replace(self, start=self.start or None))

    @property
    def label(self) -> str:
        settings = self.settings
        if self.start is None:
            del settings["start"]
        if not self.proximal:
            del settings["proximal"]
        if self.participation == 1:
            del settings["participation"]
        return settings_label(settings)


def _participants(fits: LocalFits, members: list[int], round: int, count: int) -> Flags:
    """[member, replicate]. Each round has a stream, so a replicate's draws do not depend on where a run stops."""
    assert fits.stream is not None
    lots = fits.stream(["participants", members, round]).random((fits.estimates.shape[2], len(members)))
    return np.asarray(lots <= np.sort(lots)[:, count - 1, None]).T


def _distant_start(cell: Cell) -> Floats:
    """[coefficient, 1]. A logistic label has standard logistic noise, of variance π²/3, in place of μ_e."""
    task = cell.task
    mean = task.parameters(np.zeros((1, task.dim, 1)), cell.scale)[0]
    offset = np.mean(cell.traits.arrays().get(OFFSETS, 0.0))
    noise = cell.scale.mu_e if task.uses_mu_e else math.pi**2 / 3
    return np.asarray(mean + offset + math.sqrt(cell.scale.sigma2 + noise))


BUILT_IN = [FedAvg()]
