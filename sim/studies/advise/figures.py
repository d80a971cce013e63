"""The advice for real sites as tables and figures."""

import math
from collections.abc import Iterator

import pandas as pd

from sim.report.findings import Chart, Item, Layer, Mark
from sim.sites.advice.advice import Advice
from sim.sites.advice.arrangement import OPTIMAL
from sim.studies.advise.words import quantity
from sim.theory.errors import egalitarian_bound
from sim.theory.weights import FINE, LOCAL, UNIFORM, WEIGHTINGS

# The report's sections.
_EACH = "Each site"
_AVERAGE = "The game among sites of these sizes"
_TRUST = "How far to trust the game"
# With more sites, a figure has no row for each.
_MOST_NAMED = 30
_MOST_ESTIMATES_NAMED = 60
_MOST_BARS = 300


def advice_items(advice: Advice) -> Iterator[Item]:
    mean = "adjusted_mean" if "adjusted_mean" in advice.sites else "mean"
    yield _each_site(advice, mean)
    if advice.coefficients is not None:
        yield _coefficients(advice, advice.coefficients)
    else:
        yield _estimates(advice, mean)
    if advice.game is not None:
        yield from _average(advice)
    if advice.backtest is not None:
        yield from _backtest(advice.backtest, advice.train)


def _each_site(advice: Advice, mean: str) -> Item:
    """`mean` is the column of each site's own estimate."""
    headers = {"estimate_low": "95% from", "estimate_high": "to", "gain": "expected gain"}
    columns = ["site", "advice", "estimate", "estimate_low", "estimate_high", "own_weight", "gain", "chance_closer"]
    table = advice.sites[[*columns, mean, "n"]].dropna(axis="columns", how="all").rename(columns=headers)
    caption = (
        "To federate is to use the estimate, which blends a site's own figure, at its weight, with the other sites'. "
        "The gain is the share of its squared error that the site can expect this to save, and the chance is that of "
        "the estimate being closer to the truth than its own figure."
    )
    if advice.coefficients is not None:
        caption += (
            " Here the estimate is the outcome at the average features, and the weight, gain and chance are those of "
            "the site's whole model. A site that cannot be fitted alone has no gain or chance."
        )
    return Item("each_site", "What each site should do", caption, table, section=_EACH, leads=True)


def _coefficients(advice: Advice, coefficients: pd.DataFrame) -> Item:
    caption = (
        "Each slope is in its feature's own units. A site's model is its first row, "
        "plus each slope times that feature's distance from its average over all sites."
    )
    table = coefficients.assign(average_of_feature=coefficients["term"].map(advice.records.x.mean()))
    return Item("coefficients", "Each site's blended coefficients", caption, table, section=_EACH)


def _estimates(advice: Advice, mean: str) -> Item:
    sites = advice.sites
    own = sites[["site"]].assign(value=sites[mean], kind="its own")
    if mean == "mean":
        own = own.assign(low=sites["own_low"], high=sites["own_high"])
    blended = own.assign(
        value=sites["estimate"], kind="blended", low=sites["estimate_low"], high=sites["estimate_high"]
    )
    data = pd.concat([own, blended]).assign(overall=advice.overall)
    is_ratio = "ratio" in advice.records.layout.summary
    title = "Each site's own and blended estimate"
    if len(sites) <= _MOST_ESTIMATES_NAMED:
        layers = [
            Layer(Mark.POINTS, "value", "site", "kind", between=("low", "high")),
            Layer(Mark.UPRIGHT, "overall", "site", label="overall", dashed=True),
        ]
        chart = Chart(quantity(advice), "", layers, "x" if is_ratio else "")
        return Item("estimates", title, "Bars are 95% intervals.", data, chart, _EACH)
    data["rank"] = sites["estimate"].rank(method="first")
    data[["low", "high"]] = data[["low", "high"]].where(data["kind"] == "blended")
    caption = "There are too many sites to name here, so they are in the order of their blended estimates."
    between: tuple[str, ...] = ()
    if len(sites) <= _MOST_BARS:
        between = ("low", "high")
        caption += " Bars are the 95% intervals of those."
    layers = [
        Layer(Mark.POINTS, "rank", "value", "kind", between=between),
        Layer(Mark.LEVEL, "rank", "overall", label="overall", dashed=True),
    ]
    chart = Chart("sites, in order", quantity(advice), layers, "y" if is_ratio else "")
    return Item("estimates", title, caption, data, chart, _EACH)


def _error_figure(errors: pd.DataFrame) -> Item:
    errors = errors.sort_values("n", kind="stable")
    data = errors.assign(label=errors["site"] + errors["n"].map(" (n = {:,})".format))
    data = data.melt(["site", "n", "label"], [LOCAL.name, UNIFORM.name, FINE.name], "method", "error").dropna()
    if len(errors) <= _MOST_NAMED:
        chart = Chart("expected squared error", "", [Layer(Mark.POINTS, "error", "label", "method", dashed=True)], "x")
    else:
        layers = [Layer(Mark.POINTS, "n", "error", "method", dashed=True)]
        chart = Chart("site's size n (records)", "expected squared error", layers, "xy")
    caption = "Lower is better. Local is alone; uniform is one model for all; fine is each site's own best blend."
    return Item("errors", "Each site's error, on average", caption, data, chart, _AVERAGE)


def _average(advice: Advice) -> Iterator[Item]:
    sites = advice.sites
    methods = {f"{name}_error": name for name in (*WEIGHTINGS, OPTIMAL)}
    errors = sites.filter(["site", "n", *methods]).rename(columns=methods)
    yield _error_figure(errors)
    caption = (
        "The theory's expected squared error, with all sites in one coalition and r taken as known. Optimal is "
        "uniform federation within the groups of the last column."
    )
    yield Item(
        "site_errors",
        "The errors under every method",
        caption,
        errors.assign(coalition=sites["coalition"]),
        section=_AVERAGE,
    )
    caption = (
        "Fine: a site's model is fine_own_share times its own estimate, and for the rest the average of the other "
        "sites' estimates, weighted by their fine_pool_weight. Uniform: every model is the average of all estimates, "
        "weighted by uniform_weight. Coarse: coarse_w times its own estimate, and the uniform model for the rest."
    )
    # The page gives a site one weight, that of its estimate.
    weights = sites[["site", "n", "fine_own_share", "fine_pool_weight", "uniform_weight", "coarse_w"]]
    yield Item("weights", "The weights of each method", caption, weights, section=_AVERAGE, columns=[])
    yield Item("fairness", "Fairness", "With all sites in one coalition.", _fairness_table(advice), section=_AVERAGE)


def _fairness_table(advice: Advice) -> pd.DataFrame:
    sites = advice.sites[advice.fits.fitted]
    bound = egalitarian_bound(sites["n"].max(), advice.estimate.mu_e, advice.estimate.sigma2)
    rows = []
    for name, weighting in WEIGHTINGS.items():
        errors = sites[f"{name}_error"]
        is_proved = advice.fits.task.averages and weighting.is_modular
        is_rational = bool((errors <= sites["local_error"] * (1 + 1e-12)).all())
        rows.append((name, errors.max() / errors.min(), bound if is_proved else math.nan, is_rational))
    columns = ["method", "largest error / smallest", "proved bound", "no site is better off alone"]
    return pd.DataFrame(rows, columns=columns)


def _backtest(backtest: pd.DataFrame, train: int) -> Iterator[Item]:
    means = backtest.groupby("method", sort=False)[["measured", "predicted"]].mean().reset_index()
    caption = (
        f"Each site trains on {train} of its rows and is scored on the rest, over random splits; these are "
        "means over the sites. With equal sizes, coarse and fine federation are the same. The predictions and the "
        "weights use the r estimated from all rows, and the splits reuse the same records, so this tests the "
        "model's fit to these sites and not its reach to new ones."
    )
    yield Item("backtest", "A back-test: do the predicted errors come true?", caption, means, section=_TRUST)
    caption = "The prediction is the same for every site. A score is an unbiased estimate, so it can fall below 0."
    yield Item("backtest_sites", "Back-test by site", caption, backtest, section=_TRUST)
