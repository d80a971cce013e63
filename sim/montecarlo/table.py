"""The result table: its columns known beforehand (the plan), then the moments and the verdicts."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.model.cell import Cell
from sim.model.checks import Floats, InputError
from sim.model.methods import FedAvg, Method, Weighted
from sim.model.partition import partition_label
from sim.model.sizes import sizes_label
from sim.montecarlo.job import Job
from sim.montecarlo.moments import COUNT, UNCONVERGED, mean_and_se
from sim.montecarlo.prediction import predict
from sim.montecarlo.store import Store
from sim.montecarlo.tally import Tally
from sim.montecarlo.verdicts import Thresholds, judge

MAX_ROWS = 5_000_000
_FIRST = [
    "task",
    "r",
    "sigma2",
    "sizes",
    "method",
    "player",
    "n",
    "replicates",
    "measured",
    "se",
    "theory",
    "z",
    "verdict",
    "reason",
]
_PLAN_ONLY = ["key", "limit", "precision"]

Measured = tuple[int, Floats | None, str | None]


def plan(jobs: Sequence[Job]) -> pd.DataFrame:
    """One row for each cell, method and player."""
    if (rows := sum(len(job.methods) * len(job.cell.sizes) for job in jobs)) > MAX_ROWS:
        raise InputError(f"the sweep has {rows:,} rows (cells × methods × players); the limit is {MAX_ROWS:,}")
    cells = pd.DataFrame([{"cell": index, **_cell_columns(job)} for index, job in enumerate(jobs)])
    # A swept key may be a number in one cell and a word in the next.
    cells = cells.astype({name: str for name in cells if cells[name].dtype == object})
    pairs = pd.DataFrame(
        [(m.name, method_settings(m), key) for job in jobs for m, key in zip(job.methods, job.keys, strict=True)],
        columns=["method", "method_settings", "key"],
    )
    methods = np.array([len(job.methods) for job in jobs])
    players = np.array([len(job.cell.sizes) for job in jobs])
    table = pd.concat([_repeat(cells, methods * players), _repeat(pairs, players.repeat(methods))], axis=1)
    table["player"] = np.concatenate([np.arange(count) for count in players.repeat(methods)])
    table["n"] = [n for job in jobs for n in job.cell.sizes * len(job.methods)]
    theory, standard, reason = np.empty(rows), np.empty(rows), np.empty(rows, dtype=object)
    at = 0
    for job in jobs:
        for prediction in predict(job):
            part = slice(at, at := at + len(job.cell.sizes))
            theory[part], standard[part], reason[part] = prediction
    return table.assign(theory=theory, standard=standard, reason=reason)


def _repeat(frame: pd.DataFrame, counts: Any) -> pd.DataFrame:
    return frame.take(np.arange(len(frame)).repeat(counts)).reset_index(drop=True)


def _cell_columns(job: Job) -> dict[str, Any]:
    cell = job.cell
    columns = {
        "task": cell.task.name,
        "dim": cell.task.dim,
        "r": cell.scale.r,
        "sigma2": float(cell.scale.sigma2),
        "mu_e": float(cell.scale.mu_e),
        "profile": job.labels.get("profile", "explicit"),
        "sizes": sizes_label(cell.sizes),
        "partition": partition_label(job.partition),
        "learner": job.learner.name if job.learner else "default",
        "sampler": cell.sampler,
        "prior": cell.prior.label,
        "noise": cell.noise.label,
        "departures": _departures(cell),
        "seed": job.seed,
        "limit": job.length.replicates,
        "precision": job.length.precision or np.nan,
    }
    return columns | {key: value for key, value in job.labels.items() if key not in columns and key not in _FIRST}


def _departures(cell: Cell) -> str:
    """The papers' assumptions that this cell breaks."""
    broken = {"noise by site": cell.noise_factors, "features by site": cell.features_differ, "clusters": cell.clusters}
    return ", ".join(name for name, value in broken.items() if value)


def method_settings(method: Method) -> str:
    if isinstance(method, FedAvg):
        return " ".join(f"{name}={value:g}" for name, value in dataclasses.asdict(method).items())
    if isinstance(method, Weighted) and method.w is not None:
        return f"w={json.dumps([float(w) for w in method.w])}" if len(method.w) <= 20 else "given w"
    return "given v" if isinstance(method, Weighted) and method.v is not None else ""


def from_tallies(planned: pd.DataFrame, tallies: Sequence[Tally], thresholds: Thresholds) -> pd.DataFrame:
    measured: list[Measured] = [
        (0, None, f"the cell failed: {tally.error}") if tally.error else (tally.replicates, tally.moments[k], None)
        for tally in tallies
        for k in range(len(tally.job.methods))
    ]
    return _complete(planned, measured, thresholds)


def save_plan(store: Store, planned: pd.DataFrame, thresholds: Thresholds) -> None:
    store.save_plan(dataclasses.asdict(thresholds), planned)


def from_store(store: Store, settings: dict[str, Any], planned: pd.DataFrame) -> pd.DataFrame:
    """The table of a saved plan, as far as its run has got."""
    firsts = planned[planned["player"] == 0]
    measured = [(*store.best(key, limit), None) for key, limit in zip(firsts["key"], firsts["limit"], strict=True)]
    return _complete(planned, measured, Thresholds(**settings))


def _complete(planned: pd.DataFrame, measured: Sequence[Measured], thresholds: Thresholds) -> pd.DataFrame:
    edges = [*np.flatnonzero(planned["player"] == 0), len(planned)]
    moments, replicates = np.zeros((len(planned), 4)), np.zeros(len(planned), dtype=np.int64)
    reason = planned["reason"].to_numpy(dtype=object, copy=True)
    for start, stop, (count, found, failure) in zip(edges, edges[1:], measured, strict=False):
        if found is not None:
            moments[start:stop], replicates[start:stop] = found, count
        if failure:
            reason[start:stop] = failure
    mean, se = mean_and_se(moments)
    table = planned.assign(
        replicates=replicates,
        measured=mean,
        se=se,
        reason=reason,
        failed=replicates - moments[:, COUNT].astype(np.int64),
        unconverged=moments[:, UNCONVERGED].astype(np.int64),
    )
    table = table.assign(**judge(table, thresholds))
    if table["precision"].notna().any():
        table["precise"] = se <= table["precision"] * abs(mean)
    return table[_FIRST + [name for name in table if name not in _FIRST + _PLAN_ONLY]]
