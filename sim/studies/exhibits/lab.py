"""What an exhibit may use of its run: the simulator, and a record of anything that disagreed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sim.game.costs import resolve_cost
from sim.game.measured import MeasuredGame
from sim.model.cell import make_cell
from sim.model.learners import resolve_learner
from sim.model.methods import resolve_methods
from sim.model.partition import check_partition
from sim.model.scale import resolve_scale
from sim.montecarlo.engine import measure, raise_failure
from sim.montecarlo.execution import Execution
from sim.montecarlo.job import Job, resolve_length
from sim.montecarlo.measured_game import game_job, measured_game
from sim.montecarlo.store import Store
from sim.montecarlo.table import from_tallies, plan
from sim.montecarlo.tally import Tally
from sim.montecarlo.verdicts import Thresholds
from sim.report.words import counted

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
        cell = make_cell(sizes, resolve_scale(r, sigma2), task)
        grand, fitter = check_partition("grand", len(cell.sizes)), resolve_learner(learner, cell.task)
        length = resolve_length(replicates, None, cell.task, fitter)
        chosen = tuple(resolve_methods(methods, grand, w, v))
        return Job(cell, chosen, grand, length, self.seed, fitter, labels=labels)

    def simulate(self, jobs: Sequence[Job]) -> pd.DataFrame:
        table = from_tallies(plan(jobs), self._measure(jobs), _THRESHOLDS)
        wrong = int((table["verdict"] == "disagree").sum())
        self.expect(not wrong, f"the simulation disagrees with the theory in {counted(wrong, 'row')}")
        return table

    def games(self, jobs: Sequence[Job]) -> list[dict[str, MeasuredGame]]:
        """For each job, the measured game under each of its methods."""
        played = [game_job(j.cell, j.methods, j.learner, j.length.replicates, j.seed, j.pilot) for j in jobs]
        cost = resolve_cost("weighted")
        return [
            {m.name: measured_game(tally, cost, Thresholds.alpha, k) for k, m in enumerate(tally.job.methods)}
            for tally in self._measure(played)
        ]

    def expect(self, holds: Any, otherwise: str) -> None:
        if not holds:
            self.disagreements.append(otherwise)

    def _measure(self, jobs: Sequence[Job]) -> list[Tally]:
        tallies = measure(jobs, self.execution, self.store)
        for tally in tallies:
            raise_failure(tally)
        return tallies
