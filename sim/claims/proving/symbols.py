"""A coalition of the mean task in terms, with σ² = 1. Its errors are the product's own formulas, run on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sim.claims.proving.prover import ProofStep, Translation
from sim.claims.proving.terms import ZERO, Term, relation, term_of, variable
from sim.learning.tasks.mean import Mean
from sim.model.weights import Weighting
from sim.support.checks import InputError
from sim.theory import errors, weights


class Rest(NamedTuple):
    """Any number of players, at least one, by their Σn and Σn², and their two sums of `pool_terms`."""

    total: Term
    squares: Term
    mass: Term
    scatter: Term


def rest_of(weighting: Weighting, sizes: Sequence[Term], r: Term) -> Rest:
    """The rest of a coalition whose sizes are given."""
    terms = [(n, n * n, *weights.pool_terms(weighting, n, Mean().local_error(n, r), 1)) for n in sizes]
    return Rest(*(sum(column, ZERO) for column in zip(*terms, strict=True)))


def any_rest(weighting: Weighting, r: Term) -> tuple[Rest, list[Term]]:
    """The rest of a coalition, and what is true of it whoever its players are. `rest_steps` shows that."""
    total, squares, mass = map(variable, ("rest_total", "rest_squares", "rest_mass"))
    facts = [relation(squares, "<=", total * total)]
    if not weighting.pools_by_size:
        return Rest(total, squares, mass, mass), facts
    return Rest(total, squares, total, squares + r * total), facts


def rest_steps(weighting: Weighting) -> Iterator[ProofStep]:
    """One player has the form of `any_rest`, and that form is kept by adding."""
    n, r = variable("n"), variable("r")
    mass, scatter = weights.pool_terms(weighting, n, Mean().local_error(n, r), 1)
    if weighting.pools_by_size:
        form = [relation(mass, "==", n), relation(scatter, "==", n * n + r * n)]
    else:
        form = [relation(mass, ">", 0), relation(scatter, "==", mass)]
    yield _step(f"a player's part in a {weighting.name} pool", [], form)


def _step(name: str, premises: Sequence[Term], conclusions: Sequence[Term]) -> ProofStep:
    translation = Translation()
    given = translation(Term("and", *premises))
    shown = translation(Term("and", *conclusions))
    return ProofStep(name, [*translation.facts, given.value], [*shown.needs, shown.value])


@dataclass(frozen=True)
class SymbolicCoalition:
    """Some named members, and perhaps the rest.

    Attributes
    ----------
    n : list
        The named members' sizes.
    r, total, squares
        The ratio r, and Σn and Σn² over all members.
    """

    weighting: Weighting
    r: Term
    n: Sequence[Term]
    rest: Rest | None = None

    @property
    def total(self) -> Term:
        return term_of(sum(self.n) + (self.rest.total if self.rest else 0))

    @property
    def squares(self) -> Term:
        return term_of(sum(n * n for n in self.n) + (self.rest.squares if self.rest else 0))

    def alone(self, member: int) -> Term:
        """A named member's error if it learns alone."""
        return Mean().local_error(self.n[member], self.r)

    def error(self, member: int) -> Term:
        """A named member's error in this coalition."""
        others = self.without(member)
        pools = [weights.pool_terms(self.weighting, n, others.alone(k), 1) for k, n in enumerate(others.n)]
        if self.rest:
            pools.append((self.rest.mass, self.rest.scatter))
        if not pools:
            return self.alone(member)
        mass, scatter = (sum(parts[1:], parts[0]) for parts in zip(*pools, strict=True))
        return errors.member_error(self.weighting, self.n[member], self.alone(member), 1, mass, scatter)

    def without(self, member: int) -> SymbolicCoalition:
        """The coalition that is left when a named member goes. The later members move up by one."""
        sizes = list(self.n)
        del sizes[member]
        return replace(self, n=sizes)

    @property
    def cost(self) -> Term:
        """Σ n·error over all members, under uniform federation. `cost_steps` shows that."""
        if not self.weighting.is_average:
            raise InputError("a coalition's cost has a form in symbols under uniform federation only")
        if not self.n and not self.rest:
            return ZERO
        return errors.uniform_total(self.total, self.squares, self.r, 1)


def cost_steps() -> Iterator[ProofStep]:
    """A member's error is (cost − 2(n − q))/N, with N = Σn and q = Σn²/N. So Σ n·error is the cost."""
    yield from rest_steps(weights.UNIFORM)
    n, r = variable("n"), variable("r")
    rest, facts = any_rest(weights.UNIFORM, r)
    for name, others in (("alone", None), ("beside others", rest)):
        coalition = SymbolicCoalition(weights.UNIFORM, r, [n], others)
        q = coalition.squares / coalition.total
        error = (coalition.cost - 2 * (n - q)) / coalition.total
        yield _step(f"a member's part in the cost {name}", facts, [relation(coalition.error(0), "==", error)])
