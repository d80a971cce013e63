"""Clusters that the method must find. This illustrates IFCA, and reproduces none of its paper's numbers.

The method is from Ghosh, Chung, Yin and Ramchandran, *An Efficient Framework for Clustered Federated Learning*,
NeurIPS 2020. Run it with `sharesim experiment=examples/ifca.yaml`.
"""

import numpy as np


def clustered(rng, replicates, players, dim, sigma2, k=2):
    """Each player has the θ of one of k centres, chosen at random."""
    centres = np.sqrt(sigma2) * rng.standard_normal((replicates, k, dim))
    home = rng.integers(k, size=(replicates, players, 1))
    return np.take_along_axis(centres, home, axis=1)


def ifca(members, k=2, rounds=15, step=0.5):
    """Each member picks the model that fits its records best, and each model steps along its members' gradient."""
    replicates, _, dim = members.estimates.shape
    models = 0.1 * members.rng.standard_normal((replicates, k, dim))
    for _ in range(rounds):
        slopes = models[:, None] @ members.gram - members.moment[:, :, None]  # [replicate, member, model, coefficient]
        losses = (models[:, None] * (slopes - members.moment[:, :, None])).sum(axis=3)
        picks = np.eye(k)[losses.argmin(axis=2)]
        records = (members.sizes @ picks).clip(min=1)
        models = models - step * (picks[..., None] * slopes).sum(axis=1) / records[..., None]
        yield picks @ models


ifca.consumes = "statistics"
