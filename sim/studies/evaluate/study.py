"""study=evaluate: on these records, does a site's model do better federated than alone, and with whom?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.store import Store
from sim.sites.data.example import example_patients
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.comparisons import AgainstAlone, compare_methods, site_game
from sim.sites.heldout.evaluation import CONSTANT, Evaluation, FitRole, methods_for_records, try_model
from sim.sites.heldout.models import folds_out_of_reach, resolve_model, wants_classes
from sim.sites.heldout.reading import make_cohort
from sim.sites.heldout.scorers import resolve_metric
from sim.sites.heldout.scores import Scores, first_failure, measure_splits, stored_splits, try_methods
from sim.sites.heldout.split import Mishap
from sim.studies.evaluate.figures import decision_items, game_items, method_items
from sim.studies.evaluate.keys import EvaluateConfig
from sim.studies.evaluate.words import decisions, evaluation_text
from sim.studies.real_data import real_data, with_notes
from sim.studies.shared.grid import method_columns, with_settings
from sim.studies.shared.keys import is_example
from sim.studies.shared.study import Study
from sim.support.checks import InputError, proportion, whole
from sim.support.lists import names
from sim.theory.paired import Sign, comparison_words

_MISHAPS = {
    Mishap.FAILED: "failed, so nothing that rests on them is compared",
    Mishap.ONE_CLASS: "had training rows of one class, and so predicted that class",
    Mishap.UNCONVERGED: "did not converge, and were kept",
}


class EvaluateStudy(Study[EvaluateConfig]):
    def prepare(self) -> None:
        config = self.config
        self.splits = whole("splits", config.splits, 2, 10_000)
        entries = with_settings("methods", config.methods, config.by_method)
        methods = methods_for_records(entries)
        test_share = proportion("test_share", config.test_share)
        metric = None if config.metric is None else resolve_metric(config.metric)
        cohort = self._cohort(None if metric is None else metric.needs_classes)
        self.tried = tried = try_model(cohort, resolve_model(config.learner, cohort.classes is not None), metric)
        self.evaluation = Evaluation(
            cohort, tried.model, tried.metric, methods, test_share, config.seed, tried.perfect_loss
        )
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
        return self._with_warnings(
            evaluation_findings(self.evaluation, scores, self.config.alpha, is_example(self.config.data))
        )

    def _with_warnings(self, findings: Findings) -> Findings:
        """Add what there is to say of the records and the model."""
        cohort, model = self.evaluation.cohort, self.evaluation.model
        if alike := np.array(cohort.names)[cohort.has_one_outcome].tolist():
            findings.warn(f"the figures show that all outcomes are alike at {names(alike, 5)}. Mind who sees them.")
        if cohort.patients is not None and (keys := folds_out_of_reach(model.code)):
            findings.warn(f"the folds of {keys[0]} lie too deep inside {model.name} to keep a patient's rows together.")
        findings.confidential += self.tried.concessions
        return with_notes(findings, self.config, cohort.cautions, cohort.small)

    def _cohort(self, metric_needs_classes: bool | None) -> Cohort:
        """The records. The learner says whether the outcome is a class; failing that the metric, and then the data."""
        config = self.config
        if config.outcome is None and config.data is not None and not is_example(config.data):
            raise InputError("study=evaluate needs outcome, the column to predict")
        classify = wants_classes(config.learner)
        is_regressor = classify is False
        if is_regressor and metric_needs_classes:
            raise InputError(f"metric={config.metric} scores a classifier, and the learner is a regressor")
        if metric_needs_classes:
            classify = True
        source, layout = real_data(config, example_patients)
        cohort = make_cohort(source, layout, config.clients, config.seed, classify)
        if is_regressor and metric_needs_classes is None and len(set(cohort.y)) == 2:
            raise InputError(
                "the outcome has two values, so it needs a classifier. To fit this regressor all the same, "
                "add metric=squared_error"
            )
        return cohort


def evaluation_findings(evaluation: Evaluation, scores: Scores, alpha: float, synthetic: bool) -> Findings:
    cohort = evaluation.cohort
    splits = scores.constant.shape[-1]
    compared = compare_methods(evaluation, scores, alpha)
    game = site_game(evaluation, scores, alpha)
    by_site = list(decisions(compared, game))
    rows = pd.concat([_rows(evaluation, result, splits) for result in compared.every]).sort_index(kind="stable")
    table = rows.reset_index(drop=True)
    # Words and figures name a method with its settings.
    shown = table.assign(method=(table["method"] + " " + table["method_settings"]).str.strip())
    if (table["method_settings"] == "").all():
        table = table.drop(columns="method_settings")

    text = list(evaluation_text(evaluation, compared, by_site, game, splits, alpha))
    by_site_items = list(decision_items(cohort, by_site, evaluation.metric, alpha))
    items = [*by_site_items, *method_items(shown, compared, evaluation.metric, alpha)]
    if game:
        items += game_items(cohort, game, evaluation.metric)
    brief = shown[["site", "n", "method", "measured", "gain", "comparison"]]
    if by_site_items:
        brief = by_site_items[0].data.drop(columns=["best method", "records"])
        brief = brief.loc[:, (brief != "").any()]
    findings = Findings("Is federating worth it?", text, table, {}, items, brief, sheets={"sites": table})
    findings.warn(*_undefined(shown, evaluation.metric.name, splits))
    for mishap, what in _MISHAPS.items():
        by_role = scores.mishaps[mishap].sum(axis=-1).astype(int)
        # Every site counts the one pooled fit.
        if fits := np.delete(by_role, FitRole.POOLED, axis=0).sum() + by_role[FitRole.POOLED].max():
            sites = np.array(cohort.names)[by_role.any(axis=0)].tolist()
            findings.warn(f"{counted(fits, 'fit')} for {names(sites, 5)} {what} (column {mishap.column}).")
    if scores.mishaps[Mishap.FAILED].any():
        findings.confidential.append(f"some fits failed. The first reason: {first_failure(evaluation, scores)}")

    rivals = [*compared.others, compared.constant]
    findings.summary = {
        "sites": len(cohort.names),
        "rows_used": len(cohort.y),
        "left_out": cohort.left_out,
        "learner": evaluation.model.name,
        "metric": evaluation.metric.name,
        "higher_is_better": evaluation.metric.sign < 0,
        "classes": cohort.classes if cohort.width == 2 else None,
        "class_count": cohort.classes and cohort.width,
        "alpha": alpha,
        "synthetic": synthetic,
        "share_gaining": {result.full_name: (result.difference.mean < 0).mean() for result in rivals},
        "share_better": {result.full_name: (result.signs == Sign.BETTER).mean() for result in rivals},
        "partition": game and [[cohort.names[i] for i in coalition] for coalition in game.best],
        "partition_decided": game and not game.rivals,
        "shapley": game and dict(zip(cohort.names, game.shapley.tolist(), strict=True)),
        "warnings": findings.warnings,
    }
    return findings


def _rows(evaluation: Evaluation, result: AgainstAlone, splits: int) -> pd.DataFrame:
    """One method's row for each site."""
    method, sign = result.method, evaluation.metric.sign
    # Adding 0 keeps a difference of nothing from being written as -0.
    diff = sign * result.difference.mean + 0.0
    columns = {
        "site": evaluation.cohort.names,
        "n": evaluation.cohort.n,
        "method": method.name if method else CONSTANT,
        "method_settings": method.label if method else "",
        **(method_columns(method) if method else {}),
        "measured": sign * result.measured,
        "se": result.se,
        "diff": diff,
        "diff_se": result.difference.se,
        "diff_low": diff - result.reach,
        "diff_high": diff + result.reach,
        "gain": result.gain,
        "comparison": comparison_words(result.signs),
        "splits": result.splits,
    }
    mishaps = {mishap.column: result.mishaps[mishap] for mishap in Mishap}
    return pd.DataFrame(columns | mishaps | {"undefined": splits - result.splits})


def _undefined(table: pd.DataFrame, metric: str, splits: int) -> Iterator[str]:
    rows = table[table["undefined"] > 0]
    if len(rows):
        yield (
            f"{metric} is undefined on up to {rows['undefined'].max():,} of {splits:,} splits at "
            f"{names(rows['site'].unique(), 5)}, as on test rows of one class. Those splits are left out there "
            "(column undefined)."
        )
