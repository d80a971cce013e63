"""The best pools where offsets or correlation relate the players' parameters, or where their features differ.

Player j still keeps the share s = T/(e + T) of its own estimate, where T is the error of the others' pool as a guess
at θ_j. Here are T for a pool by size, and the pool of least T.

Write θ_i = μ + c_k + m_i·z + η_i. The part c_k, of variance γ = b·ρ, is shared by cluster k; η_i, of variance
b·(1 − ρ), is the player's own; and z has the variance κ, the loss of an offset of 1. That gives the same G as the
model, so the best pool is a weighted regression of the others' estimates on their offsets, read off at m_j. It takes
a time that is linear in the members, who run along the first axis. No sum leaves out a term by subtracting it.
"""

from typing import NamedTuple

import numpy as np

from sim.model.traits import OFFSETS, Particulars, Traits
from sim.model.weights import Weighting
from sim.support.numeric import Constant, Floats, Ints, Vector
from sim.theory.weights import pool_error, sum_of_others


def offsets_differ(traits: Traits) -> bool:
    return len(set(traits.by_name.get(OFFSETS, ()))) > 1


def has_related_weights(weighting: Weighting, given: Particulars) -> bool:
    """Whether `best_shares` takes the place of the papers' weights. An offset that all share changes nothing."""
    if not weighting.needs_local_errors:
        return False
    return given.clusters is not None or (given.offsets is not None and bool((given.offsets != given.offsets[0]).any()))


def best_shares(
    weighting: Weighting, n: Vector, e: Vector, b: Constant, given: Particulars
) -> tuple[Vector, Vector, "SizePool | BestPool"]:
    """s, 1 − s and the others' pool, in coarse or fine federation.

    A member of size 0 uses the pool, and one whose partners all have size 0 keeps its own estimate.
    """
    as_sent = e if given.sent is None else e + given.sent
    partners = sum_of_others(n)
    is_alone = partners == 0
    pool: SizePool | BestPool
    if weighting.pools_by_size:
        # Any mass would do where the pool is not used.
        mass = np.where(is_alone, 1, partners)
        pool = SizePool(error_of_pool(n, mass, as_sent, b, given), n, mass)
    else:
        pool = _best_pool(n, as_sent, b, given)
    own, rest = weighting.split(n, e, partners, pool.error)
    is_empty = n == 0
    return np.where(is_alone, 1, np.where(is_empty, 0, own)), np.where(is_alone, 0, np.where(is_empty, 1, rest)), pool


def error_of_pool(p: Vector, mass: Vector, as_sent: Vector, b: Constant, given: Particulars) -> Vector:
    """T for the others pooled in proportion to p, whose sum over them is `mass`."""
    pool = pool_error(b, mass, sum_of_others(p**2 * (as_sent + b)))
    if given.offsets is not None:
        pool = pool + (sum_of_others(p * given.offsets) / mass - given.offsets) ** 2 * given.offset_unit
    if given.clusters is not None:
        pool = pool + _within_clusters(p, mass, _clusters_of(given)) * b * given.correlation
    return np.asarray(pool)


def _within_clusters(p: Vector, mass: Vector, clusters: "Clusters") -> Vector:
    """Σ d_i·d_k over the pairs i ≠ k of one cluster, where d is p/mass for the others and −1 for the player itself."""
    mates = clusters.over_mates(p)
    pairs = mates**2 - clusters.over_mates(p**2) + clusters.over_outsiders(p * mates)
    return np.asarray(pairs / mass**2 - 2 * mates / mass)


class Clusters(NamedTuple):
    """Each member's cluster, numbered from 0, and each cluster's members."""

    home: Ints
    members: list[Ints]

    def over_mates(self, values: Vector) -> Vector:
        """For each member, the sum over the others of its cluster."""
        sums = np.empty_like(values)
        for at in self.members:
            sums[at] = sum_of_others(values[at])
        return sums

    def over_outsiders(self, values: Vector) -> Vector:
        """For each member, the sum over all of the other clusters."""
        totals = np.array([values[at].sum(axis=0) for at in self.members], dtype=values.dtype)
        return np.asarray(sum_of_others(totals)[self.home])


def _clusters_of(given: Particulars) -> Clusters:
    """Without correlation, all are one cluster."""
    if given.clusters is None:
        assert given.offsets is not None
        players = len(given.offsets)
        return Clusters(np.zeros(players, dtype=int), [np.arange(players)])
    _, home, counts = np.unique(given.clusters, return_inverse=True, return_counts=True)
    return Clusters(home, np.split(np.argsort(home, kind="stable"), counts.cumsum()[:-1]))


class SizePool(NamedTuple):
    """Member j's pool has the error `error[j]`, and weights another member i by n[i]/mass[j]."""

    error: Vector
    n: Vector
    mass: Vector

    def apply(self, estimates: Vector) -> Vector:
        """Each member's pool, from estimates[member, coefficient, replicate]."""
        return np.asarray(sum_of_others(self.n[:, None, None] * estimates) / self.mass[:, None, None])

    def row(self, j: int) -> Vector:
        """The weight of every member in member j's pool."""
        row = self.n / self.mass[j]
        row[j] = 0
        return np.asarray(row)


class BestPool(NamedTuple):
    """Member j's pool has the error `error[j]`.

    It weights a mate i by near[j]·p[i] + slope[j]·p[i]·m[i], and an outsider by far[j]·damped[i] + slope[j]·tilt[i].
    """

    error: Vector
    clusters: Clusters
    near: Vector
    far: Vector
    slope: Vector
    p: Vector
    m: Vector
    damped: Vector
    tilt: Vector

    def apply(self, estimates: Vector) -> Vector:
        """Each member's pool, from estimates[member, coefficient, replicate]."""
        near, far, slope, p, m, damped, tilt = (each[:, None, None] for each in self[2:])
        mates, outsiders = self.clusters.over_mates, self.clusters.over_outsiders
        level = near * mates(p * estimates) + far * outsiders(damped * estimates)
        return np.asarray(level + slope * (mates(p * m * estimates) + outsiders(tilt * estimates)))

    def row(self, j: int) -> Vector:
        """The weight of every member in member j's pool."""
        of_mates = self.p * (self.near[j] + self.slope[j] * self.m)
        of_outsiders = self.far[j] * self.damped + self.slope[j] * self.tilt
        row = np.where(self.clusters.home == self.clusters.home[j], of_mates, of_outsiders)
        row[j] = 0
        return np.asarray(row)


def _best_pool(n: Vector, as_sent: Vector, b: Constant, given: Particulars) -> BestPool:
    """Each member's pool of least error. A member of size 0 has no weight in any."""
    clusters = _clusters_of(given)
    shared = b * given.correlation
    apart = b - shared
    zero = 0 * as_sent
    p = np.where(n == 0, zero, 1 / (as_sent + apart))
    m = zero if given.offsets is None else given.offsets - given.offsets[0]
    mates, whole = _by_cluster(_Offsets(p, m, zero), clusters)

    # What a cluster shares is noise to any other, and no number of members averages it out.
    elsewhere = _of_others(whole.blurred(shared)).at(clusters.home)
    outsiders = elsewhere.blurred(shared)
    others = mates.merged(outsiders)

    gap = m - others.mean
    slope = gap * given.offset_unit / (1 + others.scatter * given.offset_unit)
    level = _ratio(1 + zero, others.mass)
    near = level - slope * others.mean
    far = (near + slope * outsiders.mean) / (1 + shared * elsewhere.mass) - slope * outsiders.mean
    own_cluster = whole.at(clusters.home)
    damped = p / (1 + shared * own_cluster.mass)
    tilt = damped * own_cluster.mean + p * (m - own_cluster.mean)
    return BestPool(level + slope * gap + apart, clusters, near, far, slope, p, m, damped, tilt)


class _Offsets(NamedTuple):
    """Some players' Σ p, the mean of their offsets weighted by p, and Σ p·(m − mean)²."""

    mass: Vector
    mean: Vector
    scatter: Vector

    def at(self, places: Ints | slice) -> "_Offsets":
        return _Offsets(self.mass[places], self.mean[places], self.scatter[places])

    def blurred(self, variance: Constant) -> "_Offsets":
        """As they count when their estimates all share one more error."""
        return self._replace(mass=self.mass / (1 + variance * self.mass))

    def merged(self, other: "_Offsets") -> "_Offsets":
        mass = self.mass + other.mass
        mean = _ratio(self.mass * self.mean + other.mass * other.mean, mass)
        between = self.mass * _ratio(other.mass, mass) * (self.mean - other.mean) ** 2
        return _Offsets(mass, mean, self.scatter + other.scatter + between)


def _by_cluster(players: _Offsets, clusters: Clusters) -> tuple[_Offsets, _Offsets]:
    """Each member's mates merged, and each cluster's members."""
    mates = np.array(players)
    whole = mates[:, : len(clusters.members)].copy()
    for k, at in enumerate(clusters.members):
        members = players.at(at)
        others = _of_others(members)
        mates[:, at] = others
        whole[:, k : k + 1] = members.at(slice(1)).merged(others.at(slice(1)))
    return _Offsets(*mates), _Offsets(*whole)


def _of_others(parts: _Offsets) -> _Offsets:
    """For each part, all the others merged."""
    backwards = slice(None, None, -1)
    return _of_earlier(parts).merged(_of_earlier(parts.at(backwards)).at(backwards))


def _of_earlier(parts: _Offsets) -> _Offsets:
    """For each part, those before it merged, by Welford's update."""
    mass = _sum_of_earlier(parts.mass)
    mean = _ratio(_sum_of_earlier(parts.mass * parts.mean), mass)
    between = mass * _ratio(parts.mass, mass + parts.mass) * (parts.mean - mean) ** 2
    return _Offsets(mass, mean, _sum_of_earlier(parts.scatter + between))


def _sum_of_earlier(values: Vector) -> Vector:
    return np.concatenate([0 * values[:1], values[:-1].cumsum(axis=0)])


def _ratio(top: Vector, mass: Vector) -> Vector:
    """Where there is no mass, any finite number will do."""
    return np.asarray(top / np.where(mass == 0, 1, mass))


class ShiftedFeatures(NamedTuple):
    """Least squares where site i has the features x ~ N(s_i·u, c_i·Σ), and takes its loss on them.

    It holds each site's c and s², D, uᵀΣ⁻¹u, and the factor φ by which its shift shrinks its fit's variance along u.
    """

    scales: Floats
    squared_shifts: Floats
    dim: int
    reach: float
    shrinkage: Floats

    @classmethod
    def of(cls, n: Floats, scales: Floats, shifts: Floats, factor: Floats) -> "ShiftedFeatures":
        """φ = (n − 2)·E[1/χ²_n(λ)] = ₁F₁(1; n/2; −λ/2), with λ = n·s²·uᵀΣ⁻¹u/c. Σ is factor·factorᵀ."""
        from scipy.special import hyp1f1

        direction = np.linalg.solve(factor, np.linalg.norm(factor, axis=1))
        reach = float(direction @ direction)
        shrinkage = hyp1f1(1, n / 2, -n * shifts**2 * reach / (2 * scales))
        return cls(scales, shifts**2, len(factor), reach, shrinkage)

    def error_factors(self, scale: Floats | float, squared_shift: Floats | float) -> Floats:
        """Each site's local error on features with this c and s², over what it is when all have N(0, Σ)."""
        along = self.shrinkage * (scale + squared_shift * self.reach)
        return np.asarray(((self.dim - 1) * scale + along) / (self.dim * self.scales))
