"""Illustrations of the Stability paper, and a cycle of moves that it does not have."""

from collections.abc import Iterator, Sequence

import pandas as pd

from sim.claims.statements.stability import CYCLE_GAME, cycle_moves
from sim.game.game import Game
from sim.model.partition import Coalition
from sim.model.scale import resolve_scale
from sim.model.sizes import check_sizes
from sim.report.findings import Chart, Item, Layer, Mark
from sim.studies.exhibit.exhibit_run import ExhibitRun
from sim.studies.shared.error_curves import error_data, error_layers
from sim.studies.shared.setups import R_LABEL
from sim.support.checks import listed
from sim.theory.weights import CLOSED_FORM

_TASKS = {"mean": "mean estimation", "regression": "regression (D = 2)"}
_PARTNERS = [20, 40]
_LARGEST_SIZE = 100
_R_OF_THE_MAP = 50


def _who_gains(data: pd.DataFrame, x: str) -> str:
    """Where, among the points drawn, the theory has uniform federation below learning alone."""
    parts = []
    for setup, rows in data.groupby("setup", sort=False):
        errors = rows.pivot_table("theory", x, "method")
        gains = errors.index[errors["uniform"] < errors["local"]]
        if gains.empty:
            where = "nowhere"
        elif len(gains) == len(errors):
            where = "everywhere"
        else:
            where = f"at {len(gains)} of {len(errors)} points, with {x} from {gains.min():g} to {gains.max():g}"
        parts.append(f"{where} ({setup})")
    return (
        f"Uniform federation beats learning alone {'; '.join(parts)}. "
        "Coarse and fine federation never do worse than either."
    )


def error_vs_r(run: ExhibitRun, sizes: object, r: object, replicates: object) -> Iterator[Item]:
    jobs = [run.job(sizes, x, CLOSED_FORM, replicates, task) for task in _TASKS for x in listed("r", r)]
    table = run.simulate(jobs)
    given = check_sizes(sizes)
    table = table[table["player"].isin([given.index(min(given)), given.index(max(given))])]
    data = error_data(table.assign(setup=table["task"].map(_TASKS) + ", n = " + table["n"].astype(str)))
    caption = f"Sizes {list(given)} in one coalition. {_who_gains(data, 'r')}"
    chart = Chart(R_LABEL, "expected error", error_layers("r", data), "xy", "setup")
    yield Item("errors", "Error against r", caption, data, chart)


def error_vs_size(run: ExhibitRun, sizes: object, r: object, replicates: object) -> Iterator[Item]:
    jobs = [run.job([n, *_PARTNERS], r, CLOSED_FORM, replicates, task) for task in _TASKS for n in check_sizes(sizes)]
    table = run.simulate(jobs).query("player == 0")
    data = error_data(table.assign(setup=table["task"].map(_TASKS)))
    caption = f"One player of varying size beside players of sizes {_PARTNERS}, at r = {r}. {_who_gains(data, 'n')}"
    chart = Chart("the player's size n (records)", "expected error", error_layers("n", data), "xy", "setup")
    yield Item("errors", "Error against size", caption, data, chart)


def stable_regions(run: ExhibitRun) -> Iterator[Item]:
    rows = []
    scale = resolve_scale(_R_OF_THE_MAP)
    names = {(True, True): "both", (True, False): "local", (False, True): "grand", (False, False): "neither"}
    for first in range(1, _LARGEST_SIZE + 1):
        for second in range(1, _LARGEST_SIZE + 1):
            game = Game([first, first, second, second], scale)
            for notion, title in (("individual", "individually stable"), ("core", "core-stable")):
                stable = game.deviation("local", notion) is None, game.deviation("grand", notion) is None
                rows.append((title, first / _R_OF_THE_MAP, second / _R_OF_THE_MAP, names[stable]))
    data = pd.DataFrame(rows, columns=["notion", "first", "second", "stable"])
    caption = (
        f"Four players, two of each size, under uniform federation at r = {_R_OF_THE_MAP}. Along the diagonal the "
        "grand coalition is stable below n = r, and local learning above it. Where neither is, some other partition "
        "may be."
    )
    layers = [Layer(Mark.REGIONS, "first", "second", "stable")]
    chart = Chart("size of two players, n / r", "size of the other two, n / r", layers, panel="notion")
    yield Item("regions", "Where local learning and the grand coalition are stable", caption, data, chart)


def move_cycle(run: ExhibitRun) -> Iterator[Item]:
    sizes = CYCLE_GAME.sizes
    moves = list(cycle_moves())
    run.expect(all(move.is_allowed for move in moves), "a move of the cycle does not pay, or is not welcome")
    run.expect(moves[-1].end == moves[0].start, "the moves do not lead back to their start")
    rows = [
        {
            "coalitions": " ".join(_by_sizes(coalition, sizes) for coalition in move.start),
            "mover": sizes[move.mover],
            "joins": _by_sizes(move.hosts, sizes),
            "its error before": float(move.before[move.mover]),
            "its error after": float(move.after[move.mover]),
            "least gain of a host": float(min(move.before[i] - move.after[i] for i in move.hosts)),
        }
        for move in moves
    ]
    caption = (
        f"Four players, each named by its size, at r = {CYCLE_GAME.r}. Each row's move leads to the next row's "
        "coalitions, and the last leads back to the first."
    )
    yield Item("moves", "Players can move round for ever", caption, pd.DataFrame(rows))


def _by_sizes(coalition: Coalition, sizes: Sequence[int]) -> str:
    return "{" + ", ".join(str(sizes[i]) for i in coalition) + "}"
