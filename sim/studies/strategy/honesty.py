"""The two methods of the recipe `honesty`, written as a user would write them.

Player j sends a_j times its estimate, where a is the trait `scale`. The theorems take the mean of θ to be 0.
"""

import numpy as np

from sim.learning.methods.own import Members
from sim.support.numeric import Floats


def _models(members: Members, weights: Floats) -> Floats:
    return weights @ (members.traits["scale"][:, None] * members.estimates)


def _errors(weights: Floats, local_errors: Floats, bias: float, scale: Floats) -> Floats:
    """err_j = Σ_i v_ji²·a_i²·(e_i + b) − 2·v_jj·a_j·b + b. So a_j = b/(v_jj·(e_j + b)) is best, whatever others do."""
    spread = (weights * scale) ** 2 @ (local_errors + bias)
    return np.asarray(spread - 2 * weights.diagonal() * scale * bias + bias)


def _by_size(sizes: Floats) -> Floats:
    return np.tile(sizes / sizes.sum(), (len(sizes), 1))


def _tilted(sizes: Floats, own: float) -> Floats:
    eye = np.eye(len(sizes), dtype=int)
    others = sizes * (1 - eye)
    return np.asarray(own * eye + (1 - own) * others / others.sum(axis=1, keepdims=True))


def shared_mean(members: Members) -> Floats:
    """All use the mean of what is sent, weighted by size. A player who wants more say can only exaggerate."""
    return _models(members, _by_size(members.sizes))


def shared_mean_error(sizes: Floats, local_errors: Floats, bias: float, scale: Floats) -> Floats:
    return _errors(_by_size(sizes), local_errors, bias, scale)


def personal_mean(members: Members, own: float = 0.5) -> Floats:
    """Each gets a model that gives what it sent the weight `own`, and the others' mean the rest.

    At own = b/(e + b), which is n/(n + r) for the mean task, a player already has all the say that it wants.
    """
    return _models(members, _tilted(members.sizes, own))


def personal_mean_error(sizes: Floats, local_errors: Floats, bias: float, scale: Floats, own: float) -> Floats:
    return _errors(_tilted(sizes, own), local_errors, bias, scale)


shared_mean.theory = shared_mean_error  # type: ignore[attr-defined]
personal_mean.theory = personal_mean_error  # type: ignore[attr-defined]
