"""Check claims of every kind."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from sim.claims.catalogue import CLAIMS, ChosenClaim, select
from sim.claims.claim import AnyClaim, Claim, Construction, Formula
from sim.claims.games import Instance, name_of
from sim.claims.outcome import Approach, ClaimStatus, Evidence, Expectation, Outcome
from sim.claims.proving.deciding import Decision, NoGameMeetsThePremise, Proved, decide
from sim.claims.proving.inequality import Inequality
from sim.claims.proving.theorems import COMMAND, THEOREMS
from sim.claims.sampling import Sample, examine, sample, shrink, wanted_games
from sim.claims.trial import GameByMethod, attempt, confirm, refutes
from sim.learning.methods.catalogue import resolve_methods
from sim.learning.tasks.mean import Mean
from sim.learning.tasks.regression import Regression
from sim.model.checked_cell import make_cell
from sim.model.partition import all_together
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.job import Job
from sim.montecarlo.plan import make_plan
from sim.montecarlo.statistics.verdicts import Thresholds, Verdict
from sim.montecarlo.table import simulate_table
from sim.runtime.execution import Execution, resolve_execution
from sim.support.checks import InputError, check_seed, whole
from sim.support.commands import command_line, in_quotes
from sim.theory.weights import UNIFORM

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**6
_MOST_WITNESSES_SHOWN = 3
# So many failures running show that a check does not depend on chance.
_REPEATS = 3
_REPLICATES = 150_000
_RATIOS = (1, 10, 100)
_TASKS = (Mean(), Regression(covariance=[[1, 0.5], [0.5, 2]], variances=[1, 4]))
# The four formulas together have the usual one chance in a thousand of a false alarm.
_THRESHOLDS = Thresholds(alpha=Thresholds.alpha / 4)


def check_claims(
    claims: str | Claim | Iterable[str | Claim] | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    jobs: int | None = None,
) -> list[Outcome]:
    """Try each claim on seeded games, shrink and confirm any counterexample, and say what stands behind it.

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
    return outcomes(select(claims), check_games(games), check_seed(seed), resolve_execution("auto", jobs))


def check_games(games: object) -> int:
    return whole("games", games, 1, MAX_GAMES)


def outcomes(
    chosen: Sequence[ChosenClaim], games: int, seed: int, execution: Execution, only: Instance | None = None
) -> list[Outcome]:
    """With `only`, the claims are tried on that one game, which is not shrunk, and no proof counts."""
    universal = [claim for claim, _ in chosen if isinstance(claim, Claim)]
    samples = iter(examine(universal, [only]) if only else sample(universal, games, seed, execution))
    results = []
    for claim, name in chosen:
        if isinstance(claim, Construction):
            outcome = _of_construction(claim)
        elif isinstance(claim, Formula):
            outcome = _of_formula(claim, seed, execution, only)
        elif only:
            outcome = _of_sample(claim, name, next(samples), None)
        else:
            outcome = _of_claim(claim, name, next(samples), games)
        results.append(outcome if only else _with_theorems(outcome, claim))
    return results


def _of_claim(claim: Claim, name: str | None, tried: Sample, games: int) -> Outcome:
    if isinstance(claim.check, Inequality):
        return _of_inequality(claim, claim.check, name, tried, games)
    outcome = _of_sample(claim, name, tried, wanted_games(claim, games))
    if claim.witnesses is not None and outcome.status == ClaimStatus.HOLDS:
        outcome = _with_witnesses(outcome, Construction(claim.id, claim.witnesses, claim.statement))
    if claim.proof is not None:
        outcome = _with_proof(outcome, _decided(claim.proof), Evidence.ARGUED)
    return outcome


def _with_witnesses(outcome: Outcome, construction: Construction) -> Outcome:
    """The claim has one bound, which its witnesses may come closer to than any game that was drawn."""
    built = _of_construction(construction)
    if built.status != ClaimStatus.HOLDS:
        return built
    closest = max(outcome.closest + built.closest, key=lambda approach: approach.value)
    return replace(outcome, witness=built.witness, sizes=built.sizes, r=built.r, closest=(closest,))


def _with_theorems(outcome: Outcome, claim: AnyClaim) -> Outcome:
    """A Coq theorem is about the built-in claim itself, and not about another that has its id."""
    theorems = THEOREMS.get(claim.id)
    if theorems is None or CLAIMS[claim.id] is not claim or outcome.status != ClaimStatus.HOLDS:
        return outcome
    proof = f"Coq checks {' and '.join(theorems)} in proofs/Statements.v: {COMMAND}"
    return replace(outcome, evidence=Evidence.PROVED, proof=proof)


def _of_inequality(claim: Claim, inequality: Inequality, name: str | None, tried: Sample, games: int) -> Outcome:
    """The check is the very statement that z3 is given, so z3 may prove the claim, or find a game that refutes it."""
    decided = _decided(inequality)
    if decided.game is not None and not tried.against:
        (of_the_prover,) = examine([claim], [Instance(decided.game.sizes, Fraction(decided.game.exact_r))])
        tried.add(of_the_prover)
    outcome = _of_sample(claim, name, tried, wanted_games(claim, games))
    if outcome.status == ClaimStatus.REFUTED:
        return outcome
    return _with_proof(outcome, decided, Evidence.PROVED)


def _decided(inequality: Inequality) -> Proved:
    """A premise that nothing meets breaks this claim's proof, and the other claims are still checked."""
    try:
        return decide(inequality)
    except NoGameMeetsThePremise as error:
        return Proved(Decision.UNKNOWN, reason=str(error), is_flawed=True)


def _with_proof(outcome: Outcome, decided: Proved, earned: Evidence) -> Outcome:
    """`earned` is the evidence of a claim that holds, if its inequality is proved."""
    outcome = replace(outcome, proof=decided.reason, broken_proof=decided.is_flawed)
    if decided.status == Decision.PROVED and outcome.status == ClaimStatus.HOLDS:
        return replace(outcome, evidence=earned, players=decided.players)
    return outcome


def _of_sample(claim: Claim, name: str | None, tried: Sample, wanted: int | None) -> Outcome:
    """`wanted` is how many games should have met the premise. It is None where the user gave the one game."""
    is_replay = wanted is None
    if not tried.seen and not is_replay:
        raise InputError(f"claim {claim.id} was not tested: no game met its premise, or its check returned None")
    # A false claim may well hold in one game.
    may_hold = is_replay and claim.expected == Expectation.REFUTED
    outcome = Outcome(
        claim.id,
        claim.statement,
        ClaimStatus.HOLDS if tried.seen else ClaimStatus.UNTESTED,
        len(tried.seen),
        counterexamples=len(tried.against),
        closest=tried.approaches(),
        expected=Expectation.OPEN if may_hold else claim.expected,
        short=len(tried.seen) < (wanted or 0),
        evidence=Evidence.SAMPLED if tried.seen else Evidence.NONE,
    )
    if not tried.against:
        return outcome
    game = tried.simplest() if is_replay else shrink(claim, tried.simplest())
    return _with_counterexample(outcome, claim, name, game)


def _with_counterexample(outcome: Outcome, claim: Claim, name: str | None, game: Instance) -> Outcome:
    """The claim is refuted only if the plain game, in fractions, agrees that it fails."""
    replay = _command("claims", game, f"claims={_as_one_value(name)}") if name else ""
    outcome = replace(outcome, sizes=game.sizes, r=game.r, replay=replay)
    trial = confirm(claim, game)
    if trial is None or trial.fault is None:
        if not all(refutes(attempt(claim, GameByMethod(game))) for _ in range(_REPEATS)):
            raise InputError(
                f"claim {claim.id} failed for {game}, and then did not. Its check must depend on the game alone"
            )
        words = "the fast game refutes it, and the plain game, which lists every partition in fractions, does not"
        return replace(outcome, status=ClaimStatus.FAULT, evidence=Evidence.NONE, witness=f"{game}: {words}")
    # Uniform federation goes without saying.
    under = "" if trial.method == UNIFORM.name else f" under {name_of(trial.method)}"
    if not replay and isinstance(trial.method, str):
        replay = _command("game", game, f"method={trial.method}")
    return replace(
        outcome,
        status=ClaimStatus.REFUTED,
        evidence=Evidence.WITNESS,
        witness=f"{game}{under}: {trial.fault}",
        replay=replay,
    )


def _of_construction(claim: Construction) -> Outcome:
    built = list(claim.build())
    failed = [witness for witness in built if not witness.holds]
    if failed:
        shown = failed
    elif len(built) <= _MOST_WITNESSES_SHOWN:
        shown = built
    else:
        shown = built[-1:]
    game, _, _, bounded = shown[0]
    return Outcome(
        claim.id,
        claim.statement,
        ClaimStatus.REFUTED if failed else ClaimStatus.HOLDS,
        instances=len({witness.game for witness in built}),
        witness="; ".join(f"{witness.game}: {witness.shows}" for witness in shown),
        sizes=game.sizes,
        r=game.r,
        replay=f"sharesim study=claims claims={claim.id}" if failed else "",
        counterexamples=len(failed),
        closest=(Approach("", float(bounded[0]), float(bounded[1]), *game),) if bounded else (),
        evidence=Evidence.WITNESS,
    )


def _as_one_value(name: str) -> str:
    """Left bare, a comma or a bracket in a file's name would be read as part of a list, and `${` as a key's value."""
    if re.fullmatch(r"[\w./\\:-]+", name):
        return name
    return in_quotes(re.sub(r"(\\*)\$\{", r"\1\1\\${", name), '"')


def _command(study: str, game: Instance, *words: str) -> str:
    sizes = ",".join(map(str, game.sizes))
    return command_line(["sharesim", f"study={study}", *words, f"sizes=[{sizes}]", f"r={game.r}"])


def _of_formula(claim: Formula, seed: int, execution: Execution, only: Instance | None) -> Outcome:
    """Simulate both tasks on three seeded games, or on the `only` one, and judge every measured error."""
    games = [only] if only else _seeded_games(seed)
    jobs = [job for game in games for job in _jobs(claim, game, seed)]
    table = simulate_table(jobs, make_plan(jobs, _THRESHOLDS), execution).or_raise()
    judged = table[table["verdict"].isin([Verdict.AGREE, Verdict.DISAGREE])]
    if judged.empty:
        return Outcome(claim.id, claim.statement, ClaimStatus.UNTESTED, 0, "no measured error could be judged")
    agreement = f"{len(judged)} measured errors agree; the largest |z| is {judged['z'].abs().max():.2f}"
    cells = judged["cell"].nunique()
    outcome = Outcome(claim.id, claim.statement, ClaimStatus.HOLDS, cells, agreement, evidence=Evidence.SIMULATED)
    wrong = judged[judged["verdict"] == Verdict.DISAGREE]
    if wrong.empty:
        return outcome
    worst = wrong.loc[wrong["z"].abs().idxmax()]
    cell = jobs[worst["cell"]].cell
    game = Instance(cell.sizes, cell.scale.mu_e)
    return replace(
        outcome,
        status=ClaimStatus.REFUTED,
        witness=f"{game}, task {worst['task']}, player {worst['player']}: {worst['reason']}",
        sizes=game.sizes,
        r=game.r,
        replay=_command("claims", game, f"claims={claim.id}", f"seed={seed}"),
        counterexamples=wrong["cell"].nunique(),
    )


def _seeded_games(seed: int) -> list[Instance]:
    rng = np.random.default_rng(seed)
    return [Instance(tuple(rng.integers(8, 25, 3).tolist()), Fraction(r)) for r in _RATIOS]


def _jobs(claim: Formula, game: Instance, seed: int) -> Iterator[Job]:
    """One for each task that the sizes allow, with the best weights and with any random ones."""
    players = len(game.sizes)
    grand = all_together(players)
    methods = resolve_methods(claim.method, grand)
    if claim.random_weights is not None:
        weights = claim.random_weights(np.random.default_rng([seed, players]), players)
        methods += resolve_methods(claim.method, grand, **weights)
    for task in _TASKS:
        if min(game.sizes) >= task.least_size:
            cell = make_cell(game.sizes, resolve_scale(game.r), task)
            yield assemble(cell, methods, replicates=_REPLICATES, seed=seed)
