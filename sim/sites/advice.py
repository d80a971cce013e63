"""Who gains from federating with whom: on average over possible sites, and for these named ones."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.federation.weights import coalition_shares, pool_error, pool_terms, weight_matrix
from sim.game.fairness import Fairness
from sim.model.checks import Floats
from sim.model.methods import CLOSED_FORM
from sim.model.partition import Partition
from sim.sites.arrangement import Arrangement, arrange, optimum, site_game
from sim.sites.backtest import backtest
from sim.sites.cautions import cautions
from sim.sites.estimation import Estimate, estimate_from
from sim.sites.fits import SiteFits
from sim.sites.records import Records
from sim.sites.weight_cost import weight_cost
from sim.theory.errors import local_error, matrix_errors

_WORTH_NOTING = 0.01
# A mean of one row is a patient's record, and a mean and variance give both rows of two away.
_LEAST_FOR_MEAN, _LEAST_FOR_VARIANCE = 2, 3


@dataclass(frozen=True)
class Advice:
    """`sites` has a row for each site. `ends` and `curves` follow the advice over r's interval."""

    records: Records
    fits: SiteFits
    estimate: Estimate
    sites: pd.DataFrame
    arrangement: Arrangement
    fairness: dict[str, Fairness]
    ends: dict[str, tuple[float, Partition | None]]
    curves: pd.DataFrame
    train: int
    backtest: pd.DataFrame | None
    cautions: list[str]

    @property
    def players(self) -> list[str]:
        """The names of the fitted sites, who are the game's players."""
        return [name for name, fitted in zip(self.fits.names, self.fits.fitted, strict=True) if fitted]


def advise(records: Records, fits: SiteFits, train: int, splits: int, seed: int) -> Advice:
    found = estimate_from(records, fits)
    arrangement = arrange(fits, site_game(fits, found.mu_e, found.sigma2))
    n, e, b = fits.sizes, local_error(fits.task, fits.sizes, found.mu_e), fits.dim * found.sigma2
    weights = {method: weight_matrix(method, n, e, b) for method in CLOSED_FORM}
    if arrangement.optimal is not None:
        weights["optimal"] = np.zeros((len(n), len(n)))
        for members in map(list, arrangement.optimal):
            weights["optimal"][np.ix_(members, members)] = n[members] / n[members].sum()
    ends = {
        name: (r, optimum(fits, site_game(fits, found.mu_e, found.mu_e / r)))
        for name, r in zip(("low end", "high end"), found.r_interval, strict=True)
    }
    return Advice(
        records,
        fits,
        found,
        _table(fits, found, weights, arrangement.optimal, seed),
        arrangement,
        {m: site_game(fits, found.mu_e, found.sigma2, m).fairness() for m in ("local", "uniform", "coarse", "fine")},
        ends,
        _curves(fits, found, weights),
        train,
        None if records.layout.summarised else backtest(records, found, train, splits, seed),
        cautions(records, fits, found),
    )


def named_errors(fits: SiteFits, mu_e: float, v: Floats) -> Floats:
    """Σ v_ji²·s_i²/n_i + (Σ v_ji·θ_i − θ_j)², for the sites as they are.

    The observed fits stand for θ, so their noise is taken out of the second term, which is kept from going
    below 0. A site with no variance of its own has μ_e.
    """
    variance = np.where(fits.df > 0, fits.squares / fits.df.clip(1), mu_e)
    noise, gap = variance * np.trace(fits.spread, axis1=1, axis2=2), v - np.eye(len(v))
    return np.asarray(v**2 @ noise + (((gap @ fits.theta) ** 2).sum(axis=1) - gap**2 @ noise).clip(0))


def harmed(sites: pd.DataFrame, method: str) -> pd.Series:
    return sites[f"named_{method}_error"] > (1 + _WORTH_NOTING) * sites["named_local_error"]


def _table(
    fits: SiteFits, found: Estimate, weights: dict[str, Floats], optimal: Partition | None, seed: int
) -> pd.DataFrame:
    n, e, b = fits.sizes, local_error(fits.task, fits.sizes, found.mu_e), fits.dim * found.sigma2
    own = pd.DataFrame({f"{name}_error": matrix_errors(v, e, b) for name, v in weights.items()})
    groups = [coalition for coalition in optimal or () if len(coalition) > 1]
    homes = {i: f"group {k + 1}" for k, coalition in enumerate(groups) for i in coalition}
    own["coalition"] = [homes.get(i, "alone" if optimal else "") for i in range(len(n))]
    coarse, fine = (coalition_shares(method, n, e, b) for method in ("coarse", "fine"))
    own["uniform_weight"], own["coarse_w"] = n / n.sum(), 1 - coarse.rest * n.sum() / coarse.mass
    own["fine_own_share"], own["fine_pool_weight"] = fine.own, fine.weight / fine.weight.sum()
    cost = weight_cost(fits, found, seed)
    own[["estimation_cost", "fine_gain", "fine_gain_se"]] = cost
    for name, v in weights.items():
        own[f"named_{name}_error"] = np.where(
            fits.df + 1 >= _LEAST_FOR_VARIANCE, named_errors(fits, found.mu_e, v), np.nan
        )
    small = cost["gain"] - 2 * cost["gain_se"] <= _WORTH_NOTING
    own["advice"] = np.select(
        [small, harmed(own, "fine")], ["little to gain", "federate with care: its own data suggests a loss"], "federate"
    )
    table = pd.DataFrame(
        {"site": fits.names, "n": fits.n, "mean": np.where(fits.n >= _LEAST_FOR_MEAN, fits.means, np.nan)}
    )
    table = table.join(own.set_index(np.flatnonzero(fits.fitted)))
    # A site with no fit of its own takes the others' pool as it is.
    for method in ("uniform", "coarse", "fine"):
        table.loc[~fits.fitted, f"{method}_error"] = pool_error(b, *(x.sum() for x in pool_terms(method, n, e, b)))
    table.loc[~fits.fitted, ["uniform_weight", "fine_own_share", "fine_pool_weight"]] = 0.0
    table.loc[~fits.fitted, ["coalition", "advice"]] = "", "cannot be fitted; use the others' model"
    return table


def _curves(fits: SiteFits, found: Estimate, weights: dict[str, Floats]) -> pd.DataFrame:
    """The weighted cost of keeping the advised weights, as a share of all alone's, if r is really another value."""
    n, e = fits.sizes, local_error(fits.task, fits.sizes, found.mu_e)
    low, high = found.r_interval
    finite = [r for r in (low, found.r, high) if math.isfinite(r)] or [n.max()]
    top = max(finite) if math.isfinite(high) else 10 * max(*finite, n.max())
    r = np.unique([*np.geomspace(min(finite), top, 60), *finite])
    rows = []
    for name in (name for name in ("uniform", "optimal", "fine") if name in weights):
        noise, bias = (n @ matrix_errors(weights[name], e, 0.0), n @ matrix_errors(weights[name], 0 * e, fits.dim))
        rows.append(pd.DataFrame({"method": name, "r": r, "share": (noise + bias * found.mu_e / r) / (n @ e)}))
    return pd.concat(rows, ignore_index=True)
