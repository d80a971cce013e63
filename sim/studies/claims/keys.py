"""The keys of study=claims, and how its columns are shown."""

from sim.report.vocabulary import Vocabulary
from sim.studies.shared.keys import GAMES, SIZES, Key, R

KEYS = (Key("claims", "ids, prefixes or file.py:name; all by default", chooses=True), GAMES, SIZES, R)

VOCABULARY = Vocabulary(
    headers={"id": "claim", "instances": "games tried", "witness": "example that shows it"},
    deciding=("evidence",),
    shares={"share_of_bound": 1},
    bad_news=(("status", "refuted"), ("status", "fault")),
)
