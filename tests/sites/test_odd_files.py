"""Ordinary files that must not be misread in silence."""

import bz2
import gzip
import re
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook

import sim
from sim.report.tables import csv_text, read_csv, write_xlsx

ROWS = [(h, y) for h, values in {"A": (4, 5, 6), "B": (7, 8, 9), "C": (2, 3, 7)}.items() for y in values]
BASE = "h,y\n" + "".join(f"{h},{y}\n" for h, y in ROWS)
EVENTS = {"n": "n", "events": "k"}
SUMMARY = "h,n,mean,sd\nN,12,5.1,2.9\nS,45,6.4,3.1\nE,8,4.2,2.5\nW,150,5.8,3.0\nH,23,7.3,3.4\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **keys):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return sim.estimate(tmp_path / name, **{"site": "h", "outcome": None if "summary" in keys else "y"} | keys)

    return read


def priced(form):
    return "h,y\n" + "".join(f'{h},"{form.format(1000 * y)}"\n' for h, y in ROWS)


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (BASE + "NA,12\n", {"missing": ["h:NA"]}),
        (BASE + "#N/A,12\n", {}),
        *((priced(form), {}) for form in ("${:,.2f}", "{} €", "({:,.2f} £)", "{}%", "{} mg/dl")),
        (gzip.compress(BASE.encode()), {"name": "a.csv.gz"}),
        (bz2.compress(BASE.encode()), {"name": "a.CSV.bz2"}),
        (BASE.replace("A", "東京").encode("shift_jis"), {"encoding": "shift_jis"}),
    ],
    ids=range(10),
)
def test_these_give_the_clean_files_r(read, content, keys):
    assert read(content, **keys).r == pytest.approx(0.9)


@pytest.mark.parametrize("cell", ["($1,200.50)", "$(1,200.50)", "(1,200.50 $)", "-$1,200.50"])
def test_a_bracketed_amount_is_negative(read, cell):
    assert read(priced("${:.2f}") + f'A,"{cell}"\n').r == read(priced("{:.2f}") + "A,-1200.5\n").r


def test_parquet_without_pyarrow_says_how_to_install_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(sim.InputError, match=re.escape("pip install '.[parquet]'")):
        read("", "a.parquet")


@pytest.mark.parametrize(
    ("extra", "warning"),
    [
        ("C,-999999\n", "missing=[-999999]"),
        ("C,-998\nB,-999\n", "missing=[-998]"),
        ("C,8888\n", "missing=[8888]"),
        ("1,3\n1.0,4\n", "look alike"),
        ("C.,3\n", "look alike"),
        ("NA,12\n", "missing=[h:NA]"),
    ],
)
def test_these_warn(read, extra, warning):
    assert warning in " ".join(read(BASE + extra).warnings) and len(read(BASE).warnings) == 1


def test_a_stray_stop_in_a_category_warns(read):
    content = "h,ward,y\n" + "".join(f"{'ABC'[k % 3]},{('med', 'surg')[k % 2]},{k * k % 11}\n" for k in range(30))
    clean, typed = (" ".join(read(text, adjust=["ward"]).warnings) for text in (content, content + "A,med.,4\n"))
    assert "look alike" not in clean and "different categories: 'med' and 'med.'" in typed


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        (SUMMARY + "Everyone here,238,5.97,3.09\n", {"summary": ["n", "mean", "sd"]}, "row of totals"),
        ("h,n,k\nx,30,5\na,10,2\nb,20,3\n", {"summary": {"n": "n", "events": "k"}}, "row of totals"),
        (SUMMARY.replace("sd", "se"), {"summary": ["n", "mean", "se"]}, "summary={n:n,mean:mean,se:se}"),
        (SUMMARY.replace("sd", "Std. Error"), {"summary": ["n", "mean", "Std. Error"]}, "looks like a standard error"),
        (priced("${}").replace("$4", "€4"), {}, "units are mixed"),
        (BASE.replace("4", "4%"), {}, "units are mixed"),
        *((BASE + f"C,{text}\n", {}, "censored") for text in ("> 89", "<0.5", "90+", "≥ 90")),
        (BASE, {"missing": ["age:-9"]}, "not among those in use"),
        (BASE, {"encoding": "klingon"}, "encoding must be"),
        ("h,n,k\na,9,1\nb,20,3\nSubtotal North,29,4\nc,5,1\n", {"summary": EVENTS}, "'Subtotal North' looks like"),
        ("h,n,k\na,9,1\nb,20,3\nNorth,29,4\nc,5,1\nd,7,2\nSouth,12,3\n", {"summary": EVENTS}, "'North' looks like"),
        ("h,n,k\nNorth,29,4\na,9,1\nb,20,3\nSouth,12,3\nc,5,1\nd,7,2\n", {"summary": EVENTS}, "'South' looks like"),
        ("h,n,k\na,9,0\nb,20,0\n", {"summary": EVENTS}, "no site has an event"),
        (SUMMARY, {"summary": ["mean", "sd", "n"]}, "'mean' seems out of place"),
        (SUMMARY, {"summary": ["n", "sd", "mean"]}, "'sd' seems out of place"),
        ("h,y\na,0\na,1\nb,9\nb,1\n", {}, "missing=[9]"),
        (
            "h,r,l,u\na,0.8,0.06,1.07\nb,1,0.5,2\n",
            {"summary": {"ratio": "r", "low": "l", "high": "u"}},
            "'a' is 0.8; that is far",
        ),
    ],
    ids=range(20),
)
def test_these_are_refused_with_their_cause(read, content, keys, message):
    with pytest.raises(sim.InputError, match=re.escape(message)):
        read(content, **keys)


def test_real_sites_that_happen_to_add_up_pass_and_standard_errors_give_the_same_r(read):
    assert read("h,n,mean,sd\na,10,5.1,2\nb,20,6.4,2\nc,30,4.2,2\n", summary=["n", "mean", "sd"]).sites == 3
    rows = [line.split(",") for line in SUMMARY.splitlines()[1:]]
    text = "h,n,m,s\n" + "".join(f"{h},{n},{m},{float(sd) / int(n) ** 0.5}\n" for h, n, m, sd in rows)
    assert round(read(text, summary={"n": "n", "mean": "m", "se": "s"}).r, 1) == 20.9


def test_every_file_of_a_folder_is_read_or_named(tmp_path):
    for site in "ABC":
        (tmp_path / f"{site}.csv").write_text("y\n" + "".join(f"{y}\n" for h, y in ROWS if h == site))
    (tmp_path / "notes.md").touch()
    assert "notes.md" in " ".join(sim.estimate(tmp_path, outcome="y").warnings)
    (tmp_path / "C.csv").rename(tmp_path / "C.xls")
    with pytest.raises(sim.InputError, match=r"C\.xls"):
        sim.estimate(tmp_path, outcome="y")


def test_a_workbooks_merged_cells_and_formulas(read, tmp_path):
    book = Workbook()
    for row in [("h", "y"), *ROWS]:
        book.active.append(row)
    for top in (2, 5, 8):
        book.active.merge_cells(f"A{top}:A{top + 2}")
    book.save(tmp_path / "a.xlsx")
    assert read(None, "a.xlsx").r == pytest.approx(0.9)
    book.active.append(('=IF(C1="","",C1)', 12))
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(sim.InputError, match=r"row 11.*never computed"):
        read(None, "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as saved:
        for name in source.namelist():
            saved.writestr(name, source.read(name).replace(b'<c r="A11">', b'<c r="A11" t="str">'))
    assert read(None, "b.xlsx").left_out == {"the site is missing": 1}


def test_every_name_is_text_in_a_written_workbook(tmp_path):
    names = ["007", "=1+1", "#N/A", " a ", "TRUE", "http://example.org"]
    write_xlsx({"a": pd.DataFrame({"=x": names, "y": [1.5, np.nan, np.inf, 2, 3, 4]})}, tmp_path / "a.xlsx")
    texts, numbers = load_workbook(tmp_path / "a.xlsx")["a"].columns
    assert [(cell.value, cell.data_type) for cell in texts] == [(name, "s") for name in ["=x", *names]]
    assert [cell.value for cell in numbers] == ["y", 1.5, None, "inf", 2, 3, 4]


def test_a_formula_that_was_saved_as_0_is_refused(read, tmp_path):
    frame = pd.DataFrame(ROWS, columns=["h", "x"]).assign(y=[f"=B{row + 2}*2" for row in range(len(ROWS))])
    frame.to_excel(tmp_path / "b.xlsx", index=False, engine="openpyxl")
    # XlsxWriter saves a formula so.
    with zipfile.ZipFile(tmp_path / "b.xlsx") as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as saved:
        for name in source.namelist():
            saved.writestr(name, re.sub(rb"</f><v( ?/|></v)>", b"</f><v>0</v>", source.read(name)))
    assert pd.read_excel(tmp_path / "a.xlsx")["y"].eq(0).all()
    with pytest.raises(sim.InputError, match="column 'y', which was never computed"):
        read(None, "a.xlsx")
    assert read(None, "a.xlsx", outcome="x").r == pytest.approx(0.9)


@pytest.mark.parametrize("name", ["A\rZ", "A\r\nZ", 'A"\r"Z'])
def test_a_carriage_return_in_a_name_does_not_split_its_row(read, name):
    frame = pd.DataFrame(ROWS, columns=["h", "y"]).replace("A", name)
    assert read_csv(csv_text(frame).encode(), ["h"]).equals(frame)
    for text in (csv_text(frame), frame.to_csv(index=False, lineterminator="\n")):
        found = read(text)
        assert (found.sites, found.left_out, found.r) == (3, {}, pytest.approx(0.9))


FOREST = pd.DataFrame({"h": list("abcd"), "b": [-0.9, -0.1, -1.4, 0.3], "se": [0.2, 0.1, 0.5, 0.3]})
SIGMA2 = sim.estimate(FOREST, "h", summary={"estimate": "b", "se": "se"}).sigma2


@pytest.mark.parametrize(
    "name", ["Summary", "Total (95% CI)", "Pooled OR", "RE Model", "Random-effects model", "Overall, DL (I² = 3%)"]
)
def test_a_pooled_row_is_refused_and_a_site_of_a_like_name_is_not(name):
    def with_row(name):
        frame = pd.concat([FOREST, pd.DataFrame({"h": [name], "b": -0.45, "se": 0.35})])
        return sim.estimate(frame, "h", summary={"estimate": "b", "se": "se"})

    with pytest.raises(sim.InputError, match=re.escape(name)):
        with_row(name)
    assert with_row("Total Care Clinic").sites == with_row("Overall 1998").sites == with_row("IV").sites == 5


@pytest.mark.parametrize(("low", "high"), [("lower 90% CI", "upper 90% CI"), ("lo90", "hi90"), ("5 %", "95 %")])
def test_intervals_at_another_level(low, high):
    half = 1.6448536269514722 * FOREST["se"]
    frame = FOREST.assign(**{low: FOREST["b"] - half, high: FOREST["b"] + half})
    roles = {"estimate": "b", "low": low, "high": high}
    with pytest.raises(sim.InputError, match=f"'{low}'.*level:0.9"):
        sim.estimate(frame, "h", summary=roles)
    assert sim.estimate(frame, "h", summary=roles | {"level": 0.9}).sigma2 == pytest.approx(SIGMA2)


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("form", ["[{1}; {2}]", "({1}, {2})", "{1} to {2}", "{1}-{2}", "{1} – {2}", "{0} ({1}–{2})"])
def test_intervals_in_one_column(form, mark):
    ends = FOREST["b"].to_numpy()[:, None] + 1.959964 * np.outer(FOREST["se"], [0, -1, 1])
    cells = [form.format(*(f"{end:.6f}" for end in row)).replace(".", mark) for row in ends]
    roles = {"estimate": "ci" if "{0}" in form else "b", "low": "ci", "high": "ci"}
    assert sim.estimate(FOREST.assign(ci=cells), "h", summary=roles).sigma2 == pytest.approx(SIGMA2, rel=1e-4)


def test_a_site_with_no_standard_deviation_is_left_out_and_named(read):
    clean, found = (read(SUMMARY + extra, summary=["n", "mean", "sd"]) for extra in ("", "Q,20,9,NA\n"))
    assert found.sigma2 == clean.sigma2
    assert "no row is usable at 'Q'" in " ".join(found.warnings)
