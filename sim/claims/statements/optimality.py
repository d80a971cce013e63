"""The Optimality paper's claims about the optimum, and the lemmas behind its greedy algorithm.

A lemma about a coalition and lone players is tried with each player of a game as the lone one.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence

from gmpy2 import mpq, sign

from sim.claims.claim import AnyClaim, Claim, Construction, Witness, formulas
from sim.claims.games import Instance, instance
from sim.claims.proving import proofs
from sim.game.errors.by_size import ErrorsBySize
from sim.game.game import Game
from sim.game.search.size_lattice import SizeLattice
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.game.search.subsets import SubsetSearch
from sim.model.partition import Partition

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


def greedy_is_optimal(game: Game) -> bool:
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
    return bool(greedy == cost(searched) == cost(game.optimal()))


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


def _all(results: list[bool]) -> bool | None:
    """None if the lemma has nothing to say of this game."""
    return all(results) if results else None


def join_equivalence(game: Game) -> bool:
    errors = formulas(game)
    together = _total(errors, game.sizes)
    for n, rest in _each_apart(game.sizes):
        saving = _total(errors, [n], rest) - together
        if sign(_gain(errors, n, rest)) != sign(saving):
            return False
    return True


def swap(game: Game) -> bool | None:
    errors = formulas(game)
    return _all(
        [
            _total(errors, [small, *rest], [large]) < _total(errors, [large, *rest], [small])
            for small, large, rest in _unequal_pairs(game.sizes)
            if rest
        ]
    )


def monotone_join(game: Game) -> bool | None:
    errors = formulas(game)
    pairs = _unequal_pairs(game.sizes)
    return _all([_gain(errors, small, rest) > 0 for small, large, rest in pairs if _gain(errors, large, rest) > 0])


def monotone_leave(game: Game) -> bool | None:
    leaves = [_gain(formulas(game), n, rest) < 0 for n, rest in _each_apart(sorted(game.sizes))]
    return _all([larger for smaller, larger in itertools.pairwise(leaves) if smaller])


def merge(game: Game) -> bool:
    """The two coalitions are the players before and after each place in the game's random order."""
    errors = formulas(game)
    merged = sorted(game.sizes)
    left = []
    while _gain(errors, merged[-1], merged[:-1]) < 0:
        left.append([merged.pop()])
    after = _total(errors, merged, *left)
    return all(after <= _total(errors, game.sizes[:k], game.sizes[k:]) for k in range(1, len(game.sizes)))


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
    ),
    Claim(
        "optimal.join_equivalence",
        join_equivalence,
        statement="A lone player gains by joining a coalition exactly when that lowers total cost.",
        proof=proofs.join_equivalence,
    ),
    Claim(
        "optimal.swap",
        swap,
        statement="Swapping a coalition's member for a smaller lone player lowers total cost. (Our reading.)",
        proof=proofs.swap,
    ),
    Claim(
        "optimal.monotone_join",
        monotone_join,
        statement="If a lone player would join a coalition, any smaller one would. (Our reading.)",
        proof=proofs.monotone_join,
    ),
    Claim(
        "optimal.monotone_leave",
        monotone_leave,
        statement="If a member would leave to learn alone, any larger member would. (Our reading.)",
        proof=proofs.monotone_leave,
    ),
    Claim(
        "optimal.merge",
        merge,
        statement="Merging two coalitions, then letting the largest members leave while they want to, does "
        "not raise total cost. (Our reading.)",
        many=True,
    ),
]
