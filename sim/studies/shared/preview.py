"""The dry run of a simulation."""

import time
from collections.abc import Iterable

import pandas as pd

from sim.model.sizes import sizes_label
from sim.montecarlo.forecast import forecast
from sim.montecarlo.job import Job
from sim.report.findings import Findings
from sim.report.words import counted, duration
from sim.runtime.execution import Execution, cores
from sim.runtime.store import Store

# These are in units of the time that the dry run itself spends on a cell, which follows the machine's speed.
_BOOKKEEPING_A_CELL = 6.0
_A_STEP = 1.0
_START_UP_SECONDS = 2.0
_REPORT_SECONDS = 3.0


def simulation_preview(jobs: Iterable[Job], store: Store | None, execution: Execution, report: bool) -> Findings:
    workers = execution.count if execution.address else min(execution.count, cores())
    start = time.perf_counter()
    ahead = forecast(jobs, store)
    seconds = _START_UP_SECONDS + ahead.seconds / workers
    if report:
        seconds += _REPORT_SECONDS
    if ahead.cells > 100:
        unit = (time.perf_counter() - start - ahead.timing) / ahead.cells
        seconds += unit * (_BOOKKEEPING_A_CELL * ahead.cells + _A_STEP * ahead.steps)
    about = "about " if ahead.first_cells[0].job.length.precision else ""
    size = (
        f"{counted(ahead.cells, 'cell')} of {about}{ahead.replicates:,} replicates in all; "
        f"{ahead.stored:,} are already stored."
    )
    if ahead.partly:
        size += (
            f" That counts by the share of methods: in {counted(ahead.partly, 'cell')} some are stored, and the "
            "records are drawn again for the others."
        )
    text = [
        size,
        f"Still to do: {ahead.draws:,} draws. Expected time: {duration(seconds)} on "
        f"{counted(workers, 'worker')} like this machine's, once the kernels are compiled.",
    ]
    rows = [
        (job.cell.task.name, job.cell.scale.r, sizes_label(job.cell.sizes), replicates, stored)
        for job, replicates, stored in ahead.first_cells
    ]
    if ahead.cells > len(rows):
        text.append(f"The table shows the first {len(rows)} cells.")
    return Findings("Dry run", text, brief=pd.DataFrame(rows, columns=["task", "r", "sizes", "replicates", "stored"]))
