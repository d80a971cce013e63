"""Synthetic hospitals, so that the advice can be tried with no data at hand."""

import numpy as np
import pandas as pd

EXAMPLE = "example"
_SIZES = (6, 9, 14, 22, 35, 60, 140, 420)


def example_records() -> pd.DataFrame:
    """Blood pressure at eight made-up sites that follow the model, with σ² = 9 and noise of variance 225."""
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(len(_SIZES)), _SIZES)
    age = rng.normal(60, 12, len(site)).round()
    pressure = rng.normal(130, 3, len(_SIZES))[site] + 0.75 * (age - 60) + rng.normal(0, 12, len(site))
    names = np.array([f"Synthetic {letter}" for letter in "ABCDEFGH"])
    return pd.DataFrame({"hospital": names[site], "pressure": pressure.round(), "age": age})
