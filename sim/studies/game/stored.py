"""A game's answer as its row of `results.csv`, and as the JSON in which a run's store keeps it.

That JSON is part of the stored format. It has the `row`, and beside it the lists that a row cannot hold.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from sim.game.concepts.answers import UNDECIDED, Undecided
from sim.game.concepts.dynamics import Ending
from sim.game.concepts.fairness import Proportionality
from sim.game.errors.interface import Repeats
from sim.studies.game.answers import (
    Arrangement,
    DynamicsAnswer,
    FairnessAnswer,
    GameAnswer,
    ListedPartition,
    PairAnswer,
    PathStep,
    Payment,
    PaymentsAnswer,
    PricesAnswer,
    Role,
)
from sim.studies.game.terms import OVER, PriceAnswer, StabilityStatus

Row = dict[str, object]
Json = dict[str, Any]

# The columns that every table of games has, whatever was asked.
COLUMNS = ("optimal_cost", "stable_count", "price_of_anarchy", "price_of_stability")
_YES_NO: dict[bool | Undecided, str] = {True: "yes", False: "no", UNDECIDED: "undecided"}
_TRUTH = {word: truth for truth, word in _YES_NO.items()}


def row_of(answer: GameAnswer) -> Row:
    row: Row = dict.fromkeys(COLUMNS)
    if answer.rivals is not None:
        row["optimal_rivals"] = answer.rivals
    row |= _price_columns(answer.prices)
    for role, arrangement in answer.arrangements.items():
        if not role.is_fixed:
            row[role.value] = arrangement.label
        row[f"{role}_cost"] = arrangement.cost
        if arrangement.status is not None:
            row[f"{role}_status"] = arrangement.status.value
            row[f"{role}_deviation"] = arrangement.deviation
    if dynamics := answer.dynamics:
        row["start"] = dynamics.start
        row["dynamics"] = dynamics.outcome.value
        row["dynamics_moves"] = dynamics.moves
        row["dynamics_end"] = dynamics.end
    if fairness := answer.fairness:
        row["fairness_ratio"] = fairness.ratio
        row["fairness_bound"] = fairness.bound
        row["rational"] = _YES_NO[fairness.rational]
        if fairness.measure is not None:
            row["fairness_measure"] = fairness.measure
        if fairness.pairs is not None:
            row["pairs"] = pair_counts(fairness.pairs)
    if payments := answer.payments:
        row["saving"] = payments.saving
        row["least_core_epsilon"] = payments.epsilon
        row["payments_hold"] = _YES_NO[payments.holds]
        row["payments_partition"] = payments.partition
    if answer.repeats is not None:
        row |= answer.repeats._asdict()
        row["undecided"] = ", ".join(undecided_columns(answer))
    return row


def pair_counts(pairs: list[PairAnswer]) -> str:
    counts = Counter(str(pair.proportionality) for pair in pairs)
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def undecided_columns(answer: GameAnswer) -> Iterator[str]:
    if answer.rivals:
        yield "optimal"
    if answer.prices.undecided:
        yield "stable_count"
    if answer.prices.stability is UNDECIDED:
        yield "price_of_stability"
    if answer.prices.anarchy is UNDECIDED:
        yield "price_of_anarchy"


def _price_columns(prices: PricesAnswer) -> Row:
    row: Row = {"stable_count": prices.stable_count}
    if prices.reason:
        row["price_reason"] = prices.reason
    if prices.undecided is not None:
        row["shown_stable"] = prices.shown
        row["undecided_count"] = prices.undecided
    both = {"price_of_anarchy": prices.anarchy, "price_of_stability": prices.stability}
    decided = {column: price for column, price in both.items() if price is not None and price is not UNDECIDED}
    for column, price in decided.items():
        # The standard errors come last.
        row |= price.columns(column) if price.se is None else {column: price.value}
    return row | {f"{column}_se": price.se for column, price in reversed(decided.items()) if price.se is not None}


def lists_of(answer: GameAnswer) -> dict[str, list[Row]]:
    """The answer's lists, each as the rows of a table."""
    lists: dict[str, list[Row]] = {}
    if answer.prices.listed is not None:
        lists["stable"] = [partition._asdict() for partition in answer.prices.listed]
    if answer.dynamics and answer.dynamics.path is not None:
        lists["path"] = [step._asdict() for step in answer.dynamics.path]
    if answer.fairness and answer.fairness.pairs is not None:
        lists["pairs"] = [
            {"smaller": smaller, "larger": larger, "class": str(proportionality)}
            for smaller, larger, proportionality in answer.fairness.pairs
        ]
    if answer.payments:
        lists["payments"] = [payment._asdict() for payment in answer.payments.players]
    return lists


def to_json(answer: GameAnswer, row: Row) -> Json:
    """`row` is the answer's, with the game's settings before it."""
    stored: Json = {"row": row, "undecided": list(undecided_columns(answer)), **lists_of(answer)}
    members = {
        role.value: {"partition": arrangement.partition, "errors": arrangement.errors, "movers": arrangement.movers}
        for role, arrangement in answer.arrangements.items()
        if arrangement.partition is not None
    }
    return stored | {"arrangements": members} if members else stored


def from_json(stored: Json) -> GameAnswer:
    row = stored["row"]
    roles = [role for role in Role if row.get(f"{role}_cost") is not None]
    return GameAnswer(
        {role: _read_arrangement(stored, role) for role in roles},
        row.get("optimal_rivals"),
        _read_prices(stored),
        _read_dynamics(stored) if "dynamics" in row else None,
        _read_fairness(stored) if "fairness_ratio" in row else None,
        _read_payments(stored) if "payments" in stored else None,
        Repeats(row["replicates"], row["failed"], row["unconverged"]) if "unconverged" in row else None,
    )


def _read_arrangement(stored: Json, role: Role) -> Arrangement:
    row = stored["row"]
    status = row.get(f"{role}_status")
    members = stored.get("arrangements", {}).get(role)
    return Arrangement(
        role.value if role.is_fixed else row[role],
        row[f"{role}_cost"],
        status and StabilityStatus(status),
        row.get(f"{role}_deviation", ""),
        members and tuple(map(tuple, members["partition"])),
        members and members["errors"],
        members and members.get("movers"),
    )


def _read_prices(stored: Json) -> PricesAnswer:
    row = stored["row"]
    return PricesAnswer(
        row.get("shown_stable", row["stable_count"]),
        row.get("undecided_count"),
        _read_price(stored, "price_of_anarchy"),
        _read_price(stored, "price_of_stability"),
        [ListedPartition(**entry) for entry in stored["stable"]] if "stable" in stored else None,
        row.get("price_reason", ""),
    )


def _read_price(stored: Json, column: str) -> PriceAnswer | Undecided | None:
    row = stored["row"]
    if row[column] is None:
        return UNDECIDED if column in stored["undecided"] else None
    exact = row.get(f"{column}_exact")
    return PriceAnswer(row[column], row.get(f"{column}_se"), Fraction(exact.replace(OVER, "/")) if exact else None)


def _read_dynamics(stored: Json) -> DynamicsAnswer:
    row = stored["row"]
    path = [PathStep(**entry) for entry in stored["path"]] if "path" in stored else None
    return DynamicsAnswer(row["start"], Ending(row["dynamics"]), row["dynamics_moves"], row["dynamics_end"], path)


def _read_fairness(stored: Json) -> FairnessAnswer:
    row = stored["row"]
    classes: dict[str, Proportionality | Undecided] = {str(kind): kind for kind in Proportionality}
    classes[str(UNDECIDED)] = UNDECIDED
    pairs = None
    if "pairs" in stored:
        pairs = [PairAnswer(pair["smaller"], pair["larger"], classes[pair["class"]]) for pair in stored["pairs"]]
    rational = _TRUTH[row["rational"]]
    return FairnessAnswer(row["fairness_ratio"], row["fairness_bound"], rational, row.get("fairness_measure"), pairs)


def _read_payments(stored: Json) -> PaymentsAnswer:
    row = stored["row"]
    players = [Payment(**entry) for entry in stored["payments"]]
    holds = _TRUTH[row["payments_hold"]] is True
    return PaymentsAnswer(row["saving"], row["least_core_epsilon"], holds, row["payments_partition"], players)
