"""Proofs of the papers' lemmas, for any number of players and any real sizes.

Each docstring gives the argument that joins the steps to the claim. z3 checks the steps, and not that argument.
Errors do not change when sizes and r are scaled together, so where it helps z3, r is 1.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from sim.claims.proving.prover import ProofStep, reals
from sim.claims.proving.symbols import Rest, Sums, SymbolicCoalition, any_rest, rest_steps, sums_steps
from sim.model.weights import Weighting
from sim.theory import errors
from sim.theory.weights import COARSE, FINE, LOCAL

if TYPE_CHECKING:
    from z3 import ArithRef, BoolRef

Steps = Iterator[ProofStep]


def _uniform() -> tuple[Sums, ArithRef, ArithRef, list[BoolRef]]:
    """Any coalition, and two more players of whom the first is the smaller."""
    mass, q, small, large = reals("N q s l")
    return Sums(mass, q), small, large, [*Sums(mass, q).facts, small > 0, small < large]


def _gain(coalition: Sums, n: ArithRef) -> ArithRef:
    return Sums(n, n).error(n) - coalition.with_player(n).error(n)


def join_equivalence() -> Steps:
    """The gain and the saving have the same sign."""
    yield from sums_steps()
    rest, n, _, facts = _uniform()
    gain = _gain(rest, n)
    saving = rest.cost + Sums(n, n).cost - rest.with_player(n).cost
    yield ProofStep("the signs", facts, [(gain > 0) == (saving > 0), (gain < 0) == (saving < 0)])


def swap() -> Steps:
    """The cost of the coalition and the lone player together falls."""
    yield from sums_steps()
    rest, small, large, facts = _uniform()
    after, before = (rest.with_player(a).cost + Sums(b, b).cost for a, b in ((small, large), (large, small)))
    yield ProofStep("the swap", facts, [after < before])


def monotone_join() -> Steps:
    """If the larger gains, so does the smaller."""
    yield from sums_steps()
    rest, small, large, facts = _uniform()
    yield ProofStep("joining", [*facts, _gain(rest, large) > 0], [_gain(rest, small) > 0])


def _pairs() -> Iterator[tuple[str, Sums, ArithRef, ArithRef, list[BoolRef]]]:
    """A uniform coalition with two named members: by themselves, and with any others."""
    rest, small, large, facts = _uniform()
    pair = Sums(small, small).with_player(large)
    yield "a pair", pair, small, large, facts
    yield "with others", pair.plus(rest), small, large, facts


def monotone_leave() -> Steps:
    """If the smaller member would do better alone, so would the larger."""
    yield from sums_steps()
    for name, coalition, small, large, facts in _pairs():
        leaves = [coalition.error(n) > Sums(n, n).error(n) for n in (small, large)]
        yield ProofStep(name, [*facts, leaves[0]], leaves[1:])


def rational_subproportional() -> Steps:
    """Where the larger would not leave, n·error is no larger for the smaller. Equal sizes have equal errors."""
    yield from sums_steps()
    for name, coalition, small, large, facts in _pairs():
        stays = coalition.error(large) <= Sums(large, large).error(large)
        yield ProofStep(name, [*facts, stays], [small * coalition.error(small) <= large * coalition.error(large)])


def equal_sizes() -> Steps:
    """A larger coalition is better for all, worse for all, or the same, as n is below, above or at r."""
    yield from sums_steps()
    n, few, many = reals("n few many")
    gain = Sums(few * n, n).error(n) - Sums(many * n, n).error(n)
    yield ProofStep("more partners", [n > 0, few >= 1, many > few], [(gain > 0) == (n < 1), (gain < 0) == (n > 1)])


def large_core() -> Steps:
    """The largest member of any coalition does strictly better alone. So it blocks, and no coalition blocks."""
    yield from sums_steps()
    rest, _, large, facts = _uniform()
    yield ProofStep("the largest leaves", [*facts, rest.q > 1, rest.q <= large], [_gain(rest, large) < 0])


def small_core() -> Steps:
    """The smallest member of any group, which is at most its q, does no better there than with everyone."""
    yield from sums_steps()
    group, small, _, facts = _uniform()
    others = Sums(*reals("N2 q2"))
    facts += [*others.facts, others.q <= 1, group.q <= 1, small <= group.q]
    yield ProofStep("the smallest stays", facts, [group.error(small) >= group.plus(others).error(small)])


def _beside(weighting: Weighting, n: ArithRef, rest: Rest | None) -> ArithRef:
    return SymbolicCoalition(weighting, 1, [n], rest).error(0)


def coarse_grand() -> Steps:
    """With one coalition the only move is to be alone, and that is always worse."""
    yield from rest_steps(COARSE)
    (n,) = reals("n")
    rest, facts = any_rest(COARSE, 1)
    yield ProofStep("alone is worse", [n > 0, *facts], [_beside(COARSE, n, rest) < _beside(COARSE, n, None)])


def coarse_equal() -> Steps:
    """More partners are strictly better for all. So the grand coalition blocks all else, and nothing blocks it."""
    yield from coarse_grand()
    n, few, many = reals("n few many")
    with_few, with_many = (_beside(COARSE, n, Rest(k * n, k * n * n, k * n, k * (n * n + n))) for k in (few, many))
    yield ProofStep("more partners", [n > 0, few >= 1, many > few], [with_many < with_few])


def fine_core() -> Steps:
    """Any more partners are strictly better for all. So the grand coalition blocks all else, and nothing blocks it."""
    yield from rest_steps(FINE)
    n, few, many = reals("n few many")
    alone, some, more = (_beside(FINE, n, rest) for rest in (None, Rest(0, 0, few, few), Rest(0, 0, many, many)))
    yield ProofStep("more partners", [n > 0, few > 0, many > few], [more < some, some < alone])


def local_proportional() -> Steps:
    """n·error is r for every member."""
    n, r = reals("n r")
    rest, facts = any_rest(LOCAL, 1)
    proportional = [n * SymbolicCoalition(LOCAL, r, [n], others).error(0) == r for others in (None, rest)]
    yield ProofStep("n·error", [n > 0, r > 0, *facts], proportional)


def _fine(n: ArithRef, mass: ArithRef) -> ArithRef:
    """A member's fine error, where `mass` is Σ n/(n + 1) over all members. `_fine_steps` derives it."""
    return (1 + 1 / ((n + 1) * mass)) / (n + 1)


def _fine_steps() -> Steps:
    yield from rest_steps(FINE)
    (n,) = reals("n")
    rest, facts = any_rest(FINE, 1)
    yield ProofStep(
        "the short form of a fine error",
        [n > 0, *facts],
        [_beside(FINE, n, rest) == _fine(n, rest.mass + n / (n + 1))],
    )


def _fine_pair(small: ArithRef, large: ArithRef, others: ArithRef = 0) -> tuple[ArithRef, ArithRef]:
    mass = small / (small + 1) + large / (large + 1) + others
    return _fine(small, mass), _fine(large, mass)


def _uniform_pair(small: ArithRef, large: ArithRef, others: Sums | None = None) -> tuple[ArithRef, ArithRef]:
    pair = Sums(small, small).with_player(large)
    coalition = pair if others is None else pair.plus(others)
    return coalition.error(small), coalition.error(large)


def fine_subproportional() -> Steps:
    """n·error is no larger for the smaller of two members."""
    yield from _fine_steps()
    small, large, others = reals("s l others")
    first, second = _fine_pair(small, large, others)
    yield ProofStep("any two members", [small > 0, small <= large, others >= 0], [small * first <= large * second])


class _Pair(NamedTuple):
    """Two members under one method. `alone` gives any pair's errors by itself; `inside` has theirs beside others."""

    method: str
    alone: Callable[[ArithRef, ArithRef], tuple[ArithRef, ArithRef]]
    inside: tuple[ArithRef, ArithRef]
    small: ArithRef
    large: ArithRef
    facts: list[BoolRef]


def _both() -> Iterator[_Pair]:
    rest, small, large, facts = _uniform()
    yield _Pair("uniform", _uniform_pair, _uniform_pair(small, large, rest), small, large, facts)
    (others,) = reals("others")
    facts = [small > 0, small < large, others > 0]
    yield _Pair("fine", _fine_pair, _fine_pair(small, large, others), small, large, facts)


def egalitarian() -> Steps:
    """The smaller of two has the larger error, others only even the pair out, and the pair keeps to the bound."""
    yield from sums_steps()
    yield from _fine_steps()
    for method, pair, (inside_small, inside_large), small, large, facts in _both():
        first, second = pair(small, large)
        (largest,) = reals("largest")
        yield ProofStep(
            f"{method}: the smaller's error is larger", facts, [inside_small >= inside_large, first >= second]
        )
        yield ProofStep(f"{method}: errors are above 0", facts, [inside_large > 0, second > 0])
        yield ProofStep(f"{method}: others even a pair out", facts, [inside_small * second <= first * inside_large])
        bound = errors.egalitarian_bound(largest, 1, 1)
        yield ProofStep(f"{method}: a pair keeps to the bound", [*facts, large <= largest], [first <= bound * second])


def modular() -> Steps:
    """Properties 1 and 2 are steps of `egalitarian`. For 5, the gap to the limit is at most a multiple of n_s/n_l."""
    yield from egalitarian()
    (middle,) = reals("m")
    for method, pair, _, small, large, _ in _both():
        order = [small > 0, small <= middle, middle <= large]
        first, second = pair(small, large)
        lower, upper = pair(small, middle)
        left, right = pair(middle, large)
        yield ProofStep(f"{method}: the ratio does not fall with n_l", order, [lower * second <= first * upper])
        yield ProofStep(f"{method}: the ratio does not rise with n_s", order, [left * second <= first * right])
        limit = errors.egalitarian_bound(large, 1, 1)
        yield ProofStep(f"{method}: the limit", order, [first >= (limit - 2 * limit * limit * small / large) * second])
