"""The keys of study=search."""

from sim.studies.shared.keys import BUDGET, COST, LOSS, METHOD, PLAYERS, STABILITY, TASK, Key

# These say which game is searched.
OF_THE_GAME = (METHOD, LOSS, STABILITY, COST, TASK)
KEYS = (
    PLAYERS,
    Key("kinds", "the most different sizes in a game, which may then have many players"),
    Key("goal", "anarchy, no_stable, or payments for a game that no payments hold together", "anarchy", chooses=True),
    BUDGET._replace(help="how many games to solve; 80,000 by default"),
    *OF_THE_GAME,
)
