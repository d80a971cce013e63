"""Synthetic hospitals, so that the advice can be tried with no data at hand."""

import numpy as np
import pandas as pd

_SIZES = (6, 9, 14, 22, 35, 60, 140, 420)


def example_records() -> pd.DataFrame:
    """Blood pressure at eight made-up sites that follow the model, with σ² = 9 and noise of variance 225."""
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(len(_SIZES)), _SIZES)
    age = rng.normal(60, 12, len(site)).round()
    pressure = rng.normal(130, 3, len(_SIZES))[site] + 0.75 * (age - 60) + rng.normal(0, 12, len(site))
    names = np.array([f"Synthetic {letter}" for letter in "ABCDEFGH"])
    return pd.DataFrame({"hospital": names[site], "pressure": pressure.round(), "age": age})


def example_patients() -> pd.DataFrame:
    """Readmission at five made-up hospitals. Four follow nearly one logistic model, and the last another."""
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(5), (40, 60, 120, 400, 200))
    age = rng.normal(65, 12, len(site)).round()
    stays = rng.poisson(1.5, len(site))
    ward = rng.choice(["cardiac", "medical", "surgical"], len(site))
    slopes = np.array([-0.5, 1.0, 0.8, 0.8]) + rng.normal(0, 0.15, (5, 4))
    slopes[-1] = 1.2, -0.6, 0.8, -0.5
    terms = np.column_stack([np.ones(len(site)), (age - 65) / 12, stays - 1.5, ward == "cardiac"])
    readmitted = (terms * slopes[site]).sum(axis=1) + rng.logistic(size=len(site)) > 0
    names = np.array([f"Synthetic {letter}" for letter in "ABCDE"])
    columns = {"hospital": names[site], "readmitted": np.where(readmitted, "yes", "no")}
    return pd.DataFrame(columns | {"age": age, "earlier_stays": stays, "ward": ward})
