"""Run `python -m benchmarks [name ...]` from the checkout, on an idle machine. Each prints a Markdown table."""

import importlib
import os
import platform
import sys

import psutil

NAMES = ("speed", "memory", "games", "sweeps", "sites", "learners")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(NAMES)}.")
memory = psutil.virtual_memory().total / 2**30
print(f"{platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}")
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}")
    importlib.import_module(f"benchmarks.{name}").main()
