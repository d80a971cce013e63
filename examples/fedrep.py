"""A shared low-rank representation. This illustrates FedRep, and reproduces none of its paper's numbers.

The method is from Collins, Hassani, Mokhtari and Shakkottai, *Exploiting Shared Representations for Personalized
Federated Learning*, ICML 2021. Run it with `sharesim experiment=examples/fedrep.yaml`.
"""

import numpy as np


def low_rank(rng, replicates, players, dim, sigma2, rank=2):
    """θ_i = B·w_i, for one orthonormal B that all share and a head w_i of each player's own."""
    basis = np.linalg.qr(rng.standard_normal((replicates, dim, rank))).Q
    heads = np.sqrt(sigma2) * rng.standard_normal((replicates, players, rank))
    return heads @ basis.swapaxes(1, 2)


def fedrep(members, rank=2, rounds=30, step=0.5):
    """Each member fits its head exactly, and the basis steps along the members' mean gradient."""
    replicates, _, dim = members.estimates.shape
    gram, moment = members.gram, members.moment[..., None]
    basis = members.rng.standard_normal((replicates, 1, dim, rank))
    for _ in range(rounds):
        basis = np.linalg.qr(basis).Q
        heads = np.linalg.solve(basis.swapaxes(2, 3) @ gram @ basis, basis.swapaxes(2, 3) @ moment)
        models = basis @ heads
        yield models[..., 0]
        slopes = (gram @ models - moment) @ heads.swapaxes(2, 3)
        basis = basis - step * slopes.sum(axis=1, keepdims=True) / members.sizes.sum()


fedrep.consumes = "statistics"
