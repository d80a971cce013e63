"""Methods against a baseline: who gains, who loses and how often."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.report.findings import MOST_ROWS, Chart, Item, Layer, Mark
from sim.report.words import counted, number
from sim.studies.shared.error_curves import ROW_LABELS
from sim.studies.shared.setups import R_LABEL, SIZE_LABEL, first_panels, with_smallest
from sim.theory.paired import Comparison

_COLUMNS = [*ROW_LABELS, "gain", "diff", "diff_se", "harmed", "comparison"]
_MOST_METHODS_IN_WORDS = 8


def _gains(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of the methods that differ from the baseline, with the gain in per cent; and the baseline's name."""
    is_baseline = (rows["comparison"] == Comparison.SAME).groupby(rows["method"], sort=False).all()
    others = rows[~rows["method"].map(is_baseline).astype(bool) & rows["diff"].notna()]
    base = others["measured"] - others["diff"]
    gains = others.assign(gain=-100 * others["diff"] / base, gain_se=100 * others["diff_se"] / base, zero=0.0)
    return gains, " and ".join(is_baseline.index[is_baseline]) or "the baseline"


def comparison_text(rows: pd.DataFrame, alpha: float) -> Iterator[str]:
    gains, baseline = _gains(rows)
    if gains.empty:
        yield "Every method has the same losses as the baseline."
        return
    yield f"Against {baseline}, on the same draws and corrected over all rows at alpha = {alpha:g}:"
    several_cells = rows["cell"].nunique() > 1
    for method, own in list(gains.groupby("method", sort=False))[:_MOST_METHODS_IN_WORDS]:
        yield " ".join(_method_text(method, own, several_cells))


def _method_text(method: str, gains: pd.DataFrame, several_cells: bool) -> Iterator[str]:
    counts = gains["comparison"].value_counts()
    yield f"{method} is " + ", ".join(f"{name} in {counted(count, 'row')}" for name, count in counts.items()) + "."
    for comparison, verb in ((Comparison.BETTER, "gains"), (Comparison.WORSE, "loses")):
        decided = gains[gains["comparison"] == comparison]
        if len(decided):
            row = decided.loc[decided["gain"].abs().idxmax()]
            where = f", {row['setup']}, r = {number(row['r'])}" if several_cells else ""
            yield (
                f"Player {row['player']} (n = {row['n']:,}{where}) {verb} most, {number(abs(row['gain']), 3)}% of "
                f"its error, and is harmed in {row['harmed']:.1%} of replicates."
            )


def comparison_items(rows: pd.DataFrame) -> Iterator[Item]:
    gains, baseline = _gains(rows)
    if gains.empty:
        return
    yield _gain_figure(gains, baseline)
    largest = gains.assign(size=-gains["gain"].abs()).sort_values("size", kind="stable").head(MOST_ROWS).sort_index()
    caption = "The gain is in per cent. A player is harmed in a replicate if its loss there is above the baseline's."
    if len(gains) > MOST_ROWS:
        caption += f" These are the {MOST_ROWS:,} largest changes; results.csv has all."
    yield Item("comparisons", "Who gains, who loses, and how often", caption, largest[_COLUMNS])


def _gain_figure(gains: pd.DataFrame, baseline: str) -> Item:
    label = f"gain over {baseline} (%)"
    caption = f"The share of its error under {baseline} that a player saves. The intervals are of paired differences."
    finite = gains[np.isfinite(gains["r"])]
    if finite["r"].nunique() > 1:
        data, note = with_smallest(finite, _gain_data)
        chart = Chart(R_LABEL, label, _gain_layers("r"), "x", "setup", focus="smallest")
        return Item("gain_vs_r", "The gain against r", caption + note, data, chart)
    data, note = first_panels(_gain_data(gains))
    chart = Chart(SIZE_LABEL, label, _gain_layers("n"), "x", "setup")
    return Item("gain_vs_size", "The gain against size", caption + note, data, chart)


def _gain_data(gains: pd.DataFrame) -> pd.DataFrame:
    return gains[[*_COLUMNS, "task", "profile", "sizes", "gain_se", "zero"]]


def _gain_layers(x: str) -> list[Layer]:
    return [
        Layer(Mark.LEVEL, x, "zero", label="no gain"),
        Layer(Mark.LINE, x, "gain", "method", dashed=True),
        Layer(Mark.POINTS, x, "gain", "method", "gain_se", "± 2 standard errors"),
    ]
