"""Answer a strategic game's questions, from any losses. Choices are places here, and actions only in a `Switch`."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.game.concepts.answers import UNDECIDED, LimitError, Price, Undecided
from sim.game.strategy.losses import MAX_LOSSES, OPEN, ChoiceLosses
from sim.game.strategy.space import Choice, ChoiceSpace
from sim.support.checks import InputError, as_list, shown
from sim.support.numeric import Floats, Ints
from sim.support.progress import progress

Actions = tuple[Hashable, ...]
_AT_ONCE = 2**14
_LINES_AT_ONCE = 2**10
_SPOT_CHECKS = 30
# So many actions, over all players, are tabled in a moment.
_QUICKLY_TABLED = 20_000


@dataclass(frozen=True)
class Switch:
    """`player` would change from the action `current` to `action`, and its loss from `before` to `after`."""

    player: int
    current: Hashable
    action: Hashable
    before: float
    after: float

    def apply(self, choices: Actions) -> Actions:
        """Everyone's actions after the change."""
        return (*choices[: self.player], self.action, *choices[self.player + 1 :])

    def __str__(self) -> str:
        losses = f"loss {self.before:.6g} to {self.after:.6g}".replace("inf", "∞")
        return f"player {self.player} would change from {self.current} to {self.action} ({losses})"


class Equilibria(NamedTuple):
    """Rows of the enumeration: those shown to be equilibria, and those that may or may not be."""

    shown: Ints
    undecided: Ints


def check_before_tables(counts: Sequence[int], within_reach: str) -> None:
    """Refuse a game whose tables take long to build, if it is past the limit however alike its players are."""
    if sum(counts) <= _QUICKLY_TABLED or 0 in counts:
        return
    fewest = ChoiceSpace(counts, counts).size
    if fewest > ChoiceLosses.most_choices:
        raise LimitError(
            f"the game has {_count_text(fewest)} different choices or more. The equilibria and the optimum are "
            f"searched for among at most {ChoiceLosses.most_choices:,}. {within_reach}"
        )


def _count_text(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"


class StrategySolver:
    def __init__(self, actions: Sequence[Actions], space: ChoiceSpace, losses: ChoiceLosses) -> None:
        self.actions = actions
        self.space = space
        self.losses = losses

    def places(self, key: str, choices: object) -> Choice:
        """A user's action for each player, which is checked."""
        given = as_list(choices)
        if len(given) != len(self.actions):
            raise InputError(f"{key} has {len(given)} actions for {len(self.actions)} players")
        for player, (own, action) in enumerate(zip(self.actions, given, strict=True)):
            if action not in own:
                raise InputError(f"{key} gives player {player} {shown(action)}, which is not among its actions")
        return tuple(own.index(action) for own, action in zip(self.actions, given, strict=True))

    def actions_at(self, choice: Iterable[int]) -> Actions:
        return tuple(own[place] for own, place in zip(self.actions, choice, strict=True))

    def cost(self, choice: Choice) -> float:
        return float(self.losses.cost(self.space.ordered(np.array([choice]))[0]))

    def check_alike(self) -> None:
        """Try on a few choices that swapping two interchangeable players' actions swaps their losses, and no more."""
        rng = np.random.default_rng(0)
        groups = [group for group in self.space.groups if len(group) > 1]
        for group in groups * _SPOT_CHECKS:
            choice = rng.integers(self.space.counts)
            pair = rng.choice(group, 2, replace=False)
            order = np.arange(len(choice))
            order[pair] = pair[::-1]
            losses, swapped = self.losses.numbers(np.array([choice, choice[order]]))
            scale = abs(losses[np.isfinite(losses)]).max(initial=0)
            if not np.allclose(losses[order], swapped, rtol=0, atol=1e-9 * scale):
                raise InputError(
                    f"alike is not true of this game: at {shown(self.actions_at(choice))}, players {min(pair)} and "
                    f"{max(pair)} do not swap their losses when they swap their actions"
                )

    # Questions about one choice, which look only at the deviations from it.

    def neighbours(self, choice: Choice) -> Ints:
        """The enumerated choices on every player's line."""
        return np.unique(np.concatenate([self.space.line(choice, i)[0] for i in range(len(choice))]), axis=0)

    def line(self, choice: Choice, player: int) -> tuple[Floats, Floats]:
        """The player's loss under each of its actions, with the others' held; and their standard errors."""
        choices, players = self.space.line(choice, player)
        at = np.arange(len(choices)), players
        return self.losses.numbers(choices)[at], self.losses.standard_errors(choices)[at]

    def best_response(self, choice: Choice, player: int) -> Switch | Undecided | None:
        """The player's change to its best action, which is the first in its list if several tie."""
        choices, players = self.space.line(choice, player)
        losses = self.losses.numbers(choices)[np.arange(len(choices)), players]
        current = choice[player]
        reply = self.losses.best_replies(choices[None], players[None], losses[None])[0, current]
        if reply == OPEN:
            return UNDECIDED
        if reply == current:
            return None
        own = self.actions[player]
        return Switch(player, own[current], own[reply], float(losses[current]), float(losses[reply]))

    def deviation(self, choices: Actions) -> Switch | Undecided | None:
        """The best response of the first player who is shown to gain by one."""
        choice = self.places("choices", choices)
        answer = None
        for player in range(len(choice)):
            response = self.best_response(choice, player)
            if isinstance(response, Switch):
                return response
            if response is UNDECIDED:
                answer = response
        return answer

    # Questions about the whole game.

    def check_search(self, within_reach: str) -> None:
        most = min(self.losses.most_choices, MAX_LOSSES // len(self.actions))
        size = self.space.size
        if size > most:
            raise LimitError(
                f"the game has {_count_text(size)} different choices. For {self.losses.kind} with {len(self.actions)} "
                f"players, the equilibria and the optimum are searched for among at most {most:,}. {within_reach}"
            )

    @cached_property
    def choices(self) -> Ints:
        return self.space.enumerate()

    @cached_property
    def table(self) -> Floats:
        """The losses [choice, player] of the whole enumeration."""
        table = np.empty(self.choices.shape)
        with progress("Losses", len(table)) as advance:
            for start in range(0, len(table), _AT_ONCE):
                table[start : start + _AT_ONCE] = self.losses.numbers(self.choices[start : start + _AT_ONCE])
                advance(_AT_ONCE)
        return table

    @cached_property
    def equilibria(self) -> Equilibria:
        """The floats rule out most choices, so that only the lines through the rest need a closer look."""
        table = self.table
        is_possible = np.ones(len(table), dtype=bool)
        for rows, players in self.space.lines():
            is_possible[rows[~self.losses.may_be_least(table[rows, players])]] = False
        is_open = np.zeros(len(table), dtype=bool)
        with progress("Close comparisons", len(self.space.groups)) as advance:
            for lines in self.space.lines():
                wanted = np.flatnonzero(is_possible[lines.choices].any(axis=1))
                parts = np.array_split(wanted, 1 + len(wanted) // _LINES_AT_ONCE)
                for part in filter(len, parts):
                    rows, players = lines.choices[part], lines.players[part]
                    replies = self.losses.best_replies(self.choices[rows], players, table[rows, players])
                    is_open[rows[replies == OPEN]] = True
                    is_possible[rows[(replies != OPEN) & (replies != np.arange(rows.shape[1]))]] = False
                    advance(1 / len(parts))
        return Equilibria(np.flatnonzero(is_possible & ~is_open), np.flatnonzero(is_possible & is_open))

    @cached_property
    def cheapest(self) -> list[Choice]:
        """The optimum, and then any choices that are too close to call against it."""
        return [tuple(self.choices[row].tolist()) for row in self.losses.cheapest(self.choices, self.table)]

    def extreme(self, sign: int) -> Choice | Undecided | None:
        """The equilibrium of least sign × cost. It stands only if no undecided choice could take its place."""
        shown_rows, undecided = self.equilibria
        rows = np.concatenate([shown_rows, undecided])
        if not len(rows):
            return None
        close = self.losses.cheapest(self.choices[rows], self.table[rows], sign)
        if max(close) >= len(shown_rows):
            return UNDECIDED
        return tuple(self.choices[rows[close[0]]].tolist())

    def price(self, choice: Choice) -> Price | None:
        """Its cost over the optimal cost. There is none if that is below 0."""
        optimal = np.array(self.cheapest[0])
        return self.losses.price(np.array(choice), optimal) if self.losses.cost(optimal) >= 0 else None
