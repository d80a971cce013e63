"""Each study's page in Chromium."""

import gzip
import shutil

import pandas as pd
import pytest

from tests.helpers import formula_off_by_two_percent

pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("chromium") is None, reason="there is no chromium")]
PAGES = [
    "r=[1,10] sizes=[5,20,80] baseline=local replicates=5000",
    "study=game sizes=[1,8,15] r=range(1,20)",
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

        def open_page(result):
            page.goto(shutil.copy(result.folder / "report.html", tmp_path / "alone.html").as_uri())
            return page

        yield open_page
        browser.close()
    assert faults == []


@pytest.mark.parametrize("words", PAGES)
def test_a_page_reads_anywhere(run, alone, words):
    names = ["</script><script>throw 1</script>", '"><img src=x onerror="throw 2">', "A" * 90]
    pd.DataFrame({"h": names * 4, "y": [k * k % 7 + k % 3 for k in range(12)]}).to_csv("odd.csv", index=False)
    page = alone(result := run(words, figures=True))
    assert (
        page.evaluate("document.documentElement.scrollWidth") <= 390 and page.evaluate("document.scripts.length") == 1
    )
    assert page.evaluate(
        "[...document.images].every(x => x.alt.length > 60 && x.width >= 0.55 * x.naturalWidth && x.width > 0)"
    )
    assert page.evaluate("[...document.querySelectorAll('nav a')].every(a => document.getElementById(a.hash.slice(1)))")
    box = page.locator(".scroll:has(table)").last
    box.focus()
    page.keyboard.press("End")
    box.evaluate("box => box.scrollLeft = 1e4")
    assert (
        box.evaluate("box => box === document.activeElement") and box.locator("tbody th").last.bounding_box()["x"] >= 0
    )
    with page.expect_download() as download:
        page.get_by_text("Save the whole table").click()
    saved = download.value.path().read_bytes()
    assert (gzip.decompress(saved) if saved[:2] == b"\x1f\x8b" else saved) == (
        result.folder / "results.csv"
    ).read_bytes()
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 27)"
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 720, "height": 1000})
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(x => x.scrollHeight <= x.clientHeight + 1 && "
        "x.scrollWidth <= 721)"
    )


def test_a_disagreement_comes_first_and_tables_sort_filter_and_copy(run, alone, monkeypatch):
    formula_off_by_two_percent(monkeypatch)
    page = alone(run("sizes=[2,3,4] replicates=1e6", figures=True))
    assert (
        "DISAGREE" in page.locator("h1 + [role=alert]").inner_text() and page.locator("#rows tr.marked").count() == 12
    )
    page.locator("#rows th[title=measured] button").click()
    measured = [float(text) for text in page.locator("#rows tbody td:nth-child(7)").all_inner_texts()]
    assert measured == sorted(measured) and len(set(measured)) == 12
    page.locator("#rows input").fill("uniform")
    assert page.locator("#rows tbody tr:visible").count() == 3
    page.locator(".copy").last.click()
    page.get_by_text("Copied").wait_for()
