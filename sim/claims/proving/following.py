"""Run a user's code on symbols, and see that it takes the path that it would take on numbers.

A symbol raises an error at whatever is not arithmetic. Code that catches that error goes another way than it would on
numbers. So no error may pass through the user's code, even one that it catches.
"""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from sim.claims.proving.terms import NotArithmetic
from sim.support import plugins
from sim.support.checks import raise_if_interrupted

Result = TypeVar("Result")
# These raise and catch errors in the course of plain arithmetic.
_LIBRARIES = sys.stdlib_module_names | {"numpy", "sim", "z3"}
_ASKS_FOR_A_TYPE = frozenset({"isinstance", "type", "hasattr", "getattr", "__class__", "ndim", "isscalar"})


def follow(code: Callable[[], Result], may_ask_for_types: bool = True) -> Result:
    """What the code returns. It raises the first error that the code met."""
    faults: list[BaseException] = []

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
            return None
        if not may_ask_for_types and not _ASKS_FOR_A_TYPE.isdisjoint(frame.f_code.co_names):
            faults.append(NotArithmetic("it asks for a value's type"))
        return in_users_code

    def in_users_code(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception" and not issubclass(argument[0], StopIteration | GeneratorExit):
            faults.append(argument[1])
        return in_users_code

    tracer = sys.gettrace()
    sys.settrace(on_call)
    try:
        result = code()
    except plugins.FAULTS as error:
        raise_if_interrupted(error)
        faults.append(error)
    finally:
        sys.settrace(tracer)
    if faults:
        raise faults[0]
    return result
