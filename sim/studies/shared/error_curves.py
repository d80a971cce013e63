"""Figures of measured errors beside the theory, from the table of a simulation."""

import pandas as pd

from sim.report.findings import Layer, Mark

# The columns that say whose a row is.
ROW_LABELS = ["setup", "r", "method", "player", "n"]


def error_data(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns that `error_layers` draw."""
    data = rows[[*ROW_LABELS, "task", "profile", "sizes", "measured", "se", "theory"]]
    return data.assign(joined=rows["measured"].where(rows["theory"].isna()))


def error_layers(x: str, data: pd.DataFrame) -> list[Layer]:
    """The theory as lines, and measurements as points. Without a theory, dashes join the points."""
    return [
        Layer(Mark.LINE, x, "theory", "method", label="theory" if data["theory"].notna().any() else ""),
        Layer(Mark.LINE, x, "joined", "method", dashed=True),
        Layer(Mark.POINTS, x, "measured", "method", "se", "± 2 standard errors"),
    ]
