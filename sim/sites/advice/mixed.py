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
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, fdtri

from sim.support.numeric import Floats, Ints
from sim.theory.reml import Criterion, best_ratio

# Those of a 95% interval.
TAILS = (0.025, 0.975)


class Solution(NamedTuple):
    """At one g: the shared coefficients, their covariance over μ_e, the weighted RSS, and the criterion."""

    shared: Floats
    covariance: Floats
    rss: float
    criterion: float


@dataclass(frozen=True)
class MixedModel(Criterion):
    """`values`, `vectors` and `rows` are Λ [site, k], U [site, d, k] and A [site, k, column of F and then y].

    `within` is the residuals' sums of products over those columns. `count` is N, or None if μ_e is known.
    """

    values: Floats
    vectors: Floats
    rows: Floats
    within: Floats
    count: float | None

    @property
    def dim(self) -> int:
        """The coefficients that differ by site."""
        return int(self.values.shape[1])

    @cached_property
    def eigenvalues(self) -> Floats:
        """All sites' λ that are above 0, in one list."""
        return self.values[self.values > 0]

    @cached_property
    def eigenrows(self) -> Floats:
        """The rows A that go with those."""
        return self.rows[self.values > 0]

    @property
    def df(self) -> float:
        """N − P."""
        return int((self.count or 0) - self.rows.shape[2] + 1)

    @cached_property
    def residual(self) -> tuple[float, float]:
        """The squares that are left within sites once the case mix is fitted, and their degrees of freedom."""
        case_mix = slice(self.dim, -1)
        values, vectors = np.linalg.eigh(self.within[case_mix, case_mix])
        varies = values > 1e-9 * (self.count or 1)
        explained = ((vectors.T @ self.within[case_mix, -1])[varies] ** 2 / values[varies]).sum()
        df = (self.count or 0) - len(self.eigenvalues) - varies.sum()
        return float(self.within[-1, -1] - explained), df

    @property
    def between_df(self) -> float:
        _, within_df = self.residual
        return float(self.df - within_df)

    def solve(self, g: float) -> Solution:
        rows = self.eigenrows
        weights = 1 / (1 + g * self.eigenvalues)
        sums = self.within + rows.T @ (weights[:, None] * rows)
        information = sums[:-1, :-1]
        covariance = np.linalg.inv(information).astype(float)
        # A row [F y] times this is its residual.
        to_residual = np.append(-covariance @ sums[:-1, -1], 1)
        rss = float(to_residual @ self.within @ to_residual + weights @ (rows @ to_residual) ** 2)
        fit = rss if self.count is None else self.df * np.log(rss)
        criterion = fit + np.log1p(g * self.eigenvalues).sum() + np.linalg.slogdet(information)[1]
        return Solution(-to_residual[:-1], covariance, rss, float(criterion))

    def predict(self, g: float, terms: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance over μ_e of terms·(β + b_i, γ), as [site, term].

        `terms` is [term, column], or that for each site. Columns that it lacks are 0.
        """
        solution = self.solve(g)
        shrinkage = 1 / (1 + g * self.values)
        turned = terms[..., : self.dim] @ self.vectors
        # A prediction is `on_own` times the site's own rows, and `on_shared` times the shared coefficients.
        on_own = turned * (g * np.sqrt(self.values) * shrinkage)[:, None]
        on_shared = -on_own @ self.rows[:, :, :-1]
        on_shared[..., : terms.shape[-1]] += terms
        prediction = on_shared @ solution.shared + (on_own @ self.rows[:, :, -1:])[:, :, 0]
        of_site = (turned**2 * (g * shrinkage)[:, None]).sum(axis=2)
        of_shared = ((on_shared @ solution.covariance) * on_shared).sum(axis=2)
        return prediction, of_site + of_shared

    def own_weight(self, g: float) -> Floats:
        """The weight of each site's own fit in its prediction, on average over its coefficients."""
        return np.asarray(1 - (1 / (1 + g * self.values)).mean(axis=1))

    def noise(self, rss: float) -> float:
        """μ_e."""
        return 1.0 if self.count is None else rss / self.df

    def value(self, g: Floats, which: Ints) -> Floats:
        return np.array([self.solve(each).criterion for each in g])

    def slope(self, g: Floats, which: Ints) -> Floats:
        return np.array([self._slope_at(each) for each in g])

    def _slope_at(self, g: float) -> float:
        solution = self.solve(g)
        design, outcomes = self.eigenrows[:, :-1], self.eigenrows[:, -1]
        weights = 1 / (1 + g * self.eigenvalues)
        misses = outcomes - design @ solution.shared
        leverage = ((design @ solution.covariance) * design).sum(axis=1)
        return float(self.eigenvalues @ (weights - weights**2 * (leverage + misses**2 / self.noise(solution.rss))))

    @cached_property
    def grid(self) -> Floats:
        """Values of g, doubling, from where it changes nothing to far past its interval."""
        low = 0.01 / self.eigenvalues.max()
        high = max(100 * self.interval[1], 1e5 / np.median(self.eigenvalues))
        return np.asarray(low * 2.0 ** np.arange(math.ceil(math.log2(high / low))))

    @cached_property
    def ratio(self) -> float:
        """REML's g."""
        return float(best_ratio(self, np.append(0, self.grid), self.grid[-1:])[0])

    @cached_property
    def mu_e(self) -> float:
        """REML's."""
        return float(self.noise(self.solve(self.ratio).rss))

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wald's 95% interval for g."""
        return self._interval_end(TAILS[1]), self._interval_end(TAILS[0])

    def _interval_end(self, level: float) -> float:
        """The g at which RSS(g) − RSS within, scaled, is at this quantile of its F; or of its χ², if μ_e is known."""
        (within, df), between = self.residual, self.between_df
        if self.count is None:
            target = within + chdtri(between, 1 - level)
        else:
            target = within + fdtri(between, df, level) * between * within / df
        if self.solve(0).rss <= target:
            return 0.0
        high = 1 / self.eigenvalues.max()
        while self.solve(high).rss > target:
            high *= 4
        return float(brentq(lambda g: self.solve(g).rss - target, 0, high, xtol=1e-300, rtol=1e-12))


def from_records(sites: list[Floats], dim: int) -> MixedModel:
    """Each site's rows are [X Z y], and X has `dim` columns."""
    width = sites[0].shape[1]
    values = np.zeros((len(sites), dim))
    vectors = np.zeros((len(sites), dim, dim))
    rows = np.zeros((len(sites), dim, width))
    within = np.zeros((width, width))
    for i, own in enumerate(sites):
        left, singular, right = np.linalg.svd(own[:, :dim], full_matrices=len(own) < dim)
        rank = int((singular > 1e-7 * singular[0]).sum())
        values[i, :rank] = singular[:rank] ** 2
        vectors[i] = right.T
        rows[i, :rank] = left[:, :rank].T @ own
        residuals = own[:, dim:] - left[:, :rank] @ rows[i, :rank, dim:]
        within[dim:, dim:] += residuals.T @ residuals
    return MixedModel(values, vectors, rows, within, float(sum(map(len, sites))))


def from_means(weights: Floats, means: Floats, within: Floats, count: float | None = None) -> MixedModel:
    """From each site's means of [Z y]. The weights are its size or, with no count, 1/se²."""
    rows = np.sqrt(weights)[:, None, None] * np.column_stack([np.ones(len(means)), means])[:, None]
    return MixedModel(weights[:, None], np.ones((len(means), 1, 1)), rows, within, count)
