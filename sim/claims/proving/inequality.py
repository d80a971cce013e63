"""A user's inequality about a coalition: proved for any number of players, or refuted by a game."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from sim.claims.proving.prover import TIMEOUT_SECONDS, Step, check, reals, solve, z3
from sim.claims.proving.symbols import Rest, SymbolicCoalition, any_rest, rest_steps, sums_steps
from sim.game.game import Game
from sim.learning.tasks.mean import Mean
from sim.model.weights import Weighting
from sim.support import plugins
from sim.support.checks import InputError, choice, is_list, real, shown, whole
from sim.theory.weights import CLOSED_FORM, WEIGHTINGS, pool_terms

Statement = Callable[[SymbolicCoalition], Any]
_MOST_NAMED, _MOST_IN_A_WITNESS = 4, 10_000


@dataclass(frozen=True)
class Inequality:
    """A statement about every coalition of the mean task, as the `proof` of a `Claim`. `prove` describes it."""

    claim: Statement
    premise: Statement | None = None
    members: int = 1
    method: str = "uniform"

    def __post_init__(self) -> None:
        whole("members", self.members, 1, _MOST_NAMED)
        choice("method", self.method, CLOSED_FORM)

    @property
    def weighting(self) -> Weighting:
        return WEIGHTINGS[self.method]

    def __call__(self) -> Iterator[Step]:
        """One step covers the named members by themselves, and with any others."""
        yield from sums_steps() if self.weighting.is_average else rest_steps(self.weighting)
        r, *sizes = reals(" ".join(["r", *(f"n{k}" for k in range(self.members))]))
        rest, facts = any_rest(self.weighting, r)
        steps = [
            self.step(
                name, SymbolicCoalition(self.weighting, r, sizes, others), [r > 0, *(n > 0 for n in sizes), *known]
            )
            for name, others, known in (("the named members alone", None, []), ("with any others", rest, facts))
        ]
        # A premise may rule out one of the two cases, but not both.
        yield from [step for step in steps if solve(step.premises, TIMEOUT_SECONDS) is not False] or steps

    def step(self, name: str, coalition: SymbolicCoalition, facts: list[Any]) -> Step:
        premises = [] if self.premise is None else _conditions("premise", self.premise, coalition)
        return Step(name, facts + premises, _conditions("claim", self.claim, coalition))


def _conditions(key: str, statement: Statement, coalition: SymbolicCoalition) -> list[Any]:
    found = plugins.invoke(f"the {key}", statement, coalition)
    parts = [z3().BoolVal(x) if isinstance(x, bool) else x for x in (found if is_list(found) else [found])]
    if not parts or not all(map(z3().is_bool, parts)):
        raise InputError(f"the {key} returned {shown(found)}; it must return a comparison, or a list of them")
    return parts


@dataclass(frozen=True)
class Proved:
    """What came of `prove`.

    Attributes
    ----------
    status : "proved", "refuted" or "unknown"
    game : Game or None
        If refuted, a game whose grand coalition breaks the claim. Its first players are the named members.
    reason : str
    """

    status: Literal["proved", "refuted", "unknown"]
    game: Game | None = None
    reason: str = ""


def prove(
    claim: Statement,
    premise: Statement | None = None,
    *,
    members: int = 1,
    method: str = "uniform",
    timeout: float = TIMEOUT_SECONDS,
) -> Proved:
    """Try to prove an inequality for every coalition of the mean task: any players, sizes and r, with σ² = 1.

    Parameters
    ----------
    claim, premise : function of a coalition `c`
        Each returns a comparison, or a list of them that must all hold. `c.n[i]`, `c.error(i)` and `c.alone(i)`
        are a named member's size, error and error alone; `c.r`, `c.total` and `c.squares` are r, Σn and Σn²;
        `c.without(i)` is the coalition less that member; under uniform federation `c.cost` is Σ n·error. They
        are z3's symbols, so write `z3.Or` and `z3.If` for `or` and `if`.
    members : int
        How many members are named, from 1 to 4. There may be any number of others, or none.
    method : "uniform", "coarse", "fine" or "local"
    timeout : float
        The seconds that z3 has for each question. Running out gives "unknown".

    Returns
    -------
    Proved
        With `.status`, and for a counterexample `.game`.

    Examples
    --------
    >>> prove(lambda c: c.error(0) <= c.alone(0), lambda c: 2 * c.n[0] <= c.r).status
    'proved'
    """
    inequality, seconds = Inequality(claim, premise, members, method), real("timeout", timeout, 1e-3, 1e6)
    checked = check(inequality(), seconds)
    if checked.status == "vacuous":
        raise InputError("no coalition meets the premise, so it would prove anything")
    if checked.status == "proved":
        return Proved("proved", None, f"z3 checked {checked.steps} steps, for any number of players and any real sizes")
    for others in (0, 1, 2, None):
        if (game := _counterexample(inequality, others, min(seconds, 3))) is not None:
            return Proved("refuted", game, f"it fails for sizes {shown(list(game.sizes))} at r = {game.exact_r}")
    if checked.status == "unknown":
        return Proved("unknown", None, f"z3 could not decide the step '{checked.step}' in {seconds:g} s")
    return Proved(
        "unknown", None, f"the step '{checked.step}' fails for some real sums, but no game of whole sizes was found"
    )


def _counterexample(inequality: Inequality, others: int | None, seconds: float) -> Game | None:
    """With so many others, or for None any number of one size. Real sizes are scaled up, or whole ones sought."""
    for whole_sizes in (False, True):
        (r,), names = reals("r"), [f"n{k}" for k in range(inequality.members + (1 if others is None else others))]
        sizes = [z3().ToReal(z3().Int(name)) for name in names] if whole_sizes else reals(" ".join(names))
        copies = z3().ToReal(z3().Int("copies")) if whole_sizes else reals("copies")[0]
        facts = [
            r > 0,
            *(n >= 1 for n in sizes),
            copies == 1 if others is not None else copies >= 1,
            copies <= _MOST_IN_A_WITNESS,
        ]
        model = solve(_broken(inequality, r, sizes, copies, facts), seconds, "ALL" if whole_sizes else "QF_NRA")
        if model is None or model is False:
            continue
        ratio, count, *found = (_rational(model.eval(x, model_completion=True)) for x in (r, copies, *sizes))
        scale, count = math.lcm(*(n.denominator for n in found)), Fraction(math.ceil(count))
        exact = [z3().RealVal(str(x)) for x in (ratio * scale, count, *(n * scale for n in found))]
        breaks = z3().is_true(z3().simplify(z3().And(*_broken(inequality, exact[0], exact[2:], exact[1], []))))
        if breaks and max(found) * scale <= 10**12 and 1e-50 < ratio * scale < 1e50:
            named, rest = found[: inequality.members], found[inequality.members :] * int(count)
            return Game([int(n * scale) for n in (*named, *rest)], ratio * scale, method=inequality.method)
    return None


def _broken(inequality: Inequality, r: Any, sizes: list[Any], copies: Any, facts: list[Any]) -> list[Any]:
    named, others = sizes[: inequality.members], sizes[inequality.members :]
    parts = [(n, n * n, *pool_terms(inequality.weighting, n, Mean().local_error(n, r), 1)) for n in others]
    rest = Rest(*(copies * sum(column) for column in zip(*parts, strict=True))) if others else None
    step = inequality.step("", SymbolicCoalition(inequality.weighting, r, named, rest), facts)
    return [*step.premises, z3().Not(z3().And(*step.conclusions))]


def _rational(value: Any) -> Fraction:
    near = value.approx(8) if z3().is_algebraic_value(value) else value
    return Fraction(near.as_fraction())
