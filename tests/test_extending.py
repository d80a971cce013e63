"""What docs/architecture.md promises to whoever changes the package, tried on a copy of it."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import yaml

import sim
from sim.learning.methods.catalogue import built_in
from sim.learning.methods.weighted import Weighted
from sim.learning.tasks.mean import Mean
from sim.model.checked_cell import make_cell
from sim.model.method import Method
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.plan import Plan, make_plan
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.montecarlo.table import simulate_table, stored_table
from sim.runtime.execution import resolve_execution
from sim.runtime.store import open_store

ROOT = Path(__file__).parents[1]
PACKAGE = Path(sim.__file__).parent
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def block(path):
    """The page's code for one file, which its first line names."""
    return re.search(rf"```python\n# {re.escape(path)}\n(.*?)```", PAGE, re.DOTALL)[1]


@dataclass
class Checkout:
    root: Path

    def add(self, path):
        (self.root / path).parent.mkdir(exist_ok=True)
        (self.root / path).write_text(block(path), encoding="utf-8")

    def edit(self, path, old, new):
        source = (self.root / path).read_text(encoding="utf-8")
        assert old in source
        (self.root / path).write_text(source.replace(old, new), encoding="utf-8")

    def python(self, *words):
        environment = os.environ | {"PYTHONPATH": str(self.root)}
        return subprocess.run([sys.executable, *words], cwd=self.root, env=environment, capture_output=True, text=True)

    def run(self, words):
        done = self.python("-m", "sim", *words.split(), "out=run")
        assert done.returncode == 0, done.stderr
        return sim.load(self.root / "run")


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "sim")
    for name in ("conf", "experiments"):
        shutil.copytree(ROOT / name, tmp_path / name)
    return Checkout(tmp_path)


def test_a_new_study_is_one_folder(checkout):
    checkout.add("sim/studies/alone/keys.py")
    checkout.add("sim/studies/alone/study.py")
    table = checkout.run("study=alone sizes=[5,20] r=10 patients=100")
    assert list(table["error"]) == [2, 0.5]
    assert "alone" in (checkout.root / "run" / "report.html").read_text(encoding="utf-8")
    assert "patients" in checkout.python("-m", "sim", "study=alone", "--help").stdout
    assert "patients does not apply to study=game" in checkout.python("-m", "sim", "study=game", "patients=1").stderr


def test_a_new_method_is_recomputed_when_its_code_is_edited(checkout):
    path = "sim/learning/methods/shrink.py"
    words = "sizes=[10,20] r=10 methods=[shrink] replicates=1000"
    checkout.add(path)
    before = checkout.run(words)["measured"]
    checkout.edit(path, "Fit(self.keep", "Fit(100 + self.keep")
    after = checkout.run(words)["measured"]
    assert before.max() < 2 and after.min() > 9000


def test_an_edit_reaches_the_kernels_that_call_it(checkout):
    header = "from sim.support.compiled import compiled\n"
    (checkout.root / "inner.py").write_text(header + "@compiled\ndef inner():\n    return 1\n")
    (checkout.root / "outer.py").write_text(
        header + "from inner import inner\n@compiled\ndef outer():\n    return inner()\n"
    )
    script = "from outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
    assert checkout.python("-c", script).stdout.split() == ["1", "0"]
    assert checkout.python("-c", script).stdout.split() == ["1", "1"]
    checkout.edit("inner.py", "return 1", "return 22")
    assert checkout.python("-c", script).stdout.split() == ["22", "0"]


@pytest.mark.slow
def test_an_edit_to_the_solver_reaches_the_learners(checkout):
    script = "import sim; print(sim.simulate([30], task='logistic', methods='local', replicates=100).measured[0])"
    before = float(checkout.python("-c", script).stdout)
    checkout.edit("sim/learning/fit/kernels.py", "    dim = len(vector)\n", "    dim = len(vector)\n    vector *= 0\n")
    assert float(checkout.python("-c", script).stdout) != before


def test_a_new_statistic_is_one_class(tmp_path):
    page = {"__name__": __name__}
    exec(block("sim/montecarlo/statistics/share_over.py"), page)
    cell = make_cell((10, 40), resolve_scale(10), Mean())
    job = assemble(cell, ["local"], also=[page["ShareOver"](limit=1)], replicates=100_000)
    plan = make_plan([job], Thresholds())
    with open_store(tmp_path) as store:
        plan.save(store)
        table = simulate_table([job], plan, resolve_execution("threads", 1), store).or_raise()
        stored = stored_table(Plan.saved_in(store), store)
    # A local error is (r/n)·χ², so these are the chances of |Z| > 1 and |Z| > 2.
    chances = np.array([0.317311, 0.045500])
    assert (abs(table["share_over"] - chances) < 4 * np.sqrt(chances * (1 - chances) / 100_000)).all()
    assert list(stored["share_over"]) == list(table["share_over"])


@pytest.mark.parametrize("name", ["local", "uniform", "coarse", "fine"])
def test_the_fast_path_of_fixed_weights_equals_federate(name):
    weighted = built_in()[name]

    @dataclass(frozen=True)
    class Plain(Method):
        name = "plain"
        needs_local_errors = True

        def federate(self, cell, learner, fits, members):
            return Weighted.federate(weighted, cell, learner, fits, members)

    table = sim.simulate([5, 20, 9, 7], 10, methods=[name, Plain()], partition=[[0, 2, 3], [1]], replicates=500)
    fast, plain = (rows["measured"] for _, rows in table.groupby("method", sort=False))
    np.testing.assert_allclose(plain, fast, rtol=1e-12)


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_file_that_the_page_names_exists():
    added = set(re.findall(r"^# sim/(\S+)", PAGE, re.MULTILINE))
    named = set(re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", PAGE)) - added
    assert len(named) > 30
    assert [path for path in named if not (PACKAGE / path).exists() and not (ROOT / path).exists()] == []


def test_a_status_is_printed_and_saved_as_its_word():
    outcome = sim.Game([5, 5], 10).dynamics("local").outcome
    assert repr(outcome) == "'settled'"
    assert yaml.safe_load(yaml.safe_dump([outcome])) == ["settled"]
