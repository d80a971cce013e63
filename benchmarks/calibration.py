"""How often a true statement is called false, and how often an interval holds the truth. Seeds count from 0."""

import functools
import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, logit
from scipy.stats import beta, chi2
from sklearn.linear_model import LinearRegression

import sim
from benchmarks.timing import header, row
from sim.sites.advice.advice import site_estimates
from sim.sites.advice.fits import fit_sites
from sim.sites.data.layout import make_layout
from sim.sites.data.records import gather
from sim.studies.strategy.honesty import shared_mean

SKEWED = {"noise": "exponential", "noise_variance": "exponential"}
HEAVY = {"noise": "student_t", "noise_df": 5}
ONE_FEATURE = {"task": sim.Regression(dim=1)}
VERDICTS = [
    ("Mean, n = 1, 1,000 players, exponential noise and noise variance", [1] * 1000, SKEWED, 30),
    ("The same with 20 players", [1] * 20, SKEWED, 3000),
    ("Regression, D = 1, n = 6, 100 players, the same noise", [6] * 100, SKEWED | ONE_FEATURE, 200),
    ("Mean, n = 1, 100 players, Student's t with 5 degrees of freedom", [1] * 100, HEAVY, 1000),
    ("Regression, D = 1, n = 6, 300 players, all normal", [6] * 300, ONE_FEATURE, 300),
    (
        "Regression, D = 1, n = 6, 20 players, Student's t and exponential noise variance",
        [6] * 20,
        SKEWED | HEAVY | ONE_FEATURE,
        1000,
    ),
    ("The second line with `precision=0.1`", [1] * 20, SKEWED | {"precision": 0.1, "replicates": None}, 1000),
]


def over_seeds(trial: Any, count: int) -> Any:
    return np.array(Parallel(-1)(delayed(trial)(seed) for seed in range(count)))


def rate(hits: Any) -> tuple[str, str]:
    """The count, and Clopper and Pearson's one-sided 95% bound on the rate."""
    k, n = int(sum(hits)), len(hits)
    return f"{k:,} of {n:,}", f"{beta.ppf(0.95, k + 1, n - k):.2%}"


def verdicts() -> None:
    header("Setting", "Runs with a suspect row", "With `disagree`", "Its rate is under")
    everything = []
    for name, sizes, keys, count in VERDICTS:

        def trial(seed: int, sizes: Any = sizes, keys: Any = keys) -> tuple[bool, bool]:
            table = sim.simulate(sizes, r=1, methods=["local"], seed=seed, jobs=1, **{"replicates": 1000} | keys)
            return table["reason"].fillna("").str.contains("fresh").any(), (table["verdict"] == "disagree").any()

        suspect, false = over_seeds(trial, count).T
        everything += list(false)
        row(name, suspect.sum(), *rate(false))
    row("All", "", *rate(everything))


def as_local(members: sim.Members) -> Any:
    return members.estimates


# It is true, and as tight as a bound can be.
as_local.bound = lambda sizes, local_errors, bias: local_errors


def bounds() -> None:
    def trial(seed: int, keys: dict[str, Any]) -> bool:
        table = sim.simulate([1] * 20, r=1, methods=[as_local], replicates=1000, seed=seed, jobs=1, **keys)
        return bool((table["verdict"] == "disagree").any())

    header("A bound that is met exactly, 20 players", "Runs with `disagree`", "Its rate is under")
    for name, keys in (("Normal noise", {}), ("Exponential noise and noise variance", SKEWED)):
        row(name, *rate(over_seeds(lambda seed, keys=keys: trial(seed, keys), 3000)))


def stated(form: str, factor: float) -> Any:
    """Local learning, with a lower bound or a tail bound that is this multiple of the exact one."""

    def alone(members: sim.Members) -> Any:
        return members.estimates

    if form == "lower":
        alone.lower = lambda sizes, mu_e: factor * mu_e / sizes
    else:
        alone.tail = lambda sizes, mu_e, delta: factor * chi2.isf(delta, 1) * mu_e / sizes
    return alone


def other_forms() -> None:
    def trial(seed: int, form: str, factor: float, keys: dict[str, Any]) -> bool:
        table = sim.simulate([1, 2, 3], r=1, methods=[stated(form, factor)], seed=seed, jobs=1, **keys)
        return bool((table["verdict"] == "disagree").any())

    header("A theorem that is exact, 2,000 replicates", "`alpha`", "Runs with `disagree`", "Its rate is under")
    for form, alpha in itertools.product(("lower", "tail"), (0.05, 0.001)):
        exact = functools.partial(trial, form=form, factor=1, keys={"alpha": alpha, "replicates": 2000})
        row(f"`{form}`", f"{alpha:.1%}", *rate(over_seeds(exact, 600)))
    header("A theorem that is false", "Replicates", "Runs with `disagree`")
    for name, form, factor, replicates in (
        ("`lower`, 2% too high", "lower", 1.02, 100_000),
        ("`lower`, 2% too high", "lower", 1.02, 400_000),
        ("`tail`, 10% too low", "tail", 0.9, 100_000),
    ):
        false = functools.partial(trial, form=form, factor=factor, keys={"replicates": replicates})
        row(name, f"{replicates:,}", rate(over_seeds(false, 100))[0])


def strategic_tie(seed: int, alpha: float) -> bool:
    """Each player's best scale is 2, so 1 and 3 tie."""
    game = {"sizes": [10] * 4, "r": 10, "method": shared_mean, "traits": {"scale": 1}, "choose": "scale"}
    keys = {"actions": [1, 3], "errors": "measured", "questions": "given", "replicates": 1000, "jobs": 1}
    table = sim.run(study="strategy", **game, **keys, alpha=alpha, seed=seed).table
    return bool(table["given_status"][0] != "undecided")


def strategic_ties() -> None:
    header("A true tie between two actions", "`alpha`", "Runs that call a winner", "The rate is under")
    for alpha in (0.05, 0.001):
        called = over_seeds(lambda seed, alpha=alpha: strategic_tie(seed, alpha), 2000)
        row("`study=strategy`, four players, 1,000 replicates", f"{alpha:.1%}", *rate(called))


def simulated_tie(seed: int) -> bool:
    table = sim.simulate([10] * 3, r=10, methods=["uniform"], baseline="local", replicates=2000, seed=seed, jobs=1)
    return bool(table["comparison"].isin(["better", "worse"]).any())


def held_out_tie(seed: int, splits: int) -> bool:
    """With 40 training rows each, e = 1/38, and a gap of √(2e) between two slopes makes uniform tie with local."""
    rng, site = np.random.default_rng(seed), np.arange(100) % 2
    x = rng.standard_normal(100)
    frame = pd.DataFrame({"site": site, "x": x, "y": x * (1 + site * (2 / 38) ** 0.5) + rng.standard_normal(100)})
    keys = {"learner": LinearRegression(fit_intercept=False), "methods": ["uniform"], "splits": splits, "jobs": 1}
    table = sim.run(study="evaluate", data=frame, site="site", outcome="y", **keys).table
    return bool((table.query("method == 'uniform'")["comparison"] != "undecided").any())


def ties() -> None:
    header("A true tie", "`alpha`", "Runs that call a winner", "The rate is under")
    row("`baseline=local` at n = r, 2,000 replicates", "0.1%", *rate(over_seeds(simulated_tie, 2000)))
    for splits, count in ((5, 200), (50, 200), (300, 60)):
        found = over_seeds(lambda seed, splits=splits: held_out_tie(seed, splits), count)
        row(f"`study=evaluate`, two sites of 50 rows, {splits} splits", "5%", *rate(found))


def sites(seed: int, features: int) -> tuple[float, float, float]:
    """Six sites at r = 8: whether r is covered, the share of sites that are, and whether shuffled sites reach ∞."""
    rng, site = np.random.default_rng(seed), np.repeat(np.arange(6), [5, 8, 12, 20, 40, 90])
    theta, x = rng.normal(0, 0.5**0.5, (6, 1 + features)), rng.standard_normal((len(site), features))
    y = theta[site, 0] + (x * theta[site, 1:]).sum(axis=1) + rng.normal(0, 2, len(site))
    frame, names = pd.DataFrame(x).add_prefix("x").assign(site=site, y=y), [f"x{k}" for k in range(features)]
    run = sim.run(study="advise", data=frame, site="site", outcome="y", features=names or None, replicates=2)
    truth, (low, high) = theta[:, 0] + theta[:, 1:] @ x.mean(axis=0), run.summary["r_interval"]
    covered = (run.table["estimate_low"] <= truth) & (truth <= run.table["estimate_high"])
    shuffled = sim.estimate(frame.assign(site=rng.permutation(site)), "site", "y", features=names)
    return (low or 0) <= 8 <= (high or math.inf), covered.mean(), math.isinf(shuffled.r_interval[1])


def intervals() -> None:
    header("300 data sets of six sites", "r is covered", "A site's value is covered", "Shuffled sites reach r = ∞")
    for name, features in (("Means", 0), ("Regression on two features", 2)):
        found = over_seeds(lambda seed, features=features: sites(seed, features), 300)
        row(name, *(f"{column.mean():.1%} ± {column.std() / len(column) ** 0.5:.1%}" for column in found.T))


def advised(seed: int, count: int, r: float, noise_spread: float) -> list[float]:
    """Sites of 5 to 200 records, whose log variances have this standard deviation.

    It gives the share of sites that are covered, whether the noisiest is, and four sums over the sites told to
    federate: the squared error that they were to save, that which they could expect alone, and what they had with the
    blend and alone.
    """
    rng = np.random.default_rng(seed)
    n = np.geomspace(5, 200, count).astype(int)
    truth = rng.normal(0, r**-0.5, count)
    variances = rng.lognormal(-(noise_spread**2) / 2, noise_spread, count)
    samples = list(map(rng.normal, truth, np.sqrt(variances), n))
    frame = pd.DataFrame([(k, len(y), y.mean(), y.std(ddof=1)) for k, y in enumerate(samples)], columns=list("snmd"))
    records = gather(frame, make_layout("s", summary=["n", "m", "d"]))
    found = site_estimates(records, fit_sites(records)).sites
    own, estimate, low, high, gain = found[["mean", "estimate", "estimate_low", "estimate_high", "gain"]].to_numpy().T
    covered = (low <= truth) & (truth <= high)
    told = found["advice"].to_numpy() == "federate"
    alone = (own - truth)[told] ** 2
    blended = (estimate - truth)[told] ** 2
    # The gain is the share that this squared gap makes of the error that the own mean can expect.
    gap = (own - estimate)[told] ** 2
    expected = gap / gain[told]
    return [covered.mean(), covered[variances.argmax()], gap.sum(), expected.sum(), blended.sum(), alone.sum()]


def advice() -> None:
    header("Sites", "r", "Spread of log variances", "A site is covered", "The noisiest is", "Gain stated", "Realised")
    for noise_spread, count, r in itertools.product((0, 1), (8, 20), (2, 8, 50)):
        trial = functools.partial(advised, count=count, r=r, noise_spread=noise_spread)
        covered, noisiest, gap, expected, blended, alone = over_seeds(trial, 400).mean(axis=0)
        shares = (covered, noisiest, gap / expected, 1 - blended / alone)
        row(count, r, noise_spread, *(f"{share:.1%}" for share in shares))


def rare_rates(seed: int, spread: float, largest: int) -> tuple[float, bool, bool]:
    """Twenty sites whose rates are logit-normal near 1%.

    It gives the share of sites that are covered, and whether the highest observed rate and the mean rate are.
    """
    rng = np.random.default_rng(seed)
    n = np.geomspace(30, largest, 20).astype(int)
    truth = expit(rng.normal(logit(0.01), spread, len(n)))
    frame = pd.DataFrame({"site": range(len(n)), "n": n, "events": rng.binomial(n, truth)})
    records = gather(frame, make_layout("site", summary={"n": "n", "events": "events"}))
    found = site_estimates(records, fit_sites(records))
    covered = (found.sites["estimate_low"] <= truth) & (truth <= found.sites["estimate_high"])
    low, high = found.overall_interval
    mean = expit(rng.normal(logit(0.01), spread, 10**5)).mean()
    return covered.mean(), covered[found.sites["mean"].idxmax()], low <= mean <= high


def rates() -> None:
    header("400 data sets of 20 sites", "A site is covered", "The highest observed is", "The overall rate is")
    for spread, largest in ((0.25, 2000), (0.5, 2000), (1, 2000), (0.5, 300)):
        found = over_seeds(lambda seed, spread=spread, largest=largest: rare_rates(seed, spread, largest), 400)
        name = f"30 to {largest:,} records, logits of standard deviation {spread}"
        row(name, *(f"{column.mean():.1%} ± {column.std() / len(column) ** 0.5:.1%}" for column in found.T))


def main() -> None:
    verdicts()
    bounds()
    other_forms()
    ties()
    strategic_ties()
    intervals()
    advice()
    rates()
