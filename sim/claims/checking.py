"""Check claims of every kind."""

import dataclasses
import shlex
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from sim.claims.catalogue import select
from sim.claims.claim import AnyClaim, Claim, Construction, Outcome
from sim.claims.formulas import check_formula
from sim.claims.games import Instance
from sim.claims.proving import prover
from sim.claims.sweep import Evidence, examine, sweep, wanted_games
from sim.claims.trial import attempt, confirm, shrink, solved
from sim.runtime.execution import Execution, resolve_execution
from sim.support.checks import InputError, check_seed, whole

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**6

Chosen = list[tuple[AnyClaim, str | None]]


def check_claims(
    claims: str | Claim | Iterable[str | Claim] | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    jobs: int | None = None,
) -> list[Outcome]:
    """Check each claim's proof if it has one, try it on seeded games, and shrink and confirm any counterexample.

    Parameters
    ----------
    claims : id, prefix or Claim, or a list of them, optional
        Every built-in claim by default.
    games : int
        How many distinct games must meet each "for all" claim's premise. Up to 30 times as many are drawn.
    seed, jobs : int

    Returns
    -------
    list of Outcome
    """
    return outcomes(select(claims), *check_effort(games, seed), resolve_execution("auto", jobs))


def check_effort(games: Any, seed: Any) -> tuple[int, int]:
    return whole("games", games, 1, MAX_GAMES), check_seed(seed)


def outcomes(
    chosen: Chosen, games: int, seed: int, execution: Execution, only: Instance | None = None
) -> list[Outcome]:
    """With `only`, the claims are tried on that one game, which is not shrunk."""
    universal = [claim for claim, _ in chosen if isinstance(claim, Claim)]
    evidence = iter(examine(universal, [only]) if only else sweep(universal, games, seed, execution))
    found, checked = [], cache(lambda proof: prover.check(proof()))
    for claim, name in chosen:
        if isinstance(claim, Claim):
            found.append(_judge(claim, name, next(evidence), None if only else wanted_games(claim, games)))
        elif isinstance(claim, Construction):
            found.append(_build(claim))
        else:
            outcome = check_formula(claim, seed, execution, only)
            replay = _command("claims", outcome, f"claims={name}", f"seed={seed}") if outcome.sizes else ""
            found.append(dataclasses.replace(outcome, replay=replay))
        if (proof := getattr(claim, "proof", None)) is not None and only is None:
            found[-1] = _with_proof(found[-1], checked(proof))
    return found


def _with_proof(outcome: Outcome, checked: prover.Checked) -> Outcome:
    words = {
        "proved": f"z3 checked all {checked.steps} steps",
        "unknown": f"z3 ran out of time on the step '{checked.step}'",
        "false": f"the step '{checked.step}' is FALSE",
        "vacuous": f"NOTHING meets the premises of the step '{checked.step}'",
    }[checked.status]
    evidence = "proved" if (checked.status, outcome.status) == ("proved", "holds") else outcome.evidence
    return dataclasses.replace(
        outcome, evidence=evidence, proof=words, broken_proof=checked.status in ("false", "vacuous")
    )


def _judge(claim: Claim, name: str | None, evidence: Evidence, wanted: int | None) -> Outcome:
    replayed = wanted is None
    if not evidence.seen and not replayed:
        raise InputError(f"claim {claim.id} was not tested: no game met its premise, or its check returned None")
    outcome = Outcome(
        claim.id,
        claim.statement,
        "holds" if evidence.seen else "untested",
        len(evidence.seen),
        counterexamples=len(evidence.against),
        closest=tuple(approach for _, (_, approach) in sorted(evidence.closest.items())),
        # A false claim may well hold in one game.
        expected="open" if replayed and claim.expected == "refuted" else claim.expected,
        short=len(evidence.seen) < (wanted or 0),
        evidence="sampled" if evidence.seen else "",
    )
    if not evidence.against:
        return outcome
    game = evidence.simplest() if replayed else shrink(claim, evidence.simplest())
    trial = confirm(claim, game)
    if trial is None or trial.fault is None:
        if not all((again := attempt(claim, partial(solved, game))) and again.fault for _ in range(3)):
            raise InputError(
                f"claim {claim.id} failed for {game}, and then did not. Its check must depend on the game alone"
            )
        words = (
            f"{game}: the fast game refutes it, and the plain game, which lists every partition in fractions, does not"
        )
        outcome = dataclasses.replace(outcome, status="fault", evidence="", witness=words, sizes=game.sizes, r=game.r)
        return dataclasses.replace(outcome, replay=_command("claims", outcome, f"claims={name}") if name else "")
    under = f" under {trial.method}" if trial.method != "uniform" else ""
    outcome = dataclasses.replace(
        outcome,
        status="refuted",
        evidence="witness",
        witness=f"{game}{under}: {trial.fault}",
        sizes=game.sizes,
        r=game.r,
    )
    study, word = ("claims", f"claims={name}") if name else ("game", f"method={trial.method}")
    return dataclasses.replace(outcome, replay=_command(study, outcome, word))


def _build(claim: Construction) -> Outcome:
    built = list(claim.build())
    failed = [entry for entry in built if not entry[1]]
    shown = failed or (built if len(built) <= 3 else built[-1:])
    witness = "; ".join(f"{game}: {words}" for game, _, words in shown)
    status: Any = "refuted" if failed else "holds"
    replay = f"sharesim study=claims claims={claim.id}" if failed else ""
    count = len({game for game, _, _ in built})
    return Outcome(
        claim.id, claim.statement, status, count, witness, *shown[0][0], replay, len(failed), evidence="witness"
    )


def _command(study: str, outcome: Outcome, *words: str) -> str:
    sizes = ",".join(map(str, outcome.sizes or ()))
    return shlex.join(["sharesim", f"study={study}", *words, f"sizes=[{sizes}]", f"r={outcome.r}"])
