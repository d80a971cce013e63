"""A held-out evaluation in words and figures."""

from collections.abc import Iterator

import pandas as pd

from sim.game.concepts.answers import UNDECIDED
from sim.report.findings import Chart, Findings, Item, Layer, Mark
from sim.report.words import counted, names, number
from sim.sites.heldout.evaluation import SiteGame, Standing
from sim.sites.heldout.splits import MOST_IN_A_GAME, Trial
from sim.studies.shared.partitions import arrangement_words, coalition_tiles, move_words
from sim.studies.shared.real_data import SYNTHETIC, left_out_words

_MOST_NAMED = 25
_MEANING = {
    "uniform": "Uniform federation (all sites' predictions, averaged by size)",
    "coarse": "Coarse federation (each site's own blend of its model and that average)",
    "pooled": "Pooling all records (for reference)",
}


def evaluation_findings(
    trial: Trial, table: pd.DataFrame, game: SiteGame | None, alpha: float, synthetic: bool
) -> Findings:
    cohort, others = trial.cohort, table[table["method"] != "local"]
    by_method = others.groupby("method", sort=False)
    summary = {
        "sites": len(cohort.names),
        "rows_used": len(cohort.y),
        "left_out": cohort.left_out,
        "learner": trial.model.name,
        "metric": trial.metric.name,
        "classes": cohort.classes,
        "alpha": alpha,
        "synthetic": synthetic,
        "share_gaining": {method: (part["diff"] < 0).mean() for method, part in by_method},
        "share_better": {method: (part["comparison"] == "better").mean() for method, part in by_method},
        "partition": game and [[cohort.names[i] for i in coalition] for coalition in game.standings["best"].partition],
        "partition_decided": game and not game.rivals,
        "shapley": game and dict(zip(cohort.names, game.shapley.tolist(), strict=True)),
    }
    text = [
        _lead(others),
        *_methods(table),
        *_game_text(trial, game),
        _data(trial, table, alpha),
        *[SYNTHETIC] * synthetic,
    ]
    title = "Is federating worth it?" + " (synthetic example)" * synthetic
    items = [*_figures(table, trial.metric.name, alpha), *(_game_items(trial, game) if game else ())]
    brief = table[["site", "n", "method", "measured", "diff", "diff_se", "comparison"]]
    findings = Findings(title, text, table, summary, items, brief, list(cohort.warnings), sheets={"sites": table})
    fits = table[table["method"].isin(["coarse" if "coarse" in trial.methods else "local", "pooled"])]
    for column, what in (
        ("failed", "failed, and gave the constant guess instead"),
        ("one_class", "had training rows of one class, and so predicted that class"),
        ("unconverged", "did not converge, and were kept"),
    ):
        if len(met := fits[fits[column] > 0]):
            # Every site's row counts the one pooled fit.
            count = met.loc[(met["method"] != "pooled") | ~met["method"].duplicated(), column].sum()
            findings.warn(
                f"{counted(int(count), 'fit')} for {names(list(met['site'].unique()), 5)} {what} (column `{column}`).",
                alert=column == "failed",
            )
    summary["warnings"] = findings.warnings
    return findings


def _lead(others: pd.DataFrame) -> str:
    rows, sites = others[others["method"].isin(["uniform", "coarse"])], others["site"].nunique()
    if rows.empty:
        return "No federated method was asked for."
    better, worse = (rows.loc[rows["comparison"] == verdict, "site"].nunique() for verdict in ("better", "worse"))
    if not better and not worse:
        return "These records do not show that federating helps or harms any site."
    return f"Some way of federating is shown to help {better:,} of {sites:,} sites, and some way to harm {worse:,}."


def _methods(table: pd.DataFrame) -> Iterator[str]:
    for method, rows in table[table["method"].isin(list(_MEANING))].groupby("method", sort=False):
        shown = {verdict: list(rows.loc[rows["comparison"] == verdict, "site"]) for verdict in ("better", "worse")}
        decided = "; ".join(f"{verdict} for {names(sites, 6)}" for verdict, sites in shown.items() if sites)
        yield (
            f"{_MEANING[method]}: {(rows['diff'] < 0).sum():,} of {len(rows):,} sites gain as measured. "
            + (f"Beyond chance, it is {decided}." if decided else "No difference is beyond chance.")
        )
    losses = table.pivot(index="site", columns="method", values="measured")
    if len(weak := losses.index[losses["constant"] <= losses.drop(columns="constant").min(axis=1)]):
        yield f"At {names(list(weak), 6)} no model beats a constant guess."


def _data(trial: Trial, table: pd.DataFrame, alpha: float) -> str:
    cohort = trial.cohort
    classes = (
        ""
        if cohort.classes is None
        else f" The event is {cohort.classes[1]}."
        if len(cohort.classes) == 2
        else f" There are {len(cohort.classes)} classes."
    )
    return (
        f"The data: {len(cohort.y):,} rows at {len(cohort.names):,} sites, "
        f"with the features {names(cohort.features)}.{classes} "
        f"{left_out_words(cohort.left_out)} {trial.model.name} was scored by {trial.metric.name} on "
        f"{table['splits'].iloc[0]:,} "
        f"random splits, at alpha = {alpha:g} over all rows."
    )


def _shown(standing: Standing, sites: list[str]) -> str:
    return "undecided" if standing.shown is UNDECIDED else f"decided: {move_words(standing.shown, sites)}"


def _game_text(trial: Trial, game: SiteGame | None) -> list[str]:
    sites = trial.cohort.names
    if game is None:
        return [
            (
                f"The game over all coalitions needs uniform among the methods, up to {MOST_IN_A_GAME} sites, "
                "and no loss below 0."
            )
        ]
    best, alone = game.standings["best"], game.standings["all alone"]
    rivals = (
        f"It is too close to call against {counted(game.rivals, 'other')}."
        if game.rivals
        else "Every other is shown to be worse."
    )
    shares = names([f"{number(share, 3)} to {site}" for site, share in zip(sites, game.shapley, strict=True)], 10)
    against = f" against {number(alone.cost)} all alone" * (best.partition != alone.partition)
    return [
        "Under uniform federation the best arrangement as measured is "
        f"{arrangement_words(best.partition, sites)}, with a "
        f"mean loss of {number(best.cost)}{against}. {rivals} On the measured means "
        f"{move_words(best.move, sites)} ({_shown(best, sites)})."
        + (f" The Shapley shares of the saving, in Σ n·loss, are {shares}." if game.shapley.any() else "")
    ]


def _figures(table: pd.DataFrame, metric: str, alpha: float) -> list[Item]:
    gains = table[~table["method"].isin(["local", "constant"])]
    gains = gains[["site", "n", "method", "comparison"]].assign(
        saved=-gains["diff"], low=-gains["diff_high"], high=-gains["diff_low"], zero=0.0
    )
    losses, saved, size = (
        table[["site", "n", "method", "measured", "se"]],
        f"{metric} saved, against learning alone",
        "site's size n (records)",
    )
    if table["site"].nunique() <= _MOST_NAMED:
        layers = [
            Layer(Mark.POINTS, "saved", "site", "method", between=("low", "high")),
            Layer(Mark.UPRIGHT, "zero", "site", label="no gain", dashed=True),
        ]
        charts = Chart(saved, "", layers), Chart(metric, "", [Layer(Mark.POINTS, "measured", "site", "method")])
    else:
        layers = [
            Layer(Mark.POINTS, "n", "saved", "method", between=("low", "high")),
            Layer(Mark.LEVEL, "n", "zero", label="no gain", dashed=True),
        ]
        charts = (
            Chart(size, saved, layers, "x"),
            Chart(size, metric, [Layer(Mark.POINTS, "n", "measured", "method")], "x"),
        )
    caption = f"The bars hold together with chance {1 - alpha:.1%}, and allow for the splits reusing the same records."
    items = [Item("gains", "Each site's gain over learning alone", caption, gains, charts[0])] if len(gains) else []
    items.append(
        Item(
            "losses", "Each site's loss", "Lower is better. The constant guess is the bar to clear.", losses, charts[1]
        )
    )
    rows = table[["site", "n", "method", "measured", "se", "diff", "diff_low", "diff_high", "gain", "comparison"]]
    return [
        *items,
        Item("rows", "Rows", "The baseline is learning alone, and the gain is the share of that loss saved.", rows),
    ]


def _game_items(trial: Trial, game: SiteGame) -> list[Item]:
    sites, sizes = trial.cohort.names, trial.cohort.n
    rows = [
        (name, arrangement_words(s.partition, sites), s.cost, move_words(s.move, sites), _shown(s, sites))
        for name, s in game.standings.items()
    ]
    table = pd.DataFrame(
        rows, columns=["arrangement", "who is with whom", "mean loss", "on the measured means", "beyond chance"]
    )
    shares = coalition_tiles(sizes.tolist(), game.standings["best"].partition, sites).assign(
        site=sites, shapley=game.shapley
    )
    chart = Chart("Shapley share of the saving (Σ n·loss)", "", [Layer(Mark.POINTS, "shapley", "site", "coalition")])
    return [
        Item("arrangements", "Arrangements", "Under uniform federation, with losses weighted by size.", table),
        Item(
            "shapley",
            "The best arrangement, and each site's Shapley share",
            "Both are on the measured means.",
            shares,
            chart,
        ),
        Item(
            "coalition_losses",
            "Every coalition",
            "Each member's mean loss, in the form that study=game takes as a table.",
            game.errors,
        ),
    ]
