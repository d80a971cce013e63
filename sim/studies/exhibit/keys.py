"""The keys of study=exhibit, and how its columns and series are shown."""

from dataclasses import dataclass
from typing import Annotated

from sim.report.vocabulary import BLUE, GREEN, PALE, RED, SKY, Look, Vocabulary
from sim.studies.shared.keys import FEDAVG_SETTINGS, GAMES, PLAYERS, REPLICATES, Key, Keys, ScaleConfig


@dataclass(frozen=True)
class ExhibitConfig(ScaleConfig):
    exhibit: Annotated[str, Key("one of the shipped figures; its recipe gives its keys", whole_run=True, chooses=True)]
    players: Annotated[object, PLAYERS._replace(default=None)]
    games: Annotated[object, GAMES._replace(default=None)]
    sigma_dp: Annotated[object, Key("the scales of the noise, in privacy_personalisation")]
    fedavg: Annotated[Keys, FEDAVG_SETTINGS]
    replicates: Annotated[object, REPLICATES]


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
