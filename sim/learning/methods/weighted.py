"""Local, uniform, coarse and fine federation: fixed weights on the local estimates."""

import json
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from sim.learning.methods.mixing import mix
from sim.model.cell import Cell
from sim.model.fits import Fit, LocalFits
from sim.model.learner import Learner
from sim.model.method import Method, Mix
from sim.model.partition import Coalition, Partition
from sim.model.task import Task
from sim.support.checks import Floats, InputError, choice, exact, is_list, listed, real
from sim.theory.errors import coalition_errors, matrix_errors, misweighted_errors
from sim.theory.weights import CLOSED_FORM


@dataclass(frozen=True)
class Weighted(Method):
    """The best weights of their kind, or the user's w or v."""

    name: str
    w: tuple[Fraction, ...] | None = None
    v: tuple[tuple[Fraction, ...], ...] | None = None

    def __post_init__(self) -> None:
        choice("a weighting", self.name, CLOSED_FORM)

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        raise TypeError("fixed weights rest on the local errors, and are applied through `weights`")

    def weights(self, partition: Partition, n: Floats, e: Floats, b: float) -> Mix | Floats:
        if self.v is not None:
            return np.array(self.v, dtype=float)
        return mix(self.name, partition, n, e, b, None if self.w is None else np.array(self.w, dtype=float))

    @property
    def weighting(self) -> str | None:
        return self.name if self.w is None and self.v is None else None

    @property
    def needs_local_errors(self) -> bool:
        return self.weighting in ("coarse", "fine")

    @property
    def key(self) -> str:
        return self.weighting or super().key

    @property
    def label(self) -> str:
        if self.w is not None:
            return f"w={json.dumps([float(w) for w in self.w])}" if len(self.w) <= 20 else "given w"
        return "" if self.v is None else "given v"

    def has_formula(self, task: Task) -> bool:
        return True

    @property
    def nearest(self) -> Method:
        return self

    def coalition_errors(self, members: Coalition, n: Any, e: Any, b: Any) -> Any:
        return coalition_errors(self.name, n, e, b, self._w_of(members, e))

    def errors(self, partition: Partition, n: Any, e: Any, b: Any) -> Any:
        if self.v is not None:
            return matrix_errors(np.array(self.v, dtype=e.dtype), e, b)
        return super().errors(partition, n, e, b)

    def errors_given(self, partition: Partition, n: Floats, e: Floats, b: float, actual: Floats) -> Floats:
        if not self.needs_local_errors:
            return np.asarray(self.errors(partition, n, actual, b))
        errors = actual.copy()
        for at in (list(coalition) for coalition in partition if len(coalition) > 1):
            errors[at] = misweighted_errors(self.name, n[at], e[at], b, actual[at])
        return errors

    def _w_of(self, members: Coalition, like: Any) -> Any:
        return None if self.w is None else np.array([self.w[i] for i in members], dtype=like.dtype)


BUILT_IN = [Weighted(name) for name in CLOSED_FORM]


def _weight(key: str, value: Any) -> Fraction:
    real(key, value, -1000, 1000)
    return exact(key, value)


def own_weights(w: Any, players: int) -> tuple[Fraction, ...]:
    values = listed("w", w) if is_list(w) else [w] * players
    if len(values) != players:
        raise InputError(f"w has {len(values)} weights for {players} players")
    return tuple(_weight("w", value) for value in values)


def own_matrix(v: Any, partition: Partition, players: int) -> tuple[tuple[Fraction, ...], ...]:
    rows = listed("v", v)
    if len(rows) != players or not all(is_list(row) and len(row) == players for row in rows):
        raise InputError(f"v must be a {players} × {players} matrix: one row of weights for each player")
    matrix = [[_weight("v", value) for value in row] for row in rows]
    for coalition in partition:
        for j in coalition:
            if abs(float(sum(matrix[j])) - 1) > 1e-9:
                raise InputError(f"the weights in row {j} of v sum to {float(sum(matrix[j])):.12g}, not 1")
            if outside := {i for i, weight in enumerate(matrix[j]) if weight} - set(coalition):
                raise InputError(f"row {j} of v weights player {min(outside)}, who is in another coalition")
    return tuple(map(tuple, matrix))
