"""All that a cell says about the best weights, and a method's weights in it."""

from dataclasses import replace

import numpy as np

from sim.learning.methods.mixing import WeightMatrix
from sim.model.cell import Cell
from sim.model.fits import Basis
from sim.model.method import Method
from sim.model.partition import Coalition, Partition, all_together
from sim.model.traits import OFFSETS, Particulars
from sim.model.weights import Weights
from sim.support.numeric import Floats
from sim.theory.features import ShiftedFeatures


class Weighing:
    """`basis` is that of features N(0, Σ) at every site."""

    def __init__(self, cell: Cell, basis: Basis) -> None:
        self._cell = cell
        self._n = np.array(cell.sizes, dtype=float)
        self._basis = basis
        self._given = cell.particulars(basis.local_errors, float)

    def weights(self, method: Method, partition: Partition, players: Coalition | None = None) -> Weights | None:
        """A method's fixed weights, if it has them. With `players`, the partition is of their places among them."""
        cell, given = self._cell, self._given
        at = np.arange(len(self._n)) if players is None else np.array(players)
        if method.needs_local_errors and cell.task.uncovered(cell.traits) == OFFSETS:
            given = replace(given, offset_unit=_offset_unit(cell))
        if method.needs_local_errors and cell.feature_shifts:
            return WeightMatrix(self._rows_under_shifts(method, partition, at, given))
        local_errors, bias = self._basis
        return method.weights(partition, self._n[at], local_errors[at], bias, given.of(at.tolist()))

    def _rows_under_shifts(self, method: Method, partition: Partition, at: Floats, given: Particulars) -> Floats:
        """Each player takes its loss in another direction, and so has all the errors worked out for itself."""
        features = _shifted_features(self._cell)
        spreads = np.linalg.norm(self._cell.task.factor, axis=1)
        local_errors, bias = self._basis
        rows = np.zeros((len(at), len(at)))
        for coalition in partition:
            members = at[list(coalition)]
            theirs = given.of(members.tolist())
            for place, player in enumerate(members):
                scale, squared_shift = features.scales[player], features.squared_shifts[player]
                errors = (local_errors * features.error_factors(scale, squared_shift))[members]
                unit = given.offset_unit
                if self._cell.task.has_formula:
                    unit = scale * unit + squared_shift * spreads.sum() ** 2
                sent = None if theirs.sent is None else theirs.sent * (scale + squared_shift)
                seen = replace(theirs, sent=sent, offset_unit=unit, actual=None)
                together = all_together(len(members))
                weights = method.weights(together, self._n[members], errors, bias * (scale + squared_shift), seen)
                assert weights is not None
                rows[coalition[place], list(coalition)] = weights.row(place)
        return rows


def basis_from_pilot(cell: Cell, measured: Basis) -> Basis:
    """A pilot takes each loss on the player's own features. This undoes that, as it is for least squares."""
    if cell.feature_shifts:
        features = _shifted_features(cell)
        local_errors = measured.local_errors / features.error_factors(features.scales, features.squared_shifts)
        return Basis(local_errors, measured.bias_unit / float(np.mean(features.scales + features.squared_shifts)))
    return Basis(measured.local_errors, measured.bias_unit / float(np.mean(cell.feature_factors or 1)))


def _shifted_features(cell: Cell) -> ShiftedFeatures:
    # A player without records has no weight, whatever its error.
    n = np.maximum(cell.sizes, 1.0)
    scales = np.array(cell.feature_factors or np.ones(len(n)))
    return ShiftedFeatures.of(n, scales, np.array(cell.feature_shifts), cell.task.factor)


def _offset_unit(cell: Cell) -> float:
    """Where no formula gives it: the loss of ignoring the offsets at θ's mean, over their variance."""
    offsets = cell.traits.arrays()[OFFSETS][:, None, None]
    if not np.ptp(offsets):
        return 0.0
    centre = cell.task.parameters(np.zeros((len(offsets), cell.task.dim, 1)), cell.scale)
    losses = cell.task.loss(cell, range(len(offsets)), centre + offsets.mean(), centre + offsets)
    at_truth = cell.task.loss(cell, range(len(offsets)), centre + offsets, centre + offsets)
    return max(float((losses - at_truth).mean() / offsets.var()), 0.0)
