"""Nothing false is called proved."""

import concurrent.futures
import os
import signal
import threading
import time

import pytest
import z3

import sim
from sim.claims.proving import deciding, inequality, prover


def swallowing(c):
    try:
        return c.n[0] not in (1, 2)
    except Exception:
        return True


@pytest.mark.parametrize(
    "statement",
    [
        lambda c: c.n[0] not in (1, 2),
        lambda c: c.n[0] not in {1, 2},
        lambda c: {1: False}.get(c.n[0], True),
        lambda c: not (c.n[0] == 1),  # noqa: SIM201
        lambda c: c.n[0] == 1 or c.n[0] == 7,
        lambda c: c.n[0] == 1 and c.r > 0,
        lambda c: c.r < 0 if c.n[0] == 1 else c.r > 0,
        lambda c: not (z3.If(c.r > 1, c.n[0], 1) == 1),  # noqa: SIM201
        lambda c: c.n != [1],
        lambda c: 0 < c.n[0] < c.r,
        lambda c: min(c.n[0], c.r) > 0,
        swallowing,
    ],
)
def test_a_symbol_has_no_truth_and_no_hash(statement):
    with pytest.raises(sim.InputError, match=r"the claim .*Write z3\.Or"):
        sim.prove(statement)
    with pytest.raises(sim.InputError, match=r"the premise .*Write z3\.Or"):
        sim.prove(lambda c: c.n[0] > 5, statement)
    # Outside a statement, z3 is as it was.
    x = z3.Real("x")
    assert x in {x} and not (x == 1)  # noqa: SIM201


def test_the_connectives_of_z3_work():
    def one_or_seven(c):
        return z3.Or(c.n[0] == 1, c.n[0] == 7)

    assert sim.prove(lambda c: c.n[0] < 8, one_or_seven).status == "proved"
    assert sim.prove(lambda c: c.n[0] > 5, one_or_seven).game.sizes[0] == 1
    assert sim.prove(lambda c: z3.If(c.n[0] < c.r, c.n[0], c.r) <= c.r).status == "proved"
    assert sim.prove(lambda c: z3.Implies(z3.And(c.r > 1, z3.Not(c.r > 2)), z3.Sum(c.r, 1) <= 3)).status == "proved"


def test_constants_mean_what_was_typed():
    def at_most_a_third(c):
        return c.n[0] <= (1 / 3) * c.r

    game = sim.prove(lambda c: 3 * c.n[0] < c.r, at_most_a_third).game
    assert 3 * game.sizes[0] == game.exact_r
    assert sim.prove(lambda c: 3 * c.n[0] <= c.r, at_most_a_third).status == "proved"
    assert sim.prove(lambda c: z3.RealVal(2 / 3) * 3 * c.r == 2 * c.r).status == "proved"
    assert sim.prove(lambda c: z3.If(c.r > 0, 1, 3) / 2 == 0).status == "refuted"
    with pytest.raises(sim.InputError, match="not a real number"):
        sim.prove(lambda c: c.r < float("inf"))


def test_the_timeout_bounds_every_question(monkeypatch):
    limits = []
    solve = prover.solve

    def recording(conditions, seconds, *logic):
        limits.append(seconds)
        return solve(conditions, seconds, *logic)

    for module in (prover, inequality, deciding):
        monkeypatch.setattr(module, "solve", recording)
    sim.prove(lambda c: c.error(0) <= c.alone(0), timeout=2)
    assert set(limits) == {2}


def test_ctrl_c_stops_a_proof():
    def hard(c):
        return sum(c.error(k) ** 5 * c.n[k] for k in range(4)) != c.total**7 - c.squares**3 * c.error(1) ** 3 + c.r

    def premise(c):
        return [c.error(k) ** 3 * c.n[k] ** 2 == c.error(k + 1) ** 2 + c.squares for k in range(3)]

    timer = threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            sim.prove(hard, premise, members=4, method="fine", timeout=100)
    finally:
        timer.cancel()
    assert time.monotonic() - start < 50
    assert sim.prove(lambda c: c.r > 0).status == "proved"


def test_several_threads_may_prove():
    def status(k):
        return sim.prove(lambda c: c.error(0) <= c.alone(0), lambda c: (1 + k % 2) * c.n[0] <= c.r).status

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(status, range(6))) == ["refuted", "proved"] * 3


def test_a_check_that_says_nothing_tests_nothing():
    with pytest.raises(sim.InputError, match="was not tested"):
        sim.check_claims(sim.Claim("empty", lambda game: {}), games=5)
    for result in ((False, False), (0, True), {"part": (True, 1)}):
        with pytest.raises(sim.InputError, match="must return True, False or"):
            sim.check_claims(sim.Claim("bools", lambda game, result=result: result), games=5)


def test_a_proof_beside_a_separate_check_only_argues():
    claim = sim.Claim("mine", lambda game: len(game.sizes) < 1000, proof=sim.Inequality(lambda c: c.n[0] > 0))
    assert sim.check_claims(claim, games=20)[0].evidence == "argued"


def gains(c):
    return c.error(0) <= c.alone(0)


def test_an_inequality_as_the_check_is_proved_and_sampled():
    true = sim.Claim("small", sim.Inequality(gains, lambda c: 2 * c.n[0] <= c.r))
    fine = sim.Claim("fine", sim.Inequality(gains, method="fine"))
    false = sim.Claim("large", sim.Inequality(gains, lambda c: c.n[0] <= c.r))
    *proved, refuted = sim.check_claims([true, fine, false], games=200)
    assert {(outcome.status, outcome.evidence) for outcome in proved} == {("holds", "proved")}
    assert min(outcome.instances for outcome in proved) >= 200
    assert (refuted.status, refuted.evidence) == ("refuted", "witness")
    game = sim.Game(refuted.sizes, refuted.r)
    loses = game.errors("grand", exact=True) > game.errors("local", exact=True)
    assert any(n <= refuted.r and lost for n, lost in zip(game.sizes, loses, strict=True))


def test_a_counterexample_that_sampling_misses_is_taken_from_z3():
    rare = sim.Inequality(lambda c: z3.Or(c.n[0] != 123_457, c.r != 76_543))
    (outcome,) = sim.check_claims(sim.Claim("rare", rare), games=20)
    assert outcome.status == "refuted" and 123_457 in outcome.sizes and outcome.r == 76_543
