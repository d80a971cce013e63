"""The advice for real sites in plain words. Each function here yields the sentences of one paragraph."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.model.partition import Partition
from sim.report.words import counted, names, number
from sim.sites.advice.advice import (
    FEDERATING,
    OPTIMAL,
    WORTH_NOTING,
    Advice,
    GameAdvice,
    Recommendation,
    harmed,
    noise_bar,
)
from sim.studies.shared.partitions import arrangement_words, move_words
from sim.studies.shared.real_data import left_out_words
from sim.theory.weights import FINE, LOCAL, UNIFORM, WEIGHTINGS

_WAYS = {LOCAL.name: "alone", UNIFORM.name: "under uniform federation", FINE.name: "under fine"}

_EXCEPTIONS = {
    Recommendation.OWN_DATA_DOUBTS: "Their own data suggest a loss for {}.",
    Recommendation.UNCHECKED: "There are too few records to check that for {}.",
    Recommendation.UNSURE: "The gain is not clear for {}.",
    Recommendation.LITTLE_TO_GAIN: "There is little or nothing to gain for {}.",
    Recommendation.STAY_ALONE: "Staying alone is safer for {}.",
}


def advice_text(advice: Advice) -> list[str]:
    sites = advice.sites[advice.fits.fitted].assign(site=_called(advice))
    if len(sites) < 2:
        lead = "Use the blended estimates: too few sites can be fitted alone to say what learning alone would give."
        return [lead, " ".join(_data(advice))]
    paragraphs = [_verdict(advice, sites), _named(advice, sites), _data(advice)]
    left_out = []
    if game := advice.game:
        paragraphs += [_shared_model(advice, game, sites), _interval(advice, game), _backtest(advice), _fairness(sites)]
        left_out = [f"Left out: {what}." for what in game.best.left_out]
    return [*filter(None, map(" ".join, paragraphs)), *left_out]


def _called(advice: Advice) -> list[str]:
    """The fitted sites' names. In a sentence, a short number would read as a count."""
    return [f"site {name}" if name.isdigit() and len(name) < 5 else name for name in advice.fits.fitted_names]


def in_words(advice: Advice, partition: Partition | None) -> str:
    return "not searched" if partition is None else arrangement_words(partition, _called(advice))


def _saving(sites: pd.DataFrame, blend: str) -> float:
    """The share of the error per record, all alone, that the blend of this name saves."""
    return float(1 - sites["n"] @ sites[f"{blend}_error"] / (sites["n"] @ sites["local_error"]))


def _change(share: float) -> str:
    """A saved share of the error, as what it does to the error."""
    if share < -1:
        return f"multiplies the error by {number(1 - share, 3)}"
    decimals = 0 if abs(share) > 0.1 else 1
    return f"{'lowers' if share >= 0 else 'raises'} the error by {abs(share):.{decimals}%}"


def _verdict(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    gaining = sites[sites["advice"].isin(FEDERATING)]
    if gaining.empty:
        yield "Federating is not shown to be worth it for these sites: none is shown to save even 1% of its error."
    else:
        yield from _gains(advice, sites, gaining)
    for recommendation, words in _EXCEPTIONS.items():
        if some := list(sites.loc[sites["advice"] == recommendation, "site"]):
            yield words.format(names(some))


def _gains(advice: Advice, sites: pd.DataFrame, gaining: pd.DataFrame) -> Iterator[str]:
    interval = "r's 95% interval" if advice.fits.has_sizes else "the 95% interval for how much sites differ"
    who = "every site" if len(gaining) == len(sites) else f"{len(gaining):,} of {len(sites):,} sites"
    risky = gaining[gaining["gain_low"] < -WORTH_NOTING]
    if (gaining["advice"] == Recommendation.FEDERATE).all():
        yield f"Federate: {who} can expect to gain, and none of them loses anywhere in {interval}."
    else:
        yield f"Federating is likely to pay, but that is not sure: {who} can expect to gain."
    if len(risky):
        worst = _change(risky["gain_low"].min())
        yield f"At one end of {interval}, {counted(len(risky), 'site')} would lose: at worst it {worst}."
    yield f"Each blends its own estimate with the others' (fine federation), and the error falls by {_fall(gaining)}."
    cost = sites["estimation_cost"].max()
    added = "under 1%" if cost < 0.01 else f"up to {cost:.0%}"
    yield f"This allows for the weights being estimated, which adds {added} to a site's error."


def _fall(gaining: pd.DataFrame) -> str:
    """The range of the gains. They are simulated, so a range or a leader within that noise is not named."""
    ranked = gaining.sort_values("fine_gain", ascending=False)
    gains, ses = ranked["fine_gain"].to_numpy(), ranked["fine_gain_se"].to_numpy()
    # Sites of one size have one expected gain.
    sizes = ranked["local_error"].to_numpy()
    is_behind = (gains[0] - gains > noise_bar(gaining) * np.hypot(ses[0], ses)) & (sizes != sizes[0])
    least, most = f"{gains[-1]:.0%}", f"{gains[0]:.0%}"
    if least == most or not is_behind.any():
        return f"about {gains.mean():.0%}"
    leader = f", most for {ranked['site'].iloc[0]}" if is_behind[1:].all() else ""
    return f"{least} to {most}{leader}"


def _named(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    yield "That is an average over sites like these. Judged by their own observed data,"
    parts = []
    for weighting in (UNIFORM, FINE) if advice.game else (FINE,):
        worse = list(sites.loc[harmed(sites, weighting.name), "site"])
        parts.append(f"{weighting.name} federation of all would harm {names(worse, 6) if worse else 'no site'}")
    yield "; ".join(parts) + "."
    if unjudged := list(sites.loc[sites["named_local_error"].isna(), "site"]):
        yield f"That leaves out the sites of one or two records: {names(unjudged, 6)}."


def quantity(advice: Advice) -> str:
    """What is estimated."""
    layout = advice.records.layout
    if "exposure" in layout.summary:
        return f"{layout.main} per unit of {layout.summary['exposure']}"
    return layout.main if advice.estimate.event is None else f"rate of {layout.main}"


def _overall(advice: Advice) -> str:
    low, high = (number(end) for end in advice.overall_interval)
    return (
        f"The overall value ({quantity(advice)}) is {number(advice.overall)}, with a 95% interval of {low} to {high}."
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
    if "low" in layout.summary:
        yield "The intervals given are taken as 95% intervals."
    if "ratio" in layout.summary:
        yield "The ratios are blended on the log scale, and their errors and spread are on that scale."
    if estimate.event is not None:
        value = "1 (or TRUE)" if estimate.event == "1" else estimate.event
        event = f"{layout.outcome} = {value}" if layout.outcome else f"the column {estimate.event}"
        yield f"The outcome is yes or no, and {event} counts as the event, so a mean is a rate."
    yield left_out_words(estimate.left_out)
    yield _overall(advice)
    yield from _differences(advice)


def _differences(advice: Advice) -> Iterator[str]:
    estimate, dim = advice.estimate, advice.fits.dim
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
    so = f"so r is {number(estimate.r, 3)} ({interval})"
    if math.isinf(high):
        yield f"The sites may not differ at all. The best estimate is a standard deviation of {spread}, {so}."
    else:
        yield f"The sites truly differ, with standard deviation {spread}, {so}."
    size = "r" if dim == 1 else f"r + {dim + 1} = {number(estimate.r + dim + 1, 3)}"
    yield f"Sites of under about {size} records gain by sharing one model."


def _shared_model(advice: Advice, game: GameAdvice, sites: pd.DataFrame) -> Iterator[str]:
    best = game.best
    one_for_all = _change(_saving(sites, UNIFORM.name))
    yield f"If partners must share one model (uniform federation), one for all {one_for_all} per record."
    if best.optimal is None:
        return
    is_mixed = 1 < len(best.optimal) < len(sites)
    effect = f", which {_change(_saving(sites, OPTIMAL))}" if is_mixed else ""
    yield f"The best arrangement is {in_words(advice, best.optimal)}{effect}."
    if worse := list(sites.loc[harmed(sites, OPTIMAL), "site"]):
        yield f"But judged by their own observed data, it would harm {names(worse, 6)}."
    yield f"It is {'not stable' if best.deviation else 'stable'}: {move_words(best.deviation, _called(advice))}."
    if best.settled:
        yield f"Left to move, the sites settle at {in_words(advice, best.settled)}."
    if best.price_of_anarchy and best.price_of_anarchy > 1.0005:
        yield f"The worst stable arrangement has {best.price_of_anarchy - 1:.1%} more error than the best."


def _interval(advice: Advice, game: GameAdvice) -> Iterator[str]:
    low = game.at_low_r
    high = game.at_high_r
    optimal = game.best.optimal
    if optimal is not None and low.partition == high.partition == optimal:
        yield "The best arrangement is the same at both ends of r's interval."
    elif optimal is not None:
        yield f"If r is {number(low.r, 3)}, the best is {in_words(advice, low.partition)}."
        yield f"If r is {number(high.r, 3)}, it is {in_words(advice, high.partition)}."
    if math.isfinite(low.r):
        worst = game.curves[FINE.name][game.ratios >= low.r].max()
        yield f"At the low end of the interval, keeping the advised fine weights {_change(1 - worst)} per record."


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
            "model may fit badly, so take the predicted gains as rough."
        )


def _fairness(sites: pd.DataFrame) -> Iterator[str]:
    errors = {name: sites[f"{name}_error"] for name in WEIGHTINGS}
    ratios = {name: number(each.max() / each.min(), 3) for name, each in errors.items()}
    if set(ratios.values()) == {number(1)}:
        yield "Fairness: every site has the same expected error under each method."
        return
    yield (
        f"Fairness: alone, the largest error is {ratios[LOCAL.name]} times the smallest. With all together it is "
        f"{ratios[UNIFORM.name]} times under uniform federation, and {ratios[FINE.name]} times under fine."
    )
