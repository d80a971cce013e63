"""Each site's own fit, and the mixed model of all, from records or from summaries.

Coefficients are taken in coordinates in which the loss is a plain square: the features are centred and
whitened over all sites together. The mean task is the fit with an intercept alone.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import WithIntercept
from sim.model.cell import Task
from sim.sites.advice import mixed
from sim.sites.advice.mixed import MixedModel
from sim.sites.advice.rates import Adjusted, Binomial, Poisson, Risk
from sim.sites.data.records import SiteRecords
from sim.sites.data.summaries import SummaryTable
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Floats

MOST_INFLATION = 10
_COLLINEAR = 1e-10


@dataclass(frozen=True)
class SiteFits:
    """`theta` covers the sites that could be `fitted`, and the other arrays every site.

    `squares` is the sum of a site's squared residuals. Where standard errors are given, n stands for 1/se². The outcome
    has `centre` taken off, and any case mix. `terms` turns coefficients into the outcome at the average features, and
    then each feature's slope. A rate has a `risk`. `rows` has each site's [X y].
    """

    names: list[str]
    n: Floats
    means: Floats
    fitted: Flags
    theta: Floats
    squares: Floats
    model: MixedModel
    centre: float
    terms: Floats
    risk: Risk | None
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
        """Those of `squares`."""
        return np.asarray(self.n - (self.model.values > 0).sum(axis=1))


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
    return _from_summaries(records.summary) if records.summary else _from_records(records)


def _check_variation(model: MixedModel, n: Floats, means: Floats) -> None:
    squares, df = model.residual
    # Rounding alone leaves residuals of about 1e-16 times the values.
    rounding = 1e-26 * float(n @ means**2 + (model.rows[:, :, -1] ** 2).sum()) + 1e-13 * model.within[-1, -1]
    if df < 1 or squares <= rounding:
        cause = "every site has one row" if n.max() == 1 else "every record is fitted exactly"
        if set(means) in ({0}, {1}):
            cause = "every record is an event" if means[0] else "no site has an event"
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
    order = np.argsort(site, kind="stable")
    design = np.column_stack([np.ones(len(site)), x, z, records.y - centre])[order]
    ends = np.cumsum(n)[:-1]
    model = mixed.from_records(np.split(design, ends), dim)
    _check_variation(model, n.astype(float), means)

    risk: Risk | None = None
    if records.event is not None and dim == 1:
        # With `patient`, a person's share of events counts as that part of one event.
        risk = Binomial(np.bincount(site, records.y).astype(float), n.astype(float))
    if risk and z.size:
        # A straight line in the case mix would invent differences between sites that share one risk curve.
        risk = Adjusted(site, z, records.y)
        excess = records.y - risk.expected
        design = np.column_stack([np.ones(len(site)), excess - excess.mean()])[order]
        model = mixed.from_records(np.split(design, ends), dim)

    adjusted = design[:, -1] - design[:, dim:-1] @ model.solve(model.ratio).shared[dim:]
    rows = np.split(np.column_stack([design[:, :dim], adjusted]), ends)
    fitted = np.array([can_fit(own[:, :-1].T @ own[:, :-1], len(own)) for own in rows])
    theta = np.array([np.linalg.lstsq(own[:, :-1], own[:, -1], rcond=1e-7)[0] for own in rows])
    squares = np.array([((own[:, -1] - own[:, :-1] @ fit) ** 2).sum() for own, fit in zip(rows, theta, strict=True)])
    terms = np.eye(dim)
    terms[1:, 1:] = whitening
    names = records.rows.names
    return SiteFits(names, n.astype(float), means, fitted, theta[fitted], squares, model, centre, terms, risk, rows)


def _from_summaries(table: SummaryTable) -> SiteFits:
    n, means, squares = table.summaries()
    centre = float(n @ means / n.sum())
    theta = (means - centre)[:, None]
    if squares is None:
        squares = np.zeros(len(n))
        model = mixed.from_means(n, theta, np.zeros((2, 2)))
    else:
        model = mixed.from_means(n, theta, np.diag([0, squares.sum()]), n.sum())
        _check_variation(model, n, means)
    risk: Risk | None = None
    if "exposure" in table.columns:
        risk = Poisson(table.columns["events"], table.columns["exposure"])
    elif "events" in table.columns:
        risk = Binomial(table.columns["events"], n)
    everyone = np.ones(len(n), dtype=bool)
    return SiteFits(table.names, n, means, everyone, theta, squares, model, centre, np.eye(1), risk)
