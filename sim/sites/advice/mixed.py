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
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, fdtri

from sim.support.numeric import Floats, Ints
from sim.theory.reml import Criterion, best_ratio

LEVEL = 0.95
# A refit takes the best of so many values of g to each doubling.
_REFIT_POINTS = 6

Squares = TypeVar("Squares", float, Floats)


class Solution(NamedTuple):
    """At one g: the shared coefficients, their covariance over μ_e, the weighted RSS, and the criterion."""

    shared: Floats
    covariance: Floats
    rss: float
    criterion: float


class Residual(NamedTuple):
    squares: float
    df: float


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
    def residual(self) -> Residual:
        """What is left within sites, once the case mix is fitted."""
        case_mix = slice(self.dim, -1)
        values, vectors = np.linalg.eigh(self.within[case_mix, case_mix])
        varies = values > 1e-9 * (self.count or 1)
        explained = ((vectors.T @ self.within[case_mix, -1])[varies] ** 2 / values[varies]).sum()
        df = (self.count or 0) - len(self.eigenvalues) - varies.sum()
        return Residual(float(self.within[-1, -1] - explained), df)

    @property
    def between_df(self) -> float:
        return float(self.df - self.residual.df)

    def solve(self, g: float) -> Solution:
        rows = self.eigenrows
        weights = 1 / (1 + g * self.eigenvalues)
        sums = self.within + rows.T @ (weights[:, None] * rows)
        information = sums[:-1, :-1]
        covariance = np.linalg.inv(information).astype(float)
        # A row [F y] times this is its residual.
        to_residual = np.append(-covariance @ sums[:-1, -1], 1)
        rss = float(to_residual @ self.within @ to_residual + weights @ (rows @ to_residual) ** 2)
        return Solution(-to_residual[:-1], covariance, rss, self.criterion(g, rss, information))

    def criterion(self, g: float, rss: Squares, information: Floats) -> Squares:
        fit = rss if self.count is None else self.df * np.log(rss)
        return fit + float(np.log1p(g * self.eigenvalues).sum() + np.linalg.slogdet(information)[1])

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

    def refit(self, outcomes: Floats, within: Floats) -> Floats:
        """REML's g, to a few per cent, for other outcomes [site, k, replicate] and residual sums on the same design.

        The case mix is taken as known.
        """
        grid = np.geomspace(self.grid[0], self.grid[-1], _REFIT_POINTS * len(self.grid))
        replicates = _OtherOutcomes(self, outcomes[self.values > 0], within)
        return best_ratio(replicates, np.append(0, grid), np.full(len(within), np.inf))

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wald's 95% interval for g."""
        return self._interval_end((1 + LEVEL) / 2), self._interval_end((1 - LEVEL) / 2)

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


class _OtherOutcomes(Criterion):
    """The criterion for many outcomes [row, replicate] on one model's design.

    It offers no slope, so the search asks for all of them at one g, which takes a single solve.
    """

    def __init__(self, model: MixedModel, outcomes: Floats, within: Floats) -> None:
        self._model = model
        self._outcomes = outcomes
        self._squares = outcomes * outcomes
        self._within = within

    def value(self, g: Floats, which: Ints) -> Floats:
        model = self._model
        design = model.eigenrows[:, : model.dim]
        weights = 1 / (1 + g[0] * model.eigenvalues)
        weighted = weights[:, None] * design
        information = design.T @ weighted
        moment = weighted.T @ self._outcomes
        explained = (moment * np.linalg.solve(information, moment)).sum(axis=0)
        rss = self._within + weights @ self._squares - explained
        values: Floats = model.criterion(g[0], np.maximum(rss, 1e-300), information)[which]
        return values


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


def from_means(weights: Floats, means: Floats, squares: float | None) -> MixedModel:
    """From sizes and the sum of squares within sites; or, with no such sum, from 1/se²."""
    rows = np.sqrt(weights)[:, None, None] * np.column_stack([np.ones(len(means)), means])[:, None]
    within = np.array([[0, 0], [0, squares or 0.0]])
    count = None if squares is None else weights.sum()
    return MixedModel(weights[:, None], np.ones((len(means), 1, 1)), rows, within, count)
