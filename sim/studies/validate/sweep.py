"""The table of a `validate` run as a sweep: its keys, the columns that follow from it, and their labels."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from sim.model.method import Relation
from sim.montecarlo.statistics.measures import SQUARED_BIAS, VARIANCE
from sim.report.sweep import Level, Measure, Sweep
from sim.studies.shared.sweeps import model_sweep
from sim.studies.validate.comparison import baseline_name, error_keys, gain_columns, last_rounds

PARTS = {SQUARED_BIAS: "squared bias", VARIANCE: "variance"}
OF_THEOREMS = ("judged", "delta")
_PIECE = "_piece"
_HINTS = {
    "gain": "A gain needs a baseline: run it with baseline=local.",
    "error": "The measured error is the column measured.",
    "player": "With aggregate, a row is all players together.",
    "n": "With aggregate, a row is all players together. Sweep profile.size, and name that.",
}


def sweep_of(table: pd.DataFrame, given: Collection[str] = ()) -> Sweep:
    """The table with the columns that follow from it: `gain`, `formula_gap`, `share_of_bound` and `tail_share`."""
    columns = list(table.columns)
    # A plan lays out the settings between these two.
    later = columns[columns.index("cell") + 1 : columns.index("standard")]
    settings = [key for key in ("task", "r", "sigma2", "sizes", "method", "round", "aggregate", *later) if key in table]
    own = own_measures(table)
    # A user's measure keeps its name.
    taken = [name + ending for name in own for ending in ("", "_se", "_theory", "_upper")]
    derived = {name: values for name, values in _derived(table).items() if name not in taken}
    sweep = model_sweep(table.assign(**derived), settings, "measured", given)
    if "judged" in table:
        renamed = {**sweep.vocabulary.renamed, "measured_theory": "measured_theory"}
        sweep = replace(sweep, vocabulary=replace(sweep.vocabulary, renamed=renamed))
    last = ["replicates", *(key for key in ("player", "n") if key in table), *_traits(sweep, later)]
    keys = [*(key for key in sweep.keys if key not in last), *last]
    rows = sweep.table
    if "method_settings" in sweep.swept or any("." in key for key in sweep.swept):
        # A method that lacks a swept setting is the same row at each of its values.
        rows = rows[~pd.Series(sweep.groups([*keys, "measured"]), rows.index).duplicated()]
    sizes = ["sizes"] if "n" in table and sweep.varies("n", ["cell"]) else []
    return replace(
        sweep,
        table=rows,
        keys=[*keys, "cell"],
        series=[*sweep.series, *OF_THEOREMS],
        repeated_over=OF_THEOREMS,
        inner=["n", "player", "method", "aggregate", *sizes, "method_settings", *OF_THEOREMS, "cell"],
        stated=[*sweep.stated, "aggregate", "player", "n"],
        measures={name: measure for name, measure in _measures(table).items() if name not in own},
        hints=_HINTS,
        piece=_PIECE if _PIECE in rows else "",
    )


def _traits(sweep: Sweep, settings: list[str]) -> list[str]:
    """The settings that differ between the players of a cell."""
    of_methods = ("method_settings", "round", *OF_THEOREMS)
    others = [key for key in settings if "." not in key and key not in (*of_methods, "player", "n", "aggregate")]
    return [key for key in others if sweep.varies(key) and sweep.varies(key, ["cell"])]


def own_measures(table: pd.DataFrame) -> list[str]:
    """The columns of a user's measures."""
    results = table.columns[table.columns.get_loc("standard") :]
    return [name for name in results if f"{name}_se" in results and name not in ("diff", "harmed", *PARTS)]


def is_judged(rows: pd.DataFrame, *relations: Relation) -> pd.Series:
    judged = rows["judged"] if "judged" in rows else pd.Series(Relation.EQUAL.value, rows.index)
    return judged.isin([relation.value for relation in relations])


def _derived(table: pd.DataFrame) -> dict[str, pd.Series]:
    is_tail = is_judged(table, Relation.TAIL)
    exact = table["theory"].where(is_judged(table, Relation.EQUAL))
    # A method's first row has its exact theory, if it has one.
    is_first = ~table.duplicated(error_keys(table)) & ~is_tail if "judged" in table else True
    columns = {
        "_is_off": is_first & (table["standard"] != exact) & (table["standard"] > 0) & table["measured"].notna(),
        "formula_gap": 100 * (table["measured"] / table["standard"] - 1),
        "formula_gap_se": 100 * table["se"] / table["standard"],
    }
    if "judged" in table:
        columns |= {"measured_theory": exact, "_is_error": ~is_tail, **_theorem_columns(table)}
    if is_tail.any():
        columns["_is_tail"] = is_tail & table["theory"].notna()
        shares = {"tail_share": "measured", "tail_share_se": "se", "tail_share_upper": "delta"}
        columns |= {name: 100 * table[source].where(is_tail) for name, source in shares.items()}
    if "comparison" in table:
        columns |= gain_columns(table, exact)
    if (pieces := _pieces(table)).nunique() > 1:
        columns[_PIECE] = pieces
    return columns


def _pieces(table: pd.DataFrame) -> pd.Series:
    """A number that changes where a least-squares fit that a row uses passes n = D, at which its error is infinite."""
    has_pole = (table["task"] == "regression") & (table["learner"] == "default") & (table["method"] != "fedavg")
    rows = table[has_pole]
    if rows.empty:
        return pd.Series(0, table.index)
    cells = rows.drop_duplicates("cell").set_index("cell")
    sizes = cells["sizes"].map(_known_sizes)
    # With more players, more may be under D though none has passed it.
    are_alike = sizes.map(len).nunique() == 1
    counted = sizes if are_alike else sizes.map(lambda own: [min(own), max(own)])
    under = {cell: sum(size < dim for size in counted[cell]) for cell, dim in cells["dim"].items()}
    pieces = rows["cell"].map(under)
    if "n" in rows:
        pieces = pieces.where(rows["method"] != "local", 0) + (rows["n"] < rows["dim"])
    totals = rows["cell"].map(cells["sizes"].map(_total_size))
    pieces = pieces.where(rows["method"] != "pooled", (totals < rows["dim"]).astype(int))
    return pieces.reindex(table.index, fill_value=0)


def _known_sizes(label: str) -> list[int]:
    """All of them; or of many players, whose label is "30 players, 5 to 90, total 700", the least and the greatest."""
    numbers = list(map(int, re.findall(r"\d+", label)))
    return numbers if label.startswith("[") else numbers[1:3]


def _total_size(label: str) -> int:
    return sum(_known_sizes(label)) if label.startswith("[") else int(label.rpartition(" ")[2])


def _theorem_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Each error's bounds and rate, in all of its rows."""
    errors = table.groupby(error_keys(table), dropna=False).ngroup()
    formulas = {
        "measured_upper": table["theory"].where(is_judged(table, Relation.AT_MOST)),
        "measured_lower": table["theory"].where(is_judged(table, Relation.AT_LEAST)),
        "measured_rate": table["theory"] * table.get("rate_constant", np.nan),
    }
    columns = {name: own.groupby(errors).transform("first") for name, own in formulas.items() if own.notna().any()}
    return columns | {
        "_is_bound": is_judged(table, Relation.AT_MOST, Relation.AT_LEAST) & table["tightness"].notna(),
        "share_of_bound": 100 * table["tightness"],
        "share_of_bound_se": 100 * table["se"] / table["theory"],
    }


def _measures(table: pd.DataFrame) -> dict[str, Measure]:
    aggregates = table["aggregate"].unique() if "aggregate" in table else []
    error = "error" if not len(aggregates) else "mean error"
    if list(aggregates) in (["weighted"], ["unweighted"]):
        error = f"{aggregates[0]} {error}"
    measures = {
        "measured": Measure(error, only="_is_error", instead=". For a tail bound's rows, write y=tail_share"),
        "tail_share": Measure("losses above the tail bound (%)", "The bound allows the share δ.", only="_is_tail"),
        "formula_gap": Measure(
            "error above the formula (%)",
            "These rows are outside the papers' assumptions. The formula is that of the papers' nearest method.",
            Level(0, "the papers' formula"),
            "_is_off",
        ),
        "share_of_bound": Measure(
            "error as a share of its bound (%)",
            "A bound is tight where a point is on the line. An upper bound is false where one is well above it, and "
            "a lower bound where one is well below.",
            Level(100, "the bound"),
            "_is_bound",
        ),
    }
    if "comparison" in table:
        baseline = baseline_name(table)
        remark = f"A gain is the share of the {error} under {baseline} that is saved. Below 0 it is a loss."
        measures["gain"] = Measure(f"gain over {baseline} (%)", remark, Level(0, "no gain"), "_is_compared")
    return {name: measure._replace(in_percent=name != "measured") for name, measure in measures.items()}


def at_last_round(sweep: Sweep, y: str) -> Sweep:
    if "round" not in sweep.swept:
        return sweep
    measure = sweep.measure(y)
    measures = {**sweep.measures, y: measure._replace(remark=f"{measure.remark} The last round is drawn.".strip())}
    return replace(sweep.with_table(last_rounds(sweep.table).drop(columns="round")), measures=measures)
