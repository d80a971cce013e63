"""Local, uniform, coarse and fine federation: fixed weights on the local estimates."""

import json
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

import numpy as np

from sim.learning.methods.mixing import RelatedMix, WeightMatrix, mix
from sim.model.cell import Cell, Learner, Task
from sim.model.fits import Fit, LocalFits
from sim.model.method import Method
from sim.model.partition import Coalition, Partition
from sim.model.traits import NO_PARTICULARS, Particulars
from sim.model.weights import Weighting, Weights
from sim.support.checks import InputError, exact, is_list, listed, real
from sim.support.identity import stored_as
from sim.support.labels import settings_label
from sim.support.numeric import Arithmetic, Floats, Vector
from sim.theory.errors import coalition_errors, matrix_errors, particular_errors
from sim.theory.related import has_related_weights
from sim.theory.weights import COARSE, FINE, LOCAL, UNIFORM, shares_with_empty

_MOST_WEIGHTS_LABELLED = 20
_MOST_SHIFTED = 1000


@dataclass(frozen=True)
class Weighted(Method):
    """One of the papers' four methods, at its best weights."""

    rule: ClassVar[Weighting]
    has_fixed_weights = True

    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        assert fits.basis is not None
        sizes = np.array(cell.sizes, dtype=float)
        given = cell.particulars(fits.basis.local_errors, float, fits.basis.spanned)
        weights = self.weights((tuple(members),), sizes, fits.basis.local_errors, fits.basis.bias_unit, given)
        unconverged = None if fits.unconverged is None else weights.count_marked(fits.unconverged)[members]
        return Fit(weights.apply(fits.estimates)[members], unconverged)

    def weights(self, partition: Partition, n: Floats, e: Floats, b: float, given: Particulars) -> Weights:
        actual = e if given.actual is None else given.actual
        if has_related_weights(self.rule, given):
            return RelatedMix.of(self.rule, partition, n, actual, b, given)
        if not n.all():
            # Only a strategic game has players without records, and there all are together.
            return WeightMatrix(shares_with_empty(self.rule, n, actual, b, given.sent).matrix())
        return mix(self.rule, partition, n, actual, b, given)

    def check(self, cell: Cell, learner: Learner, coalitions: Partition) -> None:
        if self.needs_local_errors and cell.feature_shifts and len(cell.sizes) > _MOST_SHIFTED:
            raise InputError(
                f"under feature_shift, method {self.name} needs a weight for every pair of players. sizes has "
                f"{len(cell.sizes):,} players, and the limit for that is {_MOST_SHIFTED:,}"
            )

    @property
    def weighting(self) -> Weighting | None:
        return self.rule

    @property
    def key(self) -> str:
        return super().key if self.weighting is None else self.name

    def has_formula(self, task: Task) -> bool:
        return True

    def coalition_errors(self, members: Coalition, n: Vector, e: Vector, b: Arithmetic, given: Particulars) -> Vector:
        return self._errors(n, e, b, given, None)

    def _errors(self, n: Vector, e: Vector, b: Arithmetic, given: Particulars, w: Vector | None) -> Vector:
        if given.is_plain:
            return coalition_errors(self.rule, n, e, b, w)
        return particular_errors(self.rule, n, e, b, given, w)


class Local(Weighted):
    """Every player keeps its own estimate."""

    name = "local"
    rule = LOCAL


class Uniform(Weighted):
    """All members share the average of their estimates, weighted by size."""

    name = "uniform"
    rule = UNIFORM


class Coarse(Weighted):
    """Each member takes w times its own estimate, and the uniform model for the rest."""

    name = "coarse"
    rule = COARSE


class Fine(Weighted):
    """Each member weights every member's estimate as suits it best."""

    name = "fine"
    rule = FINE


@stored_as("Weighted")
@dataclass(frozen=True)
class GivenCoarse(Weighted):
    """Coarse federation with the user's w for each player."""

    name: str
    w: tuple[Fraction, ...]
    rule = COARSE
    weighting = None

    @classmethod
    def of(cls, w: object, players: int) -> "GivenCoarse":
        values = listed("w", w) if is_list(w) else [w] * players
        if len(values) != players:
            raise InputError(f"w has {len(values)} weights for {players} players")
        return cls(cls.rule.name, tuple(_weight("w", value) for value in values))

    def weights(self, partition: Partition, n: Floats, e: Floats, b: float, given: Particulars) -> Weights:
        return mix(self.rule, partition, n, e, b, given, np.array(self.w, dtype=float))

    @property
    def label(self) -> str:
        if len(self.w) > _MOST_WEIGHTS_LABELLED:
            return "given w"
        return settings_label({"w": json.dumps([float(w) for w in self.w])})

    def coalition_errors(self, members: Coalition, n: Vector, e: Vector, b: Arithmetic, given: Particulars) -> Vector:
        return self._errors(n, e, b, given, np.array([self.w[i] for i in members], dtype=e.dtype))


@stored_as("Weighted")
@dataclass(frozen=True)
class GivenFine(Weighted):
    """Fine federation with the user's matrix of weights, which was checked against the job's partition."""

    name: str
    v: tuple[tuple[Fraction, ...], ...]
    rule = FINE
    weighting = None
    label = "given v"

    @classmethod
    def of(cls, v: object, partition: Partition, players: int) -> "GivenFine":
        rows = listed("v", v)
        if len(rows) != players or not all(is_list(row) and len(row) == players for row in rows):
            raise InputError(f"v must be a {players} × {players} matrix: one row of weights for each player")
        matrix = tuple(tuple(_weight("v", value) for value in row) for row in rows)
        for coalition in partition:
            for j in coalition:
                total = float(sum(matrix[j]))
                if abs(total - 1) > 1e-9:
                    raise InputError(f"the weights in row {j} of v sum to {total:.12g}, not 1")
                outside = {i for i, weight in enumerate(matrix[j]) if weight} - set(coalition)
                if outside:
                    raise InputError(f"row {j} of v weights player {min(outside)}, who is in another coalition")
        return cls(cls.rule.name, matrix)

    def weights(self, partition: Partition, n: Floats, e: Floats, b: float, given: Particulars) -> Weights:
        return WeightMatrix(np.array(self.v, dtype=float))

    def fits_used(self, coalition: Coalition) -> list[Coalition]:
        return [(i,) for i in coalition if any(self.v[j][i] for j in coalition)]

    def errors(
        self, partition: Partition, n: Vector, e: Vector, b: Arithmetic, given: Particulars = NO_PARTICULARS
    ) -> Vector:
        return matrix_errors(np.array(self.v, dtype=e.dtype), e, b, given)

    def coalition_errors(self, members: Coalition, n: Vector, e: Vector, b: Arithmetic, given: Particulars) -> Vector:
        return matrix_errors(np.array(self.v, dtype=e.dtype)[np.ix_(members, members)], e, b, given)


def _weight(key: str, value: object) -> Fraction:
    real(key, value, -1000, 1000)
    return exact(key, value)


BUILT_IN = [Local(), Uniform(), Coarse(), Fine()]
