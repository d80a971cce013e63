"""All that a cell says about the best weights, and a method's weights in it."""

from dataclasses import replace

import numpy as np

from sim.learning.methods.mixing import WeightMatrix
from sim.learning.methods.weighted import Local, Uniform
from sim.model.cell import Cell
from sim.model.fits import Basis, Pilot
from sim.model.method import Method
from sim.model.partition import Coalition, Partition, all_together
from sim.model.traits import OFFSETS, Particulars
from sim.model.weights import Weights
from sim.montecarlo.sampling.tuning import tuned
from sim.support.numeric import Floats, Ints
from sim.theory.features import ShiftedFeatures
from sim.theory.weights import COARSE


class Weighing:
    """`basis` is that of features N(0, Σ) at every site."""

    def __init__(self, cell: Cell, basis: Basis) -> None:
        self._cell = cell
        self._n = np.array(cell.sizes, dtype=float)
        self._basis = basis
        self._given = cell.particulars(basis.local_errors, float)

    def weights(self, method: Method, partition: Partition, players: Coalition | None = None) -> Weights | None:
        """A method's fixed weights, if it has them. With `players`, the partition is of their places among them."""
        at = np.arange(len(self._n)) if players is None else np.array(players)
        if not method.needs_local_errors or self._basis.pilot is None:
            return self._by_formula(method, partition, at)
        methods = [Uniform(), Local()] if method.weighting is COARSE else [Uniform(), Local(), method]
        parts = [self._by_formula(each, partition, at) for each in methods]
        return tuned(list(filter(None, parts)), self._cell, at, self._basis.pilot)

    def _by_formula(self, method: Method, partition: Partition, at: Ints) -> Weights | None:
        cell, basis, given = self._cell, self._basis, self._given
        if method.needs_local_errors and cell.task.uncovered(cell.traits) == OFFSETS:
            given = replace(given, offset_unit=_offset_unit(cell))
        if method.needs_local_errors and cell.feature_shifts:
            return WeightMatrix(self._rows_under_shifts(method, partition, at, given))
        return method.weights(partition, self._n[at], basis.local_errors[at], basis.bias_unit, given.of(at.tolist()))

    def _rows_under_shifts(self, method: Method, partition: Partition, at: Ints, given: Particulars) -> Floats:
        """Each player takes its loss in another direction, and so has all the errors worked out for itself."""
        features = _shifted_features(self._cell)
        spreads = np.linalg.norm(self._cell.task.factor, axis=1)
        local_errors, bias = self._basis.local_errors, self._basis.bias_unit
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


def basis_from_pilot(cell: Cell, pilot: Pilot) -> Basis:
    """The bias unit is half the loss of taking a player's θ from another replicate."""
    players = range(len(cell.sizes))
    losses = cell.task.loss(cell, players, pilot.estimates, pilot.theta)
    has_fit = np.isfinite(losses)
    local_errors = np.where(has_fit, losses, 0).sum(axis=1) / has_fit.sum(axis=1)
    biases = cell.task.loss(cell, players, np.roll(pilot.theta, 1, axis=2), pilot.theta).mean(axis=1) / 2
    # Each loss was taken on the player's own features. That is undone as for least squares.
    if cell.feature_shifts:
        features = _shifted_features(cell)
        local_errors /= features.error_factors(features.scales, features.squared_shifts)
        return Basis(local_errors, float(np.mean(biases / (features.scales + features.squared_shifts))), pilot)
    return Basis(local_errors, float(np.mean(biases / cell.loss_factors(float))), pilot)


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
