import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

import sim
from sim.cli import main
from sim.config.shipped import recipe_names
from sim.studies.shared.folder import new_folder


def test_a_run_writes_every_output(run):
    result = run("r=[1,inf] mu_e=2 sizes=[3,4] replicates=1e6", figures=True)
    files = {str(path.relative_to(result.folder)) for path in result.folder.rglob("*")}
    figures = {
        f"figures/{name}.{kind}" for name in ("measured_vs_theory", "z_spread") for kind in ("png", "pdf", "csv")
    }
    assert {"results.csv", "summary.json", "config.yaml", "run.json", "report.html", *figures} <= files
    promised = "task r sigma2 sizes method player n replicates measured se theory z verdict"
    assert set(promised.split()) <= set(result.table) and set(result.table["verdict"]) == {"agree"}
    assert yaml.safe_load((result.folder / "config.yaml").read_bytes())["seed"] == 0
    assert "agree with the theory" in result.out and "report.html" in result.out and not result.err


def test_runs_started_together_never_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(new_folder, ["validate"] * 40))) == 40


@pytest.mark.parametrize(("option", "shown"), [("--help", "experiment=paper"), ("--version", sim.__version__)])
def test_help_and_version(capsys, option, shown):
    with pytest.raises(SystemExit) as stop:
        main([option])
    assert stop.value.code == 0 and shown in capsys.readouterr().out


def test_the_library_loads_no_hydra():
    code = "import sys, sim; sim.simulate([5, 6], 1, replicates=10); sys.exit('hydra' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_public_name_is_there_and_documented():
    assert all(getattr(sim, name).__doc__ for name in sim.__all__)


@pytest.mark.parametrize("name", recipe_names())
def test_every_shipped_recipe_is_valid(run, name):
    assert run(f"experiment={name} --dry-run").status == 0


def test_a_users_recipe_runs_by_path_or_by_name(run):
    Path("mine").mkdir()
    Path("mine/trial.yaml").write_text("# @package _global_\nr: [1, 5]\nsizes: [4, 9]\nreplicates: 2e3\n")
    by_path, by_name = (run("experiment=mine/trial.yaml r=7", "a"), run("--config-dir mine experiment=trial", "b"))
    assert set(by_path.table["r"]) == {7} and set(by_name.table["r"]) == {1, 5}


def test_one_failing_recipe_does_not_cost_the_others(run):
    Path("typo.yaml").write_text("rr: 1\n")
    Path("late.yaml").write_text("study: exhibit\nexhibit: greedy_steps\nsizes: [0]\nr: 1\n")
    Path("own.yaml").write_text("sizes: [4, 9]\n")
    result = run("study=collection recipes=[typo.yaml,cost_table,late.yaml,own.yaml] replicates=20000")
    assert result.status == 4 and len(result.summary["failures"]) == 2
    assert result.summary["recipes"] == {"typo": "failed", "cost_table": "done", "late": "failed", "own": "done"}
    assert "20000" in (result.folder / "figures" / "own.rows.csv").read_text(encoding="utf-8")


def test_a_printed_number_that_we_miss_fails_the_run(run, monkeypatch):
    right = sim.Game.cost
    monkeypatch.setattr(sim.Game, "cost", lambda *arguments: 1.0001 * right(*arguments))
    result = run("experiment=cost_table")
    assert result.status == 3 and "printed number" in result.err


def test_the_recipes_beyond_the_papers(run):
    result = run("experiment=beyond replicates=1000 sigma2=[0.02] players=[2,8]")
    assert result.status == 0 and list(result.summary["recipes"].values()) == ["done"] * 3
