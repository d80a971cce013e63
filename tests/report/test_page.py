import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import sim
from sim.claims.published import published
from sim.montecarlo.measuring import Measurer
from sim.report.findings import Findings, Item
from sim.report.page import render
from sim.studies.exhibit import printed
from sim.support.lists import full_lists, keeping_full_lists, names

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
    assert result.status == 0 and set(table["status"]) == {"done"} and table["recipe"].nunique() == 17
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


def test_each_printed_error_comes_with_a_setting_that_gives_it():
    rows = sim.run(experiment="stability_tables", replicates=100).data("errors")
    assert len(rows) == 60 and rows["matches"].all()
    for row in rows.to_dict("records"):
        sizes, spread = json.loads(row["sizes"]), json.loads(row["σ²"])
        task = {"name": "regression", "variances": spread} if row["task"] == "regression" else "mean"
        name, _, given = row["weights"].partition(" = ")
        player = row["player"]
        if not given:
            error = sim.Game(sizes, row["r"], task=task, method=row["method"]).errors("grand")[player]
        else:
            own, given = np.eye(len(sizes))[player], np.array(json.loads(given))
            weights = given if name == "v" else given * own + (1 - given) * np.array(sizes) / sum(sizes)
            alone = sim.Game(sizes, row["r"], task=task).errors("local")
            error = weights**2 @ alone + np.sum(spread) * np.sum((weights - own) ** 2)
        assert error == pytest.approx(row["printed"], rel=1e-5)


def test_the_authors_games_of_three_players_are_reproduced_and_a_misprint_is_caught(monkeypatch):
    found = sim.run(experiment="three_players")
    assert "all 70 printed prices of anarchy, of which 12 are above 1" in found.text
    misprinted = published()
    del misprinted["three_players"]["above_one"]["weighted"][0]
    monkeypatch.setattr(printed, "published", lambda: misprinted)
    with pytest.warns(UserWarning, match="DISAGREEMENT"):
        assert "69 of the 70" in sim.run(experiment="three_players").text


def test_a_reading_of_ours_is_not_laid_at_the_papers_door(run):
    result = run("study=claims claims=[anarchy.small_literal,optimal.swap] games=5")
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    lead = re.search('<div class="lead">(.*?)</div>', page, re.S)[1]
    assert "1 did not, as expected" in lead and "cover the mean task only" in lead
    assert "is our own reading or conjecture, and shows no error in a paper" in lead
    assert "The threshold r is ours" in page and "refuting it shows no error in a paper" in page
    assert "known to be false" not in page and 'class="marked"' not in page


def test_the_closest_approach_is_as_close_as_the_claims_own_example(run):
    result = run("study=claims claims=[anarchy.coarse_two,anarchy.core_three_halves] games=1")
    assert list(result.table["closest"]) == ["1.995011 of 2", "1.499999 of 1.5"]
    assert "1,000,000 × 1 and" in (result.folder / "figures" / "closest_games.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("sigma2", [0.5, [0, 0.5]])
def test_a_strategys_text_says_what_the_game_is(sigma2):
    text = sim.run(study="strategy", sizes=[5, 4], actions=[4, 5], effort=0.01, mu_e=3, sigma2=sigma2).text
    assert "2 players federate in one coalition" in text and "how many records to collect" in text
    assert "expected error plus its effort, which is 0.01 for each record" in text
    assert "μ_e = 3" in text and re.search(r"σ² = (0 or )?0\.5\.", text)
    assert "“The given choice” is the one in the run's settings: sizes [5, 4]" in text


def test_a_games_lead_says_whether_its_optimum_would_last():
    def lead(r):
        return sim.run(study="game", sizes=[1, 8, 15], r=r).text.splitlines()[0]

    assert "against learning alone, but is not stable" in lead(10)
    assert "not stable" not in lead(100)


def test_a_list_in_full_is_labelled_and_a_compressed_file_is_announced(tmp_path):
    with keeping_full_lists():
        harmed, members = names(range(20), 2), names(range(30, 50), 2)
        lists = full_lists()
    rows = pd.DataFrame({"coalition": ["first"], "members": [members]})
    findings = Findings("Run", [f"Most gain. It harms {harmed}. That is all."], pd.DataFrame({"x": range(30_000)}))
    findings.items = [Item("who", "Who is with whom", "", rows)]
    findings.full_lists = lists
    (tmp_path / "figures").mkdir()
    rows.to_csv(tmp_path / "figures" / "who.csv")
    findings.table.to_csv(tmp_path / "results.csv")
    page, _ = render(findings, tmp_path, tmp_path / "results.csv")
    assert re.findall("<dt>(.*?)</dt>", page) == ["It harms ….", "Who is with whom: members, in the row of first"]
    assert "Save the whole table</a> (a .csv.gz file" in page and "Save the data</a>." in page
