"""The inequalities in the proof that the price of anarchy is 3/2. docs/anarchy.md has the argument that joins them.

r is 1. A coalition has mass N, q = Σn²/N, a smallest member l and a largest L.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sim.claims.proving.prover import ProofStep, reals, z3
from sim.claims.proving.symbols import Sums, sums_steps

if TYPE_CHECKING:
    from z3 import ArithRef, BoolRef

Steps = Iterator[ProofStep]


def light(c: Sums) -> BoolRef:
    return c.N + 2 * c.q < 2


def excess(c: Sums) -> ArithRef:
    """X, for a coalition with no member above 1."""
    return c.cost - 3 * c.N / 2


def welcomes(c: Sums, largest: ArithRef, t: ArithRef) -> BoolRef:
    return c.N * (t - c.q) <= (1 + c.q - 2 * largest) * (c.N + t)


def stays(t: ArithRef, home: Sums, other: Sums) -> BoolRef:
    """t does not gain by moving."""
    return _lean(t, home, other) + t * (1 + home.q - 2 * t) + home.N * t * (other.q - t) / (other.N + t) <= 0


def _lean(t: ArithRef, a: Sums, b: Sums) -> ArithRef:
    """D(t)."""
    return b.N * (1 + a.q - 2 * t) - a.N * (1 + b.q - 2 * t)


def _coalition() -> tuple[Sums, ArithRef, ArithRef, list[BoolRef]]:
    mass, q, largest, t = reals("N q L t")
    return Sums(mass, q), largest, t, [q > 0, q <= largest, largest <= mass, largest * largest <= mass * q, t > 0]


def _two() -> tuple[Sums, Sums, ArithRef, ArithRef, list[BoolRef]]:
    """Two coalitions, and the smallest member of each."""
    a = Sums(*reals("NA qA"))
    b = Sums(*reals("NB qB"))
    x, y = reals("x y")
    return a, b, x, y, [*a.facts, *b.facts, x > 0, x <= a.q, y > 0, y <= b.q]


def _moves() -> Steps:
    c, largest, t, facts = _coalition()
    n, larger = reals("n u")
    joined = c.with_player(t)
    yield ProofStep("1(a): a member's consent", facts, [(joined.error(n) <= c.error(n)) == welcomes(c, n, t)])
    yield ProofStep("1(a): the largest decides", [*facts, n <= largest, welcomes(c, largest, t)], [welcomes(c, n, t)])
    yield ProofStep(
        "1(a): a smaller newcomer is welcome too",
        [*facts, t <= larger, welcomes(c, largest, larger)],
        [welcomes(c, largest, t)],
    )
    added = joined.cost - c.cost
    gain = Sums(t, t).error(t) - joined.error(t)
    yield ProofStep(
        "1(b)", facts, [added == t * (c.N + c.q) / (c.N + t), (added < 1) == (gain > 0), (added > 1) == (gain < 0)]
    )
    a, b, _, _, two = _two()
    yield ProofStep("1(c)", [*two, t > 0], [(a.error(t) <= b.with_player(t).error(t)) == stays(t, a, b)])


def _welcomes() -> Steps:
    c, largest, t, facts = _coalition()
    yield ProofStep(
        "a light coalition", [*facts, light(c)], [largest < 1, excess(c) > 0, excess(c) == 1 - c.q - c.N / 2]
    )
    cases = {
        "a": [c.N - c.q + 2 * t <= 1],
        "b": [c.N + 2 * c.q + t <= 2],
        "c": [light(c), t <= c.q],
        "d": [light(c), 4 * t <= 1 + 3 * excess(c)],
        # Every member is at least 1/4.
        "e": [light(c), 4 * c.N * c.q >= 4 * largest * largest + c.N - largest, 4 * c.q >= 1, 3 * t <= 2],
    }
    for name, premises in cases.items():
        yield ProofStep(f"2({name})", [*facts, *premises], [welcomes(c, largest, t)])


def _settled() -> tuple[Sums, Sums, ArithRef, ArithRef, list[BoolRef], ArithRef]:
    """The setting of Lemma 3, with h."""
    a, b, x, y, facts = _two()
    return a, b, x, y, [*facts, a.q <= b.q, b.q <= 1, a.q < 1], b.N - a.N


def _first_steps() -> Steps:
    a, b, x, y, facts, h = _settled()
    yield ProofStep("3: D(x) is below 0", [*facts, stays(x, a, b)], [_lean(x, a, b) < 0])
    yield ProofStep("3, step 1", [*facts, stays(y, b, a)], [h >= y])
    yield ProofStep(
        "3, step 2: a floor under D(y)", [*facts, stays(y, b, a), h >= y, y >= x], [_lean(y, a, b) >= -h * (y - x)]
    )
    yield ProofStep("3: the slope of D", facts, [_lean(y, a, b) == _lean(x, a, b) - 2 * h * (y - x)])
    (dx, dy, gap) = reals("Dx Dy h")
    yield ProofStep(
        "3, step 2",
        [dx < 0, gap > 0, dy == dx - 2 * gap * (y - x), z3().Implies(y >= x, dy >= -gap * (y - x))],
        [y < x],
    )


def _someone_moves() -> Steps:
    yield from _first_steps()
    a, b, x, y, facts, h = _settled()
    s, g = 1 + a.q - 2 * x, b.q - a.q
    yield ProofStep(
        "3, step 3: h + x is at most N_A", [*facts, stays(x, a, b), h > 0], [(h + x) * s <= a.N * g, h + x <= a.N]
    )
    yield ProofStep("3, step 3: D(y) is at least 0", [*facts, stays(y, b, a), y < x], [_lean(y, a, b) >= 0])
    yield ProofStep(
        "3, step 3: a floor under D(x)", [*facts, h > 0, _lean(y, a, b) >= 0], [_lean(x, a, b) > -2 * h * x]
    )
    # With D(x) as a symbol of its own, this is quick.
    (dx,) = reals("Dx")
    moved = dx + x * s + a.N * x * (b.q - x) / (b.N + x) <= 0
    yield ProofStep(
        "3, step 3: a floor under h", [*facts, h > 0, h + x <= a.N, moved, dx > -2 * h * x], [2 * h > s + g / 2]
    )
    known = [*facts, h + x <= a.N, 2 * h > s + g / 2, (h + x) * s <= a.N * g]
    yield ProofStep("3: the conclusion", known, [a.N + 2 * a.q + b.N - b.q > 1, z3().Not(light(b))])


def _optimum() -> Steps:
    a, rest, _, _, facts = _two()
    largest, t, u = reals("L t u")
    before = a.cost + rest.with_player(largest).cost
    after = a.plus(rest).cost + Sums(largest, largest).cost
    yield ProofStep("4: gathering", [*facts, a.q <= largest, rest.q <= largest], [after <= before])
    yield ProofStep(
        "4: cost does not fall with a size", [*facts, t > 0, t <= u], [a.with_player(t).cost <= a.with_player(u).cost]
    )
    yield ProofStep("4: the q of a union", [*facts, a.q <= rest.q], [a.q <= a.plus(rest).q, a.plus(rest).q <= rest.q])


def _rational() -> Steps:
    early, late, _, _, facts = _two()
    t, largest = reals("t L")
    added = early.with_player(t).cost - early.cost
    yield ProofStep("5(a): a member of up to 1", [*facts, early.q <= t], [added <= t])
    content = late.with_player(largest).error(largest) <= Sums(largest, largest).error(largest)
    yield ProofStep(
        "5(a): a member above 1",
        [*facts, early.N <= late.N, early.q <= late.q, t > 1, t <= largest, content],
        [added <= 1],
    )
    c, largest, _, facts = _coalition()
    yield ProofStep("5(b): no member above 1", [*facts, z3().Not(light(c))], [excess(c) <= 0])
    rest, shortfall = c.N - largest, largest - c.q
    yield ProofStep(
        "5(b): one member above 1", facts, [shortfall <= rest, z3().Implies(shortfall <= 1, 2 * shortfall <= 1 + rest)]
    )


def _two_light() -> Steps:
    a, b, _, y, facts = _two()
    refused = [light(a), light(b), a.N + 2 * a.q + y > 2, y > a.q, 4 * y > 1 + 3 * excess(a)]
    yield ProofStep(
        "6: what a refusal shows", [*facts, *refused], [excess(a) < y / 2, 4 * y > 1, 3 * y < 2, 1 - a.q > 1 - b.q]
    )
    yield ProofStep("6: two or more members", [*facts, *refused, 2 * y <= b.N], [2 * (excess(a) + excess(b)) < 1])
    yield ProofStep("6: one member", [*facts, *refused, y == b.N], [excess(a) + excess(b) < 1 - y])
    c = Sums(*reals("N q"))
    yield ProofStep(
        "6: a player below 1/2 gains by any joining",
        [*c.facts, y > 0, 2 * y < 1],
        [c.with_player(y).error(y) < Sums(y, y).error(y)],
    )
    yield ProofStep(
        "6: a coalition that refuses it", [*c.facts, c.N - c.q + 2 * y > 1], [c.cost > 2 - 2 * y, c.cost >= 1]
    )


def _one_light() -> Steps:
    a, b, x, y, facts = _two()
    e = 1 - a.N - 2 * a.q
    largest, inner = reals("L LA")
    cheap = [*facts, light(a), z3().Not(light(b)), b.cost / 2 < excess(a)]
    found = [b.N - b.q < e, 3 * a.q < 1, 3 * b.q > 1, b.N - b.q + 2 * x <= 1, b.cost < 2]
    yield ProofStep("7: a cheap coalition", cheap, [*found, z3().Implies(b.q <= 1, a.N + 2 * a.q + y <= 2)])
    yield ProofStep("7: e is small", [*cheap, b.q > 1, a.error(x) <= b.with_player(x).error(x)], [e < a.N, 2 * e < 1])
    giant = [*cheap, b.q > 1, b.q <= largest, largest <= b.N, largest * largest <= b.N * b.q, e < a.N]
    rest = b.N - largest
    own = b.cost - 3 * (1 + rest) / 2
    yield ProofStep(
        "7: its excess", giant, [own < (e - 2) / 4, 2 * rest < 1, excess(a) + own < 3 * e / 4, excess(a) + 2 * own < 0]
    )
    yield ProofStep("7: A's members", [*facts, e > 0, inner > 0, inner * inner <= a.N * a.q], [2 * inner < 1])
    union = [*facts, largest > 1, b.q <= largest, rest >= 0, rest < e]
    yield ProofStep("7: the union of the two", union, [2 * (largest - a.plus(b).q) >= a.N])


def three_halves() -> Steps:
    """The case analysis that joins these steps is in docs/anarchy.md."""
    for part in (sums_steps, _moves, _welcomes, _someone_moves, _optimum, _rational, _two_light, _one_light):
        yield from part()


def third_r() -> Steps:
    """No one leaves the grand coalition; every move is welcome; and of any two coalitions, some member would move."""
    yield from sums_steps()
    yield from _moves()
    yield from _first_steps()
    c, largest, t, facts = _coalition()
    yield ProofStep("no one leaves", [*facts, 3 * t <= 1], [c.with_player(t).error(t) <= Sums(t, t).error(t)])
    yield ProofStep("every move is welcome", [*facts, 3 * t <= 1, 3 * largest <= 1], [welcomes(c, largest, t)])
    a, b, x, _, facts, h = _settled()
    z, dx, dz = reals("z Dx Dz")
    known = [*facts, h > 0, b.q <= z, 3 * z <= 1]
    # z is the largest member of B. If it stayed, D(z) would have this floor, which the slope of D rules out.
    floor = z * (1 + b.q - 2 * z) + b.N * z * (a.q - z) / (a.N + z)
    yield ProofStep("a floor under D(z)", [*known, stays(z, b, a)], [_lean(z, a, b) >= floor])
    yield ProofStep("that floor", known, [floor >= -h * (z - x)])
    yield ProofStep("the slope of D rules it out", [*known, dx < 0, dz == dx - 2 * h * (z - x)], [dz < -h * (z - x)])


def tight() -> Steps:
    """k coalitions, each a giant G and players of size t with mass 1 − t, are stable; their price tends to 3/2."""
    yield from sums_steps()
    t, giant, k = reals("t G k")
    small = Sums(1 - t, t)
    facts = [t > 0, 2 * t <= 1, giant * t >= 10]
    c = small.with_player(giant)
    yield ProofStep("no one leaves", facts, [c.error(n) <= Sums(n, n).error(n) for n in (t, giant)])
    yield ProofStep("no one is welcome", facts, [c.with_player(n).error(giant) > c.error(giant) for n in (t, giant)])
    yield ProofStep("a coalition's cost", facts, [c.cost >= 3 - 3 * t])
    apart = k * Sums(giant, giant).cost + Sums(k * small.N, t).cost
    yield ProofStep("the price", [*facts, k * t >= 1], [k * (3 - 3 * t) >= (3 - 5 * t) / 2 * apart])
