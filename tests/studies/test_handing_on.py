"""A folder tops up after it has been moved and its plug-ins are gone."""

import shutil
from pathlib import Path

import pytest

import sim
from tests.helpers import same_bits

FILES = {
    "work/code/mine.py": """
from pathlib import Path

Path("ran").touch()

def blend(members, lam=1.0):
    from helper import shared
    return (members.estimates + lam * shared(members)) / (1 + lam)
""",
    "work/code/helper.py": "def shared(members):\n    return members.estimates.mean(axis=1, keepdims=True)\n",
    "work/conf/method/gentle.yaml": "name: ../../code/mine.py:blend\nlam: 0.5\n",
}
SMALL = "sizes=[10,20] r=10 report=false"


@pytest.fixture(autouse=True)
def files(run):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    "words", ["methods=[work/code/mine.py:blend]", "--config-dir work/conf methods=[gentle] gentle.lam=[1,2]"]
)
def test_a_moved_folder_tops_up_from_its_copies(run, words):
    expected = run(f"{SMALL} {words} replicates=3000", "fresh").table
    run(f"{SMALL} {words} replicates=1000", "first")
    shutil.rmtree("work")
    for before, after, replicates in (("first", "second", 2000), ("second", "third", 3000)):
        Path(before).rename(after)
        topped = run(f"replicates={replicates} report=false", after)
        assert topped.status == 0
        assert "Warning" not in topped.out
    assert same_bits(topped.table, expected)


def test_a_saved_run_has_its_copies_and_opening_never_runs_them(run):
    sim.run(sizes=[10, 20], methods=["work/code/mine.py:blend"], replicates=500, report=False).save("saved")
    shutil.rmtree("work")
    Path("ran").unlink()
    sim.open_run("saved").save("again")
    assert len(sim.load("again")) == 2
    assert run("redraw=again", None).status == 0
    assert not Path("ran").exists()
    assert run("replicates=600", "again").status == 0


def test_an_original_that_is_still_there_is_the_one_that_counts(run):
    first = run(f"{SMALL} methods=[work/code/mine.py:blend] replicates=500").table
    Path("work/code/helper.py").write_text("def shared(members):\n    return 0\n")
    assert not same_bits(run("report=false").table, first)
    assert Path("run/sources/helper.py").read_text().endswith("return 0\n")
    assert Path("run/replaced/1/sources/helper.py").read_text() == FILES["work/code/helper.py"]
