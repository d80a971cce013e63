"""Who gains from federating with whom: on average over possible sites, and for these named ones."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.model.partition import Partition, all_together
from sim.sites.advice.arrangement import BestArrangement, arrange, optimum, site_game
from sim.sites.advice.backtest import backtest
from sim.sites.advice.blends import Blend
from sim.sites.advice.estimates import LEAST_FOR_VARIANCE, site_estimates
from sim.sites.advice.estimation import Estimate, estimate_from
from sim.sites.advice.fits import SiteFits
from sim.sites.advice.weight_cost import weight_cost
from sim.sites.data.records import SiteRecords
from sim.support.labels import Word
from sim.support.numeric import Flags, Floats, Objects
from sim.theory.paired import bonferroni_bar
from sim.theory.weights import COARSE, FINE, LOCAL, UNIFORM, WEIGHTINGS, coalition_shares, pool_error, pool_terms

# A gain or a loss under this share of a site's error is not worth advice.
WORTH_NOTING = 0.01
# The name of uniform federation within the best arrangement's coalitions, beside those of the methods.
OPTIMAL = "optimal"


class Recommendation(Word):
    """The column `advice`."""

    FEDERATE = "federate"
    OWN_DATA_DOUBTS = "federate with care: its own data suggests a loss"
    DEPENDS_ON_R = "federate with care: it loses if sites differ more"
    UNCHECKED = "federate with care: too few records to check"
    UNSURE = "federate with care: the gain is not clear"
    LITTLE_TO_GAIN = "little to gain"
    STAY_ALONE = "stay alone: it may lose"
    UNFITTED = "cannot be fitted alone; use its blended estimate"
    TOO_FEW_FITTED = "too few sites can be fitted alone to compare; use its blended estimate"


FEDERATING = (
    Recommendation.FEDERATE,
    Recommendation.OWN_DATA_DOUBTS,
    Recommendation.DEPENDS_ON_R,
    Recommendation.UNCHECKED,
)


class OptimumAt(NamedTuple):
    r: float
    partition: Partition | None


@dataclass(frozen=True)
class GameAdvice:
    """The game among the fitted sites, and how it changes over r's interval.

    For some methods, `curves` has the cost of keeping their advised weights if the true ratio is each of `ratios`, as
    a share of all alone's.
    """

    best: BestArrangement
    at_low_r: OptimumAt
    at_high_r: OptimumAt
    ratios: Floats
    curves: dict[str, Floats]


@dataclass(frozen=True)
class Advice:
    """`sites` has a row for each site, and `coefficients` one for each site and term of a regression.

    There is a `game` if the fitted sites have sizes and are two or more. The back-test trains on `train` rows.
    """

    records: SiteRecords
    fits: SiteFits
    estimate: Estimate
    sites: pd.DataFrame
    coefficients: pd.DataFrame | None
    overall: float
    overall_interval: tuple[float, float]
    warnings: list[str]
    game: GameAdvice | None
    train: int
    backtest: pd.DataFrame | None


class _Theory(NamedTuple):
    """The fitted sites' sizes and local errors, and the bias unit, with the estimates taken as true."""

    n: Floats
    e: Floats
    b: float


def advise(records: SiteRecords, fits: SiteFits, train: int, splits: int, seed: int) -> Advice:
    estimate = estimate_from(records, fits)
    sites, coefficients, overall, overall_interval, warnings = site_estimates(records, fits)
    game = None
    if len(fits.theta) < 2:
        sites["advice"] = Recommendation.TOO_FEW_FITTED.value
    else:
        theory = _Theory(
            fits.sizes, fits.task.local_error(fits.sizes, _noise(fits, estimate)), fits.dim * estimate.sigma2
        )
        # Without sizes, only the fine weights are known.
        weightings = WEIGHTINGS.values() if fits.has_sizes else (LOCAL, FINE)
        blends = {each.name: Blend(each, all_together(len(theory.n)), *theory) for each in weightings}
        optimal = None
        if fits.has_sizes:
            best = arrange(fits, site_game(fits, estimate.mu_e, estimate.sigma2))
            optimal = best.optimal
            if optimal:
                blends[OPTIMAL] = Blend(UNIFORM, optimal, *theory)
            game = _game_advice(fits, estimate, theory, blends, best)
        fitted = _fitted_rows(fits, estimate, theory, blends, optimal, seed)
        sites = sites.join(fitted.set_index(np.flatnonzero(fits.fitted)))
        _fill_unfitted(sites, ~fits.fitted, theory)
    tested = backtest(fits, estimate, train, splits, seed)
    return Advice(
        records,
        fits,
        estimate,
        sites,
        coefficients,
        overall,
        overall_interval,
        [*estimate.warnings, *warnings],
        game,
        train,
        tested,
    )


def _noise(fits: SiteFits, estimate: Estimate) -> float:
    """μ_e. Where standard errors are given, n stands for 1/se², so it is 1."""
    return estimate.mu_e if fits.has_sizes else 1.0


def named_errors(fits: SiteFits, mu_e: float, blend: Blend, yes_no: bool = False) -> Floats:
    """Σ v_ji²·s_i²/n_i + (Σ v_ji·θ_i − θ_j)², for the sites as they are.

    The observed fits stand for θ, so their noise is taken out of the second term, which is kept from going
    below 0. A site too small for a variance of its own has μ_e; so has one whose yes/no outcome never varies.
    """
    has_own_variance = (fits.df + 1 >= LEAST_FOR_VARIANCE) & fits.has_sizes
    if yes_no:
        has_own_variance &= ~np.isin(fits.means[fits.fitted], (0, 1))
    variance = np.where(has_own_variance, fits.squares / fits.df.clip(1), mu_e)
    noise = variance * np.trace(fits.spread, axis1=1, axis2=2)
    gaps = ((blend.apply(fits.theta) - fits.theta) ** 2).sum(axis=1)
    return np.asarray(blend.variance(noise) + (gaps - blend.distance(noise)).clip(0))


def harmed(sites: pd.DataFrame, blend: str) -> pd.Series:
    """Which sites would lose by the blend of this name, judged by their own observed data."""
    return sites[f"named_{blend}_error"] > (1 + WORTH_NOTING) * sites["named_local_error"]


def _fitted_rows(
    fits: SiteFits, estimate: Estimate, theory: _Theory, blends: dict[str, Blend], optimal: Partition | None, seed: int
) -> pd.DataFrame:
    """The errors, weights, gains and advice of each site that can be fitted alone."""
    n, e, b = theory
    mu_e = _noise(fits, estimate)
    rows = pd.DataFrame({f"{name}_error": blend.errors(e, b) for name, blend in blends.items()})
    if fits.has_sizes:
        coarse = coalition_shares(COARSE, n, e, b)
        rows["coalition"] = _group_names(optimal, len(n))
        rows["uniform_weight"] = n / n.sum()
        rows["coarse_w"] = 1 - coarse.rest * n.sum() / coarse.mass
    fine = coalition_shares(FINE, n, e, b)
    rows["fine_own_share"] = fine.own
    rows["fine_pool_weight"] = fine.weight / fine.weight.sum()
    # The best weights cannot be beaten, so a simulated gain above theirs is noise.
    estimating = weight_cost(fits, mu_e, estimate.sigma2, seed)
    rows["estimation_cost"] = estimating.cost.clip(0)
    rows["fine_gain"] = np.minimum(estimating.gain, 1 - rows["fine_error"] / e)
    rows["fine_gain_se"] = estimating.gain_se
    least_sigma2, most_sigma2 = estimate.sigma2_interval
    rows["gain_low"] = 1 - blends[FINE.name].errors(e, fits.dim * most_sigma2) / e
    rows["gain_high"] = 1 - blends[FINE.name].errors(e, fits.dim * least_sigma2) / e
    named = {
        f"named_{name}_error": named_errors(fits, mu_e, blend, estimate.event is not None)
        for name, blend in blends.items()
    }
    rows = rows.assign(**named)
    is_tiny = fits.has_sizes & (fits.df + 1 < LEAST_FOR_VARIANCE)
    rows["advice"] = _recommendations(rows, is_tiny)
    rows.loc[is_tiny, list(named)] = np.nan
    return rows


def noise_bar(sites: pd.DataFrame) -> float:
    """The standard errors that a simulated gain may stray, at one of so many sites."""
    return float(bonferroni_bar(0.05, len(sites)))


def _loses_by_estimating(sites: pd.DataFrame) -> pd.Series:
    """Which sites are shown to lose, once it is allowed for that the weights are estimated."""
    return sites["fine_gain"] + noise_bar(sites) * sites["fine_gain_se"] < 0


def _recommendations(rows: pd.DataFrame, is_too_small_to_check: Flags) -> Objects:
    """The first reason that applies decides."""
    is_unproven = rows["fine_gain"] - 2 * rows["fine_gain_se"] <= WORTH_NOTING
    is_harmed = harmed(rows, FINE.name)
    reasons = {
        Recommendation.STAY_ALONE.value: _loses_by_estimating(rows) | (is_unproven & is_harmed),
        Recommendation.UNSURE.value: is_unproven & (rows["fine_gain"] > 2 * WORTH_NOTING),
        Recommendation.LITTLE_TO_GAIN.value: is_unproven,
        Recommendation.OWN_DATA_DOUBTS.value: is_harmed,
        Recommendation.DEPENDS_ON_R.value: rows["gain_low"] < -WORTH_NOTING,
        Recommendation.UNCHECKED.value: is_too_small_to_check,
    }
    return np.select(list(reasons.values()), list(reasons), Recommendation.FEDERATE.value)


def _group_names(optimal: Partition | None, sites: int) -> list[str]:
    if optimal is None:
        return [""] * sites
    groups = [coalition for coalition in optimal if len(coalition) > 1]
    homes = {i: f"group {number}" for number, coalition in enumerate(groups, 1) for i in coalition}
    return [homes.get(i, "alone") for i in range(sites)]


def _fill_unfitted(sites: pd.DataFrame, unfitted: Flags, theory: _Theory) -> None:
    """A site with no fit of its own takes the others' pool as it is."""
    if not unfitted.any():
        return
    for weighting in (UNIFORM, COARSE, FINE):
        weights, squares = pool_terms(weighting, *theory)
        sites.loc[unfitted, f"{weighting.name}_error"] = pool_error(theory.b, weights.sum(), squares.sum())
    sites.loc[unfitted, ["uniform_weight", "fine_own_share", "fine_pool_weight"]] = 0.0
    sites.loc[unfitted, "coalition"] = ""
    sites.loc[unfitted, "advice"] = Recommendation.UNFITTED.value


def _game_advice(
    fits: SiteFits, estimate: Estimate, theory: _Theory, blends: dict[str, Blend], best: BestArrangement
) -> GameAdvice:
    n, e, _ = theory
    mu_e = estimate.mu_e
    at_low_r, at_high_r = (OptimumAt(r, optimum(fits, site_game(fits, mu_e, mu_e / r))) for r in estimate.r_interval)
    finite = [r for r in (at_low_r.r, estimate.r, at_high_r.r) if math.isfinite(r)] or [n.max()]
    top = max(finite) if math.isfinite(at_high_r.r) else 10 * max(*finite, n.max())
    ratios = np.unique([*np.geomspace(min(finite), top, 60), *finite])
    curves = {}
    for name in (UNIFORM.name, OPTIMAL, FINE.name):
        if name in blends:
            noise = n @ blends[name].variance(e)
            bias = n @ blends[name].errors(np.zeros(len(e)), fits.dim)
            curves[name] = (noise + bias * mu_e / ratios) / (n @ e)
    return GameAdvice(best, at_low_r, at_high_r, ratios, curves)
