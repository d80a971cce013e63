"""The advice for real sites as tables and figures."""

import math
from collections.abc import Iterator

import pandas as pd

from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import number
from sim.sites.advice.advice import OPTIMAL, Advice, GameAdvice, Recommendation
from sim.studies.advise.words import COUNSEL, WITH_CARE, in_words, quantity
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
_MOST_ESTIMATES_NAMED = 60
_MOST_BARS = 300


def advice_items(advice: Advice) -> Iterator[Item]:
    mean = "adjusted_mean" if "adjusted_mean" in advice.sites else "mean"
    each_site = _each_site(advice, mean)
    yield each_site
    if advice.coefficients is not None:
        yield _coefficients(advice, advice.coefficients)
    else:
        yield _estimates(advice, mean)
    yield _how_blended(advice, each_site.data, mean)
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
    data = table.dropna(axis="columns", how="all").rename(columns=headers)
    counsel = [COUNSEL[Recommendation(each)] for each in data["advice"]]
    data["what to do"] = [each.what_to_do for each in counsel]
    data["how sure"] = [each.how_sure for each in counsel]
    data["gain if sites differ most"] = advice.sites.get("gain_low")
    data["blended estimate"] = data["estimate"]
    data["its own estimate"] = data.get(mean)
    shown = ["site", "what to do", "expected gain", "gain if sites differ most", "how sure", "blended estimate"]
    caption = (
        "To federate is to use the blended estimate, which mixes a site's own with the other sites'. "
        "A gain is the share of its squared error that "
        "this saves, on average over sites like it. Below 0 it is a loss. The second gain holds if the sites differ "
        "as much as the data allow."
    )
    if data["advice"].isin(WITH_CARE).any():
        caption += " “With care” means that the blend may be worse than the site's own estimate, so report both."
    columns = [name for name in (*shown, "its own estimate") if name in data]
    return Item("each_site", "What each site should do", caption, data, section=_EACH, columns=columns, leads=True)


def _how_blended(advice: Advice, each_site: pd.DataFrame, mean: str) -> Item:
    if advice.coefficients is None:
        caption = (
            f"A site's estimate is its weight × its own {mean.replace('_', ' ')} + (1 − its weight) × "
            f"{number(advice.overall, 6)}, the overall estimate."
        )
        if "ratio" in advice.records.layout.summary:
            caption += " That is on the log scale, as are the errors."
    else:
        caption = "A site's estimate is its blended model's outcome at the average features."
    caption += " Its interval allows for the sites' differences being estimated."
    if advice.game is not None:
        caption += " results.csv also has the weights of the papers' other methods."
    wanted = ["site", "n", "estimate", "95% from", "to", "own_weight", "mean", mean, "its own 95% from", "its own to"]
    table = each_site.filter(list(dict.fromkeys(wanted)))
    return Item("blends", "Each site's estimate, with its interval", caption, table, section=_EACH)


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
        yield Item(
            name,
            f"Each site's error, {'as it is' if section == _NAMED else 'on average'}",
            caption,
            data,
            chart,
            section,
        )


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


def _named(advice: Advice) -> Iterator[Item]:
    errors = _errors(advice, "named_")
    caption = (
        "The same weights, judged by each site's own variance and its observed distance from the others. A site far "
        "from the rest can lose where the average site gains. These figures are noisy for small sites, and are "
        "withheld for sites of one or two rows."
    )
    yield from _error_figure("named_errors", errors, caption, _NAMED)
    caption = "As in the figure, for every method."
    yield Item("named_site_errors", "The same under every method", caption, errors, section=_NAMED)


def _trust(advice: Advice, game: GameAdvice) -> Iterator[Item]:
    r = advice.estimate.r
    places = {"low end": game.at_low_r, "estimate": (r, game.best.optimal), "high end": game.at_high_r}
    rows = [(name, ratio, in_words(advice, partition)) for name, (ratio, partition) in places.items()]
    table = pd.DataFrame(rows, columns=["at the", "r", "best arrangement under uniform federation"])
    yield Item(
        "interval", "The advice over r's interval", "r is known only within this 95% interval.", table, section=_TRUST
    )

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
    yield Item("backtest", "A back-test: do the predicted errors come true?", caption, means, section=_TRUST)
    caption = "The prediction is the same for every site. A score is an unbiased estimate, so it can fall below 0."
    yield Item("backtest_sites", "Back-test by site", caption, backtest, section=_TRUST)
