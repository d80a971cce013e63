"""No record can be read back from a run's files."""

import base64
import contextlib
import gzip
import io
import re
import sqlite3
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest

import sim
from sim.sites.data.layout import make_layout
from sim.sites.data.records import gather
from sim.sites.heldout import scores
from tests.sites.test_misleading_data import stays, visits

STUDIES = {
    "advise": "study=advise features=[lab,ward] replicates=2",
    "evaluate": "study=evaluate splits=2 methods=[local,uniform]",
}
RECORDS = stays(rows=120).assign(ward=["med", "surg"] * 60)


def small_sites():
    """Each has under five usable people, and would change how the table is read if it had a say."""
    plain = RECORDS.head(4).assign(site="Tiny")
    yield plain
    yield plain.head(2).assign(stay=[-999, 5e6], lab=["high", "1,5"], ward=["MED", "med."])
    yield pd.concat([plain] * 9).assign(stay=[1, 2, 3] + [None] * 33, ward="other")


@pytest.mark.parametrize("study", STUDIES)
def test_the_records_of_a_small_site_change_no_byte(run, study):
    written = set()
    for k, small in enumerate(small_sites()):
        pd.concat([small, RECORDS]).to_csv("records.csv", index=False)
        result = run(f"{STUDIES[study]} data=records.csv site=site outcome=stay report=false", out=f"run{k}")
        assert "'Tiny'" in result.out
        written.add(tuple((result.folder / name).read_bytes() for name in ("results.csv", "summary.json")))
    assert len(written) == 1


def test_a_site_is_as_large_as_its_people_or_its_n():
    frame = visits()
    frame = frame[(frame["site"] != "A") | frame["patient"].isin(["P0", "P1"])]
    assert gather(frame, make_layout("site", "sbp", min_size=5)).rows.small == ["A"]
    counts = pd.DataFrame({"site": list("ABCD"), "n": [4, 5, 30, 50], "k": [1, 2, 9, 4]})
    records = gather(counts, make_layout("site", summary={"n": "n", "events": "k"}, min_size=5))
    assert (records.rows.small, records.rows.names, records.rows.left_out) == (["A"], list("BCD"), {})


def contents(raw):
    """These bytes, and whatever is packed in them."""
    yield raw
    if zipfile.is_zipfile(io.BytesIO(raw)):
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            for name in archive.namelist():
                yield from contents(archive.read(name))
    for unpack in (gzip.decompress, zlib.decompress):
        with contextlib.suppress(OSError, EOFError, zlib.error):
            yield from contents(unpack(raw)) if raw else ()
    for packed in re.findall(rb"[A-Za-z0-9+/]{40,}={0,2}", raw):
        with contextlib.suppress(ValueError):
            yield from contents(base64.b64decode(packed))


def is_in(raw, needles):
    return any(needle in part for part in contents(raw) for needle in needles)


def test_the_search_sees_through_packing():
    book = io.BytesIO()
    pd.DataFrame({"a": ["Quokka"]}).to_excel(book)
    assert is_in(b"<a href='" + base64.b64encode(gzip.compress(book.getvalue())) + b"'>", [b"Quokka"])


@pytest.mark.parametrize("study", STUDIES)
def test_an_odd_value_or_category_reaches_the_terminal_and_no_file(run, study):
    frame = RECORDS.copy()
    frame.loc[3, "stay"], frame.loc[40, "lab"] = 18746.31, -9998.0
    frame.loc[[70, 100], "ward"] = "Quokka", "Quokka."
    frame.to_csv("records.csv", index=False)
    result = run(f"{STUDIES[study]} data=records.csv site=site outcome=stay")
    texts = ["18746.31", "-9998 ", "-9998]", "Quokka"]
    assert all(text in result.out for text in texts)
    needles = [
        *(text.encode(codec) for text in texts for codec in ("utf-8", "utf-32-le")),
        np.float64(18746.31).tobytes(),
    ]
    files = [path for path in result.folder.rglob("*") if path.is_file()]
    assert {"report.html", "results.xlsx"} <= {path.name for path in files}
    assert [path.name for path in files if is_in(path.read_bytes(), needles)] == []


@pytest.mark.parametrize("key", ["features", "adjust"])
def test_no_slope_rests_on_a_few_people(key):
    def advise(frame):
        keys = {"study": "advise", "site": "site", "outcome": "stay", "replicates": 2, key: ["flag"]}
        return sim.run(keys, data=frame).table

    with pytest.raises(sim.InputError, match="'flag' sets under 5 people apart"):
        advise(RECORDS.assign(flag=1 * (RECORDS.index < 4)))
    frame = RECORDS.assign(flag=RECORDS["ward"].where(RECORDS.index > 0, "rare"))
    assert advise(frame).equals(advise(frame[1:]))


def test_the_store_holds_no_loss_of_a_single_split(run, monkeypatch):
    computed = []
    score = scores._score
    monkeypatch.setattr(scores, "_score", lambda *given: computed.append(score(*given)) or computed[-1])
    RECORDS.to_csv("records.csv", index=False)
    words = f"{STUDIES['evaluate']} data=records.csv site=site outcome=stay metric=sklearn.metrics.max_error jobs=1"
    first = run(words)
    with contextlib.closing(sqlite3.connect(first.folder / "chunks.sqlite")) as store:
        stored = np.frombuffer(b"".join(data for (data,) in store.execute("SELECT data FROM moments")), np.uint64)
    losses = np.concatenate([each.methods.ravel() for each in computed])
    assert len(stored) > len(losses) and not np.isin(losses.view(np.uint64) >> 24, stored >> 24).any()
    table = first.table
    computed.clear()
    assert run(words).table.equals(table) and len(computed) == 1
