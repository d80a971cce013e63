"""A user's statement as a term over the quantities of a coalition.

It is written with z3's functions, so it is run once on z3's symbols, and its formula is read back. Only real arithmetic
and logic are read. Left to itself, z3's Python layer counts a symbolic `==` as false, hashes a symbol, takes 1/3 as
sixteen threes, and rounds a number that meets a whole one. So it is changed, for this thread and while the
statement runs.
"""

from __future__ import annotations

import functools
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from sim.claims.proving.prover import one_thread_in_z3, z3
from sim.claims.proving.terms import ARITHMETIC, FALSE, TRUE, NotArithmetic, Term, follow, term_of
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, is_list, shown

if TYPE_CHECKING:
    from z3 import ArithRef, ExprRef

_REFUSED_BY_NAME = {
    "to_int": "z3.ToInt",
    "is_int": "z3.IsInt",
    "div": "a division of whole numbers",
    "mod": "the remainder %",
}


class Quantity(NamedTuple):
    """An attribute of the coalition that is left when the named members in `gone` have left. `member` is whose."""

    name: str
    gone: frozenset[int] = frozenset()
    member: int = -1


class _SizesByNumber(list["ArithRef"]):
    """The sizes of the named members who are left. An index is a member's number, and not its place among them."""

    def __init__(self, sizes: dict[int, ArithRef], coalition: CoalitionOfSymbols) -> None:
        super().__init__(sizes.values())
        self._sizes = sizes
        self._coalition = coalition

    def __getitem__(self, member: Any) -> Any:
        if isinstance(member, slice):
            return [self[number] for number in range(self._coalition.members)[member]]
        return self._sizes[self._coalition.checked(member)]


@dataclass(frozen=True)
class CoalitionOfSymbols:
    """What a statement is handed. `quantities` gathers what each symbol stands for, by its name.

    The named members keep their numbers, whoever leaves.
    """

    method: str
    members: int
    _quantities: dict[str, Quantity]
    _gone: frozenset[int] = frozenset()

    @property
    def r(self) -> ArithRef:
        return self._symbol(Quantity("r"))

    @property
    def n(self) -> list[ArithRef]:
        left = [member for member in range(self.members) if member not in self._gone]
        return _SizesByNumber({member: self._symbol(Quantity("n", member=member)) for member in left}, self)

    @property
    def total(self) -> ArithRef:
        return self._symbol(Quantity("total", self._gone))

    @property
    def squares(self) -> ArithRef:
        return self._symbol(Quantity("squares", self._gone))

    @property
    def cost(self) -> ArithRef:
        return self._symbol(Quantity("cost", self._gone))

    def error(self, member: int) -> ArithRef:
        return self._symbol(Quantity("error", self._gone, self.checked(member)))

    def alone(self, member: int) -> ArithRef:
        return self._symbol(Quantity("alone", member=self.checked(member)))

    def without(self, member: int) -> CoalitionOfSymbols:
        return replace(self, _gone=self._gone | {self.checked(member)})

    def checked(self, member: int) -> int:
        """The number of a named member who has not left. As in a list, -1 is the last."""
        if not -self.members <= member < self.members:
            raise NotArithmetic(f"it asks for member {member}, but members={self.members} names fewer, counted from 0")
        number = range(self.members)[member]
        if number in self._gone:
            raise NotArithmetic(f"it asks for member {number} in c.without({number}). The others keep their numbers")
        return number

    def _symbol(self, quantity: Quantity) -> ArithRef:
        name = f"c.{quantity.name}({quantity.member}) without {sorted(quantity.gone)}"
        self._quantities[name] = quantity
        return z3().Real(name)


def term_of_quantity(coalition: Any, quantity: Quantity) -> Term:
    """In a `SymbolicCoalition` or an `OwnCoalition`."""
    for member in sorted(quantity.gone, reverse=True):
        coalition = coalition.without(member)
    value = getattr(coalition, quantity.name)
    if quantity.member < 0:
        return term_of(value)
    place = quantity.member - sum(member < quantity.member for member in quantity.gone)
    return term_of(value[place] if quantity.name == "n" else value(place))


@one_thread_in_z3()
def read(key: str, statement: UsersFunction, method: str, members: int) -> Term:
    """All that a claim or a premise says, as one "and". `key` names it in messages."""
    quantities: dict[str, Quantity] = {}

    def run() -> list[object]:
        result = statement(CoalitionOfSymbols(method, members, quantities))
        return list(result) if is_list(result) else [result]

    try:
        with _guarded():
            parts = plugins.invoke(f"the {key}", follow, run)
    except plugins.PluginError as error:
        if isinstance(error.__cause__, NotArithmetic):
            raise InputError(f"the {key} cannot be proved: {error.__cause__}") from None
        raise
    formulas = [z3().BoolVal(bool(part)) if isinstance(part, bool | np.bool_) else part for part in parts]
    if not formulas or not all(map(z3().is_bool, formulas)):
        raise InputError(f"the {key} returned {shown(parts)}; it must return a comparison, or a list of them")
    try:
        return Term("and", *_terms(formulas, quantities))
    except NotArithmetic as error:
        raise InputError(f"the {key} cannot be proved: {error}") from None


def _terms(formulas: Sequence[ExprRef], quantities: dict[str, Quantity]) -> list[Term]:
    known: dict[int, Term] = {}

    def term(formula: ExprRef) -> Term:
        if formula.get_id() not in known:
            known[formula.get_id()] = new_term(formula)
        return known[formula.get_id()]

    def new_term(formula: ExprRef) -> Term:
        if not z3().is_app(formula):
            raise NotArithmetic("a quantifier is not real arithmetic")
        if z3().is_int_value(formula):
            return term_of(formula.as_long())
        if z3().is_rational_value(formula):
            return term_of(formula.as_fraction())
        name = formula.decl().name()
        if formula.decl().kind() != z3().Z3_OP_UNINTERPRETED:
            return _operation(name, [term(part) for part in formula.children()])
        if name not in quantities or not z3().is_real(formula) or formula.num_args():
            raise NotArithmetic(f"the symbol {name} is no quantity of the coalition")
        return Term("quantity", label=quantities[name])

    return [term(formula) for formula in formulas]


def _operation(name: str, parts: list[Term]) -> Term:
    """The operations that are accepted, by z3's names for them."""
    match name:
        case "true":
            return TRUE
        case "false":
            return FALSE
        case "to_real":
            return parts[0]
        case "-" if len(parts) == 1:
            return -parts[0]
        case "+" | "-" | "*" | "/":
            return functools.reduce(ARITHMETIC[name], parts)
        case "^":
            return term_of(parts[0] ** parts[1])
        case "abs":
            return abs(parts[0])
        case "<" | "<=" | ">=" | ">" | "and" | "or" | "not" | "if":
            return Term(name, *parts)
        case "=":
            return Term("==", *parts)
        case "distinct" | "xor":
            return Term("and", *(Term("!=", *pair) for pair in itertools.combinations(parts, 2)))
        case "=>":
            return Term("or", Term("not", parts[0]), parts[1])
    raise NotArithmetic(f"{_REFUSED_BY_NAME.get(name, f'the operation {name}')} is not real arithmetic")


@contextmanager
def _guarded() -> Iterator[None]:
    module = z3().z3
    with ExitStack() as stack:
        stack.enter_context(_replaced(module.AstRef, "__bool__", _refuse_truth))
        stack.enter_context(_replaced(module.ExprRef, "__hash__", _refuse_lookup))
        stack.enter_context(_replaced(module, "RealVal", _real_constant))
        stack.enter_context(_replaced(z3(), "RealVal", _real_constant))
        stack.enter_context(_replaced(module.ArithSortRef, "cast", _as_real))
        stack.enter_context(_replaced(module.ArithRef, "__truediv__", _real_quotient))
        stack.enter_context(_replaced(module.ArithRef, "__rtruediv__", _real_quotient))
        yield


@contextmanager
def _replaced(owner: object, name: str, replacement: Callable[..., object]) -> Iterator[None]:
    """The replacement is given the original, and then the call's arguments. Other threads get the original."""
    original = getattr(owner, name)
    this_thread = threading.get_ident()

    def chosen(*arguments: object, **keywords: object) -> object:
        if threading.get_ident() == this_thread:
            return replacement(original, *arguments, **keywords)
        return original(*arguments, **keywords)

    setattr(owner, name, chosen)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _refuse_truth(original: UsersFunction, symbol: ExprRef) -> bool:
    if not z3().is_expr(symbol):
        return bool(original(symbol))
    raise NotArithmetic(
        "it asks Python whether a symbol is true, which depends on the game. Write z3.Or(a, b), z3.And(a, b), "
        "z3.Not(a) and z3.If(a, x, y) in place of or, and, not, if, min and max; z3.Or(n == 1, n == 2) for n in "
        "(1, 2); and [a < b, b < c] for a < b < c"
    )


def _refuse_lookup(original: UsersFunction, symbol: ExprRef) -> NoReturn:
    raise NotArithmetic(
        "it looks a symbol up in a set or dict, though its value depends on the game. Write z3.Or(n == 1, n == 2) "
        "for n in {1, 2}, and z3.If(n == 1, x, y) for a look-up"
    )


def _real_constant(original: UsersFunction, val: object, ctx: object = None) -> ExprRef:
    return original(str(term_of(val).number) if isinstance(val, float | np.floating) else val, ctx)


def _as_real(original: UsersFunction, sort: object, value: object) -> ExprRef:
    if z3().is_bool(value):
        return z3().If(value, z3().RealVal(1), z3().RealVal(0))
    return original(z3().RealSort(), value)


def _real_quotient(original: UsersFunction, symbol: ArithRef, other: object) -> ExprRef:
    return original(z3().RealSort().cast(symbol), other)
