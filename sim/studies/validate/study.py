"""study=validate: simulate a grid, and judge every player's error against the theory."""

import hashlib
from collections.abc import Iterator, Sequence

from sim.montecarlo.assembly import assemble, resolve_partition
from sim.montecarlo.job import Job
from sim.montecarlo.plan import check_rows, make_plan
from sim.montecarlo.statistics.built_in import Quantiles
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.montecarlo.table import simulate_table
from sim.report.findings import Findings
from sim.runtime.store import Store
from sim.studies.shared.grid import Point, points, with_settings
from sim.studies.shared.preview import simulation_preview
from sim.studies.shared.study import DISAGREES, Failure, Study, record_failures
from sim.studies.validate.figures import validation_findings


class Validate(Study):
    sweepable = True

    def keys(self) -> Sequence[str]:
        optimal = "optimal" in self.values_of("partition")
        keys = super().keys()
        return [key for key in keys if optimal or key not in ("method", "cost")]

    def prepare(self) -> None:
        config = self.config
        self.thresholds = Thresholds(config.alpha, config.tolerance)
        self.also = Quantiles.asked_for(config.quantiles)
        # A dry run takes the jobs one at a time, so that its memory does not grow with them.
        if not config.dry_run:
            self.jobs = [job for _, job in self._work()]
            self.planned = make_plan(self.jobs, self.thresholds)

    def preview(self, store: Store | None) -> Findings:
        return simulation_preview((job for _, job in self._work()), store, self.execution, self.config.report)

    def run(self, store: Store) -> Findings:
        self.planned.save(store)
        table, failed = simulate_table(self.jobs, self.planned, self.execution, store)
        findings = validation_findings(table, self.thresholds)
        if findings.summary["verdicts"]["disagree"]:
            findings.status = DISAGREES
        failures = [
            Failure(failed[k].message, point.replay(), failed[k].bad_input)
            for k, (point, _) in enumerate(self._work() if failed else ())
            if k in failed
        ]
        record_failures(findings, failures, len(self.jobs), "cells")
        return findings

    def refits(self) -> bool:
        return any(job.changed_since_0_1 for job in self.jobs)

    def _work(self) -> Iterator[tuple[Point, Job]]:
        """Each distinct job, with its point."""
        seen, rows = set(), 0
        for point in points(self.design.settings()):
            job = self._job(point)
            if (mark := hashlib.sha256(f"{job.keys}{job.length}".encode()).digest()) not in seen:
                seen.add(mark)
                check_rows(rows := rows + len(job.methods) * len(point.sizes))
                yield point, job

    def _job(self, point: Point) -> Job:
        config, cell = point.config, point.cell()
        return assemble(
            cell,
            with_settings("methods", config.methods, config.by_method),
            partition=resolve_partition(config.partition, cell, config.method, config.cost),
            learner=point.learner,
            also=self.also,
            labels=point.labels,
            **{key: getattr(config, key) for key in ("w", "v", "replicates", "precision", "pilot", "seed", "baseline")},
        )
