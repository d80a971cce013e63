"""Real games for an inequality: a fixed set of small ones, and ones that z3 is asked for."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from sim.claims.proving.inequality import Inequality, Posed, sizes_in_symbols
from sim.claims.proving.played import Case, Verdict
from sim.claims.proving.prover import solve, z3
from sim.claims.proving.terms import term_of, variable

if TYPE_CHECKING:
    from z3 import ArithRef, BoolRef, ModelRef

_MOST_COPIES = 10_000
_MOST_SECONDS = 3
_MORE_PLAYERS_TRIED = 4
_SIZES = ((1,), (2,), (1, 2, 3), (3, 1, 2), (2, 9, 4, 1), (20, 3, 7, 50))
_RATIOS = (Fraction(1, 3), Fraction(2), Fraction(9), Fraction(100))


def small_games(inequality: Inequality) -> Iterator[Case]:
    """Equal and unequal sizes, on both sides of r, with each number of players from the fewest."""
    most = inequality.players or inequality.members + _MORE_PLAYERS_TRIED
    for players in range(inequality.members, most + 1):
        each = dict.fromkeys(tuple(itertools.islice(itertools.cycle(sizes), players)) for sizes in _SIZES)
        for sizes, r in itertools.product(each, _RATIOS):
            yield Case(inequality.subject, sizes, r)


def find(inequality: Inequality, wanted: Verdict, seconds: float) -> Case | None:
    """A game with this verdict. Beside the named members it has no others, one, two, or else many of one size."""
    if inequality.players is not None:
        shapes = [(others, 1) for others in range(inequality.players - inequality.members + 1)]
    elif inequality.covers_any_number:
        shapes = [(0, 1), (1, 1), (2, 1), (1, _MOST_COPIES)]
    else:
        shapes = [(0, 1), (1, 1), (2, 1), (1, 4), (1, 12)]
    for others, most_copies in shapes:
        for case in _of_shape(inequality, wanted, others, most_copies, min(seconds, _MOST_SECONDS)):
            # Rounding and scaling may have changed the verdict, so the game itself is asked.
            if case is not None and inequality.verdict(case) == wanted:
                return case
    return None


def _of_shape(
    inequality: Inequality, wanted: Verdict, others: int, most_copies: int, seconds: float
) -> Iterator[Case | None]:
    """With so many other sizes, each in as many copies. Real sizes are quicker to find than whole ones."""
    r, sizes = variable("r"), sizes_in_symbols(inequality.members + others)
    copies = variable("copies") if most_copies == _MOST_COPIES else term_of(most_copies)
    posed = inequality.posed(inequality.coalition(r, sizes, copies))
    ratio, count, *unknowns = (posed.translation(term).value for term in (r, copies, *sizes))
    counted = [count, *unknowns]
    conditions = [*posed.translation.facts, _gives(wanted, posed), count <= _MOST_COPIES, *(n >= 1 for n in counted)]
    are_whole = [n == z3().ToReal(z3().Int(f"whole{k}")) for k, n in enumerate(counted)]
    for more, logic in (([], "QF_NRA"), (are_whole, "ALL")):
        model, is_impossible = solve(conditions + more, seconds, logic)
        if is_impossible:
            return
        if model is not None:
            yield _scaled_to_whole_sizes(inequality, model, ratio, unknowns, count)


def _scaled_to_whole_sizes(
    inequality: Inequality, model: ModelRef, ratio: ArithRef, unknowns: list[ArithRef], count: ArithRef
) -> Case | None:
    real_sizes = [_value(model, n) for n in unknowns]
    scale = math.lcm(*(n.denominator for n in real_sizes))
    scaled = [int(n * scale) for n in real_sizes]
    scaled_r = _value(model, ratio) * scale
    if max(scaled) > 10**12 or not 1e-50 < scaled_r < 1e50:
        return None
    everyone = scaled[: inequality.members] + scaled[inequality.members :] * math.ceil(_value(model, count))
    return Case(inequality.subject, everyone, scaled_r)


def _gives(verdict: Verdict, posed: Posed) -> BoolRef:
    premise_exists = z3().And(*posed.premise.needs)
    applies = z3().And(premise_exists, posed.premise.value)
    claim_exists = z3().And(*(need for claim in posed.claims for need in claim.needs))
    is_true = z3().And(*(claim.value for claim in posed.claims))
    if verdict == Verdict.UNDEFINED:
        return z3().Or(z3().Not(premise_exists), z3().And(applies, z3().Not(claim_exists)))
    return z3().And(applies, claim_exists, is_true if verdict == Verdict.HOLDS else z3().Not(is_true))


def _value(model: ModelRef, symbol: ArithRef) -> Fraction:
    """A symbol's value, to 8 decimals if it is irrational."""
    value = model.eval(symbol, model_completion=True)
    if z3().is_algebraic_value(value):
        value = value.approx(8)
    return Fraction(value.as_fraction())
