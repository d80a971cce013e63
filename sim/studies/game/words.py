"""Games' answers in plain words."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import pandas as pd

from sim.game.concepts.answers import UNDECIDED, Notion, Undecided
from sim.game.concepts.dynamics import Ending
from sim.game.thresholds import Interval
from sim.model.sizes import sizes_label
from sim.report.words import counted, faithful, number, percent
from sim.studies.game.answers import (
    Arrangement,
    DynamicsAnswer,
    FairnessAnswer,
    GameAnswer,
    PaymentsAnswer,
    Role,
    pair_counts,
)
from sim.studies.game.cases import SolvedGame, StableRanges
from sim.studies.game.terms import STABLE, StabilityStatus, arrangement_words, group_words, price_text
from sim.support.lists import names

_LONGEST_FRACTION = 12
_RATIONAL: dict[bool | Undecided, str] = {
    True: "No one would be better off alone.",
    False: "Someone would be better off alone.",
    UNDECIDED: "Whether someone would be better off alone is undecided.",
}


def game_text(game: SolvedGame) -> Iterator[str]:
    """A paragraph for each question that was asked of one game."""
    answer, notion = game.answer, game.case.asked.notion
    optimal = answer.arrangements.get(Role.OPTIMAL)
    given = answer.arrangements.get(Role.GIVEN)
    if lead := game_lead(game):
        yield lead
    if optimal:
        yield _optimum(game, optimal)
    if prices := " ".join(_prices(answer, notion)):
        yield prices
    if given and given.status and not (optimal and optimal.label == given.label):
        subject = {"grand": "All together", "local": "All alone"}.get(given.label, f"The partition {given.label}")
        yield f"{subject} costs {number(given.cost)} and {_stability(game, given)}"
    if answer.dynamics:
        yield _dynamics(answer.dynamics)
    if answer.fairness and given:
        yield " ".join(_fairness(answer.fairness, given.label))
    if answer.payments:
        yield from _payments(answer.payments, is_measured=answer.repeats is not None)
    yield _setting(game)


def _setting(game: SolvedGame) -> str:
    settings, repeats = game.case.settings, game.answer.repeats
    terms = [f"{settings['cost']} cost"]
    terms += [f"{name} {settings[name]}" for name in ("fee", "max_size", "preference") if name in settings]
    if game.case.names is not None:
        if repeats:
            terms.append(f"from {repeats.replicates:,} repeats")
        return f"The table's game, with sizes {settings['sizes']}: {', '.join(terms)}."
    if repeats:
        terms.append(f"from {repeats.replicates:,} replicates")
    terms += [f"{name} {settings[name]}" for name in game.case.extras]
    if settings["task"] == "function":
        at = "" if math.isnan(settings["r"]) else f" at r = {number(settings['r'])}"
        return f"Sizes {settings['sizes']}{at}: loss {settings['method']}, {', '.join(terms)}. Players count from 0."
    return (
        f"Sizes {settings['sizes']} at r = {number(settings['r'])}: task {settings['task']}, "
        f"method {settings['method']}, {', '.join(terms)}. Players count from 0."
    )


def _stability(game: SolvedGame, arrangement: Arrangement) -> str:
    notion = game.case.asked.notion
    if arrangement.status is StabilityStatus.STABLE:
        return f"is {STABLE[notion]}."
    if arrangement.status is StabilityStatus.UNSTABLE:
        return f"is not {STABLE[notion]}: {who_would_move(game, arrangement)}."
    return f"may or may not be {STABLE[notion]}: a comparison is too close to call."


def who_would_move(game: SolvedGame, arrangement: Arrangement) -> str:
    """One move that pays, and who else would move."""
    if arrangement.movers is None:
        return arrangement.deviation and f"for example, {arrangement.deviation}"
    others = arrangement.movers[1:]
    also = f", and {group_words(others, game.case.names)} would move too" if others else ""
    return f"{arrangement.deviation}{also}"


def _optimum(game: SolvedGame, optimal: Arrangement) -> str:
    answer = game.answer
    lead = "The best arrangement is"
    if answer.rivals:
        rivals = counted(answer.rivals, "other")
        lead = f"The optimum is undecided. Too close to call against {rivals}, the cheapest as measured is"
    grand = answer.arrangements.get(Role.GRAND)
    together = f" and all together {number(grand.cost)}" if grand else ", and all together cannot form"
    alone = number(answer.arrangements[Role.LOCAL].cost)
    text = f"{lead} {optimal.label}, at a cost of {number(optimal.cost)}; all alone costs {alone}{together}."
    return f"{text} It {_stability(game, optimal)}" if optimal.status else text


def _prices(answer: GameAnswer, notion: Notion) -> Iterator[str]:
    prices, stable = answer.stable, STABLE[notion]
    count = prices.count
    if count == 0:
        yield f"No partition is {stable}, so there is no price of anarchy or of stability."
        return
    if prices.undecided:
        yield f"Shown to be {stable}: {counted(prices.shown or 0, 'partition')}; undecided: {prices.undecided:,}."
    elif count is not None:
        yield f"{counted(count, 'partition')} {'is' if count == 1 else 'are'} {stable}."
    if prices.reason:
        yield f"There is no price of anarchy or of stability: {prices.reason}."
    both = (("anarchy", prices.anarchy, Role.WORST_STABLE), ("stability", prices.stability, Role.BEST_STABLE))
    for name, price, role in both:
        if price is UNDECIDED:
            yield f"The price of {name} is undecided."
        elif price is not None:
            yield f"The price of {name} is {price_text(price)}, at {answer.arrangements[role].label}."


def _dynamics(dynamics: DynamicsAnswer) -> str:
    moves = counted(dynamics.moves, "move")
    endings = {
        Ending.SETTLED: f"settle at {dynamics.end} after {moves}" if dynamics.moves else "stay as they are",
        Ending.CYCLE: f"cycle: after {moves} they are back at {dynamics.end}",
        Ending.UNDECIDED: f"reach {dynamics.end} after {moves}, and whether they move on is undecided",
        Ending.UNFINISHED: f"have neither settled nor cycled after {moves}, the limit",
    }
    return f"Starting from {dynamics.start}, the players {endings[dynamics.outcome]}."


def _fairness(fairness: FairnessAnswer, partition: str) -> Iterator[str]:
    bound = "" if fairness.bound is None else f" (the proved bound is {number(fairness.bound)})"
    ratio = number(fairness.ratio)
    if math.isnan(fairness.ratio):
        yield f"A loss in {partition} is below 0, so the ratio of the largest to the smallest means nothing."
    else:
        yield f"Within a coalition of {partition}, the largest error is up to {ratio} times the smallest{bound}."
    yield _RATIONAL[fairness.rational]
    if fairness.pairs:
        yield f"Pairs: {pair_counts(fairness.pairs)}."
    if fairness.measure is not None:
        yield f"Your own measure gives {number(fairness.measure)}."


def _payments(payments: PaymentsAnswer, is_measured: bool) -> Iterator[str]:
    if not payments.saving > 0:
        yield "No arrangement saves anything over learning alone, so there is nothing to pay for."
        return
    basis = " on the measured means" if is_measured else ""
    lead = f"The arrangement {payments.partition} saves {number(payments.saving)} in errors times records{basis}."
    if payments.holds:
        yield f"{lead} Side payments can hold it together: there is a split under which no group does better by itself."
    else:
        yield (
            f"{lead} No side payments can hold it together: under any split, some group does better by itself, by at "
            f"least {number(payments.epsilon)}. The split that comes closest follows."
        )
    rounding = 1e-9 * payments.saving
    players = payments.players
    transfers = [f"player {each.player} pays {number(-each.receives)}" for each in players if -each.receives > rounding]
    transfers += [
        f"player {each.player} receives {number(each.receives)}" for each in players if each.receives > rounding
    ]
    shapley = names([f"{number(each.shapley)} to player {each.player}" for each in players])
    yield f"In that split {names(transfers) or 'nobody pays anything'}. The Shapley shares are {shapley}."


def intervals_text(intervals: list[Interval]) -> str:
    return " or ".join(interval.written(_with_decimal) for interval in intervals) or "no r"


def _with_decimal(end: Fraction | float) -> str:
    decimal = faithful(float(end))
    is_enough = len(str(end)) > _LONGEST_FRACTION or Fraction(decimal.replace(",", "")) == end
    return decimal if is_enough else f"{decimal} ({end})"


def ranges_text(ranges: StableRanges) -> str:
    return (
        f"With sizes {sizes_label(ranges.game.sizes)}, all together is {STABLE[ranges.game.notion]} for "
        f"{intervals_text(ranges.grand)}, and all alone for {intervals_text(ranges.local)}."
    )


def _where(rows: pd.DataFrame, game: int, axis: str) -> str:
    setup, x = rows["setup"][game], rows["x"][game]
    if math.isnan(x):
        return str(setup)
    return f"{axis} = {number(x)}" + (f", {setup}" if rows["setup"].nunique() > 1 else "")


def _stretch(rows: pd.DataFrame, chosen: list[int], axis: str) -> str:
    """Where on the axis some games lie, if they are one unbroken stretch of the only setup."""
    x = rows["x"]
    if not 0 < len(chosen) < len(rows) or rows["setup"].nunique() > 1 or x.isna().any():
        return ""
    low = x[chosen].min()
    high = x[chosen].max()
    if x.between(low, high).sum() > len(chosen):
        return ""
    return f" (at {axis} = {number(low)})" if low == high else f" (from {axis} = {number(low)} to {number(high)})"


def sweep_text(games: list[SolvedGame], rows: pd.DataFrame, axis: str, thresholds: Sequence[str]) -> Iterator[str]:
    """What holds over many games. Their `rows` have each one's `setup`, and as `x` its value of the key `axis`.

    `thresholds` has the `ranges_text` of each set of sizes. A sweep of r over one such set leads with it.
    """
    total = counted(len(games), "game")

    def with_status(role: Role, status: StabilityStatus) -> list[int]:
        arrangements = (game.answer.arrangements.get(role) for game in games)
        return [k for k, arrangement in enumerate(arrangements) if arrangement and arrangement.status is status]

    lead = []
    if axis == "r" and len(thresholds) == 1:
        lead = list(thresholds)
        thresholds = ()
    elif "grand_status" in rows and "local_status" in rows:
        notions = {game.case.asked.notion for game in games}
        stable = STABLE[notions.pop()] if len(notions) == 1 else "stable"
        grand = with_status(Role.GRAND, StabilityStatus.STABLE)
        local = len(with_status(Role.LOCAL, StabilityStatus.STABLE))
        where = _stretch(rows, grand, axis)
        together = f"All together (the grand coalition) is {stable} in {len(grand):,} of {total}{where}"
        lead.append(f"{together}, and all alone in {local:,}.")
    prices = rows["price_of_anarchy"].astype(float)
    if prices.max() > 1:
        worst = rows.loc[prices.idxmax()]
        most = faithful(prices.max())
        lead.append(f"In the {total} tried, the players may settle at up to {most} times the least possible cost.")
        lead.append(
            f"The largest price of anarchy among them is at {_where(rows, prices.idxmax(), axis)}, where "
            f"{worst['worst_stable']} is stable and {worst['optimal']} is best."
        )
    elif prices.notna().any():
        lead.append(f"In the {total} tried, the largest price of anarchy is 1: stability costs nothing there.")
    if lead:
        yield " ".join(lead)
    already_shown = None
    for role, subject in ((Role.OPTIMAL, "The optimum"), (Role.GRAND, "The grand coalition")):
        if unstable := with_status(role, StabilityStatus.UNSTABLE):
            last = unstable[-1]
            deviation = games[last].answer.arrangements[role].deviation
            move = f"at {_where(rows, last, axis)}, {deviation}"
            example = ", that one among them" if move == already_shown else f"; for example, {move}"
            yield f"{subject} is unstable in {counted(len(unstable), 'game')}{example}."
            already_shown = move
    if payments := [game.answer.payments for game in games if game.answer.payments]:
        holding = sum(each.holds for each in payments)
        yield f"Side payments can hold the best arrangement together in {holding:,} of {total}."
    if reasons := [game.answer.stable.reason for game in games if game.answer.stable.reason]:
        yield f"There is no price in {counted(len(reasons), 'game')}: {reasons[0]}."
    if without := sum(game.answer.stable.count == 0 for game in games):
        yield f"No partition is stable in {counted(without, 'game')}."
    yield from thresholds


_MOST_GROUPS_IN_WORDS = 4
_IF_NOT_STABLE: dict[StabilityStatus | None, str] = {
    StabilityStatus.UNSTABLE: ", but is not stable",
    StabilityStatus.UNDECIDED: ", but may not be stable",
}
_COSTS = {"weighted": "mean error", "unweighted": "mean error", "worst_off": "largest error"}


def game_lead(game: SolvedGame) -> str:
    """Empty if none of its questions was asked."""
    return " ".join([*_staying(game), *_best(game), *_self_interest(game)])


def _in_words(game: SolvedGame, arrangement: Arrangement) -> str:
    partition = arrangement.partition
    if partition is None or sum(len(coalition) > 1 for coalition in partition) > _MOST_GROUPS_IN_WORDS:
        return arrangement.label
    return arrangement_words(partition, game.case.names)


def _staying(game: SolvedGame) -> Iterator[str]:
    """Of the partition that was examined, or else of all together."""
    arrangements = game.answer.arrangements
    examined = arrangements.get(Role.GIVEN) or arrangements.get(Role.GRAND)
    if examined is None or examined.status is None:
        return
    start = f"With {_in_words(game, examined)},"
    if examined.status is StabilityStatus.STABLE:
        yield f"{start} nobody would leave: that is {STABLE[game.case.asked.notion]}."
    elif examined.status is StabilityStatus.UNDECIDED:
        yield f"{start} it is too close to call whether anyone would leave."
    elif examined.movers:
        yield f"{start} {group_words(examined.movers, game.case.names)} would rather move."
    else:
        yield f"{start} some would rather move."


def _best(game: SolvedGame) -> Iterator[str]:
    answer = game.answer
    optimal = answer.arrangements.get(Role.OPTIMAL)
    if optimal is None:
        return
    start = "Best for all is"
    if answer.rivals:
        start = "What is best for all is too close to call, but as measured it is"
    alone = answer.arrangements[Role.LOCAL].cost
    saving = ""
    if 0 <= optimal.cost < alone:
        saving = f", which lowers the {_cost(game)} by {percent(1 - optimal.cost / alone)} against learning alone"
    yield f"{start} {_in_words(game, optimal)}{saving}{_IF_NOT_STABLE.get(optimal.status, '')}."


def _cost(game: SolvedGame) -> str:
    return _COSTS.get(game.case.settings["cost"], "cost")


def _self_interest(game: SolvedGame) -> Iterator[str]:
    prices = game.answer.stable
    anarchy = prices.anarchy
    if prices.count == 0:
        yield "Left to themselves the players never settle, as no arrangement is stable."
    elif anarchy is UNDECIDED:
        yield "Where the players would settle by themselves is too close to call."
    elif anarchy is not None and anarchy.value == 1:
        yield "Wherever the players settle by themselves, they do as well as that."
    elif anarchy is not None:
        excess = f"{faithful(100 * (float(anarchy.value) - 1), 3)}%"
        yield f"Left to themselves, they may settle where the {_cost(game)} is {excess} above the best."
