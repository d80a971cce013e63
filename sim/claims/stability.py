"""The claims of the Stability paper: the errors, the best weights, and which partitions are stable."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gmpy2 import mpq

from sim.claims.claim import AnyClaim, Claim, Construction, Formula
from sim.claims.games import Instance, equal, instance
from sim.federation.weights import weight_matrix
from sim.game.game import Game
from sim.game.plain import PlainGame
from sim.model.methods import CLOSED_FORM
from sim.model.partition import all_partitions, check_partition
from sim.model.tasks import Regression
from sim.theory.errors import coalition_errors, local_error, matrix_errors

_NOT_IN_CORE = instance([30, 30, 30, 300], 10)
_BELL = [len(all_partitions(players)) for players in range(7)]


def best_weights(game: Game) -> bool:
    """The error is convex in the weights, so it is least where its slope along every allowed change is 0.

    Games with an even total are taken as regression in two dimensions, with three more records each.
    """
    n, mu_e, bias = np.array(list(map(mpq, game.sizes))), game._formulas.mu_e, game._formulas.bias
    task: Any = game.task
    if sum(game.sizes) % 2 == 0:
        task, n, bias = Regression(2), n + 3, 2 * bias
    e, own = local_error(task, n, mu_e), np.eye(len(n), dtype=int)
    v = weight_matrix(game.method, n, e, bias)
    slope = v * e + bias * (v - own)
    if game.method == "fine":
        level = (slope == slope[:, :1]).all()
    else:
        level = (slope.diagonal() * n.sum() == slope @ n).all()
    stated = (matrix_errors(v, e, bias) == coalition_errors(game.method, n, e, bias)).all()
    return bool(level and stated and (v.sum(axis=1) == 1).all())


def equal_sizes(game: Game) -> bool:
    players, n, r = len(game.sizes), game.sizes[0], game.exact_r
    if n == r:
        return game.prices("core").count == (_BELL[players] if players < 7 else len(all_partitions(players)))
    return list(game.stable("core")) == [check_partition("grand" if n < r else "local", players)]


def coarse_grand(game: Game) -> bool:
    named = (game.sizes, game.exact_r) == _NOT_IN_CORE
    return game.deviation("grand") is None and not (named and game.deviation("grand", "core") is None)


def empty_core() -> Iterator[tuple[Instance, bool, str]]:
    game = instance([1, 3, 3, 3, 63], 11)
    count = PlainGame(*game).prices("core").count
    yield game, count == 0, f"{count} of {_BELL[5]} partitions are core-stable"


CLAIMS: list[AnyClaim] = [
    *(Formula(f"error.{m}", m, f"The error under {m} weights is as stated, for both tasks.") for m in CLOSED_FORM),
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
    ),
    Claim(
        "stability.coarse_grand",
        coarse_grand,
        statement="Under coarse federation the grand coalition is individually stable, but need not be in the core.",
        methods=("coarse",),
        examples=(_NOT_IN_CORE,),
    ),
    Claim(
        "stability.fine_grand",
        lambda game: game.deviation("grand", "core") is None,
        statement="Under fine federation the grand coalition is core-stable.",
        methods=("fine",),
    ),
    Construction("stability.empty_core", empty_core, "Some games have an empty core. (Not in the papers.)"),
]
