import os
import re
import shutil
import subprocess

import pytest

from sim.montecarlo.measuring import Measurer

PROBE = """<script>addEventListener("load", () => {
  document.title = "drawn " + [...document.images].filter(image => image.naturalWidth > 0).length;
});</script>"""


def open_in_chromium(page, folder):
    """The number of images that were drawn, and the console's lines."""
    folder.mkdir()
    (folder / "alone.html").write_text(page + PROBE, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    flags += "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={folder}/profile", (folder / "alone.html").as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    console = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
    return int(re.search(r"<title>drawn (\d+)", done.stdout)[1]), console


@pytest.mark.slow
def test_the_papers_report(run, tmp_path, monkeypatch):
    result = run("experiment=paper")
    assert "printed numbers and answers match ours" in result.out
    table = result.table
    assert result.status == 0 and set(table["status"]) == {"done"} and table["recipe"].nunique() == 16
    assert set(table["kind"]) == {"reproduces printed numbers", "illustrates a statement", "beyond the papers"}
    monkeypatch.delattr(Measurer, "summaries")
    assert run("redraw=run", None, figures=True).status == 0
    page, figures = (result.folder / "report.html").read_text(encoding="utf-8"), result.folder / "figures"
    assert all((figures / f"{name}.csv").exists() for name in table["item"])
    assert page.count('Made by <code class="command">sharesim experiment=') == len(table)
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    if shutil.which("chromium") is None:
        pytest.skip("there is no chromium")
    pictures = len(list(figures.glob("*.png")))
    assert pictures >= 13 and open_in_chromium(page, tmp_path / "good") == (pictures, [])
    # The first figure is there twice: for a phone, and for a wide screen.
    spoilt = page.replace("png;base64,", "png;base64,x", 2) + "<script>undefinedName()</script>"
    drawn, console = open_in_chromium(spoilt, tmp_path / "spoilt")
    assert drawn == pictures - 1 and console


def test_a_table_without_a_chart_stands_in_the_page(run):
    page = (run("experiment=cost_table").folder / "report.html").read_text(encoding="utf-8")
    assert page.count("<table") >= 2 and "0.907407" in page
