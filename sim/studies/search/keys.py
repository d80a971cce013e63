"""The keys of study=search."""

from dataclasses import dataclass
from typing import Annotated

from sim.studies.shared.keys import COST, LOSS, METHOD, PLAYERS, STABILITY, TASK, Key, Keys, RunConfig

# These say which game is searched.
OF_THE_GAME = ("method", "loss", "stability", "cost", "task")


@dataclass(frozen=True)
class SearchConfig(RunConfig):
    sweepable = True

    players: Annotated[object, PLAYERS]
    kinds: Annotated[object, Key("the most different sizes in a game, which may then have many players")]
    goal: Annotated[
        object,
        Key("anarchy, no_stable, or payments for a game that no payments hold together", "anarchy", chooses=True),
    ]
    budget: Annotated[object, Key("how many games to solve; 80,000 by default")]
    method: Annotated[object, METHOD]
    loss: Annotated[Keys, LOSS]
    stability: Annotated[object, STABILITY]
    cost: Annotated[object, COST]
    task: Annotated[Keys, TASK]
