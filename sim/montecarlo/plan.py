"""The columns of a result table that are known before any work, with the keys of what is to be measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.model.cell import Cell
from sim.model.partition import partition_label
from sim.model.sizes import sizes_label
from sim.model.traits import OFFSETS, PRIVACY, check_unshadowed
from sim.montecarlo.job import Job
from sim.montecarlo.prediction import heavy_tailed, predict
from sim.montecarlo.statistics.statistic import Statistic, restored_statistics
from sim.montecarlo.statistics.verdicts import Relation, Thresholds
from sim.runtime.store import Store
from sim.support.checks import InputError
from sim.support.numeric import Ints

MAX_ROWS = 5_000_000
# A table begins with those of these columns that it has.
LEADING = [
    "task", "r", "sigma2", "sizes", "method", "aggregate", "player", "n", "replicates", "measured", "se", "theory",
    "z", "verdict", "reason",
]  # fmt: skip
# The cap on replicates, the precision asked for, whether the tails are light enough for a z test, and the row's place
# in its summaries.
_WORKING_COLUMNS = ["limit", "precision", "light", "place"]


class Plan(NamedTuple):
    """`rows` has one for each cell, method and player or aggregate, with a column of keys for each statistic."""

    rows: pd.DataFrame
    statistics: Sequence[Statistic]
    thresholds: Thresholds

    @property
    def working_columns(self) -> list[str]:
        """Those that the finished table leaves out."""
        return [*_WORKING_COLUMNS, *(statistic.name for statistic in self.statistics)]

    def save(self, store: Store) -> None:
        """Keep it in the store, so that an unfinished run can be read without its config."""
        settings: dict[str, object] = {"alpha": self.thresholds.alpha, "tolerance": self.thresholds.tolerance}
        for statistic in self.statistics:
            settings |= statistic.saved_settings
        store.save_plan(settings, self.rows)

    @classmethod
    def saved_in(cls, store: Store) -> "Plan | None":
        saved = store.plan()
        if saved is None:
            return None
        settings, rows = saved
        return cls(rows, restored_statistics(rows, settings), Thresholds(settings["alpha"], settings["tolerance"]))


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"the sweep has over {MAX_ROWS:,} rows (cells × methods × players), which is the limit")


def make_plan(jobs: Sequence[Job], thresholds: Thresholds) -> Plan:
    """The plan of jobs that all take the same statistics."""
    methods = np.array([len(job.methods) for job in jobs])
    lengths = np.array([job.rows for job in jobs])
    check_rows(int(methods @ lengths))
    cells = _frame([{"cell": index, **_cell_columns(job)} for index, job in enumerate(jobs)])
    blocks = _frame([block for job in jobs for block in _method_columns(job)])
    block_lengths = lengths.repeat(methods)
    cells = cells.drop(columns=blocks.columns, errors="ignore")
    rows = pd.concat([_repeated(cells, methods * lengths), _repeated(blocks, block_lengths)], axis=1)
    rows["place"] = np.concatenate([np.arange(length) for length in block_lengths])
    whose = _aggregate_columns(jobs) if jobs[0].aggregates else _player_columns(jobs, rows["place"])
    check_unshadowed({name for job in jobs for name in job.cell.traits.by_name}, rows.columns)
    rows = rows.assign(**whose)
    bounded = [method.is_bounded for job in jobs for method in job.methods]
    if any(bounded):
        rows["judged"] = np.where(bounded, Relation.AT_MOST.value, Relation.EQUAL.value).repeat(block_lengths)
    return Plan(rows.assign(**_predicted_columns(jobs, len(rows))), jobs[0].statistics, thresholds)


def _frame(records: list[dict[str, object]]) -> pd.DataFrame:
    """A setting may be a number in one record and a word in the next. Its column is then text."""
    frame = pd.DataFrame(records)
    mixed = [name for name in frame if frame[name].dtype == object]
    return frame.assign(**{name: frame[name].map(str, na_action="ignore").fillna("").astype(str) for name in mixed})


def _aggregate_columns(jobs: Sequence[Job]) -> dict[str, object]:
    """Each row's aggregate, how many players it covers, and the cell's traits."""
    records = [
        {"aggregate": aggregate.name, "players": len(aggregate.players), **job.cell.traits.labels}
        for job in jobs
        for aggregate in job.aggregates * len(job.methods)
    ]
    return dict(_frame(records))


def _player_columns(jobs: Sequence[Job], places: pd.Series) -> dict[str, object]:
    """Each row's player, its size, and its value of each trait that any cell has."""
    columns: dict[str, object] = {"player": places, "n": [n for job in jobs for n in job.cell.sizes * len(job.methods)]}
    for name in dict.fromkeys(name for job in jobs for name in job.cell.traits.by_name):
        by_job = (job.cell.traits.by_name.get(name, [np.nan] * len(job.cell.sizes)) for job in jobs)
        parts = [np.tile(np.array(own, dtype=float), len(job.methods)) for own, job in zip(by_job, jobs, strict=True)]
        columns[name] = np.concatenate(parts)
    return columns


def _repeated(frame: pd.DataFrame, counts: Ints) -> pd.DataFrame:
    return frame.take(np.arange(len(frame)).repeat(counts)).reset_index(drop=True)


def _cell_columns(job: Job) -> dict[str, object]:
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
        "light": not heavy_tailed(job),
    }
    return columns | {key: value for key, value in job.labels.items() if key not in columns and key not in LEADING}


def _departures(cell: Cell) -> str:
    """The papers' assumptions that this cell breaks."""
    broken: dict[str, object] = {
        "noise by site": cell.noise_factors,
        "features by site": cell.features_differ,
        "clusters": cell.clusters,
    }
    broken |= {name: cell.traits.has(name) for name in (PRIVACY, OFFSETS)}
    return ", ".join(name for name, value in broken.items() if value)


def _method_columns(job: Job) -> list[dict[str, object]]:
    """For each method: its name and settings, and each statistic's key, which is empty where it does not apply."""
    no_keys = {statistic.name: "" for statistic in job.statistics}
    blocks: list[dict[str, object]] = []
    for method in job.methods:
        settings = {f"{method.name}.{name}": value for name, value in method.settings_in(job.cell).items()}
        blocks.append({"method": method.name, "method_settings": method.label, **settings, **no_keys})
    for (statistic, method), key in zip(job.measurements, job.keys, strict=True):
        blocks[method][statistic.name] = key
    return blocks


def _predicted_columns(jobs: Sequence[Job], rows: int) -> dict[str, object]:
    theory = np.empty(rows)
    standard = np.empty(rows)
    reason = np.empty(rows, dtype=object)
    start = 0
    for job in jobs:
        for prediction in predict(job):
            block = slice(start, start + job.rows)
            theory[block], standard[block], reason[block] = prediction
            start = block.stop
    return {"theory": theory, "standard": standard, "reason": reason}
