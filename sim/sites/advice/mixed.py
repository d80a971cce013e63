"""The mixed model of real sites, and REML in it.

Site i has y = X·(β + b_i) + Z·γ + noise, with b_i of variance σ² in each coordinate and noise of variance μ_e. X holds
a 1 and any whitened features, and Z any case mix. With XᵀX = U·Λ·Uᵀ, a site's rows split into one row A_k for each
eigenvalue, of variance μ_e·(1 + g·λ_k) with g = σ²/μ_e, and residuals of variance μ_e. A site of deficient rank has
some λ = 0. So REML minimises, over g ≥ 0 alone,

    (N − P)·log RSS(g) + Σ log(1 + g·λ) + log det(Fᵀ·V⁻¹·F),   F = [X Z] with P columns.

Where standard errors are given, λ = 1/se², μ_e is known to be 1, and the first term is RSS(g) itself.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, fdtri, ndtr, ndtri, stdtrit

from sim.support.numeric import Floats

LEVEL = 0.95
_POINTS = 41


class Solution(NamedTuple):
    """At one g: the shared coefficients, their covariance over μ_e, the weighted RSS, and the criterion."""

    shared: Floats
    covariance: Floats
    rss: float
    criterion: float


@dataclass(frozen=True)
class MixedModel:
    """`values`, `vectors` and `rows` are Λ [site, k], U [site, d, k] and A [site, k, column of F and then y].

    `within` is the residuals' sums of products over those columns. `count` is N, or None if μ_e is known.
    """

    values: Floats
    vectors: Floats
    rows: Floats
    within: Floats
    count: float | None

    @cached_property
    def _flat(self) -> tuple[Floats, Floats]:
        kept = self.values.ravel() > 0
        return self.values.ravel()[kept], self.rows.reshape(-1, self.rows.shape[2])[kept]

    @cached_property
    def residual(self) -> tuple[float, float]:
        """The RSS and the degrees of freedom within sites, once the case mix is fitted."""
        dim, scale = self.values.shape[1], 1e-9 * (self.count or 1)
        values, vectors = np.linalg.eigh(self.within[dim:-1, dim:-1])
        explained = ((vectors.T @ self.within[dim:-1, -1])[values > scale] ** 2 / values[values > scale]).sum()
        return float(self.within[-1, -1] - explained), (self.count or 0) - len(self._flat[0]) - (values > scale).sum()

    @property
    def between_df(self) -> float:
        return float((self.count or 0) - self.residual[1] - (self.rows.shape[2] - 1))

    def solve(self, g: float) -> Solution:
        values, rows = self._flat
        weights = 1 / (1 + g * values)
        sums = self.within + rows.T @ (weights[:, None] * rows)
        covariance = np.linalg.inv(sums[:-1, :-1]).astype(float)
        line = np.append(-covariance @ sums[:-1, -1], 1)
        rss = float(line @ self.within @ line + weights @ (rows @ line) ** 2)
        return Solution(-line[:-1], covariance, rss, self._fit_term(rss) + self._size_term(g, sums[:-1, :-1]))

    def _fit_term(self, rss: Any) -> Any:
        return rss if self.count is None else (self.count - self.rows.shape[2] + 1) * np.log(rss)

    def _size_term(self, g: float, information: Floats) -> float:
        return float(np.log1p(g * self._flat[0]).sum() + np.linalg.slogdet(information)[1])

    def noise(self, rss: Any) -> Any:
        """μ_e."""
        return 1.0 if self.count is None else rss / (self.count - self.rows.shape[2] + 1)

    def _slope(self, g: float) -> float:
        (values, rows), found = self._flat, self.solve(g)
        weights, misses = 1 / (1 + g * values), rows[:, -1] - rows[:, :-1] @ found.shared
        leverage = ((rows[:, :-1] @ found.covariance) * rows[:, :-1]).sum(axis=1)
        return float(values @ (weights - weights**2 * (leverage + misses**2 / self.noise(found.rss))))

    @cached_property
    def grid(self) -> Floats:
        """From where g changes nothing to far past its interval, doubling."""
        low = 0.01 / self._flat[0].max()
        return np.asarray(
            low
            * 2.0 ** np.arange(math.ceil(math.log2(max(100 * self.interval[1], 1e5 / np.median(self._flat[0])) / low)))
        )

    @cached_property
    def ratio(self) -> float:
        """REML's g. Unbalanced sizes can give several minima, so every change of the slope's sign is followed."""
        points = [0.0, *self.grid]
        falling = [self._slope(g) < 0 for g in points]
        roots = [
            brentq(self._slope, points[k], points[k + 1], xtol=1e-300, rtol=1e-13)
            for k in range(len(points) - 1)
            if falling[k] and not falling[k + 1]
        ]
        return float(min([0.0, *roots], key=lambda g: self.solve(g).criterion))

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wald's 95% interval for g. RSS(g) − RSS within, scaled, is an F, or a χ² if μ_e is known."""
        (within, df), between = self.residual, self.between_df

        def end(tail: float) -> float:
            target = within + (
                chdtri(between, 1 - tail) if self.count is None else fdtri(between, df, tail) * between * within / df
            )
            high = 1 / self._flat[0].max()
            if self.solve(0).rss <= target:
                return 0.0
            while self.solve(high).rss > target:
                high *= 4
            return float(brentq(lambda g: self.solve(g).rss - target, 0, high, xtol=1e-300, rtol=1e-12))

        return end((1 + LEVEL) / 2), end((1 - LEVEL) / 2)

    def refit(self, outcomes: Floats, within: Floats) -> Floats:
        """REML's g, to a few per cent, for other outcomes [site, k, replicate] and residual sums on the same design.

        The case mix is taken as known.
        """
        (values, rows), dim = self._flat, self.values.shape[1]
        y, x = outcomes.reshape(-1, outcomes.shape[2])[self.values.ravel() > 0], rows[:, :dim]
        points, squares = np.append(0, np.geomspace(self.grid[0], self.grid[-1], 6 * len(self.grid))), y * y
        best, least = np.zeros(y.shape[1]), np.full(y.shape[1], np.inf)
        for g in points:
            weights = 1 / (1 + g * values)
            information, moment = x.T @ (weights[:, None] * x), (weights[:, None] * x).T @ y
            rss = within + weights @ squares - (moment * np.linalg.solve(information, moment)).sum(axis=0)
            criterion = self._fit_term(np.maximum(rss, 1e-300)) + self._size_term(g, information)
            best, least = np.where(criterion < least, g, best), np.minimum(criterion, least)
        return best

    def predictions(self, g: float, terms: Floats) -> tuple[Floats, Floats]:
        """Each site's best linear unbiased prediction of terms·(β + b_i), and its variance, as [site, term]."""
        found, dim, kept = self.solve(g), self.values.shape[1], 1 / (1 + g * self.values)
        turned = terms @ self.vectors
        pull = turned * (g * np.sqrt(self.values) * kept)[:, None]
        loading = np.pad(terms, ((0, 0), (0, len(found.shared) - dim))) - pull @ self.rows[:, :, :-1]
        variance = (turned**2 * (g * kept)[:, None]).sum(axis=2) + ((loading @ found.covariance) * loading).sum(axis=2)
        return loading @ found.shared + (pull @ self.rows[:, :, -1:])[:, :, 0], self.noise(found.rss) * variance

    def blended(self, terms: Floats) -> Floats:
        """[estimate, low, high][site, term]. The 95% interval averages over g, by its restricted likelihood.

        The prior is uniform on the share that a typical site keeps of its own estimate.
        """
        typical, points = np.median(self._flat[0]), np.append(self.grid[0] / 4.0 ** np.arange(4, 0, -1), self.grid)
        for _ in range(3):
            logs = (
                np.array([-self.solve(g).criterion / 2 for g in points])
                + np.log(points)
                - 2 * np.log1p(points * typical)
            )
            near = np.flatnonzero(logs > logs.max() - 8)
            used, points = (
                points,
                np.geomspace(points[max(near[0] - 1, 0)], points[min(near[-1] + 1, len(points) - 1)], _POINTS),
            )
        weights = np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()
        means, variances = map(np.array, zip(*(self.predictions(g, terms) for g in used), strict=True))
        # Student's t for the estimated μ_e, as a normal with the same 95% interval.
        widening = 1 if self.count is None else stdtrit(self.count - self.rows.shape[2] + 1, 0.975) / ndtri(0.975)
        spreads, estimate = widening * np.sqrt(variances), self.predictions(self.ratio, terms)[0]
        low, high = (_quantile(weights, means, spreads, tail) for tail in ((1 - LEVEL) / 2, (1 + LEVEL) / 2))
        return np.array([estimate, np.minimum(low, estimate), np.maximum(high, estimate)])


def _quantile(weights: Floats, means: Floats, spreads: Floats, level: float) -> Floats:
    """Of a mixture of normals along the first axis, by bisection between its parts' own quantiles."""
    own = means + ndtri(level) * spreads
    low, high = own.min(axis=0), own.max(axis=0)
    for _ in range(24):
        below = np.tensordot(weights, ndtr(((middle := (low + high) / 2) - means) / spreads), 1) < level
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return np.asarray((low + high) / 2)


def from_records(sites: list[Floats], dim: int) -> MixedModel:
    """Each site's rows are [X Z y], and X has `dim` columns."""
    width = sites[0].shape[1]
    values, vectors = np.zeros((len(sites), dim)), np.zeros((len(sites), dim, dim))
    rows, within = np.zeros((len(sites), dim, width)), np.zeros((width, width))
    for i, own in enumerate(sites):
        left, singular, right = np.linalg.svd(own[:, :dim], full_matrices=len(own) < dim)
        rank = int((singular > 1e-7 * singular[0]).sum())
        values[i, :rank], vectors[i], rows[i, :rank] = singular[:rank] ** 2, right.T, left[:, :rank].T @ own
        rest = own[:, dim:] - left[:, :rank] @ rows[i, :rank, dim:]
        within[dim:, dim:] += rest.T @ rest
    return MixedModel(values, vectors, rows, within, float(sum(map(len, sites))))


def from_means(weights: Floats, means: Floats, squares: float | None) -> MixedModel:
    """From sizes and the sum of squares within sites; or, with no such sum, from 1/se²."""
    rows = np.sqrt(weights)[:, None, None] * np.column_stack([np.ones(len(means)), means])[:, None]
    within = np.array([[0, 0], [0, squares or 0.0]])
    return MixedModel(
        weights[:, None], np.ones((len(means), 1, 1)), rows, within, None if squares is None else weights.sum()
    )
