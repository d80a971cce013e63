"""A user's theorem: which form it has, and what each of its arguments stands for."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from sim.model.method import Relation
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, suggestion

# The attribute of a method that holds each form.
ATTRIBUTES = {
    Relation.EQUAL: "theory",
    Relation.AT_MOST: "bound",
    Relation.AT_LEAST: "lower",
    Relation.TAIL: "tail",
    Relation.RATE: "rate",
}
FIRST_THREE = ("sizes", "local_errors", "bias")
OF_THE_CELL = ("mu_e", "sigma2", "r", "dim", "correlation")
OF_THE_ROW = ("round", "delta")
_LOCAL_ERRORS = ("e", "err", "errs", "errors", "local", "local_error", "local_errors")
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


@dataclass(frozen=True)
class Theorem:
    """`settings` are those of its method, which are what was simulated. `known` names the run's other numbers."""

    who: str
    code: UsersFunction
    settings: Mapping[str, object]
    known: Collection[str] = ()

    def names(self, name: str) -> bool:
        return name in self._parameters

    def holds_everywhere(self, traits: Collection[str]) -> bool:
        """Whether it rests on no formula of the task's."""
        return not (self.is_positional(traits) or self.names("local_errors") or self.names("bias"))

    def is_positional(self, traits: Collection[str]) -> bool:
        """Whether its first three arguments have names of their own for the sizes, the local errors and the bias unit.

        One that asks for something else among them, such as `mu_e`, must not be handed those. In the mean task the bias
        unit is σ², so the third may be called that, if the second plainly means the local errors and not μ_e.
        """
        kinds = [parameter.kind for parameter in self._parameters.values()]
        first = [name for name, parameter in self._parameters.items() if parameter.kind in _POSITIONAL][:3]
        if len(first) < 3 and inspect.Parameter.VAR_POSITIONAL not in kinds:
            return False
        known = {*FIRST_THREE, *OF_THE_CELL, *OF_THE_ROW, *self.settings, *self.known, *traits}
        is_second_plain = len(first) > 1 and first[1] in _LOCAL_ERRORS
        for_bias = {"bias", "sigma2"} if is_second_plain else {"bias"}
        in_place = zip(first, ({"sizes"}, {"local_errors"}, for_bias), strict=False)
        if any(name in known and name not in allowed for name, allowed in in_place):
            return False
        return len(first) < 3 or not known.issuperset(first)

    def arguments(
        self, offered: Mapping[str, object], traits: Collection[str]
    ) -> tuple[list[object], dict[str, object]]:
        """Those to call it with, by position and by name. `offered` has the first three, and all else that is known."""
        by_position = self.is_positional(traits)
        parameters = list(self._parameters.values())
        if by_position:
            first = [parameter for parameter in parameters if parameter.kind in _POSITIONAL][:3]
            parameters = [parameter for parameter in parameters if parameter not in first]
        named: dict[str, object] = {}
        for parameter in parameters:
            name = parameter.name
            has_default = parameter.default is not parameter.empty
            if parameter.kind is parameter.VAR_KEYWORD:
                named |= plugins.keywords_of(self.code) | dict(self.settings)
            elif parameter.kind in _VARIADIC:
                continue
            elif name in self.settings and name not in traits:
                named[name] = self.settings[name]
            elif name in offered and not (has_default and by_position and name in self.known and name not in traits):
                named[name] = offered[name]
            elif has_default:
                named[name] = parameter.default
            else:
                raise self._unknown(name, [*offered, *self.settings])
        return [offered[name] for name in FIRST_THREE] if by_position else [], named

    @cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return plugins.signature(self.code).parameters

    def _unknown(self, name: str, known: list[str]) -> InputError:
        if name in OF_THE_ROW:
            where = "a method that yields its rounds" if name == "round" else "a tail bound"
            return InputError(f"{self.who} asks for {name}, which only {where} has, in a simulation")
        if name in OF_THE_CELL:
            return InputError(f"{self.who} asks for {name}, which is not known here. Use {', '.join(known)}")
        return InputError(
            f"{self.who} asks for {name}, which is no trait and no setting of its method.{suggestion(name, known)} "
            f"A theorem may name {', '.join(known)}"
        )
