"""Apply fixed weights to local estimates, and score models against the true parameters."""

import numpy as np

from sim.model.method import Mix
from sim.support.checks import Floats, Ints
from sim.support.compiled import compiled

_TILE = 256


def combine(weights: Mix | Floats, estimates: Floats) -> Floats:
    """Every player's model, from estimates[player, coefficient, replicate]."""
    if not isinstance(weights, Mix):
        return np.stack([(row[row != 0, None, None] * estimates[row != 0]).sum(axis=0) for row in weights])
    pools = np.zeros_like(estimates)
    for i, group in enumerate(weights.group):
        pools[group] += weights.weight[i] * estimates[i]
    return weights.own[:, None, None] * estimates + weights.pooled[:, None, None] * pools[weights.group]


def quadratic_loss(models: Floats, theta: Floats, factor: Floats) -> Floats:
    """(t − θ)ᵀΣ(t − θ)[player, replicate], for Σ = factor·factorᵀ."""
    rotated = np.einsum("de,mdr->mer", factor, models - theta)
    return np.asarray((rotated * rotated).sum(axis=1))


def mixed_quadratic_loss(weights: Mix, estimates: Floats, theta: Floats, factor: Floats) -> Floats:
    """`quadratic_loss` of `combine`, in one compiled pass."""
    out = np.empty((len(theta), theta.shape[2]))
    _mixed_loss(weights.own, weights.pooled, weights.weight, weights.group, estimates, theta, factor, out)
    return out


@compiled
def _mixed_loss(
    own: Floats,
    pooled: Floats,
    weight: Floats,
    group: Ints,
    estimates: Floats,
    theta: Floats,
    factor: Floats,
    out: Floats,
) -> None:
    players, dim, replicates = theta.shape
    tile = min(_TILE, replicates)
    pools, miss, rotated = np.empty((players, dim, tile)), np.empty((dim, tile)), np.empty(tile)
    for start in range(0, replicates, tile):
        width = min(tile, replicates - start)
        for i in range(players):
            for d in range(dim):
                pool, estimate, p = pools[group[i], d], estimates[i, d, start:], weight[i]
                # A group bears the number of its first member.
                if group[i] == i:
                    for k in range(width):
                        pool[k] = p * estimate[k]
                else:
                    for k in range(width):
                        pool[k] += p * estimate[k]
        for j in range(players):
            loss, a, c = out[j, start:], own[j], pooled[j]
            if dim == 1:
                pool, estimate, true, f = (
                    pools[group[j], 0],
                    estimates[j, 0, start:],
                    theta[j, 0, start:],
                    factor[0, 0],
                )
                for k in range(width):
                    loss[k] = (f * (a * estimate[k] + c * pool[k] - true[k])) ** 2
                continue
            for d in range(dim):
                pool, estimate, true = pools[group[j], d], estimates[j, d, start:], theta[j, d, start:]
                for k in range(width):
                    miss[d, k] = a * estimate[k] + c * pool[k] - true[k]
            for k in range(width):
                loss[k] = 0.0
            for e in range(dim):
                f = factor[e, e]
                for k in range(width):
                    rotated[k] = f * miss[e, k]
                for d in range(e + 1, dim):
                    f = factor[d, e]
                    if f != 0:
                        for k in range(width):
                            rotated[k] += f * miss[d, k]
                for k in range(width):
                    loss[k] += rotated[k] * rotated[k]
