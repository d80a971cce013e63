"""Run a user's statement on z3's symbols, so that what z3 is asked is what the statement says.

Left to itself, z3's Python layer lets a statement mean something else. It counts a symbolic `==` as false under
`not`, `or`, `and`, `if` and `in`; it hashes a symbol, so that no set of numbers holds it; it takes 1/3 as sixteen
threes; and in `If(c, 1, 3) / 2` it divides whole numbers. A wrapper around our own symbols would not do, as `z3.If`
and the like return z3's own. So z3's are changed, for this thread and while the statement runs.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from sim.claims.proving.columns import MemberColumn
from sim.claims.proving.prover import one_thread_in_z3, z3
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, is_list, shown
from sim.support.numeric import simplest

if TYPE_CHECKING:
    from z3 import BoolRef, ExprRef


class _Misuse(BaseException):
    """It is no `Exception`, so that a statement's own `except` does not turn it into an answer."""


def conditions(key: str, statement: UsersFunction, coalition: object) -> list[BoolRef]:
    """What a user's claim or premise says of the coalition. `key` names it in messages."""
    try:
        with one_thread_in_z3(), _guarded():
            result = plugins.invoke(f"the {key}", statement, coalition)
            parts = list(result) if is_list(result) else [result]
    except _Misuse as misuse:
        raise InputError(f"the {key} {misuse}") from None
    comparisons = [z3().BoolVal(part) if isinstance(part, bool) else part for part in parts]
    if not comparisons or not all(map(z3().is_bool, comparisons)):
        raise InputError(f"the {key} returned {shown(result)}; it must return a comparison, or a list of them")
    return comparisons


@contextmanager
def _guarded() -> Iterator[None]:
    module = z3().z3
    with ExitStack() as stack:
        stack.enter_context(_replaced(module.AstRef, "__bool__", _refuse_truth))
        stack.enter_context(_replaced(module.ExprRef, "__hash__", _refuse_lookup))
        stack.enter_context(_replaced(module, "RealVal", _real_constant))
        stack.enter_context(_replaced(z3(), "RealVal", _real_constant))
        stack.enter_context(_replaced(module, "_py2expr", _constant))
        for operator in ("__add__", "__sub__", "__mul__", "__truediv__"):
            stack.enter_context(_replaced(module.ArithRef, operator, _defer_to_arrays))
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
    raise _Misuse(
        "asks Python whether a symbol is true, which depends on the game. Write z3.Or(a, b), z3.And(a, b), z3.Not(a) "
        "and z3.If(a, x, y) in place of or, and, not, if, min and max; z3.Or(n == 1, n == 2) for n in (1, 2); and "
        "[a < b, b < c] for a < b < c"
    )


def _refuse_lookup(original: UsersFunction, symbol: ExprRef) -> NoReturn:
    raise _Misuse(
        "looks a symbol up in a set or dict, though its value depends on the game. Write z3.Or(n == 1, n == 2) for "
        "n in {1, 2}, and z3.If(n == 1, x, y) for a look-up"
    )


def _real_constant(original: UsersFunction, val: object, ctx: object = None) -> ExprRef:
    if not isinstance(val, float):
        return original(val, ctx)
    if not math.isfinite(val):
        raise _Misuse(f"has the constant {val}, which is not a real number")
    return original(str(simplest(val)), ctx)


def _constant(original: UsersFunction, value: object, ctx: object = None) -> ExprRef:
    is_whole = isinstance(value, int) and not isinstance(value, bool)
    return z3().RealVal(value, ctx) if is_whole else original(value, ctx)


def _defer_to_arrays(original: UsersFunction, symbol: ExprRef, other: object) -> object:
    """In `total - sizes` z3 would read the array as one numeral. The array knows to do it entry by entry."""
    return NotImplemented if isinstance(other, np.ndarray | MemberColumn) else original(symbol, other)
