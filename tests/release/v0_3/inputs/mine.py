"""Plug-ins whose results commit 28bd863 stored. Their keys hash this file, so it must never change."""

import numpy as np


def noisy_mean(members, epsilon):
    noise = members.rng.standard_normal(members.estimates.shape) / epsilon[:, None]
    shared = (members.estimates + noise).mean(axis=1, keepdims=True)
    return np.broadcast_to(shared, members.estimates.shape)


def noisy_mean_bound(sizes, local_errors, bias, epsilon):
    return np.full(len(sizes), (local_errors + 1 / epsilon**2).max() + 2 * bias)


noisy_mean.bound = noisy_mean_bound


def crowding(coalition, sizes):
    return [100 / sizes[list(coalition)].sum() + len(coalition)] * len(coalition)


class Median:
    dim = 1
    batched = True

    def draw(self, rng, theta, n, noise_variance):
        y = theta + np.sqrt(noise_variance)[:, None] * rng.standard_normal((len(theta), n))
        return np.ones((*y.shape, 1)), y

    def fit(self, x, y):
        return np.median(y, axis=1, keepdims=True)

    def loss(self, models, theta):
        return ((models - theta) ** 2).sum(axis=1)
