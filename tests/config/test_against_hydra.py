"""The same files and overrides, composed by plain Hydra and by sharesim."""

import itertools
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

import sim
from sim.config.entry import design_of
from sim.config.overrides import parse_overrides
from tests.config.test_hydra import config, write

GLOBAL = "# @package _global_\n"
FILES = {
    "conf/task/wide.yaml": "name: regression\ndim: 4\n",
    "conf/task/follows.yaml": "name: regression\ndim: ${r}\n",
    "conf/hospitals/rural.yaml": GLOBAL + "sizes: [10, 12]\nseed: 3\n",
    "conf/hospitals/urban.yaml": GLOBAL + "sizes: [50, 90]\nr: 7\n",
    "conf/picks.yaml": "defaults: [{task: wide}, _self_]\n",
    "conf/task/regression.yaml": "name: regression\ndim: null\n",
    "conf/base.yaml": "r: 5\nseed: 1\nsizes: [20, 30]\ntask: {name: regression, dim: 3}\n",
}
DEFAULTS = {"r": 10, "seed": 0, "sizes": None, "task": {"name": "mean", "dim": None}}


def essentials(keys):
    keys = DEFAULTS | keys
    return keys["r"], keys["seed"], keys["sizes"], keys["task"]["name"], keys["task"].get("dim")


def by_hydra(*overrides):
    with initialize_config_dir(str(Path("conf").absolute()), version_base="1.3"):
        return essentials(OmegaConf.to_container(compose("mine", list(overrides)), resolve=True))


def by_sharesim(*words, multirun=False):
    design = design_of(parse_overrides(["config_dir=conf", "experiment=conf/mine.yaml", *words], multirun))
    return [essentials(vars(each.config)) for each in design.settings()]


@pytest.mark.parametrize("order", list(itertools.permutations(["_self_", "{task: wide}", "base"])), ids=" ".join)
def test_the_order_of_a_defaults_list(run, order):
    write(FILES | {"conf/mine.yaml": f"defaults: [{', '.join(order)}]\ntask: {{dim: 2}}\nr: 6\n"})
    assert by_sharesim() == [by_hydra()]


@pytest.mark.parametrize(
    ("recipe", "overrides"),
    [
        ("defaults: [_self_, {task: wide}]\ntask: {dim: 2}", []),
        ("defaults: [{task: follows}, _self_]\nr: 3", []),
        ("defaults: [{task: follows}, _self_]\nr: ${seed}\nseed: 2", ["seed=6"]),
        ("defaults: [base, _self_]", ["+hospitals=urban", "seed=9"]),
        ("defaults: [base, {hospitals: rural}, _self_]", ["hospitals=urban"]),
        ("defaults: [base, {hospitals: rural}, _self_]", ["~hospitals"]),
        ("defaults: [base, {hospitals: '???'}, _self_]", ["hospitals=rural"]),
        ("defaults: [base, _self_]", ["~r", "~seed=1"]),
        ("defaults: [{task: wide}, _self_]", ["~task"]),
        ("defaults: [base, _self_]", ["~task.dim"]),
        ("defaults: [{task: wide}, _self_]", ["task=regression"]),
        ("defaults: [picks, {override /task: regression}, _self_]", []),
        ("<<: [{r: 2, seed: 4}, {r: 3}]\nseed: 5\ntask: {<<: {name: regression, dim: 5}, dim: 6}", []),
    ],
)
def test_a_single_run(run, recipe, overrides):
    write(FILES | {"conf/mine.yaml": recipe})
    assert by_sharesim(*overrides) == [by_hydra(*overrides)]


@pytest.mark.parametrize("choice", ["rural,urban", "glob(*)", "glob(*,exclude=none)"])
def test_a_sweep_over_a_group_of_the_users(run, choice):
    write(FILES | {"conf/mine.yaml": "defaults: [base, _self_]"})
    expected = [by_hydra(f"+hospitals={name}") for name in ("rural", "urban")]
    assert by_sharesim(f"+hospitals={choice}", multirun=True) == expected
    table = run(f"-m --config-dir conf experiment=mine '+hospitals={choice}' replicates=100").table
    assert table.groupby("hospitals")["sizes"].first().to_dict() == {"rural": "[10, 12]", "urban": "[50, 90]"}
    assert run().table.equals(table)


@pytest.mark.parametrize(
    "defaults", ["defaults: [base, _self_]", "seed: 1\nsizes: [20, 30]\ntask: {name: regression, dim: 3}"]
)
def test_a_recipe_may_ask_for_hydras_multirun(run, defaults):
    sweeper = "hydra:\n  sweeper:\n    params:\n      ++r: 1,2\n      +hospitals: rural,urban\n"
    write(FILES | {"conf/mine.yaml": f"{defaults}\n{sweeper}  mode: MULTIRUN\n"})
    expected = [by_hydra(f"+hospitals={name}", f"++r={r}") for name in ("rural", "urban") for r in (1, 2)]
    assert by_sharesim() == expected
    assert by_sharesim("r=1", "+hospitals=urban") == [expected[2]]
    assert "is not swept" in run("--config-dir conf experiment=mine hydra.mode=RUN --dry-run").out


def test_a_group_file_follows_a_swept_key(run):
    write(FILES | {"conf/task/seeded.yaml": "name: regression\ndim: ${seed}\n"})
    table = run("-m --config-dir conf task=seeded seed=2,3 sizes=[20,30] replicates=100").table
    assert set(zip(table["seed"], table["dim"], strict=True)) == {(2, 2), (3, 3)}
    assert run().table.equals(table)


def test_our_groups_have_globs_and_the_working_folder_has_a_name(run):
    assert config(run, "-m task=glob(*,exclude=logistic)")["sweep"] == {"task.name": ["mean", "regression"]}
    assert config(run, "r=1 out=${hydra:runtime.cwd}/here")["out"] == f"{Path.cwd()}/here"


def test_resolve_leaves_no_interpolation(run):
    words = "-m seed=1,2 r=3 tasks=[mean] replicates=${r} methods=[fedavg]"
    assert config(run, words)["replicates"] == "${r}"
    assert config(run, f"{words} --resolve")["replicates"] == 3
    assert "differs over the multirun" in run("--cfg job --resolve -m r=1,2 seed=${r}", None).err
    with pytest.raises(SystemExit, match="2"):
        run("--resolve r=1")


@pytest.mark.parametrize(
    ("recipe", "words", "message"),
    [
        ("r: 1", "hydra.launcher.n_jobs=2", "hydra.launcher.n_jobs is for a launcher"),
        ("r: 1", "-m seed=1,2 hydra.sweep.subdir=a", "hydra.sweep.subdir is for a launcher"),
        ("defaults: [base]\nhydra: {job: {chdir: true}}", "", "hydra.job.chdir does not apply"),
        ("defaults: [base]\nhydra: {sweeper: {max_batch_size: 2}}", "", "hydra.sweeper.max_batch_size does not"),
        ("defaults: [base, {override hydra/job_logging: stdout}]", "", "hydra/job_logging does not apply"),
        ("r: 1", "~seed", "nothing to delete"),
        ("r: 1", "~r=2", "deletes nothing"),
        ("r: 1", "-m seed=glob(*)", "matches no file"),
        ("r: 1", "-m rr=1,2", "no key 'rr'"),
        ("r: 1", "-m seed=1,2 hydra/launcher=joblib hydra.sweep.subdir=${r}", "two jobs one folder"),
    ],
)
def test_any_other_difference_is_refused_by_name(run, recipe, words, message):
    write(FILES | {"conf/mine.yaml": recipe})
    result = run(f"--config-dir conf experiment=mine {words}")
    assert result.status == 2
    assert message in result.err


@pytest.mark.slow
def test_a_launchers_folders_may_be_named_by_the_keys(run):
    result = run("-m r=1,10 sizes=[5,9] replicates=100 hydra/launcher=joblib hydra.sweep.subdir=r${r}_${hydra.job.num}")
    assert result.status == 0
    assert [sim.load(f"run/{name}")["r"][0] for name in ("r1_0", "r10_1")] == [1, 10]


def test_hydras_private_names_are_in_one_file():
    users = [path.name for path in Path(sim.__file__).parent.rglob("*.py") if b"hydra._internal" in path.read_bytes()]
    assert users == ["source.py"]
