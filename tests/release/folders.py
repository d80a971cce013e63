"""The folders that each release stored, laid out as their users had them."""

import json
import re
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


def without_tuned_rows(now, then):
    """Coarse and fine weights that no formula gives have been corrected. Here they stay within a standard error."""
    is_tuned = (now["method"].isin(["coarse", "fine"]) & now["theory"].isna()).to_numpy()
    assert (abs(now["measured"] - then["measured"]) <= then["se"])[is_tuned].all()
    return now[~is_tuned], then[~is_tuned]


def unweighted(keys):
    """Those that owe nothing to coarse or fine weights, or to their pilot, whose keys start otherwise."""
    weighted = {key for key in keys if re.search("coarse|fine", key)}
    starts = tuple(key.partition("/")[0] for key in weighted)
    return {key for key in keys - weighted if key.startswith(starts)}
