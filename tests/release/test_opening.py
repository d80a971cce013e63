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
