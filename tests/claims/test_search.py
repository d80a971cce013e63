import shlex

import pytest

import sim
from sim.cli import main
from tests.game.brute import Brute


@pytest.mark.slow
def test_the_default_search_nears_three_halves(run):
    best = run("study=search players=5").summary["best"]
    brute, worst = Brute(best["sizes"], best["r"]), tuple(map(tuple, best["partition"]))
    price = brute.cost(worst) / brute.least_cost()
    assert brute.is_stable(worst, "individual") and float(price) == best["price_of_anarchy"] >= 1.49


def test_a_search_repeats_from_its_seed():
    first, again, other = (sim.search(3, budget=300, seed=seed) for seed in (1, 1, 2))
    assert first == again != other and first.games == 300


@pytest.mark.parametrize("notion", ["nash", "strict_core"])
def test_the_hunt_for_no_stable_partition_can_succeed(notion):
    found = sim.search(4, goal="no_stable", stability=notion, jobs=1)
    assert found.price_of_anarchy is None and Brute(found.sizes, found.r).stable(notion) == []


def test_a_hunt_that_finds_nothing_says_so(run):
    assert "evidence, not proof" in run("study=search goal=no_stable players=3 budget=200").out


def test_a_replay_runs_with_any_name_of_a_file(tmp_path):
    (tmp_path / "mine ${r}.py").write_text("def loss(coalition, sizes):\n    return [1 for _ in coalition]\n")
    result = sim.run(study="search", loss=f"{tmp_path}/mine \\${{r}}.py:loss", players=2, budget=3, report=False)
    words = shlex.split(result.table["replay"][0])
    assert main([*words[1:], f"out={tmp_path / 'out'}", "report=false", "jobs=1"]) == 0
