"""Illustrations of the Fairness paper. Sizes are given as multiples of r, and taken as continuous."""

import random
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.claims.games import anywhere
from sim.game.game import Game
from sim.report.findings import Chart, Item, Layer, Mark
from sim.studies.exhibit.exhibit_run import ExhibitRun
from sim.support.checks import whole
from sim.support.numeric import Floats
from sim.theory.errors import coalition_errors, egalitarian_bound
from sim.theory.weights import WEIGHTINGS

_METHODS = ("uniform", "fine")


def _errors(method: str, *sizes: Floats | float) -> Floats:
    """One coalition's errors at r = 1, for arrays of sizes."""
    n = np.array(np.broadcast_arrays(*sizes), dtype=float)
    return coalition_errors(WEIGHTINGS[method], n, 1 / n, 1.0)


def _ratio(method: str, *sizes: Floats | float) -> Floats:
    """The first member's error over the second's."""
    errors = _errors(method, *sizes)
    return np.asarray(errors[0] / errors[1])


def ratio_bound(run: ExhibitRun, games: object) -> Iterator[Item]:
    rng = random.Random(run.seed)
    rows = []
    for _ in range(whole("games", games, 1, 10**5)):
        sizes, r = anywhere(rng, rng.randint(2, 6))
        for method in _METHODS:
            fairness = Game(sizes, r, method=method).fairness()
            rows.append((method, float(max(sizes) / r), fairness.ratio, fairness.bound))
    data = pd.DataFrame(rows, columns=["method", "c", "ratio", "bound"])
    run.expect((data["ratio"] <= data["bound"]).all(), "an error ratio is over 2c + 1")
    in_view = data["c"].between(0.03, 100)
    if in_view.any():
        data = data[in_view]
    layers = [Layer(Mark.POINTS, "c", "ratio", "method"), Layer(Mark.LINE, "c", "bound", label="the bound 2c + 1")]
    caption = (
        "Each point is a seeded coalition of 2 to 6 players; "
        f"{(data['ratio'] > data['bound']).sum()} lie above the line."
    )
    chart = Chart("c = largest size / r", "largest error / smallest error", layers, "xy", "method")
    yield Item("ratio", "The egalitarian bound", caption, data, chart)
    yield _tightness()


def _tightness() -> Item:
    share = np.geomspace(1e-4, 1, 60)
    data = pd.concat(
        pd.DataFrame(
            {
                "method": m,
                "c": f"c = {c}",
                "share": share,
                "ratio": _ratio(m, share * c, c),
                "bound": egalitarian_bound(float(c), 1, 1),
            }
        )
        for m in _METHODS
        for c in (1, 3, 10)
    )
    layers = [
        Layer(Mark.LINE, "share", "ratio", "c"),
        Layer(Mark.LEVEL, "share", "bound", "c", label="2c + 1", dashed=True),
    ]
    caption = "Two players, the larger of size c·r. As the smaller one vanishes, the ratio rises to 2c + 1 (dashed)."
    chart = Chart("smaller size / larger size", "smaller's error / larger's error", layers, "x", "method")
    return Item("tightness", "The bound is tight", caption, data, chart)


def modularity(run: ExhibitRun) -> Iterator[Item]:
    x = np.geomspace(0.5, 20, 50)
    small = np.geomspace(0.02, 2, 50)
    third = np.geomspace(0.01, 100, 50)
    tiny = np.geomspace(1e-5, 0.1, 50)
    # Each has its x, the members' sizes, and its limit: None for the pair's own ratio, and NaN for no limit.
    panels: dict[str, tuple[Floats, tuple[Floats | float, ...], float | None]] = {
        "1. The smaller's error is larger\nx = nₗ; nₛ = 0.5; a third has 1": (x, (0.5, x, 1), 1),
        "2. A third player evens a pair out\nx = its size; nₛ = 0.5; nₗ = 2": (third, (0.5, 2, third), None),
        "3. The ratio rises with nₗ\nx = nₗ; nₛ = 0.5": (x, (0.5, x), np.nan),
        "4. The ratio falls with nₛ\nx = nₛ; nₗ = 2": (small, (small, 2), np.nan),
        "5. It tends to 1 + 2·nₗ\nx = nₛ; nₗ = 2": (tiny, (tiny, 2), egalitarian_bound(2.0, 1, 1)),
    }
    data = pd.concat(
        pd.DataFrame({"property": title, "method": m, "x": at, "ratio": _ratio(m, *sizes)}).assign(
            limit=_ratio(m, *sizes[:2]) if limit is None else limit
        )
        for title, (at, sizes, limit) in panels.items()
        for m in _METHODS
    )
    layers = [
        Layer(Mark.LINE, "x", "ratio", "method"),
        Layer(Mark.LEVEL, "x", "limit", "method", label="its bound or limit", dashed=True),
    ]
    caption = (
        "The error of a smaller player s over that of a larger player l, with sizes in units of r. Dashed lines "
        "mark 1, the pair's own ratio, and the limit."
    )
    chart = Chart("x, in units of r", "error of s / error of l", layers, "x", "property", shared=False)
    yield Item("properties", "The five properties of modularity", caption, data, chart)


def proportional_regions(run: ExhibitRun) -> Iterator[Item]:
    # The two grids never meet, so no point lies on a tie that floats would have to decide.
    first, second = (a.ravel() for a in np.meshgrid(np.geomspace(0.05, 20, 200), np.geomspace(0.0507, 20.28, 200)))
    parts = []
    for method in _METHODS:
        errors = _errors(method, first, second)
        above = (first * errors[0] > second * errors[1]) == (first < second)
        rational = (errors[0] <= 1 / first) & (errors[1] <= 1 / second)
        run.expect(not (above & rational).any(), "an individually rational pair is super-proportional")
        kinds = np.where(above, "super-proportional", "sub-proportional")
        parts.append(
            pd.DataFrame({"method": method, "first": first, "second": second, "class": kinds, "rational": rational})
        )
    layers = [
        Layer(Mark.REGIONS, "first", "second", "class"),
        Layer(Mark.HATCH, "first", "second", "rational", label="individually rational"),
    ]
    caption = (
        "Two players. Uniform federation can be super-proportional, but only where a player would rather be alone. "
        "Fine federation is always individually rational, and never super-proportional."
    )
    chart = Chart("first player's size, n / r", "second player's size, n / r", layers, "xy", "method")
    yield Item("regions", "Proportional fairness", caption, pd.concat(parts), chart)
