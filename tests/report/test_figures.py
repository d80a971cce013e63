import io
import xml.etree.ElementTree as ET
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from matplotlib import cycler
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.transforms import Bbox
from openpyxl import load_workbook

import sim
from sim.report.charts import save_chart
from sim.report.findings import Chart, Item, Layer
from sim.report.plotting import plot
from sim.report.style import Style
from sim.report.tables import write_xlsx
from sim.studies.game.terms import coalition_tiles
from sim.studies.shared.catalogue import VOCABULARY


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
        and f"{rows['z'][0]:.4g}" in page
    )
    result = run("study=game profile.players=60 r=[30,40] questions=[optimum,partition]", "large")
    assert "would go alone" in result.out and pd.read_csv("large/figures/members.csv")["size"].sum() == 4 * 60
    assert max(len(line) for line in result.out.splitlines() if line.startswith(" ")) <= 100


@pytest.fixture(scope="module")
def gains():
    return sim.run(sizes=[5, 20, 80], r=[1, 10, 100], baseline="local", replicates=2000)


def test_a_plot_takes_the_users_colours_and_line_width(gains):
    colours = ["#aa0000", "#00aa00", "#0000aa"]
    with matplotlib.rc_context({"axes.prop_cycle": cycler(color=colours), "lines.linewidth": 3}):
        figures = [gains.plot("error_vs_r"), gains.plot("error_vs_r", Figure().subplots())]
    for figure in figures:
        curves = [line for line in figure.axes[0].lines if line.get_linestyle() == "-"]
        assert [line.get_color() for line in curves] == [*colours, colours[0]]
        assert {line.get_linewidth() for line in curves} == {3}
    axes = Figure().subplots()
    axes.set_prop_cycle(color=["#123456"])
    assert gains.plot("error_vs_r", axes).axes[0].lines[0].get_color() == "#123456"
    assert gains.plot("error_vs_r").axes[0].lines[0].get_color() == VOCABULARY.looks["local"].colour


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_in_a_papers_column_nothing_is_covered_or_clipped(gains, layout):
    long = rows_of([f"Royal Infirmary of the North, {side} Wing" for side in ("East", "West")])
    for item in (long, *(item for item in gains.findings.items if item.chart)):
        figure = Figure((3.3, 2.4), layout=layout)
        axes = figure.subplots()
        plot(item, Style(), VOCABULARY, axes, {})
        figure.draw_without_rendering()
        drawn = Bbox.union([axes.get_tightbbox(), axes.xaxis.label.get_window_extent()])
        assert all(figure.bbox.padded(1).contains(*corner) for corner in drawn.corners()), item.name
        assert axes.bbox.width > 0.35 * figure.bbox.width
        assert axes.get_legend() is None or not axes.get_legend().get_window_extent().overlaps(axes.bbox)


def test_the_gain_figure_shows_every_player_on_a_scale_that_one_loss_does_not_flatten(gains):
    figure = gains.plot("gain_vs_r")
    assert [axes.get_title() for axes in figure.axes] == ["player 0 (n = 5)", "player 1 (n = 20)", "player 2 (n = 80)"]
    axes = figure.axes[0]
    assert axes.get_ylim()[0] < -700
    nothing, tenth = axes.transData.transform([(1, 0), (1, 10)])[:, 1]
    assert tenth - nothing > 0.05 * axes.bbox.height
    assert "smallest player" in gains.plot("gain_vs_r", Figure().subplots()).axes[0].get_ylabel().replace("\n", " ")
