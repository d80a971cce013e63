"""Methods against a baseline: who gains, who loses and how often."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.model.method import Relation
from sim.report.findings import MOST_ROWS, Item
from sim.report.words import chance, counted, number, percent
from sim.support.lists import names
from sim.theory.paired import Comparison

_MOST_METHODS_IN_WORDS = 8
_MOST_SENTENCES = 3
_ROUNDING = 1e-12
_OUTCOMES = {
    Comparison.BETTER: "better",
    Comparison.WORSE: "worse",
    Comparison.SAME: "the same",
    Comparison.UNKNOWN: "undecided",
}


def row_labels(rows: pd.DataFrame) -> list[str]:
    """The columns that say whose a row is."""
    return [name for name in ("setup", "r", "method", "round", "aggregate", "player", "n") if name in rows]


def error_keys(rows: pd.DataFrame) -> list[str]:
    """The columns in which the rows of several theorems about one error agree."""
    return [name for name in ("cell", "method", "method_settings", "round", "aggregate", "player") if name in rows]


def one_for_each_error(rows: pd.DataFrame) -> pd.DataFrame:
    """A tail bound's row is about a share of the replicates, and the other theorems' repeat one error."""
    if "judged" not in rows:
        return rows
    return rows[rows["judged"] != Relation.TAIL].drop_duplicates(error_keys(rows))


def last_rounds(rows: pd.DataFrame) -> pd.DataFrame:
    if "round" not in rows:
        return rows
    last = rows.groupby(["cell", "method", "method_settings"])["round"].transform("max")
    return rows[rows["round"].isna() | (rows["round"] == last)]


def whose(row: pd.Series) -> str:
    return f"player {row['player']}" if "player" in row else _mean_called(row["aggregate"])


def _mean_called(aggregate: str) -> str:
    return f"the {aggregate} mean" if aggregate in ("weighted", "unweighted") else f"the mean weighted by {aggregate}"


def _is_baseline(table: pd.DataFrame) -> pd.Series:
    """Whether a row's method has the baseline's losses wherever it was measured."""
    is_same = (table["comparison"] == Comparison.SAME) | table["diff"].isna()
    return is_same.groupby([table["method"], table["method_settings"]]).transform("all")


def baseline_name(table: pd.DataFrame) -> str:
    rows = last_rounds(table)
    return " and ".join(rows.loc[_is_baseline(rows) & rows["diff"].notna(), "method"].unique()) or "the baseline"


def gain_columns(table: pd.DataFrame, theory: pd.Series) -> dict[str, pd.Series]:
    """The share of the baseline's error b that a method with the error m saves, in per cent: 100·(1 − ρ), ρ = m/b.

    Both are measured, on the same draws, so b²·var ρ = ρ·var(m − b) + (1 − ρ)·(var m − ρ·var b).
    """
    unit = [table["cell"], table["player" if "player" in table else "aggregate"]]
    is_same = table["comparison"] == Comparison.SAME
    base_se, base_theory = (each.where(is_same).groupby(unit).transform("first") for each in (table["se"], theory))
    # No share can be taken of an error of 0, which the subtraction gives only up to rounding.
    base = table["measured"] - table["diff"]
    base = base.where(base > _ROUNDING * table["measured"])
    ratio = table["measured"] / base
    variance = ratio * table["diff_se"] ** 2 + (1 - ratio) * (table["se"] ** 2 - ratio * base_se**2)
    return {
        "_is_compared": ~_is_baseline(table) & (table.get("judged") != Relation.TAIL),
        "gain": 0.0 - 100 * table["diff"] / base,
        "gain_se": 100 * np.sqrt(variance.clip(lower=0)) / base,
        "gain_theory": 100 * (1 - theory / base_theory.where(base_theory > 0)),
    }


def _gains(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of the methods that differ from the baseline, with their gains; and the baseline's name."""
    errors = one_for_each_error(rows)
    gains = errors.assign(**gain_columns(errors, errors["theory"]))
    return gains[gains["_is_compared"] & gains["diff"].notna()], baseline_name(rows)


def comparison_lead(rows: pd.DataFrame) -> str:
    """Whom each method helps and harms, in at most three sentences. Methods with one outcome share a sentence."""
    gains, baseline = _gains(last_rounds(rows))
    if "round" in rows:
        baseline += ", after the last round"
    if gains.empty:
        return "Every method has the same losses as the baseline."
    by_outcome: dict[str, list[str]] = {}
    for method, own in gains.groupby("method", sort=False):
        by_outcome.setdefault(_outcome(own), []).append(method)
    sentences = [
        f"{names(methods)} {'is' if len(methods) == 1 else 'are'} {outcome}" for outcome, methods in by_outcome.items()
    ]
    if len(sentences) > _MOST_SENTENCES:
        best = gains.groupby("method", sort=False)["gain"].mean().fillna(-np.inf).idxmax()
        own = _outcome(gains[gains["method"] == best])
        return f"Against {baseline}, {best} gains most on average: it is {own}. The other methods follow."
    return " ".join(f"Against {baseline}, {sentence}." for sentence in sentences)


def _outcome(gains: pd.DataFrame) -> str:
    has_one_cell = gains["cell"].nunique() == 1
    parts = []
    counts = []
    for comparison, words in _OUTCOMES.items():
        own = gains[gains["comparison"] == comparison]
        if len(own) == len(gains):
            parts.append(f"{words} for {_who(own, is_all=True)}" + ("" if has_one_cell else " in every setting"))
        elif len(own) and has_one_cell:
            parts.append(f"{words} for {_who(own, is_all=False)}")
        elif len(own):
            counts.append(f"{words} in {len(own):,}")
    if counts:
        unit = "a player" if "player" in gains else "a mean over the players"
        return f"{names(counts)} of the {len(gains):,} cases of {unit} in a setting"
    return "; ".join(parts)


def _who(rows: pd.DataFrame, is_all: bool) -> str:
    if "player" not in rows:
        return names([_mean_called(name) for name in rows["aggregate"].unique()])
    if is_all:
        return "every player"
    return f"{'player' if len(rows) == 1 else 'players'} {names(list(rows['player']), 5)}"


def comparison_text(rows: pd.DataFrame, alpha: float) -> Iterator[str]:
    gains, baseline = _gains(last_rounds(rows))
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
        decided = gains[gains["comparison"] == comparison].dropna(subset="gain")
        if len(decided):
            row = decided.loc[decided["gain"].abs().idxmax()]
            details = [f"n = {row['n']:,}"] if "n" in row else []
            details += [row["setup"], f"r = {number(row['r'])}"] if several_cells else []
            who = whose(row) + (f" ({', '.join(details)})" if details else "")
            yield (
                f"{who[0].upper()}{who[1:]} {verb} most, {percent(abs(row['gain']) / 100)} of "
                f"its error, and is harmed in {percent(row['harmed'])} of replicates."
            )


def comparison_items(rows: pd.DataFrame) -> Iterator[Item]:
    gains, _ = _gains(rows)
    if gains.empty:
        return
    largest = gains.assign(size=-gains["gain"].abs()).sort_values("size", kind="stable").head(MOST_ROWS).sort_index()
    caption = (
        "A gain is the share of its error that a player saves. It is harmed in a replicate where its loss is higher."
    )
    if len(gains) > MOST_ROWS:
        caption += f" These are the {MOST_ROWS:,} largest changes; results.csv has all."
    labels = row_labels(rows)
    data = largest[[*labels, "gain", "gain_se", "diff", "diff_se", "harmed", "harmed_se", "comparison"]]
    shown = [*labels, "comparison", "gain", "harmed"]
    yield Item("comparisons", "Who gains, who loses, and how often", caption, data, columns=shown)
