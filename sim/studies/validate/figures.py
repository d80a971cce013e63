"""The figures and tables of a `validate` run. `rows` is its table, with a `setup` label for each cell."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.montecarlo.statistics.verdicts import Relation, Verdict
from sim.report.findings import MOST_ROWS, Chart, Item, Layer, Mark
from sim.report.words import number
from sim.studies.shared.error_curves import ROW_LABELS, error_data, error_layers
from sim.studies.shared.setups import R_LABEL, SIZE_LABEL, first_panels, with_smallest
from sim.support.lists import names

_MOST_POINTS = 5000


def tested(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["verdict"].isin([Verdict.AGREE, Verdict.DISAGREE])]


def is_bound(rows: pd.DataFrame) -> pd.Series:
    return rows["judged"] == Relation.AT_MOST if "judged" in rows else pd.Series(False, index=rows.index)


def misses(rows: pd.DataFrame) -> pd.Series:
    """|z|; but a mean under its bound is no miss."""
    return rows["z"].where(~is_bound(rows), rows["z"].clip(lower=0)).abs()


def formula_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows outside the papers' assumptions, with how far each is above their formula, in per cent."""
    off = rows[(rows["standard"] != rows["theory"]) & rows["standard"].notna() & rows["measured"].notna()]
    return off[[*ROW_LABELS, "measured", "standard"]].assign(
        gap=100 * (off["measured"] / off["standard"] - 1), gap_se=100 * off["se"] / off["standard"], zero=0.0
    )


def validation_items(rows: pd.DataFrame) -> Iterator[Item]:
    # The figures' axes are logarithmic.
    drawn = rows[(rows["measured"] > 0) & np.isfinite(rows["measured"])]
    if len(drawn):
        yield _error_curves(drawn)
        yield from _against_theory(drawn)
        yield from _z_spread(drawn)
        yield from _formula_gap(drawn)
    yield _row_table(rows)


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if len(rows) <= _MOST_POINTS else rows.sample(_MOST_POINTS, random_state=0).sort_index()


def _by_setup_and_r(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(setup=rows["setup"] + ", r = " + rows["r"].map(number).astype(str))


def _marks_caption(data: pd.DataFrame) -> str:
    has_theory = data["theory"].notna()
    if has_theory.all():
        return "Points are measured, and solid lines are the theory."
    if has_theory.any():
        return "Points are measured, and solid lines are the theory. Dashes join points that have none."
    return "Points are measured. No closed form covers them, so dashes only join them."


def _bounds_note(rows: pd.DataFrame) -> str:
    bounded = list(rows.loc[is_bound(rows), "method"].unique())
    return f" For {names(bounded)} the theory is only an upper bound." if bounded else ""


def _error_curves(rows: pd.DataFrame) -> Item:
    finite = rows[np.isfinite(rows["r"])]
    if finite["r"].nunique() > 1:
        data, note = with_smallest(finite, error_data)
        chart = Chart(R_LABEL, "error", error_layers("r", data), "xy", "setup", focus="smallest")
        return Item("error_vs_r", "Error against r", _marks_caption(data) + _bounds_note(rows) + note, data, chart)
    data, note = first_panels(error_data(_by_setup_and_r(rows)))
    data = _thinned(data)
    chart = Chart(SIZE_LABEL, "error", error_layers("n", data), "xy", "setup")
    caption = f"{_marks_caption(data)}{_bounds_note(rows)} Give r a list of values to see the error against r."
    return Item("error_vs_size", "Error against size", caption + note, data, chart)


def _against_theory(rows: pd.DataFrame) -> Iterator[Item]:
    covered = rows[~is_bound(rows)].dropna(subset="theory")
    if covered.empty:
        return
    # Thinning must not hide the rows that disagree.
    data = pd.concat([_thinned(covered), _thinned(covered[covered["verdict"] == Verdict.DISAGREE])])
    data = data.loc[~data.index.duplicated(), [*ROW_LABELS, "measured", "se", "theory"]]
    layers = [
        Layer(Mark.LINE, "theory", "theory", label="measured = theory"),
        Layer(Mark.POINTS, "theory", "measured", "method", "se"),
    ]
    caption = "One point for each row with a closed form" + (", sampled." if len(data) < len(covered) else ".")
    chart = Chart("error by the theory", "measured error", layers, "xy")
    yield Item("measured_vs_theory", "Measured against theory", caption, data, chart)


def _z_spread(rows: pd.DataFrame) -> Iterator[Item]:
    z = tested(rows[~is_bound(rows)])["z"].to_numpy()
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
        f"z counts the standard errors of a miss. If the theory holds, it is standard normal. "
        f"Here its mean is {z.mean():.2f} and its spread {z.std():.2f}. "
        "The rows of a cell share their draws, so a few cells give a lumpy picture. Values beyond ±6 are drawn at ±6."
    )
    chart = Chart("z = (measured − theory) / standard error", "rows", layers)
    yield Item(
        "z_spread", "How far the rows miss the theory", caption, pd.concat([bars, curve], ignore_index=True), chart
    )


def _formula_gap(rows: pd.DataFrame) -> Iterator[Item]:
    gaps = formula_gaps(rows)
    if gaps.empty:
        return
    data, note = first_panels(_by_setup_and_r(gaps))
    layers = [
        Layer(Mark.POINTS, "n", "gap", "method", "gap_se"),
        Layer(Mark.LEVEL, "n", "zero", label="the papers' formula"),
    ]
    chart = Chart(SIZE_LABEL, "measured error above the formula (%)", layers, "x", "setup")
    caption = (
        "These rows are outside the papers' assumptions. Each point, ± 2 se, shows how far the standard formula for "
        "the nearest method of the papers is off."
    )
    yield Item("formula_gap", "How far the standard formula is off", caption + note, _thinned(data), chart)


def _row_table(rows: pd.DataFrame) -> Item:
    """Failed cells come first, then what disagrees; then the largest |z|, which the headline may cite."""
    urgency = pd.DataFrame(
        {"failed": rows["replicates"] == 0, "disagrees": rows["verdict"] == Verdict.DISAGREE, "size": misses(rows)}
    )
    order = urgency.sort_values(list(urgency), ascending=False, kind="stable").index
    extra = [name for name in rows if name.startswith("quantile_") or name in ("used", "judged")]
    columns = [*ROW_LABELS, "replicates", "measured", "se", "theory", "z", "verdict", *extra, "reason"]
    caption = "Any row that failed or disagrees comes first, and then those furthest from the theory."
    if len(rows) > MOST_ROWS:
        caption += f" These are {MOST_ROWS:,} of {len(rows):,}, and results.csv has them all."
    return Item("rows", "Every row", caption, rows.loc[order[:MOST_ROWS], columns])
