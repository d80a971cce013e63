"""Illustrations of the Optimality paper, and of this project's own results on prices and side payments."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

import numpy as np
import pandas as pd

from sim.claims.catalogue import select
from sim.claims.checking import check_games, outcomes
from sim.claims.families import coarse_price, one_left_out, separate_courts, three_and_giant
from sim.claims.outcome import ClaimStatus
from sim.claims.statements.anarchy import COARSE_BOUND, SIX_FIFTHS, THREE_HALVES
from sim.claims.statements.optimality import charges_hold
from sim.game.game import Game
from sim.model.scale import resolve_scale
from sim.model.sizes import check_sizes
from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import number
from sim.studies.exhibit.exhibit_run import ExhibitRun
from sim.studies.shared.setups import R_LABEL
from sim.support.checks import InputError, listed

_MOST_STEPS = 200
_MOST_CHECKED_PLAYERS = 10
_AXES = {"m": "small players beside the giant, m", "r": R_LABEL}
_TYPES = {
    "T0": ("n ≥ (r + 1)/2", "r·σ²/n", "r·σ²/(2n)"),
    "T1": ("r/9 ≤ n < (r + 1)/2", "r·σ²/n", "σ²"),
    "T2": ("n < r/9, partners' size ≥ r/3", "7.25·σ²", "σ²"),
    "T3": ("n < r/9, partners' size < r/3", "unbounded", "σ²"),
}


def unbounded_costs(run: ExhibitRun) -> Iterator[Item]:
    families: dict[str, tuple[str, str, Callable[[int], Game]]] = {
        "local": ("M players of size 1, at r = M²", "players, M", lambda m: Game([1] * m, m * m)),
        "grand": ("Four players of size n, at r = 10", "each player's size, n", lambda n: Game([n] * 4, 10)),
    }
    for name, (setting, axis, make) in families.items():
        games = {x: make(x) for x in np.unique(np.geomspace(2, 2000, 19).round().astype(int)).tolist()}
        rows = [
            (x, arrangement, game.cost(game.optimal() if arrangement == "optimal" else arrangement))
            for x, game in games.items()
            for arrangement in ("local", "grand", "optimal")
        ]
        data = pd.DataFrame(rows, columns=["x", "arrangement", "cost"])
        optimal = data["arrangement"] == "optimal"
        data = data.assign(fixed=data["cost"].where(~optimal), optimum=data["cost"].where(optimal))
        last = data.tail(3).set_index("arrangement")["cost"]
        layers = [Layer(Mark.LINE, "x", "fixed", "arrangement"), Layer(Mark.POINTS, "x", "optimum", "arrangement")]
        subject = "Local learning" if name == "local" else "The grand coalition"
        caption = (
            f"{setting}. {subject} ends at {last[name] / last['optimal']:,.0f} times the optimal cost, and rising."
        )
        title = f"{subject} can cost any multiple of the optimum"
        chart = Chart(axis, "weighted cost", layers, "xy")
        yield Item(name, title, caption, data.drop(columns="cost"), chart)


def greedy_steps(run: ExhibitRun, sizes: object, r: object) -> Iterator[Item]:
    game = Game(sorted(check_sizes(sizes)), resolve_scale(r))
    if (players := len(game.sizes)) > _MOST_STEPS:
        raise InputError(f"sizes has {players:,} players; the limit for this figure is {_MOST_STEPS}")
    rows = []
    alone = game.errors("local")
    for k in range(players):
        partition = [range(k + 1), *([player] for player in range(k + 1, players))]
        rows.append((k + 1, game.sizes[k], game.errors(partition)[k] / alone[k], game.cost(partition)))
    data = pd.DataFrame(rows, columns=["grouped", "n", "error_over_alone", "cost"]).assign(even=1.0)
    stop = len(game.optimal()[0])
    data["optimum"] = data["cost"].where(data["grouped"] == stop)
    run.expect(data["cost"].min() == data["optimum"].max(), "the greedy algorithm does not stop at the least cost")
    axis = "players grouped so far, in ascending size"
    layers = [Layer(Mark.LINE, "grouped", "error_over_alone"), Layer(Mark.POINTS, "grouped", "error_over_alone")]
    layers.append(Layer(Mark.LEVEL, "grouped", "even", label="no gain from joining", dashed=True))
    caption = (
        f"Sizes {list(game.sizes)} at r = {r}. Players join while that lowers their own error: here the first {stop}."
    )
    chart = Chart(axis, "the newcomer's error over its error alone", layers)
    yield Item("errors", "The greedy algorithm: who wants to join", caption, data, chart)
    layers = [Layer(Mark.LINE, "grouped", "cost"), Layer(Mark.POINTS, "grouped", "optimum", label="where it stops")]
    caption = "The total cost falls exactly as long as each newcomer gains."
    chart = Chart(axis, "weighted cost", layers)
    yield Item("costs", "The greedy algorithm: the cost at each step", caption, data, chart)


def anarchy_map(run: ExhibitRun, sizes: object) -> Iterator[Item]:
    r = 1000
    grid = range(5, 800, 10)
    rows = [(a / r, b / r, Game([1, a, b, 1000 * r], r).price_of_anarchy()) for a in grid for b in grid]
    data = pd.DataFrame(rows, columns=["second", "third", "price"])
    peak = data.loc[data["price"].idxmax()]
    caption = (
        f"Four players at r = {r:,}: one of size 1, one of size 1000·r, and two that vary. The price peaks at "
        f"{data['price'].max():.3f} where those two add up to {peak['second'] + peak['third']:.2f}·r. "
        "The giant takes up to about r/2."
    )
    layers = [Layer(Mark.HEAT, "second", "third", "price", label="price of anarchy")]
    chart = Chart("second player's size, n / r", "third player's size, n / r", layers)
    yield Item("sizes", "The price of anarchy over sizes", caption, data, chart)
    curves = [
        (f"sizes {list(check_sizes(each))}", x, Game(each, x).price_of_anarchy())
        for each in listed("sizes", sizes)
        for x in np.geomspace(1, 100_000, 400).round(3).tolist()
    ]
    data = pd.DataFrame(curves, columns=["game", "r", "price"]).assign(bound=1.5)
    run.expect(data["price"].max() <= 1.5, "a price of anarchy is over 3/2")
    layers = [
        Layer(Mark.LINE, "r", "price", "game"),
        Layer(Mark.LEVEL, "r", "bound", label="the bound, 3/2", dashed=True),
    ]
    caption = f"The largest price here is {data['price'].max():.4f}. The paper's bound is 9; this project's is 3/2."
    chart = Chart(R_LABEL, "price of anarchy", layers, "x")
    yield Item("r", "The price of anarchy against r", caption, data, chart)
    yield _family(run)


def _family(run: ExhibitRun) -> Item:
    rows = []
    for k in (2, 3, 4, 6, 10, 16, 25, 40, 64, 100):
        arranged = separate_courts(k)
        price = arranged.price("individual")
        run.expect(price.deviation is None, f"the family that approaches 3/2 is not stable at k = {k}")
        rows.append((k, len(arranged.game.sizes), float(price.ratio), 1.5))
    data = pd.DataFrame(rows, columns=["k", "players", "ratio", "bound"])
    layers = [Layer(Mark.LINE, "k", "ratio"), Layer(Mark.POINTS, "k", "ratio", label="a stable partition")]
    layers.append(Layer(Mark.LEVEL, "k", "bound", label="the bound, 3/2", dashed=True))
    caption = (
        "k coalitions, each of one giant and k players of size 1, at r = k + 1. No giant admits anyone more, "
        "though all the small players would do better together. "
        f"At k = 100 that costs {data['ratio'].iloc[-1]:.6f} times the optimum."
    )
    chart = Chart("k", "cost over the optimal cost", layers, "x")
    return Item("family", "Games that approach the bound 3/2", caption, data, chart)


def player_types(run: ExhibitRun, games: object) -> Iterator[Item]:
    (outcome,) = outcomes(select("anarchy.types"), check_games(games), run.seed, run.execution)
    run.expect(outcome.status == ClaimStatus.HOLDS, f"anarchy.types is refuted by {outcome.witness}")
    near = {approach.name: approach for approach in outcome.closest}
    rows = []
    for name, (who, ceiling, floor) in _TYPES.items():
        top = near.get(f"{name} ceiling")
        bottom = near.get(f"{name} floor")
        highest = None if top is None else top.value / top.bound
        lowest = None if bottom is None else bottom.bound / bottom.value
        rows.append((name, who, ceiling, highest, floor, lowest))
    columns = ["type", "players", "ceiling when stable", "highest error / ceiling", "floor", "lowest error / floor"]
    caption = (
        f"The bound 9 rests on a ceiling over each type's error in a stable partition, and a floor under its error "
        f"in any partition. The closest approaches are over {outcome.instances:,} seeded games."
    )
    yield Item("types", "Player types T0 to T3", caption, pd.DataFrame(rows, columns=columns))


def other_prices(run: ExhibitRun) -> Iterator[Item]:
    in_the_core = {crowd: one_left_out(crowd).price("core") for crowd in (3, 10, 30, 100, 300, 1000)}
    run.expect(all(price.deviation is None for price in in_the_core.values()), "a partition is not in the core")
    yield _approach(
        "core",
        "In the core too, the price of anarchy approaches 3/2",
        "A giant is with m players of size 10, and a player of size 11 is alone, at r = 10·(2m + 1). "
        "No group would break away.",
        "m",
        [(crowd, price.ratio) for crowd, price in in_the_core.items()],
        THREE_HALVES,
    )
    coarse = {r: coarse_price(r) for r in (3, 10, 30, 100, 300, 1000)}
    run.expect(all(price.deviation is None for price in coarse.values()), "a coarse grand coalition is not stable")
    yield _approach(
        "coarse",
        "Under coarse federation the price of anarchy approaches 2",
        "A giant is with r² players of size 1, and nobody would leave. The cost is set against that with the giant "
        "alone, so the price is at least this.",
        "r",
        [(r, price.ratio) for r, price in coarse.items()],
        COARSE_BOUND,
    )
    games = [Game(*three_and_giant(quarter)) for quarter in (3, 5, 10, 25, 80, 250)]
    yield _approach(
        "stability",
        "The price of stability comes near 6/5",
        "The sizes are r/4 − 1, r/4 + 1, r/4 + 1 and r², and the partition is the best stable one. "
        "It is not known whether any game passes 6/5.",
        "r",
        [(int(game.r), game.prices().stability or 0) for game in games],
        SIX_FIFTHS,
    )


def _approach(
    name: str,
    title: str,
    setting: str,
    axis: str,
    points: Iterable[tuple[int, Fraction | float]],
    limit: Fraction | int,
) -> Item:
    data = pd.DataFrame([(x, float(ratio), float(limit)) for x, ratio in points], columns=[axis, "ratio", "limit"])
    layers = [
        Layer(Mark.LINE, axis, "ratio"),
        Layer(Mark.POINTS, axis, "ratio", label="a stable partition"),
        Layer(Mark.LEVEL, axis, "limit", label=str(limit), dashed=True),
    ]
    caption = f"{setting} At {axis} = {data[axis].iloc[-1]:,} the ratio is {number(data['ratio'].iloc[-1], 6)}."
    return Item(name, title, caption, data, Chart(_AXES[axis], "cost over the optimal cost", layers, "x"))


def side_payments(run: ExhibitRun, sizes: object, r: object) -> Iterator[Item]:
    game = Game(check_sizes(sizes), resolve_scale(r))
    charges = game.charges()
    if len(game.sizes) <= _MOST_CHECKED_PLAYERS:
        run.expect(charges_hold(game), "some group would pay less by itself than it is charged")
    data = pd.DataFrame(
        {
            "player": range(len(game.sizes)),
            "n": game.sizes,
            "charge": charges.amounts.astype(float),
            "exact charge": charges.amounts.astype(str),
            "share of the saving": charges.shares.astype(float),
            "receives": charges.payments.astype(float),
        }
    )
    caption = (
        f"At r = {r} the best arrangement saves {number(float(charges.saving))} in Σ n·error. The players arrive "
        "largest first, and each is charged what it adds to the optimum. Then no group would do better by itself."
    )
    yield Item("charges", "Side payments that hold the optimum together", caption, data)
