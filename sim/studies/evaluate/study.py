"""study=evaluate: on these records, does a site's model do better federated than alone, and with whom?"""

from sim.report.findings import Findings
from sim.runtime.store import Store
from sim.sites.data.example import example_patients
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.evaluation import Evaluation, methods_for_records
from sim.sites.heldout.models import resolve_model, wants_classes
from sim.sites.heldout.reading import make_cohort
from sim.sites.heldout.scorers import resolve_metric
from sim.sites.heldout.scores import measure_splits, stored_splits, try_methods
from sim.sites.heldout.trial import try_model
from sim.sites.heldout.tuning import folds_out_of_reach
from sim.studies.evaluate.findings import evaluation_findings
from sim.studies.shared.grid import with_settings
from sim.studies.shared.real_data import is_synthetic, real_data
from sim.studies.shared.small_sites import still_held
from sim.studies.shared.study import Study
from sim.support.checks import InputError, check_seed, proportion, whole

_RESPLIT = (
    "sharesim 0.2 stored splits here in which one site's rows depended on the other sites. "
    "They are not merged with this version's, so they were computed afresh."
)


class EvaluateStudy(Study):
    def prepare(self) -> None:
        config = self.config
        self.splits = whole("splits", config.splits, 2, 10_000)
        self.alpha = proportion("alpha", config.alpha)
        entries = with_settings("methods", config.methods, config.by_method)
        methods = methods_for_records(entries)
        test_share = proportion("test_share", config.test_share)
        seed = check_seed(config.seed)
        metric = None if config.metric is None else resolve_metric(config.metric)
        cohort = self._cohort(seed, None if metric is None else metric.needs_classes)
        self.tried = tried = try_model(cohort, resolve_model(config.learner, cohort.classes is not None), metric)
        self.evaluation = Evaluation(cohort, tried.model, tried.metric, methods, test_share, seed, tried.perfect_loss)
        self.evaluation.check_memory()
        try_methods(self.evaluation)

    def preview(self, store: Store | None) -> Findings:
        cohort = self.evaluation.cohort
        stored = len(stored_splits(self.evaluation, self.splits, store))
        text = (
            f"{len(cohort.y):,} rows at {len(cohort.names):,} sites. {self.splits:,} splits, "
            f"of which {stored:,} are already stored."
        )
        return self._with_warnings(Findings("Dry run", [text]))

    def run(self, store: Store) -> Findings:
        scores = measure_splits(self.evaluation, self.splits, self.execution, store)
        return self._with_warnings(evaluation_findings(self.evaluation, scores, self.alpha, is_synthetic(self.config)))

    def _with_warnings(self, findings: Findings) -> Findings:
        """Add what there is to say of the records and the model."""
        cohort, model = self.evaluation.cohort, self.evaluation.model
        findings.warn_first(*cohort.misleading)
        findings.warn(*cohort.warnings)
        findings.warn(*still_held(self.config.out, cohort.small), alert=True)
        if cohort.patients is not None and (keys := folds_out_of_reach(model.code)):
            findings.warn(f"the folds of {keys[0]} lie too deep inside {model.name} to keep a patient's rows together.")
        findings.confidential += [*cohort.confidential, *self.tried.concessions]
        return findings

    def changes_since(self, version: str | None) -> list[str]:
        return [_RESPLIT] if version == "0.2.0" else []

    def _cohort(self, seed: int, metric_needs_classes: bool | None) -> Cohort:
        """The records. The learner says whether the outcome is a class; failing that the metric, and then the data."""
        config = self.config
        if config.outcome is None and config.data is not None and not is_synthetic(config):
            raise InputError("study=evaluate needs outcome, the column to predict")
        classify = wants_classes(config.learner)
        is_regressor = classify is False
        if is_regressor and metric_needs_classes:
            raise InputError(f"metric={config.metric} scores a classifier, and the learner is a regressor")
        if metric_needs_classes:
            classify = True
        source, layout = real_data(config, example_patients, "readmitted", config.min_size)
        cohort = make_cohort(source, layout, config.clients, seed, classify)
        if is_regressor and metric_needs_classes is None and len(set(cohort.y)) == 2:
            raise InputError(
                "the outcome has two values, so it needs a classifier. To fit this regressor all the same, "
                "add metric=squared_error"
            )
        return cohort
