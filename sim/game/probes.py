"""A few numbers of a game, by which a stored answer that rests on users' code is checked before it is reused."""

import random
from collections.abc import Iterable

import numpy as np

from sim.game.base import BaseGame
from sim.game.concepts.answers import Open
from sim.game.strategy.losses import ChoiceLosses
from sim.model.partition import Coalition, all_alone, all_coalitions
from sim.support.numeric import Floats

_SAMPLES = 64
# The members of a sampled coalition, at most.
_MOST_MEMBERS = 20


def game_probe(game: BaseGame[Open]) -> Floats:
    """Errors, and what players minimise, in every coalition of up to six players, or else in a sample; and costs."""
    source = game.source
    players = len(game.sizes)
    numbers = []
    for coalition in filter(source.can_form, _some_coalitions(players)):
        numbers += source.numbers(coalition)
        numbers += map(source.number, source.minimised(coalition))
    for together in dict.fromkeys([1, min(2, players), players]):
        partition = (tuple(range(together)), *all_alone(players)[together:])
        if game.can_form(partition):
            numbers.append(game.solver.float_cost(partition))
    return np.array(numbers)


def _some_coalitions(players: int) -> Iterable[Coalition]:
    if 2**players <= _SAMPLES:
        return all_coalitions(players)
    rng = random.Random(0)
    counts = [rng.randint(2, min(players, _MOST_MEMBERS)) for _ in range(_SAMPLES)]
    alone = all_alone(min(players, _SAMPLES))
    return [*alone, *(tuple(sorted(rng.sample(range(players), count))) for count in counts)]


def choices_probe(losses: ChoiceLosses, actions: Iterable[int]) -> Floats:
    """The losses under a sample of choices, among players with so many actions each."""
    rng = random.Random(0)
    return losses.numbers(np.array([rng.choices(range(count), k=_SAMPLES) for count in actions]).T)
