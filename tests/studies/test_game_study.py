from pathlib import Path

import numpy as np
import pytest

import sim
from sim.studies.game import cases, codec, shell


def test_one_game_in_plain_words(run):
    result = run("study=game sizes=[1,8,15] r=10", figures=True)
    assert "The best arrangement is [[0, 1], [2]]" in result.out and "1.004 (225/224)" in result.out
    assert "player 0 would join [2]" in result.out
    assert result.summary["game"]["optimal_cost"] == pytest.approx(0.907407, abs=1e-6)


def test_a_sweep_has_the_promised_columns_and_figures(run):
    result = run("study=game sizes=[1,3,3,3,63] r=[1,11,inf] mu_e=11 stability=core", figures=True)
    table = result.table
    assert list(table["stable_count"]) == [sim.Game([1, 3, 3, 3, 63], 1).prices("core").count, 0, 1]
    assert np.isnan(table["price_of_anarchy"][1]) and np.isnan(table["price_of_stability"][1])
    assert {path.stem for path in result.folder.glob("figures/*.png")} == {"coalitions", "cost_vs_r", "where_stable"}


def test_solved_games_are_stored_and_can_be_read_before_the_end(run, monkeypatch):
    right, solved = cases.answer, []

    def stopping(game, enquiry):
        if len(solved) == 2 and game.r == 3 and "stopped" not in solved:
            solved.append("stopped")
            raise KeyboardInterrupt
        solved.append(game.r)
        return right(game, enquiry)

    monkeypatch.setattr(cases, "answer", stopping)
    assert run("study=game r=[1,2,3]").status == 130 and list(sim.load("run")["r"]) == [1, 2]
    assert list(run("study=game r=[1,2,3]").table["r"]) == [1, 2, 3] and solved == [1, 2, "stopped", 3]


def test_a_search_past_its_budget_gives_no_partial_answer(run):
    result = run("study=game sizes=[[1,2],[1,2,3,4,5,6,7,8,9,10,11,12]] budget=5000")
    assert result.status == 4 and "budget" in result.err
    assert list(result.table["price_of_anarchy"].isna()) == [False, True]


def test_a_large_game_answers_what_is_within_reach(run):
    result = run("study=game profile.players=500 r=40 questions=[optimum,partition,fairness] partition=optimal")
    assert result.status == 0 and result.table["optimal_cost"][0] < result.table["grand_cost"][0]


@pytest.mark.parametrize("words", ["task=logistic sigma2=0.01", "method=fine_estimated r=1000", "method=fedavg r=1000"])
def test_measured_games_without_a_closed_form(run, words):
    table = run(f"study=game errors=measured sizes=[20,30] replicates=4000 {words}").table
    assert table["grand_status"][0] == "stable" and table["price_of_anarchy"][0] == 1


def test_a_table_past_the_limit_is_not_asked_for_an_optimum(run):
    rows = [f"p{i},p{i},2" for i in range(17)] + ["p0+p1,p0,1", "p0+p1,p1,1"]
    Path("t.csv").write_text("\n".join(["coalition,player,error", *rows]))
    result = run("study=game table=t.csv questions=[partition,dynamics]")
    assert result.status == 0
    assert list(result.table.loc[0, ["local_status", "dynamics_moves"]]) == ["unstable", 1]
    assert "only all alone was examined" in result.out


@pytest.mark.parametrize(
    ("words", "is_said"), [("r=[10,11]", True), ("r=11 fee=[0,0.1]", False), ("r=10 method=[uniform,fine]", False)]
)
def test_thresholds_are_given_only_if_they_hold_for_every_game(run, words, is_said):
    assert ("365/36" in run(f"study=game sizes=[1,8,15] {words}").out) == is_said


@pytest.mark.parametrize(
    "keys",
    [
        {"study": "game", "sizes": [3, 7, 9], "questions": ["prices", "partition", "dynamics", "fairness", "payments"]},
        {"study": "game", "sizes": [10, 10], "r": 10, "errors": "measured", "replicates": 1024},
        {"study": "strategy", "sizes": [0, 0], "actions": [0, 5, 10], "effort": 0.01},
    ],
)
def test_an_answer_is_read_back_with_its_values_and_types(monkeypatch, keys):
    answers = []
    monkeypatch.setattr(shell, "encode", lambda answer: answers.append(answer) or "")
    sim.run(**keys, jobs=1)
    (answer,) = answers
    assert repr(codec.decode(type(answer), codec.encode(answer))) == repr(answer)
