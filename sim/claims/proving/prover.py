"""Check the steps of a proof with z3, which is imported only here and only when a proof is asked for."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

TIMEOUT_SECONDS = 20.0


class Step(NamedTuple):
    """For all real values of their symbols, the premises imply every one of the conclusions."""

    name: str
    premises: Sequence[Any]
    conclusions: Sequence[Any]


class Checked(NamedTuple):
    """`vacuous` is a step whose premises nothing meets. `step` names the first that is not proved."""

    status: Literal["proved", "false", "vacuous", "unknown"]
    steps: int
    step: str = ""


Proof = Callable[[], Iterable[Step]]


def z3() -> Any:
    import z3

    return z3


def reals(names: str) -> list[Any]:
    return list(z3().Reals(names))


def solve(conditions: Sequence[Any], seconds: float, logic: str = "QF_NRA") -> Any:
    """A model of the conditions; False if there is none; None if z3 cannot tell in time."""
    solver = z3().SolverFor(logic)
    solver.set("timeout", max(int(1000 * seconds), 1))
    solver.add(*conditions)
    found = solver.check()
    return solver.model() if found == z3().sat else False if found == z3().unsat else None


def check(steps: Iterable[Step], seconds: float | None = None) -> Checked:
    """A false step outweighs one that timed out, so the rest are still tried after a time-out."""
    seconds, count, unknown = seconds or TIMEOUT_SECONDS, 0, ""
    for count, (name, premises, conclusions) in enumerate(steps, 1):
        if (met := solve(premises, seconds)) is False or not conclusions:
            return Checked("vacuous", count, name)
        against = [solve([*premises, z3().Not(conclusion)], seconds) for conclusion in conclusions]
        if any(found is not None and found is not False for found in against):
            return Checked("false", count, name)
        if met is None or any(found is None for found in against):
            unknown = unknown or name
    return Checked("unknown" if unknown else "proved" if count else "vacuous", count, unknown)
