"""The keys of study=strategy, and how its columns and series are shown."""

from sim.report.vocabulary import BLUE, GREEN, RED, Look, Vocabulary
from sim.studies.shared.keys import ERRORS, GRID, METHOD, NOISE_SPREAD, OF_PLAYERS, SIMULATION, Key
from sim.support.checks import flag

ALWAYS = (
    *GRID,
    METHOD,
    Key("choose", "what each player picks: sizes, privacy, offsets or a trait of your own", "sizes", is_recent=True),
    Key("actions", "the values to pick from: one list, or one for each player", is_recent=True, is_list=True),
    Key("effort", "the cost of a unit of the action (one, or one each), or f(player, action)", 0, is_recent=True),
    Key("alike", "true if your own method treats equal players alike", False, check=flag, is_recent=True),
    Key("questions", "some of these; without equilibria, no search is made", ["equilibria", "given", "dynamics"]),
    ERRORS,
)
KEYS = (*ALWAYS, *SIMULATION)
IF_EXACT = (NOISE_SPREAD, *OF_PLAYERS)
IF_MEASURED = SIMULATION

VOCABULARY = Vocabulary(
    headers={"given_status": "the given choice is", "given_deviation": "one who would change it"},
    deciding=("given_status",),
    glossary={"equilibrium": "A choice for everyone, which nobody gains by changing alone."},
    looks={
        "worst equilibrium": Look(RED, "v", beneath=True),
        "best equilibrium": Look(BLUE, "^"),
        "optimum": Look(GREEN, "s"),
    },
)
