import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import sim
from tests.release.folders import STORED, restore


@pytest.mark.parametrize(("release", "name"), STORED)
def test_every_stored_folder_opens_whole_and_redraws_as_it_was(run, release, name):
    restore(release, name)
    stored = sim.open_run("run")
    assert len(stored.table)
    assert run("redraw=run", None).status == 0
    redrawn = sim.open_run("run")
    assert redrawn.table.equals(stored.table)
    assert (redrawn.text, redrawn.summary, redrawn.figures) == (stored.text, stored.summary, stored.figures)


@pytest.mark.parametrize("name", ["validate", "game", "measured"])
@pytest.mark.parametrize("release", ["v0_1", "v0_2", "v0_3"])
def test_an_unfinished_folder_is_read_from_its_store_and_left_as_it_is(run, release, name):
    restore(release, name)
    finished = sim.load("run")
    record = json.loads(Path("run/run.json").read_bytes())
    Path("run/run.json").write_text(json.dumps(record | {"finished": False}))
    store = Path("run/chunks.sqlite").read_bytes()
    unfinished = sim.load("run")[finished.columns].astype(finished.dtypes)
    pd.testing.assert_frame_equal(unfinished, finished, rtol=1e-10)
    assert Path("run/chunks.sqlite").read_bytes() == store


def test_an_estimators_error_is_wiped_from_an_earlier_store(run):
    restore("v0_3", "game")
    with closing(sqlite3.connect("run/chunks.sqlite")) as store, store:
        store.execute("INSERT INTO answers VALUES ('key/0/failure', '\"unknown category Smith\"')")
    assert run().status == 0
    assert b"Smith" not in Path("run/chunks.sqlite").read_bytes()
