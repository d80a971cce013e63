"""The keys of study=game, and how its columns and series are shown."""

from sim.report.vocabulary import BLUE, PALE, Look, Vocabulary
from sim.studies.shared.keys import (
    ALPHA,
    BUDGET,
    COST,
    ERRORS,
    FILE_FORMAT,
    GRID,
    LOSS,
    METHOD,
    NOISE_SPREAD,
    OF_PLAYERS,
    PROFILES,
    SIMULATION,
    SIZES,
    STABILITY,
    TRAITS,
    Key,
    Kind,
)

_TABLE = Key(
    "table",
    "a file of errors, with the columns coalition, player and error",
    kind=Kind.TEXT,
    chooses=True,
    is_path=True,
)
_RULES = (
    STABILITY,
    COST,
    Key("fee", "added to what a player minimises, for each partner. A list is a grid axis"),
    Key("max_size", "the most members of a coalition. A list is a grid axis"),
    Key("preference", "altruism (with preference.w, .friends, .over), or your own function", kind=Kind.GROUP),
    Key("questions", "some of these, and payments", ["optimum", "prices", "partition", "dynamics", "fairness"]),
    Key("partition", "the one to examine: grand, local, optimal or [[0,1],[2]]", "grand"),
    Key("start", "where the dynamics begin", "local"),
    Key("fairness", "your own measure"),
)
KEYS = (*GRID, METHOD, LOSS, ERRORS, _TABLE, *_RULES, BUDGET, *SIMULATION, *FILE_FORMAT)

# Which of them apply depends on where the errors come from.
ON_A_TABLE = (_TABLE, *_RULES, BUDGET, ALPHA, *FILE_FORMAT)
ON_A_MODEL = (*GRID, METHOD, *_RULES, ERRORS)
ON_A_LOSS = (LOSS, SIZES, *PROFILES, TRAITS, *_RULES, BUDGET)
IF_EXACT = (BUDGET, NOISE_SPREAD, *OF_PLAYERS)
IF_MEASURED = SIMULATION

VOCABULARY = Vocabulary(
    headers={
        "grand_status": "all together is",
        "local_status": "all alone is",
        "grand_deviation": "one who would leave all together",
        "optimal_deviation": "one who would leave the optimum",
        "least_core": "least-core share",
        "receives": "receives (pays if negative)",
    },
    looks={"stable": Look(BLUE), "unstable": Look(PALE)},
    identifying=("fee", "max_size", "sizes"),
    deciding=("grand_status", "stability"),
    bad_if_filled=("error",),
)
