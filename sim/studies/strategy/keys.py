"""The keys of study=strategy, and how its columns and series are shown."""

from dataclasses import dataclass
from typing import Annotated

from sim.report.vocabulary import BLUE, GREEN, RED, Look, Vocabulary
from sim.studies.shared.keys import ERRORS, GRID, OF_PLAYERS, SIMULATION, Key, ModelConfig
from sim.support.checks import flag


@dataclass(frozen=True)
class StrategyConfig(ModelConfig):
    choose: Annotated[str, Key("what each player picks: sizes, privacy, offsets or a trait of your own", "sizes")]
    actions: Annotated[object, Key("the values to pick from: one list, or one for each player", is_list=True)]
    effort: Annotated[object, Key("the cost of a unit of the action (one, or one each), or f(player, action)", 0)]
    alike: Annotated[bool, Key("true if your own method treats equal players alike", False, check=flag)]
    questions: Annotated[
        object,
        Key("some of these; without equilibria, no search is made", ["equilibria", "given", "dynamics"], is_list=True),
    ]
    errors: Annotated[str, ERRORS]


ALWAYS = (*GRID, "method", "choose", "actions", "effort", "alike", "questions", "errors")
IF_EXACT = ("noise_spread", *OF_PLAYERS)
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
