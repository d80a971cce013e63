"""Strategic games' answers in plain words."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from sim.game.concepts.answers import Price
from sim.game.concepts.dynamics import Ending
from sim.game.strategy.menu import SIZES, plain_number
from sim.model.traits import OFFSETS, PRIVACY
from sim.report.words import cell_text, counted, faithful, number
from sim.studies.game.terms import StabilityStatus, price_text
from sim.studies.strategy.answers import Costed, GivenAnswer, PathAnswer, SearchAnswer
from sim.studies.strategy.cases import SolvedCase
from sim.support.lists import names

_MOST_GAMES_IN_WORDS = 3
_MOST_NAMED = 12
_CHOICES = {
    SIZES: "how many records to collect",
    PRIVACY: "the variance of the noise that it adds to what it sends (privacy)",
    OFFSETS: "the mean of its own true parameter (offsets)",
}
_SYMBOLS = {"sigma2": "σ²", "mu_e": "μ_e"}


def at(axis: str, value: float) -> str:
    return f"{_SYMBOLS.get(axis, axis)} = {number(value)}"


def game_text(game: SolvedCase) -> list[str]:
    return _with_rules(list(_answers(game)), [game])


def _with_rules(answers: list[str], games: list[SolvedCase]) -> list[str]:
    """The lead, then what the game is, and then the rest, which uses its terms."""
    return [*answers[:1], *_rules(games), *answers[1:]]


def _answers(game: SolvedCase) -> Iterator[str]:
    answer, chosen = game.answer, game.case.contest.menu.chosen
    if answer.search:
        yield _outcome(answer.search, chosen)
        yield " ".join(_details(answer.search))
    if answer.given:
        yield _given(answer.given, chosen)
    if answer.dynamics and (answer.dynamics.moves or not answer.given):
        yield _dynamics(answer.dynamics, chosen)


def _doing(actions: list[float], chosen: str) -> str:
    """Everyone's actions, to follow "the players"."""
    is_even = len(set(actions)) == 1
    values = number(actions[0]) if is_even else names(list(map(number, actions)), _MOST_NAMED)
    each = " each" if is_even and len(actions) > 1 else ""
    if chosen == SIZES:
        return f"collect {values} {'record' if values == '1' else 'records'}{each}"
    return f"set {chosen} to {values}"


def _outcome(search: SearchAnswer, chosen: str) -> str:
    """The lead: where self-interest ends, what would be best, and the gap between them."""
    best = f"It would be best for all to {_doing(search.optimal.actions, chosen)}"
    if search.rivals:
        best += f", though {counted(search.rivals, 'other choice')} may be as good"
    if not search.shown and not search.undecided:
        return f"The players never settle: whatever they choose, one of them would rather change. {best}."
    if search.worst is None:
        return f"It is too close to call where the players would settle. {best}."
    doing = _doing(search.worst.actions, chosen)
    settle = f"Left to themselves, the players {doing}"
    if search.shown + search.undecided > 1:
        settle = f"Left to themselves, the players may settle in several ways, and at worst they {doing}"
    if search.worst.cost == search.optimal.cost:
        return f"{settle}. No choice is {'shown to be ' if search.rivals else ''}better for all."
    return f"{settle}. {best}. {_gap(search.worst, search.optimal, search.anarchy)}"


def _gap(worst: Costed, optimal: Costed, anarchy: Price | None) -> str:
    change = f"from {number(optimal.cost)} to {number(worst.cost)}"
    if anarchy is None or math.isinf(anarchy.value):
        return f"Self-interest raises their mean loss {change}."
    return f"Self-interest raises their mean loss by {faithful(100 * (float(anarchy.value) - 1), 3)}%, {change}."


def _details(search: SearchAnswer) -> Iterator[str]:
    count = f"{search.shown:,} {'equilibrium' if search.shown == 1 else 'equilibria'}"
    undecided = f" shown, and {counted(search.undecided, 'choice')} undecided" if search.undecided else ""
    yield f"An equilibrium is a choice that nobody gains by changing alone. This game has {count}{undecided}."
    if search.reason:
        yield f"There is no price of anarchy or of stability: {search.reason}."
    if search.anarchy:
        anarchy = price_text(search.anarchy)
        yield f"The price of anarchy, which is the worst one's mean loss over the optimum's, is {anarchy}."
    if search.anarchy and search.rivals:
        yield "The optimum is undecided, so that is against the choice that is cheapest as measured."
    if search.stability and search.shown > 1:
        yield f"The price of stability, which takes the best one, is {price_text(search.stability)}."


def _given(given: GivenAnswer, chosen: str) -> str:
    start = f"If the players {_doing(given.choice.actions, chosen)}, as given,"
    if given.status is StabilityStatus.STABLE:
        return f"{start} none gains by changing."
    if given.status is StabilityStatus.UNDECIDED:
        return f"{start} it is too close to call whether any gains by changing."
    movers = defaultdict(list)
    for switch in given.switches:
        movers[switch.current, switch.action].append(switch.player)
    changes = [
        f"{'player' if len(players) == 1 else 'each of players'} {names(players, _MOST_NAMED)} would change from "
        f"{current} to {action}"
        for (current, action), players in movers.items()
    ]
    first = given.switches[0]
    effect = f"That would take player {first.player}'s loss from {number(first.before)} to {number(first.after)}."
    return f"{start} {'; '.join(changes)}. {effect}"


def _dynamics(dynamics: PathAnswer, chosen: str) -> str:
    moves = counted(dynamics.moves, "move")
    doing = _doing(dynamics.end, chosen)
    endings = {
        Ending.SETTLED: f"they settle after {moves}, and {doing}" if dynamics.moves else "nobody moves",
        Ending.CYCLE: f"they go round in a cycle: after {moves} they again {doing}",
        Ending.UNDECIDED: f"they {doing} after {moves}, and whether they move on is undecided",
        Ending.UNFINISHED: f"they have neither settled nor cycled after {moves}, the limit",
    }
    return f"If one at a time makes its best change from the given choice, {endings[dynamics.outcome]}."


def _rules(games: list[SolvedCase]) -> Iterator[str]:
    """What the game is. A setting that is swept is given with all its values."""

    def setting(name: str) -> str:
        return _either(cell_text(game.case.settings[name], 4) for game in games)

    menus = [game.case.contest.menu for game in games]
    players = _either(len(menu.sizes) for menu in menus)
    choice = _either(_CHOICES.get(menu.chosen, f"its value of {menu.chosen}") for menu in menus)
    yield (
        f"The game: {players} players federate in one coalition, with task {setting('task')} and method "
        f"{setting('method')}. Each chooses {choice}, among these actions: {setting('actions')}. Players count from 0."
    )
    effort = _either(_effort(game) for game in games)
    source = _either(
        f"measured on {repeats.replicates:,} replicates" if (repeats := game.answer.repeats) else "exact"
        for game in games
    )
    yield (
        f"A player's loss is its model's expected error plus its effort, which is {effort}. The errors are {source}. "
        f"The noise in a record has variance μ_e = {setting('mu_e')}, and the variance between the players' true "
        f"parameters is σ² = {setting('sigma2')}."
    )
    if any(game.answer.given or game.answer.dynamics for game in games):
        given = _either(f"{menu.chosen} {list(map(plain_number, menu.given))}" for menu in menus)
        yield f"“The given choice” is the one in the run's settings: {given}."


def _effort(game: SolvedCase) -> str:
    effort, chosen = game.case.settings["effort"], game.case.contest.menu.chosen
    if isinstance(effort, str) and not effort.startswith("["):
        return f"given by {effort}"
    unit = "record" if chosen == SIZES else f"unit of {chosen}"
    return f"{cell_text(effort, 4)} for each {unit}" if effort else "0"


def _either(values: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(map(str, values)))
    if len(distinct) > _MOST_NAMED:
        return f"{distinct[0]}, {distinct[-1]} or another of the run's values"
    *others, last = distinct
    return f"{', '.join(others)} or {last}" if others else last


def sweep_text(games: list[SolvedCase], rows: pd.DataFrame, axis: str) -> list[str]:
    """The `rows` are those of the solved games, with each one's label as `game`, its `setup`, and its `x`."""
    searches = {k: search for k in rows.index if (search := games[k].answer.search)}
    lead = []
    if len(rows) <= _MOST_GAMES_IN_WORDS:
        lead = [_in_one_sentence(rows["game"][k], games[k], search) for k, search in searches.items()]
    elif len(searches) == len(rows) and rows["setup"].nunique() == 1:
        lead = _directions(searches, rows, axis, games[0].case.contest.menu.chosen)
    price = _largest_price(searches, rows)
    opening = [" ".join(lead), price] if len(lead) > 1 else [" ".join([*lead, price]).strip()]
    paragraphs = [text for text in (*opening, *_counts(searches, rows)) if text]
    answers = paragraphs or [f"The table has the answers of all {counted(len(rows), 'game')}."]
    return _with_rules(answers, [games[k] for k in rows.index])


def _largest_price(searches: dict[int, SearchAnswer], rows: pd.DataFrame) -> str:
    prices = rows["price_of_anarchy"].dropna()
    if prices.empty:
        return ""
    if prices.max() != 1:
        where = rows["game"][prices.idxmax()]
        return f"The worst equilibrium's mean loss is up to {faithful(prices.max())} times the optimum's ({where})."
    costs = "is not shown to cost anything" if any(search.rivals for search in searches.values()) else "costs nothing"
    return f"Self-interest {costs} in {len(prices):,} of {counted(len(rows), 'game')}."


def _counts(searches: dict[int, SearchAnswer], rows: pd.DataFrame) -> Iterator[str]:
    statuses = rows["given_status"]
    if (statuses != "").any():
        stable = (statuses == StabilityStatus.STABLE).sum()
        yield f"The given choice is shown to be an equilibrium in {stable:,} of {counted(len(rows), 'game')}."
    if without := sum(not search.shown and not search.undecided for search in searches.values()):
        yield f"There is no equilibrium in {counted(without, 'game')}."
    if reasons := [search.reason for search in searches.values() if search.reason]:
        yield f"There is no price in {counted(len(reasons), 'game')}: {reasons[0]}."


def _in_one_sentence(label: str, game: SolvedCase, search: SearchAnswer) -> str:
    chosen = game.case.contest.menu.chosen
    if search.worst is None:
        ending = "it is too close to call where the players settle" if search.undecided else "the players never settle"
        return f"With {label}, {ending}."
    at_worst = " at worst" if search.shown + search.undecided > 1 else ""
    best = f"where it would be best to {_doing(search.optimal.actions, chosen)}"
    if search.worst.cost == search.optimal.cost:
        best = "and no choice is shown to be better for all" if search.rivals else "which is best for all"
    return f"With {label}, the players{at_worst} {_doing(search.worst.actions, chosen)}, {best}."


def _directions(searches: dict[int, SearchAnswer], rows: pd.DataFrame, axis: str, chosen: str) -> list[str]:
    """One sentence on where along the axis the worst equilibrium lies below and above the optimum; or none."""
    less, more = ("collect too few records", "collect too many records")
    if chosen != SIZES:
        less, more = f"set {chosen} too low", f"set {chosen} too high"

    def direction(k: int) -> str | None:
        search = searches[k]
        if search.worst is None or search.rivals:
            return None
        if search.worst.cost == search.optimal.cost:
            return "do what is best for all"
        gap = search.worst.mean_action - search.optimal.mean_action
        if math.isclose(gap, 0, abs_tol=1e-12):
            return "share the burden badly"
        return less if gap < 0 else more

    parts = []
    for doing, run in itertools.groupby(rows["x"].sort_values().index, direction):
        values = rows["x"][list(run)]
        upto = f" to {number(values.max())}" if len(values) > 1 else ""
        if doing:
            parts.append(f"{doing} for {at(axis, values.min())}{upto}")
    return [f"Left to themselves, at worst, the players {names(parts)}."] if 0 < len(parts) <= 4 else []
