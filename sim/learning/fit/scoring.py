"""Score models against the true parameters."""

import numpy as np

from sim.support.compiled import compiled
from sim.support.numeric import Floats, Ints

_TILE = 256


def transposed_times(matrix: Floats, vectors: Floats, is_wide: bool) -> Floats:
    """Mᵀ·v for vectors [player, coefficient, replicate]. Only a wide cell's last digits may rest on BLAS."""
    return np.asarray(matrix.T @ vectors if is_wide else np.einsum("de,mdr->mer", matrix, vectors))


def quadratic_loss(models: Floats, theta: Floats, factor: Floats | None, is_wide: bool) -> Floats:
    """(t − θ)ᵀΣ(t − θ)[player, replicate], for Σ = factor·factorᵀ. No factor stands for the identity."""
    miss = models - theta
    if factor is not None:
        miss = transposed_times(factor, miss, is_wide)
    miss *= miss
    return np.asarray(miss.sum(axis=1))


@compiled
def mixed_quadratic_loss(
    own: Floats, pooled: Floats, weight: Floats, group: Ints, estimates: Floats, theta: Floats, factor: Floats
) -> Floats:
    """`quadratic_loss` of the models own_j·θ̂_j + pooled_j·Σ weight_i·θ̂_i, with the sum over j's group.

    No model is kept: the replicates are taken a tile at a time, which fits the processor's cache. A group bears the
    number of its first member.
    """
    players, dim, replicates = theta.shape
    losses = np.empty((players, replicates))
    tile = min(_TILE, replicates)
    pools = np.empty((players, dim, tile))
    miss = np.empty((dim, tile))
    rotated = np.empty(tile)
    for start in range(0, replicates, tile):
        width = min(tile, replicates - start)
        for i in range(players):
            for d in range(dim):
                pool, estimate, p = pools[group[i], d], estimates[i, d, start:], weight[i]
                if group[i] == i:
                    for k in range(width):
                        pool[k] = p * estimate[k]
                else:
                    for k in range(width):
                        pool[k] += p * estimate[k]
        for j in range(players):
            loss = losses[j, start:]
            keeps, takes = own[j], pooled[j]
            if dim == 1:
                pool, estimate, true = pools[group[j], 0], estimates[j, 0, start:], theta[j, 0, start:]
                entry = factor[0, 0]
                for k in range(width):
                    loss[k] = (entry * (keeps * estimate[k] + takes * pool[k] - true[k])) ** 2
                continue
            for d in range(dim):
                pool, estimate, true = pools[group[j], d], estimates[j, d, start:], theta[j, d, start:]
                for k in range(width):
                    miss[d, k] = keeps * estimate[k] + takes * pool[k] - true[k]
            for k in range(width):
                loss[k] = 0.0
            for e in range(dim):
                entry = factor[e, e]
                for k in range(width):
                    rotated[k] = entry * miss[e, k]
                for d in range(e + 1, dim):
                    entry = factor[d, e]
                    if entry != 0:
                        for k in range(width):
                            rotated[k] += entry * miss[d, k]
                for k in range(width):
                    loss[k] += rotated[k] * rotated[k]
    return losses
