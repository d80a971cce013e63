"""The table of an `evaluate` run, with its summary, words and warnings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.report.findings import Findings
from sim.report.words import counted
from sim.sites.heldout.comparisons import AgainstAlone, compare_methods, site_game
from sim.sites.heldout.evaluation import CONSTANT, Evaluation, FitRole
from sim.sites.heldout.scores import Scores, first_failure
from sim.sites.heldout.split import Mishap
from sim.studies.evaluate.decisions import decisions
from sim.studies.evaluate.figures import decision_items, game_items, method_items
from sim.studies.evaluate.words import evaluation_text
from sim.studies.shared.real_data import SYNTHETIC
from sim.support.lists import names
from sim.theory.paired import Sign, comparison_words

_MISHAPS = {
    Mishap.FAILED: "failed, so nothing that rests on them is compared",
    Mishap.ONE_CLASS: "had training rows of one class, and so predicted that class",
    Mishap.UNCONVERGED: "did not converge, and were kept",
}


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

    title = "Is federating worth it?"
    text = list(evaluation_text(evaluation, compared, by_site, game, splits, alpha))
    if synthetic:
        title += " (synthetic example)"
        text.append(SYNTHETIC)
    by_site_items = list(decision_items(cohort, by_site, evaluation.metric, alpha))
    items = [*by_site_items, *method_items(shown, compared, evaluation.metric, alpha)]
    if game:
        items += game_items(cohort, game, evaluation.metric)
    brief = shown[["site", "n", "method", "measured", "gain", "comparison"]]
    if by_site_items:
        brief = by_site_items[0].data.drop(columns=["best method", "records"])
        brief = brief.loc[:, (brief != "").any()]
    findings = Findings(title, text, table, {}, items, brief, sheets={"sites": table})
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
        "partition": game and [[cohort.names[i] for i in coalition] for coalition in game.best.partition],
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
