"""What a plug-in or a trait declares is obeyed or refused."""

import functools
import shlex

import numpy as np
import pytest

import sim
from sim.cli import main
from sim.model.traits import make_traits
from sim.support.checks import InputError

QUIET = {"jobs": 1, "report": False}


def doubling(**attributes):
    def method(members):
        return members.estimates

    vars(method).update({"theory": lambda sizes, e, b: 2 * e} | attributes)
    return method


@pytest.mark.parametrize(("alone", "error"), [(1, 4), (np.True_, 4), (0, 2)])
def test_alone_is_obeyed(alone, error):
    assert sim.Game([5], 10, method=doubling(alone=alone)).errors("local") == [error]


@pytest.mark.parametrize(("name", "value"), [("alone", "no"), ("theory", 3), ("bound", "e"), ("consumes", 2)])
def test_an_attribute_that_means_nothing_is_refused(name, value):
    with pytest.raises(InputError, match=name):
        sim.Game([5], 10, method=doubling(**{name: value}))


def test_a_wrapper_keeps_its_settings():
    def loss(coalition, sizes, c=1):
        return [c * sizes[i] for i in coalition]

    @functools.wraps(loss)
    def with_default(coalition, sizes, c=3):
        return loss(coalition, sizes, c)

    named = functools.update_wrapper(functools.partial(loss, c=3), loss)
    for code in (named, with_default, functools.wraps(named)(lambda *args, **keys: named(*args, **keys))):
        assert sim.Game.from_function(code, [2, 5]).errors("grand").tolist() == [6, 15]


def test_can_form_takes_a_word():
    game = sim.Game([2, 3, 4], 5, max_size=2)
    assert [game.can_form(each) for each in ("grand", "local", [[2, 0], [1]])] == [False, True, True]


@pytest.mark.parametrize(
    "keys",
    [
        {"replicates": 64, "baseline": "local"},
        {"study": "game", "questions": ["optimum", "prices", "partition", "dynamics", "fairness", "payments"]},
        {"study": "game", "errors": "measured", "replicates": 2048},
        {"study": "strategy", "actions": [3, 4]},
        {"study": "strategy", "actions": [3, 4], "errors": "measured", "replicates": 2048},
    ],
)
def test_no_trait_may_be_named_like_a_column(keys, tmp_path):
    for name in [*sim.run(sizes=[3, 4], r=10, out=tmp_path, **keys, **QUIET).table, "self"]:
        with pytest.raises(InputError, match=name):
            make_traits(2, {name: 1})


def test_a_failed_loss_has_a_replay_that_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def loss(coalition):\n    return [1 / (len(coalition) - 2)] * len(coalition)\n")
    main(["study=game", "loss=mine.py:loss", "sizes=[1,2,3]", "preference=altruism", "jobs=1", "report=false"])
    replay = "".join(capsys.readouterr()).split("Replay: ")[1].splitlines()[0]
    main(shlex.split(replay)[1:])
    assert "altruism" in replay
    assert "raised ZeroDivisionError" in "".join(capsys.readouterr())


def test_a_vast_strategic_game_is_refused_before_any_effort_is_asked_for():
    def effort(player, action):
        raise AssertionError

    with pytest.raises(InputError, match="different choices or more"):
        sim.run(study="strategy", sizes=[1] * 200, actions=list(range(10_000)), effort=effort, **QUIET)
