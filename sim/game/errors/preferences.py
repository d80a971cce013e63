"""What players minimise, if not their own errors, and which coalitions may form. These lie over any errors."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

from gmpy2 import mpq

from sim.game.concepts.costs import Cost
from sim.game.errors.interface import Errors
from sim.model.partition import Coalition, Partition
from sim.support import plugins
from sim.support.checks import Code, InputError, Scalar, as_list, choice, exact, is_list, real, shown, whole
from sim.support.identity import stored_as
from sim.support.numeric import Floats, fraction, simplest

PreferenceSpec = Code | Mapping[str, Any]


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
        pairs: Any = None if friends is None else as_list(friends)
        if not all(is_list(pair) and len(pair) == 2 for pair in pairs or ()):
            raise InputError(f"preference.friends must be pairs of players such as [[0,1],[1,2]], not {shown(friends)}")
        object.__setattr__(self, "w", exact("preference.w", w))
        object.__setattr__(self, "friends", None if pairs is None else tuple(map(tuple, pairs)))
        object.__setattr__(self, "over", choice("preference.over", over, ("max", "mean")))

    def __call__(self, player: int, errors: Mapping[int, Any]) -> Any:
        links = self._links
        cared = [x for i, x in errors.items() if links is None or i == player or (player, i) in links]
        shared = max(cared) if self.over == "max" else sum(cared) / len(cared)
        return self.w * errors[player] + (1 - self.w) * shared

    @cached_property
    def _links(self) -> set[tuple[Any, ...]] | None:
        return None if self.friends is None else {pair for ends in self.friends for pair in (ends, ends[::-1])}

    def among(self, players: int, names: Sequence[str] | None) -> "Altruism":
        """The same, with its friends checked and given by number."""
        pairs = self.friends and [
            [player_number("preference.friends", i, players, names) for i in p] for p in self.friends
        ]
        return Altruism(self.w, pairs, self.over)


def player_number(key: str, player: Any, players: int, names: Sequence[str] | None) -> int:
    if names is not None and isinstance(player, str):
        return names.index(choice(f"a player in {key}", player, names))
    return whole(f"a player in {key}", player, 0, players - 1)


@stored_as("Rules")
@dataclass(frozen=True)
class Rules:
    """A fee for each partner, a largest coalition, and a function (player, errors) -> what it minimises."""

    fee: Fraction
    max_size: int | None
    code: Any


def make_rules(
    fee: Any, max_size: Any, preference: Any, players: int, names: Sequence[str] | None = None
) -> Rules | None:
    """None if they change nothing."""
    real("fee", fee)
    largest = players if max_size is None else whole("max_size", max_size, 1, 10**12)
    code = None
    if preference is not None:
        name, settings = plugins.split(preference)
        code = plugins.resolve("preference", name, {"altruism": Altruism}, settings)
        if not callable(code):
            raise InputError(f"preference {plugins.name_of(code)} is not a function (player, errors)")
        code = code.among(players, names) if isinstance(code, Altruism) else code
    rules = Rules(exact("fee", fee), largest if largest < players else None, code)
    return rules if rules.fee or rules.max_size or code is not None else None


def under(rules: Rules | None, errors: Errors) -> Errors:
    return errors if rules is None else Preferred(errors, rules)


class Preferred(Errors):
    """The same errors, and so the same costs and fairness; but other moves pay."""

    def __init__(self, errors: Errors, rules: Rules) -> None:
        self.sizes, self.names, self._errors, self._rules = errors.sizes, errors.names, errors, rules
        self._fee, self._known = mpq(rules.fee), cache(self._minimised)

    def of(self, coalition: Coalition) -> Sequence[Any]:
        return self._errors.of(coalition)

    def can_form(self, coalition: Coalition) -> bool:
        return len(coalition) <= (self._rules.max_size or len(coalition)) and self._errors.can_form(coalition)

    def minimised(self, coalition: Coalition) -> Sequence[Any]:
        return self._known(coalition)

    def signs(self, new: Sequence[Any], old: Any) -> Sequence[int]:
        return self._errors.signs(new, old)

    def doubts(self, coalition: Coalition) -> bool:
        return self._errors.doubts(coalition)

    def number(self, value: Any) -> float:
        return self._errors.number(value)

    def numbers(self, coalition: Coalition) -> list[float]:
        return self._errors.numbers(coalition)

    def exactly(self, coalition: Coalition) -> Sequence[Any]:
        return self._errors.exactly(coalition)

    def floats(self, partition: Partition) -> Floats:
        return self._errors.floats(partition)

    def known_optimum(self, cost: Cost) -> Callable[[], Partition] | None:
        return None if self._rules.max_size else self._errors.known_optimum(cost)

    def fairness_bound(self, coalition: Coalition) -> Any:
        return self._errors.fairness_bound(coalition)

    def _minimised(self, coalition: Coalition) -> Sequence[Any]:
        fees = self._fee * (len(coalition) - 1)
        return self._errors.derived(coalition, lambda errors: [x + fees for x in self._preferred(coalition, errors)])

    def _preferred(self, coalition: Coalition, errors: Sequence[Any]) -> Iterable[Any]:
        if (code := self._rules.code) is None:
            return errors
        measured = isinstance(errors[0], float)
        given = dict(zip(coalition, errors if measured else map(fraction, errors), strict=True))
        found = []
        for i in coalition:
            try:
                value = plugins.call_exactly(partial(code, i, dict(given)), partial(_in_floats, code, i, given))
            except Exception as error:
                raise self._fault(i, coalition, f"raised {type(error).__name__}: {error}") from error
            if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
                raise self._fault(i, coalition, f"returned {shown(value)}, and must return a finite number")
            found.append(value if measured else mpq(value if isinstance(value, Fraction) else simplest(float(value))))
        return found

    def _fault(self, player: int, coalition: Coalition, what: str) -> InputError:
        names = self.names or range(len(self.sizes))
        where = f"player {names[player]} in the coalition {'+'.join(str(names[i]) for i in coalition)}"
        return InputError(f"preference {plugins.name_of(self._rules.code)}, for {where}, {what}")


def _in_floats(code: Any, player: int, errors: dict[int, Any]) -> object:
    return code(player, {i: float(error) for i, error in errors.items()})
