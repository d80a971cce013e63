"""The advice for real sites in plain words."""

import math
from collections.abc import Iterator

import pandas as pd

from sim.model.partition import Partition
from sim.report.words import counted, names, number
from sim.sites.advice.advice import Advice, harmed
from sim.studies.shared.partitions import arrangement_words, move_words
from sim.studies.shared.real_data import left_out_words
from sim.theory.errors import egalitarian_bound


def advice_text(advice: Advice) -> list[str]:
    fitted = advice.sites[advice.fits.fitted].assign(site=_called(advice))
    if len(fitted) < 2:
        return [
            "Use the blended estimates: too few sites can be fitted alone to say what learning alone would give.",
            " ".join(_data(advice, fitted)),
        ]
    parts = (_verdict, _named, _data, *((_shared_model, _interval, _backtest, _fairness) if advice.arrangement else ()))
    text = [" ".join(filter(None, say(advice, fitted))) for say in parts]
    return [
        *filter(None, text),
        *(f"Left out: {what}." for what in (advice.arrangement.left_out if advice.arrangement else ())),
    ]


def _called(advice: Advice) -> list[str]:
    """In a sentence, a short number would read as a count."""
    return [f"site {name}" if name.isdigit() and len(name) < 5 else name for name in advice.players]


def in_words(advice: Advice, partition: Partition | None) -> str:
    return "not searched" if partition is None else arrangement_words(partition, _called(advice))


def saving(sites: pd.DataFrame, method: str) -> float:
    """The share of the error per record, all alone, that this saves."""
    return float(1 - sites["n"] @ sites[f"{method}_error"] / (sites["n"] @ sites["local_error"]))


def change(share: float) -> str:
    """A saved share of the error, as what it does to the error."""
    if share < -1:
        return f"multiplies the error by {number(1 - share, 3)}"
    return f"{'lowers' if share >= 0 else 'raises'} the error by {abs(share):.{0 if abs(share) > 0.1 else 1}%}"


def _verdict(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    gaining, rest = (sites[sites["advice"].str.startswith("federate") == wanted] for wanted in (True, False))
    what = "r's 95% interval" if advice.fits.has_sizes else "the 95% interval for how much sites differ"
    if gaining.empty:
        yield "Federating is not worth it for these sites: none is shown to save even 1% of its error."
        return
    best, risky = gaining.sort_values("fine_gain", ascending=False, kind="stable"), gaining[gaining["gain_low"] < -0.01]
    who = "every site" if rest.empty else f"{len(gaining):,} of {len(sites):,} sites"
    if risky.empty:
        yield f"Federate: {who} can expect to gain, and none of them loses anywhere in {what}."
    else:
        worst = risky.loc[risky["gain_low"].idxmin()]
        yield (
            f"Federating is likely to pay, but that is not sure: {who} can expect to gain. At one end of {what}, "
            f"{counted(len(risky), 'site')} would lose, and for {worst['site']} it {change(worst['gain_low'])}."
        )
    span = " to ".join(dict.fromkeys(f"{gain:.0%}" for gain in best["fine_gain"].iloc[[-1, 0]]))
    most = f", most for {best['site'].iloc[0]}" if " to " in span else ""
    yield f"Each blends its own estimate with the others' (fine federation), and the error falls by {span}{most}."
    yield f"There is little or nothing to gain for {names(list(rest['site']))}." if len(rest) else ""
    added = "under 1%" if (cost := sites["estimation_cost"].max()) < 0.01 else f"up to {cost:.0%}"
    yield f"This allows for the weights being estimated, which adds {added} to a site's error."
    if len(losing := sites[sites["fine_gain"] + 2 * sites["fine_gain_se"] < 0]):
        yield f"For {names(list(losing['site']))} that turns the promised gain into a loss."


def _data(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    found, layout, dim = advice.estimate, advice.records.layout, advice.fits.dim
    subject = (
        f"rows of {layout.outcome}"
        if layout.outcome
        else "summarised records"
        if advice.fits.has_sizes
        else "estimates"
    )
    terms = [
        f", {how} {names(columns)}"
        for how, columns in (("regressed on", layout.features), ("adjusted for", layout.adjust))
        if columns
    ]
    yield f"The data: {found.rows_used:,} {subject} at {found.sites:,} sites{''.join(terms)}."
    if found.event is not None:
        event = (
            f"{layout.outcome} = {found.event}{' (or TRUE)' * (found.event == '1')}"
            if layout.outcome
            else f"the column {found.event}"
        )
        yield f"The outcome is yes or no, and {event} counts as the event, so a mean is a rate."
    yield left_out_words(found.left_out)
    spread, (least, most) = number(math.sqrt(found.sigma2), 3), (number(math.sqrt(x), 3) for x in found.sigma2_interval)
    if not advice.fits.has_sizes:
        yield (
            "Beyond their standard errors, "
            f"the sites differ with standard deviation {spread} (95% interval {least} to {most})."
        )
        return
    yield f"The noise within a site has standard deviation {number(math.sqrt(found.mu_e), 3)}."
    interval = "95% interval {} to {}".format(*(number(r, 3) for r in found.r_interval))
    if not found.sigma2:
        yield f"The sites differ no more than chance explains, so r is estimated as infinite ({interval})."
        return
    if math.isinf(found.r_interval[1]):
        yield (
            f"The sites may not differ at all. The best estimate is a standard deviation of {spread}, "
            f"so r is {number(found.r, 3)} ({interval})."
        )
    else:
        yield f"The sites truly differ, with standard deviation {spread}, so r is {number(found.r, 3)} ({interval})."
    size = "r" if dim == 1 else f"r + {dim + 1} = {number(found.r + dim + 1, 3)}"
    yield f"Sites of under about {size} records gain by sharing one model."


def _shared_model(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    game, players = advice.arrangement, _called(advice)
    assert game is not None
    yield (
        "If partners must share one model (uniform federation), "
        f"one for all {change(saving(sites, 'uniform'))} per record."
    )
    if game.optimal is None:
        return
    several = 1 < len(game.optimal) < len(players)
    effect = f", which {change(saving(sites, 'optimal'))}" if several else ""
    yield f"The best arrangement is {in_words(advice, game.optimal)}{effect}."
    if worse := list(sites.loc[harmed(sites, "optimal"), "site"]):
        yield f"But judged by their own observed data, it would harm {names(worse, 6)}."
    yield f"It is {'not ' * bool(game.deviation)}stable: {move_words(game.deviation, players)}."
    yield f"Left to move, the sites settle at {in_words(advice, game.settled)}." if game.settled else ""
    if game.price_of_anarchy and game.price_of_anarchy > 1.0005:
        yield f"The worst stable arrangement has {game.price_of_anarchy - 1:.1%} more error than the best."


def _interval(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    (low, first), (high, last) = advice.ends
    assert advice.arrangement is not None and advice.curves is not None
    if advice.arrangement.optimal is not None and first == last == advice.arrangement.optimal:
        yield "The best arrangement is the same at both ends of r's interval."
    elif advice.arrangement.optimal is not None:
        yield (
            f"If r is {number(low, 3)}, the best is {in_words(advice, first)}. If r is {number(high, 3)}, "
            f"it is {in_words(advice, last)}."
        )
    if math.isfinite(low):
        worst = advice.curves.query("method == 'fine' and r >= @low")["share"].max()
        yield f"At the low end of the interval, keeping the advised fine weights {change(1 - worst)} per record."


def _named(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    yield "That is an average over sites like these. Judged by their own observed data,"
    parts = []
    for method in ("uniform", "fine") if advice.arrangement else ("fine",):
        worse = list(sites.loc[harmed(sites, method), "site"])
        parts.append(f"{method} federation of all {f'would harm {names(worse, 6)}' if worse else 'would harm no site'}")
    yield "; ".join(parts) + "."


def _backtest(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    if advice.backtest is None:
        needs = "records" if advice.records.layout.summary else f"two sites of {2 * advice.train} rows (see train=)"
        yield f"There is no back-test, which needs {needs}."
        return
    means = advice.backtest.groupby("method")[["measured", "predicted"]].mean().map(lambda x: number(x, 3))
    ways = {"local": "alone", "uniform": "under uniform federation", "fine": "under fine"}
    parts = [f"{means['measured'][m]} {way} (predicted {means['predicted'][m]})" for m, way in ways.items()]
    count = advice.backtest["site"].nunique()
    yield f"In a back-test on {advice.train} rows from each of {count} sites, the mean error was {names(parts)}."
    ratios = (
        advice.backtest.groupby("method")["measured"].mean() / advice.backtest.groupby("method")["predicted"].mean()
    )
    if not ratios.between(2 / 3, 3 / 2).all():
        yield (
            "That is far from the prediction. The sites that are large enough to test may differ from the rest, or the "
            "model may fit badly, so take the predicted gains as rough."
        )


def fairness_table(advice: Advice) -> pd.DataFrame:
    sites, found, rows = advice.sites[advice.fits.fitted], advice.estimate, []
    for method in ("local", "uniform", "coarse", "fine"):
        errors, proved = sites[f"{method}_error"], advice.fits.dim == 1 and method in ("uniform", "fine")
        bound = egalitarian_bound(sites["n"].max(), found.mu_e, found.sigma2) if proved else math.nan
        rows.append(
            (method, errors.max() / errors.min(), bound, bool((errors <= sites["local_error"] * (1 + 1e-12)).all()))
        )
    return pd.DataFrame(
        rows, columns=["method", "largest error / smallest", "proved bound", "no site is better off alone"]
    )


def _fairness(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    ratios = {method: number(ratio, 3) for method, ratio, *_ in fairness_table(advice).itertuples(index=False)}
    if set(ratios.values()) == {"1"}:
        yield "Fairness: every site has the same expected error under each method."
        return
    yield (
        f"Fairness: alone, the largest error is {ratios['local']} times the smallest. With all together it is "
        f"{ratios['uniform']} times under uniform federation, and {ratios['fine']} times under fine."
    )
