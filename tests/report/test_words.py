"""What a reader is told first, and how numbers and lists are written."""

import re

import numpy as np
import pandas as pd
import pytest

import sim
from sim.report.findings import Item
from sim.report.table_view import column_texts, table_view
from sim.report.terminal import print_table
from sim.report.words import faithful, percent
from sim.studies.shared.catalogue import VOCABULARY


@pytest.mark.parametrize(
    ("keys", "lead"),
    [
        ({"sizes": [10, 20], "replicates": 20_000}, "The measurements agree with the theory"),
        ({"experiment": "stability_tables", "replicates": 20_000}, "Our theory gives all 60 printed errors"),
        (
            {"sizes": [5, 20, 80], "methods": ["uniform", "fine"], "baseline": "local"},
            "Against local, uniform is better for player 0; worse for players 1 and 2. Against local, fine is better",
        ),
        (
            {"study": "game", "sizes": [1, 8, 15]},
            "With all players together, players 1 and 2 would rather move. Best for all is players 0 and 1 together; "
            "player 2 alone, which lowers the mean error by 27%",
        ),
        ({"study": "game", "sizes": [1, 8, 15], "stability": "core"}, "With all players together, some would rather"),
        ({"study": "game", "sizes": [1, 8, 15], "r": [5, 11, 20]}, "all together is individually stable for"),
        ({"study": "strategy", "sizes": [5, 5], "actions": [5, 50], "effort": 0.01}, "the players collect 50 records"),
        ({"study": "claims", "claims": "optimal.swap", "games": 10}, "Of those that held, 1 is proved"),
        ({"study": "search", "players": 3, "budget": 30}, "The largest price of anarchy in 30 games"),
        ({"study": "advise", "data": "example"}, "For estimating each site's pressure, federating is likely to pay"),
        ({"study": "evaluate", "data": "example", "splits": 3}, "For predicting whether readmitted is yes,"),
        ({"experiment": "cost_table"}, "The cheapest partition is not stable"),
    ],
)
def test_every_study_leads_with_its_answer_in_three_sentences(keys, lead):
    first = sim.run(keys).text.splitlines()[0]
    assert lead in first
    assert len(re.findall(r"\.(?: |$)", first)) <= 3


def test_a_sweeps_largest_price_is_said_to_be_among_the_games_tried():
    lead = sim.run(study="game", sizes=[1, 8, 15], r=[0.5, 1, 2, 10, 20, 100]).text.splitlines()[0]
    assert "In the 6 games tried, the players may settle at up to 1.004 times" in lead
    assert "among them is at r = 10" in lead


def test_uneven_settings_are_not_written_as_a_progression():
    text = sim.run(study="strategy", sizes=[5, 5], actions=[5, 50], mu_e=1, sigma2=[0, 0.1, 0.2, 0.4, 0.8]).text
    assert "σ² = 0, 0.1, 0.2, 0.4 or 0.8." in text


def test_the_sites_said_to_gain_from_one_model_are_those_whose_error_falls():
    found = sim.run(study="advise", data="example")
    assert list(found.table.query("uniform_error < local_error")["n"]) == [6, 9, 14, 22, 35]
    assert "for 5 of 8 sites: those with up to 35 records." in found.text


@pytest.mark.parametrize("metric", ["squared_error", "r2"])
def test_each_site_is_told_what_to_do_what_it_gains_and_how_sure_that_is(metric):
    """Two small sites share the large one's slopes, and the last has the opposite."""
    rng = np.random.default_rng(0)
    sites = np.repeat(["Small", "Tiny", "Large", "Odd"], [45, 42, 3000, 200])
    x = rng.standard_normal((len(sites), 30))
    y = np.where(sites == "Odd", -1, 1) * x.sum(axis=1) + rng.standard_normal(len(sites))
    frame = pd.DataFrame(x).add_prefix("x").assign(h=sites, y=y)
    found = sim.run(study="evaluate", data=frame, site="h", outcome="y", metric=metric, methods=["uniform"], splits=5)
    rows = found.data("each_site").set_index("site")
    table = found.table.query("method == 'uniform'").set_index("site")
    assert list(rows["gain"]) == list(table["gain"])
    assert (rows["what to do"].str.startswith("federate") == (table["comparison"] == "better")).all()
    assert tuple(rows.loc["Odd", ["what to do", "harmed by"]]) == ("stay alone", "uniform")
    assert re.search("Sharing one model among all sites would harm [^.]*Odd", found.text.splitlines()[0])
    for gain, interval in rows[["gain", "its interval"]].itertuples(index=False):
        low, high = (float(end.strip("%").replace(",", "")) / 100 for end in interval.split(" to "))
        assert low <= gain <= high


def test_evaluate_says_whether_staying_alone_is_too_close_to_call():
    assert "Every site staying alone is one of those" in sim.run(study="evaluate", data="example", splits=3).text


@pytest.mark.parametrize(
    ("value", "text"),
    [(1.499998, "1.499998"), (1.5, "1.5"), (0.1 + 0.2, "0.3"), (1.23456, "1.235"), (1.00004, "1.00004")],
)
def test_a_number_does_not_pass_for_a_bound(value, text):
    assert faithful(value) == text


def test_shares_are_percentages():
    assert list(map(percent, [0.30123, -7, 0.01234, 0.99997, 0, 0.0002])) == [
        "30%",
        "-700%",
        "1.2%",
        "99.997%",
        "0%",
        "0.02%",
    ]


def test_a_table_begins_with_what_tells_its_rows_apart_and_then_the_answer():
    data = pd.DataFrame(
        {
            "setup": "mean",
            "estimate": [1000.31, 1000.36],
            "r": [1.00001, 1.00002],
            "harmed": [0.123456, 0.5],
            "price_of_anarchy": [1.499998, 1.23456],
            "reason": "",
        }
    )
    view = table_view(Item("rows", "", "", data), VOCABULARY, 10)
    assert [cell.text for cell in view.shared] == ["mean"]
    assert [cell.text for cell in view.rows[0].cells] == ["1.00001", "1.499998", "1000.31", "12%"]


def test_a_list_that_is_cut_short_is_on_the_page_in_full_also_after_a_redraw(run):
    rng = np.random.default_rng(0)
    sites = np.repeat([f"H{k:03}" for k in range(70)], 20)
    pd.DataFrame({"h": sites, "y": np.repeat(rng.normal(0, 3, 70), 20) + rng.normal(size=1400)}).to_csv("many.csv")
    result = run("study=advise data=many.csv site=h outcome=y replicates=5")
    cut = set(re.findall(r" and \d+ more", result.out))
    assert cut
    assert run("redraw=run figure.width=3.3", None).status == 0
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    assert all(re.search(rf'<a href="#list-\d+">[^<]*{ending}</a>', page) for ending in cut)
    assert max(each.count("H0") for each in re.findall('class="full-list">.*?</div>', page, re.S)) > 50
    assert "too many sites to name here" in page
    assert "sharesim redraw=run figure.width=3.3</code>" in page


@pytest.mark.parametrize(("usual", "room"), [(100, None), (30, None), (80, 80), (40, 40), (100, 200)])
def test_the_terminal_splits_no_number_and_no_word(capsys, usual, room):
    frame = pd.DataFrame({f"measurement_{k}": [0.00123456 * k, -123456.0 * k] for k in range(1, 9)})
    frame["advice"] = "stay alone, as the others' records would only mislead"
    print_table(frame, VOCABULARY, 6, usual, room)
    out = capsys.readouterr().out
    numbers = [text for name in list(frame)[:-1] for text in column_texts("", name, frame[name], VOCABULARY, 6)]
    assert {*numbers, *frame["advice"][0].split(), "measurement"} <= set(out.split())
    assert room is None or max(map(len, out.splitlines())) <= room
