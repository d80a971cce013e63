"""The advice for real sites as tables and figures."""

import math
from collections.abc import Iterator

import pandas as pd

from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import number
from sim.sites.advice.advice import OPTIMAL, Advice, GameAdvice
from sim.studies.advise.words import in_words, quantity
from sim.studies.shared.setups import R_LABEL
from sim.theory.errors import egalitarian_bound
from sim.theory.weights import FINE, LOCAL, UNIFORM, WEIGHTINGS

# The report's sections.
_EACH = "Each site"
_AVERAGE = "On average over sites like these"
_NAMED = "These named sites, as they are"
_TRUST = "How far to trust it"
# With more sites, a figure has no row for each.
_MOST_NAMED = 30


def advice_items(advice: Advice) -> Iterator[Item]:
    mean = "adjusted_mean" if "adjusted_mean" in advice.sites else "mean"
    yield _each_site(advice, mean)
    if advice.coefficients is not None:
        yield _coefficients(advice, advice.coefficients)
    elif len(advice.sites) <= _MOST_NAMED:
        yield _estimates(advice, mean)
    if advice.game is not None:
        yield from _average(advice)
        yield from _named(advice)
        yield from _trust(advice, advice.game)


def _each_site(advice: Advice, mean: str) -> Item:
    """`mean` is the column of each site's own estimate."""
    has_r = advice.fits.has_sizes
    headers = {
        "estimate_low": "95% from",
        "estimate_high": "to",
        "own_low": "its own 95% from",
        "own_high": "its own to",
        "fine_gain": "expected gain",
        "gain_low": "gain if r is at its low end" if has_r else "gain if sites differ most",
        "gain_high": "gain if r is at its high end" if has_r else "gain if sites differ least",
    }
    estimates = ["estimate", "estimate_low", "estimate_high", mean, "own_low", "own_high", "own_weight"]
    if mean != "mean":
        estimates.insert(4, "mean")
    table = advice.sites.filter(["site", "advice", "n", *estimates, "fine_gain", "gain_low", "gain_high"])
    if advice.coefficients is None:
        caption = (
            f"A site's estimate is own weight × its own {mean.replace('_', ' ')} + (1 − own weight) × "
            f"{number(advice.overall, 6)}, the overall estimate."
        )
        if "ratio" in advice.records.layout.summary:
            caption += " That is on the log scale, as are the errors."
    else:
        caption = (
            "A site's estimate is its blended model's outcome at the average features. "
            "The next table has the whole model."
        )
    caption += (
        " The interval allows for the sites' differences being estimated. A gain is the share of its "
        "error alone that a site saves: 0.3 is 30%, and −1 doubles the error."
    )
    shown = table.dropna(axis="columns", how="all").rename(columns=headers)
    return Item("each_site", "What each site should do", caption, shown, section=_EACH)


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
    layers = [
        Layer(Mark.POINTS, "value", "site", "kind", between=("low", "high")),
        Layer(Mark.UPRIGHT, "overall", "site", label="overall", dashed=True),
    ]
    chart = Chart(quantity(advice), "", layers, "x" if "ratio" in advice.records.layout.summary else "")
    return Item("estimates", "Each site's own and blended estimate", "Bars are 95% intervals.", data, chart, _EACH)


def _errors(advice: Advice, prefix: str) -> pd.DataFrame:
    """Each site's columns of errors that have this prefix, by the name of their blend."""
    columns = {f"{prefix}{name}_error": name for name in (*WEIGHTINGS, OPTIMAL)}
    return advice.sites.filter(["site", "n", *columns]).rename(columns=columns)


def _error_figure(name: str, errors: pd.DataFrame, caption: str, section: str) -> Iterator[Item]:
    errors = errors.sort_values("n", kind="stable")
    data = errors.assign(label=errors["site"] + errors["n"].map(" (n = {:,})".format))
    data = data.melt(["site", "n", "label"], [LOCAL.name, UNIFORM.name, FINE.name], "method", "error").query(
        "error > 0"
    )
    if len(errors) <= _MOST_NAMED:
        chart = Chart("expected squared error", "", [Layer(Mark.POINTS, "error", "label", "method", dashed=True)], "x")
    else:
        layers = [Layer(Mark.POINTS, "n", "error", "method", dashed=True)]
        chart = Chart("site's size n (records)", "expected squared error", layers, "xy")
    if len(data):
        yield Item(name, f"Each site's error: {section.lower()}", caption, data, chart, section)


def _average(advice: Advice) -> Iterator[Item]:
    sites = advice.sites
    errors = _errors(advice, "")
    caption = "Lower is better. Local is alone; uniform is one model for all; fine is each site's own best blend."
    yield from _error_figure("errors", errors, caption, _AVERAGE)
    caption = (
        "The theory's expected squared error, with all sites in one coalition and r taken as known. Optimal is "
        "uniform federation within the groups of the last column."
    )
    yield Item(
        "site_errors", "Errors on average", caption, errors.assign(coalition=sites["coalition"]), section=_AVERAGE
    )
    caption = (
        "Fine: a site's model is fine_own_share times its own estimate, and for the rest the average of the other "
        "sites' estimates, weighted by their fine_pool_weight. Uniform: every model is the average of all estimates, "
        "weighted by uniform_weight. Coarse: coarse_w times its own estimate, and the uniform model for the rest."
    )
    weights = sites[["site", "n", "fine_own_share", "fine_pool_weight", "uniform_weight", "coarse_w"]]
    yield Item("weights", "The weights of each method", caption, weights, section=_AVERAGE)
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


def _named(advice: Advice) -> Iterator[Item]:
    errors = _errors(advice, "named_")
    caption = (
        "The same weights, judged by each site's own variance and its observed distance from the others. A site far "
        "from the rest can lose where the average site gains. These figures are noisy for small sites, and are "
        "withheld for sites of one or two rows."
    )
    yield from _error_figure("named_errors", errors, caption, _NAMED)
    caption = "As in the figure, for every method."
    yield Item("named_site_errors", "Errors of the named sites", caption, errors, section=_NAMED)


def _trust(advice: Advice, game: GameAdvice) -> Iterator[Item]:
    r = advice.estimate.r
    places = {"low end": game.at_low_r, "estimate": (r, game.best.optimal), "high end": game.at_high_r}
    rows = [(name, ratio, in_words(advice, partition)) for name, (ratio, partition) in places.items()]
    table = pd.DataFrame(rows, columns=["at the", "r", "best arrangement under uniform federation"])
    yield Item("interval", "The advice over r's interval", "The 95% interval is Wald's.", table, section=_TRUST)

    parts = [pd.DataFrame({"method": name, "r": game.ratios, "share": share}) for name, share in game.curves.items()]
    curves = pd.concat(parts, ignore_index=True)
    curves = curves.assign(alone=1.0, estimated=curves["share"].where(curves["r"] == r))
    layers = [
        Layer(Mark.LINE, "r", "share", "method"),
        Layer(Mark.LEVEL, "r", "alone", label="all alone", dashed=True),
        Layer(Mark.POINTS, "r", "estimated", label="at the estimate"),
    ]
    caption = "The advised weights are kept while the true r runs over its interval. Below the dashed line they pay."
    chart = Chart(f"true {R_LABEL}", "error per record, as a share of all alone's", layers, "xy")
    yield Item("if_r_differs", "If r is not as estimated", caption, curves, chart, _TRUST)

    caption = (
        "From simulated consortia like this one, each of which estimates r for itself. The cost is the share "
        "that this adds to the error under fine federation. "
        "The gain is the share of the error alone that is still saved, if r is as estimated."
    )
    cost = advice.sites[["site", "n", "estimation_cost", "fine_gain"]]
    yield Item("estimation_cost", "What estimating r costs", caption, cost, section=_TRUST)
    if advice.backtest is not None:
        yield from _backtest(advice.backtest, advice.train)


def _backtest(backtest: pd.DataFrame, train: int) -> Iterator[Item]:
    means = backtest.groupby("method", sort=False)[["measured", "predicted"]].mean().reset_index()
    caption = (
        f"Each site trains on {train} of its rows and is scored on the rest, over random splits; these are "
        "means over the sites. With equal sizes, coarse and fine federation are the same. The predictions and the "
        "weights use the r estimated from all rows, and the splits reuse the same records, so this tests the "
        "model's fit to these sites and not its reach to new ones."
    )
    yield Item("backtest", "Back-test", caption, means, section=_TRUST)
    caption = "The prediction is the same for every site. A score is an unbiased estimate, so it can fall below 0."
    yield Item("backtest_sites", "Back-test by site", caption, backtest, section=_TRUST)
