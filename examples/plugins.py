"""One plug-in of each kind. Copy what you need into a file of your own; docs/extending.md has the commands."""

from typing import Any

import numpy as np

import sim


def worst_off(errors: Any, sizes: Any) -> Any:
    """A cost: the largest error of any player."""
    return errors.max()


# The cost is then handed fractions, so that ties are exact.
worst_off.exact = True  # type: ignore[attr-defined]


def gini(errors: Any, sizes: Any) -> Any:
    """A fairness measure: 0 when all errors are equal."""
    return abs(errors[:, None] - errors).mean() / (2 * errors.mean())


def coin(rng: np.random.Generator, size: tuple[int, ...]) -> Any:
    """A distribution. It must have mean 0 and variance 1."""
    return rng.choice([-1.0, 1.0], size)


def median(x: Any, y: Any) -> Any:
    """A learner for the mean task: one data set in, its coefficients out."""
    return [np.median(y)]


def equal_votes(members: sim.Members) -> Any:
    """A method: every member takes the plain average of the local estimates, whatever the sizes."""
    return np.broadcast_to(members.estimates.mean(axis=1, keepdims=True), members.estimates.shape)


class Counts:
    """A task: estimate the logarithm of a Poisson rate, which is `base` + θ."""

    dim = 1
    # `fit` then takes many replicates at once.
    batched = True

    def __init__(self, base: float = 1.0) -> None:
        self.base = base

    def draw(self, rng: np.random.Generator, theta: Any, n: int, noise_variance: Any) -> tuple[Any, Any]:
        y = rng.poisson(np.exp(self.base + theta), (len(theta), n))
        return np.ones((*y.shape, 1)), y

    def fit(self, x: Any, y: Any) -> Any:
        return np.log((y.sum(axis=1, keepdims=True) + 0.5) / y.shape[1]) - self.base

    def loss(self, models: Any, theta: Any) -> Any:
        return ((models - theta) ** 2).sum(axis=1)


# A claim, and a false one.
small_price = sim.Claim("mine.small_price", lambda game: (game.prices().anarchy, 1.2))


def dislikes_crowds(player: int, errors: dict[int, Any]) -> Any:
    """A preference: a player counts its error a tenth more for each partner."""
    return errors[player] * (9 + len(errors)) / 10


def private(members: sim.Members) -> Any:
    """A method with a trait and noise of its own: each member sends its estimate with Laplace noise of scale 1/ε."""
    scales = 1 / members.traits["epsilon"][:, None]
    sent = members.estimates + members.rng.laplace(0, scales, members.estimates.shape)
    return np.broadcast_to(sent.mean(axis=1, keepdims=True), sent.shape)


def private_bound(sizes: Any, local_errors: Any, bias: Any, epsilon: Any) -> Any:
    """A theorem that is only a bound: as if every member were as noisy as the noisiest."""
    return np.full(len(sizes), max(local_errors + 2 / epsilon**2) / len(sizes) + bias)


private.bound = private_bound  # type: ignore[attr-defined]
