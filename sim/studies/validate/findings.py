"""A `validate` table with its summary, words and warnings."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import pandas as pd

from sim.model.method import Relation
from sim.montecarlo.plan import Plan
from sim.montecarlo.statistics.verdicts import Thresholds, Verdict
from sim.montecarlo.table import stored_table
from sim.report.findings import ExitStatus, Findings, Item
from sim.report.style import Plot
from sim.report.sweep import Sweep
from sim.report.sweep_figure import check_plot
from sim.report.words import chance, counted, number, percent
from sim.runtime.store import open_store
from sim.studies.shared.setups import setup_labels
from sim.studies.validate import figures, theorems
from sim.studies.validate.comparison import (
    comparison_items,
    comparison_lead,
    comparison_text,
    last_rounds,
    one_for_each_error,
    whose,
)
from sim.studies.validate.simulate import failure_warning
from sim.studies.validate.sweep import is_judged, sweep_of
from sim.support.lists import names

# The keys that do not tell one setup from another, or that are tried last.
_NOT_SETUP = {
    "r", "sigma2", "mu_e", "method", "method_settings", "judged", "aggregate", "player", "n", "replicates", "cell",
    "round", "delta",
}  # fmt: skip
_MOST_REASONS = 5
_OF_ROWS = {verdict: verdict.value for verdict in Verdict} | {Verdict.NO_THEORY: "with no theory"}


def check_columns(plan: Plan, plot: Plot) -> None:
    """Refuse, before any work, a figure of columns that the table will not have."""
    if plot.is_given:
        with open_store(None) as nothing:
            check_plot(sweep_of(stored_table(plan, nothing)), plot)


def validation_findings(table: pd.DataFrame, thresholds: Thresholds, swept: Collection[str] = ()) -> Findings:
    sweep = sweep_of(table, swept)
    rows = _with_setups(table, sweep)
    # A rate has no verdict.
    judged = rows[~is_judged(rows, Relation.RATE)]
    verdicts = {verdict: int((judged["verdict"] == verdict.value).sum()) for verdict in Verdict}
    summary = {
        "verdicts": {verdict.value: count for verdict, count in verdicts.items()},
        "rows": len(table),
        "cells": table["cell"].nunique(),
        "alpha": thresholds.alpha,
        "tolerance": thresholds.tolerance,
        "largest_z": figures.misses(figures.tested(rows)).max(),
        "failed_fits": table["failed"].sum(),
        "unconverged_fits": table["unconverged"].sum(),
    }
    brief = _by_method(rows)
    unit = "player" if "player" in table else "mean over the players"
    caption = f"The number of rows with each verdict. A row is one {unit} under one method in one cell."
    items = [Item("verdicts", "Verdicts", caption, brief, leads="comparison" not in rows)]
    text = list(_text(judged, verdicts, thresholds)) if len(judged) else []
    if "judged" in rows:
        text[1:1] = theorems.bound_text(rows)
    if "rate_constant" in rows:
        fits = theorems.exponents(sweep)
        text += theorems.rate_text(table, fits)
        items += theorems.rate_items(table, fits)
    text += [*theorems.parts_text(rows), *_gap_text(sweep)]
    false_parts = list(theorems.parts_that_disagree(rows))
    disagrees = bool(verdicts[Verdict.DISAGREE] or false_parts)
    place = 1 if verdicts[Verdict.DISAGREE] else 0
    text[place:place] = false_parts
    text = text or [f"No row could be judged against the theory: {rows['reason'].iloc[0]}."]
    if "comparison" in rows:
        gains = figures.gain_figures(sweep)
        items[:0] = [*(replace(item, leads=True) for item in gains), *comparison_items(rows)]
        text += comparison_text(rows, thresholds.alpha)
        # One who names a baseline asks which method is better.
        if not disagrees:
            text.insert(0, comparison_lead(rows))
        summary["comparisons"] = one_for_each_error(rows)["comparison"].value_counts().to_dict()
    items += [*theorems.measure_items(rows), *figures.validation_items(rows, sweep)]
    findings = Findings("Measured error against the theory", text, table, summary, items, brief, list(_warnings(rows)))
    if words := failure_warning(table):
        findings.warn(words, alert=True)
    if disagrees:
        findings.status = ExitStatus.DISAGREES
        findings.alarm = True
    return findings


def _with_setups(table: pd.DataFrame, sweep: Sweep) -> pd.DataFrame:
    """The table with a `setup` label for each cell, and a method's settings in its name if they vary."""
    cells = table.drop_duplicates("cell").set_index("cell")
    of_methods = tuple(f"{name}." for name in table["method"].unique())
    keys = [key for key in sweep.keys if key not in _NOT_SETUP and not key.startswith(of_methods)]
    labels = setup_labels(cells, keys)
    method, settings = table["method"], table["method_settings"]
    has_several = settings.groupby(method).transform("nunique") > 1
    named = method.where(~has_several, (method + " " + settings).str.strip())
    return table.assign(setup=table["cell"].map(labels), method=named)


def _by_method(rows: pd.DataFrame) -> pd.DataFrame:
    """The count of each verdict for each task, method and theorem; and with one cell, the mean error at the end."""
    has_verdict = ~is_judged(rows, Relation.RATE)
    marks = {verdict.value: has_verdict & (rows["verdict"] == verdict.value) for verdict in Verdict}
    error = last_rounds(rows)["measured"].mask(is_judged(rows, Relation.TAIL))
    keys = [key for key in ("task", "method", "judged") if key in rows]
    groups = rows.assign(**marks, size=figures.misses(rows), measured=error).groupby(keys, sort=False)
    brief = groups[list(marks)].sum()
    brief["largest |z|"] = groups["size"].max().round(2)
    if rows["cell"].nunique() == 1:
        brief["mean error"] = groups["measured"].mean()
    return brief.reset_index()


def _worst_text(row: pd.Series) -> str:
    where = f"{row['setup']}, r = {number(row['r'])}"
    if pd.notna(row.get("round")):
        where += f", round {row['round']:.0f}"
    if row.get("judged") == Relation.TAIL:
        miss = f"{percent(row['measured'])} of its losses are above the tail bound, which allows {chance(row['delta'])}"
    else:
        miss = (
            f"measured {number(row['measured'])}, {theorems.bound_name(row)} {number(row['theory'])}, "
            f"{abs(row['z']):.1f} standard errors apart"
        )
    return f"The worst is {whose(row)} under {row['method']} ({where}): {miss}."


def _text(rows: pd.DataFrame, verdicts: dict[Verdict, int], thresholds: Thresholds) -> Iterator[str]:
    cells = counted(rows["cell"].nunique(), "cell")
    if verdicts[Verdict.AGREE] == len(rows):
        lead = f"The measurements agree with the theory in every row ({len(rows):,} in {cells})."
        exact = rows[is_judged(rows, Relation.EQUAL)]
        if len(exact):
            lead += (
                f" The largest miss{'' if len(exact) == len(rows) else ' of an exact formula'} is "
                f"{figures.misses(exact).max():.2f} standard errors, which chance explains "
                f"(alpha = {thresholds.alpha:g})."
            )
        yield lead
        return
    counts = names([f"{count:,} {_OF_ROWS[verdict]}" for verdict, count in verdicts.items() if count])
    if verdicts[Verdict.DISAGREE]:
        worst = rows.loc[rows.loc[rows["verdict"] == Verdict.DISAGREE, "z"].abs().idxmax()]
        yield f"The measurements DISAGREE with the theory: {counts}, in {cells}. {_worst_text(worst)}"
    elif verdicts[Verdict.AGREE]:
        yield f"No row disagrees with the theory: {counts}, in {cells}."
    else:
        yield f"No row could be judged against the theory: {counts}, in {cells}."
    unjudged = rows[rows["verdict"].isin([Verdict.INCONCLUSIVE, Verdict.NO_THEORY]) & (rows["replicates"] > 0)]
    for (verdict, reason), count in unjudged.groupby(["verdict", "reason"]).size().nlargest(_MOST_REASONS).items():
        yield f"{counted(count, 'row')} {_OF_ROWS[Verdict(verdict)]}: {reason}."


def _gap_text(sweep: Sweep) -> Iterator[str]:
    gaps = sweep.having("formula_gap").table["formula_gap"]
    if len(gaps) and "formula_gap" in sweep.measures:
        yield (
            f"Where the papers' formula does not apply, the measured error is from {gaps.min():+.1f}% to "
            f"{gaps.max():+.1f}% off it."
        )


def _warnings(rows: pd.DataFrame) -> Iterator[str]:
    if "quantile_reason" in rows:
        reasons = rows.loc[rows["quantile_reason"].fillna("") != "", "quantile_reason"]
        yield (
            f"in {counted(len(reasons), 'row')}, a quantile is left empty, as the replicates are too few to reach it "
            f"(column `quantile_reason`). {max(reasons, key=len)}"
        )
    unconverged = int((rows["unconverged"] > 0).sum())
    if unconverged:
        share = (rows["unconverged"] / rows["replicates"]).max()
        yield (
            f"in {counted(unconverged, 'row')}, for up to {share:.2%} of the replicates, a fit did not converge; "
            "those replicates are kept in the row's mean (column `unconverged`). If FedAvg diverges, lower its "
            "learning_rate."
        )
    if "precise" in rows:
        short = rows.loc[~rows["precise"] & (rows["replicates"] > 0), "cell"].nunique()
        if short:
            yield (
                f"{counted(short, 'cell')} did not reach the precision within the cap on replicates (column "
                "`precise`). Raise the cap with replicates=, and name the same out."
            )
    if (rows["task"] == "logistic").any() and rows["r"].nunique() > rows["sigma2"].nunique():
        yield "logistic labels carry their own noise, so r and mu_e change nothing there. Sweep sigma2."
