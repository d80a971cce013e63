"""study=evaluate: on these records, does a site's model do better federated than alone, and with whom?"""

from sim.report.findings import Findings
from sim.runtime.store import Store
from sim.sites.data.example import example_patients
from sim.sites.heldout.cohort import make_cohort
from sim.sites.heldout.evaluation import comparisons, measure_splits, site_game, stored_splits
from sim.sites.heldout.metrics import needs_classes, resolve_metric
from sim.sites.heldout.models import resolve_model, wants_classes
from sim.sites.heldout.splits import METHODS, Trial
from sim.studies.evaluate.figures import evaluation_findings
from sim.studies.shared.real_data import is_synthetic, real_data
from sim.studies.shared.study import Study
from sim.support.checks import InputError, check_seed, choice, listed, proportion, whole


class EvaluateStudy(Study):
    def prepare(self) -> None:
        config = self.config
        self.splits, self.alpha = whole("splits", config.splits, 2, 10_000), proportion("alpha", config.alpha)
        methods = tuple(dict.fromkeys(choice("methods", name, METHODS) for name in listed("methods", config.methods)))
        share, seed = proportion("test_share", config.test_share), check_seed(config.seed)
        if config.outcome is None and config.data is not None and not is_synthetic(self.config):
            raise InputError("study=evaluate needs outcome, the column to predict")
        classifier, by_metric = wants_classes(config.learner), needs_classes(config.metric)
        if classifier is False and by_metric:
            raise InputError(f"metric={config.metric} scores a classifier, and the learner is a regressor")
        data, layout = real_data(self.config, example_patients, "readmitted")
        cohort = make_cohort(
            data, layout, config.clients, seed, (by_metric or None) if classifier is None else classifier
        )
        if classifier is False and by_metric is None and len(set(cohort.y)) == 2:
            raise InputError(
                "the outcome has two values, so it needs a classifier. To fit this regressor all the same, "
                "add metric=squared_error"
            )
        classify = cohort.classes is not None
        self.trial = Trial(
            cohort,
            resolve_model(config.learner, classify),
            resolve_metric(config.metric, classify),
            methods,
            share,
            seed,
        )
        self.trial.check()

    def preview(self, store: Store | None) -> Findings:
        cohort, stored = (
            self.trial.cohort,
            sum(found is not None for found in stored_splits(self.trial, self.splits, store)),
        )
        return Findings(
            "Dry run",
            [
                (
                    f"{len(cohort.y):,} rows at {len(cohort.names):,} sites. {self.splits:,} splits, "
                    f"of which {stored:,} are already stored."
                )
            ],
        )

    def run(self, store: Store) -> Findings:
        trial, alpha = self.trial, self.alpha
        scores = measure_splits(trial, self.splits, self.execution, store)
        return evaluation_findings(
            trial, comparisons(trial, scores, alpha), site_game(trial, scores, alpha), alpha, is_synthetic(self.config)
        )
