"""The advice for real sites in plain words."""

import math
from collections.abc import Iterator

import pandas as pd

from sim.model.partition import Partition
from sim.report.words import counted, names, number
from sim.sites.advice import Advice, harmed


def advice_text(advice: Advice) -> list[str]:
    fitted = advice.sites[advice.fits.fitted].assign(site=_called(advice))
    parts = (_verdict, _named, _data, _shared_model, _interval, _backtest, _fairness)
    text = [" ".join(filter(None, say(advice, fitted))) for say in parts]
    return [*filter(None, text), *(f"Left out: {what}." for what in advice.arrangement.left_out)]


def _called(advice: Advice) -> list[str]:
    """In a sentence, a short number would read as a count."""
    return [f"site {name}" if name.isdigit() and len(name) < 5 else name for name in advice.players]


def in_words(advice: Advice, partition: Partition | None) -> str:
    if partition is None:
        return "not searched"
    players = _called(advice)
    groups = [names([players[i] for i in coalition], 6) for coalition in partition if len(coalition) > 1]
    alone = [players[coalition[0]] for coalition in partition if len(coalition) == 1]
    if not groups or len(partition) == 1:
        return "all sites together" if groups else "every site alone"
    return "; ".join([*(f"{group} together" for group in groups), *([f"{names(alone, 6)} alone"] if alone else [])])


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
    if gaining.empty:
        yield "Federating is not worth it for these sites: none is shown to save even 1% of its error."
    else:
        best = gaining.sort_values("fine_gain", ascending=False, kind="stable")
        span = " to ".join(dict.fromkeys(f"{gain:.0%}" for gain in best["fine_gain"].iloc[[-1, 0]]))
        most = f", most for {best['site'].iloc[0]}" if " to " in span else ""
        who = "Every site" if rest.empty else f"{len(gaining):,} of {len(sites):,} sites"
        yield (
            f"{who} can expect to gain from fine federation, in which each blends its own estimate with the "
            f"others' by the weights in this report. The error falls by {span}{most}."
        )
        yield f"There is little or nothing to gain for {names(list(rest['site']))}." if len(rest) else ""
    added = "under 1%" if (cost := sites["estimation_cost"].max()) < 0.01 else f"up to {cost:.0%}"
    yield f"This allows for the weights coming from an estimated r, which adds {added} to a site's error."
    if len(losing := sites[sites["fine_gain"] + 2 * sites["fine_gain_se"] < 0]):
        yield f"For {names(list(losing['site']))} that turns the promised gain into a loss."


def _data(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    found, layout = advice.estimate, advice.records.layout
    subject = "summarised records" if layout.summarised else f"rows of {layout.values[0]}"
    features = "" if layout.summarised or advice.fits.dim == 1 else f", regressed on {names(layout.values[1:])}"
    yield f"The data: {found.rows_used:,} {subject} at {found.sites:,} sites{features}."
    reasons = ", ".join(f"{count:,} because {reason}" for reason, count in found.left_out.items())
    yield (
        f"{counted(sum(found.left_out.values()), 'row')} left out: {reasons}." if reasons else "No row was left out."
    )
    yield f"The noise within a site has standard deviation {number(math.sqrt(found.mu_e), 3)}."
    low, high = (number(r, 3) for r in found.r_interval)
    interval = f"{'roughly ' * (advice.fits.dim > 1)}95% interval {low} to {high}"
    if found.sigma2:
        yield (
            f"The sites truly differ with standard deviation {number(math.sqrt(found.sigma2), 3)}, so r is "
            f"{number(found.r, 3)} ({interval}). Sites of under about r records gain by sharing one model."
        )
    else:
        yield f"The sites differ no more than chance explains, so r is estimated as infinite ({interval})."


def _shared_model(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    game, players = advice.arrangement, _called(advice)
    yield (
        "If partners must share one model (uniform federation), "
        f"one for all {change(saving(sites, 'uniform'))} per record."
    )
    if game.optimal is None:
        return
    several = 1 < len(game.optimal) < len(players)
    effect = f", which {change(saving(sites, 'optimal'))}" if several else ""
    yield f"The best arrangement is {in_words(advice, game.optimal)}{effect}."
    if (move := game.deviation) is None:
        yield "It is stable: no site would rather move."
    else:
        hosts = [players[i] for i in move.coalition if i not in move.players]
        wish = f"join {names(hosts, 6)}" if hosts else "be alone"
        yield f"It is not stable: {players[move.players[0]]} would rather {wish}."
        yield f"Left to move, the sites settle at {in_words(advice, game.settled)}." if game.settled else ""
    if game.price_of_anarchy and game.price_of_anarchy > 1.0005:
        yield f"The worst stable arrangement has {game.price_of_anarchy - 1:.1%} more error than the best."


def _interval(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    (low, first), (high, last) = advice.ends.values()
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
    for method in ("uniform", "fine"):
        worse = list(sites.loc[harmed(sites, method), "site"])
        parts.append(f"{method} federation of all {f'would harm {names(worse, 6)}' if worse else 'would harm no site'}")
    yield "; ".join(parts) + "."


def _backtest(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    if advice.backtest is None:
        needs = "records" if advice.records.layout.summarised else f"two sites of {2 * advice.train} rows (see train=)"
        yield f"There is no back-test, which needs {needs}."
        return
    means = advice.backtest.groupby("method")[["measured", "predicted"]].mean().map(lambda x: number(x, 3))
    ways = {"local": "alone", "uniform": "under uniform federation", "fine": "under fine"}
    parts = [f"{means['measured'][m]} {way} (predicted {means['predicted'][m]})" for m, way in ways.items()]
    count = advice.backtest["site"].nunique()
    yield f"In a back-test on {advice.train} rows from each of {count} sites, the mean error was {names(parts)}."


def _fairness(advice: Advice, sites: pd.DataFrame) -> Iterator[str]:
    ratios = {method: number(found.ratio, 3) for method, found in advice.fairness.items()}
    if set(ratios.values()) == {"1"}:
        yield "Fairness: every site has the same expected error under each method."
        return
    yield (
        f"Fairness: alone, the largest error is {ratios['local']} times the smallest. With all together it is "
        f"{ratios['uniform']} times under uniform federation, and {ratios['fine']} times under fine."
    )
