"""The figures and tables of a `validate` run. `rows` is its table, with a `setup` label for each cell."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sim.model.method import Relation
from sim.montecarlo.statistics.measures import SQUARED_BIAS, VARIANCE
from sim.montecarlo.statistics.verdicts import LEAST_REPLICATES, Verdict
from sim.report.findings import MOST_PANELS, MOST_ROWS, Chart, Item, Layer, Mark
from sim.report.style import Plot
from sim.report.sweep import Level, Measure, Sweep
from sim.report.sweep_figure import figure_if_any
from sim.report.words import counted
from sim.studies.shared.sweeps import model_sweep
from sim.studies.validate.comparison import baseline_name, error_keys, gain_columns, last_rounds, row_labels

PARTS = {SQUARED_BIAS: "squared bias", VARIANCE: "variance"}
_OF_THEOREMS = ("judged", "delta")
_MOST_POINTS = 5000
# Past so many rows, a figure of the smallest players does not keep the others' data.
_MOST_KEPT = 50_000
_MOST_PLAYERS_DRAWN = 6
# How the reason ends where the losses have no variance to speak of, and z is not normal even if the theory holds.
_HEAVY_TAIL = "too heavy a tail for a z test"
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
        series=[*sweep.series, *_OF_THEOREMS],
        repeated_over=_OF_THEOREMS,
        inner=["n", "player", "method", "aggregate", *sizes, "method_settings", *_OF_THEOREMS, "cell"],
        stated=[*sweep.stated, "aggregate", "player", "n"],
        measures={name: measure for name, measure in _measures(table).items() if name not in own},
        hints=_HINTS,
    )


def _traits(sweep: Sweep, settings: list[str]) -> list[str]:
    """The settings that differ between the players of a cell."""
    of_methods = ("method_settings", "round", *_OF_THEOREMS)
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
        "_is_off": is_first & (table["standard"] != exact) & table["standard"].notna() & table["measured"].notna(),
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
    return columns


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
    return measures


def tested(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["verdict"].isin([Verdict.AGREE, Verdict.DISAGREE])]


def misses(rows: pd.DataFrame) -> pd.Series:
    """|z|; but a value on the side that its bound allows is no miss."""
    is_allowed = is_judged(rows, Relation.AT_MOST, Relation.TAIL) & (rows["z"] < 0)
    is_allowed |= is_judged(rows, Relation.AT_LEAST) & (rows["z"] > 0)
    return rows["z"].mask(is_allowed, 0).abs()


def at_last_round(sweep: Sweep, y: str) -> Sweep:
    if "round" not in sweep.swept:
        return sweep
    measure = sweep.measure(y)
    measures = {**sweep.measures, y: measure._replace(remark=f"{measure.remark} The last round is drawn.".strip())}
    return replace(sweep.with_table(last_rounds(sweep.table).drop(columns="round")), measures=measures)


def along_the_sweep(sweep: Sweep, y: str, name: str, title: str) -> list[Item]:
    """The figure of `y` against what was swept. `{}` in its name and title stands for that key."""
    return _along(sweep, y, "round" if "round" in sweep.axes else sweep.x, name, title)


def _along(sweep: Sweep, y: str, x: str, name: str, title: str) -> list[Item]:
    key = "size" if x == "n" else x
    name, title = name.format(key), title.format(key)
    plot = Plot(x, y, average=sweep.seeds(x))
    if x in ("n", "player") or "player" not in sweep.swept:
        return figure_if_any(sweep, plot, name, title)
    if plot.average or len(sweep.table) > _MOST_KEPT:
        return figure_if_any(_of_the_smallest(sweep, y), plot, name, title)
    marked = sweep.with_table(sweep.table.assign(smallest=_is_smallest(sweep.table)))
    return [_focused(item, marked.table, y == "gain") for item in figure_if_any(marked, plot, name, title, ["player"])]


def _is_smallest(rows: pd.DataFrame) -> pd.Series:
    smallest = rows.loc[rows.groupby("cell")["n"].idxmin()].set_index("cell")["player"]
    return rows["player"] == rows["cell"].map(smallest)


def _of_the_smallest(sweep: Sweep, y: str) -> Sweep:
    if "player" not in sweep.swept:
        return sweep
    measure = sweep.measure(y)
    remark = f"{measure.remark} Each setting's smallest player is drawn; aggregate=weighted takes all.".strip()
    measures = {**sweep.measures, y: measure._replace(label=f"{measure.label} of the smallest player", remark=remark)}
    return replace(sweep.with_table(sweep.table[_is_smallest(sweep.table)]), measures=measures)


def _focused(item: Item, rows: pd.DataFrame, is_for_all: bool) -> Item:
    """It keeps every player's data, and draws the smallest's; or if it `is_for_all`, as many as have room."""
    assert item.chart is not None
    data = item.data.assign(smallest=rows["smallest"])
    chart = replace(item.chart, focus="smallest")
    note = " Each setting's smallest player is drawn; aggregate=weighted takes all."
    if is_for_all and data["setup"].nunique() <= MOST_PANELS // 2:
        data["drawn"] = _spread_of_players(data)
        chart = replace(chart, wider="drawn")
        every, drawn = (len(each[["setup", "player"]].drop_duplicates()) for each in (data, data[data["drawn"]]))
        note = f" It shows {drawn} of the {every:,} players, from the smallest up." if drawn < every else ""
    return replace(item, caption=item.caption + note, data=data, chart=chart)


def _spread_of_players(data: pd.DataFrame) -> pd.Series:
    """Marks the rows of as many players as there are panels for, from each setup's smallest to its largest."""
    each = min(MOST_PANELS // data["setup"].nunique(), _MOST_PLAYERS_DRAWN)
    is_drawn = pd.Series(False, index=data.index)
    for setup, own in data.groupby("setup"):
        # Players of one size are drawn once.
        players = own.groupby("player")["n"].mean().drop_duplicates().sort_values().index.to_numpy()
        chosen = players[np.linspace(0, len(players) - 1, each).round().astype(int)]
        is_drawn |= (data["setup"] == setup) & data["player"].isin(chosen)
    return is_drawn


def gain_figures(sweep: Sweep) -> list[Item]:
    return along_the_sweep(sweep, "gain", "gain_vs_{}", "The gain against {}") if "gain" in sweep.measures else []


def _heat_map(sweep: Sweep) -> list[Item]:
    """Of the gain if there is a baseline, and else of the error, over the first two numbers that were swept."""
    value, noun = ("gain", "gain") if "gain" in sweep.measures else ("measured", "error")
    sweep = at_last_round(sweep, value)
    if not sweep.plane:
        return []
    x, y = sweep.plane
    plot = Plot(x, y, value=value, average=sweep.seeds())
    return figure_if_any(_of_the_smallest(sweep, value), plot, f"{noun}_heat_map", f"The {noun} over {x} and {y}")


def _bias_and_variance(sweep: Sweep) -> list[Item]:
    parts = {part: words for part, words in PARTS.items() if f"{part}_verdict" in sweep.table}
    if not parts:
        return []
    errors = sweep.having("measured")
    theorems = errors.table.filter(["measured_upper", "measured_lower", "measured_rate"])
    errors = errors.with_table(errors.table.drop(columns=theorems.columns))
    measure = Measure(f"{errors.measure('measured').label} and its parts", "The error is squared bias plus variance.")
    split = replace(errors.melted(parts | {"measured": "error"}, "part", "amount"), measures={"amount": measure})
    return along_the_sweep(
        replace(split, unlike=[*split.unlike, "method"]), "amount", "bias_variance", "Bias and variance"
    )


def validation_items(rows: pd.DataFrame, sweep: Sweep) -> Iterator[Item]:
    if "round" in sweep.axes:
        yield from along_the_sweep(sweep, "measured", "error_vs_{}", "Error against {}")
    last = at_last_round(sweep, "measured")
    if last.axes or last is sweep:
        for x in dict.fromkeys([last.x, *(["r"] if "r" in last.axes else [])]):
            yield from _along(last, "measured", x, "error_vs_{}", "Error against {}")
    yield from _heat_map(sweep)
    yield from _bias_and_variance(sweep)
    for name in own_measures(rows):
        yield from along_the_sweep(sweep, name, f"{name}_vs_{{}}", f"{name} against {{}}")
    if "share_of_bound" in sweep.table:
        yield from along_the_sweep(sweep, "share_of_bound", "tightness", "How tight is the bound?")
    if "tail_share" in sweep.table:
        yield from along_the_sweep(sweep, "tail_share", "tail_share", "How often the loss passes its tail bound")
    yield from _against_theory(rows)
    yield from _z_spread(rows)
    yield from along_the_sweep(sweep, "formula_gap", "formula_gap", "How far the standard formula is off")
    yield _row_table(rows)


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if len(rows) <= _MOST_POINTS else rows.sample(_MOST_POINTS, random_state=0).sort_index()


def _against_theory(rows: pd.DataFrame) -> Iterator[Item]:
    covered = rows[is_judged(rows, Relation.EQUAL)].dropna(subset=["measured", "theory"])
    covered = covered[np.isfinite(covered["measured"] + covered["theory"])]
    if covered.empty:
        return
    # Thinning must not hide the rows that disagree.
    data = pd.concat([_thinned(covered), _thinned(covered[covered["verdict"] == Verdict.DISAGREE])])
    data = data.loc[~data.index.duplicated(), [*row_labels(rows), "measured", "se", "theory"]]
    layers = [
        Layer(Mark.LINE, "theory", "theory", label="measured = theory"),
        Layer(Mark.POINTS, "theory", "measured", "method", "se"),
    ]
    caption = "One point for each row that has a measurement and a closed form."
    if len(data) < len(covered):
        caption += f" A random {len(data):,} of the {len(covered):,} are drawn."
    is_positive = (data[["measured", "theory"]] > 0).all(axis=None)
    chart = Chart("error by the theory", "measured error", layers, "xy" if is_positive else "")
    yield Item("measured_vs_theory", "Measured against theory", caption, data, chart)


def _z_spread(rows: pd.DataFrame) -> Iterator[Item]:
    """Rows are chosen by what was known before they were measured.

    A high mean comes with a high standard error, and so is often inconclusive. The rest alone would look too low.
    """
    covered = rows[is_judged(rows, Relation.EQUAL) & np.isfinite(rows["z"])]
    is_normal = (covered["replicates"] >= LEAST_REPLICATES) & ~covered["reason"].str.endswith(_HEAVY_TAIL)
    z = covered.loc[is_normal, "z"].to_numpy()
    if not len(z):
        return
    width = 0.5
    edges = np.arange(-6.25, 6.3, width)
    bars = pd.DataFrame({"z": edges[:-1] + width / 2, "rows": np.histogram(z.clip(-6, 6), edges)[0]})
    grid = np.linspace(-6, 6, 121)
    curve = pd.DataFrame({"z": grid, "expected": len(z) * width * np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)})
    layers = [
        Layer(Mark.BARS, "z", "rows", label="measured"),
        Layer(Mark.LINE, "z", "expected", label="standard normal"),
    ]
    caption = (
        "z counts the standard errors of a miss. If the theory holds, it is standard normal. "
        f"Over {counted(len(z), 'row')}, whatever their verdicts, its mean is {z.mean():.2f} and its spread "
        f"{z.std():.2f}. "
        "The rows of a cell share their draws, so a few cells give a lumpy picture. Values beyond ±6 are drawn at ±6."
    )
    if not is_normal.all():
        caption += (
            f" It leaves out {counted(int((~is_normal).sum()), 'row')} whose z need not be normal, for too heavy a "
            "tail or too few replicates."
        )
    chart = Chart("z = (measured − theory) / se", "rows", layers)
    yield Item(
        "z_spread", "How far the rows miss the theory", caption, pd.concat([bars, curve], ignore_index=True), chart
    )


def _row_table(rows: pd.DataFrame) -> Item:
    """Failed cells come first, then what disagrees; then the largest |z|, which the headline may cite."""
    urgency = pd.DataFrame(
        {"failed": rows["replicates"] == 0, "disagrees": rows["verdict"] == Verdict.DISAGREE, "size": misses(rows)}
    )
    order = urgency.sort_values(list(urgency), ascending=False, kind="stable").index
    extra = [name for name in rows if name.startswith("quantile_") or name in ("used", *_OF_THEOREMS, "tail_bound")]
    columns = [*row_labels(rows), "replicates", "measured", "se", "theory", "z", "verdict", *extra, "reason"]
    caption = "Any row that failed or disagrees comes first, and then those furthest from the theory."
    if "tail_bound" in rows:
        caption += " In a tail row, measured is the share of losses above the bound, and theory is δ."
    if len(rows) > MOST_ROWS:
        caption += f" These are {MOST_ROWS:,} of {len(rows):,}, and results.csv has them all."
    return Item("rows", "Every row", caption, rows.loc[order[:MOST_ROWS], columns])
