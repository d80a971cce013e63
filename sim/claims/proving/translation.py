"""Terms as z3's formulas.

To z3, x/0 is some number, of which it proves things. So each term comes with the condition under which it exists, and
a root is a new unknown that is pinned down only where there is one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.claims.proving.prover import z3
from sim.claims.proving.terms import ARITHMETIC, COMPARISONS, Term

if TYPE_CHECKING:
    from z3 import BoolRef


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
