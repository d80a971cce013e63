"""Methods against a baseline: who gains, who loses and how often."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.report.findings import MOST_PANELS, MOST_ROWS, Chart, Item, Layer, Mark
from sim.report.words import chance, counted, number, percent
from sim.studies.shared.error_curves import ROW_LABELS
from sim.studies.shared.setups import R_LABEL, SIZE_LABEL, first_panels, with_smallest
from sim.support.lists import names
from sim.theory.paired import Comparison

_COLUMNS = [*ROW_LABELS, "gain", "diff", "diff_se", "harmed", "comparison"]
_MOST_METHODS_IN_WORDS = 8
_MOST_SENTENCES = 3
_MOST_PLAYERS_DRAWN = 6
# Past this loss, in per cent, the gains would be flattened on an even scale.
_HUGE_LOSS = 100
_OUTCOMES = {
    Comparison.BETTER: "better",
    Comparison.WORSE: "worse",
    Comparison.SAME: "the same",
    Comparison.UNKNOWN: "too close to call",
}


def _gains(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of the methods that differ from the baseline, with the gain in per cent; and the baseline's name."""
    is_baseline = (rows["comparison"] == Comparison.SAME).groupby(rows["method"], sort=False).all()
    others = rows[~rows["method"].map(is_baseline).astype(bool) & rows["diff"].notna()]
    base = others["measured"] - others["diff"]
    gains = others.assign(gain=-100 * others["diff"] / base, gain_se=100 * others["diff_se"] / base, zero=0.0)
    return gains, " and ".join(is_baseline.index[is_baseline]) or "the baseline"


def comparison_lead(rows: pd.DataFrame) -> str:
    """Whom each method helps and harms, in at most three sentences. Methods with one outcome share a sentence."""
    gains, baseline = _gains(rows)
    if gains.empty:
        return "Every method has the same losses as the baseline."
    by_outcome: dict[str, list[str]] = {}
    for method, own in gains.groupby("method", sort=False):
        by_outcome.setdefault(_outcome(own), []).append(method)
    sentences = [
        f"{names(methods)} {'is' if len(methods) == 1 else 'are'} {outcome}" for outcome, methods in by_outcome.items()
    ]
    if len(sentences) > _MOST_SENTENCES:
        best = gains.groupby("method", sort=False)["gain"].mean().idxmax()
        own = _outcome(gains[gains["method"] == best])
        return f"Against {baseline}, {best} gains most on average: it is {own}. The other methods follow."
    return " ".join(f"Against {baseline}, {sentence}." for sentence in sentences)


def _outcome(gains: pd.DataFrame) -> str:
    has_one_cell = gains["cell"].nunique() == 1
    parts = []
    counts = []
    for comparison, words in _OUTCOMES.items():
        players = list(gains.loc[gains["comparison"] == comparison, "player"])
        if len(players) == len(gains):
            parts.append(f"{words} for every player" + ("" if has_one_cell else " in every setting"))
        elif players and has_one_cell:
            parts.append(f"{words} for {'player' if len(players) == 1 else 'players'} {names(players, 5)}")
        elif players:
            counts.append(f"{words} in {len(players):,}")
    if counts:
        return f"{names(counts)} of the {len(gains):,} cases of a player in a setting"
    return "; ".join(parts)


def comparison_text(rows: pd.DataFrame, alpha: float) -> Iterator[str]:
    gains, baseline = _gains(rows)
    if gains.empty:
        return
    yield (
        f"Each method is compared with {baseline} on the same draws. The "
        f"chance that any case is wrongly called better or worse is at most {chance(alpha)}."
    )
    several_cells = rows["cell"].nunique() > 1
    for method, own in list(gains.groupby("method", sort=False))[:_MOST_METHODS_IN_WORDS]:
        yield " ".join(_method_text(method, own, several_cells))


def _method_text(method: str, gains: pd.DataFrame, several_cells: bool) -> Iterator[str]:
    counts = gains["comparison"].value_counts()
    yield f"{method} is " + ", ".join(f"{name} in {counted(count, 'case')}" for name, count in counts.items()) + "."
    for comparison, verb in ((Comparison.BETTER, "gains"), (Comparison.WORSE, "loses")):
        decided = gains[gains["comparison"] == comparison]
        if len(decided):
            row = decided.loc[decided["gain"].abs().idxmax()]
            where = f", {row['setup']}, r = {number(row['r'])}" if several_cells else ""
            yield (
                f"Player {row['player']} (n = {row['n']:,}{where}) {verb} most, {percent(abs(row['gain']) / 100)} of "
                f"its error, and is harmed in {percent(row['harmed'])} of replicates."
            )


def comparison_items(rows: pd.DataFrame) -> Iterator[Item]:
    gains, baseline = _gains(rows)
    if gains.empty:
        return
    yield _gain_figure(gains, baseline)
    largest = gains.assign(size=-gains["gain"].abs()).sort_values("size", kind="stable").head(MOST_ROWS).sort_index()
    caption = (
        "A gain is the share of its error that a player saves. It is harmed in a replicate where its loss is higher."
    )
    if len(gains) > MOST_ROWS:
        caption += f" These are the {MOST_ROWS:,} largest changes; results.csv has all."
    shown = [*ROW_LABELS, "comparison", "gain", "harmed"]
    yield Item("comparisons", "Who gains, who loses, and how often", caption, largest[_COLUMNS], columns=shown)


def _gain_figure(gains: pd.DataFrame, baseline: str) -> Item:
    label = f"gain over {baseline} (%)"
    caption = f"The share of its error under {baseline} that a player saves. Below 0 it loses."
    is_squeezed = bool(gains["gain"].min() < -_HUGE_LOSS)
    if is_squeezed:
        caption += " Beyond ±10% the scale is logarithmic, so that large losses do not flatten the gains."
    finite = gains[np.isfinite(gains["r"])]
    if finite["r"].nunique() <= 1:
        data, note = first_panels(_gain_data(gains))
        chart = Chart(SIZE_LABEL, label, _gain_layers("n"), "x", "setup", squeezed=is_squeezed)
        return Item("gain_vs_size", "The gain against size", caption + note, data, chart, leads=True)
    data, _ = with_smallest(finite, _gain_data)
    data["drawn"] = _spread_of_players(data)
    every, drawn = (len(rows[["setup", "player"]].drop_duplicates()) for rows in (finite, data[data["drawn"]]))
    if drawn < every:
        caption += f" {drawn} of the {every:,} players over all setups are drawn, the smallest among them."
    chart = Chart(
        R_LABEL, label, _gain_layers("r"), "x", "setup", focus="smallest", wider="drawn", squeezed=is_squeezed
    )
    return Item("gain_vs_r", "The gain against r", caption, data, chart, leads=True)


def _spread_of_players(data: pd.DataFrame) -> pd.Series:
    """Marks the rows of as many players as there are panels for, from each setup's smallest to its largest."""
    setups = data["setup"].unique()[: MOST_PANELS // 2]
    each = min(MOST_PANELS // len(setups), _MOST_PLAYERS_DRAWN)
    is_drawn = pd.Series(False, index=data.index)
    for setup in setups:
        is_own = data["setup"] == setup
        players = data[is_own].sort_values("n", kind="stable")["player"].unique()
        chosen = players[np.linspace(0, len(players) - 1, each).round().astype(int)]
        is_drawn |= is_own & data["player"].isin(chosen)
    return is_drawn


def _gain_data(gains: pd.DataFrame) -> pd.DataFrame:
    return gains[[*_COLUMNS, "task", "profile", "sizes", "gain_se", "zero"]]


def _gain_layers(x: str) -> list[Layer]:
    return [
        Layer(Mark.LEVEL, x, "zero", label="no gain"),
        Layer(Mark.LINE, x, "gain", "method", dashed=True),
        Layer(Mark.POINTS, x, "gain", "method", "gain_se", "± 2 standard errors"),
    ]
