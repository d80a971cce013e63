"""A folder of an earlier release keeps its design when it is run again."""

import re
from pathlib import Path

import pytest
import yaml

from tests.release.folders import STORED, restore

PLUGIN = """
import numpy as np

def blend(members, p=0.5):
    own = np.broadcast_to(p, len(members.sizes))[:, None]
    return own * members.estimates + (1 - own) * members.estimates.mean(axis=1, keepdims=True)

def sizes(each=5):
    return list(np.broadcast_to(each, 2))
"""


def write_config(text):
    """With absolute paths, as a release wrote it."""
    Path("run/config.yaml").write_text(re.sub(r"\w+\.(py|csv)", lambda file: str(Path(file[0]).absolute()), text))


def store_as_0_3(**keys):
    restore("v0_3", "plugin")
    Path("v.py").write_text(PLUGIN)
    config = yaml.safe_load(Path("run/config.yaml").read_bytes()) | {"replicates": 200, "methods": ["local"]} | keys
    write_config(yaml.safe_dump({key: config[key] for key in config if config[key] is not None}))


def warnings_of(result):
    assert result.status == 0
    return " ".join((result.out + result.err).split())


@pytest.mark.parametrize(
    ("release", "name"), [pytest.param(*each, marks=[pytest.mark.slow] * (each[0] != "v0_3")) for each in STORED]
)
def test_a_new_spelling_is_no_change_of_design(run, release, name):
    restore(release, name)
    write_config(Path("run/config.yaml").read_text())
    assert "folder's design" not in warnings_of(run("dry_run=true"))


@pytest.mark.parametrize(
    "keys",
    [
        {"noise_variance": "uniform"},
        {"noise_variance": None, "sweep": {"noise_variance": ["constant", "uniform"]}},
        {"noise_variance": "uniform", "methods": ["fedavg"], "fedavg": {"start": 0}},
    ],
)
def test_but_a_new_value_is(run, keys):
    store_as_0_3(**keys)
    assert "folder's design" not in warnings_of(run("dry_run=true"))
    assert "folder's design" in warnings_of(run("dry_run=true noise_variance=constant"))


def test_a_list_that_a_method_was_handed_whole_is_not_swept(run):
    store_as_0_3(methods=[{"name": "v.py:blend", "p": [0.2, 0.8]}])
    assert "methods was" in warnings_of(run("dry_run=true 'methods=[{name:\"v.py:blend\",p:[0.2,0.8]}]'"))
    fresh = run("sizes=[9,20] replicates=200 'methods=[{name:\"v.py:blend\",p:[[0.2,0.8]]}]'", "fresh").table
    for _ in range(2):
        again = run()
        assert "folder's design" not in warnings_of(again)
        assert len(again.table) == 2 and list(again.table["measured"]) == list(fresh["measured"])


@pytest.mark.parametrize(
    "keys",
    [
        {"profiles": [{"name": "v.py:sizes", "each": [7, 9]}]},
        {"profile.name": "v.py:sizes", "r": None, "sweep": {"profile.each": [[7, 9]]}},
        {"profile.name": "v.py:sizes", "profile.each": [7, 9], "r": None, "sweep": {"r": [10]}},
    ],
)
def test_nor_is_one_that_a_profile_was(run, keys):
    store_as_0_3(sizes=None, **keys)
    again = run()
    assert "folder's design" not in warnings_of(again) and list(again.table["n"]) == [7, 9]
