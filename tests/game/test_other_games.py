"""Tables, preferences, payments and thresholds."""

import itertools
import math
import pickle
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import sim
from sim.game.concepts.answers import NOTIONS
from sim.model.partition import all_coalitions, tie_order
from tests.game.brute import Brute, BruteTable, partitions


def frame_of(sizes, table):
    rows = [
        ("+".join(f"p{j}" for j in c), f"p{i}", sizes[i], float(x))
        for c in table
        for i, x in zip(c, table[c], strict=True)
    ]
    return pd.DataFrame(rows, columns=["coalition", "player", "n", "error"])


def random_game(seed):
    rng = random.Random(seed)
    players = rng.randint(2, 5)
    sizes, most, fee = (
        [rng.choice([1, 1, 2, 5]) for _ in range(players)],
        rng.choice([2, 3, 9]),
        rng.choice([0, 0, Fraction(1, 3)]),
    )
    table = {
        c: [Fraction(rng.randint(1, 4), 3) for _ in c]
        for c in all_coalitions(players)
        if len(c) == 1 or rng.random() < 0.75
    }
    friends, over = (
        [pair for pair in itertools.combinations(range(players), 2) if rng.random() < 0.6],
        rng.choice(["max", "mean"]),
    )

    def altruist(i, errors):
        cared = [x for j, x in errors.items() if i == j or (min(i, j), max(i, j)) in friends]
        return (errors[i] + (max(cared) if over == "max" else sum(cared) / len(cared))) / 2

    def spiteful(i, errors):
        return 2 * errors[i] - min(errors.values())

    wants, preference = rng.choice(
        [(lambda i, errors: errors[i], None), (altruist, sim.Altruism(0.5, friends, over)), (spiteful, spiteful)]
    )
    game = sim.Game.from_table(frame_of(sizes, table), fee=fee, max_size=most, preference=preference)
    allowed = {c: errors for c, errors in table.items() if len(c) <= most}
    return game, BruteTable(sizes, allowed, lambda i, errors: wants(i, errors) + fee * (len(errors) - 1))


@pytest.mark.parametrize("seeds", [range(60), range(60, 120)], ids=str)
def test_every_answer_on_random_tables_is_the_brute_forces(seeds):
    for seed in seeds:
        game, brute = random_game(seed)
        everything = sorted(brute.partitions, key=tie_order)
        assert game.optimal() == (optimal := min(everything, key=brute.total)), seed
        for notion in NOTIONS:
            stable, prices = [p for p in everything if brute.is_stable(p, notion)], game.prices(notion)
            assert list(game.stable(notion)) == stable == [p for p in everything if not game.deviation(p, notion)], (
                seed,
                notion,
            )
            assert (prices.worst, prices.best) == (
                max(stable, key=brute.total, default=None),
                min(stable, key=brute.total, default=None),
            )
            assert prices.anarchy == (brute.total(prices.worst) / brute.total(optimal) if stable else None)
            assert set(game.dynamics("local", notion).path) <= set(everything)


def test_payments_on_random_tables_are_the_brute_forces():
    for seed in range(25):
        game, brute = random_game(seed)
        saving = {c: float(brute.saving(c)) for c in all_coalitions(len(game.sizes))} | {(): 0}
        orders, everyone = list(itertools.permutations(brute.players)), tuple(brute.players)
        added = [
            [saving[tuple(sorted(o[: o.index(i) + 1]))] - saving[tuple(sorted(o[: o.index(i)]))] for i in everyone]
            for o in orders
        ]
        assert list(game.shapley()) == pytest.approx(np.mean(added, axis=0), abs=1e-9)
        proper, core = [c for c in saving if c not in ((), everyone)], game.least_core()
        rows = [[-(i in c) for i in everyone] + [-1] for c in proper]
        best = linprog(
            [0] * len(everyone) + [1],
            rows,
            [-saving[c] for c in proper],
            [[1] * len(everyone) + [0]],
            [saving[everyone]],
            (None, None),
        )
        assert core.epsilon == pytest.approx(best.fun, abs=1e-9) and abs(core.payments.sum()) < 1e-9
        assert all(core.shares[list(c)].sum() >= saving[c] - core.epsilon - 1e-9 for c in proper)


def test_a_player_who_adds_nothing_has_a_share_of_plain_zero():
    for r in np.linspace(1.1, 9.9, 30):
        assert str(sim.Game([1, 2, 3, 10**6], r, fee=0).shapley()[3]) != "-0.0"


def test_the_worked_figures(run):
    game = sim.Game([1, 8, 15], 10)
    assert list(game.shapley()) == pytest.approx([787 / 144, 101 / 72, 65 / 48]) and game.least_core().epsilon == 0
    assert (
        game.least_core().saving == pytest.approx(74 / 9)
        and round(sim.Game([3, 7, 9], 10).least_core().epsilon, 5) == -1.06886
    )
    assert sim.stable_range([5, 20, 80], "grand", "rational") == [(32, math.inf, True, False)]
    result = run("experiment=altruism_table")
    assert result.status == 0 and len(result.table) == 64 and result.table["matches"].all()
    out = run("study=game sizes=[1,8,15] r=10 questions=[payments]", "paid").out
    assert "Side payments can hold it together" in out and "pays" in out and "r ≥ 10.14 (365/36)" in out


@pytest.mark.parametrize(("sizes", "r"), [([5, 10, 10], 10), ([1, 3, 3, 3, 63], 11), ([6, 6, 6, 3], 6)])
def test_a_table_of_the_closed_forms_gives_their_answers(sizes, r):
    exact = sim.Game(sizes, r)
    tabled = sim.Game.from_table(exact.to_table())
    assert all(tabled.prices(notion) == exact.prices(notion) for notion in NOTIONS)
    assert (
        list(tabled.shapley()) == pytest.approx(exact.shapley())
        and tabled.least_core().epsilon == exact.least_core().epsilon
    )


def test_no_shortcut_is_taken_outside_the_papers_game():
    sizes, factors = [4, 4, 4, 9], [0.1, 20, 1, 8]
    game, brute = sim.Game(sizes, 6, noise_spread=factors), Brute(sizes, 6)
    brute.local = [e * Fraction(str(x)) for e, x in zip(brute.local, factors, strict=True)]
    assert game.optimal() == brute.optimal() != sim.Game(sizes, 6).optimal()
    assert all(sorted(game.stable(notion)) == sorted(brute.stable(notion)) for notion in NOTIONS)
    unequal = sim.Game([1, 2], 1, noise_spread=[1000, 0.001], method="fine").fairness()
    assert unequal.bound is None and unequal.ratio > sim.Game([1, 2], 1, method="fine").fairness().bound
    assert max(map(len, sim.Game([1] * 4, 10, max_size=2).optimal())) == 2
    lonely = sim.Game([1] * 3, 10, preference=lambda i, errors: errors[i] + 99 * (i == 1) * (len(errors) - 1))
    assert list(lonely.stable("core")) == [((0, 2), (1,))]


def test_a_witness_shows_both_what_is_minimised_and_the_errors():
    move = sim.Game([5, 5], 10, fee=1).deviation("grand")
    assert (move.before, move.after, move.errors_before, move.errors_after) == ((2.5,), (2,), (1.5,), (2,))
    assert "minimises 2.5 to 2; error 1.5 to 2" in str(move)


def test_a_measured_game_takes_preferences_and_exports_its_table():
    rules = {"fee": 0.05, "preference": sim.Altruism()}
    exact, drawn = sim.Game([3, 6, 30], 10, **rules), sim.measure_game([3, 6, 30], 10, **rules)
    again = sim.Game.from_table(drawn.to_table(), **rules)
    assert again.stable("core") == drawn.stable("core") == list(exact.stable("core")) == exact.stability("core").stable
    assert drawn.prices("core").worst == exact.price("core").partition and drawn.cheapest() == exact.cheapest()
    assert sim.Game.from_table(sim.measure_game([10, 10], 10).to_table()).deviation("grand") is sim.UNDECIDED


def test_stable_range_agrees_with_deviation_at_and_around_each_end():
    rng, tiny, ends = random.Random(0), Fraction(1, 10**12), 0
    for _ in range(40):
        sizes = [rng.choice([1, 2, 3, 3, 8, 20]) for _ in range(rng.randint(2, 4))]
        partition = rng.choice(list(partitions(list(range(len(sizes))))))
        for notion in NOTIONS:
            found = sim.stable_range(sizes, partition, notion)
            places = [
                end + step for span in found for end in span[:2] if 0 < end < math.inf for step in (-tiny, 0, tiny)
            ]
            ends += len(places)
            for r in [*places, tiny, 1, 3, 7, 10**6]:
                inside = any(
                    s.low < r < s.high or (r == s.low and s.low_closed) or (r == s.high and s.high_closed)
                    for s in found
                )
                assert inside == (sim.Game(sizes, r).deviation(partition, notion) is None), (
                    sizes,
                    partition,
                    notion,
                    r,
                )
    assert ends > 300


TABLE = "coalition,player,error\n007,007,3\nNA,NA,2\n007+NA,007,1\nNA + 007,NA,1.5\n"
REPEATED = "coalition,player,repeat,error\na,a,1,3\na,a,2,4\nb,b,1,3\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("NA,NA,2\n", ""), "no row for the player 'NA' alone"),
        (TABLE.replace("007+NA,007,1\n", ""), "coalition '007+NA', its member '007'"),
        (TABLE + "NA+007,007,4\n", "row 6 (coalition 'NA+007', player '007') repeats an earlier row"),
        (TABLE.replace("1.5", "NaN"), "row 5 (coalition 'NA + 007', player 'NA') has an error that is missing"),
        (TABLE + "007,NA,1\n", "not in its coalition"),
        (TABLE + "007+x,007,1\n", "names 'x'"),
        (REPEATED, "member 'b' and repeat '2'"),
    ],
    ids=lambda text: text if "\n" not in text else "",
)
def test_a_bad_table_names_the_place(run, text, message):
    Path("errors.csv").write_text(text)
    assert message in run("study=game table=errors.csv").err


def test_a_table_from_a_file_keeps_its_names_and_its_keys_sweep(run):
    Path("errors.csv").write_text(TABLE.replace(",", ";").replace(".", ","))
    assert sim.Game.from_table("errors.csv").names == ("007", "NA")
    table = run("-m study=game table=errors.csv fee=[0,1] max_size=1,2").table
    assert list(table["worst_stable"]) == ['[["007"], ["NA"]]'] * 2 + ['[["007", "NA"]]', '[["007"], ["NA"]]']
    Path("errors.csv").write_text(TABLE.replace("1.5", "9"))
    assert set(run().table["worst_stable"]) == {'[["007"], ["NA"]]'}


@pytest.mark.parametrize(
    "preference", [lambda i, e: e[7], lambda i, e: None, lambda i, e: math.nan, lambda i, e: "low"]
)
def test_a_preference_that_fails_names_the_place(preference):
    with pytest.raises(sim.InputError, match=r"preference <lambda>, for player \d in the coalition \d"):
        sim.Game([1, 2], 1, preference=preference).prices()


def test_past_a_limit_comes_a_refusal():
    for question in (sim.Game(range(1, 18), 10, fee=1).prices, sim.Game(range(1, 16), 10).shapley):
        with pytest.raises(sim.LimitError):
            question()


@pytest.mark.parametrize(
    "make",
    [
        lambda: sim.Game([1, 8, 15, 20], 10),
        lambda: sim.Game([1, 8, 15, 20], 10, fee=0.1, max_size=3, preference=sim.Altruism(0.5, [[0, 1]])),
        lambda: sim.Game([1, 8, 15, 20], 10, noise_spread=3),
        lambda: sim.Game.from_table(sim.Game([1, 8, 15], 10).to_table(), fee=0.1),
        lambda: sim.measure_game([1, 8, 15], 10, replicates=1000, fee=0.1),
    ],
)
def test_a_game_and_its_answers_can_be_pickled_before_and_after_use(make):
    game = make()
    fresh = pickle.dumps(game)
    answers = [game.prices("core"), game.dynamics(), game.deviation("local"), game.fairness([0, 1]), game.stability()]
    assert repr(pickle.loads(pickle.dumps(answers))) == repr(answers)
    for again in map(pickle.loads, (fresh, pickle.dumps(game))):
        assert again.prices("core") == answers[0]
