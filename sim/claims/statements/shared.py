"""Checks that several claims share. Each is True, or says what is wrong."""

from collections.abc import Iterable
from fractions import Fraction

from sim.claims.games import FEW_PLAYERS, tally
from sim.claims.outcome import Bounded, Refutation
from sim.claims.trial import written
from sim.game.game import Game
from sim.model.partition import Grouping, Partition, partition_label

Ruling = bool | Refutation


def every(rulings: Iterable[Ruling]) -> Ruling | None:
    """The first refutation, or else True. It is None if there was nothing to rule on."""
    result = None
    for result in rulings:
        if not result:
            break
    return result


def label(game: Game, arrangement: Grouping) -> str:
    """A partition by its players' numbers, or in a crowded game by their sizes."""
    partition = game.checked(arrangement)
    if len(game.sizes) <= FEW_PLAYERS:
        return partition_label(partition)
    return " ".join(f"{{{tally(game.sizes[i] for i in coalition)}}}" for coalition in partition)


def stable(game: Game, arrangement: Grouping, notion: str = "individual") -> Ruling:
    deviation = game.deviation(arrangement, notion)
    if deviation is None:
        return True
    return Refutation(f"in the partition {label(game, arrangement)}, {deviation}")


def only_stable(game: Game, arrangement: Grouping, notion: str) -> Ruling:
    prices = game.prices(notion)
    partition = game.checked(arrangement)
    if prices.count == 1 and prices.worst == partition:
        return True
    return stable(game, partition, notion) and _another_is_stable(game, partition, notion)


def _another_is_stable(game: Game, partition: Partition, notion: str) -> Refutation:
    worst = game.prices(notion).worst
    if worst is None:
        return Refutation("no partition is stable")
    other = worst if worst != partition else next(each for each in game.stable(notion) if each != partition)
    return Refutation(f"the partition {label(game, other)} is stable too")


def some_stable(game: Game) -> Ruling:
    if game.prices().count:
        return True
    return Refutation("in every partition, some player would go alone, or would move and be welcome")


def optimal(game: Game, arrangement: Grouping) -> Ruling:
    best = game.optimal()
    if game.cost(arrangement, exact=True) == game.cost(best, exact=True):
        return True
    return Refutation(f"the partition {label(game, best)} costs less than {label(game, arrangement)}")


def price_at_most(
    game: Game, bound: Fraction | int, notion: str = "individual", *, strictly: bool = False
) -> Bounded | Refutation | None:
    """None if no partition is stable."""
    prices = game.prices(notion)
    price = prices.anarchy
    if price is None or prices.worst is None:
        return None
    if price < bound or (price == bound and not strictly):
        return price, bound
    return Refutation(
        f"the partition {label(game, prices.worst)} is stable, and costs {written(price, bound)} times as much as "
        f"{label(game, prices.optimal)}, which is {'at' if price == bound else 'over'} the bound {written(bound)}",
        (price, bound),
    )
