import pandas as pd
import pytest
from openpyxl import Workbook

import sim
from sim.support.tables import columns, files

ROWS = [("Zürich", 1.5), ("Zürich", 1250.25), ("NA", 3), ("NA", 4.75), ("007", -9), ("007", 7.5), ("7", 2), ("7", 0.5)]
FRAME = pd.DataFrame(ROWS, columns=["hospital", "stay"])
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def read(tmp_path):
    def read(content, name="visits.csv", **keys):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return sim.estimate(tmp_path / name, **{"site": "hospital", "outcome": "stay"} | keys)

    return read


def numbers(found):
    return found.sites, found.rows_used, found.mu_e, found.sigma2


EXPECTED = numbers(sim.estimate(FRAME, "hospital", "stay"))
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "grouped": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "quoted groups": CLEAN.replace("1250.25", '"1,250.25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Stay, by hospital; 2024\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "header's case": CLEAN.replace("hospital,stay", " Hospital , STAY "),
    "repeated header": CLEAN + "hospital,stay\n",
    "spaces in a name": CLEAN.replace("Zürich", "\u00a0Zu\u0308rich\u200b ", 1),
    "missing outcomes": CLEAN + "".join(f"NA,{gap}\n" for gap in ("", "NA", "n/a", "NaN", "null", "?", ".", "#N/A")),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(read, name):
    assert numbers(read(SAVED[name])) == EXPECTED and EXPECTED[:2] == (4, 8)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_thick_with_accents_are_decoded_rightly(tmp_path, encoding):
    (tmp_path / "s.csv").write_bytes("s,y\nÉÉÉ,1\nÉÉÉ,2\n€ÖÄÜ,3\n€ÖÄÜ,4\n".encode(encoding))
    assert set(files.read_file(tmp_path / "s.csv", columns.Wanted(["s"]), files.FileFormat()).cells["s"]) == {
        "ÉÉÉ",
        "€ÖÄÜ",
    }


def test_other_containers(read, tmp_path):
    assert numbers(read(FRAME.to_parquet(), "visits.parquet")) == EXPECTED
    assert numbers(read(CLEAN.partition("\n")[2], columns=["hospital", "stay"])) == EXPECTED
    book = Workbook()
    for row in [("A title",), (), ("Hospital", "Stay"), *ROWS]:
        book.active.append(row)
    book.active["A8"].value, book.active["A8"].number_format = 7, "000"
    book.create_sheet("Notes", 0).append(["nothing here"])
    book.save(tmp_path / "visits.xlsx")
    assert numbers(sim.estimate(tmp_path / "visits.xlsx", "hospital", "stay")) == EXPECTED
    (tmp_path / "each").mkdir()
    for k, (_, rows) in enumerate(FRAME.groupby("hospital", sort=False)):
        (tmp_path / "each" / f"{k}.csv").write_text(
            "stay\n" + "".join(f"{y}\n".replace(".", ",") for y in rows["stay"])
        )
    assert numbers(sim.estimate(tmp_path / "each", outcome="stay")) == EXPECTED


def test_rows_left_out_are_counted_by_reason(read):
    found = read(CLEAN + ",5\nNA,-99\nNA,unknown\nSource: records\n", missing=[-99, "unknown"])
    assert found.left_out == {"the row has too few fields": 1, "the site is missing": 1, "stay is missing": 2}


def test_a_missing_code_for_the_outcome_spares_the_features():
    frame = pd.DataFrame({"s": list("ab") * 10, "x": [0, 0, 1, 1] * 5, "y": [k * k % 11 for k in range(20)]})
    assert sim.estimate(frame, "s", "y", features=["x"], missing=[0]).left_out == {"y is missing": 2}


def test_an_ambiguous_mark_is_settled_by_a_key(read):
    text = "hospital\tstay\na\t1,250\na\t980\nb\t2,100\nb\t700\n"
    with pytest.raises(ValueError, match=r"row 2, has '1,250'.*decimal="):
        read(text)
    assert read(text, decimal=".").mu_e != read(text, decimal=",").mu_e


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("stay", "days"), "no column 'stay'. Its columns are 'hospital', 'days'"),
        (CLEAN.replace("4.75", "five"), "row 5, has 'five' in column 'stay', which is not a number"),
        (CLEAN.replace("4.75", "1e999"), "row 5.*infinite"),
        (CLEAN.replace("4.75", "4,75"), "row 5, has 3 fields"),
        (CLEAN.replace("4.75", '"4,75"'), "points and commas are mixed"),
        (CLEAN.replace("NA,3", '"NA,3'), "row 4.*quote"),
        (CLEAN + "Total,9\n", "row of totals"),
        (CLEAN.replace("stay", "stay,stay"), "2 columns called 'stay'"),
        ("hospital,stay\na,1\na,2\na,4\n", "a single site"),
        ("hospital,stay\na,0.1\na,0.1\na,0.1\nb,0.7\nb,0.7\nc,2\n", "no variation within sites"),
        ("hospital,stay\na,1\nb,2\nc,4\n", "every site has one row"),
        ("hospital,stay\n", "no rows"),
        ("", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_table_gets_its_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_missing_or_oversized_file_is_refused(read, monkeypatch):
    with pytest.raises(ValueError, match="there is no file"):
        sim.estimate("nowhere.csv", "a", "b")
    for module, limit, message in ((columns, "MAX_ROWS", "rows, which is the limit"), (files, "MAX_BYTES", "MB")):
        monkeypatch.setattr(module, limit, 5)
        with pytest.raises(ValueError, match=message):
            read(CLEAN)
