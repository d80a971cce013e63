"""study=strategy, exact and measured."""

import itertools
import json
from fractions import Fraction

import numpy as np
import pytest

import sim
from examples.ditto import ditto
from sim.game.strategy import measured as measured_choices
from sim.game.strategy.formulas import total_at_equilibrium, total_at_optimum
from sim.studies.strategy import cases
from sim.studies.strategy.honesty import personal_mean, shared_mean
from tests.config.test_hydra import write
from tests.game.test_strategic import brute_equilibria

HONESTY = {"sizes": [10] * 4, "r": 10, "traits": {"scale": 1}, "choose": "scale", "actions": [1, 2, 3]}


def solved(**keys):
    return sim.run(study="strategy", **keys)


def row_of(**keys):
    return solved(**keys).table.iloc[0]


def test_the_worked_contribution_games():
    keys = {"mu_e": 1, "effort": 0.01}
    alike = row_of(sizes=[5] * 4, sigma2=0, actions=range(13), **keys)
    assert (alike["equilibria"], alike["price_of_anarchy_exact"]) == (286, "5 over 4")
    assert (alike["worst_equilibrium"], alike["optimal"]) == ("[2, 2, 3, 3]", "[5, 5, 5, 5]")
    even = row_of(sizes=[5] * 4, sigma2=0.1, actions=range(21), **keys)
    assert (even["equilibria"], even["price_of_anarchy"], even["given_status"]) == (1, 1, "stable")
    much = row_of(sizes=[5] * 3, sigma2=0.5, actions=range(31), **keys)
    assert (much["worst_equilibrium"], much["optimal"]) == ("[23, 23, 23]", "[6, 6, 6]")
    assert much["price_of_anarchy_exact"] == "11961 over 9292"
    assert total_at_equilibrium(4, 1, 0, 0.01) == pytest.approx(10)
    assert total_at_equilibrium(4, 1, 0.1, 0.01) == pytest.approx(total_at_optimum(4, 1, 0.01))
    assert total_at_equilibrium(3, 1, 0.5, 0.01) / 3 == pytest.approx(23, abs=0.5)


@pytest.mark.parametrize("method", ["uniform", "coarse", "fine", "local", ditto])
@pytest.mark.parametrize(
    ("choose", "actions", "effort"),
    [
        ("sizes", [[1, 4, 10], [1, 4, 10], [2, 10], [1, 4, 10]], Fraction(1, 4)),
        ("privacy", [[0, 1, 3]] * 4, Fraction(0)),
        ("offsets", [[0, -1, 2]] * 4, Fraction(-1, 8)),
    ],
)
def test_the_study_agrees_with_brute_force_on_the_formulas(method, choose, actions, effort):
    if method is ditto and choose != "sizes":
        with pytest.raises(sim.InputError, match=choose):
            solved(sizes=[4, 4, 10, 4], method=method, choose=choose, actions=actions)
        return
    given = {"sizes": [4, 4, 10, 4], "r": 10, "method": method}
    losses = {
        choice: sim.expected_errors(**given | {choose: choice}, exact=True) + effort * np.array(choice, dtype=object)
        for choice in itertools.product(*actions)
    }
    expected = brute_equilibria(actions, losses.get)
    row = row_of(**given, choose=choose, actions=actions, effort=effort)
    assert row["equilibria"] == len(expected)
    least = min(map(sum, losses.values()))
    assert sum(losses[tuple(json.loads(row["optimal"]))]) == least
    if expected and least > 0:
        assert row["price_of_anarchy"] == float(max(sum(losses[choice]) for choice in expected) / least)


def by_size(members):
    return np.broadcast_to(np.average(members.estimates, 1, members.sizes, keepdims=True), members.estimates.shape)


by_size.theory = lambda n, e, b: ((n / n.sum()) ** 2 * (e + b)).sum() + b * (1 - 2 * n / n.sum())


@pytest.mark.parametrize(
    ("method", "free_ride"), [("uniform", 2), ("coarse", 2), ("fine", 2), (by_size, 2), ("local", None), (ditto, None)]
)
def test_a_player_with_no_records_has_weight_0(method, free_ride):
    """Beside two of 10 records it errs by σ² + (σ² + 1)/2; and infinitely if it must use an estimate of its own."""
    keys = {"sizes": [0, 10, 10], "r": 10, "actions": [0, 10], "method": method}
    exact = solved(**keys)
    measured = solved(**keys, errors="measured", replicates=20_000)
    curves, drawn = exact.data("own_action"), measured.data("own_action")
    assert list(curves.query("player == 0 and action == 0")["loss"]) == ([free_ride] if free_ride else [])
    assert (abs(drawn["loss"] - curves["loss"]) < 4 * drawn["se"]).all()
    assert measured.table["worst_equilibrium"][0] == exact.table["worst_equilibrium"][0] == "[10, 10, 10]"
    assert row_of(**keys | {"sizes": [0, 0, 0]})["given_cost"] == np.inf


@pytest.mark.parametrize("errors", ["exact", "measured"])
def test_exaggerating_pays_until_each_model_leans_its_own_way(errors):
    keys = {"replicates": 20_000} if errors == "measured" else {}
    table = solved(**HONESTY, method=[shared_mean, personal_mean], errors=errors, **keys).table
    assert list(table["equilibria"]) == [1, 1]
    assert list(table["worst_equilibrium"]) == ["[2, 2, 2, 2]", "[1, 1, 1, 1]"]
    assert list(table["given_status"]) == ["unstable", "stable"]
    assert list(table["worst_equilibrium_cost"]) == pytest.approx([2, 2 / 3], rel=0.03)
    assert list(table["given_cost"]) == pytest.approx([1, 2 / 3], rel=0.03)
    assert abs(table["price_of_anarchy"][0] - 2) <= 4 * table.get("price_of_anarchy_se", [0])[0]


def test_the_theorems_on_honesty_agree_with_simulation():
    table = sim.simulate([5, 10, 30], 10, methods=[shared_mean, personal_mean], traits={"scale": [3, 1, 0.5]})
    assert set(table["verdict"]) == {"agree"}


def test_a_true_tie_is_seldom_called_and_a_small_gap_is():
    """Each player's best scale is 2, so 1 and 3 tie."""
    keys = HONESTY | {"method": shared_mean, "errors": "measured", "questions": "given", "replicates": 1000}
    tied = solved(**keys | {"actions": [1, 3]}, alpha=0.2, sweep={"seed": list(range(60))}).table
    assert (tied["given_status"] != "undecided").mean() <= 0.2
    assert row_of(**keys | {"actions": [1, 2.8], "replicates": 50_000})["given_status"] == "unstable"


def test_a_measured_tie_leaves_the_count_and_the_prices_open():
    found = solved(**HONESTY | {"actions": [1, 3]}, method=shared_mean, errors="measured", replicates=2000)
    row = found.table.iloc[0]
    assert (row["shown_equilibria"], row["undecided_count"]) == (0, 16)
    assert row[["equilibria", "price_of_anarchy"]].isna().all()
    assert found.text.startswith("It is too close to call")


def test_the_given_choice_alone_takes_only_its_deviations(monkeypatch):
    cells = []

    def measure(jobs, *rest, original=measured_choices.measure):
        cells.extend(job.cell for job in jobs)
        return original(jobs, *rest)

    monkeypatch.setattr(measured_choices, "measure", measure)
    solved(**HONESTY, method=shared_mean, errors="measured", questions=["given"], replicates=1000)
    assert len(cells) == 1 + 4 * 2


@pytest.mark.parametrize("errors", ["", "errors=measured replicates=2000"])
def test_an_interrupted_run_resumes(run, monkeypatch, errors):
    command = f"-m study=strategy sizes=[5,5] mu_e=1 sigma2=0.1 actions=range(0,11,5) effort=0.01,0.02,0.04 {errors}"
    whole = run(command, "whole")
    calls = []

    def answer(*arguments, original=cases.answer):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(cases, "answer", answer)
    stopped = run(command)
    assert (stopped.status, len(stopped.table)) == (130, 2)
    assert run(command).table.equals(whole.table)
    # A measured game is solved again, from its stored summaries.
    assert len(calls) == (6 if errors else 4)
    assert sim.open_run("run").text == sim.open_run("whole").text


def test_an_effort_may_be_a_function_or_differ_by_player(run):
    write({"mine.py": "def effort(player, action):\n    return [0.01, 0.03][player] * action\n"})
    game = "study=strategy sizes=[5,5] mu_e=1 sigma2=0 actions=range(0,21)"
    for folder, effort in (("a", "mine.py:effort"), ("b", "[0.01,0.03]")):
        row = run(f"{game} effort={effort}", folder).table.iloc[0]
        assert (row["equilibria"], row["worst_equilibrium"]) == (1, "[10, 0]")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"choose": "privicy"}, "unknown trait 'privicy'. Did you mean privacy"),
        ({"actions": None}, "needs actions"),
        ({"actions": []}, "actions is an empty list"),
        ({"actions": [5, 5.0]}, "actions repeats the action 5"),
        ({"actions": [[5], [5], [5]]}, "3 lists for 2 players"),
        ({"actions": [5, -1]}, "a size in actions must be a whole number from 0"),
        ({"sizes": [5, -1]}, r"sizes\[1\] must be a whole number from 0"),
        ({"sizes": [5, 0], "choose": "privacy"}, "only with choose=sizes"),
        ({"effort": lambda player, action: 1 / action}, "for player 0 and the action 0, raised ZeroDivisionError"),
        ({"effort": lambda player, action: np.nan}, "effort <lambda>.* returned NaN"),
        ({"effort": [1, 2, 3]}, "effort has 3 values for 2 players"),
        ({"method": "fedavg", "errors": "measured"}, "method fedavg needs records from every member"),
        ({"method": "fedavg", "actions": [5]}, "no closed form"),
        ({"task": "regression", "actions": [0, 2, 5]}, "n = 2"),
        ({"sizes": [4, 4], "questions": "given"}, "4, is not among its actions"),
        ({"sizes": [5] * 12, "actions": range(30)}, r"Ask questions=\[given,dynamics\]"),
        ({"actions": range(200), "errors": "measured"}, "at most 5,000"),
        ({"replicates": 1000}, "add errors=measured"),
        ({"preference": "altruism"}, r"on exact errors\. "),
    ],
)
def test_bad_input_is_refused_by_name(keys, message):
    with pytest.raises(sim.InputError, match=message):
        solved(**{"sizes": [5, 5], "actions": [0, 5]} | keys)


def test_a_method_that_looks_at_places_is_not_taken_to_treat_players_alike():
    def first_leads(members):
        return members.estimates[:, [0, 0]]

    first_leads.theory = lambda n, e, b: [e[0], e[0] + 2 * b]
    keys = {"sizes": [1, 1], "r": 10, "actions": [1, 5, 10], "effort": 0.1, "method": first_leads}
    assert row_of(**keys)["worst_equilibrium"] == "[10, 1]"
    with pytest.raises(sim.InputError, match="alike is not true"):
        solved(**keys, alike=True)


def test_the_recipes(run):
    riding = sim.run(experiment="free_riding")
    assert "too few records for σ² = 0 to 0.075" in riding.text
    assert "too many records for σ² = 0.15 to 0.4" in riding.text
    data = riding.data("choice_vs_sigma2").dropna(subset=["mean_action", "formula"])
    assert len(data) == 22
    assert (abs(data["mean_action"] - data["formula"]) < 0.6).all()
    assert list(run("experiment=honesty").table["given_status"]) == ["unstable", "stable"]


def test_a_run_from_python_repeats_from_its_folder(tmp_path):
    found = solved(sizes=[5, 5], actions=[0, 5], effort=Fraction(1, 100))
    assert sim.run(out=found.save(tmp_path / "run")).table.equals(found.table)
