"""The keys of study=claims, and how its columns are shown."""

from dataclasses import dataclass
from typing import Annotated

from sim.model.scale import DEFAULT_R
from sim.report.vocabulary import Vocabulary
from sim.studies.shared.keys import GAMES, RATIO, SIZES, Key, RunConfig


@dataclass(frozen=True)
class ClaimsConfig(RunConfig):
    claims: Annotated[object, Key("ids, prefixes or file.py:name; all by default", chooses=True)]
    games: Annotated[object, GAMES]
    sizes: Annotated[object, SIZES._replace(help="one game to try the claims on")]
    r: Annotated[object, RATIO._replace(help="that game's noise over bias", default=DEFAULT_R)]


VOCABULARY = Vocabulary(
    headers={"id": "claim", "instances": "games tried", "witness": "example that shows it"},
    deciding=("evidence",),
    shares={"share_of_bound": 1},
    bad_news=(("status", "refuted"), ("status", "fault")),
)
