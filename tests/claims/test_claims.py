import itertools
from fractions import Fraction

import pytest

import sim
from sim.claims.catalogue import CLAIMS
from sim.claims.claim import Claim
from sim.claims.proving.theorems import THEOREMS
from sim.claims.statements.stability import CYCLE_GAME, cycle_moves
from sim.game.errors import by_size as exact_errors
from sim.theory import weights
from tests.game.brute import Brute
from tests.helpers import formula_off_by_two_percent


def test_only_the_false_claims_are_refuted_and_a_witness_replays(run):
    result = run("study=claims games=400")
    table = result.table.set_index("id")
    assert result.status == 0 and len(table) == 50
    assert list(table.index[table["status"] == "refuted"]) == [
        "stability.coarse_two_sizes_literal",
        "anarchy.small_literal",
        "conjecture.half_r",
    ]
    assert set(table.index[table["evidence"] == "proved"]) == set(THEOREMS)
    assert set(table["evidence"]) == {"proved", "witness", "sampled", "simulated"}
    assert "] would form their own coalition" in table["witness"]["stability.coarse_two_sizes_literal"]
    assert "[[0, 2], [1]] is stable, and costs 9/8 = 1.125 times" in table["witness"]["anarchy.small_literal"]
    assert "is stable too" in table["witness"]["conjecture.half_r"]
    assert "1.499301 times" in table["witness"]["anarchy.core_three_halves"]
    assert "at least 1.995011 times" in table["witness"]["anarchy.coarse_two"]
    assert "1.19953" in table["witness"]["anarchy.stability_price"]
    assert not any(statement.startswith(("The same", "That")) for statement in table["statement"])
    assert all(table["instances"][name] >= 400 for name, claim in CLAIMS.items() if isinstance(claim, Claim))
    replayed = run(table["replay"]["anarchy.small_literal"].removeprefix("sharesim "), "replay").table
    assert list(replayed["witness"]) == [table["witness"]["anarchy.small_literal"]]


def descending_greedy(game):
    order = sorted(range(len(game.sizes)), key=lambda i: -game.sizes[i])
    steps = [[order[:k], *zip(order[k:])] for k in range(1, len(order) + 1)]
    stop = next(
        (
            a
            for (a, b), i in zip(itertools.pairwise(steps), order[1:], strict=True)
            if game.errors(b)[i] > game.errors(a)[i]
        ),
        steps[-1],
    )
    return game.cost(stop, exact=True) == game.cost(game.optimal(), exact=True)


PLANTED = [
    sim.Claim("price", lambda game: (game.prices().anarchy, Fraction(6, 5))),
    sim.Claim("fairness", lambda game: (game.fairness().ratio, 2 * max(game.sizes) / game.r)),
    sim.Claim("greedy", descending_greedy),
]


@pytest.mark.parametrize("claim", PLANTED, ids=lambda claim: claim.id)
def test_a_planted_false_claim_is_refuted_with_a_small_witness(claim):
    (outcome,) = sim.check_claims(claim, games=3000)
    assert outcome.status == "refuted" and outcome.surprising and "study=game" in outcome.replay
    assert len(outcome.sizes) <= 4 and sum(outcome.sizes) + outcome.r < 100
    if claim.id == "price":
        brute = Brute(outcome.sizes, outcome.r)
        least = brute.least_cost()
        assert max(map(brute.cost, brute.stable("individual"))) > least * Fraction(6, 5)


def test_a_users_claim_from_a_file_fails_the_run(run, plugins):
    result = run(f"study=claims claims={plugins}:small_price games=3000")
    assert result.status == 3 and "REFUTED" in result.out and "small_price" in result.table["replay"][0]


def test_instances_count_only_games_that_met_the_premise():
    met = set()

    def check(game):
        met.add((tuple(sorted(game.sizes)), game.r))
        return True

    (outcome,) = sim.check_claims(sim.Claim("rare", check, lambda game: min(game.sizes) > 2000), games=500)
    assert outcome.short and outcome.instances == len(met) < 500
    with pytest.raises(ValueError, match="no game met its premise"):
        sim.check_claims(sim.Claim("void", check, lambda game: False), games=10)


def test_an_outcome_depends_on_neither_the_other_claims_nor_the_workers(run):
    alone = run("study=claims claims=optimal.swap games=600", "a").table
    among = run("study=claims claims=optimal games=600 backend=processes jobs=2", "b").table
    assert alone["instances"][0] == among.set_index("id")["instances"]["optimal.swap"] and len(among) == 8


def refuted(claims):
    return {outcome.id for outcome in sim.check_claims(claims, games=200, jobs=1) if outcome.status == "refuted"}


def test_the_built_in_checks_can_fail(monkeypatch):
    with monkeypatch.context() as patch:
        formula_off_by_two_percent(patch)
        patch.setattr(weights, "pool_error", lambda b, mass, scatter: 2 * b + scatter / mass**2)
        assert refuted(["error.local", "error.best_weights"]) == {"error.local", "error.best_weights"}
    # The larger a member, the more this wrong formula rewards it.
    true = exact_errors.member_error
    monkeypatch.setattr(exact_errors, "member_error", lambda method, n, *rest: true(method, n, *rest) * 4 / (n % 7 + 1))
    lemmas = [f"optimal.{name}" for name in ("join_equivalence", "swap", "monotone_join", "monotone_leave", "merge")]
    lemmas += [
        f"fairness.{name}" for name in ("egalitarian", "tight", "modular", "fine_subproportional", "uniform_any")
    ]
    lemmas += ["stability.cycle", "payments.core"]
    outcomes = sim.check_claims(lemmas, games=200, jobs=1)
    assert {outcome.status for outcome in outcomes} == {"refuted"}
    assert not any("its check is false" in outcome.witness for outcome in outcomes)


def test_a_users_check_may_give_its_reason():
    def check(game):
        return game.deviation("grand") is None or sim.Refutation("someone leaves")

    (outcome,) = sim.check_claims(sim.Claim("stays", check), games=1)
    assert outcome.witness.endswith(": someone leaves")


def test_a_value_just_over_its_bound_is_written_apart_from_it():
    (outcome,) = sim.check_claims(sim.Claim("just", lambda game: (1.500000002, 1.5)), games=1)
    assert outcome.witness.endswith("1.500000002 is over the bound 1.5")


def test_the_cycle_is_the_stated_one():
    by_size = [{frozenset(CYCLE_GAME.sizes[i] for i in coalition) for coalition in move.end} for move in cycle_moves()]
    listed = [[{2, 3}, {1, 14}], [{2}, {1, 3, 14}], [{2, 14}, {1, 3}], [{1, 2, 3}, {14}]]
    assert by_size == [set(map(frozenset, partition)) for partition in listed]
