"""The folders that each release stored, laid out as their users had them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sim.studies.shared.folder import versions

HERE = Path(__file__).parent
STORED = sorted((folder.parents[1].name, folder.name) for folder in HERE.glob("v*/folders/*"))


def restore(release, name):
    """Copy the folder to `run`, with its inputs beside it. Returns whether its keys apply to these libraries."""
    if (HERE / release / "inputs").exists():
        shutil.copytree(HERE / release / "inputs", ".", dirs_exist_ok=True)
    shutil.copytree(HERE / release / "folders" / name, "run")
    then = json.loads(Path("run/run.json").read_bytes())["versions"]
    now = versions()
    # A plug-in's key covers Python's byte code, and the versions of the libraries that it names.
    return not name.startswith("plugin") or all(then[part] == now[part] for part in ("python", "numpy", "scikit-learn"))


def stored_keys(folder):
    """Those of what takes long to compute: the summaries of simulations, and the chains of a search."""
    with closing(sqlite3.connect(Path(folder, "chunks.sqlite"))) as store:
        keys = store.execute("SELECT key FROM moments UNION SELECT key FROM answers WHERE key LIKE '%/%'")
        return {key for (key,) in keys if not key.endswith("/probe")}
