"""The advice for real sites as tables and figures."""

import dataclasses

import pandas as pd

from sim.report.advice_words import advice_text, in_words
from sim.report.findings import Chart, Findings, Item, Layer
from sim.report.setups import R_LABEL
from sim.sites.advice import Advice

_AVERAGE, _NAMED, _TRUST = ("On average over sites like these", "These named sites, as they are", "How far to trust it")
_METHODS = ("local", "uniform", "coarse", "fine", "optimal")
_MOST_NAMED, _LONGEST_NAME = 30, 32


def advice_findings(advice: Advice, synthetic: bool) -> Findings:
    sites, optimal, players = advice.sites, advice.arrangement.optimal, advice.players
    summary = dataclasses.asdict(advice.estimate) | {
        "synthetic": synthetic,
        "partition": optimal and [[players[i] for i in coalition] for coalition in optimal],
        "stable": optimal and advice.arrangement.deviation is None,
        "price_of_anarchy": advice.arrangement.price_of_anarchy,
        "unfitted_sites": list(sites.loc[~advice.fits.fitted, "site"]),
        "not_computed": advice.arrangement.left_out,
        "warnings": advice.cautions,
    }
    items = [*_average(advice), *_named(advice), *_trust(advice)]
    text = ["These hospitals are synthetic: no real patient is behind any number."] * synthetic + advice_text(advice)
    title = "Should these sites federate?" + " (synthetic example)" * synthetic
    brief = sites[["site", "n", "mean", "local_error", "uniform_error", "fine_error", "fine_own_share", "advice"]]
    sheets = {"sites": sites} | ({} if advice.backtest is None else {"backtest": advice.backtest})
    return Findings(title, text, sites, summary, items, brief, advice.cautions, sheets=sheets)


def _errors(advice: Advice, prefix: str) -> pd.DataFrame:
    columns = {f"{prefix}{name}_error": name for name in _METHODS if f"{prefix}{name}_error" in advice.sites}
    return advice.sites[["site", "n", *columns]].rename(columns=columns)


def _error_figure(name: str, errors: pd.DataFrame, caption: str, section: str) -> list[Item]:
    """A row for each site if there are few, and otherwise points against size."""
    errors = errors.sort_values("n", kind="stable")
    short = errors["site"].map(lambda site: site if len(site) <= _LONGEST_NAME else site[: _LONGEST_NAME - 1] + "…")
    label = short.str.replace("\n", " ") + errors["n"].map(" (n = {:,})".format)
    data = errors.assign(label=label + label.groupby(label).cumcount().map(lambda k: " " * k))
    data = data.melt(["site", "n", "label"], ["local", "uniform", "fine"], "method", "error").query("error > 0")
    if len(errors) <= _MOST_NAMED:
        chart = Chart("expected squared error", "", [Layer("points", "error", "label", "method", dashed=True)], "x")
    else:
        layers = [Layer("points", "n", "error", "method", dashed=True)]
        chart = Chart("site's size n (records)", "expected squared error", layers, "xy")
    return [Item(name, f"Each site's error: {section.lower()}", caption, data, chart, section)] if len(data) else []


def _average(advice: Advice) -> list[Item]:
    sites, errors = advice.sites, _errors(advice, "")
    caption = "Lower is better. Local is alone; uniform is one model for all; fine is each site's own best blend."
    items = _error_figure("errors", errors, caption, _AVERAGE)
    caption = (
        "The theory's expected squared error, with all sites in one coalition and r taken as known. Optimal is "
        "uniform federation within the groups of the last column."
    )
    items.append(Item("site_errors", "Errors", caption, errors.assign(coalition=sites["coalition"]), section=_AVERAGE))
    caption = (
        "Fine: a site's model is fine_own_share times its own estimate, and for the rest the average of the other "
        "sites' estimates, weighted by their fine_pool_weight. Uniform: every model is the average of all estimates, "
        "weighted by uniform_weight. Coarse: coarse_w times its own estimate, and the uniform model for the rest."
    )
    weights = sites[["site", "n", "advice", "fine_own_share", "fine_pool_weight", "uniform_weight", "coarse_w"]]
    items.append(Item("weights", "The weights to use", caption, weights, section=_AVERAGE))
    rows = [(method, found.ratio, found.bound, found.rational) for method, found in advice.fairness.items()]
    columns = ["method", "largest error / smallest", "proved bound", "no site is better off alone"]
    table = pd.DataFrame(rows, columns=columns).astype({"proved bound": float})
    return [*items, Item("fairness", "Fairness", "With all sites in one coalition.", table, section=_AVERAGE)]


def _named(advice: Advice) -> list[Item]:
    errors = _errors(advice, "named_")
    caption = (
        "The same weights, judged by each site's own variance and its observed distance from the others. A site far "
        "from the rest can lose where the average site gains. These figures are noisy for small sites, and are "
        "withheld for sites of one or two rows."
    )
    table = Item("named_site_errors", "Errors", "As in the figure, for every method.", errors, section=_NAMED)
    return [*_error_figure("named_errors", errors, caption, _NAMED), table]


def _trust(advice: Advice) -> list[Item]:
    found, (low, high) = advice.estimate, advice.ends.values()
    ends = {"low end": low, "estimate": (found.r, advice.arrangement.optimal), "high end": high}
    rows = [(name, r, in_words(advice, partition)) for name, (r, partition) in ends.items()]
    table = pd.DataFrame(rows, columns=["at the", "r", "best arrangement under uniform federation"])
    items = [Item("interval", "The advice over r's interval", "The 95% interval is Wald's.", table, section=_TRUST)]
    curves = advice.curves.assign(alone=1.0, estimated=advice.curves["share"].where(advice.curves["r"] == found.r))
    layers = [Layer("line", "r", "share", "method"), Layer("level", "r", "alone", label="all alone", dashed=True)]
    layers.append(Layer("points", "r", "estimated", label="at the estimate"))
    caption = "The advised weights are kept while the true r runs over its interval. Below the dashed line they pay."
    chart = Chart(f"true {R_LABEL}", "error per record, as a share of all alone's", layers, "xy")
    items.append(Item("if_r_differs", "If r is not as estimated", caption, curves, chart, _TRUST))
    caption = (
        "From simulated consortia like this one, each of which estimates r for itself. estimation_cost is the share "
        "that this adds to the error under fine federation. "
        "fine_gain is the share of the error alone that is still saved."
    )
    cost = advice.sites[["site", "n", "estimation_cost", "fine_gain", "fine_gain_se", "advice"]]
    items.append(Item("estimation_cost", "What estimating r costs", caption, cost, section=_TRUST))
    if advice.backtest is not None:
        means = advice.backtest.groupby("method", sort=False)[["measured", "predicted"]].mean().reset_index()
        caption = (
            f"Each site trains on {advice.train} of its rows and is scored on the rest, over random splits; these are "
            "means over the sites. With equal sizes, coarse and fine federation are the same. The predictions and the "
            "weights use the r estimated from all rows, and the splits reuse the same records, so this tests the "
            "model's fit to these sites and not its reach to new ones."
        )
        items.append(Item("backtest", "Back-test", caption, means, section=_TRUST))
        caption = "The prediction is the same for every site. A score is an unbiased estimate, so it can fall below 0."
        items.append(Item("backtest_sites", "Back-test by site", caption, advice.backtest, section=_TRUST))
    return items
