"""A held-out evaluation in plain words."""

from collections.abc import Iterator

import numpy as np

from sim.game.concepts.answers import UNDECIDED
from sim.report.words import chance, counted, number, percent
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.comparisons import Compared, SiteArrangement, SiteGame
from sim.sites.heldout.evaluation import MOST_IN_A_GAME, Evaluation
from sim.sites.heldout.metrics import Metric
from sim.studies.evaluate.decisions import Gain, Prospect, SiteDecision
from sim.studies.shared.partitions import arrangement_words, move_words, spoken
from sim.studies.shared.real_data import left_out_words
from sim.support.lists import names
from sim.support.numeric import Flags
from sim.theory.weights import COARSE, UNIFORM

_MOST_NAMED = 5
_MEANINGS = {
    "Brier score": "the mean squared gap between the predicted chance and what happened",
    "log loss": "which punishes a confident wrong prediction most",
    "error rate": "the share of records that are put in the wrong class",
    "squared error": "the mean squared gap between prediction and outcome",
    "roc_auc": "the chance that a record with the event is ranked above one without",
}
_WAYS = {UNIFORM.name: "sharing one model", COARSE.name: "blending its own model with the shared one"}


def evaluation_text(
    evaluation: Evaluation,
    compared: Compared,
    by_site: list[SiteDecision],
    game: SiteGame | None,
    splits: int,
    alpha: float,
) -> Iterator[str]:
    sites = spoken(evaluation.cohort.names)
    yield " ".join(_lead(by_site, sites, _target(evaluation.cohort)))
    best_model = np.min([result.measured for result in (compared.alone, *compared.others)], axis=0)
    unbeaten = _named(sites, (compared.constant.measured <= best_model) & ~compared.constant.rests_on_failure)
    if unbeaten:
        yield f"At {names(sorted(unbeaten), 6)} no model beats a constant guess, which ignores the features."
    if game is None:
        yield (
            f"The game over all coalitions needs uniform among the methods, up to {MOST_IN_A_GAME} sites, "
            "no failed fit, no loss below 0, and two splits on which the metric is defined at every site."
        )
    else:
        yield " ".join(_game(game, sites, "loss" if evaluation.metric.sign > 0 else "shortfall from a perfect score"))
    yield " ".join(_data(evaluation, splits, alpha))


def _target(cohort: Cohort) -> str:
    """What is predicted."""
    is_yes_or_no = cohort.classes is not None and len(cohort.classes) == 2
    return f"whether {cohort.outcome} is {cohort.classes[1]}" if cohort.classes and is_yes_or_no else cohort.outcome


def metric_words(metric: Metric) -> str:
    """What the metric is, as a sentence."""
    direction = "higher" if metric.sign < 0 else "lower"
    meaning = _MEANINGS.get(metric.name, "a score of scikit-learn's" if metric.sign < 0 else "a loss of your own")
    return f"The measure is {metric.name}, {meaning}; {direction} is better."


def _named(sites: list[str], chosen: Flags) -> list[str]:
    return [sites[k] for k in np.flatnonzero(chosen)]


def _lead(by_site: list[SiteDecision], sites: list[str], target: str) -> Iterator[str]:
    """Who gains and with whom, who would be harmed, and who may gain. It names only what the first table shows."""
    if not by_site:
        yield f"For predicting {target}, no federated method was asked for."
        return

    def those(chosen: list[bool]) -> str:
        return "every site" if all(chosen) else names(_named(sites, np.array(chosen)), _MOST_NAMED)

    gains = [
        f"{sites[site]}, sharing with {with_whom(each, sites)}"
        for site, each in enumerate(by_site)
        if each.partners and each.prospect is Prospect.GAINS
    ]
    if with_all := those([each.prospect is Prospect.GAINS and not each.partners for each in by_site]):
        gains.insert(0, f"{with_all}, with all sites taking part")
    if gains:
        yield f"For predicting {target}, federating helps {'; '.join(gains)}."
    else:
        yield f"For predicting {target}, these records do not show that federating helps any site."
    harms = []
    for method in dict.fromkeys(result.full_name for each in by_site for result in each.harmful):
        harmed = those([method in [result.full_name for result in each.harmful] for each in by_site])
        way = "sharing one model among all sites" if method == UNIFORM.name else f"using {method}"
        harms.append(f"{way} would harm {harmed}")
    if harms:
        sentence = "; ".join(harms)
        yield f"{sentence[0].upper()}{sentence[1:]}."
    if failed := those([each.prospect is Prospect.FAILED for each in by_site]):
        yield f"Nothing is decided for {failed}, because fits failed."
    elif seeming := those([each.prospect is Prospect.SEEMS_TO_GAIN for each in by_site]):
        yield f"There seems to be a gain for {seeming}, but there are too few records to be sure."


def with_whom(decision: SiteDecision, sites: list[str]) -> str:
    if decision.prospect not in (Prospect.GAINS, Prospect.SEEMS_TO_GAIN):
        return ""
    return names([sites[other] for other in decision.partners], MOST_IN_A_GAME) or "all sites"


def what_to_do(decision: SiteDecision) -> str:
    name = decision.best.full_name
    way = f"{_WAYS[name]} ({name})" if name in _WAYS else f"using {name}"
    if decision.prospect is Prospect.GAINS:
        return f"federate, by {way}"
    if decision.prospect is Prospect.SEEMS_TO_GAIN:
        return f"stay alone, or try {way}"
    return "undecided" if decision.prospect in (Prospect.FAILED, Prospect.UNSCORED) else "stay alone"


def interval_words(gain: Gain) -> str:
    return "" if np.isnan(gain.low) or gain.low == gain.high else f"{percent(gain.low)} to {percent(gain.high)}"


def beyond_chance(arrangement: SiteArrangement, sites: list[str]) -> str:
    if arrangement.shown is UNDECIDED:
        return "that may be chance"
    return f"beyond chance, {move_words(arrangement.shown, sites)}"


def _game(game: SiteGame, sites: list[str], loss: str) -> Iterator[str]:
    best, alone = game.best, game.alone
    against = "" if best.partition == alone.partition else f" against {number(alone.cost)} all alone"
    yield (
        f"Under uniform federation the best arrangement as measured is {arrangement_words(best.partition, sites)}, "
        f"with a mean {loss} of {number(best.cost)}{against}."
    )
    if game.rivals:
        yield f"It is too close to call against {counted(game.rivals, 'other')}."
        if game.is_alone_a_rival:
            yield "Every site staying alone is one of those."
        elif best.partition != alone.partition:
            yield "Every site staying alone is not one of those: that is shown to be worse."
    else:
        yield "Every other is shown to be worse."
    yield f"As measured, {move_words(best.move, sites)}; {beyond_chance(best, sites)}."


def _data(evaluation: Evaluation, splits: int, alpha: float) -> Iterator[str]:
    cohort = evaluation.cohort
    features = names(cohort.features)
    yield f"The data: {len(cohort.y):,} rows at {len(cohort.names):,} sites, with the features {features}."
    if cohort.classes is not None and len(cohort.classes) == 2:
        yield f"The event is {cohort.classes[1]}."
    elif cohort.classes is not None:
        yield f"There are {len(cohort.classes)} classes."
    if cohort.patients is not None:
        yield f"The rows are those of {cohort.people.max() + 1:,} patients, each on one side of every split."
    yield left_out_words(cohort.left_out)
    yield (
        f"{evaluation.model.name} was scored by {evaluation.metric.name} on {splits:,} random splits, "
        "each time on records that it was not trained on. "
        f"The chance that any gain or loss is wrongly called beyond chance is about {chance(alpha)} at most."
    )
    yield metric_words(evaluation.metric)
