"""What an exhibit may use of its run: the simulator, and a record of anything that disagreed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from sim.game.concepts.costs import resolve_cost
from sim.game.measured import MeasuredGame
from sim.game.simulated import assemble_game, measured_game
from sim.learning.tasks.catalogue import resolve_task
from sim.model.checked_cell import make_cell
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.engine import measure
from sim.montecarlo.job import Job
from sim.montecarlo.plan import make_plan
from sim.montecarlo.statistics.verdicts import Thresholds, Verdict
from sim.montecarlo.table import simulate_table
from sim.report.words import counted
from sim.runtime.execution import Execution
from sim.runtime.store import Store

# A collection holds several simulated tables, which share the usual one chance in a thousand.
_THRESHOLDS = Thresholds(alpha=Thresholds.alpha / 10)


@dataclass
class ExhibitRun:
    seed: int
    execution: Execution
    store: Store
    disagreements: list[str] = field(default_factory=list)

    def job(
        self,
        sizes: object,
        r: object,
        methods: object,
        replicates: object,
        task: object = "mean",
        *,
        sigma2: object = None,
        learner: object = None,
        w: object = None,
        v: object = None,
        **labels: object,
    ) -> Job:
        """The grand coalition of these sizes. `labels` become columns of the table."""
        cell = make_cell(sizes, resolve_scale(r, sigma2), resolve_task(task))
        return assemble(cell, methods, w=w, v=v, learner=learner, replicates=replicates, seed=self.seed, labels=labels)

    def simulate(self, jobs: Sequence[Job]) -> pd.DataFrame:
        table = simulate_table(jobs, make_plan(jobs, _THRESHOLDS), self.execution, self.store).or_raise()
        wrong = int((table["verdict"] == Verdict.DISAGREE).sum())
        self.expect(not wrong, f"the simulation disagrees with the theory in {counted(wrong, 'row')}")
        return table

    def games(self, jobs: Sequence[Job]) -> list[dict[str, MeasuredGame]]:
        """For each job, the measured game under each of its methods, by the method's name."""
        game_jobs = [
            assemble_game(job.cell, job.methods, learner=job.learner, replicates=job.length.replicates, seed=job.seed)
            for job in jobs
        ]
        cost = resolve_cost("weighted")
        games = []
        for tally in measure(game_jobs, self.execution, self.store):
            names = [method.name for method in tally.job.methods]
            games.append({name: measured_game(tally, cost, Thresholds.alpha, method=k) for k, name in enumerate(names)})
        return games

    def expect(self, holds: object, otherwise: str) -> None:
        """Record a disagreement, unless this holds."""
        if not holds:
            self.disagreements.append(otherwise)
