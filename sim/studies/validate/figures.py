"""A `validate` table in words and figures."""

import numpy as np
import pandas as pd

from sim.montecarlo.simulate import failure_warning
from sim.montecarlo.statistics.verdicts import Thresholds, Verdict
from sim.report.findings import MOST_ROWS, Chart, Findings, Item, Layer
from sim.report.words import counted, number
from sim.studies.shared.setups import R_LABEL, first_panels, setup_labels, with_smallest
from sim.studies.validate.comparison import comparison_items, comparison_text

VERDICTS = [verdict.value for verdict in Verdict]
_MOST_POINTS = 5000
_NOT_SETUP = {
    "r", "sigma2", "mu_e", "method", "method_settings", "player", "n", "measured", "se", "theory", "z", "verdict",
    "reason", "cell", "standard", "failed", "unconverged", "precise", "replicates", "partition", "departures",
    "used", "diff", "diff_se", "harmed", "pairs", "comparison",
}  # fmt: skip
_ROW = ["setup", "r", "method", "player", "n"]


def validation_findings(table: pd.DataFrame, thresholds: Thresholds) -> Findings:
    rows = with_setups(table)
    verdicts = {name: int((table["verdict"] == name).sum()) for name in VERDICTS}
    tested = rows[rows["verdict"].isin(["agree", "disagree"])]
    summary = {
        "verdicts": verdicts,
        "rows": len(table),
        "cells": table["cell"].nunique(),
        "alpha": thresholds.alpha,
        "tolerance": thresholds.tolerance,
        "largest_z": tested["z"].abs().max(),
        "failed_fits": table["failed"].sum(),
        "unconverged_fits": table["unconverged"].sum(),
    }
    brief = _by_method(rows)
    measured = rows[(rows["measured"] > 0) & np.isfinite(rows["measured"])]
    items = [
        Item(
            "verdicts",
            "Verdicts",
            "The number of rows with each verdict. A row is one player under one method in one cell.",
            brief,
        )
    ]
    items += [
        item
        for make in (_error_curves, _against_theory, _z_spread, _formula_gap)
        if len(measured) and (item := make(measured))
    ]
    text = _text(rows, verdicts, thresholds)
    if "comparison" in rows:
        items[1:1] = comparison_items(rows)
        text += comparison_text(rows, thresholds.alpha)
        summary["comparisons"] = rows["comparison"].value_counts().to_dict()
    items.append(_rows(rows))
    title = "Measured error against the theory"
    findings = Findings(title, text, table, summary, items, brief, _warnings(rows), alarm=bool(verdicts["disagree"]))
    findings.warn(*filter(None, [failure_warning(table)]), alert=True)
    return findings


def with_setups(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a `setup` label for each cell, and a method's settings in its name if they vary."""
    cells = table.drop_duplicates("cell").set_index("cell")
    columns = [
        "task",
        "profile",
        *(name for name in cells if name not in _NOT_SETUP and not name.startswith("quantile_")),
        "departures",
        "partition",
    ]
    method, settings = table["method"], table["method_settings"]
    several = settings.groupby(method).transform("nunique") > 1
    return table.assign(
        setup=table["cell"].map(setup_labels(cells, columns)),
        method=method.where(~several, (method + " " + settings).str.strip()),
    )


def _text(rows: pd.DataFrame, verdicts: dict[str, int], thresholds: Thresholds) -> list[str]:
    total, cells = len(rows), counted(rows["cell"].nunique(), "cell")
    if verdicts["agree"] == total:
        return [
            f"The measurements agree with the theory in every row ({total:,} in {cells}). The largest |z| is "
            f"{rows['z'].abs().max():.2f}, within chance at alpha = {thresholds.alpha:g}."
        ]
    counts = ", ".join(f"{count:,} {name}" for name, count in verdicts.items() if count)
    if verdicts["disagree"]:
        worst = rows.loc[rows.loc[rows["verdict"] == "disagree", "z"].abs().idxmax()]
        text = [
            f"The measurements DISAGREE with the theory: {counts}, in {cells}.",
            f"The worst is player {worst['player']} under {worst['method']} ({worst['setup']}, r = "
            f"{number(worst['r'])}): measured {worst['measured']:.5g}, theory {worst['theory']:.5g}, "
            f"z = {worst['z']:.1f}.",
        ]
    else:
        lead = "No row disagrees with the theory" if verdicts["agree"] else "No row could be judged against the theory"
        text = [f"{lead}: {counts}, in {cells}."]
    open_rows = rows[rows["verdict"].isin(["inconclusive", "no_theory"]) & (rows["replicates"] > 0)]
    reasons = open_rows.groupby(["verdict", "reason"]).size().nlargest(5)
    text += [f"{counted(count, 'row')} {verdict}: {reason}." for (verdict, reason), count in reasons.items()]
    if len(gap := _gaps(rows)):
        text.append(
            f"Where the papers' formula does not apply, the measured error is from {gap['gap'].min():+.1f}% to "
            f"{gap['gap'].max():+.1f}% off it."
        )
    return text


def _warnings(rows: pd.DataFrame) -> list[str]:
    warnings = []
    if touched := int((rows["unconverged"] > 0).sum()):
        warnings.append(
            f"in {counted(touched, 'row')}, for up to {(rows['unconverged'] / rows['replicates']).max():.2%} of the "
            "replicates, a fit did not converge; those replicates are kept in the row's mean (column `unconverged`)."
        )
    if "precise" in rows and (short := rows.loc[~rows["precise"] & (rows["replicates"] > 0), "cell"].nunique()):
        warnings.append(
            f"{counted(short, 'cell')} did not reach the precision within the cap on replicates (column `precise`). "
            "Raise the cap with replicates=, and name the same out."
        )
    if (rows["task"] == "logistic").any() and rows["r"].nunique() > rows["sigma2"].nunique():
        warnings.append("logistic labels carry their own noise, so r and mu_e change nothing there. Sweep sigma2.")
    return warnings


def _by_method(rows: pd.DataFrame) -> pd.DataFrame:
    marks = {name: rows["verdict"] == name for name in VERDICTS}
    groups = rows.assign(**marks, size=rows["z"].abs()).groupby(["task", "method"], sort=False)
    means = {"mean error": groups["measured"].mean()} if rows["cell"].nunique() == 1 else {}
    return groups[list(VERDICTS)].sum().assign(**{"largest |z|": groups["size"].max().round(2)}, **means).reset_index()


def error_layers(x: str, data: pd.DataFrame) -> list[Layer]:
    """The theory as lines, and measurements as points. Without a theory, dashes join the points."""
    return [
        Layer("line", x, "theory", "method", label="theory" if data["theory"].notna().any() else ""),
        Layer("line", x, "joined", "method", dashed=True),
        Layer("points", x, "measured", "method", "se", "± 2 standard errors"),
    ]


def error_data(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[[*_ROW, "task", "profile", "sizes", "measured", "se", "theory"]].assign(
        joined=rows["measured"].where(rows["theory"].isna())
    )


def marks_caption(data: pd.DataFrame) -> str:
    """What the points and lines of `error_layers` are."""
    known = data["theory"].notna()
    if not known.any():
        return "Points are measured. No closed form covers them, so dashes only join them."
    return "Points are measured, and solid lines are the theory." + " Dashes join points that have none." * (
        not known.all()
    )


def _error_curves(rows: pd.DataFrame) -> Item:
    finite = rows[np.isfinite(rows["r"])]
    if finite["r"].nunique() > 1:
        data, note = with_smallest(finite, error_data)
        chart = Chart(R_LABEL, "error", error_layers("r", data), "xy", "setup", focus="smallest")
        return Item("error_vs_r", "Error against r", marks_caption(data) + note, data, chart)
    rows = rows.assign(setup=rows["setup"] + ", r = " + rows["r"].map(number))
    data, note = first_panels(error_data(rows))
    data = _thinned(data)
    chart = Chart("player's size n (records)", "error", error_layers("n", data), "xy", "setup")
    caption = f"{marks_caption(data)} Give r a list of values to see the error against r."
    return Item("error_vs_size", "Error against size", caption + note, data, chart)


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if len(rows) <= _MOST_POINTS else rows.sample(_MOST_POINTS, random_state=0).sort_index()


def _against_theory(rows: pd.DataFrame) -> Item | None:
    covered = rows.dropna(subset="theory")
    data = pd.concat([_thinned(covered), _thinned(covered[covered["verdict"] == "disagree"])])
    data = data.loc[~data.index.duplicated(), [*_ROW, "measured", "se", "theory"]]
    layers = [
        Layer("line", "theory", "theory", label="measured = theory"),
        Layer("points", "theory", "measured", "method", "se"),
    ]
    caption = "One point for each row with a closed form" + (", sampled." if len(data) < len(covered) else ".")
    chart = Chart("error by the theory", "measured error", layers, "xy")
    return Item("measured_vs_theory", "Measured against theory", caption, data, chart) if len(data) else None


def _z_spread(rows: pd.DataFrame) -> Item | None:
    z = rows.loc[rows["verdict"].isin(["agree", "disagree"]), "z"].to_numpy()
    if not len(z):
        return None
    edges = np.arange(-6.25, 6.3, 0.5)
    middle, fine = edges[:-1] + 0.25, np.linspace(-6, 6, 121)
    bars = pd.DataFrame({"z": middle, "rows": np.histogram(z.clip(-6, 6), edges)[0]})
    curve = pd.DataFrame({"z": fine, "expected": len(z) * 0.5 * np.exp(-(fine**2) / 2) / np.sqrt(2 * np.pi)})
    layers = [Layer("bars", "z", "rows", label="measured"), Layer("line", "z", "expected", label="standard normal")]
    caption = (
        f"If the theory holds, z is standard normal. Here its mean is {z.mean():.2f} and its spread {z.std():.2f}. "
        "The rows of a cell share their draws, so a few cells give a lumpy picture. Values beyond ±6 are drawn at ±6."
    )
    chart = Chart("z = (measured − theory) / standard error", "rows", layers)
    return Item("z_spread", "The spread of z", caption, pd.concat([bars, curve], ignore_index=True), chart)


def _gaps(rows: pd.DataFrame) -> pd.DataFrame:
    off = rows[(rows["standard"] != rows["theory"]) & rows["standard"].notna() & rows["measured"].notna()]
    return off[[*_ROW, "measured", "standard"]].assign(
        gap=100 * (off["measured"] / off["standard"] - 1), gap_se=100 * off["se"] / off["standard"], zero=0.0
    )


def _formula_gap(rows: pd.DataFrame) -> Item | None:
    gaps = _gaps(rows)
    data, note = first_panels(gaps.assign(setup=gaps["setup"] + ", r = " + gaps["r"].map(number).astype(str)))
    layers = [Layer("points", "n", "gap", "method", "gap_se"), Layer("level", "n", "zero", label="the papers' formula")]
    chart = Chart("player's size n (records)", "measured error above the formula (%)", layers, "x", "setup")
    caption = (
        "These rows are outside the papers' assumptions. Each point, ± 2 se, shows how far the standard formula for "
        "the nearest method of the papers is off."
    )
    return (
        Item("formula_gap", "How far the standard formula is off", caption + note, _thinned(data), chart)
        if len(data)
        else None
    )


def _rows(rows: pd.DataFrame) -> Item:
    """Failed cells come first, then what disagrees; then the largest |z|, which the headline may cite."""
    rank = (rows["verdict"] != "disagree").astype(int).where(rows["replicates"] > 0, -1)
    order = pd.DataFrame({"rank": rank, "size": -rows["z"].abs()}).sort_values(["rank", "size"], kind="stable")
    extra = [name for name in rows if name.startswith("quantile_") or name == "used"]
    shown = rows.loc[
        order.index[:MOST_ROWS], [*_ROW, "replicates", "measured", "se", "theory", "z", "verdict", *extra, "reason"]
    ]
    cut = f" These are {MOST_ROWS:,} of {len(rows):,}, and results.csv has them all." * (len(rows) > MOST_ROWS)
    return Item("rows", "Rows", "Any row that failed or disagrees comes first, and then the largest |z|." + cut, shown)
