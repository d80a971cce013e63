"""Each site's own fit, from its records or its summary.

Coefficients are taken in coordinates in which the loss is a plain square: the features are centred and
whitened over all sites together. The mean task is the fit with an intercept alone.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.model.checks import Flags, Floats, InputError, Ints, shown
from sim.model.sizes import MAX_SIZE
from sim.model.tasks import Mean, WithIntercept
from sim.sites.records import Records
from sim.theory.errors import local_error

MOST_INFLATION = 10
_COLLINEAR = 1e-10


@dataclass(frozen=True)
class SiteFits:
    """`n`, `means` and `fitted` cover every site, and the rest only those that could be fitted.

    A fit's sampling covariance is its site's noise variance times `spread`, which is (XᵀX)⁻¹.
    """

    names: list[str]
    n: Ints
    means: Floats
    fitted: Flags
    theta: Floats
    spread: Floats
    squares: Floats

    @property
    def dim(self) -> int:
        return int(self.theta.shape[1])

    @property
    def task(self) -> Mean | WithIntercept:
        return task_of(self.dim)

    @property
    def sizes(self) -> Floats:
        return self.n[self.fitted].astype(float)

    @property
    def df(self) -> Floats:
        return self.sizes - self.dim


def task_of(dim: int) -> Mean | WithIntercept:
    return Mean() if dim == 1 else WithIntercept(dim)


def design(records: Records) -> Floats:
    """Each row's 1, whitened features and centred outcome."""
    centred = records.values - records.values.mean(axis=0)
    x, names = centred[:, 1:], records.layout.values[1:]
    if names:
        if (flat := np.flatnonzero(np.ptp(x, axis=0) == 0)).size:
            raise InputError(f"the feature {shown(names[flat[0]])} is the same in every row; leave it out")
        x = x / x.std(axis=0)
        values, vectors = np.linalg.eigh(x.T @ x / len(x))
        if values[0] < _COLLINEAR:
            tied = [shown(name) for name, part in zip(names, vectors[:, 0], strict=True) if abs(part) > 1e-3]
            raise InputError(f"the features {', '.join(tied)} determine each other; leave one out")
        x = x @ (vectors / np.sqrt(values)) @ vectors.T
    return np.column_stack([np.ones(len(x)), x, centred[:, 0]])


def by_site(records: Records, rows: Floats) -> list[Floats]:
    order = np.argsort(records.site, kind="stable")
    return np.split(rows[order], np.cumsum(np.bincount(records.site))[:-1])


def can_fit(gram: Floats, n: int) -> Any:
    """The rule for a regression: n ≥ features + 3, and a sampling variance within 10 times the formula's."""
    dim = gram.shape[-1]
    if dim == 1 or n < dim + 2:
        return np.full(gram.shape[:-2], dim == 1)
    variance = (1 / np.maximum(np.linalg.eigvalsh(gram), 1e-100)).sum(axis=-1)
    return variance <= MOST_INFLATION * local_error(task_of(dim), n, 1.0)


def fit_sites(records: Records) -> SiteFits:
    fits = _from_summaries(records) if records.layout.summarised else _from_records(records)
    # Rounding alone leaves residuals of about 1e-16 times the values.
    if fits.squares.sum() <= 1e-26 * float(fits.n @ fits.means**2 + (fits.sizes @ fits.theta**2).sum()):
        cause = "every site has one row" if fits.n.max() == 1 else "every record is fitted exactly"
        raise InputError(f"there is no variation within sites ({cause}), so the noise cannot be estimated")
    return fits


def _from_records(records: Records) -> SiteFits:
    n, found = np.bincount(records.site), []
    fitted = np.zeros(len(n), dtype=bool)
    for k, rows in enumerate(by_site(records, design(records))):
        x, y = rows[:, :-1], rows[:, -1]
        fitted[k] = can_fit(x.T @ x, len(x))
        if fitted[k]:
            spread = np.linalg.inv(x.T @ x)
            theta = spread @ (x.T @ y)
            found.append((theta, spread, ((y - x @ theta) ** 2).sum()))
    if len(found) < 2:
        raise InputError(
            f"only {len(found)} of {len(n)} sites can be fitted: a site needs at least "
            f"{len(records.layout.values) + 2} rows, in which every feature varies. Use fewer features"
        )
    means = np.bincount(records.site, records.values[:, 0]) / n
    return SiteFits(records.names, n, means, fitted, *map(np.array, zip(*found, strict=True)))


def _from_summaries(records: Records) -> SiteFits:
    for name, (count, _, deviation) in zip(records.names, records.values, strict=True):
        if count % 1 or not 1 <= count <= MAX_SIZE:
            raise InputError(f"the count of site {shown(name)} is {count:g}; it must be a whole number from 1 to 10¹²")
        if count > 1 and not deviation >= 0:
            raise InputError(f"the standard deviation of site {shown(name)} is missing or negative")
    n, means, sd = records.values.T
    squares, fitted = np.where(n > 1, (n - 1) * sd**2, 0.0), np.ones(len(n), dtype=bool)
    theta = means - n @ means / n.sum()
    return SiteFits(
        records.names, n.astype(np.int64), means, fitted, theta[:, None], np.reciprocal(n)[:, None, None], squares
    )
