"""Name the setups of a sweep, which are all that differs between its cells but r."""

from collections.abc import Iterable

import pandas as pd

from sim.report.words import cell_text

MOST_PANELS = 9
R_LABEL = "r = noise variance / variance between players"
_BARE = ("task", "profile", "sizes", "method")


def setup_labels(cells: pd.DataFrame, columns: Iterable[str]) -> pd.Series:
    """A label for each row of `cells`, from those of `columns` that it takes to tell the setups apart."""
    used: list[str] = []
    scales = sorted(("sigma2", "mu_e"), key=lambda name: cells[name].nunique())
    for name in [*columns, *scales]:
        if _groups(cells, ["r", *used, name]) > _groups(cells, ["r", *used]):
            used.append(name)
    used = used or ["task", "sizes"]
    rows = cells[used].itertuples(index=False)
    labels = pd.Series([", ".join(map(_part, used, row)) for row in rows], index=cells.index)
    repeat = cells.groupby([labels, cells["r"]]).cumcount()
    return labels.where(repeat == 0, labels + " (" + (repeat + 1).astype(str) + ")")


def first_panels(frame: pd.DataFrame, most: int = MOST_PANELS) -> tuple[pd.DataFrame, str]:
    """The rows of the setups that fit in one figure, and a sentence on any that do not."""
    setups = frame["setup"].unique()
    note = f" The first {most} of {len(setups):,} setups are shown." if len(setups) > most else ""
    return frame[frame["setup"].isin(setups[:most])], note


def _groups(cells: pd.DataFrame, columns: list[str]) -> int:
    return len(cells[columns].drop_duplicates())


def _part(name: str, value: object) -> str:
    text = cell_text(value, 4)
    return text if name in _BARE else f"{name} = {text or 'none'}"
