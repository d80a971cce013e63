"""Check the steps of a proof with z3, which is imported only here and only when a proof is asked for."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, cast

from sim.support.labels import Word

if TYPE_CHECKING:
    from z3 import BoolRef, CheckSatResult, ModelRef, Solver

TIMEOUT_SECONDS = 20.0
_POLL_SECONDS = 0.05
_LOCK = threading.RLock()


class ProofStep(NamedTuple):
    """For all real values of their symbols, the premises imply every one of the conclusions."""

    name: str
    premises: Sequence[BoolRef]
    conclusions: Sequence[BoolRef]


class ProofStatus(Word):
    PROVED = "proved"
    FALSE = "false"
    # Nothing meets the premises, or nothing is concluded.
    VACUOUS = "vacuous"
    UNKNOWN = "unknown"


class ProofCheck(NamedTuple):
    """What came of checking so many steps. `step` names the one that is not proved, if any."""

    status: ProofStatus
    steps: int
    step: str = ""


class SolverAnswer(NamedTuple):
    """Values that meet some conditions, if z3 found any; and whether it showed that there are none."""

    model: ModelRef | None
    is_impossible: bool


@cache
def z3() -> ModuleType:
    import z3
    import z3.z3num  # type: ignore[import-untyped]

    # Python may free a symbol on any thread, while another is inside z3.
    z3.Z3_enable_concurrent_dec_ref(z3.main_ctx().ref())
    return cast(ModuleType, z3)


@contextmanager
def one_thread_in_z3() -> Iterator[None]:
    """All symbols live in z3's one global context, in which two threads at once crash the process."""
    with _LOCK:
        yield


def solve(conditions: Sequence[BoolRef], seconds: float, logic: str = "QF_NRA") -> SolverAnswer:
    solver = z3().SolverFor(logic)
    solver.set("timeout", max(int(1000 * seconds), 1))
    solver.add(*conditions)
    result = _interruptible_check(solver)
    model = solver.model() if result == z3().sat else None
    return SolverAnswer(model, is_impossible=result == z3().unsat)


def _interruptible_check(solver: Solver) -> CheckSatResult:
    """z3 would take Ctrl-C for a time-out, and go on. So it works on another thread, while this one takes signals."""
    solver.set("ctrl_c", False)
    with ThreadPoolExecutor(1) as pool:
        checking = pool.submit(solver.check)
        try:
            return checking.result()
        finally:
            while not checking.done():
                solver.interrupt()
                wait([checking], _POLL_SECONDS)


@one_thread_in_z3()
def check(steps: Iterable[ProofStep], seconds: float = TIMEOUT_SECONDS) -> ProofCheck:
    """A false step outweighs one that timed out, so the rest are still tried after a time-out."""
    count = 0
    undecided = []
    for count, step in enumerate(steps, 1):
        status = _status_of(step, seconds)
        if status == ProofStatus.UNKNOWN:
            undecided.append(step.name)
        elif status != ProofStatus.PROVED:
            return ProofCheck(status, count, step.name)
    if undecided:
        return ProofCheck(ProofStatus.UNKNOWN, count, undecided[0])
    return ProofCheck(ProofStatus.PROVED if count else ProofStatus.VACUOUS, count)


def _status_of(step: ProofStep, seconds: float) -> ProofStatus:
    example = solve(step.premises, seconds)
    if example.is_impossible or not step.conclusions:
        return ProofStatus.VACUOUS
    counterexamples = [solve([*step.premises, z3().Not(conclusion)], seconds) for conclusion in step.conclusions]
    if any(answer.model is not None for answer in counterexamples):
        return ProofStatus.FALSE
    if example.model is not None and all(answer.is_impossible for answer in counterexamples):
        return ProofStatus.PROVED
    return ProofStatus.UNKNOWN
