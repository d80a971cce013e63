"""Plug-ins in files: their neighbours, their data, their exits and their settings."""

import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.config.overrides import parse_overrides
from sim.studies.shared.replay import command
from sim.support.commands import command_line
from tests.config.test_hydra import write

AT_THE_TOP = "from helper import K\ndef f(members):\n    return K * members.estimates\n"
INSIDE = "def f(members):\n    import helper\n    return helper.K * members.estimates\n"
DEEPER = "import tools.scale\ndef f(members):\n    return tools.scale.factor() * members.estimates\n"
BY_NAME = (
    "import importlib\nK = importlib.import_module('helper').K\ndef f(members):\n    return K * members.estimates\n"
)
POWER = "def power(members, p=0.5):\n    return members.estimates * (p if isinstance(p, (int, float)) else 1)\n"


def errors(*methods, **keys):
    return list(sim.run(sizes=[5, 9], r=10, methods=list(methods), replicates=200, **keys).table["measured"])


def scaled(*factors):
    return [error for k in factors for error in errors(lambda members, k=k: k * members.estimates)]


@pytest.mark.parametrize(
    ("source", "backend"),
    [
        (AT_THE_TOP, "threads"),
        (INSIDE, "threads"),
        (DEEPER, "threads"),
        (BY_NAME, "threads"),
        (INSIDE, "processes"),
        (DEEPER, "processes"),
    ],
    ids=["top", "inside", "deeper", "by name", "inside, on workers", "deeper, on workers"],
)
def test_each_plug_in_has_its_own_neighbours(run, source, backend):
    scale = "def factor():\n    from helper import K\n    return K\n"
    for folder, k in (("a", 0.5), ("b", 2)):
        write({f"{folder}/plug.py": source, f"{folder}/helper.py": f"K = {k}\n", f"{folder}/tools/scale.py": scale})
    assert errors("a/plug.py:f", "b/plug.py:f", backend=backend, jobs=2) == scaled(0.5, 2)
    assert errors("b/plug.py:f") + errors("a/plug.py:f", out="kept", report=False) == scaled(2, 0.5)
    write({"a/helper.py": "K = 0.25\n"})
    assert errors("a/plug.py:f", out="kept", report=False) == scaled(0.25)
    assert "helper" not in sys.modules


@pytest.mark.parametrize(
    "source",
    [
        "K = float(open('k.txt').read())\ndef f(members):\n    return K * members.estimates\n",
        "import sim, pathlib\nK = sim.DataFile('k.txt')\n"
        "def f(members):\n    return float(pathlib.Path(K).read_text()) * members.estimates\n",
    ],
    ids=["read on import", "declared"],
)
def test_a_plug_ins_data_is_never_stale(run, source):
    write({"plug.py": source})
    for k in (0.5, 2):
        Path("k.txt").write_text(str(k))
        assert errors("plug.py:f", out="kept", report=False) == scaled(k)


@pytest.mark.parametrize(
    "words",
    [
        "sizes=[5,9] methods=[quits.py:f]",
        "sizes=[5,9] learner=quits.py:f",
        "sizes=[5,9] noise=quits.py:f",
        "sizes=[5,9] task=quits.py:Task",
        "profile=quits.py:f",
        "study=game sizes=[5,9] preference=quits.py:f",
        "study=game sizes=[5,9] cost=quits.py:f",
        "study=claims claims=quits.py:claim games=5",
        "study=evaluate data=example metric=quits.py:f",
    ],
)
def test_a_plug_ins_exit_is_a_fault_of_the_plug_in(run, words):
    source = (
        "import sys, sim\ndef f(*_):\n    sys.exit(0)\nclass Task:\n    __init__ = f\nclaim = sim.Claim('mine', f)\n"
    )
    write({"quits.py": source})
    result = run(words)
    assert result.status in (2, 4)
    assert "SystemExit" in result.err


@pytest.mark.parametrize(
    ("key", "expected"), [("half.p=1", ["p=1", "p=2"]), ("half.p=[0,1]", ["p=0", "p=1", "p=2"]), ("power.p=1", ["p=1"])]
)
def test_a_methods_settings_go_by_its_files_name_or_its_own(run, key, expected):
    write(
        {
            "mine.py": POWER,
            "conf/method/half.yaml": "name: mine.py:power\np: 0.5\n",
            "conf/method/twice.yaml": "name: mine.py:power\np: 2\n",
        }
    )
    table = run(f"--config-dir conf sizes=[5,9] methods=[half,twice] {key} replicates=10").table
    assert list(table["method_settings"].unique()) == expected
    assert run().table.equals(table)


AWKWARD = st.sampled_from(
    ["1", "true", "NULL", "1e3", "inf", "1_0", "0.12345678901234567", "a\\", "\\'", '\\"', "a,b.py:f,c", ""]
)
TEXTS = AWKWARD | st.text("a1.\\'\", :=[]{}()é$-", max_size=8)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner), max_leaves=6
)


@settings(max_examples=400)
@given(VALUES, TEXTS.filter(bool), st.lists(TEXTS.filter(lambda text: text and "'" not in text), max_size=3))
def test_a_replay_command_gives_its_keys_again(value, outcome, features):
    keys = {"mine.p": value, "outcome": outcome, "features": features}
    assert repr(parse_overrides(shlex.split(command(keys))[1:], False).values) == repr(keys)


def test_a_command_is_quoted_for_windows_there():
    words = ["sharesim", "sizes=[1,2]", r"out=C:\runs\a", "out=C:\\my runs\\", 'p="1"']
    assert command_line(words, "win32") == r'sharesim "sizes=[1,2]" out=C:\runs\a "out=C:\my runs\\" "p=\"1\""'
