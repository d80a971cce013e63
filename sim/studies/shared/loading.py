"""Read a run's table back."""

import os
from pathlib import Path

import pandas as pd

from sim.runtime.store import FILE, open_store
from sim.studies.shared.folder import existing_record
from sim.studies.shared.result import finished_table


def load(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A run's table, finished or not.

    Parameters
    ----------
    folder : path
        The run's `out`. It may still be running.

    Returns
    -------
    DataFrame
        The table of `results.csv`. An unfinished `validate` run has every row, with the replicates stored so
        far; an unfinished `game` run has the games solved so far; any other unfinished run has no rows.
    """
    path = Path(folder).expanduser()
    record = existing_record(path)
    if record["finished"]:
        return finished_table(path, record)
    if record["study"] not in ("validate", "game") or not (path / FILE).exists():
        return pd.DataFrame()
    with open_store(path) as store:
        if (saved := store.plan()) is None:
            return pd.DataFrame()
        if record["study"] == "validate":
            from sim.montecarlo.plan import Plan
            from sim.montecarlo.table import stored_table

            plan = Plan.saved_in(store)
            assert plan is not None
            return stored_table(plan, store)
        return pd.DataFrame([answer["row"] for key in saved[1]["key"] if (answer := store.recall(key))])
