"""The dry run of a simulation."""

from collections.abc import Sequence

import joblib
import pandas as pd

from sim.model.sizes import sizes_label
from sim.montecarlo.execution import Execution
from sim.montecarlo.forecast import forecast
from sim.montecarlo.job import Job
from sim.montecarlo.store import Store
from sim.report.findings import Findings
from sim.report.words import counted, duration


def simulation_preview(jobs: Sequence[Job], store: Store | None, execution: Execution) -> Findings:
    workers = execution.jobs if execution.address else min(execution.jobs, joblib.cpu_count())
    ahead = forecast(jobs, store, workers)
    cells = pd.DataFrame(
        {
            "task": [job.cell.task.name for job in jobs],
            "r": [job.cell.scale.r for job in jobs],
            "sizes": [sizes_label(job.cell.sizes) for job in jobs],
            "replicates": ahead.replicates,
            "stored": ahead.stored,
        }
    )
    about = "about " if jobs[0].length.precision else ""
    text = [
        f"{counted(len(jobs), 'cell')} of {about}{sum(ahead.replicates):,} replicates in all; "
        f"{sum(ahead.stored):,} are already stored.",
        f"Still to do: {ahead.draws:,} draws. Expected time: {duration(ahead.seconds)} on "
        f"{counted(workers, 'worker')} like this machine's, not counting start-up and figures.",
    ]
    return Findings("Dry run", text, brief=cells)
