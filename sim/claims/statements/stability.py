"""The claims of the Stability paper: the errors, the best weights, and which partitions are stable."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from sim.claims.claim import AnyClaim, Claim, Construction, Formula, RandomWeights, Witness, formulas
from sim.claims.games import above_r, at_most_r, at_most_third_r, equal, instance, two_sizes
from sim.claims.outcome import Expectation, Refutation
from sim.claims.statements.shared import Ruling, every, only_stable, some_stable, stable
from sim.game.game import Game, PlainGame
from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import Regression
from sim.model.partition import Coalition, Partition, all_partitions, canonical, homes_in, partition_label
from sim.support.numeric import Floats, Vector
from sim.theory.errors import coalition_errors, matrix_errors
from sim.theory.weights import weight_matrix

CYCLE_GAME = instance([1, 2, 3, 14], 7)
_CYCLE_START = [[0, 1, 2], [3]]
# Each mover, and a member of the coalition that it joins.
_CYCLE_MOVERS_AND_HOSTS = ((0, 3), (2, 3), (3, 1), (1, 0))
_NOT_IN_CORE = instance([30, 30, 30, 300], 10)


class CycleMove(NamedTuple):
    """One player's move between two partitions, with everyone's error before and after."""

    start: Partition
    mover: int
    end: Partition
    before: Vector
    after: Vector

    @property
    def hosts(self) -> Coalition:
        return tuple(i for i in homes_in(self.end)[self.mover] if i != self.mover)

    @property
    def is_allowed(self) -> bool:
        """Whether the mover strictly gains, and none of its hosts loses."""
        pays = self.after[self.mover] < self.before[self.mover]
        return pays and all(self.after[i] <= self.before[i] for i in self.hosts)


def cycle_moves() -> Iterator[CycleMove]:
    """Four moves by single players, each of which pays and is welcome, that lead back to where they began."""
    game = Game(*CYCLE_GAME)
    start = game.checked(_CYCLE_START)
    for mover, host in _CYCLE_MOVERS_AND_HOSTS:
        joined = (*homes_in(start)[host], mover)
        end = canonical([joined, *(set(coalition).difference(joined) for coalition in start)])
        yield CycleMove(start, mover, end, game.errors(start, exact=True), game.errors(end, exact=True))
        start = end


def cycle() -> Iterator[Witness]:
    moves = list(cycle_moves())
    for move in moves:
        if not move.is_allowed:
            yield Witness(CYCLE_GAME, False, f"in {partition_label(move.start)}, player {move.mover} may not move")
            return
    visited = [moves[0].start, *(move.end for move in moves)]
    route = " to ".join(map(partition_label, visited))
    yield Witness(CYCLE_GAME, visited[0] == visited[-1], f"moves that pay, and are welcome, lead from {route}")


def best_weights(game: Game) -> Ruling:
    """The error is convex in the weights, so it is least where its slope along every allowed change is 0.

    Games with an even total are taken as regression in two dimensions, with three more records each.
    """
    by_size = formulas(game)
    weighting = by_size.weighting
    n = np.array([mpq(size) for size in game.sizes])
    if sum(game.sizes) % 2 == 0:
        n = n + 3
        e = Regression(2).local_error(n, by_size.mu_e)
        bias = 2 * by_size.bias
    else:
        e = Mean().local_error(n, by_size.mu_e)
        bias = by_size.bias
    v = weight_matrix(weighting, n, e, bias)
    slope = v * e + bias * (v - np.eye(len(n), dtype=int))
    if weighting.pools_by_size:
        is_level = slope.diagonal() * n.sum() == slope @ n
    else:
        is_level = slope == slope[:, :1]
    is_as_stated = matrix_errors(v, e, bias) == coalition_errors(weighting, n, e, bias)
    if not (v.sum(axis=1) == 1).all():
        return Refutation("some player's weights do not add up to 1")
    if not is_as_stated.all():
        return Refutation("the weights do not give the stated errors")
    return bool(is_level.all()) or Refutation("a small change of weights would lower some player's error")


@cache
def _partition_count(players: int) -> int:
    return len(all_partitions(players))


def _random_w(rng: np.random.Generator, players: int) -> dict[str, Floats]:
    return {"w": rng.random(players)}


def _random_v(rng: np.random.Generator, players: int) -> dict[str, Floats]:
    return {"v": rng.dirichlet(np.ones(players), players)}


def _error_formula(method: str, random_weights: RandomWeights | None = None) -> Formula:
    statement = f"The error under {method} weights is as stated, for both tasks."
    return Formula(f"error.{method}", method, statement, random_weights)


def equal_sizes(game: Game) -> Ruling | None:
    players = len(game.sizes)
    n = game.sizes[0]
    r = game.exact_r
    if n != r:
        return only_stable(game, "grand" if n < r else "local", "core")
    if game.prices("core").count == _partition_count(players):
        return True
    return every(stable(game, partition, "core") for partition in all_partitions(players))


def coarse_grand(game: Game) -> Ruling:
    is_the_example = (game.sizes, game.exact_r) == _NOT_IN_CORE
    if is_the_example and stable(game, "grand", "core"):
        return Refutation("nothing blocks the grand coalition, though this is the example of one outside the core")
    return stable(game, "grand")


def _two_sizes(game: Game) -> bool:
    return len(set(game.sizes)) == 2


def coarse_two_sizes(game: Game, tie_goes_apart: bool = False) -> Ruling | None:
    """What the small players prefer, of all together and the two sizes apart, is in the strict core."""
    apart = [[i for i, n in enumerate(game.sizes) if n == size] for size in sorted(set(game.sizes))]
    small_player = apart[0][0]
    gain = game.errors(apart, exact=True)[small_player] - game.errors("grand", exact=True)[small_player]
    if gain == 0 and not tie_goes_apart:
        return None
    return stable(game, "grand" if gain > 0 else apart, "strict_core")


def empty_core() -> Iterator[Witness]:
    game = instance([1, 3, 3, 3, 63], 11)
    count = PlainGame(*game).prices("core").count
    yield Witness(game, count == 0, f"{count} of {_partition_count(5)} partitions are core-stable")


CLAIMS: list[AnyClaim] = [
    _error_formula("local"),
    _error_formula("uniform"),
    _error_formula("coarse", _random_w),
    _error_formula("fine", _random_v),
    Claim(
        "error.best_weights",
        best_weights,
        statement="The coarse and fine weights minimise each player's error.",
        players=(2, 4),
        methods=("coarse", "fine"),
    ),
    Claim(
        "stability.equal_sizes",
        equal_sizes,
        lambda game: len(set(game.sizes)) == 1,
        "With equal sizes n, the core is the grand coalition if n < r, local learning if n > r, and every "
        "partition if n = r.",
        draw=equal,
        share=0.3,
    ),
    Claim(
        "stability.coarse_grand",
        coarse_grand,
        statement="Under coarse federation the grand coalition is individually stable, but need not be in the core.",
        methods=("coarse",),
        examples=(_NOT_IN_CORE,),
        share=0.3,
    ),
    Claim(
        "stability.fine_grand",
        lambda game: stable(game, "grand", "core"),
        statement="Under fine federation the grand coalition is core-stable.",
        methods=("fine",),
        share=0.3,
    ),
    Claim(
        "stability.large_core",
        lambda game: only_stable(game, "local", "core"),
        lambda game: min(game.sizes) > game.exact_r,
        "If all n > r, local learning is the only core-stable partition.",
        draw=above_r,
        share=0.3,
    ),
    Claim(
        "stability.small_core",
        lambda game: stable(game, "grand", "core"),
        lambda game: max(game.sizes) <= game.exact_r,
        "If all n ≤ r, the grand coalition is core-stable. (The paper has it for two sizes.)",
        draw=at_most_r,
        many=True,
        share=0.3,
    ),
    Claim(
        "stability.two_sizes_exists",
        some_stable,
        lambda game: _two_sizes(game) and max(game.sizes) > game.exact_r,
        "With two sizes, the larger above r, an individually stable partition exists.",
        draw=two_sizes,
        many=True,
        share=0.3,
    ),
    Claim(
        "stability.coarse_equal",
        lambda game: only_stable(game, "grand", "core"),
        lambda game: len(set(game.sizes)) == 1,
        "Under coarse federation with equal sizes, the grand coalition is the only core-stable partition.",
        methods=("coarse",),
        draw=equal,
        share=0.3,
    ),
    Claim(
        "stability.coarse_two_sizes",
        coarse_two_sizes,
        _two_sizes,
        "Under coarse federation with two sizes, whichever the small players strictly prefer is in the strict core: "
        "the grand coalition, or the two sizes apart.",
        methods=("coarse",),
        draw=two_sizes,
        many=True,
        share=0.3,
    ),
    Claim(
        "stability.coarse_two_sizes_literal",
        lambda game: coarse_two_sizes(game, tie_goes_apart=True),
        _two_sizes,
        "Under coarse federation with two sizes, the grand coalition is in the strict core if the small players "
        "strictly prefer it, and otherwise the two sizes apart are. (Our reading of the Stability paper, in which "
        "“otherwise” includes an exact tie.)",
        methods=("coarse",),
        draw=two_sizes,
        examples=(instance([10] * 5 + [60], 10),),
        expected=Expectation.REFUTED,
        share=0.3,
    ),
    Claim(
        "stability.fine_only_core",
        lambda game: only_stable(game, "grand", "core"),
        statement="Under fine federation the grand coalition is the only core-stable partition.",
        methods=("fine",),
        share=0.3,
    ),
    Claim(
        "stability.third_r",
        lambda game: only_stable(game, "grand", "individual"),
        lambda game: 3 * max(game.sizes) <= game.exact_r,
        "If all n ≤ r/3, the grand coalition is the only individually stable partition. (Not in the papers.)",
        draw=at_most_third_r,
        many=True,
        share=0.3,
    ),
    Construction("stability.empty_core", empty_core, "Some games have an empty core. (Not in the papers.)"),
    Construction("stability.cycle", cycle, "Moves by single players can go round for ever. (Not in the papers.)"),
]
