"""The choices of a strategic game. A *choice* gives every player an action, by its place in that player's list.

Players of one *group* are interchangeable, so their choices are enumerated once, with the actions in ascending order.
"""

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.support.checks import InputError, is_list, listed, shown
from sim.support.numeric import Ints

Choice = tuple[int, ...]
MAX_CHOOSING_PLAYERS = 200
MAX_ACTIONS = 10_000
# It holds any action's place, in a quarter of the memory.
_PLACE: np.dtype[Any] = np.dtype(np.int16)


class Lines(NamedTuple):
    """A *line* holds the others' actions, and runs over one player's. Both arrays are [line, action].

    `choices` are rows of the enumeration, and `players` says who stands for the mover in each.
    """

    choices: Ints
    players: Ints


def check_actions(key: str, actions: object) -> tuple[Hashable, ...]:
    if not is_list(actions) or isinstance(actions, set | frozenset):
        raise InputError(f"{key} must be a list of actions, such as [0,10,20], not {shown(actions)}")
    values = listed(key, list(itertools.islice(actions, MAX_ACTIONS + 1)))
    if len(values) > MAX_ACTIONS:
        raise InputError(f"{key} has over {MAX_ACTIONS:,} actions, which is the limit")
    plain = tuple(value.item() if isinstance(value, np.generic) else value for value in values)
    try:
        action, count = Counter(plain).most_common(1)[0]
    except TypeError:
        raise InputError(f"{key} must hold numbers, texts or tuples, not {shown(values)}") from None
    if count > 1:
        raise InputError(f"{key} repeats the action {action}; give each once")
    return plain


class ChoiceSpace:
    def __init__(self, counts: Sequence[int], kinds: Sequence[Hashable]) -> None:
        """Each player has so many actions. Those of one kind are interchangeable."""
        if len(counts) > MAX_CHOOSING_PLAYERS:
            raise InputError(f"the game has {len(counts):,} players, and the limit is {MAX_CHOOSING_PLAYERS}")
        self.counts = tuple(counts)
        self.groups = [[i for i, other in enumerate(kinds) if other == kind] for kind in dict.fromkeys(kinds)]
        self._shape = [_multisets(counts[group[0]], len(group)) for group in self.groups]

    @property
    def size(self) -> int:
        """How many choices are enumerated."""
        return math.prod(self._shape)

    @property
    def comparisons(self) -> int:
        """The pairs of actions on all lines."""
        total = 0
        for group, own in zip(self.groups, self._shape, strict=True):
            actions = self.counts[group[0]]
            total += self.size // own * _multisets(actions, len(group) - 1) * math.comb(actions, 2)
        return total

    def enumerate(self) -> Ints:
        """[choice, player]."""
        choices = np.empty((*self._shape, len(self.counts)), dtype=_PLACE)
        for axis, group in enumerate(self.groups):
            np.moveaxis(choices, axis, -2)[..., group] = _ascending(self.counts[group[0]], len(group))
        return choices.reshape(-1, len(self.counts))

    def lines(self) -> Iterator[Lines]:
        """Every line, for one group at a time."""
        rows = np.arange(self.size).reshape(self._shape)
        for axis, group in enumerate(self.groups):
            actions = self.counts[group[0]]
            mates = _ascending(actions, len(group) - 1)
            ranks = np.empty((len(mates), actions), dtype=int)
            places = np.empty_like(ranks)
            for action in range(actions):
                joined = np.column_stack([mates, np.full(len(mates), action)])
                ranks[:, action] = _ranks(np.sort(joined), actions)
                places[:, action] = (mates < action).sum(axis=1)
            choices = np.moveaxis(rows, axis, -1)[..., ranks]
            players = np.broadcast_to(np.array(group)[places], choices.shape)
            yield Lines(choices.reshape(-1, actions), players.reshape(-1, actions))

    def line(self, choice: Choice, player: int) -> tuple[Ints, Ints]:
        """One player's line through a choice: the enumerated choices [action, player], and who stands for it."""
        actions = np.arange(self.counts[player])
        choices = np.tile(choice, (len(actions), 1))
        choices[:, player] = actions
        choices = self.ordered(choices)
        group = next(group for group in self.groups if player in group)
        return choices, np.array(group)[(choices[:, group] < actions[:, None]).sum(axis=1)]

    def ordered(self, choices: Ints) -> Ints:
        """The enumerated choices that stand for these."""
        choices = choices.copy()
        for group in self.groups:
            choices[:, group] = np.sort(choices[:, group])
        return choices

    def count_orderings(self, choices: Ints) -> int:
        """How many choices these enumerated ones stand for."""
        counts = np.ones(len(choices), dtype=object)
        for group in self.groups:
            run = np.ones(len(choices), dtype=int)
            for seen, (before, player) in enumerate(itertools.pairwise(group), 2):
                run = np.where(choices[:, player] == choices[:, before], run + 1, 1)
                counts = counts * seen // run
        return int(counts.sum())

    def orderings(self, choice: Choice) -> Iterator[Choice]:
        """The choices that an enumerated one stands for."""
        players = [player for group in self.groups for player in group]
        for parts in itertools.product(*(_permutations(Counter(choice[i] for i in group)) for group in self.groups)):
            by_player = dict(zip(players, itertools.chain(*parts), strict=True))
            yield tuple(by_player[i] for i in range(len(choice)))


def _multisets(actions: int, players: int) -> int:
    return math.comb(actions + players - 1, players)


def _ascending(actions: int, players: int) -> Ints:
    """Every ascending way to give so many players an action, in the order of a dictionary."""
    ways = itertools.combinations_with_replacement(range(actions), players)
    flat = np.fromiter(itertools.chain.from_iterable(ways), dtype=_PLACE)
    return flat.reshape(_multisets(actions, players), players)


def _ranks(ways: Ints, actions: int) -> Ints:
    """Each row's place in `_ascending`, found by counting the ways that come after it."""
    players = ways.shape[1]
    after = np.zeros(len(ways), dtype=int)
    for place in range(players):
        # These agree with it up to here, and have only higher actions from here on.
        higher = [_multisets(actions - 1 - action, players - place) for action in range(actions)]
        after += np.array(higher)[ways[:, place]]
    return _multisets(actions, players) - 1 - after


def _permutations(items: Counter[int]) -> Iterator[Choice]:
    """Each different order of the items."""
    if not items:
        yield ()
    for item in items:
        for rest in _permutations(items - Counter([item])):
            yield (item, *rest)
