"""Turn terms into z3's formulas, and check the steps of a proof. z3 is imported only here, on demand.

To z3, x/0 is some number, of which it proves things. So each term comes with the condition under which it exists, and
a root is a new unknown that is pinned down only where there is one.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from sim.claims.proving.terms import ARITHMETIC, COMPARISONS, Term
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


class Translated(NamedTuple):
    """`value` means the term wherever all of `needs` hold, and only there does the term exist."""

    value: Any
    needs: list[BoolRef]


class Translation:
    """`quantities` gives each quantity's term. `facts` gathers what is true of the variables and roots met so far."""

    def __init__(self, quantities: Callable[[Any], Term] | None = None) -> None:
        self.facts: list[BoolRef] = []
        self._quantities = quantities
        # A term is kept, so that no other gets its id.
        self._known: dict[int, tuple[Term, Translated]] = {}

    def __call__(self, term: Term) -> Translated:
        if id(term) not in self._known:
            self._known[id(term)] = term, self._translated(term)
        return self._known[id(term)][1]

    def _translated(self, term: Term) -> Translated:
        if term.operation == "quantity":
            assert self._quantities is not None
            return self(self._quantities(term.label))
        parts = [self(part) for part in term.parts]
        values = [part.value for part in parts]
        return Translated(self._value(term, values), _distinct(_needs(term, parts)))

    def _value(self, term: Term, values: list[Any]) -> Any:
        match term.operation:
            case "constant":
                return z3().RealVal(str(term.label))
            case "variable":
                unknown = z3().Real(term.label)
                self.facts.append(unknown > 0)
                return unknown
            case "root":
                root = z3().FreshReal("root")
                self.facts += [root >= 0, z3().Implies(values[0] >= 0, z3().Product([root] * term.label) == values[0])]
                return root
            case "**":
                return z3().Product(values * term.label)
            case "after":
                return values[0]
            case "and" | "or" | "not" | "if":
                return getattr(z3(), term.operation.capitalize())(*values)
        return (ARITHMETIC | COMPARISONS)[term.operation](*values)


def _needs(term: Term, parts: Sequence[Translated]) -> list[BoolRef]:
    if not any(part.needs for part in parts) and term.operation not in ("/", "root"):
        return []
    if term.operation == "if":
        condition, if_so, if_not = parts
        return [*condition.needs, *_only(condition.value, if_so), *_only(z3().Not(condition.value), if_not)]
    if term.operation in ("and", "or"):
        goes_on = [part.value if term.operation == "and" else z3().Not(part.value) for part in parts]
        return [need for k, part in enumerate(parts) for need in _only(z3().And(*goes_on[:k]), part)]
    needs = [need for part in parts for need in part.needs]
    if term.operation == "/" and not term.parts[1].is_positive:
        needs.append(parts[1].value != 0)
    if term.operation == "root" and not term.parts[0].is_positive:
        needs.append(parts[0].value >= 0)
    return needs


def _only(is_reached: BoolRef, part: Translated) -> list[BoolRef]:
    return [z3().Implies(is_reached, need) for need in part.needs]


def _distinct(conditions: list[BoolRef]) -> list[BoolRef]:
    return list({condition.get_id(): condition for condition in conditions}.values())
