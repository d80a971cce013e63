"""The figures and tables of a `strategy` run.

Its `rows` are those of the solved games, with each one's label as `game`.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sim.game.strategy.menu import SIZES
from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.style import Plot
from sim.report.sweep import Measure, Sweep
from sim.report.sweep_figure import figure_if_any
from sim.studies.shared.sweeps import games_sweep, price_heat_map
from sim.studies.strategy.answers import Costed, CurvePoint
from sim.studies.strategy.cases import SolvedCase

_MOST_CURVE_PANELS = 6
# A loss is drawn on a logarithmic scale if it spans more than this factor.
_WIDE_SPAN = 8
_CHOICES = ("worst equilibrium", "best equilibrium", "optimum")
_SHOWN = [
    "worst_equilibrium", "optimal", "price_of_anarchy", "equilibria", "given_status", "given_deviation",
    "best_equilibrium", "price_of_stability", "dynamics", "dynamics_end",
]  # fmt: skip


def sweep_of(table: pd.DataFrame, given: Collection[str] = ()) -> Sweep:
    return games_sweep(table, "equilibria", given)


def items(games: list[SolvedCase], sweep: Sweep, rows: pd.DataFrame) -> Iterator[Item]:
    chosen = {game.case.contest.menu.chosen for game in games}
    action = chosen.pop() if len(chosen) == 1 else "action"
    action = "records" if action == SIZES else action
    if len(games) > 1:
        yield from _along_the_sweep(games, sweep, action)
        yield from price_heat_map(sweep)
    yield from _own_action(games, rows, action)
    if len(games) > 1:
        shown = rows[["game", *(name for name in _SHOWN if name in rows)]].replace("", None)
        caption = "A choice lists each player's action. An equilibrium is a choice that nobody gains by changing alone."
        yield Item("games", "Games", caption, shown.dropna(axis="columns", how="all"))
    else:
        yield from _of_one_game(games[0])


def _of_one_game(game: SolvedCase) -> Iterator[Item]:
    search, given = game.answer.search, game.answer.given
    named = _named_choices(game) | ({"given": given.choice} if given else {})
    if named:
        rows = [(name, costed.label, costed.cost) for name, costed in named.items()]
        table = pd.DataFrame(rows, columns=["choice", "actions", "mean loss"])
        yield Item("choices", "The choices that matter", "The actions are in the order of the players.", table)
    if given and given.switches:
        moves = [(each.player, each.current, each.action, each.before, each.after) for each in given.switches]
        table = pd.DataFrame(moves, columns=["player", "given action", "best action", "loss before", "loss after"])
        yield Item("deviations", "Who would change the given choice", "Each row holds the others' actions.", table)
    if search and len(search.listed) > 1:
        table = pd.DataFrame([(each.label, each.cost) for each in search.listed], columns=["actions", "mean loss"])
        caption = "Up to 200. One row stands for all that differ only in the order of equal players."
        yield Item("equilibria", "Equilibria", caption, table)


def _named_choices(game: SolvedCase) -> dict[str, Costed]:
    search = game.answer.search
    if search is None:
        return {}
    named = zip(_CHOICES, (search.worst, search.best, search.optimal), strict=True)
    return {name: costed for name, costed in named if costed}


def _own_action(games: list[SolvedCase], rows: pd.DataFrame, action: str) -> Iterator[Item]:
    places = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_CURVE_PANELS)).round().astype(int)
    drawn = rows["game"].iloc[places]
    data = pd.concat(
        pd.DataFrame(games[k].answer.curves, columns=CurvePoint._fields).assign(game=label)
        for k, label in drawn.items()
    )
    has_infinite = not np.isfinite(data["loss"]).all()
    data = data[np.isfinite(data["loss"])]
    if data.empty:
        return
    data = data.assign(who="player " + data["player"].astype(str), held=data["loss"].where(data.pop("is_current")))
    layers = [Layer(Mark.LINE, "action", "loss", "who")]
    if data["se"].any():
        layers.append(Layer(Mark.POINTS, "action", "loss", "who", "se", "± 2 standard errors"))
    layers.append(Layer(Mark.RINGS, "action", "held", label="where it stands"))
    where = "the given choice"
    if any(games[k].case.contest.given is None for k in drawn.index):
        where += ", or at the optimum where that is not among the actions"
    caption = f"The others stay at {where}. A player would change if its curve goes lower than its ring."
    if any(data[data["game"] == label]["player"].nunique() < len(games[k].answer.held) for k, label in drawn.items()):
        caption += " Equal players share a curve, and at most eight are drawn."
    if has_infinite:
        caption += " An infinite loss is left out."
    if len(drawn) < len(rows):
        caption += f" {len(drawn)} of the {len(rows):,} games are shown."
    losses = data.groupby("game")["loss"]
    is_wide = data["loss"].min() > 0 and (losses.max() > _WIDE_SPAN * losses.min()).any()
    chart = Chart(f"the player's own {action}", "its loss", layers, "y" if is_wide else "", "game", shared=False)
    yield Item("own_action", "Each player's loss against its own action", caption, data, chart)


def _along_the_sweep(games: list[SolvedCase], sweep: Sweep, action: str) -> Iterator[Item]:
    points = []
    for k, game in enumerate(games):
        real = game.case.real_sizes
        formulas = {"worst equilibrium": real.equilibrium, "optimum": real.optimum} if real else {}
        named = _named_choices(game)
        for name in _CHOICES:
            found = (named[name].mean_action, named[name].cost) if name in named else (np.nan, np.nan)
            points.append((k, name, *found, formulas.get(name, np.nan)))
    choices = pd.DataFrame(points, columns=["game", "choice", "mean_action", "cost", "formula"])
    formula = "The formula is for the equilibrium in which all collect the same, and knows no largest action."
    measures = {
        "mean_action": Measure(
            f"the players' mean {action}",
            formula if choices["formula"].notna().any() else "",
            theory_label="formula, for sizes that need not be whole",
        ),
        "cost": Measure("mean loss", "The worst equilibrium's mean loss over the optimum's is the price of anarchy."),
    }
    x, seeds = sweep.x, sweep.seeds(sweep.x)
    table = sweep.table[list(sweep.keys)].merge(choices, on="game")
    vocabulary = replace(sweep.vocabulary, renamed={"mean_action_theory": "formula"})
    chosen = replace(
        sweep, table=table, keys=["choice", *sweep.keys], vocabulary=vocabulary, series=["choice"], measures=measures
    )
    title = "What the players choose, beside what is best for all"
    for item in figure_if_any(chosen, Plot(x, "mean_action", average=seeds), f"choice_vs_{x}", title):
        yield replace(item, leads=True)
    yield from figure_if_any(chosen, Plot(x, "cost", average=seeds), f"cost_vs_{x}", "What that costs")
