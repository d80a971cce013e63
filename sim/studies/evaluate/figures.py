"""The figures and tables of an `evaluate` run."""

from collections.abc import Iterator

import pandas as pd

from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import chance
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.comparisons import Compared, SiteGame
from sim.sites.heldout.metrics import Metric
from sim.studies.evaluate.words import (
    SiteDecision,
    gain_of,
    interval_words,
    metric_words,
    what_to_do,
    with_whom,
)
from sim.studies.game.terms import coalition_tiles
from sim.support.lists import names

# With more sites, a figure has points against size in place of a row for each.
_MOST_NAMED = 40
_SIZE = "site's size n (records)"


def decision_items(cohort: Cohort, by_site: list[SiteDecision], metric: Metric, alpha: float) -> Iterator[Item]:
    rows = [
        (
            site,
            what_to_do(each),
            with_whom(each, cohort.names),
            each.gain.share,
            interval_words(each.gain),
            each.prospect.value,
            names([f"{result.full_name}{' with all sites' if each.partners else ''}" for result in each.harmful]),
            each.best.full_name,
            n,
        )
        for site, n, each in zip(cohort.names, cohort.n, by_site, strict=False)
    ]
    if rows:
        columns = [
            "site",
            "what to do",
            "with whom",
            "gain",
            "its interval",
            "how sure",
            "harmed by",
            "best method",
            "records",
        ]
        caption = (
            f"The gain is the share by which the site's best way of federating improves its {metric.name}, on records "
            f"that were held out. Below 0 it is a loss. A site is harmed by a method that is shown to be worse than "
            "learning alone when all sites take part. The intervals hold together with a chance of about "
            f"{chance(1 - alpha)}. {metric_words(metric)}"
        )
        yield Item("each_site", "What each site should do", caption, pd.DataFrame(rows, columns=columns), leads=True)


def method_items(table: pd.DataFrame, compared: Compared, scored_by: Metric, alpha: float) -> Iterator[Item]:
    metric = scored_by.name
    is_score = scored_by.sign < 0
    by_name = table["site"].nunique() <= _MOST_NAMED
    others = table[table["method"].isin([result.full_name for result in compared.others])]
    if len(others):
        saved = -scored_by.sign * others["diff"]
        reach = others["diff_high"] - others["diff"]
        gains = others[["site", "n", "method", "comparison"]].assign(
            saved=saved, low=saved - reach, high=saved + reach, zero=0.0
        )
        caption = (
            f"Above 0 is a gain. The bars hold together with a chance of about {chance(1 - alpha)}, and allow for the "
            "splits reusing the same records. All sites take part: uniform averages their predictions by size, coarse "
            "blends that with a site's own, and pooled, which is for reference, trains one model on all records."
        )
        yield Item(
            "gains",
            "Each site's gain over learning alone",
            caption,
            gains,
            _gain_chart(f"{metric} {'gained' if is_score else 'saved'}", by_name),
        )
    if by_name:
        chart = Chart(metric, "", [Layer(Mark.POINTS, "measured", "site", "method")])
    else:
        chart = Chart(_SIZE, metric, [Layer(Mark.POINTS, "n", "measured", "method")], "x")
    losses = table[["site", "n", "method", "measured", "se"]]
    caption = f"{metric_words(scored_by)} The constant guess, which ignores the features, is the bar to clear."
    yield Item("losses", f"Each site's {'score' if is_score else 'loss'}", caption, losses, chart)
    rows = table[["site", "n", "method", "measured", "se", "diff", "diff_low", "diff_high", "gain", "comparison"]]
    # The rows run through the methods for each site in turn.
    each = [
        gain_of(result, compared.alone, site) for site in range(table["site"].nunique()) for result in compared.every
    ]
    rows = rows.assign(**{"its interval": list(map(interval_words, each))})
    shown = ["site", "method", "comparison", "gain", "its interval", "measured", "se"]
    caption = f"The gain is over learning alone (local), as a share of that. What was measured is the {metric}."
    yield Item("rows", "Every site under every method", caption, rows, columns=shown)


def _gain_chart(quantity: str, by_name: bool) -> Chart:
    saved = f"{quantity}, against learning alone"
    if by_name:
        points = Layer(Mark.POINTS, "saved", "site", "method", between=("low", "high"))
        return Chart(saved, "", [points, Layer(Mark.UPRIGHT, "zero", "site", label="no gain", dashed=True)])
    points = Layer(Mark.POINTS, "n", "saved", "method", between=("low", "high"))
    return Chart(_SIZE, saved, [points, Layer(Mark.LEVEL, "n", "zero", label="no gain", dashed=True)], "x")


def game_items(cohort: Cohort, game: SiteGame, metric: Metric) -> Iterator[Item]:
    sites = cohort.names
    shares = coalition_tiles(cohort.n.tolist(), game.best, sites).assign(site=sites, shapley=game.shapley)
    chart = Chart(
        "Shapley share of the saving (loss × records)", "", [Layer(Mark.POINTS, "shapley", "site", "coalition")]
    )
    title = "The best arrangement, and each site's Shapley share"
    yield Item(
        "shapley",
        title,
        "A share is what the site adds to the total saving, averaged over every order of joining. Both are as "
        "measured, and may be chance.",
        shares,
        chart,
    )
    caption = "Each member's mean loss, in the form that study=game takes as a table."
    if metric.sign < 0:
        caption += f" A loss is the shortfall from a perfect {metric.name}."
    yield Item("coalition_losses", "Every coalition", caption, game.errors)
