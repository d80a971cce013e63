import io
import xml.etree.ElementTree as ET
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.image import imread
from openpyxl import load_workbook

import sim
from sim.report.charts import plot, save_chart
from sim.report.findings import Chart, Item, Layer
from sim.report.style import Style
from sim.report.tables import write_xlsx
from sim.studies.shared.catalogue import VOCABULARY
from sim.studies.shared.partitions import coalition_tiles


def rows_of(names):
    data = pd.DataFrame({"site": names, "x": range(len(names))})
    return Item("a", "A title", "", data, Chart("x", "", [Layer("points", "x", "site")]))


def test_a_figure_is_redrawn_for_a_papers_column(run):
    run("study=game sizes=[1,8] r=[1,10] questions=[fairness] report=false")
    assert not Path("run/report.html").exists()
    assert (
        run("redraw=run figure.width=3.3 figure.title=false figure.formats=[png,svg]", None, figures=True).status == 0
    )
    assert imread("run/figures/cost_vs_r.png").shape[1] == 990 and not list(Path("run/figures").glob("*.pdf"))
    assert ET.parse("run/figures/cost_vs_r.svg").getroot().get("width") == "237.6pt"
    figure = sim.open_run("run").plot("cost_vs_r")
    assert figure.get_suptitle() == "" and figure.axes[0].xaxis.label.get_fontsize() == 8


def test_names_stay_apart_and_stay_text(tmp_path):
    long = "Royal Infirmary of the North {} Trust and University Teaching Hospitals"
    item, notes = (
        rows_of([long.format("East"), long.format("West"), "$\\frac$ --><script>", "\ufffe\x00\U00013000"]),
        [],
    )
    with matplotlib.rc_context({"axes.formatter.use_mathtext": True}):
        figure = plot(item, Style(), VOCABULARY, None, {})
        figure.savefig(io.BytesIO())
        save_chart(item, Style(formats=("svg",)), VOCABULARY, tmp_path / "a", notes)
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert (
        "East" in labels[0]
        and "West" in labels[1]
        and all(label.get_parse_math() for label in figure.axes[0].get_xticklabels())
    )
    assert (
        not [node for node in ET.parse(tmp_path / "a.svg").iter() if "script" in node.tag] and "font lacks" in notes[0]
    )
    write_xlsx({"sites": item.data}, tmp_path / "a.xlsx")
    assert load_workbook(tmp_path / "a.xlsx").active["A5"].value.startswith("\\ufffe\\x00")


def test_no_two_coalitions_share_a_colour():
    data = coalition_tiles([1] * 40, [(k, k + 1) for k in range(0, 40, 2)]).assign(at="")
    figure = plot(
        Item("a", "", "", data, Chart("", "", [Layer("tiles", "at", "player", "coalition")])),
        Style(),
        VOCABULARY,
        None,
        {},
    )
    assert len({handle.get_facecolor() for handle in figure.legends[0].legend_handles}) == 20


def test_captions_are_true_of_their_data():
    assert (
        "nowhere (mean estimation)" in sim.run(experiment="error_vs_size", r=0.01, sizes=[8, 320], replicates=100).text
    )
    ridge = sim.run(sizes=[8, 20], task="regression", learner="ridge", replicates=100)
    assert "No closed form" in ridge.findings.items[1].caption and "agree" not in ridge.findings.items[1].caption


def test_what_the_headline_cites_is_on_the_page_and_the_terminal_fits(run):
    result = run("-m r=range(1,100) sizes=[5,6,7] replicates=1000 tolerance=0.1")
    page, rows = Path("run/report.html").read_text(encoding="utf-8"), pd.read_csv("run/figures/rows.csv")
    assert (
        len(rows) < len(result.table)
        and abs(rows["z"][0]) == result.summary["largest_z"]
        and f"{rows['z'][0]:.6g}" in page
    )
    result = run("study=game profile.players=60 r=[30,40] questions=[optimum,partition]", "large")
    assert "would go alone" in result.out and pd.read_csv("large/figures/members.csv")["size"].sum() == 4 * 60
    assert max(len(line) for line in result.out.splitlines() if line.startswith(" ")) <= 100
