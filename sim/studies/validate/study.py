"""study=validate: simulate a grid, and judge every player's error against the theory."""

from collections.abc import Iterator, Sequence

import pandas as pd

from sim.montecarlo.assembly import assemble
from sim.montecarlo.job import Job
from sim.montecarlo.plan import Plan, make_plan
from sim.montecarlo.statistics.built_in import Quantiles
from sim.montecarlo.statistics.measures import resolve_measures
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.montecarlo.table import simulate_table, stored_table
from sim.report.findings import Findings
from sim.runtime.store import Store
from sim.studies.shared.grid import Point, points, with_settings
from sim.studies.shared.preview import simulation_preview
from sim.studies.shared.study import FailedPart, Study, record_failures
from sim.studies.validate.findings import check_columns, validation_findings
from sim.studies.validate.keys import IF_OPTIMAL, ValidateConfig
from sim.studies.validate.simulate import DistinctJobs, settled


class ValidateStudy(Study[ValidateConfig]):
    def keys(self) -> Sequence[str]:
        if "optimal" in self.values_of("partition"):
            return super().keys()
        return [key for key in super().keys() if key not in IF_OPTIMAL]  # noqa: SIM118

    def prepare(self) -> None:
        self.thresholds = Thresholds(self.config.alpha, self.config.tolerance)
        self.statistics = [*Quantiles.asked_for(self.config.quantiles), *resolve_measures(self.config.measures)]
        # A dry run takes the jobs one at a time, so that its memory does not grow with them.
        if not self.config.dry_run:
            self.jobs = [job for _, job in self._work()]
            self.plan = make_plan(self.jobs, self.thresholds)
            check_columns(self.plan, self.style.custom)

    def preview(self, store: Store | None) -> Findings:
        return simulation_preview((job for _, job in self._work()), store, self.execution, self.config.report)

    def run(self, store: Store) -> Findings:
        self.plan.save(store)
        table, failures = simulate_table(self.jobs, self.plan, self.execution, store)
        findings = validation_findings(table, self.thresholds, self.swept_columns(table))
        failed = []
        if failures:
            # The points are laid out again, as keeping them all would cost memory in every run.
            cells = enumerate(point for point, _ in self._work())
            failed = [FailedPart(failures[cell], point.replay()) for cell, point in cells if cell in failures]
        record_failures(findings, failed, len(self.jobs), "cells")
        return findings

    @classmethod
    def table_so_far(cls, store: Store) -> pd.DataFrame:
        plan = Plan.saved_in(store)
        return pd.DataFrame() if plan is None else stored_table(plan, store)

    def _work(self) -> Iterator[tuple[Point[ValidateConfig], Job]]:
        """Each distinct job, with its point."""
        distinct = DistinctJobs()
        for point in points(self.design.settings(), needs_noise=False):
            job = self._job(point)
            if distinct.is_new(job):
                yield point, job

    def _job(self, point: Point[ValidateConfig]) -> Job:
        config = point.config
        cell = point.cell()
        return assemble(
            cell,
            with_settings("methods", config.methods, config.by_method),
            also=self.statistics,
            partition=settled(config.partition, cell, point.learner, config.method, config.cost),
            w=config.w,
            v=config.v,
            learner=point.learner,
            replicates=config.replicates,
            precision=config.precision,
            pilot=config.pilot,
            seed=config.seed,
            baseline=config.baseline,
            aggregate=config.aggregate,
            delta=config.delta,
            labels=point.labels,
        )
