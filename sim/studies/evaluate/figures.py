"""The figures and tables of an `evaluate` run."""

from collections.abc import Iterator

import pandas as pd

from sim.report.findings import Chart, Item, Layer, Mark
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.comparisons import Compared, SiteGame
from sim.sites.heldout.metrics import Metric
from sim.studies.evaluate.words import beyond_chance
from sim.studies.shared.partitions import arrangement_words, coalition_tiles, move_words

# With more sites, a figure has points against size in place of a row for each.
_MOST_NAMED = 25
_SIZE = "site's size n (records)"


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
            f"The bars hold together with chance {1 - alpha:.1%}, and allow for the splits reusing the same records."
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
    caption = f"{'Higher' if is_score else 'Lower'} is better. The constant guess is the bar to clear."
    yield Item("losses", f"Each site's {'score' if is_score else 'loss'}", caption, losses, chart)
    rows = table[["site", "n", "method", "measured", "se", "diff", "diff_low", "diff_high", "gain", "comparison"]]
    yield Item(
        "rows", "Rows", "The baseline is learning alone, and the gain is the improvement as a share of that.", rows
    )


def _gain_chart(quantity: str, by_name: bool) -> Chart:
    saved = f"{quantity}, against learning alone"
    if by_name:
        points = Layer(Mark.POINTS, "saved", "site", "method", between=("low", "high"))
        return Chart(saved, "", [points, Layer(Mark.UPRIGHT, "zero", "site", label="no gain", dashed=True)])
    points = Layer(Mark.POINTS, "n", "saved", "method", between=("low", "high"))
    return Chart(_SIZE, saved, [points, Layer(Mark.LEVEL, "n", "zero", label="no gain", dashed=True)], "x")


def game_items(cohort: Cohort, game: SiteGame, metric: Metric) -> Iterator[Item]:
    sites = cohort.names
    named = {"best": game.best, "all together": game.together, "all alone": game.alone}
    rows = [
        (
            name,
            arrangement_words(each.partition, sites),
            each.cost,
            move_words(each.move, sites),
            beyond_chance(each, sites),
        )
        for name, each in named.items()
    ]
    columns = ["arrangement", "who is with whom", "mean loss", "on the measured means", "beyond chance"]
    caption = "Under uniform federation, with losses weighted by size."
    if metric.sign < 0:
        caption += f" A loss is the shortfall from a perfect {metric.name}."
    yield Item("arrangements", "Arrangements", caption, pd.DataFrame(rows, columns=columns))
    shares = coalition_tiles(cohort.n.tolist(), game.best.partition, sites).assign(site=sites, shapley=game.shapley)
    chart = Chart("Shapley share of the saving (Σ n·loss)", "", [Layer(Mark.POINTS, "shapley", "site", "coalition")])
    title = "The best arrangement, and each site's Shapley share"
    yield Item("shapley", title, "Both are on the measured means.", shares, chart)
    caption = "Each member's mean loss, in the form that study=game takes as a table."
    yield Item("coalition_losses", "Every coalition", caption, game.errors)
