"""The numbers that the papers' authors printed. `published.json` holds them, with their credit."""

import json
from importlib import resources
from typing import Any

from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import Regression

# They are printed to six significant digits or to six decimals.
TOLERANCE = 5e-6


def published(kind: str) -> list[dict[str, Any]]:
    """The entries of "errors", "games", "two_sizes" or "altruism"."""
    return list(json.loads(resources.files("sim.claims").joinpath("published.json").read_bytes())[kind])


def task_of(entry: dict[str, Any]) -> Mean | Regression:
    return Regression(variances=entry["variances"]) if "variances" in entry else Mean()
