import importlib
import subprocess
import sys
import threading
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from sklearn.linear_model import SGDRegressor
from sklearn.svm import SVR

import sim
from sim.support.fingerprint import fingerprint
from tests.helpers import same_bits

FORMS = {
    "named tuple": "class T(typing.NamedTuple):\n    a: int = 1\n    def f(self): return VALUE\nit = T()",
    "its setting": "class T(typing.NamedTuple):\n    a: int = 1\nit = T(VALUE)",
    "slots": "class T:\n    __slots__ = ('a',)\n    def __repr__(self): return 'T'\nit = T(); it.a = VALUE",
    "dict": "class T(dict):\n    def f(self): return VALUE\nit = T()",
    "int": "class T(int):\n    pass\nit = T(3); it.a = VALUE",
    "enum": "class T(enum.Enum):\n    A = VALUE\nit = T.A",
    "base class": "class B:\n    a = VALUE\nclass T(B): pass\nit = T()",
    "cached": "@functools.cache\ndef g(): return VALUE\ndef it(): return g()",
    "cached property": "class T:\n    @functools.cached_property\n    def a(self): return VALUE\nit = T()",
    "closure": "it = (lambda a: lambda: a)(VALUE)",
    "partial": "it = functools.partial(max, {VALUE, 'a', 'b'})",
    "long array": "a = numpy.zeros(5000); a[2500] = VALUE\ndef it(): return a",
    "frame": "a = pandas.DataFrame(numpy.zeros((500, 1))); a.iloc[250] = VALUE\ndef it(): return a",
    "random state": "it = numpy.random.RandomState(VALUE)",
    "compiled": "@numba.njit\ndef it(): return VALUE",
}


def made(text, value):
    names = {
        name: importlib.import_module(name) for name in ("typing", "enum", "functools", "numpy", "pandas", "numba")
    }
    exec(text.replace("VALUE", str(value)), names := names | {"__name__": "__main__"})
    return names["it"]


@pytest.mark.parametrize("form", FORMS)
def test_any_change_to_any_form_counts_and_nothing_else_does(form):
    registered = cloudpickle.list_registry_pickle_by_value()
    first, same, other = (fingerprint(made(FORMS[form], value)) for value in (1, 1, 2))
    assert first == same != other and cloudpickle.list_registry_pickle_by_value() == registered


def test_what_cannot_be_described_never_matches():
    lock = threading.Lock()
    assert fingerprint(lock) != fingerprint(lock)


def test_a_fingerprint_is_the_same_in_another_process_until_a_helper_changes(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class T:\n    words = {'a', 'b', 'c'}\n    def f(self):\n        import helper\n"
    )
    code = "import mine; from sim.support.fingerprint import fingerprint; print(fingerprint(mine.T()))"
    found = []
    for value in (1, 1, 2):
        (tmp_path / "helper.py").write_text(f"A = {value}")
        found.append(subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True).stdout)
    assert found[0] == found[1] != found[2]


TASK = """
import typing, numpy as np
class Task(typing.NamedTuple):
    weight: float = 1
    dim: int = 1
    def draw(self, rng, theta, n, noise):
        return np.ones((len(theta), n, 1)), theta + rng.standard_normal((len(theta), n))
    def fit(self, x, y): return [y.mean()]
    def loss(self, models, theta): return 1 * self.weight * ((models - theta) ** 2).sum(axis=1)
"""


def test_an_edited_named_tuple_gives_new_numbers(run):
    words = "-m sizes=[9] task=mine.py:Task task.weight=1,2 methods=[local] replicates=64"
    Path("mine.py").write_text(TASK)
    first = run(words).table["measured"]
    Path("mine.py").write_text(TASK.replace("return 1 *", "return 100 *"))
    assert list(run(words).table["measured"]) == pytest.approx([100 * first[0], 200 * first[0]])


def test_two_lambdas_stay_two_methods():
    table = sim.simulate([5, 6], methods=[lambda m: m.estimates, lambda m: 0 * m.estimates], replicates=10)
    assert list(table["method_settings"]) == ["", "", "(2)", "(2)"]


def test_an_intercept_is_not_dropped_in_silence():
    with pytest.raises(sim.InputError, match="fits an intercept"):
        sim.simulate([20], task="regression", learner=SVR(kernel="linear"))


def test_a_seeded_estimator_gives_the_same_bits_for_any_jobs():
    keys = {"task": "regression", "methods": ["local"], "replicates": 192, "backend": "threads"}
    learner = SGDRegressor(random_state=np.random.RandomState(0), max_iter=3, tol=None)
    assert same_bits(*(sim.simulate([9] * 8, learner=learner, jobs=jobs, **keys) for jobs in (1, 2)))


def test_failed_fits_warn_and_a_pair_needs_both():
    def fragile(x, y):
        return [y.mean()] if len(y) > 5 or y[0] < 2 else [1 / 0]

    with pytest.warns(UserWarning, match=r"rests on as few as \d+ under local"):
        table = sim.simulate([5, 9], learner=fragile, methods=["local", "uniform"], baseline="uniform", replicates=200)
    assert table["used"][1] == 200 > table["used"][3] == table["pairs"][1]
