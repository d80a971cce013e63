"""Fill in a plan: fetch every statistic's summaries, and have it make its columns of them."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.montecarlo.engine import measure
from sim.montecarlo.job import SECOND_LOOK_SUFFIX, Job
from sim.montecarlo.plan import LEADING, Plan
from sim.montecarlo.statistics.moments import mean_and_se
from sim.montecarlo.statistics.statistic import Readings, Statistic
from sim.montecarlo.statistics.verdicts import SecondLook, fresh_length
from sim.montecarlo.tally import Tally
from sim.runtime.execution import Execution
from sim.runtime.store import Store, Stored
from sim.support.checks import Failure
from sim.support.numeric import Flags, Ints

_CELLS_AT_ONCE = 2000
_NOTHING = Stored(0, None)


class Simulated(NamedTuple):
    """A finished table, and the failure of each cell that has one."""

    table: pd.DataFrame
    failures: dict[int, Failure]

    def or_raise(self) -> pd.DataFrame:
        """The table, if no cell failed."""
        if self.failures:
            raise next(iter(self.failures.values())).as_error()
        return self.table


def simulate_table(jobs: Sequence[Job], plan: Plan, execution: Execution, store: Store | None = None) -> Simulated:
    """Measure the plan's jobs."""
    source = _FromSimulation(jobs, execution, store)
    table = _filled(plan, source)
    for cell, failure in source.failures.items():
        table.loc[table["cell"] == cell, "reason"] = f"the cell failed: {failure.message}"
    return Simulated(table, source.failures)


def stored_table(plan: Plan, store: Store) -> pd.DataFrame:
    """The table of a saved plan, as far as its run has got."""
    return _filled(plan, _FromStore(store))


class _Address(NamedTuple):
    """Which summary is wanted, of how many replicates, and how many columns it has."""

    cell: int
    key: str
    replicates: int
    width: int


class _SummarySource(ABC):
    @abstractmethod
    def first_look(self, address: _Address) -> Stored:
        """A summary. The cells are asked for in order."""

    @abstractmethod
    def second_looks(self, addresses: list[_Address]) -> list[Stored]:
        """The same summaries on fresh draws."""


class _FromSimulation(_SummarySource):
    """Measures the cells as they are asked for, so that only some thousands are held at once."""

    def __init__(self, jobs: Sequence[Job], execution: Execution, store: Store | None) -> None:
        self.failures: dict[int, Failure] = {}
        self._jobs = jobs
        self._measure = partial(measure, execution=execution, store=store)
        self._tallies: dict[int, Tally] = {}

    def first_look(self, address: _Address) -> Stored:
        if address.cell not in self._tallies:
            tallies = self._measure(self._jobs[address.cell : address.cell + _CELLS_AT_ONCE])
            self._tallies = dict(enumerate(tallies, address.cell))
            self.failures |= {cell: tally.failure for cell, tally in self._tallies.items() if tally.failure}
        return _held(self._tallies[address.cell], address.key)

    def second_looks(self, addresses: list[_Address]) -> list[Stored]:
        keys: dict[tuple[int, int], set[str]] = {}
        for address in addresses:
            keys.setdefault((address.cell, address.replicates), set()).add(address.key)
        jobs = [self._jobs[cell].second_look(wanted, replicates) for (cell, replicates), wanted in keys.items()]
        tallies = dict(zip(keys, self._measure(jobs, title="Looking again at suspect rows"), strict=True))
        return [_held(tallies[cell, replicates], key + SECOND_LOOK_SUFFIX) for cell, key, replicates, _ in addresses]


def _held(tally: Tally, key: str) -> Stored:
    if tally.failure:
        return _NOTHING
    return Stored(tally.replicates, tally.summaries[tally.job.keys.index(key)])


class _FromStore(_SummarySource):
    """Gives what a store holds so far, and computes nothing."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def first_look(self, address: _Address) -> Stored:
        return self._store.best(address.key, address.replicates, width=address.width)

    def second_looks(self, addresses: list[_Address]) -> list[Stored]:
        """Only a finished one counts, so its whole length is its step."""
        return [self._store.best(key + SECOND_LOOK_SUFFIX, count, count, width) for _, key, count, width in addresses]


def _filled(plan: Plan, source: _SummarySource) -> pd.DataFrame:
    rows = plan.rows
    # A block is the rows of one method in one cell, which one summary of each statistic fills.
    starts = np.flatnonzero(rows["place"] == 0)
    edges = [*starts.tolist(), len(rows)]
    blocks = rows.iloc[starts]
    keys = [blocks[statistic.name].tolist() for statistic in plan.statistics]
    values = [statistic.read(None, len(rows)) for statistic in plan.statistics]
    replicates = np.zeros((len(plan.statistics), len(rows)), dtype=np.int64)
    places = zip(itertools.pairwise(edges), blocks["cell"].tolist(), blocks["limit"].tolist(), strict=True)
    for block, ((start, stop), cell, limit) in enumerate(places):
        for k, statistic in enumerate(plan.statistics):
            if key := keys[k][block]:
                count, summary = source.first_look(_Address(cell, key, limit, statistic.width))
                replicates[k, start:stop] = count
                values[k][start:stop] = statistic.read(summary, stop - start)
    table = rows
    made: set[str] = set()
    for statistic, own_values, own_replicates in zip(plan.statistics, values, replicates, strict=True):
        look_again = partial(_look_again, rows, statistic, own_replicates, source)
        columns = statistic.columns(Readings(own_values, own_replicates, table, plan.thresholds, look_again))
        table = table.assign(**columns)
        if "delta" in rows and not statistic.steers:
            # A tail bound's row is about a share of the replicates, and not about the mean loss.
            table[list(columns)] = table[list(columns)].where(rows["delta"].isna(), axis=0)
        made.update(columns)
    dropped = set(plan.working_columns) - made
    leading = [name for name in LEADING if name in table]
    return table[leading + [name for name in table if name not in leading and name not in dropped]]


def _look_again(
    rows: pd.DataFrame, statistic: Statistic, replicates: Ints, source: _SummarySource, chosen: Flags
) -> SecondLook:
    """The moments of the chosen rows, on fresh draws."""
    suspects = rows.loc[chosen]
    counts = [fresh_length(count) for count in replicates[chosen].tolist()]
    wanted = zip(suspects["cell"], suspects[statistic.name], counts, strict=True)
    looks = source.second_looks([_Address(cell, key, count, statistic.width) for cell, key, count in wanted])
    moments = np.zeros((len(suspects), statistic.width))
    for row, (place, (_, summary)) in enumerate(zip(suspects["place"], looks, strict=True)):
        if summary is not None:
            moments[row] = summary[place]
    return SecondLook(*mean_and_se(moments), np.array(counts))
