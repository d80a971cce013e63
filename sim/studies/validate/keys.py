"""The keys of study=validate, and how its columns are shown."""

from sim.report.vocabulary import Vocabulary
from sim.studies.shared.keys import COST, GRID, METHOD, SIMULATION, Key

# The game whose optimum `partition=optimal` means.
IF_OPTIMAL = (METHOD, COST)
KEYS = (
    *GRID,
    Key("methods", "also coarse_estimated, fine_estimated, pooled, fedavg", ["local", "uniform", "coarse", "fine"]),
    Key("baseline", "a method to compare the others with, on the same draws", whole_run=True),
    Key("quantiles", "of the loss, such as [0.5,0.95]", whole_run=True),
    Key("partition", "grand, local, [[0,1],[2]], or optimal for the game of method and cost", "grand"),
    Key("w", "your own coarse weight, or one for each player"),
    Key("v", "your own matrix of fine weights"),
    Key("precision", "run until se/measured is at most this"),
    Key("tolerance", "the largest se/theory that can give agree", 0.02, whole_run=True),
    *SIMULATION,
    *IF_OPTIMAL,
)

VOCABULARY = Vocabulary(
    headers={"z": "standard errors off (z)", "harmed": "harmed in", "largest |z|": "largest miss, in standard errors"},
    shares={"harmed": 1, "comparisons.gain": 100},
    glossary={"cell": "One setting: a task, the players' sizes and a value of r."},
    # A cell that failed has no replicates.
    bad_news=(("verdict", "disagree"), ("replicates", 0)),
)
