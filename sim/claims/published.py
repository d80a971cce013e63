"""The numbers that the papers' authors printed. `published.json` holds them, with their credit."""

import json
from importlib import resources
from typing import NotRequired, TypedDict

from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import Regression

# They are printed to six significant digits or to six decimals.
TOLERANCE = 5e-6

_Partition = list[list[int]]


class PrintedErrors(TypedDict):
    """Each player's error in one coalition. An entry with `variances` is a regression."""

    source: str
    sizes: list[int]
    r: int
    method: str
    errors: list[float]
    variances: NotRequired[list[float]]
    w: NotRequired[list[float]]
    v: NotRequired[list[list[float]]]


class PrintedGame(TypedDict):
    """The answers about one game. Its `topic` is stability or optimality."""

    topic: str
    source: str
    sizes: list[int]
    r: int
    method: str
    costs: NotRequired[list[tuple[_Partition, float]]]
    optimal: NotRequired[_Partition]
    core: NotRequired[list[_Partition]]
    individual: NotRequired[list[_Partition]]
    price_of_anarchy: NotRequired[float]


class PrintedTwoSizes(TypedDict):
    """A coalition with `counts` small and large players, and the error of each kind that is in it."""

    source: str
    r: int
    small: int
    large: int
    counts: list[int]
    errors: list[float | None]


class PrintedThreePlayers(TypedDict):
    """Every game of three players with these sizes. Under each cost, the prices of anarchy that are not 1."""

    source: str
    from_sizes: list[int]
    r: int
    above_one: dict[str, list[tuple[list[int], float]]]


class PrintedCoalition(TypedDict):
    coalition: list[int]
    errors: list[float]
    altruistic: list[float]


class PrintedAltruism(TypedDict):
    source: str
    sizes: list[int]
    r: int
    coalitions: list[PrintedCoalition]
    selfish_core: list[_Partition]
    altruistic_core: list[_Partition]


class Published(TypedDict):
    errors: list[PrintedErrors]
    games: list[PrintedGame]
    two_sizes: list[PrintedTwoSizes]
    three_players: PrintedThreePlayers
    altruism: list[PrintedAltruism]


def published() -> Published:
    numbers: Published = json.loads(resources.files("sim.claims").joinpath("published.json").read_bytes())
    return numbers


def task_of(entry: PrintedErrors) -> Mean | Regression:
    return Regression(variances=entry["variances"]) if "variances" in entry else Mean()
