"""Real runs of the command, for the tests that disturb them."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

import sim

# Drawing figures would double the time of these tests, and they are not about figures.
_MAIN = "import sys, sim.cli, sim.report.charts as c; c.save_chart = lambda *_: b''; sys.exit(sim.cli.main())"


@contextmanager
def start(words, folder, **options):
    command = [sys.executable, "-c", _MAIN, *words.split(), f"out={folder}"]
    with psutil.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            # A run that hangs then fails its test, and does not hang the suite.
            with suppress(psutil.NoSuchProcess):
                process.kill()


def stored(folder):
    with suppress(sim.InputError, KeyError):
        return sim.load(folder)["replicates"].sum()
    return 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_progress(process, folder):
    before = stored(folder)
    wait_until(lambda: process.poll() is not None or stored(folder) > before)
    assert process.poll() is None, process.stderr.read()


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
