"""Name the setups of a sweep, which are all that differs between its cells but r."""

from collections.abc import Iterable

import pandas as pd

from sim.report.findings import MOST_PANELS
from sim.report.words import cell_text
from sim.studies.shared.vocabulary import SHARED_VOCABULARY

R_LABEL = SHARED_VOCABULARY.axis_label("r")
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


def _groups(cells: pd.DataFrame, columns: list[str]) -> int:
    return len(cells[list(dict.fromkeys(columns))].drop_duplicates())


def _part(name: str, value: object) -> str:
    text = cell_text(value, 4)
    return text if name in _BARE else f"{name} = {text or 'none'}"
