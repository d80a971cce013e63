"""Each site's own fit, and the mixed model of all, from records or from summaries.

Coefficients are taken in coordinates in which the loss is a plain square: the features are centred and
whitened over all sites together. The mean task is the fit with an intercept alone.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import WithIntercept
from sim.model.task import Task
from sim.sites.advice import mixed
from sim.sites.advice.mixed import MixedModel
from sim.sites.data.records import SiteRecords
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Floats

MOST_INFLATION = 10
_COLLINEAR = 1e-10


@dataclass(frozen=True)
class SiteFits:
    """`n`, `means` and `fitted` cover every site, and `theta`, `spread` and `squares` those that could be fitted.

    A fit's sampling covariance is its site's noise variance times `spread`, which is (XᵀX)⁻¹. Where standard errors
    are given, n stands for 1/se². The outcome has `centre` taken off, and any case mix. `terms` turns coefficients
    into the outcome at the average features, and then each feature's slope. `rows` has each site's [X y].
    """

    names: list[str]
    n: Floats
    means: Floats
    fitted: Flags
    theta: Floats
    spread: Floats
    squares: Floats
    model: MixedModel
    centre: float
    terms: Floats
    rows: list[Floats] | None = None

    @property
    def dim(self) -> int:
        return len(self.terms)

    @property
    def task(self) -> Task:
        return task_of(self.dim)

    @property
    def has_sizes(self) -> bool:
        return self.model.count is not None

    @property
    def fitted_names(self) -> list[str]:
        return [name for name, fitted in zip(self.names, self.fitted, strict=True) if fitted]

    @property
    def sizes(self) -> Floats:
        return self.n[self.fitted]

    @property
    def df(self) -> Floats:
        return self.sizes - self.dim


def task_of(dim: int) -> Task:
    return Mean() if dim == 1 else WithIntercept(dim)


def _whitening(columns: pd.DataFrame) -> Floats:
    """The matrix that gives centred columns the identity as their covariance."""
    if not columns.shape[1]:
        return np.empty((0, 0))
    x = columns.to_numpy() - columns.to_numpy().mean(axis=0)
    scale = x.std(axis=0)
    values, vectors = np.linalg.eigh(x.T @ x / np.outer(scale, scale) / len(x))
    if values[0] < _COLLINEAR:
        tied = [shown(name) for name, part in zip(columns, vectors[:, 0], strict=True) if abs(part) > 1e-3]
        raise InputError(f"the features {', '.join(tied)} determine each other; leave one out")
    return np.asarray((vectors / np.sqrt(values)) @ vectors.T / scale[:, None])


def can_fit(gram: Floats, n: int) -> Flags:
    """The rule for a regression: n ≥ features + 3, and a sampling variance within 10 times the formula's."""
    dim = gram.shape[-1]
    if dim == 1 or n < dim + 2:
        return np.full(gram.shape[:-2], dim == 1)
    variance = (1 / np.maximum(np.linalg.eigvalsh(gram), 1e-100)).sum(axis=-1)
    return np.asarray(variance <= MOST_INFLATION * task_of(dim).local_error(float(n), 1.0))


def fit_sites(records: SiteRecords) -> SiteFits:
    return _from_summaries(records) if records.layout.summary else _from_records(records)


def _check_variation(model: MixedModel, n: Floats, means: Floats) -> None:
    squares, df = model.residual
    # Rounding alone leaves residuals of about 1e-16 times the values.
    rounding = 1e-26 * float(n @ means**2 + (model.rows[:, :, -1] ** 2).sum()) + 1e-13 * model.within[-1, -1]
    if df < 1 or squares <= rounding:
        cause = "every site has one row" if n.max() == 1 else "every record is fitted exactly"
        raise InputError(f"there is no variation within sites ({cause}), so the noise cannot be estimated")
    if model.between_df < 1:
        raise InputError(
            "the features or the case mix tell the sites apart, so nothing is left to show how they differ"
        )


def _from_records(records: SiteRecords) -> SiteFits:
    site = records.site
    n = np.bincount(site)
    means = np.bincount(site, records.y) / n
    dim = records.x.shape[1] + 1
    centre = float(records.y.mean())
    # This refuses features and case mix that determine each other.
    _whitening(pd.concat([records.x, records.z], axis=1))
    whitening = _whitening(records.x)
    x = (records.x - records.x.mean()).to_numpy() @ whitening
    z = (records.z - records.z.mean()).to_numpy() @ _whitening(records.z)
    design = np.column_stack([np.ones(len(site)), x, z, records.y - centre])[np.argsort(site, kind="stable")]
    ends = np.cumsum(n)[:-1]
    model = mixed.from_records(np.split(design, ends), dim)
    _check_variation(model, n.astype(float), means)

    adjusted = design[:, -1] - design[:, dim:-1] @ model.solve(model.ratio).shared[dim:]
    rows = np.split(np.column_stack([design[:, :dim], adjusted]), ends)
    fitted = np.array([can_fit(own[:, :-1].T @ own[:, :-1], len(own)) for own in rows])
    theta = np.empty((fitted.sum(), dim))
    spread = np.empty((fitted.sum(), dim, dim))
    squares = np.empty(fitted.sum())
    for k, i in enumerate(np.flatnonzero(fitted)):
        x, y = rows[i][:, :-1], rows[i][:, -1]
        spread[k] = np.linalg.inv(x.T @ x)
        theta[k] = spread[k] @ (x.T @ y)
        squares[k] = ((y - x @ theta[k]) ** 2).sum()
    terms = np.eye(dim)
    terms[1:, 1:] = whitening
    names = records.rows.names
    return SiteFits(names, n.astype(float), means, fitted, theta, spread, squares, model, centre, terms, rows)


def _from_summaries(records: SiteRecords) -> SiteFits:
    names = records.rows.names
    table = records.summary_table
    n, means, squares = summaries = table.summaries()
    table.check_not_total(summaries)
    centre = float(n @ means / n.sum())
    model = mixed.from_means(n, means - centre, None if squares is None else squares.sum())
    if squares is not None:
        _check_variation(model, n, means)
    theta = (means - centre)[:, None]
    spread = np.reciprocal(n)[:, None, None]
    everyone = np.ones(len(n), dtype=bool)
    return SiteFits(
        names, n, means, everyone, theta, spread, 0 * n if squares is None else squares, model, centre, np.eye(1)
    )
