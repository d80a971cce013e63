"""A held-out evaluation in plain words."""

from collections.abc import Iterator

import numpy as np

from sim.game.concepts.answers import UNDECIDED
from sim.report.words import counted, names, number
from sim.sites.heldout.comparisons import AgainstAlone, Compared, SiteArrangement, SiteGame
from sim.sites.heldout.evaluation import MOST_IN_A_GAME, Evaluation
from sim.studies.shared.partitions import arrangement_words, move_words
from sim.studies.shared.real_data import left_out_words
from sim.support.numeric import Flags
from sim.theory.paired import Comparison, Sign


def evaluation_text(
    evaluation: Evaluation, compared: Compared, game: SiteGame | None, splits: int, alpha: float
) -> Iterator[str]:
    sites = evaluation.cohort.names
    yield _lead([result for result in compared.others if result.is_federated], len(sites))
    for result in compared.others:
        yield _method(result, sites)
    best_model = np.min([result.measured for result in (compared.alone, *compared.others)], axis=0)
    unbeaten = _named(sites, compared.constant.measured <= best_model)
    if unbeaten:
        yield f"At {names(sorted(unbeaten), 6)} no model beats a constant guess."
    if game is None:
        yield (
            f"The game over all coalitions needs uniform among the methods, up to {MOST_IN_A_GAME} sites, "
            "no loss below 0, and two splits on which the metric is defined at every site."
        )
    else:
        yield " ".join(_game(game, sites, "loss" if evaluation.metric.sign > 0 else "shortfall from a perfect score"))
    yield " ".join(_data(evaluation, splits, alpha))


def _named(sites: list[str], chosen: Flags) -> list[str]:
    return [sites[k] for k in np.flatnonzero(chosen)]


def _lead(federated: list[AgainstAlone], sites: int) -> str:
    if not federated:
        return "No federated method was asked for."
    signs = np.array([result.signs for result in federated])
    helped = (signs == Sign.BETTER).any(axis=0).sum()
    harmed = (signs == Sign.WORSE).any(axis=0).sum()
    if not helped and not harmed:
        return "These records do not show that federating helps or harms any site."
    return f"Some way of federating is shown to help {helped:,} of {sites:,} sites, and some way to harm {harmed:,}."


def _method(result: AgainstAlone, sites: list[str]) -> str:
    assert result.method is not None
    gaining = (result.difference.mean < 0).sum()
    decided = []
    for sign in (Sign.BETTER, Sign.WORSE):
        if some := _named(sites, result.signs == sign):
            decided.append(f"{Comparison[sign.name]} for {names(some, 6)}")
    certainty = f"Beyond chance, it is {'; '.join(decided)}." if decided else "No difference is beyond chance."
    return f"{result.method.meaning}: {gaining:,} of {len(sites):,} sites gain as measured. {certainty}"


def beyond_chance(arrangement: SiteArrangement, sites: list[str]) -> str:
    return "undecided" if arrangement.shown is UNDECIDED else f"decided: {move_words(arrangement.shown, sites)}"


def _game(game: SiteGame, sites: list[str], loss: str) -> Iterator[str]:
    best, alone = game.best, game.alone
    against = "" if best.partition == alone.partition else f" against {number(alone.cost)} all alone"
    yield (
        f"Under uniform federation the best arrangement as measured is {arrangement_words(best.partition, sites)}, "
        f"with a mean {loss} of {number(best.cost)}{against}."
    )
    if game.rivals:
        yield f"It is too close to call against {counted(game.rivals, 'other')}."
    else:
        yield "Every other is shown to be worse."
    yield f"On the measured means {move_words(best.move, sites)} ({beyond_chance(best, sites)})."
    if game.shapley.any():
        shares = [f"{number(share, 3)} to {site}" for site, share in zip(sites, game.shapley, strict=True)]
        yield f"The Shapley shares of the saving, in Σ n·loss, are {names(shares, 10)}."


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
        f"at alpha = {alpha:g} over all rows."
    )
