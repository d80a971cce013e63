from fractions import Fraction

import pytest

import sim
from sim.claims.published import published
from sim.game.concepts.answers import NOTIONS
from sim.game.game import PlainGame


def as_lists(partition):
    return [list(coalition) for coalition in partition]


@pytest.mark.parametrize("entry", published()["games"], ids=lambda entry: entry["source"])
def test_published_games(entry):
    game = sim.Game(entry["sizes"], entry["r"], method=entry["method"])
    ours = {
        "costs": [[partition, round(game.cost(partition), 6)] for partition, _ in entry.get("costs", [])],
        "optimal": as_lists(game.optimal()),
        "price_of_anarchy": round(game.price_of_anarchy(), 6),
        **{notion: list(map(as_lists, game.stable(notion))) for notion in ("individual", "core")},
    }
    assert entry | {key: ours[key] for key in entry.keys() & ours.keys()} == entry


@pytest.mark.parametrize("entry", published()["two_sizes"], ids=lambda entry: str(entry["counts"]))
def test_published_errors_of_two_sizes(entry):
    small, large = entry["counts"]
    errors = sim.Game([entry["small"]] * small + [entry["large"]] * large, entry["r"]).errors("grand")
    assert [round(errors[0], 6), round(errors[-1], 6) if large else None] == entry["errors"]


@pytest.mark.parametrize(("large", "blocked"), [(7, True), (4, False)])
def test_the_two_size_example_needs_its_lone_large_players(large, blocked):
    partition = [range(73), *zip(range(73, 70 + large))]
    assert (sim.Game([11] * 70 + [106] * large, 100).deviation(partition, "core") is not None) == blocked


def test_an_empty_core_is_an_answer_and_its_dynamics_cycle():
    game = sim.Game([1, 3, 3, 3, 63], 11)
    assert list(game.stable("core")) == [] and game.price_of_anarchy("core") is None
    assert game.dynamics("local", "core").outcome == "cycle"


def test_the_literal_claim_about_small_players_is_false():
    assert sim.Game([3, 7, 9], 10).prices().anarchy == Fraction(931, 824)


def test_dynamics_end_at_a_stable_partition():
    game = sim.Game([1, 8, 15], 10)
    path = game.dynamics("grand")
    assert path.outcome == "settled" and path.path[-1] == ((0, 2), (1,))
    assert all(move.after < move.before for move in path.moves)


def test_a_typed_tenth_is_a_tenth_and_the_sixteenth_digit_counts():
    assert sim.Game([3, 3], sigma2=0.1, mu_e=0.3).prices().count == 2
    assert list(sim.Game([3, 3], "3.000000000000001").stable()) == [((0, 1),)]


def test_fairness():
    found = sim.Game([6, 40], 10).fairness()
    assert found.bound == 9 and found.pairs == {(0, 1): "super-proportional"} and not found.rational
    assert sim.Game([6, 40], 10, method="coarse").fairness().bound is None


@pytest.mark.parametrize("notion", NOTIONS)
def test_the_plain_game_gives_the_fast_ones_answers(notion):
    for sizes, r in (([1, 3, 3, 3, 63], 11), ([5, 10, 10, 10], 10), ([2, 11, 11, 12], 6)):
        assert PlainGame(sizes, r).prices(notion) == sim.Game(sizes, r).prices(notion)


def test_a_question_past_a_limit_says_what_can_be_asked():
    game = sim.Game(range(1, 31), 10)
    for question in (game.price_of_anarchy, game.stable, lambda: game.deviation("grand", "core")):
        with pytest.raises(sim.LimitError, match="Still within reach"):
            question()
    assert len(game.optimal()[0]) > 1
