"""Methods against a baseline: who gains, who loses and how often."""

import numpy as np
import pandas as pd

from sim.report.findings import MOST_ROWS, Chart, Item, Layer
from sim.report.words import counted, number
from sim.studies.shared.setups import R_LABEL, first_panels, with_smallest

_COLUMNS = ["setup", "r", "method", "player", "n", "gain", "diff", "diff_se", "harmed", "comparison"]


def _gains(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of the methods that differ from the baseline, with the gain in per cent; and the baseline's name."""
    same = (rows["comparison"] == "same").groupby(rows["method"], sort=False).all()
    others = rows[~rows["method"].map(same).astype(bool) & rows["diff"].notna()]
    base = others["measured"] - others["diff"]
    gains = others.assign(gain=-100 * others["diff"] / base, gain_se=100 * others["diff_se"] / base, zero=0.0)
    return gains, " and ".join(same.index[same]) or "the baseline"


def comparison_text(rows: pd.DataFrame, alpha: float) -> list[str]:
    gains, baseline = _gains(rows)
    if gains.empty:
        return ["Every method has the same losses as the baseline."]
    text = [f"Against {baseline}, on the same draws and corrected over all rows at alpha = {alpha:g}:"]
    for method, part in list(gains.groupby("method", sort=False))[:8]:
        counts = part["comparison"].value_counts()
        words = [
            f"{method} is " + ", ".join(f"{name} in {counted(count, 'row')}" for name, count in counts.items()) + "."
        ]
        for verdict, verb in (("better", "gains"), ("worse", "loses")):
            if len(found := part[part["comparison"] == verdict]):
                row = found.loc[found["gain"].abs().idxmax()]
                where = f", {row['setup']}, r = {number(row['r'])}" * (rows["cell"].nunique() > 1)
                words.append(
                    f"Player {row['player']} (n = {row['n']:,}{where}) {verb} most, {number(abs(row['gain']), 3)}% of "
                    f"its error, and is harmed in {row['harmed']:.1%} of replicates."
                )
        text.append(" ".join(words))
    return text


def comparison_items(rows: pd.DataFrame) -> list[Item]:
    gains, baseline = _gains(rows)
    if gains.empty:
        return []

    def columns(part: pd.DataFrame) -> pd.DataFrame:
        return part[[*_COLUMNS, "task", "profile", "sizes", "gain_se", "zero"]]

    finite, label = gains[np.isfinite(gains["r"])], f"gain over {baseline} (%)"
    if against_r := finite["r"].nunique() > 1:
        data, note = with_smallest(finite, columns)
    else:
        data, note = first_panels(columns(gains))
    x = "r" if against_r else "n"
    layers = [
        Layer("level", x, "zero", label="no gain"),
        Layer("line", x, "gain", "method", dashed=True),
        Layer("points", x, "gain", "method", "gain_se", "± 2 standard errors"),
    ]
    chart = Chart(
        R_LABEL if against_r else "player's size n (records)", label, layers, "x", "setup", focus="smallest" * against_r
    )
    caption = f"The share of its error under {baseline} that a player saves. The intervals are of paired differences."
    decided = gains.assign(size=-gains["gain"].abs()).sort_values("size", kind="stable").head(MOST_ROWS).sort_index()
    words = "The gain is in per cent. A player is harmed in a replicate if its loss there is above the baseline's."
    words += f" These are the {MOST_ROWS:,} largest changes; results.csv has all." * (len(gains) > MOST_ROWS)
    return [
        Item(
            "gain_vs_r" if against_r else "gain_vs_size",
            f"The gain against {'r' if against_r else 'size'}",
            caption + note,
            data,
            chart,
        ),
        Item("comparisons", "Who gains, who loses, and how often", words, decided[_COLUMNS]),
    ]
