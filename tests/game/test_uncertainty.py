"""Each bar and standard error of a measured game, against SciPy on made-up batches."""

import itertools
import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sim
from sim.game.concepts.costs import resolve_cost
from sim.game.errors.measured import jackknife
from sim.game.errors.table import ErrorTable
from sim.game.measured import MeasuredErrors, MeasuredGame
from sim.game.simulated import Batches, assemble_game, measured_game
from sim.game.strategy.measured import MeasuredLosses
from sim.game.strategy.solver import StrategySolver
from sim.game.strategy.space import ChoiceSpace
from sim.learning.tasks.catalogue import resolve_task
from sim.model.checked_cell import make_cell
from sim.model.partition import all_coalitions
from sim.model.scale import resolve_scale
from sim.montecarlo.statistics.failures import failure_margin
from sim.montecarlo.statistics.moments import COUNT, MEAN, SQUARES

ALPHA = 0.05
REPEATS = 6
NOISE = np.random.default_rng(0).normal(size=(8, REPEATS))
# Its mean is 0, and the standard error of that is 1.
UNIT = (NOISE[0] - NOISE[0].mean()) / stats.sem(NOISE[0])
either_side = pytest.mark.parametrize(("share", "is_decided"), [(0.999, False), (1.001, True)])


def bar(comparisons, repeats=REPEATS):
    """Two-sided, at half of alpha."""
    return stats.t.isf(ALPHA / 4 / comparisons, repeats - 1)


def ratio_se(top, bottom):
    gradient = np.array([1, -top.mean() / bottom.mean()]) / bottom.mean()
    return math.sqrt(gradient @ np.cov(top, bottom) @ gradient / len(top))


def three_players(gap):
    """Player 0's error is 100, but beside player 1 alone it is lower by `gap` standard errors."""
    values = {coalition: np.full((len(coalition), REPEATS), 100.0) for coalition in all_coalitions(3)}
    values[0, 1][0] += UNIT - gap
    return values


def game_on(values, cost="unweighted", **keys):
    players = len(max(values, key=len))
    return MeasuredGame(MeasuredErrors((1,) * players, values, ALPHA, **keys), resolve_cost(cost))


def as_table(values):
    rows = [
        ("+".join(map(str, coalition)), str(player), repeat, error)
        for coalition, errors in values.items()
        for player, own in zip(coalition, errors, strict=True)
        for repeat, error in enumerate(own)
    ]
    return pd.DataFrame(rows, columns=["coalition", "player", "repeat", "error"])


@either_side
def test_errors_are_corrected_for_every_comparison_of_players_and_of_fairness(share, is_decided):
    # Each of 3 players compares 4 coalitions in pairs, and the coalitions hold 6 pairs of members.
    gap = share * bar(3 * 6 + 6)
    overlapping = ErrorTable((1, 1, 1), ("a", "b", "c"), three_players(gap * math.sqrt(1 + REPEATS / 4)))
    games = [
        sim.Game.from_table(as_table(three_players(gap)), alpha=ALPHA),
        MeasuredGame(overlapping.measured(ALPHA, 1 / 4), resolve_cost("unweighted")),
        game_on(three_players(gap + 2 * 5), margin=5),
    ]
    assert [game.deviation("local", "nash") is not sim.UNDECIDED for game in games] == [is_decided] * 3


@either_side
def test_a_value_beyond_every_error_has_as_much_wider_a_margin(share, is_decided):
    errors = MeasuredErrors((1, 1, 1), three_players(0), ALPHA, margin=5)
    old = np.full(REPEATS, 300.0)
    assert (errors.signs([old - share * 3 * 2 * 5], old)[0] == -1) == is_decided


@either_side
def test_costs_are_corrected_for_every_pair_of_partitions(share, is_decided):
    assert (game_on(three_players(share * bar(math.comb(5, 2)))).optimal() == ((0, 1), (2,))) == is_decided


@pytest.mark.parametrize("overlap", [0, 0.5])
def test_a_price_has_the_delta_methods_standard_error(overlap):
    values = {(0,): 100 + NOISE[:1], (1,): 200 + NOISE[1:2], (0, 1): np.array([[120], [20]]) + NOISE[2:4]}
    se = ratio_se((values[0,] + values[1,])[0] / 2, values[0, 1].mean(axis=0))
    assert game_on(values, overlap=overlap).price().se == pytest.approx(se * math.sqrt(1 + REPEATS * overlap))
    if not overlap:
        result = sim.run(study="game", table=as_table(values), alpha=ALPHA)
        assert result.table["price_of_anarchy_se"][0] == pytest.approx(se)
        assert f"± {se:.2g}" in str(result.text)


@pytest.mark.parametrize("doubt", [{}, {"margin": 30}, {"margin": math.inf}, {"doubtful": [0]}])
def test_an_exported_game_leaves_undecided_what_it_did(doubt):
    game = game_on(three_players(50), **doubt)
    again = sim.Game.from_table(game.to_table(), alpha=ALPHA, cost="unweighted")
    assert (again.deviation("local", "nash") is sim.UNDECIDED) == bool(doubt)
    assert (again.stability("nash"), again.cheapest()) == (game.stability("nash"), game.cheapest())


def test_the_jackknife_of_a_linear_function_gives_its_repeats():
    assert jackknife(NOISE[:2], lambda means: 3 * means[0] - means[1]) == pytest.approx(3 * NOISE[0] - NOISE[1])


def strategic(losses, margin=0.0):
    """Two players with three actions each, whose batches are `losses(choice)`."""
    space = ChoiceSpace([3, 3], [0, 1])

    def measure(choices):
        return [Batches(np.asarray(losses(choice), dtype=float), margin) for choice in choices]

    return StrategySolver([(0, 1, 2)] * 2, space, MeasuredLosses(measure, [[0] * 3] * 2, ALPHA, space.comparisons))


def one_lower(gap, choice):
    return 100 + np.outer([choice == (1, 0), 0], UNIT - gap)


@either_side
@pytest.mark.parametrize("margin", [0, 5])
def test_strategic_losses_are_corrected_for_every_pair_on_every_line(share, is_decided, margin):
    solver = strategic(partial(one_lower, share * bar(6 * 3) + 2 * margin), margin)
    assert (solver.best_response((0, 0), 0) is not sim.UNDECIDED) == is_decided


@either_side
def test_strategic_costs_are_corrected_for_every_pair_of_choices(share, is_decided):
    assert (strategic(partial(one_lower, share * bar(math.comb(9, 2)))).cheapest == [(1, 0)]) == is_decided


@pytest.mark.parametrize(("counts", "kinds"), [([3, 4], [0, 1]), ([3, 3, 2], [0, 0, 1]), ([4, 4, 4], [0, 0, 0])])
def test_the_comparisons_are_the_pairs_on_all_lines(counts, kinds):
    space = ChoiceSpace(counts, kinds)
    pairs = [pair for lines in space.lines() for line in lines.choices for pair in itertools.combinations(line, 2)]
    assert space.comparisons == len(pairs)


def test_a_strategic_price_and_line_have_the_standard_errors_of_their_batches():
    def losses(choice):
        return 100 + 10 * sum(choice) + NOISE[sum(choice) : sum(choice) + 2]

    solver = strategic(losses)
    assert solver.price((2, 2)).se == pytest.approx(ratio_se(losses((2, 2)).mean(axis=0), losses((0, 0)).mean(axis=0)))
    assert solver.line((0, 0), 1)[1] == pytest.approx(stats.sem(NOISE[1:4], axis=1))


@pytest.fixture
def bars(monkeypatch):
    """The level and the number of comparisons of each bar that is worked out."""
    asked = set()

    def record(alpha, comparisons, df):
        asked.add((alpha, comparisons))
        return 4.0

    monkeypatch.setattr("sim.game.errors.measured.bonferroni_bar", record)
    return asked


SIMULATED = {"sizes": [5, 9], "replicates": 1024, "alpha": ALPHA, "jobs": 1}
STRATEGY = {"study": "strategy", "errors": "measured", "actions": [5, 7, 9], "effort": [0.1, 0.2], **SIMULATED}


@pytest.mark.parametrize(
    ("play", "comparisons"),
    [
        (lambda: sim.measure_game(**SIMULATED).prices(), {3, 1}),
        (lambda: sim.run(study="game", errors="measured", **SIMULATED), {3, 1}),
        (lambda: sim.run(study="game", table=as_table(three_players(1)), alpha=ALPHA), {24, 10}),
        (lambda: sim.run(**STRATEGY), {18, 36}),
        (lambda: sim.run(**STRATEGY, questions=["given"]), {4}),
    ],
)
def test_a_users_alpha_reaches_every_bar(bars, play, comparisons):
    play()
    assert bars == {(ALPHA / 2, count) for count in comparisons}


def test_a_strategys_standard_errors_reach_its_table_and_figure(monkeypatch):
    def losses(choice):
        # Each would rather take a low action, which costs the other more.
        return 100 + 20 * np.array([choice]).T - 60 * np.array([choice[::-1]]).T + 200 + NOISE[sum(choice) :][:2]

    def batches(self, execution, store, choices):
        return [Batches(losses(choice)) for choice in choices]

    monkeypatch.setattr("sim.game.strategy.measured.ChoiceJobs.batches", batches)
    result = sim.run(**STRATEGY | {"effort": 0})
    se = ratio_se(losses((0, 0)).mean(axis=0), losses((2, 2)).mean(axis=0))
    assert result.table["price_of_anarchy_se"][0] == pytest.approx(se)
    (curves,) = (item.data for item in result.findings.items if item.name == "own_action")
    assert curves["se"].iloc[0] == pytest.approx(stats.sem(losses((0, 2))[0]))


def test_a_measured_game_answers_every_call_of_an_exact_one_or_refuses_it_by_name():
    exact = sim.Game([1, 8, 15], 10)
    table = exact.to_table()
    repeats = [table.assign(repeat=k, error=table["error"] * (1 + 1e-6 * UNIT[k])) for k in range(REPEATS)]
    measured = sim.Game.from_table(pd.concat(repeats))
    arguments = dict.fromkeys(["errors", "cost", "can_form", "checked", "deviation"], ("grand",))
    arguments["check_limits"] = (["prices"],)
    refused = []
    for name in {name for name in dir(exact) if not name.startswith(("_", "from_"))}:
        theirs, ours = getattr(exact, name), getattr(measured, name)
        if not callable(theirs):
            continue
        expected = theirs(*arguments.get(name, ()))
        try:
            answer = ours(*arguments.get(name, ()))
        except sim.InputError as error:
            refused.append((name, f"{name}()" in str(error)))
        else:
            assert answer == list(expected) if name == "stable" else type(answer) is type(expected)
    assert refused == [("charges", True)]


def test_failed_fits_give_a_simulated_game_its_margin():
    """One in 10,000 of each batch failed, and the rest have the variance 4."""
    cell = make_cell([5, 9], resolve_scale(10), resolve_task("mean"))
    job = assemble_game(cell, ["uniform"], learner=None, replicates=640_000, seed=0)
    batches = np.zeros((4 * 64, 4))
    batches[:, [COUNT, MEAN, SQUARES]] = 9999, 1, 9999 * 4
    tally = SimpleNamespace(job=job, replicates=640_000, failure=None, finished=lambda method: batches)
    game = measured_game(tally, resolve_cost("weighted"), ALPHA)
    assert game.failed == 64
    assert game.source.margin == pytest.approx(failure_margin(2.0, 639_936, 640_000))
    assert 0 < game.source.margin < math.inf
