"""Coarse and fine weights that are tuned on a pilot's own losses.

A learner that shrinks its fits, or a loss that is no square, breaks the formula for the best weights; under offsets,
badly. So each player walks from the uniform model toward other models in turn, and stops where its mean loss over
the pilot's draws is least. On those draws, fine ≤ coarse ≤ the better of local and uniform.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sim.model.cell import Cell
from sim.model.fits import Pilot
from sim.model.traits import PRIVACY
from sim.model.weights import Weights
from sim.support.numeric import Flags, Floats, Ints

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
