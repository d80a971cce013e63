"""Make a counterexample as simple as it can be made."""

from collections.abc import Iterator
from fractions import Fraction

from sim.claims.claim import Claim
from sim.claims.games import Instance
from sim.claims.trial import GameByMethod, attempt, confirm, refutes

_MOST_TRIES = 5000


def complexity(game: Instance) -> tuple[int, int, Fraction]:
    """Fewer players come first, then a whole r, then small numbers."""
    return len(game.sizes), game.r.denominator, sum(game.sizes) + game.r


def shrink(claim: Claim, game: Instance) -> Instance:
    """A counterexample from which no simple change leads to a simpler one."""
    tries = 0
    has_shrunk = True
    while has_shrunk and tries < _MOST_TRIES:
        has_shrunk = False
        for simpler in _simpler_games(game, fewest=claim.players[0]):
            tries += 1
            if refutes(attempt(claim, GameByMethod(simpler, hurried=True))):
                game = simpler
                has_shrunk = True
                break
    in_order = Instance(tuple(sorted(game.sizes)), game.r)
    return in_order if refutes(confirm(claim, in_order)) else game


def _simpler_games(game: Instance, fewest: int) -> Iterator[Instance]:
    for changes in (_with_fewer_players(game, fewest), _with_another_r(game), _with_smaller_sizes(game)):
        for changed in changes:
            if complexity(changed) < complexity(game):
                yield changed


def _groups(game: Instance) -> list[list[int]]:
    """The players that are changed together: in a crowded game those of one size, and otherwise each by itself."""
    if not game.is_crowded:
        return [[player] for player in range(len(game.sizes))]
    return [[player for player, n in enumerate(game.sizes) if n == size] for size in dict.fromkeys(game.sizes)]


def _with_fewer_players(game: Instance, fewest: int) -> Iterator[Instance]:
    sizes, r = game
    if game.is_crowded:
        for size in dict.fromkeys(sizes):
            others = tuple(n for n in sizes if n != size)
            for kept in (0, sizes.count(size) // 2):
                if len(others) + kept >= fewest:
                    yield Instance(others + (size,) * kept, r)
    if len(sizes) > fewest:
        for player, *_ in _groups(game):
            yield Instance(sizes[:player] + sizes[player + 1 :], r)


def _with_another_r(game: Instance) -> Iterator[Instance]:
    """Each whole r with the sizes scaled to it, and with the sizes as they are."""
    sizes, r = game
    for target in (*range(1, 31), r / 10, r / 2, r - 1, r + 1):
        new_r = Fraction(max(round(target), 1))
        yield Instance(tuple(max(round(n * new_r / r), 1) for n in sizes), new_r)
        yield Instance(sizes, new_r)


def _with_smaller_sizes(game: Instance) -> Iterator[Instance]:
    for group in _groups(game):
        n = game.sizes[group[0]]
        for smaller in (1, n // 10, n // 2, n * 9 // 10, n - 2, n - 1):
            sizes = list(game.sizes)
            for player in group:
                sizes[player] = max(smaller, 1)
            yield Instance(tuple(sizes), game.r)
