"""What the players of a federation may choose: one of their traits, from a list of actions that each take an effort."""

import itertools
from collections.abc import Callable, Hashable, Sequence, Sized
from dataclasses import dataclass
from fractions import Fraction

from sim.game.strategy.space import Choice, check_actions
from sim.model.sizes import MAX_SIZE, Sizes
from sim.model.traits import OFFSETS, PRIVACY, Traits
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, exact, is_list, listed, real, shown, suggestion, whole
from sim.support.exactness import Exact, Rounding
from sim.support.identity import stored_as
from sim.support.numeric import fraction

SIZES = "sizes"
# A number for each action of each player.
ByAction = tuple[tuple[Fraction, ...], ...]


@stored_as("Menu")
@dataclass(frozen=True)
class Menu:
    """`sizes` and `traits` are those that were given, which include the `chosen` one."""

    chosen: str
    actions: ByAction
    efforts: ByAction
    sizes: Sizes
    traits: Traits

    @property
    def given(self) -> tuple[Fraction, ...]:
        """The chosen trait's given values."""
        return tuple(map(Fraction, self.sizes)) if self.chosen == SIZES else self.traits.by_name[self.chosen]

    @property
    def allows_no_records(self) -> bool:
        return self.chosen == SIZES and any(0 in own for own in self.actions)

    @property
    def kinds(self) -> list[Hashable]:
        """All that tells each player apart, but for its choice."""
        fixed = {SIZES: self.sizes, **self.traits.by_name}
        del fixed[self.chosen]
        return list(zip(self.actions, self.efforts, *fixed.values(), strict=True))

    @property
    def farthest(self) -> Choice:
        """Each player's action that is farthest from 0. What this choice needs of a method, any may need."""
        return tuple(own.index(max(own, key=abs)) for own in self.actions)

    def players_at(self, choice: Sequence[int]) -> tuple[Sizes, Traits]:
        values = [own[place] for own, place in zip(self.actions, choice, strict=True)]
        if self.chosen == SIZES:
            return tuple(map(int, values)), self.traits
        return self.sizes, self.traits.with_values(self.chosen, values)


def make_menu(choose: object, actions: object, effort: object, sizes: Sizes, traits: Traits) -> Menu:
    """A menu from a user's arguments, which are checked."""
    chosen = _chosen(choose, traits)
    if chosen in (PRIVACY, OFFSETS) and chosen not in traits.by_name:
        traits = traits.with_values(chosen, [Fraction(0)] * len(sizes))
    if chosen != SIZES and 0 in sizes:
        raise InputError("sizes has a player with no records, which is allowed only with choose=sizes")
    lists = _actions(actions, chosen, len(sizes))
    return Menu(chosen, lists, _efforts(effort, lists), sizes, traits)


def action_counts(actions: object, players: int) -> list[int]:
    """How many actions each player has, before any is checked."""
    if not isinstance(actions, Sized) or not is_list(actions):
        return []
    if all(map(is_list, actions)):
        return [len(own) for own in actions if isinstance(own, Sized)]
    return [len(actions)] * players


def _chosen(choose: object, traits: Traits) -> str:
    known = list(dict.fromkeys([SIZES, PRIVACY, OFFSETS, *traits.by_name]))
    name = str(choose).removeprefix("traits.")
    if name not in known:
        raise InputError(
            f"choose names the unknown trait {shown(choose)}.{suggestion(name, known)} It may be {', '.join(known)}, "
            f"or a trait of your own that you give a value, as in traits.{name}=1"
        )
    return name


def _actions(actions: object, chosen: str, players: int) -> ByAction:
    if not is_list(actions):
        raise InputError(f"actions must list what a player may choose, as in actions=[0,10,20]; not {shown(actions)}")
    entries = listed("actions", actions)
    if not all(map(is_list, entries)):
        return (_own_actions("actions", entries, chosen),) * players
    if len(entries) != players:
        raise InputError(f"actions has {len(entries)} lists for {players} players. Give one for each, or one for all")
    return tuple(_own_actions(f"actions[{i}]", own, chosen) for i, own in enumerate(entries))


def _own_actions(key: str, actions: object, chosen: str) -> tuple[Fraction, ...]:
    values = listed(key, actions)
    for value in values:
        if chosen == SIZES:
            whole(f"a size in {key}", value, 0, MAX_SIZE)
        else:
            real(f"a value of {chosen} in {key}", value, 0 if chosen == PRIVACY else -1e50)
    numbers = tuple(exact(key, value) for value in values)
    check_actions(key, numbers)
    return numbers


def is_code(effort: object) -> bool:
    """Whether an effort is a function, or says where one is, and is not a number such as "0.5"."""
    if not isinstance(effort, str):
        return callable(effort)
    return plugins.is_place(effort) and effort.replace(":", ".").rpartition(".")[2].isidentifier()


def _efforts(effort: object, actions: ByAction) -> ByAction:
    if is_code(effort):
        code = plugins.resolve("effort", effort, {})
        returned = [[_effort_of(code, i, action) for action in own] for i, own in enumerate(actions)]
        rounding = Rounding(lambda: itertools.chain(*returned))
        return tuple(tuple(fraction(rounding.read(value)) for value in own) for own in returned)
    rates = listed("effort", effort) if is_list(effort) else [effort] * len(actions)
    if len(rates) != len(actions):
        raise InputError(
            f"effort has {len(rates)} values for {len(actions)} players. Give one for each, or one number for all; "
            "to sweep it, use -m effort=a,b"
        )
    for rate in rates:
        real("effort", rate)
    pairs = zip(rates, actions, strict=True)
    return tuple(tuple(exact("effort", rate) * action for action in own) for rate, own in pairs)


def _effort_of(code: UsersFunction, player: int, action: Fraction) -> Fraction | float:
    who = f"effort {plugins.name_of(code)}, for player {player} and the action {plain_number(action)},"

    def at(value: object) -> Callable[[], object]:
        return lambda: code(player, value)

    returned = plugins.invoke(who, plugins.call_exactly, at(Exact(action)), at(plain_number(action)))
    plugins.checked(who, (), returned)
    return returned if isinstance(returned, Fraction | int) else float(returned)


def plain_number(value: Fraction) -> float:
    """A whole number as an integer, and any other as a float."""
    return int(value) if value.denominator == 1 else float(value)
