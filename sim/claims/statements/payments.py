"""That side payments can always hold the optimum together."""

from sim.claims.claim import AnyClaim, Claim, formulas
from sim.claims.outcome import Refutation
from sim.claims.statements.shared import Ruling
from sim.claims.trial import written
from sim.game.game import Game
from sim.game.search.size_lattice import SizeLattice
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.game.search.subsets import SubsetSearch
from sim.support.numeric import fraction


def charges_hold(game: Game) -> Ruling:
    """What a set can do by itself comes from a search, which knows nothing of the greedy algorithm."""
    amounts = game.charges().amounts
    lattice = SizeLattice(formulas(game), game.sizes)
    search = SubsetSearch(lattice, True, DEFAULT_BUDGET)
    optimum = fraction(search.least(lattice.everyone))
    if sum(amounts) != optimum:
        return Refutation(f"the charges add up to {written(sum(amounts))}, and the optimum is {written(optimum)}")
    dearest_first = [sorted(players, key=lambda i: -amounts[i]) for players in lattice.members]
    for vector in range(1, lattice.everyone):
        players = list(lattice.lowest(vector, dearest_first))
        charged = sum(amounts[players])
        by_themselves = fraction(search.least(vector))
        if charged > by_themselves:
            return Refutation(f"players {players} are charged {written(charged)}, and need {written(by_themselves)}")
    return True


def least_core_holds(game: Game) -> Ruling:
    core = game.least_core()
    return core.holds or Refutation(f"under any split, some group saves {written(core.epsilon)} more by itself")


CLAIMS: list[AnyClaim] = [
    Claim(
        "payments.core",
        charges_hold,
        statement="Admit the players largest first, and charge each what it adds to the optimum. The charges add up to "
        "the optimum, and no set of players pays more than it would by itself. (Not in the papers.)",
        share=0.1,
    ),
    Claim(
        "conjecture.payments",
        least_core_holds,
        statement="Side payments can always make the optimum core-stable. (Not in the papers.)",
        many=True,
        share=0.05,
    ),
]
