"""The Optimality paper's claims about the optimum, and the lemmas behind its greedy algorithm.

A lemma about a coalition and lone players is tried with each player of a game as the lone one.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence

from gmpy2 import mpq, sign

from sim.claims.claim import AnyClaim, Claim, Construction, Witness, formulas
from sim.claims.games import Instance, instance
from sim.claims.outcome import Refutation
from sim.claims.statements.shared import Ruling, every, label
from sim.claims.trial import written
from sim.game.errors.by_size import ErrorsBySize
from sim.game.game import Game
from sim.game.search.size_lattice import SizeLattice
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.game.search.subsets import SubsetSearch
from sim.model.partition import Partition
from sim.support.numeric import fraction

_FACTORS = (2, 10, 100, 1000)


def many_small(factor: int) -> Instance:
    return instance([1] * 2 * factor, 4 * factor**2)


def far_above_r(factor: int) -> Instance:
    return instance([40 * factor] * 2, 10)


def _unbounded(arrangement: str, make: Callable[[int], Instance]) -> Iterator[Witness]:
    for factor in _FACTORS:
        game = Game(*make(factor))
        ratio = game.cost(arrangement, exact=True) / game.cost(game.optimal(), exact=True)
        yield Witness(make(factor), ratio > factor, f"{float(ratio):,.1f} times the optimum, for ρ = {factor:,}")


def greedy_is_optimal(game: Game) -> Ruling:
    """The algorithm is followed step by step. It, and `Game`'s shortcut for it, must cost what a search finds."""
    errors = formulas(game)

    def cost(partition: Partition) -> mpq:
        return _total(errors, *([game.sizes[i] for i in coalition] for coalition in partition))

    ascending = sorted(game.sizes)
    grouped = 1
    while grouped < len(ascending) and _gain(errors, ascending[grouped], ascending[:grouped]) >= 0:
        grouped += 1
    greedy = _total(errors, ascending[:grouped], *([n] for n in ascending[grouped:]))
    searched = SubsetSearch(SizeLattice(errors, game.sizes), True, DEFAULT_BUDGET).partition()
    if greedy != cost(searched):
        return Refutation(f"it groups the {grouped} smallest, and {label(game, searched)} costs less")
    shortcut = game.optimal()
    return greedy == cost(shortcut) or Refutation(f"sharesim's own optimum, {label(game, shortcut)}, costs more")


def _gain(errors: ErrorsBySize, n: int, others: Sequence[int]) -> mpq:
    """What a lone player gains by joining the others."""
    return errors.alone(n) - errors.beside(n, errors.pool(others))


def _total(errors: ErrorsBySize, *coalitions: Sequence[int]) -> mpq:
    return sum(errors.total(sizes, True) for sizes in coalitions)


def _each_apart(sizes: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """Each size, and the rest."""
    return ((n, [*sizes[:k], *sizes[k + 1 :]]) for k, n in enumerate(sizes))


def _unequal_pairs(sizes: Sequence[int]) -> Iterator[tuple[int, int, list[int]]]:
    """Each two neighbours in size, the smaller first, and the rest."""
    ascending = sorted(sizes)
    for k, (small, large) in enumerate(itertools.pairwise(ascending)):
        if small < large:
            yield small, large, ascending[:k] + ascending[k + 2 :]


def join_equivalence(game: Game) -> Ruling:
    errors = formulas(game)
    together = _total(errors, game.sizes)
    for n, rest in _each_apart(game.sizes):
        gain = _gain(errors, n, rest)
        saving = _total(errors, [n], rest) - together
        if sign(gain) != sign(saving):
            return Refutation(f"by joining the rest, size {n} gains {written(gain)} and all save {written(saving)}")
    return True


def swap(game: Game) -> Ruling | None:
    errors = formulas(game)
    return every(
        _total(errors, [small, *rest], [large]) < _total(errors, [large, *rest], [small])
        or Refutation(f"beside sizes {rest}, size {small} in place of {large} does not lower the cost")
        for small, large, rest in _unequal_pairs(game.sizes)
        if rest
    )


def monotone_join(game: Game) -> Ruling | None:
    errors = formulas(game)
    return every(
        _gain(errors, small, rest) > 0 or Refutation(f"size {large} would join sizes {rest}, and {small} would not")
        for small, large, rest in _unequal_pairs(game.sizes)
        if _gain(errors, large, rest) > 0
    )


def monotone_leave(game: Game) -> Ruling | None:
    ascending = sorted(game.sizes)
    leaves = {n: _gain(formulas(game), n, rest) < 0 for n, rest in _each_apart(ascending)}
    return every(
        leaves[large] or Refutation(f"size {small} would leave the grand coalition, and {large} would not")
        for small, large in itertools.pairwise(ascending)
        if leaves[small]
    )


def merge(game: Game) -> Ruling:
    """The two coalitions are the players before and after each place in the game's random order."""
    errors = formulas(game)
    merged = sorted(game.sizes)
    left = []
    while _gain(errors, merged[-1], merged[:-1]) < 0:
        left.append([merged.pop()])
    after = _total(errors, merged, *left)
    for k in range(1, len(game.sizes)):
        first = list(game.sizes[:k])
        second = list(game.sizes[k:])
        if after > _total(errors, first, second):
            return Refutation(f"merging sizes {first} and {second}, less the {len(left)} who leave, raises the cost")
    return True


CLAIMS: list[AnyClaim] = [
    Construction(
        "optimal.local_unbounded",
        lambda: _unbounded("local", many_small),
        "For every ρ, local learning costs over ρ times the optimum in some game.",
    ),
    Construction(
        "optimal.grand_unbounded",
        lambda: _unbounded("grand", far_above_r),
        "For every ρ, the grand coalition costs over ρ times the optimum in some game.",
    ),
    Claim(
        "optimal.greedy",
        greedy_is_optimal,
        statement="Grouping players in ascending size, until one would lose by joining, is optimal.",
        many=True,
        share=0.3,
    ),
    Claim(
        "optimal.join_equivalence",
        join_equivalence,
        statement="A lone player gains by joining a coalition exactly when that lowers total cost.",
        share=0.3,
    ),
    Claim(
        "optimal.swap",
        swap,
        statement="Swapping a coalition's member for a smaller lone player lowers total cost. (Our reading.)",
        share=0.3,
    ),
    Claim(
        "optimal.monotone_join",
        monotone_join,
        statement="If a lone player would join a coalition, any smaller one would. (Our reading.)",
        share=0.3,
    ),
    Claim(
        "optimal.monotone_leave",
        monotone_leave,
        statement="If a member would leave to learn alone, any larger member would. (Our reading.)",
        share=0.3,
    ),
    Claim(
        "optimal.merge",
        merge,
        statement="Merging two coalitions, then letting the largest members leave while they want to, does "
        "not raise total cost. (Our reading.)",
        many=True,
    ),
]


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


# Side payments can always hold the optimum together.
PAYMENTS: list[AnyClaim] = [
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
