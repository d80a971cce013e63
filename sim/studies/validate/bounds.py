"""How tight the theorems are that give only a bound."""

from collections.abc import Iterator

import pandas as pd

from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import number
from sim.studies.shared.error_curves import ROW_LABELS
from sim.studies.shared.setups import SIZE_LABEL, first_panels

_MOST_METHODS_IN_WORDS = 8
_MOST_POINTS = 5000


def bound_text(rows: pd.DataFrame) -> Iterator[str]:
    by_method = rows.dropna(subset="tightness").groupby("method", sort=False)["tightness"]
    for method, tightness in list(by_method)[:_MOST_METHODS_IN_WORDS]:
        least, most = f"{tightness.min():.1%}", f"{tightness.max():.1%}"
        share = most if least == most else f"{least} to {most}"
        yield f"The theorem of {method} is an upper bound, and the measured error is {share} of it."


def bound_items(rows: pd.DataFrame) -> Iterator[Item]:
    bounded = rows.dropna(subset="tightness")
    if bounded.empty:
        return
    data = bounded[[*ROW_LABELS, "measured", "theory"]].assign(
        share=100 * bounded["tightness"], share_se=100 * bounded["se"] / bounded["theory"], whole=100.0
    )
    data, note = first_panels(data.assign(setup=data["setup"] + ", r = " + data["r"].map(number).astype(str)))
    layers = [
        Layer(Mark.POINTS, "n", "share", "method", "share_se"),
        Layer(Mark.LEVEL, "n", "whole", label="the bound"),
    ]
    chart = Chart(SIZE_LABEL, "measured error, as a share of its bound (%)", layers, "x", "setup")
    caption = "A bound is tight where a point reaches the line, and false where one is well above it. Bars are ± 2 se."
    yield Item("tightness", "How tight is the bound?", caption + note, data.head(_MOST_POINTS), chart)
