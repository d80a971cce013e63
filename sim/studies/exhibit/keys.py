"""The keys of study=exhibit, and how its columns and series are shown."""

from sim.report.vocabulary import BLUE, GREEN, PALE, RED, SKY, Look, Vocabulary
from sim.studies.shared.keys import FEDAVG, GAMES, PLAYERS, REPLICATES, SCALE, SIZES, Key

KEYS = (
    Key("exhibit", "one of the shipped figures; its recipe gives its keys", whole_run=True, chooses=True),
    *SCALE,
    SIZES,
    PLAYERS._replace(default=None),
    GAMES._replace(default=None),
    Key("sigma_dp", "the scales of the noise, in privacy_personalisation", is_recent=True),
    FEDAVG,
    REPLICATES,
)

VOCABULARY = Vocabulary(
    looks={
        "both": Look(GREEN),
        "neither": Look(PALE),
        "yes": Look(BLUE),
        "no": Look(PALE),
        "sub-proportional": Look(SKY),
        "super-proportional": Look(RED),
    },
    identifying=("large_players", "question"),
    bad_news=(("matches", False),),
)
