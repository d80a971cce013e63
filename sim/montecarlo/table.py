"""Fill in a plan: the statistics' columns, then the verdicts and comparisons."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.montecarlo.engine import measure
from sim.montecarlo.job import FRESH_SUFFIX, Job
from sim.montecarlo.plan import FIRST, PLAN_ONLY
from sim.montecarlo.statistics import quantiles
from sim.montecarlo.statistics.moments import mean_and_se
from sim.montecarlo.statistics.statistic import Moments, Paired, Quantiles
from sim.montecarlo.statistics.verdicts import LookAgain, Thresholds, compare, fresh_length, judge
from sim.montecarlo.tally import Tally
from sim.runtime.execution import Execution
from sim.runtime.store import Store
from sim.support.checks import Flags, Floats, Ints, is_list, items_of, proportion

_CELLS_AT_ONCE = 2000


@dataclass(frozen=True)
class Reading(Thresholds):
    """How summaries become a table: the verdicts' thresholds, and the levels of any quantiles."""

    quantiles: tuple[float, ...] = ()

    @classmethod
    def of(cls, alpha: Any, tolerance: Any, quantiles: Any = None) -> "Reading":
        levels = [] if quantiles is None else items_of(quantiles) if is_list(quantiles) else [quantiles]
        return cls(alpha, tolerance, tuple(dict.fromkeys(proportion("quantiles", level) for level in levels)))


class _Wanted(NamedTuple):
    """A summary that fills some rows of the table."""

    cell: int
    key: str
    replicates: int
    width: int = 4


_Found = tuple[int, Floats | None]
_Look = Callable[[Iterable[_Wanted]], Iterator[_Found]]


def simulate_table(
    jobs: Sequence[Job], planned: pd.DataFrame, reading: Reading, execution: Execution, store: Store | None = None
) -> tuple[pd.DataFrame, dict[int, Tally]]:
    """Measure the plan's jobs. Returns the table, and the tally of each cell that failed."""
    failed: dict[int, Tally] = {}

    def look(wanted: Iterable[_Wanted]) -> Iterator[_Found]:
        """The cells come in order, and only some thousands are held at once."""
        first, tallies = 0, list[Tally]()
        for cell, key, _, _ in wanted:
            if cell >= first + len(tallies):
                first, tallies = cell, measure(jobs[cell : cell + _CELLS_AT_ONCE], execution, store)
                failed.update((first + k, tally) for k, tally in enumerate(tallies) if tally.error)
            yield _held(tallies[cell - first], key)

    def look_again(wanted: Iterable[_Wanted]) -> Iterator[_Found]:
        cells: dict[tuple[int, int], set[str]] = {}
        for cell, key, replicates, _ in (wanted := list(wanted)):
            cells.setdefault((cell, replicates), set()).add(key.removesuffix(FRESH_SUFFIX))
        again = [jobs[cell].afresh(keys, replicates) for (cell, replicates), keys in cells.items()]
        tallies = dict(zip(cells, measure(again, execution, store, "Looking again at suspect rows"), strict=True))
        return (_held(tallies[cell, replicates], key) for cell, key, replicates, _ in wanted)

    table = _complete(planned, reading, look, look_again)
    for cell, tally in failed.items():
        table.loc[table["cell"] == cell, "reason"] = f"the cell failed: {tally.error}"
    return table, failed


def stored_table(store: Store, settings: dict[str, Any], planned: pd.DataFrame) -> pd.DataFrame:
    """The table of a saved plan, as far as its run has got."""

    def look(wanted: Iterable[_Wanted]) -> Iterator[_Found]:
        return (store.best(key, replicates, width=width) for _, key, replicates, width in wanted)

    def look_again(wanted: Iterable[_Wanted]) -> Iterator[_Found]:
        return (store.best(key, replicates, replicates) for _, key, replicates, _ in wanted)

    return _complete(planned, Reading(**settings), look, look_again)


def _held(tally: Tally, key: str) -> _Found:
    if tally.error or not key:
        return 0, None
    return tally.replicates, tally.summaries[tally.job.keys.index(key)]


def _complete(planned: pd.DataFrame, reading: Reading, look: _Look, look_again: _Look) -> pd.DataFrame:
    rows, compared, levels = len(planned), "paired" in planned, reading.quantiles
    edges = np.append(np.flatnonzero(planned["player"] == 0), rows)
    blocks = planned[[name for name in ("cell", "key", "limit", "paired") if name in planned]].iloc[edges[:-1]]

    def wanted() -> Iterator[_Wanted]:
        for cell, key, limit, *paired in blocks.itertuples(index=False):
            yield from (_Wanted(cell, name, limit) for name in (key, *paired))
            yield from [_Wanted(cell, key + Quantiles.suffix, limit, Quantiles.width)] if levels else []

    found, replicates = look(wanted()), np.zeros(rows, dtype=np.int64)
    moments, gaps, levelled = np.zeros((rows, 4)), np.zeros((rows * compared, 4)), np.full((rows, len(levels)), np.nan)
    for at in map(slice, edges, edges[1:]):
        replicates[at], summary = next(found)
        moments[at] = 0 if summary is None else summary
        if compared and (summary := next(found)[1]) is not None:
            gaps[at] = summary
        if levels and (summary := next(found)[1]) is not None:
            levelled[at] = quantiles.read(summary, at.stop - at.start, levels)
    table = planned.assign(**Moments.columns(moments, replicates))
    table = table.assign(**judge(table, reading, _second_look(planned, "key", replicates, look_again)))
    if table["precision"].notna().any():
        table["precise"] = table["se"] <= table["precision"] * table["measured"].abs()
    if table["failed"].any():
        table["used"] = table["replicates"] - table["failed"]
    if compared:
        own = (planned["paired"] == "").to_numpy()
        gaps[own, 0] = moments[own, 0]
        columns = Paired.columns(gaps, table["measured"].to_numpy())
        again, light = _second_look(planned, "paired", replicates, look_again), planned["light"].to_numpy()
        comparison = compare(columns["diff"], columns["diff_se"], columns["pairs"], light, reading.alpha, again)
        table = table.assign(**columns, comparison=comparison)
    table = table.assign(**Quantiles.columns(levelled, levels))
    return table[FIRST + [name for name in table if name not in FIRST + PLAN_ONLY]]


def _second_look(planned: pd.DataFrame, keys: str, replicates: Ints, look: _Look) -> LookAgain:
    def look_again(chosen: Flags) -> tuple[Floats, Floats, Ints]:
        rows, counts = planned.loc[chosen], list(map(fresh_length, replicates[chosen].tolist()))
        found = look(map(_Wanted, rows["cell"], rows[keys] + FRESH_SUFFIX, counts))
        moments = [np.zeros(4) if held is None else held[i] for i, (_, held) in zip(rows["player"], found, strict=True)]
        return *mean_and_se(np.array(moments)), np.array(counts)

    return look_again


def failure_warning(table: pd.DataFrame) -> str | None:
    """What a user must know if some fits failed."""
    if not len(lost := table[table["failed"] > 0]):
        return None
    used = (lost["replicates"] - lost["failed"]).groupby(lost["method"], sort=False).min()
    counts = ", ".join(f"{count:,} under {method}" for method, count in used.head(8).items())
    return (
        f"in {len(lost):,} of {len(table):,} rows a fit failed, and those replicates are left out of the row's mean. "
        f"Of up to {lost['replicates'].max():,} replicates, a mean rests on as few as {counts} (columns `failed` and "
        "`used`). That may bias a mean, and a comparison of two; `baseline` compares only where both fits succeeded."
    )
