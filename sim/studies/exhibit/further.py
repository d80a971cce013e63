"""The games that show this project's own results, which are not in the papers."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import pandas as pd

from sim.claims.families import coarse_price, one_left_out, three_and_giant
from sim.claims.statements.anarchy import COARSE_BOUND, SIX_FIFTHS, THREE_HALVES
from sim.claims.statements.cycle import CYCLE_GAME, cycle_moves
from sim.claims.statements.payments import charges_hold
from sim.game.game import Game
from sim.model.partition import Coalition
from sim.model.scale import resolve_scale
from sim.model.sizes import check_sizes
from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import number
from sim.studies.exhibit.exhibit_run import MEASURES, ExhibitRun
from sim.studies.shared.setups import R_LABEL

_MOST_CHECKED_PLAYERS = 10
_AXES = {"m": "small players beside the giant, m", "r": R_LABEL}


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
    yield Item("moves", "Players can move round for ever", caption, pd.DataFrame(rows), kind=MEASURES)


def _by_sizes(coalition: Coalition, sizes: Sequence[int]) -> str:
    return "{" + ", ".join(str(sizes[i]) for i in coalition) + "}"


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
    return Item(
        name, title, caption, data, Chart(_AXES[axis], "cost over the optimal cost", layers, "x"), kind=MEASURES
    )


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
    yield Item("charges", "Side payments that hold the optimum together", caption, data, kind=MEASURES)
