"""The advice for real sites as tables and figures."""

import dataclasses

import pandas as pd

from sim.report.findings import Chart, Findings, Item, Layer, Mark
from sim.report.words import number
from sim.sites.advice.advice import Advice
from sim.sites.advice.arrangement import Arrangement
from sim.studies.advise.words import advice_text, fairness_table, in_words
from sim.studies.shared.real_data import SYNTHETIC
from sim.studies.shared.setups import R_LABEL

_AVERAGE, _NAMED, _TRUST = ("On average over sites like these", "These named sites, as they are", "How far to trust it")
_METHODS = ("local", "uniform", "coarse", "fine", "optimal")
_EACH, _MOST_NAMED = "Each site", 30


def advice_findings(advice: Advice, synthetic: bool) -> Findings:
    sites, game, players = advice.sites, advice.arrangement or Arrangement(), advice.players
    summary = dataclasses.asdict(advice.estimate) | {
        "synthetic": synthetic,
        "overall": advice.overall,
        "partition": game.optimal and [[players[i] for i in coalition] for coalition in game.optimal],
        "stable": game.optimal and game.deviation is None,
        "price_of_anarchy": game.price_of_anarchy,
        "unfitted_sites": list(sites.loc[~advice.fits.fitted, "site"]),
        "not_computed": game.left_out,
    }
    items = _each_site(advice)
    if advice.arrangement is not None:
        items += [*_average(advice), *_named(advice), *_trust(advice)]
    text = advice_text(advice) + [SYNTHETIC] * synthetic
    title = "Should these sites federate?" + " (synthetic example)" * synthetic
    brief = sites[
        [
            name
            for name in ("site", "n", "estimate", "estimate_low", "estimate_high", "advice")
            if sites[name].notna().any()
        ]
    ]
    tables = {"sites": sites, "coefficients": advice.coefficients, "backtest": advice.backtest}
    sheets = {name: table for name, table in tables.items() if table is not None}
    return Findings(title, text, sites, summary, items, brief, list(advice.estimate.warnings), sheets=sheets)


def _each_site(advice: Advice) -> list[Item]:
    sites, mean = advice.sites, "adjusted_mean" if "adjusted_mean" in advice.sites else "mean"
    low, high = (
        ("r is at its low end", "r is at its high end")
        if advice.fits.has_sizes
        else ("sites differ most", "sites differ least")
    )
    words = {
        "estimate_low": "95% from",
        "estimate_high": "to",
        "fine_gain": "expected gain",
        "gain_low": f"gain if {low}",
        "gain_high": f"gain if {high}",
    }
    shown = [
        "site",
        "advice",
        "n",
        mean,
        "estimate",
        "estimate_low",
        "estimate_high",
        "own_weight",
        "fine_gain",
        "gain_low",
        "gain_high",
    ]
    table = sites[[name for name in shown if name in sites and sites[name].notna().any()]].rename(columns=words)
    caption = (
        f"A site's estimate is own weight × its own {mean.replace('_', ' ')} + (1 − own weight) × "
        f"{number(advice.overall, 6)}, the overall estimate."
        if advice.coefficients is None
        else (
            "A site's estimate is its blended model's outcome at the average features. "
            "The next table has the whole model."
        )
    )
    caption += (
        " The interval allows for the sites' differences being estimated. A gain is the share of its "
        "error alone that a site saves: 0.3 is 30%, and −1 doubles the error."
    )
    items = [Item("each_site", "What each site should do", caption, table, section=_EACH)]
    if advice.coefficients is not None:
        caption = (
            "Each slope is in its feature's own units. A site's model is its first row, "
            "plus each slope times that feature's distance from its average over all sites."
        )
        averages = advice.coefficients["term"].map(advice.records.x.mean())
        items.append(
            Item(
                "coefficients",
                "Each site's blended coefficients",
                caption,
                advice.coefficients.assign(average_of_feature=averages),
                section=_EACH,
            )
        )
    elif len(sites) <= _MOST_NAMED:
        own = pd.DataFrame({"site": sites["site"], "value": sites[mean], "kind": "its own"})
        blend = pd.DataFrame(
            {
                "site": sites["site"],
                "value": sites["estimate"],
                "kind": "blended",
                "low": sites["estimate_low"],
                "high": sites["estimate_high"],
            }
        )
        layers = [
            Layer(Mark.POINTS, "value", "site", "kind", between=("low", "high")),
            Layer(Mark.UPRIGHT, "overall", "site", label="overall", dashed=True),
        ]
        chart, data = (
            Chart(advice.records.layout.main, "", layers),
            pd.concat([own, blend]).assign(overall=advice.overall),
        )
        items.append(
            Item("estimates", "Each site's own and blended estimate", "Bars are 95% intervals.", data, chart, _EACH)
        )
    return items


def _errors(advice: Advice, prefix: str) -> pd.DataFrame:
    columns = {f"{prefix}{name}_error": name for name in _METHODS if f"{prefix}{name}_error" in advice.sites}
    return advice.sites[["site", "n", *columns]].rename(columns=columns)


def _error_figure(name: str, errors: pd.DataFrame, caption: str, section: str) -> list[Item]:
    """A row for each site if there are few, and otherwise points against size."""
    errors = errors.sort_values("n", kind="stable")
    data = errors.assign(label=errors["site"] + errors["n"].map(" (n = {:,})".format))
    data = data.melt(["site", "n", "label"], ["local", "uniform", "fine"], "method", "error").query("error > 0")
    if len(errors) <= _MOST_NAMED:
        chart = Chart("expected squared error", "", [Layer(Mark.POINTS, "error", "label", "method", dashed=True)], "x")
    else:
        layers = [Layer(Mark.POINTS, "n", "error", "method", dashed=True)]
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
    items.append(
        Item("site_errors", "Errors on average", caption, errors.assign(coalition=sites["coalition"]), section=_AVERAGE)
    )
    caption = (
        "Fine: a site's model is fine_own_share times its own estimate, and for the rest the average of the other "
        "sites' estimates, weighted by their fine_pool_weight. Uniform: every model is the average of all estimates, "
        "weighted by uniform_weight. Coarse: coarse_w times its own estimate, and the uniform model for the rest."
    )
    weights = sites[["site", "n", "fine_own_share", "fine_pool_weight", "uniform_weight", "coarse_w"]]
    items.append(Item("weights", "The weights of each method", caption, weights, section=_AVERAGE))
    table = fairness_table(advice)
    return [*items, Item("fairness", "Fairness", "With all sites in one coalition.", table, section=_AVERAGE)]


def _named(advice: Advice) -> list[Item]:
    errors = _errors(advice, "named_")
    caption = (
        "The same weights, judged by each site's own variance and its observed distance from the others. A site far "
        "from the rest can lose where the average site gains. These figures are noisy for small sites, and are "
        "withheld for sites of one or two rows."
    )
    table = Item(
        "named_site_errors", "Errors of the named sites", "As in the figure, for every method.", errors, section=_NAMED
    )
    return [*_error_figure("named_errors", errors, caption, _NAMED), table]


def _trust(advice: Advice) -> list[Item]:
    found, (low, high) = advice.estimate, advice.ends
    assert advice.arrangement is not None and advice.curves is not None
    ends = {"low end": low, "estimate": (found.r, advice.arrangement.optimal), "high end": high}
    rows = [(name, r, in_words(advice, partition)) for name, (r, partition) in ends.items()]
    table = pd.DataFrame(rows, columns=["at the", "r", "best arrangement under uniform federation"])
    items = [Item("interval", "The advice over r's interval", "The 95% interval is Wald's.", table, section=_TRUST)]
    curves = advice.curves.assign(alone=1.0, estimated=advice.curves["share"].where(advice.curves["r"] == found.r))
    layers = [Layer(Mark.LINE, "r", "share", "method"), Layer(Mark.LEVEL, "r", "alone", label="all alone", dashed=True)]
    layers.append(Layer(Mark.POINTS, "r", "estimated", label="at the estimate"))
    caption = "The advised weights are kept while the true r runs over its interval. Below the dashed line they pay."
    chart = Chart(f"true {R_LABEL}", "error per record, as a share of all alone's", layers, "xy")
    items.append(Item("if_r_differs", "If r is not as estimated", caption, curves, chart, _TRUST))
    caption = (
        "From simulated consortia like this one, each of which estimates r for itself. The cost is the share "
        "that this adds to the error under fine federation. "
        "The gain is the share of the error alone that is still saved, if r is as estimated."
    )
    cost = advice.sites[["site", "n", "estimation_cost", "fine_gain"]]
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
