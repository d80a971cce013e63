import dataclasses
import random
from fractions import Fraction

import pytest

import sim
from sim.claims.catalogue import CLAIMS
from sim.claims.games import anywhere
from sim.claims.proving import prover
from sim.claims.statements import anarchy
from sim.claims.statements.three_halves_lemmas import lemmas
from sim.game.exact import ExactSolver, Extremes
from sim.game.game import Game
from sim.theory import errors
from tests.game.brute import Brute


def test_a_formula_with_one_wrong_term_breaks_a_users_proof(monkeypatch):
    right = errors.member_error
    monkeypatch.setattr(
        errors, "member_error", lambda method, n, e, b, *others: right(method, n, e, b, *others) + e * others[0]
    )
    for method in ("uniform", "coarse", "fine"):
        gains = sim.Inequality(lambda c: c.error(0) <= c.alone(0), lambda c: 2 * c.n[0] <= c.r, method=method)
        assert prover.check(gains.steps(20)).status == "false"


def test_a_fault_in_the_bound_that_users_get_is_seen(monkeypatch):
    for module in ("sim.theory.errors", "sim.game.errors.formulas"):
        monkeypatch.setattr(f"{module}.egalitarian_bound", lambda largest, mu_e, b: 2 * largest * b / mu_e)
    (outcome,) = sim.check_claims("fairness.egalitarian", games=50)
    assert (outcome.status, outcome.evidence) == ("refuted", "witness")


@pytest.mark.parametrize(
    "check",
    [
        pytest.param(lambda game: (game.prices().anarchy, 1.49999), marks=pytest.mark.slow),
        pytest.param(lambda game: (game.price_of_anarchy("core") or 1) <= 1.49999, marks=pytest.mark.slow),
        lambda game: (game.prices().stability, 1.19999),
        lambda game: (game.fairness().ratio, 0.99999 * game.fairness().bound),
    ],
)
def test_a_bound_that_is_a_little_too_small_is_refuted_by_the_games_that_approach_it(check):
    (outcome,) = sim.check_claims(sim.Claim("less", check, proof=sim.Inequality(lambda c: c.n[0] > 0)), games=1)
    assert (outcome.status, outcome.evidence) == ("refuted", "witness")


@pytest.mark.slow
def test_our_own_bound_once_edited_is_refuted(monkeypatch):
    monkeypatch.setattr(anarchy, "THREE_HALVES", Fraction(14999, 10000))
    for outcome in sim.check_claims(["anarchy.three_halves", "anarchy.core_three_halves"], games=1, jobs=1):
        assert (outcome.status, outcome.evidence) == ("refuted", "witness")
        assert "over the bound 14999/10000" in outcome.witness
    monkeypatch.setattr(anarchy, "COARSE_BOUND", Fraction(199, 100))
    assert sim.check_claims("anarchy.coarse_two", games=1, jobs=1)[0].status == "refuted"


def test_a_theorem_is_cited_only_for_the_built_in_claim():
    ours = CLAIMS["optimal.swap"]
    (outcome,) = sim.check_claims("optimal.swap", games=1)
    assert outcome.evidence == "proved"
    assert outcome.proof == "Coq checks swap in proofs/Statements.v: python proofs/check.py"
    (outcome,) = sim.check_claims(dataclasses.replace(ours, check=lambda game: True), games=1)
    assert (outcome.evidence, outcome.proof) == ("sampled", "")


def test_a_time_out_and_an_empty_premise_are_no_proof(monkeypatch):
    x = prover.z3().Real("x")
    assert prover.check([prover.ProofStep("void", [x > 1, x < 0], [x == 5])]).status == "vacuous"
    monkeypatch.setattr(prover, "solve", lambda *_: prover.SolverAnswer(None, is_impossible=False))
    (outcome,) = sim.check_claims(sim.Claim("mine", sim.Inequality(lambda c: c.r > 0)), games=10)
    assert outcome.evidence == "sampled" and "out of time" in outcome.proof and not outcome.surprising


def test_only_a_real_game_refutes_an_inequality():
    game = sim.prove(lambda c: c.total**2 < 9 * c.squares).game
    assert sum(game.sizes) ** 2 >= 9 * sum(n * n for n in game.sizes)
    assert sim.prove(lambda c: c.n[0] >= 1).status == "unknown"
    with pytest.raises(sim.InputError, match="no coalition meets the premise"):
        sim.prove(lambda c: c.r > 0, lambda c: c.n[0] > c.total)


@pytest.mark.parametrize("seed", [pytest.param(seed, marks=[pytest.mark.slow] * bool(seed)) for seed in range(5)])
def test_the_sampler_finds_many_players_against_half_r(seed):
    (outcome,) = sim.check_claims("conjecture.half_r", games=1, seed=seed)
    assert outcome.status == "refuted" and not CLAIMS["conjecture.half_r"].examples and len(outcome.sizes) < 40
    worst = sim.Game(outcome.sizes, outcome.r).prices().worst
    assert (
        2 * max(outcome.sizes) <= outcome.r
        and len(worst) > 1
        and Brute(outcome.sizes, outcome.r).is_stable(worst, "individual")
    )


def test_an_own_claim_can_ask_for_many_players():
    (outcome,) = sim.check_claims(sim.Claim("few", lambda game: len(game.sizes) < 15, many=True), games=250)
    assert outcome.sizes == (1,) * 15 and outcome.r == 1


def test_real_games_reach_every_lemma():
    rng = random.Random(0)
    games = [anywhere(rng, rng.randint(2, 6)) for _ in range(200)] + [*CLAIMS["anarchy.three_halves_lemmas"].examples]
    found = [pair for game in games for pair in lemmas(Game(*game)).items()]
    assert all(holds for _, holds in found) and len({name for name, _ in found}) == 15


def test_a_claim_tried_on_no_game_is_untested(run):
    result = run("study=claims claims=anarchy.large sizes=[1,2] r=10")
    assert result.status == 0 and list(result.table["status"]) == ["untested"] and "0 held" in result.out


def test_a_disagreement_of_the_fast_and_the_plain_game_is_our_fault(run, monkeypatch):
    monkeypatch.setattr(ExactSolver, "find_worst_and_best", lambda self, notion: Extremes(0))
    for words in (
        "study=claims claims=conjecture.stable_exists games=5",
        "study=search players=3 goal=no_stable budget=5",
    ):
        result = run(words, words[6:12])
        assert result.status == 3 and "fault in sharesim" in result.err and len(result.table) == 1


def test_a_search_among_many_players():
    found = sim.search(30, goal="payments", kinds=3, budget=40)
    assert found.epsilon <= 0 and len(set(found.sizes)) <= 3
    found = sim.search(8, goal="no_stable", stability="nash", kinds=4, budget=3000)
    assert found.stable_count == 0 and sim.Game(found.sizes, found.r).dynamics("local", "nash").outcome == "cycle"
