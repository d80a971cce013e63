"""The figures and tables of a `validate` run. `rows` is its table, with a `setup` label for each cell."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sim.model.method import Relation
from sim.montecarlo.statistics.verdicts import LEAST_REPLICATES, Verdict
from sim.report.findings import MOST_PANELS, MOST_ROWS, Chart, Item, Layer, Mark
from sim.report.style import Plot
from sim.report.sweep import Measure, Sweep
from sim.report.sweep_figure import figure_if_any
from sim.report.words import counted
from sim.studies.validate.comparison import row_labels
from sim.studies.validate.sweep import OF_THEOREMS, PARTS, at_last_round, is_judged, own_measures

_MOST_POINTS = 5000
# Past so many rows, a figure of the smallest players does not keep the others' data.
_MOST_KEPT = 50_000
_MOST_PLAYERS_DRAWN = 6
# How the reason ends where the losses have no variance to speak of, and z is not normal even if the theory holds.
_HEAVY_TAIL = "too heavy a tail for a z test"


def tested(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["verdict"].isin([Verdict.AGREE, Verdict.DISAGREE])]


def misses(rows: pd.DataFrame) -> pd.Series:
    """|z|; but a value on the side that its bound allows is no miss."""
    is_allowed = is_judged(rows, Relation.AT_MOST, Relation.TAIL) & (rows["z"] < 0)
    is_allowed |= is_judged(rows, Relation.AT_LEAST) & (rows["z"] > 0)
    return rows["z"].mask(is_allowed, 0).abs()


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
    marked = sweep.with_table(sweep.table.assign(smallest=_is_smallest(sweep.table, y)))
    return [_focused(item, marked.table, y == "gain") for item in figure_if_any(marked, plot, name, title, ["player"])]


def _is_smallest(rows: pd.DataFrame, y: str) -> pd.Series:
    """Of those who have a `y`, which a player who is alone may lack."""
    having = rows.dropna(subset=y) if y in rows else rows
    smallest = having.loc[having.groupby("cell")["n"].idxmin()].set_index("cell")["player"]
    return rows["player"] == rows["cell"].map(smallest)


def _of_the_smallest(sweep: Sweep, y: str) -> Sweep:
    if "player" not in sweep.swept:
        return sweep
    measure = sweep.measure(y)
    remark = f"{measure.remark} Each setting's smallest player is drawn; aggregate=weighted takes all.".strip()
    measures = {**sweep.measures, y: measure._replace(label=f"{measure.label} of the smallest player", remark=remark)}
    return replace(sweep.with_table(sweep.table[_is_smallest(sweep.table, y)]), measures=measures)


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
    extra = [name for name in rows if name.startswith("quantile_") or name in ("used", *OF_THEOREMS, "tail_bound")]
    columns = [*row_labels(rows), "replicates", "measured", "se", "theory", "z", "verdict", *extra, "reason"]
    caption = "Any row that failed or disagrees comes first, and then those furthest from the theory."
    if "tail_bound" in rows:
        caption += " In a tail row, measured is the share of losses above the bound, and theory is δ."
    if len(rows) > MOST_ROWS:
        caption += f" These are {MOST_ROWS:,} of {len(rows):,}, and results.csv has them all."
    return Item("rows", "Every row", caption, rows.loc[order[:MOST_ROWS], columns])
