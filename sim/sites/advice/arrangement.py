"""The game among real sites under uniform federation, as far as it can be solved in a moment."""

from dataclasses import dataclass, field

from sim.game.concepts.answers import Deviation, LimitError
from sim.game.concepts.dynamics import Ending
from sim.game.game import Game
from sim.model.partition import Partition
from sim.sites.advice.fits import SiteFits

_MOST_SEARCHED = 16
_MOST_PRICED = 14
_MOST_MOVING = 200
_BUDGET = 2 * 10**8


@dataclass(frozen=True)
class BestArrangement:
    """Players are the fitted sites. `settled` is where moves from an unstable optimum come to rest."""

    optimal: Partition | None = None
    deviation: Deviation | None = None
    settled: Partition | None = None
    price_of_anarchy: float | None = None
    left_out: list[str] = field(default_factory=list)


def site_game(fits: SiteFits, mu_e: float, sigma2: float) -> Game:
    return Game(fits.sizes.astype(int), None, sigma2, mu_e, task=fits.task, budget=_BUDGET)


def optimum(fits: SiteFits, game: Game) -> Partition | None:
    """The greedy algorithm is not proved for regression, where only a few sites can be searched."""
    try:
        return game.optimal() if fits.dim == 1 or len(game.sizes) <= _MOST_SEARCHED else None
    except LimitError:
        return None


def arrange(fits: SiteFits, game: Game) -> BestArrangement:
    optimal = optimum(fits, game)
    if optimal is None:
        what = f"the optimal arrangement, which in regression is searched for up to {_MOST_SEARCHED} sites"
        return BestArrangement(left_out=[what])
    deviation = game.deviation(optimal)
    settled = None
    if deviation is not None and len(game.sizes) <= _MOST_MOVING:
        dynamics = game.dynamics(optimal, steps=_MOST_MOVING)
        settled = dynamics.path[-1] if dynamics.outcome is Ending.SETTLED else None
    price = _price_of_anarchy(game)
    left_out = [f"the price of anarchy, which is searched for up to {_MOST_PRICED} sites"] if price is None else []
    return BestArrangement(optimal, deviation, settled, price, left_out)


def _price_of_anarchy(game: Game) -> float | None:
    try:
        return game.price_of_anarchy() if len(game.sizes) <= _MOST_PRICED else None
    except LimitError:
        return None
