"""study=validate: simulate a grid, and judge every player's error against the theory."""

from collections.abc import Sequence

import pandas as pd

from sim.game.game import resolve_partition
from sim.model.methods import resolve_methods
from sim.montecarlo.engine import measure
from sim.montecarlo.job import Job, resolve_length
from sim.montecarlo.store import Store
from sim.montecarlo.table import from_tallies, plan, save_plan
from sim.montecarlo.verdicts import Thresholds
from sim.report.findings import Findings
from sim.report.validation import validation_findings
from sim.studies.grid import Point, points, with_fedavg
from sim.studies.preview import simulation_preview
from sim.studies.schema import GRID_KEYS, SIMULATION_KEYS
from sim.studies.study import DISAGREES, Failure, Study, record_failures

KEYS = (*GRID_KEYS, "methods", "partition", "w", "v", "precision", "tolerance", *SIMULATION_KEYS)


class Validate(Study):
    sweepable = True

    def keys(self) -> Sequence[str]:
        optimal = any(setting.config.partition == "optimal" for setting in self.settings)
        return (*KEYS, "method", "cost") if optimal else KEYS

    def prepare(self) -> None:
        self.thresholds = Thresholds(self.config.alpha, self.config.tolerance)
        distinct: dict[object, tuple[Point, Job]] = {}
        for point in points(self.settings):
            job = _job(point)
            distinct.setdefault((job.keys, job.length), (point, job))
        self.points = [point for point, _ in distinct.values()]
        self.jobs = [job for _, job in distinct.values()]
        self.planned = plan(self.jobs)

    def preview(self, store: Store | None) -> Findings:
        return simulation_preview(self.jobs, store, self.execution)

    def measure(self, store: Store) -> tuple[pd.DataFrame, list[Failure]]:
        tallies = measure(self.jobs, self.execution, store)
        failures = [
            Failure(tally.error, point.replay(), tally.bad_input)
            for point, tally in zip(self.points, tallies, strict=True)
            if tally.error is not None
        ]
        return from_tallies(self.planned, tallies, self.thresholds), failures

    def run(self, store: Store) -> Findings:
        save_plan(store, self.planned, self.thresholds)
        table, failures = self.measure(store)
        findings = validation_findings(table, self.thresholds)
        if findings.summary["verdicts"]["disagree"]:
            findings.status = DISAGREES
        record_failures(findings, failures, len(self.jobs), "cells")
        return findings


def _job(point: Point) -> Job:
    config, cell = point.config, point.cell()
    partition = resolve_partition(config.partition, cell, config.method, config.cost)
    methods = resolve_methods(with_fedavg("methods", config.methods, config.fedavg), partition, config.w, config.v)
    length = resolve_length(config.replicates, config.precision, cell.task, point.learner)
    return Job(cell, tuple(methods), partition, length, config.seed, point.learner, config.pilot, labels=point.labels)
