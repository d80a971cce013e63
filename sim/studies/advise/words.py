"""The advice for real sites in plain words. Each function here yields the sentences of one paragraph."""

import math
from collections.abc import Iterator

import pandas as pd

from sim.model.partition import Partition
from sim.report.words import number, percent
from sim.sites.advice.advice import WORTH_NOTING, Advice, Recommendation
from sim.sites.advice.arrangement import OPTIMAL, BestArrangement
from sim.studies.game.terms import arrangement_words, move_words, spoken
from sim.studies.real_data import left_out_words
from sim.support.lists import names
from sim.theory.weights import FINE, LOCAL, UNIFORM

_WAYS = {LOCAL.name: "alone", UNIFORM.name: "under uniform federation", FINE.name: "under fine"}
_MOST_NAMED = 4


def advice_text(advice: Advice) -> list[str]:
    paragraphs = [_lead(advice), _data(advice), _differences(advice)]
    left_out = []
    if game := advice.game:
        sites = advice.sites[advice.fits.fitted]
        paragraphs += [_shared_model(advice, game, sites), _backtest(advice)]
        left_out = [f"Left out: {what}." for what in game.left_out]
    return [*filter(None, map(" ".join, paragraphs)), *left_out]


def _called(advice: Advice) -> list[str]:
    return spoken(advice.fits.fitted_names)


def _in_words(advice: Advice, partition: Partition | None) -> str:
    return "not searched" if partition is None else arrangement_words(partition, _called(advice))


def _saving(sites: pd.DataFrame, blend: str) -> float:
    """The share of the error per record, all alone, that the blend of this name saves."""
    return float(1 - sites["n"] @ sites[f"{blend}_error"] / (sites["n"] @ sites["local_error"]))


def _change(share: float) -> str:
    """A saved share of the error, as what it does to the error."""
    if share < -1:
        return f"multiplies the error by {number(1 - share, 3)}"
    return f"{'lowers' if share >= 0 else 'raises'} the error by {percent(abs(share))}"


def _lead(advice: Advice) -> Iterator[str]:
    """Whether it pays, by how much, and for whom it hardly does."""
    sites = advice.sites.assign(site=spoken(advice.fits.names))
    gaining = sites[sites["advice"] == Recommendation.FEDERATE]
    purpose = f"For estimating each site's {quantity(advice)}"
    if advice.coefficients is not None:
        purpose = f"For predicting {advice.records.layout.main}"
    if gaining.empty:
        yield f"{purpose}, there is little to gain: no site can expect to save {WORTH_NOTING:.0%} of its error."
        return
    who = "every site" if len(gaining) == len(sites) else f"{len(gaining):,} of {len(sites):,} sites"
    yield f"{purpose}, federating is likely to pay for {who}."
    if gaining["gain"].notna().any():
        yield f"Blending its own figure with the others' lowers a site's expected squared error by {_fall(gaining)}."
    if rest := list(sites["site"].drop(gaining.index)):
        yield f"There is little to gain for {names(rest, _MOST_NAMED)}."


def _fall(gaining: pd.DataFrame) -> str:
    gains = gaining["gain"].dropna().clip(upper=0.99).round(2)
    if gains.min() == gains.max():
        return f"about {gains.max():.0%}"
    leaders = list(gaining["site"][gains.index[gains == gains.max()]])
    return f"{gains.min():.0%} to {gains.max():.0%}" + (f", most for {leaders[0]}" if len(leaders) == 1 else "")


def quantity(advice: Advice) -> str:
    """What is estimated."""
    layout = advice.records.layout
    if "exposure" in layout.summary:
        return f"{layout.main} per unit of {layout.summary['exposure']}"
    return layout.main if advice.estimate.event is None else f"rate of {layout.main}"


def _overall(advice: Advice) -> Iterator[str]:
    low, high = (number(end) for end in advice.overall_interval)
    yield f"The overall value ({quantity(advice)}) is {number(advice.overall)}, with a 95% interval of {low} to {high}."
    if risk := advice.fits.risk:
        yield (
            "That is the mean over all sites like these, where some that are not in the data may have far higher "
            f"rates. These sites' own records together have the rate {number(risk.k.sum() / risk.n.sum())}."
        )


def _data(advice: Advice) -> Iterator[str]:
    estimate, layout = advice.estimate, advice.records.layout
    if layout.outcome:
        subject = f"rows of {layout.outcome}"
    else:
        subject = "summarised records" if advice.fits.has_sizes else "estimates"
    regressed = f", regressed on {names(layout.features)}" if layout.features else ""
    adjusted = f", adjusted for {names(layout.adjust)}" if layout.adjust else ""
    yield f"The data: {estimate.rows_used:,} {subject} at {estimate.sites:,} sites{regressed}{adjusted}."
    if estimate.patients is not None:
        yield f"Each of the {estimate.patients:,} patients counts once, by the mean of their rows."
    if "ratio" in layout.summary:
        yield "The ratios are blended on the log scale, and their errors and spread are on that scale."
    if estimate.event is not None:
        value = "1 (or TRUE)" if estimate.event == "1" else estimate.event
        event = f"{layout.outcome} = {value}" if layout.outcome else f"the column {estimate.event}"
        yield f"The outcome is yes or no, and {event} counts as the event, so a mean is a rate."
    yield left_out_words(estimate.left_out)
    yield from _overall(advice)


def _differences(advice: Advice) -> Iterator[str]:
    estimate = advice.estimate
    spread = number(math.sqrt(estimate.sigma2), 3)
    if not advice.fits.has_sizes:
        least, most = (number(math.sqrt(end), 3) for end in estimate.sigma2_interval)
        yield (
            "Beyond their standard errors, "
            f"the sites differ with standard deviation {spread} (95% interval {least} to {most})."
        )
        return
    yield f"The noise within a site has standard deviation {number(math.sqrt(estimate.mu_e), 3)}."
    low, high = estimate.r_interval
    interval = f"95% interval {number(low, 3)} to {number(high, 3)}"
    if not estimate.sigma2:
        yield f"The sites differ no more than chance explains, so r is estimated as infinite ({interval})."
        return
    so = f"so r, the ratio of the two variances, is {number(estimate.r, 3)} ({interval})"
    if math.isinf(high):
        yield f"The sites may not differ at all. The best estimate is a standard deviation of {spread}, {so}."
    else:
        yield f"The sites truly differ, with standard deviation {spread}, {so}."


def _who_gains(sites: pd.DataFrame) -> str:
    """Who has less error with one model for all than alone."""
    gains = sites["uniform_error"] < sites["local_error"]
    if gains.all() or not gains.any():
        return f"{'Every' if gains.all() else 'No'} site does better with that model than alone."
    largest = sites["n"][gains].max()
    are_smallest = largest < sites["n"][~gains].min()
    which = f": those with up to {number(largest)} records" if are_smallest else ""
    return f"That model is better than staying alone for {gains.sum():,} of {len(sites):,} sites{which}."


def _shared_model(advice: Advice, best: BestArrangement, sites: pd.DataFrame) -> Iterator[str]:
    one_for_all = _change(_saving(sites, UNIFORM.name))
    yield "The game among the sites takes r as known, and their noise as equal."
    yield f"If partners must share one model (uniform federation), one for all {one_for_all} per record."
    yield _who_gains(sites)
    if best.optimal is None:
        return
    is_mixed = 1 < len(best.optimal) < len(sites)
    effect = f", which {_change(_saving(sites, OPTIMAL))}" if is_mixed else ""
    yield f"The best arrangement is {_in_words(advice, best.optimal)}{effect}."
    yield f"It is {'not stable' if best.deviation else 'stable'}: {move_words(best.deviation, _called(advice))}."
    if best.price_of_anarchy and best.price_of_anarchy > 1.0005:
        yield f"The worst stable arrangement has {best.price_of_anarchy - 1:.1%} more error than the best."
    if set(best.at_ends.values()) == {best.optimal}:
        yield "The best arrangement is the same at both ends of r's interval."
        return
    for r, partition in best.at_ends.items():
        yield f"If r is {number(r, 3)}, the best is {_in_words(advice, partition)}."


def _backtest(advice: Advice) -> Iterator[str]:
    if advice.backtest is None:
        needs = "records" if advice.records.layout.summary else f"two sites of {2 * advice.train} rows (see train=)"
        yield f"There is no back-test, which needs {needs}."
        return
    means = advice.backtest.groupby("method")[["measured", "predicted"]].mean()
    measured, predicted = means["measured"], means["predicted"]
    parts = [
        f"{number(measured[name], 3)} {way} (predicted {number(predicted[name], 3)})" for name, way in _WAYS.items()
    ]
    count = advice.backtest["site"].nunique()
    yield f"In a back-test on {advice.train} rows from each of {count} sites, the mean error was {names(parts)}."
    if not (measured / predicted).between(2 / 3, 3 / 2).all():
        yield (
            "That is far from the prediction. The sites that are large enough to test may differ from the rest, or the "
            "model may fit badly, so take the game's errors as rough."
        )
