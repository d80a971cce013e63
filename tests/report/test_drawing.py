"""The short cuts of drawing change no picture."""

import io
import multiprocessing
import os
import signal
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from sim.report.charts import draw_figure, save_chart, styled
from sim.report.findings import Chart, Item, Layer
from sim.report.selection import select
from sim.report.style import Style
from sim.studies.shared.catalogue import VOCABULARY
from sim.support.forks import meanwhile


def curves(log):
    data = pd.DataFrame({"x": [1, 10, 100] * 2, "y": np.geomspace(1e6, 9e6, 6)})
    data["panel"] = np.repeat(["Office of AVATAR, a title that is as wide as its axes", "Москва"], 3)
    return Item("a", "σ² ± 2", "", data, Chart("x", "y", [Layer("points", "x", "y")], panel="panel", log=log))


@pytest.fixture
def alone(monkeypatch):
    """Other tests leave idle threads behind."""
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setattr(threading, "active_count", lambda: 1)


@pytest.mark.parametrize("log", ["", "xy"])
def test_a_saved_picture_is_what_matplotlib_draws_unaided(log):
    item, style, notes, plain = curves(log), Style(), [], io.BytesIO()
    with styled(style):
        draw_figure(select(item, {}), style, VOCABULARY).savefig(plain, format="png", dpi=style.png_dpi)
    saved = save_chart(item, style, VOCABULARY, None, notes).wide.png
    assert np.abs(imread(io.BytesIO(saved)) - imread(io.BytesIO(plain.getvalue()))).mean() < 1e-4
    assert not notes


def test_a_second_core_draws_the_same_pictures(alone, tmp_path):
    arguments = curves("x"), Style(formats=("png",)), VOCABULARY, tmp_path / "a", []
    pictures = save_chart(*arguments, may_fork=True)
    assert pictures.narrow and pictures == save_chart(*arguments)


def test_work_is_done_by_a_copy_that_leaves_ctrl_c_to_its_parent(alone):
    def interrupted():
        os.kill(os.getpid(), signal.SIGINT)
        return os.getpid()

    with meanwhile(interrupted) as result:
        assert result() != os.getpid()
    with pytest.raises(KeyboardInterrupt), meanwhile(lambda: time.sleep(600)):
        signal.raise_signal(signal.SIGINT)
    assert not [child for child in multiprocessing.active_children() if child.name.startswith("ForkProcess")]


def test_the_parent_does_what_a_copy_could_not(alone, capfd):
    parent = os.getpid()
    with meanwhile(lambda: os.getpid() == parent or os._exit(1)) as result:
        assert result() is True
    with pytest.raises(ZeroDivisionError), meanwhile(lambda: 1 / 0) as result:
        result()
    assert capfd.readouterr().err == ""


def test_no_copy_is_made_beside_another_thread():
    thread = threading.Timer(600, print)
    thread.start()
    with meanwhile(os.getpid) as result:
        thread.cancel()
        assert result() == os.getpid()
    thread.join()
