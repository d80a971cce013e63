"""The first sentences on one game: will they stay together, what is best for all, and what self-interest costs."""

from collections.abc import Iterator

from sim.game.concepts.answers import UNDECIDED
from sim.report.words import faithful, percent
from sim.studies.game.answers import Arrangement, Role
from sim.studies.game.results import SolvedGame
from sim.studies.shared.game_terms import StabilityStatus
from sim.studies.shared.partitions import STABLE, arrangement_words, group_words

_MOST_GROUPS_IN_WORDS = 4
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
        yield f"{start} nobody would leave: that is {STABLE[game.notion]}."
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
    yield f"{start} {_in_words(game, optimal)}{saving}."


def _cost(game: SolvedGame) -> str:
    return _COSTS.get(game.case.settings["cost"], "cost")


def _self_interest(game: SolvedGame) -> Iterator[str]:
    prices = game.answer.prices
    anarchy = prices.anarchy
    if prices.stable_count == 0:
        yield "Left to themselves the players never settle, as no arrangement is stable."
    elif anarchy is UNDECIDED:
        yield "Where the players would settle by themselves is too close to call."
    elif anarchy is not None and anarchy.value == 1:
        yield "Wherever the players settle by themselves, they do as well as that."
    elif anarchy is not None:
        excess = f"{faithful(100 * (anarchy.value - 1), 3)}%"
        yield f"Left to themselves, they may settle where the {_cost(game)} is {excess} above the best."
