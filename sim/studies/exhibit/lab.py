"""What an exhibit may use of its run: the simulator, and a record of anything that disagreed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sim.game.concepts.costs import resolve_cost
from sim.game.measured import MeasuredGame
from sim.learning.tasks.catalogue import resolve_task
from sim.model.cell import make_cell
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble, assemble_game
from sim.montecarlo.engine import measure
from sim.montecarlo.job import Job
from sim.montecarlo.measured_game import measured_game
from sim.montecarlo.plan import make_plan
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.montecarlo.table import simulate_table
from sim.report.words import counted
from sim.runtime.execution import Execution
from sim.runtime.store import Store

REPRODUCES, ILLUSTRATES, MEASURES = ("reproduces printed numbers", "illustrates a statement", "beyond the papers")
# A collection holds several simulated tables, which share the usual one chance in a thousand.
_THRESHOLDS = Thresholds(alpha=Thresholds.alpha / 10)


@dataclass
class Lab:
    seed: int
    execution: Execution
    store: Store
    disagreements: list[str] = field(default_factory=list)

    def job(
        self,
        sizes: Any,
        r: Any,
        methods: Any,
        replicates: Any,
        task: Any = "mean",
        *,
        sigma2: Any = None,
        learner: Any = None,
        w: Any = None,
        v: Any = None,
        **labels: Any,
    ) -> Job:
        """The grand coalition of these sizes. `labels` become columns of the table."""
        cell = make_cell(sizes, resolve_scale(r, sigma2), resolve_task(task))
        return assemble(cell, methods, w=w, v=v, learner=learner, replicates=replicates, seed=self.seed, labels=labels)

    def simulate(self, jobs: Sequence[Job]) -> pd.DataFrame:
        table = simulate_table(jobs, make_plan(jobs, _THRESHOLDS), self.execution, self.store).or_raise()
        wrong = int((table["verdict"] == "disagree").sum())
        self.expect(not wrong, f"the simulation disagrees with the theory in {counted(wrong, 'row')}")
        return table

    def games(self, jobs: Sequence[Job]) -> list[dict[str, MeasuredGame]]:
        """For each job, the measured game under each of its methods."""
        played = [
            assemble_game(j.cell, j.methods, learner=j.learner, replicates=j.length.replicates, seed=j.seed)
            for j in jobs
        ]
        cost = resolve_cost("weighted")
        return [
            {m.name: measured_game(tally, cost, Thresholds.alpha, method=k) for k, m in enumerate(tally.job.methods)}
            for tally in measure(played, self.execution, self.store)
        ]

    def expect(self, holds: Any, otherwise: str) -> None:
        if not holds:
            self.disagreements.append(otherwise)
