"""The figures and tables of a `game` run.

A sweep's `rows` are its table, with each game's `setup`, and as `x` its value of the key `axis`.
"""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sim.model.partition import Partition
from sim.model.sizes import sizes_label
from sim.report.findings import MOST_ROWS, Chart, Item, Layer, Mark
from sim.report.style import Plot
from sim.report.sweep import Measure, Sweep
from sim.report.sweep_figure import figure_if_any
from sim.report.words import number
from sim.studies.game.answers import COLUMNS, MOST_DETAILED, GameAnswer, Role
from sim.studies.game.cases import SolvedGame, StableRanges
from sim.studies.game.terms import StabilityStatus, coalition_tiles
from sim.studies.game.words import intervals_text, who_would_move
from sim.studies.shared.setups import first_panels
from sim.studies.shared.sweeps import games_sweep, price_heat_map

AXES = ("r", "fee", "max_size")
_DRAWN = (Role.LOCAL, Role.GRAND, Role.OPTIMAL, Role.WORST_STABLE)
_MOST_TILED = 40
# Past so many players, a partition's label no longer lists the members.
_MOST_LABELLED = 20
_MOST_MEMBERS = 200_000
_ONE_COLOUR = "In a column, one colour is one coalition."
_PRICES = {"price_of_anarchy": "price of anarchy", "price_of_stability": "price of stability"}
_MEASURES = {
    "social_cost": Measure("cost", "Worst stable over optimal is the price of anarchy. Arrangements may coincide."),
    "ratio": Measure(
        "cost over the optimal cost", "The worst and the best stable partition's cost, over the optimum's."
    ),
    "status": Measure(
        remark="Where no one would leave: all alone (local), all together (grand), and the best for all (optimal)."
    ),
}
_LISTS = {
    "stable": ("Stable partitions", "Up to 200, with the cost of each."),
    "path": ("Dynamics", "Each move, and the partition after it."),
    "payments": (
        "Side payments",
        "Shares of the saving, in errors times records. The least-core shares leave any group the least reason to "
        "break away. A player ends with that share if it receives the last column.",
    ),
    "pairs": (
        "Proportional fairness",
        "A pair is super-proportional if the smaller player's error exceeds the larger's by more than the "
        "ratio of their sizes.",
    ),
}


def filled_columns(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Those of the columns that hold anything."""
    return rows[[name for name in columns if name in rows and rows[name].notna().any()]]


def of_one_game(game: SolvedGame) -> Iterator[Item]:
    rows = []
    for role, arrangement in game.answer.arrangements.items():
        status = StabilityStatus.STABLE if role.is_stable else arrangement.status
        rows.append(
            (role.title, arrangement.label, arrangement.cost, str(status or ""), who_would_move(game, arrangement))
        )
    costs = pd.DataFrame(rows, columns=["arrangement", "partition", "cost", "stability", "witness"])
    yield Item(
        "arrangements",
        "Arrangements",
        "An unstable one comes with a move that pays, which need not be the only one.",
        costs,
    )
    if len(game.case.sizes) <= MOST_DETAILED:
        yield from _players_figures(game)
    lists = _lists(game.answer)
    for name, (title, caption) in _LISTS.items():
        if lists[name]:
            yield Item(name, title, caption, pd.DataFrame(lists[name]))


def _lists(answer: GameAnswer) -> dict[str, Sequence[object] | None]:
    """Each as the rows of a table."""
    pairs = answer.fairness.pairs if answer.fairness else None
    return {
        "stable": answer.stable.listed,
        "path": answer.dynamics.path if answer.dynamics else None,
        "payments": answer.payments.players if answer.payments else None,
        "pairs": [{"smaller": small, "larger": large, "class": str(kind)} for small, large, kind in pairs or ()],
    }


def _players_figures(game: SolvedGame) -> Iterator[Item]:
    sizes, names = game.case.sizes, game.case.names
    data = pd.concat(
        coalition_tiles(sizes, each.partition, names).assign(arrangement=role.title, n=sizes, error=each.errors)
        for role, each in game.answer.arrangements.items()
        if each.partition is not None
    )
    chart = Chart("arrangement", "player", [Layer(Mark.TILES, "arrangement", "player", "coalition")])
    yield Item("coalitions", "Who is with whom", _ONE_COLOUR, data, chart)
    data = data[data["arrangement"].isin([role.title for role in _DRAWN])]
    if names:
        chart = Chart("error", "", [Layer(Mark.POINTS, "error", "player", "arrangement")])
    else:
        layers = [
            Layer(Mark.LINE, "n", "error", "arrangement"),
            Layer(Mark.POINTS, "n", "error", "arrangement", dashed=True),
        ]
        chart = Chart("player's size n (records)", "error", layers, "xy" if data["error"].min() > 0 else "x")
    yield Item("errors", "Errors", "Each player's error in each arrangement.", data, chart)


def sweep_of(table: pd.DataFrame, given: Collection[str] = ()) -> Sweep:
    return games_sweep(table, COLUMNS[0], given)


def of_a_sweep(games: list[SolvedGame], sweep: Sweep, rows: pd.DataFrame, axis: str) -> Iterator[Item]:
    drawn = rows.dropna(subset=["local_cost", "x"])
    if len(drawn):
        yield from _optima(games, drawn, axis)
    yield from _along_the_sweep(replace(sweep, measures=_MEASURES))
    yield from price_heat_map(sweep)
    if len(rows) > MOST_ROWS:
        # Where rows are cut, the dearest stable partitions are the ones to keep.
        prices = rows["price_of_anarchy"].astype(float).fillna(np.inf)
        rows = rows.loc[prices.sort_values(ascending=False, kind="stable").index]
    moves = ["grand_status", "grand_deviation", "optimal_deviation", "payments_hold", "undecided", "error"]
    data = filled_columns(rows, ["setup", axis, "optimal", *COLUMNS, *moves])
    hidden = ("local_cost", "grand_cost", "optimal_cost", "best_stable_cost", "worst_stable_cost", "optimal_deviation")
    caption = "A move that is named need not be the only one. results.csv has every column."
    yield Item("games", "Games", caption, data, columns=[name for name in data if name not in hidden])


def _tiled(rows: pd.DataFrame, axis: str) -> tuple[pd.DataFrame, str]:
    """The rows that fit in a figure of tiles, in ascending order; and a note on any that do not."""
    rows, note = first_panels(rows)
    values = np.sort(rows["x"].unique())
    kept = values[:: math.ceil(len(values) / _MOST_TILED)]
    if len(kept) < len(values):
        note += f" {len(kept)} of the {len(values):,} values of {axis} are shown."
    rows = rows[rows["x"].isin(kept)].sort_values("x", kind="stable")
    return rows.assign(at=rows["x"].map(lambda x: number(x, 6))), note


def _optima(games: list[SolvedGame], rows: pd.DataFrame, axis: str) -> Iterator[Item]:
    rows, note = _tiled(rows, axis)
    parts = []
    for k, row in rows.iterrows():
        case = games[k].case
        optimal = games[k].answer.arrangements.get(Role.OPTIMAL)
        if optimal and optimal.partition and len(case.sizes) <= MOST_DETAILED:
            tiles = coalition_tiles(case.sizes, optimal.partition, case.names)
            parts.append(tiles.assign(**{"setup": row["setup"], axis: row["at"]}))
    if parts:
        chart = Chart(axis, "player", [Layer(Mark.TILES, axis, "player", "coalition")], panel="setup", shared=False)
        yield Item("coalitions", "The optimal coalitions", _ONE_COLOUR + note, pd.concat(parts), chart)


def _along_the_sweep(sweep: Sweep) -> Iterator[Item]:
    x = "r" if "r" in sweep.axes else sweep.x
    plot = Plot(x, average=sweep.seeds(x))
    costs = sweep.melted({f"{role}_cost": role.title for role in _DRAWN}, "arrangement", "social_cost")
    yield from figure_if_any(costs, plot, f"cost_vs_{x}", f"Cost against {x}")
    # Against r, the figure of costs shows the same.
    if x != "r":
        prices = sweep.melted(_PRICES, "price", "ratio")
        yield from figure_if_any(prices, plot, f"price_vs_{x}", f"The price of anarchy against {x}")
    statuses = sweep.melted({f"{role}_status": role.title for role in _DRAWN[:3]}, "arrangement", "status")
    for item in figure_if_any(statuses, Plot(x, "arrangement", value="status"), "where_stable", "Where each is stable"):
        yield replace(item, leads=True)


def member_lists(games: list[SolvedGame], rows: pd.DataFrame) -> Iterator[Item]:
    """The coalitions of the games that are too large for a partition to be written out in a cell."""
    listed = []
    players_listed = 0
    for k, game in enumerate(games):
        players = len(game.case.sizes)
        for role, arrangement in game.answer.arrangements.items():
            if players <= _MOST_LABELLED or role.is_fixed or arrangement.partition is None:
                continue
            players_listed += players
            if players_listed <= _MOST_MEMBERS:
                for label, members in _labelled_groups(arrangement.partition).items():
                    listed.append(
                        (rows["setup"][k], rows["r"][k], role.value, label, len(members), json.dumps(members))
                    )
    if listed:
        table = pd.DataFrame(listed, columns=["setup", "r", "arrangement", "coalition", "size", "members"])
        note = " Later games are left out." if players_listed > _MOST_MEMBERS else ""
        yield Item("members", "The coalitions' members", "Players count from 0." + note, table)


def _labelled_groups(partition: Partition) -> dict[str, list[int]]:
    shared = [coalition for coalition in partition if len(coalition) > 1]
    groups = {f"coalition {number}": list(coalition) for number, coalition in enumerate(shared, 1)}
    alone = [coalition[0] for coalition in partition if len(coalition) == 1]
    return groups | {"each alone": alone} if alone else groups


def ranges_table(ranges: list[StableRanges]) -> Item:
    rows = [
        (game.task.name, sizes_label(game.sizes), game.notion.value, intervals_text(grand), intervals_text(local))
        for game, grand, local in ranges
    ]
    columns = ["task", "sizes", "stability", "all together is stable for", "all alone is stable for"]
    caption = "Exact values of r, only for uniform federation with no fee, preference, largest size or unequal noise."
    return Item("thresholds", "For which r is the papers' game stable?", caption, pd.DataFrame(rows, columns=columns))
