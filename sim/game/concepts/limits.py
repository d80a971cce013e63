"""The limits of the exact searches. Each is checked from the sizes alone, before any work."""

import math
from collections import Counter

from sim.game.concepts.answers import LimitError
from sim.model.sizes import Sizes

MAX_VECTORS = 2**20
MAX_SPLITS = 3**20
MAX_SEARCHED_PLAYERS = 200
MAX_LISTED_PLAYERS = 10
# Where players of equal size are not interchangeable.
MAX_TABLED_PLAYERS = 16
# The same for a loss from a function: for the optimum, and for the core notions of a given partition.
MAX_PLAYERS_OF_A_FUNCTION = 20
MAX_MOVING_PLAYERS = 200
MAX_PAYING_PLAYERS = 14
SUBSET_SEARCH = "the search over subsets for the optimum"

WITHIN_REACH = (
    "Still within reach: the errors, cost, fairness and rational, nash or individual stability of a given "
    "partition, dynamics, and the optimum for the mean task under uniform federation and the weighted cost"
)


def check_players(sizes: Sizes, question: str, most: int = MAX_TABLED_PLAYERS) -> None:
    """For a question that has to tell all players apart."""
    if len(sizes) > most:
        raise LimitError(
            f"{question} is past the limit: outside the papers' game it takes up to {most} players, not "
            f"{len(sizes):,}. Still within reach: the errors, cost and fairness of a given partition, and "
            f"for up to {MAX_MOVING_PLAYERS} players its rational, nash or individual stability"
        )


def check_paying_coalitions(sizes: Sizes, question: str) -> None:
    """For a linear programme with a row for each different coalition."""
    most = 2**MAX_PAYING_PLAYERS
    if math.prod(count + 1 for count in Counter(sizes).values()) > most:
        raise LimitError(
            f"{question} is past the limit of {most:,} different coalitions (as many "
            f"as {MAX_PAYING_PLAYERS} players of different sizes form). For the mean task under uniform federation, "
            "sim.Game(...).charges() gives payments that hold with any number of players"
        )


def check_coalitions(sizes: Sizes, question: str) -> None:
    """For a question that looks at every coalition."""
    tally = Counter(sizes)
    if len(tally) > 20 or math.prod(count + 1 for count in tally.values()) > MAX_VECTORS:
        raise LimitError(
            f"{question} is past the limit: {len(sizes):,} players of {len(tally):,} different sizes form "
            f"over {MAX_VECTORS:,} different coalitions (as many as 20 players of different sizes). " + WITHIN_REACH
        )


def check_search(sizes: Sizes, question: str) -> None:
    """For a question that puts partitions together from every coalition."""
    check_coalitions(sizes, question)
    if len(sizes) > MAX_SEARCHED_PLAYERS:
        raise LimitError(f"{question} is past the limit of {MAX_SEARCHED_PLAYERS} players. {WITHIN_REACH}")


def check_subsets(sizes: Sizes) -> None:
    check_search(sizes, SUBSET_SEARCH)
    splits = math.prod((count + 1) * (count + 2) // 2 for count in Counter(sizes).values())
    if splits > MAX_SPLITS:
        raise LimitError(
            f"the search over subsets would try {splits:,} splits, and the limit is {MAX_SPLITS:,} (as many "
            f"as for 20 players of different sizes). {WITHIN_REACH}"
        )


def check_listed(sizes: Sizes, what: str) -> None:
    """For a question that lists every partition."""
    if len(sizes) > MAX_LISTED_PLAYERS:
        raise LimitError(
            f"{what} is tried on every partition, so its limit is {MAX_LISTED_PLAYERS} players, not "
            f"{len(sizes):,}. An exact game with the weighted or unweighted cost goes further"
        )
