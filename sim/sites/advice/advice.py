"""Who gains from federating with whom: on average over possible sites, and for these named ones."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.model.partition import Partition
from sim.sites.advice.arrangement import Arrangement, arrange, optimum, site_game
from sim.sites.advice.backtest import backtest
from sim.sites.advice.blends import Blend
from sim.sites.advice.estimation import Estimate, estimate_from
from sim.sites.advice.fits import SiteFits
from sim.sites.advice.weight_cost import weight_cost
from sim.sites.data.records import Records
from sim.support.numeric import Floats
from sim.theory.weights import CLOSED_FORM, WEIGHTINGS, coalition_shares, pool_error, pool_terms

_WORTH_NOTING = 0.01
# A mean of one row is a patient's record, and a mean and variance give both rows of two away.
_LEAST_FOR_MEAN, _LEAST_FOR_VARIANCE = 2, 3
UNFITTED = "cannot be fitted alone; use its blended estimate"


@dataclass(frozen=True)
class Advice:
    """`sites` has a row for each site, and `coefficients` one for each site and term of a regression.

    There is a game among the fitted sites if they have sizes and are two or more. `ends` and `curves` then follow
    the advice over r's interval.
    """

    records: Records
    fits: SiteFits
    estimate: Estimate
    sites: pd.DataFrame
    coefficients: pd.DataFrame | None
    overall: float
    arrangement: Arrangement | None
    ends: list[tuple[float, Partition | None]]
    curves: pd.DataFrame | None
    train: int
    backtest: pd.DataFrame | None

    @property
    def players(self) -> list[str]:
        """The names of the fitted sites, who are the game's players."""
        return [name for name, fitted in zip(self.fits.names, self.fits.fitted, strict=True) if fitted]


def advise(records: Records, fits: SiteFits, train: int, splits: int, seed: int) -> Advice:
    found = estimate_from(records, fits)
    sites, coefficients = _estimates(records, fits)
    overall = fits.centre + float(fits.model.solve(fits.model.ratio).shared[0])
    arrangement, ends, curves = None, [], None
    if len(fits.theta) < 2:
        sites["advice"] = "too few sites can be fitted alone to compare; use its blended estimate"
    else:
        n, e, b = _basis(fits, found)
        grand = (tuple(range(len(n))),)
        blends = {
            method: Blend(WEIGHTINGS[method], grand, n, e, b)
            for method in (CLOSED_FORM if fits.has_sizes else ("local", "fine"))
        }
        if fits.has_sizes:
            arrangement = arrange(fits, site_game(fits, found.mu_e, found.sigma2))
            blends |= (
                {"optimal": Blend(WEIGHTINGS["uniform"], arrangement.optimal, n, e, b)} if arrangement.optimal else {}
            )
            ends = [(r, optimum(fits, site_game(fits, found.mu_e, found.mu_e / r))) for r in found.r_interval]
            curves = _curves(fits, found, blends)
        sites = _with_errors(sites, fits, found, blends, arrangement.optimal if arrangement else None, seed)
    tested = backtest(fits, found, train, splits, seed)
    return Advice(records, fits, found, sites, coefficients, overall, arrangement, ends, curves, train, tested)


def _basis(fits: SiteFits, found: Estimate) -> tuple[Floats, Floats, float]:
    """The fitted sites' sizes and local errors, and the bias unit."""
    return fits.sizes, fits.task.local_error(fits.sizes, _noise(fits, found)), fits.dim * found.sigma2


def _noise(fits: SiteFits, found: Estimate) -> float:
    return found.mu_e if fits.has_sizes else 1.0


def _estimates(records: Records, fits: SiteFits) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    blended, shown = fits.model.blended(fits.terms), (fits.n >= _LEAST_FOR_MEAN) | (not fits.has_sizes)
    blended[:, :, 0] += fits.centre
    if records.event is not None and not records.layout.features and not records.layout.adjust:
        blended = blended.clip(0, 1)
    columns = dict(zip(("estimate", "estimate_low", "estimate_high"), blended, strict=True))
    sites = pd.DataFrame({"site": fits.names, "n": fits.n.astype(np.int64) if fits.has_sizes else np.nan})
    sites["mean"] = np.where(shown, fits.means, np.nan)
    if fits.dim == 1 and records.layout.adjust:
        sites["adjusted_mean"] = np.where(shown, fits.centre + fits.theta[:, 0], np.nan)
    sites = sites.assign(**{name: values[:, 0] for name, values in columns.items()})
    if fits.dim == 1:
        return sites.assign(own_weight=1 - 1 / (1 + fits.model.ratio * fits.n)), None
    terms = {"site": np.repeat(fits.names, fits.dim), "term": ["at the average features", *records.x] * len(fits.names)}
    return sites, pd.DataFrame(terms | {name: values.ravel() for name, values in columns.items()})


def named_errors(fits: SiteFits, mu_e: float, blend: Blend, yes_no: bool = False) -> Floats:
    """Σ v_ji²·s_i²/n_i + (Σ v_ji·θ_i − θ_j)², for the sites as they are.

    The observed fits stand for θ, so their noise is taken out of the second term, which is kept from going
    below 0. A site with no variance of its own has μ_e; so has one whose yes/no outcome happens never to vary.
    """
    own = (fits.df > 0) & fits.has_sizes & ~(yes_no & np.isin(fits.means[fits.fitted], (0, 1)))
    noise = np.where(own, fits.squares / fits.df.clip(1), mu_e) * np.trace(fits.spread, axis1=1, axis2=2)
    gaps = ((blend.apply(fits.theta) - fits.theta) ** 2).sum(axis=1)
    return np.asarray(blend.variance(noise) + (gaps - blend.distance(noise)).clip(0))


def harmed(sites: pd.DataFrame, method: str) -> pd.Series:
    return sites[f"named_{method}_error"] > (1 + _WORTH_NOTING) * sites["named_local_error"]


def _with_errors(
    sites: pd.DataFrame, fits: SiteFits, found: Estimate, blends: dict[str, Blend], optimal: Partition | None, seed: int
) -> pd.DataFrame:
    (n, e, b), mu_e = _basis(fits, found), _noise(fits, found)
    own = pd.DataFrame({f"{name}_error": blend.errors(e, b) for name, blend in blends.items()})
    coarse, fine = (coalition_shares(WEIGHTINGS[method], n, e, b) for method in ("coarse", "fine"))
    if fits.has_sizes:
        groups = [coalition for coalition in optimal or () if len(coalition) > 1]
        homes = {i: f"group {k + 1}" for k, coalition in enumerate(groups) for i in coalition}
        own["coalition"] = [homes.get(i, "alone" if optimal else "") for i in range(len(n))]
        own["uniform_weight"], own["coarse_w"] = n / n.sum(), 1 - coarse.rest * n.sum() / coarse.mass
    own["fine_own_share"], own["fine_pool_weight"] = fine.own, fine.weight / fine.weight.sum()
    # The best weights cannot be beaten, so a simulated gain above theirs is noise.
    cost = weight_cost(fits, mu_e, found.sigma2, seed)
    own["estimation_cost"], own["fine_gain"] = cost["cost"].clip(0), np.minimum(cost["gain"], 1 - own["fine_error"] / e)
    own["fine_gain_se"] = cost["gain_se"]
    for end, sigma2 in zip(("low", "high"), found.sigma2_interval[::-1], strict=True):
        own[f"gain_{end}"] = 1 - blends["fine"].errors(e, fits.dim * sigma2) / e
    shown = (fits.df + 1 >= _LEAST_FOR_VARIANCE) | (not fits.has_sizes)
    for name, blend in blends.items():
        own[f"named_{name}_error"] = np.where(shown, named_errors(fits, mu_e, blend, found.event is not None), np.nan)
    own["advice"] = np.select(
        [
            own["fine_gain"] - 2 * own["fine_gain_se"] <= _WORTH_NOTING,
            harmed(own, "fine"),
            own["gain_low"] < -_WORTH_NOTING,
        ],
        [
            "little to gain",
            "federate with care: its own data suggests a loss",
            "federate with care: it loses if sites differ more",
        ],
        "federate",
    )
    sites = sites.join(own.set_index(np.flatnonzero(fits.fitted)))
    if not fits.fitted.all():
        # A site with no fit of its own takes the others' pool as it is.
        for method in ("uniform", "coarse", "fine"):
            sites.loc[~fits.fitted, f"{method}_error"] = pool_error(
                b, *(x.sum() for x in pool_terms(WEIGHTINGS[method], n, e, b))
            )
        sites.loc[~fits.fitted, ["uniform_weight", "fine_own_share", "fine_pool_weight"]] = 0.0
        sites.loc[~fits.fitted, ["coalition", "advice"]] = "", UNFITTED
    return sites


def _curves(fits: SiteFits, found: Estimate, blends: dict[str, Blend]) -> pd.DataFrame:
    """The weighted cost of keeping the advised weights, as a share of all alone's, if r is really another value."""
    n, e, _ = _basis(fits, found)
    low, high = found.r_interval
    finite = [r for r in (low, found.r, high) if math.isfinite(r)] or [n.max()]
    top = max(finite) if math.isfinite(high) else 10 * max(*finite, n.max())
    r = np.unique([*np.geomspace(min(finite), top, 60), *finite])
    rows = []
    for name in (name for name in ("uniform", "optimal", "fine") if name in blends):
        noise, bias = n @ blends[name].variance(e), n @ blends[name].errors(0 * e, fits.dim)
        rows.append(pd.DataFrame({"method": name, "r": r, "share": (noise + bias * found.mu_e / r) / (n @ e)}))
    return pd.concat(rows, ignore_index=True)
