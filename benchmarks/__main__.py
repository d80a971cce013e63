"""Run `python -m benchmarks [name ...]` from the checkout, on an idle machine. Each prints a Markdown table."""

import importlib
import os
import platform
import sys
from pathlib import Path

import psutil

NAMES = (
    "speed",
    "memory",
    "games",
    "claims",
    "sweeps",
    "sites",
    "learners",
    "own_model",
    "rounds",
    "wide",
    "strategy",
    "startup",
    "evaluate",
    "release",
    "calibration",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(NAMES)}.")
memory = psutil.virtual_memory().total / 2**30
cpu = Path("/proc/cpuinfo").read_text()
model = cpu.partition("model name")[2].splitlines()[0].strip(":\t ") + " (AVX-512)" * ("avx512f" in cpu)
print(f"{model}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}")
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}")
    importlib.import_module(f"benchmarks.{name}").main()
