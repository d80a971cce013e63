import json
import subprocess
import sys
from pathlib import Path

import hydra
import pytest
import yaml

import sim
from sim.config.overrides import parse_overrides
from sim.montecarlo.measuring import Measurer
from tests.helpers import same_bits


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def config(run, words):
    result = run(f"--cfg job {words}", None)
    assert result.status == 0, result.err
    return yaml.safe_load(result.out)


def test_interpolation_ranges_and_hydras_folders(run):
    assert config(run, "r=range(1,4) replicates=${seed} seed=7")["replicates"] == 7
    assert config(run, "r=range(1,4)")["r"] == [1, 2, 3] and not list(Path().iterdir())
    assert (
        run("study=game sizes=[1,2] r=3 out=runs/r${r}_${method}", None).status == 0
        and Path("runs/r3_uniform/run.json").exists()
    )
    assert (
        run("study=game sizes=[1,2] hydra.run.dir=a/${now:%Y}", None).status == 0
        and len(list(Path("a").iterdir())) == 1
    )
    assert run("-m study=game sizes=[1,2] r=1,2 fee=${r} hydra.sweep.dir=b", None).status == 0
    assert list(sim.load("b")["fee"]) == [1, 2] and list(run(out="b").table["fee"]) == [1, 2]


def test_a_columns_name_stays_text(run):
    write({"v.csv": "s,${y}\na,1\na,2\nb,4\nb,7\n", "v.yaml": "defaults: [base]\noutcome: ${y}\n"})
    write({"base.yaml": "study: advise\ndata: v.csv\nsite: s\nmin_size: 1\n"})
    assert run("experiment=v.yaml").summary["rows_used"] == 4 == run().summary["rows_used"]


def test_defaults_lists_and_the_users_groups(run):
    write(
        {
            "conf/task/wide.yaml": "defaults: [regression]\ndim: 4\n",
            "conf/profile/ours.yaml": "name: equal\nsize: 12\n",
            "conf/ward/big.yaml": "# @package _global_\nsizes: [50, 60]\n",
            "conf/base.yaml": "r: [1, 2]\nreplicates: 1e2\ntask: regression\n",
            "conf/experiment/mine.YML": (
                "defaults:\n  - /base\n  - override /profile: ours\n  - _self_\ntask: wide\nseed: ${replicates}\n"
            ),
            "conf/both.yaml": "study: collection\nrecipes: [mine, cost_table]\n",
            "child.yaml": "defaults:\n  - /experiment: default\nreplicates: 5\n",
        }
    )
    table = run("--config-dir conf experiment=mine").table
    assert [set(table[name]) for name in ("r", "dim", "n", "seed")] == [{1, 2}, {4}, {12}, {100}]
    assert same_bits(table, run().table) and config(run, "--config-dir conf +ward=big")["sizes"] == [50, 60]
    assert run("--config-dir conf experiment=both", "both").summary["recipes"] == {"mine": "done", "cost_table": "done"}
    child = config(run, "experiment=child.yaml")
    assert child["replicates"] == 5 and len(child["profiles"]) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-m r=range(1,5,0)", "step other than 0"),
        (""" "r=['1/3',0.33333333333333333333]" """, "more digits than a float"),
        ("""study=advise "features=['a,b',1.50]" """, "Put each in quotes"),
        ("r=${nothing}", "cannot resolve r"),
        ("r=${mu_e} mu_e=${r}", "refers to itself"),
        ("-m r=1,2 hydra/launcher=ray", "is not installed"),
        ("r=1 hydra/launcher=joblib", "add -m"),
        ("-m r=1,2 hydra/launcher=joblib hydra.launcher.n_job=2", "n_job"),
        ("r=1 hydra.job.chdir=true", "does not apply"),
        ("experiment=lost.yaml", "absent"),
        ("experiment=loop.yaml", "loop.yaml"),
        ("r=1 fedavg.round=3 methods=[fedavg]", "fedavg has fedavg.rounds"),
        ("r=1 shrink.a=3", "no key 'shrink.a'"),
        ("r=1 quantiles=[0.5,1]", "quantiles must be above 0 and below 1"),
        ("r=1 figure.formats=[jpg]", "png, pdf, svg"),
        ("r=1 noise=normal,laplace", "add -m"),
    ],
)
def test_bad_input_gets_a_short_message(run, words, message):
    write({"lost.yaml": "defaults: [absent]\n", "loop.yaml": "defaults: [loop]\n"})
    result = run(words)
    assert result.status == 2 and message in result.err and len(result.err) < 500 and not result.folder.exists()


@pytest.mark.parametrize("name", ["privacy", "traits", "loss", "patient", "points"])
def test_a_method_that_bears_a_keys_name_is_refused(run, name):
    write({"mine.py": f"def {name}(members, p=1):\n    return p * members.estimates\n"})
    for settings in ("", f"{name}.p=[1,2]"):
        result = run(f"sizes=[10,20] methods=[mine.py:{name}] {settings}")
        assert result.status == 2 and f"Rename it, say to my_{name}" in result.err


def test_a_group_that_bears_a_keys_name_is_refused(run):
    write({"conf/privacy/strict.yaml": "sizes: [4, 6]\n"})
    assert "Rename it, say to my_privacy" in run("--config-dir conf +privacy=strict").err


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("features=[âge,weight (kg), 007,1.50,patient's age]", ["âge", "weight (kg)", "007", "1.50", "patient's age"]),
        ("features=['a,b',c]", ["a,b", "c"]),
        ("summary={n:007,events:deaths: all}", {"n": "007", "events": "deaths: all"}),
        ('summary={n:"a,b",events:c}', {"n": "a,b", "events": "c"}),
        ("r=[1,0.33333333333333333333]", [1, "0.33333333333333333333"]),
        ("methods=[local,/é (1)/m.py:f]", ["local", str(Path("/é (1)/m.py:f").absolute())]),
    ],
)
def test_names_paths_and_digits_are_read_as_typed(word, value):
    assert list(parse_overrides([word], False).values.values()) == [value]


APPLICATION = """
import hydra, sim
from hydra.core.hydra_config import HydraConfig

@hydra.main(".", "app", "1.3")
def main(cfg):
    print(sim.run(cfg, experiment="child.yaml", seed=1).table["r"].tolist(), HydraConfig.get().job.name)
    hydra.compose("app")

main()
"""


@pytest.mark.skipif(
    sys.version_info >= (3, 14) and hydra.__version__.startswith("1.3."),
    reason="Hydra 1.3's own @hydra.main fails on Python 3.14",
)
def test_run_inside_the_users_own_hydra_application(run):
    write(
        {
            "app.py": APPLICATION,
            "app.yaml": "sizes: [2, 3]\nr: ${sizes}\n",
            "child.yaml": "defaults: [base]\n",
            "base.yaml": "study: game\n",
        }
    )
    done = subprocess.run([sys.executable, "app.py"], capture_output=True, text=True)
    assert done.stdout.strip() == "[2.0, 3.0] app", done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launcher_really_runs_the_jobs(run, monkeypatch, plugins, launcher):
    words = f"-m r=1,10 sizes=[5,9] methods=[fine,{plugins}:equal_votes] replicates=2000"
    expected = run(words, "here").table
    summaries = Measurer.summaries

    def only_probes(measurer, start, stop, wanted):
        """The parent checks a plug-in's stored results on a few replicates, and must draw no more."""
        assert stop < 2000
        return summaries(measurer, start, stop, wanted)

    monkeypatch.setattr(Measurer, "summaries", only_probes)
    result = run(f"{words} hydra/launcher={launcher}")
    assert result.status == 0 and result.table.equals(expected) and "Warning" not in result.out
    assert json.loads(Path("run/jobs/1/run.json").read_bytes())["finished"]
