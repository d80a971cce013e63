"""The interface of a federation method."""

from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar

import numpy as np

from sim.model.cell import Cell
from sim.model.fits import Consumes, Fit, LocalFits
from sim.model.learner import Learner
from sim.model.partition import Coalition, Partition
from sim.model.task import Task
from sim.support.checks import Floats, Ints
from sim.support.identity import digest


@dataclass(frozen=True)
class Mix:
    """Player j's model is own_j·θ̂_j + pooled_j·Σ weight_i·θ̂_i, summed over all of j's group."""

    own: Floats
    pooled: Floats
    weight: Floats
    group: Ints


class Method(ABC):
    """An instance is a frozen dataclass, whose fields are its settings. A player alone keeps its own estimate."""

    name: str
    # It runs in Python, and so holds the interpreter lock.
    slow: ClassVar[bool] = False

    @abstractmethod
    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        """The models [member, coefficient, replicate] of one coalition of two or more."""

    def needs(self, task: Task, learner: Learner) -> Consumes:
        return Consumes.ESTIMATES

    def check(self, cell: Cell, learner: Learner, coalitions: Partition) -> None:  # noqa: B027
        """Refuse, before any work, what it cannot do."""

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that have a default, and so are keys."""
        declared = fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in declared if field.default not in (MISSING, None)}

    @property
    def label(self) -> str:
        """Its settings, for the column `method_settings`."""
        return " ".join(f"{name}={value}" for name, value in self.settings.items())

    @property
    def key(self) -> str:
        """Its part of a stored result's key."""
        return digest(self)

    # What the theory needs, where it is known.

    def has_formula(self, task: Task) -> bool:
        return False

    def coalition_errors(self, members: Coalition, n: Any, e: Any, b: Any) -> Any:
        """Each member's expected error, from their sizes, their local errors and the bias unit."""
        raise NotImplementedError

    def errors(self, partition: Partition, n: Any, e: Any, b: Any) -> Any:
        """Every player's error, in the type of number that `e` holds."""
        errors = e.copy()
        for coalition in partition:
            if len(coalition) > 1:
                at = np.array(coalition)
                errors[at] = self.coalition_errors(coalition, n[at], e[at], b)
        return errors

    @property
    def nearest(self) -> "Method | None":
        """The method whose formula gives the column `standard`."""
        return None

    # What a method of fixed weights offers, as a fast path in place of `federate`.

    @property
    def needs_local_errors(self) -> bool:
        return False

    @property
    def weighting(self) -> str | None:
        """Its name in `federation.weights`, if it is one of those at its best weights."""
        return None

    def weights(self, partition: Partition, n: Floats, e: Floats, b: float) -> Mix | Floats | None:
        """Its weights on the local estimates: a `Mix`, or a matrix."""
        return None

    def errors_given(self, partition: Partition, n: Floats, e: Floats, b: float, actual: Floats) -> Floats | None:
        """The errors if its weights are made from `e` while the local errors are really `actual`."""
        return None
