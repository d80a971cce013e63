"""The keys of study=collection, and how its columns are shown."""

from dataclasses import dataclass
from typing import Annotated

from sim.report.vocabulary import Vocabulary
from sim.studies.shared.keys import Key, Kind, RunConfig


@dataclass(frozen=True)
class CollectionConfig(RunConfig):
    recipes: Annotated[
        list[str] | None, Key("names or files, to run into one report", kind=Kind.TEXTS, chooses=True, is_path=True)
    ]


VOCABULARY = Vocabulary(bad_news=(("status", "failed"), ("status", "disagrees")))
