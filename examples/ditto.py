"""A method of your own, with a setting and a theorem: Ditto's personalised mean.

The method is from Li, Hu, Beirami and Smith, *Ditto: Fair and Robust Federated Learning Through Personalization*,
ICML 2021. Each member minimises its own squared loss plus lam·(t − the shared model)². For a mean that gives
(own + lam·shared)/(1 + lam). `sharesim experiment=examples/ditto.yaml` illustrates it when some players lie far off,
and reproduces none of the paper's numbers.
"""

from typing import Any

import numpy as np

import sim


def ditto(members: sim.Members, lam: float = 1.0) -> Any:
    shared = np.average(members.estimates, axis=1, weights=members.sizes, keepdims=True)
    return (members.estimates + lam * shared) / (1 + lam)


def ditto_error(sizes: Any, local_errors: Any, bias: Any, lam: float = 1.0) -> Any:
    """Σ_i v_ji²·e_i + b·(Σ_{i≠j} v_ji² + (1 − v_jj)²). Plain arithmetic also works on fractions, for exact games."""
    shares = lam / (1 + lam) * sizes / sizes.sum()
    own, terms = 1 / (1 + lam) + shares, shares**2 * (local_errors + bias)
    return own**2 * local_errors + bias * (1 - own) ** 2 + terms.sum() - terms


ditto.theory = ditto_error  # type: ignore[attr-defined]


def some_far_off(rng: Any, replicates: int, players: int, dim: int, sigma2: float, typical: Any, far: float = 5) -> Any:
    """A population. The θ of a player whose trait `typical` is 0 is spread `far` times as widely as the others'."""
    spreads = np.sqrt(sigma2) * np.where(typical, 1, far)
    return spreads[:, None] * rng.standard_normal((replicates, players, dim))
