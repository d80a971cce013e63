"""Name the setups of a sweep, which are all that differs between its cells but r."""

from collections.abc import Callable, Iterable

import pandas as pd

from sim.report.findings import MOST_PANELS
from sim.report.words import cell_text

_MOST_KEPT = 50_000
R_LABEL = "r = noise variance / variance between players"
SIZE_LABEL = "player's size n (records)"
# These read well without their names.
_BARE = ("task", "profile", "sizes", "method")


def setup_labels(cells: pd.DataFrame, columns: Iterable[str], axis: str = "r") -> pd.Series:
    """A label for each row of `cells`, from those of `columns` that it takes to tell the setups apart."""
    used: list[str] = []
    scales = sorted((name for name in ("sigma2", "mu_e") if name in cells), key=lambda name: cells[name].nunique())
    for name in [*columns, *scales]:
        if name in cells and _groups(cells, [axis, *used, name]) > _groups(cells, [axis, *used]):
            used.append(name)
    used = used or ["task", "sizes"]
    rows = cells[used].itertuples(index=False)
    labels = pd.Series([", ".join(map(_part, used, row)) for row in rows], index=cells.index)
    repeat = cells.groupby([labels, cells[axis]], dropna=False).cumcount()
    return labels.where(repeat == 0, labels + " (" + (repeat + 1).astype(str) + ")")


def first_panels(frame: pd.DataFrame, most: int = MOST_PANELS) -> tuple[pd.DataFrame, str]:
    """The rows of the setups that fit in one figure, and a sentence on any that do not."""
    setups = frame["setup"].unique()
    note = f" The first {most} of {len(setups):,} setups are shown." if len(setups) > most else ""
    return frame[frame["setup"].isin(setups[:most])], note


def with_smallest(rows: pd.DataFrame, columns: Callable[[pd.DataFrame], pd.DataFrame]) -> tuple[pd.DataFrame, str]:
    """A figure's data with each cell's smallest player marked. The others are kept too, unless they are too many."""
    smallest = rows.index.isin(rows.groupby(["cell", "method"], sort=False)["n"].idxmin())
    note = first_panels(rows[smallest])[1]
    if len(rows) <= _MOST_KEPT:
        return columns(rows).assign(smallest=smallest), note
    return first_panels(columns(rows[smallest]))[0].assign(smallest=True), note


def _groups(cells: pd.DataFrame, columns: list[str]) -> int:
    return len(cells[list(dict.fromkeys(columns))].drop_duplicates())


def _part(name: str, value: object) -> str:
    text = cell_text(value, 4)
    return text if name in _BARE else f"{name} = {text or 'none'}"
