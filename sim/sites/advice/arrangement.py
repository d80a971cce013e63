"""The game among real sites under uniform federation, as far as it can be solved in a moment."""

from dataclasses import dataclass, field

from sim.game.concepts.answers import Deviation, LimitError
from sim.game.game import Game
from sim.model.partition import Partition
from sim.sites.advice.fits import SiteFits

_MOST_SEARCHED, _MOST_PRICED, _MOST_MOVING = 16, 14, 200
_BUDGET = 2 * 10**8


@dataclass
class Arrangement:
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


def arrange(fits: SiteFits, game: Game) -> Arrangement:
    found, sites = Arrangement(optimum(fits, game)), len(game.sizes)
    if found.optimal is None:
        found.left_out.append(
            f"the optimal arrangement, which in regression is searched for up to {_MOST_SEARCHED} sites"
        )
        return found
    found.deviation = game.deviation(found.optimal)
    if found.deviation is not None and sites <= _MOST_MOVING:
        path = game.dynamics(found.optimal, steps=_MOST_MOVING)
        found.settled = path.path[-1] if path.outcome == "settled" else None
    try:
        found.price_of_anarchy = game.price_of_anarchy() if sites <= _MOST_PRICED else None
    except LimitError:
        found.price_of_anarchy = None
    if found.price_of_anarchy is None:
        found.left_out.append(f"the price of anarchy, which is searched for up to {_MOST_PRICED} sites")
    return found
