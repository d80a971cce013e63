"""Each study's page in Chromium."""

import gzip
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sim.report.findings import Findings, Item
from sim.report.page import render
from sim.studies.shared.catalogue import VOCABULARY
from tests.helpers import formula_off_by_two_percent

pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("chromium") is None, reason="there is no chromium")]
PAGES = [
    "r=[1,10] sizes=[5,20,80] baseline=local replicates=5000",
    "study=game sizes=[1,8,15] r=range(1,20)",
    "study=game sizes=[1,8,15,30] r=10 questions=[optimum,prices,partition,dynamics,fairness,payments]",
    "study=strategy sizes=[5,5,5] mu_e=1 sigma2=[0,0.1,0.5] actions=range(0,25) effort=0.01",
    "study=claims claims=[optimal,fairness,anarchy.small_literal] games=100",
    "study=search players=3 budget=100",
    "study=advise data=odd.csv site=h outcome=y",
    "study=evaluate data=example splits=3",
    "study=collection recipes=[cost_table,altruism_table,greedy_steps]",
]
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# What would get in a reader's way, as the page is laid out now.
FAULTS = r"""() => {
  const faults = [], width = document.documentElement.clientWidth;
  const isShown = element => element.getClientRects().length > 0;
  const isInView = element => {
    const { left, right } = element.getBoundingClientRect();
    return left >= 0 && right <= width;
  };
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (const image of document.images) {
    // A picture for a phone has 9-point type at 192 dots an inch, and any other 9.5 points at 150.
    const typeInPicture = image.currentSrc === image.src ? 9.5 * 150 / 72 : 9 * 192 / 72;
    if (!image.naturalWidth || !isInView(image)) faults.push("a figure is not whole");
    if (typeInPicture * image.width / image.naturalWidth < 10.5) faults.push("a figure's type is too small");
  }
  for (const body of document.querySelectorAll("tbody")) {
    const whose = [...body.rows].map(row => [...row.querySelectorAll("th")].map(cell => cell.textContent).join());
    if (whose.length > 1 && new Set(whose).size === 1) faults.push("the rows do not say whose they are");
  }
  for (const cell of [...document.querySelectorAll("tbody :is(th, td)")].filter(isShown)) {
    if (!isInView(cell)) faults.push("a cell is out of view");
    const isInColumn = getComputedStyle(cell).display === "table-cell";
    if (!isInColumn && getComputedStyle(cell, "::before").content === "none") faults.push("a cell has no label");
    const text = cell.firstChild;
    for (const word of text?.data?.matchAll(/[\p{L}\d_.,%]{2,34}(?![\p{L}\d])/gu) ?? []) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (!cell.matches(".unbroken") && range.getClientRects().length > 1) faults.push("a word is split");
    }
  }
  return [...new Set(faults)];
}"""


@pytest.fixture
def alone(tmp_path):
    """Open a run's page as one that was sent without its folder, on a phone. Nothing may go wrong or be fetched."""
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

        def open_page(folder):
            page.goto(shutil.copy(folder / "report.html", tmp_path / "alone.html").as_uri())
            return page

        yield open_page
        browser.close()
    assert faults == []


def faults_at(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.reload()
    page.evaluate("document.querySelectorAll('table').forEach(table => table.classList.remove('folded'))")
    return page.evaluate(FAULTS)


@pytest.mark.parametrize("words", PAGES)
def test_a_page_reads_anywhere(run, alone, words):
    names = ["</script><script>throw 1</script>", '"><img src=x onerror="throw 2">', "A" * 90]
    pd.DataFrame({"h": names * 6, "y": [k * k % 7 + k % 3 for k in range(18)]}).to_csv("odd.csv", index=False)
    result = run(words, figures=True)
    page = alone(result.folder)
    for width in (390, 768, 1280):
        assert faults_at(page, width) == [], width
    assert page.evaluate("document.scripts.length") == 1
    assert page.evaluate("[...document.images].every(image => image.alt.length > 60)")
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href')).filter(to => !/^data:/.test(to))")
    assert all(page.evaluate("to => to[0] === '#' && !!document.getElementById(to.slice(1))", to) for to in links)
    headings = page.locator("h1, h2, h3").all_inner_texts()
    assert len(set(headings)) == len(headings)
    assert "`" not in page.locator("main").inner_text()
    with page.expect_download() as download:
        page.get_by_text("Save the whole table").click()
    saved = download.value.path().read_bytes()
    whole = gzip.decompress(saved) if saved[:2] == b"\x1f\x8b" else saved
    assert whole == (result.folder / "results.csv").read_bytes()


@pytest.mark.parametrize("release", ["v0_1", "v0_2", "v0_3"])
def test_a_releases_folders_redraw_to_pages_that_read_anywhere(run, alone, release):
    folders = shutil.copytree(Path(__file__).parents[1] / "release" / release / "folders", Path("old"))
    reports = [path.parent for path in folders.glob("*/report.json")]
    assert len(reports) >= 4
    for folder in reports:
        assert run(f"redraw={folder}", None, figures=True).status == 0
        page = alone(folder)
        assert (faults_at(page, 390), faults_at(page, 1280)) == ([], []), folder


@pytest.mark.parametrize(
    ("style", "fault"),
    [
        ("img { min-width: 700px }", "a figure is not whole"),
        ("img { max-width: 200px }", "a figure's type is too small"),
        ("tbody tr { flex-wrap: nowrap !important } td { flex: none }", "a cell is out of view"),
        ("td { max-width: 2ch !important; overflow-wrap: anywhere }", "a word is split"),
        ("td::before { content: none !important }", "a cell has no label"),
    ],
)
def test_a_spoilt_layout_is_caught(run, alone, style, fault):
    page = alone(run("sizes=[10,20] methods=[local] replicates=100", figures=True).folder)
    page.add_style_tag(content=style)
    assert fault in page.evaluate(FAULTS)


def test_54_sites_print_whole_with_a_header_on_every_page(run, alone):
    from pypdf import PdfReader

    rng = np.random.default_rng(0)
    names = [f"03{k:04}" for k in range(1, 55)]
    sites = np.repeat(range(54), rng.integers(5, 60, 54))
    frame = pd.DataFrame(
        {"h": np.array(names)[sites], "y": rng.normal(10, 3, 54)[sites] + rng.normal(0, 8, len(sites))}
    )
    frame.to_csv("sites.csv", index=False)
    page = alone(run("study=advise data=sites.csv site=h outcome=y replicates=20", figures=True).folder)
    numbers = page.locator("#each_site td.number").all_text_contents()
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]
    words = " ".join(sheets).split()
    tables = page.evaluate("[...document.querySelectorAll('tbody')].filter(body => body.rows.length === 54).length")
    assert all(words.count(name) >= tables >= 2 for name in names)
    assert set(numbers) <= set(words)
    with_rows = [text for text in sheets if len(re.findall(r"^03\d{4} \S+ \S", text, re.M)) > 3]
    assert len(with_rows) > tables
    assert all(re.search(r"\bsite\s+(advice|records|method)", text) for text in with_rows)
    page.emulate_media(media="print")
    assert page.evaluate("parseFloat(getComputedStyle(document.querySelector('td')).fontSize)") >= 8 * 96 / 72


def test_a_reader_chooses_rows_by_any_setting_or_name(run, alone):
    page = alone(run("r=[1,10,100] sizes=[5,20,80] baseline=local replicates=2000").folder)
    page.set_viewport_size({"width": 1280, "height": 800})
    table = page.locator("#comparisons")

    def found(text):
        table.get_by_label("find").fill(text)
        return table.locator("tbody tr:visible").count(), table.locator("output").inner_text()

    assert found("80") == (9, "9 of 27 rows match “80”")
    assert found("r = 10")[0] == found("R=1e1")[0] == found("unif")[0] == 9
    assert found("r = 10; method = fine")[0] == found("fine 80")[0] == 3
    assert found("nowhere") == (0, "0 of 27 rows match “nowhere”")
    assert found("") == (20, "27 rows")
    table.get_by_text("Show all 27 rows").press("Enter")
    assert found("")[0] == 27
    table.locator("select").first.select_option("10")
    assert found("worse")[0] == 2
    page = alone(run("study=evaluate data=example splits=2", "sites").folder)
    table = page.locator("#rows")
    assert found("Synthetic A") == (5, "5 of 25 rows match “Synthetic A”")
    assert found("site=Synthetic A method=local")[0] == 1


def test_a_disagreement_comes_first_and_the_page_works_by_keyboard(run, alone, monkeypatch):
    formula_off_by_two_percent(monkeypatch)
    page = alone(run("sizes=[2,3,4] replicates=1e6", figures=True).folder)
    assert "DISAGREE" in page.locator("h1 + [role=alert]").inner_text()
    assert page.locator("#rows tr.marked:visible").count() == 12
    page.set_viewport_size({"width": 1280, "height": 800})
    page.locator("#rows th[title=measured] button").press("Enter")
    measured = [float(text) for text in page.locator("#rows td[data-label=measured]").all_inner_texts()]
    assert measured == sorted(measured)
    assert len(set(measured)) > 8
    page.locator(".copy").last.press("Enter")
    page.get_by_text("Copied").wait_for()
    page.get_by_text("Copied").wait_for(state="detached")


@pytest.fixture
def tables(alone, tmp_path):
    """A page of two tables about 100 sites."""
    rows = pd.DataFrame(
        {
            "site": [f"03{k:04}" for k in range(100)],
            "task": "mean",
            "r": [1, 10, 100, 10] * 25,
            "method": ["fine", "fine", "fine_estimated", "coarse", "fine v"] * 20,
            "setup": ["w = 0.5", "w = -1", "w = 0.25", "w = 1,000", "w = 1e-05"] * 20,
            "sizes": ["[5, 100]", "[5, 20]"] * 50,
            "game": ["[5, 25]", "[25, 25]", "[30, 300]", "[1, 10, 10]"] * 25,
            "σ²": ["1", "1", "1", "[1, 4]"] * 25,
            "share": [0.5, 1 / 3, 1, 1500] * 25,
            "label": ["μ_e = 0.1", "μ_e = 0.15"] * 50,
            "status": ["stable", "unstable", "not stable", "unstable"] * 25,
        }
    )
    items = [Item("all", "All", "", rows), Item("some", "Some", "", rows[["site", "r"]].head(30))]
    (tmp_path / "figures").mkdir()
    for item in items:
        item.data.to_csv(tmp_path / "figures" / f"{item.name}.csv")
    html, _ = render(Findings("Sites", [], items=items, vocabulary=VOCABULARY), tmp_path, tmp_path / "results.csv")
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    return alone(tmp_path)


def test_the_find_box_hides_no_row_that_matches_and_says_what_it_does_not_understand(tables):
    def said(query):
        tables.locator("#all").get_by_label("find").fill(query)
        return tables.locator("#all output").inner_text()

    counts = {
        "fine": 80,
        "0300": 100,
        "03001": 10,
        "method=fine": 60,
        "r=10 method=fine": 30,
        "r = 10, method = fine": 30,
        "noise / bias (r) = 10 coarse": 10,
        "r=[1,100] methods=[coarse]": 10,
        "sizes=[5,100] task=mean": 50,
        "w=0.5": 20,
        "r=[7,8]": 0,
        "task=regression": 0,
        "σ²=[1,4]": 25,
        "sigma2=1": 75,
        "5, 25": 25,
        "30,300": 25,
        "1,10,10": 25,
        "r=1,10": 75,
        "share=1/2": 25,
        "share=1/3": 25,
        "share=1,500": 25,
        "mu_e=0.1": 50,
        "mu_e=0.7": 0,
        "stable": 25,
        "not stable": 25,
    }
    for query, count in counts.items():
        assert said(query) == f"{count} of 100 rows match “{query}”"
    for query in ("r>10", "r >= 10", "colour=red", "r=", "r=range(1,10,100)", "r=1:10", "03*"):
        assert "is not understood" in said(query), query


def test_menus_are_in_order_and_a_site_is_chosen_in_every_table_and_on_paper(tables):
    options = tables.locator("#all").get_by_label("setup").locator("option").all_text_contents()
    assert options == ["all", "w = -1", "w = 1e-05", "w = 0.25", "w = 0.5", "w = 1,000"]
    for site, others in (("030077", 0), ("030007", 1)):
        tables.locator("#all select").first.select_option(site)
        assert tables.locator("#some tbody tr:visible").count() == others
    tables.emulate_media(media="print")
    assert tables.locator("#some .choose").inner_text() == "1 of 30 rows match site = 030007"


def test_a_table_is_blocks_only_where_it_does_not_fit_and_blocks_sort_and_fold(tables):
    table = tables.locator("#all table")
    needs = table.evaluate("""table => {
      const rows = document.body.appendChild(table.cloneNode(true));
      rows.className = "";
      rows.style = "font-size: 14px; width: min-content";
      const width = rows.offsetWidth;
      rows.remove();
      return width;
    }""")
    for room, display in ((needs + 10, "table"), (needs - 1, "block")):
        tables.set_viewport_size({"width": room + 24, "height": 800})
        assert table.evaluate("table => getComputedStyle(table).display") == display
    header = table.locator("th[title=site] button")
    assert "↕" in header.evaluate("button => getComputedStyle(button, '::after').content")
    header.press("Enter")
    header.press("Enter")
    assert table.locator("tbody th").first.inner_text() == "030099"
    button = tables.locator("#all .unfold")
    button.press("Enter")
    assert table.locator("tbody tr:visible").count() == 100
    button.scroll_into_view_if_needed()
    button.press("Enter")
    assert 200 < button.bounding_box()["y"] < 600


def test_a_picture_is_saved_with_its_title_and_keeps_its_colours_in_the_dark(run, alone):
    result = run("sizes=[10,20] replicates=100", figures=True)
    page = alone(result.folder)
    page.set_viewport_size({"width": 1280, "height": 800})
    with page.expect_download() as download:
        page.get_by_text("Save the picture").first.click()
    file = result.folder / "figures" / download.value.suggested_filename
    assert download.value.path().read_bytes() == file.read_bytes()

    def shown(scheme):
        page.emulate_media(color_scheme=scheme)
        return np.asarray(Image.open(io.BytesIO(page.locator("img").first.screenshot())).convert("RGB"))[2:-2, 2:-2]

    light, dark = shown("light"), shown("dark")
    saved = Image.open(file)
    assert 0.8 < (light.shape[0] / light.shape[1]) / (saved.height / saved.width) < 0.97
    assert abs(dark - 0.88 * light).mean() < 1
