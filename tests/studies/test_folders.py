"""No result is stale, mixed or lost."""

import functools
import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

import sim
from sim.montecarlo.measuring import Measurer
from sim.report.style import FORMATS

SMALL = "sizes=[10,20] r=10 replicates=2000"


def test_a_study_with_no_model_key_repeats_its_folder(run):
    first = run("study=game sizes=[1,8,15] r=3 stability=core").table
    assert run("study=game").table.equals(first) and not Path("run/replaced").exists()


def test_a_folders_files_belong_together_and_a_replaced_design_is_kept(run, monkeypatch):
    first = run(SMALL).table
    Path("run/.mine.partial").touch(), Path("run/figures/mine.csv").touch()
    monkeypatch.setattr(Measurer, "summaries", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
    assert run("sizes=[7,8] jobs=1").status == 130 and yaml.safe_load(Path("run/config.yaml").read_bytes())[
        "sizes"
    ] == [7, 8]
    assert not [*Path("run").glob("results.*"), *Path("run").glob("summary.*"), *Path("run").glob("report.*")]
    assert [path.name for path in Path("run/figures").iterdir()] == ["mine.csv"] and Path("run/.mine.partial").exists()
    assert sim.open_run("run/replaced/1").table.equals(first)


def test_each_set_of_versions_is_kept_and_another_numpy_is_named(run):
    path = run(SMALL).folder / "run.json"
    record = json.loads(path.read_bytes())
    path.write_text(json.dumps(record | {"versions": record["versions"] | {"numpy": "1.0"}}))
    for _ in range(2):
        assert "numpy 1.0" in run("replicates=3000").out
        assert [each["numpy"] for each in json.loads(path.read_bytes())["earlier_versions"]] == ["1.0"]


@pytest.mark.parametrize("key", ["format", "study", "finished", "versions", "text_columns"])
def test_a_record_that_lacks_a_key_is_named(run, key):
    path = run("study=game sizes=[1,2]").folder / "run.json"
    path.write_text(json.dumps({name: x for name, x in json.loads(path.read_bytes()).items() if name != key}))
    assert "damaged" in run().err and "damaged" in run("redraw=run", None).err
    with pytest.raises(sim.InputError, match="damaged"):
        sim.load("run")


def test_a_locked_store_is_not_called_damaged(run, monkeypatch):
    monkeypatch.setattr("sim.runtime.store._LOCKED_SECONDS", 0.05)
    with closing(sqlite3.connect(run(SMALL).folder / "chunks.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        result = run()
    assert "locked by another program" in result.err and "damaged" not in result.err and len(result.table) == 8


def test_a_dry_run_counts_the_methods_that_are_stored(run):
    run(f"{SMALL} methods=[local,uniform,coarse]")
    assert "1,500 are already stored" in run(f"{SMALL} --dry-run").out


@pytest.mark.parametrize("fault", ["raise KeyError('odd')", "return [float('nan')]"])
def test_a_replay_exits_as_its_run_did_and_names_the_replicate(run, fault):
    Path("bad.py").write_text(
        f"def fit(x, y):\n    if len(y) == 7 and y[0] > 8:\n        {fault}\n    return [y.mean()]\n"
    )
    result = run("sizes=[[5],[7]] learner=bad.py:fit methods=[local] replicates=2000")
    first = int(
        (sim.losses([7], learner=lambda x, y: [1e6 * (y[0] > 8)], methods=["local"], replicates=2000) > 1e6).argmax()
    )
    replayed = run(result.summary["failures"][0]["replay"].removeprefix("sharesim "), "replay")
    assert result.status == replayed.status == 4 and all(
        f"replicate {first}," in each.err for each in (result, replayed)
    )


@pytest.mark.parametrize("name", ["ridge", "logistic"])
def test_results_of_the_earlier_fits_are_computed_afresh_and_it_says_so(run, name):
    shutil.copytree(Path(__file__).parents[1] / "release" / "v0_1" / "folders" / name, "run")
    assert "; 0 are already stored" in run("--dry-run").out
    assert "computed afresh" in run().out and "computed afresh" not in run().out


def test_the_store_needs_no_serialize(run, monkeypatch):
    class Plain(sqlite3.Connection):
        serialize = deserialize = None

    monkeypatch.setattr(sqlite3, "connect", functools.partial(sqlite3.connect, factory=Plain))
    sim.run(sizes=[5, 9], replicates=100, report=False).save("saved")
    sim.open_run("saved").save("again")
    monkeypatch.delattr("sim.montecarlo.measuring.Measurer.summaries")
    assert run(out="again").status == 0


def contents(folder):
    return {path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def blank_pictures(monkeypatch):
    def save(item, style, vocabulary, stem, *_):
        for kind in style.formats:
            stem.with_name(f"{stem.name}.{kind}").write_text(f"{item.name} as {kind}")

    monkeypatch.setattr("sim.report.charts.save_chart", save)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_a_user_saved_is_ever_lost(run, blank_pictures, seed):
    rng = random.Random(seed)
    if seed % 2:
        shutil.copytree(Path(__file__).parents[1] / "release" / "v0_3" / "folders" / "game", "run")
    else:
        run("study=game sizes=[1,2]", figures=True)
    commands = ["out=run", "out=run report=false", "study=game sizes=[3,4] out=run", "redraw=run figure.formats=svg"]
    saved = set()
    for step in range(5):
        figure = rng.choice(sim.open_run("run").figures)
        for name in rng.sample(["results.xlsx", "report.html", *(f"figures/{figure}.{kind}" for kind in FORMATS)], 2):
            path = Path("run", name)
            if not path.exists() or path.read_bytes() not in saved:
                path.write_text(f"my {name} of step {step}")
                saved.add(path.read_bytes())
        assert run(rng.choice(commands), None, figures=True).status == 0
        assert saved <= contents("run")


def test_a_users_file_stays_in_place_unless_it_is_in_the_way(run, blank_pictures):
    run(SMALL, figures=True)
    assert "Warning" not in run(figures=True).out and not Path("run/replaced").exists()
    Path("run/results.xlsx").write_text("notes")
    Path("run/figures/error_vs_size.svg").write_text("converted")
    Path("run/figures/error_vs_size.pdf").write_text("retouched")
    assert "figures/error_vs_size.pdf may hold changes of your own" in run(figures=True).out
    assert Path("run/replaced/1/figures/error_vs_size.pdf").read_text() == "retouched"
    run("redraw=run figure.formats=png", None, figures=True)
    assert {path.suffix for path in Path("run/figures").glob("error_vs_size.*")} == {".csv", ".png", ".svg"}
    assert Path("run/results.xlsx").read_text() == "notes" and not Path("run/replaced/2").exists()


def test_a_new_design_says_what_changed_and_where_the_old_one_went(run):
    run(f"{SMALL} seed=3")
    assert "design" not in run("replicates=3000").out
    assert "would replace the folder's design: seed was 3 and is 0" in run("r=[1,10] --dry-run").out
    words = run("r=[1,10] replicates=1000").out
    for part in ("seed was 3 and is 0", "r was 10 and is [1,10]", "sizes was [10,20] and is not given", "replaced/2"):
        assert part in words


def test_a_record_cannot_name_a_file_outside_its_folder(run):
    path = run(SMALL).folder / "run.json"
    Path("thesis.png").write_text("mine")
    files = dict.fromkeys(["../thesis.png", "figures/../../thesis.png", "figures/.."])
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"files": files}))
    assert run().status == 0 and Path("thesis.png").exists()
