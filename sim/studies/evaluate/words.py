"""What each site should do, from the methods that share models and not records, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.game.concepts.answers import UNDECIDED
from sim.report.words import chance, counted, number, percent
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.comparisons import AgainstAlone, Compared, SiteGame
from sim.sites.heldout.evaluation import MOST_IN_A_GAME, Evaluation
from sim.sites.heldout.metrics import Metric
from sim.studies.game.terms import arrangement_words, move_words, spoken
from sim.studies.real_data import left_out_words
from sim.support.labels import Word
from sim.support.lists import names
from sim.support.numeric import Flags
from sim.theory.paired import Sign
from sim.theory.weights import COARSE, UNIFORM

# A measured gain under this share of a site's loss is not worth a word.
_WORTH_NOTING = 0.01
_MOST_NAMED = 5
_MEANINGS = {
    "Brier score": "the mean squared gap between the predicted chance and what happened",
    "log loss": "which punishes a confident wrong prediction most",
    "error rate": "the share of records that are put in the wrong class",
    "squared error": "the mean squared gap between prediction and outcome",
    "roc_auc": "the chance that a record with the event is ranked above one without",
}
_WAYS = {UNIFORM.name: "sharing one model", COARSE.name: "blending its own model with the shared one"}


class Prospect(Word):
    """How a site fares under the way of federating that suits it best. The value says how sure that is."""

    GAINS = "the gain is beyond chance"
    SEEMS_TO_GAIN = "it seems to gain, but that may be chance"
    NO_SIGN_OF_GAIN = "no sign of a gain, though one is not ruled out"
    UNCHANGED = "federating changes nothing"
    LOSES = "the loss is beyond chance"
    UNSCORED = "it could not be scored"
    FAILED = "undecided, as a fit failed"
    ONE_OUTCOME = "undecided, as all its records have one outcome"


class Gain(NamedTuple):
    """The share by which a method improves on learning alone, with its interval."""

    share: float
    low: float
    high: float


class SiteDecision(NamedTuple):
    """`harmful` has the methods that are shown to do the site harm. With no `partners`, all sites take part."""

    best: AgainstAlone
    gain: Gain
    prospect: Prospect
    harmful: list[AgainstAlone]
    partners: list[int]


def gain_of(result: AgainstAlone, alone: AgainstAlone, site: int) -> Gain:
    size = abs(alone.measured[site])
    reach = result.reach[site] / size if size else np.nan
    share = result.gain[site]
    return Gain(share, share - reach, share + reach)


def decisions(compared: Compared, game: SiteGame | None) -> Iterator[SiteDecision]:
    """One for each site; or none, if no method federates. The intervals hold together, so the best may be picked."""
    with_all = [result for result in compared.others if result.is_federated]
    if not with_all:
        return
    for site in range(len(compared.alone.measured)):
        partners = _partners(game, site) if game else []
        ways = [*with_all, game.in_best] if game and partners else with_all
        shown_better = [result for result in ways if result.signs[site] == Sign.BETTER]
        not_worse = [result for result in ways if result.signs[site] != Sign.WORSE]
        candidates = shown_better or not_worse or ways
        best = candidates[np.nan_to_num([result.difference.mean[site] for result in candidates], nan=np.inf).argmin()]
        harmful = [result for result in with_all if result.signs[site] == Sign.WORSE]
        if game and best is not game.in_best:
            partners = []
        yield SiteDecision(best, gain_of(best, compared.alone, site), _prospect(best, site), harmful, partners)


def _partners(game: SiteGame, site: int) -> list[int]:
    """The others in its coalition of the best arrangement, unless that is all sites.

    Some coalition always looks good by luck, so it must be shown to beat staying alone: for this site, or overall.
    """
    (coalition,) = (coalition for coalition in game.best if site in coalition)
    is_shown = game.in_best.signs[site] == Sign.BETTER or not game.is_alone_a_rival
    return [other for other in coalition if other != site] if is_shown and len(game.best) > 1 else []


def _prospect(best: AgainstAlone, site: int) -> Prospect:
    decided = {Sign.BETTER: Prospect.GAINS, Sign.WORSE: Prospect.LOSES, Sign.SAME: Prospect.UNCHANGED}
    if best.signs[site] in decided:
        return decided[best.signs[site]]
    if best.rests_on_failure[site]:
        return Prospect.FAILED
    if not best.splits[site]:
        return Prospect.UNSCORED
    if np.isnan(best.difference.mean[site]):
        return Prospect.ONE_OUTCOME
    return Prospect.SEEMS_TO_GAIN if best.gain[site] >= _WORTH_NOTING else Prospect.NO_SIGN_OF_GAIN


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
    unbeaten = _named(sites, (compared.constant.measured <= best_model) & ~np.isnan(compared.constant.difference.mean))
    if unbeaten:
        yield f"At {names(sorted(unbeaten), 6)} no model beats a constant guess, which ignores the features."
    if game is None:
        yield (
            f"The game over all coalitions needs uniform among the methods, up to {MOST_IN_A_GAME} sites, "
            "no failed fit, no site of one outcome, no loss below 0, and two splits on which the metric is defined at "
            "every site."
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
    if alike := those([each.prospect is Prospect.ONE_OUTCOME for each in by_site]):
        yield f"Nothing is decided for {alike}, where all records have one outcome."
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
    return (
        "undecided" if decision.prospect in (Prospect.FAILED, Prospect.UNSCORED, Prospect.ONE_OUTCOME) else "stay alone"
    )


def interval_words(gain: Gain) -> str:
    return "" if np.isnan(gain.low) or gain.low == gain.high else f"{percent(gain.low)} to {percent(gain.high)}"


def _game(game: SiteGame, sites: list[str], loss: str) -> Iterator[str]:
    is_all_alone = len(game.best) == len(sites)
    against = "" if is_all_alone else f" against {number(game.cost_alone)} all alone"
    yield (
        f"Under uniform federation the best arrangement as measured is {arrangement_words(game.best, sites)}, "
        f"with a mean {loss} of {number(game.cost)}{against}."
    )
    if game.rivals:
        yield f"It is too close to call against {counted(game.rivals, 'other')}."
        if game.is_alone_a_rival:
            yield "Every site staying alone is one of those."
        elif not is_all_alone:
            yield "Every site staying alone is not one of those: that is shown to be worse."
    else:
        yield "Every other is shown to be worse."
    how_sure = "that may be chance" if game.shown is UNDECIDED else f"beyond chance, {move_words(game.shown, sites)}"
    yield f"As measured, {move_words(game.move, sites)}; {how_sure}."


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
