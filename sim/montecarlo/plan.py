"""The columns of a result table that are known before any work, with the keys of what is to be measured."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.learning.methods.own import OwnMethod
from sim.model.cell import Cell
from sim.model.method import Relation
from sim.model.partition import partition_label
from sim.model.sizes import sizes_label
from sim.model.traits import OFFSETS, PRIVACY, check_unshadowed
from sim.montecarlo.job import Job
from sim.montecarlo.prediction import heavy_tailed, predict, predicted_variances
from sim.montecarlo.statistics.built_in import AboveBound, MeanLoss
from sim.montecarlo.statistics.measures import SQUARED_BIAS, VARIANCE, MeasureStatistic, PartOfError
from sim.montecarlo.statistics.statistic import Statistic, restored_statistics
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.runtime.store import Store
from sim.support.checks import InputError
from sim.support.numeric import Ints, Vector
from sim.theory.paired import ROUNDING

MAX_ROWS = 5_000_000
# A table begins with those of these columns that it has.
LEADING = [
    "task", "r", "sigma2", "sizes", "method", "round", "aggregate", "player", "n", "replicates", "measured", "se",
    "theory", "z", "verdict", "reason",
]  # fmt: skip
# The cap on replicates, the precision asked for, whether the tails are light enough for a z test, the row's place in
# its summaries, the reason as it is known beforehand, and the size of which rounding and the tolerance are shares.
_WORKING_COLUMNS = ["limit", "precision", "light", "place", "doubt", "error_scale"]
# An error of 0 is judged on this share of σ² + μ_e.
_LEAST_SCALE = 1e-8


class Plan(NamedTuple):
    """`rows` has one for each cell, method and player or aggregate, with a column of keys for each statistic."""

    rows: pd.DataFrame
    statistics: Sequence[Statistic]
    thresholds: Thresholds

    @property
    def working_columns(self) -> list[str]:
        """Those that the finished table leaves out."""
        swept = ["precision"] if self.rows["precision"].nunique() > 1 else []
        working = [name for name in _WORKING_COLUMNS if name not in swept]
        return [*working, *(statistic.name for statistic in self.statistics)]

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
    methods = np.array([len(job.theorems) for job in jobs])
    lengths = np.array([job.rows for job in jobs])
    check_rows(int(methods @ lengths))
    cells = _frame([{"cell": index, **_cell_columns(job)} for index, job in enumerate(jobs)])
    blocks = _frame([block for job in jobs for block in _method_columns(job)])
    block_lengths = lengths.repeat(methods)
    cells = cells.drop(columns=blocks.columns, errors="ignore")
    rows = pd.concat([_repeated(cells, methods * lengths), _repeated(blocks, block_lengths)], axis=1)
    rows["place"] = np.concatenate([np.arange(length) for length in block_lengths])
    whose = _aggregate_columns(jobs) if jobs[0].aggregates else _player_columns(jobs, rows["place"])
    measures = [each.label for each in jobs[0].statistics if isinstance(each, MeasureStatistic)]
    taken = {*rows.columns, *_WORKING_COLUMNS, *measures}
    check_unshadowed({name for job in jobs for name in job.cell.traits.by_name}, taken)
    if clash := set(measures).intersection([*rows.columns, *_WORKING_COLUMNS]):
        raise InputError(f"measure {min(clash)} would shadow another column of that name; give it another")
    rows = rows.assign(**whose)
    if (rows["judged"] == Relation.EQUAL.value).all():
        del rows["judged"]
    return Plan(rows.assign(**_predicted_columns(jobs, rows)), jobs[0].statistics, thresholds)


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
        for aggregate in job.aggregates * len(job.theorems)
    ]
    return dict(_frame(records))


def _player_columns(jobs: Sequence[Job], places: pd.Series) -> dict[str, object]:
    """Each row's player, its size, and its value of each trait that any cell has."""
    columns: dict[str, object] = {
        "player": places,
        "n": [n for job in jobs for n in job.cell.sizes * len(job.theorems)],
    }
    for name in dict.fromkeys(name for job in jobs for name in job.cell.traits.by_name):
        by_job = (job.cell.traits.by_name.get(name, [np.nan] * len(job.cell.sizes)) for job in jobs)
        parts = [np.tile(np.array(own, dtype=float), len(job.theorems)) for own, job in zip(by_job, jobs, strict=True)]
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
        "prior": cell.population.name if cell.population else cell.prior.label,
        "noise": cell.noise.label,
        "departures": _departures(cell),
        "seed": job.seed,
        "limit": job.length.replicates,
        "precision": job.length.precision or np.nan,
        "light": not heavy_tailed(job),
    }
    if cell.population is not None:
        columns |= cell.population.columns
    if cell.noise_levels is not None:
        columns["noise_variance"] = cell.noise_variance
    return columns | {key: value for key, value in job.labels.items() if key not in columns and key not in LEADING}


def _departures(cell: Cell) -> str:
    """The papers' assumptions that this cell breaks."""
    broken: dict[str, object] = {
        "noise by site": cell.noise_factors,
        "features by site": cell.features_differ,
        "clusters": cell.clusters,
        "population": cell.population,
    }
    broken |= {name: cell.traits.has(name) for name in (PRIVACY, OFFSETS)}
    return ", ".join(name for name, value in broken.items() if value)


def _method_columns(job: Job) -> Iterator[dict[str, object]]:
    """For each theorem: its method's name and settings, and each statistic's key, or "" where it does not apply."""
    keys: list[dict[str, str]] = [{statistic.name: "" for statistic in job.statistics} for _ in job.methods]
    of_tails = {}
    for (statistic, place), key in zip(job.measurements, job.keys, strict=True):
        if isinstance(statistic, AboveBound):
            of_tails[place, statistic.delta] = key
        else:
            keys[place][statistic.name] = key
    for place, method in job.theorems:
        settings = {f"{method.name}.{name}": value for name, value in method.settings_in(job.cell).items()}
        relation, delta, _ = method.form
        block = {"method": method.name, "method_settings": method.label, **settings, "judged": relation.value}
        block |= keys[place]
        if isinstance(method, OwnMethod) and method.round is not None:
            block["round"] = method.round
        if delta is not None:
            block |= {"delta": delta, MeanLoss.name: of_tails[place, delta]}
        yield block


def _predicted_columns(jobs: Sequence[Job], rows: pd.DataFrame) -> dict[str, Vector]:
    parts = [each.label for each in jobs[0].statistics if isinstance(each, PartOfError)]
    theory = np.empty(len(rows))
    standard = np.empty(len(rows))
    variance = np.empty(len(rows))
    reason = np.empty(len(rows), dtype=object)
    least = np.empty(len(rows))
    start = 0
    for job in jobs:
        for _, method in job.theorems:
            block = slice(start, start + job.rows)
            theory[block], standard[block], reason[block] = predict(job, method)
            least[block] = job.cell.least_loss
            if parts:
                variance[block] = predicted_variances(job, method)
            start = block.stop
    theory[abs(theory) < least] = 0.0
    of_zero = _LEAST_SCALE * (rows["sigma2"] + rows["mu_e"])
    scale = np.where(theory > np.where(least > 0, of_zero, 0), theory, of_zero)
    columns = {"theory": theory, "standard": standard, "reason": reason, "error_scale": scale}
    if "delta" in rows:
        is_tail = rows["delta"].notna()
        columns["tail_bound"] = np.where(is_tail, theory, np.nan)
        columns["theory"] = np.where(is_tail & ~np.isnan(theory), rows["delta"], theory)
    if parts:
        bias = np.where(theory - variance < ROUNDING * theory, 0.0, theory - variance)
        by_label = {SQUARED_BIAS: bias, VARIANCE: np.where(np.isnan(theory), np.nan, variance)}
        columns |= {"doubt": reason, **{f"{label}_theory": by_label[label] for label in parts}}
    return columns
