"""Put a set of questions to an exact or a measured game, and gather the answers as plain data."""

import dataclasses
import itertools
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sim.game.concepts.answers import UNDECIDED, Price
from sim.game.game import Game
from sim.game.measured import MeasuredGame
from sim.model.partition import Partition, check_partition, partition_label
from sim.support.identity import stored_as

QUESTIONS = ("optimum", "prices", "partition", "dynamics", "fairness", "payments")
MOST_DETAILED, MOST_NAMED = 40, 100_000
_MOST_LISTED, _MOST_PLAYERS_LISTED = 200, 10
# The columns that every table of games has, whatever was asked.
COLUMNS = ("optimal_cost", "stable_count", "price_of_anarchy", "price_of_stability")

Answer = dict[str, Any]


@stored_as("Enquiry")
@dataclass(frozen=True)
class Enquiry:
    """`partition` is the one to examine, `start` the one that dynamics leave; each may be "optimal"."""

    questions: tuple[str, ...]
    notion: str
    partition: Any
    start: Any
    measure: Any = None

    @property
    def needs(self) -> set[str]:
        return {*self.questions, *(["optimum"] if "optimal" in (self.partition, self.start) else [])}


def answer(game: Game | MeasuredGame, enquiry: Enquiry) -> Answer:
    """`row` is the game's line in a table. Beside it are the arrangements, and for up to 40 players more lists."""
    found: Answer = {"row": dict.fromkeys(COLUMNS), "undecided": []}
    players, asked, row = len(game.sizes), enquiry.questions, found["row"]
    named = {name: p for name in ("local", "grand") if game.can_form(p := check_partition(name, players))}
    if not enquiry.needs.isdisjoint(("optimum", "prices")):
        named["optimal"] = _optimum(game, found)
    if "prices" in asked and isinstance(game, Game):
        named |= _exact_prices(game, enquiry.notion, found)
    if "prices" in asked and isinstance(game, MeasuredGame):
        named |= _measured_prices(game, enquiry.notion, found)
    # Where the grand coalition cannot form, the optimum is examined in its place.
    if enquiry.partition == check_partition("grand", players) and "grand" not in named:
        named["optimal"] = named.get("optimal") or _optimum(game, found)
        enquiry = dataclasses.replace(enquiry, partition="optimal")
    chosen, start = (
        named["optimal"] if p == "optimal" else game.checked(p) for p in (enquiry.partition, enquiry.start)
    )
    if "partition" in asked or "fairness" in asked:
        named["partition"] = chosen
    for name, partition in named.items():
        if name not in ("local", "grand"):
            row[name] = partition_label(partition, game.source.names)
        row[f"{name}_cost"] = game.cost(partition)
        if not name.endswith("_stable") and ("partition" in asked or "prices" in asked):
            move = game.deviation(partition, enquiry.notion)
            row[f"{name}_status"] = "stable" if move is None else "undecided" if move is UNDECIDED else "unstable"
            row[f"{name}_deviation"] = "" if move is None or move is UNDECIDED else str(move)
    if "dynamics" in asked:
        _dynamics(game, start, enquiry.notion, found)
    if "fairness" in asked:
        _fairness(game, chosen, enquiry.measure, found)
    if "payments" in asked:
        _payments(game, found)
    if players <= MOST_NAMED:
        found["arrangements"] = {name: {"partition": p, "errors": game.errors(p).tolist()} for name, p in named.items()}
    if isinstance(game, MeasuredGame):
        row |= {name: getattr(game, name) for name in ("replicates", "failed", "unconverged")}
        row["undecided"] = ", ".join(found["undecided"])
    return found


def _optimum(game: Game | MeasuredGame, found: Answer) -> Partition:
    if isinstance(game, Game):
        return game.optimal()
    first, *rivals = game.cheapest()
    found["row"]["optimal_rivals"] = len(rivals)
    found["undecided"] += ["optimal"] if rivals else []
    return first


def _exact_prices(game: Game, notion: str, found: Answer) -> dict[str, Partition]:
    prices, row = game.prices(notion), found["row"]
    row["stable_count"] = prices.count
    if prices.worst is None or prices.best is None:
        return {}
    for name, ratio in (("anarchy", prices.anarchy), ("stability", prices.stability)):
        assert ratio is not None
        row[f"price_of_{name}"] = float(ratio)
        short = isinstance(ratio, Fraction) and ratio.numerator < 10**30
        # A spreadsheet would read 3/2 as a date, and a longer fraction says no more than its decimal.
        row[f"price_of_{name}_exact"] = "{} over {}".format(*ratio.as_integer_ratio()) if short else ""
    if len(game.sizes) <= _MOST_PLAYERS_LISTED:
        _list_stable(game, [(p, "stable") for p in itertools.islice(game.stable(notion), _MOST_LISTED)], found)
    return {"best_stable": prices.best, "worst_stable": prices.worst}


def _measured_prices(game: MeasuredGame, notion: str, found: Answer) -> dict[str, Partition]:
    (stable, undecided), row, named = game.stability(notion), found["row"], {}
    row |= {"stable_count": None if undecided else len(stable), "shown_stable": len(stable)}
    row["undecided_count"] = len(undecided)
    found["undecided"] += ["stable_count"] if undecided else []
    for name, column in (("best_stable", "price_of_stability"), ("worst_stable", "price_of_anarchy")):
        price = game.price(notion, worst=name == "worst_stable")
        if isinstance(price, Price):
            row[column], row[f"{column}_se"], named[name] = price
        elif price is UNDECIDED:
            found["undecided"].append(column)
    _list_stable(game, [(p, "stable") for p in stable] + [(p, "undecided") for p in undecided], found)
    return named


def _list_stable(game: Game | MeasuredGame, listed: list[tuple[Partition, str]], found: Answer) -> None:
    found["stable"] = [
        {"partition": partition_label(p, game.source.names), "cost": game.cost(p), "status": status}
        for p, status in listed[:_MOST_LISTED]
    ]


def _dynamics(game: Game | MeasuredGame, start: Partition, notion: str, found: Answer) -> None:
    path = game.dynamics(start, notion)
    found["row"] |= {
        "start": partition_label(start, game.source.names),
        "dynamics": path.outcome,
        "dynamics_moves": len(path.moves),
        "dynamics_end": partition_label(path.path[-1], game.source.names),
    }
    if len(game.sizes) <= MOST_DETAILED:
        steps = zip(path.path[:_MOST_LISTED], ["start", *map(str, path.moves)], strict=False)
        found["path"] = [
            {"move": move, "partition": partition_label(p, game.source.names), "cost": game.cost(p)}
            for p, move in steps
        ]


def _fairness(game: Game | MeasuredGame, partition: Partition, measure: Any, found: Answer) -> None:
    """The row describes the partition's least even coalition, and says whether all are rational."""
    groups = [game.fairness(c) for c in partition if len(c) > 1] or [game.fairness(partition[0])]
    least, rational = max(groups, key=lambda group: group.ratio), [group.rational for group in groups]
    verdict = "no" if False in rational else "undecided" if UNDECIDED in rational else "yes"
    found["row"] |= {"fairness_ratio": least.ratio, "fairness_bound": least.bound, "rational": verdict}
    if measure is not None:
        found["row"]["fairness_measure"] = least.measure(measure)
    if len(game.sizes) <= MOST_DETAILED:
        names = game.source.names or range(len(game.sizes))
        found["pairs"] = [
            {"smaller": names[small], "larger": names[large], "class": str(kind)}
            for group in groups
            for (small, large), kind in group.pairs.items()
        ]
        classes = Counter(pair["class"] for pair in found["pairs"])
        found["row"]["pairs"] = ", ".join(f"{count} {name}" for name, count in sorted(classes.items()))


def _payments(game: Game | MeasuredGame, found: Answer) -> None:
    core = game.least_core()
    found["row"] |= {
        "saving": core.saving,
        "least_core_epsilon": core.epsilon,
        "payments_hold": "yes" if core.holds else "no",
    }
    found["row"]["payments_partition"] = partition_label(core.partition, game.source.names)
    shares = zip(
        game.names, game.sizes, game.shapley().tolist(), core.shares.tolist(), core.payments.tolist(), strict=True
    )
    found["payments"] = [
        dict(zip(("player", "n", "shapley", "least_core", "receives"), s, strict=True)) for s in shares
    ]
