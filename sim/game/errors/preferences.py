"""What players minimise, if not their own errors, and which coalitions may form. These lie over any errors."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import cast

from gmpy2 import mpq

from sim.game.concepts.costs import Cost
from sim.game.errors.interface import Errors, Value, some_coalitions
from sim.model.partition import Coalition, Partition
from sim.model.traits import NO_TRAITS, Traits, traits_named_by
from sim.support import plugins
from sim.support.checks import (
    Code,
    InputError,
    Scalar,
    UsersFunction,
    as_list,
    choice,
    exact,
    is_list,
    real,
    shown,
    whole,
)
from sim.support.exact_calls import Returned
from sim.support.exactness import Rounding, exactly
from sim.support.identity import stored_as
from sim.support.numeric import Floats, Ints, Vector

PreferenceSpec = Code | Mapping[str, object]


@stored_as("Altruism")
@dataclass(frozen=True, init=False)
class Altruism:
    """A player minimises w·its own error + (1 − w)·the largest or mean error over itself and its friends.

    Only friends in its own coalition count. The preference is that of Gao, Wang, Zhao, Yao and Wei, *Does
    Egalitarian Fairness Lead to Instability?*, NeurIPS 2024.

    Parameters
    ----------
    w : number from 0 to 1
        The weight on its own error.
    friends : list of pairs of players, optional
        Friendship runs both ways. By default everyone is a friend. A table's players may be given by name.
    over : "max" or "mean"
    """

    w: Fraction
    friends: tuple[tuple[int | str, ...], ...] | None
    over: str

    def __init__(
        self, w: Scalar = 0.5, friends: Iterable[Iterable[int | str]] | None = None, over: str = "max"
    ) -> None:
        real("preference.w", w, 0, 1)
        pairs = None if friends is None else as_list(friends)
        if not all(is_list(pair) and len(pair) == 2 for pair in pairs or ()):
            raise InputError(f"preference.friends must be pairs of players such as [[0,1],[1,2]], not {shown(friends)}")
        object.__setattr__(self, "w", exact("preference.w", w))
        object.__setattr__(self, "friends", None if pairs is None else tuple(map(tuple, pairs)))
        object.__setattr__(self, "over", choice("preference.over", over, ("max", "mean")))

    def __call__(self, player: int, errors: Mapping[int, mpq]) -> mpq:
        links = self._links
        cared = [x for i, x in errors.items() if links is None or i == player or (player, i) in links]
        shared = max(cared) if self.over == "max" else sum(cared) / len(cared)
        return self.w * errors[player] + (1 - self.w) * shared

    @cached_property
    def _links(self) -> set[tuple[int | str, ...]] | None:
        return None if self.friends is None else {pair for ends in self.friends for pair in (ends, ends[::-1])}

    def among(self, players: int, names: Sequence[str] | None) -> "Altruism":
        """The same, with its friends checked and given by number."""
        if self.friends is None:
            return self
        pairs = [[player_number("preference.friends", i, players, names) for i in pair] for pair in self.friends]
        return Altruism(self.w, pairs, self.over)


def player_number(key: str, player: object, players: int, names: Sequence[str] | None) -> int:
    if names is not None and isinstance(player, str):
        return names.index(choice(f"a player in {key}", player, names))
    return whole(f"a player in {key}", player, 0, players - 1)


@stored_as("Rules")
@dataclass(frozen=True)
class Rules:
    """A fee for each partner, a largest coalition, and a function (player, errors) -> what it minimises."""

    fee: Fraction
    max_size: int | None
    code: UsersFunction | None


def make_rules(
    fee: object,
    max_size: object,
    preference: object,
    players: int,
    names: Sequence[str] | None = None,
    traits: Traits = NO_TRAITS,
) -> Rules | None:
    """The rules for a user's arguments, which are checked. None if they change nothing."""
    real("fee", fee)
    largest = players if max_size is None else whole("max_size", max_size, 1, 10**12)
    code = None
    if preference is not None:
        name, settings = plugins.split(preference)
        code = plugins.resolve("preference", name, {"altruism": Altruism}, settings)
        if not callable(code):
            raise InputError(f"preference {plugins.name_of(code)} is not a function (player, errors)")
        code = code.among(players, names) if isinstance(code, Altruism) else _with_traits(code, traits)
    rules = Rules(exact("fee", fee), largest if largest < players else None, code)
    return rules if rules.fee or rules.max_size or code is not None else None


@stored_as("WithTraits")
@dataclass(frozen=True)
class _WithTraits:
    """A preference that names some traits. It gets them for all players, as fractions if the errors are."""

    code: UsersFunction
    traits: Traits

    @property
    def __name__(self) -> str:
        return plugins.name_of(self.code)

    def __call__(self, player: int, errors: Mapping[int, mpq]) -> object:
        return self.code(player, errors, **(self._floats if isinstance(errors[player], float) else self._fractions))

    @cached_property
    def _floats(self) -> dict[str, Vector]:
        return self.traits.arrays()

    @cached_property
    def _fractions(self) -> dict[str, Vector]:
        return {name: exactly(values) for name, values in self.traits.arrays(Fraction).items()}


def _with_traits(code: UsersFunction, traits: Traits) -> UsersFunction:
    named = traits_named_by(f"preference {plugins.name_of(code)}", code, traits.by_name, 2)
    return _WithTraits(code, Traits({name: traits.by_name[name] for name in named})) if named else code


def under(rules: Rules | None, errors: Errors) -> Errors:
    """The errors as players see them under these rules."""
    return errors if rules is None else Preferred(errors, rules)


class Preferred(Errors):
    """The same errors, and so the same costs and fairness; but other moves pay."""

    def __init__(self, errors: Errors, rules: Rules) -> None:
        self.sizes = errors.sizes
        self.names = errors.names
        self.repeats = errors.repeats
        self.margin = errors.margin
        self.may_be_negative = errors.may_be_negative
        self._errors = errors
        self._rules = rules
        self._fee = mpq(rules.fee)
        self._rounding = Rounding(self._sample)
        self._known: dict[Coalition, Sequence[Value]] = {}

    def of(self, coalition: Coalition) -> Sequence[Value]:
        return self._errors.of(coalition)

    def can_form(self, coalition: Coalition) -> bool:
        return len(coalition) <= (self._rules.max_size or len(coalition)) and self._errors.can_form(coalition)

    def minimised(self, coalition: Coalition) -> Sequence[Value]:
        if coalition not in self._known:
            self._known[coalition] = self._errors.derived(coalition, partial(self._with_fees, coalition))
        return self._known[coalition]

    def signs(self, new: Sequence[Value], old: Value) -> Sequence[int] | Ints:
        return self._errors.signs(new, old)

    def doubts(self, coalition: Coalition) -> bool:
        return self._errors.doubts(coalition)

    def number(self, value: Value) -> float:
        return self._errors.number(value)

    def numbers(self, coalition: Coalition) -> list[float]:
        return self._errors.numbers(coalition)

    def exactly(self, coalition: Coalition) -> Sequence[mpq]:
        return self._errors.exactly(coalition)

    def floats(self, partition: Partition) -> Floats:
        return self._errors.floats(partition)

    def known_optimum(self, cost: Cost) -> Callable[[], Partition] | None:
        return None if self._rules.max_size else self._errors.known_optimum(cost)

    def fairness_bound(self, coalition: Coalition) -> float | None:
        return self._errors.fairness_bound(coalition)

    def _with_fees(self, coalition: Coalition, errors: Sequence[mpq]) -> Sequence[mpq]:
        """What each member minimises, from the members' exact errors or their measured means."""
        fees = self._fee * (len(coalition) - 1)
        code = self._rules.code
        if code is None:
            return [error + fees for error in errors]
        preferred = self._preferred(code, coalition, errors)
        are_measured = isinstance(errors[0], float)
        return [(value if are_measured else self._rounding.read(value)) + fees for value in preferred]

    def _sample(self) -> Iterator[Returned]:
        assert self._rules.code is not None
        for coalition in filter(self.can_form, some_coalitions(len(self.sizes))):
            with suppress(InputError):
                yield from self._preferred(self._rules.code, coalition, self.exactly(coalition))

    def _preferred(self, code: UsersFunction, coalition: Coalition, errors: Sequence[mpq]) -> list[Returned]:
        """The user's function for each member. Exact errors are handed over as fractions."""
        given = dict(zip(coalition, map(exactly, errors), strict=True))
        values: list[Returned] = []
        for i in coalition:
            try:
                value = plugins.call_exactly(partial(code, i, dict(given)), partial(_in_floats, code, i, given))
            except plugins.FAULTS as error:
                raise self._fault(i, coalition, f"raised {type(error).__name__}: {error}") from error
            if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
                raise self._fault(i, coalition, f"returned {shown(value)}, and must return a finite number")
            values.append(cast(Returned, value))
        return values

    def _fault(self, player: int, coalition: Coalition, what: str) -> InputError:
        names = self.names or range(len(self.sizes))
        where = f"player {names[player]} in the coalition {'+'.join(str(names[i]) for i in coalition)}"
        return InputError(f"preference {plugins.name_of(self._rules.code)}, for {where}, {what}")


def _in_floats(code: UsersFunction, player: int, errors: Mapping[int, mpq]) -> object:
    return code(player, {i: float(error) for i, error in errors.items()})
