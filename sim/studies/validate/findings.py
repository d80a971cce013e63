"""A `validate` table with its summary, words and warnings."""

from collections.abc import Iterator

import pandas as pd

from sim.montecarlo.statistics.verdicts import Thresholds, Verdict
from sim.report.findings import ExitStatus, Findings, Item
from sim.report.words import counted, number
from sim.studies.shared.setups import setup_labels
from sim.studies.validate import figures
from sim.studies.validate.bounds import bound_items, bound_text
from sim.studies.validate.comparison import comparison_items, comparison_lead, comparison_text
from sim.studies.validate.simulate import failure_warning
from sim.support.lists import names

# The columns that do not tell one setup from another, or that are tried last.
_NOT_SETUP = {
    "r", "sigma2", "mu_e", "method", "method_settings", "player", "n", "measured", "se", "theory", "z", "verdict",
    "reason", "cell", "standard", "failed", "unconverged", "precise", "replicates", "partition", "departures",
    "used", "diff", "diff_se", "harmed", "pairs", "comparison", "judged", "tightness",
}  # fmt: skip
_MOST_REASONS = 5
_OF_ROWS = {verdict: verdict.value for verdict in Verdict} | {Verdict.NO_THEORY: "with no theory"}


def validation_findings(table: pd.DataFrame, thresholds: Thresholds) -> Findings:
    rows = _with_setups(table)
    verdicts = {verdict: int((table["verdict"] == verdict.value).sum()) for verdict in Verdict}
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
    caption = "The number of rows with each verdict. A row is one player under one method in one cell."
    items = [Item("verdicts", "Verdicts", caption, brief, leads="comparison" not in rows)]
    text = list(_text(rows, verdicts, thresholds))
    if "tightness" in rows:
        items += bound_items(rows)
        text += bound_text(rows)
    if "comparison" in rows:
        items[:0] = comparison_items(rows)
        text += comparison_text(rows, thresholds.alpha)
        # One who names a baseline asks which method is better.
        if not verdicts[Verdict.DISAGREE]:
            text.insert(0, comparison_lead(rows))
        summary["comparisons"] = rows["comparison"].value_counts().to_dict()
    items += figures.validation_items(rows)
    findings = Findings("Measured error against the theory", text, table, summary, items, brief, list(_warnings(rows)))
    if words := failure_warning(table):
        findings.warn(words, alert=True)
    if verdicts[Verdict.DISAGREE]:
        findings.status = ExitStatus.DISAGREES
        findings.alarm = True
    return findings


def _with_setups(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a `setup` label for each cell, and a method's settings in its name if they vary."""
    cells = table.drop_duplicates("cell").set_index("cell")
    others = [name for name in cells if name not in _NOT_SETUP and not name.startswith("quantile_")]
    labels = setup_labels(cells, ["task", "profile", *others, "departures", "partition"])
    method, settings = table["method"], table["method_settings"]
    has_several = settings.groupby(method).transform("nunique") > 1
    named = method.where(~has_several, (method + " " + settings).str.strip())
    return table.assign(setup=table["cell"].map(labels), method=named)


def _by_method(rows: pd.DataFrame) -> pd.DataFrame:
    """The count of each verdict for each task and method; and with one cell, the mean error."""
    marks = {verdict.value: rows["verdict"] == verdict.value for verdict in Verdict}
    groups = rows.assign(**marks, size=figures.misses(rows)).groupby(["task", "method"], sort=False)
    brief = groups[list(marks)].sum()
    brief["largest |z|"] = groups["size"].max().round(2)
    if rows["cell"].nunique() == 1:
        brief["mean error"] = groups["measured"].mean()
    return brief.reset_index()


def _text(rows: pd.DataFrame, verdicts: dict[Verdict, int], thresholds: Thresholds) -> Iterator[str]:
    cells = counted(rows["cell"].nunique(), "cell")
    if verdicts[Verdict.AGREE] == len(rows):
        yield (
            f"The measurements agree with the theory in every row ({len(rows):,} in {cells}). The largest miss is "
            f"{figures.misses(rows).max():.2f} standard errors, which chance explains (alpha = {thresholds.alpha:g})."
        )
        return
    counts = names([f"{count:,} {_OF_ROWS[verdict]}" for verdict, count in verdicts.items() if count])
    if verdicts[Verdict.DISAGREE]:
        worst = rows.loc[rows.loc[rows["verdict"] == Verdict.DISAGREE, "z"].abs().idxmax()]
        yield (
            f"The measurements DISAGREE with the theory: {counts}, in {cells}. "
            f"The worst is player {worst['player']} under {worst['method']} ({worst['setup']}, r = "
            f"{number(worst['r'])}): measured {number(worst['measured'])}, theory {number(worst['theory'])}, "
            f"{abs(worst['z']):.1f} standard errors apart."
        )
    elif verdicts[Verdict.AGREE]:
        yield f"No row disagrees with the theory: {counts}, in {cells}."
    else:
        yield f"No row could be judged against the theory: {counts}, in {cells}."
    unjudged = rows[rows["verdict"].isin([Verdict.INCONCLUSIVE, Verdict.NO_THEORY]) & (rows["replicates"] > 0)]
    for (verdict, reason), count in unjudged.groupby(["verdict", "reason"]).size().nlargest(_MOST_REASONS).items():
        yield f"{counted(count, 'row')} {_OF_ROWS[Verdict(verdict)]}: {reason}."
    gaps = figures.formula_gaps(rows)["gap"]
    if len(gaps):
        yield (
            f"Where the papers' formula does not apply, the measured error is from {gaps.min():+.1f}% to "
            f"{gaps.max():+.1f}% off it."
        )


def _warnings(rows: pd.DataFrame) -> Iterator[str]:
    unconverged = int((rows["unconverged"] > 0).sum())
    if unconverged:
        share = (rows["unconverged"] / rows["replicates"]).max()
        yield (
            f"in {counted(unconverged, 'row')}, for up to {share:.2%} of the replicates, a fit did not converge; "
            "those replicates are kept in the row's mean (column `unconverged`)."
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
