"""Families of games that come as close as one likes to the known bounds. Random games seldom come near them."""

from fractions import Fraction
from typing import NamedTuple

from sim.claims.claim import formulas
from sim.claims.games import Instance, instance
from sim.game.concepts.answers import Deviation
from sim.game.game import Game
from sim.model.partition import Partition
from sim.model.sizes import MAX_SIZE
from sim.support.numeric import fraction


class ArrangedPrice(NamedTuple):
    """A partition's cost over the optimal cost, or else a floor under that; and the move that unsettles it, if any."""

    ratio: Fraction
    deviation: Deviation | None
    is_exact: bool = True


class Arranged(NamedTuple):
    """A game, and a costly partition of it that should be stable."""

    game: Instance
    partition: Partition

    def price(self, notion: str) -> ArrangedPrice:
        game = Game(*self.game)
        ratio = game.cost(self.partition, exact=True) / game.cost(game.optimal(), exact=True)
        return ArrangedPrice(ratio, game.deviation(self.partition, notion))


def separate_courts(k: int, giant: int = 10**9) -> Arranged:
    """k coalitions, each of a giant and k players of size 1, at r = k + 1. Its price tends to 3/2."""
    courts = tuple(tuple(range(start, start + k + 1)) for start in range(0, k * (k + 1), k + 1))
    return Arranged(instance(([giant] + [1] * k) * k, k + 1), courts)


def one_left_out(crowd: int) -> Arranged:
    """A giant with so many players of size 10, and one of 11 alone. It is in the core, and its price tends to 3/2."""
    court = tuple(range(crowd + 1))
    return Arranged(instance([MAX_SIZE] + [10] * crowd + [11], 10 * (2 * crowd + 1)), (court, (crowd + 1,)))


def crowd_and_giant(r: int) -> Instance:
    """A giant and r² players of size 1. Under coarse federation its price tends to 2."""
    return instance([MAX_SIZE] + [1] * r**2, r)


def coarse_price(r: int) -> ArrangedPrice:
    """The grand coalition of `crowd_and_giant`, against the giant alone beside the crowd, which may not be optimal."""
    sizes = crowd_and_giant(r).sizes
    game = Game(sizes, r, method="coarse")
    errors = formulas(game)
    apart = errors.total(sizes[:1]) + errors.total(sizes[1:])
    return ArrangedPrice(fraction(errors.total(sizes) / apart), game.deviation("grand"), is_exact=False)


def three_and_giant(quarter: int) -> Instance:
    """Three players near r/4, and a giant. The price of stability comes near 6/5."""
    return instance([quarter - 1, quarter + 1, quarter + 1, 16 * quarter**2], 4 * quarter)


def tiny_and_large(r: int, c: Fraction | int) -> Instance:
    """Sizes 1 and c·r. As r grows, the ratio of their errors tends to 2c + 1."""
    return instance([1, int(c * r)], r)


# Every claim is tried on those of these that it admits.
NEAR_BOUNDS = (
    # The worst game that the searches have found: its price of anarchy is within 0.000002 of 3/2.
    instance([1, 38_872, 438_846, 621_117_209_939], 955_436),
    three_and_giant(250),
    three_and_giant(100_000),
    *(tiny_and_large(10**8, c) for c in (Fraction(1, 10), 1, 5)),
    separate_courts(6).game,
    one_left_out(30).game,
    crowd_and_giant(10),
)
