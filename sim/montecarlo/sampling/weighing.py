"""A method's best weights in a cell: by the formulas, or tuned on a pilot's own losses.

A learner that shrinks its fits, or a loss that is no square, breaks the formula for the best weights; under offsets,
badly. So each player then walks from the uniform model toward other models in turn, and stops where its mean loss over
the pilot's draws is least. On those draws, fine ≤ coarse ≤ the better of local and uniform.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sim.learning.methods.mixing import WeightMatrix
from sim.learning.methods.weighted import Local, Uniform
from sim.model.cell import Cell
from sim.model.fits import Basis, Pilot
from sim.model.method import Method
from sim.model.partition import Coalition, Partition, all_together
from sim.model.traits import OFFSETS, PRIVACY, Particulars
from sim.model.weights import Weights
from sim.support.numeric import Flags, Floats, Ints
from sim.theory.related import ShiftedFeatures
from sim.theory.weights import COARSE


class Weighing:
    """`basis` is that of features N(0, Σ) at every site."""

    def __init__(self, cell: Cell, basis: Basis) -> None:
        self._cell = cell
        self._n = np.array(cell.sizes, dtype=float)
        self._basis = basis
        self._given = cell.particulars(basis.local_errors, float, basis.spanned)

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


_UNIFORM, _LOCAL, _FINE = range(3)
# A step goes at most so many times the way to its target, in either direction.
_FARTHEST = 3


@dataclass(frozen=True)
class TunedMix(Weights):
    """Player j's weights are Σ shares[k, j] times its weights in parts[k]."""

    parts: Sequence[Weights]
    shares: Floats

    def apply(self, estimates: Floats) -> Floats:
        return _blended(self.shares, [part.apply(estimates) for part in self.parts])

    def count_marked(self, marked: Floats) -> Floats:
        return self.parts[_UNIFORM].count_marked(marked)

    def row(self, player: int) -> Floats:
        return np.asarray(self.shares[:, player] @ [part.row(player) for part in self.parts])

    @property
    def on_own(self) -> Floats:
        return np.asarray((self.shares * [part.on_own for part in self.parts]).sum(axis=0))

    @property
    def borrows(self) -> Flags:
        return self.parts[_UNIFORM].borrows


def tuned(parts: Sequence[Weights], cell: Cell, players: Ints, pilot: Pilot) -> TunedMix:
    """`parts` has these players' uniform and local weights, and for fine federation those of the formula."""
    theta = pilot.theta[players]
    models = _models(parts, cell, players, pilot.estimates[players])
    has_fit = np.isfinite(models[_UNIFORM]).all(axis=1)

    def mean_loss(shares: Floats) -> Floats:
        losses = cell.task.loss(cell, players.tolist(), _blended(shares, models), theta)
        return np.asarray(np.where(has_fit, losses, 0).mean(axis=1))

    targets = np.repeat(np.eye(len(parts))[:, :, None], len(players), axis=2)
    # A player without records has no estimate of its own.
    is_empty = cell.sizes_of(players) == 0
    targets[_LOCAL][:, is_empty] = targets[_UNIFORM][:, is_empty]
    shares = targets[_UNIFORM]
    for target in (_LOCAL, _FINE, _LOCAL, _UNIFORM) if len(parts) > _FINE else (_LOCAL,):
        shares = _best_on_line(shares, targets[target], mean_loss)
    return TunedMix(parts, shares)


def _models(parts: Sequence[Weights], cell: Cell, players: Ints, estimates: Floats) -> list[Floats]:
    """Each part's models on the pilot's draws. A player uses its own estimate without the noise that it sends."""
    if not cell.traits.has(PRIVACY):
        return [part.apply(estimates) for part in parts]
    deviations = np.sqrt(cell.traits.arrays()[PRIVACY][players])
    noise = deviations[:, None, None] * np.random.default_rng(0).standard_normal(estimates.shape)
    return [part.apply(estimates + noise) - part.on_own[:, None, None] * noise for part in parts]


def _blended(shares: Floats, models: Sequence[Floats]) -> Floats:
    return np.asarray(sum(share[:, None, None] * model for share, model in zip(shares, models, strict=True)))


def _best_on_line(start: Floats, end: Floats, mean_loss: Callable[[Floats], Floats]) -> Floats:
    """For each player, the best of the two ends, their middle, and the foot of the parabola through those."""
    points = [start, (start + end) / 2, end]
    first, middle, last = losses = [mean_loss(point) for point in points]
    bend = first - 2 * middle + last
    step = np.divide(3 * first - 4 * middle + last, 4 * bend, np.zeros_like(bend), where=bend > 0)
    points.append(start + np.clip(step, -_FARTHEST, _FARTHEST) * (end - start))
    losses.append(mean_loss(points[-1]))
    best = np.nan_to_num(losses, nan=np.inf).argmin(axis=0)
    return np.asarray(np.choose(best, points))
