import json
import shlex
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import sim
from sim.cli import main
from sim.report import charts

# A shell starts a job in the background with Ctrl-C ignored, and the tests that send it would wait in vain.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Run:
    status: int
    out: str
    err: str
    folder: Path

    @property
    def table(self):
        return sim.load(self.folder)

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_bytes(), parse_constant=pytest.fail)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in this process, from an empty folder. Figures are slow, so they are drawn on request."""
    monkeypatch.chdir(tmp_path)

    def run(words="", out="run", figures=False):
        with monkeypatch.context() as patch:
            if not figures:
                patch.setattr(charts, "save_chart", lambda *_: None)
            status = main([*shlex.split(words), *([f"out={out}"] if out else [])])
        return Run(status, *capsys.readouterr(), tmp_path / (out or ""))

    return run


@pytest.fixture
def plugins(tmp_path):
    """The example plug-ins, in a file outside the checkout."""
    path = tmp_path / "mine.py"
    path.write_bytes((Path(__file__).parents[1] / "examples" / "plugins.py").read_bytes())
    return path
