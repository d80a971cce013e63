"""Stored folders of study=evaluate run again and top up."""

import itertools
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from sim.montecarlo.sampling.streams import stream
from sim.sites.heldout import cohort, split
from tests.release.folders import restore
from tests.release.v0_2.calls import RUNS


def assert_close(table, stored):
    """The fits' last digits depend on the processor."""
    pd.testing.assert_frame_equal(table[stored.columns], stored, rtol=1e-7, check_dtype=False)


@pytest.mark.parametrize(("release", "name"), [("v0_2", "evaluate"), ("v0_2", "plugin_metric"), ("v0_3", "evaluate")])
def test_a_stored_folder_tops_up_to_a_fresh_runs_numbers(run, release, name):
    restore(release, name)
    topped_up = run("splits=4")
    # The stored config of the other names its plug-in by another path, and so is another design.
    assert "computed afresh" in topped_up.out or name == "plugin_metric"
    assert_close(topped_up.table, run("experiment=run/config.yaml", "fresh").table)


def test_a_folder_of_0_3_repeats_and_loses_its_plain_scores(run):
    restore("v0_3", "evaluate")
    stored = sim.load("run")
    with closing(sqlite3.connect("run/chunks.sqlite")) as store:
        (scores,) = store.execute("SELECT data FROM moments").fetchone()
    assert_close(run().table, stored)
    assert scores[:32] not in Path("run/chunks.sqlite").read_bytes()


def rows_of_0_2(records, test_share, seed, number):
    """All sites were split from one stream, so that a site's rows depended on the sites before it."""
    rng = stream(seed, 0, number)
    shuffled = [rng.permutation(np.arange(start, stop)) for start, stop in itertools.pairwise(records.edges)]
    tested = cohort.tested_people(records, test_share)
    return [cohort.SiteRows(own[count:], own[:count]) for own, count in zip(shuffled, tested, strict=True)]


@pytest.mark.parametrize("name", ["evaluate", "plugin_metric"])
def test_only_the_splits_have_changed_since_0_2(run, monkeypatch, name):
    restore("v0_2", name)
    monkeypatch.setattr(split, "draw_rows", rows_of_0_2)
    assert_close(run(RUNS[name], "fresh").table, sim.load("run"))
